import static support.Show.show;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.IntSupplier;
import support.Hot;

/** The same class files override a package-private method in one arrangement of loaders, and not in another. */
public class SplitPackages {
    public static class Base implements IntSupplier {
        int value() { return 1; }

        @Override
        public int getAsInt() {
            return value();
        }
    }

    public static class Derived extends Base {
        @Override
        int value() {
            return 2;
        }
    }

    static final class Loader extends ClassLoader {
        private final List<String> own;

        Loader(ClassLoader parent, String... own) {
            super(parent);
            this.own = List.of(own);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (!own.contains(name)) throw new ClassNotFoundException(name);
            try (InputStream file = ClassLoader.getSystemResourceAsStream(name + ".class")) {
                byte[] bytes = file.readAllBytes();
                return defineClass(name, bytes, 0, bytes.length);
            } catch (IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    static final String BASE = "SplitPackages$Base", DERIVED = "SplitPackages$Derived";

    static int sum(Loader loader) throws ReflectiveOperationException {
        IntSupplier supplier = (IntSupplier)loader.loadClass(DERIVED).getConstructor().newInstance();
        int sum = 0;
        for (int i = 0; i < Hot.CALLS; i++) sum += supplier.getAsInt();
        return sum;
    }

    public static void main(String[] args) throws Exception {
        // In a second run, the first meets the code that was stored for the last.
        show("apart", sum(new Loader(new Loader(null, BASE), DERIVED)));
        show("together", sum(new Loader(null, BASE, DERIVED)));
    }
}
