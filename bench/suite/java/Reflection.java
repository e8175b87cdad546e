import java.lang.reflect.Method;

/** Core reflection. */
public class Reflection {
    public static void main(String[] args) throws Exception {
        Method[] methods = {String.class.getMethod("indexOf", int.class),
                            String.class.getMethod("lastIndexOf", int.class)};
        Cases.time("invoke", 1000, () -> {
            long sum = 0;
            for (int i = 0; i < 1000; i++) sum += (Integer)methods[i & 1].invoke("reflective", 'a' + (i & 15));
            return sum;
        });
    }
}
