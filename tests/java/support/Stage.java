package support;

import static support.Hot.mix;

import java.util.Arrays;
import java.util.List;

/** What a random program works on. In some calls each B array is the A array of its type. */
public final class Stage {
    public interface Program {
        long run(Stage stage, int n, int a, double d, Cell given);
    }

    public static final class Cell {
        public int intValue;
        public long longValue;
        public float floatValue = 1;
        public double doubleValue;
        public Cell next = this;

        public Cell(int value) { intValue = value; }

        long digest() { return mix(mix(mix(intValue + 3L * next.intValue, longValue), floatValue), doubleValue); }
    }

    public record Pair(int count, long total) {
        public Pair plus(Pair other) { return new Pair(count + other.count, total + other.total); }

        public int weight() { return count * 3 + (int)total; }
    }

    public interface Operator {
        int apply(int value);
    }

    public record Adder(int amount) implements Operator {
        @Override
        public int apply(int value) {
            return value + amount;
        }
    }

    public record Scaler(int factor) implements Operator {
        @Override
        public int apply(int value) {
            return value * factor;
        }
    }

    public record Shifter(int distance) implements Operator {
        @Override
        public int apply(int value) {
            return value >> distance;
        }
    }

    private static final int LENGTH = 67;

    public final Operator[] operators = {new Adder(5), new Scaler(-3), new Shifter(2), value -> this.intField ^ value};
    public byte[] bytesA = new byte[LENGTH], bytesB;
    public short[] shortsA = new short[LENGTH], shortsB;
    public char[] charsA = new char[LENGTH], charsB;
    public int[] intsA = new int[LENGTH], intsB;
    public long[] longsA = new long[LENGTH], longsB;
    public float[] floatsA = new float[LENGTH], floatsB;
    public double[] doublesA = new double[LENGTH], doublesB;
    public int intField;
    public long longField;
    public float floatField;
    public double doubleField;
    public Cell escaped = new Cell(0);

    private Stage(int salt, boolean aliased) {
        for (int i = 0; i < LENGTH; i++) {
            int value = (int)mix(salt, i) >> i % 5 * 6;
            bytesA[i] = (byte)value;
            shortsA[i] = (short)value;
            charsA[i] = (char)value;
            intsA[i] = value;
            longsA[i] = (long)value * value * (i - 30);
            floatsA[i] = value % 1000 / 8f;
            doublesA[i] = value / 3.0;
        }
        bytesB = aliased ? bytesA : bytesA.clone();
        shortsB = aliased ? shortsA : shortsA.clone();
        charsB = aliased ? charsA : charsA.clone();
        intsB = aliased ? intsA : intsA.clone();
        longsB = aliased ? longsA : longsA.clone();
        floatsB = aliased ? floatsA : floatsA.clone();
        doublesB = aliased ? doublesA : doublesA.clone();
    }

    private long digest() {
        Object[] arrays = {bytesA, bytesB, shortsA, shortsB, charsA,  charsB,   intsA,
                           intsB,  longsA, longsB,  floatsA, floatsB, doublesA, doublesB};
        return mix(fold(intField, 0, longField, floatField, doubleField, escaped), Arrays.deepHashCode(arrays));
    }

    public static int sum(List<Integer> values) {
        int total = 0;
        for (int value : values) total += value;
        return total;
    }

    public static long fold(int a, int b, long l, float f, double d, Cell cell) {
        return mix(mix(mix(mix(mix(a, b), l), f), d), cell.digest());
    }

    /**
     * Calls a program and prints a digest of all that it did, unless {@code chosen} names other seeds. The stage is
     * replaced often, before its values decay to zeros and NaNs.
     */
    public static void perform(int seed, int calls, Program program, String[] chosen) {
        if (chosen.length > 0 && !List.of(chosen).contains(Integer.toString(seed))) return;
        long digest = 0;
        int failures = 0;
        for (int first = 0; first < calls; first += 25) {
            Stage stage = new Stage(first, first > calls / 2 && first % 2 == 0);
            for (int n = first; n < first + 25; n++) {
                Cell given = n % 4 == 0 ? stage.escaped : new Cell(n);
                try {
                    digest =
                        mix(digest, program.run(stage, n, Edges.INTS[n % Edges.INTS.length], n * 0.37 - 40, given));
                } catch (RuntimeException e) {
                    digest = mix(digest, e.getClass().getName());
                    failures++;
                }
                digest = mix(digest, given.digest());
            }
            digest = mix(digest, stage.digest());
        }
        System.out.println("seed " + seed + ": " + Long.toHexString(digest) + ", " + failures + " calls threw");
    }
}
