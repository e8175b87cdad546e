import static support.Hot.mix;

import support.Edges;
import support.Hot;
import support.Hot.Work;

/** Every conditional branch, as a branch and as a value, with NaN, the two zeros and overflowing differences. */
public class Comparisons {
    static int bits(boolean... conditions) {
        int bits = 0;
        for (boolean condition : conditions) bits = bits << 1 | (condition ? 1 : 0);
        return bits;
    }

    static long compare(int a, int b) {
        int plain = bits(a == b, a != b, a<b, a <= b, a> b, a >= b, a == 0, a != 0, a < 0, a <= 0, a > 0, a >= 0);
        int tempting = bits(a - b<0, a + 1> a, -a < 0, (a & b) == 0, a >= 0 && a < b, a + 5 < b + 5, a > 7 && a < 33,
                            a + Integer.MIN_VALUE < b + Integer.MIN_VALUE, (a & 0xff) < 128, a >>> 1 >= 0, a % 2 == 1);
        return mix(mix(mix(plain, tempting), a < b ? a : b), a < 0 ? -a : a);
    }

    static long compare(long a, long b) {
        int plain = bits(a == b, a != b, a<b, a <= b, a> b, a >= b, a == 0, a < 0, a > 0xffffffffL, a - b > 0);
        return mix(mix(plain, a > b ? a : b), (int)a == a);
    }

    static long compare(float a, float b) {
        int plain = bits(a == b, a != b, a<b, a <= b, a> b, a >= b, !(a < b), !(a >= b), a == a, a == 0, a > 0);
        return mix(mix(plain, a < b ? a : b), a <= 0 ? 0 - a : a);
    }

    static long compare(double a, double b) {
        int plain = bits(a == b, a != b, a<b, a <= b, a> b, a >= b, !(a > b), !(a <= b), a != a, a == 0, a < 0);
        return mix(mix(plain, a >= b ? a : b), a == 0 ? 0.0 : a);
    }

    static long compare(Object a, Object b) {
        return bits(a == b, a != b, a == null, b != null, (a == null ? b : a) == b);
    }

    static final Object[] OBJECTS = {null, "text", new Object(), new int[0], "text", Object.class};

    enum Kind implements Work {
        INT,
        LONG,
        FLOAT,
        DOUBLE,
        REFERENCE;

        long pair(int i, int j) {
            return switch (this) {
                case INT -> compare(Edges.INTS[i % Edges.INTS.length], Edges.INTS[j % Edges.INTS.length]);
                case LONG -> compare(Edges.LONGS[i % Edges.LONGS.length], Edges.LONGS[j % Edges.LONGS.length]);
                case FLOAT -> compare(Edges.FLOATS[i % Edges.FLOATS.length], Edges.FLOATS[j % Edges.FLOATS.length]);
                case DOUBLE -> compare(Edges.DOUBLES[i], Edges.DOUBLES[j]);
                case REFERENCE -> compare(OBJECTS[i % OBJECTS.length], OBJECTS[j % OBJECTS.length]);
            };
        }

        @Override
        public long run() {
            long digest = 0;
            for (int i = 0; i < Edges.DOUBLES.length; i++)
                for (int j = 0; j < Edges.DOUBLES.length; j++) digest = mix(digest, pair(i, j));
            return digest;
        }
    }

    public static void main(String[] args) throws Throwable { Hot.repeatEach(Kind.values(), 30); }
}
