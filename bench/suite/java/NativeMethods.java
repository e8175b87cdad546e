/** JNI: calls of native methods, and the functions that they call. */
@SuppressWarnings("restricted")
public class NativeMethods {
    private static final int COUNT = 10_000;

    static { System.loadLibrary("calls"); }

    private int count;
    private Object link = this;

    private static native long few(long sum, int value);
    private native double many(int a, long b, double c, Object d, float e, int f, long g, byte h, int[] i, double j);
    private native int fields(int rounds);
    private native long callBack(int rounds);
    private static native String copy(String text);
    private static native int regions(int[] array);
    private static native int critical(int[] array);
    private static native int references(Object[] objects);
    private static native void fail();

    private int visit(int value, Object other) { return other == link ? value : 0; }

    static long fewArguments() {
        long sum = 0;
        for (int i = 0; i < COUNT; i++) sum = few(sum, i);
        return sum;
    }

    long manyArguments(int[] array) {
        double sum = 0;
        for (int i = 0; i < COUNT; i++) sum += many(i, 2, 0.5, link, 1.5f, 3, i, (byte)i, array, 2.5);
        return (long)sum;
    }

    static long strings(String text, int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += copy(text).length();
        return sum;
    }

    static long arrays(int[] array, boolean pins, int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += pins ? critical(array) : regions(array);
        return sum;
    }

    static long exceptions() {
        long sum = 0;
        for (int i = 0; i < 1000; i++) {
            try {
                fail();
            } catch (IllegalStateException e) {
                sum += e.getMessage().length();
            }
        }
        return sum;
    }

    public static void main(String[] args) throws Exception {
        NativeMethods receiver = new NativeMethods();
        int[] small = new int[8], large = new int[16_384];
        String prose = new Dice(3).words(1000, 5000), mixed = prose.replace("mi", "\u6c34");
        Object[] words = prose.split(" ");
        Cases.time("few_arguments", COUNT, NativeMethods::fewArguments);
        Cases.time("many_arguments", COUNT, () -> receiver.manyArguments(small));
        Cases.time("fields", COUNT, () -> receiver.fields(COUNT));
        Cases.time("callbacks", COUNT, () -> receiver.callBack(COUNT));
        Cases.time("string_short", COUNT, () -> strings("a short name", COUNT));
        Cases.time("string_long", 40, () -> strings(prose, 20) + strings(mixed, 20));
        Cases.time("region_8", COUNT, () -> arrays(small, false, COUNT));
        Cases.time("region_16k", 100, () -> arrays(large, false, 100));
        Cases.time("critical_array", COUNT, () -> arrays(small, true, COUNT));
        Cases.time("references", words.length, () -> references(words));
        Cases.time("exceptions", 1000, NativeMethods::exceptions);
    }
}
