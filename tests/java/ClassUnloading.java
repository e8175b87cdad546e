// flags: -Xmx64m
// skip: stress-collect (it watches when classes die)

import static support.Show.attemptKind;
import static support.Show.show;

import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;

/** What keeps a class loaded, that nothing else does, and that code which knew a class goes on after it is unloaded. */
public class ClassUnloading {
    public static class Plugin implements IntUnaryOperator, Supplier<Object> {
        static final Object SELF = new Plugin();
        static final IntUnaryOperator LAMBDA = value -> value + SELF.getClass().getSimpleName().length();

        public int applyAsInt(int value) { return SELF == this ? 0 : value * 3 + 1; }

        public Object get() { return LAMBDA; }

        public static Throwable fail() {
            return new IllegalStateException("kept "
                                             + "trace".length());
        }

        public static void block(CountDownLatch arrived, CountDownLatch leave) throws InterruptedException {
            arrived.countDown();
            leave.await();
        }
    }

    public static class Extension extends Plugin {}

    public static class Lone implements IntUnaryOperator {
        public int applyAsInt(int value) { return value + 7; }
    }

    static byte[] bytes(String name) {
        try (var stream = ClassUnloading.class.getResourceAsStream(name + ".class")) {
            return stream.readAllBytes();
        } catch (IOException exception) {
            throw new AssertionError(exception);
        }
    }

    /** Defines one class itself, and leaves the others to a loader that is not its parent. */
    static class Single extends ClassLoader {
        final String own;
        ClassLoader other;

        Single(String own, ClassLoader other) {
            this.own = "ClassUnloading$" + own;
            this.other = other;
        }

        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.equals(own)) return other == null ? super.loadClass(name, resolve) : other.loadClass(name);
            Class<?> known = findLoadedClass(name);
            byte[] bytes = bytes(name);
            return known != null ? known : defineClass(name, bytes, 0, bytes.length);
        }

        Class<?> load() throws ClassNotFoundException { return loadClass(own); }
    }

    static Class<?> plugin() throws Exception { return new Single("Plugin", null).load(); }

    static Object make(Class<?> type) throws Exception { return type.getConstructor().newInstance(); }

    static boolean dies(Reference<?> reference) throws InterruptedException {
        for (int round = 0; round < 20 && !reference.refersTo(null); round++) {
            System.gc();
            Thread.sleep(round);
        }
        return reference.refersTo(null);
    }

    static boolean survives(Reference<?> reference) {
        System.gc();
        System.gc();
        return !reference.refersTo(null);
    }

    interface Keeper {
        Object of(Class<?> type) throws Throwable;
    }

    static Object held;

    static Reference<?> hold(Callable<Class<?>> source, Keeper keeper) throws Throwable {
        Class<?> type = source.call();
        held = keeper.of(type);
        return new WeakReference<>(type);
    }

    // Apart from its caller, whose frame would otherwise hold the object.
    static void release() {
        if (held instanceof Throwable thrown) show("top frame", thrown.getStackTrace()[0].getMethodName());
        held = null;
    }

    static void check(String label, Callable<Class<?>> source, Keeper keeper) throws Throwable {
        Reference<?> type = hold(source, keeper);
        boolean kept = survives(type);
        release();
        if (!kept || !dies(type))
            throw new AssertionError(label + (kept ? " is never unloaded" : " is unloaded while in use"));
        show(label, "kept, then unloaded");
    }

    static Class<?> hidden(MethodHandles.Lookup.ClassOption... options) throws Exception {
        return MethodHandles.lookup().defineHiddenClass(bytes("ClassUnloading$Lone"), true, options).lookupClass();
    }

    static Class<?> subclassOf(Class<?> type) throws Exception {
        Single loader = new Single("Extension", type.getClassLoader());
        Class<?> subclass = loader.load();
        loader.other = null;
        return subclass;
    }

    static int sum(IntUnaryOperator operator, int count) {
        int total = 0;
        for (int index = 0; index < count; index++) total += operator.applyAsInt(index);
        return total;
    }

    static int warm(Class<?> type, int rounds) throws Exception {
        IntUnaryOperator operator = (IntUnaryOperator)make(type);
        int total = 0;
        for (int round = 0; round < rounds; round++) total += sum(operator, 100);
        return total;
    }

    static Thread blockedIn(Class<?> type, CountDownLatch leave, Thread.Builder builder) throws Throwable {
        CountDownLatch arrived = new CountDownLatch(1);
        List<MethodHandle> once = new ArrayList<>();
        once.add(MethodHandles.publicLookup().findStatic(
            type, "block", MethodType.methodType(void.class, CountDownLatch.class, CountDownLatch.class)));
        Thread thread = builder.start(() -> {
            try {
                once.removeLast().invokeExact(arrived, leave);
            } catch (Throwable thrown) {
                throw new AssertionError(thrown);
            }
        });
        arrived.await();
        return thread;
    }

    public static void main(String[] args) throws Throwable {
        check("instance", ClassUnloading::plugin, ClassUnloading::make);
        check("loader", ClassUnloading::plugin, Class::getClassLoader);
        check("module", ClassUnloading::plugin, Class::getModule);
        check("empty array", ClassUnloading::plugin, type -> Array.newInstance(type, 0, 0));
        check("lambda", ClassUnloading::plugin, type -> ((Supplier<?>)make(type)).get());
        check("backtrace", ClassUnloading::plugin, type -> type.getMethod("fail").invoke(null));
        check("subclass in another loader", ClassUnloading::plugin, ClassUnloading::subclassOf);
        check("proxy", ClassUnloading::plugin,
              type
              -> Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {Runnable.class},
                                        (proxy, method, values) -> null));
        check("compiled code", ClassUnloading::plugin, type -> List.of(warm(type, 5_000), type));
        check("weak hidden class", ClassUnloading::hidden, ClassUnloading::make);
        check("array of a hidden class", ClassUnloading::hidden, type -> Array.newInstance(type, 1));
        show("strong hidden class",
             survives(hold(() -> hidden(MethodHandles.Lookup.ClassOption.STRONG), type -> null)));

        for (Thread.Builder builder : List.of(Thread.ofPlatform(), Thread.ofVirtual())) {
            CountDownLatch leave = new CountDownLatch(1);
            Reference<?> type = hold(ClassUnloading::plugin, each -> blockedIn(each, leave, builder));
            boolean kept = survives(type);
            leave.countDown();
            ((Thread)held).join();
            show("frame", kept);
        }

        // Each class takes the place in memory of one that profiles and compiled code have seen.
        int total = 0;
        for (int round = 0; round < 40; round++) {
            total += warm(round % 3 == 0 ? hidden() : round % 3 == 1 ? plugin() : subclassOf(plugin()), 500);
            if (round % 2 == 0) System.gc();
        }
        show("successors", total);
        attemptKind("still loads", () -> make(plugin()) instanceof Plugin);
    }
}
