// flags:
// flags: -XX:UseAVX=2
// flags: -XX:UseAVX=0
import java.util.Arrays;
import java.util.Random;
import support.Hot;

/** Loops that run on vectors although they may leave early, throw, or sum floating values in order. */
public class LeavingLoops {
    static final int SIZE = 300;
    static final Random random = new Random(5);
    static final byte[] bytes = new byte[SIZE], target = new byte[SIZE];
    static final char[] chars = new char[SIZE];
    static final int[] ints = new int[SIZE], moreInts = new int[SIZE];
    static final long[] longs = new long[SIZE];
    static final float[] floats = new float[SIZE];
    static final double[] doubles = new double[SIZE], results = new double[SIZE];
    static String text;

    interface Loop {
        long run(int from, int to);
    }

    static long forward(int from, int to) {
        for (int i = from; i < to; i++)
            if (bytes[i] < 0) return i;
        return -1;
    }

    static long backward(int from, int to) {
        int i = to - 1;
        while (i >= from && (bytes[i] & 0xff) <= 32) i--;
        return i;
    }

    static long mirrored(int from, int to) {
        for (int i = from, j = to - 1; i < to; i++, j--)
            if (ints[i] != moreInts[j]) return i * 1000L + j;
        return -1;
    }

    static long severalWays(int from, int to) {
        for (int i = from; i <= to; i++) {
            if (chars[i] == '"') return i;
            if (longs[i] > 5 && chars[i] != 'b') return -i;
            if (!(floats[i] < 1e6f)) return i + 1000;
        }
        return 0;
    }

    static long letters(int from, int to) {
        String own = text;
        int i = from;
        while (i < to && own.charAt(i) != '"') i++;
        return i;
    }

    /** Its bound lies far beyond the array. */
    static long sentinel(int from, int to) {
        for (int i = from; i < Integer.MAX_VALUE - to; i++)
            if (ints[i] == 7) return i;
        return -1;
    }

    static long secondBound(byte[] source, int from, int to) {
        int i = from;
        for (; i < to + 100 && i < source.length; i++)
            if (source[i] < 0) break;
        return i;
    }

    static long copying(int from, int to) {
        int i = from;
        for (; i < to; i++) {
            char letter = chars[i];
            if (letter == '"') break;
            target[i] = (byte)(letter + to);
        }
        return i;
    }

    static long overlapping(int[] source, int[] copy, int from, int to) {
        int i = from;
        for (; i < to - 3 && source[i] < 40; i++) copy[i + 3] = source[i] + 1;
        return i;
    }

    static long summing(int from, int to) {
        long sum = 0;
        int greatest = -5;
        for (int i = from; i < to; i++) {
            if (bytes[i] < 0) break;
            sum += bytes[i] * i;
            greatest = Math.max(greatest, ints[i]);
        }
        return sum * 31 + greatest;
    }

    static long exactly(int from, int to) {
        for (int i = from; i < to; i++) target[i] = (byte)Math.addExact(ints[i], Integer.MAX_VALUE - 6);
        return 0;
    }

    static long ordered(int from, int to) {
        double sum = -0.0, product = 1, mixed = 0.25;
        float narrow = 0;
        for (int i = from; i < to; i++) sum += 1 / doubles[i];
        for (int i = to - 1; i >= from; i--) narrow -= floats[i] * bytes[i];
        for (int i = from; i < to; i++) {
            results[i] = doubles[i] / 3;
            product *= 1 + results[i] / 1e9;
            mixed = (mixed + doubles[i]) * 0.75 - ints[i];
        }
        return Hot.mix(Hot.mix(Hot.mix(Hot.mix(0, sum), narrow), product), mixed);
    }

    static long orderedSometimes(int from, int to) {
        double rare = -0.0, either = 0, running = 0, until = 0;
        for (int i = from; i < to; i++) {
            if (bytes[i] < 12) rare += doubles[i] / 7;
        }
        for (int i = from; i < to; i++) {
            if (bytes[i] > 20)
                either += Math.sqrt(Math.abs(doubles[i]));
            else
                either -= floats[i];
        }
        for (int i = from; i < to; i++) results[i] = running += doubles[i] / 9;
        for (int i = from; i < to && bytes[i] >= 0; i++) until += doubles[i] / bytes[i];
        return Hot.mix(Hot.mix(Hot.mix(Hot.mix(0, rare), either), running), until);
    }

    static void fill(int round) {
        for (int i = 0; i < SIZE; i++) {
            bytes[i] = (byte)(10 + (round & 2) + random.nextInt(20));
            chars[i] = 'b';
            longs[i] = random.nextInt(10);
            ints[i] = moreInts[i] = 3;
            doubles[i] = Math.scalb(random.nextDouble() - 0.5, random.nextInt(30));
            floats[i] = random.nextFloat() * 1000;
        }
        for (int marks = round % 3; marks > 0; marks--) {
            bytes[random.nextInt(SIZE)] = -1;
            chars[random.nextInt(SIZE)] = round % 2 == 0 ? '"' : round < 1500 ? 'c' : '\u2222';
            ints[random.nextInt(SIZE)] = 7;
            floats[random.nextInt(SIZE)] = round % 5 == 0 ? Float.NaN : -0f;
        }
        if (round < 2000) ints[SIZE - 1] = 7;
        text = new String(chars);
    }

    public static void main(String[] arguments) {
        Loop second = (from, to) -> secondBound(Arrays.copyOf(bytes, SIZE - (to & 15)), from, to);
        Loop overlap = (from, to) -> overlapping(moreInts, to % 2 == 0 ? moreInts : new int[SIZE], from, to);
        Loop[] loops = {LeavingLoops::forward,
                        LeavingLoops::backward,
                        LeavingLoops::mirrored,
                        LeavingLoops::severalWays,
                        LeavingLoops::letters,
                        LeavingLoops::sentinel,
                        second,
                        LeavingLoops::copying,
                        overlap,
                        LeavingLoops::summing,
                        LeavingLoops::exactly,
                        LeavingLoops::ordered,
                        LeavingLoops::orderedSometimes};
        long[] digests = new long[loops.length];
        for (int round = 0; round < 3000; round++) {
            fill(round);
            int from = random.nextInt(40), to = round % 4 == 0 ? from + random.nextInt(70)
                                                               : SIZE - 1 - random.nextInt(70);
            if (round > 2400 && round % 7 == 0) to += 60;
            if (round > 2700 && round % 11 == 0) from -= 20;
            for (int i = 0; i < loops.length; i++) {
                try {
                    digests[i] = Hot.mix(digests[i], loops[i].run(from, to));
                } catch (IndexOutOfBoundsException | ArithmeticException e) {
                    digests[i] = Hot.mix(digests[i], e.getClass().getName());
                }
            }
            digests[0] += Arrays.hashCode(target) + 3L * Arrays.hashCode(moreInts) + 5L * Arrays.hashCode(results);
        }
        System.out.println(Arrays.toString(digests));
    }
}
