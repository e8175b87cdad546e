import java.time.Duration;
import jdk.jfr.Event;

/** Spends its time, and its allocations, in known methods: `Planted MILLISECONDS [virtual]`. */
public class Planted {
    static class Finished extends Event {}

    static volatile long result;
    static volatile Object kept;

    /** It is inlined, and has no poll, call or memory access, so no site of the compiled code lies in it. */
    static long hot(long value) {
        for (int round = 0; round < 500; round++) value = (value ^ value >>> 7) * 0x9e3779b97f4a7c15L;
        return value;
    }

    static void wasteful() { kept = new long[30]; }

    static void thrifty() { kept = new int[2]; }

    static void step() {
        result = hot(result + 1);
        wasteful();
        thrifty();
    }

    /** A virtual thread that has yielded has its older frames in the heap. */
    static void descend(int depth, long deadline) {
        if (depth > 0) descend(depth - 1, deadline);
        while (System.nanoTime() < deadline) {
            Thread.yield();
            for (int index = 0; index < 10_000; index++) step();
        }
    }

    static void work(long milliseconds) { descend(20, System.nanoTime() + Duration.ofMillis(milliseconds).toNanos()); }

    public static void main(String[] arguments) throws InterruptedException {
        Thread.Builder builder = arguments.length > 1 ? Thread.ofVirtual() : Thread.ofPlatform();
        builder.name("worker").start(() -> work(Long.parseLong(arguments[0]))).join();
        new Finished().commit();
        System.gc();
    }
}
