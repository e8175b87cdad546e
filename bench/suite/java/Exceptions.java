/** Exceptions from the library, from the VM and from user code, with and without traces, through finally blocks. */
public class Exceptions {
    static final class Rejected extends Exception {
        private static final long serialVersionUID = 1;

        Rejected(String field, Throwable cause) { super("bad field " + field, cause); }
    }

    static final class Found extends RuntimeException {
        private static final long serialVersionUID = 1;
        final int value;

        Found(int value) {
            super(null, null, false, false);
            this.value = value;
        }
    }

    final class Scope implements AutoCloseable {
        @Override
        public void close() {
            sum++;
        }
    }

    private long sum;

    public static void main(String[] args) throws Exception {
        Dice dice = new Dice(1);
        String[] fields = new String[6000];
        java.util.Arrays.setAll(fields, i -> dice.next(4) == 0 ? dice.word(99) : Integer.toString(dice.next(12)));
        Harness.steadyState(() -> new Exceptions().check(fields));
    }

    long check(String[] fields) {
        int[] table = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3};
        for (int i = 0; i < fields.length; i++) {
            try {
                int value = parse(fields[i], i % 8);
                search(table[value] * 100 / value, i % 6);
            } catch (Rejected e) {
                sum = Harness.mix(sum, e.getMessage().hashCode());
                if (i % 64 == 0) {
                    sum += e.getStackTrace()[0].getMethodName().length();
                }
            } catch (ArithmeticException | ArrayIndexOutOfBoundsException e) {
                sum = Harness.mix(sum, e instanceof ArithmeticException ? 1 : 2);
            } catch (Found found) {
                sum = Harness.mix(sum, found.value);
            }
        }
        return sum;
    }

    int parse(String field, int depth) throws Rejected {
        try (Scope _ = new Scope()) {
            return depth == 0 ? Integer.parseInt(field) : parse(field, depth - 1);
        } catch (NumberFormatException e) {
            throw new Rejected(field, e);
        }
    }

    void search(int value, int depth) {
        if (depth == 0) {
            throw new Found(value);
        }
        search(value + depth, depth - 1);
    }
}
