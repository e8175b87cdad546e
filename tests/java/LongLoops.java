// flags: -XX:+UseG1GC
// skip: int baseline (they poll on every trip)
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/** A collection does not wait for a counted loop that takes seconds, and long ranges give what short ones do. */
public class LongLoops {
    static final int[] PROGRESS = new int[1];
    static volatile boolean finished;

    static int divide(int count) {
        int value = 1;
        for (int i = 0; i < count; i++) {
            value = (value + i) / (i | 1) / (i | 2) + 7;
            PROGRESS[0] = i;
        }
        return value;
    }

    static class Step {
        int of(int value) { return value * 3; }
    }

    static class LaterStep extends Step {
        @Override
        int of(int value) {
            return 0;
        }
    }

    static class Cursor {
        int next, last = -1, seen = 5;
    }

    // Loading LaterStep invalidates this, which then leaves from the poll between two strips.
    static int walk(Step step, int count) {
        Cursor cursor = new Cursor();
        int sum = 0;
        while (cursor.next < count) {
            cursor.last = cursor.next++;
            cursor.seen = sum;
            sum = step.of(sum) + cursor.last;
            PROGRESS[0] = cursor.next;
        }
        return sum + cursor.next;
    }

    static int ranges(int length) {
        char[] chars = new char[length];
        Arrays.fill(chars, 'Ω');
        chars[length - 1] = 'x';
        char[] copy = chars.clone();
        System.arraycopy(copy, 1, copy, 0, length - 1);
        Object[] objects = new Object[length];
        Arrays.fill(objects, "");
        String text = new String(chars), other = new String(copy);
        return text.hashCode() + text.indexOf('x') + other.indexOf("xx") + text.compareTo(other) +
            Arrays.mismatch(chars, text.toCharArray()) + objects.clone()[length - 1].hashCode();
    }

    static int warm(IntUnaryOperator work) {
        int sum = 0;
        for (int call = 0; call < 10_000; call++) sum += work.applyAsInt(50);
        return sum;
    }

    public static void main(String[] args) throws Exception {
        System.out.println(warm(LongLoops::ranges) + " " + ranges(2_200_000) + " " + warm(LongLoops::ranges) + " " +
                           ranges(2_200_001));
        System.out.println(warm(count -> walk(new Step(), count)));
        Thread walker = Thread.ofPlatform().start(() -> System.out.println(walk(new Step(), 60_000_000)));
        while (PROGRESS[0] < 10_000_000) Thread.sleep(1);
        Class.forName("LongLoops$LaterStep").getDeclaredConstructor().newInstance();
        walker.join();
        System.out.println(warm(LongLoops::divide));
        Thread.ofPlatform().daemon().start(() -> finished = divide(Integer.MAX_VALUE) != 0);
        while (PROGRESS[0] < 1_000_000) Thread.sleep(1);
        System.gc();
        System.out.println("the loop is still running: " + (!finished && PROGRESS[0] < Integer.MAX_VALUE - 1));
    }
}
