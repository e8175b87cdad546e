// flags: -Xmx24m
// skip: stress-collect (every collection of a full heap is a slow one)

import static support.Show.show;

import java.lang.reflect.Array;
import support.Hot;

/** A full heap gives OutOfMemoryError, whatever is being allocated and by whichever thread, and the program goes on. */
public class HeapExhaustion {
    record Link(Link next, Object payload) {}

    static Link hoard;
    static volatile Object sink;

    static Object allocate(int kind) {
        return switch (kind) {
            case 0 -> new byte[1 << 20];
            case 1 -> new long[30];
            case 2 -> new int[20][20];
            case 3 -> "text".repeat(300).toCharArray().clone();
            default -> Array.newInstance(String.class, 5000);
        };
    }

    static String exhaust(int kind) {
        try {
            while (true) hoard = new Link(hoard, allocate(kind));
        } catch (OutOfMemoryError e) {
            hoard = null;
            return e.toString();
        }
    }

    static String request(int length) {
        try {
            sink = new long[length];
            return "granted";
        } catch (OutOfMemoryError e) {
            return e.getMessage();
        }
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < Hot.CALLS; i++) request(i & 15);
        show("requests", request(Integer.MAX_VALUE), request(1 << 29), request(4 << 20), request(1000));
        for (int kind = 0; kind < 5; kind++) show("kind " + kind, exhaust(kind));
        String[] result = new String[1];
        Thread thread = new Thread() {
            @Override
            public void run() {
                result[0] = exhaust(1);
            }
        };
        thread.start();
        thread.join();
        show("another thread", result[0]);
        System.gc();
        Runtime runtime = Runtime.getRuntime();
        show("afterwards", request(1 << 20), runtime.freeMemory() < runtime.totalMemory(),
             runtime.totalMemory() <= runtime.maxMemory());
    }
}
