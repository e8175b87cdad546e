import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntUnaryOperator;

/** `Scale DIMENSION SIZE` does work in proportion to the size. bench/lib/ScaleInputs.java writes its classes. */
public final class Scale {
    private static final List<IntUnaryOperator> made = new ArrayList<>();

    public static void main(String[] arguments) throws Exception {
        int size = Integer.parseInt(arguments[1]);
        Harness.timed(() -> switch (arguments[0]) {
            case "classes" -> useClasses(size, 1);
            case "jars" -> useClasses(size * 10, 1);
            case "hierarchy" -> useClasses(size * 2, 200);
            case "method" -> useClasses(1, 20_000);
            case "threads" -> useThreads(size);
            default -> throw new IllegalArgumentException(arguments[0]);
        });
    }

    /** Each written class hands over an instance of itself as it is initialised. */
    public static void add(IntUnaryOperator instance) { made.add(instance); }

    /** Ends an exceptional path of the large method, now and then with a collection that must read its frame. */
    public static int check(int value) {
        if ((value & 0xfff) == 0) throw new IllegalStateException();
        if ((value & 0xfffff) == 1) System.gc();
        return value;
    }

    private static long useClasses(int count, int calls) throws ClassNotFoundException {
        for (int i = 0; i < count; i++) Class.forName("p" + i / 10 + ".C" + i);
        System.gc();
        long checksum = 0;
        for (int call = 0; call < calls; call++) {
            for (IntUnaryOperator each : made) checksum = Harness.mix(checksum, each.applyAsInt((int)checksum));
        }
        return checksum;
    }

    /** In each round every thread allocates below 20 frames and waits; then comes a collection and a thread dump. */
    private static long useThreads(int count) throws InterruptedException {
        int rounds = 5;
        Phaser phaser = new Phaser(count + 1);
        AtomicLong checksum = new AtomicLong();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            Dice dice = new Dice(i);
            threads.add(Thread.ofPlatform().start(() -> {
                for (int round = 0; round < rounds; round++) checksum.addAndGet(descend(20, dice, phaser));
            }));
        }
        for (int round = 0; round < rounds; round++) {
            while (phaser.getArrivedParties() < count) Thread.sleep(1);
            System.gc();
            if (Thread.getAllStackTraces().size() < count) throw new AssertionError("a thread is missing");
            phaser.arrive();
        }
        for (Thread thread : threads) thread.join();
        return checksum.get();
    }

    private static int descend(int depth, Dice dice, Phaser phaser) {
        byte[] garbage = new byte[500 + dice.next(1000)];
        int below = depth == 0 ? phaser.arriveAndAwaitAdvance() : descend(depth - 1, dice, phaser);
        return below + garbage.length;
    }

    private Scale() {}
}
