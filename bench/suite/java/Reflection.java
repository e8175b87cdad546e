import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.classfile.ClassFile;
import java.lang.classfile.attribute.RecordAttribute;
import java.lang.classfile.attribute.RecordComponentInfo;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;

/** Reflection and handles as frameworks use them: no member, handle or class is a constant. */
public class Reflection {
    private static final int COUNT = 1000;
    private static final Class<?>[] CLASSES = {String.class, ArrayList.class, Map.Entry.class,    int[].class,
                                               Order.class,  HashMap.class,   Thread.State.class, Line.class};
    private static final ClassValue<Integer> NAME_LENGTH = new ClassValue<>() {
        @Override
        protected Integer computeValue(Class<?> type) {
            return type.getName().length();
        }
    };
    static Object kept;

    @Retention(RetentionPolicy.RUNTIME)
    @interface Column {
        String value();
    }

    @Column("lines")
    record Line(@Column("item") String item, int count, List<String> notes) {}

    @Column("orders")
    static class Order {
        @Column("number") int number = 7;
        @Column("total") long total = 9;
        @Column("customer") String customer = "Ada";
        @Column("lines") Map<String, List<Line>> lines = Map.of();

        Order() {}

        Order(String customer) { this.customer = customer; }

        int number() { return number; }

        long total() { return total; }

        String customer() { return customer; }

        Map<String, List<Line>> lines() { return lines; }

        long price(int a, long b, String c, double d, Object e, boolean f) { return a + b + c.length(); }
    }

    public static void main(String[] args) throws Exception {
        members();
        queries();
        handles();
        arrays();
        structure();
    }

    static void members() throws Exception {
        Method[] searches = {String.class.getMethod("indexOf", int.class),
                             String.class.getMethod("lastIndexOf", int.class)};
        Cases.time("invoke", COUNT, () -> {
            long sum = 0;
            for (int i = 0; i < COUNT; i++) sum += (Integer)searches[i & 1].invoke("reflective", 'a' + (i & 15));
            return sum;
        });
        Order order = new Order();
        Method price = Order.class.getDeclaredMethod("price", int.class, long.class, String.class, double.class,
                                                     Object.class, boolean.class);
        Cases.each("invoke_6_arguments", COUNT, i -> (Long)price.invoke(order, i, 2L, "three", 4.0, order, true));
        Field[] fields = Order.class.getDeclaredFields();
        Order copy = new Order();
        Cases.time("field_get_set", COUNT, () -> {
            for (int i = 0; i < COUNT; i++) fields[i & 3].set(copy, fields[i & 3].get(order));
            return copy.total;
        });
        Constructor<?>[] constructors = {Order.class.getDeclaredConstructor(String.class),
                                         StringBuilder.class.getConstructor(String.class)};
        Cases.time("new_instance", COUNT, () -> {
            for (int i = 0; i < COUNT; i++) kept = constructors[i & 1].newInstance("Grace");
            return kept.toString().length();
        });
        Object[] arrays = {new int[8], new String[] {"a", "b", "c", "d", "e", "f", "g", "h"}};
        Cases.time("array", COUNT, () -> {
            long sum = 0;
            for (int i = 0; i < COUNT; i++) {
                Object from = arrays[i & 1], to = kept = Array.newInstance(from.getClass().componentType(), 8);
                Array.set(to, i & 7, Array.get(from, i & 7));
                sum += Array.getLength(to);
            }
            return sum;
        });
        IntUnaryOperator proxy = (IntUnaryOperator)Proxy.newProxyInstance(
            Reflection.class.getClassLoader(), new Class<?>[] {IntUnaryOperator.class},
            (self, method, arguments) -> method.invoke(IntUnaryOperator.identity(), arguments));
        Cases.each("proxy_call", COUNT, proxy::applyAsInt);
    }

    static void queries() throws Exception {
        Cases.time("class_queries", COUNT, () -> {
            long sum = 0;
            for (int i = 0; i < COUNT; i++) {
                Class<?> type = CLASSES[i & 7], other = CLASSES[i >> 3 & 7];
                sum += type.getSimpleName().length() + type.getInterfaces().length + type.getModifiers();
                if (type.isAssignableFrom(other) || type.isInstance(other) || type.getSuperclass() == other) sum++;
                if (type.isArray() || type.isEnum() || type.isRecord() || type.isHidden()) sum++;
                sum += NAME_LENGTH.get(type);
            }
            return sum;
        });
        Cases.each("class_nesting", COUNT, i -> {
            Class<?> type = CLASSES[i & 7];
            return type.getDeclaredClasses().length + (type.getEnclosingClass() == null ? 0 : 1) +
                (type.isAnonymousClass() ? 0 : 2) + (type.getNestHost() == type ? 0 : 4) + (type.isSealed() ? 0 : 8);
        });
        Cases.each("get_members", 96, i -> {
            Class<?> type = CLASSES[i & 7];
            return type.getDeclaredMethods().length + type.getDeclaredFields().length +
                Order.class.getMethod("hashCode").getParameterCount();
        });
        Cases.each("annotations_generics", 96, i -> {
            long sum = Order.class.getAnnotation(Column.class).value().length();
            for (Field field : Order.class.getDeclaredFields()) {
                sum +=
                    field.getAnnotation(Column.class).value().length() + field.getGenericType().getTypeName().length();
            }
            return sum + Line.class.getRecordComponents()[0].getAnnotations().length;
        });
    }

    static void arrays() throws Exception {
        Class<?>[] primitives = {int.class, long.class, byte.class, double.class};
        Cases.each("new_primitive_array", COUNT, i -> (kept = Array.newInstance(primitives[i & 3], 4)) == null ? 0 : 1);
        Object[][] arrays = {new String[4], new Integer[4], new Object[4], new List<?>[4]};
        Cases.each("copy_of_many_types", COUNT, i -> (kept = Arrays.copyOf(arrays[i & 3], 6)) == null ? 0 : 1);
    }

    static void structure() throws Exception {
        Method hashCode = Object.class.getMethod("hashCode");
        Order order = new Order();
        Cases.each("invoke_native", COUNT, i -> (Integer)hashCode.invoke(order) == order.hashCode() ? 1 : 0);
        Cases.each("declaring_class", COUNT, i -> CLASSES[i & 7].getDeclaringClass() == null ? 0 : 1);
        if (!Cases.chosen("record_components_200")) return;
        Class<?> wide = wideRecord(200);
        Cases.each("record_components_200", 10, i -> wide.getRecordComponents().length);
    }

    static Class<?> wideRecord(int width) throws IllegalAccessException {
        return MethodHandles.lookup().defineClass(ClassFile.of().build(ClassDesc.of("WideRecord"), type -> {
            type.withSuperclass(ClassDesc.of("java.lang.Record")).withFlags(ClassFile.ACC_FINAL);
            List<RecordComponentInfo> components = new ArrayList<>();
            for (int i = 0; i < width; i++) {
                components.add(RecordComponentInfo.of("part" + i, ConstantDescs.CD_int));
                type.withField("part" + i, ConstantDescs.CD_int, ClassFile.ACC_PRIVATE | ClassFile.ACC_FINAL);
                type.withMethodBody("part" + i, MethodTypeDesc.of(ConstantDescs.CD_int), ClassFile.ACC_PUBLIC,
                                    code -> code.iconst_0().ireturn());
            }
            type.with(RecordAttribute.of(components));
        }));
    }

    static void handles() throws Exception {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodType search = MethodType.methodType(int.class, int.class);
        String[] names = {"indexOf", "lastIndexOf"};
        MethodHandle[] handles = {lookup.findVirtual(String.class, names[0], search),
                                  lookup.findVirtual(String.class, names[1], search)};
        Cases.time("method_handle", COUNT, () -> {
            long sum = 0;
            try {
                for (int i = 0; i < COUNT; i++) {
                    sum += (int)handles[i & 1].invokeExact("reflective", 'a' + (i & 15));
                    sum += (Integer)handles[i & 1].invoke((Object) "reflective", 'a' + (i & 15));
                }
            } catch (Throwable e) {
                throw new AssertionError(e);
            }
            return sum;
        });
        Order order = new Order();
        VarHandle number = lookup.findVarHandle(Order.class, "number", int.class);
        Cases.time("var_handle", COUNT, () -> {
            for (int i = 0; i < COUNT; i++) number.setRelease(order, (int)number.getAcquire(order) ^ 1);
            return order.number;
        });
        Cases.each("find_handle", 96,
                   i -> lookup.findVirtual(String.class, names[i & 1], search).type().parameterCount());
    }
}
