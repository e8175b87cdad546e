/** A thread that collects without a pause does not starve the others. */
public class BusyCollector {
    static volatile int finished;

    public static void main(String[] args) throws InterruptedException {
        Thread.ofPlatform().daemon().start(() -> {
            while (true) System.gc();
        });
        for (int i = 0; i < 20; i++) Thread.ofPlatform().start(() -> finished++).join();
        System.out.print(finished);
        System.out.println(" threads finished");
    }
}
