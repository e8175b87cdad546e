import java.util.function.ToLongFunction;

/** Checks that fail one time in four, and whose exceptions are looked at. */
public class FailingChecks {
    private static final int COUNT = 1000;
    private static final int[] NUMBERS = {1, 2, 3};
    private static final String[] NAMES = {"one", null, "three", "four"};
    private static final Object[] VALUES = {1, 2, "three", 4};
    static RuntimeException kept;

    static long keep(RuntimeException e) {
        kept = e;
        return 1;
    }

    static long readMessage(RuntimeException e) { return String.valueOf(e.getMessage()).isEmpty() ? 0 : 1; }

    static long readTrace(RuntimeException e) { return e.getStackTrace().length < 100 ? 1 : 0; }

    public static void main(String[] args) throws Exception {
        cases("kept", FailingChecks::keep);
        cases("message", FailingChecks::readMessage);
        cases("trace", FailingChecks::readTrace);
    }

    static void cases(String use, ToLongFunction<RuntimeException> handler) throws Exception {
        Cases.time("bounds_" + use, COUNT / 4, () -> {
            long sum = 0;
            for (int i = 0; i < COUNT; i++) {
                try {
                    sum += NUMBERS[i & 3];
                } catch (ArrayIndexOutOfBoundsException e) {
                    sum += handler.applyAsLong(e);
                }
            }
            return sum;
        });
        Cases.time("null_" + use, COUNT / 4, () -> {
            long sum = 0;
            for (int i = 0; i < COUNT; i++) {
                try {
                    sum += NAMES[i & 3].length();
                } catch (NullPointerException e) {
                    sum += handler.applyAsLong(e);
                }
            }
            return sum;
        });
        Cases.time("cast_" + use, COUNT / 4, () -> {
            long sum = 0;
            for (int i = 0; i < COUNT; i++) {
                try {
                    sum += (Integer)VALUES[i & 3];
                } catch (ClassCastException e) {
                    sum += handler.applyAsLong(e);
                }
            }
            return sum;
        });
    }
}
