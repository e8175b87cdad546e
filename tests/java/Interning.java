// flags: -Xmx64m
// flags: -Xmx64m -XX:-CompactStrings
import static support.Show.show;

import java.lang.ref.WeakReference;
import java.util.stream.IntStream;

/** Equal strings have one interned instance, however alike others are, and whatever is collected meanwhile. */
public class Interning {
    static final int COUNT = 1500;
    static String revived;

    static String copy(String text) { return new String(text.toCharArray()); }

    /** Long ones differ only in a few characters, far from their ends and their middle. */
    static String spell(int number) {
        String digits = Integer.toString(10_000 + number);
        return switch (number % 3) {
            case 0 -> "short".concat(digits);
            case 1 -> "a".repeat(100).concat(digits).concat("b".repeat(400));
            default -> "\u6c34".repeat(100).concat(digits).concat("b".repeat(400));
        };
    }

    static boolean isTheOne(String held, int number) {
        return held.equals(spell(number)) && held.intern() == held && spell(number).intern() == held &&
            new String(held).intern() == held;
    }

    static final class Reviver {
        final String text = copy("only a finalizer reaches it".concat("!")).intern();

        @Override
        @SuppressWarnings("removal")
        protected void finalize() {
            synchronized (Reviver.class) { revived = text; }
        }
    }

    static boolean isRevived() {
        synchronized (Reviver.class) { return revived != null; }
    }

    public static void main(String[] args) throws Exception {
        String literal = "literal", other = copy(literal);
        show("literal", other.intern() == literal, other.intern() == other, copy("").intern() == "");

        String[] held = new String[COUNT];
        for (int round = 0; round < 4; round++) {
            IntStream.range(0, 2 * COUNT).parallel().forEach(i -> held[i % COUNT] = spell(i % COUNT).intern());
            // Those that came first go, and the others must still be found.
            for (int i = 0; i < COUNT; i++) held[i] = i < 3 || i / 3 % 4 == round ? null : held[i];
            System.gc();
            show("round", IntStream.range(0, COUNT).filter(i -> held[i] != null && isTheOne(held[i], i)).count());
        }

        WeakReference<String> weak = new WeakReference<>(spell(COUNT).intern());
        while (!weak.refersTo(null)) System.gc();
        String successor = spell(COUNT);
        show("successor", successor.intern() == successor);

        new Reviver();
        while (!isRevived()) {
            System.gc();
            Thread.sleep(5);
        }
        show("revived", revived.intern() == revived, copy(revived).intern() == revived);
    }
}
