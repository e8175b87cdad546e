// javac: -Xlint:-restricted
// A program with planted faults for the tools to find. It obeys its arguments, and then a word on each line of input.
import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.*;
import java.lang.foreign.*;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

public class Patient {
    record Order(int number, long price, String customer, byte[] payload) {}
    static class Left {}
    static class Right {}
    static class OnStack {}
    static class OnVirtualStack {}

    static final List<Order> orders = new ArrayList<>();
    static final List<ByteBuffer> buffers = new ArrayList<>();
    static final long[] large = new long[300_000];
    static Thread parked;

    static void leak(int count) {
        for (int i = 0; i < count; i++) orders.add(new Order(i, 7L << 32 | i, "customer " + i, new byte[100]));
    }

    static void cross(String name, Object first, Object second, Phaser both) {
        Thread.ofPlatform().daemon().name(name).start(() -> {
            if (first instanceof Lock lock) lock.lock();
            synchronized (first) {
                both.arriveAndAwaitAdvance();
                if (second instanceof Lock lock) lock.lock();
                synchronized (second) { throw new AssertionError("no deadlock"); }
            }
        });
    }

    static void deadlock(String name, Object left, Object right) {
        Phaser both = new Phaser(2);
        cross(name + "-1", left, right, both);
        cross(name + "-2", right, left, both);
    }

    static void parkWith(Object held) {
        while (true) LockSupport.park(held.hashCode());
    }

    static void obey(String word) throws Throwable {
        switch (word) {
        case "leak" -> leak(10_000);
        case "exhaust" -> leak(Integer.MAX_VALUE);
        case "buffers" -> buffers.add(ByteBuffer.allocateDirect(64 << 20));
        case "deadlock" -> {
            deadlock("monitor", new Left(), new Right());
            deadlock("lock", new ReentrantLock(), new ReentrantLock());
            long[] stuck;
            do stuck = ManagementFactory.getThreadMXBean().findDeadlockedThreads();
            while (stuck == null || stuck.length < 4);
        }
        case "park" -> {
            Thread.ofPlatform().daemon().start(() -> parkWith(new OnStack()));
            parked = Thread.ofVirtual().start(() -> parkWith(new OnVirtualStack()));
            while (parked.getState() != Thread.State.WAITING) Thread.sleep(1);
        }
        case "crash" -> MemorySegment.ofAddress(8).reinterpret(8).fill((byte)1).set(ValueLayout.JAVA_LONG, 0, 1);
        case "collect" -> {
            for (int i = 0; i < 40; i++) System.gc();
        }
        case "exit" ->
            Linker.nativeLinker()
                .downcallHandle(Linker.nativeLinker().defaultLookup().findOrThrow("exit"),
                                FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT))
                .invoke(0);
        case "arm" -> bean().setVMOption("HeapDumpOnOutOfMemoryError", "true");
        case "dump" -> bean().dumpHeap("bean.hprof", true);
        default -> throw new IllegalArgumentException(word);
        }
    }

    static HotSpotDiagnosticMXBean bean() { return ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class); }

    public static void main(String[] arguments) throws Throwable {
        large[large.length - 1] = 42;
        for (String word : arguments) obey(word);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("done");
        for (String word; (word = input.readLine()) != null; System.out.println("done")) {
            try {
                obey(word);
            } catch (OutOfMemoryError e) {
                orders.clear();
            } catch (IOException e) {
                System.out.println(e);
            }
        }
    }
}
