import static support.Hot.mix;

import support.Edges;
import support.Hot;
import support.Hot.Work;

/** The methods of Math and the number classes that a VM may replace, on edge values. */
public class MathIntrinsics {
    static long ints(int a, int b) {
        long counts =
            Integer.bitCount(a) + 64 * Integer.numberOfLeadingZeros(a) + 4096 * Integer.numberOfTrailingZeros(a);
        long moved = mix(mix(Integer.reverse(a), Integer.reverseBytes(a)), Integer.rotateRight(a, b));
        long narrow = mix(Short.reverseBytes((short)a), Character.reverseBytes((char)a));
        long masked = mix(Integer.compress(a, b), Integer.expand(a, b));
        long ordered = mix(mix(mix(Math.min(a, b), Math.max(a, b)), Math.abs(a)), Integer.compareUnsigned(a, b));
        long divided =
            b == 0 ? 0 : mix(mix(Integer.divideUnsigned(a, b), Integer.remainderUnsigned(a, b)), Math.floorMod(a, b));
        return mix(mix(mix(mix(mix(mix(counts, moved), narrow), masked), ordered), divided), Float.intBitsToFloat(a));
    }

    static long longs(long a, long b) {
        long counts = Long.bitCount(a) + 128 * Long.numberOfLeadingZeros(a) + 16384 * Long.numberOfTrailingZeros(a);
        long moved = mix(mix(Long.reverse(a), Long.reverseBytes(a)), Long.rotateLeft(a, (int)b));
        long high = mix(Math.multiplyHigh(a, b), Math.unsignedMultiplyHigh(a, b));
        high = mix(high, Math.multiplyHigh((int)a, 12) + 3 * Math.multiplyHigh(a & 0xffff, b) +
                             Math.multiplyExact(a >>> 40, 24L));
        long masked = mix(Long.compress(a, b), Long.expand(a, b));
        long ordered = mix(mix(mix(Math.min(a, b), Math.max(a, b)), Math.abs(a)), Long.compareUnsigned(a, b));
        long divided =
            b == 0 ? 0 : mix(mix(Long.divideUnsigned(a, b), Long.remainderUnsigned(a, b)), Math.floorDiv(a, b));
        return mix(mix(mix(mix(mix(mix(counts, moved), high), masked), ordered), divided), Double.longBitsToDouble(a));
    }

    static long floats(float a, float b) {
        long ordered = mix(mix(mix(mix(0, Math.min(a, b)), Math.max(a, b)), Math.abs(a)), Math.signum(a));
        long rounded = mix(mix(Math.round(a), Math.fma(a, b, -a)), Float.float16ToFloat(Float.floatToFloat16(a)));
        return mix(mix(mix(ordered, rounded), Float.floatToIntBits(a + b)), Float.isInfinite(a));
    }

    static long doubles(double a, double b) {
        long ordered = mix(mix(mix(mix(0, Math.min(a, b)), Math.max(a, b)), Math.abs(a)), Math.signum(a));
        long rounded = mix(mix(mix(mix(Math.round(a), Math.floor(a)), Math.ceil(a)), Math.rint(a)), Math.sqrt(a));
        long signed = Double.isNaN(b) ? 0 : Double.doubleToRawLongBits(Math.copySign(1.5, b));
        return mix(mix(mix(mix(ordered, rounded), signed), Double.isFinite(a)), Math.fma(a, 0.1, b));
    }

    static long exact(int operation, long a, long b) {
        try {
            return switch (operation) {
                case 0 -> Math.addExact((int)a, (int)b);
                case 1 -> Math.subtractExact((int)a, (int)b);
                case 2 -> Math.multiplyExact((int)a, (int)b);
                case 3 -> Math.negateExact((int)a) + Math.incrementExact((int)b);
                case 4 -> Math.addExact(a, b);
                case 5 -> Math.subtractExact(a, b);
                case 6 -> Math.multiplyExact(a, b);
                default -> Math.negateExact(a) + Math.decrementExact(b);
            };
        } catch (ArithmeticException e) {
            return e.getMessage().hashCode();
        }
    }

    /** These may differ between VMs in the last place, so the result is whether they are that near StrictMath's. */
    static long transcendental(double a, double b) {
        double[] quick = {Math.sin(a),   Math.cos(a), Math.tan(a),   Math.log(a),
                          Math.log10(a), Math.exp(a), Math.pow(a, b)};
        double[] strict = {StrictMath.sin(a),   StrictMath.cos(a), StrictMath.tan(a),   StrictMath.log(a),
                           StrictMath.log10(a), StrictMath.exp(a), StrictMath.pow(a, b)};
        long digest = mix(0, Math.pow(a, 2) == a * a);
        for (int i = 0; i < quick.length; i++) {
            boolean near =
                Double.compare(quick[i], strict[i]) == 0 || Math.abs(quick[i] - strict[i]) <= 2 * Math.ulp(strict[i]);
            digest = mix(mix(digest, near), strict[i]);
        }
        return digest;
    }

    enum Family implements Work {
        INTS,
        LONGS,
        FLOATS,
        DOUBLES,
        EXACT,
        TRANSCENDENTAL;

        long pair(int i, int j) {
            return switch (this) {
                case INTS -> ints(Edges.INTS[i % Edges.INTS.length], Edges.INTS[j % Edges.INTS.length]);
                case LONGS -> longs(Edges.LONGS[i % Edges.LONGS.length], Edges.LONGS[j % Edges.LONGS.length]);
                case FLOATS -> floats(Edges.FLOATS[i % Edges.FLOATS.length], Edges.FLOATS[j % Edges.FLOATS.length]);
                case DOUBLES -> doubles(Edges.DOUBLES[i], Edges.DOUBLES[j]);
                case EXACT ->
                    exact((i + j) % 8, Edges.LONGS[i % Edges.LONGS.length], Edges.LONGS[j % Edges.LONGS.length]);
                case TRANSCENDENTAL -> transcendental(Edges.DOUBLES[i], Edges.DOUBLES[j]);
            };
        }

        @Override
        public long run() {
            long digest = 0;
            for (int i = 0; i < Edges.DOUBLES.length; i++)
                for (int j = 0; j < Edges.DOUBLES.length; j++) digest = mix(digest, pair(i, j));
            return digest;
        }
    }

    public static void main(String[] args) throws Throwable { Hot.repeatEach(Family.values(), 16); }
}
