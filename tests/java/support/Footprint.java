package support;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Watches the process's memory over a long run. */
public final class Footprint {
    private static long residentKilobytes() throws Exception {
        return 4 * Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]);
    }

    /**
     * Returns after the time given. The heap swings between collections and is resized now and then, but a leak raises
     * every quarter's peak; from a minute up, that fails.
     */
    public static void watch(long start, long nanos) throws Exception {
        long[] peaks = new long[4];
        for (long elapsed; (elapsed = System.nanoTime() - start) < nanos; Thread.sleep(200)) {
            int quarter = (int)(elapsed * 4 / nanos);
            peaks[quarter] = Math.max(peaks[quarter], residentKilobytes());
        }
        System.out.println("peak resident KB by quarter: " + Arrays.toString(peaks));
        if (nanos >= 60_000_000_000L && peaks[1] < peaks[2] && peaks[2] < peaks[3] &&
            peaks[3] > Math.max(peaks[0], peaks[1]) * 11 / 10) {
            throw new AssertionError("memory keeps growing");
        }
    }

    private Footprint() {}
}
