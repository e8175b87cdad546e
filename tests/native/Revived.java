import java.util.concurrent.locks.LockSupport;

/** A JNI weak reference holds while a finalizer can reach its object, and no longer, however often it is polled. */
@SuppressWarnings({"restricted", "removal"})
public class Revived {
    static volatile long polled;
    static volatile Object revived;

    static native long newWeak(Object object);

    static native boolean isCleared(long weak);

    static class Owner {
        final Object part = new int[1];

        @Override
        protected void finalize() {
            revived = part;
        }
    }

    static long weakToPartOfGarbage() { return newWeak(new Owner().part); }

    static void poll() {
        for (;; LockSupport.parkNanos(200_000)) isCleared(polled);
    }

    public static void main(String[] args) {
        System.load(args[0]);
        Thread.ofPlatform().daemon().start(Revived::poll);
        int early = 0;
        for (int round = 0; round < 6; round++) {
            polled = weakToPartOfGarbage();
            while (revived == null) System.gc();
            if (isCleared(polled)) early++;
            revived = null;
            while (!isCleared(polled)) System.gc();
        }
        System.out.println("cleared early: " + early);
    }
}
