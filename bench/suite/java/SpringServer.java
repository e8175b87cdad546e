import java.util.List;
import java.util.stream.IntStream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.filter.ShallowEtagHeaderFilter;

/** A Spring Boot service that reads and writes JSON, under load. */
@SpringBootConfiguration
@EnableAutoConfiguration
@RestController
public class SpringServer {
    public record Item(String name, int count, long cents) {}

    public record Order(long id, List<Item> items) {}

    public record Receipt(long id, long cents) {}

    /** It buffers each response, which so comes to state its length. */
    @Bean
    ShallowEtagHeaderFilter tags() {
        return new ShallowEtagHeaderFilter();
    }

    @GetMapping("/orders/{id}")
    public Order order(@PathVariable("id") long id, @RequestParam("items") int count) {
        return new Order(id, IntStream.range(0, count).mapToObj(i -> new Item("item" + i, i, id * i)).toList());
    }

    @PostMapping("/orders")
    public Receipt place(@RequestBody Order order) {
        return new Receipt(order.id(), order.items().stream().mapToLong(item -> item.count() * item.cents()).sum());
    }

    private static String request(int n) {
        String order = "{\"id\":%d,\"items\":[{\"name\":\"tea\",\"count\":%d,\"cents\":250}]}".formatted(n, n % 7);
        return n % 3 == 0 ? Load.request("POST", "/orders", order)
                          : Load.request("GET", "/orders/" + n + "?items=" + n % 5, "");
    }

    public static void main(String[] args) throws Exception {
        String[] settings = {"--server.address=127.0.0.1", "--server.port=0", "--spring.main.banner-mode=off",
                             "--logging.level.root=off", "--server.tomcat.max-keep-alive-requests=-1"};
        String port =
            SpringApplication.run(SpringServer.class, settings).getEnvironment().getProperty("local.server.port");
        try {
            Load.measure(Integer.parseInt(port), SpringServer::request);
        } catch (Exception e) {
            e.printStackTrace();
            System.exit(1);
        }
        System.exit(0);
    }
}
