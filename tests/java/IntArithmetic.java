import static support.Hot.mix;

import support.Edges;
import support.Hot;
import support.Hot.Work;

/** Every int operation, on every pair of edge values, in every tier. */
public class IntArithmetic {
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
        INCREMENT,
        BOTH_PARTS;

        int apply(int a, int b) {
            return switch (this) {
                case ADD -> a + b;
                case SUBTRACT -> a - b;
                case MULTIPLY -> (a * b);
                case DIVIDE -> a / b;
                case REMAINDER -> a % b;
                case NEGATE -> -a;
                case AND -> a & b;
                case OR -> a | b;
                case XOR -> a ^ b;
                case SHIFT_LEFT -> a << b;
                case SHIFT_RIGHT -> a >> b;
                case SHIFT_UNSIGNED -> a >>> b;
                case ROTATE -> a << b | a >>> -b;
                case INCREMENT -> a++ + ++a + (b += 30_000) - (b -= 129) * a--;
                case BOTH_PARTS -> a / b * 31 + a % b + a + b;
            };
        }

        @Override
        public long run() {
            long digest = 0;
            for (int a : Edges.INTS) {
                for (int b : Edges.INTS) {
                    try {
                        digest = mix(digest, apply(a, b));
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
