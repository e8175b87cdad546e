// flags:
// flags: -XX:UseAVX=2
import java.util.Arrays;
import java.util.Random;
import support.Hot;

/** Loops that read what the last trip wrote, or that keep an index in range by a test of their counter. */
public class Recurrences {
    static final int SIZE = 120;

    static void sums(int[] sums, int[] terms, int[] other, int from, int to) {
        for (int i = from; i < to; i++) {
            sums[i] = sums[i - 1] + terms[i];
            other[i] = sums[i] ^ 5;
        }
    }

    static void narrow(byte[] bytes, char[] chars, int from, int to) {
        for (int i = from; i < to; i++) bytes[i] = (byte)(bytes[i - 1] / 3 + 7 * i);
        for (int i = to - 2; i >= from; i--) chars[i] = (char)((chars[i + 1] >> 2) - bytes[i] * 999);
    }

    static void filter(double[] values, int row, int count) {
        for (int i = 0; i < count; i++) {
            values[row + i + 1] = i * 0.1;
            values[row + i + 1] += values[row + i] * 0.9;
        }
        for (int i = 1; i < count; i++) values[row + i] = values[row + i - 1] / 3 + i;
    }

    /** The carried element is part of another index. */
    static void chained(int[] steps, long[] totals, int from, int to) {
        for (int i = from; i < to - 8; i++) {
            int step = steps[i - 1] & 3;
            steps[i] = step * 5 + i / 3;
            totals[i + step] = totals[i + step - 1] + i;
        }
    }

    static void edges(int[] source, int[] target, int from, int to, int weight) {
        for (int i = from; i < to; i++) {
            int sum = source[i];
            if (i > 0) sum += source[i - 1];
            if (i + 1 < to) sum -= source[i + 1];
            if (weight <= i) sum ^= source[i - weight];
            target[i] = sum;
        }
        for (int i = to - 1; i >= from; i--) {
            if (i != 0) target[i] += source[i - 1];
            if (i < weight + 60) target[i] += source[i + 30];
        }
    }

    static long attempt(Runnable work) {
        try {
            work.run();
            return 1;
        } catch (ArrayIndexOutOfBoundsException e) {
            return 2;
        }
    }

    public static void main(String[] arguments) {
        Random random = new Random(2);
        int[] ints = new int[SIZE], more = new int[SIZE], terms = random.ints(SIZE).toArray();
        byte[] bytes = new byte[SIZE];
        char[] chars = new char[SIZE];
        long[] longs = new long[SIZE];
        double[] doubles = new double[SIZE];
        long digest = 0;
        for (int round = 0; round < 6000; round++) {
            boolean isLate = round > 5000;
            int from = random.nextInt(5) + (isLate ? -1 : 1), to = SIZE - random.nextInt(9) + (round > 5500 ? 3 : 0);
            int weight = random.nextInt(30) + (round > 5200 ? 5 : 0);
            int[] other = round > 4000 && round % 3 == 0 ? ints : more;
            digest = Hot.mix(digest, attempt(() -> sums(ints, terms, other, from, to)));
            digest = Hot.mix(Hot.mix(digest, Arrays.hashCode(ints)), Arrays.hashCode(more));
            digest = Hot.mix(digest, attempt(() -> narrow(bytes, chars, from, to)));
            digest = Hot.mix(digest, attempt(() -> filter(doubles, from, to - 8)));
            digest = Hot.mix(digest, attempt(() -> chained(ints, longs, from, to)));
            digest = Hot.mix(digest, attempt(() -> edges(terms, more, from - 1, to, weight)));
            digest = Hot.mix(Hot.mix(digest, Arrays.hashCode(chars)), Arrays.hashCode(doubles));
            digest = Hot.mix(Hot.mix(digest, Arrays.hashCode(longs)), Arrays.hashCode(more));
        }
        System.out.println(digest);
    }
}
