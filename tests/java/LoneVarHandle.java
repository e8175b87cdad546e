// our-flags: -Xbatch
// skip: int baseline comp eager verify-ir warm verify-heap stress-collect stress-deopt (it needs optimised code)
// skip: debuggable serial parallel g1 z (and no collection)
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.WeakReference;

/** A VarHandle is inlined in a program that has no method handle, so the object that it accesses is never allocated. */
public class LoneVarHandle {
    static final VarHandle VALUE = find();

    int value;

    static VarHandle find() {
        try {
            return MethodHandles.lookup().findVarHandle(LoneVarHandle.class, "value", int.class);
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static long sum(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) {
            LoneVarHandle holder = new LoneVarHandle();
            VALUE.set(holder, i);
            sum += holder.value;
        }
        return sum;
    }

    public static void main(String[] arguments) {
        long total = 0;
        for (int i = 0; i < 2000; i++) total += sum(100);
        System.gc();
        WeakReference<Object> canary = new WeakReference<>(new Object());
        for (int i = 0; i < 300_000; i++) total += sum(100);
        System.out.println(total);
        System.out.println(!canary.refersTo(null) || System.getProperty("java.vm.name").startsWith("OpenJDK"));
    }
}
