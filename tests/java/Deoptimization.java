import static support.Hot.mix;
import static support.Show.show;

import support.Hot;

/** Code that is compiled on one kind of input and then meets another, deep in inlined calls with much state live. */
public class Deoptimization {
    interface Source {
        int next(int n);
    }

    static final class Usual implements Source {
        @Override
        public int next(int n) {
            return n & 15;
        }
    }

    static final class Unusual implements Source {
        @Override
        public int next(int n) {
            return -n;
        }
    }

    static final class NeverLoaded {
        static int value = Integer.parseInt("77");
    }

    /** Everything that the compiled code comes to rely on. */
    static final class World {
        Source source = new Usual();
        Object boxed = 5;
        int[] cells = new int[16];
        Object[] slots = new Object[1];
        int divisor = 1;
        int selector;
        boolean rare;
        boolean loads;
        int effects;
    }

    static final class Pair {
        long left;
        double right;
        Pair other;
    }

    static int innermost(World world, int n) {
        world.effects++;
        int value = world.cells[n & 15] + world.source.next(n) + (Integer)world.boxed + n / world.divisor;
        world.slots[0] = world;
        if (world.rare) value += String.valueOf(n).length();
        if (world.loads) value += NeverLoaded.value;
        world.effects += 2;
        return value + switch (world.selector) {
            case 0 -> 1;
            case 1 -> 20;
            default -> 300;
        };
    }

    /** Has operands on its stack, a lock, and objects that do not escape and refer to each other. */
    static double middle(World world, long wide, float single, int n) {
        Pair pair = new Pair();
        pair.left = wide;
        pair.other = new Pair();
        pair.other.other = pair;
        pair.other.right = single;
        synchronized (pair) {
            double sum = single + (wide + (pair.other.right * (n + innermost(world, n))));
            return pair.other.other == pair && Thread.holdsLock(pair) ? sum + pair.left : -1;
        }
    }

    static long outer(World world, int n) {
        long wide = n * 0x100000003L;
        String text = (n & 1) == 0 ? "even" : "odd";
        try {
            synchronized (world) { return mix(mix(wide, middle(world, wide >> 8, n * 0.5f, n)), text); }
        } catch (RuntimeException e) {
            return mix(mix(wide, text), e.getClass().getName());
        }
    }

    static void surprise(World world, int kind) {
        switch (kind) {
        case 0 -> world.rare = true;
        case 1 -> world.source = new Unusual();
        case 2 -> world.loads = true;
        case 3 -> world.selector = 1;
        case 4 -> world.boxed = "text";
        case 5 -> world.boxed = null;
        case 6 -> world.cells = new int[3];
        case 7 -> world.divisor = 0;
        case 8 -> world.slots = new String[1];
        default -> world.source = null;
        }
    }

    public static void main(String[] args) {
        for (int kind = 0; kind < 10; kind++) {
            World world = new World();
            long digest = 0;
            for (int n = 0; n < Hot.CALLS + 20; n++) {
                if (n == Hot.CALLS) surprise(world, kind);
                digest = mix(digest, outer(world, n));
            }
            show("surprise " + kind, digest, world.effects, Thread.holdsLock(world));
        }
    }
}
