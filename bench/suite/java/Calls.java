import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.Method;
import java.util.concurrent.FutureTask;

/** One way to pass control, which the argument names, made 100,000 times in each iteration. */
@SuppressWarnings("restricted")
public class Calls {
    private static final int COUNT = 100_000;

    static { System.loadLibrary("calls"); }

    private static final class Foreign {
        static final MethodHandle STEP =
            Linker.nativeLinker().downcallHandle(SymbolLookup.loaderLookup().findOrThrow("calls_step"),
                                                 FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_INT));
    }

    private static native long step(long sum, int value);

    static long jni() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) sum = step(sum, i);
        return sum;
    }

    static long downcall() {
        try {
            long sum = 0;
            for (int i = 0; i < COUNT; i++) sum = (long)Foreign.STEP.invokeExact(sum, i);
            return sum;
        } catch (Throwable e) {
            throw new AssertionError(e);
        }
    }

    /** The methods are not constants, as in a framework that has looked them up. */
    static long reflection(Method[] methods) throws ReflectiveOperationException {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) sum += (Integer)methods[i & 1].invoke("reflective", 'a' + (i & 15));
        return sum;
    }

    static int fail(int depth, int value) {
        if (depth == 0) throw new IllegalStateException((value & 1) == 0 ? "even" : "odd");
        return fail(depth - 1, value) + 1;
    }

    /** Each exception has a stack trace, and unwinds a few frames. */
    static long exception() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) {
            try {
                sum += fail(i & 7, i);
            } catch (IllegalStateException e) {
                sum += e.getMessage().length();
            }
        }
        return sum;
    }

    static long yielding(int depth) {
        if (depth > 0) return yielding(depth - 1) + 1;
        long sum = 0;
        for (int i = 0; i < COUNT / 2; i++) {
            Thread.yield();
            sum += i;
        }
        return sum;
    }

    /** Two virtual threads give way to each other on one carrier. */
    static long virtualSwitch() throws Exception {
        FutureTask<Long> first = new FutureTask<>(() -> yielding(4)), second = new FutureTask<>(() -> yielding(8));
        Thread.startVirtualThread(first);
        Thread.startVirtualThread(second);
        return first.get() + second.get();
    }

    public static void main(String[] args) throws Exception {
        Method[] methods = {String.class.getMethod("indexOf", int.class),
                            String.class.getMethod("lastIndexOf", int.class)};
        Harness.Iteration iteration = switch (args[0]) {
            case "jni" -> Calls::jni;
            case "downcall" -> Calls::downcall;
            case "reflection" -> () -> reflection(methods);
            case "exception" -> Calls::exception;
            case "switch" -> Calls::virtualSwitch;
            default -> throw new IllegalArgumentException(args[0]);
        };
        Harness.steadyState(iteration);
    }
}
