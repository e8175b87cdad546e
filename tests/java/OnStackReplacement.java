import static support.Hot.mix;
import static support.Show.show;

/** Long loops in methods that are called once, so that compiled code takes over a live frame. */
public class OnStackReplacement {
    static final int TURNS = 200_000;

    static long manyLocals(long seed, String text, double scale) {
        int a = 1, b = 2;
        long c = seed, d = ~seed;
        float e = 0.5f;
        int[] cells = new int[8];
        Object untouched = text + "!";
        for (int i = 0; i < TURNS; i++) {
            int swap = a;
            a = b + i;
            b = swap;
            c += d >>> (i & 7);
            d ^= c * 3;
            e += i & 1;
            scale = scale * 0.999 + a;
            cells[i & 7] += b;
        }
        return mix(mix(mix(mix(mix(mix(a, b), c), d), e), scale), untouched + text + cells[3]);
    }

    /** The entry is in the middle of a nest, which makes the graph irreducible. */
    static long nested() {
        long total = 0;
    outer:
        for (int i = 0; i < 8; i++) {
            for (long j = 0; j < 40; j++) {
                int k = 0;
                do {
                    total += i * j + k;
                    if (total % 100_003 == 17) continue outer;
                } while (++k < 700);
            }
            total = -total / 3;
        }
        return total;
    }

    /** One slot holds an int, then a reference, then half of a long. */
    static long reusedSlots() {
        long total = 0;
        for (int i = 0; i < TURNS; i++) total += i;
        for (String text = "abc"; total > 0; total -= 100_000) total -= text.length();
        for (long i = 0; i < TURNS; i++) total ^= i << 20;
        return total;
    }

    synchronized long holdingLocks(Object other) {
        long total = 0;
        synchronized (other) {
            synchronized (this) {
                for (int i = 0; i < TURNS; i++) total += i % 7;
                other.notifyAll();
            }
            show("held", Thread.holdsLock(this), Thread.holdsLock(other));
        }
        return total;
    }

    static long leftByException(int[] cells) {
        long total = 0;
        try {
            for (int i = 0;; i++) total += cells[i] + i;
        } catch (ArrayIndexOutOfBoundsException e) {
            return -total;
        }
    }

    static int valuesOnTheStack(int selector) {
        return selector * 1000 + switch (selector) {
            case 3 -> {
                int total = 0;
                for (int i = 0; i < TURNS; i++) total += i & selector;
                yield total;
            }
            default -> 0;
        };
    }

    static long recursive(int depth) {
        long total = depth;
        for (int i = 0; i < TURNS / 4; i++) total += i == 40_000 && depth > 0 ? recursive(depth - 1) : i;
        return total;
    }

    static class Initialiser {
        static final long TOTAL;
        static int seen;

        static {
            long total = 0;
            for (int i = 0; i < TURNS; i++) total += next() + peek();
            TOTAL = total;
        }

        static int next() { return seen++; }

        static long peek() { return TOTAL; }
    }

    public static void main(String[] args) {
        show("many locals", manyLocals(0x123456789L, "text", 2));
        show("nested", nested());
        show("reused slots", reusedSlots());
        OnStackReplacement owner = new OnStackReplacement();
        show("locks", owner.holdingLocks(args), Thread.holdsLock(owner), Thread.holdsLock(args));
        show("left by exception", leftByException(new int[TURNS]));
        show("values on the stack", valuesOnTheStack(3));
        show("recursive", recursive(3));
        show("initialiser", Initialiser.TOTAL, Initialiser.peek());
    }
}
