package support;

import java.util.Arrays;

/** Prints results, and the throwables that take their place, one labelled line each. */
public final class Show {
    public interface Value {
        Object get() throws Throwable;
    }

    public interface Action {
        void run() throws Throwable;
    }

    public static void show(String label, Object... values) {
        StringBuilder line = new StringBuilder(label).append(':');
        for (Object value : values) {
            String listed = Arrays.deepToString(new Object[] {value});
            line.append(' ').append(listed, 1, listed.length() - 1);
        }
        System.out.println(line);
    }

    /** Shows the value, or the class and message of what was thrown and of its causes. */
    public static void attempt(String label, Value value) { show(label, new Object[] {evaluate(value, true)}); }

    /** The same without messages, for those whose wording is each VM's own. */
    public static void attemptKind(String label, Value value) { show(label, new Object[] {evaluate(value, false)}); }

    public static void perform(String label, Action action) {
        attempt(label, () -> {
            action.run();
            return "done";
        });
    }

    public static String describe(Throwable thrown, boolean withMessage) {
        String own = withMessage ? thrown.toString() : thrown.getClass().getName();
        return thrown.getCause() == null ? own : own + " <- " + describe(thrown.getCause(), withMessage);
    }

    private static Object evaluate(Value value, boolean withMessage) {
        try {
            return value.get();
        } catch (Throwable thrown) {
            return describe(thrown, withMessage);
        }
    }

    private Show() {}
}
