/** Many copies of a long or a double in one block, whose second slots must not use the registers up. */
public class ChainedAssignments {
    static long first, second;
    static double third, fourth;

    static void copy(long[] longs, double[] doubles) {
        first = second = longs[0];
        third = fourth = doubles[0];
        longs[1] = first = second = longs[2];
        doubles[1] = third = fourth = doubles[2];
        longs[2] = longs[0] = first = second = longs[1] + 1;
        doubles[2] = doubles[0] = third = fourth = doubles[1] + 0.5;
        longs[1] = first = second += longs[0]++;
        doubles[1] = third = fourth += doubles[0]++;
    }

    public static void main(String[] args) {
        long[] longs = {1, 2, 3};
        double[] doubles = {1, 2, 3};
        for (int i = 0; i < 20_000; i++) copy(longs, doubles);
        System.out.println(first + " " + second + " " + third + " " + fourth + " " + longs[0] + " " + doubles[0]);
    }
}
