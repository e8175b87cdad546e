import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;
import static support.Forge.function;
import static support.Forge.signature;
import static support.Forge.type;
import static support.Show.attemptKind;

import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.TypeKind;
import java.lang.classfile.attribute.StackMapFrameInfo;
import java.lang.classfile.attribute.StackMapTableAttribute;
import java.lang.constant.ClassDesc;
import java.util.List;
import java.util.function.Consumer;
import support.Forge;

/**
 * Unsafe bytecode is refused when its class is linked, with stack maps and in class files that are too old for them.
 */
public class Verification {
    static final ClassDesc SELF = type("Suspect");

    /** The body is that of a constructor or a static method, with an Object and an int in locals 1 and 2. */
    static void check(String label, boolean constructor, Consumer<CodeBuilder> body) {
        for (int version : new int[] {49, ClassFile.latestMajorVersion()}) {
            Forge forge = new Forge(ClassFile.StackMapsOption.DROP_STACK_MAPS, ClassFile.DeadCodeOption.KEEP_DEAD_CODE);
            forge.add("Suspect", builder -> {
                builder.withVersion(version, 0).withField("field", CD_int, 0);
                if (constructor)
                    builder.withMethodBody(INIT_NAME, signature("(Ljava/lang/Object;I)V"), 0, body);
                else
                    function(builder, "run", "(FLjava/lang/Object;I)V", body);
            });
            attemptKind(label + ", version " + version, () -> Class.forName("Suspect", true, forge));
        }
    }

    static void check(String label, Consumer<CodeBuilder> body) { check(label, false, body); }

    static void branchTo(CodeBuilder code, StackMapFrameInfo.VerificationTypeInfo... locals) {
        Label target = code.newLabel();
        code.iload(2).ifeq(target).labelBinding(target).return_();
        code.with(StackMapTableAttribute.of(List.of(StackMapFrameInfo.of(target, List.of(locals), List.of()))));
    }

    public static void main(String[] args) {
        check("sound", code -> code.aload(1).invokevirtual(CD_Object, "hashCode", signature("()I")).pop().return_());
        check("an int as a reference", code -> code.aload(2).pop().return_());
        check("a reference as an int", code -> code.aload(1).iconst_1().iadd().pop().return_());
        check("a float as an int", code -> code.fload(0).ineg().pop().return_());
        check("an unset local", code -> code.iconst_0().istore(4).iload(3).pop().return_());
        check("half a long", code -> code.lconst_0().lstore(3).iconst_0().istore(4).lload(3).pop2().return_());
        check("a split long", code -> code.lconst_0().swap().pop2().return_());
        check("a wrong return", code -> code.iconst_0().ireturn());
        check("off the end", code -> code.nop());
        check("a wrong receiver",
              code -> code.aload(1).invokevirtual(CD_String, "length", signature("()I")).pop().return_());
        check("a wrong holder", code -> code.ldc("text").getfield(SELF, "field", CD_int).pop().return_());
        check("a wrong array", code -> code.iconst_1().newarray(TypeKind.BYTE).iconst_0().iaload().pop().return_());
        check("not an array", code -> code.aload(1).arraylength().pop().return_());
        check("not a throwable", code -> code.ldc("text").athrow());
        check("any object as an interface",
              code -> code.aload(1).invokeinterface(type("java.lang.Runnable"), "run", MTD_void).return_());
        check("not constructed", code -> code.new_(CD_Object).invokevirtual(CD_Object, "notify", MTD_void).return_());
        check("another's constructor",
              code -> code.new_(CD_String).invokespecial(CD_Object, INIT_NAME, MTD_void).return_());
        check("another's protected method",
              code -> code.ldc("text").invokevirtual(CD_Object, "finalize", MTD_void).return_());
        check("special on a stranger",
              code -> code.ldc("text").invokespecial(CD_String, "length", signature("()I")).pop().return_());
        check("a branch with no frame", code -> code.iload(2).ifThen(CodeBuilder::nop).return_());
        var single = StackMapFrameInfo.SimpleVerificationTypeInfo.FLOAT;
        check("a true frame",
              code -> branchTo(code, single, StackMapFrameInfo.ObjectVerificationTypeInfo.of(CD_Object)));
        check("a false frame",
              code -> branchTo(code, single, StackMapFrameInfo.ObjectVerificationTypeInfo.of(CD_String)));
        check("no super call", true, code -> code.return_());
        check("an early read", true,
              code -> code.aload(0).getfield(SELF, "field", CD_int).pop().aconst_null().athrow());
        check("an early write", true, code -> {
            code.aload(0)
                .iload(2)
                .putfield(SELF, "field", CD_int)
                .aload(0)
                .invokespecial(CD_Object, INIT_NAME, MTD_void)
                .return_();
        });
    }
}
