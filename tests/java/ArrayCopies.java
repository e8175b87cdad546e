import static support.Hot.mix;
import static support.Show.show;

import java.util.Arrays;
import support.Hot;

/** System.arraycopy, clone and copyOf: overlap in both directions, every width, and copies that fail half-way. */
public class ArrayCopies {
    static final int LENGTH = 80;

    static long overlapping(int from, int to, int count) {
        byte[] bytes = new byte[LENGTH];
        char[] chars = new char[LENGTH];
        int[] ints = new int[LENGTH];
        double[] doubles = new double[LENGTH];
        Integer[] boxes = new Integer[LENGTH];
        for (int i = 0; i < LENGTH; i++) doubles[i] = boxes[i] = ints[i] = chars[i] = (char)(bytes[i] = (byte)i);
        System.arraycopy(bytes, from, bytes, to, count);
        System.arraycopy(chars, from, chars, to, count);
        System.arraycopy(ints, from, ints, to, count);
        System.arraycopy(doubles, from, doubles, to, count);
        System.arraycopy(boxes, from, boxes, to, count);
        long digest = mix(mix(Arrays.hashCode(bytes), Arrays.hashCode(chars)), Arrays.hashCode(ints.clone()));
        return mix(mix(digest, Arrays.hashCode(doubles)),
                   Arrays.hashCode(Arrays.copyOfRange(boxes, to, LENGTH + from)));
    }

    static String copy(Object source, int from, Object target, int to, int count) {
        try {
            System.arraycopy(source, from, target, to, count);
            return "copied";
        } catch (NullPointerException e) {
            return "null";
        } catch (RuntimeException e) {
            return e.toString();
        }
    }

    static Number[] narrowed(Object[] source, int length) { return Arrays.copyOf(source, length, Number[].class); }

    public static void main(String[] args) {
        long digest = 0;
        for (int count = 0; count <= 70; count++)
            for (int shift = 0; shift < 10; shift++)
                digest = mix(digest, overlapping(shift, 9 - shift + count % 2, count));
        show("overlapping", digest);

        int[] ints = new int[4];
        Object[] mixed = {1, 2.0, null, "text", 5};
        for (int i = 0; i < Hot.CALLS; i++) {
            digest += copy(ints, 0, ints, 1, i & 3).length() + copy(mixed, 0, new Number[3], 0, 3).length();
            digest += narrowed(mixed, i % 4).length;
        }
        show("hot", digest);
        show("null", copy(null, 0, ints, 0, 0), copy(ints, 0, null, 0, 0));
        show("not an array", copy("text", 0, ints, 0, 0), copy(ints, 0, "text", 0, 0));
        show("other kind", copy(ints, 0, new long[4], 0, 0), copy(ints, 0, mixed, 0, 1), copy(mixed, 0, ints, 0, 1));
        show("negative", copy(ints, -1, ints, 0, 1), copy(mixed, 0, mixed, -1, 1), copy(ints, 0, ints, 0, -1));
        show("too long", copy(ints, 2, ints, 0, 3), copy(mixed, 0, mixed, 3, 3),
             copy(ints, 1, ints, 1, Integer.MAX_VALUE));
        show("at the end", copy(ints, 4, ints, 4, 0), copy(ints, 5, ints, 0, 0));
        Number[] numbers = {9, 9, 9, 9, 9};
        show("half-way", copy(mixed, 0, numbers, 0, 5), numbers);
        show("unrelated", copy(new String[] {null, "text"}, 0, numbers, 0, 2), numbers);
        try {
            show("narrowed", (Object)narrowed(mixed, 5));
        } catch (ArrayStoreException e) {
            show("narrowed", e.getClass());
        }
    }
}
