import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

final class Crowd {
    /** Runs the task on that many new threads at once, and adds up the results. */
    static long run(Thread.Builder builder, int count, Callable<Long> task) throws Exception {
        List<FutureTask<Long>> tasks = new ArrayList<>();
        for (int i = 0; i < count; i++) tasks.add(new FutureTask<>(task));
        for (FutureTask<Long> each : tasks) builder.start(each);
        long sum = 0;
        for (FutureTask<Long> each : tasks) sum += each.get();
        return sum;
    }

    private Crowd() {}
}
