// flags: -Xmx32m

import static support.Show.show;

import java.lang.ref.Cleaner;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Soft, weak and phantom references, cleaners and finalizers. What must die is made in a method that has returned. */
public class References {
    static final class Node {
        Node other;
    }

    static final Semaphore FINALIZED = new Semaphore(0);
    static volatile Object revived;

    static final class Phoenix {
        final String name = "phoenix".toUpperCase(Locale.ROOT);

        @Override
        @SuppressWarnings("removal")
        protected void finalize() {
            revived = this;
            FINALIZED.release();
        }
    }

    static WeakReference<Node> cycle(ReferenceQueue<Object> queue) {
        Node node = new Node();
        node.other = new Node();
        node.other.other = node;
        return new WeakReference<>(node, queue);
    }

    static List<Reference<Object>> both(Supplier<Object> maker, ReferenceQueue<Object> queue) {
        Object referent = maker.get();
        return List.of(new WeakReference<>(referent), new PhantomReference<>(referent, queue));
    }

    static void fill(Map<Object, String> map, Object kept) {
        map.put(kept, "kept");
        map.put(new Object(), "dropped");
    }

    static void weak() throws InterruptedException {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Object kept = new Object();
        WeakReference<Object> strong = new WeakReference<>(kept, queue);
        WeakReference<Node> weak = cycle(queue);
        Map<Object, String> map = new WeakHashMap<>();
        fill(map, kept);
        System.gc();
        show("weak", weak.get(), queue.remove() == weak, queue.poll(), strong.get() == kept, strong.refersTo(kept));
        while (map.size() > 1) Thread.sleep(1);
        show("weak map", map.values());
        strong.clear();
        show("by hand", strong.get(), strong.enqueue(), strong.enqueue(), queue.poll() == strong);
        Reference.reachabilityFence(kept);
    }

    static void soft() {
        SoftReference<Object> soft = new SoftReference<>(new Node());
        WeakReference<Object> behind = new WeakReference<>(soft.get());
        System.gc();
        show("soft, with room", soft.get() != null, behind.get() != null);
        List<SoftReference<byte[]>> cache = new ArrayList<>();
        for (int i = 0; i < 400; i++) cache.add(new SoftReference<>(new byte[300_000]));
        show("soft, without", cache.stream().filter(entry -> entry.refersTo(null)).count() > 250);
    }

    static void afterDeath() throws InterruptedException {
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        List<Reference<Object>> references = both(Phoenix::new, queue);
        System.gc();
        FINALIZED.acquire();
        show("revived", ((Phoenix)revived).name, references.get(0).get(), references.get(1).refersTo(revived),
             queue.poll());
        revived = null;
        do System.gc();
        while (queue.remove(20) == null);
        show("dead", references.get(1).refersTo(null), FINALIZED.availablePermits());

        CountDownLatch cleaned = new CountDownLatch(1);
        both(() -> {
            Object resource = new Object();
            Cleaner.create().register(resource, cleaned::countDown);
            return resource;
        }, null);
        System.gc();
        show("cleaned", cleaned.await(20, TimeUnit.SECONDS));
    }

    /** The table of interned strings holds them weakly: together these are larger than the heap. */
    static void interned() {
        String kept = ("kept" + 1).repeat(3).intern();
        for (int i = 0; i < 20_000; i++) ("x".repeat(2000) + i).intern();
        show("interned", kept == "kept1".repeat(3).intern());
    }

    public static void main(String[] args) throws Exception {
        weak();
        soft();
        afterDeath();
        interned();
    }
}
