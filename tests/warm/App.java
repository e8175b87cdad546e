import java.lang.invoke.MethodHandles;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.function.IntUnaryOperator;

/** Hot code that leans on everything that can differ between two runs. System properties choose the differences. */
public class App {
    static class Shape {
        int sides() { return 3; }
    }

    static class Square extends Shape {
        @Override
        int sides() {
            return 4;
        }
    }

    static final String SECRET = System.getenv().getOrDefault("APP_SECRET", "");
    static final long SECRET_NUMBER = SECRET.isEmpty() ? 0 : Long.parseLong(SECRET);
    static final boolean DOUBLED = Boolean.getBoolean("doubled");
    static final int STEP = Integer.getInteger("step", 1);
    static final Object NAME = DOUBLED ? new StringBuilder("builder") : System.getProperty("name");
    static Shape shape;
    static int asserted;

    static long step(long digest, int n, IntUnaryOperator plugin) {
        assert++ asserted > 0;
        long value = Library.value(n) + shape.sides() + plugin.applyAsInt(n) + STEP * n + (SECRET_NUMBER ^ n);
        int[] cells = {n, NAME == null ? 0 : NAME.toString().length(), (SECRET + n).length()};
        return digest * 31 + (DOUBLED ? 2 * value : value) + Integer.bitCount(cells[n % 3]);
    }

    /** A class named Library again, from a loader of its own. */
    static IntUnaryOperator plugin(String jar) throws Exception {
        ClassLoader loader = new URLClassLoader(new URL[] {Path.of(jar).toUri().toURL()}, null);
        return (IntUnaryOperator)loader.loadClass("Library").getConstructor().newInstance();
    }

    /** A class made at run time, which has the secret as a literal. */
    static IntUnaryOperator generated() throws Exception {
        byte[] bytes = App.class.getResourceAsStream("Library.class").readAllBytes();
        String filled = new String(bytes, StandardCharsets.ISO_8859_1).replace("#".repeat(SECRET.length()), SECRET);
        Class<?> made =
            MethodHandles.lookup().defineHiddenClass(filled.getBytes(StandardCharsets.ISO_8859_1), true).lookupClass();
        return (IntUnaryOperator)made.getConstructor().newInstance();
    }

    public static void main(String[] args) throws Exception {
        shape =
            (Shape)Class.forName("App$" + System.getProperty("shape", "Shape")).getDeclaredConstructor().newInstance();
        String jar = System.getProperty("plugin");
        IntUnaryOperator plugin = jar != null ? plugin(jar) : !SECRET.isEmpty() ? generated() : n -> n & 7;
        long digest = 0;
        for (int n = 0; n < 60_000; n++) digest = step(digest, n, plugin);
        System.out.println(digest + " " + asserted);
        System.out.println(String.class.getDeclaredField("value").trySetAccessible() + " " +
                           ModuleLayer.boot().modules().size());
        System.out.println("interned " + ((Object)Object.class.getModule().getName() == "java.base"));
    }
}
