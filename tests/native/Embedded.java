/** What embedding.c calls. */
public class Embedded {
    static int twice(int value) { return 2 * value; }

    static String thread() {
        Thread current = Thread.currentThread();
        return current.getName() + (current.isDaemon() ? ", daemon" : "") + " in " + current.getThreadGroup().getName();
    }

    static void lingerAndHook() {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        new Thread(() -> {
            java.util.concurrent.locks.LockSupport.parkNanos(50_000_000);
            System.out.println("lingered");
        }).start();
    }
}
