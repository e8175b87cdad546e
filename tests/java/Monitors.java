import static support.Show.attemptKind;
import static support.Show.perform;
import static support.Show.show;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import support.Hot;
import support.Show;

/** Mutual exclusion, recursion, deep nesting, wait and notify, with collections moving the locks meanwhile. */
public class Monitors {
    static final class Mailbox {
        private int item = -1;

        synchronized void put(int value) throws InterruptedException {
            while (item >= 0) wait();
            item = value;
            notifyAll();
        }

        synchronized int take() throws InterruptedException {
            // Waiting gives up every level of a recursive lock.
            synchronized (this) {
                while (item < 0) wait();
            }
            int value = item;
            item = -1;
            notifyAll();
            return value;
        }
    }

    static long total;
    static volatile Object garbage;

    static synchronized void add(int amount) { total += amount; }

    /** Holds far more locks than a lock stack has room for, some of them twice. */
    static int nest(Object[] locks, int depth) {
        if (depth == locks.length * 2) return (int)Stream.of(locks).filter(Thread::holdsLock).count();
        synchronized (locks[depth % locks.length]) { return nest(locks, depth + 1); }
    }

    static void inParallel(int count, Show.Action action) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            threads.add(Thread.ofPlatform().start(() -> {
                try {
                    action.run();
                } catch (Throwable e) {
                    show("failed", e);
                }
            }));
        }
        for (Thread thread : threads) thread.join();
    }

    static void countTwice(int[] counter, int depth) {
        synchronized (counter) {
            counter[0]++;
            if (depth > 0) countTwice(counter, depth - 1);
        }
    }

    /** Rivals of both kinds come to a monitor that its owner thought was quiet. A lost wake-up would hang. */
    static int surpriseOwner() throws InterruptedException {
        int[] counter = new int[1];
        for (int round = 0; round < 60; round++) {
            synchronized (counter) { counter.wait(0, 1); }
            Thread rival = (round % 2 == 0 ? Thread.ofVirtual() : Thread.ofPlatform()).start(() -> {
                for (int i = 0; i < 300; i++) countTwice(counter, 1);
            });
            for (int i = 0; i < 600; i++) countTwice(counter, 1);
            rival.join();
        }
        return counter[0];
    }

    public static void main(String[] args) throws Exception {
        int[][] counters = new int[5][1];
        int hash = counters[0].hashCode();
        inParallel(4, () -> {
            for (int i = 0; i < Hot.CALLS * 2; i++) {
                int[] counter = counters[i % counters.length];
                synchronized (counter) {
                    int before = counter[0];
                    garbage = new byte[200];
                    if (i % 4000 == 0) Thread.yield();
                    counter[0] = before + 1;
                }
                add(2);
            }
        });
        show("exclusion", counters, total, hash == counters[0].hashCode());

        show("rivals", surpriseOwner());

        Mailbox mailbox = new Mailbox();
        AtomicInteger roles = new AtomicInteger();
        inParallel(4, () -> {
            boolean producer = roles.getAndIncrement() % 2 == 0;
            for (int i = 0; i < 500; i++) {
                if (producer)
                    mailbox.put(i);
                else
                    add(mailbox.take());
                if (i == 250) System.gc();
            }
        });
        show("mailbox", total);

        Object[] locks = Stream.generate(Object::new).limit(40).toArray();
        int held = 0;
        for (int i = 0; i < 300; i++) held += nest(locks, 0);
        show("nested", held, Stream.of(locks).anyMatch(Thread::holdsLock));

        Object lock = new Object();
        perform("wait unlocked", lock::wait);
        perform("notify unlocked", lock::notify);
        synchronized (lock) {
            perform("negative", () -> lock.wait(-1));
            long start = System.nanoTime();
            lock.wait(30);
            show("timed", System.nanoTime() - start >= 29_000_000, Thread.holdsLock(lock));
        }
        attemptKind("null", () -> nest(new Object[1], 0));
    }
}
