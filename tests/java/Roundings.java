// flags:
// flags: -XX:UseAVX=2
// flags: -XX:UseAVX=0
import java.util.Arrays;
import java.util.Random;
import support.Hot;

/** Math.round and signum, binary16 and unsigned division, at their edges, one by one and in loops. */
public class Roundings {
    static final double[] EDGES = {0,          0.5,    1.5,          2.5,        1,         0x1p22 + 0.5,
                                   0x1p23 + 1, 0x1p31, 0x1p51 + 0.5, 0x1p52 + 1, 0x1p63,    0x1p127,
                                   0x1p1023,   65504,  65520,        0x1p-25,    0x1.002p0, Double.POSITIVE_INFINITY,
                                   Double.NaN};
    static final int SIZE = 200;
    static final double[] doubles = new double[SIZE], signs = new double[SIZE];
    static final float[] floats = new float[SIZE], widened = new float[SIZE];
    static final long[] longs = new long[SIZE];
    static final int[] ints = new int[SIZE];
    static final short[] halves = new short[SIZE];

    static long loops(int first) {
        for (int i = 0; i < SIZE; i++) longs[i] = Math.round(doubles[i]);
        for (int i = 0; i < SIZE; i++) ints[i] = Math.round(floats[i]) + Float.floatToFloat16(floats[i]);
        for (int i = 0; i < SIZE; i++) signs[i] = Math.signum(doubles[i]) * Math.signum(floats[i]);
        for (int i = 0; i < SIZE; i++) halves[i] = Float.floatToFloat16(floats[i]);
        for (int i = 0; i < SIZE; i++) widened[i] = Float.float16ToFloat((short)(first + i));
        long digest = Hot.mix(Hot.mix(Arrays.hashCode(longs), Arrays.hashCode(ints)), Arrays.hashCode(signs));
        return Hot.mix(Hot.mix(digest, Arrays.hashCode(halves)), Arrays.hashCode(widened));
    }

    static long single(long digest, double precise, float value) {
        digest = Hot.mix(Hot.mix(digest, Math.round(precise)), Math.round(value));
        digest = Hot.mix(Hot.mix(digest, Math.signum(precise)), Math.signum(value));
        return Hot.mix(Hot.mix(digest, Float.floatToFloat16(value)), Float.float16ToFloat((short)digest));
    }

    static long divisions(long dividend, long divisor) {
        long digest = Hot.mix(Long.divideUnsigned(dividend, divisor), Long.remainderUnsigned(dividend, divisor));
        digest +=
            Long.divideUnsigned(dividend, 1) + Long.remainderUnsigned(dividend, 3) * Long.divideUnsigned(dividend, 7);
        digest += Long.divideUnsigned(dividend, -3) * 5 + Long.remainderUnsigned(dividend, Long.MIN_VALUE);
        digest += Long.remainderUnsigned(dividend, Long.MIN_VALUE + 1) ^ Long.divideUnsigned(dividend | -16, 10);
        int low = (int)divisor | 1;
        return digest + Integer.divideUnsigned((int)dividend, low) * 3L + Integer.remainderUnsigned((int)dividend, low);
    }

    public static void main(String[] arguments) {
        Random random = new Random(1);
        for (int i = 0; i < SIZE; i++) {
            double edge = i / 6 < EDGES.length ? EDGES[i / 6] : Math.scalb(random.nextGaussian(), i % 30 - 8);
            if (i % 2 == 1 && edge == edge) edge = -edge;
            doubles[i] = i % 3 == 0 ? edge : i % 3 == 1 ? Math.nextUp(edge) : Math.nextDown(edge);
            floats[i] = i % 3 == 0 ? (float)edge : i % 3 == 1 ? Math.nextUp((float)edge) : Math.nextDown((float)edge);
        }
        long digest = 0;
        for (int n = 0; n < Hot.CALLS; n++) {
            if (n % 30 == 0) digest = Hot.mix(digest, loops(n / 30 * SIZE));
            digest = single(digest, doubles[n % SIZE], floats[n % SIZE]);
            try {
                digest += divisions(digest, n > Hot.CALLS - 9 ? n % 2 : random.nextLong() >> n | 2);
            } catch (ArithmeticException e) {
                digest = Hot.mix(digest, e.getMessage());
            }
        }
        System.out.println(digest);
    }
}
