import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.ref.Cleaner;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.stream.IntStream;

/** Serialisation, and the small services of java.lang that the VM provides. */
public class Services {
    private static final int COUNT = 1000;
    static Object kept;

    record Address(String street, int number) implements Serializable {}

    static final class Customer implements Serializable, Cloneable {
        private static final long serialVersionUID = 1;
        final String name;
        final long number;
        final Address address;
        final int[] orders;
        final ArrayList<String> tags;

        Customer(Dice dice) {
            name = dice.words(2, 5000);
            number = dice.next(1 << 30);
            address = new Address(dice.word(500), dice.next(200));
            orders = new int[dice.next(10)];
            tags = new ArrayList<>(List.of(dice.word(20), dice.word(20)));
        }

        Object copy() throws CloneNotSupportedException { return clone(); }
    }

    static HashMap<Integer, Customer> customers(int count) {
        HashMap<Integer, Customer> customers = new HashMap<>();
        Dice dice = new Dice(count);
        for (int i = 0; i < count; i++) customers.put(i, new Customer(dice));
        return customers;
    }

    static byte[] written(Object graph) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(graph);
        }
        return bytes.toByteArray();
    }

    static long roundTrip(Map<?, ?> graph) throws Exception {
        byte[] bytes = written(graph);
        return bytes.length + ((Map<?, ?>)new ObjectInputStream(new ByteArrayInputStream(bytes)).readObject()).size();
    }

    public static void main(String[] args) throws Exception {
        HashMap<Integer, Customer> one = customers(1), many = customers(2000);
        Cases.each("serialise_small", 20, i -> roundTrip(one));
        Cases.each("serialise_large", 1, i -> roundTrip(many));
        objects(one.get(0));
        management();
        Cases.each("system_gc_small", 1, i -> collect());
        if (Cases.chosen("system_gc_large")) kept = customers(200_000);
        Cases.each("system_gc_large", 1, i -> collect());
    }

    static long collect() {
        System.gc();
        return 1;
    }

    static void objects(Customer customer) throws Exception {
        String[] words = new String[200_000];
        for (int i = 0; i < words.length; i++) words[i] = "word " + i;
        Cases.each("intern_few", COUNT, i -> words[i & 63].intern().length());
        Cases.each("intern_many", words.length, i -> words[i].intern().length());
        Cases.time(
            "intern_parallel", words.length,
            () -> IntStream.range(0, words.length).parallel().map(i -> words[i % COUNT].intern().length()).sum());
        String[] copies = new String[words.length];
        if (Cases.chosen("intern_copies")) Arrays.setAll(copies, i -> new String(words[i].intern().toCharArray()));
        Cases.each("intern_copies", copies.length, i -> copies[i].intern().length());
        String text = new Dice(5).words(2000, 5000).intern(), copy = new String(text.toCharArray());
        Cases.each("intern_long", COUNT, i -> text.intern().length());
        Cases.each("intern_long_copy", COUNT, i -> copy.intern() == text ? 1 : 0);
        Cases.time("identity_hash", COUNT, () -> {
            for (int i = 0; i < COUNT; i++) System.identityHashCode(kept = new Object());
            return 1;
        });
        Cases.time("clone", COUNT, () -> {
            for (int i = 0; i < COUNT; i++) kept = customer.copy();
            return ((Customer)kept).number;
        });
        Map<Object, Integer> weak = new WeakHashMap<>();
        Cases.each("weak_map", COUNT, i -> weak.merge(new Object(), i, Integer::sum));
        weak.clear();
        Cleaner cleaner = Cleaner.create();
        Cases.each("cleaner", COUNT, i -> {
            Cleaner.Cleanable cleanable = cleaner.register(new Object(), Thread::onSpinWait);
            if (i % 8 != 0) cleanable.clean();
            return 1;
        });
    }

    static void management() throws Exception {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        Cases.each("memory_beans", 20, i -> {
            long used = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
            used += ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage().getUsed();
            return Long.signum(used + Runtime.getRuntime().freeMemory() + Runtime.getRuntime().availableProcessors());
        });
        Cases.each("thread_beans", 20, i -> {
            long frames = threads.getThreadInfo(Thread.currentThread().threadId(), 4).getStackTrace().length;
            return frames + Long.signum(threads.getCurrentThreadCpuTime() + threads.getThreadCount());
        });
    }
}
