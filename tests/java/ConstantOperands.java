import static java.lang.classfile.ClassFile.ACC_PUBLIC;
import static support.Forge.signature;
import static support.Forge.type;
import static support.Hot.mix;

import java.lang.classfile.CodeBuilder;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.OperatorInstruction;
import java.lang.constant.ConstantDesc;
import java.util.function.LongUnaryOperator;
import support.Edges;
import support.Forge;
import support.Hot;

/** Each integer operation with each kind of constant, which a compiler turns into shifts and multiplications. */
public class ConstantOperands {
    static final long[] CONSTANTS = {0,
                                     1,
                                     -1,
                                     2,
                                     -2,
                                     3,
                                     5,
                                     7,
                                     -7,
                                     9,
                                     10,
                                     16,
                                     31,
                                     32,
                                     63,
                                     64,
                                     127,
                                     128,
                                     255,
                                     641,
                                     1000,
                                     65535,
                                     1_000_000_007,
                                     1 << 30,
                                     Integer.MAX_VALUE,
                                     Integer.MIN_VALUE,
                                     1L << 31,
                                     0xffffffffL,
                                     1L << 32,
                                     10_000_000_019L,
                                     Long.MAX_VALUE,
                                     Long.MIN_VALUE};
    static final String[] OPERATIONS = {"ADD", "SUB", "MUL", "DIV", "REM", "AND", "OR", "XOR", "SHL", "SHR", "USHR"};

    /** Folds in {@code x op constant}, {@code constant op x} and {@code (x op constant) op constant}. */
    static void emit(CodeBuilder code, boolean wide, String operation, long constant) {
        boolean shift = operation.contains("SH"), divides = operation.equals("DIV") || operation.equals("REM");
        if (divides && (wide ? constant : (int)constant) == 0) return;
        var instruction = OperatorInstruction.of(Opcode.valueOf((wide ? "L" : "I") + operation));
        for (int form = 0; form < (divides ? 2 : 3); form++) {
            code.loadConstant(0x9E3779B97F4A7C15L).lmul();
            if (form == 2) {
                code.loadConstant(wide ? (ConstantDesc)constant : (ConstantDesc)(int)constant).lload(1);
                if (shift || !wide) code.l2i();
                code.with(instruction);
            } else {
                code.lload(1);
                if (!wide) code.l2i();
                for (int i = 0; i <= form; i++)
                    code.loadConstant(wide && !shift ? (ConstantDesc)constant : (ConstantDesc)(int)constant)
                        .with(instruction);
            }
            if (!wide) code.i2l();
            code.ladd();
        }
    }

    public static void main(String[] args) throws Throwable {
        Forge forge = new Forge();
        for (String operation : OPERATIONS) {
            for (boolean wide : new boolean[] {false, true}) {
                String name = (wide ? "Long" : "Int") + operation;
                forge.addClass(name, "java.lang.Object", builder -> {
                    builder.withInterfaceSymbols(type(LongUnaryOperator.class.getName()));
                    builder.withMethodBody("applyAsLong", signature("(J)J"), ACC_PUBLIC, code -> {
                        code.lconst_1();
                        for (long constant : CONSTANTS) emit(code, wide, operation, constant);
                        code.lreturn();
                    });
                });
                LongUnaryOperator operator = forge.make(name, LongUnaryOperator.class);
                Hot.repeat(name, 200, () -> {
                    long digest = 0;
                    for (long x : Edges.LONGS)
                        digest = mix(mix(digest, operator.applyAsLong(x)), operator.applyAsLong(x * 641 - 1));
                    return digest;
                });
            }
        }
    }
}
