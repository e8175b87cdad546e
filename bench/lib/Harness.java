import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/** What in-process workloads share. Results go to stdout; figures go to stderr as "metric NAME VALUE". */
final class Harness {
    private static final long WARM_UP_NANOS = Long.getLong("warmup.seconds", 5) * 1_000_000_000L;
    private static final long WINDOW_NANOS = 500_000_000L;
    private static final int WINDOWS = 5;

    /** One iteration. It does the same work and returns the same checksum every time. */
    interface Iteration {
        long run() throws Exception;
    }

    static void steadyState(Iteration iteration) throws Exception {
        metric("iteration_ms", steadyMilliseconds(iteration));
    }

    /** Warms up, then gives the median over several windows of the mean time per iteration. */
    static double steadyMilliseconds(Iteration iteration) throws Exception {
        long checksum = iteration.run();
        window(iteration, checksum, WARM_UP_NANOS);
        double[] means = new double[WINDOWS];
        for (int i = 0; i < WINDOWS; i++) {
            means[i] = window(iteration, checksum, WINDOW_NANOS);
        }
        Arrays.sort(means);
        checksum(checksum);
        return means[WINDOWS / 2];
    }

    /** Repeats an iteration for at least `nanos`, and gives its mean time in milliseconds. */
    static double window(Iteration iteration, long checksum, long nanos) throws Exception {
        long start = System.nanoTime();
        long elapsed;
        int count = 0;
        do {
            if (iteration.run() != checksum) {
                throw new AssertionError("the checksum changed between iterations");
            }
            count++;
            elapsed = System.nanoTime() - start;
        } while (elapsed < nanos);
        return elapsed / 1e6 / count;
    }

    /** Times a fixed amount of work once, so that every collection it causes is counted. */
    static void timed(Iteration work) throws Exception {
        long start = System.nanoTime();
        long checksum = work.run();
        metric("work_ms", (System.nanoTime() - start) / 1e6);
        checksum(checksum);
    }

    /**
     * Calls step once a millisecond, catching up when late, while another thread wakes every millisecond and
     * allocates. Reports how long that thread was kept waiting. A stall of n ms counts as n samples (n, n - 1, ...),
     * so p99 is a share of time. The figures include the 1 ms sleep.
     */
    static void hiccups(int steps, Iteration step) throws Exception {
        Probe probe = new Probe();
        probe.start();
        long checksum = 0;
        long start = System.nanoTime();
        for (int i = 0; i < steps; i++) {
            checksum = mix(checksum, step.run());
            if (System.nanoTime() - start < i * 1_000_000L) {
                Thread.sleep(1);
            }
        }
        double elapsed = (System.nanoTime() - start) / 1e6;
        probe.done = true;
        probe.join();
        Arrays.sort(probe.waits, 0, probe.count);
        checksum(checksum);
        metric("p99_ms", probe.waits[(int)(probe.count * 0.99)] / 1e6);
        metric("max_ms", probe.waits[probe.count - 1] / 1e6);
        metric("paced_work_ms", elapsed);
    }

    private static final class Probe extends Thread {
        final long[] waits = new long[1 << 20];
        int count;
        volatile boolean done;
        volatile Object allocated;

        Probe() { setDaemon(true); }

        @Override
        public void run() {
            long last = System.nanoTime();
            do {
                try {
                    Thread.sleep(1);
                } catch (InterruptedException e) {
                    return;
                }
                allocated = new byte[1024];
                long now = System.nanoTime();
                long wait = now - last;
                last = now;
                do {
                    if (count < waits.length) {
                        waits[count++] = wait;
                    }
                    wait -= 1_000_000;
                } while (wait >= 1_000_000);
            } while (!done);
        }
    }

    /** Reports the heap bytes per element that a structure retains, then checks that it is intact. */
    static <T> void retained(String name, int elements, Supplier<T> build, ToLongFunction<T> digest) {
        long before = heapInUse();
        T structure = build.get();
        metric(name + "_bytes", (double)(heapInUse() - before) / elements);
        checksum(digest.applyAsLong(structure));
    }

    private static long heapInUse() {
        System.gc();
        System.gc();
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    static long mix(long checksum, long value) {
        return (Long.rotateLeft(checksum, 5) ^ value) * 0x9E3779B97F4A7C15L + 1;
    }

    static void checksum(long value) { System.out.println("checksum " + Long.toHexString(value)); }

    static void metric(String name, double value) {
        System.err.println("metric " + name + " " + BigDecimal.valueOf(value).setScale(5, RoundingMode.HALF_UP));
    }

    private Harness() {}
}
