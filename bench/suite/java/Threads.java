import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Starting, switching and waking threads of both kinds, and the values that belong to a thread. */
public class Threads {
    private static final ThreadLocal<long[]> LOCAL = ThreadLocal.withInitial(() -> new long[1]);
    private static final ScopedValue<Integer> SCOPED = ScopedValue.newInstance();

    static long startAndJoin(Thread.Builder builder, int rounds, int together) throws InterruptedException {
        AtomicLong sum = new AtomicLong();
        Thread[] threads = new Thread[together];
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < together; i++) {
                int value = i + round;
                threads[i] = builder.start(() -> sum.addAndGet(value));
            }
            for (Thread thread : threads) thread.join();
        }
        return sum.get();
    }

    static long submit(ExecutorService executor, int count) throws Exception {
        List<Future<Integer>> futures = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int value = i;
            futures.add(executor.submit(() -> value * 3));
        }
        long sum = 0;
        for (Future<Integer> future : futures) sum += future.get();
        return sum;
    }

    static long chain(ExecutorService executor) {
        CompletableFuture<Long> stage = CompletableFuture.completedFuture(1L);
        for (int i = 0; i < 2000; i++) stage = stage.thenApplyAsync(value -> value * 3 + 1, executor);
        return stage.join();
    }

    /** Two threads take turns, and each wakes the other by unparking or by interrupting it. */
    static long handOff(Thread.Builder builder, int turns, boolean interrupts) throws InterruptedException {
        AtomicInteger turn = new AtomicInteger();
        Thread[] pair = new Thread[2];
        for (int i = 0; i < 2; i++) {
            int self = i;
            pair[i] = builder.unstarted(() -> {
                for (int mine = self; mine < turns; mine += 2) {
                    for (; turn.get() != mine; Thread.interrupted()) LockSupport.park();
                    turn.set(mine + 1);
                    if (interrupts)
                        pair[1 - self].interrupt();
                    else
                        LockSupport.unpark(pair[1 - self]);
                }
            });
        }
        for (Thread thread : pair) thread.start();
        for (Thread thread : pair) thread.join();
        return turn.get();
    }

    static long yieldBelow(int depth, int yields) {
        if (depth > 0) return yieldBelow(depth - 1, yields) + 1;
        for (int i = 0; i < yields; i++) Thread.yield();
        return yields;
    }

    /** Every frame is frozen and thawed for each yield. */
    static long dive(int depth, int times) {
        long sum = 0;
        for (int i = 0; i < times; i++) sum += yieldBelow(depth, 1);
        return sum;
    }

    static long yieldHolding(Object[] locks, int count) {
        if (count == 0) return yieldBelow(0, 1);
        synchronized (locks[count - 1]) { return yieldHolding(locks, count - 1) + 1; }
    }

    /** As in a server whose requests block inside locks on objects of their own. */
    static long yieldInsideLocks(int count, int times) {
        long sum = 0;
        for (int i = 0; i < times; i++) sum += yieldInsideSameLocks(count, 1);
        return sum;
    }

    static long yieldInsideSameLocks(int count, int times) {
        Object[] locks = new Object[count];
        Arrays.setAll(locks, index -> new Object());
        long sum = 0;
        for (int i = 0; i < times; i++) sum += yieldHolding(locks, count);
        return sum;
    }

    static long threadLocal() {
        LOCAL.remove();
        for (int i = 0; i < 100_000; i++) LOCAL.get()[0] += i;
        return LOCAL.get()[0];
    }

    static long scopedValue() {
        long sum = 0;
        for (int i = 0; i < 10_000; i++) sum += ScopedValue.where(SCOPED, i).call(() -> SCOPED.get() + SCOPED.get());
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Thread.Builder platform = Thread.ofPlatform(), virtual = Thread.ofVirtual();
        Cases.time("start_platform_1", 20, () -> startAndJoin(platform, 20, 1));
        Cases.time("start_platform_200", 200, () -> startAndJoin(platform, 1, 200));
        Cases.time("start_virtual_10000", 10_000, () -> startAndJoin(virtual, 1, 10_000));
        try (ExecutorService pool = Executors.newFixedThreadPool(4)) {
            Cases.time("executor", 12_000, () -> submit(pool, 10_000) + chain(pool));
        }
        Cases.time("park_platform", 500, () -> handOff(platform, 500, false));
        Cases.time("park_virtual", 10_000, () -> handOff(virtual, 10_000, false));
        Cases.time("interrupt", 500, () -> handOff(platform, 500, true));
        Cases.time("yield_shallow", 20_000, () -> Crowd.run(virtual, 2, () -> yieldBelow(4, 10_000)));
        Cases.time("yield_12_deep", 20_000, () -> Crowd.run(virtual, 2, () -> dive(12, 10_000)));
        Cases.time("yield_deep", 2000, () -> Crowd.run(virtual, 2, () -> dive(200, 1000)));
        Cases.time("yield_in_lock", 2000, () -> Crowd.run(virtual, 2, () -> yieldInsideLocks(1, 1000)));
        Cases.time("yield_in_4_locks", 2000, () -> Crowd.run(virtual, 2, () -> yieldInsideLocks(4, 1000)));
        Cases.time("yield_in_20_locks", 2000, () -> Crowd.run(virtual, 2, () -> yieldInsideLocks(20, 1000)));
        Cases.time("yield_in_same_20_locks", 2000, () -> Crowd.run(virtual, 2, () -> yieldInsideSameLocks(20, 1000)));
        Cases.time("yield_in_same_40_locks", 2000, () -> Crowd.run(virtual, 2, () -> yieldInsideSameLocks(40, 1000)));
        Cases.time("thread_local", 100_000, Threads::threadLocal);
        Cases.time("scoped_value", 10_000, Threads::scopedValue);
    }
}
