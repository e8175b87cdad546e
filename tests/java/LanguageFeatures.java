import static support.Hot.mix;
import static support.Show.attempt;
import static support.Show.show;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import support.Hot;

/** What javac builds on the VM's bootstraps and attributes: records, sealed types, patterns, enums and nests. */
public class LanguageFeatures {
    sealed interface Term permits Number, Sum, Negation, Unit {}
    record Number(double value) implements Term {}
    record Sum(Term left, Term right) implements Term {}
    record Negation(Term inner) implements Term {}
    enum Unit implements Term { ZERO, ONE }

    record Mixed(int a, long b, float c, String d, char e, boolean f) {
        Mixed {
            if (a < 0) throw new IllegalArgumentException("negative");
        }
    }

    static double evaluate(Term term) {
        return switch (term) {
            case Number(double value) when value < 0 -> -1;
            case Number(double value) -> value;
            case Negation(Negation(Term inner)) -> evaluate(inner);
            case Negation(Term inner) -> -evaluate(inner);
            case Sum(Term left, Term right) -> evaluate(left) + evaluate(right);
            case Unit.ZERO -> 0;
            case Unit.ONE -> 1;
        };
    }

    static String classify(Object object) {
        return switch (object) {
            case null -> "null";
            case Integer number when number > 9 -> "large";
            case int[] numbers -> "array of " + numbers.length;
            case CharSequence _ -> "text";
            default -> "other";
        };
    }

    static class Outer {
        private int secret = 5;

        class Inner {
            private Inner() {}

            private int reveal() { return secret++; }
        }
    }

    static class Checked extends ArrayList<String> {
        private static final long serialVersionUID = 1;
        final int early;

        Checked(int size) {
            early = size * 2;
            super(size);
        }
    }

    public static void main(String[] args) throws Throwable {
        Term term =
            new Sum(new Negation(new Negation(new Number(2.5))), new Sum(Unit.ONE, new Negation(new Number(-4))));
        Mixed mixed = new Mixed(1, 2, Float.NaN, null, 'x', true);
        show("records", term, mixed, mixed.hashCode(), mixed.equals(new Mixed(1, 2, Float.NaN, null, 'x', true)));
        attempt("compact constructor", () -> new Mixed(-1, 0, 0, "", ' ', false));
        show("patterns", classify(null), classify(10), classify(1), classify(new int[2]),
             classify(new StringBuilder()));
        show("enums", Unit.valueOf("ONE"), EnumSet.allOf(Unit.class), new EnumMap<>(Map.of(Unit.ZERO, 0)));
        show("nests", new Outer().new Inner().reveal(), new Checked(4).early);
        Hot.repeat("evaluate", Hot.CALLS / 2, () -> mix(mix(mixed.hashCode(), evaluate(term)), mixed.equals(mixed)));
    }
}
