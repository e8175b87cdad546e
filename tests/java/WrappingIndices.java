// flags: -Xmx3g
// skip: int baseline comp verify-heap stress-collect (it needs optimised code, and an array of 2 GB)
import support.Hot;

/** An index that the loop itself tests may wrap from the least int into the end of the largest array. */
public class WrappingIndices {
    static final int TRIPS = 200;

    static void mark(byte[] marks, int from, int trips) {
        for (int i = 0; i < trips; i++) {
            int index = from - i;
            if (index >= 0 && index < marks.length) marks[index]++;
        }
    }

    static int count(byte[] marks, int from, int trips) {
        int sum = 0;
        for (int i = 0, index = from; i < trips; i++, index--) {
            if (Integer.compareUnsigned(index, marks.length) < 0) sum += marks[index];
        }
        return sum;
    }

    static int markAndCount(byte[] marks, int from) {
        mark(marks, from, TRIPS);
        return count(marks, from, TRIPS);
    }

    public static void main(String[] arguments) throws Throwable {
        Hot.repeat("small", Hot.CALLS, () -> markAndCount(new byte[TRIPS / 2], 3 * TRIPS / 4));
        System.out.println(markAndCount(new byte[Integer.MAX_VALUE - 8], Integer.MIN_VALUE + TRIPS / 4));
    }
}
