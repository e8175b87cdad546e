import static support.Show.attempt;
import static support.Show.show;

import java.util.Collections;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import support.Hot;

/** java.util.concurrent under contention, and the ordering that volatile promises. */
public class Concurrency {
    static volatile int left, right;
    static int guarded;

    /** Each side writes its flag and reads the other's. With volatiles, at least one of them sees a write. */
    static int reorderings(ExecutorService pool) throws Exception {
        int turns = 200_000;
        int[] seenByLeft = new int[turns + 1], seenByRight = new int[turns + 1];
        Future<?> other = pool.submit(() -> {
            for (int i = 1; i <= turns; i++) {
                right = i;
                seenByRight[i] = left;
            }
        });
        for (int i = 1; i <= turns; i++) {
            left = i;
            seenByLeft[i] = right;
        }
        other.get();
        return (int)IntStream.rangeClosed(1, turns)
            .filter(i -> seenByLeft[i] < turns && seenByRight[seenByLeft[i] + 1] < i)
            .count();
    }

    public static void main(String[] args) throws Exception {
        AtomicLong atomic = new AtomicLong();
        LongAdder adder = new LongAdder();
        ReentrantLock lock = new ReentrantLock();
        Map<Integer, Integer> counts = new ConcurrentHashMap<>();
        Queue<Integer> queue = new ConcurrentLinkedQueue<>();
        CyclicBarrier barrier = new CyclicBarrier(4);
        Callable<Long> work = () -> {
            barrier.await();
            long taken = 0;
            for (int i = 0; i < Hot.CALLS / 2; i++) {
                atomic.addAndGet(i);
                adder.increment();
                counts.merge(i % 500, 1, Integer::sum);
                queue.add(i);
                taken += queue.remove();
                lock.lock();
                guarded++;
                lock.unlock();
            }
            return taken;
        };
        try (ExecutorService pool = Executors.newFixedThreadPool(4)) {
            long taken = 0;
            for (Future<Long> future : pool.invokeAll(Collections.nCopies(4, work))) taken += future.get();
            show("contended", atomic, adder, guarded, taken, Set.copyOf(counts.values()));
            show("reorderings", reorderings(pool));
            attempt("futures", () -> {
                return CompletableFuture.supplyAsync(() -> 6, pool)
                    .thenCombineAsync(CompletableFuture.supplyAsync(() -> 7), (a, b) -> a * b)
                    .get();
            });
            attempt("a failed task", () -> pool.submit(() -> Integer.parseInt("x")).get());
        }
        show("parallel stream", LongStream.range(0, 100_000).parallel().map(n -> n * n % 1001).sum());
    }
}
