// flags: -Xmx48m
// skip: int baseline comp eager debuggable verify-ir warm (it is about the collector, and long in these modes)
// skip: stress-collect stress-deopt (likewise)
import static support.Show.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;

/**
 * Threads race for the same objects, by each kind of access, while another keeps the collector busy. An object must
 * keep one identity, one lock and all that was written to it. An argument multiplies the work.
 */
public class MovingObjects {
    private static final int THREADS = 4;
    private static final int CELLS = 4096;

    static final class Cell implements Cloneable {
        final Cell self = this;
        final int number;
        final int hash = System.identityHashCode(this);
        int visits;
        Object[] ballast;

        Cell(int number) {
            this.number = number;
            ballast = new Object[] {this, new int[number & 63]};
        }

        Cell check() {
            Object[] held = ballast;
            if (self != this || hash != System.identityHashCode(this) || held[0] != this ||
                ((int[])held[1]).length != (number & 63))
                throw new AssertionError("cell " + number);
            return this;
        }

        Cell throughClone() throws CloneNotSupportedException { return ((Cell)clone()).self; }
    }

    static final ConcurrentLinkedQueue<Cell> revived = new ConcurrentLinkedQueue<>();

    record Holder(Cell cell) {
        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            revived.add(cell);
        }
    }

    static final Cell[] fixed = new Cell[CELLS];
    static final AtomicReferenceArray<Cell> exchanged = new AtomicReferenceArray<>(CELLS);
    static final AtomicReferenceArray<WeakReference<Cell>> weak = new AtomicReferenceArray<>(CELLS);
    static final AtomicReferenceArray<MethodHandle> handles = new AtomicReferenceArray<>(64);
    static volatile boolean done;
    static volatile Throwable failure;

    static void require(boolean condition, String what) {
        if (!condition) throw new AssertionError(what);
    }

    /** Each frame holds a cell that nothing else does. */
    static void descend(int depth, int number) {
        Cell cell = new Cell(number);
        if (depth > 0)
            descend(depth - 1, number + 1);
        else
            LockSupport.parkNanos(20_000);
        require(cell.check().number == number, "frame");
    }

    static void step(SplittableRandom random, Cell[] own, double weight) throws Throwable {
        int at = random.nextInt(CELLS), other = random.nextInt(CELLS);
        Cell cell = fixed[at].check();
        synchronized (cell) { cell.visits++; }
        cell.ballast = cell.ballast.clone();
        require(cell.throughClone() == cell, "clone");

        // A cell that is taken out lives only in this frame, and then only in an object that may be scanned already.
        Cell taken = exchanged.getAndSet(at, null);
        if (taken != null) {
            Cell kept = own[at & 255];
            own[at & 255] = taken.check();
            require(exchanged.compareAndSet(at, null, other % 4 == 0 ? new Cell(other) : kept), "compareAndSet");
        }
        require(weight * at == at / 4.0, "registers");

        WeakReference<Cell> reference = weak.get(other);
        Cell referent = reference == null ? null : reference.get();
        if (referent != null) {
            require(reference.refersTo(referent.check()), "refersTo");
            if (at % 16 == 0) own[other & 255] = referent;
        } else {
            require(reference == null || reference.refersTo(null), "cleared");
            weak.set(other, new WeakReference<>(own[other & 255]));
        }
        require((Cell)handles.get(at & 63).invokeExact() == fixed[at & 63], "method handle");

        switch (random.nextInt(512)) {
        case 0, 1, 2, 3 -> {
            Cell first = own[0];
            System.arraycopy(own, 1, own, 0, own.length - 1);
            own[own.length - 1] = first;
        }
        case 4, 5 -> {
            Cell[] part = Arrays.copyOfRange(fixed, at & -128, (at & -128) + 128);
            for (Cell each : part) require(each.check() == fixed[each.number], "copy");
        }
        case 6 -> Arrays.fill(own, at & 127, (at & 127) + 16, new Cell(at));
        case 7 -> handles.set(at & 63, constant(fixed[at & 63]));
        case 8 -> descend(at % 200, other);
        case 9 -> new Holder(new Cell(at));
        case 10 -> require(("cell " + at).intern() == ("cell " + at).intern(), "intern");
        default -> {
            Cell back = revived.poll();
            if (back != null) own[at & 255] = back.check();
        }
        }
    }

    static MethodHandle constant(Cell cell) {
        return MethodHandles.identity(Object.class).bindTo(cell).asType(MethodType.methodType(Cell.class));
    }

    static void work(int seed, int steps) {
        SplittableRandom random = new SplittableRandom(seed);
        Cell[] own = new Cell[256];
        Arrays.setAll(own, Cell::new);
        try {
            for (int i = 0; i < steps && failure == null; i++) step(random, own, 0.25);
        } catch (Throwable e) {
            failure = e;
        }
    }

    /** Listing the synchronizers walks the heap, in the middle of whatever the collector is doing. */
    static void disturb() {
        for (int round = 0; !done; round++) {
            LockSupport.parkNanos(round % 7 * 5_000_000L);
            if (round % 8 == 7)
                Thread.startVirtualThread(() -> ManagementFactory.getThreadMXBean().dumpAllThreads(true, true));
            System.gc();
        }
    }

    public static void main(String[] args) throws Exception {
        int steps = 60_000 * (args.length > 0 ? Integer.parseInt(args[0]) : 1);
        Arrays.setAll(fixed, Cell::new);
        for (int i = 0; i < CELLS; i++) exchanged.set(i, new Cell(i));
        for (int i = 0; i < handles.length(); i++) handles.set(i, constant(fixed[i]));
        Thread disturber = Thread.ofPlatform().start(MovingObjects::disturb);
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            int seed = i;
            threads.add((i % 2 == 0 ? Thread.ofPlatform() : Thread.ofVirtual()).start(() -> work(seed, steps)));
        }
        for (Thread thread : threads) thread.join();
        done = true;
        disturber.join();
        if (failure != null) throw new AssertionError(failure);
        for (int i = 0; i < CELLS; i++) exchanged.get(i).check();
        show("visits", Arrays.stream(fixed).mapToLong(cell -> cell.check().visits).sum());
    }
}
