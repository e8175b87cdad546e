/** Interface and virtual call sites that each see many receiver classes, and type checks against interfaces. */
public class Megamorphic {
    interface Rule {
        int apply(int value);
    }

    interface Costed {
        int cost();
    }

    abstract static class Step implements Rule {
        int operand;

        int weight() { return 1; }
    }

    static final class Add extends Step implements Costed {
        @Override
        public int apply(int value) {
            return value + operand;
        }
        @Override
        public int cost() {
            return 1;
        }
    }

    static final class Multiply extends Step implements Costed {
        @Override
        public int apply(int value) {
            return value * (operand | 1);
        }
        @Override
        public int cost() {
            return 3;
        }
        @Override
        int weight() {
            return 2;
        }
    }

    static final class Flip extends Step {
        @Override
        public int apply(int value) {
            return value ^ operand;
        }
        @Override
        int weight() {
            return operand & 3;
        }
    }

    static final class Rotate extends Step implements Costed {
        @Override
        public int apply(int value) {
            return Integer.rotateLeft(value, operand);
        }
        @Override
        public int cost() {
            return operand & 7;
        }
    }

    static final class Fold extends Step {
        @Override
        public int apply(int value) {
            return value ^ value >>> 15;
        }
        @Override
        int weight() {
            return 5;
        }
    }

    static final class Chain extends Step {
        final Rule first;
        final Step second;

        Chain(Rule first, Step second) {
            this.first = first;
            this.second = second;
        }

        @Override
        public int apply(int value) {
            return second.apply(first.apply(value));
        }
        @Override
        int weight() {
            return second.weight() + 1;
        }
    }

    static Step step(Dice dice) {
        int salt = dice.next(1000);
        Step step = switch (dice.next(7)) {
            case 0 -> new Add();
            case 1 -> new Multiply();
            case 2 -> new Flip();
            case 3 -> new Rotate();
            case 4 -> new Fold();
            case 5 -> new Chain(value -> salt - value, step(dice));
            default -> new Chain(step(dice), step(dice));
        };
        step.operand = salt;
        return step;
    }

    public static void main(String[] args) throws Exception {
        Dice dice = new Dice(1);
        Step[] steps = new Step[48]; // few enough for any branch predictor, which keeps runs alike
        java.util.Arrays.setAll(steps, i -> step(dice));
        Harness.steadyState(() -> {
            long sum = 0;
            for (int input = 0; input < 10_000; input++) {
                sum = Harness.mix(sum, run(steps, input));
            }
            return sum;
        });
    }

    static int run(Step[] steps, int value) {
        for (Rule rule : steps) {
            value = rule.apply(value);
        }
        for (Step step : steps) {
            value += step instanceof Costed costed ? costed.cost() : step.weight();
        }
        return value;
    }
}
