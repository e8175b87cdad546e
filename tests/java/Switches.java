import static support.Hot.mix;
import static support.Show.show;

import support.Edges;
import support.Hot;

/** Table and lookup switches: gaps, ends of the int range, fall-through, strings, and cases first taken when hot. */
public class Switches {
    @SuppressWarnings("fallthrough")
    static int dense(int key) {
        int result = 0;
        switch (key) {
        case -2:
            result += 1;
        case -1:
            result += 2;
            break;
        case 1:
            result += 4;
        default:
            result += 8;
        case 2:
            result += 16;
            break;
        case 3:
        case 4:
            return 99;
        }
        return result;
    }

    static int sparse(int key) {
        return switch (key) {
            case Integer.MIN_VALUE -> 1;
            case -129 -> 2;
            case 0 -> 3;
            case 31, 32, 33 -> 4;
            case 65536 -> 5;
            case Integer.MAX_VALUE -> 6;
            default -> 7;
        };
    }

    static int atTheEnds(int key) {
        int top = switch (key) {
            case Integer.MAX_VALUE - 2 -> 1;
            case Integer.MAX_VALUE - 1 -> 2;
            case Integer.MAX_VALUE -> 3;
            default -> 0;
        };
        return top + switch (key) {
            case Integer.MIN_VALUE -> 10;
            case Integer.MIN_VALUE + 1 -> 20;
            case Integer.MIN_VALUE + 2 -> 30;
            default -> 0;
        };
    }

    /** "Aa" and "BB" have one hash code. */
    static int named(String key) {
        return switch (key) {
            case "Aa" -> 1;
            case "BB" -> 2;
            case "" -> 3;
            default -> 4;
        };
    }

    /** A switch whose cases are the back edges of a loop. */
    static int machine(int steps) {
        int state = 0, total = 0;
        while (true) {
            switch (state) {
            case 0:
                state = steps-- > 0 ? 1 : 3;
                continue;
            case 1:
                total += steps;
                state = total & 2;
                continue;
            case 2:
                total ^= 0x55;
                state = 0;
                continue;
            default:
                return total;
            }
        }
    }

    public static void main(String[] args) {
        long digest = 0;
        for (int i = 0; i < Hot.CALLS; i++) digest = mix(digest, dense(i & 1) + sparse(0) + atTheEnds(i) + named("BB"));
        for (int key : Edges.INTS) show("key " + key, dense(key), sparse(key), atTheEnds(key));
        for (int i = 0; i < Hot.CALLS; i++) {
            int key = Edges.INTS[i % Edges.INTS.length] + i % 3;
            digest = mix(digest, dense(key) + sparse(key) * 100 + atTheEnds(key) * 1000 + machine(i & 7));
        }
        show("strings", named("Aa"), named("BB"), named(""), named("C#"));
        show("digest", digest, machine(100_000));
    }
}
