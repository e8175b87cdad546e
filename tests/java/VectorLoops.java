// flags:
// flags: -XX:UseAVX=2
// flags: -XX:UseAVX=0
import static support.Show.show;

import java.util.Arrays;
import java.util.Random;

/** Loops that run on vectors, at every length and alignment, and with arrays that overlap. */
public class VectorLoops {
    static final int SIZE = 700;
    static final Random random = new Random(3);
    static final byte[] bytes = new byte[SIZE], moreBytes = new byte[SIZE];
    static final char[] chars = new char[SIZE];
    static final short[] shorts = new short[SIZE];
    static final int[] ints = new int[SIZE], moreInts = new int[SIZE];
    static final long[] longs = new long[SIZE];
    static final float[] floats = new float[SIZE];
    static final double[] doubles = new double[SIZE], moreDoubles = new double[SIZE];

    static void narrow(int from, int to, int salt) {
        for (int i = from; i < to; i++) bytes[i] = (byte)(bytes[i] + (moreBytes[i] ^ salt));
        for (int i = from; i < to; i++) shorts[i] = (short)(shorts[i] * 31 - chars[i]);
        for (int i = from; i < to; i++) chars[i] = (char)(bytes[i] & 0xff);
        for (int i = from; i < to; i++) moreBytes[i] = (byte)(shorts[i] >> 3);
    }

    static void wide(int from, int to, int salt) {
        for (int i = from; i <= to; i++) ints[i] = (ints[i] * 33 + salt) ^ (moreInts[i] >> salt) ^ -bytes[i];
        for (int i = from; i < to; i++) longs[i] = (longs[i] << 5 | longs[i] >>> salt) + ints[i];
        for (int i = from; i < to; i++) longs[i] = Long.rotateRight(longs[i] * 0x9e3779b97f4a7c15L, 7) >> 1;
    }

    static void floating(int from, int to, float share) {
        for (int i = from; i < to; i++) floats[i] = Math.abs(floats[i] * share - ints[i]) / 3;
        for (int i = from; i < to; i++) doubles[i] = Math.sqrt(floats[i]) + -moreDoubles[i] * shorts[i];
        for (int i = from; i < to; i++) floats[i] = (float)(doubles[i] + longs[i]);
    }

    static void shifted(int[] target, int[] source, int from, int to, int distance) {
        for (int i = from; i < to; i++) target[i] = source[i - 1] + source[i + 1];
        for (int i = from; i < to; i++) target[i + distance] = source[i] + 1;
        for (int i = from; i < to; i++) {
            target[i] = source[i + 2] * 3;
            source[i + 1] ^= target[i];
        }
    }

    static long counted(int[] source, int from, int to, int place) {
        long other = 5;
        for (int i = from; i < to; i++, other -= 3) ints[place++] = source[i] ^ 77;
        return other * place;
    }

    static long reduced(int from, int to) {
        int sum = 7, least = 1 << 30, mask = -1;
        long total = -3, greatest = -5;
        for (int i = from; i < to; i++) sum = sum + ints[i] * moreInts[i] - chars[i];
        for (int i = from; i < to; i++) least = Math.min(ints[i], least);
        for (int i = from; i < to; i++) mask &= ints[i] | moreInts[i] | bytes[i] | 0x7ffffff;
        for (int i = from; i < to; i++) total += ints[i];
        for (int i = from; i < to; i++) greatest = Math.max(greatest, longs[i]);
        for (int i = from; i < to; i++) sum += moreInts[i] = sum;
        return (sum + 3L * least + 5L * mask) ^ total ^ greatest;
    }

    public static void main(String[] arguments) {
        random.nextBytes(moreBytes);
        Arrays.setAll(moreDoubles, i -> random.nextGaussian());
        long sum = 0;
        for (int round = 0; round < 1500; round++) {
            int from = 1 + random.nextInt(70), to = random.nextInt(round % 3 == 0 ? 100 : SIZE - 40);
            for (int i = round % 16; i < SIZE; i += 16) moreInts[i] = random.nextInt();
            narrow(from, to, round);
            wide(from, to, round);
            floating(from, to, 1f / (round + 2));
            shifted(ints, round % 2 == 0 ? ints : moreInts, from, to, round % 23 - 1);
            sum = sum * 31 + reduced(from, to) + counted(round % 4 == 0 ? ints : moreInts, from, to, round % 37);
            if (round % 100 == 99)
                show("round " + round, sum, Arrays.deepHashCode(new Object[] {bytes, moreBytes, chars, shorts}),
                     Arrays.deepHashCode(new Object[] {ints, moreInts, longs}),
                     Arrays.deepHashCode(new Object[] {floats, doubles}));
        }
    }
}
