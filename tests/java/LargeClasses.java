import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CD_int;
import static support.Forge.function;
import static support.Forge.signature;
import static support.Forge.type;

import java.lang.classfile.ClassBuilder;
import java.lang.classfile.attribute.ConstantValueAttribute;
import java.lang.constant.ClassDesc;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import support.Forge;

/** Classes with far more supertypes or fields than usual, which the VM searches in other ways. */
public class LargeClasses {
    static final String OBJECT = "java.lang.Object";

    public static void main(String[] args) throws Throwable {
        scatteredInterfaces();
        diamonds();
        manyFields();
    }

    public static void note(String name) { System.out.print(name + " "); }

    static void constant(ClassBuilder builder, String name, int value) {
        builder.withField(
            name, CD_int,
            field -> field.withFlags(ACC_PUBLIC | ACC_STATIC | ACC_FINAL).with(ConstantValueAttribute.of(value)));
    }

    static void answer(ClassBuilder builder, String name, int value) {
        builder.withMethodBody(name, signature("()I"), ACC_PUBLIC, code -> code.loadConstant(value).ireturn());
    }

    /** Others are defined between them, so their numbers have no order that a small table could use. */
    static void scatteredInterfaces() throws Throwable {
        Forge forge = new Forge();
        Random random = new Random(1);
        List<Class<?>> all = new ArrayList<>();
        List<ClassDesc> chosen = new ArrayList<>();
        for (int i = 0; i < 10_000; i++) {
            all.add(forge.addInterface("I" + i, builder -> {}).loadClass("I" + i));
            if (random.nextInt(16) == 0) chosen.add(type("I" + i));
        }
        Object wide =
            forge.addClass("Wide", OBJECT, builder -> builder.withInterfaceSymbols(chosen)).make("Wide", Object.class);
        System.out.println(all.stream().filter(each -> each.isInstance(wide)).count() + " of " + chosen.size());
    }

    /** Two interfaces at each level extend both of the level before. */
    static void diamonds() throws Throwable {
        Forge forge = new Forge();
        for (int i = 0; i < 16; i++) {
            int number = i, above = i / 2 * 2 - 2;
            forge.addInterface("I" + i, builder -> {
                if (above >= 0) builder.withInterfaceSymbols(type("I" + above), type("I" + (above + 1)));
                if (number % 2 == 0) answer(builder, "even", number);
                if (number % 3 == 0) answer(builder, "third", number);
                if (number == 10 || number == 11) answer(builder, "disputed", number);
                if (number == 3) constant(builder, "deep", number);
                builder.withMethodBody(
                    "<clinit>", signature("()V"), ACC_STATIC,
                    code
                    -> code.ldc("I" + number)
                           .invokestatic(type("LargeClasses"), "note", signature("(Ljava/lang/String;)V"))
                           .return_());
            });
        }
        forge.addClass("Base", OBJECT, builder -> constant(builder.withInterfaceSymbols(type("I6")), "own", -1));
        forge.addClass("Leaf", "Base", builder -> builder.withInterfaceSymbols(type("I15"), type("I14")));
        forge.add("User", builder -> {
            for (String name : List.of("own", "deep", "absent"))
                function(builder, name, "()I", code -> code.getstatic(type("Leaf"), name, CD_int).ireturn());
            for (String name : List.of("even", "third", "disputed")) {
                ClassDesc declarer = type(name.equals("disputed") ? "I10" : "I0");
                function(builder, name, "(Ljava/lang/Object;)I",
                         code -> code.aload(0).invokeinterface(declarer, name, signature("()I")).ireturn());
            }
        });
        for (String name : List.of("Base", "Leaf")) {
            Object receiver = forge.make(name, Object.class);
            for (String method : List.of("even", "third", "disputed")) show(forge, method, receiver);
        }
        for (String field : List.of("own", "deep", "absent")) show(forge, field);
    }

    static void manyFields() throws Throwable {
        Forge forge = new Forge().add("Table", builder -> {
            for (int i = 0; i < 1000; i++) constant(builder, "f" + i, i);
        });
        forge.add("User", builder -> {
            function(builder, "absent", "()I", code -> code.getstatic(type("Table"), "f1000", CD_int).ireturn());
            function(builder, "all", "()I", code -> {
                code.iconst_0();
                for (int i = 0; i < 1000; i++) code.bipush(31).imul().getstatic(type("Table"), "f" + i, CD_int).iadd();
                code.ireturn();
            });
        });
        show(forge, "all");
        show(forge, "absent");
    }

    static void show(Forge forge, String method, Object... arguments) throws Throwable {
        try {
            System.out.println(method + " " + forge.call("User", method, arguments));
        } catch (IncompatibleClassChangeError e) {
            System.out.println(method + " fails" + (e instanceof NoSuchFieldError ? ": " + e.getMessage() : ""));
        }
    }
}
