import static java.lang.constant.ConstantDescs.*;

import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.MethodModel;
import java.lang.classfile.Opcode;
import java.lang.classfile.attribute.InnerClassesAttribute;
import java.lang.classfile.attribute.NestHostAttribute;
import java.lang.classfile.attribute.SourceFileAttribute;
import java.lang.classfile.instruction.DiscontinuedInstruction.JsrInstruction;
import java.lang.classfile.instruction.DiscontinuedInstruction.RetInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.DynamicConstantDesc;
import java.lang.constant.MethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntSupplier;

/** The sound classes from which mutants are made. Between them they have every constant, attribute and frame. */
public final class Specimens {
    // A mutant has a loader of its own, so these are in another run-time package.

    public static class Root {
        protected int guarded;
        protected static int guardedStatic;

        protected Root(short value) {}

        public Root() {}

        protected void guarded() {}

        public final void fixed() {}
    }

    public static class Base extends Root {
        protected Base(short value) {}

        public Base() {}
    }

    public static class Heir extends Base {}

    /** HotSpot adds constants to a class that lacks an abstract method of its interface, so this has none. */
    public interface Drawable {
        int SIDES = 3;

        default int sides() { return SIDES; }

        static void draw() {}

        default void paint() {}
    }

    @Retention(RetentionPolicy.RUNTIME)
    @Target({ElementType.TYPE, ElementType.FIELD, ElementType.METHOD, ElementType.PARAMETER, ElementType.TYPE_USE,
             ElementType.RECORD_COMPONENT})
    public @interface Note {
        String[] words() default {"a", "b"};

        ElementType kind() default ElementType.TYPE;

        Retention inner() default @Retention(RetentionPolicy.CLASS);
    }

    record Pair<T>(@Note T first, long second) {}

    sealed interface Kind {
        enum Only implements Kind { ONE }
    }

    @Note(words = "c", kind = ElementType.FIELD, inner = @Retention(RetentionPolicy.SOURCE))
    abstract static class Declarations<T> implements Serializable, Cloneable {
        static final long serialVersionUID = 1;
        static final String NAME = "naïve";
        static final double SCALE = 2.5;
        static final float HALF = 0.5f;
        static final char LETTER = 'x';
        @Note transient volatile T value;

        /** @deprecated so that it has the attribute */
        @Deprecated abstract <E extends Exception> void declared(@Note int first, T[] rest) throws E, IOException;

        native void outside();
    }

    /** Each method is a specimen of its own. */
    static class Bodies extends Base implements Drawable {
        long total;
        int[][] grid;

        Bodies(boolean flag) { this(flag ? new StringBuilder(flag ? "a" : "b") : null, 1L); }

        Bodies(CharSequence text, long start) {
            total = start;
            super((short)(start > 0 ? 1 : 2));
            guarded++;
        }

        public void paint() {
            Drawable.draw();
            total = Drawable.super.sides() + super.hashCode() + ((Drawable)this).sides();
        }

        Object protectedMembers(Bodies other, int[] values) throws Exception {
            other.guarded();
            other.guarded = guardedStatic;
            return values == null ? clone() : values.clone();
        }

        int switches(int index) {
            switch (index) {
            case 1, 2, 3 -> total += grid[index][0]++;
            default -> index += 1000;
            }
            return switch (index) {
                case -5, 70, 9000 -> 1;
                default -> 0;
            };
        }

        void handlers(Object lock) {
            try {
                synchronized (lock) { lock = ((String[])lock)[0]; }
            } catch (IllegalStateException | ArithmeticException e) {
                throw new Error(e);
            } finally {
                total = total++ << 2;
            }
        }

        static double loops(double[] values, List<String> names) {
            float sum = 0;
            for (int i = 0; i < values.length; i++) {
                long wide = i;
                List<String> more = names;
                while (wide-- > 0) sum += (float)(values[i] *= 2.5);
            }
            return sum;
        }

        static Object arrays(byte[] bytes, char[] letters, long[] longs) {
            letters[0] = (char)(bytes[1]++ + longs[2]--);
            Object[] all = {new boolean[1], new short[2][3][], new String[0], new float[] {1}};
            return all[0] instanceof Runnable[] ? (Cloneable)all : (Serializable)longs;
        }

        Number dynamic(String text) {
            IntSupplier supplier = text::length;
            return text == null ? Integer.valueOf(supplier.getAsInt()) : (Number)Float.valueOf(1.5f);
        }
    }

    /** For {@link Mutator#improvise}: a constructor and a method, with locals and constants of many types. */
    static class Stage extends Base implements Drawable {
        static final int REFERENCES = 10; // the first locals
        int own;

        Stage(Object a, String b, Base c, Drawable d, int[] e, byte[] f, long[] g, String[] h, Error i, int j, long k,
              float l, double m) {
            this(a, b, c, d, e, f, g, h, i, j, k, l);
        }

        Stage(Object a, String b, Base c, Drawable d, int[] e, byte[] f, long[] g, String[] h, Error i, int j, long k,
              float l) {}

        Base act(Object a, String b, Base c, Drawable d, int[] e, byte[] f, long[] g, String[] h, Error i, int j,
                 long k, float l, double m) {
            return c;
        }

        public void paint() {}
    }

    private static final ClassFile WRITER = ClassFile.of(ClassFile.ConstantPoolSharingOption.NEW_POOL);

    private static byte[] compiled(String name) throws IOException {
        try (InputStream input = Specimens.class.getResourceAsStream("Specimens$" + name + ".class")) {
            return input.readAllBytes();
        }
    }

    /** A class for each method, with nothing that it does not need. */
    private static List<byte[]> split(String name) throws IOException {
        ClassModel model = WRITER.parse(compiled(name));
        List<byte[]> files = new ArrayList<>();
        for (MethodModel kept : model.methods())
            files.add(WRITER.transformClass(model, ClassTransform.dropping(element -> {
                return element instanceof MethodModel && element != kept || element instanceof InnerClassesAttribute ||
                    element instanceof NestHostAttribute || element instanceof SourceFileAttribute;
            })));
        return files;
    }

    private static byte[] forged(int version, Consumer<CodeBuilder> body) {
        return WRITER.build(ClassDesc.of("Forged"), builder -> {
            builder.withVersion(version, 0).withMethodBody(CLASS_INIT_NAME, MTD_void, ClassFile.ACC_STATIC, body);
        });
    }

    private static void constants(CodeBuilder code) {
        var inner = DynamicConstantDesc.ofNamed(BSM_NULL_CONSTANT, "none", CD_String);
        code.ldc(DynamicConstantDesc.ofNamed(BSM_EXPLICIT_CAST, "wide", CD_long, 7L)).pop2();
        code.ldc(DynamicConstantDesc.ofNamed(BSM_EXPLICIT_CAST, "nested", CD_Object, inner)).ldc(MTD_void).swap();
        code.ldc(MethodHandleDesc.ofConstructor(CD_Object)).ldc(CD_String).dup2_x2().ldc(1.5f).ldc(70_000).return_();
    }

    private static void wideInstructions(CodeBuilder code) {
        Label start = code.newBoundLabel();
        code.iconst_0().istore(260).iinc(260, 300).dconst_0().dstore(255).dload(255).lconst_0().dup2_x2().pop2().pop2();
        code.pop2().iload(260).ifne(start).branch(Opcode.GOTO_W, start);
    }

    private static void unconstructedInLoop(CodeBuilder code) {
        code.new_(CD_Object).astore(0);
        Label loop = code.newBoundLabel();
        code.iconst_0().ifne(loop).aload(0).invokespecial(CD_Object, INIT_NAME, MTD_void).return_();
    }

    private static void subroutines(CodeBuilder code) {
        Label outer = code.newLabel(), inner = code.newLabel(), start = code.newBoundLabel();
        code.iconst_0().istore(0).with(JsrInstruction.of(outer)).iload(0).pop().aconst_null().astore(0);
        code.with(JsrInstruction.of(Opcode.JSR_W, outer)).aload(0).pop().return_();
        Label handler = code.newBoundLabel();
        code.astore(0).with(JsrInstruction.of(outer)).aload(0).athrow().exceptionCatchAll(start, handler, handler);
        code.labelBinding(outer).astore(1).iconst_0().ifThen(then -> then.with(JsrInstruction.of(inner)));
        code.with(RetInstruction.of(1)).labelBinding(inner).astore(2).nop().nop().nop().with(RetInstruction.of(2));
    }

    static List<byte[]> all() throws IOException {
        class Local {}
        List<byte[]> files = split("Bodies");
        for (String name : List.of("Drawable", "Note", "Pair", "Kind", "Declarations", "1Local"))
            files.add(compiled(name));
        files.add(forged(ClassFile.JAVA_25_VERSION, Specimens::constants));
        files.add(forged(ClassFile.JAVA_8_VERSION, Specimens::wideInstructions));
        files.add(forged(ClassFile.JAVA_7_VERSION, Specimens::unconstructedInLoop));
        files.add(forged(ClassFile.JAVA_5_VERSION, Specimens::subroutines));
        return files;
    }

    /** Each has one method, and constants for the members that its code may use. */
    static List<byte[]> stages() throws IOException {
        List<byte[]> files = new ArrayList<>();
        List<byte[]> methods = split("Stage");
        for (byte[] file : List.of(methods.get(0), methods.get(2)))
            files.add(WRITER.transformClass(WRITER.parse(file), ClassTransform.endHandler(builder -> {
                var pool = builder.constantPool();
                for (String name : List.of("Specimens$Stage", "Specimens$Base", "Specimens$Root", "Specimens$Heir")) {
                    ClassDesc holder = ClassDesc.of(name);
                    pool.fieldRefEntry(holder, "guarded", CD_int);
                    pool.fieldRefEntry(holder, "own", CD_int);
                    pool.methodRefEntry(holder, "guarded", MTD_void);
                    pool.methodRefEntry(holder, INIT_NAME, MTD_void);
                    pool.methodRefEntry(holder, INIT_NAME, MethodTypeDesc.of(CD_void, CD_short));
                }
                pool.methodRefEntry(CD_Object, "clone", MethodTypeDesc.of(CD_Object));
                pool.methodRefEntry(CD_Object, "finalize", MTD_void);
                pool.methodRefEntry(CD_Object, INIT_NAME, MTD_void);
                pool.interfaceMethodRefEntry(ClassDesc.of("Specimens$Drawable"), "paint", MTD_void);
                pool.interfaceMethodRefEntry(ClassDesc.of("java.lang.Runnable"), "run", MTD_void);
            })));
        return files;
    }
}
