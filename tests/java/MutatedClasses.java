import java.io.InputStream;
import java.util.AbstractList;
import java.util.List;
import java.util.Random;
import java.util.RandomAccess;
import java.util.function.IntSupplier;

/**
 * Changes one byte of a class file at a time, and prints the verdict of the parser and the verifier with the first line
 * of its message. Arguments: the number of changes, and the seed.
 */
public class MutatedClasses {
    record Pair<T>(T first, long second) {}

    sealed interface Kind {
        final class Only implements Kind {}
    }

    public interface Shape {
        int SIDES = 3;

        default int sides() { return SIDES; }
    }

    static final class Sample extends AbstractList<String> implements Shape, RandomAccess {
        static final String NAME = "sample";
        static final double SCALE = 2.5;
        private long total;
        private final int[][] grid = new int[2][3];

        Sample(boolean flag) throws Exception { this(flag ? new StringBuilder(flag ? "a" : "b") : null, 1L); }

        Sample(CharSequence text, long start) { total = start + modCount; }

        public int size() { return Shape.super.sides() + super.hashCode(); }

        public String get(int index) {
            switch (index) {
            case 1, 2, 3 -> total += grid[index][0]++;
            default -> index += 1000;
            }
            switch (index) {
            case -5, 70, 9000 -> {
                return NAME + index;
            }
            default -> {
                return null;
            }
            }
        }

        Number guarded(Object lock, double[] values, List<String> names) {
            float sum = 0;
            try {
                for (int i = 0; i < values.length; i++) sum += (float)(values[i] *= SCALE);
                synchronized (lock) { names.add(((String[])lock).clone()[0]); }
            } catch (IllegalStateException | ArithmeticException e) {
                throw new Error(e);
            } finally {
                total = total++ << 2;
            }
            IntSupplier supplier = () -> new byte[size()].length;
            return lock instanceof Pair<?> ? Integer.valueOf(supplier.getAsInt()) : (Number)Float.valueOf(sum);
        }
    }

    static String verdict(byte[] bytes) {
        try {
            new ClassLoader(MutatedClasses.class.getClassLoader()) {
                Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
            }.define()
                .getDeclaredFields(); // links it
            return "accepted";
        } catch (LinkageError | SecurityException e) {
            String line = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
            return e.getClass().getSimpleName() + ": " +
                line.replaceAll("@(0x)?\\p{XDigit}{5,}", "@").replaceAll("\\P{Print}", "?");
        }
    }

    public static void main(String[] args) throws Exception {
        int count = args.length > 0 ? Integer.parseInt(args[0]) : 600;
        Random random = new Random(args.length > 1 ? Long.parseLong(args[1]) : 1);
        for (String name : List.of("Sample", "Pair", "Shape", "Kind")) {
            byte[] original;
            try (InputStream input = MutatedClasses.class.getResourceAsStream("MutatedClasses$" + name + ".class")) {
                original = input.readAllBytes();
            }
            System.out.println(name + ": " + verdict(original));
            for (int i = 0; i < count; i++) {
                byte[] bytes = original.clone();
                int position = random.nextInt(bytes.length);
                bytes[position] =
                    (byte)(random.nextBoolean() ? random.nextInt(256) : bytes[position] + random.nextInt(9) - 4);
                // HotSpot has opcodes of its own here, which it refuses with other words.
                if ((bytes[position] & 0xff) >= 0xca && (bytes[position] & 0xff) <= 0xee) continue;
                System.out.println(position + "=" + (bytes[position] & 0xff) + " " + verdict(bytes));
            }
            count /= 3;
        }
    }
}
