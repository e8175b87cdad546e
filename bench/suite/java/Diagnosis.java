import com.sun.tools.attach.VirtualMachine;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** The JDK's tools against a running process. Tool and target both run on the VM that is measured. */
public class Diagnosis {
    private static final Path BIN = Path.of(System.getProperty("java.home"), "bin");
    private static final int RUNS = 3, SETTLING_MILLIS = 300;
    private static final long QUERY_WARM_UP_NANOS = 8_000_000_000L;

    /** Holds the objects and threads that its arguments ask for, until its input ends. */
    static final class Target {
        static final Map<Integer, List<String>> HELD = new HashMap<>();

        static void idle(int depth) {
            if (depth > 0) idle(depth - 1);
            while (true) LockSupport.park();
        }

        public static void main(String[] args) throws Exception {
            for (int i = Integer.parseInt(args[0]); i > 0; i--) HELD.put(i, List.of("entry " + i));
            for (int i = Integer.parseInt(args[1]); i > 0; i--) Thread.ofPlatform().daemon().start(() -> idle(30));
            System.out.println();
            System.in.read();
        }
    }

    public static void main(String[] args) throws Exception {
        Process small = target(100, 2);
        tool("jps", small, "jps -l", small.pid() + " Diagnosis$Target");
        tool("jstat", small, "jstat -gcutil PID", "YGC");
        tool("jinfo", small, "jinfo PID", "java.home");
        tool("jcmd_heap_info", small, "jcmd PID GC.heap_info", "used");
        inspect(small, "_small");
        query(small);
        end(small);

        Process large = target(500_000, 500);
        inspect(large, "_large");
        tool("jcmd_threads_to_file", large, "jcmd PID Thread.dump_to_file -overwrite -format=json threads.json",
             "Created");
        end(large);
    }

    static void inspect(Process target, String size) throws Exception {
        tool("jstack" + size, target, "jstack -l PID", "Target.idle");
        tool("jmap_histogram" + size, target, "jmap -histo:live PID", "java.util.HashMap$Node");
        tool("jcmd_heap_dump" + size, target, "jcmd PID GC.heap_dump -overwrite heap.hprof", "created");
    }

    static Process target(int entries, int threads) throws Exception {
        List<String> command = new ArrayList<>(List.of(BIN.resolve("java").toString()));
        command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
        command.addAll(List.of("-Djava.rmi.server.hostname=127.0.0.1", "-cp", System.getProperty("java.class.path"),
                               Target.class.getName(), "" + entries, "" + threads));
        Process process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        process.getInputStream().read();
        Thread.sleep(SETTLING_MILLIS);
        return process;
    }

    static void end(Process target) throws Exception {
        target.getOutputStream().close();
        target.waitFor();
    }

    /** Reports the median wall time of a command, whose output must hold the expected text. */
    static void tool(String name, Process target, String line, String expected) throws Exception {
        if (!Cases.chosen(name)) return;
        Turns.await();
        String[] command = line.replace("PID", "" + target.pid()).split(" ");
        command[0] = BIN.resolve(command[0]).toString();
        long[] nanos = new long[RUNS];
        for (int i = 0; i < RUNS; i++) {
            long start = System.nanoTime();
            Process tool = new ProcessBuilder(command).redirectErrorStream(true).start();
            String output = new String(tool.getInputStream().readAllBytes());
            if (tool.waitFor() != 0 || !output.contains(expected)) throw new AssertionError(line + ": " + output);
            nanos[i] = System.nanoTime() - start;
        }
        Arrays.sort(nanos);
        Harness.metric(name + "_ns", nanos[RUNS / 2]);
    }

    static void query(Process target) throws Exception {
        if (!Cases.chosen("jmx_query")) return;
        Turns.await();
        Turns.keep();
        VirtualMachine machine = VirtualMachine.attach("" + target.pid());
        JMXServiceURL address = new JMXServiceURL(machine.startLocalManagementAgent());
        machine.detach();
        try (JMXConnector connector = JMXConnectorFactory.connect(address)) {
            MBeanServerConnection server = connector.getMBeanServerConnection();
            ObjectName memory = new ObjectName(ManagementFactory.MEMORY_MXBEAN_NAME);
            Cases.Operation query = i -> server.getAttribute(memory, "HeapMemoryUsage") == null ? 0 : 1;
            // A case waits only for this VM's compilers. While the target's are at work no processor is idle, which
            // hides the cost of waking one, or else they starve the two ends.
            for (long end = System.nanoTime() + QUERY_WARM_UP_NANOS; System.nanoTime() < end;) query.run(0);
            Cases.each("jmx_query", 5, query);
        }
    }
}
