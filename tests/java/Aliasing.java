import static support.Hot.mix;
import static support.Show.show;

import support.Hot;

/**
 * Loads that may not be reused or hoisted: two names for one object, and stores hidden in calls, loops and handlers.
 */
public class Aliasing {
    static class Cell {
        int value;
        byte small;
        Cell next;
    }

    static class SubCell extends Cell {}

    static int counter;

    static int fields(Cell a, SubCell b, int n) {
        a.value = n;
        b.value = 2;
        a.small = (byte)(n + 200);
        int first = a.value + a.small;
        b.small++;
        a.next = b;
        a.next.value += 5;
        return first * 100 + a.value + a.small;
    }

    static long elements(int[] a, int[] b, int i, int j) {
        a[i] = 1;
        b[j] = 2;
        long first = a[i];
        a[1] += 10;
        for (int k = 1; k < a.length; k++) a[k] += b[k - 1] + b[2];
        System.arraycopy(b, 0, b, 1, 2);
        return first * 1_000_000 + a[i] * 1000 + a[2];
    }

    static boolean covariant(Object[] objects, String[] strings) {
        String before = strings[0];
        objects[0] = before == null ? "text" : null;
        return strings[0] == before;
    }

    static int acrossCalls(Cell cell, Runnable hidden, int n) {
        int total = 0;
        for (int i = 0; i < 4; i++) {
            total += counter + cell.value;
            if (i == n % 5) hidden.run();
        }
        return total + counter;
    }

    /** The first store looks dead, but the handler sees it. */
    static int inHandler(Cell cell, int divisor) {
        try {
            cell.value = 1;
            cell.value = 100 / divisor;
            cell.next.value = 3;
        } catch (RuntimeException e) {
            return -cell.value;
        }
        return cell.value;
    }

    /** The load and the division are invariant, but must not be made when the loop does not reach them. */
    static int notHoisted(Cell cell, int divisor, int turns) {
        int total = 0;
        for (int i = 0; i < turns; i++) {
            if (cell != null) total += cell.value;
            if (divisor != 0) total += 1000 / divisor;
        }
        return total;
    }

    public static void main(String[] args) {
        SubCell shared = new SubCell();
        Runnable[] hidden = {() -> {}, () -> counter++, () -> shared.value += 2};
        long[] digests = new long[6];
        for (int n = 0; n < Hot.CALLS * 2; n++) {
            boolean same = n > Hot.CALLS && n % 2 == 0;
            int[] ints = new int[4];
            String[] strings = new String[1];
            digests[0] = mix(digests[0], fields(same ? shared : new Cell(), shared, n));
            digests[1] = mix(digests[1], elements(ints, same ? ints : new int[4], n % 4, n / 4 % 4));
            digests[2] = mix(digests[2], covariant(same ? strings : new Object[1], strings));
            digests[3] = mix(digests[3], acrossCalls(shared, hidden[n % 3], n));
            shared.next = n % 1000 == 999 ? null : shared;
            digests[4] = mix(digests[4], inHandler(shared, n % 500));
            digests[5] = mix(digests[5], notHoisted(same ? null : shared, same ? 0 : 7, n % 4));
        }
        show("digests", digests);
    }
}
