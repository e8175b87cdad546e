// maven: net.java.dev.jna:jna:5.18.1
// flags: --enable-native-access=ALL-UNNAMED
package ecosystem;

import static support.Show.attempt;
import static support.Show.show;

import com.sun.jna.Callback;
import com.sun.jna.LastErrorException;
import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.LongByReference;
import java.lang.ref.Reference;
import java.util.Arrays;
import java.util.Random;

/** JNA calls the C library, which calls back, on this thread and on one that C has started. */
public class Jna {
    public interface Comparison extends Callback {
        int invoke(Pointer left, Pointer right);
    }

    public interface Start extends Callback {
        Pointer invoke(Pointer argument);
    }

    public interface C extends Library {
        int snprintf(byte[] buffer, long size, String format, Object... arguments);

        void qsort(Pointer base, long count, long size, Comparison comparison);

        int chdir(String path) throws LastErrorException;

        int pthread_create(LongByReference thread, Pointer attributes, Start start, Pointer argument);

        int pthread_join(long thread, Pointer result);
    }

    static native double ldexp(double fraction, int exponent);

    public static void main(String[] args) {
        C c = Native.load("c", C.class);
        Native.register("m");
        byte[] buffer = new byte[64];
        show("variadic", c.snprintf(buffer, buffer.length, "%s %d %.2f", "text", -5, ldexp(0.75, 3)),
             Native.toString(buffer));
        int[] numbers = new Random(1).ints(10_000).toArray();
        try (Memory memory = new Memory(4L * numbers.length)) {
            memory.write(0, numbers, 0, numbers.length);
            c.qsort(memory, numbers.length, 4, (left, right) -> Integer.compare(left.getInt(0), right.getInt(0)));
            show("sorted", Arrays.hashCode(memory.getIntArray(0, numbers.length)));
        }
        attempt("errno", () -> c.chdir("absent"));
        Thread main = Thread.currentThread();
        Start start = argument -> {
            show("attached", Thread.currentThread() != main);
            return null;
        };
        LongByReference thread = new LongByReference();
        show("joined", c.pthread_create(thread, null, start, null), c.pthread_join(thread.getValue(), null));
        Reference.reachabilityFence(start);
    }
}
