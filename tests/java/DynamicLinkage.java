import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.constant.ConstantDescs.CD_Boolean;
import static java.lang.constant.ConstantDescs.CD_CallSite;
import static java.lang.constant.ConstantDescs.CD_Double;
import static java.lang.constant.ConstantDescs.CD_Float;
import static java.lang.constant.ConstantDescs.CD_Integer;
import static java.lang.constant.ConstantDescs.CD_List;
import static java.lang.constant.ConstantDescs.CD_Long;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_String;
import static java.lang.constant.ConstantDescs.CD_boolean;
import static java.lang.constant.ConstantDescs.CD_double;
import static java.lang.constant.ConstantDescs.CD_float;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.MTD_void;
import static support.Forge.signature;
import static support.Forge.type;
import static support.Show.show;

import java.io.IOException;
import java.lang.classfile.CodeBuilder;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.DynamicCallSiteDesc;
import java.lang.constant.DynamicConstantDesc;
import java.lang.constant.MethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import support.Forge;
import support.Hot;

/** invokedynamic and dynamic constants: when bootstraps run, what they are given, and how they fail. */
public class DynamicLinkage {
    static final ClassDesc SELF = type("DynamicLinkage");
    static final DirectMethodHandleDesc SITE =
        ConstantDescs.ofCallsiteBootstrap(SELF, "site", CD_CallSite, CD_Object.arrayType());
    static final DirectMethodHandleDesc CONSTANT =
        ConstantDescs.ofConstantBootstrap(SELF, "constant", CD_Object, CD_Object.arrayType());

    public static CallSite site(MethodHandles.Lookup lookup, String name, MethodType wanted, Object... arguments)
        throws Exception {
        show("  linking", lookup.lookupClass(), name, wanted, arguments);
        return switch (name) {
            case "throwing" -> throw new IOException("from the bootstrap");
            case "fatal" -> throw new AssertionError("not wrapped");
            case "absent" -> null;
            case "mistyped" -> new ConstantCallSite(MethodHandles.zero(void.class));
            default -> new ConstantCallSite(MethodHandles.constant(int.class, arguments.length).asType(wanted));
        };
    }

    public static Object constant(MethodHandles.Lookup lookup, String name, Class<?> wanted, Object... arguments) {
        show("  resolving", name, wanted, arguments);
        if (name.equals("throwing")) throw new IllegalStateException("from the bootstrap");
        return arguments.length == 0 ? null : arguments[0];
    }

    static ConstantDesc dynamic(String name, ClassDesc wanted, ConstantDesc... arguments) {
        return DynamicConstantDesc.ofNamed(CONSTANT, name, wanted, arguments);
    }

    static CodeBuilder invoke(CodeBuilder code, String name, ConstantDesc... arguments) {
        return code.invokedynamic(DynamicCallSiteDesc.of(SITE, name, MethodTypeDesc.of(CD_Object), arguments));
    }

    static void check(String label, UnaryOperator<CodeBuilder> body) throws Exception {
        Supplier<?> supplier = new Forge()
                                   .addClass("Linked", "java.lang.Object",
                                             builder -> {
                                                 builder.withInterfaceSymbols(type(Supplier.class.getName()));
                                                 builder.withMethodBody("get", MethodTypeDesc.of(CD_Object), ACC_PUBLIC,
                                                                        code -> body.apply(code).areturn());
                                             })
                                   .make("Linked", Supplier.class);
        for (int round = 0; round < 2; round++) {
            try {
                Object value = null;
                for (int i = 0; i < Hot.CALLS / 2; i++) value = supplier.get();
                show(label, value);
            } catch (Error e) {
                show(label, e.getClass(), round == 0 && e.getCause() != null ? e.getCause().getClass() : "");
                if (e instanceof AssertionError) return;
            }
        }
    }

    static CodeBuilder boxed(CodeBuilder code, ClassDesc primitive, ClassDesc box, ConstantDesc value) {
        return code.ldc(dynamic("boxed", primitive, value))
            .invokestatic(box, "valueOf", MethodTypeDesc.of(box, primitive));
    }

    public static void main(String[] args) throws Exception {
        MethodHandleDesc length =
            MethodHandleDesc.ofMethod(DirectMethodHandleDesc.Kind.VIRTUAL, CD_String, "length", signature("()I"));
        check("every argument", code -> {
            return invoke(code, "all", 1, 2L, 3f, 4.0, "five", CD_List, MTD_void, length,
                          dynamic("inner", CD_String, "six"));
        });
        check("one entry, two sites", code -> invoke(invoke(code, "twin").pop(), "twin"));
        for (String name : List.of("throwing", "fatal", "absent", "mistyped")) check(name, code -> invoke(code, name));
        check("one constant, two loads",
              code -> code.ldc(dynamic("once", CD_String, "text")).pop().ldc(dynamic("once", CD_String, "text")));
        check("null", code -> code.ldc(dynamic("nothing", CD_Object)));
        check("int", code -> boxed(code, CD_int, CD_Integer, -5));
        check("long", code -> boxed(code, CD_long, CD_Long, 7));
        check("float", code -> boxed(code, CD_float, CD_Float, 1.5f));
        check("double", code -> boxed(code, CD_double, CD_Double, -0.0));
        check("boolean", code -> boxed(code, CD_boolean, CD_Boolean, ConstantDescs.TRUE));
        check("a constant that throws", code -> code.ldc(dynamic("throwing", CD_Object)));
        check("a mistyped constant", code -> code.ldc(dynamic("mistyped", CD_List, "text")));
        check("a method type", code -> code.ldc(signature("(I[J)Ljava/lang/String;")));
        check("a field handle", code -> {
            return code.ldc(
                MethodHandleDesc.ofField(DirectMethodHandleDesc.Kind.STATIC_GETTER, CD_Integer, "SIZE", CD_int));
        });
        check("a constructor handle", code -> code.ldc(MethodHandleDesc.ofConstructor(CD_String, CD_String)));
    }
}
