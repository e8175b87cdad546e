import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;

/** Lets this program and its rival, named by -Dturns=PIPE_IN,PIPE_OUT,IS_FIRST, run only in turn. */
final class Turns {
    private static final String[] RIVAL = System.getProperty("turns", "").split(",");
    private static final int GLANCE_MILLIS = 40, MOST_GLANCES = 50;
    private static boolean isKept;
    private static boolean isAhead = RIVAL.length > 1 && Boolean.parseBoolean(RIVAL[2]);

    /** Lets the rival run up to this point, or through the turn that this program has just had. */
    static void await() throws IOException, InterruptedException {
        boolean goesOn = RIVAL.length == 1 || isKept;
        isKept = false;
        if (goesOn) return;
        settle();
        if (!isAhead) pass();
        isAhead = false;
        try (FileInputStream in = new FileInputStream(RIVAL[0])) {
            in.read();
        }
    }

    /** Makes the next turn part of this one. */
    static void keep() { isKept = true; }

    /** A compiler or a collector that is still at work would slow the rival. */
    private static void settle() throws InterruptedException {
        for (int glance = 0; glance < MOST_GLANCES; glance++) {
            long before = processorMillis();
            Thread.sleep(GLANCE_MILLIS);
            if (processorMillis() - before < GLANCE_MILLIS / 2) return;
        }
    }

    private static long processorMillis() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toMillis();
    }

    private static void pass() {
        try (FileOutputStream out = new FileOutputStream(RIVAL[1])) {
            out.write(0);
        } catch (IOException rivalHasFailed) {
            // The runner reports that, and this side goes on alone.
        }
    }

    private Turns() {}
}
