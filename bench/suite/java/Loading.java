import static java.lang.constant.ConstantDescs.CD_int;

import java.io.InputStream;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Proxy;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.ServiceLoader;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.spi.ToolProvider;

/** The ways to find, define and link a class. Each defined class is verified and initialised, and soon unreachable. */
public class Loading {
    private static final int LIBRARY_SIZE = 50;

    static final class Definer extends ClassLoader {
        Class<?> define(byte[] bytes) throws ClassNotFoundException {
            return Class.forName(defineClass(null, bytes, 0, bytes.length).getName(), true, this);
        }
    }

    /** Links a call site of each kind when it runs. */
    public static final class Sites implements IntSupplier {
        @Override
        public int getAsInt() {
            int base = hashCode() & 0;
            Function<String, Integer> length = String::length;
            Function<Integer, String> text = number -> "number " + (number + base);
            return length.apply(text.apply(12));
        }
    }

    static byte[] classFile(String name, int methods) {
        return ClassFile.of().build(ClassDesc.of(name), type -> {
            for (int i = 0; i < methods; i++) {
                String field = "field" + i;
                type.withField(field, CD_int, ClassFile.ACC_STATIC);
                type.withMethodBody("method" + i, MethodTypeDesc.of(CD_int, CD_int), ClassFile.ACC_STATIC,
                                    code -> countDown(code, name, field));
            }
        });
    }

    static void countDown(CodeBuilder code, String owner, String field) {
        Label again = code.newBoundLabel();
        code.getstatic(ClassDesc.of(owner), field, CD_int)
            .iload(0)
            .iadd()
            .putstatic(ClassDesc.of(owner), field, CD_int);
        code.iinc(0, -1).iload(0).ifgt(again).ldc(field).pop().iload(0).ireturn();
    }

    public static void main(String[] args) throws Exception {
        finding();
        libraries();
        defining();
    }

    static void finding() throws Exception {
        String[] names = {"java.util.ArrayList", "Loading$Definer", "[Ljava.lang.String;", "java.sql.Date"};
        Cases.each("for_name", 1000, i -> Class.forName(names[i & 3]).getModifiers());
        Cases.each("for_name_missing", 50, i -> {
            try {
                return Class.forName("org.example.Optional" + i).getModifiers();
            } catch (ClassNotFoundException e) {
                return e.getMessage().length();
            }
        });
        Cases.each("resource", 20, i -> resource((i & 1) == 0 ? Sites.class : List.class).length);
        Cases.each("service_loader", 10, i -> ServiceLoader.load(ToolProvider.class).stream().count());
    }

    static byte[] resource(Class<?> type) throws Exception {
        try (InputStream in = type.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
            return in.readAllBytes();
        }
    }

    static void libraries() throws Exception {
        Path folder = Files.createDirectories(Path.of("library")), jar = Path.of("library.jar");
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar))) {
            for (int i = 0; i < LIBRARY_SIZE; i++) {
                byte[] bytes = classFile("Part" + i, 1 + i % 20);
                Files.write(folder.resolve("Part" + i + ".class"), bytes);
                out.putNextEntry(new JarEntry("Part" + i + ".class"));
                out.write(bytes);
            }
        }
        Cases.time("from_jar", LIBRARY_SIZE, () -> loadAll(jar));
        Cases.time("from_folder", LIBRARY_SIZE, () -> loadAll(folder));
    }

    static long loadAll(Path library) throws Exception {
        try (URLClassLoader loader = new URLClassLoader(new URL[] {library.toUri().toURL()})) {
            long sum = 0;
            for (int i = 0; i < LIBRARY_SIZE; i++) sum += Class.forName("Part" + i, true, loader).getName().length();
            return sum;
        }
    }

    static void defining() throws Exception {
        byte[] small = classFile("Small", 2), large = classFile("Large", 1000), sites = resource(Sites.class);
        Cases.each("define_small", 20, i -> new Definer().define(small).getDeclaredMethods().length);
        Cases.each("define_large", 1, i -> new Definer().define(large).getDeclaredMethods().length);
        Cases.each("define_hidden", 20,
                   i -> MethodHandles.lookup().defineHiddenClass(small, true).lookupClass().getModifiers());
        Cases.each("define_proxy", 5, i -> {
            Class<?>[] interfaces = {IntSupplier.class, Runnable.class};
            return ((IntSupplier)Proxy.newProxyInstance(new Definer(), interfaces, (self, method, arguments) -> i))
                .getAsInt();
        });
        Cases.each("link_lambdas", 5,
                   i -> ((IntSupplier) new Definer().define(sites).getConstructor().newInstance()).getAsInt());
    }
}
