// skip: stress-collect (each collection frees the monitor)

import static support.Show.show;

/** A rival that comes to a monitor after a long time without any is woken, and finds what the last owner left. */
public class QuietMonitors {
    static final int ROUNDS = 300, QUIET_ENTRIES = 10_000;
    static final Object LOCK = new Object();
    static long count;
    static volatile int invited, served;

    static void add(int pauses) {
        synchronized (LOCK) {
            count++;
            for (int pause = 0; pause < pauses; pause++) Thread.onSpinWait();
        }
    }

    static void visit() {
        for (int round = 1; round <= ROUNDS; round++) {
            while (invited != round) Thread.yield();
            add(0);
            served = round;
        }
    }

    // The last hold of a round ends at any time around that at which the rival stops spinning.
    static long host(Thread.Builder builder) throws InterruptedException {
        count = invited = served = 0;
        Thread rival = builder.start(QuietMonitors::visit);
        synchronized (LOCK) { LOCK.wait(1); }
        for (int round = 1; round <= ROUNDS; round++) {
            for (int entry = 0; entry < QUIET_ENTRIES; entry++) add(0);
            invited = round;
            add(round * 6);
            while (served != round) Thread.yield();
        }
        rival.join();
        return count;
    }

    public static void main(String[] args) throws InterruptedException {
        show("platform", host(Thread.ofPlatform()));
        show("virtual", host(Thread.ofVirtual()));
    }
}
