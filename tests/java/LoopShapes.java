import static support.Hot.mix;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import support.Hot;
import support.Hot.Work;

/** Loops that the optimiser copies or cuts into strips, at the edges of their ranges and with every way out. */
public class LoopShapes {
    static final int LONG = 70_001; // more than a strip
    static final int[] SHORT = new int[100], LARGE = new int[LONG];
    static final List<Integer> LIST = new ArrayList<>();
    static final ByteBuffer[] BUFFERS = {ByteBuffer.allocate(400), ByteBuffer.allocateDirect(400),
                                         ByteBuffer.allocate(400).order(ByteOrder.LITTLE_ENDIAN),
                                         ByteBuffer.allocateDirect(400).order(ByteOrder.LITTLE_ENDIAN)};
    static final MemorySegment[] SEGMENTS = {Arena.ofConfined().allocate(400, 8), Arena.global().allocate(400, 8),
                                             MemorySegment.ofArray(new int[100])};

    static long rising(int from, int end) {
        long sum = 0;
        for (int i = from; i < end; i++) sum = sum * 3 + i;
        return sum;
    }

    static long falling(int from, int last) {
        long sum = 0;
        for (int i = from; i >= last; i -= 3) sum = sum * 3 + i;
        return sum;
    }

    static long longCounter(long from, long end) {
        long sum = 0;
        for (long i = from; i < end; i += 2) sum = sum * 3 + i;
        return sum;
    }

    static long wrapping(int from, int last, int stop) {
        long sum = 0;
        for (int i = from; i <= last; i += 5) {
            if (i == stop) break;
            sum = sum * 3 + i;
        }
        return sum;
    }

    static long unequal(int from, int end) {
        long sum = 0;
        for (int i = from; i != end; i++) sum = sum * 3 + i;
        return sum;
    }

    static long testedLast(int from, int end) {
        long sum = 0;
        int i = from;
        do sum = sum * 3 + SHORT[i & 63];
        while (++i < end);
        return sum + i;
    }

    static long inclusive(int from, int last) {
        int[] copy = new int[100];
        for (int i = from;; i--) {
            copy[i] = SHORT[i] * 3;
            if (i == last) return Arrays.hashCode(copy);
        }
    }

    static class Reader {
        int position, sum;

        long add(int from, int end) {
            for (int i = from; i < end; i++) sum += LARGE[i];
            return sum;
        }

        // The other may be this one.
        long read(int end, Reader other) {
            try {
                while (position < end) sum = other.sum * 3 + SHORT[position++];
            } catch (ArrayIndexOutOfBoundsException e) {
                sum++;
            }
            return mix(sum, position);
        }
    }

    static long fields(int n) {
        Reader reader = new Reader();
        return reader.add(n / 2, n) + reader.read(n, n % 2 == 0 ? reader : new Reader()) + reader.add(0, n);
    }

    static int search(int[] values, int wanted, int other) {
        for (int i = 0; i < values.length; i++) {
            if (values[i] == wanted) return i;
            if (values[i] == other) return -i;
        }
        return -1;
    }

    static void check(int value, int refused) {
        if (value == refused) throw new IllegalStateException();
    }

    static long versions(boolean flag, double scale, int stop, int refused) {
        int i = 0, last = -1;
        long sum = 0;
        try {
            for (; i < SHORT.length; i++) {
                int[] pair = {SHORT[i], last};
                if (flag)
                    sum += pair[0];
                else
                    sum ^= pair[1] * 7L;
                if (scale > 1) check(i, refused);
                last = pair[0] / (i - refused - 3);
                if (i == stop) return mix(sum, pair[1]);
            }
        } catch (IllegalStateException | ArithmeticException e) {
            sum = -sum;
        }
        return mix(mix(sum, i), last);
    }

    static long firstApart(int count) {
        boolean isFirst = true;
        long sum = 0;
        for (int i = 0; i < count; i++) {
            sum = isFirst ? SHORT[i] : sum * 5 - SHORT[i];
            if (sum % 97 == 0) break;
            isFirst = false;
        }
        return mix(sum, isFirst);
    }

    static long matrix(int at) {
        long sum = 0;
        for (int row = 0; row < 3; row++)
            for (int column = 4; column >= 0; column -= 2) sum = sum * 7 + SHORT[at + row * 5 + column];
        return sum;
    }

    static long carried() {
        long sum = 0;
        for (int value : LIST) sum = sum * 3 + value;
        int[] copy = new int[LONG];
        for (int i = 0; i < LONG; i++) copy[i] = LARGE[i] + 1;
        for (int value : copy) sum += value;
        return sum;
    }

    static long buffer(ByteBuffer buffer, int seed) {
        for (int i = 0; i < 100; i++) buffer.putInt(4 * i, SHORT[i] + seed);
        long sum = 0;
        for (int i = 1; i < 390; i += 2)
            sum = sum * 3 + buffer.getShort(i) + (buffer.hasArray() ? buffer.array()[i] : 0);
        return sum;
    }

    static long segment(MemorySegment segment, int seed) {
        for (int i = 0; i < 100; i++) segment.setAtIndex(ValueLayout.JAVA_INT, i, i * seed);
        long sum = 0;
        for (long i = 0; i < segment.byteSize() / 4; i++) sum += segment.getAtIndex(ValueLayout.JAVA_INT, i);
        return sum;
    }

    static void spell(byte[] bytes, int at, long value) {
        bytes[at] = (byte)value;
        bytes[at + 1] = (byte)(value >> 8);
        bytes[at + 2] = (byte)(value >>> 16);
        bytes[at + 3] = (byte)(value >> 24 & 0xff);
        bytes[at + 4] = (byte)(value >> 32);
        bytes[at + 5] = (byte)(value >> 40);
        bytes[at + 6] = (byte)(value >> 48);
        bytes[at + 7] = (byte)(value >> 56);
        int word = (int)(value >> 5);
        bytes[at + 11] = (byte)word;
        bytes[at + 10] = (byte)(word >> 8);
        bytes[at + 9] = (byte)(word >> 16);
        bytes[at + 8] = (byte)(word >> 24);
        bytes[at + 12] = (byte)(value >> 20);
        bytes[at + 13] = (byte)(value >> 12);
        bytes[at + 14] = 'a';
        bytes[at + 15] = -2;
        bytes[at + 16] = (byte)(word >> 20);
        bytes[at + 17] = (byte)(word >> 28);
        bytes[at + 18] = (byte)(word & 0x7f);
        bytes[at + 19] = (byte)(word >> 8);
    }

    static long spelled(int at, long value) {
        byte[] bytes = new byte[24];
        try {
            spell(bytes, at, value);
        } catch (ArrayIndexOutOfBoundsException e) {
            return mix(Arrays.hashCode(bytes), e.getMessage());
        }
        return Arrays.hashCode(bytes);
    }

    enum Family implements Work {
        COUNTERS,
        EXITS,
        VERSIONS,
        MEMORY,
        FIELDS,
        NEIGHBOURS,
        STRIPS;

        @Override
        public long run() {
            int most = Integer.MAX_VALUE, least = Integer.MIN_VALUE;
            long digest = 0;
            for (int n = 0; n < (this == STRIPS ? 1 : 100); n++) {
                digest = mix(digest, switch (this) {
                    case COUNTERS ->
                        rising(most - n, most) + rising(least, least + n) + falling(least + 3 + n, least + 3) +
                            falling(most, most - 2 * n) + longCounter(Long.MIN_VALUE, Long.MIN_VALUE + n) +
                            longCounter(Long.MAX_VALUE - 1 - 2 * n, Long.MAX_VALUE - 1) + unequal(-n, n) +
                            testedLast(most - n - 1, most) + testedLast(least, least + n) + inclusive(99, n / 2);
                    case EXITS ->
                        mix(search(SHORT, SHORT[n], SHORT[99 - n / 2]), search(SHORT, n, -n)) + firstApart(n) +
                            matrix(n % 80);
                    case VERSIONS -> versions(n % 2 == 0, n % 3 == 0 ? Double.NaN : n % 3, 3 * n, 2 * n);
                    case MEMORY -> mix(buffer(BUFFERS[n % 4], n), segment(SEGMENTS[n % 3], n));
                    case FIELDS -> fields(n);
                    case NEIGHBOURS -> spelled(n % 5, n * 0x9E3779B97F4A7C15L);
                    case STRIPS ->
                        rising(most - LONG, most) + falling(least + 3 * LONG, least + 3) + longCounter(-LONG, LONG) +
                            wrapping(0, 5 * LONG, -1) + search(LARGE, LARGE[LONG - 2], -1) + carried();
                });
            }
            return digest;
        }
    }

    public static void main(String[] args) throws Throwable {
        Arrays.setAll(SHORT, i -> i * i * 31 + 5);
        Arrays.setAll(LARGE, i -> i * 7);
        for (int i = 0; i < 5000; i++) LIST.add(i);
        for (Family family : Family.values()) Hot.repeat(family, family == Family.STRIPS ? 6 : 60, family);
        // What the compiled code has ruled out.
        int most = Integer.MAX_VALUE;
        System.out.println(wrapping(most - 500, most, most + 500) + " " + unequal(most - 50, most + 50));
        System.out.println(testedLast(most, most + 71));
        try {
            inclusive(50, 60);
        } catch (ArrayIndexOutOfBoundsException e) {
            System.out.println(e.getMessage());
        }
        System.out.println(fields(LONG));
        for (int at : new int[] {5, 13, 23, -1, -19, most - 3}) System.out.println(spelled(at, -12345678901234L));
    }
}
