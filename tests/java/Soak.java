// flags: -Xmx64m -Dchains=1500
// skip: int comp stress-collect stress-deopt (it needs many collections of a sizeable heap)
import java.io.InputStream;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.SynchronousQueue;
import java.util.function.IntSupplier;
import java.util.zip.Deflater;
import java.util.zip.Inflater;
import support.Footprint;

/**
 * Keeps changing a heap whose every object can be checked, in the ways that hide objects from a concurrent collector.
 * With no argument it does a fixed amount of work. Given seconds, it runs that long at a gentle pace (or at full speed,
 * given a second argument), and from a minute up it also fails if the process's memory keeps growing.
 */
public class Soak {
    private static final int WORKERS = 3;
    private static final int CHAINS = Integer.getInteger("chains", 12_000);
    private static final int LINKS = 6;
    private static final int ROUNDS = 60;

    static final class Link {
        final int value;
        final int hash;
        final byte[] payload;
        final String name;
        Link next;

        Link(int value, Link next) {
            this.value = value;
            this.next = next;
            hash = value % 16 == 0 ? System.identityHashCode(this) : 0;
            name = value % 256 == 0 ? ("link " + value).intern() : null;
            payload = new byte[8 + (value & 127)];
            Arrays.fill(payload, (byte)value);
        }

        long check() {
            require(payload.length == 8 + (value & 127), "length");
            require(payload[0] == (byte)value && payload[payload.length - 1] == (byte)value, "payload");
            require(hash == 0 || hash == System.identityHashCode(this), "identity hash");
            require(name == null || name == ("link " + value).intern(), "interned string");
            return value;
        }
    }

    /** Each of its loaders defines it anew. */
    public static final class Plugin implements IntSupplier {
        private static final int[] CALLS = new int[1000];

        @Override
        public int getAsInt() {
            return ++CALLS[999];
        }
    }

    static final class Loader extends ClassLoader {
        IntSupplier make(byte[] bytes) throws ReflectiveOperationException {
            return (IntSupplier)defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    static void require(boolean condition, String what) {
        if (!condition) {
            throw new AssertionError("damaged: " + what);
        }
    }

    static long sum(Link chain) {
        long sum = 0;
        for (Link link = chain; link != null; link = link.next) {
            sum += link.check();
        }
        return sum;
    }

    static final class Worker {
        final SplittableRandom random;
        final SplittableRandom timingDependent =
            new SplittableRandom(1); // how often it is asked depends on collections
        final Link[] chains = new Link[CHAINS];
        final Link[] inHand = new Link[64];
        final List<Reference<Link>> watched = new ArrayList<>();
        final Link[] watchedStrongly = new Link[512];
        final ReferenceQueue<Link> queue = new ReferenceQueue<>();
        final Set<Reference<Link>> phantoms = new HashSet<>();
        final Object[][] large = new Object[3][];
        final IntSupplier[] plugins = new IntSupplier[32];
        final int[] pluginCalls = new int[plugins.length];
        final SynchronousQueue<Link> toKeeper = new SynchronousQueue<>();
        final SynchronousQueue<Link> fromKeeper = new SynchronousQueue<>();
        final byte[] pluginBytes;
        IntSupplier renewed;
        int renewals;
        long total; // of all the links that chains, inHand and the keeper hold

        Worker(int seed, byte[] pluginBytes) {
            random = new SplittableRandom(seed);
            this.pluginBytes = pluginBytes;
            Arrays.setAll(chains, i -> chain());
            for (int i = 0; i < watchedStrongly.length; i++) {
                watched.add(new WeakReference<>(null));
            }
            Thread.ofVirtual().start(this::keep);
        }

        Link chain() {
            Link head = null;
            for (int i = 0; i < LINKS; i++) {
                head = new Link(random.nextInt(1 << 24), head);
                total += head.value;
            }
            return head;
        }

        /** Between two visits, the only reference to a chain is in a frozen frame. */
        void keep() {
            try {
                for (Link kept = null;;) {
                    Link given = toKeeper.take().next;
                    fromKeeper.put(new Link(0, kept));
                    kept = given;
                }
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }

        Link exchange(Link chain) throws InterruptedException {
            toKeeper.put(new Link(0, chain));
            return fromKeeper.take().next;
        }

        void replaceAndMove() {
            int at = random.nextInt(CHAINS);
            total -= sum(chains[at]);
            chains[at] = chain();

            Link first = chains[random.nextInt(CHAINS)];
            Link second = chains[random.nextInt(CHAINS)];
            if (first != null && second != null) {
                synchronized (first) {
                    Link tail = first.next;
                    first.next = second.next;
                    second.next = tail;
                }
            }
            at = random.nextInt(CHAINS);
            int hand = random.nextInt(inHand.length);
            Link moved = chains[at];
            chains[at] = inHand[hand];
            inHand[hand] = moved;
        }

        void useReferences() {
            int at = timingDependent.nextInt(watchedStrongly.length);
            Link link = watched.get(at).get();
            require(watchedStrongly[at] == null || link == watchedStrongly[at], "cleared while reachable");
            if (link != null && timingDependent.nextInt(8) != 0) {
                link.check();
                watchedStrongly[at] = watchedStrongly[at] == null ? link : null;
                return;
            }
            link = watchedStrongly[at] = new Link(at, null);
            watched.set(at, at % 4 == 0 ? new SoftReference<>(link) : new WeakReference<>(link));
            phantoms.add(new PhantomReference<>(link, queue));
            for (Reference<? extends Link> dead; (dead = queue.poll()) != null;) {
                require(phantoms.remove(dead), "enqueued twice");
            }
        }

        void useLargeArrays() {
            int at = random.nextInt(large.length);
            for (int i = 0; large[at] != null && i < large[at].length; i += 1000) {
                require(((Link)large[at][i]).check() == i, "large array");
            }
            large[at] = new Object[40_000 + random.nextInt(100_000)];
            for (int i = 0; i < large[at].length; i += 1000) {
                large[at][i] = new Link(i, null);
            }
        }

        /** zlib works on pinned arrays. */
        void compress() throws Exception {
            byte[] plain = new byte[1000 + random.nextInt(4000)], packed = new byte[1000],
                   back = new byte[plain.length];
            Arrays.fill(plain, (byte)plain.length);
            try (Deflater deflater = new Deflater(1); Inflater inflater = new Inflater()) {
                deflater.setInput(plain);
                deflater.finish();
                inflater.setInput(packed, 0, deflater.deflate(packed));
                inflater.inflate(back);
            }
            require(Arrays.equals(plain, back), "pinned array");
        }

        /** The class of `renewed` grows old, and only ever has a young instance to keep it loaded. */
        void usePlugin() throws ReflectiveOperationException {
            renewed =
                renewed == null ? new Loader().make(pluginBytes) : renewed.getClass().getConstructor().newInstance();
            require(renewed.getAsInt() == ++renewals, "class of a young object");
            int at = random.nextInt(plugins.length);
            if (plugins[at] == null || pluginCalls[at] == 3) {
                plugins[at] = new Loader().make(pluginBytes);
                pluginCalls[at] = 0;
            }
            require(plugins[at].getAsInt() == ++pluginCalls[at], "static field");
        }

        void audit() throws InterruptedException {
            Link kept = exchange(null);
            long found = sum(kept);
            exchange(kept);
            for (Link[] table : List.of(chains, inHand)) {
                found += Arrays.stream(table).mapToLong(Soak::sum).sum();
            }
            require(found == total, "a link was lost");
        }

        void round(long number) throws Exception {
            int at = random.nextInt(CHAINS);
            Link onStack = chains[at];
            chains[at] = null;
            for (int i = 0; i < 300; i++) {
                replaceAndMove();
            }
            total -= sum(chains[at]);
            chains[at] = exchange(onStack);

            Link first = chains[0];
            System.arraycopy(chains, 1, chains, 0, 500);
            chains[500] = first;
            usePlugin();
            compress();
            if (number % 16 == 0) {
                useLargeArrays();
            }
            if (number % 200 == 0) {
                audit();
            }
        }
    }

    public static void main(String[] args) throws Exception {
        long nanos = args.length > 0 ? Long.parseLong(args[0]) * 1_000_000_000L : 0;
        byte[] pluginBytes;
        try (InputStream in = Soak.class.getResourceAsStream("Soak$Plugin.class")) {
            pluginBytes = in.readAllBytes();
        }
        long start = System.nanoTime();
        List<Future<Long>> totals = new ArrayList<>();
        try (ExecutorService threads = Executors.newFixedThreadPool(WORKERS)) {
            for (int i = 0; i < WORKERS; i++) {
                Worker worker = new Worker(i, pluginBytes);
                totals.add(threads.submit(() -> {
                    for (long round = 0; nanos > 0 ? System.nanoTime() - start < nanos : round < ROUNDS; round++) {
                        worker.round(round);
                        for (int use = 0; use < 20; use++) {
                            worker.useReferences();
                        }
                        if (args.length == 1) {
                            Thread.sleep(50);
                        }
                    }
                    worker.audit();
                    return worker.total;
                }));
            }
            if (nanos > 0) {
                Footprint.watch(start, nanos);
            }
        } finally {
            for (Future<Long> total : totals) {
                System.out.println("intact, with a total of " + total.get());
            }
        }
    }
}
