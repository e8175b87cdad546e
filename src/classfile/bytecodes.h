// The instruction set (JVMS 6), and readers for operands. The readers take code that is verified or trusted.
#pragma once

#include "classfile/class_file.h"

enum OpcodeFlag {
    OPCODE_BRANCHES = 1 << 0, // has a branch_target
    OPCODE_SWITCHES = 1 << 1,
    OPCODE_STOPS = 1 << 2, // never goes straight on to the next instruction
    OPCODE_RETURNS = 1 << 3,
    OPCODE_THROWS = 1 << 4, // may throw
    OPCODE_INVOKES = 1 << 5,
    OPCODE_VARIES = 1 << 6,   // its operands decide its stack effect: see stack_effect
    OPCODE_LOADS = 1 << 7,    // pushes a local
    OPCODE_STORES = 1 << 8,   // pops into a local
    OPCODE_SHUFFLES = 1 << 9, // rearranges slots of any kind
};

// X(NAME, mnemonic, length or 0 if it varies, slots popped, slots pushed, flags), in the order of the opcodes.
// A slot is a descriptor letter, A for a reference, R for a return address or _ for the second slot of a long or
// double; the deepest comes first. A shuffle numbers the slots that it pops.
#define BYTECODES(X)                                                                               \
    X(NOP, nop, 1, "", "", 0)                                                                      \
    X(ACONST_NULL, aconst_null, 1, "", "A", 0)                                                     \
    X(ICONST_M1, iconst_m1, 1, "", "I", 0)                                                         \
    X(ICONST_0, iconst_0, 1, "", "I", 0)                                                           \
    X(ICONST_1, iconst_1, 1, "", "I", 0)                                                           \
    X(ICONST_2, iconst_2, 1, "", "I", 0)                                                           \
    X(ICONST_3, iconst_3, 1, "", "I", 0)                                                           \
    X(ICONST_4, iconst_4, 1, "", "I", 0)                                                           \
    X(ICONST_5, iconst_5, 1, "", "I", 0)                                                           \
    X(LCONST_0, lconst_0, 1, "", "J_", 0)                                                          \
    X(LCONST_1, lconst_1, 1, "", "J_", 0)                                                          \
    X(FCONST_0, fconst_0, 1, "", "F", 0)                                                           \
    X(FCONST_1, fconst_1, 1, "", "F", 0)                                                           \
    X(FCONST_2, fconst_2, 1, "", "F", 0)                                                           \
    X(DCONST_0, dconst_0, 1, "", "D_", 0)                                                          \
    X(DCONST_1, dconst_1, 1, "", "D_", 0)                                                          \
    X(BIPUSH, bipush, 2, "", "I", 0)                                                               \
    X(SIPUSH, sipush, 3, "", "I", 0)                                                               \
    X(LDC, ldc, 2, "", "", OPCODE_VARIES | OPCODE_THROWS)                                          \
    X(LDC_W, ldc_w, 3, "", "", OPCODE_VARIES | OPCODE_THROWS)                                      \
    X(LDC2_W, ldc2_w, 3, "", "", OPCODE_VARIES | OPCODE_THROWS)                                    \
    X(ILOAD, iload, 2, "", "I", OPCODE_LOADS)                                                      \
    X(LLOAD, lload, 2, "", "J_", OPCODE_LOADS)                                                     \
    X(FLOAD, fload, 2, "", "F", OPCODE_LOADS)                                                      \
    X(DLOAD, dload, 2, "", "D_", OPCODE_LOADS)                                                     \
    X(ALOAD, aload, 2, "", "A", OPCODE_LOADS)                                                      \
    X(ILOAD_0, iload_0, 1, "", "I", OPCODE_LOADS)                                                  \
    X(ILOAD_1, iload_1, 1, "", "I", OPCODE_LOADS)                                                  \
    X(ILOAD_2, iload_2, 1, "", "I", OPCODE_LOADS)                                                  \
    X(ILOAD_3, iload_3, 1, "", "I", OPCODE_LOADS)                                                  \
    X(LLOAD_0, lload_0, 1, "", "J_", OPCODE_LOADS)                                                 \
    X(LLOAD_1, lload_1, 1, "", "J_", OPCODE_LOADS)                                                 \
    X(LLOAD_2, lload_2, 1, "", "J_", OPCODE_LOADS)                                                 \
    X(LLOAD_3, lload_3, 1, "", "J_", OPCODE_LOADS)                                                 \
    X(FLOAD_0, fload_0, 1, "", "F", OPCODE_LOADS)                                                  \
    X(FLOAD_1, fload_1, 1, "", "F", OPCODE_LOADS)                                                  \
    X(FLOAD_2, fload_2, 1, "", "F", OPCODE_LOADS)                                                  \
    X(FLOAD_3, fload_3, 1, "", "F", OPCODE_LOADS)                                                  \
    X(DLOAD_0, dload_0, 1, "", "D_", OPCODE_LOADS)                                                 \
    X(DLOAD_1, dload_1, 1, "", "D_", OPCODE_LOADS)                                                 \
    X(DLOAD_2, dload_2, 1, "", "D_", OPCODE_LOADS)                                                 \
    X(DLOAD_3, dload_3, 1, "", "D_", OPCODE_LOADS)                                                 \
    X(ALOAD_0, aload_0, 1, "", "A", OPCODE_LOADS)                                                  \
    X(ALOAD_1, aload_1, 1, "", "A", OPCODE_LOADS)                                                  \
    X(ALOAD_2, aload_2, 1, "", "A", OPCODE_LOADS)                                                  \
    X(ALOAD_3, aload_3, 1, "", "A", OPCODE_LOADS)                                                  \
    X(IALOAD, iaload, 1, "AI", "I", OPCODE_THROWS)                                                 \
    X(LALOAD, laload, 1, "AI", "J_", OPCODE_THROWS)                                                \
    X(FALOAD, faload, 1, "AI", "F", OPCODE_THROWS)                                                 \
    X(DALOAD, daload, 1, "AI", "D_", OPCODE_THROWS)                                                \
    X(AALOAD, aaload, 1, "AI", "A", OPCODE_THROWS)                                                 \
    X(BALOAD, baload, 1, "AI", "I", OPCODE_THROWS)                                                 \
    X(CALOAD, caload, 1, "AI", "I", OPCODE_THROWS)                                                 \
    X(SALOAD, saload, 1, "AI", "I", OPCODE_THROWS)                                                 \
    X(ISTORE, istore, 2, "I", "", OPCODE_STORES)                                                   \
    X(LSTORE, lstore, 2, "J_", "", OPCODE_STORES)                                                  \
    X(FSTORE, fstore, 2, "F", "", OPCODE_STORES)                                                   \
    X(DSTORE, dstore, 2, "D_", "", OPCODE_STORES)                                                  \
    X(ASTORE, astore, 2, "A", "", OPCODE_STORES)                                                   \
    X(ISTORE_0, istore_0, 1, "I", "", OPCODE_STORES)                                               \
    X(ISTORE_1, istore_1, 1, "I", "", OPCODE_STORES)                                               \
    X(ISTORE_2, istore_2, 1, "I", "", OPCODE_STORES)                                               \
    X(ISTORE_3, istore_3, 1, "I", "", OPCODE_STORES)                                               \
    X(LSTORE_0, lstore_0, 1, "J_", "", OPCODE_STORES)                                              \
    X(LSTORE_1, lstore_1, 1, "J_", "", OPCODE_STORES)                                              \
    X(LSTORE_2, lstore_2, 1, "J_", "", OPCODE_STORES)                                              \
    X(LSTORE_3, lstore_3, 1, "J_", "", OPCODE_STORES)                                              \
    X(FSTORE_0, fstore_0, 1, "F", "", OPCODE_STORES)                                               \
    X(FSTORE_1, fstore_1, 1, "F", "", OPCODE_STORES)                                               \
    X(FSTORE_2, fstore_2, 1, "F", "", OPCODE_STORES)                                               \
    X(FSTORE_3, fstore_3, 1, "F", "", OPCODE_STORES)                                               \
    X(DSTORE_0, dstore_0, 1, "D_", "", OPCODE_STORES)                                              \
    X(DSTORE_1, dstore_1, 1, "D_", "", OPCODE_STORES)                                              \
    X(DSTORE_2, dstore_2, 1, "D_", "", OPCODE_STORES)                                              \
    X(DSTORE_3, dstore_3, 1, "D_", "", OPCODE_STORES)                                              \
    X(ASTORE_0, astore_0, 1, "A", "", OPCODE_STORES)                                               \
    X(ASTORE_1, astore_1, 1, "A", "", OPCODE_STORES)                                               \
    X(ASTORE_2, astore_2, 1, "A", "", OPCODE_STORES)                                               \
    X(ASTORE_3, astore_3, 1, "A", "", OPCODE_STORES)                                               \
    X(IASTORE, iastore, 1, "AII", "", OPCODE_THROWS)                                               \
    X(LASTORE, lastore, 1, "AIJ_", "", OPCODE_THROWS)                                              \
    X(FASTORE, fastore, 1, "AIF", "", OPCODE_THROWS)                                               \
    X(DASTORE, dastore, 1, "AID_", "", OPCODE_THROWS)                                              \
    X(AASTORE, aastore, 1, "AIA", "", OPCODE_THROWS)                                               \
    X(BASTORE, bastore, 1, "AII", "", OPCODE_THROWS)                                               \
    X(CASTORE, castore, 1, "AII", "", OPCODE_THROWS)                                               \
    X(SASTORE, sastore, 1, "AII", "", OPCODE_THROWS)                                               \
    X(POP, pop, 1, "0", "", OPCODE_SHUFFLES)                                                       \
    X(POP2, pop2, 1, "01", "", OPCODE_SHUFFLES)                                                    \
    X(DUP, dup, 1, "0", "00", OPCODE_SHUFFLES)                                                     \
    X(DUP_X1, dup_x1, 1, "01", "101", OPCODE_SHUFFLES)                                             \
    X(DUP_X2, dup_x2, 1, "012", "2012", OPCODE_SHUFFLES)                                           \
    X(DUP2, dup2, 1, "01", "0101", OPCODE_SHUFFLES)                                                \
    X(DUP2_X1, dup2_x1, 1, "012", "12012", OPCODE_SHUFFLES)                                        \
    X(DUP2_X2, dup2_x2, 1, "0123", "230123", OPCODE_SHUFFLES)                                      \
    X(SWAP, swap, 1, "01", "10", OPCODE_SHUFFLES)                                                  \
    X(IADD, iadd, 1, "II", "I", 0)                                                                 \
    X(LADD, ladd, 1, "J_J_", "J_", 0)                                                              \
    X(FADD, fadd, 1, "FF", "F", 0)                                                                 \
    X(DADD, dadd, 1, "D_D_", "D_", 0)                                                              \
    X(ISUB, isub, 1, "II", "I", 0)                                                                 \
    X(LSUB, lsub, 1, "J_J_", "J_", 0)                                                              \
    X(FSUB, fsub, 1, "FF", "F", 0)                                                                 \
    X(DSUB, dsub, 1, "D_D_", "D_", 0)                                                              \
    X(IMUL, imul, 1, "II", "I", 0)                                                                 \
    X(LMUL, lmul, 1, "J_J_", "J_", 0)                                                              \
    X(FMUL, fmul, 1, "FF", "F", 0)                                                                 \
    X(DMUL, dmul, 1, "D_D_", "D_", 0)                                                              \
    X(IDIV, idiv, 1, "II", "I", OPCODE_THROWS)                                                     \
    X(LDIV, ldiv, 1, "J_J_", "J_", OPCODE_THROWS)                                                  \
    X(FDIV, fdiv, 1, "FF", "F", 0)                                                                 \
    X(DDIV, ddiv, 1, "D_D_", "D_", 0)                                                              \
    X(IREM, irem, 1, "II", "I", OPCODE_THROWS)                                                     \
    X(LREM, lrem, 1, "J_J_", "J_", OPCODE_THROWS)                                                  \
    X(FREM, frem, 1, "FF", "F", 0)                                                                 \
    X(DREM, drem, 1, "D_D_", "D_", 0)                                                              \
    X(INEG, ineg, 1, "I", "I", 0)                                                                  \
    X(LNEG, lneg, 1, "J_", "J_", 0)                                                                \
    X(FNEG, fneg, 1, "F", "F", 0)                                                                  \
    X(DNEG, dneg, 1, "D_", "D_", 0)                                                                \
    X(ISHL, ishl, 1, "II", "I", 0)                                                                 \
    X(LSHL, lshl, 1, "J_I", "J_", 0)                                                               \
    X(ISHR, ishr, 1, "II", "I", 0)                                                                 \
    X(LSHR, lshr, 1, "J_I", "J_", 0)                                                               \
    X(IUSHR, iushr, 1, "II", "I", 0)                                                               \
    X(LUSHR, lushr, 1, "J_I", "J_", 0)                                                             \
    X(IAND, iand, 1, "II", "I", 0)                                                                 \
    X(LAND, land, 1, "J_J_", "J_", 0)                                                              \
    X(IOR, ior, 1, "II", "I", 0)                                                                   \
    X(LOR, lor, 1, "J_J_", "J_", 0)                                                                \
    X(IXOR, ixor, 1, "II", "I", 0)                                                                 \
    X(LXOR, lxor, 1, "J_J_", "J_", 0)                                                              \
    X(IINC, iinc, 3, "", "", 0)                                                                    \
    X(I2L, i2l, 1, "I", "J_", 0)                                                                   \
    X(I2F, i2f, 1, "I", "F", 0)                                                                    \
    X(I2D, i2d, 1, "I", "D_", 0)                                                                   \
    X(L2I, l2i, 1, "J_", "I", 0)                                                                   \
    X(L2F, l2f, 1, "J_", "F", 0)                                                                   \
    X(L2D, l2d, 1, "J_", "D_", 0)                                                                  \
    X(F2I, f2i, 1, "F", "I", 0)                                                                    \
    X(F2L, f2l, 1, "F", "J_", 0)                                                                   \
    X(F2D, f2d, 1, "F", "D_", 0)                                                                   \
    X(D2I, d2i, 1, "D_", "I", 0)                                                                   \
    X(D2L, d2l, 1, "D_", "J_", 0)                                                                  \
    X(D2F, d2f, 1, "D_", "F", 0)                                                                   \
    X(I2B, i2b, 1, "I", "I", 0)                                                                    \
    X(I2C, i2c, 1, "I", "I", 0)                                                                    \
    X(I2S, i2s, 1, "I", "I", 0)                                                                    \
    X(LCMP, lcmp, 1, "J_J_", "I", 0)                                                               \
    X(FCMPL, fcmpl, 1, "FF", "I", 0)                                                               \
    X(FCMPG, fcmpg, 1, "FF", "I", 0)                                                               \
    X(DCMPL, dcmpl, 1, "D_D_", "I", 0)                                                             \
    X(DCMPG, dcmpg, 1, "D_D_", "I", 0)                                                             \
    X(IFEQ, ifeq, 3, "I", "", OPCODE_BRANCHES)                                                     \
    X(IFNE, ifne, 3, "I", "", OPCODE_BRANCHES)                                                     \
    X(IFLT, iflt, 3, "I", "", OPCODE_BRANCHES)                                                     \
    X(IFGE, ifge, 3, "I", "", OPCODE_BRANCHES)                                                     \
    X(IFGT, ifgt, 3, "I", "", OPCODE_BRANCHES)                                                     \
    X(IFLE, ifle, 3, "I", "", OPCODE_BRANCHES)                                                     \
    X(IF_ICMPEQ, if_icmpeq, 3, "II", "", OPCODE_BRANCHES)                                          \
    X(IF_ICMPNE, if_icmpne, 3, "II", "", OPCODE_BRANCHES)                                          \
    X(IF_ICMPLT, if_icmplt, 3, "II", "", OPCODE_BRANCHES)                                          \
    X(IF_ICMPGE, if_icmpge, 3, "II", "", OPCODE_BRANCHES)                                          \
    X(IF_ICMPGT, if_icmpgt, 3, "II", "", OPCODE_BRANCHES)                                          \
    X(IF_ICMPLE, if_icmple, 3, "II", "", OPCODE_BRANCHES)                                          \
    X(IF_ACMPEQ, if_acmpeq, 3, "AA", "", OPCODE_BRANCHES)                                          \
    X(IF_ACMPNE, if_acmpne, 3, "AA", "", OPCODE_BRANCHES)                                          \
    X(GOTO, goto, 3, "", "", OPCODE_BRANCHES | OPCODE_STOPS)                                       \
    X(JSR, jsr, 3, "", "R", OPCODE_BRANCHES | OPCODE_STOPS)                                        \
    X(RET, ret, 2, "", "", OPCODE_STOPS)                                                           \
    X(TABLESWITCH, tableswitch, 0, "I", "", OPCODE_SWITCHES | OPCODE_STOPS)                        \
    X(LOOKUPSWITCH, lookupswitch, 0, "I", "", OPCODE_SWITCHES | OPCODE_STOPS)                      \
    X(IRETURN, ireturn, 1, "I", "", OPCODE_RETURNS | OPCODE_STOPS | OPCODE_THROWS)                 \
    X(LRETURN, lreturn, 1, "J_", "", OPCODE_RETURNS | OPCODE_STOPS | OPCODE_THROWS)                \
    X(FRETURN, freturn, 1, "F", "", OPCODE_RETURNS | OPCODE_STOPS | OPCODE_THROWS)                 \
    X(DRETURN, dreturn, 1, "D_", "", OPCODE_RETURNS | OPCODE_STOPS | OPCODE_THROWS)                \
    X(ARETURN, areturn, 1, "A", "", OPCODE_RETURNS | OPCODE_STOPS | OPCODE_THROWS)                 \
    X(RETURN, return, 1, "", "", OPCODE_RETURNS | OPCODE_STOPS | OPCODE_THROWS)                    \
    X(GETSTATIC, getstatic, 3, "", "", OPCODE_VARIES | OPCODE_THROWS)                              \
    X(PUTSTATIC, putstatic, 3, "", "", OPCODE_VARIES | OPCODE_THROWS)                              \
    X(GETFIELD, getfield, 3, "", "", OPCODE_VARIES | OPCODE_THROWS)                                \
    X(PUTFIELD, putfield, 3, "", "", OPCODE_VARIES | OPCODE_THROWS)                                \
    X(INVOKEVIRTUAL, invokevirtual, 3, "", "", OPCODE_INVOKES | OPCODE_VARIES | OPCODE_THROWS)     \
    X(INVOKESPECIAL, invokespecial, 3, "", "", OPCODE_INVOKES | OPCODE_VARIES | OPCODE_THROWS)     \
    X(INVOKESTATIC, invokestatic, 3, "", "", OPCODE_INVOKES | OPCODE_VARIES | OPCODE_THROWS)       \
    X(INVOKEINTERFACE, invokeinterface, 5, "", "", OPCODE_INVOKES | OPCODE_VARIES | OPCODE_THROWS) \
    X(INVOKEDYNAMIC, invokedynamic, 5, "", "", OPCODE_INVOKES | OPCODE_VARIES | OPCODE_THROWS)     \
    X(NEW, new, 3, "", "A", OPCODE_THROWS)                                                         \
    X(NEWARRAY, newarray, 2, "I", "A", OPCODE_THROWS)                                              \
    X(ANEWARRAY, anewarray, 3, "I", "A", OPCODE_THROWS)                                            \
    X(ARRAYLENGTH, arraylength, 1, "A", "I", OPCODE_THROWS)                                        \
    X(ATHROW, athrow, 1, "A", "", OPCODE_STOPS | OPCODE_THROWS)                                    \
    X(CHECKCAST, checkcast, 3, "A", "A", OPCODE_THROWS)                                            \
    X(INSTANCEOF, instanceof, 3, "A", "I", OPCODE_THROWS)                                          \
    X(MONITORENTER, monitorenter, 1, "A", "", OPCODE_THROWS)                                       \
    X(MONITOREXIT, monitorexit, 1, "A", "", OPCODE_THROWS)                                         \
    X(WIDE, wide, 0, "", "", 0)                                                                    \
    X(MULTIANEWARRAY, multianewarray, 4, "", "", OPCODE_VARIES | OPCODE_THROWS)                    \
    X(IFNULL, ifnull, 3, "A", "", OPCODE_BRANCHES)                                                 \
    X(IFNONNULL, ifnonnull, 3, "A", "", OPCODE_BRANCHES)                                           \
    X(GOTO_W, goto_w, 5, "", "", OPCODE_BRANCHES | OPCODE_STOPS)                                   \
    X(JSR_W, jsr_w, 5, "", "R", OPCODE_BRANCHES | OPCODE_STOPS)

typedef enum Opcode {
#define X(name, mnemonic, length, popped, pushed, flags) OP_##name,
    BYTECODES(X)
#undef X
        OPCODE_COUNT
} Opcode;
_Static_assert(OP_IADD == 0x60 && OP_JSR_W == 0xc9, "the table is in the order of the opcodes");

typedef struct OpcodeInfo {
    uint16_t flags; // OpcodeFlag
    uint8_t length;
    uint8_t pops : 4;
    uint8_t pushes : 4;
    char popped[5];
    char pushed[7];
} OpcodeInfo;
extern const OpcodeInfo opcode_info[256]; // all zero from OPCODE_COUNT on

const char *opcode_name(Opcode opcode);
static inline bool opcode_has(Opcode opcode, unsigned flags) { return opcode_info[opcode].flags & flags; }

// From a letter of `popped` or `pushed`.
static inline Kind kind_from_slot_letter(char letter) {
    return letter == 'A' ? KIND_REFERENCE : letter == 'R' ? KIND_RETURN_ADDRESS : kind_from_letter(letter);
}

unsigned bytecode_varying_length(const uint8_t *code, unsigned bci);
// Of an array load or store. Those of bytes serve booleans too.
static inline Kind opcode_element_kind(Opcode opcode) {
    static const Kind KINDS[] = {KIND_INT,       KIND_LONG, KIND_FLOAT, KIND_DOUBLE,
                                 KIND_REFERENCE, KIND_BYTE, KIND_CHAR,  KIND_SHORT};
    return KINDS[opcode - (opcode >= OP_IASTORE ? OP_IASTORE : OP_IALOAD)];
}

static inline unsigned bytecode_length(const uint8_t *code, unsigned bci) {
    unsigned length = opcode_info[code[bci]].length;
    return LIKELY(length) ? length : bytecode_varying_length(code, bci);
}

// The opcode that `wide` modifies, or the opcode itself.
static inline Opcode bytecode_opcode(const uint8_t *code, unsigned bci) {
    return (Opcode)(code[bci] == OP_WIDE ? code[bci + 1] : code[bci]);
}

// The constant that an instruction names.
static inline unsigned bytecode_constant(const uint8_t *code, unsigned bci) {
    return code[bci] == OP_LDC ? code[bci + 1] : read_u2(code + bci + 1);
}

// The local of any form of load, store, iinc or ret.
static inline unsigned bytecode_local(const uint8_t *code, unsigned bci) {
    unsigned opcode = code[bci];
    if (opcode >= OP_ILOAD_0 && opcode <= OP_ALOAD_3) return (opcode - OP_ILOAD_0) % 4;
    if (opcode >= OP_ISTORE_0 && opcode <= OP_ASTORE_3) return (opcode - OP_ISTORE_0) % 4;
    return opcode == OP_WIDE ? read_u2(code + bci + 2) : code[bci + 1];
}

// What either form of iinc adds.
static inline int32_t bytecode_increment(const uint8_t *code, unsigned bci) {
    return code[bci] == OP_WIDE ? (int16_t)read_u2(code + bci + 4) : (int8_t)code[bci + 2];
}

static inline unsigned branch_target(const uint8_t *code, unsigned bci) {
    return bci + (code[bci] >= OP_GOTO_W ? read_u4(code + bci + 1) : (unsigned)(int16_t)read_u2(code + bci + 1));
}

// Either switch. Its cases are in ascending order of key.
typedef struct Switch {
    const uint8_t *cases;
    unsigned bci;
    unsigned count;
    unsigned default_target;
    int32_t low; // tableswitch only
    bool is_table;
} Switch;

Switch switch_at(const uint8_t *code, unsigned bci);
static inline int32_t switch_key(const Switch *table, unsigned position) {
    return (int32_t)(table->is_table ? (uint32_t)table->low + position : read_u4(table->cases + 8 * position));
}
static inline unsigned switch_target(const Switch *table, unsigned position) {
    return table->bci + read_u4(table->cases + (table->is_table ? 4 * position : 8 * position + 4));
}

// Where an instruction may jump: a branch's target, or a switch's default and then its cases. Not ret, which names no
// place.
typedef struct Jumps {
    unsigned count;
    Switch table; // a branch is a switch without cases
} Jumps;

static inline Jumps jumps_at(const uint8_t *code, unsigned bci) {
    if (opcode_has(code[bci], OPCODE_BRANCHES)) return (Jumps){1, {.default_target = branch_target(code, bci)}};
    if (!opcode_has(code[bci], OPCODE_SWITCHES)) return (Jumps){0};
    Switch table = switch_at(code, bci);
    return (Jumps){table.count + 1, table};
}
static inline unsigned jump_target(const Jumps *jumps, unsigned position) {
    return position ? switch_target(&jumps->table, position - 1) : jumps->table.default_target;
}

static inline bool opcode_is_jsr(Opcode opcode) { return opcode == OP_JSR || opcode == OP_JSR_W; }

typedef struct StackEffect {
    uint16_t pops; // slots, a receiver included
    uint8_t pushes;
    Kind result; // the stack kind of what is pushed; KIND_VOID for nothing, KIND_NONE for a shuffle
} StackEffect;
StackEffect stack_effect(const MethodBody *body, unsigned bci);
