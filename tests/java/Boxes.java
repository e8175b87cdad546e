import java.util.Optional;
import support.Hot;

/** A box that the optimiser removed comes back as valueOf would give it: the same object for a small value. */
public class Boxes {
    static Object sink;

    static int integer(int value, boolean escapes) {
        Integer box = value;
        if (escapes) sink = box;
        return box + 1;
    }

    static long wide(long value, boolean escapes) {
        Optional<Long> box = Optional.of(value);
        if (escapes) sink = box.get();
        return box.map(each -> each * 3).orElse(0L);
    }

    static int large(int value, boolean escapes) {
        Integer box = value;
        if (escapes) sink = box;
        return box - 1;
    }

    public static void main(String[] args) throws Throwable {
        Hot.repeat("unboxed", 10, () -> {
            long digest = 0;
            for (int i = 0; i < Hot.CALLS; i++) {
                int value = i % 600 - 300;
                digest = Hot.mix(digest, integer(value, false) + wide(value, false) + large(value, false));
            }
            return digest;
        });
        System.out.println(integer(-128, true) + " " + (sink == Integer.valueOf(-128)));
        System.out.println(wide(127, true) + " " + (sink == Long.valueOf(127)));
        System.out.println(large(128, true) + " " + sink + " " + (sink == Integer.valueOf(128)));
    }
}
