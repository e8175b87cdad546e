import static support.Hot.mix;
import static support.Show.show;

import java.util.Arrays;
import support.Hot;

/** Loops that tempt a compiler to drop or hoist a bounds check. Each must fail at the right turn, and no earlier. */
public class RangeChecks {
    static void upward(int[] a, int from, int to) {
        for (int i = from; i < to; i++) a[i] += i;
    }

    static void inclusive(int[] a, int from, int to) {
        for (int i = from; i <= to; i++) a[i]++;
    }

    static void downward(int[] a, int from, int to) {
        for (int i = to - 1; i >= from; i--) a[i] += 3;
    }

    static void offset(int[] a, int from, int to) {
        for (int i = 0; i < a.length; i++) a[i + from] += a[i] + to;
    }

    static void strided(int[] a, int from, int to) {
        for (int i = 1; i < a.length; i += to | 1) a[i] += from;
    }

    static void scaled(int[] a, int from, int to) {
        for (int i = from; i < to; i++) a[i * 2 + 1] = i;
    }

    static void guarded(int[] a, int from, int to) {
        for (int i = -2; i < 20; i++)
            if (i >= from && i < to) a[i]--;
    }

    static void masked(int[] a, int from, int to) {
        a[from & a.length - 1]++;
        a[to % a.length]++;
        a[Math.abs(from) % a.length]++;
        a[(byte)to]++;
    }

    static void summed(int[] a, int from, int to) {
        if (from >= 0 && from + 2 < a.length) a[from + 1] = a[from + 2] + a[from] + 1;
        if (to - 1 >= 0) a[to - 1] = 9;
    }

    static void switched(int[] a, int from, int to) {
        int[] current = a;
        for (int i = 0; i < a.length; i++) {
            current[i] += to;
            if (i == from) current = new int[8];
        }
    }

    static void unequal(int[] a, int from, int to) {
        for (int i = from; i != to; i += 2) a[i] = 1;
    }

    static long run(int loop, int length, int from, int to) {
        int[] a = length < 0 ? null : new int[length];
        long digest = 0;
        try {
            switch (loop) {
            case 0 -> upward(a, from, to);
            case 1 -> inclusive(a, from, to);
            case 2 -> downward(a, from, to);
            case 3 -> offset(a, from, to);
            case 4 -> strided(a, from, to);
            case 5 -> scaled(a, from, to);
            case 6 -> guarded(a, from, to);
            case 7 -> masked(a, from, to);
            case 8 -> summed(a, from, to);
            case 9 -> switched(a, from, to);
            default -> unequal(a, from, to);
            }
        } catch (NullPointerException e) {
            digest = -1;
        } catch (RuntimeException e) {
            digest = mix(0, e.getMessage());
        }
        return mix(digest, Arrays.hashCode(a));
    }

    public static void main(String[] args) {
        int[] bounds = {0, 1, 6, 15, 16, 17, -1, 1 << 30, Integer.MAX_VALUE - 1, Integer.MAX_VALUE, Integer.MIN_VALUE};
        for (int loop = 0; loop <= 10; loop++) {
            long digest = 0;
            for (int i = 0; i < Hot.CALLS / 2; i++) digest += run(loop, 16, 0, 6);
            for (int length : new int[] {16, 1, 0, -1})
                for (int from : bounds)
                    for (int to : bounds) digest = mix(digest, run(loop, length, from, to));
            show("loop " + loop, digest);
        }
    }
}
