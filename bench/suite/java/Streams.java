import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Long and short stream pipelines, collectors and composed lambdas. */
public class Streams {
    record Person(int id, String city, int age, List<String> skills) {}

    public static void main(String[] args) throws Exception {
        Dice dice = new Dice(1);
        List<Person> people =
            IntStream.range(0, 20_000)
                .mapToObj(i
                          -> new Person(i, dice.word(80), 18 + dice.next(60),
                                        Stream.generate(() -> dice.word(300)).limit(1 + dice.next(5)).toList()))
                .toList();
        Harness.steadyState(() -> query(people));
    }

    static long query(List<Person> people) {
        long sum = people.stream()
                       .filter(p -> p.age() < 65)
                       .collect(Collectors.groupingBy(Person::city, TreeMap::new, Collectors.summingInt(Person::age)))
                       .hashCode();
        sum = Harness.mix(sum, people.stream()
                                   .flatMap(p -> p.skills().stream())
                                   .distinct()
                                   .sorted()
                                   .collect(Collectors.joining(","))
                                   .hashCode());
        sum = Harness.mix(sum, people.stream()
                                   .filter(p -> p.id() % 8 == 0)
                                   .sorted(Comparator.comparing(Person::city).thenComparingInt(Person::age).reversed())
                                   .limit(100)
                                   .map(Person::id)
                                   .toList()
                                   .hashCode());
        for (Person person : people) {
            Optional<String> skill = person.skills().stream().filter(s -> s.length() > 4).findFirst();
            sum += skill.map(String::length).orElse(-1);
        }
        IntUnaryOperator scramble = ((IntUnaryOperator)x -> x * 31).andThen(x -> x ^ x >>> 7);
        return sum + IntStream.range(0, people.size() * 10).map(scramble).filter(x -> x % 3 != 0).asLongStream().sum();
    }
}
