import static support.Hot.mix;

import support.Edges;
import support.Hot;
import support.Hot.Work;

/** Float and double operations on edge values, with the identities that hold for real numbers and not for these. */
public class FloatArithmetic {
    enum Operation implements Work {
        ADD,
        SUBTRACT,
        MULTIPLY,
        DIVIDE,
        REMAINDER,
        NEGATE,
        PLUS_ZERO,
        FROM_ZERO,
        TIMES_ZERO,
        WITH_ITSELF,
        THIRD,
        REGROUPED,
        UNFUSED;

        float apply(float a, float b) {
            return switch (this) {
                case ADD -> a + b;
                case SUBTRACT -> a - b;
                case MULTIPLY -> (a * b);
                case DIVIDE -> a / b;
                case REMAINDER -> a % b;
                case NEGATE -> -a;
                case PLUS_ZERO -> a + 0f;
                case FROM_ZERO -> 0f - a;
                case TIMES_ZERO -> a * 0f;
                case WITH_ITSELF -> a - a + b / b;
                case THIRD -> a / 3f + b / 4f;
                case REGROUPED -> a + 1e8f + b - 1e8f;
                case UNFUSED -> -0.01f + a *b;
            };
        }

        double apply(double x, double y) {
            return switch (this) {
                case ADD -> x + y;
                case SUBTRACT -> x - y;
                case MULTIPLY -> (x * y);
                case DIVIDE -> x / y;
                case REMAINDER -> x % y;
                case NEGATE -> -x;
                case PLUS_ZERO -> x + 0.0;
                case FROM_ZERO -> 0.0 - x;
                case TIMES_ZERO -> x * 0.0;
                case WITH_ITSELF -> x - x + y / y;
                case THIRD -> x / 3 + y / 4;
                case REGROUPED -> x + 1e17 + y - 1e17;
                case UNFUSED -> -0.01 + x *y;
            };
        }

        @Override
        public long run() {
            long digest = 0;
            for (float a : Edges.FLOATS)
                for (float b : Edges.FLOATS) digest = mix(digest, apply(a, b));
            for (double x : Edges.DOUBLES)
                for (double y : Edges.DOUBLES) digest = mix(digest, apply(x, y));
            return digest;
        }
    }

    public static void main(String[] args) throws Throwable { Hot.repeatEach(Operation.values(), 30); }
}
