// javac: -XDstringConcat=indyWithConstants

import static support.Show.attempt;
import static support.Show.show;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** The call sites that the VM links itself: all that a program can see of them is what the class library would give. */
public class StandardSites {
    interface Lasting<A, B> extends Function<A, B>, Serializable {}
    interface General {
        Object of(String text);
    }
    interface Narrow {
        String of(String text);
    }
    interface Both extends General, Narrow {}
    interface Marker {}
    interface Named {
        default String name() { return "default"; }
        static String shared(Named named) { return "static"; }
        private String secret() { return "private"; }
    }
    static class Plain implements Named, Serializable {
        private static final long serialVersionUID = 1;
        Plain() {}
        Plain(Object ignored) {}
        private String own() { return "own"; }
        Lasting<Object, String> bound() { return _ -> own(); }
        @Override
        public String toString() {
            return "plain";
        }
    }

    static String members(Member[] members) {
        return Stream.of(members).map(each -> each.toString().replaceAll("/0x\\w+", "")).sorted().toList().toString();
    }

    static void shape(Object lambda) {
        Class<?> type = lambda.getClass();
        show(type.getName().replaceAll("/.*", ""), type.getModifiers(), type.isHidden(), type.isSynthetic(),
             type.getNestHost(), type.getInterfaces(),
             type.getProtectionDomain() == StandardSites.class.getProtectionDomain());
        show("  members", members(type.getDeclaredFields()), members(type.getDeclaredConstructors()),
             members(type.getDeclaredMethods()));
    }

    static <A> void serialized(Lasting<A, ?> lambda, A argument) throws Exception {
        Method replace = lambda.getClass().getDeclaredMethod("writeReplace");
        replace.setAccessible(true);
        show("form", (SerializedLambda)replace.invoke(lambda));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(lambda);
        attempt("  read back", () -> {
            @SuppressWarnings("unchecked")
            Function<A, ?> copy =
                (Function<A, ?>)new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
            return copy.apply(argument);
        });
    }

    static Runnable constant() { return () -> {}; }

    @SuppressWarnings({"unchecked", "rawtypes"})
    static void lambdas(long wide, byte small, int[] array) throws Exception {
        shape(constant());
        shape((LongSupplier)() -> wide + small + array.length);
        shape((Runnable & Serializable)() -> {});
        shape((Runnable & Marker)() -> {});
        Both both = text -> text + "!";
        shape(both);
        show("bridged", ((General)both).of("a"), ((Narrow)both).of("b"), constant() == constant());

        show("conversions", ((IntToDoubleFunction)Math::sqrt).applyAsDouble(9),
             ((ToLongFunction<Character>)Long::signum).applyAsLong('a'),
             ((Function<Short, Object>)Math::cbrt).apply((short)8),
             ((ToIntFunction<List<Integer>>)List::getFirst).applyAsInt(List.of(4)),
             ((Predicate<List<Boolean>>)List::getFirst).test(List.of(true)),
             ((DoubleUnaryOperator)Double::valueOf).applyAsDouble(1.5),
             ((IntFunction<Boolean>)List.of(3)::contains).apply(3));
        ((Consumer<String>)Long::parseLong).accept("1");
        attempt("wrong argument", () -> ((Function)(Function<String, Integer>)String::length).apply(1));
        attempt("wrong result",
                () -> ((ToIntFunction)(ToIntFunction<List<Integer>>)List::getFirst).applyAsInt(List.of("")));
        attempt("null to unbox", () -> ((ToIntFunction<Integer>)Math::abs).applyAsInt(null));
        attempt("null receiver", () -> ((Function<String, Integer>)String::length).apply(null));

        Plain plain = new Plain();
        serialized(Plain::name, plain);
        serialized((Lasting<Named, String>)Named::name, plain);
        serialized((Lasting<Named, String>)Named::secret, plain);
        serialized((Lasting<Named, String>)Named::toString, plain);
        serialized(Named::shared, plain);
        serialized(Plain::own, plain);
        serialized(Plain::new, plain);
        serialized(plain.bound(), plain);
        serialized(_ -> wide + small + array.length, 0);
    }

    static final List<String> calls = new ArrayList<>();

    record Loud(String name) {
        @Override
        public boolean equals(Object other) {
            return calls.add("equals " + name);
        }
        @Override
        public int hashCode() {
            return calls.add("hash " + name) ? 7 : 0;
        }
        @Override
        public String toString() {
            return calls.add("text " + name) && name.equals("none") ? null : name;
        }
    }
    record Everything(boolean z, byte b, short s, char c, int i, long j, float f, double d, Object first, Loud second) {
    }
    record Nothing() {}

    static Everything everything(float f, double d) {
        return new Everything(true, (byte)-1, (short)-2, 'é', 3, 1L << 40, f, d, new Loud("one"), new Loud("none"));
    }

    static void records() {
        Everything value = everything(Float.NaN, 0);
        show("record", value.toString(), value.hashCode(), value.equals(everything(Float.NaN, 0)),
             value.equals(everything(Float.NaN, -0.0)), value.equals(null), value.equals(value));
        show("empty", new Nothing(), new Nothing().hashCode(), new Nothing().equals(new Nothing()),
             new Nothing().equals(""));
        show("order", calls);
    }

    static int classify(Object value) {
        return switch (value) {
            case null -> 0;
            case String text when text.isEmpty() -> 1;
            case String text when text.length() > 3 -> 2;
            case int[] _ -> 3;
            case CharSequence _ -> 4;
            default -> 5;
        };
    }

    static int spell(String text) {
        return switch (text) {
            case "one" -> 1;
            case String other when other.length() == 3 -> 2;
            case String _ -> 3;
        };
    }

    static void concatenation(String empty, char wide, char[] nothing) {
        show("fresh", empty + empty == empty,
             "\u0001" + wide + "\u0002" + nothing + Long.MIN_VALUE + (byte)wide + 0.1f * wide + (wide > 0) +
                 1e300 * wide);
    }

    public static void main(String[] arguments) throws Exception {
        lambdas(1L << 33, (byte)2, new int[3]);
        records();
        show("switches",
             Stream.of(null, "", "long", "abc", new int[0], new StringBuilder(), 1)
                 .map(StandardSites::classify)
                 .toList(),
             spell("one"), spell("two"), spell("three"));
        concatenation("", '\u20ac', null);
    }
}
