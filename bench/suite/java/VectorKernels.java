import static jdk.incubator.vector.VectorOperators.*;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import jdk.incubator.vector.*;

/** The Vector API as search engines and parsers use it: distances, a scan for structure, a filter and a masked map. */
public class VectorKernels {
    private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Byte> BYTES = ByteVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Byte> FEW_BYTES =
        VectorSpecies.of(byte.class, VectorShape.forBitSize(Math.max(64, INTS.vectorBitSize() / 4)));
    private static final int DIMENSIONS = 768;
    private static final int ROWS = 128;

    public static void main(String[] args) throws Exception {
        Dice dice = new Dice(1);
        float[][] rows = new float[ROWS][DIMENSIONS]; // small integers, so that sums are exact in any order
        int[][] scores = new int[ROWS][DIMENSIONS];
        byte[] text = new byte[ROWS * DIMENSIONS];
        for (int i = 0; i < text.length; i++) {
            rows[i / DIMENSIONS][i % DIMENSIONS] = dice.next(16);
            scores[i / DIMENSIONS][i % DIMENSIONS] = dice.next(1000);
            text[i] = (byte)(32 + dice.next(95));
        }
        MemorySegment quantised = Arena.global().allocateFrom(ValueLayout.JAVA_BYTE, text);
        float[] scaled = new float[DIMENSIONS - 5];
        int[] kept = new int[DIMENSIONS];
        Harness.steadyState(() -> {
            long sum = structure(text);
            for (int row = 0; row < ROWS; row++) {
                sum += (long)squareDistance(rows[0], rows[row]);
                sum += dotProduct(quantised, 0, (long)row * DIMENSIONS);
                sum += keepAbove(scores[row], 700, kept) + kept[0];
                clamp(rows[row], scaled);
                sum = Harness.mix(sum, (long)scaled[scaled.length - 1]);
            }
            return sum;
        });
    }

    private static float squareDistance(float[] a, float[] b) {
        FloatVector sum = FloatVector.zero(FLOATS);
        for (int i = 0; i < a.length; i += FLOATS.length()) {
            FloatVector difference = FloatVector.fromArray(FLOATS, a, i).sub(FloatVector.fromArray(FLOATS, b, i));
            sum = difference.fma(difference, sum);
        }
        return sum.reduceLanes(ADD);
    }

    private static Vector<Integer> widened(MemorySegment segment, long offset) {
        return ByteVector.fromMemorySegment(FEW_BYTES, segment, offset, ByteOrder.LITTLE_ENDIAN)
            .convertShape(B2I, INTS, 0);
    }

    private static int dotProduct(MemorySegment segment, long first, long second) {
        IntVector sum = IntVector.zero(INTS);
        for (int i = 0; i < DIMENSIONS - 16; i += INTS.length()) {
            sum = sum.add(widened(segment, first + i).mul(widened(segment, second + i)));
        }
        return sum.reduceLanes(ADD);
    }

    private static long structure(byte[] text) {
        long count = 0;
        for (int i = 0; i < text.length; i += BYTES.length()) {
            ByteVector chunk = ByteVector.fromArray(BYTES, text, i);
            long brackets = chunk.or((byte)0x20).eq((byte)'{').toLong();
            count += Long.bitCount(brackets | chunk.eq((byte)'"').or(chunk.eq((byte)',')).toLong());
        }
        return count;
    }

    private static int keepAbove(int[] scores, int least, int[] kept) {
        int count = 0;
        for (int i = 0; i < scores.length; i += INTS.length()) {
            IntVector some = IntVector.fromArray(INTS, scores, i);
            VectorMask<Integer> above = some.compare(GT, least);
            some.compress(above).intoArray(kept, count);
            count += above.trueCount();
        }
        return count;
    }

    private static void clamp(float[] source, float[] target) {
        for (int i = 0; i < target.length; i += FLOATS.length()) {
            VectorMask<Float> inside = FLOATS.indexInRange(i, target.length);
            FloatVector.fromArray(FLOATS, source, i, inside).mul(3).min(30).intoArray(target, i, inside);
        }
    }
}
