// flags: -XX:+UseParallelGC
// flags: -XX:+UseG1GC
// flags: -XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent
// our-flags: -Xmn4m -XX:ParallelGCThreads=4 -XX:-UseDynamicNumberOfGCThreads -XX:+VerifyHeap
// skip: serial z (it names its collectors)
// skip: stress-collect (each collection would read hundreds of stacks)
import static support.Show.show;

import java.util.concurrent.Phaser;

/**
 * Hundreds of threads hold objects only in their frames while the collector's workers share out their stacks. A stack
 * that no worker visits loses its objects, and one that two visit has its references moved twice.
 */
public class SharedStacks {
    private static final int THREADS = 400, DEPTH = 12, ROUNDS = 3, GARBAGE_ARRAYS = 10_000;

    static final Phaser phaser = new Phaser(THREADS + 1);
    static volatile Object garbage;

    record Cell(int number, int[] copy, Cell common) {
        Cell(int number, Cell common) { this(number, new int[] {number}, common); }
    }

    /** Workers race to copy `common`, which every stack holds. */
    static long hold(int number, int depth, Cell common) {
        Cell cell = new Cell(number + depth, common);
        garbage = cell; // it escapes, so it is really made
        garbage = new int[depth];
        int hash = System.identityHashCode(cell);
        long sum = 0;
        synchronized (cell) {
            if (depth > 0) {
                sum = hold(number, depth - 1, common);
            } else {
                phaser.arriveAndAwaitAdvance();
                phaser.arriveAndAwaitAdvance();
            }
        }
        if (cell.number != number + depth || cell.copy[0] != cell.number || cell.common != common ||
            hash != System.identityHashCode(cell))
            throw new AssertionError("cell " + depth + " of " + number);
        return sum + cell.number + common.copy[0];
    }

    static void collectYoung() {
        for (int i = 0; i < GARBAGE_ARRAYS; i++) garbage = new byte[1000];
    }

    static long runRound(int round) throws InterruptedException {
        Cell common = new Cell(round, null);
        long[] sums = new long[THREADS];
        Thread[] threads = new Thread[THREADS];
        for (int i = 0; i < THREADS; i++) {
            int index = i;
            Thread.Builder builder = i % 3 == 0 ? Thread.ofVirtual() : Thread.ofPlatform();
            threads[i] = builder.start(() -> sums[index] = hold(index * 100, DEPTH, common));
        }
        phaser.arriveAndAwaitAdvance();
        // Either kind of collection is in some round the first to meet the new cells.
        if (round % 2 == 0) collectYoung();
        System.gc();
        collectYoung();
        phaser.arriveAndAwaitAdvance();

        long total = 0;
        for (int i = 0; i < THREADS; i++) {
            threads[i].join();
            total += sums[i];
        }
        return total;
    }

    public static void main(String[] args) throws InterruptedException {
        for (int round = 0; round < ROUNDS; round++) show("round " + round, runRound(round));
    }
}
