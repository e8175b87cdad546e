import java.util.Random;
import support.Hot;

/** The functions that Math computes in C keep to its specification, and give the same bits in every tier. */
public class ElementaryFunctions {
    static final double[] SPECIAL = {
        0,         1,    Math.PI, Math.PI / 2,      Math.E,           709.9,
        745.2,     1e22, 1e300,   Double.MIN_VALUE, Double.MAX_VALUE, Double.POSITIVE_INFINITY,
        Double.NaN};

    static double[] quick(double x) {
        return new double[] {Math.sin(x), Math.cos(x),  Math.tan(x),  Math.exp(x),
                             Math.log(x), Math.cbrt(x), Math.log10(x)};
    }

    static double[] strict(double x) {
        return new double[] {StrictMath.sin(x), StrictMath.cos(x),  StrictMath.tan(x),  StrictMath.exp(x),
                             StrictMath.log(x), StrictMath.cbrt(x), StrictMath.log10(x)};
    }

    static boolean isClose(double quick, double strict) {
        boolean isExact = strict == 0 || !Double.isFinite(strict);
        return Double.compare(quick, strict) == 0 || (!isExact && Math.abs(quick - strict) <= Math.ulp(strict));
    }

    /** StrictMath's own error may be 2.5 units in the last place. */
    static boolean isGoodTangent(double x) {
        double quick = Math.tanh(x), strict = StrictMath.tanh(x);
        if (x == 0 || !(Math.abs(x) < 22)) return Double.compare(quick, strict) == 0;
        return Math.abs(quick) <= 1 && quick == -Math.tanh(-x) && Math.abs(quick - strict) <= 3 * Math.ulp(strict);
    }

    /** Where two intervals of a table may meet, or near a zero or a peak. */
    static boolean areGoodWaves(int call) {
        double x = call % 2 == 0 ? (call + 1) * Math.PI / 256 : (call / 2) * Math.PI / 2 + Math.scalb(1.0, -call % 47);
        double next = Math.nextUp(x), sine = StrictMath.sin(x), cosine = StrictMath.cos(x);
        return isClose(Math.sin(x), sine) && isClose(Math.cos(x), cosine) && Math.sin(-x) == -Math.sin(x) &&
            (Math.sin(next) - Math.sin(x)) * cosine >= 0 && (Math.cos(next) - Math.cos(x)) * sine <= 0;
    }

    static long extremesAndBits(double a, double b, long bits) {
        long digest = Hot.mix(Hot.mix(0, Math.min(a, b)), Math.max(a, b));
        digest = Hot.mix(Hot.mix(digest, Math.min((float)a, (float)b)), Math.max((float)a, (float)b));
        return digest + Long.compress(digest, bits) * 3 + Long.expand(digest, bits) +
            Integer.compress((int)digest, (int)bits) * 5L + Integer.expand((int)digest, (int)bits);
    }

    static double special(int index) { return SPECIAL[index / 2 % SPECIAL.length] * (index % 2 == 0 ? 1 : -1); }

    public static void main(String[] arguments) {
        Random random = new Random(1);
        double[] operands = new double[500];
        for (int i = 0; i < operands.length; i++)
            operands[i] = i < 2 * SPECIAL.length ? special(i) : Math.scalb(random.nextGaussian(), i % 40 - 20);
        double[][] first = new double[operands.length][];
        int wrong = 0, changed = 0;
        long digest = 0;
        for (int call = 0; call < 3 * Hot.CALLS; call++) {
            int i = call % operands.length;
            double[] results = quick(operands[i]), expected = call == i ? strict(operands[i]) : first[i];
            for (int j = 0; j < results.length; j++) {
                if (call == i && !isClose(results[j], expected[j])) wrong++;
                if (call != i && Double.compare(results[j], expected[j]) != 0) changed++;
            }
            if (call == i) first[i] = results;
            if (!isGoodTangent(operands[i]) || !isGoodTangent(Math.scalb(1 + call % 997 / 997.0, call % 13 - 7)))
                wrong++;
            if (!areGoodWaves(call)) wrong++;
            double power = Double.parseDouble("1e" + call % 23);
            double near = Math.scalb(1 + call % 256 / 256.0, call % 9 - 4);
            if (Math.log10(power) != call % 23 || Math.log10(Math.nextDown(near)) > Math.log10(near)) wrong++;
            double root = Math.scalb(call - 30000.0, call % 660 - 350);
            if (Math.cbrt(root * root * root) != root) wrong++;
            digest = Hot.mix(digest, extremesAndBits(special(call), special(call / 26), call % 7 == 0 ? -1 : digest));
        }
        System.out.println(wrong + " wrong, " + changed + " changed, " + digest);
    }
}
