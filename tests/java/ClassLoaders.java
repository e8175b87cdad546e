import static support.Show.attempt;
import static support.Show.attemptKind;
import static support.Show.show;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;

/** Delegation, namespaces, lazy resolution, parallel loading and loader constraints. */
public class ClassLoaders {
    public static class Token {}

    public static class Plugin implements Supplier<Object> {
        static int calls;

        @Override
        public Object get() {
            return ++calls < 3 ? calls : new Token();
        }
    }

    public static class Maker {
        public static Token make() { return new Token(); }
    }

    public static class User implements Supplier<Object> {
        @Override
        public Object get() {
            return Maker.make().getClass() == Token.class;
        }
    }

    /** Defines its own copies of the named classes. */
    static class Isolating extends ClassLoader {
        static { registerAsParallelCapable(); }

        final List<String> own, asked = Collections.synchronizedList(new ArrayList<>());

        Isolating(String... own) {
            super("isolating", ClassLoaders.class.getClassLoader());
            this.own = List.of(own);
        }

        static byte[] bytes(String simpleName) {
            try (InputStream in = ClassLoaders.class.getResourceAsStream("ClassLoaders$" + simpleName + ".class")) {
                return in.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        Class<?> define(String name, byte[] bytes) { return defineClass(name, bytes, 0, bytes.length); }

        Class<?> known(String name) { return findLoadedClass(name); }

        Supplier<?> make(String simpleName) throws Exception {
            return (Supplier<?>)Class.forName("ClassLoaders$" + simpleName, true, this).getConstructor().newInstance();
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            String simpleName = name.substring(name.indexOf('$') + 1);
            if (!own.contains(simpleName)) return super.loadClass(name, resolve);
            synchronized (getClassLoadingLock(name)) {
                if (known(name) != null) return known(name);
                asked.add(simpleName);
                System.gc();
                return define(name, bytes(simpleName));
            }
        }
    }

    public static void main(String[] args) throws Exception {
        ClassLoader application = ClassLoaders.class.getClassLoader();
        show("built in", application.getName(), application.getParent().getName(), String.class.getClassLoader(),
             java.sql.Date.class.getClassLoader().getName(), int[].class.getClassLoader(),
             Token[][].class.getClassLoader() == application,
             Thread.currentThread().getContextClassLoader() == application);

        Isolating first = new Isolating("Plugin", "Token"), second = new Isolating("Plugin");
        Supplier<?> one = first.make("Plugin"), two = second.make("Plugin");
        show("own statics", one.get(), one.get(), two.get(), one.getClass() == two.getClass(), first.asked);
        Object token = one.get();
        show("resolved on use", first.asked, token instanceof Token, token.getClass().getClassLoader().getName());
        attemptKind("a cast across loaders", () -> (Token)token);
        show("initiated", first.known("java.util.function.Supplier"), first.known("java.util.Date"));
        show("arrays", Class.forName("[[LClassLoaders$Token;", false, first).getClassLoader() == first);

        attemptKind("twice", () -> first.define("ClassLoaders$Token", Isolating.bytes("Token")));
        attempt("wrong name", () -> first.define("Other", Isolating.bytes("Token")));
        attempt("no name", () -> second.define(null, Isolating.bytes("Maker")));
        attempt("in java.lang", () -> first.define("java.lang.Token", Isolating.bytes("Token")));
        for (String name :
             List.of("Absent", "java/lang/String", "[LAbsent;", "[V", "[[I", "int", "", "Ljava.lang.String;"))
            attemptKind("forName '" + name + "'", () -> Class.forName(name));
        attemptKind("constraint broken", () -> new Isolating("User", "Token").make("User").get());
        attempt("constraint kept", () -> new Isolating("User").make("User").get());
        attemptKind("a loader that lies", () -> Class.forName("Liar", false, new ClassLoader() {
            @Override
            protected Class<?> findClass(String name) {
                return Token.class;
            }
        }));

        Isolating shared = new Isolating("Plugin", "Token");
        try (ExecutorService pool = Executors.newFixedThreadPool(4)) {
            Set<Class<?>> classes = new HashSet<>();
            Callable<Class<?>> load = () -> shared.make("Plugin").getClass();
            for (Future<Class<?>> future : pool.invokeAll(Collections.nCopies(8, load))) classes.add(future.get());
            show("in parallel", classes, shared.asked);
        }
    }
}
