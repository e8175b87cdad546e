import java.util.BitSet;

/** Counts primes with a sieve, several times over, so that the time of each round shows the tiers taking over. */
public class Primes {
    static int countBelow(int limit) {
        BitSet composite = new BitSet(limit);
        int count = 0;
        for (int n = 2; n < limit; n = composite.nextClearBit(n + 1)) {
            count++;
            for (long multiple = (long)n * n; multiple < limit; multiple += n) composite.set((int)multiple);
        }
        return count;
    }

    public static void main(String[] args) {
        int limit = args.length > 0 ? Integer.parseInt(args[0]) : 2_000_000;
        System.out.println("Java " + Runtime.version().feature() + " on " + System.getProperty("java.vm.name"));
        for (int round = 1; round <= 5; round++) {
            long start = System.nanoTime();
            int count = countBelow(limit);
            double milliseconds = (System.nanoTime() - start) / 1e6;
            System.out.printf("round %d: %,d primes below %,d in %.1f ms%n", round, count, limit, milliseconds);
        }
    }
}
