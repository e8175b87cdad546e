// Checks and exceptions. A check is a guard until it has failed; from then on it is a branch to a throw, and the
// exception goes to the handlers of the inlined frames without leaving the code.
#include "opt/parser.h"

#include "base/flags.h"
#include "base/symbol.h"

#define COLD_ESCAPE_SHARE 0.5f
enum { LEAST_FREQUENT_FAILURES = 32 };

bool has_trapped(const Parser *parser, TrapReason reason) { return vm_trap_count(parser->method, parser->bci, reason); }

static void count_site(UNUSED unsigned bci, TrapReason reason, void *counts) { ((unsigned *)counts)[reason]++; }

// A method has rare paths in proportion to its size, and each costs a compilation of that size when it is first taken.
uint32_t reasons_trapped_too_often(const Method *method) {
    enum { LARGE_METHOD = 2 * KILOBYTE, MOST_BYTES_TO_RECOMPILE = 256 * KILOBYTE };
    _Static_assert(TRAP_REASON_COUNT <= 32, "a reason is a bit");
    if (method->code_length < LARGE_METHOD || !method->profile) return 0;
    unsigned sites[TRAP_REASON_COUNT] = {0};
    profile_for_each_trap(method->profile, count_site, sites);
    uint32_t reasons = 0;
    for (unsigned reason = 0; reason < TRAP_REASON_COUNT; reason++)
        if ((size_t)sites[reason] * method->code_length > MOST_BYTES_TO_RECOMPILE) reasons |= 1u << reason;
    return reasons;
}

void guard(Parser *parser, Test test, TrapReason reason) {
    if (decide(parser->emitter, &test) != ALWAYS) emit_guard(parser->emitter, test, reason, state_before(parser));
}

// An instruction that is still unresolved after it has run is one whose resolution fails, and new code would be no
// better.
void deoptimize(Parser *parser, TrapReason reason) {
    if (is_unreachable(parser->emitter)) return;
    emit_deoptimize(parser->emitter, reason, reason == TRAP_UNRESOLVED && has_trapped(parser, reason),
                    state_before(parser));
}

bool resolve(Parser *parser, LinkUse use, Resolution *resolution) {
    *resolution = vm_resolution(parser->compilation, parser->method, parser->bci, use);
    if (!resolution->ready) deoptimize(parser, TRAP_UNRESOLVED);
    return resolution->ready;
}

void offer_checkpoint(Parser *parser) {
    if (parser->emitter->block->frequency >= COLD_ESCAPE_SHARE * parser->compilation->allocation_frequency) return;
    Node *checkpoint = node_new(parser->graph, IR_CHECKPOINT, KIND_VOID, 0, NULL);
    checkpoint->state = state_before(parser);
    emit_node(parser->emitter, checkpoint);
}

static Node *runtime_call_node(Parser *parser, RuntimeCall call, Kind result, unsigned count, Node *const *arguments) {
    Node *node = node_new(parser->graph, IR_CALL_RUNTIME, result, count, arguments);
    node->runtime_call = call;
    node->state = state_before(parser);
    return node;
}

static void end_unreachably(Parser *parser) {
    emit_terminator(parser->emitter, node_new(parser->graph, IR_UNREACHABLE, KIND_VOID, 0, NULL));
}

static void go_to_handler(Parser *parser, unsigned handler_bci, Node *exception) {
    unsigned top = parser->top, bottom = parser->bottom;
    Node *overwritten = parser->slots[bottom];
    parser->top = bottom;
    push(parser, exception);
    go_to(parser, handler_bci);
    parser->slots[bottom] = overwritten;
    parser->top = top;
}

void throw_here(Parser *parser, Node *exception) {
    const FlowBlock *block = parser->region->block;
    for (unsigned i = 0; i < block->handler_count && !is_unreachable(parser->emitter); i++) {
        ExceptionHandler handler = body_handler(&parser->map->flow->body, block->handlers[i]);
        if (!handler.catch_type) return go_to_handler(parser, handler.handler, exception);
        Class *caught = vm_resolved_class(parser->compilation, parser->method->holder, handler.catch_type);
        if (!caught) { // only the runtime may resolve it
            emit_node(parser->emitter, runtime_call_node(parser, RUNTIME_THROW, KIND_VOID, 1, &exception));
            return end_unreachably(parser);
        }
        Test matches = is_subtype(parser, emit_class_of(parser, exception), constant_class(parser->graph, caught));
        Block *rest = emit_fork(parser->emitter, matches, 0.5f);
        go_to_handler(parser, handler.handler, exception);
        parser->emitter->block = rest;
    }
    join_add(parser, &parser->unwinds, exception);
}

static bool has_work_on_unwind(const Parser *parser) {
    for (; parser; parser = parser->caller)
        if (parser->locked || parser->region->block->handler_count) return true;
    return false;
}

static void add_exception_edge(Parser *parser, float probability) {
    Emitter *emitter = parser->emitter;
    if (is_unreachable(emitter) || !has_work_on_unwind(parser)) return;
    Block *from = emitter->block;
    block_append(from, node_new(parser->graph, IR_CATCH, KIND_VOID, 0, NULL));
    Block *returned = emitter_add_successor(emitter, from, 1 - probability);
    emitter_add_successor(emitter, from, probability);
    Node *exception = node_new(parser->graph, IR_CAUGHT, KIND_REFERENCE, 0, NULL);
    exception->type = type_non_null(type_of_class(vm_known_class(parser->compilation, KNOWN_THROWABLE)));
    throw_here(parser, emit_node(emitter, exception));
    emitter->block = returned;
}

Node *emit_call_node(Parser *parser, Node *call) {
    const float exception_probability = 0.02f;
    emit_node(parser->emitter, call);
    if (has_trapped(parser, TRAP_EXCEPTION) || has_trapped_too_often(parser, TRAP_EXCEPTION))
        add_exception_edge(parser, exception_probability);
    return call;
}

Node *emit_runtime_call(Parser *parser, RuntimeCall call, Kind result, unsigned count, Node *const *arguments) {
    return emit_call_node(parser, runtime_call_node(parser, call, result, count, arguments));
}

// Under a debugger every throw goes through the unwinder, which reports it.
void parse_throw(Parser *parser, Node *exception) {
    check_not_null(parser, exception);
    if (is_unreachable(parser->emitter) || !flags.Debuggable) return throw_here(parser, exception);
    emit_node(parser->emitter, runtime_call_node(parser, RUNTIME_THROW, KIND_VOID, 1, &exception));
    add_exception_edge(parser, LIKELY_PROBABILITY);
    end_unreachably(parser);
}

// What an invoke has thrown came most likely from its callee.
static bool has_failed(const Parser *parser, TrapReason reason) {
    return has_trapped(parser, reason) ||
           (!opcode_has(parser->code[parser->bci], OPCODE_INVOKES) && parser->code[parser->bci] != OP_ATHROW &&
            has_trapped(parser, TRAP_EXCEPTION));
}

// What a failed check throws, unless only the runtime may throw it.
static const char *const FAILURES[RUNTIME_CALL_COUNT] = {
    [RUNTIME_THROW_NULL_POINTER] = "Ljava/lang/NullPointerException;",
    [RUNTIME_THROW_DIVISION_BY_ZERO] = "Ljava/lang/ArithmeticException;",
    [RUNTIME_THROW_INDEX] = "Ljava/lang/ArrayIndexOutOfBoundsException;",
    [RUNTIME_THROW_CLASS_CAST] = "Ljava/lang/ClassCastException;",
    [RUNTIME_THROW_ARRAY_STORE] = "Ljava/lang/ArrayStoreException;",
};

// Null until this run has thrown one.
static Class *class_of_failure(Parser *parser, RuntimeCall thrower) {
    Compilation *compilation = parser->compilation;
    Class *class = vm_declared_type(compilation, vm_known_class(compilation, KNOWN_OBJECT), FAILURES[thrower]).class;
    return class && vm_is_initialized(compilation, class) ? class : NULL;
}

// The exception is a value of known class. That decides which handler takes it, and if nothing looks at it, it is never
// made.
static Node *emit_failure(Parser *parser, Class *class, RuntimeCall thrower, unsigned count, Node *const *arguments) {
    Node *inputs[4] = {constant_int(parser->graph, thrower), constant_class(parser->graph, class)};
    for (unsigned i = 0; i < count; i++) inputs[2 + i] = arguments[i];
    Node *failure = node_new(parser->graph, IR_NEW_FAILURE, KIND_REFERENCE, 2 + count, inputs);
    failure->state = state_before(parser);
    failure->type = type_exactly(class);
    return emit_node(parser->emitter, failure);
}

// An exception that no constructor has filled cannot be changed, so one serves all. Its class's mirror keeps it.
static Node *emit_blank_failure(Parser *parser, Class *class) {
    Emitter *emitter = parser->emitter;
    Class *holder = vm_known_class(parser->compilation, KNOWN_CLASS);
    Access access = field_access(parser->compilation, field_at(holder, known_offsets[OFFSET_CLASS_VM_BLANK], false));
    Node *mirror = vm_mirror(parser->compilation, class), *kept = emit_read(emitter, access, mirror, NULL);
    Join join = {0};
    Block *present = emit_fork(emitter, test_negated(is_not_null(parser, kept)), UNLIKELY_PROBABILITY);
    Node *made = emit_allocation(parser, constant_class(parser->graph, class), NULL);
    emit_write(emitter, access, mirror, NULL, made);
    join_add(parser, &join, made);
    emitter->block = present;
    join_add(parser, &join, kept);
    Node *blank = join_merge(parser, &join, KIND_REFERENCE);
    if (blank->operation == IR_PHI) blank->type = type_exactly(class);
    return blank;
}

// The lower tiers count the failures of a check, but not its runs, of which they see some thousands.
static float odds_of_failing(const Parser *parser) {
    const float usual_runs = 4096, most = 0.25f;
    unsigned failures = vm_trap_count(parser->method, parser->bci, TRAP_EXCEPTION);
    return failures < LEAST_FREQUENT_FAILURES ? UNLIKELY_PROBABILITY : MINIMUM((float)failures / usual_runs, most);
}

void check(Parser *parser, Test test, TrapReason reason, RuntimeCall thrower, unsigned count, Node *const *arguments) {
    Emitter *emitter = parser->emitter;
    if (decide(emitter, &test) == ALWAYS) return;
    if (!has_failed(parser, reason)) return emit_guard(emitter, test, reason, state_before(parser));
    float odds = odds_of_failing(parser);
    // The odds do not decide this: a stored profile has none, and a check may come to fail often after it is compiled.
    bool is_blank = flags.OmitStackTraceInFastThrow;
    bool is_value = FAILURES[thrower] && !flags.Debuggable && (is_blank || has_work_on_unwind(parser));
    Class *class = is_value ? class_of_failure(parser, thrower) : NULL;
    // Nothing has thrown the like in this run. The first real failure makes the class ready for better code.
    if (is_value && !class) return emit_guard(emitter, test, reason, state_before(parser));
    Block *passed = emit_fork(emitter, test_negated(test), odds);
    if (class) {
        throw_here(parser, is_blank ? emit_blank_failure(parser, class)
                                    : emit_failure(parser, class, thrower, count, arguments));
    } else {
        emit_node(emitter, runtime_call_node(parser, thrower, KIND_VOID, count, arguments));
        add_exception_edge(parser, LIKELY_PROBABILITY);
        end_unreachably(parser);
    }
    emitter->block = passed;
}

void check_not_null(Parser *parser, Node *object) {
    check(parser, is_not_null(parser, object), TRAP_NULL_CHECK, RUNTIME_THROW_NULL_POINTER, 0, NULL);
}

// Whoever runs a class's initialiser has begun to initialise it, and has not failed.
static bool is_initializing(const Parser *parser, const Class *class) {
    while (parser->caller) parser = parser->caller;
    return parser->method->holder == class && parser->method->name == SYMBOL("<clinit>");
}

Node *emit_class_state(Parser *parser, Node *class) {
    Access access = {
        .offset = offsetof(Class, state), .kind = KIND_BYTE, .flags = ACCESS_ORDERED, .alias = ALIAS_UNKNOWN};
    return emit_read(parser->emitter, access, class, NULL);
}

void check_initialized(Parser *parser, Class *class) {
    if (vm_is_initialized(parser->compilation, class) || is_initializing(parser, class)) return;
    Emitter *emitter = parser->emitter;
    Node *address = constant_class(parser->graph, class);
    Test is_pending = {WHEN_NOT_EQUAL, emit_class_state(parser, address),
                       constant_int(parser->graph, CLASS_INITIALIZED)};
    Block *ready = emit_fork(emitter, is_pending, UNLIKELY_PROBABILITY);
    emit_runtime_call(parser, RUNTIME_INITIALIZE, KIND_VOID, 1, &address);
    join_with(parser, ready);
}

static ObservedTypes observed_here(Parser *parser, bool has_profile) {
    return has_profile ? vm_type_profile(parser->compilation, parser->method, parser->bci) : (ObservedTypes){0};
}

// Goes on with an object that is not null, and adds the way for null to the join.
static void split_off_null(Parser *parser, Node *object, const ObservedTypes *types, Join *join, Node *value_for_null) {
    Test test = is_not_null(parser, object);
    if (types->total && !types->nulls && decide(parser->emitter, &test) == SOMETIMES &&
        !has_trapped(parser, TRAP_NULL_SPECULATION))
        return guard(parser, test, TRAP_NULL_SPECULATION);
    float share = types->nulls ? (float)types->nulls / (float)(types->nulls + types->total + 1) : 0.1f;
    Block *not_null = emit_fork(parser->emitter, test_negated(test), share);
    join_add(parser, join, value_for_null);
    parser->emitter->block = not_null;
}

static void speculate_on_class(Parser *parser, Node *object, const ObservedTypes *types) {
    if (types->count != 1 || types->others || has_trapped(parser, TRAP_TYPE_SPECULATION)) return;
    Test test = has_class(parser, object, types->rows[0].class);
    if (decide(parser->emitter, &test) == SOMETIMES) guard(parser, test, TRAP_TYPE_SPECULATION);
}

static Verdict is_instance(Parser *parser, Node *object, Node *class) {
    return class->operation == IR_CLASS ? type_is_instance(type_here(parser->emitter, object), class->class)
                                        : SOMETIMES;
}

void check_cast(Parser *parser, Node *object, Node *class, bool has_profile) {
    if (is_instance(parser, object, class) == ALWAYS) return;
    ObservedTypes types = observed_here(parser, has_profile);
    Join join = {0};
    split_off_null(parser, object, &types, &join, NULL);
    speculate_on_class(parser, object, &types);
    check(parser, is_subtype(parser, emit_class_of(parser, object), class), TRAP_CLASS_CHECK, RUNTIME_THROW_CLASS_CAST,
          NODE_LIST(object, class));
    join_add(parser, &join, NULL);
    join_merge(parser, &join, KIND_VOID);
}

void test_instance(Parser *parser, Node *object, Node *class, bool has_profile, Join *results) {
    Node *no = constant_int(parser->graph, 0);
    Verdict verdict = is_instance(parser, object, class);
    if (verdict != SOMETIMES)
        return join_add(parser, results,
                        verdict == NEVER ? no : emit_truth(parser->emitter, is_not_null(parser, object)));
    ObservedTypes types = observed_here(parser, has_profile);
    split_off_null(parser, object, &types, results, no);
    speculate_on_class(parser, object, &types);
    join_add(parser, results, EMIT(parser->emitter, IR_IS_SUBTYPE, KIND_INT, emit_class_of(parser, object), class));
}

void check_array_store(Parser *parser, Node *array, Node *value) {
    Emitter *emitter = parser->emitter;
    bool came_from_array = value->operation == IR_LOAD && value->inputs[0] == array && !value->access.field;
    if (came_from_array || type_here(emitter, value).always_null) return;
    ObservedTypes types = observed_here(parser, true);
    speculate_on_class(parser, array, &types);
    Type type = type_here(emitter, array);
    bool is_exact =
        type_is_array(type) && type.class->component && (type.exact || vm_assume_leaf(parser->compilation, type.class));
    Node *component = is_exact ? constant_class(parser->graph, type.class->component)
                               : emit_metadata_read(emitter, emit_class_of(parser, array), offsetof(Class, component));
    if (is_instance(parser, value, component) == ALWAYS) return;
    Join join = {0};
    split_off_null(parser, value, &(ObservedTypes){0}, &join, NULL);
    check(parser, is_subtype(parser, emit_class_of(parser, value), component), TRAP_ARRAY_STORE,
          RUNTIME_THROW_ARRAY_STORE, 1, &value);
    join_add(parser, &join, NULL);
    join_merge(parser, &join, KIND_VOID);
}
