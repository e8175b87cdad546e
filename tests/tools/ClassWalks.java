import com.sun.management.HotSpotDiagnosticMXBean;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import javax.management.ObjectName;

/** Compiles its argument, then prints how many KB of `lib/modules` each walk over all classes makes resident. */
public class ClassWalks {
    static final Pattern IMAGE =
        Pattern.compile("^(\\w+)-(\\w+) .*/lib/modules\n(?:.*\n)*?Rss: +(\\d+)", Pattern.MULTILINE);

    interface Walk {
        void run() throws Exception;
    }

    static MatchResult image() throws Exception {
        return IMAGE.matcher(Files.readString(Path.of("/proc/self/smaps"))).results().findFirst().orElseThrow();
    }

    @SuppressWarnings("restricted")
    static void dropPages() throws Throwable {
        final int dontNeed = 4;
        Linker linker = Linker.nativeLinker();
        ValueLayout word = ValueLayout.JAVA_LONG, number = ValueLayout.JAVA_INT;
        MethodHandle advise = linker.downcallHandle(linker.defaultLookup().findOrThrow("madvise"),
                                                    FunctionDescriptor.of(number, word, word, number));
        long start = Long.parseLong(image().group(1), 16), end = Long.parseLong(image().group(2), 16);
        if ((int)advise.invokeExact(start, end - start, dontNeed) != 0) throw new AssertionError("madvise failed");
    }

    static void unload() {
        long before = ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount();
        while (ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount() == before) System.gc();
    }

    static void dump() throws Exception {
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap("walk.hprof", false);
        Files.delete(Path.of("walk.hprof"));
    }

    static void command(String name) throws Exception {
        ManagementFactory.getPlatformMBeanServer().invoke(new ObjectName("com.sun.management:type=DiagnosticCommand"),
                                                          name, new Object[] {new String[0]},
                                                          new String[] {String[].class.getName()});
    }

    public static void main(String[] args) throws Throwable {
        PrintStream nowhere = new PrintStream(OutputStream.nullOutputStream());
        for (int i = 0; i < 3; i++)
            ToolProvider.findFirst("javac").orElseThrow().run(nowhere, nowhere, "-d", ".", args[0]);
        for (Walk walk : List.<Walk>of(ClassWalks::unload, ClassWalks::dump,
                                       () -> command("gcClassHistogram"), () -> command("gcHolders"))) {
            for (int round = 0; round < 2; round++) { // the first loads the classes that the walk needs
                Proxy.newProxyInstance(new ClassLoader() {}, new Class<?>[] {Runnable.class}, (_, _, _) -> null);
                dropPages();
                walk.run();
            }
            System.out.println("resident " + image().group(3));
        }
    }
}
