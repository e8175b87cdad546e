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
        for (int kind = 0; kind < 3; kind++) {
            try {
                System.out.println(kind == 0 ? fromInt(null) : kind == 1 ? fromLong(null) : fromHalf(null));
            } catch (NullPointerException e) {
                System.out.println(e.getStackTrace()[0].getMethodName());
            }
        }
    }
}
