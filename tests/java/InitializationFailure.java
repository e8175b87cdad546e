import static support.Show.attempt;
import static support.Show.attemptKind;
import static support.Show.perform;
import static support.Show.show;

import support.Hot;

/** A class whose initialiser throws is tried once, and is then erroneous for good, with its subclasses. */
public class InitializationFailure {
    static int attempts;

    static int fail(RuntimeException exception) {
        attempts++;
        throw exception;
    }

    static class Broken {
        static int value = fail(new IllegalStateException("broken"));

        static void call() {}
    }

    static class Heir extends Broken {}

    static class Fatal {
        static int value;

        static {
            if (attempts >= 0) throw new AssertionError("an error is not wrapped");
        }
    }

    interface Faulty {
        int VALUE = fail(new ArithmeticException());

        default void method() {}
    }

    static class Implementer implements Faulty {}

    static Leaky leaked;

    /** Its instance outlives the failure, and its static method was hot while the initialiser ran. */
    static class Leaky {
        static int count;

        static {
            leaked = new Leaky();
            for (int i = 0; i < Hot.CALLS; i++) leaked.touch();
            fail(new IllegalArgumentException("late"));
        }

        static int next() { return ++count; }

        int touch() { return next(); }

        String harmless() { return "instance methods still run"; }
    }

    public static void main(String[] args) {
        attempt("first", () -> Broken.value);
        attempt("second", () -> Broken.value);
        perform("call", () -> Broken.call());
        attempt("subclass", () -> new Heir());
        attemptKind("subclass again", () -> new Heir());
        attempt("by name", () -> Class.forName("InitializationFailure$Broken"));
        attempt("error", () -> Fatal.value);
        attempt("error again", () -> Fatal.value);
        attempt("interface", () -> new Implementer());
        attempt("interface again", () -> Faulty.VALUE);
        attempt("leaky", () -> Leaky.count);
        attempt("leaked", () -> leaked.harmless());
        attemptKind("leaked, static", () -> leaked.touch());
        show("attempts", attempts);
    }
}
