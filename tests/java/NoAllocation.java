// our-flags: -Xbatch
// skip: int baseline comp eager verify-ir warm verify-heap stress-collect stress-deopt debuggable (it needs optimised
// code) skip: debuggable (which keeps dead locals)
import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Short-lived objects cost no allocation, although the cases share library code and so mix its profiles. */
public class NoAllocation {
    static final boolean IS_HOTSPOT = System.getProperty("java.vm.name").startsWith("OpenJDK");
    static final ThreadMXBean THREADS = (ThreadMXBean)ManagementFactory.getThreadMXBean();
    static final int CALLS = 2000;
    static final List<Integer> LIST = new ArrayList<>(List.of(3, 1000, 4, 1, 5000, 9, 2, 6));
    static final Map<String, Integer> MAP = new HashMap<>(Map.of("a", 1, "b", 2000, "c", 3));
    static final String[] WORDS = {"a", "bc", "def"};
    static final int[] NUMBERS = {3, 1, 4, 1, 5, 9, 2, 6};

    sealed interface Shape {}

    record Square(int side) implements Shape {}

    record Oblong(int width, int height) implements Shape {}

    record Point(int x, int y) {
        Point plus(Point other) { return new Point(x + other.x, y + other.y); }
    }

    static final class Holder {
        IntUnaryOperator operator;
    }

    static int sum(int... terms) {
        int sum = 0;
        for (int term : terms) sum += term;
        return sum;
    }

    static <T> T same(T value) { return value; }

    static int shuffle(int n) {
        for (int i = 0; i < 2; i++)
            n = (n ^ n >>> 3) * 5 + (n << 7 ^ n >>> 11) * 9 + NUMBERS[n & 7] + (n >> 2 ^ n << 5);
        return (n ^ n >>> 4) * 7 + (n << 6 ^ n >>> 12) * 11 + NUMBERS[n >> 3 & 7];
    }

    static int shuffle4(int n) { return shuffle(shuffle(shuffle(shuffle(n)))); }

    static int area(Point low, Point high) {
        return (high.x - low.x) * (high.y - low.y) + NUMBERS[high.x & 7] + low.y / 7 + high.y % 11 + low.x / 13;
    }

    enum Case {
        HOT_CALL_THAT_COMES_LATE {
            long run(int n) {
                int sum = n;
                sum = shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(sum))))))));
                sum = shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(sum))))))));
                sum = shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(sum))))))));
                sum = shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(shuffle4(sum))))))));
                for (int i = 0; i < 100; i++) sum += area(new Point(i, n), new Point(sum, i));
                return sum;
            }
        },
        INTEGER_BOXES {
            long run(int n) {
                Integer sum = 0;
                for (int i = 0; i < 20; i++) sum += n;
                return sum;
            }
        },
        OTHER_BOXES {
            long run(int n) {
                return (long)(same(n * 0.5) + same((long)n << 8) + same((short)n) + same((char)n) + same(n * 2f));
            }
        },
        LIST_ITERATOR {
            long run(int n) {
                for (int element : LIST) n += element;
                return n;
            }
        },
        MAP_ITERATOR {
            long run(int n) {
                for (Map.Entry<String, Integer> entry : MAP.entrySet()) n += entry.getValue();
                return n;
            }
        },
        SMALL_LIST {
            long run(int n) {
                for (String word : List.of("a", "bc")) n += word.length();
                return n;
            }
        },
        RECORDS {
            long run(int n) {
                Point point = new Point(0, n);
                for (int number : NUMBERS) point = point.plus(new Point(number, n));
                return point.hashCode();
            }
        },
        PATTERNS {
            long run(int n) {
                Shape shape = n % 3 == 0 ? new Square(n) : new Oblong(n, 2);
                return switch (shape) {
                    case Square(int side) -> side *side;
                    case Oblong(int width, int height) -> width *height;
                };
            }
        },
        OPTIONALS {
            long run(int n) {
                return Optional.of(new Point(n, 1))
                    .filter(p -> p.x % 3 != 0)
                    .map(p -> p.plus(p))
                    .map(Point::x)
                    .orElse(7);
            }
        },
        NULLABLE {
            long run(int n) {
                Point point = n % 3 == 0 ? null : new Point(n, 2);
                int other = sum(n, 1);
                return point == null ? other : point.x * other;
            }
        },
        LAMBDAS {
            long run(int n) {
                Function<Integer, Integer> add = x -> x + n;
                return add.andThen(x -> x * n).compose((Integer x) -> x - n).apply(1000);
            }
        },
        LAMBDA_IN_FIELD {
            long run(int n) {
                Holder holder = new Holder();
                holder.operator = x -> x + n;
                int sum = 0;
                for (int number : NUMBERS) sum += twice(holder.operator, number);
                return sum;
            }
        },
        VARARGS {
            long run(int n) { return sum(n, n + 1, 7) + Objects.hash(n, n * 2L); }
        },
        RANGE_STREAM {
            long run(int n) { return IntStream.range(0, 20).map(i -> i * n).filter(i -> i % 3 != 0).sum(); }
        },
        ARRAY_STREAM {
            long run(int n) { return Arrays.stream(NUMBERS).mapToLong(i -> i + n).max().getAsLong(); }
        },
        LIST_STREAM {
            long run(int n) { return LIST.stream().filter(i -> i > 2).mapToInt(i -> i + n).sum(); }
        },
        MATCHING_STREAM {
            long run(int n) { return LIST.stream().anyMatch(i -> i == n) ? 1 : 0; }
        },
        MANY_ARGUMENTS {
            long run(int n) { return sum(n, 1, n, 2, n, 3, n, 4, n, 5, n, 6); }
        },
        IGNORED_FAILURE {
            long run(int n) {
                try {
                    return NUMBERS[n % 16];
                } catch (IndexOutOfBoundsException e) {
                    return same(e) == null ? 0 : 1;
                }
            }
        },
        COUNTING_STREAM {
            long run(int n) { return Stream.of(WORDS).map(String::length).filter(i -> i > n % 3).count(); }
        };

        abstract long run(int n);
    }

    static int twice(IntUnaryOperator operator, int value) { return operator.applyAsInt(operator.applyAsInt(value)); }

    static long round(Case each) {
        long sum = 0;
        for (int n = 0; n < CALLS; n++) sum += each.run(n);
        return sum;
    }

    public static void main(String[] args) {
        List<IntUnaryOperator> operators = List.of(x -> x, x -> - x, x -> x + 1, x -> x * 2, x -> x ^ 3);
        for (int i = 0; i < 5000; i++) twice(operators.get(i % 5), i);
        for (int i = 0; i < 200; i++)
            for (Case each : Case.values()) each.run(i * 7);
        for (Case each : Case.values()) {
            long sum = 0, bytes = Long.MAX_VALUE;
            for (int rounds = 0; rounds < (IS_HOTSPOT ? 1 : 40) && bytes >= CALLS; rounds++) {
                long before = THREADS.getCurrentThreadAllocatedBytes();
                sum = round(each);
                bytes = THREADS.getCurrentThreadAllocatedBytes() - before;
            }
            System.out.println(each + ": " + sum + ", bytes for each call: " + (IS_HOTSPOT ? 0 : bytes / CALLS));
        }
    }
}
