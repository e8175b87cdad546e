import java.util.function.IntUnaryOperator;

/** The tests make other versions of this class, of the same size, by replacing its literals in the class file. */
public class Library implements IntUnaryOperator {
    static int value(int n) { return n % 0x12345678 + 0x12345678; }

    @Override
    public int applyAsInt(int n) {
        return value(n) + "##################".charAt(n % 18);
    }
}
