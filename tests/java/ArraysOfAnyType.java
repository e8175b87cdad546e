// skip: stress-collect (it makes too many arrays)
import static support.Show.show;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import support.Hot;

/** Hot code makes and copies arrays of types that it cannot know, and is then given every bad argument. */
public class ArraysOfAnyType {
    static final Object[][] ARRAYS = {
        {1, "b", 3.0}, new String[] {"a", null, "c", "d"}, new int[][] {{1}}, new List<?>[0]};
    static final Class<?>[] TYPES = {int.class,    long.class,     boolean.class,
                                     String.class, double[].class, Map.Entry.class};
    static final int[] EDGES = {Integer.MIN_VALUE, -1, 0, 1, 4, 5, 200_000};

    static Object[] copyOf(Object[] array, int length) { return Arrays.copyOf(array, length); }

    static Object[] copyOfRange(Object[] array, int from, int to) { return Arrays.copyOfRange(array, from, to); }

    static Object make(Class<?> type, int length) { return Array.newInstance(type, length); }

    static long digest(Object[] array) {
        long digest = Hot.mix(array.length, array.getClass().getName());
        for (int i = 0; i < Math.min(array.length, 8); i++)
            digest = Hot.mix(digest, array[i] instanceof int[] ints ? "" + ints[0] : String.valueOf(array[i]));
        return digest;
    }

    static Object outcome(Hot.Work work) throws Throwable {
        try {
            return work.run();
        } catch (RuntimeException e) {
            return e;
        }
    }

    public static void main(String[] args) throws Throwable {
        Hot.repeat("hot", 3, () -> {
            long digest = 0;
            for (int i = 0; i < Hot.CALLS; i++) {
                Object[] array = ARRAYS[i & 3];
                int from = i / 4 % (array.length + 1);
                digest = Hot.mix(digest, digest(copyOf(array, i % 7)) + digest(copyOfRange(array, from, from + i % 5)));
                Object made = make(TYPES[i % 6], i % 5);
                digest = Hot.mix(digest + Array.getLength(made), made.getClass().getName());
                digest = Hot.mix(digest, String.valueOf(TYPES[i % 6].getDeclaringClass()));
            }
            return digest;
        });
        for (int from : EDGES) {
            show("copyOf", from, outcome(() -> digest(copyOf(ARRAYS[1], from))));
            for (int to : EDGES)
                if (to - from < 1_000_000) // or the length wraps to one that fills the heap
                    show("copyOfRange", from, to, outcome(() -> digest(copyOfRange(ARRAYS[1], from, to))));
        }
        show("null", outcome(() -> digest(copyOf(null, 1))), outcome(() -> digest(copyOfRange(null, 0, 1))));
        for (Class<?> type : new Class<?>[] {void.class, null, short.class, short.class, Thread.class, Thread.class})
            show("make", type, outcome(() -> make(type, 1).getClass().getName().hashCode()),
                 outcome(() -> make(type, -1).hashCode()));
    }
}
