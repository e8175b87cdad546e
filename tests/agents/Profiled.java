// The program that profiler.c watches.
public class Profiled {
    interface Numbered {
        int FIRST = 1;
    }

    static class Node implements Numbered {
        int value;
        String name = "node";
        Node next;
    }

    static native void misuse(Thread dead);
    static native void inspect(Thread rival, Object lock);
    static native void walk(Node first);
    static native void summarize(Thread unstarted);
    static native void notifyOne(Thread brief, Thread patient);
    static native int rebound();
    static native int prefix_wrapped();
    static int wrapped() { return prefix_wrapped() + 10; }

    static volatile Object sink;
    static Node list;

    static void allocate() { sink = new long[30]; }

    static void contend() {
        synchronized (list) { sink = null; }
    }

    static void work() throws Exception {
        for (int value = 1; value <= 5; value++) {
            Node node = new Node();
            node.value = value;
            node.next = list;
            list = node;
        }
        Thread rival = new Thread(Profiled::contend, "rival");
        synchronized (list) {
            synchronized (list) {
                rival.start();
                while (rival.getState() != Thread.State.BLOCKED) Thread.sleep(1);
                Thread.sleep(50);
                inspect(rival, list);
            }
        }
        rival.join();
        misuse(rival);
        Thread.ofVirtual().start(Thread::yield).join();
        walk(list);
        for (int i = 0; i < 64 * 4096; i++) allocate();
        try {
            sink = new long[100_000_000];
        } catch (OutOfMemoryError expected) {
            System.out.println("natives " + rebound() + " " + wrapped());
        }
    }

    public static void main(String[] args) throws Exception {
        work();
        list = null;
        summarize(new Thread());
        notifyOne(new Thread(), new Thread());
        System.out.println("done");
    }
}
