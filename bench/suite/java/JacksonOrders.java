import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Binds JSON lines to objects, writes them back and reads the result as a tree. Arguments: file ["steady"]. */
public class JacksonOrders {
    public enum Status { OPEN, PAID, SHIPPED }

    public record Customer(String name, String city, double rating) {}

    public record Line(String item, int count, BigDecimal price) {}

    @JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
    @JsonSubTypes({
        @JsonSubTypes.Type(value = Card.class, name = "card")
        , @JsonSubTypes.Type(value = Invoice.class, name = "invoice"),
    })
    public interface Payment {}

    public record Card(int last) implements Payment {}

    public record Invoice(int days, String note) implements Payment {}

    public static class Order {
        public long id;
        public Status status;
        public Customer customer;
        public List<Line> lines;
        public Payment payment;
        public Map<String, String> labels;
        public BigDecimal total;
    }

    private static final ObjectMapper MAPPER = new ObjectMapper();

    public static void main(String[] args) throws Exception {
        try (Stream<String> lines = Files.lines(Path.of(args[0]))) {
            if (args.length > 1) {
                List<String> batch = lines.limit(1000).toList();
                Harness.steadyState(() -> convert(batch));
            } else {
                Harness.checksum(convert(lines::iterator));
            }
        }
    }

    static long convert(Iterable<String> lines) throws IOException {
        long sum = 0;
        for (String line : lines) {
            Order order = MAPPER.readValue(line, Order.class);
            order.total = BigDecimal.ZERO;
            for (Line item : order.lines) {
                order.total = order.total.add(item.price().multiply(BigDecimal.valueOf(item.count())));
            }
            JsonNode tree = MAPPER.readTree(MAPPER.writeValueAsBytes(order));
            sum = Harness.mix(sum, tree.hashCode() + tree.at("/customer/city").asText().length());
        }
        return sum;
    }
}
