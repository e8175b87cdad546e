import static support.Hot.mix;

import support.Hot;
import support.Hot.Work;

/** Handlers, finally blocks and unwinding, through inlined and synchronized frames, with locals live in handlers. */
public class ExceptionFlow {
    static final Object LOCK = new Object();

    static final class Resource implements AutoCloseable {
        final int failure;

        Resource(int failure) { this.failure = failure; }

        @Override
        public void close() {
            if (failure % 3 == 0) throw new IllegalStateException("closing");
        }
    }

    static int raise(int kind) throws Exception {
        int[] none = kind == 1 ? null : new int[1];
        Object text = kind == 2 ? "text" : Integer.valueOf(kind);
        if (kind == 3) throw new Exception("checked");
        if (kind == 4) throw new AssertionError("error");
        if (kind == 5) throw null;
        return none[kind == 6 ? 1 : 0] + (Integer)text + 100 / (kind - 7);
    }

    static synchronized int unwindLocks(int depth, int kind) throws Exception {
        synchronized (LOCK) { return depth == 0 ? raise(kind) : unwindLocks(depth - 1, kind) + 1; }
    }

    @SuppressWarnings("finally")
    static int overriding(int kind) {
        for (int turn = 0;; turn++) {
            try {
                return raise(kind + turn);
            } finally {
                if (turn < 2) continue;
                return -turn;
            }
        }
    }

    enum Shape implements Work {
        NESTED,
        LOCALS,
        LOCKS,
        RESOURCES,
        OVERRIDING,
        RETHROWN;

        long one(int kind) throws Exception {
            long trail = 1;
            double progress = 0.5;
            switch (this) {
            case NESTED:
                try {
                    try {
                        trail += raise(kind);
                    } catch (NullPointerException | ClassCastException e) {
                        trail += raise(kind + 1);
                    } finally {
                        trail *= 3;
                    }
                } catch (RuntimeException e) {
                    trail += 1000;
                }
                return trail;
            case LOCALS:
                try {
                    trail = 2;
                    progress += raise(kind / 2);
                    trail = 3;
                    progress *= raise(kind);
                    trail = 4;
                } catch (Throwable e) {
                    trail = -trail;
                }
                return mix(trail, progress);
            case LOCKS:
                return unwindLocks(kind % 4, kind);
            case RESOURCES:
                try (Resource first = new Resource(kind); Resource second = new Resource(kind / 2)) {
                    return raise(kind) + first.failure + second.failure;
                }
            case OVERRIDING:
                return overriding(kind);
            default:
                try {
                    return raise(kind);
                } catch (ArithmeticException e) {
                    throw new IllegalArgumentException(e);
                }
            }
        }

        @Override
        public long run() {
            long digest = 0;
            for (int kind = 0; kind < 16; kind++) {
                try {
                    digest = mix(digest, one(kind));
                } catch (Throwable e) {
                    digest = mix(mix(digest, e.getClass().getName()), e.getSuppressed().length);
                }
            }
            return mix(digest, Thread.holdsLock(LOCK) || Thread.holdsLock(ExceptionFlow.class));
        }
    }

    public static void main(String[] args) throws Throwable { Hot.repeatEach(Shape.values(), 700); }
}
