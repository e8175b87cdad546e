import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Monitors, locks, queues and atomics, alone and contended. */
public class Locking {
    private static final Thread.Builder PLATFORM = Thread.ofPlatform(), VIRTUAL = Thread.ofVirtual();
    private static final int COUNT = 160_000;

    static final class Counter {
        long value;

        synchronized void add(int amount) { value += amount; }

        synchronized void addInSteps(int steps) {
            value++;
            if (steps > 1) addInSteps(steps - 1);
        }

        synchronized long takeTurns(int first, int end) throws InterruptedException {
            for (int turn = first; turn < end; turn += 2) {
                while (value != turn) wait();
                value++;
                notify();
            }
            return end;
        }
    }

    static Counter[] counters() {
        Counter[] counters = new Counter[16];
        for (int i = 0; i < counters.length; i++) counters[i] = new Counter();
        return counters;
    }

    static long alone(Counter[] counters) {
        for (Counter counter : counters) counter.value = 0;
        for (int i = 0; i < COUNT; i++) counters[i & 15].add(i);
        return counters[3].value;
    }

    static long recursive(Counter[] counters) {
        for (Counter counter : counters) counter.value = 0;
        for (int i = 0; i < COUNT / 8; i++) counters[i & 15].addInSteps(2 + (i & 3));
        return counters[3].value;
    }

    /** The work between the locks keeps them from being merged. */
    static long contended(Thread.Builder builder, int threads) throws Exception {
        Counter counter = new Counter();
        return Crowd.run(builder, threads, () -> {
            Dice dice = new Dice(1);
            for (int i = 0; i < COUNT / threads; i++) counter.add(dice.word(500).length());
            return 0L;
        }) + counter.value;
    }

    static long waitAndNotify(Thread.Builder builder, int turns) throws Exception {
        Counter counter = new Counter();
        AtomicLong first = new AtomicLong();
        return Crowd.run(builder, 2, () -> counter.takeTurns((int)first.getAndIncrement(), turns));
    }

    /** One access in `period` takes the writer's lock. */
    static long locked(int threads, Lock reader, Lock writer, int period) throws Exception {
        Counter counter = new Counter();
        return Crowd.run(PLATFORM, threads, () -> {
            for (int i = 0; i < COUNT / threads; i++) {
                Lock lock = i % period == 0 ? writer : reader;
                lock.lock();
                try {
                    if (lock == writer) counter.value += i;
                } finally {
                    lock.unlock();
                }
            }
            return 0L;
        }) + counter.value;
    }

    static long pass(Thread.Builder builder, BlockingQueue<Integer> queue) throws Exception {
        FutureTask<Long> producer = new FutureTask<>(() -> {
            for (int i = 0; i < 20_000; i++) queue.put(i);
            return 0L;
        });
        builder.start(producer);
        return Crowd.run(builder, 1, () -> {
            long sum = 0;
            for (int i = 0; i < 20_000; i++) sum += queue.take();
            return sum;
        }) + producer.get();
    }

    static long atomics() {
        AtomicLong total = new AtomicLong();
        LongAdder adder = new LongAdder();
        AtomicReference<Integer> largest = new AtomicReference<>(0);
        for (int i = 0; i < COUNT; i++) total.addAndGet(i);
        for (int i = 0; i < COUNT; i++) adder.increment();
        for (int i = 0; i < COUNT; i++) largest.accumulateAndGet(i, Math::max);
        return total.get() + adder.sum() + largest.get();
    }

    public static void main(String[] args) throws Exception {
        Counter[] counters = counters(), waitedOn = counters();
        Lock lock = new ReentrantLock();
        ReadWriteLock shared = new ReentrantReadWriteLock();
        Cases.time("synchronized_alone", COUNT, () -> alone(counters));
        Cases.time("synchronized_recursive", COUNT / 8, () -> recursive(counters));
        for (Counter counter : waitedOn) {
            synchronized (counter) { counter.wait(1); }
        }
        Cases.time("synchronized_after_wait", COUNT, () -> alone(waitedOn));
        Cases.time("synchronized_2", COUNT, () -> contended(PLATFORM, 2));
        Cases.time("synchronized_16", COUNT, () -> contended(PLATFORM, 16));
        Cases.time("synchronized_virtual_1000", COUNT, () -> contended(VIRTUAL, 1000));
        Cases.time("wait_platform", 500, () -> waitAndNotify(PLATFORM, 500));
        Cases.time("wait_virtual", 2000, () -> waitAndNotify(VIRTUAL, 2000));
        Cases.time("reentrant_16", COUNT, () -> locked(16, lock, lock, 1));
        Cases.time("read_write_4", COUNT, () -> locked(4, shared.readLock(), shared.writeLock(), 50));
        Cases.time("queue_platform", 20_000, () -> pass(PLATFORM, new LinkedBlockingQueue<>(1000)));
        Cases.time("queue_virtual", 20_000, () -> pass(VIRTUAL, new ArrayBlockingQueue<>(16)));
        Cases.time("atomics", COUNT, Locking::atomics);
    }
}
