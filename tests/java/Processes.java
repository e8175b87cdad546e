import static support.Show.attemptKind;
import static support.Show.perform;
import static support.Show.show;

import java.io.IOException;
import java.io.Writer;

/** Child processes: pipes, environment, exit status, and a second VM that is ended by a signal. */
public class Processes {
    static void child() throws InterruptedException {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("the hook ran")));
        System.out.println("waiting");
        Thread.sleep(60_000);
    }

    public static void main(String[] args) throws Exception {
        if (args.length > 0) {
            child();
            return;
        }
        ProcessBuilder builder =
            new ProcessBuilder("sh", "-c", "read line; echo \"$line $GREETING\"; echo aside >&2; exit 3");
        builder.environment().put("GREETING", "there");
        Process shell = builder.start();
        try (Writer in = shell.outputWriter()) {
            in.write("hello\n");
        }
        show("shell", shell.inputReader().readLine(), shell.errorReader().readLine(), shell.waitFor());
        perform("a closed pipe", () -> {
            Process closer = new ProcessBuilder("sh", "-c", "exec <&-; echo closed; sleep 0.2").start();
            closer.inputReader().readLine();
            try {
                closer.getOutputStream().write(new byte[100_000]);
            } catch (IOException e) {
                show("the write fails, and the VM lives", closer.waitFor());
            }
        });
        attemptKind("absent", () -> new ProcessBuilder("./absent").start());

        Process java = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-cp",
                                          System.getProperty("java.class.path"), "Processes", "child")
                           .start();
        show("child", java.inputReader().readLine(),
             java.toHandle().parent().orElseThrow().equals(ProcessHandle.current()));
        java.toHandle().destroy();
        show("terminated", java.inputReader().readLine(), java.onExit().get().exitValue());
    }
}
