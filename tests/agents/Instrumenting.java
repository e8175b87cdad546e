// A Java agent and the program that it instruments. With no agent on the command line, it attaches to itself.
import com.sun.tools.attach.VirtualMachine;
import java.io.InputStream;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.classfile.Annotation;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeTransform;
import java.lang.classfile.MethodModel;
import java.lang.classfile.attribute.InnerClassInfo;
import java.lang.classfile.attribute.InnerClassesAttribute;
import java.lang.classfile.attribute.RuntimeVisibleAnnotationsAttribute;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import java.util.function.UnaryOperator;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.zip.Adler32;

public class Instrumenting {
    static Instrumentation instrumentation;
    static volatile String target;
    static volatile UnaryOperator<byte[]> edit;

    public static void premain(String options, Instrumentation given) {
        System.out.println("agent " + options);
        instrumentation = given;
        given.addTransformer(new ClassFileTransformer() {
            @Override
            public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain,
                                    byte[] bytes) {
                return name != null && name.equals(target) ? edit.apply(bytes) : null;
            }
        }, true);
    }

    public static void agentmain(String options, Instrumentation given) { premain(options, given); }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Marked {
        String[] value() default {};
        long weight() default 0;
    }

    interface Priced {
        default int tax() { return 1000; }
    }

    static class Base {
        int inherited() { return 5; }
    }

    static class Subject extends Base implements Priced {
        private final int made;
        private static int calls;

        Subject() { made = 1000; }
        static int constant() { return 1000; }
        int virtual() { return 1000 + super.inherited() + secret(); }
        private int secret() { return 1000 + calls; }
        static IntSupplier lambda(int given) { return () -> 1000 + given; }
        synchronized String text() { return "made " + made + " of " + 1000L * constant(); }

        static int across(CountDownLatch arrived, CountDownLatch gate) throws InterruptedException {
            arrived.countDown();
            gate.await();
            return 1000 + constant();
        }
    }

    static class Late {
        static int value() { return 1000; }
        @Marked(weight = 1L << 40)
        static void take(int first, @Marked({"a", "b"}) int second) {}
    }

    static class Broken {}
    static class Unverifiable {
        static int value() { return 1000; }
    }

    public static class Passing implements IntSupplier {
        public int getAsInt() { return 1000; }
    }

    static byte[] bytesOf(Class<?> type) throws Exception {
        try (InputStream in = type.getResourceAsStream(type.getName() + ".class")) {
            return in.readAllBytes();
        }
    }

    static byte[] apply(byte[] bytes, ClassTransform transform) {
        // A new pool numbers the constants differently.
        ClassFile files = ClassFile.of(ClassFile.ConstantPoolSharingOption.NEW_POOL);
        return files.transformClass(files.parse(bytes), transform);
    }

    static byte[] replacing(byte[] bytes, CodeTransform replacement) {
        return apply(bytes, ClassTransform.transformingMethodBodies((code, each) -> {
            if (each instanceof ConstantInstruction constant && Integer.valueOf(1000).equals(constant.constantValue()))
                replacement.accept(code, each);
            else
                code.with(each);
        }));
    }

    static byte[] with(byte[] bytes, int value) { return replacing(bytes, (code, each) -> code.loadConstant(value)); }
    static byte[] unverifiable(byte[] bytes) { return replacing(bytes, (code, each) -> code.aconst_null()); }

    static void redefine(Class<?> type, byte[] bytes) throws Exception {
        instrumentation.redefineClasses(new ClassDefinition(type, bytes));
    }

    static void transforming(String name, UnaryOperator<byte[]> how) {
        edit = how;
        target = name;
    }

    interface Action {
        void run() throws Throwable;
    }

    static void attempt(String what, Action action) {
        try {
            action.run();
            System.out.println(what + ": accepted");
        } catch (Throwable error) {
            System.out.println(what + ": " +
                               (error instanceof UnsupportedOperationException ? error : error.getClass()));
        }
    }

    static long hot(Subject subject) {
        long sum = 0;
        for (int i = 0; i < 100_000; i++) sum += Subject.constant() + subject.virtual() + subject.tax();
        return sum;
    }

    static volatile int spins;

    static void everyKindOfCall() throws Throwable {
        Subject subject = new Subject();
        Method method = Subject.class.getDeclaredMethod("virtual");
        MethodHandle handle =
            MethodHandles.lookup().findStatic(Subject.class, "constant", MethodType.methodType(int.class));
        IntSupplier early = Subject.lambda(1);
        for (int i = 0; i < 8; i++) hot(subject);
        for (int value : new int[] {1000, 70_000, 3, 1000}) {
            redefine(Subject.class, with(bytesOf(Subject.class), value));
            redefine(Priced.class, with(bytesOf(Priced.class), value));
            long sum = 0;
            for (int i = 0; i < 8; i++) sum += hot(subject);
            System.out.println(sum + " " + method.invoke(subject) + " " + (int)handle.invokeExact() + " " +
                               early.getAsInt() + " " + Subject.lambda(2).getAsInt() + " " + new Subject().text());
        }
    }

    static void whileRunning() throws Exception {
        Thread spinner = Thread.ofPlatform().start(() -> {
            while (Subject.constant() == 1000) spins++;
        });
        CountDownLatch arrived = new CountDownLatch(2), gate = new CountDownLatch(1);
        int[] results = new int[2];
        for (int i = 0; i < 20_000; i++) Subject.across(new CountDownLatch(0), new CountDownLatch(0));
        Thread[] waiting = new Thread[2];
        for (int i = 0; i < 2; i++) {
            int own = i;
            waiting[i] = (i == 0 ? Thread.ofPlatform() : Thread.ofVirtual())
                             .start(() -> attemptQuietly(() -> results[own] = Subject.across(arrived, gate)));
        }
        arrived.await();
        while (spins < 2_000_000 || waiting[1].getState() != Thread.State.WAITING) Thread.sleep(1);
        redefine(Subject.class, with(bytesOf(Subject.class), 7));
        System.gc();
        gate.countDown();
        spinner.join();
        for (Thread each : waiting) each.join();
        System.out.println("old bodies call new ones " + Arrays.toString(results));
    }

    static void attemptQuietly(Action action) {
        try {
            action.run();
        } catch (Throwable error) {
            throw new AssertionError(error);
        }
    }

    static void retransformation() throws Exception {
        transforming("Instrumenting$Late", bytes -> with(bytes, 1));
        System.out.println("at load " + Late.value());
        Method before = Late.class.getDeclaredMethod("take", int.class, int.class);
        transforming("Instrumenting$Late", bytes -> with(bytes, 2));
        instrumentation.retransformClasses(Late.class);
        System.out.println("from the original bytes " + Late.value());
        transforming(null, null);
        instrumentation.retransformClasses(Late.class, Object.class, String.class, Thread.class);
        System.out.println("restored " + Late.value());

        Adler32 checksum = new Adler32();
        transforming("java/util/zip/Adler32",
                     bytes
                     -> apply(bytes, ClassTransform.transformingMethodBodies(
                                         method -> method.methodName().equalsString("getValue"), (code, each) -> {
                                             if (each instanceof java.lang.classfile.instruction.ReturnInstruction)
                                                 code.loadConstant(41L).ladd();
                                             code.with(each);
                                         })));
        instrumentation.retransformClasses(Adler32.class);
        System.out.println("a class of the JDK " + checksum.getValue());

        System.out.println("annotations " + Arrays.toString(Late.class.getAnnotations()));
        redefine(Late.class,
                 apply(bytesOf(Late.class),
                       ClassTransform.endHandler(type
                                                 -> type.with(RuntimeVisibleAnnotationsAttribute.of(
                                                     Annotation.of(ClassDesc.of(Marked.class.getName())))))));
        System.out.println("annotations " + Arrays.toString(Late.class.getAnnotations()));
        for (Method method : new Method[] {before, Late.class.getDeclaredMethod("take", int.class, int.class)})
            System.out.println(method.getAnnotation(Marked.class).weight() + " " +
                               Arrays.toString(((Marked)method.getParameterAnnotations()[1][0]).value()));
    }

    static void refusals() throws Exception {
        byte[] bytes = bytesOf(Late.class);
        attempt("truncated", () -> redefine(Late.class, Arrays.copyOf(bytes, bytes.length / 2)));
        attempt("from the future",
                () -> redefine(Late.class, apply(bytes, ClassTransform.endHandler(type -> type.withVersion(99, 0)))));
        attempt("unverifiable", () -> redefine(Late.class, unverifiable(bytes)));
        attempt("another class", () -> redefine(Late.class, bytesOf(Base.class)));
        attempt(
            "new field",
            ()
                -> redefine(Late.class, apply(bytes, ClassTransform.endHandler(
                                                         type -> type.withField("added", ConstantDescs.CD_int, 0)))));
        attempt("new method",
                ()
                    -> redefine(Late.class, apply(bytes, ClassTransform.endHandler(
                                                             type
                                                             -> type.withMethodBody("added", ConstantDescs.MTD_void, 0,
                                                                                    code -> code.return_())))));
        attempt("lost method",
                () -> redefine(Late.class, apply(bytes, ClassTransform.dropping(each -> each instanceof MethodModel))));
        attempt("new interface",
                ()
                    -> redefine(
                        Late.class,
                        apply(bytes, ClassTransform.endHandler(
                                         type -> type.withInterfaceSymbols(ClassDesc.of("java.io.Serializable"))))));
        attempt("an array", () -> redefine(int[].class, bytes));
        attempt("one of two",
                ()
                    -> instrumentation.redefineClasses(new ClassDefinition(Late.class, with(bytes, 9)),
                                                       new ClassDefinition(Base.class, bytes)));
        transforming("Instrumenting$Late", given -> new byte[] {1, 2, 3});
        attempt("garbage from a transformer", () -> instrumentation.retransformClasses(Late.class));
        System.out.println("unharmed " + Late.value());
        transforming("Instrumenting$Broken", given -> Arrays.copyOf(given, 20));
        attempt("garbage at load", () -> new Broken());
        transforming("Instrumenting$Unverifiable", Instrumenting::unverifiable);
        attempt("unverifiable at load", () -> Unverifiable.value());
        transforming("java/util/zip/CRC32C", given -> Arrays.copyOf(given, 200));
        attempt("garbage for the JDK", () -> Class.forName("java.util.zip.CRC32C"));
        transforming(null, null);
    }

    // The slower one has begun with the older transformer, and must not undo the other.
    static void twoAtOnce() throws Exception {
        CountDownLatch begun = new CountDownLatch(1), overtaken = new CountDownLatch(1);
        transforming("Instrumenting$Late", bytes -> {
            begun.countDown();
            attemptQuietly(() -> overtaken.await(200, TimeUnit.MILLISECONDS));
            return with(bytes, 3);
        });
        Thread slower =
            Thread.ofPlatform().start(() -> attemptQuietly(() -> instrumentation.retransformClasses(Late.class)));
        begun.await();
        transforming("Instrumenting$Late", bytes -> with(bytes, 4));
        instrumentation.retransformClasses(Late.class);
        overtaken.countDown();
        slower.join();
        System.out.println("two at once " + Late.value());
    }

    static class Unloaded {}

    // Each call of the method then sets a property of that name.
    static void probe(String className, String methodName) throws Exception {
        transforming(className.replace('.', '/'),
                     bytes
                     -> apply(bytes, ClassTransform.transformingMethodBodies(
                                         method -> method.methodName().equalsString(methodName), (code, each) -> {
                                             if (each instanceof java.lang.classfile.instruction.ReturnInstruction)
                                                 code.ldc(methodName)
                                                     .ldc("called")
                                                     .invokestatic(ClassDesc.of("java.lang.System"), "setProperty",
                                                                   MethodTypeDesc.of(ConstantDescs.CD_String,
                                                                                     ConstantDescs.CD_String,
                                                                                     ConstantDescs.CD_String))
                                                     .pop();
                                             code.with(each);
                                         })));
        for (Class<?> each : instrumentation.getAllLoadedClasses())
            if (each.getName().equals(className)) instrumentation.retransformClasses(each);
    }

    // The VM does the work of these classes itself, until an agent changes them.
    static void bypassedClasses() throws Exception {
        probe("java.lang.ClassLoader", "postDefineClass");
        System.clearProperty("postDefineClass");
        new Unloaded();
        System.out.println("the loader was " + System.getProperty("postDefineClass"));
        probe("java.lang.invoke.InnerClassLambdaMetafactory", "buildCallSite");
        System.clearProperty("buildCallSite");
        Runnable linked = () -> {};
        System.out.println("the factory of lambdas was " + System.getProperty("buildCallSite"));
        transforming(null, null);
    }

    static WeakReference<Class<?>> redefineInOwnLoader() throws Exception {
        byte[] bytes = bytesOf(Passing.class);
        Class<?> type = new ClassLoader(null) {
            Class<?> define() { return defineClass(null, bytes, 0, bytes.length); }
        }.define();
        IntSupplier passing = (IntSupplier)type.getConstructor().newInstance();
        long sum = 0;
        for (int value = 1; value <= 3; value++) {
            redefine(type, with(bytes, value));
            for (int i = 0; i < 20_000; i++) sum += passing.getAsInt();
        }
        System.out.println("in a loader of its own " + sum);
        return new WeakReference<>(type);
    }

    static byte[] nesting(String name, boolean isRelated) {
        InnerClassInfo row =
            InnerClassInfo.of(ClassDesc.of("Nest$Egg"), Optional.of(ClassDesc.of("Nest")), Optional.of("Egg"), 0);
        return ClassFile.of().build(ClassDesc.of(name), type -> {
            if (isRelated) type.with(InnerClassesAttribute.of(row));
        });
    }

    static void changedNesting() throws Exception {
        Class<?> outer = MethodHandles.lookup().defineClass(nesting("Nest", false));
        Class<?> inner = MethodHandles.lookup().defineClass(nesting("Nest$Egg", false));
        for (boolean isRelated : new boolean[] {false, true, false}) {
            redefine(outer, nesting("Nest", isRelated));
            redefine(inner, nesting("Nest$Egg", isRelated));
            System.out.println("nested " + inner.getDeclaringClass() + " " + inner.getCanonicalName() + " " +
                               Arrays.toString(outer.getDeclaredClasses()));
        }
    }

    static JarFile jarWith(String name) throws Exception {
        Path path = Path.of(name + ".jar");
        try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(path))) {
            jar.putNextEntry(new JarEntry(name + ".class"));
            jar.write(ClassFile.of().build(ClassDesc.of(name), type -> type.withFlags(ClassFile.ACC_PUBLIC)));
        }
        return new JarFile(path.toFile());
    }

    public static void main(String[] args) throws Throwable {
        if (instrumentation == null) {
            VirtualMachine self = VirtualMachine.attach(Long.toString(ProcessHandle.current().pid()));
            self.loadAgent(args[0], "attached");
            attempt("a missing library", () -> self.loadAgentPath("/nonexistent/libagent.so"));
            self.detach();
        }
        everyKindOfCall();
        whileRunning();
        retransformation();
        refusals();
        twoAtOnce();
        changedNesting();
        WeakReference<Class<?>> passing = redefineInOwnLoader();
        for (int i = 0; i < 100 && passing.get() != null; i++) {
            System.gc();
            Thread.sleep(10);
        }
        System.out.println("unloaded " + (passing.get() == null));
        instrumentation.appendToBootstrapClassLoaderSearch(jarWith("OnBootPath"));
        instrumentation.appendToSystemClassLoaderSearch(jarWith("OnClassPath"));
        System.out.println(Class.forName("OnBootPath").getClassLoader() + " " +
                           Class.forName("OnClassPath").getClassLoader().getName());
        System.out.println(instrumentation.getObjectSize(new long[3]) + " " +
                           Arrays.asList(instrumentation.getAllLoadedClasses()).contains(Late.class) + " " +
                           instrumentation.isModifiableClass(Subject.lambda(0).getClass()));
        bypassedClasses();
        System.out.println("done");
    }
}
