// javac: -parameters

import static support.Show.show;

import java.io.IOException;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** What reflection says of classes and their members. Members are sorted, since their order is not specified. */
public class ReflectedClasses {
    @Retention(RetentionPolicy.RUNTIME)
    @Inherited
    @interface Tag {
        String value() default "none";

        long[] sizes() default {1, 1L << 40};

        double ratio() default 0.5;

        Class<?> kind() default void.class;

        Thread.State state() default Thread.State.NEW;
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Target(ElementType.TYPE_USE)
    @interface Use {
        int value();
    }

    @Tag("class") protected abstract static sealed class Sample<T extends Comparable<T>> implements @Use
    (1) Supplier<T> permits Leaf {
        @Tag(ratio = -1) public static final int CONSTANT = 1;
        private transient volatile List<@Use(2) ? extends T> items;

        Sample(@Tag("parameter") int size, final String... names) throws IOException {}

        protected synchronized<E extends Exception> @Use(3) T[] work(Map<String, T> map) throws E { return null; }

        static native void foreign();
    }

    static final class Leaf extends Sample<String> {
        Leaf() throws IOException { super(0); }

        @Override
        public String get() {
            return "";
        }
    }

    record Pair<A>(@Tag("component") A first, int[] second) {}

    enum Colour {
        RED {
        },
        GREEN
    }

    static List<String> sorted(Object[] members) { return Stream.of(members).map(Object::toString).sorted().toList(); }

    static void outline(Class<?> c) {
        show(c.getName(), c.toGenericString(), c.getModifiers(), c.getSimpleName(), c.getCanonicalName(),
             c.descriptorString(), c.getSuperclass(), c.getInterfaces(), c.getComponentType(), c.getDeclaringClass(),
             c.getEnclosingMethod(), c.getNestHost(), c.getPermittedSubclasses(), c.isInterface(), c.isPrimitive(),
             c.isRecord(), c.isEnum(), c.isAnonymousClass(), c.accessFlags());
    }

    static void tag(String label, AnnotatedElement element) {
        Tag tag = element.getAnnotation(Tag.class);
        show(label, tag.value(), tag.sizes(), tag.ratio(), tag.kind(), tag.state());
    }

    public static void main(String[] args) throws Exception {
        class Local {}
        for (Class<?> c :
             List.of(int.class, void.class, Object.class, long[][].class, Sample.class, Sample[].class, Tag.class,
                     Pair.class, Colour.class, Colour.RED.getClass(), Local.class, new Object() {}.getClass()))
            outline(c);
        show("fields", sorted(Sample.class.getDeclaredFields()), sorted(Leaf.class.getFields()));
        show("methods", sorted(Sample.class.getDeclaredMethods()), sorted(Leaf.class.getMethods()),
             sorted(int[].class.getDeclaredMethods()));
        show("classes", sorted(ReflectedClasses.class.getDeclaredClasses()), sorted(Leaf.class.getNestMembers()));
        Constructor<?> constructor = Sample.class.getDeclaredConstructors()[0];
        Method work = Sample.class.getDeclaredMethod("work", Map.class);
        Field items = Sample.class.getDeclaredField("items");
        show("generic", constructor.toGenericString(), work.toGenericString(), items.toGenericString(),
             Leaf.class.getGenericSuperclass());
        show("parameters", constructor.getParameters(), constructor.isVarArgs());
        show("type annotations", Sample.class.getAnnotatedInterfaces(), work.getAnnotatedReturnType(),
             items.getAnnotatedType());
        RecordComponent[] components = Pair.class.getRecordComponents();
        show("components", components, components[0].getGenericType(), components[1].getAccessor());
        tag("inherited", Leaf.class);
        tag("field", Sample.class.getField("CONSTANT"));
        tag("parameter", constructor.getParameters()[0]);
        tag("component", components[0]);
        show("no fields of the VM's own", sorted(Object.class.getDeclaredFields()),
             sorted(String.class.getDeclaredFields()), sorted(Throwable.class.getDeclaredFields()));
    }
}
