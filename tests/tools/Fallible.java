// javac: -XDstringConcat=indyWithConstants -parameters

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import javax.management.ObjectName;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Recording;

/**
 * Does the steps that its arguments name, while the VM makes allocations fail, and prints the result of each. A step
 * that gets an OutOfMemoryError is done again, and must then give the usual result. It is "lost" if the error has left
 * one of its classes unusable, and any other error is "wrong".
 */
@SuppressWarnings("restricted")
public class Fallible {
    static final int MOST_ATTEMPTS = 500;

    /** Its initialisation lets the failures begin. */
    static final class Start {}

    @Retention(RetentionPolicy.RUNTIME)
    @interface Mark {
        String value();
    }

    sealed interface Shape permits Square, Label {}

    @Mark("square")
    record Square(@Mark("side") int side) implements Shape, Serializable {}

    record Label(String text, List<String> more) implements Shape {}

    public static class Guest implements Callable<Object>, Cloneable {
        static final String GREETING = "guest";

        @Override
        public Object call() throws CloneNotSupportedException {
            IntSupplier length = () -> GREETING.length();
            Guest[][] table = new Guest[2][3];
            table[1][2] = (Guest)clone();
            return GREETING + length.getAsInt() + table[1].clone().length;
        }
    }

    static class Broken {
        static int value = 1 / Integer.parseInt("0");
    }

    static byte[] fileOf(String name) throws IOException {
        try (InputStream file = Fallible.class.getResourceAsStream(name.concat(".class"))) {
            return file.readAllBytes();
        }
    }

    static class Fresh extends ClassLoader {
        Fresh() { super("fresh", null); }

        Class<?> define(byte[] file) { return defineClass(null, file, 0, file.length); }
    }

    static Object classes() throws Throwable {
        byte[] file = fileOf("Fallible$Guest");
        List<Object> results = new ArrayList<>();
        results.add(((Callable<?>)new Fresh().define(file).getConstructor().newInstance()).call());
        results.add(MethodHandles.lookup().defineHiddenClass(fileOf("Fallible$Start"), true).lookupClass().isHidden());
        try {
            new Fresh().define(Arrays.copyOf(file, 100));
        } catch (ClassFormatError e) {
            results.add(e.getMessage());
        }
        try {
            Class.forName("no.such.Class");
        } catch (ClassNotFoundException e) {
            results.add(e.getMessage());
        }
        for (int i = 0; i < 2; i++) {
            try {
                results.add(Broken.value);
            } catch (ExceptionInInitializerError | NoClassDefFoundError e) {
                results.add("broken");
            }
        }
        results.add(Class.forName("[[Ljava.sql.Date;").getComponentType().getComponentType().getModule());
        System.gc();
        return results;
    }

    static Object sites() {
        long captured = Long.parseLong("7");
        IntSupplier plain = () -> (int)captured, serializable = (IntSupplier & Serializable) "four" ::length;
        Shape shape = new Label("side " + plain.getAsInt() + '/' + 2.5, List.of("a"));
        String text = switch (shape) {
            case Square square -> "square";
            case Label label -> label.toString();
        };
        return text + serializable.getAsInt() + new Square(3).hashCode() + shape.equals(new Square(1));
    }

    static Object handles() throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle concat =
            lookup.findVirtual(String.class, "concat", MethodType.methodType(String.class, String.class));
        MutableCallSite site = new MutableCallSite(concat.bindTo("a"));
        site.setTarget(concat.bindTo("b"));
        int[] cell = {1};
        MethodHandles.arrayElementVarHandle(int[].class).getAndAdd(cell, 0, 2);
        Object side = lookup.findGetter(Square.class, "side", int.class).invoke(new Square(4));
        return List.of(site.dynamicInvoker().invoke("c"), cell[0], side, lookup.revealDirect(concat).getName());
    }

    static Object reflection() throws Throwable {
        Method side = Square.class.getMethod("side");
        Object proxy = Proxy.newProxyInstance(Fallible.class.getClassLoader(), new Class<?>[] {IntSupplier.class},
                                              (self, method, arguments) -> 5);
        return List.of(side.invoke(new Square(2)), side.getAnnotation(Mark.class).value(),
                       Square.class.getRecordComponents()[0].getAnnotations().length,
                       Square.class.getDeclaredConstructors()[0].getParameters()[0].getName(),
                       Label.class.getDeclaredField("more").getGenericType(),
                       Shape.class.getPermittedSubclasses().length, Fallible.class.getNestMembers().length > 5,
                       Fallible.class.getDeclaredClasses().length, Guest.class.getInterfaces().length,
                       Array.get(Array.newInstance(long.class, 2), 1),
                       Array.getLength(Array.newInstance(Square.class, 2, 2)), ((IntSupplier)proxy).getAsInt(),
                       new Object() {}.getClass().getEnclosingMethod().getName());
    }

    static Object exceptions() {
        List<Object> results = new ArrayList<>();
        Object[] strings = new String[1];
        for (int kind = 0; kind < 5; kind++) {
            try {
                switch (kind) {
                case 0 -> strings[0].hashCode();
                case 1 -> strings[1] = null;
                case 2 -> strings[0] = kind;
                case 3 -> results.add((Runnable)(Object)strings);
                default -> System.arraycopy(strings, 1, strings, 0, 5);
                }
            } catch (RuntimeException e) {
                results.add(e.getClass().getName());
                e.getMessage();
                e.getStackTrace();
            }
        }
        results.add(StackWalker.getInstance().walk(frames -> frames.findFirst().get().toStackTraceElement()));
        results.add(new String("pooled").intern() == "pooled");
        return results;
    }

    static final class Worker implements Runnable {
        final Object lock;
        boolean isReleased;
        volatile boolean isWaiting;
        int total;

        Worker(Object lock) { this.lock = lock; }

        @Override
        public void run() {
            synchronized (lock) {
                try {
                    isWaiting = true;
                    while (!isReleased) lock.wait();
                    total++;
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
            }
        }
    }

    /** The library's scheduler does not survive every OutOfMemoryError, so no wait here is for ever. */
    static Object threads(Thread.Builder builder) throws InterruptedException {
        Worker worker = new Worker(new Object());
        Thread thread = builder.unstarted(worker);
        try {
            synchronized (worker.lock) {
                thread.start();
                Thread.sleep(2);
            }
            for (int i = 0; i < 1000 && !worker.isWaiting && thread.isAlive(); i++) Thread.sleep(1);
            thread.getStackTrace();
            Thread.getAllStackTraces();
        } finally {
            synchronized (worker.lock) {
                worker.isReleased = true;
                worker.lock.notifyAll();
            }
        }
        thread.join(1000);
        if (!worker.isWaiting) throw new OutOfMemoryError("in another thread");
        return thread.isAlive() ? "stuck" : worker.total;
    }

    static Object garbage() {
        Map<Integer, int[]> kept = new HashMap<>();
        WeakReference<Object> weak = new WeakReference<>(new Object());
        for (int i = 0; i < 60_000; i++) kept.put(i % 5000, new int[i % 3000 == 0 ? 200_000 : 60].clone());
        System.gc();
        long total = 0;
        for (int[] array : kept.values()) total += array.length;
        return List.of(total, weak.refersTo(null));
    }

    static int escaping(int value, Shape shape) {
        int[] cell = {value};
        synchronized (cell) { cell[0] += shape instanceof Square square ? square.side() : new Square(value).side(); }
        return cell[0];
    }

    static Object hot() {
        long total = 0;
        int[] numbers = new int[64];
        Map<String, Integer> words = new TreeMap<>();
        for (int round = 0; round < 1500; round++) {
            for (int i = 0; i < numbers.length; i++) numbers[i] = numbers[i] * 3 + round;
            total += escaping(round, round < 1400 ? new Square(round) : new Label("", null));
            total += words.merge("w" + round % 50, 1, Integer::sum) + Arrays.hashCode(numbers);
            total += IntStream.range(0, 3).map(each -> each * 2).sum();
        }
        return total;
    }

    static Object natives() throws IOException, ClassNotFoundException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(new GZIPOutputStream(bytes))) {
            out.writeObject(new ArrayList<>(List.of(new Square(9))));
        }
        Path path = Files.write(Path.of("native.data"), bytes.toByteArray());
        byte[] read = Files.readAllBytes(path);
        try (ObjectInputStream in = new ObjectInputStream(new GZIPInputStream(new ByteArrayInputStream(read)))) {
            return List.of(in.readObject(), Arrays.asList(new File(".").list()).contains("native.data"),
                           ByteBuffer.allocateDirect(100).putInt(0, 4).getInt(0), System.getenv().get("TZ"),
                           BigInteger.TEN.pow(4000).bitLength());
        }
    }

    static int compare(MemorySegment a, MemorySegment b) { return 0; }

    static Object foreign() throws Throwable {
        Linker linker = Linker.nativeLinker();
        MethodHandle length = linker.downcallHandle(linker.defaultLookup().findOrThrow("strlen"),
                                                    FunctionDescriptor.of(ValueLayout.JAVA_LONG, ValueLayout.ADDRESS));
        FunctionDescriptor comparison =
            FunctionDescriptor.of(ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.ADDRESS);
        MethodHandle target = MethodHandles.lookup().findStatic(Fallible.class, "compare", comparison.toMethodType());
        try (Arena arena = Arena.ofShared()) {
            return List.of(linker.upcallStub(target, comparison, arena).address() != 0,
                           (long)length.invokeExact(arena.allocateFrom("seven..")));
        }
    }

    static Object management() {
        return List.of(ManagementFactory.getThreadMXBean().dumpAllThreads(true, true).length > 1,
                       ManagementFactory.getThreadMXBean().findDeadlockedThreads() == null,
                       ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() > 0,
                       ManagementFactory.getMemoryPoolMXBeans().getFirst().getPeakUsage() != null,
                       ManagementFactory.getRuntimeMXBean().getInputArguments().isEmpty());
    }

    static Object command(String name, String... words) throws Exception {
        return ManagementFactory.getPlatformMBeanServer().invoke(
            new ObjectName("com.sun.management:type=DiagnosticCommand"), name, new Object[] {words},
            new String[] {String[].class.getName()});
    }

    static Object commands() throws Exception {
        List<Object> results = new ArrayList<>();
        for (String name : List.of("threadPrint", "gcClassHistogram", "vmFlags", "vmNativeMemory", "help"))
            results.add(command(name) != null);
        Files.deleteIfExists(Path.of("heap.hprof"));
        ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class)
            .dumpHeap("heap.hprof", true);
        return results;
    }

    static class Note extends Event {
        String text = "note";
    }

    static Object recording() throws Exception {
        try (Recording recording = new Recording()) {
            for (String name : List.of("ExecutionSample", "GarbageCollection", "ThreadSleep", "ClassLoad"))
                recording.enable("jdk.".concat(name)).withStackTrace();
            recording.start();
            new Note().commit();
            Thread.sleep(1);
            System.gc();
            recording.stop();
            return recording.getState();
        }
    }

    static Instrumentation instrumentation;

    public static void premain(String options, Instrumentation given) { instrumentation = given; }

    static byte[] shouted(byte[] file) {
        return new String(file, StandardCharsets.ISO_8859_1)
            .replace("guest", "GUEST")
            .getBytes(StandardCharsets.ISO_8859_1);
    }

    static Object agent() throws Exception {
        ClassFileTransformer shouter = new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain,
                                    byte[] file) {
                return old == Guest.class ? shouted(file) : null;
            }
        };
        instrumentation.redefineClasses(new ClassDefinition(Guest.class, fileOf("Fallible$Guest")));
        Object before = new Guest().call();
        instrumentation.addTransformer(shouter, true);
        try {
            instrumentation.retransformClasses(Guest.class);
        } finally {
            instrumentation.removeTransformer(shouter);
        }
        // The library drops the change of a transformer that fails.
        return List.of(before, new Guest().call().toString().toLowerCase(), instrumentation.getObjectSize(new int[2]),
                       instrumentation.getAllLoadedClasses().length > 100);
    }

    static Object perform(String step) throws Throwable {
        return switch (step) {
            case "classes" -> classes();
            case "sites" -> sites();
            case "handles" -> handles();
            case "reflection" -> reflection();
            case "exceptions" -> exceptions();
            case "threads" -> threads(Thread.ofPlatform().daemon());
            case "virtual-threads" -> threads(Thread.ofVirtual());
            case "garbage" -> garbage();
            case "hot" -> hot();
            case "natives" -> natives();
            case "foreign" -> foreign();
            case "agent" -> agent();
            case "management" -> management();
            case "commands" -> commands();
            case "recording" -> recording();
            default -> "nothing";
        };
    }

    /** What the class library sets up only once, whether it succeeds or not. */
    static void prepare(String step) {
        switch (step) {
        case "foreign" -> Linker.nativeLinker().defaultLookup().find("strlen");
        case "commands" -> ManagementFactory.getPlatformMBeanServer();
        case "recording" -> FlightRecorder.getFlightRecorder();
        default -> {
        }
        }
    }

    static final String AGAIN = "again", LOST = "lost", WRONG = "wrong";

    static String judge(Throwable error) {
        for (Throwable each = error; each != null; each = each.getCause()) {
            if (each instanceof OutOfMemoryError) return AGAIN;
            if (each instanceof NoClassDefFoundError && each.getMessage().startsWith("Could not initialize"))
                return LOST;
        }
        return WRONG;
    }

    static String attempt(String step) {
        try {
            return String.valueOf(perform(step));
        } catch (Throwable e) {
            String verdict = judge(e);
            if (verdict == WRONG) e.printStackTrace();
            return verdict;
        }
    }

    static byte[] line(String step, String result) {
        return step.concat(": ").concat(result).concat("\n").getBytes(StandardCharsets.UTF_8);
    }

    public static void main(String[] steps) throws IOException {
        FileOutputStream out = new FileOutputStream(FileDescriptor.out);
        // All that main needs is linked before anything fails.
        line("", judge(new NoClassDefFoundError("Could not initialize")));
        for (String step : steps) prepare(step);
        new Start();
        for (String step : steps) {
            for (int attempts = 0; attempts < MOST_ATTEMPTS; attempts++) {
                try {
                    String result = attempt(step);
                    if (result == AGAIN) continue;
                    out.write(line(step, result));
                    break;
                } catch (OutOfMemoryError e) {
                    // Once more.
                }
            }
        }
    }
}
