// flags: -XX:-DontCompileHugeMethods
// skip: int stress-collect (it is about the compilers, and slow)
import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.constant.ConstantDescs.CD_Integer;
import static java.lang.constant.ConstantDescs.CD_Object;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static support.Forge.signature;
import static support.Forge.type;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.constant.ClassDesc;
import java.util.List;
import java.util.function.IntConsumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import support.Forge;

/**
 * Methods of many shapes, each some pieces long, that are optimised and then take a rare path and a collection.
 * `LargeMethods CALLS PERCENT [SHAPE...]` runs them at that share of their full size, which is nearly 64 KB.
 */
public final class LargeMethods {
    private static final ClassDesc SELF = type("LargeMethods"), CELL = type("LargeMethods$Cell");
    private static final int X = 1, COUNTER = 2, ARRAY = 3, FIRST_FREE = 4;
    private static final int LOOP_DEPTH = 20;

    public static final class Cell {
        public int value;

        public Cell(int value) { this.value = value; }
    }

    public static int[] table = IntStream.range(0, 8192).map(i -> i * (8191 - i)).toArray();
    public static Cell cell = new Cell(3);
    public static Object[] objects;
    public static boolean rare;

    public static int check(int value) {
        if (rare && (value & 15) == 0) throw new IllegalStateException();
        return value;
    }

    public static int collect(int value) {
        if (rare) System.gc();
        return value;
    }

    /** Is never inlined, as it is native. */
    private static void call(CodeBuilder code) {
        code.getstatic(SELF, "cell", CELL).invokevirtual(CD_Object, "getClass", signature("()Ljava/lang/Class;"));
        code.invokestatic(type("java.lang.System"), "identityHashCode", signature("(Ljava/lang/Object;)I")).pop();
    }

    private static void stir(CodeBuilder code, int number) {
        code.iload(X).sipush(30001).imul().iload(X).bipush(13).iushr().ixor().sipush(number).iadd().istore(X);
    }

    private static void check(CodeBuilder code) {
        code.iload(X).invokestatic(SELF, "check", signature("(I)I")).istore(X);
    }

    private static void collect(CodeBuilder code) {
        code.iload(X).invokestatic(SELF, "collect", signature("(I)I")).istore(X);
    }

    private static void sometimes(CodeBuilder code, Runnable body) {
        Label end = code.newLabel();
        code.iload(X).iconst_4().iand().ifeq(end);
        body.run();
        code.labelBinding(end);
    }

    private static void guarded(CodeBuilder code, Runnable body) {
        Label start = code.newBoundLabel(), handler = code.newLabel(), end = code.newLabel();
        body.run();
        code.exceptionCatch(start, code.newBoundLabel(), handler, type("java.lang.IllegalStateException"));
        code.goto_(end).labelBinding(handler).pop().iinc(X, 7).labelBinding(end);
    }

    private static void loop(CodeBuilder code, int counter, int trips, Runnable body) {
        Label test = code.newLabel(), end = code.newLabel();
        code.iconst_0().istore(counter).labelBinding(test);
        code.iload(counter).iload(ARRAY + 1).loadConstant(trips).iadd().branch(Opcode.IF_ICMPGE, end);
        body.run();
        code.iinc(counter, 1).goto_(test).labelBinding(end);
    }

    private static void cases(CodeBuilder code, int count, IntConsumer body) {
        List<SwitchCase> cases = IntStream.range(0, count).mapToObj(i -> SwitchCase.of(i, code.newLabel())).toList();
        Label end = code.newLabel();
        code.iload(X).iconst_1().iushr().loadConstant(count).irem().tableswitch(end, cases);
        for (SwitchCase each : cases) {
            code.labelBinding(each.target());
            body.accept(each.caseValue());
            code.goto_w(end);
        }
        code.labelBinding(end);
    }

    private static void newCell(CodeBuilder code) {
        code.new_(CELL).dup().iload(X).invokespecial(CELL, INIT_NAME, signature("(I)V"));
    }

    private static void repeat(int count, IntConsumer piece) { IntStream.range(0, count).forEach(piece); }

    /** Locals of every kind, each in two slots. */
    private record Locals(CodeBuilder code) {
        private static final List<TypeKind> KINDS =
            List.of(TypeKind.INT, TypeKind.REFERENCE, TypeKind.LONG, TypeKind.DOUBLE);

        private static int slot(int number) { return FIRST_FREE + 1 + 2 * number; }

        void set(int number) {
            TypeKind kind = KINDS.get(number % KINDS.size());
            if (kind == TypeKind.REFERENCE)
                newCell(code);
            else
                code.iload(X).conversion(TypeKind.INT, kind);
            code.storeLocal(kind, slot(number));
        }

        void use(int number) {
            TypeKind kind = KINDS.get(number % KINDS.size());
            code.loadLocal(kind, slot(number));
            if (kind == TypeKind.REFERENCE)
                code.getfield(CELL, "value", CD_int);
            else
                code.conversion(kind, TypeKind.INT);
            code.iload(X).iadd().istore(X);
        }
    }

    /** With the bytes of a piece. */
    private enum Shape {
        STRAIGHT(15),
        BRANCHES(24),
        SWITCH(26),
        SWITCH_IN_LOOP(30),
        LOOPS(40),
        ARRAY_LOOPS(30),
        NESTED_LOOPS(30 * LOOP_DEPTH),
        HANDLERS(32),
        NESTED_HANDLERS(32),
        CALLS(26),
        STORES(10),
        FIELDS(26),
        ALLOCATIONS(34),
        ESCAPES(16),
        LOCKS(28),
        CHAIN(14),
        EXITS(24),
        LIVE_LOCALS(90),
        LIVE_OVER_CALLS(56),
        LIVE_IN_LOOP(100),
        LIVE_IN_SWITCH(80),
        LIVE_VALUES(44),
        IDLE_LOOPS(24),
        SHORT_LOOPS(36),
        SPARSE_SWITCH(16),
        TABLE_OF_STRINGS(8),
        TABLE_OF_OBJECTS(14),
        BOXES(26),
        MOST_LOCALS(26);

        final int bytes;

        Shape(int bytes) { this.bytes = bytes; }
    }

    private static void nest(CodeBuilder code, int depth) {
        if (depth == 0)
            stir(code, 1);
        else
            loop(code, FIRST_FREE + depth, depth == 1 ? 3 : 1, () -> nest(code, depth - 1));
    }

    private static void write(Shape shape, int count, CodeBuilder code) {
        Locals locals = new Locals(code);
        switch (shape) {
        case STRAIGHT -> repeat(count, i -> stir(code, i));
        case BRANCHES ->
            repeat(count, i -> {
                stir(code, i);
                sometimes(code, () -> code.iinc(X, 1));
            });
        case SWITCH -> cases(code, count, i -> stir(code, i));
        case SWITCH_IN_LOOP -> {
            Label again = code.newLabel();
            code.iconst_0().istore(COUNTER).labelBinding(again);
            cases(code, count,
                  i
                  -> code.iload(X)
                         .i2l()
                         .loadConstant(0x9E3779B97F4A7C15L * (2 * i + 1))
                         .lmul()
                         .bipush(29)
                         .lushr()
                         .l2i()
                         .istore(X));
            code.iinc(COUNTER, 1).iload(COUNTER).bipush(20).ifThen(Opcode.IF_ICMPLT, then -> then.goto_w(again));
        }
        case LOOPS -> repeat(count, i -> loop(code, COUNTER, 3, () -> stir(code, i)));
        case ARRAY_LOOPS ->
            repeat(
                count,
                i
                -> loop(code, COUNTER, 40, () -> code.iload(X).aload(ARRAY).iload(COUNTER).iaload().iadd().istore(X)));
        case NESTED_LOOPS -> repeat(count, _ -> nest(code, LOOP_DEPTH));
        case HANDLERS ->
            repeat(count, i -> {
                stir(code, i);
                guarded(code, () -> check(code));
            });
        case NESTED_HANDLERS -> {
            Label start = code.newBoundLabel();
            repeat(count, i -> {
                Label handler = code.newLabel(), end = code.newLabel();
                stir(code, i);
                check(code);
                code.exceptionCatchAll(start, code.newBoundLabel(), handler);
                code.goto_(end).labelBinding(handler).pop().iinc(X, 7).labelBinding(end);
            });
        }
        case CALLS ->
            repeat(count, i -> {
                stir(code, i);
                call(code);
            });
        case STORES -> repeat(count, i -> code.aload(ARRAY).sipush(i).sipush(i * 3).iastore());
        case FIELDS ->
            repeat(count, i -> {
                code.getstatic(SELF, "cell", CELL)
                    .dup()
                    .getfield(CELL, "value", CD_int)
                    .iload(X)
                    .ixor()
                    .iconst_5()
                    .iadd()
                    .dup()
                    .istore(X);
                code.putfield(CELL, "value", CD_int).aload(ARRAY).iload(X).bipush(63).iand().iload(X).iastore();
            });
        case ALLOCATIONS ->
            repeat(count, i -> {
                newCell(code);
                code.astore(COUNTER);
                sometimes(code, () -> code.aload(COUNTER).sipush(i).putfield(CELL, "value", CD_int));
                code.aload(COUNTER).getfield(CELL, "value", CD_int).iload(X).iconst_4().imul().iadd().istore(X);
            });
        case ESCAPES ->
            repeat(count, _ -> {
                newCell(code);
                code.putstatic(SELF, "cell", CELL).iinc(X, 1);
            });
        case LOCKS ->
            repeat(count, i -> {
                code.aload(ARRAY).monitorenter();
                stir(code, i);
                code.aload(ARRAY).monitorexit();
                sometimes(code, () -> code.iinc(X, 1));
            });
        case CHAIN -> {
            code.iload(X).iconst_1().iushr().loadConstant(count).irem().istore(COUNTER);
            repeat(count, i -> code.iload(COUNTER).sipush(i).ifThen(Opcode.IF_ICMPEQ, then -> then.iinc(X, i)));
        }
        case EXITS ->
            repeat(count, i -> {
                stir(code, i);
                code.iload(X).sipush(1023).iand().ifThen(Opcode.IFEQ, then -> then.iload(X).ireturn());
            });
        case LIVE_LOCALS -> {
            repeat(count, i -> {
                locals.set(i);
                stir(code, i);
                sometimes(code, () -> locals.set(i / 2));
                guarded(code, () -> check(code));
            });
            collect(code);
            repeat(count, locals::use);
        }
        case LIVE_OVER_CALLS -> {
            repeat(count, i -> {
                locals.set(i);
                stir(code, i);
                call(code);
            });
            collect(code);
            repeat(count, locals::use);
        }
        case LIVE_IN_LOOP, LIVE_IN_SWITCH -> {
            IntConsumer piece = i -> {
                locals.use(count - 1 - i);
                stir(code, i);
                if (shape == Shape.LIVE_IN_SWITCH)
                    locals.set(i);
                else
                    sometimes(code, () -> locals.set(i));
                if (shape == Shape.LIVE_IN_LOOP) guarded(code, () -> check(code));
            };
            repeat(count, locals::set);
            Label again = code.newLabel();
            code.iconst_0().istore(COUNTER).labelBinding(again);
            if (shape == Shape.LIVE_IN_SWITCH)
                cases(code, count, piece);
            else
                repeat(count, piece);
            collect(code);
            code.iinc(COUNTER, 1).iload(COUNTER).iconst_3().ifThen(Opcode.IF_ICMPLT, then -> then.goto_w(again));
            repeat(count, locals::use);
        }
        case IDLE_LOOPS -> repeat(count, i -> loop(code, COUNTER, 50, () -> code.iinc(X, i)));
        case SHORT_LOOPS ->
            repeat(count, i -> {
                Label test = code.newLabel(), end = code.newLabel();
                code.iconst_0().istore(COUNTER).labelBinding(test).iload(COUNTER).iconst_3().if_icmpge(end);
                stir(code, i);
                code.iinc(COUNTER, 1).goto_(test).labelBinding(end);
            });
        case SPARSE_SWITCH -> {
            List<SwitchCase> cases =
                IntStream.range(0, count).mapToObj(i -> SwitchCase.of(101 * i, code.newLabel())).toList();
            Label end = code.newLabel();
            code.iload(X).iconst_1().iushr().loadConstant(count).irem().bipush(101).imul().lookupswitch(end, cases);
            for (SwitchCase each : cases)
                code.labelBinding(each.target()).iload(X).sipush(each.caseValue() / 101).ixor().ireturn();
            code.labelBinding(end);
        }
        case TABLE_OF_STRINGS, TABLE_OF_OBJECTS -> {
            code.sipush(count).anewarray(CD_Object);
            repeat(count, i -> {
                code.dup().sipush(i);
                if (shape == Shape.TABLE_OF_STRINGS)
                    code.ldc("s" + i);
                else
                    newCell(code);
                code.aastore();
            });
            code.putstatic(SELF, "objects", CD_Object.arrayType());
        }
        case BOXES ->
            repeat(count, i -> {
                code.iload(X).invokestatic(CD_Integer, "valueOf", signature("(I)Ljava/lang/Integer;")).astore(COUNTER);
                sometimes(code, () -> code.iinc(X, 1));
                code.aload(COUNTER)
                    .invokevirtual(CD_Integer, "intValue", signature("()I"))
                    .iload(X)
                    .isub()
                    .iload(X)
                    .iadd()
                    .istore(X);
            });
        case MOST_LOCALS -> {
            repeat(count, i -> {
                code.iload(X).istore(FIRST_FREE + 1 + i);
                sometimes(code, () -> code.iinc(X, 5));
            });
            collect(code);
            repeat(count, i -> code.iload(FIRST_FREE + 1 + i).iload(X).ixor().istore(X));
        }
        case LIVE_VALUES -> {
            code.iload(X).istore(COUNTER);
            repeat(2 * count, i -> {
                code.iload(COUNTER).sipush(3 + i % count).imul().iload(X).ixor().istore(X);
                sometimes(code, () -> code.aload(ARRAY).iconst_0().iload(X).iastore());
            });
        }
        }
    }

    private static void run(Shape shape, int percent, int calls) throws ReflectiveOperationException {
        Forge forge = new Forge().addClass(shape.name(), "java.lang.Object", builder -> {
            builder.withInterfaceSymbols(type("java.util.function.IntUnaryOperator"));
            builder.withMethodBody("applyAsInt", signature("(I)I"), ACC_PUBLIC, code -> {
                code.getstatic(SELF, "table", CD_int.arrayType()).astore(ARRAY);
                code.aload(ARRAY).sipush(8191).iaload().istore(ARRAY + 1); // 0, which the compiler cannot know
                write(shape, Math.max(600 * percent / shape.bytes, 1), code);
                code.iload(X).ireturn();
            });
        });
        IntUnaryOperator method = forge.make(shape.name(), IntUnaryOperator.class);
        int checksum = 1;
        for (int call = 0; call < calls; call++) {
            rare = call >= calls - 3;
            checksum = 31 * checksum + method.applyAsInt(checksum + call);
        }
        System.out.println(shape + " " + checksum);
    }

    public static void main(String[] arguments) throws ReflectiveOperationException {
        int calls = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 200;
        int percent = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 12;
        List<String> chosen = Stream.of(arguments).skip(2).toList();
        for (Shape shape : Shape.values()) {
            if (chosen.isEmpty() || chosen.contains(shape.name())) run(shape, percent, calls);
        }
    }
}
