import java.util.Arrays;

/** A store that a later one overwrites is still seen by whatever comes between them. */
public class DeadStores {
    static class Cell {
        int number;
        long wide;
        Object link;
    }

    record Zeros(int number, Object link, double real, long other) {}

    static Object kept;
    static int seen;

    static void twice(Cell cell, Cell other, int value) {
        other.wide = -1;
        cell.number = value;
        other.wide = value;
        cell.number = value + 1;
        cell.link = other;
        cell.link = cell;
    }

    static int readBetween(Cell cell, Cell other, int value) {
        int before = other.number;
        cell.number = value;
        int read = other.number;
        cell.number = -value;
        return before * 31 + read;
    }

    static void onBothWays(Cell cell, int value) {
        cell.number = 7;
        if ((value & 1) == 0) {
            cell.number = value;
            cell.wide++;
        } else {
            cell.number = -value;
        }
    }

    static void onOneWay(Cell cell, int value) {
        cell.number = 9;
        if ((value & 2) == 0) cell.number = value;
    }

    static void checksBetween(Cell cell, Cell other, int[] array, int index, int divisor) {
        cell.number = 1;
        other.wide = 5;
        cell.number = 2;
        array[index] = 3;
        cell.number = 3;
        seen += 100 / divisor;
        cell.number = 4;
    }

    static int elements(int[] array, int[] other, int i, int j) {
        array[i] = other[j] + 1;
        array[i] += other[j];
        array[i] += other[j];
        return array[i];
    }

    static void copyBetween(int[] array, int[] copy, int value) {
        array[0] = value;
        System.arraycopy(array, 0, copy, 0, array.length);
        array[0] = 0;
    }

    static void eachTrip(int[] array, int value) {
        for (int i = 0; i < array.length - 1; i++) {
            array[i] += value;
            array[i + 1] = i;
        }
    }

    static int[] zeroAfterWrite(int index, int[] source) {
        int[] array = new int[source.length];
        array[index] = 5;
        array[1] = 0;
        System.arraycopy(source, 2, array, 2, 2);
        array[2] = 0;
        return array;
    }

    static void zeroThroughAlias(Cell holder, Cell same) {
        Cell cell = new Cell();
        holder.link = cell;
        ((Cell)same.link).number = 3;
        cell.number = 0;
    }

    public static void main(String[] arguments) {
        Cell a = new Cell(), b = new Cell();
        int[] array = new int[8], other = new int[8], source = {1, 2, 3, 4};
        long sum = 0;
        for (int i = 0; i < 60_000; i++) {
            Cell second = i % 3 == 0 ? a : b;
            twice(a, second, i);
            sum = sum * 31 + a.number + second.wide + (a.link == a ? 1 : 0);
            sum = sum * 31 + readBetween(a, second, i) + a.number;
            onBothWays(a, i);
            sum = sum * 31 + a.number;
            onOneWay(a, i);
            sum = sum * 31 + a.number;
            int fault = i < 50_000 ? -1 : i % 1000;
            try {
                checksBetween(a, fault == 0 ? null : b, array, fault == 1 ? 8 : 2, fault == 2 ? 0 : 3);
            } catch (RuntimeException e) {
                if (i < 51_000) System.out.println(e.getClass().getName() + " " + a.number);
            }
            sum = sum * 31 + a.number;
            sum = sum * 31 + elements(array, i % 5 == 0 ? other : array, i & 7, i / 8 & 7);
            copyBetween(array, other, i);
            eachTrip(array, i);
            sum = sum * 31 + Arrays.hashCode(array) + Arrays.hashCode(other);
            sum = sum * 31 + Arrays.hashCode(zeroAfterWrite(i & 3, source));
            zeroThroughAlias(a, a);
            sum = sum * 31 + ((Cell)a.link).number;
            Zeros zeros = new Zeros(0, null, -0.0, i);
            kept = zeros;
            if (i % 20_000 == 19_999) System.out.println(kept + " " + sum);
        }
    }
}
