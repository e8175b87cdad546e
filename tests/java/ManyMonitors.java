// flags: -Xmn64m
// skip: stress-collect (too slow)
// skip: verify-heap (it sets -Xmn)

import static support.Show.show;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Monitors of short-lived objects do not pile up between collections, and one that is held stays so. */
public class ManyMonitors {
    static Object newest;
    static int entries;

    static long residentMegabytes() throws IOException {
        return Long.parseLong(Files.readAllLines(Path.of("/proc/self/statm")).getFirst().split(" ")[1]) / 256;
    }

    // A lock that is taken again under another one needs a monitor.
    static void interleave(Object outer, Object inner, Runnable action) {
        synchronized (outer) {
            synchronized (inner) {
                synchronized (outer) { action.run(); }
            }
        }
    }

    public static void main(String[] args) throws IOException {
        Object held = new Object(), inner = new Object();
        long before = residentMegabytes();
        interleave(held, new Object(), () -> {
            for (int count = 0; count < 1_000_000; count++) interleave(newest = new Object(), inner, () -> entries++);
            show("held", Thread.holdsLock(held), Thread.holdsLock(newest), entries);
        });
        boolean isHotSpot = System.getProperty("java.vm.name").startsWith("OpenJDK");
        show("bounded", isHotSpot || residentMegabytes() - before < 64);
    }
}
