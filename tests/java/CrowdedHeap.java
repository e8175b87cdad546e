// flags: -Xmx24m
// flags: -Xmx24m -XX:MaxTenuringThreshold=0
// flags: -Xmx32m -XX:ObjectAlignmentInBytes=64
// skip: stress-collect (every collection of a full heap is a slow one)

import static support.Show.show;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/**
 * Objects of every size are replaced at random in a heap that is mostly live, so that evacuation fails and compaction
 * meets each boundary. Meanwhile another thread keeps arrays pinned in zlib.
 */
public class CrowdedHeap {
    record Entry(int stamp, int[] numbers, Object[] links, WeakReference<int[]> weak, int hash) {
        static Entry of(int stamp, int length) {
            int[] numbers = new int[length];
            Arrays.fill(numbers, stamp);
            return new Entry(stamp, numbers, new Object[length / 2 + 1], new WeakReference<>(numbers),
                             System.identityHashCode(numbers));
        }

        long check() {
            if (weak.get() != numbers || hash != System.identityHashCode(numbers)) throw new AssertionError(stamp);
            for (int number : numbers)
                if (number != stamp) throw new AssertionError(stamp);
            long sum = stamp;
            for (Object link : links)
                if (link != null) sum = sum * 31 + ((long[])link)[0];
            return sum;
        }
    }

    static volatile boolean isDone;

    static void compressUntilDone() {
        Random random = new Random(2);
        Deflater deflater = new Deflater();
        Inflater inflater = new Inflater();
        while (!isDone) {
            byte[] plain = new byte[random.nextInt(1, 150_000)];
            random.nextBytes(plain);
            byte[] packed = new byte[plain.length + 200], unpacked = new byte[plain.length];
            deflater.reset();
            deflater.setInput(plain);
            deflater.finish();
            inflater.reset();
            inflater.setInput(packed, 0, deflater.deflate(packed));
            try {
                inflater.inflate(unpacked);
            } catch (java.util.zip.DataFormatException e) {
                throw new AssertionError(e);
            }
            if (!Arrays.equals(plain, unpacked)) System.out.println("a pinned array changed");
        }
    }

    static long shuffle() {
        Random random = new Random(1);
        Entry[] entries = new Entry[3000];
        long sum = 0, words = 0;
        for (int step = 0; step < 20_000; step++) {
            int index = random.nextInt(entries.length);
            if (entries[index] != null) {
                sum += entries[index].check();
                words -= entries[index].numbers.length;
            }
            int length = random.nextInt(words > 1_500_000 ? 16 : random.nextInt(60) == 0 ? 90_000 : 600);
            words += length;
            entries[index] = Entry.of(step, length);
            Entry older = entries[random.nextInt(entries.length)];
            if (older != null) older.links[random.nextInt(older.links.length)] = new long[] {step};
        }
        return sum;
    }

    /** The free memory is in holes between large arrays, none of which is large enough. */
    static int fillHoles() {
        List<byte[]> blocks = new ArrayList<>();
        for (int i = 0; i < 14; i++) blocks.add(new byte[1_000_000]);
        for (int i = 0; i < blocks.size(); i++) {
            if (i % 4 == 1)
                blocks.get(i)[999_999] = (byte)i;
            else
                blocks.set(i, null);
        }
        int sum = new byte[12_000_000].length;
        for (byte[] block : blocks) sum += block == null ? 0 : block[999_999];
        return sum;
    }

    public static void main(String[] args) throws Exception {
        Thread compressor = Thread.ofPlatform().start(CrowdedHeap::compressUntilDone);
        try {
            show("shuffled", shuffle());
        } finally {
            isDone = true;
        }
        compressor.join();
        show("holes", fillHoles());
    }
}
