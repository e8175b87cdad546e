import java.lang.reflect.Field;
import java.util.Arrays;
import support.Hot;

/** Each call of an enum's values() gives an array of its own, even where the optimiser reads the original instead. */
public class EnumValues {
    enum Day { MONDAY, TUESDAY, WEDNESDAY, THURSDAY, FRIDAY }

    enum Nothing {}

    enum Suit { CLUBS, DIAMONDS, HEARTS }

    static final Suit[] SUITS = originalSuits();
    static Day[] kept;

    static Suit[] originalSuits() {
        try {
            Field field = Suit.class.getDeclaredField("$VALUES");
            field.setAccessible(true);
            return (Suit[])field.get(null);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static void turn(Suit[] suits) {
        Suit first = suits[0];
        System.arraycopy(suits, 1, suits, 0, 2);
        suits[2] = first;
    }

    /** Reflection gives the array that values() copies, and a copy must not follow it. */
    static int originalChanges(Suit[] original, int index) {
        Suit[] copy = Suit.values();
        turn(original);
        return copy[index % 3].ordinal();
    }

    static int originalChangesBetweenTrips(Suit[] original) {
        int order = 0;
        for (Suit suit : Suit.values()) {
            order = order * 3 + suit.ordinal();
            if (order % 2 == 1) turn(original);
        }
        return order;
    }

    static int originalChangesBeforeDeoptimizing(Suit[] original, boolean isRare) {
        Suit[] copy = Suit.values();
        turn(original);
        return isRare ? Arrays.toString(copy).hashCode() : 0;
    }

    /** Not every copy of that array is a clone. */
    static int otherCopies(int index, boolean isRare) {
        Suit[] sometimes = new Suit[3];
        if (index % 2 == 0) System.arraycopy(SUITS, 0, sometimes, 0, 3);
        Object[] wider = new Object[3];
        System.arraycopy(SUITS, 0, wider, 0, 3);
        int sum = Suit.values().length + (sometimes[index % 3] == null ? 0 : 10);
        return isRare ? Arrays.asList(wider).toString().hashCode() + classOf(wider).hashCode() : sum;
    }

    static String classOf(Object object) { return object.getClass().getName(); }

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
            digest = Hot.mix(Hot.mix(digest, originalChanges(SUITS, call)), originalChangesBetweenTrips(SUITS));
            digest =
                Hot.mix(Hot.mix(digest, originalChangesBeforeDeoptimizing(SUITS, isLate)), otherCopies(call, isLate));
        }
        System.out.println(digest + Arrays.toString(Day.values()) + Arrays.toString(kept));
    }
}
