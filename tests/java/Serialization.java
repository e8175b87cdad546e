import static support.Show.attempt;
import static support.Show.show;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/** Serialization, which makes objects without their constructors and derives an identifier from a class's members. */
public class Serialization {
    static class Base {
        int fromConstructor = 7;
    }

    @SuppressWarnings("serial")
    static class Node extends Base implements Serializable {
        static final List<String> STATIC = new ArrayList<>();
        final double weight;
        transient int lost = 5;
        Node next;
        Object payload;

        Node(double weight) { this.weight = weight; }
    }

    record Entry(String name, TimeUnit unit, long[] values) implements Serializable {}

    static Object copy(Object object) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(object);
        }
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    public static void main(String[] args) throws Exception {
        Node node = new Node(1.5);
        node.next = node;
        node.fromConstructor = 8;
        node.payload = new TreeMap<>(Map.of("a", List.of(1), "b", 'c'));
        Node twin = (Node)copy(node);
        show("graph", twin.next == twin, twin.weight, twin.lost, twin.fromConstructor, twin.payload);
        show("identifier", ObjectStreamClass.lookup(Node.class).getSerialVersionUID(),
             ObjectStreamClass.lookup(int[].class).getSerialVersionUID());
        Entry entry = (Entry)copy(new Entry("name", TimeUnit.DAYS, new long[] {-1}));
        show("record", entry.name(), entry.unit() == TimeUnit.DAYS, entry.values());
        int captured = 4;
        show("lambda", ((IntSupplier)copy((IntSupplier & Serializable)() -> captured * 2)).getAsInt());
        show("throwable", ((Throwable)copy(new Error("sent"))).getStackTrace()[0].getMethodName());
        attempt("refused", () -> copy(new Base()));
    }
}
