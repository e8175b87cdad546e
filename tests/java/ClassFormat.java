import static java.lang.classfile.ClassFile.ACC_ABSTRACT;
import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_NATIVE;
import static java.lang.classfile.ClassFile.ACC_PRIVATE;
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.classfile.ClassFile.ACC_VOLATILE;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;
import static support.Forge.function;
import static support.Show.show;

import java.io.InputStream;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.attribute.ConstantValueAttribute;
import java.util.Arrays;
import java.util.function.Consumer;
import support.Forge;

/** Malformed class files give a LinkageError, whichever byte is missing or wrong, and never a crash. */
public class ClassFormat {
    static final class Sample implements Runnable {
        static final long LIMIT = 1L << 40;
        double total;

        @Override
        public void run() {
            try {
                for (int i = 0; i < 3; i++) total += i == 1 ? LIMIT : "naïve".length();
            } catch (RuntimeException e) {
                Runnable again = this::run;
                again.run();
            }
        }
    }

    static String link(String name, byte[] file) {
        try {
            new Forge().add(name, file).loadClass(name);
            return "defined";
        } catch (LinkageError | ClassNotFoundException e) {
            return e.getClass().getSimpleName();
        }
    }

    static void check(String label, Consumer<ClassBuilder> members) {
        show(label, link("Odd", new Forge().add("Odd", members).file("Odd")));
    }

    /** Defines and links, and gives whether the class was refused. */
    static boolean isRefused(byte[] file) {
        try {
            new Forge().define(file).getDeclaredMethods();
            return false;
        } catch (LinkageError | SecurityException e) {
            return true;
        }
    }

    public static void main(String[] args) throws Exception {
        check("sound", builder -> builder.withField("a", CD_int, 0).withField("a", CD_long, 0));
        check("a field twice", builder -> builder.withField("a", CD_int, 0).withField("a", CD_int, 0));
        check("a method twice", builder -> {
            builder.withMethodBody("m", MTD_void, 0, CodeBuilder::return_)
                .withMethodBody("m", MTD_void, 0, CodeBuilder::return_);
        });
        check("a bad field name", builder -> builder.withField("a;b", CD_int, 0));
        check("a bad method name", builder -> builder.withMethodBody("<m>", MTD_void, 0, CodeBuilder::return_));
        check("a bad descriptor", builder -> {
            builder.withField(builder.constantPool().utf8Entry("a"), builder.constantPool().utf8Entry("Q"), 0);
        });
        check("public and private", builder -> builder.withField("a", CD_int, ACC_PUBLIC | ACC_PRIVATE));
        check("final and volatile", builder -> builder.withField("a", CD_int, ACC_FINAL | ACC_VOLATILE));
        check("final and abstract", builder -> builder.withFlags(ACC_FINAL | ACC_ABSTRACT));
        check("no code", builder -> builder.withMethod("m", MTD_void, 0, method -> {}));
        check("native with code", builder -> builder.withMethodBody("m", MTD_void, ACC_NATIVE, CodeBuilder::return_));
        check("a static constructor",
              builder -> builder.withMethodBody(INIT_NAME, MTD_void, ACC_STATIC, CodeBuilder::return_));
        check("too many arguments", builder -> {
            function(builder, "m",
                     "("
                         + "J".repeat(128) + ")V",
                     CodeBuilder::return_);
        });
        check("a constant of another type", builder -> {
            builder.withField("a", CD_int,
                              field -> field.withFlags(ACC_STATIC).with(ConstantValueAttribute.of("text")));
        });
        for (int[] version :
             new int[][] {{44, 0}, {45, 3}, {55, 7}, {56, 7}, {68, 65535}, {69, 0}, {69, 65535}, {70, 0}})
            check("version " + version[0] + "." + version[1], builder -> builder.withVersion(version[0], version[1]));

        byte[] whole;
        try (InputStream in = ClassFormat.class.getResourceAsStream("ClassFormat$Sample.class")) {
            whole = in.readAllBytes();
        }
        int cuts = 0, damages = 0;
        for (int at = 0; at < whole.length; at++) {
            if (isRefused(Arrays.copyOf(whole, at))) cuts++;
            for (int flip : new int[] {1, 0xff}) {
                byte[] damaged = whole.clone();
                damaged[at] ^= (byte)flip;
                if (isRefused(damaged)) damages++;
            }
        }
        show("refused", isRefused(whole), "every cut", cuts == whole.length, "most damage", damages > whole.length);
    }
}
