import java.io.File;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.spi.ToolProvider;

/**
 * Runs javac, and reports what the VM spent on compiling it. For HotSpot that is the CPU time of its compiler threads.
 * Bromo's baseline compiler runs on the program's threads, so its figure is that of its bean: the optimiser's CPU time
 * and the baseline compiler's elapsed time.
 */
public class CompilerTime {
    public static void main(String[] args) throws Exception {
        Harness.checksum(ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.out, args));
        double milliseconds = 0;
        for (File task : new File("/proc/self/task").listFiles()) {
            Path folder = task.toPath();
            if (Files.readString(folder.resolve("comm")).contains(" CompilerThre")) {
                milliseconds += Long.parseLong(Files.readString(folder.resolve("schedstat")).split(" ")[0]) / 1e6;
            }
        }
        long reported = ManagementFactory.getCompilationMXBean().getTotalCompilationTime();
        Harness.metric("compiling_ms", milliseconds > 0 ? milliseconds : reported);
    }
}
