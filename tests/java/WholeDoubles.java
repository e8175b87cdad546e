import static support.Hot.mix;

import support.Hot;

/** Doubles that come from integers, as in languages that have no other numbers. */
public class WholeDoubles {
    static final long[] CENTRES = {0,        21,       -21,       Integer.MAX_VALUE, Integer.MIN_VALUE,
                                   1L << 32, 1L << 53, -1L << 53, 1L << 60,          Long.MIN_VALUE};

    static long relations(double x, double y) {
        return (x < y ? 1 : 0) | (x <= y ? 2 : 0) | (x == y ? 4 : 0) | (x != y ? 8 : 0) | (x > y ? 16 : 0) |
            (!(x >= y) ? 32 : 0);
    }

    static long single(long value) {
        double wide = value, narrow = (int)value;
        long digest = mix(mix(mix(0, (int)wide), (long)wide), (int)wide == wide);
        digest = mix(mix(mix(digest, (long)narrow), relations(wide, wide)), relations(wide, 21));
        digest = mix(mix(mix(digest, relations(wide, -0.0)), relations(wide, 0x1p53)), relations(wide, 0.5));
        digest = mix(mix(mix(mix(digest, narrow % 7), narrow % 1), narrow % -7), narrow % 0);
        digest = mix(mix(mix(digest, narrow % 8), wide % 7), (double)(value >> 11) % 3);
        return mix(mix(mix(digest, (double)(char)value % 7), narrow % 2.5), (int)(narrow % 3));
    }

    static long pair(long first, long second) {
        long digest = mix(relations(first, second), relations(first, (int)second));
        digest = mix(mix(digest, relations(first >> 20, second)), relations((int)(first >> 40), second));
        return mix(digest, relations(Math.max(0, Math.min(first, 1L << 53)), second));
    }

    static long all() {
        long digest = 0;
        for (long centre : CENTRES)
            for (long value = centre - 2; value != centre + 3; value++) {
                digest = mix(digest, single(value));
                for (long other : CENTRES) digest = mix(mix(digest, pair(value, other)), pair(value, other + 1));
            }
        return digest;
    }

    public static void main(String[] args) throws Throwable { Hot.repeat("all", 600, WholeDoubles::all); }
}
