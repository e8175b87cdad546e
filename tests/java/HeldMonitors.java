import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Thread dumps say which frame took each monitor, in every tier, and of virtual threads too. */
public class HeldMonitors {
    static class Outer {}

    static class Inner {}

    static class Awaited {}

    static final Object CONTENDED = new Object();
    static Object escaped;

    // One call site serves the warming and the stop, so that optimised code is not left for the second.
    static void blocks(Object outer, Object inner, Runnable stop) {
        synchronized (outer) {
            synchronized (inner) { stop.run(); }
        }
    }

    synchronized void method(Runnable stop) {
        Object[] locks = {new Outer(), new Inner()};
        escaped = locks;
        blocks(locks[0], locks[1], stop);
    }

    static volatile boolean isWarming = true;

    static void park() {
        while (!isWarming) LockSupport.park();
    }

    static void enter() {
        synchronized (CONTENDED) { escaped = null; }
    }

    static void await() {
        Object awaited = escaped = new Awaited();
        synchronized (awaited) {
            try {
                while (!isWarming) awaited.wait();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }
    }

    static List<String> dump() throws Exception {
        Path folder = Files.createTempDirectory("dump"), file = folder.resolve("threads.txt");
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
            .dumpThreads(file.toString(), HotSpotDiagnosticMXBean.ThreadDumpFormat.TEXT_PLAIN);
        List<String> lines = Files.readAllLines(file);
        Files.delete(file);
        Files.delete(folder);
        return lines;
    }

    static void show(Thread thread, List<String> dump) {
        System.out.println(thread.getName());
        String frame = "";
        boolean isOwn = false;
        for (String line : dump) {
            if (line.startsWith("#")) isOwn = line.startsWith("#" + thread.threadId() + " ");
            if (line.contains(" at ")) frame = line.replaceAll(".*\\.(\\w+)\\(.*", "$1");
            if (isOwn && line.contains("- locked")) System.out.println("  " + frame + line.replaceAll("@\\w+", ""));
        }
        if (thread.isVirtual()) return;
        long[] id = {thread.threadId()};
        List<String> monitors = new ArrayList<>();
        for (MonitorInfo each :
             ManagementFactory.getThreadMXBean().getThreadInfo(id, true, false)[0].getLockedMonitors())
            monitors.add(each.getLockedStackFrame().getMethodName() + " " + each.getClassName());
        System.out.println("  " + monitors.stream().sorted().toList());
    }

    public static void main(String[] args) throws Exception {
        List<Runnable> stops = List.of(HeldMonitors::park, HeldMonitors::enter, HeldMonitors::await);
        for (int i = 0; i < 3000; i++) new HeldMonitors().method(stops.get(i % 3));
        isWarming = false;
        List<Thread> threads = new ArrayList<>();
        synchronized (CONTENDED) {
            for (Thread.Builder builder :
                 List.of(Thread.ofPlatform().daemon().name("platform ", 0), Thread.ofVirtual().name("virtual ", 0))) {
                for (Runnable stop : stops) {
                    HeldMonitors holder = new HeldMonitors();
                    Thread thread = builder.start(() -> holder.method(stop));
                    while (thread.getState() == Thread.State.RUNNABLE) Thread.sleep(1);
                    threads.add(thread);
                }
            }
            List<String> dump = dump();
            for (Thread thread : threads) show(thread, dump);
        }
    }
}
