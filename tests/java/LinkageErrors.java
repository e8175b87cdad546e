import static java.lang.classfile.ClassFile.ACC_ABSTRACT;
import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_NATIVE;
import static java.lang.classfile.ClassFile.ACC_PRIVATE;
import static java.lang.classfile.ClassFile.ACC_PROTECTED;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CD_ConstantDesc;
import static java.lang.constant.ConstantDescs.CD_float;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;
import static support.Forge.function;
import static support.Forge.signature;
import static support.Forge.type;
import static support.Show.attemptKind;

import java.lang.classfile.CodeBuilder;
import java.lang.constant.ClassDesc;
import java.util.List;
import java.util.function.Consumer;
import support.Forge;

/** References that do not resolve, each failing when it is first run and again the same way (JVMS 5.4.3, 5.4.4). */
public class LinkageErrors {
    static final ClassDesc TARGET = type("other.Target"), FACE = type("other.Face"), HIDDEN = type("other.Hidden");
    static final Forge FORGE = new Forge();
    static int count;

    static CodeBuilder make(CodeBuilder code, ClassDesc made) {
        return code.new_(made).dup().invokespecial(made, INIT_NAME, MTD_void);
    }

    static void check(String label, Consumer<CodeBuilder> body) {
        String name = "Case" + count++;
        FORGE.add(name, builder -> function(builder, "run", "(Z)V", code -> {
                      code.iload(0).ifThen(taken -> body.accept(taken.nop()));
                      code.return_();
                  }));
        attemptKind(label, () -> {
            FORGE.call(name, "run", false);
            try {
                FORGE.call(name, "run", true);
            } catch (LinkageError first) {
                attemptKind(label + ", again", () -> FORGE.call(name, "run", true));
                throw first;
            }
            return "links";
        });
    }

    static void checkLoad(String name) { attemptKind(name, () -> Class.forName(name, true, FORGE)); }

    public static void main(String[] args) {
        FORGE.addClass("other.Target", "java.lang.Object", builder -> {
            builder.withField("shared", CD_int, ACC_PUBLIC | ACC_STATIC).withField("own", CD_int, ACC_PUBLIC);
            builder.withField("secret", CD_int, ACC_PRIVATE | ACC_STATIC)
                .withField("fixed", CD_int, ACC_PUBLIC | ACC_STATIC | ACC_FINAL);
            function(builder, "function", "()V", CodeBuilder::return_);
            builder.withMethodBody("method", MTD_void, ACC_PUBLIC, CodeBuilder::return_);
            builder.withMethodBody("sealed", MTD_void, ACC_PUBLIC | ACC_FINAL, CodeBuilder::return_);
            builder.withMethodBody("local", MTD_void, ACC_STATIC, CodeBuilder::return_);
            builder.withMethodBody("family", MTD_void, ACC_STATIC | ACC_PROTECTED, CodeBuilder::return_);
            builder.withMethod("foreign", MTD_void, ACC_PUBLIC | ACC_STATIC | ACC_NATIVE, method -> {});
        });
        FORGE.addInterface(
            "other.Face", builder -> builder.withMethod("promised", MTD_void, ACC_PUBLIC | ACC_ABSTRACT, method -> {}));
        FORGE.add("other.Hidden", builder -> builder.withFlags(0));
        FORGE.addClass("Lazy", "java.lang.Object", builder -> builder.withInterfaceSymbols(FACE));
        FORGE.addClass("Shy", "java.lang.Object", builder -> {
            builder.withInterfaceSymbols(FACE).withMethodBody("promised", MTD_void, 0, CodeBuilder::return_);
        });

        check("sound", code -> make(code, TARGET).invokevirtual(TARGET, "method", MTD_void));
        check("no class", code -> code.ldc(type("Absent")).pop());
        check("no element class", code -> code.iconst_0().anewarray(type("Absent")).pop());
        check("null needs no class",
              code -> code.aconst_null().checkcast(type("Absent")).instanceOf(type("Absent")).pop());
        check("no field", code -> code.getstatic(TARGET, "shared", CD_float).pop());
        check("no method", code -> code.invokestatic(TARGET, "absent", MTD_void));
        check("no method, before null", code -> code.aconst_null().invokevirtual(TARGET, "absent", MTD_void));
        check("no constructor",
              code -> code.new_(TARGET).iconst_0().invokespecial(TARGET, INIT_NAME, signature("(I)V")));
        check("no native", code -> code.invokestatic(TARGET, "foreign", MTD_void));
        check("not a static field", code -> code.getstatic(TARGET, "own", CD_int).pop());
        check("a static field", code -> make(code, TARGET).getfield(TARGET, "shared", CD_int).pop());
        check("not a static method", code -> code.invokestatic(TARGET, "method", MTD_void));
        check("a static method", code -> make(code, TARGET).invokevirtual(TARGET, "function", MTD_void));
        check("an interface", code -> code.aconst_null().invokevirtual(FACE, "promised", MTD_void));
        check("not an interface", code -> make(code, TARGET).invokeinterface(TARGET, "method", MTD_void));
        check("not implemented", code -> make(code, TARGET).invokeinterface(FACE, "promised", MTD_void));
        check("abstract", code -> make(code, type("Lazy")).invokeinterface(FACE, "promised", MTD_void));
        check("abstract, virtually",
              code -> make(code, type("Lazy")).invokevirtual(type("Lazy"), "promised", MTD_void));
        check("not public", code -> make(code, type("Shy")).invokeinterface(FACE, "promised", MTD_void));
        check("Object's method",
              code -> make(code, type("Lazy")).invokeinterface(FACE, "hashCode", signature("()I")).pop());
        check("new interface", code -> code.new_(FACE).pop());
        check("private", code -> code.getstatic(TARGET, "secret", CD_int).pop());
        check("package", code -> code.invokestatic(TARGET, "local", MTD_void));
        check("protected", code -> code.invokestatic(TARGET, "family", MTD_void));
        check("hidden class", code -> code.ldc(HIDDEN.arrayType()).pop());
        check("final", code -> code.getstatic(TARGET, "fixed", CD_int).putstatic(TARGET, "fixed", CD_int));

        FORGE.addClass("Orphan", "Absent", builder -> {}).addClass("ExtendsFinal", "java.lang.String", builder -> {});
        FORGE.addClass("ExtendsInterface", "other.Face", builder -> {})
            .addClass("ExtendsHidden", "other.Hidden", builder -> {});
        FORGE.addClass("ImplementsClass", "java.lang.Object", builder -> builder.withInterfaceSymbols(TARGET));
        FORGE.addClass("ImplementsSealed", "java.lang.Object",
                       builder -> builder.withInterfaceSymbols(CD_ConstantDesc));
        FORGE.addClass("OverridesFinal", "other.Target",
                       builder -> builder.withMethodBody("sealed", MTD_void, ACC_PUBLIC, CodeBuilder::return_));
        FORGE.addClass("Ping", "Pong", builder -> {}).addClass("Pong", "Ping", builder -> {});
        List.of("Orphan", "ExtendsFinal", "ExtendsInterface", "ExtendsHidden", "ImplementsClass", "ImplementsSealed",
                "OverridesFinal", "Ping")
            .forEach(LinkageErrors::checkLoad);

        check("too late", code -> code.ldc(type("Tardy")).pop());
        FORGE.add("Tardy", builder -> {});
        attemptKind("the failure stays", () -> FORGE.call("Case" + (count - 1), "run", true));
        checkLoad("Tardy");
    }
}
