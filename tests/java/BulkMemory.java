import static java.lang.foreign.ValueLayout.JAVA_INT;
import static support.Show.show;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import support.Hot;

/** Copies, fills, comparisons and checksums of memory stay in order with the single accesses around them. */
public class BulkMemory {
    static long copyBetweenAccesses(MemorySegment outside, int[] ints, int round) {
        int count = 20 + round % 40;
        ints[3] = round;
        int before = outside.get(JAVA_INT, 12);
        MemorySegment.copy(ints, 0, outside, JAVA_INT, 0, count);
        ints[3] = -1;
        int after = outside.get(JAVA_INT, 12);
        outside.set(JAVA_INT, 16, round * 3);
        MemorySegment.copy(outside, 0, outside, 4, 4L * count);
        MemorySegment.copy(outside, JAVA_INT, 0, ints, 0, count);
        int copied = ints[5];
        MemorySegment.ofArray(ints).asSlice(8, 4L * count).fill((byte)round);
        return before * 31L + after + copied + ints[5];
    }

    static long compareBetweenStores(ByteBuffer first, ByteBuffer second, int round) {
        int at = round % first.capacity();
        first.put(at, (byte)1);
        int found = first.mismatch(second);
        first.put(at, (byte)0);
        return found * 2L + first.mismatch(second);
    }

    static long sumBetweenStores(Checksum checksum, byte[] bytes, int round) {
        bytes[1] = (byte)round;
        checksum.update(bytes, 1, round % 40);
        bytes[1] = 0;
        checksum.update(round);
        return checksum.getValue();
    }

    /** A direct buffer is big-endian, so its bulk transfers reverse the bytes of each element. */
    static long swaps(int count) {
        ByteBuffer buffer = ByteBuffer.allocateDirect(8 * count + 9);
        for (int i = 0; i < buffer.capacity(); i++) buffer.put(i, (byte)(i * 7));
        short[] shorts = new short[count];
        int[] ints = new int[count];
        long[] longs = new long[count];
        buffer.position(1).asShortBuffer().get(shorts);
        buffer.asIntBuffer().get(ints);
        buffer.asLongBuffer().get(longs);
        buffer.position(2).asIntBuffer().put(ints);
        return Arrays.deepHashCode(new Object[] {shorts, ints, longs, buffer.clear()});
    }

    public static void main(String[] arguments) {
        MemorySegment outside = Arena.global().allocate(512, 8);
        ByteBuffer direct = ByteBuffer.allocateDirect(100), other = ByteBuffer.allocateDirect(100);
        ByteBuffer heap = ByteBuffer.allocate(100);
        Checksum crc = new CRC32(), castagnoli = new CRC32C();
        int[] ints = new int[64];
        byte[] bytes = new byte[64];
        long copies = 0, comparisons = 0, sums = 0, swapped = 0;
        for (int round = 0; round < Hot.CALLS; round++) {
            copies = copies * 3 + copyBetweenAccesses(outside, ints, round);
            comparisons = comparisons * 3 + compareBetweenStores(direct, round % 3 == 0 ? heap : other, round);
            sums += sumBetweenStores(crc, bytes, round) + sumBetweenStores(castagnoli, bytes, round);
        }
        for (int count = 0; count < 70; count++) swapped = swapped * 31 + swaps(count);
        show("results", copies, comparisons, sums, swapped);
    }
}
