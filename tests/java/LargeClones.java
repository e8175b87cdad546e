// flags: -Xmx64m
import java.util.Arrays;

/** Copies of large arrays hold nothing of what the heap held before, even when safepoints interrupt them. */
public class LargeClones {
    static final int[] SIZES = {32_755, 32_761, 70_001, 131_061, 131_073, 262_132, 262_133, 524_276, 3_000_003};

    static volatile boolean done;
    static Object litter;

    static void litter(int size) {
        byte[] bytes = new byte[size];
        Arrays.fill(bytes, (byte)0x5a);
        litter = bytes;
    }

    static int countDifferences(byte[] bytes, char[] chars, long[] longs) {
        litter(bytes.length);
        byte[] longer = Arrays.copyOf(bytes, bytes.length + 9);
        return (Arrays.equals(bytes, bytes.clone()) ? 0 : 1) +
            (Arrays.equals(chars, Arrays.copyOf(chars, chars.length)) ? 0 : 1) +
            (Arrays.equals(longs, Arrays.copyOfRange(longs, 0, longs.length)) ? 0 : 1) +
            (Arrays.equals(longer, bytes.length, longer.length, new byte[9], 0, 9) ? 0 : 1);
    }

    public static void main(String[] arguments) throws InterruptedException {
        Thread interrupter = new Thread(() -> {
            while (!done) {
                Thread.getAllStackTraces();
                java.util.concurrent.locks.LockSupport.parkNanos(200_000);
            }
        });
        interrupter.start();
        for (int size : SIZES) {
            byte[] bytes = new byte[size];
            char[] chars = new char[size / 2];
            long[] longs = new long[size / 8];
            for (int i = 0; i < size; i += 61) {
                bytes[i] = (byte)i;
                chars[i / 2 % chars.length] = (char)i;
                longs[i / 8 % longs.length] = -i;
            }
            int differences = 0;
            for (int round = 0; round < 8; round++) differences += countDifferences(bytes, chars, longs);
            System.out.println(size + " " + differences);
        }
        done = true;
        interrupter.join();
    }
}
