import java.io.InputStream;
import java.net.URI;
import java.util.Map;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** A Spring Boot service that starts, answers one request from itself, and ends at once. */
@SpringBootConfiguration
@EnableAutoConfiguration
@RestController
public class FirstResponse {
    @GetMapping("/square/{number}")
    public Map<String, Long> square(@PathVariable("number") long number) {
        return Map.of("square", number * number);
    }

    public static void main(String[] args) throws Exception {
        String[] settings = {"--server.address=127.0.0.1", "--server.port=0", "--spring.main.banner-mode=off",
                             "--logging.level.root=off", "--spring.main.register-shutdown-hook=false"};
        ConfigurableApplicationContext context = SpringApplication.run(FirstResponse.class, settings);
        String port = context.getEnvironment().getProperty("local.server.port");
        try (InputStream answer = URI.create("http://127.0.0.1:" + port + "/square/" + args[0]).toURL().openStream()) {
            answer.transferTo(System.out);
        }
        System.out.println();
        System.exit(0);
    }
}
