import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Exceptions and the other ways to read a stack. */
public class Stacks {
    private static final int DEEP = 200;
    private static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);
    static int cleanUps;

    static int fail(int depth, int value) {
        if (depth == 0) throw new IllegalStateException((value & 1) == 0 ? "even" : "odd");
        return fail(depth - 1, value) + 1;
    }

    static int failThroughFinally(int depth) {
        try {
            return depth == 0 ? fail(0, 0) : failThroughFinally(depth - 1);
        } finally {
            cleanUps++;
        }
    }

    static Exception caught(int depth, int value) {
        try {
            throw new AssertionError(fail(depth, value));
        } catch (IllegalStateException e) {
            return e;
        }
    }

    public static void main(String[] args) throws Exception {
        exceptions();
        walks();
    }

    static void exceptions() throws Exception {
        Cases.each("throw_shallow", 1000, i -> caught(i & 7, i).getMessage().length());
        Cases.each("throw_deep", 50, i -> caught(DEEP, i).getMessage().length());
        Cases.each("throw_through_finally", 100, i -> {
            try {
                return failThroughFinally(20);
            } catch (IllegalStateException e) {
                return e.getMessage().length();
            }
        });
        String[] names = {"one", null, "three", "four"};
        Object[] values = {1, 2, "three", 4};
        Cases.time("throw_implicit", 1000, () -> {
            long sum = 0;
            for (int i = 0; i < 1000; i++) {
                try {
                    sum += names[i % 5].length() + (Integer)values[i % 5];
                } catch (NullPointerException | ClassCastException | ArrayIndexOutOfBoundsException e) {
                    sum++;
                }
            }
            return sum;
        });
        Cases.each("get_stack_trace_shallow", 100, i -> caught(2, i).getStackTrace()[1].getLineNumber());
        Cases.each("print_stack_trace_deep", 10, i -> {
            StringWriter text = new StringWriter();
            new RuntimeException(caught(DEEP, i)).printStackTrace(new PrintWriter(text));
            return Math.min(text.getBuffer().length(), 20 * DEEP);
        });
        Cases.each("stack_overflow", 1, i -> {
            try {
                return fail(-1, i);
            } catch (StackOverflowError e) {
                return 1;
            }
        });
    }

    static void walks() throws Exception {
        Cases.each("caller_class", 100, i -> WALKER.getCallerClass().getName().length());
        Cases.each("walk_to_caller", 100, i -> WALKER.walk(frames -> frames.skip(1).findFirst()).get().getLineNumber());
        Cases.time("walk_deep", 1, () -> Cases.under(DEEP, () -> WALKER.walk(Stacks::nameLengths)));
        Cases.time("own_stack_deep", 1,
                   () -> Cases.under(DEEP, () -> Thread.currentThread().getStackTrace()[DEEP].getLineNumber()));

        if (!Cases.chosen("other_stack", "other_state", "all_stacks_100")) return;
        CountDownLatch ready = new CountDownLatch(100);
        Thread[] threads = new Thread[100];
        for (int i = 0; i < threads.length; i++) threads[i] = Thread.ofPlatform().daemon().start(() -> idle(30, ready));
        ready.await();
        Cases.each("other_stack", 10, i -> Math.min(30, threads[i].getStackTrace().length));
        ThreadMXBean bean = ManagementFactory.getThreadMXBean();
        Cases.each("other_state", 100, i -> bean.getThreadInfo(threads[i].threadId()).getStackTrace().length);
        Cases.each("all_stacks_100", 1, i -> Math.min(100, Thread.getAllStackTraces().size()));
    }

    static long nameLengths(Stream<StackWalker.StackFrame> frames) {
        return frames.limit(DEEP).mapToLong(frame -> frame.getMethodName().length()).sum();
    }

    static void idle(int depth, CountDownLatch ready) {
        if (depth > 0) idle(depth - 1, ready);
        ready.countDown();
        while (true) LockSupport.park();
    }
}
