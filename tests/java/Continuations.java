// flags: --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// javac: --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
import static support.Show.perform;
import static support.Show.show;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import jdk.internal.vm.Continuation;
import jdk.internal.vm.ContinuationScope;
import support.Hot;

/** The continuations under virtual threads, used directly: generators, nesting, pinning and failure. */
public class Continuations {
    static final ContinuationScope OUTER = new ContinuationScope("outer"), INNER = new ContinuationScope("inner");
    static long produced;

    static void visit(int depth, long path) {
        if (depth == 0) {
            produced = path;
            Continuation.yield(OUTER);
            return;
        }
        visit(depth - 1, path * 3);
        visit(depth - 1, path * 3 + 1);
    }

    static void run(Runnable body) { new Continuation(OUTER, body).run(); }

    public static void main(String[] arguments) {
        Continuation generator = new Continuation(OUTER, () -> visit(15, 1));
        generator.run();
        show("frozen frames",
             Stream.of(generator.getStackTrace()).filter(frame -> frame.getMethodName().equals("visit")).count());
        long digest = 0;
        for (; !generator.isDone(); generator.run()) digest = Hot.mix(digest, produced);
        show("generated", digest);
        perform("run again", generator::run);

        List<String> events = new ArrayList<>();
        Continuation outer = new Continuation(OUTER, () -> {
            Continuation inner = new Continuation(INNER, () -> {
                for (ContinuationScope scope : List.of(INNER, OUTER, INNER)) {
                    events.add("to " + scope.getName());
                    Continuation.yield(scope);
                }
            });
            for (; !inner.isDone(); inner.run()) events.add("in outer");
        });
        for (; !outer.isDone(); outer.run()) events.add("in main");
        show("nested", events);

        perform("holding a lock", () -> run(() -> {
                    Object lock = new Object();
                    synchronized (lock) { Continuation.yield(OUTER); }
                }));
        perform("in a critical section", () -> run(() -> {
                    Continuation.pin();
                    show("pinned", Continuation.isPinned(OUTER));
                    Continuation.yield(OUTER);
                }));
        perform("unbalanced", () -> run(Continuation::unpin));
        Continuation failing = new Continuation(OUTER, () -> {
            Continuation.yield(OUTER);
            throw new ArithmeticException("after a yield");
        });
        failing.run();
        perform("failing", failing::run);
        show("done", failing.isDone());
    }
}
