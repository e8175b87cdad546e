import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedList;
import java.util.List;
import java.util.Random;

/** Small pieces of plain Java, each of which leans on one thing that a compiler must do well. */
public final class PlainJava {
    private static final int COUNT = 1000, LONG_LIST = 1 << 17;
    private static final Random RANDOM = new Random(1);
    private static final int[] INTS = RANDOM.ints(COUNT, 0, 1 << 20).toArray();
    private static final double[] DOUBLES = RANDOM.doubles(COUNT, 0.01, 20).toArray();
    private static final float[] FLOATS = new float[COUNT], SUMS = new float[COUNT];
    private static final short[] HALVES = new short[COUNT];
    private static final byte[] BYTES = new byte[8 * COUNT];
    private static final String[] SOME_NULL = new String[COUNT];
    private static final Character.UnicodeScript[] SCRIPTS = new Character.UnicodeScript[COUNT];

    private static void ignore(RuntimeException failure) {}

    private static long caughtNulls() {
        long sum = 0;
        for (String text : SOME_NULL) {
            try {
                sum += text.length();
            } catch (NullPointerException e) {
                ignore(e);
            }
        }
        return sum;
    }

    private static long caughtIndices() {
        long sum = 0;
        for (int value : INTS) {
            try {
                sum += HALVES[value % (2 * COUNT)] & 0;
            } catch (IndexOutOfBoundsException e) {
                ignore(e);
                sum++;
            }
        }
        return sum;
    }

    private static int total(int... values) {
        int sum = 0;
        for (int value : values) sum += value;
        return sum;
    }

    private static long variableArguments() {
        long sum = 0;
        for (int value : INTS) sum += total(value, 1, value >> 1, 2, value >> 2, 3, value >> 3, 4, value >> 4, 5);
        return sum;
    }

    private static long halves() {
        for (int i = 0; i < COUNT; i++) HALVES[i] = Float.floatToFloat16(FLOATS[i]);
        float sum = 0;
        for (short half : HALVES) sum += Float.float16ToFloat(half);
        return (long)sum;
    }

    private static long bytePattern() {
        for (int i = 0; i < BYTES.length - 3; i += 4) {
            BYTES[i] = 10;
            BYTES[i + 1] = 20;
            BYTES[i + 2] = 30;
            BYTES[i + 3] = -1;
        }
        return BYTES[COUNT];
    }

    private static long unrolledSum() {
        int sum = 0;
        for (int i = 0; i < INTS.length - 3; i += 4) sum += INTS[i] + INTS[i + 1] + INTS[i + 2] + INTS[i + 3];
        return sum;
    }

    private static long enumLookUp() {
        long sum = 0;
        for (Character.UnicodeScript wanted : SCRIPTS) sum += scriptNamed(wanted.name()).ordinal();
        return sum;
    }

    private static Character.UnicodeScript scriptNamed(String name) {
        for (Character.UnicodeScript script : Character.UnicodeScript.values()) {
            if (script.name().equals(name)) return script;
        }
        throw new IllegalArgumentException(name);
    }

    private static long scaleAndAdd(float factor) {
        for (int i = 0; i < COUNT; i++) SUMS[i] = Math.fma(FLOATS[i], factor, SUMS[i]);
        return 0;
    }

    private static long walk(List<Integer> list) {
        long sum = 0;
        for (int value : list) sum += value;
        return sum;
    }

    private static void timeWalk(String name, List<Integer> list) throws Exception {
        if (!Cases.chosen(name)) return;
        for (int i = 0; i < LONG_LIST; i++) list.add(i);
        Collections.shuffle(list, new Random(2));
        System.gc();
        Cases.time(name, LONG_LIST, () -> walk(list));
    }

    // The sums are cut to whole numbers, as the last bits of these functions differ between VMs.
    private static long sinesAndCosines() {
        double sum = 0;
        for (double value : DOUBLES) sum += Math.sin(value) + Math.cos(3 * value);
        return (long)sum;
    }

    private static long decimalLogarithms() {
        double sum = 0;
        for (double value : DOUBLES) sum += Math.log10(value);
        return (long)sum;
    }

    private static long cubeRoots() {
        double sum = 0;
        for (double value : DOUBLES) sum += Math.cbrt(value);
        return (long)sum;
    }

    private static long hyperbolicTangents() {
        double sum = 0;
        for (double value : DOUBLES) sum += Math.tanh(value / 4 - 2.5);
        return (long)sum;
    }

    private static long roundings() {
        long sum = 0;
        for (double value : DOUBLES) sum += Math.round(value * 100) + (long)Math.signum(value - 10);
        return sum;
    }

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < COUNT; i++) {
            FLOATS[i] = (float)DOUBLES[i];
            SOME_NULL[i] = RANDOM.nextBoolean() ? null : "text " + i;
            SCRIPTS[i] = Character.UnicodeScript.values()[RANDOM.nextInt(60)];
        }
        Cases.time("caught_null", COUNT, PlainJava::caughtNulls);
        Cases.time("caught_index", COUNT, PlainJava::caughtIndices);
        Cases.time("ten_variable_arguments", COUNT, PlainJava::variableArguments);
        Cases.time("float16", COUNT, PlainJava::halves);
        Cases.time("byte_pattern", 1, PlainJava::bytePattern);
        Cases.time("sum_unrolled_by_hand", 1, PlainJava::unrolledSum);
        Cases.time("enum_look_up", COUNT, PlainJava::enumLookUp);
        Cases.time("scale_and_add", 1, () -> scaleAndAdd(0.5f));
        Cases.time("sin_and_cos", COUNT, PlainJava::sinesAndCosines);
        Cases.time("log10", COUNT, PlainJava::decimalLogarithms);
        Cases.time("cbrt", COUNT, PlainJava::cubeRoots);
        Cases.time("tanh", COUNT, PlainJava::hyperbolicTangents);
        Cases.time("round_and_signum", COUNT, PlainJava::roundings);
        timeWalk("shuffled_array_list", new ArrayList<>());
        timeWalk("shuffled_linked_list", new LinkedList<>());
    }

    private PlainJava() {}
}
