// From bytecode to a graph, by running it on nodes. There is one Parser for each inlined frame. A callee is parsed
// where it is called, so it sees all that the emitter knows of its arguments and of memory.
//
// A speculation is made only where the profile has no trap for it, and so is never repeated once it has failed.
#pragma once

#include "opt/block_map.h"
#include "opt/locals.h"
#include "opt/memory.h"
#include "opt/vm.h"

// Control that waits to be merged: a block without a terminator, and the values that it brings.
typedef struct Arm {
    struct Arm *next;
    Block *block;
    Verdict jumps;       // at the branch ahead, once that has been foreseen; a switch ALWAYS does if its case is known
    unsigned threadings; // the blocks in a row that it has had copies of
    Node *values[];
} Arm;

// Arms with one value each, which is null if there is nothing to bring.
typedef struct Join {
    Arm *arms;
} Join;

typedef struct Parser {
    Emitter *emitter;
    Compilation *compilation;
    Graph *graph;
    struct Parser *caller;
    FrameState *caller_state;
    unsigned depth; // of inlining, without the frames that had to be inlined
    unsigned frame_count;
    Context context; // of the call
    bool is_pursued; // see RULE_PURSUE
    Method *method;
    const uint8_t *code;
    const BlockMap *map;
    struct RegionState *regions;
    uint32_t frequent_traps;
    unsigned direct_locals; // that have a slot of their own; see opt/locals.h
    unsigned bottom;        // the first slot of the stack

    const Region *region;
    unsigned bci;
    Node **slots;        // the locals, then the stack; null as in a FrameState
    unsigned top;        // slots in use
    unsigned top_before; // the instruction. It pushes nothing until it can no longer deoptimise.
    Node *locked;
    FrameState *state_before; // made on demand
    // Not 0 if the instruction is parsed for just one of the arms that reach it: the count for the arms that it makes.
    unsigned threadings;

    Join returns;
    Join unwinds; // with the exception
} Parser;

// Sizes of graphs, in nodes.
enum {
    ROOMY_GRAPH = 1200,
    FULL_GRAPH = 3000,
    BURSTING_GRAPH = 15000, // even forced inlining stops
};

#define UNLIKELY_PROBABILITY 0.0001f
#define LIKELY_PROBABILITY (1 - UNLIKELY_PROBABILITY)

// parser.c. On failure the compilation has a refusal.
void parse_graph(Compilation *compilation);
// Adds the callee's results to `results`. Its exceptions go to the caller's handlers.
struct Call;
void parse_callee(Parser *caller, const struct Call *call, const BlockMap *map, Join *results);

static inline Context context_here(const Parser *parser) {
    return context_at(parser->context, parser->method, parser->bci);
}
static inline Advice advice_here(const Parser *parser) {
    return advice_at(parser->compilation->lessons, context_here(parser));
}
static inline void move_to(Parser *parser, unsigned bci) {
    parser->bci = bci;
    parser->top_before = parser->top;
    parser->state_before = NULL;
}

static inline void push(Parser *parser, Node *value) {
    parser->slots[parser->top++] = value;
    if (kind_slots(value->kind) == 2) parser->slots[parser->top++] = NULL;
}
static inline Node *pop(Parser *parser) {
    Node *value = parser->slots[--parser->top];
    return value ? value : parser->slots[--parser->top];
}

static inline Node *get_local(const Parser *parser, unsigned local) {
    if (local < parser->direct_locals) return parser->slots[local];
    return bundle_get(parser->slots[parser->direct_locals], local);
}
static inline void set_local(Parser *parser, unsigned local, Node *value) {
    Node **slot = &parser->slots[MINIMUM(local, parser->direct_locals)];
    *slot = local < parser->direct_locals ? value
                                          : bundle_with(parser->graph, *slot, parser->method->max_locals, local, value);
}

FrameState *state_before(Parser *parser);
FrameState *state_in_progress(Parser *parser);

void join_add(Parser *parser, Join *join, Node *value);  // and goes on in an unreachable block
Node *join_merge(Parser *parser, Join *join, Kind kind); // goes on after it
void join_with(Parser *parser, Block *other);            // goes on where the current block and that one meet
void push_joined(Parser *parser, Join *join, Kind kind); // ends an instruction; the kind may be void
void go_to(Parser *parser, unsigned bci);                // with the current frame
void parse_return(Parser *parser, Node *value);

// parse_instructions.c
void parse_instruction(Parser *parser);
Node *emit_allocation(Parser *parser, Node *class, Node *length); // without a length, an instance

// parse_branches.c
Test pop_branch_test(Parser *parser, unsigned bci);
void parse_branch(Parser *parser);
void parse_switch(Parser *parser);

// parse_foresight.c. Both are about the rest of the current block, from `bci` on; the second needs the first to hold.
bool leads_straight_to_branch(const Parser *parser, unsigned bci);
Verdict foresee_branch(const Parser *parser, unsigned bci); // as in Arm.jumps

// parse_odds.c
void correct_odds(const Parser *parser, const Arm *arms);

// parse_checks.c
bool has_trapped(const Parser *parser, TrapReason reason);
uint32_t reasons_trapped_too_often(const Method *method); // anywhere in it, for its size; a bit for each
static inline bool has_trapped_too_often(const Parser *parser, TrapReason reason) {
    return parser->frequent_traps >> reason & 1;
}
void guard(Parser *parser, Test test, TrapReason reason);
void deoptimize(Parser *parser, TrapReason reason);
bool resolve(Parser *parser, LinkUse use, Resolution *resolution); // deoptimises if it is false
// Throws by `thrower`, from its arguments, unless the test holds.
void check(Parser *parser, Test test, TrapReason reason, RuntimeCall thrower, unsigned count, Node *const *arguments);
void check_not_null(Parser *parser, Node *object);
Node *emit_class_state(Parser *parser, Node *class);
void check_initialized(Parser *parser, Class *class);
void check_cast(Parser *parser, Node *object, Node *class, bool has_profile);
void check_array_store(Parser *parser, Node *array, Node *value);
void test_instance(Parser *parser, Node *object, Node *class, bool has_profile, Join *results);
void parse_throw(Parser *parser, Node *exception);
void throw_here(Parser *parser, Node *exception);
Node *emit_call_node(Parser *parser, Node *call); // with an edge to the handlers if it has thrown before
Node *emit_runtime_call(Parser *parser, RuntimeCall call, Kind result, unsigned count, Node *const *arguments);
void offer_checkpoint(Parser *parser); // before an object may escape

static inline Test is_not_null(Parser *parser, Node *object) {
    return (Test){WHEN_NOT_EQUAL, object, constant_null(parser->graph)};
}
static inline Test is_not_zero(Parser *parser, Node *value) {
    return (Test){WHEN_NOT_EQUAL, value, constant_of(parser->graph, value->kind, 0)};
}
static inline Node *emit_class_of(Parser *parser, Node *object) {
    return EMIT(parser->emitter, IR_CLASS_OF, KIND_INT, object);
}
static inline Node *emit_length(Parser *parser, Node *array) {
    return EMIT(parser->emitter, IR_LENGTH, KIND_INT, array);
}
static inline Test has_class(Parser *parser, Node *object, Class *class) {
    return (Test){WHEN_EQUAL, emit_class_of(parser, object), constant_class(parser->graph, class)};
}
static inline Test is_subtype(Parser *parser, Node *class, Node *super) {
    return is_not_zero(parser, EMIT(parser->emitter, IR_IS_SUBTYPE, KIND_INT, class, super));
}

// parse_calls.c
typedef struct Call {
    Method *target;
    Node **arguments;
    unsigned count;
    Kind result; // on the stack
    Join results;
} Call;

void parse_invoke(Parser *parser);
Node *emit_known_read(Parser *parser, Node *object, KnownClass class, KnownField known); // the object is not null
void call_out_of_line(Parser *parser, Call *call);                                       // the target, whatever it is

// inlining.c
bool would_inline(Parser *parser, const Call *call, float frequency);
// Null if the callee should not be inlined here. Otherwise the call's record is the last in Compilation.calls.
const BlockMap *plan_inlining(Parser *parser, const Call *call);
bool is_pursued(const Parser *parser, const Call *call);

// intrinsics.c. False, with nothing emitted that matters, if the call must be made in the ordinary way.
bool expand_intrinsic(Parser *parser, Call *call);
bool expand_arithmetic_intrinsic(Parser *parser, Call *call); // intrinsics_arithmetic.c
bool expand_class_intrinsic(Parser *parser, Call *call);      // intrinsics_classes.c
bool expand_unsafe_access(Parser *parser, Call *call);        // intrinsics_unsafe.c
bool expand_array_intrinsic(Parser *parser, Call *call);      // intrinsics_arrays.c
bool expand_vector_intrinsic(Parser *parser, Call *call);     // intrinsics_vectors.c
// Goes on where the test holds, and makes the call where it does not.
void call_unless(Parser *parser, Call *call, Test test);
static inline bool yield(Parser *parser, Call *call, Node *result) {
    join_add(parser, &call->results, result);
    return true;
}
