import static support.Hot.mix;

import support.Edges;
import support.Hot;
import support.Hot.Work;

/** Every long operation, on every pair of edge values, in every tier. */
public class LongArithmetic {
    enum Operation implements Work {
        ADD,
        SUBTRACT,
        MULTIPLY,
        DIVIDE,
        REMAINDER,
        NEGATE,
        AND,
        OR,
        XOR,
        SHIFT_LEFT,
        SHIFT_RIGHT,
        SHIFT_UNSIGNED,
        ROTATE,
        HALVES,
        BOTH_PARTS;

        long apply(long x, long y) {
            return switch (this) {
                case ADD -> x + y;
                case SUBTRACT -> x - y;
                case MULTIPLY -> (x * y);
                case DIVIDE -> x / y;
                case REMAINDER -> x % y;
                case NEGATE -> -x;
                case AND -> x & y;
                case OR -> x | y;
                case XOR -> x ^ y;
                case SHIFT_LEFT -> x << y;
                case SHIFT_RIGHT -> x >> y;
                case SHIFT_UNSIGNED -> x >>> y;
                case ROTATE -> x >>> y | x << 64 - y;
                case HALVES -> (long)(int)x << 32 | (int)y & 0xffffffffL;
                case BOTH_PARTS -> x / y * 31 + x % y + x + y;
            };
        }

        @Override
        public long run() {
            long digest = 0;
            for (long x : Edges.LONGS) {
                for (long y : Edges.LONGS) {
                    try {
                        digest = mix(digest, apply(x, y));
                    } catch (ArithmeticException e) {
                        digest = mix(digest, e.getMessage());
                    }
                }
            }
            return digest;
        }
    }

    public static void main(String[] args) throws Throwable { Hot.repeatEach(Operation.values(), 40); }
}
