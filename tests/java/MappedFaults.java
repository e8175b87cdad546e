import static support.Show.show;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.LinkedHashMap;
import java.util.Map;

/** Touching a mapped file beyond its end, after it has been cut short, is an InternalError in every tier. */
public class MappedFaults {
    static final int SIZE = 1 << 16, FAR = SIZE / 2;
    static long sink;

    static int sum(ByteBuffer buffer) {
        int sum = 0;
        for (int i = FAR; i < FAR + 1000; i += 4) sum += buffer.getInt(i);
        return sum;
    }

    static String outcome(Runnable access) {
        try {
            access.run();
            // HotSpot throws at the thread's next visit to the VM.
            for (int i = 0; i < 3; i++) Thread.sleep(1);
            return "no error";
        } catch (InternalError | InterruptedException e) {
            return e.getClass().getName();
        }
    }

    public static void main(String[] arguments) throws Exception {
        Path path = Files.createTempFile("mapped", null);
        try (FileChannel file = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE,
                                                 StandardOpenOption.DELETE_ON_CLOSE)) {
            ByteBuffer buffer = file.map(FileChannel.MapMode.READ_WRITE, 0, SIZE);
            byte[] bytes = new byte[256];
            Map<String, Runnable> accesses = new LinkedHashMap<>();
            accesses.put("byte", () -> sink += buffer.get(FAR));
            accesses.put("long", () -> sink += buffer.getLong(FAR + 1));
            accesses.put("sum", () -> sink += sum(buffer));
            accesses.put("store", () -> buffer.putInt(FAR, 7));
            accesses.put("copy out", () -> buffer.get(FAR, bytes));
            accesses.put("copy in", () -> buffer.put(FAR, bytes));
            accesses.put("compare", () -> sink += buffer.slice(FAR, 256).mismatch(ByteBuffer.wrap(bytes)));
            MemorySegment far = MemorySegment.ofBuffer(buffer).asSlice(FAR, 256);
            accesses.put("fill", () -> far.fill((byte)0));
            accesses.put("swap", () -> buffer.asIntBuffer().put(FAR / 4, new int[50]));
            for (Runnable access : accesses.values())
                for (int i = 0; i < 30_000; i++) access.run();
            file.truncate(1);
            accesses.forEach((name, access) -> show(name, outcome(access), outcome(access)));
            show("what is left", buffer.get(0));
        }
    }
}
