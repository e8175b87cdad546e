import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.regex.Pattern;

/** Times many short cases in one process. -Dcases=REGEX keeps those whose name holds a match. */
final class Cases {
    private static final Pattern CHOSEN = Pattern.compile(System.getProperty("cases", ""));
    private static final long WINDOW_NANOS = 50_000_000L;
    private static final long LEAST_NANOS = Long.getLong("cases.millis", 600) * 1_000_000L;
    private static final long MOST_NANOS = 4 * LEAST_NANOS;
    private static final int WINDOWS = 5;
    private static final double STILL_WARMING = 0.95;
    private static final long BUSY_COMPILER_MILLIS = 25;
    private static final CompilationMXBean COMPILER = ManagementFactory.getCompilationMXBean();

    /** Whether any of the cases will run, so that a costly set-up can be left out. */
    static boolean chosen(String... names) { return Arrays.stream(names).anyMatch(CHOSEN.asPredicate()); }

    /**
     * Reports the nanoseconds for each of the operations that one iteration makes: the median of the last five windows.
     * A case runs on past the least time while it still gets faster, or while a compiler is still at work.
     */
    static void time(String name, int operations, Harness.Iteration iteration) throws Exception {
        if (!chosen(name)) return;
        Turns.await();
        long checksum = iteration.run(), start = System.nanoTime(), elapsed;
        int most = (int)(MOST_NANOS / WINDOW_NANOS) + WINDOWS, count = 0;
        double[] means = new double[most];
        long[] compiling = new long[most];
        do {
            compiling[count] = COMPILER.getTotalCompilationTime();
            means[count++] = Harness.window(iteration, checksum, WINDOW_NANOS);
            elapsed = System.nanoTime() - start;
        } while (count < WINDOWS || elapsed < LEAST_NANOS ||
                 (elapsed < MOST_NANOS && warming(means, compiling, count)));
        System.out.print(name + " ");
        Harness.checksum(checksum);
        Harness.metric(name + "_ns", median(means, count) * 1e6 / operations);
    }

    interface Operation {
        long run(int index) throws Exception;
    }

    /** For operations that take long beside the interface call that each costs here. */
    static void each(String name, int operations, Operation operation) throws Exception {
        time(name, operations, () -> {
            long sum = 0;
            for (int i = 0; i < operations; i++) sum += operation.run(i);
            return sum;
        });
    }

    /** Runs an iteration under that many more frames. */
    static long under(int frames, Harness.Iteration iteration) throws Exception {
        return frames == 0 ? iteration.run() : under(frames - 1, iteration) + 1;
    }

    private static boolean warming(double[] means, long[] compiling, int count) {
        if (COMPILER.getTotalCompilationTime() - compiling[count - WINDOWS] > BUSY_COMPILER_MILLIS) return true;
        return count >= 2 * WINDOWS && median(means, count) < STILL_WARMING * median(means, count - WINDOWS);
    }

    private static double median(double[] means, int end) {
        double[] last = Arrays.copyOfRange(means, end - WINDOWS, end);
        Arrays.sort(last);
        return last[WINDOWS / 2];
    }

    private Cases() {}
}
