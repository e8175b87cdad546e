import java.util.Arrays;
import support.Hot;

/** Each call of an enum's values() gives an array of its own, even where the optimiser reads the original instead. */
public class EnumValues {
    enum Day { MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY }

    enum Nothing {}

    static Day[] kept;

    static int search(String name) {
        for (Day day : Day.values()) {
            if (day.name().equals(name)) return day.ordinal();
        }
        return Nothing.values().length - 1;
    }

    static int written(int index) {
        Day[] days = Day.values();
        days[index % days.length] = Day.MONDAY;
        return days[2].ordinal() * 10 + Day.values()[2].ordinal();
    }

    /** The rare branch is compiled as a deoptimisation, which has to make both arrays. */
    static int rarelyKept(int index, boolean isRare) {
        Day[] first = Day.values(), second = Day.values(), same = first;
        int sum = first[index % 5].ordinal() + second[index % 3].ordinal();
        if (isRare) {
            first[0] = null;
            kept = second;
            System.out.println(Arrays.toString(same) + Arrays.toString(second) + second.getClass().getName());
            Arrays.fill(second, null);
        }
        return sum;
    }

    static int outOfRange(int index) {
        try {
            return Day.values()[index].ordinal();
        } catch (ArrayIndexOutOfBoundsException e) {
            return -1;
        }
    }

    /** A copy that is no enum's must not follow its original. */
    static int ordinaryCopy(Day[] original, int index) {
        Day[] copy = original.clone();
        original[0] = Day.values()[index % 5];
        return copy[0].ordinal();
    }

    public static void main(String[] arguments) {
        String[] names = {"FRIDAY", "MONDAY", "never"};
        Day[] own = Day.values();
        long digest = 0;
        int calls = 10 * Hot.CALLS;
        for (int call = 0; call < calls; call++) {
            boolean isLate = call >= calls - 2;
            digest = Hot.mix(Hot.mix(digest, search(names[call % 3])), written(call));
            digest = Hot.mix(Hot.mix(digest, rarelyKept(call, isLate)), outOfRange(isLate ? 5 : call % 5));
            digest = Hot.mix(digest, ordinaryCopy(own, call));
        }
        System.out.println(digest + Arrays.toString(Day.values()) + Arrays.toString(kept));
    }
}
