import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongBinaryOperator;

/** A calculator that uses most of the language, so that compiling it takes javac down its usual paths. */
public class Language {
    @Retention(RetentionPolicy.RUNTIME)
    @interface Example {
        String value();

        long gives() default 0;
    }

    enum Operator {
        PLUS('+', 1, Long::sum),
        MINUS('-', 1, (left, right) -> left - right),
        TIMES('*', 2, Math::multiplyExact),
        OVER('/', 2, Math::floorDiv) {
            @Override
            boolean accepts(long right) {
                return right != 0;
            }
        };

        final char symbol;
        final int strength;
        final LongBinaryOperator function;

        Operator(char symbol, int strength, LongBinaryOperator function) {
            this.symbol = symbol;
            this.strength = strength;
            this.function = function;
        }

        boolean accepts(long right) { return true; }

        static Optional<Operator> of(int symbol) {
            for (Operator each : values())
                if (each.symbol == symbol) return Optional.of(each);
            return Optional.empty();
        }
    }

    sealed interface Term {
        default int size() {
            return this instanceof Operation(_, var left, var right) ? 1 + left.size() + right.size() : 1;
        }
    }

    record Literal(long value) implements Term {}

    record Variable(String name) implements Term {
        Variable {
            if (name.isBlank()) throw new IllegalArgumentException("a variable needs a name");
        }
    }

    record Operation(Operator operator, Term left, Term right) implements Term {}

    static final class SyntaxException extends Exception {
        private static final long serialVersionUID = 1L;

        SyntaxException(String expected, int position) { super("expected " + expected + " at " + position); }
    }

    abstract static class Scanner implements AutoCloseable {
        private final Reader input;
        protected int next, position = -1;

        Scanner(Reader input) { this.input = input; }

        protected final int take() {
            int taken = next;
            try {
                do {
                    next = input.read();
                    position++;
                } while (next == ' ' || next == '\n');
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            return taken;
        }

        @Override
        public void close() throws IOException {
            input.close();
        }
    }

    static class Parser extends Scanner {
        Parser(String text) {
            super(new StringReader(text));
            take();
        }

        Term operand() throws SyntaxException {
            switch (next) {
            case '(':
                take();
                Term inner = term(0);
                if (take() != ')') throw new SyntaxException("')'", position);
                return inner;
            case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
                long value = 0;
                while (Character.isDigit(next)) value = value * 10 + take() - '0';
                return new Literal(value);
            default:
                var name = new StringBuilder();
                while (Character.isLetter(next)) name.append((char)take());
                if (name.isEmpty()) throw new SyntaxException("an operand", position);
                return new Variable(name.toString());
            }
        }

        Term term(int weakest) throws SyntaxException {
            Term left = operand();
            for (Operator operator;
                 (operator = Operator.of(next).orElse(null)) != null && operator.strength > weakest;) {
                take();
                left = new Operation(operator, left, term(operator.strength));
            }
            return left;
        }
    }

    static class Scope<K extends Comparable<? super K>, V> {
        private final Map<K, V> bindings = new HashMap<>();

        synchronized Scope<K, V> with(K key, V value) {
            bindings.put(key, value);
            return this;
        }

        <R> R lookUp(K key, Function<? super V, ? extends R> found, R absent) {
            return bindings.containsKey(key) ? found.apply(bindings.get(key)) : absent;
        }
    }

    static Term simplify(Term term, Scope<String, Integer> scope) {
        return switch (term) {
            case Literal literal -> literal;
            case Variable(String name) -> scope.lookUp(name, Literal::new, term);
            case Operation(Operator operator, Term first, Term second) -> {
                Term left = simplify(first, scope), right = simplify(second, scope);
                if (left instanceof Literal a && right instanceof Literal b && operator.accepts(b.value()))
                    yield new Literal(operator.function.applyAsLong(a.value(), b.value()));
                if (operator == Operator.MINUS && left.equals(right)) yield new Literal(0);
                yield new Operation(operator, left, right);
            }
        };
    }

    static Iterable<Term> parts(Term whole) {
        return () -> new Iterator<>() {
            private final Deque<Term> pending = new ArrayDeque<>(List.of(whole));

            @Override
            public boolean hasNext() {
                return !pending.isEmpty();
            }

            @Override
            public Term next() {
                if (!hasNext()) throw new NoSuchElementException();
                Term term = pending.pop();
                if (term instanceof Operation operation) pending.addAll(List.of(operation.left(), operation.right()));
                return term;
            }
        };
    }

    @SafeVarargs
    static <T, R> R fold(R initial, BiFunction<R, ? super T, R> step, T... items) {
        for (T item : items) initial = step.apply(initial, item);
        return initial;
    }

    @Example(value = "(x + 4) * 3", gives = 18)
    public static void main(String[] arguments) throws IOException, NoSuchMethodException {
        Example own = Language.class.getMethod("main", String[].class).getAnnotation(Example.class);
        String examples = own.value() + ";y / (x - 2);z * 10 - z * 10;(1 + ;7 * width";
        var scope = new Scope<String, Integer>().with("x", 2).with("y", 9);
        Map<Operator, int[]> uses = new EnumMap<>(Operator.class);
        for (String example : examples.split(";")) {
            try (Parser parser = new Parser(example)) {
                Term term = parser.term(0);
                for (Term part : parts(term))
                    if (part instanceof Operation operation)
                        uses.computeIfAbsent(operation.operator(), _ -> new int[1])[0]++;
                System.out.println(example.strip() + " has " + term.size() + " parts, and is " + simplify(term, scope));
            } catch (SyntaxException | ArithmeticException e) {
                System.out.println(e.getMessage());
            } finally {
                assert !example.isEmpty() : examples;
            }
        }
        uses.forEach((operator, count) -> System.out.printf("%c %d%n", operator.symbol, count[0]));
        System.out.println(fold(0.5, (sum, word) -> sum + word.length(), "all", "is", "well"));
    }
}
