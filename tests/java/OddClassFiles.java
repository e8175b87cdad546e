import static java.lang.classfile.ClassFile.ACC_FINAL;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;
import static support.Forge.function;
import static support.Forge.type;
import static support.Show.show;

import java.lang.classfile.AttributeMapper;
import java.lang.classfile.AttributedElement;
import java.lang.classfile.BufWriter;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassReader;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CustomAttribute;
import java.lang.classfile.Label;
import java.lang.classfile.attribute.EnclosingMethodAttribute;
import java.lang.classfile.attribute.InnerClassInfo;
import java.lang.classfile.attribute.InnerClassesAttribute;
import java.lang.classfile.attribute.SyntheticAttribute;
import java.lang.constant.ClassDesc;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import support.Forge;

/** Class files at the edges of the format: which are accepted, which error the rest get, and what reflection sees. */
public class OddClassFiles {
    static final ClassDesc SELF = type("Odd");

    /** An attribute with any bytes. */
    static final class Raw extends CustomAttribute<Raw> {
        record Mapper(String name, int[] bytes) implements AttributeMapper<Raw> {
            public Raw readAttribute(AttributedElement owner, ClassReader reader, int position) {
                throw new UnsupportedOperationException();
            }

            public void writeAttribute(BufWriter writer, Raw attribute) {
                writer.writeIndex(writer.constantPool().utf8Entry(name));
                writer.writeInt(bytes.length);
                for (int each : bytes) writer.writeU1(each);
            }

            public AttributeStability stability() { return AttributeStability.STATELESS; }
        }

        Raw(String name, int... bytes) { super(new Mapper(name, bytes)); }
    }

    static Forge forge(Consumer<ClassBuilder> members) {
        return new Forge(ClassFile.StackMapsOption.DROP_STACK_MAPS).add("Odd", members);
    }

    static void ask(String label, Forge forge, Function<Class<?>, Object> question) throws ClassNotFoundException {
        try {
            show(label, question.apply(forge.loadClass("Odd")));
        } catch (LinkageError e) {
            show(label, e.getClass().getSimpleName());
        }
    }

    static void link(String label, Consumer<ClassBuilder> members) throws ClassNotFoundException {
        ask(label, forge(members), odd -> odd.getFields().length);
    }

    static void oldNames() throws ClassNotFoundException {
        // A letter, a sign, a digit, a letter and a sign beyond 16 bits, half of such a pair, and NUL.
        for (String odd : List.of("\u00e9", "\u00d7", "\u0661", "\ud801\udc00", "\ud83d\ude00", "\ud801", "\0", "/")) {
            for (String name : List.of(odd, "a" + odd, odd + "a")) {
                String label = Arrays.toString(name.chars().toArray());
                link("field " + label, builder -> builder.withVersion(48, 0).withField(name, CD_int, 0));
                link("class " + label, builder -> {
                    var pool = builder.withVersion(48, 0).constantPool();
                    pool.classEntry(pool.utf8Entry(name));
                });
                link("descriptor " + label, builder -> {
                    var pool = builder.withVersion(48, 0).constantPool();
                    builder.withField(pool.utf8Entry("a"), pool.utf8Entry("L" + name + ";"), 0);
                });
            }
        }
    }

    /** Each row is the inner class, the outer one and the modifiers. */
    static InnerClassesAttribute innerClasses(String... rows) {
        List<InnerClassInfo> infos = new ArrayList<>();
        for (String row : rows) {
            String[] words = row.split(" ");
            infos.add(InnerClassInfo.of(type(words[0]), Optional.of(type(words[1])), Optional.of("Name"),
                                        Integer.parseInt(words[2])));
        }
        return InnerClassesAttribute.of(infos);
    }

    static void nesting() throws ClassNotFoundException {
        for (String table : List.of("Odd A 8", "Odd A 8,Odd A 8", "Odd A 8,Odd B 8", "Odd A 8,Odd A 16",
                                    "Odd A 8,A B 8,B A 8", "Odd A 8,A B 8,B C 8", "A B 8,B A 8,Odd A 8,Odd A 8"))
            ask(table, forge(builder -> builder.with(innerClasses(table.split(",")))), Class::getModifiers);
        var enclosing = EnclosingMethodAttribute.of(CD_Object, Optional.of("notify"), Optional.of(MTD_void));
        ask("EnclosingMethod alone", forge(builder -> builder.with(enclosing)), Class::getEnclosingMethod);

        Consumer<ClassBuilder> unverifiable = builder -> {
            function(builder.with(innerClasses("Odd Outer 8", "Inner Odd 8")), "run", "()V", CodeBuilder::nop);
        };
        Forge nest = forge(unverifiable).add("Outer", unverifiable).add("Inner", unverifiable);
        ask("outer class, never linked", nest, Class::getDeclaringClass);
        ask("inner classes, never linked", nest, odd -> List.of(odd.getDeclaredClasses()));
        ask("and linked", nest, Class::getFields);
    }

    static void attributes() throws ClassNotFoundException {
        Forge synthetic = forge(builder -> {
            builder.withVersion(47, 0).with(SyntheticAttribute.of());
            builder.withField("a", CD_int, field -> field.with(SyntheticAttribute.of()));
            builder.withMethod("m", MTD_void, 0,
                               method -> method.with(SyntheticAttribute.of()).withCode(CodeBuilder::return_));
        });
        ask("Synthetic", synthetic, odd -> {
            return List.of(odd.isSynthetic(), odd.getDeclaredFields()[0].isSynthetic(),
                           odd.getDeclaredMethods()[0].isSynthetic());
        });
        link("a generic local, and an empty table of locals", builder -> {
            function(builder, "run", "(I)V", code -> {
                Label start = code.newBoundLabel();
                code.return_().localVariableType(0, code.constantPool().utf8Entry("a"),
                                                 code.constantPool().utf8Entry("TT;"), start, code.endLabel());
                code.with(new Raw("LocalVariableTable", 0, 0));
            });
        });
    }

    static void stackMaps() throws ClassNotFoundException {
        // Version 50 falls back on inference, unless its table cannot be read.
        for (int version : new int[] {50, 51}) {
            for (int[] table : new int[][] {{0, 1, 200}, {0, 1, 9}, {0, 1, 64, 8, 0, 0}, {0, 1, 253, 0, 0, 8, 0, 0, 9}})
                link(version + " " + Arrays.toString(table), builder -> {
                    function(builder.withVersion(version, 0), "run", "(JJ)V",
                             code -> code.return_().with(new Raw("StackMapTable", table)));
                });
        }
        // Only a local makes a frame one in which `this` is not yet constructed.
        for (int local : new int[] {0, 6}) {
            link("uninitializedThis on the stack, and local type " + local, builder -> {
                builder.withMethodBody(INIT_NAME, MTD_void, 0, code -> {
                    Label next = code.newLabel();
                    code.aload(0)
                        .goto_(next)
                        .labelBinding(next)
                        .invokespecial(CD_Object, INIT_NAME, MTD_void)
                        .return_();
                    code.with(new Raw("StackMapTable", 0, 1, 255, 0, 4, 0, 1, local, 0, 1, 6));
                });
            });
        }
    }

    static void define(String label, Forge forge, String name, byte[] file) {
        try {
            show(label, name == null ? forge.define(file) : forge.add(name, file).loadClass(name));
        } catch (LinkageError | SecurityException | ClassNotFoundException e) {
            show(label, e.getClass().getSimpleName());
        }
    }

    /** Which error comes first. */
    static void precedence() {
        ClassDesc own = type("OddClassFiles"), missing = type("Missing");
        ClassFile writer = ClassFile.of();
        define("its own superclass", new Forge(), null, writer.build(own, builder -> builder.withSuperclass(own)));
        define("its own interface", new Forge(), null, writer.build(own, builder -> builder.withInterfaceSymbols(own)));
        for (ClassDesc parent : List.of(CD_Object, missing, type("java.lang.String"), type("java.lang.Runnable")))
            define("in java.lang, below " + parent.displayName(), new Forge(), null,
                   writer.build(type("java.lang.Odd"), builder -> builder.withSuperclass(parent)));
        for (ClassDesc face : List.of(missing, CD_Object, SELF, type("java.lang.Runnable"))) {
            byte[] file = writer.build(SELF, builder -> {
                builder.withInterfaceSymbols(face).withField("a;", CD_int, ACC_STATIC | ACC_FINAL);
            });
            define("malformed, with " + face.displayName(), new Forge(), null, file);
            define("under another name too", new Forge(), "Other", file);
        }
    }

    public static void main(String[] args) throws ClassNotFoundException {
        oldNames();
        nesting();
        attributes();
        stackMaps();
        precedence();
    }
}
