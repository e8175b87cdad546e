import static support.Show.show;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MonitorInfo;
import java.lang.management.ThreadInfo;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/** ThreadMXBean: states, locks and their owners, deadlocks, counts, processor time and allocation. */
public class ManagedThreads {
    static final ThreadMXBean BEAN = (ThreadMXBean)ManagementFactory.getThreadMXBean();
    static byte[] garbage;

    static class Left {}
    static class Right {}

    static Thread start(String name, Runnable body) { return Thread.ofPlatform().name(name).daemon().start(body); }

    static void meet(CountDownLatch latch) {
        latch.countDown();
        while (latch.getCount() > 0) Thread.yield();
    }

    static void lockBoth(Object first, Object second, CountDownLatch latch) {
        synchronized (first) {
            meet(latch);
            synchronized (second) { throw new AssertionError(); }
        }
    }

    static void lockBoth(ReentrantLock first, ReentrantLock second, CountDownLatch latch) {
        first.lock();
        meet(latch);
        second.lock();
    }

    static List<String> awaitDeadlocked(int count) throws InterruptedException {
        long[] ids;
        while ((ids = BEAN.findDeadlockedThreads()) == null || ids.length < count) Thread.sleep(5);
        return Arrays.stream(BEAN.getThreadInfo(ids)).map(ThreadInfo::getThreadName).sorted().toList();
    }

    static void describe(Thread thread) {
        ThreadInfo info = BEAN.getThreadInfo(new long[] {thread.threadId()}, true, true)[0];
        show(info.getThreadName(), info.getThreadState(), info.getLockInfo().getClassName(), info.getLockOwnerName(),
             info.getLockedSynchronizers().length, info.isDaemon(), info.getBlockedCount() + info.getWaitedCount() > 0);
        for (MonitorInfo monitor : info.getLockedMonitors()) {
            StackTraceElement frame = monitor.getLockedStackFrame();
            show("  holds", monitor.getClassName(), frame == null || frame.getMethodName().equals("lockBoth"));
        }
    }

    static void deadlocks() throws InterruptedException {
        show("none yet", BEAN.findDeadlockedThreads(), BEAN.findMonitorDeadlockedThreads());
        Object left = new Left(), right = new Right();
        CountDownLatch monitors = new CountDownLatch(2), locks = new CountDownLatch(2);
        Thread first = start("first", () -> lockBoth(left, right, monitors));
        start("second", () -> lockBoth(right, left, monitors));
        show("on monitors", awaitDeadlocked(2));
        ReentrantLock one = new ReentrantLock(), other = new ReentrantLock();
        Thread third = start("third", () -> lockBoth(one, other, locks));
        start("fourth", () -> lockBoth(other, one, locks));
        show("on both", awaitDeadlocked(4), BEAN.findMonitorDeadlockedThreads().length);
        while (third.getState() != Thread.State.WAITING) Thread.sleep(1);
        describe(first);
        describe(third);
        show("depths", BEAN.getThreadInfo(third.threadId()).getStackTrace().length,
             BEAN.getThreadInfo(third.threadId(), 2).getStackTrace().length);
        show("dumped",
             Arrays.stream(BEAN.dumpAllThreads(true, true)).filter(info -> info.getLockOwnerId() > 0).count());
    }

    static void counts() throws InterruptedException {
        BEAN.resetPeakThreadCount();
        long started = BEAN.getTotalStartedThreadCount();
        int alive = BEAN.getThreadCount(), daemons = BEAN.getDaemonThreadCount();
        show("ids", BEAN.getAllThreadIds().length == alive, alive - daemons);
        CountDownLatch latch = new CountDownLatch(2);
        Thread brief = start("brief", () -> meet(latch));
        show("while it runs", BEAN.getThreadCount() - alive, BEAN.getDaemonThreadCount() - daemons);
        meet(latch);
        brief.join();
        show("afterwards", BEAN.getTotalStartedThreadCount() - started, BEAN.getPeakThreadCount() - alive);
        show("dead", BEAN.getThreadInfo(brief.threadId()), BEAN.getThreadCpuTime(brief.threadId()),
             BEAN.getThreadAllocatedBytes(brief.threadId()));
    }

    static void figures() throws InterruptedException {
        long id = Thread.currentThread().threadId();
        long own = BEAN.getCurrentThreadAllocatedBytes(), total = BEAN.getTotalThreadAllocatedBytes();
        for (int i = 0; i < 100; i++) garbage = new byte[100_000];
        show("megabytes allocated", (BEAN.getThreadAllocatedBytes(id) - own) / 1_000_000,
             BEAN.getTotalThreadAllocatedBytes() - total >= 10_000_000);

        long user = BEAN.getCurrentThreadUserTime(), whole = BEAN.getThreadCpuTime(id);
        while (BEAN.getThreadUserTime(id) == user) Thread.onSpinWait();
        show("processor time", BEAN.getCurrentThreadCpuTime() > whole);

        show("untimed", BEAN.getThreadInfo(id).getWaitedTime());
        BEAN.setThreadContentionMonitoringEnabled(true);
        long waits = BEAN.getThreadInfo(id).getWaitedCount();
        Thread.sleep(30);
        show("timed", BEAN.getThreadInfo(id).getWaitedCount() - waits, BEAN.getThreadInfo(id).getWaitedTime() >= 29);
    }

    static void awaitForever(Object lock) {
        try {
            synchronized (lock) { lock.wait(); }
        } catch (InterruptedException e) {
            // This is how it ends.
        }
    }

    /** Each thread is asked about alone, and takes the place of the one before inside the VM. */
    static void oneByOne() throws InterruptedException {
        long previous = Long.MAX_VALUE;
        for (int round = 0; round < 3; round++) {
            Object lock = new Left();
            Thread waiter = start("waiter " + round, () -> awaitForever(lock));
            while (waiter.getState() != Thread.State.WAITING) Thread.sleep(1);
            long id = waiter.threadId();
            synchronized (lock) { show("held", BEAN.getThreadInfo(id).getLockOwnerName()); }
            ThreadInfo info = BEAN.getThreadInfo(id, Integer.MAX_VALUE);
            show(info.getThreadName(), info.getLockOwnerName(), info.getLockInfo().getClassName(),
                 info.getStackTrace()[0].getMethodName(), waiter.getStackTrace()[2], BEAN.getThreadInfo(previous));
            waiter.interrupt();
            waiter.join();
            previous = id;
        }
    }

    static volatile boolean mounted, released;

    static void carriers() throws InterruptedException {
        Thread virtual = Thread.startVirtualThread(() -> {
            for (mounted = true; !released;) Thread.onSpinWait();
        });
        while (!mounted) Thread.sleep(1);
        for (ThreadInfo info : BEAN.dumpAllThreads(false, false))
            if (info.getThreadName().startsWith("ForkJoinPool"))
                for (StackTraceElement frame : info.getStackTrace())
                    if (frame.getClassName().equals("ManagedThreads")) show("a carrier has a virtual thread's frame");
        released = true;
        virtual.join();
    }

    public static void main(String[] arguments) throws InterruptedException {
        counts();
        figures();
        oneByOne();
        deadlocks();
        carriers();
    }
}
