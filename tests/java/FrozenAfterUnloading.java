// flags: --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED -Xbatch
// javac: --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// skip: stress-collect (too slow)
import static support.Show.show;

import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.util.function.IntUnaryOperator;
import jdk.internal.vm.Continuation;
import jdk.internal.vm.ContinuationScope;
import support.Hot;

/** Code takes the place of unloaded code and freezes at the same address, with a reference where that had a number. */
public class FrozenAfterUnloading {
    static final ContinuationScope SCOPE = new ContinuationScope("test");

    static class Holder implements IntUnaryOperator {
        Object held = new Object();

        public int applyAsInt(int count) {
            Object kept = held;
            Continuation.yield(SCOPE);
            return kept == held ? count + 1 : -1;
        }
    }

    static class Counter implements IntUnaryOperator {
        int held = 0x7654_3211;

        public int applyAsInt(int count) {
            int kept = held;
            Continuation.yield(SCOPE);
            return kept == held ? count + 1 : -1;
        }
    }

    static int runCopyOf(Class<?> model) throws Exception {
        Class<?> copy;
        try (InputStream bytes = model.getResourceAsStream(model.getName() + ".class")) {
            copy = MethodHandles.lookup().defineHiddenClass(bytes.readAllBytes(), true).lookupClass();
        }
        var constructor = copy.getDeclaredConstructor();
        IntUnaryOperator[] step = {(IntUnaryOperator)constructor.newInstance()};
        int[] count = {0};
        Continuation continuation = new Continuation(SCOPE, () -> {
            while (count[0] >= 0 && count[0] < Hot.CALLS) count[0] = step[0].applyAsInt(count[0]);
        });
        while (count[0] >= 0 && count[0] < Hot.CALLS - 3) continuation.run();
        step[0] = (IntUnaryOperator)constructor.newInstance(); // young, so that a collection moves what it holds
        for (; !continuation.isDone(); System.gc()) continuation.run();
        return count[0];
    }

    public static void main(String[] arguments) throws Exception {
        for (int round = 0; round < 16; round++) {
            show("steps", runCopyOf(round % 2 == 0 ? Counter.class : Holder.class));
            System.gc();
        }
    }
}
