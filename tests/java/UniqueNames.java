// flags: -Xmx32m
// skip: stress-collect (too slow)
// skip: verify-heap (too slow)

import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static support.Forge.function;
import static support.Forge.signature;
import static support.Forge.type;
import static support.Show.show;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;
import support.Forge;

/** The names of generated classes and members go with them, and those of the classes that stay keep working. */
public class UniqueNames {
    static final String MARK = "00000000", LONG = MARK + "x".repeat(1000);
    static final String NAME = "p" + LONG + ".C" + LONG, HIDDEN = "Hidden" + LONG;

    static byte[] template(String name) {
        return new Forge()
            .addClass(name, "java.lang.Object",
                      builder -> {
                          builder.withInterfaceSymbols(type(IntSupplier.class.getName()))
                              .withField("f" + LONG, CD_int, ACC_STATIC);
                          function(builder, "m" + LONG, "()I",
                                   code -> code.getstatic(type(name), "f" + LONG, CD_int).ireturn());
                          builder.withMethodBody("getAsInt", signature("()I"), 1, code -> {
                              code.iconst_1().anewarray(type(name)).arraylength();
                              code.invokestatic(type(name), "m" + LONG, signature("()I")).iadd().ireturn();
                          });
                      })
            .file(name);
    }

    static String numbered(String text, int number) { return text.replace(MARK, "" + (10_000_000 + number)); }

    static byte[] numbered(byte[] file, int number) {
        return numbered(new String(file, ISO_8859_1), number).getBytes(ISO_8859_1);
    }

    static class Once extends ClassLoader {
        final byte[] file;

        Once(byte[] file) {
            super(null);
            this.file = file;
        }

        protected Class<?> findClass(String name) { return defineClass(name, file, 0, file.length); }
    }

    static boolean isBootClass(String name) {
        try {
            return Class.forName(name, false, null) != null;
        } catch (ClassNotFoundException exception) {
            return false;
        }
    }

    static long residentMegabytes() throws IOException {
        return Long.parseLong(Files.readAllLines(Path.of("/proc/self/statm")).getFirst().split(" ")[1]) / 256;
    }

    public static void main(String[] args) throws Throwable {
        int count = args.length > 0 ? Integer.parseInt(args[0]) : 12_000, total = 0;
        byte[] plain = template(NAME), hidden = template(HIDDEN);
        List<Class<?>> kept = new ArrayList<>();
        long early = 0;
        for (int number = 0; number < count; number++) {
            Class<?> type = Class.forName(numbered(NAME, number), true, new Once(numbered(plain, number)));
            Class<?> other = MethodHandles.lookup().defineHiddenClass(numbered(hidden, number), true).lookupClass();
            if (number % 500 == 0)
                kept.addAll(List.of(type, other));
            else if (number % 20 == 0)
                total += ((IntSupplier)type.getConstructor().newInstance()).getAsInt();
            if (number % 500 == 499) System.gc();
            if (number == count / 4) early = residentMegabytes();
        }
        long growth = residentMegabytes() - early;
        for (Class<?> type : kept) total += ((IntSupplier)type.getConstructor().newInstance()).getAsInt();
        show("calls", total);
        early = residentMegabytes();
        for (int number = 0; number < 8_000; number++)
            total += isBootClass(numbered(NAME + LONG + LONG, number)) ? 1 : 0;
        long growthByMisses = residentMegabytes() - early;
        // Unless the names were freed, they would take 6 KB a round. HotSpot frees them at its leisure.
        boolean isHotSpot = System.getProperty("java.vm.name").startsWith("OpenJDK");
        show("flat", isHotSpot || growth < 24, isHotSpot || growthByMisses < 24, total);
        if (args.length > 0) show("megabytes", growth, growthByMisses);
    }
}
