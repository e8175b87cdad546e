// maven: org.graalvm.visualvm.modules:org-graalvm-visualvm-lib-jfluid-heap:2.1.4
// javac: -Xlint:none
// Opens a dump of Patient with VisualVM's library, and says what it finds.
import java.io.File;
import org.graalvm.visualvm.lib.jfluid.heap.*;

public class ReadDump {
    static void showPath(Heap heap, Instance instance) {
        System.out.print("path:");
        for (; !instance.isGCRoot(); instance = instance.getNearestGCRootPointer())
            System.out.print(" " + instance.getJavaClass().getName());
        JavaClass mirrored = heap.getJavaClassByID(instance.getInstanceId());
        System.out.println(" root " + (mirrored == null ? instance.getJavaClass() : mirrored).getName());
    }

    public static void main(String[] arguments) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(arguments[0]));
        JavaClass orders = heap.getJavaClassByName("Patient$Order");
        System.out.println("orders: " + orders.getInstancesCount());
        for (Instance order : orders.getInstances()) {
            if (!order.getValueOfField("number").equals(5)) continue;
            System.out.println("price: " + order.getValueOfField("price"));
            showPath(heap, order);
        }
        var large = (PrimitiveArrayInstance)heap.getJavaClassByName("Patient").getValueOfStaticField("large");
        System.out.println("last: " + large.getValues().get(large.getLength() - 1));
        for (String name : new String[] {"Patient$OnStack", "Patient$OnVirtualStack"})
            if (heap.getJavaClassByName(name) != null)
                showPath(heap, heap.getJavaClassByName(name).getInstances().get(0));
        for (GCRoot root : heap.getGCRoots()) {
            if (!(root instanceof ThreadObjectGCRoot thread)) continue;
            for (StackTraceElement frame : thread.getStackTrace())
                System.out.println(root.getInstance().getJavaClass().getName() + " at " + frame);
        }
    }
}
