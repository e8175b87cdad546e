// flags:
// flags: -Xss256k

import static support.Show.show;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.ReentrantLock;

/** StackOverflowError can be caught over and over, from any kind of frame, and leaves no lock held. */
public class StackOverflow {
    static int depth;
    static int unwound;

    static void plain() {
        depth++;
        plain();
    }

    static double heavy(long a, double b, Object c, long d, double e, long f, int g, long h, double i, long j) {
        depth++;
        return heavy(j, i, c, a, b, d, g + 1, f, e, h) + a + b + d + e + f + g + h + i + j + c.hashCode();
    }

    synchronized void locked(Object other) {
        depth++;
        try {
            synchronized (other) { locked(other); }
        } finally {
            unwound++;
        }
    }

    /** Every level calls into the VM and into native code, so the stack may run out in either. */
    static void calling() {
        depth += new int[1][1].clone().length + (Runtime.getRuntime().freeMemory() < 0 ? 1 : 0);
        String.class.getSuperclass().isInstance("text".intern());
        calling();
    }

    /** The handler of the deepest frame overflows too, and so on until one has room. */
    static int retrying() {
        depth++;
        try {
            return retrying();
        } catch (StackOverflowError e) {
            return finite(50);
        }
    }

    static final ScopedValue<Integer> LEVEL = ScopedValue.newInstance();
    static int wrongBindings;

    static void binding(int level) {
        try {
            ScopedValue.where(LEVEL, level + 1).run(() -> binding(level + 1));
        } catch (StackOverflowError e) {
            unwound++;
        }
        if (LEVEL.get() != level) wrongBindings++;
    }

    static void holding(ReentrantLock lock) {
        lock.lock();
        try {
            holding(lock);
        } finally {
            lock.unlock();
        }
    }

    /** The class library's own finally blocks make calls. HotSpot too leaves a lock held now and then. */
    static void cleanUp() {
        ThreadLocalRandom.current().nextInt(); // scoped values would initialise it with the stack full
        int stillHeld = 0;
        for (int round = 0; round < 20; round++) {
            ScopedValue.where(LEVEL, 0).run(() -> binding(LEVEL.get()));
            ReentrantLock lock = new ReentrantLock();
            try {
                holding(lock);
            } catch (StackOverflowError e) {
                if (lock.isLocked()) stillHeld++;
            }
        }
        show("cleaned up", wrongBindings, stillHeld == 0 || System.getProperty("java.vm.name").startsWith("OpenJDK"));
    }

    static int finite(int n) { return n == 0 ? 0 : finite(n - 1) + 1; }

    static int overflow(int kind) {
        StackOverflow owner = new StackOverflow();
        depth = unwound = 0;
        try {
            switch (kind) {
            case 0 -> plain();
            case 1 -> heavy(1, 2, owner, 3, 4, 5, 6, 7, 8, 9);
            case 2 -> owner.locked(StackOverflow.class);
            case 3 -> calling();
            default -> {
                List<Object> cycle = new ArrayList<>();
                cycle.add(List.of(cycle));
                depth = Integer.MAX_VALUE;
                cycle.hashCode();
            }
            }
            throw new AssertionError("no overflow");
        } catch (StackOverflowError e) {
            if (Thread.holdsLock(owner) || Thread.holdsLock(StackOverflow.class)) show("still locked", kind);
            if (kind == 2 && unwound != depth) show("finally blocks were skipped", depth - unwound);
            if (kind == 0 && e.getStackTrace().length != 1024) show("frames", e.getStackTrace().length);
            return depth;
        }
    }

    static int depthWith(long stackSize) throws Exception {
        FutureTask<Integer> task = new FutureTask<>(new Callable<>() {
            @Override
            public Integer call() {
                return overflow(0);
            }
        });
        new Thread(null, task, "sized", stackSize).start();
        return task.get();
    }

    public static void main(String[] args) throws Exception {
        for (int kind = 0; kind < 5; kind++) {
            int least = Integer.MAX_VALUE;
            for (int round = 0; round < 6; round++) least = Math.min(least, overflow(kind));
            show("kind " + kind, least > 300);
        }
        cleanUp();
        show("retrying", retrying());
        show("depth follows size", depthWith(300_000) * 4 < depthWith(16 << 20), depthWith(1) > 0);
        show("afterwards", finite(300));
    }
}
