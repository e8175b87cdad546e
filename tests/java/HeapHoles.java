// flags: -Xmx512m -Xmn8m
// our-flags: -XX:HeapIdleDelay=50
// skip: stress-collect (too slow)
// skip: verify-heap (it sets -Xmn)

import static support.Show.show;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What the heap gives back from between live objects is not filled up again by the kernel's joining of huge pages. */
public class HeapHoles {
    static final Object[] KEPT = new Object[100_000];

    /** The kilobytes that are not resident in the mappings that ask for huge pages and are partly in use. */
    static long exposedKilobytes() throws IOException {
        long exposed = 0, size = 0, resident = 0;
        for (String line : Files.readAllLines(Path.of("/proc/self/smaps"))) {
            if (line.startsWith("Size:")) size = Long.parseLong(line.split(" +")[1]);
            if (line.startsWith("Rss:")) resident = Long.parseLong(line.split(" +")[1]);
            if (line.startsWith("VmFlags:") && line.contains(" hg") && resident > 16 * 1024) exposed += size - resident;
        }
        return exposed;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        for (int index = 0; index < KEPT.length; index++) KEPT[index] = new byte[1000];
        System.gc();
        for (int index = 0; index < KEPT.length; index++)
            if (index % 2080 >= 800) KEPT[index] = null;
        System.gc();
        System.gc();
        Thread.sleep(300);
        for (int index = 0; index < 4000; index++) KEPT[index] = new byte[1000];
        boolean isHotSpot = System.getProperty("java.vm.name").startsWith("OpenJDK");
        show("exposed", !isHotSpot && exposedKilobytes() > 16 * 1024);
    }
}
