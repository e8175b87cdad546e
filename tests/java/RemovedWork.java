import static support.Hot.mix;

import java.util.Optional;
import java.util.function.IntUnaryOperator;
import support.Hot;

/** Locks, boxes, exceptions and merges that the optimiser removes are not missed, even when it deoptimises there. */
public class RemovedWork {
    static final class Counter {
        int count;
        int[] steps = {1, 2, 3};

        synchronized void add(int step) { count += step; }

        void addThrice(int index) {
            add(1);
            add(steps[index]);
            add(2);
        }

        synchronized int addWithin(int index) {
            synchronized (this) {
                count += steps[index];
                add(index == 2 ? holdsLock() : 1);
            }
            return count;
        }

        int holdsLock() { return Thread.holdsLock(this) ? 100 : -100; }
    }

    static final class Link {
        final Link next;
        int depth;
        IntUnaryOperator step;

        Link(Link next, IntUnaryOperator step) {
            this.next = next;
            this.step = step;
            depth = next == null ? 0 : next.depth + 1;
        }
    }

    static int rarely(int n, int times) { return n < Hot.CALLS - 10 ? 0 : (n & 3) * times; }

    static long locks(Counter counter, int n) {
        try {
            counter.addThrice(rarely(n, 1));
            counter.addWithin(rarely(n + 1, 1));
        } catch (ArrayIndexOutOfBoundsException e) {
            counter.count += e.getMessage().length();
        }
        return counter.count + counter.holdsLock();
    }

    static Object kept;

    static long boxes(int n) {
        Integer first = n + 1000, small = n & 63;
        Integer chosen = n % 3 == 0 ? first : small;
        Character letter = (char)(n & 255);
        Short number = (short)(n % 300 - 150);
        Long sum = 0L;
        for (int i = 0; i < n % 5; i++) sum += chosen;
        if (rarely(n, 1) == 0) return sum + letter + number;
        return (chosen == first ? 1 : 0) + (chosen == Integer.valueOf(n & 63) ? 2 : 0) +
            (letter == Character.valueOf((char)(n & 255)) ? 4 : 0) +
            (number == Short.valueOf((short)(n % 300 - 150)) ? 8 : 0) + sum * 16;
    }

    static long publishedBox(int n) {
        Integer first = n + 1000;
        kept = first;
        Integer chosen = n % 3 == 0 ? first : Integer.valueOf(n + 2000);
        return rarely(n, 1) == 0 ? chosen : chosen == kept ? 1 : 0;
    }

    static synchronized int fail(Object[] array, int n) {
        return switch (n % 6) {
            case 0 -> array[0].hashCode();
            case 1 -> array[n].hashCode();
            case 2 -> 7 / (n % 6 - 2);
            case 3 -> (Integer) array[1];
            case 4 -> (Integer)(array[0] = n);
            default -> n;
        };
    }

    static long swallowed(int n) {
        try {
            try {
                return fail(new String[] {null, "a"}, n + 6);
            } catch (IndexOutOfBoundsException e) {
                return -1;
            } catch (ArithmeticException e) {
                return e.getMessage().length();
            } catch (NullPointerException | IllegalStateException e) {
                return -2;
            }
        } catch (ClassCastException e) {
            return -3;
        } catch (Exception e) {
            return Thread.holdsLock(RemovedWork.class) ? 0 : -4;
        }
    }

    static long chains(int n) {
        Link link = new Link(new Link(new Link(null, x -> x), x -> x * n), n % 2 == 0 ? x -> x + n : x -> x - 1);
        if (rarely(n, 1) == 1) link.next.step = x -> - x;
        int value = 3;
        for (; link.depth > 0; link = link.next) value = link.step.applyAsInt(value);
        return Optional.of(value).filter(x -> x % 3 != 0).map(x -> x + rarely(n, 7)).orElse(5);
    }

    static long remainders(int n) {
        double[] odd = {0, -0.0, 0.1, -3, 1e-310, 1e300, 0x1p53, 1 / 3.0, Double.NaN, Double.NEGATIVE_INFINITY, n};
        double x = odd[n % 11] * (n % 7 == 0 ? 1 : n), y = odd[n / 11 % 11];
        return mix(mix(mix(0, x % y), (float)x % (float)y), Math.nextDown(y * n) % y);
    }

    static long conversions(int n) {
        int whole = n % 3 == 0 ? Integer.MIN_VALUE + n : n - 9;
        long wide = (long)whole << n % 40, narrow = (long)whole * 1000;
        double number = whole;
        long digest = mix(mix(mix((int)number, (long)number), (int)(double)narrow), (long)(double)(wide + 1));
        digest = mix(mix(mix(digest, number == -0.0), number < 0.5), number >= (double)(n & 7));
        return mix(mix(mix(digest, (double)wide == (double)(wide + 1)), !(number > 2147483647.0)),
                   (double)narrow != 1000);
    }

    static long equalities(int n) {
        String text = "abcdefghijklmnopqrstuvwxyz".substring(0, n % 23);
        char[] other = text.toCharArray();
        if (n % 29 < other.length) other[n % 29] = '-';
        return text.equals(new String(other)) ? 1 : 0;
    }

    static long lengths(int n) {
        try {
            return new long[rarely(n, 1) == 1 ? -n : n % 50 + rarely(n, 100_000)].length;
        } catch (NegativeArraySizeException e) {
            return e.getMessage().hashCode();
        }
    }

    static long idleLoops(int n) {
        int from = n % 4 == 0 ? Integer.MAX_VALUE - 40 : n % 4 == 1 ? Integer.MIN_VALUE + 40 : -n, gain = n * 77777;
        int up = from, down = from, sum = 1, unused = 0, squares = 0;
        long wide = Long.MAX_VALUE - 30, wideSum = 0;
        for (int limit = from + n % 37 - 5; up < limit; up++, sum += gain) unused = unused * 31 + up;
        for (int limit = from - n % 37 + 5; down > limit; down--) wideSum += n;
        for (long limit = wide + n % 31; wide < limit; wide++) sum += 3;
        for (int i = n % 9 - 3; i <= (n & 63); i += 7) sum += n;
        for (int i = n & 63; i >= (n % 11 & 15); i -= 3)
            for (int j = 0; j < n % 13; j++) wideSum += 5;
        for (int i = 0; i < n % 20; i++) squares += i * i;
        return mix(mix(mix(mix(mix(up, down), sum), wide), wideSum), squares);
    }

    static long guardedPatterns(int n) {
        return switch (n % 3 == 0 ? (Object)("x" + n % 100) : (Object)n) {
            case String text when text.length() == 2 -> 1;
            case Integer number when number % 2 == 0 -> 2;
            case Integer number when number % 5 == 0 -> 3;
            case String text -> text.length();
            default -> 5;
        };
    }

    public static void main(String[] args) throws Exception {
        Counter counter = new Counter();
        long[] digests = new long[11];
        for (int n = 0; n < Hot.CALLS; n++) {
            long[] results = {locks(counter, n), boxes(n),      publishedBox(n),   swallowed(n),
                              chains(n),         remainders(n), conversions(n),    equalities(n),
                              lengths(n),        idleLoops(n),  guardedPatterns(n)};
            for (int i = 0; i < results.length; i++) digests[i] = mix(digests[i], results[i]);
        }
        System.out.println(java.util.Arrays.toString(digests));

        Counter shared = new Counter();
        Runnable work = () -> {
            for (int n = 0; n < 5 * Hot.CALLS; n++) {
                shared.add(1);
                shared.add(shared.steps[n & 1]);
                shared.addWithin(0);
            }
        };
        Thread other = Thread.ofPlatform().start(work);
        work.run();
        other.join();
        System.out.println(shared.count);
    }
}
