// our-flags: -Xbatch -XX:CompileThresholdScaling=0.02
// skip: int baseline comp verify-heap stress-collect stress-deopt (it needs optimised code)
// skip: debuggable (which makes every exception)
import static java.lang.constant.ConstantDescs.CD_int;

import com.sun.management.ThreadMXBean;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.management.ManagementFactory;
import java.util.function.Consumer;

/**
 * A method that has lost its code many times is still optimised in the end, which shows in that it stops allocating.
 * Huge methods take the compiler a bounded time.
 */
public class Recompilation {
    static final boolean IS_HOTSPOT = System.getProperty("java.vm.name").startsWith("OpenJDK");
    static final ThreadMXBean THREADS = (ThreadMXBean)ManagementFactory.getThreadMXBean();
    static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
    static final MethodHandle TARGET = SITE.dynamicInvoker();
    static final MethodTypeDesc OF_INT = MethodTypeDesc.of(CD_int, CD_int);

    record Pair(int first, int second) {}

    interface Work {
        int run(int phase) throws Throwable;
    }

    static int relinked(int phase) throws Throwable { return new Pair((int)TARGET.invokeExact(), phase).first(); }

    static int surprised(int phase) {
        Object object = phase % 5 == 1 ? null : phase % 5 == 2 ? "a" : phase % 5 == 3 ? Boolean.TRUE : Thread.State.NEW;
        int[] array = {1, 2, 3};
        Pair pair = new Pair(phase, 2);
        try {
            return switch (phase / 5) {
                case 0 -> object instanceof String ? pair.first() : pair.second();
                case 1 -> ((String)object).length();
                case 2 -> object.toString().length();
                case 3 -> 100 / (phase % 5);
                case 4 -> LIMITS[phase % 5];
                default -> pair.first() + array[1];
            };
        } catch (RuntimeException e) {
            return -1;
        }
    }

    static final int[] LIMITS = {1, 2, 3};

    static boolean settles(Work work, int phase) throws Throwable {
        for (int rounds = 0; rounds < 1000 && !IS_HOTSPOT; rounds++) {
            long before = THREADS.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 1000; i++) work.run(phase);
            if (THREADS.getCurrentThreadAllocatedBytes() - before < 1000) return true;
        }
        return IS_HOTSPOT;
    }

    static int[] triple = {1, 2, 3};

    /** One check can stand for all three, as long as the object is a string. No index is ever out of bounds. */
    static synchronized int neighbours(int index, Object object) {
        int[] array = triple;
        int sum = array[index];
        if (object instanceof String) sum += array[index + 1] + array[index + 2];
        return new Pair(sum, index).first();
    }

    static boolean losesCodeToAnotherCheck() throws Throwable {
        // A handle that is no constant makes all calls reach the same code.
        MethodHandle handle = MethodHandles.lookup().findStatic(
            Recompilation.class, "neighbours", MethodType.methodType(int.class, int.class, Object.class));
        long allocated = 0;
        for (int round = 0; round < 4; round++) {
            settles(phase -> (int)handle.invokeExact(phase, (Object) ""), 0);
            long before = THREADS.getCurrentThreadAllocatedBytes();
            triple[0] = (int)handle.invokeExact(2, (Object)triple);
            allocated = THREADS.getCurrentThreadAllocatedBytes() - before;
        }
        return allocated > 0 && !IS_HOTSPOT;
    }

    static void huge(String name, int repeats, Consumer<CodeBuilder> piece) throws Throwable {
        byte[] bytes = ClassFile.of().build(ClassDesc.of(name), builder -> {
            builder.withMethodBody("run", OF_INT, ClassFile.ACC_STATIC, code -> {
                for (int i = 0; i < repeats; i++) piece.accept(code);
                code.iload(0).ireturn();
            });
        });
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle run =
            lookup.findStatic(lookup.defineClass(bytes), "run", MethodType.methodType(int.class, int.class));
        long before = ManagementFactory.getCompilationMXBean().getTotalCompilationTime(), sum = 0;
        for (int i = 0; i < 500; i++) sum += (int)run.invokeExact(i * 7919);
        long elapsed = ManagementFactory.getCompilationMXBean().getTotalCompilationTime() - before;
        System.out.println(name + ": " + sum + (elapsed < 30_000 ? "" : ", but slow to compile"));
    }

    static int small(int n) { return (n & 8) == 0 ? new Pair(n, 1).hashCode() : n + LIMITS[n & 1]; }

    public static void main(String[] args) throws Throwable {
        // First, since the compiler takes note of whether an index has been out of bounds in this run.
        System.out.println("loses its code for good to a check that holds: " + losesCodeToAnotherCheck());
        int settled = 0;
        for (int phase = 0; phase < 25; phase++) {
            SITE.setTarget(MethodHandles.constant(int.class, phase));
            settled += settles(Recompilation::relinked, phase) ? 1 : 0;
        }
        System.out.println("relinked, and optimised again: " + settled);
        settled = 0;
        for (int phase = 0; phase < 30; phase++) settled += settles(Recompilation::surprised, phase) ? 1 : 0;
        System.out.println("surprised, and optimised again: " + settled);

        int[] count = {0};
        huge("Branches", 4500, code -> {
            Label skip = code.newLabel();
            code.iload(0).sipush(++count[0]).iand().ifeq(skip).iinc(0, 3).labelBinding(skip);
        });
        huge("Comparisons", 6000, code -> {
            Label skip = code.newLabel();
            code.iload(0).sipush(++count[0]).if_icmpne(skip).iconst_0().ireturn().labelBinding(skip);
        });
        huge("Loops", 2500, code -> {
            Label again = code.iload(0).iconst_3().iand().istore(1).newBoundLabel();
            code.iload(0).iload(1).ixor().istore(0).iinc(0, 5).iinc(1, -1).iload(1).ifge(again);
        });
        huge("Calls", 12000,
             code -> code.iload(0).invokestatic(ClassDesc.of("Recompilation"), "small", OF_INT).istore(0));
        count[0] = 0;
        huge("Locals", 3000, code -> {
            int step = count[0]++;
            if (step < 1500)
                code.iload(0).sipush(step).ixor().istore(1 + step);
            else
                code.iload(0)
                    .iload(step - 1499)
                    .iadd()
                    .invokestatic(ClassDesc.of("Recompilation"), "small", OF_INT)
                    .istore(0);
        });
    }
}
