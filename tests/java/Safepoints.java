import static support.Show.show;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;

/**
 * Threads that neither allocate nor block still stop for a collection or a stack trace, with their references intact.
 */
public class Safepoints {
    static volatile boolean done;

    static boolean spin(int[] cells) {
        int turns = 0;
        while (!done) cells[turns++ & 7]++;
        return IntStream.of(cells).sum() == turns;
    }

    static int branch(int depth, String text) {
        return depth == 0 || done ? text.length() : branch(depth - 1, text) & branch(depth - 1, text);
    }

    static boolean copy(Object[] objects) {
        while (!done) System.arraycopy(objects, 0, objects, 1, objects.length - 1);
        return objects[1].equals(objects[0]);
    }

    /** Counted loops whose every trip is slow. */
    static boolean pause(int turns) {
        for (int i = 0; i < turns && !done; i++) Thread.onSpinWait();
        return true;
    }

    static void copyOften(byte[] from, byte[] to, int turns) {
        for (int i = 0; i < turns; i++) System.arraycopy(from, 0, to, 0, from.length);
    }

    /** Never ends, and has nothing in it but the back edge. */
    static void forever() {
        while (true) continue;
    }

    public static void main(String[] args) throws Exception {
        Object[] objects = new Object[10_000];
        Arrays.fill(objects, new StringBuilder("moved"));
        List<FutureTask<Object>> tasks =
            List.of(new FutureTask<>(() -> spin(new int[8])), new FutureTask<>(() -> branch(60, "abc".repeat(2))),
                    new FutureTask<>(() -> copy(objects)));
        List<Thread> threads = new ArrayList<>(tasks.stream().map(Thread.ofPlatform()::start).toList());
        threads.add(Thread.ofPlatform().daemon().start(Safepoints::forever));
        threads.add(Thread.ofPlatform().daemon().start(() -> pause(Integer.MAX_VALUE)));
        threads.add(Thread.ofPlatform().daemon().start(() -> {
            for (int i = 0; i < 100; i++) copyOften(new byte[8], new byte[8], 1000);
            copyOften(new byte[1 << 16], new byte[1 << 16], Integer.MAX_VALUE);
        }));
        int traces = 0;
        for (int round = 0; round < 10; round++) {
            Thread.sleep(10);
            System.gc();
            for (Thread thread : threads) traces += thread.getStackTrace() == null ? 0 : 1;
        }
        done = true;
        for (FutureTask<Object> task : tasks) show("result", task.get());
        show("traces", traces);
    }
}
