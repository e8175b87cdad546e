// maven: com.google.guava:guava-testlib:33.5.0-jre
// javac: -Xlint:none
package ecosystem;

import static support.Show.show;

import com.google.common.collect.testing.TestsForListsInJavaUtil;
import com.google.common.collect.testing.TestsForMapsInJavaUtil;
import com.google.common.collect.testing.TestsForQueuesInJavaUtil;
import com.google.common.collect.testing.TestsForSetsInJavaUtil;
import java.util.Collections;
import java.util.stream.Stream;
import junit.framework.Test;
import junit.framework.TestFailure;
import junit.framework.TestResult;

/** Guava's conformance suites on the collections of java.util. A few expect what the JDK does not do, on any VM. */
public class GuavaSuites {
    static void run(String name, Test suite) {
        TestResult result = new TestResult();
        suite.run(result);
        show(name, result.runCount(), "run", result.failureCount(), "failed", result.errorCount(), "in error");
        Stream<TestFailure> faults =
            Stream.concat(Collections.list(result.failures()).stream(), Collections.list(result.errors()).stream());
        faults.map(fault -> fault.failedTest().toString()).sorted().limit(20).forEach(System.out::println);
    }

    public static void main(String[] args) {
        run("lists", TestsForListsInJavaUtil.suite());
        run("queues", TestsForQueuesInJavaUtil.suite());
        run("sets", TestsForSetsInJavaUtil.suite());
        run("maps", TestsForMapsInJavaUtil.suite());
    }
}
