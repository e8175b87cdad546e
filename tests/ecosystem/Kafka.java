// maven: org.apache.kafka:kafka_2.13:4.1.0 org.slf4j:slf4j-simple:1.7.36
// flags: --enable-native-access=ALL-UNNAMED
package ecosystem;

import static support.Hot.mix;
import static support.Show.show;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import support.Children;

/** A Kafka broker in a process of its own, with a producer and a consumer group in this one. */
public class Kafka {
    static final int MESSAGES = 50_000, PARTITIONS = 3;

    static void produce(String address) throws Exception {
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", address, "default.api.timeout.ms", "300000"))) {
            admin.createTopics(List.of(new NewTopic("events", PARTITIONS, (short)1))).all().get();
        }
        Map<String, Object> settings = Map.of("bootstrap.servers", address, "compression.type", "zstd",
                                              "max.in.flight.requests.per.connection", 1);
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (int i = 0; i < MESSAGES; i++)
                producer.send(new ProducerRecord<>("events", "key" + i % 100, "event " + i + "é".repeat(i % 50)));
        }
    }

    static void consume(String address) {
        Map<String, Object> settings =
            Map.of("bootstrap.servers", address, "group.id", "readers", "auto.offset.reset", "earliest");
        long[] digests = new long[PARTITIONS];
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of("events"));
            for (int count = 0; count < MESSAGES;) {
                for (ConsumerRecord<String, String> event : consumer.poll(Duration.ofSeconds(1))) {
                    digests[event.partition()] = mix(digests[event.partition()] + event.offset(), event.value());
                    count++;
                }
            }
        }
        show("partitions", digests);
    }

    public static void main(String[] args) throws Exception {
        int port = Children.freePort();
        Path logs = Files.createTempDirectory(Path.of(""), "logs");
        String settings = Files.readString(Path.of("Kafka.properties")).formatted(port, Children.freePort(), logs);
        Files.writeString(Path.of("broker.properties"), settings);
        try (Children children = new Children(Map.of())) {
            show("formatted",
                 children
                     .start("format", "kafka.tools.StorageTool format -t QnJvbW8tS2Fma2EtdGVzdA -c broker.properties")
                     .waitFor());
            Process broker = children.start("broker", "-Xmx1g kafka.Kafka broker.properties");
            produce("127.0.0.1:" + port);
            consume("127.0.0.1:" + port);
            broker.destroy();
            show("stopped", broker.waitFor());
        }
    }
}
