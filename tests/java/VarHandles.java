import static support.Hot.mix;
import static support.Show.attempt;
import static support.Show.attemptKind;
import static support.Show.show;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import support.Hot;

/** VarHandle access modes on fields, statics, elements and byte views. */
public class VarHandles {
    byte small;
    byte neighbour = 9;
    int number;
    long wide;
    double real;
    Object object;
    static short shared;

    static final VarHandle SMALL = field("small"), NUMBER = field("number"), WIDE = field("wide");
    static final VarHandle REAL = field("real"), OBJECT = field("object"), SHARED = field("shared");
    static final VarHandle OBJECTS = MethodHandles.arrayElementVarHandle(Object[].class),
                           LONGS = MethodHandles.arrayElementVarHandle(long[].class);
    static final VarHandle BIG = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
    static final VarHandle LITTLE = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    static VarHandle field(String name) {
        try {
            return MethodHandles.lookup().unreflectVarHandle(VarHandles.class.getDeclaredField(name));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    long fields(int n) {
        NUMBER.setRelease(this, n);
        long digest =
            mix(mix(number, NUMBER.compareAndSet(this, n & ~1, -n)), (int)NUMBER.getAndBitwiseXor(this, 0x55));
        digest = mix(mix(digest, (long)WIDE.getAndAdd(this, (long)n << 20)),
                     (long)WIDE.compareAndExchange(this, wide + n % 2, 5L));
        digest = mix(mix(digest, (byte)SMALL.getAndAdd(this, (byte)77)), (short)SHARED.getAndSet((short)(n * 9)));
        digest = mix(mix(digest, (double)REAL.getAndAdd(this, 0.5)), (int)NUMBER.getOpaque(this));
        VarHandle.fullFence();
        Object fresh = "n" + n, old = OBJECT.getAndSet(this, fresh);
        digest = mix(mix(digest, OBJECT.compareAndSet(this, old, "wrong")),
                     OBJECT.compareAndExchange(this, fresh, fresh) == fresh);
        return mix(mix(mix(digest, (String)old), (long)WIDE.getVolatile(this)), neighbour);
    }

    static long arrays(byte[] bytes, long[] longs, int n) {
        BIG.set(bytes, n % 13, n * 0x01020305);
        LONGS.getAndAdd(longs, n & 3, (long)LITTLE.get(bytes, n % 9));
        return mix(bytes[n % 16], (long)LONGS.getAcquire(longs, 1));
    }

    public static void main(String[] args) {
        VarHandles holder = new VarHandles();
        byte[] bytes = new byte[16];
        long[] longs = new long[4];
        long digest = 0;
        for (int n = 0; n < Hot.CALLS; n++) digest = mix(mix(digest, holder.fields(n)), arrays(bytes, longs, n));
        show("hot", digest, bytes, longs);
        attempt("out of bounds", () -> arrays(bytes, new long[1], 3));
        attempt("past the view", () -> (int)BIG.get(bytes, 13));
        attemptKind("null holder", () -> (int)NUMBER.get((VarHandles)null));
        attemptKind("wrong holder", () -> NUMBER.get((Object) "text"));
        attemptKind("wrong element", () -> OBJECTS.getAndSet(new String[1], 0, 5));
        attemptKind("wrong type", () -> (String)NUMBER.get(holder));
        attemptKind("unsupported", () -> OBJECT.getAndAdd(holder, "text"));
        attempt("as a method handle", () -> SMALL.toMethodHandle(VarHandle.AccessMode.GET).invoke(holder));
    }
}
