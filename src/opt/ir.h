// The optimiser's program form: SSA on a control-flow graph, in one arena.
//
// Between passes, and for the back end:
// - `Graph.blocks` holds the reachable blocks in reverse postorder, and the blocks of a loop are adjacent.
// - The graph is reducible. A loop header has two predecessors: first its entry, then its back edge.
// - No edge is critical: each successor of a block that has several has one predecessor and no phi.
// - A block is its phis, then its other nodes in the order in which they run, then one terminator.
// - Constants, virtual objects and bundles of locals are in no block. No input is null, and any other dominates its
// use.
//
// A value is an int, a long, a float, a double, a vector or a reference. A reference is a whole address and never
// points inside an object. The address of metadata is an int, being a LowPointer. Arithmetic is Java's, and takes the
// node's kind.
#pragma once

#include "base/text.h"
#include "base/vector.h"
#include "code/profile.h"
#include "code/stubs.h"

typedef struct Node Node;
typedef struct Block Block;

enum OperationFlag {
    IS_CONSTANT = 1 << 0,
    IS_PURE = 1 << 1, // its value depends on its inputs alone
    IS_COMMUTATIVE = 1 << 2,
    IS_REMOVABLE = 1 << 3, // not pure, yet pointless if its value is unused
    IS_TERMINATOR = 1 << 4,
    IS_SAFEPOINT = 1 << 5,  // may stop, throw, or find its code invalidated; it has a state
    IS_ORDERING = 1 << 6,   // any memory may have changed after it
    IS_HIGH_LEVEL = 1 << 7, // the pass `lower` replaces it, so the back end never sees it
};

// X(NAME, flags). A comment lists the inputs, and names members of Node in backquotes.
// clang-format off
#define OPERATIONS(X) \
    X(CONSTANT, IS_CONSTANT) /* `bits`; an int is sign-extended, a float is not, and a reference is null */ \
    X(OBJECT, IS_CONSTANT)   /* the reference in the root slot `object` */ \
    X(CLASS, IS_CONSTANT)    /* the address of `class` */ \
    X(METHOD, IS_CONSTANT)   /* the address of `method` */ \
    X(VIRTUAL, 0)            /* in states only: an object that was not allocated; see VirtualObject */ \
    X(LOCALS, 0)             /* in states only: the live parts of a `bundle`; see opt/locals.h */ \
    X(PARAMETER, IS_REMOVABLE) /* argument `slot` or, at a loop entry, that of the lower frame; first in the entry block */ \
    X(PHI, IS_REMOVABLE)     /* one input for each predecessor */ \
    \
    /* A constant operand of a commutative operation or of a comparison is the second. */ \
    X(ADD, IS_PURE | IS_COMMUTATIVE) \
    X(SUBTRACT, IS_PURE) \
    X(MULTIPLY, IS_PURE | IS_COMMUTATIVE) \
    X(DIVIDE, IS_PURE)    /* an integer divisor is not 0, but may be -1 as far as its type allows */ \
    X(REMAINDER, IS_PURE) /* likewise; only of integers once lowered */ \
    X(NEGATE, IS_PURE) \
    X(MULTIPLY_HIGH, IS_PURE | IS_COMMUTATIVE) /* longs only */ \
    X(MULTIPLY_HIGH_UNSIGNED, IS_PURE | IS_COMMUTATIVE) \
    X(DIVIDE_UNSIGNED, IS_PURE) /* the divisor is not 0 */ \
    X(REMAINDER_UNSIGNED, IS_PURE) \
    X(AND, IS_PURE | IS_COMMUTATIVE) \
    X(OR, IS_PURE | IS_COMMUTATIVE) \
    X(XOR, IS_PURE | IS_COMMUTATIVE) \
    X(SHIFT_LEFT, IS_PURE) /* value, int count, which is taken modulo the width */ \
    X(SHIFT_RIGHT, IS_PURE) \
    X(SHIFT_RIGHT_UNSIGNED, IS_PURE) \
    X(ROTATE_RIGHT, IS_PURE) \
    X(LEADING_ZEROS, IS_PURE) /* these three give an int, from an int or a long */ \
    X(TRAILING_ZEROS, IS_PURE) \
    X(BIT_COUNT, IS_PURE) \
    X(REVERSE_BYTES, IS_PURE) \
    X(COMPRESS_BITS, IS_PURE) /* long, mask: as Long.compress and Long.expand; only where machine_supports says so */ \
    X(EXPAND_BITS, IS_PURE) \
    X(ABSOLUTE, IS_PURE) /* from here to the fused multiply-add: floats and doubles only */ \
    X(SQUARE_ROOT, IS_PURE) \
    X(FLOOR, IS_PURE) \
    X(CEILING, IS_PURE) \
    X(ROUND_TO_EVEN, IS_PURE) \
    X(FUSED_MULTIPLY_ADD, IS_PURE) /* a * b + c; only where machine_supports says so */ \
    X(CONVERT, IS_PURE)     /* from the input's kind to the node's, as i2l, d2i and the rest do */ \
    X(ZERO_EXTEND, IS_PURE) /* int to long */ \
    X(NARROW, IS_PURE)      /* int to int, through `narrow_kind`: byte, short or char */ \
    X(REINTERPRET, IS_PURE) /* the same bits: between int and float, or long and double */ \
    X(FROM_HALF, IS_PURE)   /* a float, from the binary16 in the low bits of an int; only where machine_supports says so */ \
    X(TO_HALF, IS_PURE)     /* the other way; the high bits are anything */ \
    X(TABLE_ENTRY, IS_REMOVABLE) /* an index that is within `constants` */ \
    X(SELECT, IS_PURE)      /* a, b, x, y: x if a `relation` b, and y if not; any kinds */ \
    X(CLASS_OF, IS_PURE)    /* the address of the class of an object that is not null */ \
    X(MIRROR_OF, IS_PURE)   /* the java.lang.Class of the class at an address */ \
    X(ADDRESS_HINT, IS_PURE) /* a long: where an object was at some time, which may decide only what is faster */ \
    X(MINIMUM, IS_PURE | IS_COMMUTATIVE | IS_HIGH_LEVEL) /* as Math.min */ \
    X(MAXIMUM, IS_PURE | IS_COMMUTATIVE | IS_HIGH_LEVEL) \
    X(COMPARE, IS_PURE | IS_HIGH_LEVEL)    /* -1, 0 or 1; `bits` is the result for NaN */ \
    X(LENGTH, IS_PURE | IS_HIGH_LEVEL)     /* of an array that is not null */ \
    X(IS_SUBTYPE, IS_PURE | IS_HIGH_LEVEL) /* class, superclass: 0 or 1 */ \
    \
    /* These begin with a base and an index; see Access. Storing a reference includes the collector's barrier. */ \
    X(LOAD, IS_REMOVABLE) \
    X(STORE, 0)                      /* value, cut to the size of the access */ \
    X(EXCHANGE, IS_ORDERING)         /* value. The three atomics take an int, a long or a reference, */ \
    X(FETCH_ADD, IS_ORDERING)        /* value. give what was there before, and are full fences. */ \
    X(COMPARE_EXCHANGE, IS_ORDERING) /* value, expected value */ \
    X(THREAD_FIELD, IS_REMOVABLE)    /* the reference at `offset` in the Thread; any call may change it */ \
    X(FENCE, IS_ORDERING)            /* `fence` */ \
    X(SPIN_WAIT, IS_ORDERING) \
    \
    /* See opt/vector.h. An access has a base, an index, a value if it stores, and perhaps a mask. */ \
    X(VECTOR, IS_PURE) /* the instruction `vector` */ \
    X(VECTOR_LOAD, IS_REMOVABLE) \
    X(VECTOR_STORE, 0) \
    X(VECTOR_GATHER, IS_REMOVABLE) /* the index is a vector of ints */ \
    X(VECTOR_BOX, IS_SAFEPOINT | IS_REMOVABLE | IS_HIGH_LEVEL) /* vector, class: an object of the Vector API */ \
    X(VECTOR_VIEW, IS_REMOVABLE | IS_HIGH_LEVEL)               /* vector, class, and an object that holds the vector */ \
    X(VECTOR_UNBOX, IS_PURE | IS_HIGH_LEVEL)                   /* object, its class */ \
    \
    X(KEEP_ALIVE, 0) /* a use of its input, in any location, and no code */ \
    \
    /* An object is zeroed and young. A negative length throws. A lock's object is not null. */ \
    X(NEW_INSTANCE, IS_SAFEPOINT | IS_REMOVABLE) /* the address of an initialised class; mostly a constant */ \
    X(NEW_ARRAY, IS_SAFEPOINT)                   /* the address of the array class, of references unless it is a constant; length */ \
    X(NEW_GROUP, IS_SAFEPOINT) /* the class int[]: makes all of `group`, and gives its first */ \
    X(GROUP_MEMBER, IS_REMOVABLE) /* the object at `offset` from a NEW_GROUP, with no safepoint since */ \
    X(NEW_FAILURE, IS_SAFEPOINT | IS_REMOVABLE) /* a RuntimeCall, a class, its arguments: the exception that it would throw */ \
    X(LOCK, IS_SAFEPOINT | IS_ORDERING) \
    X(UNLOCK, IS_SAFEPOINT | IS_ORDERING) \
    X(POLL, IS_SAFEPOINT) \
    X(CALL, IS_SAFEPOINT | IS_ORDERING)         /* the address of the Method, then one input for each argument; `method` is the resolved one */ \
    X(CALL_RUNTIME, IS_SAFEPOINT | IS_ORDERING) /* the arguments of `runtime_call`; for NEW_MULTI_ARRAY, class and lengths */ \
    X(CALL_LEAF, 0) /* for the C `function`: floating values if it gives one, and else up to six ints, longs or references */ \
    /* Without a function: its address, and one or two vectors, from which it makes another. */ \
    X(CAUGHT, 0)    /* the exception; first in the second successor of a CATCH */ \
    X(GUARD, 0)     /* a, b: deoptimises to its state, for `trap`, unless a `relation` b */ \
    X(CHECKPOINT, IS_HIGH_LEVEL) /* lends its state to guards and allocations that passes put here */ \
    \
    X(JUMP, IS_TERMINATOR) \
    X(BRANCH, IS_TERMINATOR) /* a, b: to the first successor if a `relation` b, and to the second if not */ \
    X(SWITCH, IS_TERMINATOR) /* an index that is within `table` */ \
    X(CATCH, IS_TERMINATOR)  /* directly follows a CALL or CALL_RUNTIME: first successor if it returns, second if it throws */ \
    X(RETURN, IS_TERMINATOR) /* the result, if there is one. This and UNWIND leave locks as they are. */ \
    X(UNWIND, IS_TERMINATOR) /* pops the frame and throws its input, which is not null, at the caller */ \
    X(DEOPTIMIZE, IS_TERMINATOR) /* to its state, for `trap` */ \
    X(UNREACHABLE, IS_TERMINATOR)
// clang-format on

typedef enum __attribute__((packed)) Operation {
#define X(name, flags) IR_##name,
    OPERATIONS(X)
#undef X
        OPERATION_COUNT
} Operation;

extern const uint8_t operation_flags[OPERATION_COUNT];
const char *operation_name(Operation operation);

// The outcomes of a comparison for which a relation holds. References have only WHEN_EQUAL and WHEN_NOT_EQUAL. Integers
// are compared as unsigned with WHEN_UNSIGNED, which never goes with those two. The same bit makes a relation of floats
// or doubles hold when one is NaN, so their != is WHEN_NOT_EQUAL | WHEN_UNORDERED.
typedef enum __attribute__((packed)) Relation {
    WHEN_LESS = 1,
    WHEN_EQUAL = 2,
    WHEN_GREATER = 4,
    WHEN_LESS_OR_EQUAL = WHEN_LESS | WHEN_EQUAL,
    WHEN_NOT_EQUAL = WHEN_LESS | WHEN_GREATER,
    WHEN_GREATER_OR_EQUAL = WHEN_GREATER | WHEN_EQUAL,
    WHEN_ORDERED = WHEN_LESS | WHEN_EQUAL | WHEN_GREATER,
    WHEN_UNSIGNED = 8,
    WHEN_UNORDERED = 8,
    WHEN_BELOW = WHEN_UNSIGNED | WHEN_LESS,
    WHEN_BELOW_OR_EQUAL = WHEN_UNSIGNED | WHEN_LESS_OR_EQUAL,
} Relation;

static inline Relation relation_negated(Relation relation, Kind operands) {
    return relation ^ (kind_is_floating(operands) ? WHEN_ORDERED | WHEN_UNORDERED : WHEN_ORDERED);
}
static inline Relation relation_swapped(Relation relation) {
    return (relation & ~WHEN_NOT_EQUAL) | (relation & WHEN_LESS ? WHEN_GREATER : 0) |
           (relation & WHEN_GREATER ? WHEN_LESS : 0);
}

// What is known of a value wherever it is used.
typedef union Type {
    struct { // ints and longs, as signed numbers
        int64_t minimum;
        int64_t maximum;
    };
    struct {          // references
        Class *class; // it is null or an instance of this class or interface; null if nothing is known
        bool exact;
        bool non_null;
        bool always_null;
    };
} Type;

enum AccessFlag {
    ACCESS_NO_BARRIER = 1 << 0, // a store that the collector need not hear of
    ACCESS_UNSAFE = 1 << 1,     // the base may be null and the index an address, so it cannot serve as a null check
    ACCESS_IMMUTABLE = 1 << 2,  // once it is initialised
    ACCESS_ORDERED = 1 << 3,    // happens exactly once, and where it stands
    ACCESS_STABLE = 1 << 4,     // a value other than zero is final
};

// The address is base + (index << shift) + offset. The base is a reference or the address of metadata. The index is a
// long, or an int that is not negative; a constant one is 0 unless it is too large for `offset`. Ints that are narrower
// in memory are extended as their kind says, and references have the form that object_model says.
typedef struct Access {
    int32_t offset;
    Kind kind;
    uint8_t shift;
    uint8_t flags; // AccessFlag
    uint8_t alias; // accesses with different aliases never overlap; see opt/memory.h
    union {
        const Field *field; // null for anything else
        uint8_t lane_count; // of a vector, whose lanes are of `kind`
    };
} Access;

typedef struct Lanes {
    Kind kind;
    uint8_t count;
} Lanes;

typedef struct VectorInstruction {
    uint8_t operation; // VectorOperation
    Lanes lanes;       // of the result, or of the operands if that is no vector
    Kind source;       // of the lanes before a conversion
    uint8_t immediate;
} VectorInstruction;

// The last two order a store before a load, and the very last need only do so for a volatile load.
typedef enum Fence { FENCE_ACQUIRE, FENCE_RELEASE, FENCE_FULL, FENCE_AFTER_VOLATILE } Fence;

// A root slot in the low 2 GB, which the compilation owns. If the back end refers to it, from code or from a state, it
// sets `embedded`, and the slot then passes to the installed code.
typedef struct HeapConstant {
    Handle slot;
    bool embedded;
    bool is_public;            // its contents come from the JDK or a literal, and not from the program's data
    bool is_enum_values;       // the array that an enum's values() copies, which only reflection can write
    uint8_t stable_dimensions; // of an array whose elements are stable
    int32_t length;            // of an array
    Class *mirrored;           // by a java.lang.Class; null for a primitive type
} HeapConstant;

// The inputs of a VIRTUAL node are the values of `fields`; the rest of the object is zero. They may be virtual in turn,
// even in a cycle. Within the frames of one state, one object is one node.
typedef struct VirtualField {
    uint32_t offset; // or ALL_ELEMENTS
    Kind kind;       // in memory. A vector gives all elements of an array, and `offset` is then the size of its lanes.
} VirtualField;

typedef struct VirtualObject {
    Class *class;
    uint32_t length;     // of an array
    uint32_t lock_count; // how often the thread must lock it
    bool is_canonical;   // a box, which is the one in valueOf's cache if that has its value
    const VirtualField *fields;
} VirtualObject;

// Objects that lie one after the other.
enum { MOST_GROUP_MEMBERS = 8 };

typedef struct GroupMember {
    Class *class;
    uint32_t length; // of an array
    uint32_t size;
} GroupMember;

typedef struct AllocationGroup {
    uint32_t count;
    uint32_t size;
    GroupMember members[MOST_GROUP_MEMBERS];
} AllocationGroup;

// An interpreter frame, and through `caller` those that it is inlined in. Nodes share states.
typedef struct FrameState {
    struct FrameState *caller;
    Method *method;
    uint16_t bci;
    // If set, the instruction's operands are popped and it is under way: the frame takes its result, if it has one, and
    // goes on after it. That is so of every caller, of a CALL, and of a monitorenter's LOCK. Otherwise it runs again.
    bool in_progress;
    uint32_t slot_count; // locals_width plus the depth of the stack
    uint32_t mark;       // scratch of one pass
    // slot_count values, then the object that a synchronized method has locked. Null stands for none, for a dead slot
    // and for the second slot of a long or double. A dead slot must be zeroed, since type flow may call it a reference.
    Node *values[];
} FrameState;

enum { BUNDLE_BITS = 3, BUNDLE_PARTS = 1 << BUNDLE_BITS };

enum { LOCKED_SLOT = -1 }; // the `slot` of LowerFrame.locked

// The bytecode that a node was made for, which only profilers care about.
typedef struct Origin {
    const FrameState *caller;
    Method *method;
    uint16_t bci;
} Origin;

struct Node {
    Operation operation;
    Kind kind; // KIND_VOID if it has no value
    Relation relation;
    uint32_t id; // below Graph.node_count
    uint32_t input_count;
    uint32_t mark; // scratch of one pass
    Node **inputs;
    Block *block;
    Node *previous, *next;
    FrameState *state;
    const Origin *origin; // may be null
    Type type;
    union {
        int64_t bits;
        HeapConstant *object;
        Class *class;
        Method *method;
        const VirtualObject *virtual;
        AllocationGroup *group;
        VectorInstruction vector;
        struct {
            Lanes lanes;
            bool is_mask;
        } box;
        struct {
            uint64_t locals; // a bit for each that is live, if it covers no more than 64
            uint8_t parts;   // a bit for each that is live, and so an input
            uint8_t shift;   // a part covers 1 << shift locals, and is a bundle unless that is one
        } bundle;
        int32_t slot;
        Kind narrow_kind;
        Access access;
        uint32_t offset;
        Fence fence;
        RuntimeCall runtime_call;
        struct {
            const void *function;
            uint64_t written_aliases;
        };
        // Deoptimising records the reason at the innermost frame's bci and, unless `keeps_code`, invalidates the code.
        struct {
            TrapReason reason;
            bool keeps_code;
        } trap;
        struct {
            const uint16_t *successors; // by index: a position in Block.successors
            uint32_t count;
        } table;
        struct {
            const uint64_t *bits;
            uint32_t count;
        } constants;
        uint64_t payload[2]; // all of the above, for comparing and copying
    };

    // The front end's.
    uint32_t serial;
    Node *replacement;
    Node *same_hash;
    Node *memory;
    struct Fact *facts;
};

typedef struct Loop {
    Block *header;
    struct Loop *parent;
    uint32_t depth;       // 1 if it is outermost
    uint32_t block_count; // its blocks start at the header's index in Graph.blocks, inner loops included
    uint32_t next_index;  // scratch of graph_analyze
    bool has_inner_loop;
    float trips; // runs of the header for each entry
    uint64_t written_aliases;
} Loop;

typedef struct BlockList {
    Block **items;
    uint32_t count;
    uint32_t capacity;
} BlockList;

struct Block {
    uint32_t id;    // below Graph.block_count
    uint32_t index; // in Graph.blocks
    Node *first, *last;
    BlockList predecessors;
    BlockList successors;
    float probability; // of being chosen, if its predecessor has several successors
    float frequency;   // runs for each entry into the method
    Loop *loop;        // the innermost, or null
    Block *dominator;  // the immediate one
    uint32_t dominator_depth;
    uint32_t mark; // scratch of one pass
    uint32_t edge; // where it was last found among the predecessors of a successor

    // The front end's.
    bool unreachable;
    Block *far_dominator;
    struct Memory *memory;
};

typedef struct Graph {
    Arena *arena;
    Arena scratch; // emptied by each pass that uses it; it is here so that an abandoned compilation can free it
    Method *method;
    int32_t entry_bci; // NORMAL_ENTRY or a loop header
    Block *entry;
    VECTOR(Block *) blocks;
    VECTOR(Loop *) loops; // a loop comes before those inside it
    uint32_t node_count;
    uint32_t block_count;
    uint32_t last_mark;
    bool has_vector_boxes;
    struct ConstantTable *constants;
    const Origin *origin; // that new nodes get
} Graph;

#define FOR_EACH_BLOCK(block, graph)                                                                         \
    for (Block **block##_cursor = (graph)->blocks.items, *block;                                             \
         block##_cursor != (graph)->blocks.items + (graph)->blocks.count && (block = *block##_cursor, true); \
         block##_cursor++)
// The body may remove or move `node`, and insert before it.
#define FOR_EACH_NODE(node, block) \
    for (Node *node = (block)->first, *node##_next; node && (node##_next = node->next, true); node = node##_next)

static inline bool node_has(const Node *node, unsigned flags) { return operation_flags[node->operation] & flags; }
// What names its inputs names them too.
static inline bool is_state_part(const Node *node) {
    return node->operation == IR_VIRTUAL || node->operation == IR_LOCALS;
}
static inline bool block_is_loop_header(const Block *block) { return block->loop && block->loop->header == block; }
static inline bool loop_contains(const Loop *loop, const Block *block) {
    return block->index - loop->header->index < loop->block_count;
}
static inline Node *state_locked(const FrameState *state) { return state->values[state->slot_count]; }

// A number that no node, block or state has in its `mark` yet.
static inline uint32_t graph_new_mark(Graph *graph) { return ++graph->last_mark; }
bool block_dominates(const Block *dominator, const Block *block); // a block dominates itself
unsigned block_predecessor_index(const Block *block, const Block *predecessor);

void node_print(Text *text, const Node *node); // on one line
