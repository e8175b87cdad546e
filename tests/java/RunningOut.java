// flags: -Dof=stack
// flags: -Dof=heap -Xmx12m -XX:-UseGCOverheadLimit
// javac: -XDstringConcat=indyWithConstants
// skip: comp wide verify-heap stress-collect verify-ir debuggable warm (every collection of a full heap is a slow one)

import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.IntSupplier;
import java.util.function.Supplier;

/**
 * The stack or the heap runs out inside class loading, linking, initialisation, locking and deoptimisation. Each kind
 * of work is tried afresh with a little more room each time, until it succeeds. Afterwards, with room to spare, every
 * trial that was cut short must have left things in order.
 */
public class RunningOut {
    static final boolean OF_STACK = System.getProperty("of").equals("stack");

    abstract static class Trial {
        Throwable failure;

        abstract void run() throws Throwable;

        /** On the thread that ran it. */
        void tidy() {}

        /** On another thread, which hangs if the trial has left a lock behind. */
        abstract void check() throws Throwable;
    }

    static void require(boolean condition, Object complaint) {
        if (!condition) throw new AssertionError(complaint);
    }

    // Classes that each trial loads anew.

    public interface Named {
        default String name() { return "named"; }
    }

    public static class Base implements Named {}

    public static class Derived extends Base {}

    public static class Linked extends Base implements Supplier<String> {
        static Base widen(Derived derived) { return derived; }

        @Override
        public String get() {
            Derived[][] table = {{new Derived()}};
            return widen(table[0][0]).name();
        }
    }

    public static class Counted {
        public static int runs;
    }

    public static class Early {
        static final String CONSTANT = "constant";
        static final int[] TABLE = new int[20];

        static { Counted.runs++; }
    }

    public static class Initialized extends Early implements Supplier<String> {
        static final List<String> WORDS = List.of(CONSTANT, String.valueOf(TABLE.length));

        @Override
        public String get() {
            return WORDS.toString().concat(String.valueOf(Counted.runs));
        }
    }

    public record Point(int x, String y) {}

    public static class Sites implements Supplier<String> {
        @Override
        public String get() {
            int captured = hashCode() * 0 + 3;
            IntSupplier plain = () -> captured;
            IntSupplier serializable = (IntSupplier & Serializable)() -> captured + 1;
            Object point = new Point(plain.getAsInt(), "y" + serializable.getAsInt());
            return switch (point) {
                case String text -> text;
                case Point known -> known.toString();
                default -> "";
            };
        }
    }

    static final Map<String, byte[]> FILES = new HashMap<>();

    static class Fresh extends ClassLoader {
        static void read(Class<?>... classes) {
            for (Class<?> each : classes) {
                try (InputStream file = each.getResourceAsStream(each.getName().concat(".class"))) {
                    FILES.put(each.getName(), file.readAllBytes());
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        }

        Fresh() { super(null); }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            byte[] file = FILES.get(name);
            if (file == null) throw new ClassNotFoundException(name);
            return defineClass(name, file, 0, file.length);
        }
    }

    static class Loading extends Trial {
        final Fresh loader = new Fresh();
        final String name, expected;

        Loading(Class<?> type, String expected) {
            this.name = type.getName();
            this.expected = expected;
        }

        @Override
        void run() throws Throwable {
            Object result = ((Supplier<?>)Class.forName(name, true, loader).getConstructor().newInstance()).get();
            require(result.equals(expected), result);
        }

        /** A class whose initialisation was cut short stays unusable. Nothing else is remembered. */
        @Override
        void check() throws Throwable {
            try {
                run();
            } catch (NoClassDefFoundError e) {
                require(failure != null && e.getMessage().startsWith("Could not initialize class"), e);
            }
        }
    }

    /** More locks than a thread holds without inflating one, and a wait, which inflates. */
    static class Monitors extends Trial {
        final Object[] objects = new Object[20];

        Monitors() {
            for (int i = 0; i < objects.length; i++) objects[i] = new Object();
        }

        void nest(int index) throws InterruptedException {
            Object object = objects[index % objects.length];
            synchronized (object) {
                if (index <= objects.length) {
                    nest(index + 1);
                } else {
                    Thread.currentThread().interrupt();
                    try {
                        object.wait();
                    } catch (InterruptedException e) {
                        require(Thread.holdsLock(object), "the wait lost its lock");
                    }
                    if (OF_STACK || !Thread.currentThread().isVirtual()) object.wait(1);
                    object.notifyAll();
                }
            }
        }

        @Override
        void run() throws InterruptedException {
            nest(0);
        }

        @Override
        void tidy() {
            Thread.interrupted();
            for (Object object : objects) require(!Thread.holdsLock(object), "a monitor is still held");
        }

        @Override
        void check() {
            for (Object object : objects) {
                synchronized (object) { object.notify(); }
            }
        }
    }

    /** An error may leave such a lock held, but never without its owner or with a waiter that has gone. */
    static class Locks extends Trial {
        final ReentrantLock free = new ReentrantLock(), taken = new ReentrantLock(true);
        final ReentrantReadWriteLock shared = new ReentrantReadWriteLock();
        final int which;

        Locks(int which) {
            this.which = which;
            taken.lock();
            shared.readLock().lock();
        }

        @Override
        void run() throws InterruptedException {
            switch (which) {
            case 0 -> free.lock();
            case 1 -> shared.readLock().lock();
            default -> taken.tryLock(Thread.currentThread().isVirtual() ? 0 : 100, TimeUnit.MICROSECONDS);
            }
        }

        @Override
        void tidy() {
            if (free.isHeldByCurrentThread()) free.unlock();
            if (shared.getReadHoldCount() > 0) shared.readLock().unlock();
        }

        @Override
        void check() {
            shared.readLock().unlock();
            require(free.tryLock() && shared.writeLock().tryLock(), "a lock has no owner");
            require(!taken.hasQueuedThreads(), "a waiter is left in the queue");
        }
    }

    // Running out.

    static final int MOST_TRIALS = 400;
    static Trial[] trials;
    static int tried, skips, stride;
    static boolean isDone;

    static void tryNext() {
        Trial trial = trials[tried++];
        isDone = tried == trials.length;
        try {
            trial.run();
            isDone = true;
        } catch (Throwable e) {
            trial.failure = e;
        }
    }

    /** Tries at each depth on its way back from the end of the stack, and then at fewer and fewer. */
    static void climb() {
        try {
            climb();
        } catch (StackOverflowError e) {
            // This is the deepest frame that can go on.
        }
        if (isDone || ++skips <= tried / stride) return;
        skips = 0;
        tryNext();
    }

    /** A handler of an overflow may be given more stack, so the trials follow a second one. */
    static void dive() {
        try {
            dive();
        } catch (StackOverflowError e) {
            climb();
        }
    }

    static Object[] ballast;
    static final Object[] CRUMBS = new Object[600];

    static void fillHeap() {
        for (int length = 1 << 15; length > 0; length /= 8) {
            try {
                while (true) {
                    Object[] link = length > 64 ? new Object[] {null, new long[length]} : new Object[length];
                    link[0] = ballast;
                    ballast = link;
                }
            } catch (OutOfMemoryError e) {
                // Smaller pieces may still fit.
            }
        }
    }

    static void tryInFullHeap() {
        for (int i = 0; i < CRUMBS.length; i++) CRUMBS[i] = new byte[200];
        fillHeap();
        for (int freed = 0; !isDone && freed < CRUMBS.length;) {
            tryNext();
            for (int end = freed + tried; freed < end && freed < CRUMBS.length;) CRUMBS[freed++] = null;
        }
        ballast = null;
    }

    static boolean isExhaustion(Throwable failure) {
        for (Throwable each = failure; each != null; each = each.getCause())
            if (each instanceof StackOverflowError || each instanceof OutOfMemoryError) return true;
        return false;
    }

    static <T> T onThread(boolean isVirtual, Callable<T> work) throws Exception {
        Thread caller = Thread.currentThread();
        FutureTask<T> task = new FutureTask<>(() -> {
            while (caller.getState() != Thread.State.WAITING) Thread.sleep(1);
            try {
                return work.call();
            } finally {
                ballast = null;
            }
        });
        Thread thread = isVirtual ? Thread.ofVirtual().unstarted(task) : new Thread(null, task, "trials", 200_000);
        thread.start();
        thread.join();
        return task.get(0, TimeUnit.SECONDS);
    }

    static void tryOut(String name, boolean isVirtual, int stride, Supplier<Trial> maker) throws Throwable {
        RunningOut.stride = stride;
        trials = new Trial[OF_STACK ? MOST_TRIALS : 40];
        for (int i = 0; i < trials.length; i++) trials[i] = maker.get();
        onThread(isVirtual, () -> {
            // The class library gets ready while there is room.
            tried = 0;
            for (int i = 0; i < 2; i++) tryNext();
            require(trials[0].failure == null, trials[0].failure);
            isDone = false;
            if (OF_STACK)
                dive();
            else
                tryInFullHeap();
            for (int i = 0; i < tried; i++) trials[i].tidy();
            return null;
        });
        for (int i = 0; i < tried; i++) {
            if (trials[i].failure != null && !isExhaustion(trials[i].failure)) throw trials[i].failure;
            trials[i].check();
        }
        System.out.println(name + (isVirtual ? ", virtual: " : ": ") + (trials[2].failure != null));
        trials = null;
    }

    // Deoptimisation. Each level of a recursion has objects that the optimiser removes, one of them locked, and holds a
    // real lock too. At the bottom the code is invalidated, so each frame is rebuilt with as little room as there is.

    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 1));
    static final MethodHandle FACTOR = SITE.dynamicInvoker();
    static final Object REAL = new Object();
    static MethodHandle nextFactor;
    static int wrongFrames;

    static final class Cell {
        int value;
        int[] more;
    }

    static void reachBottom() {
        if (nextFactor == null) return;
        if (!OF_STACK) fillHeap();
        SITE.setTarget(nextFactor);
        nextFactor = null;
    }

    static Runnable bottom;

    static int descend(int level, int last) throws Throwable {
        Cell cell = new Cell();
        cell.value = level;
        cell.more = new int[] {level, (int)FACTOR.invokeExact()};
        synchronized (REAL) {
            synchronized (cell) {
                try {
                    if (level == last)
                        bottom.run();
                    else
                        descend(level + 1, last);
                } catch (StackOverflowError e) {
                    if (!Thread.holdsLock(cell)) wrongFrames++;
                    bottom.run();
                }
            }
        }
        if (cell.value != level || cell.more[0] != level || cell.more[1] != 1) wrongFrames++;
        return cell.value;
    }

    static boolean deoptimize() throws Throwable {
        for (int round = 0; round < 2; round++) SITE.setTarget(MethodHandles.constant(int.class, 1));
        // Several kinds, so that none is inlined.
        Runnable[] bottoms = {RunningOut::reachBottom, () -> reachBottom(), () -> reachBottom()};
        for (int round = 0; round < 6000; round++) {
            bottom = bottoms[round % bottoms.length];
            descend(0, 5);
        }
        Thread.sleep(50);
        nextFactor = MethodHandles.constant(int.class, 1).asType(MethodType.methodType(int.class));
        try {
            descend(0, OF_STACK ? -1 : 8);
        } catch (OutOfMemoryError e) {
            require(ballast != null, e);
        }
        ballast = null;
        return wrongFrames == 0 && !Thread.holdsLock(REAL) && descend(7, 9) == 7;
    }

    public static void main(String[] args) throws Throwable {
        // A handler needs room to resolve its class.
        require(isExhaustion(new OutOfMemoryError()) && !isExhaustion(new Throwable()), "errors");
        Fresh.read(RunningOut.class, Named.class, Base.class, Derived.class, Linked.class, Counted.class, Early.class,
                   Initialized.class, Point.class, Sites.class);
        for (boolean isVirtual : new boolean[] {false, true}) {
            // A virtual thread differs only in its stack and in how it locks.
            if (OF_STACK || !isVirtual) {
                int stride = isVirtual ? 4 : 32;
                tryOut("linking", isVirtual, stride, () -> new Loading(Linked.class, "named"));
                tryOut("initialising", isVirtual, stride, () -> new Loading(Initialized.class, "[constant, 20]1"));
                tryOut("call sites", isVirtual, stride, () -> new Loading(Sites.class, "Point[x=3, y=y4]"));
            }
            tryOut("monitors", isVirtual, 32, Monitors::new);
            for (int which = 0; which < 3 && OF_STACK; which++) {
                int chosen = which;
                tryOut("lock " + which, isVirtual, MOST_TRIALS, () -> new Locks(chosen));
            }
            System.out.println("deoptimising: " + onThread(isVirtual, () -> {
                                   try {
                                       return deoptimize();
                                   } catch (Throwable e) {
                                       throw new IllegalStateException(e);
                                   }
                               }));
            synchronized (REAL) { REAL.notify(); }
        }
    }
}
