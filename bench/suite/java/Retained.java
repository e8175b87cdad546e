import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** Heap bytes per element of typical structures. */
public class Retained {
    private static final int COUNT = 2_000_000;

    record Point(int x, int y) {}

    record Segment(Point from, Point to) {}

    public static void main(String[] args) {
        Dice dice = new Dice(1);
        Harness.retained("hashmap", COUNT, () -> {
            Map<Integer, Integer> map = new HashMap<>();
            for (int i = 0; i < COUNT; i++) {
                map.put(i * 7, dice.next(1 << 30));
            }
            return map;
        }, Map::hashCode);
        Harness.retained("strings", COUNT, () -> list(i -> dice.words(1 + i % 3, 9000)), List::hashCode);
        Harness.retained("objects", COUNT,
                         ()
                             -> list(i -> new Segment(new Point(i, dice.next(99)), new Point(1, i))),
                         segments -> segments.stream().mapToLong(s -> (long)s.from().y() * s.to().y()).sum());
    }

    static <T> List<T> list(IntFunction<T> element) {
        List<T> list = new ArrayList<>(COUNT);
        for (int i = 0; i < COUNT; i++) {
            list.add(element.apply(i));
        }
        return list;
    }
}
