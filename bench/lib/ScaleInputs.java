import static java.lang.classfile.ClassFile.ACC_ABSTRACT;
import static java.lang.classfile.ClassFile.ACC_INTERFACE;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_void;
import static java.lang.constant.ConstantDescs.MTD_void;

import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** `ScaleInputs DIMENSION SIZE` writes the jars that bench/suite/java/Scale.java loads into the current folder. */
final class ScaleInputs implements AutoCloseable {
    private static final ClassDesc SCALE = ClassDesc.of("Scale");
    private static final ClassDesc OPERATOR = ClassDesc.of("java.util.function.IntUnaryOperator");
    private static final MethodTypeDesc INT_TO_INT = MethodTypeDesc.of(CD_int, CD_int);
    private static final int CHAINS = 2, BYTES_OF_A_PIECE = 86;

    private final ZipOutputStream jar;

    private ScaleInputs(int number) throws IOException {
        jar = new ZipOutputStream(new BufferedOutputStream(new FileOutputStream(number + ".jar")));
    }

    public static void main(String[] arguments) throws IOException {
        int size = Integer.parseInt(arguments[1]);
        for (int number = 0; number < (arguments[0].equals("jars") ? size : 1); number++) {
            try (ScaleInputs inputs = new ScaleInputs(number)) {
                switch (arguments[0]) {
                case "classes" -> inputs.writePlain(0, size);
                case "jars" -> inputs.writePlain(number * 10, 10);
                case "hierarchy" -> inputs.writeChains(size);
                case "method" -> inputs.writeLargeMethod(size / BYTES_OF_A_PIECE);
                default -> throw new IllegalArgumentException(arguments[0]);
                }
            }
        }
    }

    @Override
    public void close() throws IOException {
        jar.close();
    }

    private static ClassDesc named(String letter, int number) {
        return ClassDesc.of("p" + number / 10, letter + number);
    }

    private void write(ClassDesc type, Consumer<ClassBuilder> members) throws IOException {
        jar.putNextEntry(new ZipEntry(type.packageName() + "/" + type.displayName() + ".class"));
        jar.write(ClassFile.of().build(type, members));
    }

    private void writeOperator(ClassDesc type, ClassDesc parent, ClassDesc implemented, Consumer<CodeBuilder> apply)
        throws IOException {
        write(type, builder -> {
            builder.withSuperclass(parent).withInterfaceSymbols(implemented).withField("name", CD_String, 0);
            builder.withMethodBody("<init>", MTD_void, ACC_PUBLIC, code -> {
                code.aload(0).invokespecial(parent, "<init>", MTD_void);
                code.aload(0).ldc(type.displayName()).putfield(type, "name", CD_String).return_();
            });
            builder.withMethodBody("<clinit>", MTD_void, ACC_STATIC, code -> {
                code.new_(type).dup().invokespecial(type, "<init>", MTD_void);
                code.invokestatic(SCALE, "add", MethodTypeDesc.of(CD_void, OPERATOR)).return_();
            });
            builder.withMethodBody("applyAsInt", INT_TO_INT, ACC_PUBLIC, apply);
        });
    }

    private void writePlain(int first, int count) throws IOException {
        for (int i = first; i < first + count; i++) {
            ClassDesc type = named("C", i);
            writeOperator(type, CD_Object, OPERATOR, code -> {
                code.aload(0).getfield(type, "name", CD_String);
                code.invokevirtual(CD_String, "hashCode", MethodTypeDesc.of(CD_int)).iload(1).iadd().ireturn();
            });
        }
    }

    /**
     * Each level has an interface, which adds one default method and overrides another, and a class that calls both.
     */
    private void writeChains(int depth) throws IOException {
        for (int i = 0; i < CHAINS * depth; i++) {
            int number = i;
            boolean isRoot = i % depth == 0;
            ClassDesc implemented = named("I", i);
            write(implemented, builder -> {
                builder.withFlags(ACC_PUBLIC | ACC_INTERFACE | ACC_ABSTRACT);
                builder.withInterfaceSymbols(isRoot ? OPERATOR : named("I", number - 1));
                for (String name : List.of("shared", "own" + number)) {
                    builder.withMethodBody(name, INT_TO_INT, ACC_PUBLIC,
                                           code -> code.iload(1).loadConstant(number).iadd().ireturn());
                }
            });
            writeOperator(named("C", i), isRoot ? CD_Object : named("C", i - 1), implemented, code -> {
                code.aload(0).aload(0).iload(1).invokeinterface(implemented, "shared", INT_TO_INT);
                code.invokevirtual(named("C", number), "own" + (number - number % depth), INT_TO_INT).ireturn();
            });
        }
    }

    /** Every second piece has a local of its own, which lives to the end. */
    private void writeLargeMethod(int pieces) throws IOException {
        writeOperator(named("C", 0), CD_Object, OPERATOR, code -> {
            for (int i = 0; i < pieces; i++) {
                int local = 2 + i / 2;
                if (i % 2 == 0) code.iload(1).istore(local);
                writePiece(code, i, local);
            }
            code.iload(1);
            for (int local = 2; local < 2 + pieces / 2; local++) code.iload(local).ixor();
            code.ireturn();
        });
    }

    /** A branch, a switch and a call with a handler. */
    private static void writePiece(CodeBuilder code, int number, int local) {
        code.iload(1).sipush(30001).imul().iload(1).bipush(13).iushr().ixor().sipush(number).iadd().istore(1);
        code.iload(1).ifThen(then -> then.iinc(local, 1));
        List<SwitchCase> cases = IntStream.range(0, 3).mapToObj(i -> SwitchCase.of(i, code.newLabel())).toList();
        Label end = code.newLabel();
        code.iload(1).iconst_3().iand().tableswitch(end, cases);
        for (SwitchCase each : cases) code.labelBinding(each.target()).iinc(local, each.caseValue() + 2).goto_(end);
        code.labelBinding(end);
        code.trying(body
                    -> body.iload(1).invokestatic(SCALE, "check", INT_TO_INT).istore(1),
                    catches -> catches.catchingAll(handler -> handler.pop().iinc(1, 7)));
    }
}
