import java.util.Arrays;
import support.Hot;

/** Stores to adjacent elements, which may be joined, in straight code and in loops that run off either end. */
public class WideStores {
    static final int SIZE = 300;
    static final byte[] bytes = new byte[SIZE];
    static final char[] chars = new char[SIZE];
    static final short[] shorts = new short[SIZE];
    static final int[] ints = new int[SIZE];

    static void parts(int i, long value) {
        shorts[i - 1] = (short)value;
        shorts[i] = (short)(value >> 16);
        shorts[i + 1] = (short)(value >>> 32);
        shorts[i + 2] = (short)(value >> 48);
        ints[i + 1] = (int)(value >> 32);
        ints[i] = (int)value;
        chars[i] = (char)((int)value >> 16);
        chars[i + 1] = (char)value;
        chars[i + 2] = (char)((int)value >> 8);
        chars[i + 3] = (char)((int)value >> 24);
        ints[i + 4] = (int)value & 0x7fffffff;
        ints[i + 5] = (int)(value >> 32);
        shorts[2] = -2;
        shorts[3] = 3;
    }

    static void copies(int i, int j) {
        byte first = bytes[i], second = bytes[i + 1];
        bytes[j] = first;
        bytes[j + 1] = second;
        int high = ints[i], low = ints[i - 1];
        ints[j + 1] = high;
        ints[j] = low;
        char one = chars[i], other = chars[i + 1];
        chars[j] = other;
        chars[j + 1] = one;
        short before = shorts[i];
        shorts[j] = (short)j;
        short after = shorts[i + 1];
        shorts[7] = before;
        shorts[8] = after;
    }

    static void patterns(int from, int to) {
        for (int i = from; i < to; i += 4) {
            bytes[i] = 1;
            bytes[i + 1] = -2;
            bytes[i + 2] = 3;
            bytes[i + 3] = -4;
        }
        for (int i = from; i < to; i += 4) {
            ints[i] = -1;
            ints[i + 1] = 2;
            ints[i + 2] = -1;
            ints[i + 3] = 2;
        }
        for (int i = to; i > from; i -= 2) {
            chars[i - 2] = '\r';
            chars[i - 3] = '\uffee';
        }
    }

    static void spelled(int from, int to) {
        for (int i = from; i < to; i++) {
            int value = ints[i] * i;
            shorts[2 * i] = (short)value;
            shorts[2 * i + 1] = (short)(value >> 16);
        }
        for (int i = from; i < to; i++) {
            short value = shorts[i];
            bytes[2 * i] = (byte)(value >> 8);
            bytes[2 * i + 1] = (byte)value;
        }
    }

    public static void main(String[] arguments) {
        long digest = 0;
        for (int n = 0; n < 3000; n++) {
            int slack = n > 2900 ? 12 : 0, from = n % 17 + 3 - slack / 2, to = SIZE - 4 - n % 61 + slack;
            try {
                for (int i = 0; i < 8; i++) parts(5 + (n * 8 + i) % (SIZE - 10 + slack), digest + i);
                for (int i = 0; i < 8; i++) copies(5 + (n + i) % (SIZE - 10), 3 + (n + 3 * i / 2) % (SIZE - 10));
                digest = Hot.mix(digest, Arrays.hashCode(shorts) + Arrays.hashCode(ints));
                if (n % 2 == 0) patterns(from, to);
                if (n % 2 == 1) spelled(from, to / 2);
            } catch (ArrayIndexOutOfBoundsException e) {
                digest++;
            }
            digest = Hot.mix(digest, Arrays.hashCode(bytes) + 31L * Arrays.hashCode(chars));
            digest = Hot.mix(digest, Arrays.hashCode(shorts) + 31L * Arrays.hashCode(ints));
        }
        System.out.println(digest);
    }
}
