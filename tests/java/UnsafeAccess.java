// javac: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED
// flags: --add-exports java.base/jdk.internal.misc=ALL-UNNAMED @UnsafeAccess.options

import static support.Hot.mix;
import static support.Show.attemptKind;
import static support.Show.perform;
import static support.Show.show;

import java.io.IOException;
import java.lang.reflect.Field;
import jdk.internal.misc.Unsafe;
import support.Hot;

/** The JDK's own Unsafe, on fields, statics, arrays and native memory, and mixed with ordinary accesses. */
public class UnsafeAccess {
    static final Unsafe UNSAFE = Unsafe.getUnsafe();
    static final long NUMBER = UNSAFE.objectFieldOffset(UnsafeAccess.class, "number"),
                      SMALL = UNSAFE.objectFieldOffset(UnsafeAccess.class, "small");
    static final long OBJECT = UNSAFE.objectFieldOffset(UnsafeAccess.class, "object"),
                      BYTES = Unsafe.ARRAY_BYTE_BASE_OFFSET;
    static double shared = 1.5;

    int number = 7;
    short small;
    Object object;

    static class Untouched {
        static { System.out.println("Untouched is initialised"); }

        int value = 3;
    }

    static class Late {
        static { System.out.println("Late is initialised"); }
    }

    // HotSpot's intrinsic is off, as it makes instances of abstract and uninitialised classes.
    static final Class<?>[] MADE = {Object.class,   Untouched.class, UnsafeAccess.class, String.class, Number.class,
                                    Runnable.class, int.class,       int[].class,        Class.class};

    static String make(Class<?> type) {
        try {
            return UNSAFE.allocateInstance(type).getClass().getName();
        } catch (Exception e) {
            return e.getClass().getName();
        }
    }

    long fields(int n) {
        number = n;
        long digest =
            UNSAFE.getAndAddInt(this, NUMBER, 3) + UNSAFE.compareAndExchangeShort(this, SMALL, small, (short)-n);
        UNSAFE.putReferenceRelease(this, OBJECT, new int[] {n});
        digest = mix(mix(mix(digest, number), small), ((int[])object)[0]);
        return mix(mix(digest, UNSAFE.getFloat(this, NUMBER)),
                   UNSAFE.compareAndSetReference(this, OBJECT, object, null));
    }

    /** The same code serves an array and, with a null base, native memory. */
    static long raw(Object base, long offset, int n) {
        UNSAFE.putLongUnaligned(base, offset + n % 9, n * 0x0101010101010103L, n % 2 == 0);
        UNSAFE.putByte(base, offset + 3, (byte)n);
        long digest =
            mix(mix(UNSAFE.getInt(base, offset), UNSAFE.getChar(base, offset + 5)), UNSAFE.getShort(base, offset + 2));
        return mix(digest, UNSAFE.getDouble(base, offset + 8));
    }

    public static void main(String[] args) throws Exception {
        show("layout", BYTES, Unsafe.ARRAY_LONG_BASE_OFFSET, Unsafe.ARRAY_CHAR_INDEX_SCALE, UNSAFE.addressSize(),
             UNSAFE.objectFieldOffset(Integer.class, "value"));
        Field field = UnsafeAccess.class.getDeclaredField("shared");
        UNSAFE.putDoubleVolatile(UNSAFE.staticFieldBase(field), UNSAFE.staticFieldOffset(field), 2.5);
        show("static", shared, UNSAFE.shouldBeInitialized(Untouched.class));
        show("no constructor", ((Untouched)UNSAFE.allocateInstance(Untouched.class)).value,
             UNSAFE.shouldBeInitialized(Untouched.class));
        attemptKind("abstract", () -> UNSAFE.allocateInstance(Number.class));
        attemptKind("no such field", () -> UNSAFE.objectFieldOffset(UnsafeAccess.class, "absent"));
        attemptKind("too much", () -> UNSAFE.allocateMemory(Long.MAX_VALUE / 2));
        perform("checked", () -> UNSAFE.throwException(new IOException("unannounced")));

        UnsafeAccess holder = new UnsafeAccess();
        byte[] bytes = new byte[16];
        long address = UNSAFE.reallocateMemory(UNSAFE.allocateMemory(4), 16), digest = 0;
        UNSAFE.setMemory(address, 16, (byte)0x11);
        for (int n = 0; n < Hot.CALLS; n++)
            digest = mix(mix(mix(digest, holder.fields(n)), raw(bytes, BYTES, n) + bytes[3]), raw(null, address, n));
        UNSAFE.copyMemory(address, address + 1, 15);
        UNSAFE.copySwapMemory(null, address, bytes, BYTES, 16, 4);
        UNSAFE.freeMemory(address);
        show("hot", digest, bytes);
        for (int n = 0; n < Hot.CALLS; n++) digest = mix(digest, make(MADE[n % MADE.length]));
        show("made", digest, make(Late.class));
    }
}
