/** A hot method calls one that is stepped, which takes a new turn once its caller has been optimised. */
public class Caller {
    static int stepped(int number) { return number == 100_000 ? 1 : 2; }

    static int call(int number) {
        int unread = number + 7;
        return stepped(number) + number;
    }

    public static void main(String[] args) {
        long sum = 0;
        for (int number = 0; number < 2_000_000; number++) sum += call(number);
        System.out.println(sum);
    }
}
