import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Many short threads, then platform and virtual threads that are stepped together while the heap is collected. */
public class Crowd {
    record Link(int number, Link next, byte[] load) {}

    static final AtomicLong TOTAL = new AtomicLong();

    static void work() {
        Link chain = null;
        for (int number = 1; number <= 200; number++) {
            chain = new Link(number, number % 5 == 0 ? null : chain, new byte[32 * 1024]);
            synchronized (TOTAL) { Thread.yield(); }
            TOTAL.addAndGet(chain.number);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        for (int count = 0; count < 600; count++) Thread.ofPlatform().start(TOTAL::get).join();
        List<Thread> threads = new ArrayList<>();
        for (int count = 0; count < 4; count++) {
            threads.add(Thread.ofPlatform().name("late").start(Crowd::work));
            threads.add(Thread.ofVirtual().start(Crowd::work));
        }
        for (Thread thread : threads) thread.join();
        if (TOTAL.get() != 8 * 20_100) throw new AssertionError(TOTAL);
    }
}
