import static support.Hot.mix;
import static support.Show.show;

import support.Edges;
import support.Hot;

/** Fields of every width, packed beside one another, inherited, hidden, static and volatile. */
public class Fields {
    static class Base implements Cloneable {
        byte b;
        long l;
        boolean z;
        Object o;
        short hidden;

        Base copy() throws CloneNotSupportedException { return (Base)clone(); }
    }

    static class Derived extends Base {
        char c;
        double d;
        byte gapFiller;
        float f;
        int hidden;
        volatile long volatileLong;
        volatile byte volatileByte;
        volatile double volatileDouble;
        volatile Object volatileObject;
    }

    interface Constants {
        int[] SHARED = {42};
    }

    static class Statics implements Constants {
        static byte b;
        static char c;
        static short s;
        static boolean z;
        static long l;
        static float f;
        static volatile double d;
        static Object o;
    }

    static class MoreStatics extends Statics {}

    static void fill(Derived target, int v) {
        target.b = (byte)v;
        target.l = ~(long)v << 7;
        target.z = (v & 1) != 0;
        target.o = v < 0 ? null : "text";
        ((Base)target).hidden = (short)~v;
        target.c = (char)v;
        target.d = v * 0.25;
        target.gapFiller = (byte)(v >> 8);
        target.f = -v;
        target.hidden = v;
        target.volatileLong += v;
        target.volatileByte--;
        target.volatileDouble = target.f;
        target.volatileObject = target.o;
    }

    static long read(Derived source) {
        long digest = mix(mix(mix(source.b, source.l), source.z), (String)source.o);
        digest = mix(mix(mix(mix(digest, ((Base)source).hidden), source.c), source.d), source.gapFiller);
        digest = mix(mix(mix(mix(digest, source.f), source.hidden), source.volatileLong), source.volatileByte);
        return mix(mix(digest, source.volatileDouble), source.volatileObject == source.o);
    }

    static long statics(int v) {
        long before = mix(mix(Statics.b + Statics.c + Statics.s + Statics.l, Statics.f + Statics.d), Statics.z);
        MoreStatics.b = (byte)v;
        MoreStatics.c = (char)v;
        MoreStatics.s = (short)v;
        MoreStatics.z = Statics.o == null;
        MoreStatics.l += v;
        MoreStatics.f = v;
        MoreStatics.d = -v;
        MoreStatics.o = v > 0 ? new int[1] : null;
        return before + MoreStatics.SHARED[0];
    }

    static final class Cell {
        static Cell shared = new Cell(0);
        volatile int value;

        Cell(int value) { this.value = value; }
    }

    // Branches and loops lie between the allocations and the volatile accesses, and some let the object out.
    static long newCells(int v) {
        Cell first = new Cell(v > 0 ? v : Integer.bitCount(v)), second = new Cell(v % 3 == 0 ? 1 : 2);
        Cell either = (v & 4) == 0 ? first : Cell.shared;
        for (int i = 0; i < (v & 3); i++) Cell.shared = second;
        either.value++;
        Cell.shared.value += 10;
        return mix(first.value, second.value);
    }

    public static void main(String[] args) throws Exception {
        show("fresh", read(new Derived()), statics(0));
        long instances = 0, classes = 0;
        Derived object = new Derived();
        for (int i = 0; i < Hot.CALLS; i++) {
            int v = Edges.INTS[i % Edges.INTS.length];
            fill(object, v);
            object = (Derived)object.copy();
            instances = mix(instances, read(object));
            classes = mix(mix(classes, statics(v)), newCells(v));
        }
        show("digests", instances, classes);
    }
}
