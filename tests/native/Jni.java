import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

/** The JNI functions, and the binding and calling of native methods. The C side is jni.c. */
@SuppressWarnings("restricted")
public class Jni {
    static class Base {
        String who() { return "base"; }
    }

    static class Derived extends Base {
        boolean z;
        byte b;
        char c;
        short s;
        int i;
        long j;
        float f;
        double d;
        Object l;
        static long total = 5;
        static String label;

        Derived(int i, double d) {
            this.i = i;
            this.d = d;
        }

        @Override
        String who() {
            return "derived";
        }

        static String all(boolean z, byte b, char c, short s, int i, long j, float f, double d, Object l) {
            return z + " " + b + " " + (int)c + " " + s + " " + i + " " + j + " " + f + " " + d + " " + l;
        }

        @Override
        public String toString() {
            return all(z, b, c, s, i, j, f, d, l) + " " + total + " " + label;
        }
    }

    static class Inner {}

    static native String spill(byte b, float f1, long j1, double d1, Object o1, float f2, char c, double d2, short s,
                               float f3, boolean z, double d3, Object o2, float f4, int i, double d4, long j2, float f5,
                               double d5, Object o3);
    static native String shifted(int a, int b, int c, Object d, int e, int f, int g, int h, int i);
    static native boolean wideBoolean();
    static native byte wideByte();
    static native char wideChar();
    static native float half(float value);
    static native int over_load(int value);
    static native int over_load(String[] values, Inner other);
    static native void missing(long value);
    static native int registered();
    static native void register(int which);
    synchronized native boolean holdsLock();
    static native Object members();
    static native String calls();
    static native String references(Object object);
    static native String arrays(int[] values);
    static native String strings(String text);
    static native void fail(int which, Object object);
    static native Object catchFrom(Runnable action);
    static native String classes(byte[] bytes, ClassLoader loader);
    static native Object reflected(Object member, boolean isField);
    static native ByteBuffer buffer();
    static native long capacity(Object buffer);
    static native int recurse(int depth);

    static native Object copy(Object[] holder);

    /** Enough calls that the threads stop fencing, while each other's allocation moves what they pass. */
    static long callsDuringCollections() {
        return IntStream.range(0, 4)
            .parallel()
            .mapToLong(task -> {
                long sum = 0;
                for (int i = 0; i < 100_000; i++) sum += ((int[])copy(new Object[] {new int[] {i, task}}))[0];
                return sum;
            })
            .sum();
    }

    static int recurseInJava(int depth) { return recurse(depth); }

    static String outcome(Callable<?> action) {
        try {
            return ": " + action.call();
        } catch (Throwable thrown) {
            return " throws " + thrown;
        }
    }

    static void show(String label, Callable<?> action) { System.out.println(label + outcome(action)); }

    /** Often enough that the native methods get entries of their own. Shows each outcome once. */
    static void repeat(String label, Callable<?> action) {
        Set<String> outcomes = new LinkedHashSet<>();
        for (int i = 0; i < 300; i++) outcomes.add(outcome(action));
        for (String outcome : outcomes) System.out.println(label + outcome);
    }

    public static void main(String[] args) throws Exception {
        show("before loading", () -> half(1));
        System.load(args[0]);
        repeat("spill",
               ()
                   -> spill((byte)-1, 1.5f, -2L << 40, 2.5, "a", 3.5f, '\uffff', 4.5, (short)-3, 5.5f, true, 6.5, null,
                            7.5f, -4, 8.5, 5L << 50, 9.5f, 10.5, "c"));
        repeat("shifted", () -> shifted(1, 2, 3, "four", 5, 6, 7, 8, 9));
        repeat("narrow results", () -> wideBoolean() + " " + wideByte() + " " + (int)wideChar() + " " + half(3));
        repeat("long names", () -> over_load(1) + " " + over_load(new String[7], null));
        show("missing", () -> {
            missing(0);
            return null;
        });
        for (int which : new int[] {0, 1, 2, 3, 4, -1}) {
            repeat("register " + which, () -> {
                register(which);
                return registered();
            });
        }
        repeat("synchronized", () -> new Jni().holdsLock());
        show("members", Jni::members);
        repeat("calls", Jni::calls);
        repeat("references", () -> references(new Object()));
        int[] values = {1, 2, 3, 4, 5};
        show("arrays", () -> arrays(values) + " " + Arrays.toString(values));
        for (String text : new String[] {"plain", "n\0l\u00e9", "\u20ac\ud83d\ude00x"})
            repeat("strings", () -> strings(text));
        for (int which = 0; which < 20; which++) {
            int chosen = which;
            repeat("failure " + which, () -> {
                fail(chosen, chosen < 3 ? new int[4] : chosen < 5 ? new String[2][2] : "text");
                return "nothing";
            });
        }
        repeat("caught", () -> catchFrom(() -> { throw new IllegalStateException("from Java"); }));
        byte[] bytes = Jni.class.getResourceAsStream("Jni$Base.class").readAllBytes();
        show("classes", () -> classes(bytes, new ClassLoader(null) {}));
        show("method", () -> reflected(Derived.class.getDeclaredMethod("who"), false));
        show("constructor", () -> reflected(Derived.class.getDeclaredConstructors()[0], false));
        show("field", () -> reflected(Derived.class.getDeclaredField("j"), true));
        repeat("buffer", () -> buffer().get(2) + " " + capacity(buffer()) + " " + capacity(ByteBuffer.allocate(3)));
        show("many calls", Jni::callsDuringCollections);
        repeat("recursion", () -> recurse(50));
        show("endless recursion", () -> recurse(Integer.MAX_VALUE));
        System.out.println("done");
    }
}
