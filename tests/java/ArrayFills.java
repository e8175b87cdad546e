import static support.Hot.mix;

import java.util.Arrays;
import support.Hot;

/** Arrays.fill and small arrays of arrays, with their failures. */
public class ArrayFills {
    static final Object[] old = new Object[3000];
    static Object kept;

    static long references(int round) {
        long digest = 0;
        Object[] array = round % 2 == 0 ? new Object[70] : new CharSequence[70];
        Arrays.fill(array, "all");
        int from = round % 13, to = from + round % 57;
        Arrays.fill(array, from, to, round % 5 == 0 ? null : "some");
        for (Object each : array) digest = mix(digest, (String)each);
        // Only the old array keeps this value through the collections that follow.
        digest = mix(digest, String.valueOf(old[1000 + round % 900]));
        Arrays.fill(old, 1000 - round % 700, 2000, Integer.toString(round));
        kept = new byte[4000];
        return digest;
    }

    static long failing(Object[] array, int from, int to, Object value) {
        try {
            Arrays.fill(array, from, to, value);
            Arrays.fill(array, value);
            return 1;
        } catch (RuntimeException e) {
            return mix(e.getClass().getName().hashCode(), Arrays.toString(array));
        }
    }

    static long primitives(int length, int value) {
        int[] ints = new int[length + 4];
        byte[] bytes = new byte[length + 4];
        double[] doubles = new double[length];
        Arrays.fill(ints, 1, length + 1, value);
        Arrays.fill(bytes, 3, length + 3, (byte)value);
        Arrays.fill(doubles, value);
        return mix(mix(Arrays.hashCode(ints), Arrays.hashCode(bytes)), Arrays.hashCode(doubles));
    }

    static long nests(int length, int value) {
        int[][] local = new int[2][3];
        local[value & 1][2] = value;
        long[][] removed = new long[2][2];
        removed[1][0] = value;
        String[][][] open = new String[2][2][];
        kept = open;
        byte[][][] deep = new byte[2][3][length];
        if (length > 0) deep[1][2][length - 1] = 7;
        long digest = mix(Arrays.deepHashCode(deep), Arrays.deepHashCode(open));
        digest = mix(digest, deep[0].getClass().getName() + open[1].getClass().getName());
        return mix(mix(digest, deep[0][0] == deep[0][1]),
                   local[0][2] + 3L * local[1][2] + removed[1][0] + removed[0][0]);
    }

    static long negative(int length) {
        long digest = 0;
        try {
            digest += new int[length].length;
        } catch (NegativeArraySizeException e) {
            digest = mix(digest, e.getMessage());
        }
        try {
            digest += new String[length].length;
        } catch (NegativeArraySizeException e) {
            digest = mix(digest, e.getMessage());
        }
        try {
            digest += new int[2][length][1].length;
        } catch (NegativeArraySizeException e) {
            digest = mix(digest, e.getMessage());
        }
        try {
            digest += new int[2][length].length;
        } catch (NegativeArraySizeException e) {
            digest = mix(digest, e.getMessage());
        }
        try {
            digest += new int[0][length].length;
        } catch (NegativeArraySizeException e) {
            digest = mix(digest, e.getMessage());
        }
        return digest;
    }

    public static void main(String[] arguments) {
        long[] digests = new long[5];
        for (int round = 0; round < Hot.CALLS; round++) {
            boolean fails = round > Hot.CALLS * 3 / 4;
            digests[0] = mix(digests[0], references(round));
            digests[1] = mix(digests[1], !fails ? failing(new String[9], 2, 7, "fits")
                                                : failing(round % 11 == 0 ? null : new String[9], round % 5 - 1,
                                                          round % 12, round % 3 == 0 ? round : "fits"));
            digests[2] = mix(digests[2], primitives(fails ? round % 300 : round % 7, round));
            digests[3] = mix(digests[3], nests(round % 4, round));
            digests[4] = mix(digests[4], negative(fails ? round % 5 - 2 : round % 5));
        }
        System.out.println(Arrays.toString(digests));
    }
}
