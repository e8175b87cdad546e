import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A short program that touches lambdas, string concatenation, streams, records and String.format. */
public class Features {
    record Sale(String region, int units, double price) {
        double value() { return units * price; }
    }

    public static void main(String[] args) {
        int seed = Integer.parseInt(args[0]);
        List<String> regions = List.of("north", "east", "south", "west");
        List<Sale> sales =
            IntStream.range(0, 200)
                .mapToObj(i -> new Sale(regions.get((i * 7 + seed) % 4), (i * i + seed) % 11, 0.25 * (i % 13 + seed)))
                .filter(sale -> sale.units() > 0)
                .distinct()
                .toList();
        sales.stream()
            .collect(Collectors.groupingBy(Sale::region, TreeMap::new, Collectors.summingDouble(Sale::value)))
            .forEach((region, value) -> System.out.println(String.format("%-6s %,10.2f", region, value)));
        Sale best = sales.stream().max(Comparator.comparingDouble(Sale::value).thenComparing(Sale::region)).get();
        System.out.println("best of " + sales.size() + ": " + best);
    }
}
