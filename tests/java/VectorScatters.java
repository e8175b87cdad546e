// flags: --add-modules jdk.incubator.vector
// flags: --add-modules jdk.incubator.vector -XX:UseAVX=2
// javac: --add-modules jdk.incubator.vector -Xlint:-incubating
// skip: int baseline comp stress-collect verify-heap (the library's Java is slow there)
import java.util.Arrays;
import java.util.Random;
import jdk.incubator.vector.*;
import support.Hot;

/** Scatters, with masks and without. Where indices repeat, the last lane wins. */
public class VectorScatters {
    static final int SIZE = 24;
    static final int[] ints = new int[SIZE], map = new Random(1).ints(64, 0, SIZE - 2).toArray();
    static final long[] longs = new long[SIZE];
    static final float[] floats = new float[SIZE];
    static final double[] doubles = new double[SIZE];

    static void ofFourBytes(int n, int offset) {
        IntVector.broadcast(IntVector.SPECIES_512, n).addIndex(3).intoArray(ints, offset, map, n % 48);
        FloatVector values = FloatVector.broadcast(FloatVector.SPECIES_256, n).addIndex(1);
        values.intoArray(floats, offset, map, n % 47, VectorMask.fromLong(FloatVector.SPECIES_256, n * 37));
    }

    static void ofEightBytes(int n, int offset) {
        LongVector values = LongVector.broadcast(LongVector.SPECIES_128, -n).addIndex(1);
        values.intoArray(longs, offset, map, n % 46, VectorMask.fromLong(LongVector.SPECIES_128, n));
        DoubleVector.broadcast(DoubleVector.SPECIES_256, n).addIndex(1).intoArray(doubles, offset, map, n % 45);
    }

    public static void main(String[] arguments) {
        long digest = 0;
        for (int n = 0; n < 3000; n++) {
            try {
                ofEightBytes(n, n % (n < 2950 ? 3 : 9));
                ofFourBytes(n, n % (n < 2950 ? 3 : 9));
            } catch (IndexOutOfBoundsException e) {
                digest++;
            }
            digest = Hot.mix(Hot.mix(digest, Arrays.hashCode(ints)), Arrays.hashCode(floats));
            digest = Hot.mix(Hot.mix(digest, Arrays.hashCode(longs)), Arrays.hashCode(doubles));
        }
        System.out.println(digest);
    }
}
