// flags: -Dloops=01
// flags: -Dloops=2345
// flags: -Dloops=678
// flags: -Dloops=01 -Doutside=true
// flags: -Dloops=678 -Doutside=true
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static support.Hot.mix;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Random;

/**
 * Reductions over buffers, views of byte arrays and memory segments, which read by raw offsets. The kinds share the
 * library's profiles, so each has a run of its own.
 */
public class BufferLoops {
    static final int SIZE = 2048;
    static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
    static final VarHandle CHARS = MethodHandles.byteArrayViewVarHandle(char[].class, ByteOrder.LITTLE_ENDIAN);

    static int ints(ByteBuffer buffer, int from, int to) {
        int sum = 0;
        for (int i = from; i < to; i += 4) sum += buffer.getInt(i);
        return sum;
    }

    static long scaled(ByteBuffer buffer, int from, int to) {
        long sum = 0;
        for (int i = from; i < to; i++) sum += buffer.getInt(i * 4 + 1);
        return sum;
    }

    static long longs(byte[] bytes, int from, int to) {
        long sum = 0;
        int steps = 0;
        for (int i = from; i <= to; i += 8, steps += 3) sum ^= (long)LONGS.get(bytes, i);
        return sum + steps;
    }

    static int mixed(byte[] bytes, int[] factors, int from, int to) {
        int sum = 0;
        for (int i = from; i < to; i++)
            sum += (int)INTS.get(bytes, 4 * i) * factors[i] - (char)CHARS.get(bytes, 2 * i) + bytes[i];
        return sum;
    }

    static int skipping(byte[] bytes, int from, int to) {
        int most = Integer.MIN_VALUE;
        for (int i = from; i < to; i += 8) most = Math.max(most, (int)INTS.get(bytes, i));
        return most;
    }

    static int feeding(byte[] bytes, int from, int to) {
        for (int i = from; i < to; i++) bytes[4 * i + 5] = (byte)((int)INTS.get(bytes, 4 * i) >> 8);
        return bytes[4 * to];
    }

    static int aligned(MemorySegment segment, long from, long to) {
        int sum = 0;
        for (long i = from; i < to; i += 4) sum += segment.get(JAVA_INT, i);
        return sum;
    }

    static long indexed(MemorySegment segment, int from, int to) {
        long sum = 0;
        for (int i = from; i < to; i++) sum += segment.getAtIndex(JAVA_LONG_UNALIGNED, i);
        return sum;
    }

    public static void main(String[] arguments) {
        Random random = new Random(1);
        byte[] bytes = new byte[SIZE];
        random.nextBytes(bytes);
        int[] ints = random.ints(SIZE / 4).toArray();
        ByteBuffer heap = ByteBuffer.wrap(bytes).slice(3, SIZE - 3), direct =
                                                                         ByteBuffer.allocateDirect(SIZE).put(bytes);
        MemorySegment onHeap = MemorySegment.ofArray(ints).asSlice(4);
        MemorySegment outside = Arena.global().allocateFrom(JAVA_INT, ints);
        boolean startsOutside = Boolean.getBoolean("outside");
        int[] loops = System.getProperty("loops").chars().map(digit -> digit - '0').toArray();
        long digest = 0;
        for (int round = 0; round < 6000; round++) {
            // Other kinds of memory come late, and failures later.
            boolean varies = round > 3000 && round % 3 == 0, fails = round > 5000 && round % 7 == 0;
            int from = random.nextInt(70), to = random.nextInt(round % 4 == 0 ? 150 : SIZE - 40);
            if (fails) to += SIZE / 2;
            ByteBuffer buffer = varies != startsOutside ? direct : heap;
            MemorySegment segment = varies != startsOutside ? outside : onHeap;
            for (int loop : loops) {
                try {
                    digest = mix(digest, switch (loop) {
                        case 0 -> ints(buffer, from, to);
                        case 1 -> scaled(buffer, from, to / 4);
                        case 2 -> longs(bytes, from, to);
                        case 3 -> mixed(bytes, ints, from, to / 4);
                        case 4 -> skipping(bytes, from, to);
                        case 5 -> feeding(bytes.clone(), from, to / 4);
                        case 6 -> aligned(segment, fails ? from : from & -4, to);
                        case 7 ->
                            aligned(segment, round % 50 == 0 ? Long.MAX_VALUE : 0, round % 50 == 0 ? -to - 9 : to);
                        default -> indexed(segment, from, to / 8);
                    });
                } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
                    digest = mix(digest, e instanceof IllegalArgumentException);
                }
            }
            if (round % 500 == 499) System.out.println(Long.toHexString(digest));
        }
    }
}
