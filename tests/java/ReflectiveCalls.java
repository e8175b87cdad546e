// flags:
// flags: -Djdk.reflect.useNativeAccessorOnly=true

import static support.Hot.mix;
import static support.Show.attempt;
import static support.Show.attemptKind;
import static support.Show.perform;
import static support.Show.show;

import java.io.IOException;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import support.Hot;

/** Calls, fields, arrays and proxies through reflection, by way of method handles and of the VM's own entry points. */
public class ReflectiveCalls {
    public static class Subject {
        static final String NAME = "fixed".trim();
        private long wide = 5;
        final char letter;

        public Subject() { this('a'); }

        private Subject(char letter) { this.letter = letter; }

        public String name() { return "subject"; }

        public static double sum(byte a, short b, char c, int d, long e, float f, double g, boolean h) {
            return h ? a + b + c + d + e + f + g : 0;
        }

        public void fail() throws IOException { throw new IOException("inside"); }
    }

    public interface Service {
        long add(int a, long b);

        void risky();

        default String name() { return "default " + add(1, 2); }
    }

    static Object serve(Object proxy, Method method, Object[] arguments) throws Throwable {
        if (method.isDefault()) return InvocationHandler.invokeDefault(proxy, method, arguments);
        return switch (method.getName()) {
            case "add" -> (Integer) arguments[0] + (Long)arguments[1];
            case "toString" -> "a proxy";
            case "risky" -> throw new IOException("undeclared");
            default -> null;
        };
    }

    public static void main(String[] args) throws Throwable {
        Subject subject = Subject.class.getDeclaredConstructor(char.class).newInstance('z');
        Method name = Subject.class.getMethod("name");
        Method sum = Subject.class.getMethod("sum", byte.class, short.class, char.class, int.class, long.class,
                                             float.class, double.class, boolean.class);
        Subject overriding = new Subject() {
            @Override
            public String name() {
                return "override";
            }
        };
        show("virtual", name.invoke(subject), name.invoke(overriding));
        show("interface", CharSequence.class.getMethod("charAt", int.class).invoke("text", 1));
        attempt("widening", () -> sum.invoke(null, (byte)-1, (byte)2, 'c', 'd', 5, 6L, 7f, true));
        attemptKind("narrowing", () -> sum.invoke(null, 1, 2, 3, 4, 5, 6, 7, true));
        attemptKind("too few", () -> sum.invoke(null, 1));
        attemptKind("null receiver", () -> name.invoke(null));
        attemptKind("wrong receiver", () -> name.invoke("text"));
        attempt("thrown", () -> Subject.class.getMethod("fail").invoke(subject));
        attemptKind("abstract", () -> Number.class.getConstructor().newInstance());
        attemptKind("inaccessible", () -> String.class.getDeclaredField("hash").get("text"));

        Field wide = Subject.class.getDeclaredField("wide"), fixed = Subject.class.getDeclaredField("NAME");
        wide.setInt(subject, -3);
        show("fields", wide.get(subject), wide.getDouble(subject), fixed.get(null),
             Subject.class.getDeclaredField("letter").getInt(subject));
        perform("a static final", () -> fixed.set(null, "other"));

        Object grid = Array.newInstance(short.class, 2, 3), row = Array.get(grid, 1);
        Array.setByte(row, 2, (byte)-4);
        show("arrays", grid, Array.getLength(row), Array.getDouble(row, 2), Array.get(row, 2).getClass());
        attemptKind("narrower element", () -> Array.getByte(row, 0));
        attemptKind("past the end", () -> Array.get(row, 3));
        attemptKind("not an array", () -> Array.getLength("text"));
        attemptKind("of void", () -> Array.newInstance(void.class, 1));
        attemptKind("negative", () -> Array.newInstance(int.class, -1));
        attemptKind("too deep", () -> Array.newInstance(int.class, new int[256]));

        Service service = (Service)Proxy.newProxyInstance(Service.class.getClassLoader(),
                                                          new Class<?>[] {Service.class}, ReflectiveCalls::serve);
        show("proxy", service, service.name(), Proxy.isProxyClass(service.getClass()));
        perform("undeclared", service::risky);
        attemptKind("null for an int", service::hashCode);
        Hot.repeat("hot", Hot.CALLS, () -> mix(service.add(3, wide.getLong(subject)), (String)name.invoke(subject)));
    }
}
