import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static java.lang.constant.ConstantDescs.CD_byte;
import static java.lang.constant.ConstantDescs.CD_double;
import static java.lang.constant.ConstantDescs.CD_int;
import static java.lang.constant.ConstantDescs.CD_long;
import static java.lang.constant.ConstantDescs.INIT_NAME;
import static java.lang.constant.ConstantDescs.MTD_void;
import static support.Forge.signature;
import static support.Forge.type;
import static support.Hot.mix;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.OperatorInstruction;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.constant.ClassDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import support.Edges;
import support.Forge;
import support.Hot;

/**
 * Methods made at random from arithmetic, fields, arrays, branches, loops, switches, locks, calls and handlers.
 * The arguments are the first seed and the number of methods, for a longer search than the test's own.
 */
public class RandomPrograms {
    public static class State {
        public int number;
        public byte small;
        public long wide;
        public final int[] cells = new int[8];

        public int stir(int value) { return number = number * 31 + value; }
    }

    public interface Program {
        long run(int a, int b, long c, double d, State state, State alias);
    }

    static final class Writer {
        static final ClassDesc STATE = type("RandomPrograms$State");
        static final int[] INTS = {1, 2, 9, 10, 11, 12}, LONGS = {3, 13, 15}, DOUBLES = {5, 17};
        static final int FIRST_FREE_SLOT = 19;

        final Random random;
        final CodeBuilder code;
        int nextSlot = FIRST_FREE_SLOT;

        Writer(long seed, CodeBuilder code) {
            this.random = new Random(seed * 0x9E3779B97F4A7C15L);
            this.code = code;
        }

        int pick(int... choices) { return choices[random.nextInt(choices.length)]; }

        Opcode pick(String names) {
            String[] choices = names.split(" ");
            return Opcode.valueOf(choices[random.nextInt(choices.length)]);
        }

        void operator(String names) { code.with(OperatorInstruction.of(pick(names))); }

        CodeBuilder state() { return code.aload(pick(7, 8)); }

        /** Pushes an array and an index, which is now and then out of bounds. */
        void cell(int depth) {
            state().getfield(STATE, "cells", CD_int.arrayType());
            anInt(depth).loadConstant(pick(7, 7, 7, 7, 3, 7, 7, 7, 7, 9)).iand();
        }

        void branchUnless(Label target, int depth) {
            switch (random.nextInt(5)) {
            case 0 -> anInt(depth).branch(pick("IFEQ IFNE IFLT IFGE IFGT IFLE"), target);
            case 1 -> state().aload(8).branch(pick("IF_ACMPEQ IF_ACMPNE"), target);
            case 2 -> {
                aDouble(depth);
                aDouble(depth);
                operator("DCMPL DCMPG");
                code.branch(pick("IFEQ IFNE IFLT IFGE IFGT IFLE"), target);
            }
            default -> {
                anInt(depth);
                anInt(depth).branch(pick("IF_ICMPEQ IF_ICMPNE IF_ICMPLT IF_ICMPGE IF_ICMPGT IF_ICMPLE"), target);
            }
            }
        }

        void either(int depth, Runnable arm) {
            Label otherwise = code.newLabel(), end = code.newLabel();
            branchUnless(otherwise, depth);
            arm.run();
            code.goto_(end).labelBinding(otherwise);
            arm.run();
            code.labelBinding(end);
        }

        CodeBuilder anInt(int depth) {
            switch (random.nextInt(depth == 0 ? 4 : 16)) {
            case 0 -> code.loadConstant(pick(Edges.INTS));
            case 1, 2 -> code.iload(pick(INTS));
            case 3 -> state().getfield(STATE, "number", CD_int);
            case 4 -> state().getfield(STATE, "small", CD_byte);
            case 5 ->
                anInt(depth - 1).conversion(
                    TypeKind.INT, List.of(TypeKind.BYTE, TypeKind.CHAR, TypeKind.SHORT).get(random.nextInt(3)));
            case 6 -> aLong(depth - 1).l2i();
            case 7 -> aDouble(depth - 1).d2i();
            case 8 -> either(depth - 1, () -> anInt(depth - 1));
            case 9 -> {
                cell(depth - 1);
                code.iaload();
            }
            case 10 -> {
                aLong(depth - 1);
                aLong(depth - 1).lcmp();
            }
            case 11 -> {
                state();
                anInt(depth - 1).invokevirtual(STATE, "stir", signature("(I)I"));
            }
            case 12 -> {
                anInt(depth - 1);
                anInt(depth - 1).loadConstant(pick(1, 1, 1, 2, 64, 1, 1, 0)).ior();
                operator("IDIV IREM");
            }
            default -> {
                anInt(depth - 1);
                anInt(depth - 1);
                operator("IADD ISUB IMUL IAND IOR IXOR ISHL ISHR IUSHR");
            }
            }
            return code;
        }

        CodeBuilder aLong(int depth) {
            switch (random.nextInt(depth == 0 ? 3 : 9)) {
            case 0 -> code.loadConstant(Edges.LONGS[random.nextInt(Edges.LONGS.length)]);
            case 1 -> code.lload(pick(LONGS));
            case 2 -> state().getfield(STATE, "wide", CD_long);
            case 3 -> anInt(depth - 1).i2l();
            case 4 -> aDouble(depth - 1).d2l();
            case 5 -> {
                aLong(depth - 1);
                anInt(depth - 1);
                operator("LSHL LSHR LUSHR");
            }
            case 6 -> {
                aLong(depth - 1);
                aLong(depth - 1).lconst_1().lor();
                operator("LDIV LREM");
            }
            default -> {
                aLong(depth - 1);
                aLong(depth - 1);
                operator("LADD LSUB LMUL LAND LOR LXOR");
            }
            }
            return code;
        }

        CodeBuilder aDouble(int depth) {
            switch (random.nextInt(depth == 0 ? 3 : 8)) {
            case 0 -> code.loadConstant(Edges.DOUBLES[random.nextInt(Edges.DOUBLES.length)]);
            case 1, 2 -> code.dload(pick(DOUBLES));
            case 3 -> anInt(depth - 1).i2d();
            case 4 -> aLong(depth - 1).l2f().fneg().f2d();
            case 5 -> either(depth - 1, () -> aDouble(depth - 1));
            default -> {
                aDouble(depth - 1);
                aDouble(depth - 1);
                operator("DADD DSUB DMUL DDIV");
            }
            }
            return code;
        }

        void loop(int depth) {
            int counter = nextSlot++;
            Label test = code.newLabel(), end = code.newLabel();
            code.iconst_0()
                .istore(counter)
                .labelBinding(test)
                .iload(counter)
                .loadConstant(pick(1, 2, 3, 5))
                .if_icmpge(end);
            code.iload(counter).istore(pick(INTS));
            block(depth);
            if (random.nextBoolean()) branchUnless(end, 1);
            code.iinc(counter, 1).goto_(test).labelBinding(end);
        }

        void fallingSwitch(int depth) {
            Label first = code.newLabel(), second = code.newLabel(), end = code.newLabel();
            anInt(1).iconst_3().iand().tableswitch(end, List.of(SwitchCase.of(0, first), SwitchCase.of(2, second)));
            code.labelBinding(first);
            block(depth);
            code.labelBinding(second);
            block(depth);
            code.labelBinding(end);
        }

        /** Runs a block, and then {@code handler} with the exception on the stack if it throws. */
        void guarded(int depth, Runnable handler) {
            Label start = code.newBoundLabel(), done = code.newLabel();
            block(depth);
            Label end = code.newBoundLabel();
            code.goto_(done).exceptionCatchAll(start, end, code.newBoundLabel());
            handler.run();
            code.labelBinding(done);
        }

        void locked(int depth) {
            int lock = nextSlot++;
            state().dup().astore(lock).monitorenter();
            guarded(depth, () -> code.aload(lock).monitorexit().athrow());
            code.aload(lock).monitorexit();
        }

        void statement(int depth) {
            switch (random.nextInt(depth == 0 ? 9 : 16)) {
            case 0, 1 -> anInt(3).istore(pick(INTS));
            case 2 -> aLong(3).lstore(pick(LONGS));
            case 3 -> aDouble(2).dstore(pick(DOUBLES));
            case 4 -> code.iinc(pick(INTS), pick(1, -1, 300));
            case 5 -> aLong(2).aload(pick(7, 8)).dup_x2().pop().putfield(STATE, "wide", CD_long);
            case 6 -> anInt(2).aload(pick(7, 8)).swap().putfield(STATE, "small", CD_byte);
            case 7 -> {
                cell(1);
                anInt(2).iastore();
            }
            case 8 -> code.new_(STATE).dup().invokespecial(STATE, INIT_NAME, MTD_void).astore(8);
            case 9, 10 -> either(2, () -> block(depth - 1));
            case 11, 12 -> loop(depth - 1);
            case 13 -> fallingSwitch(depth - 1);
            case 14 -> locked(depth - 1);
            default -> guarded(depth - 1, () -> code.pop().iinc(pick(INTS), 17));
            }
        }

        void block(int depth) {
            for (int count = pick(1, 2, 3); count > 0; count--) statement(depth);
        }

        void method() {
            for (int i = 2; i < INTS.length; i++) code.iload(1 + i % 2).istore(INTS[i]);
            code.lload(3).lstore(13).lconst_1().lstore(15).dload(5).dneg().dstore(17);
            for (int i = 0; i < 3; i++) guarded(2, () -> code.pop().iinc(12, 1));
            code.lconst_0();
            for (int slot : INTS) code.iload(slot).i2l().invokestatic(type("support.Hot"), "mix", signature("(JJ)J"));
            for (int slot : LONGS) code.lload(slot).invokestatic(type("support.Hot"), "mix", signature("(JJ)J"));
            for (int slot : DOUBLES) code.dload(slot).invokestatic(type("support.Hot"), "mix", signature("(JD)J"));
            code.lreturn();
        }
    }

    static long exercise(Program program, int inputs) {
        State state = new State(), other = new State();
        long digest = 0;
        for (int i = 0; i < inputs; i++) {
            digest =
                mix(digest, program.run(i, Edges.INTS[i % Edges.INTS.length], Edges.LONGS[i % Edges.LONGS.length],
                                        Edges.DOUBLES[i % Edges.DOUBLES.length], state, i % 3 == 2 ? state : other));
        }
        return mix(mix(digest, state.number + state.small + state.wide), Arrays.hashCode(state.cells));
    }

    public static void main(String[] args) throws Throwable {
        int first = args.length > 0 ? Integer.parseInt(args[0]) : 0, count = args.length > 1 ? Integer.parseInt(args[1])
                                                                                             : 40;
        for (int seed = first; seed < first + count; seed++) {
            int chosen = seed;
            String name = "Seed" + seed;
            MethodTypeDesc run =
                MethodTypeDesc.of(CD_long, CD_int, CD_int, CD_long, CD_double, Writer.STATE, Writer.STATE);
            Program program = new Forge()
                                  .addClass(name, "java.lang.Object",
                                            builder -> {
                                                builder.withInterfaceSymbols(type("RandomPrograms$Program"));
                                                builder.withMethodBody("run", run, ACC_PUBLIC,
                                                                       code -> new Writer(chosen, code).method());
                                            })
                                  .make(name, Program.class);
            // A few inputs leave paths that the profile has not seen, and the many then take them.
            Hot.repeat(name + " narrow", 400, () -> exercise(program, 2));
            Hot.repeat(name + " broad", 12, () -> exercise(program, 150));
        }
    }
}
