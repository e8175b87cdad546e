import static support.Show.show;

import java.util.List;
import java.util.Objects;
import support.Hot;

/** A NullPointerException says what could not be done, and which expression was null. */
public class NullMessages {
    static NullMessages shared;
    NullMessages next;
    long wide;
    int[][] grid = new int[2][];
    List<String> names;

    NullMessages nothing(int a, String[] b) { return null; }

    static Integer absent() { return null; }

    Object provoke(int kind, NullMessages parameter, Object[] objects) {
        double[] local = null;
        int index = 1;
        switch (kind) {
        case 0:
            return parameter.wide;
        case 1:
            return next.wide = 1;
        case 2:
            return shared.next;
        case 3:
            return local[0];
        case 4:
            return objects[0] = "text";
        case 5:
            return grid[index].length;
        case 6:
            return grid[0][1]++;
        case 7:
            return names.add("text");
        case 8:
            return nothing(1, null).nothing(2, null);
        case 9:
            return absent() + 1;
        case 10:
            return (kind > 0 ? next : shared).wide;
        case 11:
            return ((String)null).length();
        case 12:
            synchronized (objects) { return this; }
        case 13:
            throw (RuntimeException)(Object)names;
        case 14:
            throw new NullPointerException();
        default:
            return Objects.requireNonNull(next, "given");
        }
    }

    public static void main(String[] args) {
        NullMessages subject = new NullMessages();
        String[] first = new String[16];
        for (int i = 0; i < Hot.CALLS; i++) {
            int kind = i % first.length;
            try {
                subject.provoke(kind, null, null);
            } catch (NullPointerException e) {
                if (i == kind)
                    show("kind " + kind, first[kind] = e.getMessage());
                else if (i % 101 == 0 && !Objects.equals(first[kind], e.getMessage()))
                    show("later", e.getMessage());
            }
        }
    }
}
