import static java.lang.classfile.ClassFile.ACC_PRIVATE;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CD_Object;
import static support.Forge.signature;
import static support.Forge.type;
import static support.Show.show;

import java.lang.constant.MethodTypeDesc;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import support.Forge;
import support.Hot;

/** The receiver of invokeinterface must implement the interface that it names, wherever the method is declared. */
public class InterfaceReceivers {
    static final MethodTypeDesc APPLY = MethodTypeDesc.of(CD_Object, CD_Object);
    static final MethodTypeDesc WHO = signature("(J)Ljava/lang/String;");

    static String outcome(Function<Object, Object> caller, Object receiver) {
        try {
            return caller.apply(receiver) == null ? "null" : "called";
        } catch (IncompatibleClassChangeError error) {
            return error.getClass().getSimpleName();
        } catch (NullPointerException exception) {
            return "no receiver";
        }
    }

    @SuppressWarnings("unchecked")
    static void check(String name, MethodTypeDesc descriptor, int callsBefore) throws Exception {
        Forge forge = new Forge();
        forge.addInterface(
            "Top", builder -> builder.withMethodBody("inherited", WHO, ACC_PUBLIC, code -> code.ldc("").areturn()));
        forge.addInterface("Named", builder -> {
            builder.withInterfaceSymbols(type("Top"));
            builder.withMethodBody("own", WHO, ACC_PUBLIC, code -> code.ldc("").areturn());
            builder.withMethodBody("secret", WHO, ACC_PRIVATE, code -> code.ldc("").areturn());
            builder.withMethodBody("call", APPLY, ACC_PUBLIC | ACC_STATIC, code -> {
                code.aload(0);
                if (descriptor == WHO) code.lconst_1();
                code.invokeinterface(type("Named"), name, descriptor).areturn();
            });
        });
        forge.addClass("Fit", "java.lang.Object", builder -> builder.withInterfaceSymbols(type("Named")));
        forge.addClass("Unfit", "java.lang.Object", builder -> builder.withInterfaceSymbols(type("Top")));
        forge.addClass("Caller", "java.lang.Object", builder -> {
            builder.withInterfaceSymbols(type(Function.class.getName()));
            builder.withMethodBody("apply", APPLY, ACC_PUBLIC,
                                   code -> code.aload(1).invokestatic(type("Named"), "call", APPLY, true).areturn());
        });
        Function<Object, Object> caller = forge.make("Caller", Function.class);
        Object fit = forge.make("Fit", Object.class), unfit = forge.make("Unfit", Object.class);
        for (int call = 0; call < callsBefore; call++) caller.apply(fit);
        for (Object receiver : Arrays.asList(unfit, fit, "text", null, unfit)) {
            Set<String> outcomes = new TreeSet<>();
            for (int call = 0; call < Hot.CALLS / 50; call++) outcomes.add(outcome(caller, receiver));
            show(name, outcomes);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int callsBefore : new int[] {0, Hot.CALLS}) {
            check("own", WHO, callsBefore);
            check("inherited", WHO, callsBefore);
            check("secret", WHO, callsBefore);
            check("toString", signature("()Ljava/lang/String;"), callsBefore);
        }
    }
}
