import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.invoke.MethodType.methodType;
import static support.Forge.function;
import static support.Forge.signature;
import static support.Forge.type;
import static support.Show.attemptKind;
import static support.Show.show;

import java.lang.classfile.attribute.NestHostAttribute;
import java.lang.constant.ConstantDescs;
import java.lang.constant.DynamicConstantDesc;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import support.Forge;

/** Classes defined through a Lookup: hidden ones, their class data, and their place in a nest. */
public class HiddenClasses {
    private static int secret() { return 42; }

    static byte[] spy(String name) {
        return new Forge()
            .add(name,
                 builder -> {
                     function(builder, "peek", "()I",
                              code -> code.invokestatic(type("HiddenClasses"), "secret", signature("()I")).ireturn());
                     function(builder, "self", "()Ljava/lang/Object;", code -> code.ldc(type(name)).areturn());
                     function(builder, "data", "()Ljava/lang/Object;", code -> {
                         code.ldc(DynamicConstantDesc.ofNamed(ConstantDescs.BSM_CLASS_DATA, "_", CD_Object)).areturn();
                     });
                     function(builder, "trace", "()Ljava/lang/Object;", code -> {
                         code.invokestatic(type("HiddenClasses"), "callers", signature("()Ljava/lang/Object;"))
                             .areturn();
                     });
                 })
            .file(name);
    }

    static Object callers() {
        return Stream.of(new Throwable().getStackTrace()).map(StackTraceElement::getMethodName).toList();
    }

    static Object call(MethodHandles.Lookup lookup, String name, Class<?> result) throws Throwable {
        return lookup.findStatic(lookup.lookupClass(), name, methodType(result)).invoke();
    }

    public static void main(String[] args) throws Throwable {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandles.Lookup mate = lookup.defineHiddenClassWithClassData(spy("Spy"), List.of(1, 2), true,
                                                                          MethodHandles.Lookup.ClassOption.NESTMATE);
        MethodHandles.Lookup stranger = lookup.defineHiddenClass(spy("Spy"), false);
        Class<?> hidden = mate.lookupClass();
        show("names", hidden.isHidden(), hidden.getName().matches("Spy/.+"), hidden.getCanonicalName(),
             hidden.getName().equals(stranger.lookupClass().getName()));
        show("nests", hidden.getNestHost(), stranger.lookupClass().getNestHost() == stranger.lookupClass(),
             hidden.isNestmateOf(HiddenClasses.class));
        show("calls", call(mate, "peek", int.class), call(mate, "self", Object.class) == hidden,
             call(mate, "data", Object.class), call(mate, "trace", Object.class));
        attemptKind("not a nestmate", () -> call(stranger, "peek", int.class));
        attemptKind("not by name", () -> Class.forName(hidden.getName()));
        attemptKind("nor by its file's name", () -> Class.forName("Spy"));
        attemptKind("another package", () -> lookup.defineHiddenClass(spy("other.Spy"), true));
        var length = lookup.findVirtual(String.class, "length", java.lang.invoke.MethodType.methodType(int.class));
        IntSupplier proxy = MethodHandleProxies.asInterfaceInstance(IntSupplier.class, length.bindTo("four"));
        show("a proxy in its own package", proxy.getAsInt(), MethodHandleProxies.isWrapperInstance(proxy));
        show("an ordinary class", lookup.defineClass(spy("Plain")) == Class.forName("Plain"));
        Class<?> claimant = lookup.defineClass(
            new Forge()
                .add("Claimant", builder -> builder.with(NestHostAttribute.of(type("HiddenClasses"))))
                .file("Claimant"));
        show("an unconfirmed claim", claimant.getNestHost());
    }
}
