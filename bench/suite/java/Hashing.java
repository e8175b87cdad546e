import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Hash maps with three kinds of key, an LRU cache, a tree map and a breadth-first search. */
public class Hashing {
    record Cell(int x, int y) {}

    public static void main(String[] args) throws Exception {
        String[] words = new Dice(1).words(60_000, 20_000).split(" ");
        Harness.steadyState(() -> Harness.mix(Harness.mix(index(words), cache(new Dice(2))), flood()));
    }

    static long index(String[] words) {
        Map<String, List<Integer>> places = new HashMap<>();
        for (int i = 0; i < words.length; i++) {
            places.computeIfAbsent(words[i], word -> new ArrayList<>()).add(i);
        }
        TreeMap<Integer, String> lastSeen = new TreeMap<>();
        places.forEach((word, list) -> lastSeen.put(list.getLast(), word));
        long sum = 0;
        for (int i = 0; i < words.length; i += 7) {
            sum = Harness.mix(sum, places.get(lastSeen.ceilingEntry(i).getValue()).size());
        }
        return sum;
    }

    static long cache(Dice dice) {
        Map<Integer, Long> cache = new LinkedHashMap<>(16, 0.75f, true) {
            @Override
            protected boolean removeEldestEntry(Map.Entry<Integer, Long> eldest) {
                return size() > 4000;
            }
        };
        long sum = 0;
        for (int i = 0; i < 100_000; i++) {
            sum += cache.merge(dice.next(10_000), (long)i, Long::sum);
        }
        return sum;
    }

    static long flood() {
        Set<Cell> seen = new HashSet<>();
        ArrayDeque<Cell> queue = new ArrayDeque<>(List.of(new Cell(0, 0)));
        long sum = 0;
        while (seen.size() < 15_000) {
            Cell cell = queue.remove();
            sum = Harness.mix(sum, cell.x() * 1000L + cell.y());
            for (int step = -1; step <= 1; step += 2) {
                for (Cell next : List.of(new Cell(cell.x() + step, cell.y()), new Cell(cell.x(), cell.y() + step))) {
                    if (seen.add(next)) {
                        queue.add(next);
                    }
                }
            }
        }
        return sum;
    }
}
