import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Leaks objects and direct buffers until it runs out of memory. docs/diagnosing.md finds both leaks. */
public class Leak {
    record Session(int number, byte[] state) {}

    static final List<Session> sessions = new ArrayList<>();
    static final List<ByteBuffer> buffers = new ArrayList<>();

    public static void main(String[] arguments) throws InterruptedException {
        System.out.println("pid " + ProcessHandle.current().pid());
        for (int number = 0;; number++) {
            sessions.add(new Session(number, new byte[10_000]));
            if (number % 500 == 0) buffers.add(ByteBuffer.allocateDirect(1 << 20));
            Thread.sleep(2);
        }
    }
}
