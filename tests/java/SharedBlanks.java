// flags: -Xbatch -XX:+OmitStackTraceInFastThrow
// skip: int baseline debuggable (they make no blank exceptions)
// skip: stress-collect (it makes too many exceptions)
import static support.Show.show;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;

/** The blank exceptions of one class are one object, whichever check throws them, and a handler cannot change it. */
public class SharedBlanks {
    private static final int BLANKS = 100, MOST_FAILURES = 2_000_000;

    static int zero;
    static int[] missing, empty = {};
    static Object text = "text", number = 1;
    static Object[] texts = new String[1], numbers = new Integer[1];
    static volatile Object result;

    static void collectBlanks(Runnable failing, Set<RuntimeException> blanks) {
        for (int failures = 0, seen = 0; seen < BLANKS; failures++) {
            if (failures == MOST_FAILURES) throw new AssertionError("too few blank exceptions");
            try {
                failing.run();
            } catch (RuntimeException failure) {
                if (failure.getStackTrace().length != 0) continue;
                blanks.add(failure);
                seen++;
            }
        }
    }

    static void compare(Runnable first, Runnable second) {
        Set<RuntimeException> blanks = Collections.newSetFromMap(new IdentityHashMap<>());
        collectBlanks(first, blanks);
        System.gc();
        collectBlanks(second, blanks);

        RuntimeException blank = blanks.iterator().next();
        blank.addSuppressed(new Error());
        blank.setStackTrace(new Error().getStackTrace());
        blank.fillInStackTrace();
        show(blank.getClass().getName(), blanks.size(), blank.getMessage(), blank.getCause(), blank.getSuppressed(),
             blank.getStackTrace());
    }

    public static void main(String[] args) {
        compare(() -> result = missing.length, () -> missing[0] = 1);
        compare(() -> result = 1 / zero, () -> result = 1L % zero);
        compare(() -> result = empty[0], () -> empty[1] = 1);
        compare(() -> result = (Integer)text, () -> result = (String)number);
        compare(() -> texts[0] = number, () -> numbers[0] = text);
    }
}
