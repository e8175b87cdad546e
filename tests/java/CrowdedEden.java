// flags: -Xmx512m -XX:+UseSerialGC
// flags: -Xmx512m -XX:+UseG1GC
// skip: stress-collect verify-heap (they choose when to collect)

import static support.Show.show;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.concurrent.Phaser;

/** Eden stretches until each of very many threads has had a turn, and not for threads that have ended. */
public class CrowdedEden {
    static final int THREADS = 2000;
    static volatile Object newest;

    static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans()
            .stream()
            .mapToLong(GarbageCollectorMXBean::getCollectionCount)
            .sum();
    }

    static void allocate() {
        for (int count = 0; count < 100; count++) newest = new byte[100];
    }

    public static void main(String[] args) throws InterruptedException {
        boolean isHotSpot = System.getProperty("java.vm.name").startsWith("OpenJDK");
        long before = collections();
        for (int count = 0; count < THREADS; count++) Thread.ofPlatform().start(CrowdedEden::allocate).join();
        show("one by one", isHotSpot || collections() - before >= 2);

        Phaser phaser = new Phaser(THREADS + 1);
        for (int count = 0; count < THREADS; count++) {
            Thread.ofPlatform().start(() -> {
                phaser.arriveAndAwaitAdvance();
                phaser.arriveAndAwaitAdvance();
                allocate();
                phaser.arriveAndAwaitAdvance();
            });
        }
        phaser.arriveAndAwaitAdvance();
        System.gc();
        before = collections();
        phaser.arriveAndAwaitAdvance();
        phaser.arriveAndAwaitAdvance();
        show("together", isHotSpot || collections() == before);
    }
}
