// javac: -XDstringConcat=indyWithConstants -parameters

import com.sun.management.HotSpotDiagnosticMXBean;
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
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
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
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.lang.reflect.Type;
import java.math.BigInteger;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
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
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import javax.management.ListenerNotFoundException;
import javax.management.NotificationEmitter;
import javax.management.NotificationListener;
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
    static final int MOST_ATTEMPTS = 500, CROWD = 300;

    /** Its initialisation lets the failures begin. */
    static final class Start {
        static void now() {}
    }

    /** The VM allocates a name only if it is not in the pool of strings, as none of these is. */
    record Obscure(List<String> obscureComponent) {
        static Class<?> obscureEncloser(Obscure obscureParameter) {
            return new Object() {}.getClass();
        }
    }

    static String obscureFrame(Obscure unused) {
        return StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE)
            .walk(frames -> frames.findFirst().map(frame -> frame.getMethodName().concat(frame.getDescriptor())).get());
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Mark {
        String value();
    }

    sealed interface Shape permits Square, Label {}

    @Mark("square")
    record Square(@Mark("side") int side) implements Shape, Serializable {}

    record Label(String text, List<String> more) implements Shape {}

    @Mark("guest")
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
        Fresh() { this(Object.class); }

        Fresh(Class<?> visible) { super("fresh", visible.getClassLoader()); }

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
        Type generic = Obscure.class.getRecordComponents()[0].getGenericType();
        Method encloser = Obscure.obscureEncloser(null).getEnclosingMethod();
        Method side = Square.class.getMethod("side");
        Object proxy = Proxy.newProxyInstance(Fallible.class.getClassLoader(), new Class<?>[] {IntSupplier.class},
                                              (self, method, arguments) -> 5);
        return List.of(side.invoke(new Square(2)), side.getAnnotation(Mark.class).value(),
                       Square.class.getRecordComponents()[0].getAnnotations().length,
                       Square.class.getDeclaredConstructors()[0].getParameters()[0].getName(),
                       Label.class.getDeclaredField("more").getGenericType(), generic,
                       encloser.getParameters()[0].getName(), Shape.class.getPermittedSubclasses().length,
                       Fallible.class.getNestMembers().length > 5, Fallible.class.getDeclaredClasses().length,
                       Guest.class.getInterfaces().length, Array.get(Array.newInstance(long.class, 2), 1),
                       Array.getLength(Array.newInstance(Square.class, 2, 2)), ((IntSupplier)proxy).getAsInt(),
                       encloser.getName());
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

        /** It blocks with a lock of its own held. */
        @Override
        public synchronized void run() {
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

    static Object crowd() {
        Semaphore gate = new Semaphore(0);
        try {
            for (int i = 0; i < CROWD; i++) Thread.ofPlatform().daemon().start(gate::acquireUninterruptibly);
        } finally {
            gate.release(CROWD);
        }
        return CROWD;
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

    static final MethodHandle SEVEN = new MutableCallSite(MethodHandles.constant(int.class, 7)).dynamicInvoker();

    static int seven() throws Throwable { return (int)SEVEN.invokeExact(); }

    static Object hot() throws Throwable {
        long total = 0;
        int[] numbers = new int[64];
        Map<String, Integer> words = new TreeMap<>();
        for (int round = 0; round < 1500; round++) {
            for (int i = 0; i < numbers.length; i++) numbers[i] = numbers[i] * 3 + round;
            total += escaping(round, round < 1400 ? new Square(round) : new Label("", null));
            total += words.merge("w" + round % 50, 1, Integer::sum) + Arrays.hashCode(numbers);
            total += IntStream.range(0, 3).map(each -> each * 2).sum() + seven();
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
                       ManagementFactory.getMemoryManagerMXBeans().size(),
                       ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() > 0,
                       ManagementFactory.getMemoryPoolMXBeans().getFirst().getPeakUsage() != null,
                       ManagementFactory.getRuntimeMXBean().getInputArguments().isEmpty());
    }

    static int unheardCount;

    static Object monitoring() throws Throwable {
        // The notifier can lose a class as a step can, but it must not end.
        if (unheardCount > 8 && Thread.getAllStackTraces().keySet().toString().contains("Notification")) return LOST;
        if (unheardCount > 100) return WRONG;
        Semaphore told = new Semaphore(0);
        NotificationListener listener = (notification, unused) -> told.release();
        NotificationEmitter collector = (NotificationEmitter)ManagementFactory.getGarbageCollectorMXBeans().getLast();
        try {
            collector.addNotificationListener(listener, null, null);
            System.gc();
            if (!told.tryAcquire(40, TimeUnit.MILLISECONDS)) {
                unheardCount++;
                throw new OutOfMemoryError("in another thread");
            }
        } finally {
            // The library tells the VM of the first listener only.
            for (boolean isListed = true; isListed;) {
                try {
                    collector.removeNotificationListener(listener);
                } catch (ListenerNotFoundException e) {
                    isListed = false;
                } catch (OutOfMemoryError e) {
                    // Once more.
                }
            }
        }
        HotSpotDiagnosticMXBean diagnostic = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        diagnostic.setVMOption("HeapDumpPath", "elsewhere");
        Object threads = internal("sun.management.ManagementFactoryHelper", "getHotspotThreadMBean", null);
        return List.of(diagnostic.getDiagnosticOptions().size(), diagnostic.getVMOption("HeapDumpPath").getValue(),
                       internal("com.sun.management.internal.Flag", "getAllFlagNames", null) != null,
                       internal("sun.management.HotspotThread", "getInternalThreadCpuTimes", threads) != null);
    }

    /** Calls a method that the class library keeps to itself. */
    static Object internal(String type, String name, Object receiver, Object... arguments) throws Throwable {
        for (Method method : Class.forName(type).getDeclaredMethods()) {
            if (!method.getName().equals(name) || method.getParameterCount() != arguments.length) continue;
            method.setAccessible(true);
            return method.invoke(receiver, arguments);
        }
        throw new NoSuchMethodException(name);
    }

    static Object internals() throws Throwable {
        List<Object> results = new ArrayList<>();
        String constants = "jdk.internal.reflect.ConstantPool", natives = "java.lang.invoke.MethodHandleNatives";
        Object pool = internal("java.lang.Class", "getConstantPool", Guest.class);
        for (int index = 1; index < (int)internal(constants, "getSize", pool); index++) {
            String tag = internal(constants, "getTagAt", pool, index).toString();
            if (tag.equals("STRING")) results.add(internal(constants, "getStringAt", pool, index));
            if (tag.equals("METHODREF"))
                results.add(List.of((Object[])internal(constants, "getMemberRefInfoAt", pool, index)));
        }
        MethodHandle call =
            MethodHandles.lookup().findConstructor(Obscure.class, MethodType.methodType(void.class, List.class));
        Object member = internal("java.lang.invoke.MethodHandle", "internalMemberName", call);
        results.add(((Object[])internal(natives, "getMemberVMInfo", null, member)).length);
        results.add(obscureFrame(null));
        Object copy = internal("java.lang.invoke.MemberName", "clone", member);
        Field type = copy.getClass().getDeclaredField("type");
        type.setAccessible(true);
        type.set(copy, null);
        internal(natives, "expand", null, copy);
        results.add(type.get(copy));
        byte[] file = fileOf("Fallible$Start");
        Object unsafe = internal("jdk.internal.misc.Unsafe", "getUnsafe", null);
        results.add(
            internal("jdk.internal.misc.Unsafe", "defineClass", unsafe, null, file, 0, file.length, new Fresh(), null));
        results.add(internal("jdk.internal.vm.vector.VectorSupport", "getCPUFeatures", null) != null);
        results.add(((Object[])internal("jdk.internal.loader.BootLoader", "getSystemPackageNames", null)).length > 9);
        results.add(internal("jdk.internal.loader.BootLoader", "getSystemPackageLocation", null, "java/lang"));
        new Fresh().setClassAssertionStatus("Some", true);
        return results;
    }

    /** The first sample of the counters is taken soon after the start, and none follows one that fails. */
    static Object counters() throws Throwable {
        Object counters = internal("jdk.internal.perf.Perf", "getPerf", null);
        for (int tries = 0; tries < 50; tries++, Thread.sleep(20)) {
            try {
                return internal("jdk.internal.perf.Perf", "attach", counters, 0) != null;
            } catch (InvocationTargetException e) {
                if (!(e.getCause() instanceof IllegalArgumentException)) throw e;
            }
        }
        return LOST;
    }

    /** Class files that javac would not write: a deep hierarchy of old classes, whose method has ten declarations. */
    static Object hierarchies() throws Throwable {
        Fresh loader = new Fresh();
        ClassDesc[] interfaces = new ClassDesc[10];
        ClassDesc parent = ConstantDescs.CD_Object;
        Class<?> deepest = null;
        for (int i = 0; i < interfaces.length; i++) {
            interfaces[i] = ClassDesc.of("Declaring".concat(Integer.toString(i)));
            loader.define(ClassFile.of().build(interfaces[i], builder -> {
                builder.withFlags(ClassFile.ACC_PUBLIC | ClassFile.ACC_INTERFACE | ClassFile.ACC_ABSTRACT);
                builder.withMethod("shared", ConstantDescs.MTD_void, ClassFile.ACC_PUBLIC | ClassFile.ACC_ABSTRACT,
                                   method -> {});
            }));
            ClassDesc above = parent, own = interfaces[i];
            parent = ClassDesc.of("Level".concat(Integer.toString(i)));
            deepest = loader.define(ClassFile.of().build(parent, builder -> {
                builder.withFlags(ClassFile.ACC_PUBLIC | ClassFile.ACC_ABSTRACT);
                builder.withVersion(ClassFile.JAVA_5_VERSION, 0);
                builder.withMethodBody("old", ConstantDescs.MTD_void, ClassFile.ACC_STATIC, CodeBuilder::return_);
                builder.withSuperclass(above).withInterfaceSymbols(own);
            }));
        }
        return List.of(MethodHandles.lookup().findVirtual(deepest, "shared", MethodType.methodType(void.class)),
                       deepest.getSuperclass().arrayType().isInstance(Array.newInstance(deepest, 0)));
    }

    static Object kernels() {
        int[] numbers = IntStream.range(0, 5000).map(each -> each * 7919 % 5003).toArray();
        Arrays.sort(numbers);
        BigInteger wide = BigInteger.ONE.shiftLeft(80_000).subtract(BigInteger.TEN);
        return List.of(Arrays.hashCode(numbers), wide.multiply(BigInteger.TEN.pow(600)).hashCode());
    }

    public static class Yielder implements IntSupplier {
        @Override
        public int getAsInt() {
            int total = 0;
            for (int i = 0; i < 2000; i++, Thread.yield()) total += i;
            return total;
        }
    }

    /** The frames that are put aside belong to a class that could be unloaded. */
    static Object yielding() throws Exception {
        Class<?> type = new Fresh().define(fileOf("Fallible$Yielder"));
        FutureTask<Object> task = new FutureTask<>(((IntSupplier)type.getConstructor().newInstance())::getAsInt);
        Thread.startVirtualThread(task);
        try {
            return task.get(250, TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
            throw new OutOfMemoryError("in another thread");
        }
    }

    static native Object[] makeObjects(Class<?> type);
    static native int nothing();
    static native String inquire(Class<?> primitive, ThreadGroup group, Module module, Module other);
    static native int replaceLocal(Object value);
    static native int forceReturn(Thread thread, Object value);
    static native int collectAtSamples(int count);

    static Object nativeInterface() {
        int calls = 0;
        while (calls < 70_000) calls += nothing();
        return Arrays.stream(makeObjects(Guest.class)).map(each -> each.getClass().getName()).toList();
    }

    static Object replaced(Object local, Object value) {
        replaceLocal(value);
        return local;
    }

    static volatile boolean isSpinning;

    static Object spin() {
        for (isSpinning = true; isSpinning;) continue;
        return "by itself";
    }

    static String inquire() {
        return inquire(int.class, Thread.currentThread().getThreadGroup().getParent(), Object.class.getModule(),
                       Fallible.class.getModule());
    }

    static Object toolInterface() throws Exception {
        String answer = inquire();
        for (int i = 0; i < 3000; i++) replaced("old", null);
        int[] sampled;
        try {
            collectAtSamples(2);
            sampled = new int[1 << 20];
        } finally {
            collectAtSamples(0);
        }
        FutureTask<Object> task = new FutureTask<>(Fallible::spin);
        Thread thread = Thread.ofPlatform().daemon().start(task);
        try {
            while (!isSpinning && thread.isAlive()) Thread.sleep(1);
            if (!isSpinning) throw new OutOfMemoryError("in another thread");
            forceReturn(thread, "forced");
            return List.of(answer, replaced("old", "new"), sampled.length, task.get());
        } finally {
            isSpinning = false;
        }
    }

    static Path ownSocket() { return Path.of("/tmp/.java_pid".concat(Long.toString(ProcessHandle.current().pid()))); }

    /** Asks this process what a tool would. A refusal that blames memory is passed on as an error. */
    static String request(String operation, String... arguments) throws IOException {
        for (String file : List.of("answer", "answer.jfr")) Files.deleteIfExists(Path.of(file));
        try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(ownSocket()))) {
            String words = String.join("\0", arguments).concat("\0".repeat(4 - arguments.length));
            channel.write(StandardCharsets.UTF_8.encode(String.join("\0", "1", operation, words)));
            String answer = new String(Channels.newInputStream(channel).readAllBytes(), StandardCharsets.UTF_8);
            if (answer.contains("Could not initialize")) throw new NoClassDefFoundError("Could not initialize");
            if (blamesMemory(answer)) throw new OutOfMemoryError(answer);
            return answer.startsWith("0\n") ? "done" : answer.replace('\n', ' ');
        }
    }

    /** A request that was served is not made again. */
    static final Map<String, String> answers = new TreeMap<>();
    static Object[][] broad;

    static Object requests(String... lines) throws IOException {
        for (String line : lines) {
            if (answers.containsKey(line)) continue;
            String[] words = line.split(";");
            synchronized (answers) { answers.put(line, request(words[0], Arrays.copyOfRange(words, 1, words.length))); }
        }
        return answers.values();
    }

    static Object[] fan(Object[] next) {
        Object[] fan = new Object[200];
        for (int i = 0; i < fan.length; i++) fan[i] = i == 150 ? next : new Object[1];
        return fan;
    }

    static Object attach() throws IOException {
        // The search for holders lengthens its queue only for what is first wide and then long.
        broad = new Object[60][];
        for (int i = 0; i < broad.length; i++) broad[i] = fan(null);
        for (int i = 0; i < 120; i++) broad[broad.length - 1] = fan(broad[broad.length - 1]);
        return requests("threaddump;-l", "inspectheap;-live;answer", "dumpheap;answer;-live;1", "properties;",
                        "agentProperties;", "load;./libfallible.so;true", "load;fallible;false", "jcmd;GC.holders",
                        "jcmd;Thread.dump_to_file -format=json answer", "jcmd;VM.native_memory summary",
                        "jcmd;VM.classloader_stats", "jcmd;VM.observe answer");
    }

    static Object recorderCommands() throws IOException {
        return requests("jcmd;JFR.configure stackdepth=32 repositorypath=.", "jcmd;help JFR.start", "jcmd;JFR.check");
    }

    static void upcall() {}

    /** A thread that C has started calls Java. */
    static Object foreignThread() throws Throwable {
        Linker linker = Linker.nativeLinker();
        ValueLayout address = ValueLayout.ADDRESS, number = ValueLayout.JAVA_INT;
        MethodHandle create = linker.downcallHandle(linker.defaultLookup().findOrThrow("pthread_create"),
                                                    FunctionDescriptor.of(number, address, address, address, address));
        MethodHandle join = linker.downcallHandle(linker.defaultLookup().findOrThrow("pthread_join"),
                                                  FunctionDescriptor.of(number, address, address));
        MemorySegment none = MemorySegment.NULL, thread = Arena.global().allocate(address);
        return List.of(create.invoke(thread, none, upcall, none),
                       join.invoke(thread.get(ValueLayout.ADDRESS, 0), none));
    }

    static MemorySegment upcall;

    /** An error in an upcall ends the VM, so the stub has made its first call before anything fails. */
    static void prepareUpcall() throws Throwable {
        FunctionDescriptor plain = FunctionDescriptor.ofVoid();
        MethodHandle target = MethodHandles.lookup().findStatic(Fallible.class, "upcall", plain.toMethodType());
        upcall = Linker.nativeLinker().upcallStub(target, plain, Arena.global());
        foreignThread();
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
        ObjectName commands = new ObjectName("com.sun.management:type=DiagnosticCommand");
        results.add(ManagementFactory.getPlatformMBeanServer().getMBeanInfo(commands).getOperations().length);
        Files.deleteIfExists(Path.of("heap.hprof"));
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap("heap.hprof", true);
        return results;
    }

    public static class Note extends Event {
        String text = "note".repeat(40_000); // too long for the library's pool
    }

    static Object recording() throws Throwable {
        try (Recording recording = new Recording()) {
            for (String name : List.of("GarbageCollection", "ThreadSleep", "ClassLoad", "ThreadCPULoad"))
                recording.enable("jdk.".concat(name)).withStackTrace();
            recording.enable("jdk.ExecutionSample").with("period", "1 ms");
            recording.start();
            new Note().commit();
            // Samples that strike in the VM's own code are taken in another way.
            for (long end = System.nanoTime() + 50_000_000; System.nanoTime() < end;) new Throwable().getStackTrace();
            FlightRecorder.register(new Fresh(Event.class).define(fileOf("Fallible$Note")).asSubclass(Event.class));
            internal("jdk.jfr.internal.JVM", "getDumpPath", null);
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
        Guest.class.getAnnotation(Mark.class).value();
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
            case "crowd" -> crowd();
            case "garbage" -> garbage();
            case "hot" -> hot();
            case "natives" -> natives();
            case "foreign" -> foreign();
            case "agent" -> agent();
            case "management" -> management();
            case "commands" -> commands();
            case "recording" -> recording();
            case "monitoring" -> monitoring();
            case "internals" -> internals();
            case "counters" -> counters();
            case "hierarchies" -> hierarchies();
            case "kernels" -> kernels();
            case "yielding" -> yielding();
            case "native-interface" -> nativeInterface();
            case "tool-interface" -> toolInterface();
            case "attach" -> attach();
            case "recorder-commands" -> recorderCommands();
            case "foreign-thread" -> foreignThread();
            default -> throw new IllegalArgumentException(step);
        };
    }

    /** What the class library sets up only once, whether it succeeds or not. */
    static void prepare(String step) throws Throwable {
        switch (step) {
        case "foreign" -> Linker.nativeLinker().defaultLookup().find("strlen");
        case "foreign-thread" -> prepareUpcall();
        case "tool-interface" -> inquire();
        case "attach", "recorder-commands" -> {
            while (!Files.exists(ownSocket())) Thread.sleep(5);
            request("printflag", "UsePerfData");
        }
        case "commands" -> ManagementFactory.getPlatformMBeanServer();
        case "recording" -> FlightRecorder.getFlightRecorder();
        default -> {
        }
        }
    }

    static final String AGAIN = "again", LOST = "lost", WRONG = "wrong";

    /** The injector loads /dev/null in place of a library. The last is libnio's word for a path that it cannot copy. */
    static final String[] BLAMES = {"OutOfMemoryError: ", "Cannot allocate memory", "/dev/null", "shared library",
                                    "Unix domain path not present"};

    static boolean blamesMemory(String message) {
        for (String blame : BLAMES)
            if (message != null && message.contains(blame)) return true;
        return false;
    }

    static String judge(Throwable error) {
        for (Throwable each = error; each != null; each = each.getCause()) {
            // A call site whose bootstrap method has failed stays so.
            if (each instanceof OutOfMemoryError || blamesMemory(each.getMessage()))
                return error instanceof BootstrapMethodError ? LOST : AGAIN;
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

    public static void main(String[] steps) throws Throwable {
        FileOutputStream out = new FileOutputStream(FileDescriptor.out);
        // All that main needs is linked before anything fails.
        judge(new Error(""));
        judge(new BootstrapMethodError(new OutOfMemoryError()));
        line("", judge(new NoClassDefFoundError("Could not initialize")));
        for (String step : steps) prepare(step);
        Start.now();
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
