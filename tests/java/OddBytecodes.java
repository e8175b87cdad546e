import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CD_Integer;
import static java.lang.constant.ConstantDescs.CD_Long;
import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_byte;
import static java.lang.constant.ConstantDescs.CD_char;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static support.Forge.function;
import static support.Forge.signature;
import static support.Forge.type;
import static support.Hot.mix;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.DiscontinuedInstruction.JsrInstruction;
import java.lang.classfile.instruction.DiscontinuedInstruction.RetInstruction;
import java.lang.classfile.instruction.StackInstruction;
import java.lang.constant.ClassDesc;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import support.Edges;
import support.Forge;
import support.Hot;

/** Legal bytecode that javac seldom or never writes. Each method takes an int and gives a long. */
public class OddBytecodes {
    static final ClassDesc SELF = type("Odd");

    /** Pushes values of these kinds, shuffles them, and folds what is left, of the kinds in {@code after}, in order. */
    static void shuffle(CodeBuilder code, String before, Opcode opcode, String after) {
        int salt = 1;
        for (char kind : before.toCharArray()) {
            code.iload(1).loadConstant(salt++ * 1000).iadd();
            if (kind == 'A')
                code.invokestatic(CD_Integer, "valueOf", signature("(I)Ljava/lang/Integer;"));
            else
                code.conversion(TypeKind.INT, TypeKind.fromDescriptor(String.valueOf(kind)));
        }
        code.with(StackInstruction.of(opcode)).lconst_0().lstore(2);
        for (char kind : new StringBuilder(after).reverse().toString().toCharArray()) {
            if (kind == 'A')
                code.invokevirtual(CD_Integer, "longValue", signature("()J"));
            else
                code.conversion(TypeKind.fromDescriptor(String.valueOf(kind)), TypeKind.LONG);
            code.lload(2).loadConstant(31L).lmul().ladd().lstore(2);
        }
        code.lload(2).lreturn();
    }

    static void check(String name, int version, Consumer<CodeBuilder> body, ClassFile.Option... options)
        throws Throwable {
        IntToLongFunction function =
            new Forge(options)
                .addClass(
                    "Odd", "java.lang.Object",
                    builder -> {
                        builder.withVersion(version, 0).withInterfaceSymbols(type(IntToLongFunction.class.getName()));
                        builder.withField("flag", CD_boolean, ACC_STATIC)
                            .withField("small", CD_byte, 0)
                            .withField("letter", CD_char, 0);
                        for (String kind : List.of("Z", "B", "C", "S"))
                            function(builder, "narrow", "(I)" + kind, code -> code.iload(0).ireturn());
                        builder.withMethodBody("applyAsLong", signature("(I)J"), ACC_PUBLIC, body);
                    })
                .make("Odd", IntToLongFunction.class);
        Hot.repeat(name, 500, () -> {
            long digest = 0;
            for (int value : Edges.INTS) digest = mix(digest, function.applyAsLong(value));
            return digest;
        });
    }

    static void check(String name, Consumer<CodeBuilder> body) throws Throwable {
        check(name, ClassFile.latestMajorVersion(), body);
    }

    public static void main(String[] args) throws Throwable {
        for (String form : List.of("AFI POP2 A", "ID POP2 I", "AF SWAP FA", "FA DUP_X1 AFA", "AIF DUP_X2 FAIF",
                                   "DA DUP_X2 ADA", "AF DUP2 AFAF", "IAF DUP2_X1 AFIAF", "AJ DUP2_X1 JAJ",
                                   "AIFA DUP2_X2 FAAIFA", "AFD DUP2_X2 DAFD", "JIA DUP2_X2 IAJIA", "DJ DUP2_X2 JDJ")) {
            String[] parts = form.split(" ");
            check(form, code -> shuffle(code, parts[0], Opcode.valueOf(parts[1]), parts[2]));
        }
        check("wide locals", code -> {
            code.iload(1).istore(300).iinc(300, -20_000).iload(300).i2d().dstore(255).aload(0).astore(600).nop();
            code.fconst_2().fstore(257).iload(1).i2l().lstore(400).aload(600).pop();
            code.dload(255).fload(257).f2d().dmul().d2l().lload(400).ladd().lreturn();
        });
        check("narrowing returns", code -> {
            code.lconst_0();
            for (String kind : List.of("Z", "B", "C", "S"))
                code.loadConstant(100_003L)
                    .lmul()
                    .iload(1)
                    .invokestatic(SELF, "narrow", signature("(I)" + kind))
                    .i2l()
                    .ladd();
            code.lreturn();
        });
        check("narrowing stores", code -> {
            code.iload(1).putstatic(SELF, "flag", CD_boolean).getstatic(SELF, "flag", CD_boolean);
            code.aload(0).iload(1).putfield(SELF, "small", CD_byte).aload(0).getfield(SELF, "small", CD_byte).iadd();
            code.aload(0).iload(1).putfield(SELF, "letter", CD_char).aload(0).getfield(SELF, "letter", CD_char).iadd();
            for (TypeKind kind : List.of(TypeKind.BOOLEAN, TypeKind.BYTE, TypeKind.SHORT))
                code.iconst_1()
                    .newarray(kind)
                    .dup()
                    .iconst_0()
                    .iload(1)
                    .arrayStore(kind)
                    .iconst_0()
                    .arrayLoad(kind)
                    .iadd();
            code.i2l().lreturn();
        });
        check("a loop with two entries, and operands across it", code -> {
            Label first = code.newLabel(), second = code.newLabel();
            code.iconst_5().istore(2).loadConstant(7L).iload(1).iconst_1().iand().ifeq(second);
            code.labelBinding(first).loadConstant(3L).lmul();
            code.labelBinding(second).iload(1).i2l().ladd().iinc(2, -1).iload(2).branch(Opcode.IFGT, first).lreturn();
        });
        check("a loop at the first bytecode, and goto_w", code -> {
            Label start = code.newBoundLabel(), end = code.newLabel();
            code.iload(1).iconst_3().iand().ifeq(end).iinc(1, 1).branch(Opcode.GOTO_W, start);
            code.labelBinding(end).aconst_null().fconst_1().iload(1).i2l().lreturn();
        });
        check("a handler that is also fallen into", code -> {
            Label start = code.newBoundLabel();
            code.iconst_1().iload(1).idiv().pop().aconst_null();
            Label handler = code.newBoundLabel();
            code.instanceOf(type("java.lang.ArithmeticException"))
                .i2l()
                .lreturn()
                .exceptionCatchAll(start, handler, handler);
        });
        check("an uninitialised object in a local, across a branch", code -> {
            Label join = code.newLabel();
            code.new_(CD_Long).dup().astore(2).iload(1).ifge(join).iinc(1, 9).labelBinding(join);
            code.iload(1).i2l().invokespecial(CD_Long, INIT_NAME, signature("(J)V"));
            code.aload(2).invokevirtual(CD_Long, "longValue", signature("()J")).lreturn();
        });
        check("locks released in the order taken", code -> {
            code.aload(0).monitorenter().ldc("other").monitorenter().aload(0).monitorexit();
            code.aload(0).invokestatic(type("java.lang.Thread"), "holdsLock", signature("(Ljava/lang/Object;)Z"));
            code.ldc("other").monitorexit().iload(1).iadd().i2l().lreturn();
        });
        check("a lock that is not held", code -> {
            Label start = code.newBoundLabel();
            code.aload(0).monitorexit().lconst_0().lreturn();
            Label handler = code.newBoundLabel();
            code.pop().lconst_1().lreturn().exceptionCatch(start, handler, handler,
                                                           type("java.lang.IllegalMonitorStateException"));
        });
        // In the subroutine, which allocates, local 3 is a reference for one caller and an int for the other.
        check("subroutines", 49, code -> {
            Label subroutine = code.newLabel();
            code.iload(1).invokestatic(CD_String, "valueOf", signature("(I)Ljava/lang/String;")).astore(3);
            code.with(JsrInstruction.of(subroutine))
                .aload(3)
                .invokevirtual(CD_String, "hashCode", signature("()I"))
                .istore(3);
            code.with(JsrInstruction.of(Opcode.JSR_W, subroutine)).iload(3).iload(1).iadd().i2l().lreturn();
            code.labelBinding(subroutine)
                .astore(2)
                .iinc(1, 5)
                .loadConstant(200)
                .newarray(TypeKind.LONG)
                .pop()
                .with(RetInstruction.of(2));
        }, ClassFile.StackMapsOption.DROP_STACK_MAPS, ClassFile.DeadCodeOption.KEEP_DEAD_CODE);
    }
}
