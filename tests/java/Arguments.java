import static support.Hot.mix;
import static support.Show.show;

import support.Hot;

/** More arguments of each kind than there are registers, permuted, through every kind of call and a collection. */
public class Arguments {
    interface Wide {
        double take(int a, double b, long c, float d, String e, byte f, double g, long h, float i, int[] j, char k,
                    double l, float m, short n, double o, String p, float q, long r, double s, boolean t, float u);
    }

    static class Sink implements Wide {
        @Override
        public double take(int a, double b, long c, float d, String e, byte f, double g, long h, float i, int[] j,
                           char k, double l, float m, short n, double o, String p, float q, long r, double s, boolean t,
                           float u) {
            if (a % 5000 == 4999) System.gc();
            long digest = mix(mix(mix(mix(mix(mix(mix(a, b), c), d), e), f), g), h);
            digest = mix(mix(mix(mix(mix(mix(mix(digest, i), j[0]), k), l), m), n), o);
            return mix(mix(mix(mix(mix(mix(digest, p), q), r), s), t), u) >> 12;
        }
    }

    /** Passes each argument on in the place of another, which makes cycles of moves. */
    static class Rotator extends Sink {
        @Override
        public synchronized double take(int a, double b, long c, float d, String e, byte f, double g, long h, float i,
                                        int[] j, char k, double l, float m, short n, double o, String p, float q,
                                        long r, double s, boolean t, float u) {
            return super.take(a, g, h, i, p, (byte)n, l, r, m, j, k, o, q, f, s, e, u, c, b, !t, d) + e.length() + j[0];
        }
    }

    static class Swapper implements Wide {
        final Wide next;

        Swapper(Wide next) { this.next = next; }

        @Override
        public double take(int a, double b, long c, float d, String e, byte f, double g, long h, float i, int[] j,
                           char k, double l, float m, short n, double o, String p, float q, long r, double s, boolean t,
                           float u) {
            return s - next.take(a, s, r, u, p, f, o, h, q, j, k, l, m, n, g, e, i, c, b, t, d);
        }
    }

    static long integers(int depth, long a, int b, long c, int d, long e, int f, long g, int h, long i, int j) {
        if (depth == 0) return mix(mix(mix(mix(mix(mix(mix(mix(mix(a, b), c), d), e), f), g), h), i), j);
        return integers(depth - 1, c, j, e, b, g, d, i, f, a, h) + a - j;
    }

    static String references(int depth, String a, String b, String c, String d, String e, String f, String g,
                             String h) {
        return depth == 0 ? a + b + c + d + e + f + g + h : references(depth - 1, h, a, b, c, d, e, g, f);
    }

    public static void main(String[] args) {
        Wide[] targets = {new Sink(), new Rotator(), new Swapper(new Rotator()), new Swapper(new Swapper(new Sink()))};
        long mixed = 0, whole = 0, texts = 0;
        for (int n = 0; n < Hot.CALLS; n++) {
            double result = targets[n % 7 % 4].take(
                n, n + 0.5, -n * 0x100000001L, n / 3f, "e" + n, (byte)n, -0.0, Long.MIN_VALUE + n, -1.5f, new int[] {n},
                (char)-n, 1e300, Float.MAX_VALUE, (short)-n, n * 1e-9, "p" + n, 7f, 1L << n, -n, n % 3 == 0, n);
            mixed = mix(mixed, result);
            whole = mix(whole, integers(n % 6, 1L << 40, -2, 3, -4, n, 6, -7, 8, Long.MAX_VALUE, -n));
            texts = mix(texts, references(n % 9, "a", "b", "c", "d", "e", "f", "g", null));
        }
        show("digests", mixed, whole, texts);
    }
}
