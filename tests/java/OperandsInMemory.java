import java.util.Arrays;
import support.Hot;

/** Class checks and conversions that read their operands straight from an object still see hashes, locks and nulls. */
public class OperandsInMemory {
    static final class Cell {
        int whole;
        long wide;
        short half;
    }

    static long sumOfCells(Object[] cells) {
        long sum = 0;
        for (Object cell : cells) sum += ((Cell)cell).whole;
        return sum;
    }

    static double fromInt(Cell cell) { return cell.whole; }

    static float fromLong(Cell cell) { return cell.wide; }

    static float fromHalf(Cell cell) { return Float.float16ToFloat(cell.half); }

    static volatile int barrier;

    /** More values wait for their stores than there are general registers. Their bits may spell a signalling NaN. */
    static void reverse(int[] ints, long[] longs) {
        int a = ints[7], b = ints[6], c = ints[5], d = ints[4], e = ints[3], f = ints[2], g = ints[1], h = ints[0];
        long p = longs[7], q = longs[6], r = longs[5], s = longs[4], t = longs[3], u = longs[2], v = longs[1];
        long w = longs[0];
        barrier++;
        ints[0] = a;
        ints[1] = b;
        ints[2] = c;
        ints[3] = d;
        ints[4] = e;
        ints[5] = f;
        ints[6] = g;
        ints[7] = h;
        longs[0] = p;
        longs[1] = q;
        longs[2] = r;
        longs[3] = s;
        longs[4] = t;
        longs[5] = u;
        longs[6] = v;
        longs[7] = w;
    }

    public static void main(String[] arguments) throws Throwable {
        Object[] cells = new Object[200];
        Arrays.setAll(cells, index -> {
            Cell cell = new Cell();
            cell.wide = index * 0x9e3779b97f4a7c15L;
            cell.whole = (int)(cell.wide >> 20);
            cell.half = (short)cell.wide;
            return cell;
        });
        Hot.repeat("new objects", 2000, () -> {
            long digest = sumOfCells(cells);
            for (Object each : cells) {
                Cell cell = (Cell)each;
                digest = Hot.mix(Hot.mix(Hot.mix(digest, fromInt(cell)), fromLong(cell)), fromHalf(cell));
            }
            return digest;
        });
        for (int i = 0; i < cells.length; i += 3) System.identityHashCode(cells[i]);
        synchronized (cells[1]) { Hot.repeat("hashed and locked", 100, () -> sumOfCells(cells)); }
        cells[150] = new Object();
        System.identityHashCode(cells[150]);
        try {
            sumOfCells(cells);
        } catch (ClassCastException e) {
            System.out.println("refused");
        }
        int[] ints = {0x7f800001, -1, 2, 0xff800002, 4, Integer.MIN_VALUE, 6, 7};
        long[] longs = {0x7ff0000000000001L, -1, 2, 3, 4, Long.MIN_VALUE, 6, 0xfff0000000000002L};
        for (int call = 0; call <= 2 * Hot.CALLS; call++) reverse(ints, longs);
        System.out.println(Arrays.toString(ints) + Arrays.toString(longs));
        for (int kind = 0; kind < 3; kind++) {
            try {
                System.out.println(kind == 0 ? fromInt(null) : kind == 1 ? fromLong(null) : fromHalf(null));
            } catch (NullPointerException e) {
                System.out.println(e.getStackTrace()[0].getMethodName());
            }
        }
    }
}
