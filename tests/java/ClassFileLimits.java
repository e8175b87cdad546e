// skip: int comp wide verify-heap stress-collect stress-deopt debuggable (writing the classes is slow there)
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.classfile.ClassFile.ACC_STATIC;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static support.Forge.function;
import static support.Forge.signature;
import static support.Forge.type;
import static support.Show.attemptKind;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.constant.ClassDesc;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import support.Forge;

/** The VM must take whatever the class-file format allows, in every tier, or refuse it with a Java error. */
public class ClassFileLimits {
    static final String OBJECT = "java.lang.Object";
    static final ClassDesc SELF = type("ClassFileLimits");
    static final int CALLS = 300;

    public static void main(String[] args) throws Throwable {
        frames();
        code();
        members();
        names();
    }

    /** The last call makes the VM read the frame, and leaves the path that compiled code has seen. */
    public static int pause(int value) {
        if (value == -1) {
            System.gc();
            Thread.yield();
        }
        return value;
    }

    static CodeBuilder pauseIn(CodeBuilder code) {
        return code.iload(1).invokestatic(SELF, "pause", signature("(I)I"));
    }

    static IntUnaryOperator operator(Forge forge, Consumer<CodeBuilder> body)throws ReflectiveOperationException {
        forge.addClass("Operator", OBJECT, builder -> {
            builder.withInterfaceSymbols(type(IntUnaryOperator.class.getName()));
            builder.withMethodBody("applyAsInt", signature("(I)I"), ACC_PUBLIC, body);
        });
        return forge.make("Operator", IntUnaryOperator.class);
    }

    static void run(String label, Thread.Builder threads, IntUnaryOperator operator) {
        FutureTask<Object> task = new FutureTask<>(() -> {
            int sum = 0;
            try {
                for (int i = CALLS; i >= -1; i--) sum = sum * 31 + operator.applyAsInt(i);
            } catch (StackOverflowError e) {
                return e;
            }
            return sum;
        });
        threads.start(task);
        attemptKind(label, task::get);
    }

    static void run(String label, Forge forge, Consumer<CodeBuilder> body) throws ReflectiveOperationException {
        run(label, Thread.ofPlatform().stackSize(16 << 20), operator(forge, body));
    }

    static void frames() throws ReflectiveOperationException {
        IntUnaryOperator locals = operator(new Forge(), code -> {
            code.ldc("kept").invokevirtual(type("java.lang.String"), "toCharArray", signature("()[C")).astore(65534);
            pauseIn(code).aload(65534).iconst_2().caload().iadd().ireturn();
        });
        run("65,535 locals on a small stack", Thread.ofPlatform().stackSize(200_000), locals);
        run("65,535 locals", Thread.ofPlatform().stackSize(16 << 20), locals);
        run("65,535 locals in a virtual thread", Thread.ofVirtual(), locals);
        run("30,000 operands", new Forge(), code -> {
            for (int i = 0; i < 30_000; i++) code.iload(1);
            pauseIn(code);
            for (int i = 0; i < 30_000; i++) code.iadd();
            code.ireturn();
        });
        String wide = "("
                      + "I".repeat(255) + ")I";
        Forge callee = new Forge().add("Callee", builder -> function(builder, "sum", wide, code -> {
                                           pauseIn(code);
                                           for (int i = 0; i < 255; i++) code.iconst_3().imul().iload(i).iadd();
                                           code.ireturn();
                                       }));
        run("255 arguments", callee, code -> {
            for (int i = 0; i < 255; i++) code.iload(1).loadConstant(i - 1).iadd();
            code.invokestatic(type("Callee"), "sum", signature(wide)).ireturn();
        });
        run("300 monitors", new Forge(), code -> {
            for (int i = 0; i < 300; i++)
                code.new_(CD_Object)
                    .dup()
                    .invokespecial(CD_Object, "<init>", signature("()V"))
                    .dup()
                    .astore(2 + i)
                    .monitorenter();
            pauseIn(code);
            for (int i = 299; i >= 0; i--) code.aload(2 + i).monitorexit();
            code.ireturn();
        });
    }

    static void code() throws ReflectiveOperationException {
        run("a chain of 20,000 operations", new Forge(), code -> {
            pauseIn(code);
            for (int i = 0; i < 10_000; i++) code.iconst_3().imul().iload(1).ixor();
            code.ireturn();
        });
        run("8,000 cases", new Forge(), code -> {
            List<Label> targets = List.of(code.newLabel(), code.newLabel(), code.newLabel());
            List<SwitchCase> cases = new ArrayList<>();
            for (int i = 0; i < 8000; i++) cases.add(SwitchCase.of(i * i, targets.get(i % 3)));
            pauseIn(code).lookupswitch(targets.getFirst(), cases);
            for (Label target : targets) code.labelBinding(target).loadConstant(targets.indexOf(target)).ireturn();
        });
        run("200 nested loops", new Forge(), code -> {
            List<Label> heads = new ArrayList<>();
            code.iconst_0().istore(2);
            for (int i = 0; i < 200; i++) heads.add(code.iinc(2, 1).newBoundLabel());
            pauseIn(code).pop();
            for (int i = 199; i >= 0; i--) code.iinc(2, 1).iload(2).loadConstant(1000 - 4 * i).if_icmplt(heads.get(i));
            code.iload(2).ireturn();
        });
        run("2,000 handlers of one call", new Forge(), code -> {
            Label start = code.newBoundLabel(),
                  end = pauseIn(code).iconst_1().iadd().iload(1).iconst_1().iadd().idiv().ireturn().newBoundLabel();
            for (int i = 0; i < 2000; i++) {
                code.exceptionCatch(start, end, code.newBoundLabel(),
                                    type(i < 1999 ? "java.lang.Error" : "java.lang.Exception"));
                code.pop().loadConstant(i).ireturn();
            }
        });
    }

    /** Two levels of a hierarchy together have more members than one file can hold. */
    static void members() throws ReflectiveOperationException {
        int count = 35_000;
        Forge forge = new Forge();
        for (String name : List.of("A", "B")) {
            forge.addClass(name, name.equals("A") ? OBJECT : "A", builder -> {
                for (int i = 0; i < count; i++) {
                    int value = i;
                    builder.withField(name + i, i % 2 == 0 ? CD_long : CD_Object, ACC_PUBLIC);
                    builder.withMethodBody(name + i, signature("()I"), ACC_PUBLIC,
                                           code -> code.sipush(value / 2).ireturn());
                }
                for (int i = 0; i < 20_000; i++) builder.withField(name + i, CD_int, ACC_PUBLIC | ACC_STATIC);
            });
        }
        String last = "B" + (count - 1);
        run("70,000 fields and methods", forge, code -> {
            code.new_(type("B")).dup().invokespecial(type("B"), "<init>", signature("()V")).dup().astore(2);
            code.iconst_3().newarray(TypeKind.INT).putfield(type("B"), last, CD_Object);
            pauseIn(code).putstatic(type("B"), "B19999", CD_int);
            code.aload(2).getfield(type("B"), last, CD_Object).checkcast(CD_int.arrayType()).arraylength();
            code.aload(2).invokevirtual(type("B"), last, signature("()I")).iadd();
            code.getstatic(type("B"), "B19999", CD_int).iadd().ireturn();
        });
    }

    static void names() throws ReflectiveOperationException {
        String longest = "N".repeat(65_535), usable = "N".repeat(65_532);
        Forge forge = new Forge().add(longest, builder -> {}).add(usable, builder -> {});
        attemptKind("longest name", () -> forge.loadClass(longest).getName().length());
        attemptKind("longest array name", () -> forge.loadClass(usable).arrayType().getName().length());
        attemptKind("longer name", () -> Class.forName(longest + "N", false, forge));
        attemptKind("255 dimensions", () -> Array.newInstance(int.class, new int[255]).getClass().getName().length());
        attemptKind("256 dimensions", () -> Array.newInstance(Class.forName("[".repeat(255) + "I"), 1));
        attemptKind("longest array", () -> new byte[Integer.MAX_VALUE].length);
    }
}
