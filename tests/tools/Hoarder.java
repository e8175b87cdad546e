import java.io.FileInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.lang.classfile.ClassFile;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.spi.ToolProvider;

/** Uses memory up in the way that its first argument names. */
public class Hoarder {
    static final int MEGABYTE = 1 << 20;
    static final List<Object> CACHE = new ArrayList<>();
    static final Map<Long, Session> SESSIONS = new HashMap<>();
    static Object garbage;

    record Session(String secret, long[] history) {}

    static class PluginLoader extends ClassLoader {
        Class<?> define(byte[] bytes) { return defineClass(null, bytes, 0, bytes.length); }
    }

    static void hoardLocally() {
        List<Session> sessions = new LinkedList<>();
        Map<Integer, Object> tree = new TreeMap<>();
        for (int i = 0;; i++) {
            sessions.add(new Session("password " + i, new long[100]));
            tree.put(i, new int[40]);
        }
    }

    static Class<?> plugin() {
        class Bytes {
            static final byte[] PLUGIN = ClassFile.of().build(ClassDesc.of("Plugin"), builder -> {
                for (int i = 0; i < 200; i++)
                    builder.withMethodBody("method" + i, MethodTypeDesc.of(ConstantDescs.CD_void), ClassFile.ACC_STATIC,
                                           code -> code.return_());
            });
        }
        return new PluginLoader().define(Bytes.PLUGIN);
    }

    static long descend(int depth, Semaphore arrivals) {
        if (depth > 0) return descend(depth - 1, arrivals) * 31 + depth;
        arrivals.release();
        for (;;) LockSupport.park();
    }

    static void startDeepThread(Semaphore arrivals) {
        Thread.ofPlatform().daemon().start(() -> descend(8000, arrivals));
    }

    @SuppressWarnings("restricted")
    static void fillNatively(int megabytes) throws Throwable {
        Linker linker = Linker.nativeLinker();
        MethodHandle malloc = linker.downcallHandle(linker.defaultLookup().findOrThrow("malloc"),
                                                    FunctionDescriptor.of(ValueLayout.ADDRESS, ValueLayout.JAVA_LONG));
        for (int i = 0; i < megabytes; i++) {
            ((MemorySegment)malloc.invokeExact((long)MEGABYTE)).reinterpret(MEGABYTE).fill((byte)1);
            Thread.sleep(20); // the budget only watches native memory, and on a busy machine a burst outruns it
        }
    }

    @SuppressWarnings("restricted")
    static void fillSharedMemory(long size) throws Throwable {
        final int readAndWrite = 3, sharedAndAnonymous = 0x21;
        Linker linker = Linker.nativeLinker();
        ValueLayout word = ValueLayout.JAVA_LONG, number = ValueLayout.JAVA_INT;
        MethodHandle map =
            linker.downcallHandle(linker.defaultLookup().findOrThrow("mmap"),
                                  FunctionDescriptor.of(ValueLayout.ADDRESS, word, word, number, number, number, word));
        ((MemorySegment)map.invokeExact(0L, size, readAndWrite, sharedAndAnonymous, -1, 0L))
            .reinterpret(size)
            .fill((byte)1);
    }

    static void keepHeapBusy() {
        for (int i = 0; i < 20; i++) CACHE.add(new byte[MEGABYTE]);
        for (int i = 0; i < 4; i++)
            Thread.ofPlatform().daemon().start(() -> {
                for (;;) garbage = new byte[1000];
            });
    }

    /** Takes large blocks and touches none. */
    static void reserve() throws Exception {
        keepHeapBusy();
        Field field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        field.setAccessible(true);
        for (int i = 0; i < 20; i++) {
            field.getType().getMethod("allocateMemory", long.class).invoke(field.get(null), 256L * MEGABYTE);
            Thread.sleep(10);
        }
    }

    static void useUpDescriptors() {
        try {
            for (;;) CACHE.add(new FileInputStream("/dev/null"));
        } catch (IOException tooMany) {
            garbage = tooMany;
        }
    }

    /** How many megabytes the heap takes before it refuses. */
    static int capacity() {
        int count = 0;
        try {
            for (;; count++) CACHE.add(new byte[MEGABYTE / 16 - 16]);
        } catch (OutOfMemoryError full) {
            CACHE.clear();
        }
        return count / 16;
    }

    static long residentMegabytes() throws Exception {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) * 4096 / MEGABYTE;
    }

    static void rewrite(String file, String contents) throws Exception {
        Files.move(Files.writeString(Path.of("next"), contents), Path.of(file), StandardCopyOption.ATOMIC_MOVE);
    }

    static void catchOften(int rounds) {
        for (int i = 0; i < 300_000; i++) SESSIONS.put((long)i, new Session("", null));
        for (int i = 0; i < rounds; i++) {
            try {
                garbage = new byte[Integer.MAX_VALUE];
            } catch (OutOfMemoryError expected) {
                garbage = expected;
            }
        }
    }

    /** Warm code rests while the heap fills, so the pages of its class files are dropped. Then it runs again. */
    static void compileInFullHeap(String source) throws InterruptedException {
        PrintStream nowhere = new PrintStream(OutputStream.nullOutputStream());
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        for (int round = 0; round < 6; round++) {
            if (round >= 3) {
                try {
                    for (;;) CACHE.add(new byte[MEGABYTE / 32 - 16]);
                } catch (OutOfMemoryError full) {
                    for (int i = 0; i < 24 * 32; i++) CACHE.removeLast();
                }
                Thread.sleep(300);
            }
            System.out.println("status " + javac.run(nowhere, nowhere, "-d", ".", source));
        }
    }

    public static void main(String[] args) throws Throwable {
        switch (args[0]) {
        case "heap" -> {
            for (;;) CACHE.add(new byte[MEGABYTE]);
        }
        case "map" -> {
            for (long i = 0;; i++) SESSIONS.put(i, new Session("password " + i, new long[20]));
        }
        case "local" -> hoardLocally();
        case "virtual" -> {
            Thread thread = Thread.startVirtualThread(Hoarder::hoardLocally);
            thread.join();
        }
        case "direct" -> {
            for (;;) CACHE.add(ByteBuffer.allocateDirect(MEGABYTE));
        }
        case "segments" -> {
            for (;;) CACHE.add(Arena.ofShared().allocate(8 * MEGABYTE));
        }
        case "reserve" -> reserve();
        case "busy" -> {
            keepHeapBusy();
            for (int i = 0; i < 4; i++) {
                Thread.sleep(50);
                CACHE.add(ByteBuffer.allocateDirect(8 * MEGABYTE));
            }
        }
        case "shared" -> {
            fillSharedMemory(40 * MEGABYTE);
            Thread.sleep(1200);
            System.out.println("heap " + capacity());
        }
        case "descriptors" -> {
            fillNatively(40);
            Thread.sleep(300);
            useUpDescriptors();
            Thread.sleep(1200);
            System.out.println("heap " + capacity());
        }
        case "classes" -> {
            for (;;) CACHE.add(plugin());
        }
        case "threads" -> {
            for (Semaphore arrivals = new Semaphore(0);; arrivals.acquire()) startDeepThread(arrivals);
        }
        case "stack" -> {
            Thread thread = new Thread(null, () -> descend(Integer.MAX_VALUE, null), "deep", 1L << 30);
            thread.start();
            thread.join();
        }
        case "interned" -> {
            for (long i = 0;; i++) CACHE.add(Long.toString(i, 36).intern());
        }
        case "native" -> {
            int before = capacity();
            System.gc();
            fillNatively(40);
            Thread.sleep(300);
            System.out.println("lost " + (before - capacity()));
        }
        case "turns" -> {
            System.out.println("heap " + capacity());
            for (int i = 0; i < 400; i++) garbage = ByteBuffer.allocateDirect(MEGABYTE);
            for (int i = 0; i < 6000; i++) garbage = plugin();
            System.out.println("heap " + capacity());
        }
        case "resize" -> {
            for (int i = 2; i < args.length; i++) {
                rewrite(args[1], Long.parseLong(args[i]) * MEGABYTE + "\n");
                Thread.sleep(1600);
                System.out.println("heap " + capacity());
            }
        }
        case "pressed" -> {
            int before = capacity();
            rewrite(args[1], args[2]);
            for (int i = 0; i < 200 && residentMegabytes() > before / 2; i++) Thread.sleep(50);
            System.out.println("shed " + (residentMegabytes() <= before / 2) + ", refused " +
                               (capacity() < before - 8));
        }
        case "compile" -> compileInFullHeap(args[1]);
        case "catch" -> catchOften(2000);
        case "made-up" -> throw new OutOfMemoryError("made up");
        default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
