// javac: --add-modules jdk.incubator.vector -Xlint:-incubating
// flags: --add-modules jdk.incubator.vector
// flags: --add-modules jdk.incubator.vector -XX:UseAVX=2
// flags: --add-modules jdk.incubator.vector -XX:UseAVX=0
// skip: int baseline comp stress-collect verify-heap (the library's Java is slow there)
import static jdk.incubator.vector.VectorOperators.*;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Random;
import jdk.incubator.vector.*;
import support.Hot;

/** Vectors that live across loops, calls, allocations and deoptimisations, and those that escape. */
public class VectorBoxes {
    static final VectorSpecies<Integer> INTS = IntVector.SPECIES_PREFERRED, EIGHT = IntVector.SPECIES_256;
    static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_256;
    static final VectorSpecies<Byte> BYTES = ByteVector.SPECIES_PREFERRED;
    static final VectorShuffle<Integer> BACKWARD = VectorShuffle.fromOp(EIGHT, lane -> 7 - lane);
    static final VectorMask<Integer> ODD = VectorMask.fromLong(EIGHT, 0xaa);
    static final int SIZE = 403;
    static final int[] ints = new Random(1).ints(SIZE, -1000, 1000).toArray(), results = new int[SIZE];
    static final float[] floats = new float[SIZE];
    static final byte[] text = new byte[SIZE];
    static final MemorySegment segment = Arena.global().allocate(SIZE);
    static volatile Object sink;
    static int rare;

    static IntVector at(int index) { return IntVector.fromArray(EIGHT, ints, index); }

    static long digest(IntVector vector) { return Arrays.hashCode(vector.toArray()); }

    static IntVector sumFrom(IntVector sum) {
        for (int i = 0; i < EIGHT.loopBound(SIZE); i += 8) sum = at(i).add(sum);
        return sum;
    }

    static long dotProduct() {
        FloatVector first = FloatVector.zero(FLOATS), second = first;
        for (int i = 0; i + 16 <= SIZE; i += 16) {
            first = FloatVector.fromArray(FLOATS, floats, i).fma(FloatVector.fromArray(FLOATS, floats, i + 1), first);
            second = second.add(FloatVector.fromArray(FLOATS, floats, i + 8));
        }
        return Float.floatToIntBits(first.add(second).reduceLanes(ADD));
    }

    static long maskedTail() {
        for (int i = 0; i < SIZE; i += INTS.length()) {
            VectorMask<Integer> mask = INTS.indexInRange(i, SIZE);
            IntVector.fromArray(INTS, ints, i, mask).mul(3).intoArray(results, i, mask);
        }
        return results[SIZE - 1] + results[100] + ints[0];
    }

    static long quotes() {
        long found = 0;
        for (int i = 0; i < SIZE; i += BYTES.length()) {
            VectorMask<Byte> mask = BYTES.indexInRange(i, SIZE);
            ByteVector.fromArray(BYTES, text, i, mask).intoMemorySegment(segment, i, ByteOrder.nativeOrder(), mask);
            found += ByteVector.fromMemorySegment(BYTES, segment, i, ByteOrder.nativeOrder(), mask)
                         .eq((byte)'"')
                         .trueCount();
        }
        return found;
    }

    static long escaping() { return digest(sumFrom(sumFrom(at(3)))); }

    static long chosen() {
        IntVector kept = null, left = at(0), right = at(8);
        VectorMask<Integer> seen = ODD;
        for (int i = 0; i < 200; i++) {
            IntVector swapped = left;
            left = ints[i] > 0 ? right.rearrange(BACKWARD) : at(i);
            right = swapped.add(1, seen);
            seen = seen.xor(left.lt(right));
            if (ints[i] > 900) kept = left;
            if (ints[i] < -950) sink = seen;
        }
        return digest(kept) + digest(right) + seen.toLong() + ((VectorMask<?>)sink).toLong();
    }

    static long crowded() {
        IntVector a = at(0), b = at(1), c = at(2), d = at(3), e = at(4), f = at(5), g = at(6), h = at(7), j = at(8),
                  k = at(9);
        IntVector l = at(10), m = at(11), n = at(12), o = at(13), p = at(14), q = at(15), r = at(16), s = at(17),
                  t = at(18);
        for (int i = 0; i < 60; i++) {
            IntVector first = a.add(at(i));
            a = b;
            b = c;
            c = d;
            d = e.mul(3);
            e = f;
            f = g;
            g = h;
            h = j;
            j = k.sub(a);
            k = l;
            l = m;
            m = n;
            n = o;
            o = p;
            p = q;
            q = r;
            r = s;
            s = t;
            t = first;
            sink = new int[200];
            if (i % 16 == 0) sink = Integer.toString(i);
        }
        return digest(a.add(b)
                          .add(c)
                          .add(d)
                          .add(e)
                          .add(f)
                          .mul(g)
                          .add(h)
                          .add(j)
                          .add(k)
                          .sub(l)
                          .add(m)
                          .add(n)
                          .add(o)
                          .mul(p)
                          .add(q)
                          .add(r)
                          .add(s)
                          .add(t));
    }

    static long surprised() {
        IntVector sum = IntVector.zero(EIGHT);
        VectorMask<Integer> negative = EIGHT.maskAll(false);
        VectorShuffle<Integer> order = EIGHT.iotaShuffle(1, 1, true);
        for (int i = 0; i < 100; i++) {
            sum = sum.add(at(i)).rearrange(order);
            negative = negative.xor(sum.lt(0));
            if (++rare == 25_050) System.out.println(sum + " " + negative + " " + order);
        }
        return digest(sum) + negative.toLong();
    }

    static long outOfBounds() {
        IntVector sum = IntVector.zero(EIGHT);
        try {
            for (int i = 0; i < SIZE; i += 8) sum = sum.add(at(i));
            return 0;
        } catch (IndexOutOfBoundsException expected) {
            return digest(sum) + expected.getMessage().hashCode();
        }
    }

    static long locked() {
        long held = 0;
        for (int i = 0; i < 64; i += 8) {
            Object vector = at(i);
            if (i != 24) continue;
            synchronized (vector) {
                if (++rare % 350 == 0) System.out.println(vector);
                held += Thread.holdsLock(vector) ? 1 : 1000;
            }
        }
        return held;
    }

    static long library() {
        long close = 0;
        for (int i = 0; i < 64; i += 8) {
            FloatVector x = FloatVector.fromArray(FLOATS, floats, i).mul(0.1f);
            float[] powers = x.lanewise(EXP).add(x.lanewise(HYPOT, 3)).toArray();
            for (int lane = 0; lane < 8; lane++) {
                float same = floats[i + lane] * 0.1f;
                if (Math.abs(powers[lane] / (Math.exp(same) + Math.hypot(same, 3)) - 1) < 1e-6) close++;
            }
        }
        return close;
    }

    public static void main(String[] arguments) throws Throwable {
        for (int i = 0; i < SIZE; i++) {
            floats[i] = ints[i] % 50;
            text[i] = (byte)(32 + (ints[i] & 7));
        }
        Hot.repeat("dotProduct", 400, VectorBoxes::dotProduct);
        Hot.repeat("maskedTail", 400, VectorBoxes::maskedTail);
        Hot.repeat("quotes", 400, VectorBoxes::quotes);
        Hot.repeat("escaping", 400, VectorBoxes::escaping);
        Hot.repeat("chosen", 400, VectorBoxes::chosen);
        Hot.repeat("crowded", 400, VectorBoxes::crowded);
        Hot.repeat("surprised", 400, VectorBoxes::surprised);
        Hot.repeat("outOfBounds", 400, VectorBoxes::outOfBounds);
        Hot.repeat("locked", 400, VectorBoxes::locked);
        Hot.repeat("library", 400, VectorBoxes::library);
    }
}
