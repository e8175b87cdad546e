import static java.lang.foreign.ValueLayout.JAVA_INT;
import static support.Show.show;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.function.ToLongFunction;

/** Closing a shared arena while another thread reads it. The memory is so large that freeing it unmaps it. */
public class SharedArenas {
    static final int COUNT = 16 << 20;
    static final int SHORT_SPINS = 300;
    static int spins;

    static long sum(MemorySegment segment) {
        long sum = 0;
        for (int i = 0; i < COUNT / 64; i++) sum += segment.getAtIndex(JAVA_INT, i);
        return sum;
    }

    static long copy(MemorySegment segment) {
        MemorySegment.copy(segment, 0, segment, 4, 4 << 20);
        return 0;
    }

    /** Endless once it is warm, so that the arena closes in a loop whose check may have been moved out. */
    static long spin(MemorySegment segment) {
        long sum = 0, count = spins++ < SHORT_SPINS ? 1000 : Long.MAX_VALUE;
        for (long i = 0; i < count; i++) sum += segment.getAtIndex(JAVA_INT, i & 1023);
        return sum;
    }

    static String closeUnder(ToLongFunction<MemorySegment> reader, int passes) throws Exception {
        Arena arena = Arena.ofShared();
        MemorySegment segment = arena.allocate(JAVA_INT, COUNT);
        CountDownLatch warm = new CountDownLatch(passes);
        FutureTask<String> outcome = new FutureTask<>(() -> {
            try {
                while (reader.applyAsLong(segment) == 0) warm.countDown();
                return "read freed memory";
            } catch (IllegalStateException e) {
                return e.getMessage();
            }
        });
        new Thread(outcome).start();
        warm.await();
        Thread.sleep(20);
        arena.close();
        return outcome.get();
    }

    public static void main(String[] arguments) throws Exception {
        for (int round = 1; round <= 3; round++) {
            show("loop", closeUnder(SharedArenas::sum, round));
            show("copy", closeUnder(SharedArenas::copy, round));
        }
        show("spin", closeUnder(SharedArenas::spin, SHORT_SPINS));
    }
}
