// flags:
// flags: -XX:UseAVX=2
// flags: -XX:UseAVX=0
import static java.lang.foreign.ValueLayout.*;
import static support.Show.show;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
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
    static final float[] floats = new float[SIZE], odd = new float[SIZE];
    static final MemorySegment segment = Arena.global().allocate(4 * SIZE);
    static final ByteBuffer buffer = ByteBuffer.allocate(4 * SIZE);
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

    static long branching(int from, int to, int salt) {
        int count = 0, greatest = -9, product = 1;
        long sum = 0, least = 4;
        for (int i = from; i < to; i++) {
            int value = moreInts[i];
            if (value > salt) count++;
            if (value > greatest) greatest = value;
            if ((value & 3) == 0)
                sum -= value;
            else if (value < 0)
                sum += bytes[i];
            least = Math.min(least, longs[i]);
            product *= value | 1;
        }
        for (int i = from; i < to; i++) {
            byte letter = moreBytes[i];
            bytes[i] = letter >= 'A' && letter <= 'Z' ? (byte)(letter + 32) : letter;
        }
        for (int i = from; i < to; i++)
            if (moreInts[i] < salt) ints[i] = moreInts[i] >>> ints[i];
        for (int i = from; i < to; i++)
            if ((moreBytes[i] & 0xff) > 200) moreBytes[i] -= (byte)(salt + i);
        for (int i = from; i < to; i++) chars[i] = (char)Math.max(chars[i] >> 1, shorts[i] & 0xffff);
        for (int i = from; i < to; i++)
            shorts[i] = (short)(chars[i] > 40_000 ? shorts[i] >>> 3 : (moreBytes[i] & 0xff) >> 2);
        for (int i = from; i < to; i++) doubles[i] = !(odd[i] <= 0.25f) ? moreDoubles[i] : (salt & 1) == 0 ? 1 : -0.0;
        return count + 3L * greatest + 5L * product + 7 * sum + least;
    }

    static long converted(int from, int to) {
        float least = 3;
        double greatest = -0.0;
        for (int i = from; i < to; i++)
            ints[i] = (int)odd[i] + Long.bitCount(longs[i]) + Integer.numberOfLeadingZeros(ints[i]);
        for (int i = from; i < to; i++)
            longs[i] += (long)(moreDoubles[i] * 1e19) + (int)Math.floor(moreDoubles[i] * 3e9);
        for (int i = from; i < to; i++) floats[i] = Math.fma(Math.min(odd[i], 0f), 2, Math.max(-0f, odd[i + 1]));
        for (int i = from; i < to; i++) doubles[i] = Math.min(Math.max((double)odd[i], 0), 1) * Math.min(-0f, odd[i]);
        for (int i = from; i < to; i++) least = Math.min(least, odd[i]);
        for (int i = from; i < to; i++) greatest = Math.max(moreDoubles[i], greatest);
        return Float.floatToIntBits(least) + Double.doubleToLongBits(greatest) + Arrays.hashCode(floats) +
            Arrays.hashCode(doubles);
    }

    static void backward(int[] target, int[] source, int from, int to, int distance) {
        for (int i = to; i >= from; i--) target[i + distance] = source[i] * 3 + i;
        for (int i = from; i < to; i++) target[i] = source[SIZE - 1 - i] - 7 * i;
        for (int i = to; i > from; i--) bytes[i] = (byte)(moreBytes[to - i] + bytes[i - 1]);
        for (int i = to; i > from; i--) longs[i] += shorts[i];
    }

    static void stepping(int[] target, int[] source, int from, int to) {
        for (int i = from; i < to; i += 2) {
            target[i] = source[i] + 1;
            target[i + 1] = source[i + 1] + 1;
        }
        for (int i = from; i < to; i += 2) {
            floats[i] = odd[i] * 2;
            floats[i + 1] = odd[i + 1] * 3;
        }
        for (int i = from; i < to; i += 4) {
            bytes[i] ^= moreBytes[i];
            bytes[i + 1] ^= moreBytes[i + 1];
            bytes[i + 2] ^= moreBytes[i + 2];
            bytes[i + 3] ^= moreBytes[i + 3];
        }
    }

    static long reducedInSteps(int from, int to) {
        int sum = 3, least = 1 << 30, bits = 0, uneven = 0, first = 0, second = 0, doubled = 1;
        long total = 0;
        for (int i = from; i < to; i += 4) sum += ints[i] + ints[i + 1] + ints[i + 2] + ints[i + 3];
        for (int i = from; i < to; i += 2) {
            total += (long)ints[i] * moreInts[i] + chars[i];
            total += (long)ints[i + 1] * moreInts[i + 1] + chars[i + 1];
        }
        for (int i = from; i < to; i += 2) least = Math.min(Math.min(ints[i], least), ints[i + 1]);
        for (int i = from; i < to; i += 4) bits ^= bytes[i] ^ bytes[i + 1] ^ bytes[i + 2] ^ bytes[i + 3] ^ from;
        for (int i = from; i < to; i += 2) uneven += ints[i] + ints[i + 1] * 3;
        for (int i = from; i < to; i += 2) uneven += ints[i] + ints[i + 1] + ints[i];
        for (int i = from; i < to; i += 2) uneven += (ints[i] ^ i) + (ints[i + 1] ^ i);
        for (int i = from; i < to; i += 2) doubled += ints[i] + ints[i + 1] + doubled;
        for (int i = from; i < to; i += 2) {
            first += ints[i];
            second += ints[i + 1];
        }
        return Arrays.hashCode(new long[] {sum, least, bits, uneven, first, second, doubled, total});
    }

    static void raw(int from, int to, int distance) {
        MemorySegment shifted = segment.asSlice(distance + 1);
        for (long i = from; i < to; i++)
            shifted.setAtIndex(JAVA_INT_UNALIGNED, i, segment.getAtIndex(JAVA_INT_UNALIGNED, i + 2) * 3 + 1);
        for (int i = from; i < to; i++)
            segment.set(JAVA_SHORT_UNALIGNED, 2L * i, (short)(segment.get(JAVA_BYTE, i) + ints[i]));
        for (int i = from; i < to; i++) buffer.putInt(4 * i + distance, moreInts[i]);
        for (int i = from; i < to; i++) moreBytes[i] ^= (byte)buffer.getShort(2 * i);
    }

    public static void main(String[] arguments) {
        random.nextBytes(moreBytes);
        Arrays.setAll(moreDoubles, i -> random.nextGaussian());
        float[] extremes = {0f, -0f, 3e9f, -3e9f, 1 / 0f};
        for (int i = 0; i < SIZE; i++)
            odd[i] = i == 600 ? Float.NaN : i % 9 == 0 ? extremes[i % 5] : (float)moreDoubles[i];
        long sum = 0;
        for (int round = 0; round < 1500; round++) {
            int from = 1 + random.nextInt(70), to = random.nextInt(round % 3 == 0 ? 100 : SIZE - 40);
            for (int i = round % 16; i < SIZE; i += 16) moreInts[i] = random.nextInt();
            narrow(from, to, round);
            wide(from, to, round);
            floating(from, to, 1f / (round + 2));
            shifted(ints, round % 2 == 0 ? ints : moreInts, from, to, round % 23 - 1);
            sum = sum * 31 + reduced(from, to) + counted(round % 4 == 0 ? ints : moreInts, from, to, round % 37);
            sum = sum * 31 + branching(from, to, round) + converted(from, to) + reducedInSteps(from, to);
            backward(ints, round % 2 == 0 ? ints : moreInts, from, to, round % 23 - 1);
            stepping(ints, round % 2 == 0 ? ints : moreInts, from, to);
            raw(from, to, round % 29);
            sum += Arrays.hashCode(ints) + Arrays.hashCode(bytes) + segment.asByteBuffer().hashCode() +
                   Arrays.hashCode(floats);
            if (round % 100 == 99)
                show("round " + round, sum, Arrays.deepHashCode(new Object[] {bytes, moreBytes, chars, shorts}),
                     Arrays.deepHashCode(new Object[] {ints, moreInts, longs}),
                     Arrays.deepHashCode(new Object[] {floats, doubles}));
        }
    }
}
