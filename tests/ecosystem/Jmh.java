// maven: org.openjdk.jmh:jmh-core:1.37 org.openjdk.jmh:jmh-generator-annprocess:1.37
// javac: -proc:full -Xlint:none -implicit:class
package ecosystem;

import static support.Show.show;

import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.options.CommandLineOptions;

/** JMH forks this VM, and its measurements tell more work from less. */
@State(Scope.Thread)
public class Jmh {
    @Param({"10", "10000"}) public int size;

    @Benchmark
    public void consume(Blackhole blackhole) {
        for (int i = 0; i < size; i++) blackhole.consume(Integer.toString(i));
    }

    public static void main(String[] args) throws Exception {
        String options = "-f 1 -wi 2 -w 300ms -i 2 -r 300ms -bm avgt -foe true -prof gc -o jmh.log";
        // The lock only keeps measurements on one machine apart.
        System.setProperty("jmh.ignoreLock", "true");
        List<RunResult> results = List.copyOf(new Runner(new CommandLineOptions(options.split(" "))).run());
        for (RunResult result : results) show(result.getParams().id(), result.getPrimaryResult().getSampleCount());
        show("more work takes longer",
             results.get(1).getPrimaryResult().getScore() > 50 * results.get(0).getPrimaryResult().getScore());
    }
}
