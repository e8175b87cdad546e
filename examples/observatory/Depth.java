// How deep can a stack go? Station 2 shows the frames pile up,
// and station 3 what one of them costs. Station 1 shows the
// stack's pages becoming resident. Try it with -Xss256k too.
public class Depth {
    static int deepest;

    static long descend(int floor) {
        deepest = floor;
        return floor + descend(floor + 1);
    }

    public static void main(String[] args) {
        try {
            descend(1);
        } catch (StackOverflowError overflow) {
            System.out.println("The stack ended at floor " + deepest);
        }
    }
}
