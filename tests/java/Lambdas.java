import static support.Hot.mix;
import static support.Show.attemptKind;
import static support.Show.show;

import java.io.Serializable;
import java.util.Comparator;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import support.Hot;

/** Lambdas and method references of every shape, and the streams that are built of them. */
public class Lambdas {
    interface Marker {}

    interface Wide {
        double apply(long a, float b, char c);
    }

    static class Base {
        String name() { return "base"; }
    }

    static class Derived extends Base {
        private final int secret = 7;

        @Override
        String name() {
            return "derived";
        }

        Supplier<String> all() {
            Supplier<String> inherited = super::name;
            return () -> inherited.get() + name() + secret;
        }
    }

    static Runnable constant() { return () -> {}; }

    static Wide capturing(int a, double b, String c, long d, byte e) {
        return (x, y, z) -> a + b + c.length() + d + e + x * y - z;
    }

    static long pipeline(int limit) {
        return IntStream.range(0, limit)
            .boxed()
            .filter(n -> n % 3 != 0)
            .flatMap(n -> Stream.of(n, -n / 2))
            .mapToLong(n -> (long)n * n)
            .sum();
    }

    public static void main(String[] args) throws Throwable {
        Function<String, StringBuilder> constructor = StringBuilder::new;
        IntFunction<long[][]> array = long[][] ::new;
        Function<Base, String> unbound = Base::name;
        ToLongFunction<Integer> widening = Math::abs;
        BiFunction<String, Object, String> varargs = String::format;
        show("references", constructor.apply("made"), array.apply(2), unbound.apply(new Derived()),
             widening.applyAsLong(-4), varargs.apply("<%s>", 1), new Derived().all().get());
        Class<?> proxy = constant().getClass();
        show("the class", constant() == constant(), proxy.isHidden(), proxy.isSynthetic(), proxy.getNestHost());
        Object marked = (Runnable & Marker & Serializable)() -> {};
        show("markers", marked instanceof Marker, marked instanceof Serializable);
        attemptKind("null receiver", () -> unbound.apply(null));
        show("grouped", Stream.of("pear", "fig", "plum", "kiwi", "apple")
                            .sorted(Comparator.comparing(String::length).thenComparing(Comparator.reverseOrder()))
                            .collect(Collectors.groupingBy(String::length, TreeMap::new, Collectors.joining("+"))));
        Hot.repeat("capturing", Hot.CALLS,
                   () -> mix(0, capturing(1, 2.5, "abc", 1L << 33, (byte)-1).apply(3, 0.5f, 'x')));
        Hot.repeat("pipeline", 300, () -> pipeline(100));
    }
}
