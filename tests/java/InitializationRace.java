import static support.Show.show;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import support.Hot;

/** Other threads wait for a class's initialiser, even where its own thread has compiled the code that they run. */
public class InitializationRace {
    static final CountDownLatch STARTED = new CountDownLatch(1);
    static final AtomicInteger RUNS = new AtomicInteger();

    static class Slow {
        static int value;

        static {
            RUNS.incrementAndGet();
            for (int i = 0; i < Hot.CALLS * 3; i++) use(i % 3);
            STARTED.countDown();
            LockSupport.parkNanos(100_000_000);
            value = 42;
        }

        final int copy = value;

        static int get() { return value; }
    }

    static int use(int way) { return way == 0 ? Slow.value : way == 1 ? Slow.get() : new Slow().copy; }

    public static void main(String[] args) throws Exception {
        int[] seen = new int[6];
        boolean[] interrupted = new boolean[seen.length];
        List<Thread> threads = new ArrayList<>();
        threads.add(Thread.ofPlatform().start(() -> use(0)));
        STARTED.await();
        for (int i = 0; i < seen.length; i++) {
            int index = i;
            threads.add(Thread.ofPlatform().start(() -> {
                // The wait for an initialiser neither ends on an interrupt nor swallows it.
                if (index >= 3) Thread.currentThread().interrupt();
                seen[index] = use(index % 3);
                interrupted[index] = Thread.interrupted();
            }));
        }
        for (Thread thread : threads) thread.join();
        show("seen", seen, interrupted, RUNS);
    }
}
