// maven: org.springframework.boot:spring-boot-starter-web:3.5.7 com.h2database:h2:2.3.232
// maven: org.springframework.boot:spring-boot-starter-data-jpa:3.5.7
// javac: -parameters -Xlint:-classfile,-path
package ecosystem;

import static support.Show.show;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.apache.catalina.webresources.TomcatURLStreamHandlerFactory;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.config.EnableJpaRepositories;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import support.Load;

/** A Spring Boot service on Tomcat, with Hibernate and H2, under load. */
@SpringBootApplication
@EnableJpaRepositories(considerNestedRepositories = true)
public class SpringBoot {
    @Entity(name = "Purchase")
    public static class Purchase {
        @Id public long id;
        public String customer;
        public BigDecimal price;
    }

    public interface Purchases extends JpaRepository<Purchase, Long> {
        List<Purchase> findTop5ByCustomerOrderByPriceDescIdAsc(String customer);
    }

    @RestController
    public static class Shop {
        private final Purchases purchases;

        Shop(Purchases purchases) { this.purchases = purchases; }

        @PostMapping("/buy/{customer}/{id}")
        @Transactional
        public Purchase buy(@PathVariable String customer, @PathVariable long id) {
            Purchase purchase = new Purchase();
            purchase.id = id;
            purchase.customer = customer;
            purchase.price = BigDecimal.valueOf(id * 7919 % 10_000, 2);
            return purchases.save(purchase);
        }

        @PostMapping("/dearest/{customer}")
        public List<Purchase> dearest(@PathVariable String customer) {
            return purchases.findTop5ByCustomerOrderByPriceDescIdAsc(customer);
        }
    }

    private static ConfigurableApplicationContext start() {
        return SpringApplication.run(SpringBoot.class, "--server.address=127.0.0.1", "--server.port=0",
                                     "--spring.main.banner-mode=off", "--logging.threshold.console=off",
                                     "--logging.file.name=spring.log", "--logging.register-shutdown-hook=false",
                                     "--spring.main.register-shutdown-hook=false");
    }

    private static int port(ConfigurableApplicationContext context) {
        return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    /** For a container: gives the port, and the way to stop that leaves nothing of the service in the JDK's hands. */
    public static Map.Entry<Integer, AutoCloseable> deploy() {
        TomcatURLStreamHandlerFactory.disable();
        ConfigurableApplicationContext context = start();
        return Map.entry(port(context), () -> {
            context.close();
            org.h2.Driver.unload();
        });
    }

    public static void main(String[] args) throws Exception {
        try (ConfigurableApplicationContext context = start()) {
            int port = port(context);
            int requests = Integer.getInteger("requests", 1500);
            show("writes", Load.post(port, requests, n -> "/buy/customer" + n % 40 + "/" + n));
            show("reads", Load.post(port, requests, n -> "/dearest/customer" + n % 41));
            show("rows", context.getBean(Purchases.class).count());
        }
    }
}
