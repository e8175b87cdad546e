package support;

/** Repeats a computation until every tier has run it, and reports any tier that disagrees with the first. */
public final class Hot {
    /** Enough calls of a method, or turns of a loop, for the optimiser to take it up. */
    public static final int CALLS = 20_000;

    public interface Work {
        long run() throws Throwable;
    }

    public static void repeat(Object name, int rounds, Work work) throws Throwable {
        long first = work.run();
        System.out.println(name + ": " + Long.toHexString(first));
        for (int round = 1; round < rounds; round++) {
            long again = work.run();
            if (again != first) {
                System.out.println(name + " gives " + Long.toHexString(again) + " in round " + round);
                return;
            }
        }
    }

    /** Repeats each constant of an enum. A test that is written this way needs no method handles. */
    public static void repeatEach(Work[] works, int rounds) throws Throwable {
        for (Work work : works) repeat(work, rounds, work);
    }

    public static long mix(long digest, long value) {
        long product = (digest ^ value) * 0x9E3779B97F4A7C15L;
        return product + (product >>> 29) + 1;
    }

    /** All NaNs count as one, since their payloads are not specified; the two zeros differ. */
    public static long mix(long digest, double value) { return mix(digest, Double.doubleToLongBits(value)); }

    public static long mix(long digest, boolean value) { return mix(digest, value ? 1 : 0); }

    public static long mix(long digest, String value) { return mix(digest, value == null ? 0 : value.hashCode()); }

    private Hot() {}
}
