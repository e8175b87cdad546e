import java.util.Arrays;
import java.util.Comparator;

/** The library's sorts on primitives, strings and records, and a hand-written heapsort. */
public class Sorting {
    record Row(String name, int score) {}

    public static void main(String[] args) throws Exception {
        Dice dice = new Dice(1);
        int[] ints = new int[60_000];
        double[] doubles = new double[30_000];
        Row[] rows = new Row[12_000];
        Arrays.setAll(ints, i -> dice.next(1 << 30));
        Arrays.setAll(doubles, i -> dice.next(1 << 30) / 3.0);
        Arrays.setAll(rows, i -> new Row(dice.words(2, 3000), dice.next(100)));
        String[] names = Arrays.stream(rows).map(Row::name).toArray(String[] ::new);
        Harness.steadyState(() -> {
            int[] a = ints.clone();
            int[] heap = Arrays.copyOf(ints, 30_000);
            double[] d = doubles.clone();
            String[] s = names.clone();
            Row[] r = rows.clone();
            Arrays.sort(a);
            Arrays.sort(d);
            Arrays.sort(s);
            Arrays.sort(r, Comparator.comparingInt(Row::score).reversed().thenComparing(Row::name));
            heapsort(heap);
            long sum = Arrays.deepHashCode(new Object[] {a, d, s, heap});
            for (Row row : r) {
                sum = Harness.mix(sum, row.name().hashCode());
            }
            return sum;
        });
    }

    static void heapsort(int[] values) {
        for (int i = values.length / 2; i >= 0; i--) {
            sink(values, i, values[i], values.length);
        }
        for (int end = values.length - 1; end > 0; end--) {
            int last = values[end];
            values[end] = values[0];
            sink(values, 0, last, end);
        }
    }

    static void sink(int[] heap, int hole, int value, int size) {
        for (int child = 2 * hole + 1; child < size; child = 2 * hole + 1) {
            if (child + 1 < size && heap[child + 1] > heap[child]) {
                child++;
            }
            if (heap[child] <= value) {
                break;
            }
            heap[hole] = heap[child];
            hole = child;
        }
        heap[hole] = value;
    }
}
