import static support.Hot.mix;
import static support.Show.show;

import java.io.Serializable;
import java.lang.reflect.Array;
import support.Hot;
import support.Hot.Work;

/** instanceof, checkcast and their reflective twins, over deep classes, many interfaces and arrays of both. */
public class TypeChecks {
    interface I {}
    interface J extends I {}
    interface K {}
    interface L extends J, K {}
    static class C1 {}
    static class C2 extends C1 implements I {}
    static class C3 extends C2 {}
    static class C4 extends C3 {}
    static class C5 extends C4 implements K {}
    static class C6 extends C5 {}
    static class C7 extends C6 {}
    static class C8 extends C7 {}
    static class C9 extends C8 {}
    static class C10 extends C9 implements L {}
    static class C11 extends C10 {}
    static final class Cousin extends C9 {}

    static final Object[] OBJECTS = {
        null,        new Object(),   new C1(),      new C2(),        new C5(),   new C8(),
        new C10(),   new C11(),      new Cousin(),  "text",          new int[0], new int[0][],
        new byte[0], new boolean[0], new Object[0], new Object[0][], new C11[0], new C2[0],
        new L[0],    new I[0],       new C11[0][],  new Cloneable[0]};

    static int tests(Object o) {
        boolean[] answers = {o instanceof C1,
                             o instanceof C7,
                             o instanceof C9,
                             o instanceof C10,
                             o instanceof Cousin,
                             o instanceof I,
                             o instanceof J,
                             o instanceof K,
                             o instanceof Cloneable,
                             o instanceof Serializable,
                             o instanceof Object[],
                             o instanceof Object[][],
                             o instanceof int[],
                             o instanceof byte[],
                             o instanceof I[],
                             o instanceof K[],
                             o instanceof C10[],
                             o instanceof J[][],
                             o instanceof Serializable[]};
        int bits = 0;
        for (boolean answer : answers) bits = bits * 2 + (answer ? 1 : 0);
        return bits;
    }

    static boolean casts(Object o, int target) {
        try {
            Object cast = switch (target) {
                case 0 -> (C2) o;
                case 1 -> (C10) o;
                case 2 -> (K) o;
                case 3 -> (I[]) o;
                case 4 -> (int[]) o;
                default -> (J)(K)o;
            };
            return cast == o;
        } catch (ClassCastException e) {
            return false;
        }
    }

    record Pair(int first, int second) {}

    static final Runnable LAMBDA = Thread::yield;
    static final Class<?>[] TYPES = {int.class,    long.class, void.class,        Object.class,
                                     C1.class,     C11.class,  I.class,           L.class,
                                     int[].class,  L[].class,  Pair.class,        Pair[].class,
                                     Record.class, Part.class, LAMBDA.getClass(), LAMBDA.getClass().arrayType(),
                                     null};

    static long queries(long digest, Class<?> type, Class<?> other, Object o) {
        try {
            digest = mix(mix(digest, type.isRecord()), type.isHidden());
            digest = mix(mix(digest, type.getSuperclass() == other), type.isInstance(o));
            digest = mix(digest, type.isAssignableFrom(other));
            digest = mix(mix(digest, int.class.isAssignableFrom(other)), I.class.isAssignableFrom(other));
            return mix(mix(digest, type.isAssignableFrom(long.class)), Array.getLength(o));
        } catch (NullPointerException | IllegalArgumentException e) {
            return mix(digest, e.getClass().getName());
        }
    }

    static long allQueries() {
        long digest = 0;
        int turn = 0;
        for (Class<?> type : TYPES) {
            for (Class<?> other : TYPES)
                digest = queries(digest, type, other, turn++ % 3 == 0 ? TYPES : OBJECTS[turn % OBJECTS.length]);
        }
        return digest;
    }

    enum Part implements Work {
        INSTANCEOF,
        CHECKCAST,
        REFLECTIVE;

        @Override
        public long run() {
            long digest = 0;
            for (Object o : OBJECTS) {
                if (this == INSTANCEOF) digest = mix(digest, tests(o));
                for (int i = 0; this == CHECKCAST && i < 6; i++) digest = mix(digest, casts(o, i));
                for (int i = 1; this == REFLECTIVE && o != null && i < OBJECTS.length; i++) {
                    Class<?> other = OBJECTS[i].getClass();
                    digest = mix(mix(digest, other.isInstance(o)), o.getClass().isAssignableFrom(other));
                }
            }
            return digest;
        }
    }

    public static void main(String[] args) throws Throwable {
        for (Object o : OBJECTS) show(o == null ? "null" : o.getClass().getName(), Integer.toBinaryString(tests(o)));
        Hot.repeatEach(Part.values(), 600);
        Hot.repeat("queries", 100, TypeChecks::allQueries);
    }
}
