import java.util.function.LongBinaryOperator;
import support.Hot;

/** Math's exact methods, compiled before they have ever overflowed, pass at the very edge and throw just beyond it. */
public class LateOverflows {
    record Case(LongBinaryOperator operation, long left, long right, long beyond) {}

    public static void main(String[] arguments) {
        int most = Integer.MAX_VALUE, least = Integer.MIN_VALUE;
        Case[] cases = {
            new Case((x, y) -> Math.addExact((int)x, (int)y), most - 5, 5, 6),
            new Case((x, y) -> Math.addExact((int)y, -100), 0, least + 100, least + 99),
            new Case((x, y) -> Math.addExact(x, y), Long.MIN_VALUE + 5, -5, -6),
            new Case((x, y) -> Math.addExact(1L << 40, y), 0, Long.MAX_VALUE - (1L << 40), Long.MAX_VALUE),
            new Case((x, y) -> Math.subtractExact((int)x, (int)y), 0, -most, least),
            new Case((x, y) -> Math.subtractExact((int)y, least), 0, -1, 0),
            new Case((x, y) -> Math.subtractExact(-2, y), 0, Long.MAX_VALUE - 1, Long.MAX_VALUE),
            new Case((x, y) -> Math.subtractExact(x, y), Long.MAX_VALUE - 1, -1, -2),
            new Case((x, y) -> Math.multiplyExact((int)x, (int)y), 1 << 16, -(1 << 15), 1 << 15),
            new Case((x, y) -> Math.multiplyExact(x, y), Long.MIN_VALUE, 1, -1),
            new Case((x, y) -> Math.multiplyExact(y, 1000L), 0, Long.MAX_VALUE / 1000, Long.MAX_VALUE / 1000 + 1),
            new Case((x, y) -> Math.multiplyExact(y, 3L << 40), 0, -2796202, -2796203)};
        long digest = 0;
        for (int call = 0; call < 2 * Hot.CALLS; call++) {
            for (Case each : cases) digest = Hot.mix(digest, each.operation.applyAsLong(each.left, each.right));
        }
        System.out.println(digest);
        for (Case each : cases) {
            try {
                System.out.println(each.operation.applyAsLong(each.left, each.beyond));
            } catch (ArithmeticException e) {
                System.out.println(e.getMessage());
            }
        }
    }
}
