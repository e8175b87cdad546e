// flags: -XX:-OmitStackTraceInFastThrow
// skip: stress-collect (it makes too many exceptions)
import support.Hot;

/** A check that often fails finds the right handler, and its exception is whole wherever the program looks at it. */
public class FailedChecks {
    static final Object LOCK = new Object();
    static final Object[] STRINGS = new String[] {null, "a"};
    static RuntimeException kept;
    static int finished;

    static int fail(int n) {
        Object value = n % 6 == 3 || n % 6 == 4 ? (Object)n : "b";
        int sum = STRINGS[n % 6 == 0 ? n + 2 : n % 6 == 1 ? 0 : 1].hashCode() / (n % 6 - 2);
        if (n % 6 != 4) sum += ((String)value).length();
        STRINGS[1] = n % 6 == 4 ? value : "a";
        return sum;
    }

    static void ignore(RuntimeException failure) {}

    static long describe(RuntimeException failure) {
        StackTraceElement[] trace = failure.getStackTrace();
        long digest = Hot.mix(Hot.mix(0, failure.getClass().getName()), failure.getMessage());
        return Hot.mix(Hot.mix(digest, trace[0].toString()), trace[1].toString());
    }

    static long ignored(int n) {
        try {
            return fail(n);
        } catch (IndexOutOfBoundsException | ArrayStoreException e) {
            ignore(e);
            return e instanceof ArrayStoreException ? -1 : -2;
        } catch (RuntimeException e) {
            return e.getClass() == NullPointerException.class ? -3 : -4;
        }
    }

    // The branch has never been taken when the code is compiled.
    static long seenLate(int n) {
        try {
            return fail(n);
        } catch (RuntimeException e) {
            return n >= Hot.CALLS - 6 ? describe(e) : -1;
        }
    }

    static long seenSometimes(int n) {
        try {
            return fail(n);
        } catch (RuntimeException e) {
            if (n % 101 != 0) return -1;
            boolean isNew = e != kept;
            kept = e;
            return Hot.mix(describe(e), isNew);
        }
    }

    static long passedOn(int n) {
        try {
            synchronized (LOCK) {
                try {
                    return fail(n);
                } catch (ArithmeticException e) {
                    return -1;
                } finally {
                    finished++;
                }
            }
        } catch (RuntimeException e) {
            return n % 997 == 0 ? describe(e) : Thread.holdsLock(LOCK) ? 1 : 0;
        }
    }

    public static void main(String[] arguments) {
        long[] digests = new long[4];
        for (int n = 0; n < Hot.CALLS; n++) {
            digests[0] = Hot.mix(digests[0], ignored(n));
            digests[1] = Hot.mix(digests[1], seenLate(n));
            digests[2] = Hot.mix(digests[2], seenSometimes(n));
            digests[3] = Hot.mix(digests[3], passedOn(n));
        }
        System.out.println(java.util.Arrays.toString(digests) + " " + finished);
    }
}
