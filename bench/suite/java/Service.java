import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;

/**
 * An HTTP service on the loopback interface, under a steady load. It keeps about 150 MB of shopping carts; a request
 * renders some and replaces one. Latency counts from when a request was due, not from when it could be sent, so a stall
 * is charged to every request that it delays.
 */
public class Service {
    private static final int CONNECTIONS = 4;
    private static final int CARTS = 80_000;
    private static final int REQUESTS_PER_SECOND = 2000;
    private static final int WARM_UP_SECONDS = Integer.getInteger("warmup.seconds", 8);
    private static final int SECONDS = Integer.getInteger("service.seconds", 15);

    record Item(String product, int quantity, long cents) {}

    private static final Map<Integer, List<Item>> carts = new ConcurrentHashMap<>();

    static List<Item> cart(int seed) {
        List<Item> items = new ArrayList<>();
        for (int i = 0; i < 12 + seed % 16; i++) {
            items.add(new Item("product-" + (seed * 31L + i), 1 + i % 5, seed % 10_000 + i));
        }
        return items;
    }

    /** A connection has carts of its own, so the answers do not depend on timing. */
    static void serve(HttpExchange exchange) throws IOException {
        String[] path = exchange.getRequestURI().getPath().split("/");
        int id = Integer.parseInt(path[2]);
        StringBuilder json = new StringBuilder("[");
        for (int i = 0; i < 4; i++) {
            for (Item item : carts.get((id + i * 997 * CONNECTIONS) % CARTS)) {
                json.append("{\"product\":\"" + item.product() + "\",\"total\":" + item.quantity() * item.cents() +
                            "},");
            }
        }
        carts.put(id, cart(Integer.parseInt(path[3])));
        byte[] body = json.append("null]").toString().getBytes(StandardCharsets.UTF_8);
        exchange.sendResponseHeaders(200, body.length);
        try (OutputStream out = exchange.getResponseBody()) {
            out.write(body);
        }
    }

    static byte[] readBody(InputStream in) throws IOException {
        int length = 0;
        StringBuilder line = new StringBuilder();
        for (int next; (next = in.read()) >= 0;) {
            if (next != '\n') {
                line.append((char)next);
                continue;
            }
            String header = line.toString().strip();
            if (header.isEmpty()) {
                return in.readNBytes(length);
            }
            if (header.regionMatches(true, 0, "content-length:", 0, 15)) {
                length = Integer.parseInt(header.substring(15).strip());
            }
            line.setLength(0);
        }
        throw new IOException("the service closed the connection");
    }

    /** The warm-up has a schedule of its own, so that its backlog is not measured. */
    static long load(InetSocketAddress address, int connection, long[] latencies) throws IOException {
        Dice dice = new Dice(connection + 1);
        long checksum = 0;
        long period = 1_000_000_000L / REQUESTS_PER_SECOND;
        try (Socket socket = new Socket(address.getAddress(), address.getPort())) {
            socket.setTcpNoDelay(true);
            InputStream in = new BufferedInputStream(socket.getInputStream());
            for (int seconds : new int[] {WARM_UP_SECONDS, SECONDS}) {
                long start = System.nanoTime();
                for (int i = connection; i < seconds * REQUESTS_PER_SECOND; i += CONNECTIONS) {
                    long due = start + i * period;
                    for (long early; (early = due - System.nanoTime()) > 0;) {
                        LockSupport.parkNanos(early);
                    }
                    int id = dice.next(CARTS / CONNECTIONS) * CONNECTIONS + connection;
                    String request =
                        "GET /cart/" + id + "/" + dice.next(1 << 20) + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
                    socket.getOutputStream().write(request.getBytes(StandardCharsets.US_ASCII));
                    checksum = Harness.mix(checksum, Arrays.hashCode(readBody(in)));
                    latencies[i % latencies.length] = System.nanoTime() - due;
                }
            }
        }
        return checksum;
    }

    static double peakResidentMegabytes() throws IOException {
        String status = Files.readString(Path.of("/proc/self/status"));
        return Long.parseLong(status.replaceAll("(?s).*VmHWM:\\s*(\\d+).*", "$1")) / 1024.0;
    }

    public static void main(String[] args) throws Exception {
        for (int id = 0; id < CARTS; id++) {
            carts.put(id, cart(id));
        }
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        long[] latencies = new long[SECONDS * REQUESTS_PER_SECOND];
        long checksum = 0;
        try (ExecutorService threads = Executors.newFixedThreadPool(2 * CONNECTIONS)) {
            server.createContext("/cart", Service::serve);
            server.setExecutor(threads);
            server.start();
            List<Future<Long>> clients = new ArrayList<>();
            for (int i = 0; i < CONNECTIONS; i++) {
                int connection = i;
                clients.add(threads.submit(() -> load(server.getAddress(), connection, latencies)));
            }
            for (Future<Long> client : clients) {
                checksum = Harness.mix(checksum, client.get());
            }
        } finally {
            server.stop(0);
        }
        Arrays.sort(latencies);
        Harness.checksum(checksum);
        Harness.metric("p50_ms", latencies[latencies.length / 2] / 1e6);
        Harness.metric("p999_ms", latencies[(int)(latencies.length * 0.999)] / 1e6);
        Harness.metric("peak_rss_mb", peakResidentMegabytes());
    }
}
