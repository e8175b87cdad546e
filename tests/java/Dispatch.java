import static support.Hot.mix;
import static support.Show.show;

import support.Hot;

/** Virtual, interface, default, private and super calls, at sites that see one, two and then many receivers. */
public class Dispatch {
    interface Named {
        int id();

        default int twice() { return secret() * 2; }

        private int secret() { return id() + 1; }

        static int of(Named named) { return named.id(); }
    }

    interface Loud extends Named {
        @Override
        default int twice() {
            return Named.super.twice() * 10;
        }
    }

    interface Sized {
        long size(long scale);
    }

    /** Inherits id() from its interface without declaring it. */
    abstract static class Shape implements Named {
        int sides() { return own(); }

        private int own() { return 1; }

        Object self() { return this; }
    }

    static class Dot extends Shape {
        @Override
        public int id() {
            return 1;
        }

        int own() { return -1; }
    }

    static class Line extends Dot implements Loud {
        @Override
        int sides() {
            return super.sides() + 1;
        }

        public long size(long scale) { return scale * 2; }
    }

    /** Implements Sized with a method of its superclass. */
    static class Arrow extends Line implements Sized {
        @Override
        Arrow self() {
            return this;
        }
    }

    static final class Square extends Shape implements Sized, Loud {
        @Override
        public int id() {
            return 4;
        }

        @Override
        int sides() {
            return 4;
        }

        @Override
        public int twice() {
            return Loud.super.twice() + 3;
        }

        @Override
        public long size(long scale) {
            return scale * scale;
        }

        @Override
        public int hashCode() {
            return 44;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Square;
        }
    }

    static long visit(Shape shape, Named named) {
        long digest = mix(mix(shape.id(), shape.sides()), shape.twice());
        digest = mix(mix(mix(digest, named.twice()), Named.of(named)), shape.self() == named);
        return mix(named instanceof Sized sized ? digest + sized.size(1L << 20) : digest, named.equals(new Square()));
    }

    public static void main(String[] args) {
        Shape anonymous = new Dot() {
            @Override
            public int id() {
                return 9;
            }
        };
        Shape[] shapes = {new Dot(), new Square(), new Line(), new Arrow(), anonymous};
        for (int kinds = 1; kinds <= shapes.length; kinds++) {
            long digest = 0;
            for (int i = 0; i < Hot.CALLS; i++) digest = mix(digest, visit(shapes[i % kinds], shapes[i / 3 % kinds]));
            show(kinds + " receivers", digest);
        }
        try {
            visit(shapes[0], null);
        } catch (NullPointerException e) {
            show("null receiver", e.getStackTrace()[0].getMethodName());
        }
    }
}
