import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Clients of echo and HTTP servers in the same process, over the loopback interface. */
public class Sockets {
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    static void echo(Socket accepted) {
        try (Socket socket = accepted) {
            socket.setTcpNoDelay(true);
            byte[] buffer = new byte[1 << 16];
            InputStream input = socket.getInputStream();
            for (int size; (size = input.read(buffer)) > 0;) socket.getOutputStream().write(buffer, 0, size);
        } catch (IOException e) {
            // The client has gone.
        }
    }

    static ServerSocket echoServer() throws IOException {
        ServerSocket server = new ServerSocket(0, 200, ANY_PORT.getAddress());
        Thread.startVirtualThread(() -> {
            try {
                for (;;) {
                    Socket socket = server.accept();
                    Thread.startVirtualThread(() -> echo(socket));
                }
            } catch (IOException e) {
                // The server is closed.
            }
        });
        return server;
    }

    static Socket connect(ServerSocket server) throws IOException {
        Socket socket = new Socket(server.getInetAddress(), server.getLocalPort());
        socket.setTcpNoDelay(true);
        return socket;
    }

    static long exchange(Socket socket, int size, int count) throws IOException {
        byte[] message = new byte[size];
        long received = 0;
        for (int i = 0; i < count; i++) {
            socket.getOutputStream().write(message);
            received += socket.getInputStream().readNBytes(message, 0, size);
        }
        return received;
    }

    static long pass(Socket from, Socket to, byte[] message, int count) throws IOException {
        long received = 0;
        for (int i = 0; i < count; i++) {
            from.getOutputStream().write(message);
            received += to.getInputStream().readNBytes(message, 0, message.length);
        }
        return received;
    }

    /** One thread has both ends. With two, the time depends several times over on where the kernel puts them. */
    static void blocking() throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, ANY_PORT.getAddress()); Socket client = connect(server);
             Socket accepted = server.accept()) {
            byte[] small = new byte[64], large = new byte[1 << 15];
            Cases.time("blocking_64", 200, () -> pass(client, accepted, small, 200));
            Cases.time("blocking_32k", 50, () -> pass(client, accepted, large, 50));
        }
    }

    static void virtual() throws Exception {
        try (ServerSocket server = echoServer()) {
            List<Socket> sockets = new ArrayList<>();
            for (int i = 0; i < 100; i++) sockets.add(connect(server));
            Cases.time("virtual_100", 1000, () -> {
                var free = new ConcurrentLinkedQueue<>(sockets);
                return Crowd.run(Thread.ofVirtual(), sockets.size(), () -> exchange(free.poll(), 256, 10));
            });
            for (Socket socket : sockets) socket.close();
        }
    }

    /** Every end of every connection passes back what it reads. */
    static long bounce(Selector selector, ByteBuffer buffer) throws IOException {
        for (int messages = 0; messages < 1000; selector.selectedKeys().clear()) {
            selector.select();
            for (SelectionKey key : selector.selectedKeys()) {
                SocketChannel channel = (SocketChannel)key.channel();
                channel.read(buffer.clear());
                channel.write(buffer.flip());
                messages++;
            }
        }
        return selector.keys().size();
    }

    static void selecting() throws Exception {
        try (var server = ServerSocketChannel.open().bind(ANY_PORT); Selector selector = Selector.open()) {
            ByteBuffer buffer = ByteBuffer.allocateDirect(128);
            for (int i = 0; i < 20; i++) {
                SocketChannel client = SocketChannel.open(server.getLocalAddress());
                client.write(buffer.clear());
                for (SocketChannel end : List.of(client, server.accept()))
                    end.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            }
            Cases.time("selector_20", 1000, () -> bounce(selector, buffer));
            for (SelectionKey key : selector.keys()) key.channel().close();
        }
    }

    static void http() throws Exception {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(ANY_PORT, 0, "/", exchange -> {
            try (exchange) {
                byte[] body = new byte[Integer.parseInt(exchange.getRequestURI().getQuery())];
                exchange.sendResponseHeaders(200, body.length);
                exchange.getResponseBody().write(body);
            }
        });
        server.start();
        InetSocketAddress address = server.getAddress();
        HttpClient.Builder direct = HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY);
        try (HttpClient client = direct.version(HttpClient.Version.HTTP_1_1).build()) {
            for (int size : new int[] {100, 1_000_000}) {
                URI uri = new URI("http", null, address.getHostString(), address.getPort(), "/", "" + size, null);
                HttpRequest request = HttpRequest.newBuilder(uri).build();
                Cases.time(size == 100 ? "http_100" : "http_1m", 1,
                           () -> client.send(request, HttpResponse.BodyHandlers.ofByteArray()).body().length);
            }
        } finally {
            server.stop(0);
        }
    }

    public static void main(String[] args) throws Exception {
        blocking();
        virtual();
        selecting();
        http();
    }
}
