// maven: org.openjdk.jol:jol-core:0.17
// flags: -Djol.skipDynamicAttach=true -Djol.skipHotspotSAAttach=true -Djol.magicFieldOffset=true
package ecosystem;

import static support.Show.show;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.stream.IntStream;
import org.openjdk.jol.info.ClassLayout;
import org.openjdk.jol.info.GraphLayout;
import org.openjdk.jol.vm.VM;

/** JOL reads the layouts that HotSpot has with compact headers. The order of fields is each VM's own. */
public class Jol {
    static class Person {
        String name;
    }

    static class Employee extends Person {
        byte grade;
        long salary;
        short floor;
    }

    public static void main(String[] args) {
        // JOL warns on stdout that it has no agent.
        PrintStream out = System.out;
        System.setOut(System.err);
        VM.current();
        System.setOut(out);

        show("VM", VM.current().objectHeaderSize(), VM.current().objectAlignment(), VM.current().sizeOfField("oop"));
        for (Object object : List.of(new Object(), new Person(), new Employee(), 1, 1L, "text", new byte[5],
                                     new long[3], new Object[3], new HashMap<>())) {
            ClassLayout layout = ClassLayout.parseInstance(object);
            show(object.getClass().getName(), layout.headerSize(), layout.instanceSize(), layout.getLossesTotal(),
                 layout.toPrintable().contains("Instance size"));
        }
        GraphLayout graph = GraphLayout.parseInstance(new ArrayList<>(IntStream.range(0, 1000).boxed().toList()));
        show("a list", graph.totalCount(), graph.totalSize());
        Person person = new Person();
        int hash = person.hashCode();
        show("the hash in the header", (VM.current().getLong(person, 0) >>> 11 & Integer.MAX_VALUE) == hash);
    }
}
