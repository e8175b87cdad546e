package support;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Further processes of the running JDK, with its class path. Each writes to NAME.log, and closing ends them all. */
public final class Children implements AutoCloseable {
    private final List<Process> processes = new ArrayList<>();
    private final Map<String, String> environment;

    public Children(Map<String, String> environment) { this.environment = environment; }

    /** A loopback port that was free a moment ago. */
    public static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    /** The arguments are separated by spaces. */
    public Process start(String name, String arguments) throws IOException {
        String java = System.getProperty("java.home") + "/bin/java";
        ProcessBuilder builder = new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"));
        builder.command().addAll(List.of(arguments.split(" ")));
        builder.environment().putAll(environment);
        processes.add(builder.redirectErrorStream(true).redirectOutput(new File(name + ".log")).start());
        return processes.getLast();
    }

    @Override
    public void close() {
        for (Process process : processes.reversed()) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly().onExit().join();
        }
    }
}
