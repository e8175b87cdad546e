import static java.lang.invoke.MethodType.methodType;
import static support.Hot.mix;
import static support.Show.attempt;
import static support.Show.attemptKind;
import static support.Show.show;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import support.Hot;

/** Direct method handles of every kind and their combinators, called as constants and as variables. */
public class Handles {
    interface Greeter {
        default String greet(String name) { return "hello " + name; }
    }

    static class Base implements Greeter {
        static long shared = 1L << 40;
        double own = 1.5;

        Base() {}

        Base(double own) { this.own = own; }

        String name() { return "base"; }
    }

    static class Derived extends Base {
        static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();

        @Override
        String name() {
            return "derived";
        }
    }

    static class Lazy {
        static { System.out.println("Lazy is initialised"); }

        static int one() { return 1; }
    }

    static double many(int a, long b, float c, double d, String e, byte f, char g, long h, int i, double j, Object k,
                       short l) {
        return a + b * 2 + c * 3 + d * 4 + e.length() * 5 + f * 6 + g * 7 + h * 8 + i * 9 + j * 10 + k.hashCode() + l;
    }

    static boolean isEven(int n) { return n % 2 == 0; }

    static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
    static final MethodHandle SUM = find(Integer.class, "sum", methodType(int.class, int.class, int.class));
    static final MethodHandle DIVIDE = find(Math.class, "floorDiv", SUM.type());
    static final MethodHandle MANY =
        find(Handles.class, "many",
             methodType(double.class, int.class, long.class, float.class, double.class, String.class, byte.class,
                        char.class, long.class, int.class, double.class, Object.class, short.class));
    static final MethodHandle GUARDED = MethodHandles.guardWithTest(
        find(Handles.class, "isEven", methodType(boolean.class, int.class)), SUM,
        MethodHandles.catchException(
            DIVIDE, ArithmeticException.class,
            MethodHandles.dropArguments(MethodHandles.constant(int.class, -1), 0, ArithmeticException.class)));

    static MethodHandle find(Class<?> holder, String name, MethodType signature) {
        try {
            return LOOKUP.findStatic(holder, name, signature);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static double callMany(MethodHandle handle, int n) throws Throwable {
        return (double)handle.invokeExact(n, -2L, 3f, 4.5, "five", (byte)-6, '\uff07', 8L << 32, 9, 0.1, (Object) "k",
                                          (short)-n);
    }

    public static void main(String[] args) throws Throwable {
        Base derived = new Derived();
        MethodType text = methodType(String.class);
        MethodHandle virtual = LOOKUP.findVirtual(Base.class, "name", text);
        show("virtual", virtual.invoke(derived), virtual.invoke(new Base()), LOOKUP.revealDirect(virtual));
        show("special", Derived.LOOKUP.findSpecial(Base.class, "name", text, Derived.class).invoke((Derived)derived));
        show("interface",
             LOOKUP.findVirtual(Greeter.class, "greet", methodType(String.class, String.class)).invoke(derived, "you"),
             LOOKUP.findVirtual(List.class, "toString", text).invoke(List.of(1)));
        show("constructor",
             ((Base)LOOKUP.findConstructor(Base.class, methodType(void.class, double.class)).invokeExact(2.5)).own);
        LOOKUP.findSetter(Base.class, "own", double.class).invoke(derived, 4);
        show("fields", LOOKUP.findGetter(Base.class, "own", double.class).invoke(derived),
             LOOKUP.findStaticGetter(Derived.class, "shared", long.class).invoke());
        show("arrays", MethodHandles.arrayElementGetter(char[].class).invoke(new char[] {'a'}, 0),
             MethodHandles.arrayConstructor(int[].class).invoke(2));
        MethodHandle lazy = find(Lazy.class, "one", methodType(int.class));
        show("found", lazy);
        show("called", lazy.invoke());
        show("adapted", SUM.invoke((byte)1, (Object)2), SUM.invokeWithArguments(3, 4),
             SUM.asSpreader(int[].class, 2).invoke(new int[] {5, 6}),
             MethodHandles.permuteArguments(DIVIDE, SUM.type(), 1, 0).invoke(2, 9),
             MethodHandles.foldArguments(SUM, MethodHandles.insertArguments(SUM, 0, 10)).invoke(1),
             MethodHandles.exactInvoker(SUM.type()).invoke(SUM, 7, 8),
             find(Arrays.class, "asList", methodType(List.class, Object[].class)).invoke(1, "b"));
        show("loop", MethodHandles.countedLoop(MethodHandles.constant(int.class, 10), null, SUM).invoke());
        show("reflected", LOOKUP.unreflect(String.class.getMethod("length")).invoke("four"),
             MethodHandles.reflectAs(Method.class, SUM));
        show("caller sensitive",
             LOOKUP.findStatic(Class.class, "forName", methodType(Class.class, String.class)).invoke("Handles"));
        attempt("inexact", () -> (long)SUM.invokeExact(1, 2));
        attemptKind("null receiver", () -> virtual.invoke(null));
        attemptKind("wrong receiver", () -> virtual.invoke((Object) "text"));
        attemptKind("absent", () -> LOOKUP.findStatic(Base.class, "absent", text));
        attemptKind("absent field", () -> LOOKUP.findGetter(Base.class, "own", int.class));
        attemptKind("not static", () -> LOOKUP.findStatic(Base.class, "name", text));
        attemptKind("private", () -> LOOKUP.findGetter(String.class, "hash", int.class));
        attemptKind(
            "through reflection",
            () -> MethodHandle.class.getMethod("invoke", Object[].class).invoke(SUM, (Object) new Object[] {1, 2}));

        MethodHandle[] variable = {MANY, MethodHandles.filterReturnValue(
                                             MANY, find(Math.class, "sqrt", methodType(double.class, double.class)))};
        long digest = 0;
        for (int n = 0; n < Hot.CALLS * 2; n++) {
            digest = mix(mix(digest, callMany(MANY, n)), callMany(variable[n & 1], n));
            digest = mix(mix(digest, (int)GUARDED.invokeExact(n, n % 1001)), (String) virtual.invokeExact(derived));
        }
        show("hot", digest);
    }
}
