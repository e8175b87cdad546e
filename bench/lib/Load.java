import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.util.function.IntFunction;

/**
 * Loads an HTTP server on loopback. One thread keeps a request open on each of several connections. The requests are
 * encoded beforehand, so that it costs little but system calls. Every response must state its length.
 */
final class Load {
    private static final int CONNECTIONS = 16;
    private static final int REQUESTS = 256;
    private static final int BLANK_LINE = 0x0d0a0d0a;
    private static final long END_OF_LENGTH_NAME =
        ByteBuffer.wrap("length: ".getBytes(StandardCharsets.US_ASCII)).getLong();
    private static final long LOWER_CASE = 0x2020202020202020L;

    private final SocketChannel[] connections = new SocketChannel[CONNECTIONS];
    private final ByteBuffer[] requests = new ByteBuffer[REQUESTS];
    private final ByteBuffer response = ByteBuffer.allocateDirect(1 << 16);

    /** Reports the steady time for each request. */
    static void measure(int port, IntFunction<String> request) throws Exception {
        Load load = new Load();
        for (int i = 0; i < CONNECTIONS; i++) {
            load.connections[i] = SocketChannel.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
            load.connections[i].setOption(StandardSocketOptions.TCP_NODELAY, true);
        }
        for (int i = 0; i < REQUESTS; i++) {
            byte[] bytes = request.apply(i).getBytes(StandardCharsets.US_ASCII);
            load.requests[i] = ByteBuffer.allocateDirect(bytes.length).put(bytes);
        }
        Harness.metric("request_us", Harness.steadyMilliseconds(load::round) * 1000 / REQUESTS);
    }

    static String request(String method, String path, String json) {
        String head = method + " " + path + " HTTP/1.1\r\nHost: localhost\r\nAccept: application/json\r\n";
        String content = "Content-Type: application/json\r\nContent-Length: " + json.length() + "\r\n";
        return head + (json.isEmpty() ? "" : content) + "\r\n" + json;
    }

    private long round() throws IOException {
        long checksum = 0;
        for (int i = 0; i < REQUESTS + CONNECTIONS; i++) {
            SocketChannel connection = connections[i % CONNECTIONS];
            if (i >= CONNECTIONS) {
                checksum = Harness.mix(checksum, receive(connection));
            }
            if (i < REQUESTS) {
                connection.write(requests[i].clear());
            }
        }
        return checksum;
    }

    /** Gives a checksum of the body. */
    private long receive(SocketChannel connection) throws IOException {
        response.clear();
        int at = 0;
        int length = 0;
        boolean inLength = false;
        for (long last = 0; (int)last != BLANK_LINE; at++) {
            fill(connection, at + 1);
            byte next = response.get(at);
            last = last << 8 | next & 0xff;
            inLength &= next != '\r';
            length = inLength ? 10 * length + next - '0' : length;
            inLength |= (last | LOWER_CASE) == END_OF_LENGTH_NAME;
        }
        if (length == 0 || response.get("HTTP/1.1 ".length()) != '2') {
            throw new IOException("bad response: " + StandardCharsets.US_ASCII.decode(response.flip()));
        }
        fill(connection, at + length);
        return response.flip().position(at).hashCode();
    }

    private void fill(SocketChannel connection, int size) throws IOException {
        while (response.position() < size) {
            if (connection.read(response) < 0) {
                throw new IOException("the server closed a connection");
            }
        }
    }

    private Load() {}
}
