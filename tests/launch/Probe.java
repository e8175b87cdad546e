import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reports on the VM that runs it. The first argument says what to report. */
public class Probe {
    static int depth;
    static volatile long[] latest;

    static void descend() {
        depth++;
        descend();
    }

    static int step(int value) { return (value * 31 + 7) & 0xfffff | 1 << 20; }

    static HotSpotDiagnosticMXBean diagnostics() {
        return ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
    }

    static void churn() {
        List<long[]> kept = new ArrayList<>();
        for (int i = 0; i < 400_000; i++) {
            latest = new long[64];
            if (i % 1000 == 0) kept.add(latest);
        }
        System.gc();
        System.out.println("kept " + kept.size());
    }

    static void limits() {
        System.out.println("shared box " + (Integer.valueOf(900) == Integer.valueOf(900)));
        try {
            System.out.println(ByteBuffer.allocateDirect(2 << 20).capacity());
        } catch (OutOfMemoryError e) {
            System.out.println(e.getMessage().replaceAll("allocated: \\d+", "allocated"));
        }
    }

    static long residentMegabytes() throws Exception {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) >> 8;
    }

    static void idle() throws Exception {
        for (int i = 0; i < 400_000; i++) latest = new long[64];
        long busy = residentMegabytes();
        for (int tries = 0; tries < 400 && residentMegabytes() > busy - 20; tries++) Thread.sleep(25);
        System.out.println("gave back " + (residentMegabytes() <= busy - 20));
    }

    static void hoard() {
        List<long[]> kept = new ArrayList<>();
        try {
            while (true) kept.add(new long[1000]);
        } catch (OutOfMemoryError e) {
            kept = null;
            System.out.println("caught");
        }
    }

    public static void main(String[] args) throws Exception {
        List<String> rest = List.of(args).subList(1, args.length);
        Runtime runtime = Runtime.getRuntime();
        switch (args[0]) {
        case "echo" -> System.out.println(rest);
        case "heap" -> System.out.println(runtime.totalMemory() + " " + runtime.maxMemory());
        case "mappings" -> System.out.println(Files.readString(Path.of("/proc/self/maps")));
        case "loader" -> System.out.println("boot loader " + (Probe.class.getClassLoader() == null));
        case "churn" -> churn();
        case "limits" -> limits();
        case "idle" -> idle();
        case "hoard" -> hoard();
        case "property" -> {
            for (String name : rest) System.out.println(System.getProperty(name));
        }
        case "options" ->
            System.out.println(ManagementFactory.getRuntimeMXBean()
                                   .getInputArguments()
                                   .stream()
                                   .filter(option -> option.contains(rest.getFirst()))
                                   .toList());
        case "flag" -> {
            for (String name : rest) System.out.println(diagnostics().getVMOption(name).getValue());
        }
        case "dump" -> diagnostics().dumpHeap(rest.getFirst(), true);
        case "assertions" -> {
            System.out.println(Probe.class.desiredAssertionStatus() + " " + String.class.desiredAssertionStatus());
        }
        case "spin" -> {
            int value = 0;
            for (int i = 0; i < 3_000_000; i++) value = step(value);
            System.out.println("spun " + value);
        }
        case "depth" -> {
            try {
                descend();
            } catch (StackOverflowError e) {
                System.out.println(depth);
            }
        }
        default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
