// flags: -Djdk.virtualThreadScheduler.parallelism=2 -Djdk.virtualThreadScheduler.maxPoolSize=2
import static support.Show.show;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import support.Hot;

/** Virtual threads keep their frames and locks while unmounted. With two carriers, one that pinned would hang. */
public class VirtualThreads {
    static final ScopedValue<String> USER = ScopedValue.newInstance();

    static final class Buffer {
        private final List<Integer> items = new ArrayList<>();

        synchronized void put(int item) throws InterruptedException {
            while (items.size() >= 3) wait();
            items.add(item);
            notifyAll();
        }

        synchronized int take() throws InterruptedException {
            synchronized (this) {
                while (items.isEmpty()) wait(1);
            }
            notifyAll();
            return items.removeFirst();
        }
    }

    static final class Initialized {
        static final boolean SLEPT;

        static {
            LockSupport.parkNanos(1000);
            Thread.yield();
            SLEPT = true;
        }
    }

    interface Shape {
        int sides();
    }

    static final class Triangle implements Shape {
        public int sides() { return 3; }
    }

    static final class Square implements Shape {
        public int sides() { return 4; }
    }

    static volatile Shape shape = new Triangle();
    static long total;

    static <T> FutureTask<T> start(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread.startVirtualThread(task);
        return task;
    }

    /** Every fourth thread is a platform thread, so the two kinds meet on the same locks. */
    static void inMany(int count, IntConsumer work) throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        for (int index = 0; index < count; index++) {
            int id = index;
            threads.add((id % 4 == 3 ? Thread.ofPlatform() : Thread.ofVirtual()).start(() -> work.accept(id)));
        }
        for (Thread thread : threads) thread.join();
    }

    /** Values of every kind are live across the yields, on the way down and on the way up. */
    static double descend(int depth, long wide, double real, String text) {
        int[] local = {depth};
        if (depth % 7 == 0) Thread.yield();
        if (depth == 0 && text.length() > 3) System.gc();
        double below = depth == 0 ? 0 : descend(depth - 1, wide * 3 + 1, real / 2 + depth, text);
        if (depth % 11 == 0) Thread.yield();
        return below + local[0] + (wide & 255) + real + text.length();
    }

    static Object build(int depth) {
        if (depth == 0) Thread.yield();
        return depth == 0 ? "leaf" : List.of(build(depth - 1)).getFirst();
    }

    static int fail(int depth) {
        if (depth == 0) {
            Thread.yield();
            throw new IllegalStateException("from the bottom");
        }
        try {
            return fail(depth - 1) + 1;
        } finally {
            if (depth % 20 == 0) Thread.yield();
        }
    }

    static long walkFrom(int depth) {
        if (depth > 0) return walkFrom(depth - 1);
        Thread.yield();
        return StackWalker.getInstance().walk(frames
                                              -> frames
                                                     .peek(frame -> {
                                                         if (frame.getMethodName().startsWith("lambda")) System.gc();
                                                     })
                                                     .filter(frame -> frame.getMethodName().equals("walkFrom"))
                                                     .count());
    }

    static int overflow(int depth) { return overflow(depth + 1) + 1; }

    static int sidesAcross(Runnable pause) {
        int before = shape.sides();
        pause.run();
        return before * 10 + shape.sides();
    }

    static List<String> names(StackTraceElement[] trace) {
        return Stream.of(trace).map(StackTraceElement::getMethodName).toList();
    }

    static Thread.State reach(Thread thread, Thread.State wanted) throws InterruptedException {
        while (thread.getState() != wanted) Thread.sleep(1);
        return wanted;
    }

    static void frames() throws Exception {
        show("deep", start(() -> descend(400, 1, 0.5, "moves")).get(), start(() -> build(300)).get());
        List<FutureTask<Double>> tasks = new ArrayList<>();
        for (int index = 0; index < 1500; index++) {
            int id = index;
            tasks.add(start(() -> descend(id % 30, id, id, "x")));
        }
        long digest = 0;
        for (FutureTask<Double> task : tasks) digest = Hot.mix(digest, task.get());
        show("many", digest);
        show("thrown", start(() -> {
                           try {
                               return "returned " + fail(100);
                           } catch (IllegalStateException e) {
                               StackTraceElement[] trace = e.getStackTrace();
                               return trace.length + " " + names(Arrays.copyOfRange(trace, 100, trace.length));
                           }
                       }).get());
        show("walked", start(() -> walkFrom(200)).get());
        show("overflowed", start(() -> {
                               try {
                                   return overflow(0) > 0;
                               } catch (StackOverflowError e) {
                                   Thread.yield();
                                   return "caught";
                               }
                           }).get());
        show("pinned by an initialiser", start(() -> Initialized.SLEPT).get());
    }

    /** The frozen frame's code counts on there being one Shape. */
    static void invalidation() throws Exception {
        CountDownLatch changed = new CountDownLatch(1);
        boolean[] parks = {false};
        Runnable pause = () -> {
            while (parks[0] && changed.getCount() > 0) LockSupport.park();
        };
        for (int call = 0; call < 10 * Hot.CALLS; call++) sidesAcross(pause);
        parks[0] = true;
        FutureTask<Integer> task = new FutureTask<>(() -> sidesAcross(pause));
        Thread thread = Thread.startVirtualThread(task);
        reach(thread, Thread.State.WAITING);
        shape = (Shape)Class.forName("VirtualThreads$Square").getDeclaredConstructor().newInstance();
        System.gc();
        changed.countDown();
        LockSupport.unpark(thread);
        show("invalidated while frozen", task.get());
    }

    static void monitors() throws Exception {
        Object outer = new Object(), inner = new Object();
        inMany(24, id -> {
            for (int round = 0; round < 1000; round++) {
                synchronized (outer) {
                    synchronized (inner) {
                        long before = total;
                        if (round % 50 == id) Thread.yield();
                        total = before + (Thread.holdsLock(outer) ? id : -1);
                    }
                }
            }
        });
        show("exclusive", total);

        Buffer buffer = new Buffer();
        long[] taken = new long[16];
        inMany(16, id -> {
            try {
                for (int item = 0; item < 150; item++) {
                    if (id < 8)
                        buffer.put(item);
                    else
                        taken[id] += buffer.take();
                }
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        });
        show("handed over", Arrays.stream(taken).sum());
    }

    /** Takes the first `depth` locks, some of them twice, and counts those that are still held after the action. */
    static int holding(Object[] locks, int depth, Runnable action) {
        if (depth == 0) {
            action.run();
            return (int)Arrays.stream(locks).filter(Thread::holdsLock).count();
        }
        synchronized (locks[depth - 1]) {
            if (depth % 3 != 0) return holding(locks, depth - 1, action);
            synchronized (locks[depth - 1]) { return holding(locks, depth - 1, action); }
        }
    }

    static Object[] newLocks(int count) {
        Object[] locks = new Object[count];
        Arrays.setAll(locks, index -> new Object());
        return locks;
    }

    /** Locks that nobody has contended for stay their owner's while it is unmounted, and as their objects move. */
    static void uncontendedLocks() throws Exception {
        long[] held = new long[12];
        inMany(held.length, id -> {
            for (int round = 0; round < 300; round++) {
                Object[] locks = newLocks(20);
                held[id] += holding(locks, 1 + (round + id) % 20, Thread::yield);
                held[id] += 1000 * holding(locks, 0, Thread::yield);
            }
        });
        show("held across yields", Arrays.toString(held));

        for (int depth : new int[] {1, 3, 20}) {
            Object[] locks = newLocks(depth);
            Semaphore gate = new Semaphore(0);
            Thread owner =
                Thread.ofVirtual().start(() -> show("held", holding(locks, depth, gate::acquireUninterruptibly)));
            while (!gate.hasQueuedThreads() || owner.getState() != Thread.State.WAITING) Thread.sleep(1);
            System.gc();
            for (Thread.Builder builder : List.of(Thread.ofVirtual(), Thread.ofPlatform())) {
                Thread stranger = builder.start(() -> show("held by a stranger", holding(locks, 0, Thread::yield)));
                stranger.join();
            }
            Thread rival = Thread.ofVirtual().start(() -> holding(locks, 1, Thread::yield));
            while (rival.getState() != Thread.State.BLOCKED) Thread.sleep(1);
            System.gc();
            gate.release();
            owner.join();
            rival.join();
        }
    }

    static void states() throws Exception {
        Object lock = new Object();
        List<String> events = new ArrayList<>();
        Thread thread = Thread.ofVirtual().name("observed").unstarted(() -> {
            synchronized (lock) {
                try {
                    lock.wait();
                    events.add("notified");
                    lock.wait(2);
                    events.add("timed out");
                    lock.wait(1_000_000);
                } catch (InterruptedException e) {
                    events.add(names(e.getStackTrace()) + " " + Thread.holdsLock(lock) + " " + Thread.interrupted());
                }
            }
            LockSupport.parkNanos(1); // uses up the permit that the interrupt gave
            LockSupport.park();
        });
        synchronized (lock) {
            thread.start();
            show("entering", reach(thread, Thread.State.BLOCKED), names(thread.getStackTrace()));
        }
        show("waiting", reach(thread, Thread.State.WAITING), names(thread.getStackTrace()));
        synchronized (lock) {
            lock.notify();
            show("notified", reach(thread, Thread.State.BLOCKED));
        }
        for (boolean ready = false; !ready; Thread.sleep(1)) {
            synchronized (lock) { ready = events.size() == 2; }
        }
        thread.interrupt();
        show("parked", reach(thread, Thread.State.WAITING), events);
        LockSupport.unpark(thread);
        show("ended", thread.join(Duration.ofSeconds(60)), thread.getState(), thread.getStackTrace().length);

        Thread busy = Thread.startVirtualThread(VirtualThreads::spin);
        while (!names(busy.getStackTrace()).contains("spin")) Thread.sleep(1);
        show("mounted", names(busy.getStackTrace()).getLast(), Thread.getAllStackTraces().containsKey(busy));
        busy.interrupt();
        busy.join();
    }

    static void spin() {
        while (!Thread.currentThread().isInterrupted()) Thread.onSpinWait();
    }

    static void scopedValues() throws Exception {
        List<FutureTask<String>> tasks = new ArrayList<>();
        for (String name : List.of("ann", "bob", "cy")) {
            tasks.add(start(() -> ScopedValue.where(USER, name).call(() -> {
                String before = USER.get();
                Thread.sleep(2);
                String nested = ScopedValue.where(USER, before + "'s guest").call(() -> {
                    Thread.yield();
                    return USER.get();
                });
                return nested + " of " + USER.get();
            }) + " " + USER.isBound()));
        }
        for (FutureTask<String> task : tasks) show("scoped", task.get());
    }

    public static void main(String[] arguments) throws Exception {
        frames();
        invalidation();
        monitors();
        uncontendedLocks();
        states();
        scopedValues();
    }
}
