/** Short-lived records: symbolic differentiation by pattern matching, and vector arithmetic by value. */
public class Records {
    sealed interface Term {}

    record Num(long value) implements Term {}

    record X() implements Term {}

    record Sum(Term left, Term right) implements Term {}

    record Product(Term left, Term right) implements Term {}

    record Vec(double x, double y) {
        Vec plus(Vec other) { return new Vec(x + other.x, y + other.y); }

        Vec times(double factor) { return new Vec(x * factor, y * factor); }
    }

    record Ball(Vec place, Vec speed) {}

    public static void main(String[] args) throws Exception {
        Harness.steadyState(() -> {
            Dice dice = new Dice(1);
            long sum = 0;
            for (int i = 0; i < 100; i++) {
                sum = Harness.mix(sum, evaluate(simplify(derive(derive(term(dice, 6)))), i));
                sum = Harness.mix(sum, bounce(new Ball(new Vec(0, 1 + i), new Vec(dice.next(9), 0))));
            }
            return sum;
        });
    }

    static Term term(Dice dice, int depth) {
        if (depth == 0) {
            return dice.next(2) == 0 ? new X() : new Num(dice.next(4));
        }
        Term left = term(dice, depth - 1);
        Term right = term(dice, depth - 1);
        return dice.next(2) == 0 ? new Sum(left, right) : new Product(left, right);
    }

    static Term derive(Term term) {
        return switch (term) {
            case Num _ -> new Num(0);
            case X _ -> new Num(1);
            case Sum(Term a, Term b) -> new Sum(derive(a), derive(b));
            case Product(Term a, Term b) -> new Sum(new Product(derive(a), b), new Product(a, derive(b)));
        };
    }

    static Term simplify(Term term) {
        Term inner = switch (term) {
            case Sum(Term a, Term b) -> new Sum(simplify(a), simplify(b));
            case Product(Term a, Term b) -> new Product(simplify(a), simplify(b));
            default -> term;
        };
        return switch (inner) {
            case Sum(Num(long a), Num(long b)) -> new Num(a + b);
            case Sum(Num(long a), Term b) when a == 0 -> b;
            case Product(Num(long a), Num(long b)) -> new Num(a * b);
            case Product(Num zero, Term _) when zero.value() == 0 -> zero;
            case Product(Term a, Term b) when b.equals(new Num(1)) -> a;
            default -> inner;
        };
    }

    static long evaluate(Term term, long x) {
        return switch (term) {
            case Num(long value) -> value;
            case X _ -> x;
            case Sum(Term a, Term b) -> evaluate(a, x) + evaluate(b, x);
            case Product(Term a, Term b) -> evaluate(a, x) * evaluate(b, x);
        };
    }

    static long bounce(Ball ball) {
        for (int i = 0; i < 5000; i++) {
            Vec speed = ball.speed().plus(new Vec(0, -9.81).times(0.01));
            ball = new Ball(ball.place().plus(speed.times(0.01)), speed);
            if (ball instanceof Ball(Vec(double x, double y), Vec(double dx, double dy)) && y < 0) {
                ball = new Ball(new Vec(x, -y), new Vec(dx, -0.9 * dy));
            }
        }
        return Double.doubleToLongBits(ball.place().x() + ball.place().y());
    }
}
