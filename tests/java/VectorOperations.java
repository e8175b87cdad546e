// javac: --add-modules jdk.incubator.vector -Xlint:-incubating
// flags: --add-modules jdk.incubator.vector
// flags: --add-modules jdk.incubator.vector -XX:UseAVX=2
// skip: default int baseline comp wide verify-heap stress-collect verify-ir warm serial parallel g1 z (only eager
// compilation reaches it)
import static jdk.incubator.vector.VectorOperators.*;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandles;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import jdk.incubator.vector.*;
import support.Hot;

/**
 * Every operation of the Vector API on every type of lane. Only constant species and operators are compiled, so each
 * case runs in a copy of Kernel of its own. The shapes take turns; with an argument, each case runs in all of them.
 */
public class VectorOperations {
    enum Form {
        UNARY,
        BINARY,
        BY_SCALAR,
        TERNARY,
        COMPARE,
        REDUCE,
        CONVERT,
        RESHAPE,
        MASK_LOGIC,
        MASK_QUERIES,
        MASK_MEMORY,
        MASK_CAST,
        MASKED_MEMORY,
        INDICES,
        LANES,
        REARRANGE,
        SELECT,
        SLICE,
        COMPRESS,
        GATHER
    }

    record Case(Form form, VectorSpecies<?> species, Operator operator, VectorSpecies<?> other) {}

    interface Step {
        long run(MemorySegment input, long offset, MemorySegment output, int salt);
    }

    static final Class<?>[] TYPES = {byte.class, short.class, int.class, long.class, float.class, double.class};
    static final int INPUT_BYTES = 512, ROUNDS = 12, STEPS = 24;
    static final List<Operator> INTEGRAL = List.of(LSHL, ASHR, LSHR, ROL, ROR, OR, ULT, ULE, UGT, UGE);
    static Case next;

    @SuppressWarnings("unchecked")
    static final class Kernel implements Step {
        static final Form FORM = next.form();
        static final VectorSpecies<Object> SPECIES = (VectorSpecies<Object>)next.species(),
                                           OTHER = (VectorSpecies<Object>)next.other();
        static final Operator OPERATOR = next.operator();
        static final ByteOrder ORDER = ByteOrder.LITTLE_ENDIAN;
        static final int[] MAP = new Random(1).ints(256, 0, 32).toArray();
        static final boolean[] FLAGS = new boolean[128];
        static final int[] INTS = new Random(2).ints(64).toArray();
        static final double[] DOUBLES = new Random(3).doubles(64).toArray();

        @Override
        public long run(MemorySegment input, long offset, MemorySegment output, int salt) {
            Vector<Object> a = SPECIES.fromMemorySegment(input, offset, ORDER),
                           b = SPECIES.fromMemorySegment(input, offset + 72, ORDER);
            VectorMask<Object> mask = VectorMask.fromLong(SPECIES, salt * 0x9E3779B97F4A7C15L);
            int lane = salt & SPECIES.length() - 1;
            Vector<Object> first = a, second = b;
            long scalar = 0;
            switch (FORM) {
            case UNARY -> {
                first = a.lanewise((Unary)OPERATOR);
                second = b.lanewise((Unary)OPERATOR, mask);
            }
            case BINARY -> {
                first = a.lanewise((Binary)OPERATOR, b);
                second = b.lanewise((Binary)OPERATOR, a, mask);
            }
            case BY_SCALAR -> {
                first = a.lanewise((Binary)OPERATOR, (byte)salt);
                second = b.lanewise((Binary)OPERATOR, 5, mask);
            }
            case TERNARY -> {
                first = a.lanewise((Ternary)OPERATOR, b, a.neg());
                second = b.lanewise((Ternary)OPERATOR, a, a, mask);
            }
            case COMPARE -> {
                first = a.blend(b, a.compare((Comparison)OPERATOR, b));
                scalar = a.compare((Comparison)OPERATOR, a.blend(b, mask), mask.not().or(a.lt(b))).toLong();
            }
            case REDUCE ->
                scalar =
                    a.reduceLanesToLong((Associative)OPERATOR) * 31 + b.reduceLanesToLong((Associative)OPERATOR, mask);
            case CONVERT -> first = a.convertShape((Conversion<Object, Object>)OPERATOR, OTHER, 0);
            case RESHAPE -> first = a.reinterpretShape(OTHER, 0);
            case MASK_LOGIC -> first = mask.and(a.lt(b)).xor(a.eq(b).not()).andNot(b.test(IS_NEGATIVE)).toVector();
            case MASK_QUERIES -> {
                VectorMask<Object> less = a.lt(b).and(mask), any = mask.or(mask.not());
                scalar = less.trueCount() + 100 * less.firstTrue() + 10_000 * less.lastTrue() +
                         (less.anyTrue() ? 1 << 21 : 0) + (less.allTrue() ? 1 << 22 : 0) +
                         (any.allTrue() ? 1 << 23 : 0) + (less.laneIsSet(lane) ? 1 << 24 : 0);
            }
            case MASK_MEMORY -> {
                mask.intoArray(FLAGS, 0);
                a.lt(b).intoArray(FLAGS, lane);
                scalar = SPECIES.loadMask(FLAGS, 0).toLong();
            }
            case MASK_CAST -> first = a.lt(b).cast(OTHER).toVector();
            case MASKED_MEMORY -> {
                a.intoMemorySegment(output, 0, ByteOrder.BIG_ENDIAN);
                b.intoMemorySegment(output, 0, ORDER, mask);
                first = SPECIES.fromMemorySegment(output, 0, ORDER);
                b.intoMemorySegment(output, 128 - lane * SPECIES.elementSize() / 8, ORDER,
                                    SPECIES.indexInRange(0, lane));
                scalar = output.get(ValueLayout.JAVA_LONG, 120);
                if ((Vector<?>)a instanceof ByteVector)
                    second = (Vector<Object>)(Vector<?>)ByteVector.fromMemorySegment(
                        SPECIES.check(byte.class), input, offset, ORDER, mask.cast(SPECIES.check(byte.class)));
                if ((Vector<?>)a instanceof FloatVector)
                    second = (Vector<Object>)(Vector<?>)FloatVector.fromMemorySegment(
                        SPECIES.check(float.class), input, offset, ORDER, mask.cast(SPECIES.check(float.class)));
            }
            case INDICES -> {
                first = a.addIndex(1);
                second = SPECIES.broadcast((byte)salt)
                             .addIndex(SPECIES.length() < 64 ? 2 : 1)
                             .blend(b, SPECIES.indexInRange(salt & 63, 70));
            }
            case LANES -> {
                switch ((Vector<?>)a) {
                case ByteVector v -> scalar = v.withLane(lane, (byte)salt).lane(salt / 64 & v.length() - 1);
                case ShortVector v -> scalar = v.withLane(lane, (short)salt).lane(salt / 64 & v.length() - 1);
                case IntVector v -> scalar = v.withLane(lane, salt).lane(salt / 64 & v.length() - 1);
                case LongVector v -> scalar = v.withLane(lane, salt).lane(salt / 64 & v.length() - 1);
                case FloatVector v ->
                    scalar = Float.floatToIntBits(v.withLane(lane, salt).lane(salt / 64 & v.length() - 1));
                case DoubleVector v ->
                    scalar = Double.doubleToLongBits(v.withLane(lane, salt).lane(salt / 64 & v.length() - 1));
                default -> throw new AssertionError();
                }
            }
            case REARRANGE -> {
                first = a.rearrange(b.toShuffle());
                second = b.rearrange(SPECIES.iotaShuffle(lane, 3, true), mask);
            }
            case SELECT -> {
                first = a.selectFrom(b);
                second = b.selectFrom(a, a.neg());
            }
            case SLICE -> {
                first = a.slice(lane, b);
                second = b.unslice(lane);
            }
            case COMPRESS -> {
                first = a.compress(mask);
                second = b.expand(mask);
                scalar = mask.compress().toLong();
            }
            case GATHER -> {
                if ((Vector<?>)a instanceof IntVector) {
                    first = (Vector<Object>)(Vector<?>)IntVector.fromArray(SPECIES.check(int.class), INTS, lane, MAP,
                                                                           salt & 127);
                } else {
                    VectorSpecies<Double> doubles = SPECIES.check(double.class);
                    first = (Vector<Object>)(Vector<?>)DoubleVector.fromArray(doubles, DOUBLES, lane, MAP, salt & 127,
                                                                              mask.cast(doubles));
                }
            }
            }
            first.intoMemorySegment(output, 0, ORDER);
            second.intoMemorySegment(output, 64, ORDER);
            return scalar;
        }
    }

    static boolean isFloating(Class<?> type) { return type == float.class || type == double.class; }

    static VectorSpecies<?> speciesOf(Class<?> type, int shape) {
        return VectorSpecies.of(type, VectorShape.forBitSize(64 << shape % 4));
    }

    static List<Case> casesOf(Class<?> type, int shape) {
        VectorSpecies<?> species = speciesOf(type, shape);
        List<Case> cases = new ArrayList<>();
        Operator[][] operators = {
            {NEG, ABS, SQRT, NOT, BIT_COUNT, LEADING_ZEROS_COUNT, TRAILING_ZEROS_COUNT, REVERSE, REVERSE_BYTES},
            {ADD,   SUB,   MUL,  isFloating(type) ? DIV : AND_NOT,
             MIN,   MAX,   AND,  OR,
             XOR,   LSHL,  ASHR, LSHR,
             ROL,   ROR,   SADD, SSUB,
             SUADD, SUSUB, UMIN, UMAX},
            {LSHL, ASHR, LSHR, ROL, ROR, MUL},
            {FMA, BITWISE_BLEND},
            {EQ, NE, LT, LE, GT, GE, ULT, ULE, UGT, UGE},
            {ADD, MUL, MIN, MAX, AND, OR, XOR, UMIN, UMAX}};
        for (int form = 0; form < operators.length; form++)
            for (Operator operator : operators[form])
                cases.add(operator.compatibleWith(type) && !(isFloating(type) && INTEGRAL.contains(operator))
                              ? new Case(Form.values()[form], species, operator, null)
                              : null);
        for (int index = 0; index < TYPES.length; index++) {
            Class<?> to = TYPES[index];
            VectorSpecies<?> other = speciesOf(to, shape + index);
            cases.add(new Case(Form.CONVERT, species, Conversion.ofCast(type, to), other));
            if (!isFloating(type) && !isFloating(to))
                cases.add(new Case(Form.CONVERT, species, Conversion.ofReinterpret(type, to), species.withLanes(to)));
            if (index % 3 == 0) cases.add(new Case(Form.RESHAPE, species, null, speciesOf(to, shape + index + 1)));
            int bits = species.length() * other.elementSize();
            cases.add(bits >= 64 && bits <= 512
                          ? new Case(Form.MASK_CAST, species, null, VectorSpecies.of(to, VectorShape.forBitSize(bits)))
                          : null);
        }
        for (Form form : Form.values())
            if (form.compareTo(Form.RESHAPE) > 0 && form != Form.MASK_CAST &&
                (form != Form.GATHER || type == int.class || type == double.class))
                cases.add(new Case(form, species, null, null));
        return cases;
    }

    /** Random lanes. Without extremes, floating sums are exact in any order. */
    static MemorySegment inputOf(Class<?> type, boolean hasExtremes) {
        Random random = new Random(7);
        double[] odd = {Double.NaN, -0.0, 0.0, 1 / 0.0, -1 / 0.0, 0x1p31, -0x1p31, 0x1p63, 1e30};
        MemorySegment input = MemorySegment.ofArray(new long[INPUT_BYTES / 8]);
        for (int index = 0; index < INPUT_BYTES / 8; index++)
            input.setAtIndex(ValueLayout.JAVA_LONG, index,
                             index % 7 == 0 ? (random.nextBoolean() ? Long.MIN_VALUE : -1)
                                            : random.nextLong() >>> (index % 5 == 0 ? 40 : 0));
        for (int index = 0; isFloating(type) && index < INPUT_BYTES / (type == float.class ? 4 : 8); index++) {
            double value = hasExtremes && index % 5 == 0 && index < 48 ? odd[index / 5 % odd.length]
                                                                       : (random.nextInt(40) - 20) / 4.0;
            if (type == float.class)
                input.setAtIndex(ValueLayout.JAVA_FLOAT, index, (float)value);
            else
                input.setAtIndex(ValueLayout.JAVA_DOUBLE, index, value);
        }
        return input;
    }

    static long digestOf(MemorySegment output, int word, Class<?> type) {
        long bits = output.getAtIndex(ValueLayout.JAVA_LONG, word);
        if (type == double.class) return Double.doubleToLongBits(Double.longBitsToDouble(bits));
        return type != float.class ? bits
                                   : Float.floatToIntBits(Float.intBitsToFloat((int)bits)) * 31L +
                                         Float.floatToIntBits(Float.intBitsToFloat((int)(bits >> 32)));
    }

    static void run(byte[] code, Case each) throws Throwable {
        MemorySegment input = inputOf(each.species.elementType(), each.form != Form.REDUCE || each.operator != ADD);
        next = each;
        Step step = (Step)MethodHandles.lookup()
                        .defineHiddenClass(code, true)
                        .lookupClass()
                        .getDeclaredConstructor()
                        .newInstance();
        long[] words = new long[16];
        MemorySegment output = MemorySegment.ofArray(words);
        Class<?> result = (each.other == null ? each.species : each.other).elementType();
        Hot.repeat(each.form + " " + each.species + " " + each.operator + " " + each.other, ROUNDS, () -> {
            long digest = 0;
            java.util.Arrays.fill(words, 0);
            for (int index = 0; index < STEPS; index++) {
                digest =
                    Hot.mix(digest, step.run(input, index % 3 * 8 + index / 3 * 48, output, index * 0x2545F491 >>> 7));
                for (int word = 0; word < words.length; word++)
                    digest = Hot.mix(digest, digestOf(output, word, word < 8 ? result : each.species.elementType()));
            }
            return digest;
        });
    }

    public static void main(String[] arguments) throws Throwable {
        byte[] code;
        try (var stream = VectorOperations.class.getResourceAsStream("VectorOperations$Kernel.class")) {
            code = stream.readAllBytes();
        }
        for (int type = 0; type < TYPES.length; type++) {
            for (int shape = 0; shape < 4; shape++) {
                List<Case> cases = casesOf(TYPES[type], shape);
                for (int index = 0; index < cases.size(); index++)
                    if (cases.get(index) != null && (arguments.length > 0 || (index + type) % 4 == shape))
                        run(code, cases.get(index));
            }
        }
    }
}
