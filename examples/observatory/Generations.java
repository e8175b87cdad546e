import java.util.ArrayList;
import java.util.List;

// How does an object grow old? In station 5 most readings die in
// eden, the recent ones are copied until they are overwritten,
// and the archived ones are promoted. Try -XX:+UseSerialGC,
// -XX:+UseG1GC and -XX:+UseZGC, with -Xmn8m.
public class Generations {
    record Reading(int number, double[] samples) {}

    static final Reading[] RECENT = new Reading[400];
    static final List<Reading> ARCHIVE = new ArrayList<>();

    static void measure(int number) {
        Reading reading = new Reading(number, new double[128]);
        RECENT[number % RECENT.length] = reading;
        if (number % 40 == 0) {
            ARCHIVE.add(reading);
        }
    }

    public static void main(String[] args) {
        for (int number = 0; number < 300_000; number++) {
            measure(number);
        }
        System.out.println(ARCHIVE.size() + " readings archived");
    }
}
