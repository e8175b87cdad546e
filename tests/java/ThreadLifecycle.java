import static support.Show.perform;
import static support.Show.show;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Starting, naming, observing and ending platform threads. */
public class ThreadLifecycle {
    static final InheritableThreadLocal<String> INHERITED = new InheritableThreadLocal<>();
    static final ScopedValue<String> SCOPED = ScopedValue.newInstance();

    static Thread.State reach(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) Thread.sleep(1);
        return state;
    }

    static void linger(Object lock) {
        try {
            synchronized (lock) { lock.wait(); }
            Thread.sleep(60_000);
        } catch (InterruptedException e) {
            show("woken", INHERITED.get(), Thread.currentThread().getName());
        }
    }

    static List<String> ownFrames(StackTraceElement[] trace) {
        return Stream.of(trace)
            .filter(frame -> frame.getModuleName() == null)
            .map(StackTraceElement::getMethodName)
            .toList();
    }

    public static void main(String[] args) throws Exception {
        Thread main = Thread.currentThread();
        show("main", main.getName(), main.getPriority(), main.isDaemon(), main.getState(),
             main.getThreadGroup().getName(), main.getThreadGroup().getParent().getName());
        INHERITED.set("inherited");
        Object lock = new Object();
        Thread thread = new Thread(() -> linger(lock));
        show("new", thread.getName(), thread.getState(), thread.isAlive(), thread.getStackTrace());
        synchronized (lock) {
            thread.start();
            show("contending", reach(thread, Thread.State.BLOCKED), thread.isAlive());
        }
        show("waiting", reach(thread, Thread.State.WAITING), ownFrames(thread.getStackTrace()),
             ownFrames(Thread.getAllStackTraces().get(thread)));
        synchronized (lock) { lock.notify(); }
        show("sleeping", reach(thread, Thread.State.TIMED_WAITING), thread.join(Duration.ofMillis(10)),
             Thread.activeCount());
        thread.setName("renamed");
        thread.setPriority(Thread.MIN_PRIORITY);
        thread.interrupt();
        thread.join();
        show("ended", thread.getState(), thread.isAlive(), thread.getThreadGroup(), thread.getStackTrace());
        perform("again", thread::start);

        Thread.ofPlatform()
            .name("doomed")
            .uncaughtExceptionHandler((dying, thrown) -> show("handler", dying.getName(), dying.isAlive(), thrown))
            .start(() -> { throw new IllegalStateException("uncaught"); })
            .join();
        ScopedValue.where(SCOPED, "outer").run(() -> {
            ScopedValue.where(SCOPED, "inner").run(() -> show("scoped", SCOPED.get()));
            System.gc();
            show("scoped", SCOPED.get());
        });
        AtomicInteger ran = new AtomicInteger();
        for (int batch = 0; batch < 10; batch++) {
            List<Thread> threads =
                Stream.generate(() -> Thread.ofPlatform().start(ran::incrementAndGet)).limit(30).toList();
            for (Thread each : threads) each.join();
        }
        show("short-lived", ran, SCOPED.isBound());
    }
}
