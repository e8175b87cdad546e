import com.sun.management.GarbageCollectionNotificationInfo;
import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import javax.management.NotificationEmitter;
import javax.management.openmbean.CompositeData;

/** Shows one behaviour of a collector, chosen by the first argument. */
public class Collecting {
    static Object garbage;
    static Object[] kept;
    static final CountDownLatch finalized = new CountDownLatch(1);

    public static class Plugin {}

    static class Finalizable {
        @Override
        @SuppressWarnings("removal")
        protected void finalize() {
            finalized.countDown();
        }
    }

    static void fill(int megabytes) {
        kept = new Object[megabytes * 1024];
        Arrays.setAll(kept, _ -> new byte[1000]);
    }

    static void names() throws Exception {
        BlockingQueue<GarbageCollectionNotificationInfo> heard = new LinkedBlockingQueue<>();
        Set<String> lines = new TreeSet<>();
        for (GarbageCollectorMXBean bean : ManagementFactory.getGarbageCollectorMXBeans()) {
            lines.add(bean.getName() + " collects " + Arrays.toString(bean.getMemoryPoolNames()));
            ((NotificationEmitter)bean)
                .addNotificationListener(
                    (note, _)
                        -> heard.add(GarbageCollectionNotificationInfo.from((CompositeData)note.getUserData())),
                    null, null);
        }
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getType() == MemoryType.HEAP) {
                lines.add(pool.getName() + " " + pool.isUsageThresholdSupported() + " " +
                          pool.isCollectionUsageThresholdSupported());
            }
        }
        while (heard.isEmpty()) {
            garbage = new byte[1000];
        }
        GarbageCollectionNotificationInfo young = heard.take(), info;
        System.gc();
        do {
            info = heard.take();
        } while (info.getGcAction().equals(young.getGcAction()));
        for (var each : List.of(young, info)) {
            lines.add(each.getGcName() + ": " + each.getGcAction() + ", " + each.getGcCause());
        }
        lines.forEach(System.out::println);
    }

    /** Old objects die here and there, so only moving the others frees a region. */
    static void fragment() {
        fill(40);
        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i < 400_000; i++) {
            kept[random.nextInt(kept.length)] = new byte[1000];
        }
    }

    static void humongous() {
        for (int i = 0; i < 200; i++) {
            garbage = new byte[5 << 20];
        }
    }

    static Object plugin() throws Exception {
        try (InputStream in = Collecting.class.getResourceAsStream("Collecting$Plugin.class")) {
            return new Definer().define(in.readAllBytes()).getConstructor().newInstance();
        }
    }

    static void dying() throws Exception {
        kept = new Object[] {new Object(), new Object(), new Finalizable(), plugin(), plugin()};
        ReferenceQueue<Object> queue = new ReferenceQueue<>();
        Reference<Object> weak = new WeakReference<>(kept[0]), phantom = new PhantomReference<>(kept[1], queue);
        Reference<Object> dead = new WeakReference<>(kept[3].getClass()), live =
                                                                              new WeakReference<>(kept[4].getClass());
        System.gc();
        Arrays.fill(kept, 0, 4, null);
        System.gc();
        finalized.await();
        System.out.println("gone: " + List.of(weak.refersTo(null), queue.remove() == phantom, dead.refersTo(null),
                                              live.refersTo(null)));
    }

    /** Says when it has defined each class, so that the log shows whether it waited for the collector. */
    static void defining() throws Exception {
        for (int i = 0; i < 400; i++) {
            garbage = plugin();
            System.out.println("defined");
            Thread.sleep(1);
        }
    }

    /** One soft reference is used all the time, and the other, to a plugin, never. */
    static void redeploying() throws Exception {
        SoftReference<Object> used = new SoftReference<>(new Object()), idle = new SoftReference<>(plugin());
        for (int i = 0; i < 20_000 && !idle.refersTo(null) && used.get() != null; i++) {
            garbage = plugin();
            Thread.sleep(0, 200_000);
        }
        System.out.println("used is kept: " + !used.refersTo(null) + ", idle is kept: " + !idle.refersTo(null));
    }

    /** These loads may be of a referent, for all that the VM knows, and the string may be without a mark. */
    static boolean readsBack(String text) {
        WeakReference<String> weak = new WeakReference<>(text);
        return weak.get() == text && weak.refersTo(text) && new AtomicReference<>(text).getAcquire() == text;
    }

    /** It interns the texts of dead strings throughout a collection that has an object to finalize. */
    static void interning() throws Exception {
        String[] strings = new String[2000];
        int twins = 0, lost = 0;
        for (int round = 0; round < 12; round++) {
            String prefix = round + " ";
            garbage = new Finalizable();
            Arrays.setAll(strings, i -> (prefix + i).intern());
            System.gc();
            garbage = null;
            Arrays.fill(strings, null);
            Thread collection = Thread.ofPlatform().start(System::gc);
            for (int i = 0; i < strings.length && collection.isAlive(); i++) {
                strings[i] = (prefix + i).intern();
                for (int earlier = Math.max(i - 100, 0); earlier < i; earlier++) {
                    twins += (prefix + earlier).intern() != strings[earlier] ? 1 : 0;
                    lost += readsBack(strings[earlier]) ? 0 : 1;
                }
                Thread.sleep(0, 200_000);
            }
            collection.join();
        }
        System.out.println("twins: " + twins + ", lost: " + lost);
    }

    /** Each level allocates a reference on the way down, and constructs it on the way up, during a collection. */
    static class LateReferences {
        final String[] strings = new String[500];
        final String prefix;
        final Thread collection = new Thread(System::gc);
        int lost;

        LateReferences(String prefix) { this.prefix = prefix; }

        void construct(int level) throws Exception {
            WeakReference<String> weak = new WeakReference<>(internLater(level));
            lost += weak.get() == strings[level] && weak.refersTo(strings[level]) ? 0 : 1;
        }

        String internLater(int level) throws Exception {
            if (level > 0) {
                construct(level - 1);
            } else {
                garbage = new Finalizable();
                Arrays.setAll(strings, i -> (prefix + i).intern());
                System.gc();
                garbage = null;
                Arrays.fill(strings, null);
                collection.start();
            }
            if (collection.isAlive()) Thread.sleep(0, 200_000);
            return strings[level] = (prefix + level).intern();
        }
    }

    static void lateReferences() throws Exception {
        int lost = 0;
        for (int round = 0; round < 12; round++) {
            LateReferences references = new LateReferences(round + " ");
            references.construct(references.strings.length - 1);
            references.collection.join();
            lost += references.lost;
        }
        System.out.println("lost: " + lost);
    }

    static long residentMegabytes() throws Exception {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) / 256;
    }

    static void idle() throws Exception {
        fill(200);
        long busy = residentMegabytes();
        kept = null;
        while (residentMegabytes() > busy - 170) {
            Thread.sleep(100);
        }
        System.out.println("given back");
    }

    /** Only a request that follows another, with allocation between them, may keep memory. */
    static void requesting() throws Exception {
        long most = 0;
        for (int round = 0; round < 3; round++) {
            fill(100);
            kept = null;
            System.gc();
            if (round > 0) System.gc();
            most = Math.max(most, residentMegabytes());
        }
        System.out.println(most < 60 ? "given back" : most + " MB stayed resident");
    }

    /** A thread that defined large classes has ended, and a few small ones that it defined between them live on. */
    static void undeploying() throws Exception {
        byte[] large = ClassFile.of().build(ClassDesc.of("Large"),
                                            builder -> builder.constantPool().utf8Entry("x".repeat(60_000)));
        List<Object> dying = new ArrayList<>(), living = new ArrayList<>();
        Thread deployer = Thread.ofPlatform().start(new FutureTask<>(() -> {
            for (int i = 0; i < 2000; i++) {
                dying.add(new Definer().define(large));
                if (i % 20 == 19) living.add(plugin());
            }
            return null;
        }));
        deployer.join();
        long deployed = residentMegabytes();
        dying.clear();
        System.gc();
        while (residentMegabytes() > deployed - 90) {
            Thread.sleep(100);
        }
        System.out.println("given back beside " + living.size());
    }

    static final class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    /** It keeps a little of all that it allocates, so each collection frees less. */
    static void strangle() {
        try {
            for (Object[] list = null;; list = new Object[] {list, new Object[1]}) {
                kept = list;
                garbage = new byte[200];
            }
        } catch (OutOfMemoryError error) {
            kept = null;
            System.out.println(error.getMessage());
        }
    }

    static void threads() throws Exception {
        for (int i = 0; i < 100_000; i++) {
            garbage = new byte[1000];
        }
        try (Stream<Path> tasks = Files.list(Path.of("/proc/self/task"))) {
            for (Path task : tasks.toList()) {
                try {
                    System.out.print(Files.readString(task.resolve("comm")));
                } catch (java.io.IOException ended) {
                    System.out.println("(ended)");
                }
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Collecting.class.getDeclaredMethod(args[0]).invoke(null);
    }
}
