package support;

import static java.lang.classfile.ClassFile.ACC_ABSTRACT;
import static java.lang.classfile.ClassFile.ACC_INTERFACE;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** A loader of classes that javac would never write. They are built with the class-file API, and loaded on demand. */
public final class Forge extends ClassLoader {
    private final Map<String, byte[]> files = new HashMap<>();
    private final ClassFile writer;

    public Forge(ClassFile.Option... options) {
        super("forge", Forge.class.getClassLoader());
        writer = ClassFile.of(options);
    }

    public static ClassDesc type(String name) { return ClassDesc.of(name); }

    public static MethodTypeDesc signature(String descriptor) { return MethodTypeDesc.ofDescriptor(descriptor); }

    /** Adds a public static method. */
    public static void function(ClassBuilder builder, String name, String descriptor, Consumer<CodeBuilder> body) {
        builder.withMethodBody(name, signature(descriptor), ACC_PUBLIC | ACC_STATIC, body);
    }

    public Forge add(String name, byte[] file) {
        files.put(name, file);
        return this;
    }

    /** Adds a public class that has only what {@code members} gives it. */
    public Forge add(String name, Consumer<ClassBuilder> members) {
        return add(name, writer.build(type(name), builder -> members.accept(builder.withFlags(ACC_PUBLIC))));
    }

    /** Adds a public class with a public constructor. */
    public Forge addClass(String name, String parent, Consumer<ClassBuilder> members) {
        return add(name, builder -> {
            builder.withSuperclass(type(parent));
            builder.withMethodBody(INIT_NAME, MTD_void, ACC_PUBLIC,
                                   code -> code.aload(0).invokespecial(type(parent), INIT_NAME, MTD_void).return_());
            members.accept(builder);
        });
    }

    public Forge addInterface(String name, Consumer<ClassBuilder> members) {
        return add(name, builder -> members.accept(builder.withFlags(ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT)));
    }

    /** Defines a class at once, under the name in its file. */
    public Class<?> define(byte[] file) { return defineClass(null, file, 0, file.length); }

    public byte[] file(String name) { return files.get(name).clone(); }

    /** Calls a static method, and throws what it throws. */
    public Object call(String className, String methodName, Object... arguments) throws Throwable {
        for (Method method : Class.forName(className, true, this).getDeclaredMethods()) {
            try {
                if (method.getName().equals(methodName)) return method.invoke(null, arguments);
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }
        throw new NoSuchMethodException(methodName);
    }

    /** Makes an instance, through which a test can call forged code without reflection. */
    public <T> T make(String className, Class<T> face) throws ReflectiveOperationException {
        return face.cast(loadClass(className).getConstructor().newInstance());
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] file = files.get(name);
        if (file == null) throw new ClassNotFoundException(name);
        return defineClass(name, file, 0, file.length);
    }
}
