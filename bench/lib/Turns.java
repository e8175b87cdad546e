import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;

/** Lets this program and its rival, named by -Dturns=PIPE_IN,PIPE_OUT,IS_FIRST, run only in turn. */
final class Turns {
    private static final String[] RIVAL = System.getProperty("turns", "").split(",");
    private static boolean isAhead = RIVAL.length > 1 && Boolean.parseBoolean(RIVAL[2]);

    /** Lets the rival run up to this point, or through the turn that this program has just had. */
    static void await() throws IOException {
        if (RIVAL.length == 1) return;
        if (!isAhead) pass();
        isAhead = false;
        try (FileInputStream in = new FileInputStream(RIVAL[0])) {
            in.read();
        }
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
