import static support.Show.show;

import java.util.Objects;
import support.Hot;

/** The messages of the exceptions that the VM itself throws, cold and from compiled code. */
public class ExceptionMessages {
    static class Plain {
        Object copy() throws CloneNotSupportedException { return clone(); }
    }

    static Object provoke(int kind, boolean fail) throws Exception {
        Object[] strings = new String[2];
        Object text = fail ? "text" : null, plain = fail ? new Plain() : null, ints = fail ? new int[0][] : null;
        int zero = fail ? 0 : 1;
        return switch (kind) {
            case 0 -> 1 / zero;
            case 1 -> 1L % zero;
            case 2 -> strings[2 - zero];
            case 3 -> (new double[3])[zero - 1] = 1;
            case 4 -> new long[zero - 1];
            case 5 -> new Object[1][zero * 5 - 5];
            case 6 -> strings[0] = plain;
            case 7 -> (Integer) text;
            case 8 -> (Runnable) plain;
            case 9 -> (Plain) text;
            case 10 -> (Plain[]) ints;
            case 11 -> (java.sql.Date) text;
            case 12 -> "abc".charAt(3 - zero);
            case 13 -> Objects.checkIndex(5 - zero, 5);
            default -> fail ? new Plain().copy() : null;
        };
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < 2; round++) {
            for (int kind = 0; kind < 15; kind++) {
                try {
                    show("no exception", provoke(kind, true));
                } catch (Exception e) {
                    show("kind " + kind, e, e.getStackTrace()[0]);
                }
            }
            for (int i = 0; i < Hot.CALLS; i++) provoke(i % 15, false);
        }
    }
}
