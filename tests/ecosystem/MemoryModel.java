// maven: org.openjdk.jcstress:jcstress-core:0.16
// javac: -proc:full -Xlint:none -implicit:class
package ecosystem;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;
import static support.Show.show;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.J_Result;
import support.Children;

/** Races under jcstress, each with outcomes that the Java memory model forbids. It needs two cores. */
public class MemoryModel {
    @JCStressTest
    @State
    @Outcome(id = "0, 0", expect = FORBIDDEN, desc = "A volatile load overtook a volatile store.")
    @Outcome(expect = ACCEPTABLE)
    public static class StoreThenLoad {
        volatile int x, y;

        @Actor
        public void first(II_Result result) {
            x = 1;
            result.r1 = y;
        }

        @Actor
        public void second(II_Result result) {
            y = 1;
            result.r2 = x;
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "1, 0", expect = FORBIDDEN, desc = "The flag arrived before the data, or an earlier load was reused.")
    @Outcome(expect = ACCEPTABLE)
    public static class Message {
        int data, early;
        volatile int flag;

        @Actor
        public void writer() {
            data = 1;
            flag = 1;
        }

        @Actor
        public void reader(II_Result result) {
            early = data;
            result.r1 = flag;
            result.r2 = data;
        }
    }

    @JCStressTest
    @State
    @Outcome(id = {"-1, -1", "1, 2"}, expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "An object was seen before its final fields.")
    public static class FinalFields {
        record Pair(int number, int[] cells) {}

        int seed = 1;
        Pair shared;

        @Actor
        public void writer() {
            shared = new Pair(seed, new int[] {seed + 1});
        }

        @Actor
        public void reader(II_Result result) {
            Pair pair = shared;
            result.r1 = pair == null ? -1 : pair.number;
            result.r2 = pair == null ? -1 : pair.cells[0];
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "2, 2", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "An update was lost.")
    public static class Counters {
        final AtomicInteger atomic = new AtomicInteger();
        int locked;

        void count() {
            synchronized (this) { locked++; }
            atomic.incrementAndGet();
        }

        @Actor
        public void first() {
            count();
        }

        @Actor
        public void second() {
            count();
        }

        @Arbiter
        public void total(II_Result result) {
            result.r1 = locked;
            result.r2 = atomic.get();
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "1, 1", expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A store undid its neighbour, or an object had two hashes.")
    public static class Neighbours {
        final byte[] bytes = new byte[2];
        int firstHash, secondHash;

        @Actor
        public void first() {
            bytes[0] = 1;
            firstHash = bytes.hashCode();
        }

        @Actor
        public void second() {
            bytes[1] = 1;
            synchronized (bytes) { secondHash = bytes.hashCode(); }
        }

        @Arbiter
        public void both(II_Result result) {
            result.r1 = bytes[0] & bytes[1];
            result.r2 = firstHash == secondHash ? 1 : 0;
        }
    }

    @JCStressTest
    @State
    @Outcome(id = {"0", "-1"}, expect = ACCEPTABLE)
    @Outcome(expect = FORBIDDEN, desc = "A volatile long was torn.")
    public static class WholeLongs {
        volatile long value;

        @Actor
        public void writer() {
            value = -1;
        }

        @Actor
        public void reader(J_Result result) {
            result.r1 = value;
        }
    }

    public static void main(String[] args) throws Exception {
        try (Children children = new Children(Map.of())) {
            String options = "-c 2 -f 1 -fsm 1 -iters 3 -time 300 -sc false -af NONE -jvmArgs -Xmx256m -r report";
            show("status", children.start("jcstress", "org.openjdk.jcstress.Main " + options).waitFor());
        }
        Pattern tally = Pattern.compile("\\d+ passed, \\d+ failed, \\d+ soft errs, \\d+ hard errs");
        show("results", tally.matcher(Files.readString(Path.of("jcstress.log"))).results().toList().getLast().group());
    }
}
