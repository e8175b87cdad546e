// The instructions that selection makes for x86-64 and emission encodes. Each has its result apart from its sources,
// and the emitter adds a move where the machine wants them in one register. The flags never live from one to the next.
#pragma once

#include "opt/lir.h"
#include "runtime/installation.h"
#include "x64/sequences.h"

// X(NAME, whether a null check may wait until after it). A comment lists the sources. A test is two sources, and
// `test`, `test_width` and `condition`.
#define MACHINE_OPCODES(X)                                                                    \
    X(NOTHING, false)                                                                         \
    X(LOAD, true)              /* source, of the Kind `variant`, in its stored form */        \
    X(ZERO_EXTEND, true)       /* source, of the Width `variant` */                           \
    X(SIGN_EXTEND, true)       /* likewise */                                                 \
    X(LOAD_FLOAT, true)        /* address */                                                  \
    X(CLASS_INDEX, true)       /* the address of an object */                                 \
    X(ADDRESS, true)           /* address */                                                  \
    X(DECODE, true)            /* stored reference */                                         \
    X(ENCODE, true)            /* reference */                                                \
    X(ARITHMETIC, true)        /* left, right; `variant` is the Arithmetic */                 \
    X(MULTIPLY, true)          /* left, right */                                              \
    X(NEGATE, true)            /* source */                                                   \
    X(MULTIPLY_HIGH, true)     /* left, right; `variant` is the Unary */                      \
    X(DIVIDE, false)           /* dividend, divisor; `variant` is the Division */             \
    X(SHIFT, true)             /* source, count; `variant` is the Shift */                    \
    X(BIT_COUNT, true)         /* source; `variant` is the BitCount */                        \
    X(MOVE_BITS, true)         /* source, mask; `variant` says whether it compresses */       \
    X(BYTE_SWAP, true)         /* source */                                                   \
    X(FLOAT_BINARY, true)      /* left, right; `variant` is the FloatArithmetic */            \
    X(FLOAT_UNARY, true)       /* source; likewise */                                         \
    X(FLOAT_ROUND, true)       /* source; `variant` is the Rounding */                        \
    X(MULTIPLY_ADD, true)      /* sum, left, right */                                         \
    X(INTEGER_TO_FLOAT, true)  /* source, of the Width `variant` */                           \
    X(FLOAT_TO_INTEGER, true)  /* likewise */                                                 \
    X(BITS_TO_FLOAT, true)     /* source */                                                   \
    X(FLOAT_TO_BITS, true)     /* source */                                                   \
    X(FROM_HALF, true)         /* source, of `width` */                                       \
    X(TO_HALF, true)           /* source; both are in floating registers */                   \
    X(TABLE_ENTRY, true)       /* index */                                                    \
    X(SET, true)               /* a test */                                                   \
    X(SELECT, true)            /* a test, the value if it holds, the value if not */          \
    X(STORE, false)            /* address, value */                                           \
    X(STORE_FLOAT, false)      /* address, value */                                           \
    X(UPDATE, false)           /* address, right; `variant` is the Arithmetic */              \
    X(STORE_BARRIER, false)    /* address */                                                  \
    X(EXCHANGE, false)         /* address, value */                                           \
    X(FETCH_ADD, false)        /* address, value */                                           \
    X(COMPARE_EXCHANGE, false) /* address, value, expected value */                           \
    X(VECTOR, false)           /* see VectorOperands; `variant` is the MaskSource */          \
    X(BYTES_EQUAL, false)      /* two arrays and a size: leaf_few_bytes_equal */              \
    X(FENCE, false)                                                                           \
    X(PAUSE, false)                                                                           \
    X(NEW_INSTANCE, false) /* class */                                                        \
    X(NEW_ARRAY, false)    /* class, length */                                                \
    X(NEW_GROUP, false)    /* the class and length of an array that is as large */            \
    X(LOCK, false)         /* object */                                                       \
    X(UNLOCK, false)       /* object */                                                       \
    X(POLL, false)                                                                            \
    X(CALL, false)         /* the calls have no sources, only uses that know their targets */ \
    X(CALL_RUNTIME, false) /* `variant` is the RuntimeCall */                                 \
    X(CALL_LEAF, false)                                                                       \
    X(GUARD, false)  /* a test */                                                             \
    X(JUMP, false)   /* to the first successor */                                             \
    X(BRANCH, false) /* a test */                                                             \
    X(SWITCH, false) /* index */                                                              \
    X(RETURN, false) /* as a call */                                                          \
    X(UNWIND, false) /* as a call */                                                          \
    X(DEOPTIMIZE, false)                                                                      \
    X(UNREACHABLE, false)

typedef enum __attribute__((packed)) MachineOpcode {
#define X(name, pure) MACHINE_##name,
    MACHINE_OPCODES(X)
#undef X
} MachineOpcode;

typedef enum Division { DIVIDE_UNSIGNED, DIVIDE_SIGNED, DIVIDE_ANY } Division; // the last may be by -1

typedef enum __attribute__((packed)) Test {
    TEST_COMPARE,
    TEST_BITS,
    TEST_HEADER, // of a guard: the upper half of a header, that of a new object, and the index of its class
    TEST_SUM,    // these two compute it in a temporary
    TEST_PRODUCT,
    TEST_FLOAT,
    TEST_FLOAT_EQUALITY, // IF_EQUAL fails, and IF_NOT_EQUAL holds, when the parity flag is set
} Test;

typedef enum __attribute__((packed)) SourceForm { SOURCE_USE, SOURCE_IMMEDIATE, SOURCE_ADDRESS } SourceForm;

// What a base or an index may be besides the number of a use.
enum { NO_USE = -1, BASE_THREAD = -2, BASE_FRAME = -3, BASE_LOWER_FRAME = -4 };

typedef struct Source {
    SourceForm form;
    int8_t base; // also the use of SOURCE_USE
    int8_t index;
    uint8_t scale;
    Immediate value; // or the displacement
} Source;

enum { MAXIMUM_SOURCES = 4, MAXIMUM_PLAIN_USES = 5 };

typedef struct MachineInstruction {
    Instruction base;
    MachineOpcode opcode;
    Test test;
    uint8_t width;      // Width
    uint8_t test_width; // Width
    uint8_t condition;  // Condition
    uint8_t source_count;
    uint8_t barriers; // a set of Barrier, which come before its access
    bool is_weak;     // a load of what may be a referent
    uint16_t variant;
    union {
        Source sources[MAXIMUM_SOURCES];
        uint16_t *targets; // by use: a register, or REGISTER_COUNT plus a slot of Thread.arguments
    };
} MachineInstruction;

void x64_select(Lir *lir);
bool x64_emit(Lir *lir, CompiledMethod *compiled); // false if the method is too large
