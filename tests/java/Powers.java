import java.util.Random;
import support.Hot;

/** Math.pow keeps to its specification, and gives the same bits in every tier. */
public class Powers {
    static final double[] SPECIAL = {0.0,
                                     1,
                                     2,
                                     3,
                                     0.5,
                                     4,
                                     0x1p53,
                                     0x1p53 - 1,
                                     1e300,
                                     Double.MIN_VALUE,
                                     Double.MAX_VALUE,
                                     Double.POSITIVE_INFINITY,
                                     Double.NaN,
                                     Double.longBitsToDouble(0x7ff0000000000001L)};

    static double power(double base, double exponent) { return Math.pow(base, exponent); }

    static boolean isRight(double base, double exponent) {
        double quick = power(base, exponent), strict = StrictMath.pow(base, exponent);
        boolean isExact = strict == 0 || Math.abs(strict) == 1 || !Double.isFinite(strict);
        return Double.compare(quick, strict) == 0 || (!isExact && Math.abs(quick - strict) <= Math.ulp(strict));
    }

    public static void main(String[] arguments) {
        double[] bases = new Random(1).doubles(500, 0, 100).toArray(), first = new double[bases.length];
        int wrong = 0, changed = 0, inexact = 0;
        for (int call = 0; call < 5 * Hot.CALLS; call++) {
            int i = call % bases.length, pair = call / 4 % (SPECIAL.length * SPECIAL.length);
            double exponent = i % 3 == 0 ? i % 8 * 0.5 : bases[bases.length - 1 - i] - 50,
                   result = power(bases[i], exponent);
            if (call == i) first[i] = result;
            if (result != first[i]) changed++;
            double base = SPECIAL[pair / SPECIAL.length], special = SPECIAL[pair % SPECIAL.length];
            if (!isRight(bases[i], exponent) ||
                !isRight(call % 2 == 0 ? base : -base, call % 4 < 2 ? special : -special))
                wrong++;
            if (power(call % 23 - 11, call % 14) != Math.powExact(call % 23 - 11L, call % 14)) inexact++;
        }
        System.out.println(wrong + " wrong, " + changed + " changed, " + inexact + " inexact");
    }
}
