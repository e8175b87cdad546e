import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.List;
import support.Hot;

/** Object.hashCode, called through reflection or a handle, reaches the method that each receiver selects. */
public class ReflectedHashes {
    static class Plain {}

    static class Own extends Plain {
        @Override
        public boolean equals(Object other) {
            return other == this;
        }

        @Override
        public int hashCode() {
            return 7;
        }
    }

    static final class Heir extends Own {}

    static final MethodHandle HANDLE = find();

    static MethodHandle find() {
        try {
            return MethodHandles.lookup().findVirtual(Object.class, "hashCode", MethodType.methodType(int.class));
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    static int viaHandle(Object receiver) throws Throwable { return (int)HANDLE.invokeExact(receiver); }

    public static void main(String[] args) throws Throwable {
        Method method = Object.class.getMethod("hashCode");
        Object[] receivers = {new Plain(), new Own(), new Heir(), "text", new int[1], List.of(1), Plain.class, null};
        Hot.repeat("agreeing", 3, () -> {
            long count = 0;
            for (int i = 0; i < Hot.CALLS; i++) {
                Object receiver = i % 8 == 7 ? new Plain() : receivers[i % 8]; // a new one has no hash yet
                int reflected = (Integer)method.invoke(receiver);
                if (reflected == viaHandle(receiver) && reflected == receiver.hashCode()) count++;
            }
            return count;
        });
        try {
            viaHandle(null);
        } catch (NullPointerException e) {
            System.out.println("null is refused");
        }
    }
}
