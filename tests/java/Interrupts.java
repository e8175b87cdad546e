import static support.Show.perform;
import static support.Show.show;

import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.locks.LockSupport;
import support.Show;

/** Interrupts before and during each way to block, and the single permit of park. */
public class Interrupts {
    static void check(String label, Show.Action blocking) throws InterruptedException {
        Runnable body = () -> {
            perform(label, blocking);
            show("  status", Thread.interrupted());
        };
        Thread.currentThread().interrupt();
        body.run();
        Thread thread = Thread.ofPlatform().start(body);
        while (thread.getState() != Thread.State.WAITING && thread.getState() != Thread.State.TIMED_WAITING)
            Thread.sleep(1);
        thread.interrupt();
        thread.join();
    }

    static boolean takesAtLeast(long milliseconds, Show.Action action) throws Throwable {
        long start = System.nanoTime();
        action.run();
        return System.nanoTime() - start >= milliseconds * 1_000_000;
    }

    static volatile int turn;

    static void rally(int parity, Thread[] players) {
        for (int i = parity; i < 4000; i += 2) {
            while (turn != i) LockSupport.park();
            turn = i + 1;
            LockSupport.unpark(players[1 - parity]);
        }
    }

    public static void main(String[] args) throws Throwable {
        show("sleeps", takesAtLeast(20, () -> Thread.sleep(20)), takesAtLeast(0, () -> Thread.sleep(0, 1)));
        Object lock = new Object();
        Thread parked = Thread.ofPlatform().daemon().start(() -> {
            while (true) LockSupport.park(lock);
        });
        check("sleep", () -> Thread.sleep(Long.MAX_VALUE));
        check("join", parked::join);
        check("queue", new SynchronousQueue<>()::take);
        check("wait", () -> {
            Object held = lock;
            synchronized (held) { held.wait(); }
        });
        check("park", () -> {
            while (!Thread.currentThread().isInterrupted()) LockSupport.parkNanos(Long.MAX_VALUE);
        });
        show("blocker", LockSupport.getBlocker(parked) == lock);

        LockSupport.unpark(Thread.currentThread());
        LockSupport.park();
        LockSupport.parkUntil(1);
        LockSupport.parkNanos(-1);
        LockSupport.parkUntil(System.currentTimeMillis() + 10);
        Thread unstarted = new Thread(() -> show("interrupted before the start", Thread.interrupted()));
        LockSupport.unpark(unstarted);
        unstarted.interrupt();
        unstarted.start();
        unstarted.join();
        unstarted.interrupt();
        LockSupport.unpark(unstarted);

        Thread[] players = {Thread.currentThread(), null};
        players[1] = new Thread(() -> rally(1, players));
        players[1].start();
        rally(0, players);
        players[1].join();
        show("rally", turn);
    }
}
