import static support.Hot.mix;
import static support.Show.show;

import support.Edges;
import support.Hot;
import support.Hot.Work;

/** Making, reading and writing arrays of every kind, with each check that can fail. */
public class ArrayAccess {
    static long primitives(int length, int index, int value) {
        boolean[] booleans = new boolean[length];
        byte[] bytes = new byte[length];
        char[] chars = new char[length];
        short[] shorts = new short[length];
        int[] ints = new int[length];
        long[] longs = new long[length];
        float[] floats = new float[length];
        double[] doubles = new double[length];
        booleans[index] = value < 0;
        bytes[index] = (byte)value;
        chars[index] = (char)value;
        shorts[index] = (short)value;
        ints[index] = value;
        longs[index] = (long)value * value;
        floats[index] = value;
        doubles[index] = value / 3.0;
        long digest = bytes[index]++ + (chars[index] -= (char)3) + shorts[index]-- + (longs[index] <<= 3);
        for (int i = 0; i < length; i++) {
            digest = mix(mix(digest, booleans[i]), bytes[i] + chars[i] + shorts[i] + ints[i] + longs[i]);
            digest = mix(digest, floats[i] + doubles[i]);
        }
        return digest;
    }

    static long shapes(int a, int b, int c) {
        long[][][] full = new long[a][b][c];
        String[][][] partial = new String[a][b][];
        if (a == 0 || b == 0) return full.length;
        return mix(mix(full[a - 1][b - 1].length, partial[0][0] == null), full[0] == full[a - 1]);
    }

    static final Object[][] TARGETS = {new Object[1],    new String[1], new Comparable<?>[1],
                                       new Number[1],    new int[1][],  new Object[1][],
                                       new Cloneable[1], new String[0], null};
    static final Object[] VALUES = {null, "text", 1, new int[0], new long[0], new String[0], new Object()};

    static long store(Object[] target, Object value) {
        target[0] = value;
        return target[0] == value ? 1 : 0;
    }

    enum Part implements Work {
        PRIMITIVES,
        SHAPES,
        STORES;

        long one(int i) {
            return switch (this) {
                case PRIMITIVES -> primitives(i % 11 - 1, i % 7 - 1, Edges.INTS[i % Edges.INTS.length]);
                case SHAPES -> shapes(i % 4 - 1, i / 4 % 4 - 1, i / 16 % 4 - 1);
                case STORES -> store(TARGETS[i % TARGETS.length], VALUES[i % VALUES.length]);
            };
        }

        @Override
        public long run() {
            long digest = 0;
            for (int i = 0; i < 77; i++) {
                try {
                    digest = mix(digest, one(i));
                } catch (RuntimeException e) {
                    digest = mix(digest, e.getClass().getName());
                }
            }
            return digest;
        }
    }

    public static void main(String[] args) throws Throwable {
        Hot.repeatEach(Part.values(), 200);
        for (Object[] target : TARGETS)
            if (target != null) show(target.getClass().getName(), target.clone().getClass().getSuperclass());
    }
}
