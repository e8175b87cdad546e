import java.util.Objects;
import support.Hot;

/** Range checks that leave a loop, on a second counter or on longs, still throw on the trip that they should. */
public class LinearIndices {
    static long progress;

    interface Loop {
        void run(int[] array, long from, long to, long other);
    }

    static final Loop[] LOOPS = loops(
        (array, from, to, other)
            -> {
            for (int i = (int)from, j = (int)other; i < (int)to; i++, j += 2) progress += array[j];
        },
        (array, from, to, other)
            -> {
            for (int i = (int)to, j = (int)other; i > (int)from; i -= 3) progress += array[j++];
        },
        (array, from, to, other)
            -> {
            for (long i = from; i < to; i++) progress += array[(int)(i + other)];
        },
        (array, from, to, other)
            -> {
            for (long i = from; i < to; i += 2) progress += Objects.checkIndex(i * 4 + other, 4L * array.length);
        },
        (array, from, to, other) -> {
            for (int i = (int)from; i < (int)to; i++) progress += Objects.checkIndex(other + 2L * i, 2L * array.length);
        });

    static Loop[] loops(Loop... loops) { return loops; }

    // Each ends soon, by an exception or by its bound.
    static final long[][] RANGES = {
        {0, 60, 2},
        {5, 5, -9},
        {0, 200, 0},
        {0, 10, -1},
        {0, 10, Integer.MAX_VALUE},
        {0, 10, Long.MAX_VALUE - 3},
        {1L << 62, (1L << 62) + 9, 0},
        {Long.MAX_VALUE - 5, Long.MAX_VALUE - 1, 9},
        {0, Long.MAX_VALUE, 0},
        {-3, 10, 6},
    };

    public static void main(String[] args) {
        int[] array = new int[64];
        for (int i = 0; i < array.length; i++) array[i] = i * i + 1;
        for (Loop loop : LOOPS) {
            for (int i = 0; i < Hot.CALLS; i++) loop.run(array, i & 1, 30, i & 3);
            for (long[] range : RANGES) {
                try {
                    loop.run(array, range[0], range[1], range[2]);
                    System.out.println(progress);
                } catch (IndexOutOfBoundsException exception) {
                    System.out.println(progress + " " + exception.getMessage());
                }
            }
        }
    }
}
