import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;

/** However a JNI weak reference hands its object to Java during a collection, the object lives on. */
@SuppressWarnings("restricted")
public class WeakUses {
    static final int WAYS = 4, COUNT = 2000;

    // Each is used once, since overwriting a reference would keep its object alive.
    Object received;

    static native long newWeak(Object object);

    static native boolean isCleared(long weak);

    static native Object asResult(long weak);

    // It gets no generated entry.
    static synchronized native Object asSynchronizedResult(long weak);

    native void asArgument(long weak);

    native void asField(long weak);

    void receive(Object object) { received = object; }

    Object fetch(int way, long weak) {
        switch (way) {
        case 0 -> received = asResult(weak);
        case 1 -> received = asSynchronizedResult(weak);
        case 2 -> asArgument(weak);
        default -> asField(weak);
        }
        return received;
    }

    public static void main(String[] args) throws InterruptedException {
        System.load(args[0]);
        for (int call = 0; call < 1000; call++) asResult(0);
        int[] lost = new int[WAYS];
        for (int round = 0; round < 4; round++) {
            Object[] objects = new Object[COUNT];
            long[] weak = new long[COUNT];
            for (int index = 0; index < COUNT; index++) weak[index] = newWeak(objects[index] = new int[1]);
            System.gc();
            Arrays.fill(objects, null);
            Thread collector = Thread.ofPlatform().start(System::gc);
            for (int index = 0; index < COUNT && collector.isAlive(); index++) {
                objects[index] = new WeakUses().fetch(index % WAYS, weak[index]);
                if (index % WAYS == WAYS - 1) LockSupport.parkNanos(100_000);
            }
            collector.join();
            for (int index = 0; index < COUNT; index++)
                if (objects[index] != null && isCleared(weak[index])) lost[index % WAYS]++;
        }
        System.out.println("lost: " + Arrays.toString(lost));
    }
}
