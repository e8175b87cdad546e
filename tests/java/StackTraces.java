import static java.lang.invoke.MethodType.methodType;
import static support.Show.show;

import java.lang.invoke.MethodHandles;
import java.lang.reflect.Array;
import java.util.List;
import java.util.Optional;
import support.Hot;

/** Frames and line numbers in traces and walks, with inlined, native, hidden and reflective frames among them. */
public class StackTraces {
    static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    static class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;

        Failure() { super("failure"); }

        @Override
        public Throwable fillInStackTrace() {
            return super.fillInStackTrace();
        }
    }

    static class Holder {
        static final Throwable IN_INITIALISER = new Throwable();
        final Throwable inConstructor = new Failure();
    }

    static int inner(int[] cells, int index) { return cells[index]; }

    static int middle(int[] cells, int index) {
        int first = inner(cells, 0);
        return first + inner(cells, index);
    }

    static Throwable outer(int index) {
        try {
            middle(new int[2], index);
            return null;
        } catch (RuntimeException e) {
            return e;
        }
    }

    static Throwable deep(int depth) { return depth == 0 ? new Throwable() : deep(depth - 1); }

    static Class<?> caller() { return WALKER.getCallerClass(); }

    static List<String> walk(int depth) {
        if (depth > 0) return walk(depth - 1);
        return WALKER.walk(frames -> frames.skip(68).map(StackTraces::place).toList());
    }

    static String place(StackWalker.StackFrame frame) {
        return frame.getDeclaringClass() + " " + frame + frame.getDescriptor() + " at " + frame.getByteCodeIndex();
    }

    static void print(String label, Throwable thrown) { show(label, (Object)thrown.getStackTrace()); }

    public static void main(String[] args) throws Throwable {
        print("cold", outer(2));
        for (int i = 0; i < Hot.CALLS * 2; i++) outer(i % 1000 == 0 ? 2 : 1);
        print("hot", outer(2));
        print("initialiser", Holder.IN_INITIALISER);
        print("constructor", new Holder().inConstructor);
        print("refilled", outer(2).fillInStackTrace());
        print("lambda", Optional.of(0).map(depth -> deep(depth)).orElseThrow());
        print("reflection", (Throwable)StackTraces.class.getDeclaredMethod("deep", int.class).invoke(null, 1));
        print("method handle", (Throwable)MethodHandles.lookup()
                                   .findStatic(StackTraces.class, "deep", methodType(Throwable.class, int.class))
                                   .invoke(0));
        show("limit", deep(1500).getStackTrace().length);
        show("this thread", (Object)Thread.currentThread().getStackTrace());
        show("walked", walk(70), new Object() { final Class<?> seen = caller(); }.seen);
        try {
            Array.getLength(null);
        } catch (NullPointerException e) {
            print("native", e);
        }
        Throwable chained = new IllegalStateException("outer", outer(2));
        chained.addSuppressed(new Failure());
        chained.printStackTrace(System.out);
    }
}
