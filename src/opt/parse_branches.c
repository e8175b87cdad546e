// Branches and switches. A way that the profile has never seen taken deoptimises.
#include "opt/parser.h"

enum {
    LEAST_RUNS_TO_PRUNE = 40,
    LEAST_TABLE_CASES = 4,
    MOST_TABLE_ENTRIES_PER_CASE = 12,
};
#define DOMINANT_CASE_SHARE 0.4f
#define COMMON_DEFAULT_SHARE 0.1f

static Relation branch_relation(Opcode opcode) {
    static const Relation RELATIONS[] = {WHEN_EQUAL,   WHEN_NOT_EQUAL,    WHEN_LESS, WHEN_GREATER_OR_EQUAL,
                                         WHEN_GREATER, WHEN_LESS_OR_EQUAL};
    return RELATIONS[opcode >= OP_IFNULL ? opcode - OP_IFNULL : (opcode - OP_IFEQ) % COUNT_OF(RELATIONS)];
}

Test pop_branch_test(Parser *parser, unsigned bci) {
    Opcode opcode = parser->code[bci];
    Node *top = pop(parser);
    if (opcode >= OP_IF_ICMPEQ && opcode <= OP_IF_ACMPNE) return (Test){branch_relation(opcode), pop(parser), top};
    return (Test){branch_relation(opcode), top, constant_of(parser->graph, top->kind, 0)};
}

static float share(float part, float whole) {
    return whole > 0 ? MINIMUM(MAXIMUM(part / whole, UNLIKELY_PROBABILITY), LIKELY_PROBABILITY) : 0.5f;
}

static bool may_prune(const Parser *parser, float runs) {
    return runs >= LEAST_RUNS_TO_PRUNE && !has_trapped(parser, TRAP_UNREACHED) &&
           !has_trapped_too_often(parser, TRAP_UNREACHED);
}

void parse_branch(Parser *parser) {
    unsigned bci = parser->bci, target = branch_target(parser->code, bci),
             next = bci + bytecode_length(parser->code, bci);
    Test test = pop_branch_test(parser, bci);
    BranchProfile counts = vm_branch_profile(parser->method, bci);
    float runs = (float)counts.taken + (float)counts.not_taken;
    // A branch that is decided for every way to it goes where it must, whatever other callers of the method did.
    bool is_open = parser->threadings || decide(parser->emitter, &test) == SOMETIMES;
    if (is_open && (!counts.taken || !counts.not_taken) && may_prune(parser, runs)) {
        if (parser->code[bci] <= OP_IFLE) {
            // Any operand that goes the other way will do for the interpreter, and the real one then need not be
            // computed.
            Relation other_way = branch_relation(parser->code[bci]) ^ (counts.taken ? WHEN_ORDERED : 0);
            parser->slots[parser->top] = constant_int(parser->graph, other_way & WHEN_EQUAL     ? 0
                                                                     : other_way & WHEN_GREATER ? 1
                                                                                                : -1);
        }
        guard(parser, counts.taken ? test : test_negated(test), TRAP_UNREACHED);
        return go_to(parser, counts.taken ? target : next);
    }
    Block *not_taken = emit_fork(parser->emitter, test, share((float)counts.taken, runs));
    go_to(parser, target);
    parser->emitter->block = not_taken;
    go_to(parser, next);
}

enum { PRUNED = -1 };

typedef struct Case {
    int32_t key;
    int32_t target; // a bci, or PRUNED
    float runs;
} Case;

typedef struct Dispatcher {
    Parser *parser;
    Node *key;
    Case otherwise;
    Join pruned;
} Dispatcher;

static void take(Dispatcher *dispatcher, int32_t target) {
    if (target == PRUNED)
        join_add(dispatcher->parser, &dispatcher->pruned, NULL);
    else
        go_to(dispatcher->parser, (unsigned)target);
}

static float runs_of(const Case *cases, unsigned count) {
    float runs = 0;
    for (unsigned i = 0; i < count; i++) runs += cases[i].runs;
    return runs;
}

static void test_case(Dispatcher *dispatcher, Case tested, float all_runs) {
    Parser *parser = dispatcher->parser;
    Test test = {WHEN_EQUAL, dispatcher->key, constant_int(parser->graph, tested.key)};
    Block *rest = emit_fork(parser->emitter, test, share(tested.runs, all_runs));
    take(dispatcher, tested.target);
    parser->emitter->block = rest;
}

// The keys that a table has entries for.
typedef struct Span {
    int64_t lowest, highest;
    float other_runs; // of the default, within it
} Span;

static bool is_dense(Span span, unsigned count) {
    return span.highest - span.lowest < (int64_t)count * MOST_TABLE_ENTRIES_PER_CASE;
}

// A common default gets entries too if the key has few values, since a test for it would be hard to predict.
static Span span_of(const Dispatcher *dispatcher, const Case *cases, unsigned count, float other_runs) {
    Span span = {cases[0].key, cases[count - 1].key, 0};
    Type range = type_here(dispatcher->parser->emitter, dispatcher->key);
    Span whole = {MINIMUM(span.lowest, range.minimum), MAXIMUM(span.highest, range.maximum), other_runs};
    bool is_common = other_runs > COMMON_DEFAULT_SHARE * (runs_of(cases, count) + other_runs);
    return is_common && is_dense(whole, count) ? whole : span;
}

static void dispatch_by_table(Dispatcher *dispatcher, const Case *cases, unsigned count, Span span, float other_runs) {
    Parser *parser = dispatcher->parser;
    Emitter *emitter = parser->emitter;
    unsigned size = (unsigned)(span.highest - span.lowest) + 1;
    float runs = runs_of(cases, count) + span.other_runs;
    Node *index = emit_with_constant(emitter, IR_SUBTRACT, dispatcher->key, span.lowest);
    Block *outside = emit_fork(emitter, (Test){WHEN_BELOW, index, constant_int(parser->graph, (int32_t)size)},
                               share(runs, runs + other_runs - span.other_runs));
    uint16_t *table = ARENA_NEW_ARRAY(parser->graph->arena, uint16_t, size);
    Case *targets = ARENA_NEW_ARRAY(parser->graph->arena, Case, count + 1);
    unsigned target_count = 0;
    HashTable numbers = {.arena = parser->graph->arena}; // positions in `targets`, plus one
    for (unsigned i = 0, next_case = 0; i < size; i++) {
        bool is_case = next_case < count && cases[next_case].key - span.lowest == i;
        Case entry = is_case ? cases[next_case++]
                             : (Case){0, dispatcher->otherwise.target, span.other_runs / (float)(size - count)};
        void **number = hash_table_slot(&numbers, (void *)(intptr_t)(entry.target - PRUNED + 1));
        if (!*number) *number = (void *)(uintptr_t)++target_count;
        uintptr_t position = (uintptr_t)*number - 1;
        targets[position].target = entry.target;
        targets[position].runs += entry.runs;
        table[i] = (uint16_t)position;
    }
    if (target_count == 1) {
        take(dispatcher, targets[0].target);
    } else {
        Node *node = node_new(parser->graph, IR_SWITCH, KIND_VOID, 1, &index);
        node->table.successors = table;
        node->table.count = size;
        Block *from = emitter->block;
        block_append(from, node);
        for (unsigned i = 0; i < target_count; i++) {
            emitter_add_successor(emitter, from, share(targets[i].runs, runs));
            take(dispatcher, targets[i].target);
        }
    }
    emitter->block = outside;
    take(dispatcher, dispatcher->otherwise.target);
}

// The cases are in order of key. `other_runs` is this part's share of the default.
static void dispatch(Dispatcher *dispatcher, Case *cases, unsigned count, float other_runs) {
    Parser *parser = dispatcher->parser;
    if (!count) return take(dispatcher, dispatcher->otherwise.target);
    float runs = runs_of(cases, count) + other_runs;
    unsigned hottest = 0;
    for (unsigned i = 1; i < count; i++)
        if (cases[i].runs > cases[hottest].runs) hottest = i;
    Span span = span_of(dispatcher, cases, count, other_runs);
    if (count + (span.other_runs > 0) < LEAST_TABLE_CASES || cases[hottest].runs > DOMINANT_CASE_SHARE * runs) {
        test_case(dispatcher, cases[hottest], runs);
        memmove(cases + hottest, cases + hottest + 1, (count - hottest - 1) * sizeof *cases);
        return dispatch(dispatcher, cases, count - 1, other_runs);
    }
    if (is_dense(span, count)) return dispatch_by_table(dispatcher, cases, count, span, other_runs);
    unsigned half = count / 2;
    Test is_low = {WHEN_LESS, dispatcher->key, constant_int(parser->graph, cases[half].key)};
    Block *high = emit_fork(parser->emitter, is_low, share(runs_of(cases, half) + other_runs / 2, runs));
    dispatch(dispatcher, cases, half, other_runs / 2);
    parser->emitter->block = high;
    dispatch(dispatcher, cases + half, count - half, other_runs / 2);
}

void parse_switch(Parser *parser) {
    Switch table = switch_at(parser->code, parser->bci);
    Dispatcher dispatcher = {.parser = parser, .key = pop(parser)};
    uint32_t *counts = ARENA_NEW_ARRAY(parser->graph->arena, uint32_t, table.count + 1);
    vm_switch_profile(parser->method, parser->bci, counts, table.count + 1);
    float runs = 0;
    for (unsigned i = 0; i <= table.count; i++) runs += (float)counts[i];
    Type range = type_here(parser->emitter, dispatcher.key);
    bool prunes = (range.minimum < range.maximum || parser->threadings) && may_prune(parser, runs);
    float floor = runs ? 0 : 1; // without a profile, all ways are alike
    dispatcher.otherwise =
        (Case){0, prunes && !counts[0] ? PRUNED : (int32_t)table.default_target, (float)counts[0] + floor};
    Case *cases = ARENA_NEW_ARRAY(parser->graph->arena, Case, table.count);
    unsigned count = 0;
    for (unsigned i = 0; i < table.count; i++) {
        Case each = {switch_key(&table, i), (int32_t)switch_target(&table, i), (float)counts[i + 1] + floor};
        if (prunes && !counts[i + 1] && each.target != dispatcher.otherwise.target) each.target = PRUNED;
        if (each.target == dispatcher.otherwise.target)
            dispatcher.otherwise.runs += each.runs;
        else if (range_contains(range, each.key))
            cases[count++] = each;
    }
    dispatch(&dispatcher, cases, count, dispatcher.otherwise.runs);
    join_merge(parser, &dispatcher.pruned, KIND_VOID);
    deoptimize(parser, TRAP_UNREACHED);
}
