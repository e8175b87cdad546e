import static support.Show.attempt;
import static support.Show.attemptKind;
import static support.Show.show;

import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Sockets, selectors and datagrams on the loopback interface, and blocking calls that are broken off. */
public class Sockets {
    static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    static void streams(ExecutorService pool) throws Exception {
        try (ServerSocket server = new ServerSocket(0, 1, LOOPBACK);
             Socket client = new Socket(LOOPBACK, server.getLocalPort()); Socket peer = server.accept()) {
            Future<Long> echoed = pool.submit(() -> peer.getInputStream().transferTo(peer.getOutputStream()));
            byte[] message = new byte[30_000];
            new Random(1).nextBytes(message);
            // The other thread is blocked in native code meanwhile.
            System.gc();
            client.getOutputStream().write(message);
            show("echo", Arrays.equals(message, client.getInputStream().readNBytes(message.length)));
            client.setSoTimeout(20);
            attempt("silence", () -> client.getInputStream().read());
            client.shutdownOutput();
            show("echoed", echoed.get());
        }
    }

    static void channels(ExecutorService pool) throws Exception {
        try (ServerSocketChannel server = ServerSocketChannel.open().bind(new InetSocketAddress(LOOPBACK, 0));
             SocketChannel client = SocketChannel.open(server.getLocalAddress()); SocketChannel peer = server.accept();
             Selector selector = Selector.open()) {
            peer.configureBlocking(false).register(selector, SelectionKey.OP_READ);
            show("idle", selector.selectNow());
            client.write(ByteBuffer.wrap(new byte[] {1, 2, 3}));
            show("ready", selector.select(), peer.read(ByteBuffer.allocateDirect(8)));
            Thread main = Thread.currentThread();
            pool.submit(() -> {
                Thread.sleep(50);
                main.interrupt();
                return null;
            });
            attemptKind("interrupted", server::accept);
            show("afterwards", Thread.interrupted(), server.isOpen());
        }
    }

    public static void main(String[] args) throws Exception {
        try (ExecutorService pool = Executors.newCachedThreadPool();
             DatagramSocket socket = new DatagramSocket(0, LOOPBACK)) {
            streams(pool);
            channels(pool);
            socket.send(new DatagramPacket(new byte[] {4, 5}, 2, socket.getLocalSocketAddress()));
            DatagramPacket packet = new DatagramPacket(new byte[3], 3);
            socket.receive(packet);
            show("datagram", packet.getData(), packet.getLength());
            attemptKind("port in use", () -> new DatagramSocket(socket.getLocalSocketAddress()));
        }
    }
}
