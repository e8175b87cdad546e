// Moves invariant work out of loops, and replaces the range checks on a counter by two checks before the loop.
// What one trip stores and the next loads is read once before the loop, and then carried by a phi.
//
// A check before a loop may fail where the loop's own would never have run. It then deoptimises at the loop's header,
// and the next compilation is more careful: first it moves only the checks that every trip makes, and then none.
#include "classfile/class_file.h"
#include "opt/loops.h"
#include "opt/memory.h"
#include "opt/passes.h"
#include "opt/vm.h"

#include <stdlib.h>

#define FREQUENT_SHARE 0.25f // of the loop's trips
#define LEAST_PREDICATED_TRIPS 1.5f
#define LEAST_CARRYING_TRIPS 6.0f
enum { MOST_BOUNDS = 4, MOST_OTHER_ARRAYS = 4, MOST_LINEAR_DEPTH = 5, MOST_SLOPE = 1 << 16 };
#define MOST_COUNT (INT64_C(1) << 40)

typedef struct Hoister {
    Emitter *emitter; // at the end of the preheader
    Loop *loop;
    FrameState *state; // null if no check may move
    unsigned failures;
    Bound bounds[MOST_BOUNDS];
    unsigned bound_count;
    bool moved_class_test; // which may free a load before it
} Hoister;

Node *checkpoint_before(const Node *node) {
    Node *each = node->previous;
    while (each && each->operation != IR_CHECKPOINT) each = node_has_effect(each) ? NULL : each->previous;
    return each;
}

static bool holds(Hoister *hoister, Test test) { return decide(hoister->emitter, &test) == ALWAYS; }

static bool is_not_null(Hoister *hoister, Node *object) { return type_here(hoister->emitter, object).non_null; }

// Checks that fail for certain are left where they are.
static bool add_predicates(Hoister *hoister, Test *tests, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        if (decide(hoister->emitter, &tests[i]) == NEVER) return false;
    for (unsigned i = 0; i < count; i++) {
        if (decide(hoister->emitter, &tests[i]) == NEVER) return false;
        emit_guard(hoister->emitter, tests[i], TRAP_LOOP_PREDICATE, hoister->state);
    }
    return true;
}

static bool may_move_check(const Hoister *hoister, const Node *node) {
    if (!hoister->state) return false;
    if (block_dominates(node->block, loop_latch(hoister->loop))) return true;
    return !hoister->failures && (node->operation != IR_GUARD || node->trap.reason != TRAP_UNREACHED) &&
           node->block->frequency >= FREQUENT_SHARE * hoister->loop->header->frequency;
}

static bool has_class_test(const Hoister *hoister, const Node *object) {
    for (const Fact *fact = object->facts; fact; fact = fact->next)
        if (fact->from_class_test && loop_contains(hoister->loop, fact->block)) return true;
    return false;
}

// A load may depend on a test of another value, such as the array that its base came from, so the class of the base
// must be proved before the loop. If the loop does not test the base, a predicate will most likely pass.
static bool prove_class(Hoister *hoister, const Node *load, Class *class) {
    Emitter *emitter = hoister->emitter;
    Node *base = load->inputs[0];
    if (!is_not_null(hoister, base)) return false;
    Verdict verdict = type_is_instance(type_here(emitter, base), class);
    if (verdict != SOMETIMES) return verdict == ALWAYS;
    if (has_class_test(hoister, base) || !may_move_check(hoister, load)) return false;
    Node *fits = EMIT(emitter, IR_IS_SUBTYPE, KIND_INT, EMIT(emitter, IR_CLASS_OF, KIND_INT, base),
                      constant_class(emitter->graph, class));
    return add_predicates(hoister, &(Test){WHEN_NOT_EQUAL, fits, constant_int(emitter->graph, 0)}, 1);
}

// Reading the length of what turns out to be no array does no harm, since only code that would not run uses it.
static bool can_load_length(Hoister *hoister, Node *array) {
    return is_not_null(hoister, array) &&
           (type_is_array(type_here(hoister->emitter, array)) || !has_class_test(hoister, array));
}

static bool can_load_element(Hoister *hoister, Node *load) {
    Emitter *emitter = hoister->emitter;
    Node *array = load->inputs[0];
    if (!can_load_length(hoister, array)) return false;
    int32_t folded_index = (load->access.offset - (int32_t)array_base(load->access.kind)) >> load->access.shift;
    Node *index = emit_with_constant(emitter, IR_ADD, load->inputs[1], folded_index);
    return holds(hoister, (Test){WHEN_BELOW, index, EMIT(emitter, IR_LENGTH, KIND_INT, array)}) &&
           prove_class(hoister, load, vm_primitive_array_class(emitter->compilation, load->access.kind));
}

static bool can_load(Hoister *hoister, Node *load) {
    Access access = load->access;
    Node *base = load->inputs[0];
    if (access.flags & (ACCESS_ORDERED | ACCESS_UNSAFE)) return false;
    if (is_array_alias(access.alias)) return can_load_element(hoister, load);
    if (!access.field) return base->operation == IR_CLASS_OF && access.offset < (int32_t)sizeof(Class);
    if (access.field->access & ACC_STATIC) return base->operation == IR_OBJECT;
    return prove_class(hoister, load, access.field->holder);
}

static bool is_safe_before_loop(Hoister *hoister, Node *node) {
    switch (node->operation) {
    case IR_THREAD_FIELD: return hoister->loop->written_aliases != ALL_ALIASES; // only a call changes it
    case IR_VECTOR_UNBOX: return prove_class(hoister, node, node->inputs[1]->class);
    case IR_LOAD: return !(hoister->loop->written_aliases & alias_bit(node->access.alias)) && can_load(hoister, node);
    case IR_LENGTH: return can_load_length(hoister, node->inputs[0]);
    case IR_CLASS_OF: return is_not_null(hoister, node->inputs[0]);
    case IR_MIRROR_OF: return node->inputs[0]->operation == IR_CLASS_OF;
    case IR_IS_SUBTYPE:
        return node->inputs[0]->operation == IR_CLASS_OF && type_here(hoister->emitter, node->inputs[1]).minimum > 0;
    case IR_DIVIDE:
    case IR_REMAINDER:
    case IR_DIVIDE_UNSIGNED:
    case IR_REMAINDER_UNSIGNED:
        return kind_is_floating(node->kind) ||
               holds(hoister,
                     (Test){WHEN_NOT_EQUAL, node->inputs[1], constant_of(hoister->emitter->graph, node->kind, 0)});
    default: return node_has(node, IS_PURE);
    }
}

static void hoist_value(Hoister *hoister, Node *node) {
    Node *copy = node_copy(hoister->emitter->graph, node);
    if (node->operation == IR_THREAD_FIELD)
        copy->type = node->type;
    else if (node->operation != IR_LOAD) // what the loop's tests have shown no longer holds
        copy->type = type_of_kind(node->kind);
    else if (node->access.field)
        copy->type = vm_field_type(hoister->emitter->compilation, node->access.field);
    else
        copy->type = type_of_kind(node->access.kind);
    Node *hoisted = emit_node(hoister->emitter, copy);
    node_replace(node, hoisted);
    if (node_has(hoisted, IS_CONSTANT)) return;
    Fact **end = &hoisted->facts; // the loop's tests are now tests of the hoisted value
    while (*end) end = &(*end)->next;
    *end = node->facts;
}

// A field that each trip reads and then writes is read once, and carried by a phi. It may then be seen to be a counter.
static void carry_field(Hoister *hoister, Node *load) {
    Graph *graph = hoister->emitter->graph;
    Loop *loop = hoister->loop;
    Node *store = loop->trips >= LEAST_PREDICATED_TRIPS ? only_store_to(graph, loop, load->access) : NULL;
    if (!store || node_resolved(store->inputs[0]) != load->inputs[0] || store->serial < load->serial ||
        !can_load(hoister, load))
        return;
    Node *first = emit_read(hoister->emitter, load->access, load->inputs[0], NULL);
    Node *phi = node_new(graph, IR_PHI, load->kind, NODE_LIST(first, store->inputs[2]));
    block_prepend(loop->header, phi);
    node_replace(load, phi);
}

// What the index gains on each trip, if that is a constant.
static bool slope_of(const Hoister *hoister, const Node *index, const Bound *bound, unsigned depth, int64_t *slope) {
    *slope = counter_step(hoister->loop, index);
    if (*slope || is_invariant(hoister->loop, index))
        return range_contains(type_range(-MOST_SLOPE, MOST_SLOPE), *slope);
    int64_t left, right;
    if (!depth || !node_has(index, IS_PURE) || !kind_is_integer(index->inputs[0]->kind) ||
        !slope_of(hoister, index->inputs[0], bound, depth - 1, &left))
        return false;
    const Node *second = index->inputs[index->input_count - 1];
    if ((index->operation == IR_ADD || index->operation == IR_SUBTRACT) &&
        slope_of(hoister, second, bound, depth - 1, &right))
        *slope = index->operation == IR_ADD ? left + right : left - right;
    else if (has_constant_operand(index, IR_MULTIPLY) &&
             range_contains(type_range(-MOST_SLOPE, MOST_SLOPE), second->bits))
        *slope = left * second->bits;
    else if (has_constant_operand(index, IR_SHIFT_LEFT) && second->bits < 32)
        *slope = left * (INT64_C(1) << second->bits);
    else if (index->operation == IR_CONVERT && (index->kind == KIND_INT || second == bound->counter))
        *slope = left; // any other int may have wrapped before it is widened
    else
        return false;
    return range_contains(type_range(-MOST_SLOPE, MOST_SLOPE), *slope);
}

// One trip of the loop, in longs.
typedef struct Trip {
    Node *number; // from 0
    Node *count;  // of the bound's counter
} Trip;

// As a long. An index that is an int is the same modulo 2^32.
static Node *index_at(Hoister *hoister, Node *index, const Bound *bound, Trip trip) {
    Emitter *emitter = hoister->emitter;
    if (index == bound->counter) return trip.count;
    if (is_invariant(hoister->loop, index)) return emit_widened(hoister->emitter, index);
    Node *first = index_at(hoister, node_resolved(index->inputs[0]), bound, trip);
    if (index->operation == IR_CONVERT) return first;
    if (index->operation == IR_PHI)
        return EMIT(emitter, IR_ADD, KIND_LONG, first,
                    emit_with_constant(emitter, IR_MULTIPLY, trip.number, counter_step(hoister->loop, index)));
    Node *second =
        index->operation == IR_SHIFT_LEFT ? index->inputs[1] : index_at(hoister, index->inputs[1], bound, trip);
    return EMIT(emitter, index->operation, KIND_LONG, first, second);
}

// The last that passes the bound. With no trips it comes before the first.
static Trip last_trip(Hoister *hoister, const Bound *bound, Node *start) {
    Emitter *emitter = hoister->emitter;
    int64_t direction = bound->step > 0 ? 1 : -1, stride = bound->step * direction;
    Node *end = emit_with_constant(emitter, IR_ADD, emit_widened(hoister->emitter, bound->limit),
                                   bound->inclusive ? 0 : -direction);
    Node *distance = direction > 0 ? EMIT(emitter, IR_SUBTRACT, KIND_LONG, end, start)
                                   : EMIT(emitter, IR_SUBTRACT, KIND_LONG, start, end);
    if (stride == 1) return (Trip){distance, end};
    Node *trips = emit_with_constant(emitter, IR_DIVIDE, emit_with_constant(emitter, IR_ADD, distance, stride), stride);
    Node *number = emit_with_constant(emitter, IR_ADD, trips, -1);
    return (Trip){
        number, EMIT(emitter, IR_ADD, KIND_LONG, start, emit_with_constant(emitter, IR_MULTIPLY, number, bound->step))};
}

// Moves one end of the trips inward, past those that fail the test. `inward` is 1 at the lesser count, and else -1.
static void skip_failing_trips(Hoister *hoister, const Bound *bound, Test test, Node *limit, Trip *end, int inward) {
    Emitter *emitter = hoister->emitter;
    Node *count = end->count;
    if (test.relation == WHEN_NOT_EQUAL)
        count = emit_select(emitter, (Test){WHEN_EQUAL, count, limit},
                            emit_with_constant(emitter, IR_ADD, count, inward), count);
    else if ((test.relation & ~WHEN_EQUAL) == (inward > 0 ? WHEN_GREATER : WHEN_LESS))
        count = EMIT(emitter, inward > 0 ? IR_MAXIMUM : IR_MINIMUM, KIND_LONG, count,
                     emit_with_constant(emitter, IR_ADD, limit, test.relation & WHEN_EQUAL ? 0 : inward));
    Node *moved =
        emit_with_constant(emitter, IR_MULTIPLY, EMIT(emitter, IR_SUBTRACT, KIND_LONG, count, end->count), bound->step);
    *end = (Trip){EMIT(emitter, IR_ADD, KIND_LONG, end->number, moved), count};
}

// Leaves out the trips at either end on which a test of the counter keeps the block from running, as `i > 0` does.
static void narrow_trips(Hoister *hoister, const Bound *bound, const Block *block, Trip *first, Trip *last) {
    if (bound->counter->kind != KIND_INT || abs(bound->step) != 1) return;
    for (; !block_dominates(block, loop_latch(hoister->loop)); block = block->dominator) {
        Test test;
        if (!edge_test(block, &test) || test.left->kind != KIND_INT) continue;
        if (is_invariant(hoister->loop, test.left)) test = test_swapped(test);
        Sum sum = sum_of(hoister->emitter->graph, test.left);
        Type counts = type_in(bound->counter, block->dominator);
        if (sum.variable != bound->counter || !is_invariant(hoister->loop, test.right) ||
            !range_within(type_range(counts.minimum + sum.constant, counts.maximum + sum.constant),
                          type_of_kind(KIND_INT)))
            continue;
        Node *limit =
            emit_with_constant(hoister->emitter, IR_ADD, emit_widened(hoister->emitter, test.right), -sum.constant);
        skip_failing_trips(hoister, bound, test, limit, first, bound->step);
        skip_failing_trips(hoister, bound, test, limit, last, -bound->step);
    }
}

// Whether the guard compares a linear function of the trip with an invariant, and is now implied by predicates.
static bool predicate(Hoister *hoister, const Node *guard, const Bound *bound) {
    Graph *graph = hoister->emitter->graph;
    Node *index = guard->inputs[0], *length = guard->inputs[1];
    int64_t slope;
    if (!kind_is_integer(index->kind)) return false;
    // The library checks many indices by hand. But such a test may be a way out of the loop, so it is tried only once.
    bool is_check = guard->relation == WHEN_BELOW ||
                    (guard->relation == WHEN_LESS && !hoister->failures && type_in(index, guard->block).minimum >= 0);
    if (!is_check || !is_invariant(hoister->loop, length) || !block_dominates(bound->block, guard->block) ||
        !slope_of(hoister, index, bound, MOST_LINEAR_DEPTH, &slope) || !slope)
        return false;
    Trip first = {constant_long(graph, 0), emit_widened(hoister->emitter, node_resolved(bound->counter->inputs[0]))};
    Trip last = last_trip(hoister, bound, first.count);
    Trip earliest = first, latest = last;
    narrow_trips(hoister, bound, guard->block, &earliest, &latest);
    Node *lowest = index_at(hoister, index, bound, slope > 0 ? earliest : latest);
    Node *highest = index_at(hoister, index, bound, slope > 0 ? latest : earliest);
    Node *limit = emit_widened(hoister->emitter, bound->limit);
    Node *least = constant_long(graph, -MOST_COUNT), *most = constant_long(graph, MOST_COUNT);
    Type counts = type_of_kind(bound->counter->kind);
    Test tests[] = {
        {WHEN_LESS, highest, emit_widened(hoister->emitter, length)},
        {WHEN_GREATER_OR_EQUAL, lowest, constant_long(graph, 0)},
        {WHEN_GREATER_OR_EQUAL, length, constant_of(graph, length->kind, 0)},
        // The step after the last does not wrap.
        bound->step > 0 ? (Test){WHEN_LESS_OR_EQUAL, last.count, constant_long(graph, counts.maximum - bound->step)}
                        : (Test){WHEN_GREATER_OR_EQUAL, last.count, constant_long(graph, counts.minimum - bound->step)},
        // Nor do the longs above. Where all are ints, their types show it.
        {WHEN_GREATER, first.count, least},
        {WHEN_LESS, first.count, most},
        {WHEN_GREATER, limit, least},
        {WHEN_LESS, limit, most},
        {WHEN_LESS, lowest, constant_long(graph, INT64_MAX / 2)},
    };
    // The common case then stays in ints.
    if (has_constant_operand(highest, IR_ADD) && highest->inputs[1]->bits == -1)
        tests[0] = (Test){WHEN_LESS_OR_EQUAL, highest->inputs[0], tests[0].right};
    return add_predicates(hoister, tests, COUNT_OF(tests));
}

// Whether the guard tests low bits that no trip changes, as a check of alignment does, and is now made before the loop.
static bool predicate_low_bits(Hoister *hoister, const Node *guard, const Bound *bound) {
    Emitter *emitter = hoister->emitter;
    Node *bits = guard->inputs[0], *zero = constant_long(emitter->graph, 0);
    if (guard->relation != WHEN_EQUAL || !has_constant_operand(bits, IR_AND) || !is_constant_of(guard->inputs[1], 0))
        return false;
    int64_t mask = bits->inputs[1]->bits, slope;
    Node *address = bits->inputs[0];
    if (has_constant_operand(address, IR_OR) && !(address->inputs[1]->bits & mask)) address = address->inputs[0];
    if (mask < 0 || mask >= MOST_SLOPE || mask & (mask + 1) ||
        !slope_of(hoister, address, bound, MOST_LINEAR_DEPTH, &slope) || slope & mask)
        return false;
    Trip first = {zero, emit_widened(hoister->emitter, node_resolved(bound->counter->inputs[0]))};
    Node *first_bits = emit_with_constant(emitter, IR_AND, index_at(hoister, address, bound, first), mask);
    return add_predicates(hoister, &(Test){WHEN_EQUAL, first_bits, zero}, 1);
}

static void note_bound(Hoister *hoister, Test test, Block *block) {
    if (hoister->bound_count < MOST_BOUNDS)
        hoister->bound_count += bound_from_test(hoister->loop, test, block, &hoister->bounds[hoister->bound_count]);
}

static void hoist_guard(Hoister *hoister, Node *guard, bool invariant) {
    Test test = test_of(guard);
    bool is_implied = invariant && holds(hoister, test);
    if (!is_implied && may_move_check(hoister, guard)) {
        if (invariant) is_implied = add_predicates(hoister, &test, 1);
        for (unsigned i = 0; i < hoister->bound_count && !is_implied; i++)
            is_implied = predicate(hoister, guard, &hoister->bounds[i]) ||
                         predicate_low_bits(hoister, guard, &hoister->bounds[i]);
    }
    hoister->moved_class_test |= is_implied && test.left->operation == IR_CLASS_OF;
    if (is_implied)
        node_remove(guard);
    else
        note_bound(hoister, test, guard->block);
}

// A counter that moves by one and stops at its limit stays short of it, if it does not start beyond it.
static void order_bound(Hoister *hoister, Block *block) {
    Loop *loop = hoister->loop;
    Test test;
    if (!edge_test(block, &test) || test.relation != WHEN_NOT_EQUAL || !block_dominates(block, loop_latch(loop)))
        return;
    Node *branch = block->predecessors.items[0]->last;
    if (!counter_step(loop, test.left)) test = test_swapped(test);
    int32_t step = counter_step(loop, test.left);
    if ((step != 1 && step != -1) || !is_invariant(loop, test.right) || branch->block->loop != loop) return;
    test.relation = step > 0 ? WHEN_LESS : WHEN_GREATER;
    Test starts_short = {test.relation | WHEN_EQUAL, node_resolved(test.left->inputs[0]), test.right};
    if (!holds(hoister, starts_short) &&
        (!hoister->state || hoister->failures || !add_predicates(hoister, &starts_short, 1)))
        return;
    branch->relation = (branch->relation == WHEN_EQUAL ? test_negated(test) : test).relation;
    branch->inputs[0] = test.left;
    branch->inputs[1] = test.right;
}

static void hoist_from_block(Hoister *hoister, Block *block) {
    Loop *loop = hoister->loop;
    Test test;
    order_bound(hoister, block);
    if (edge_test(block, &test)) note_bound(hoister, test, block);
    bool is_worthwhile = block->frequency >= loop_preheader(loop)->frequency / 2;
    FOR_EACH_NODE(node, block) {
        node_resolve_inputs(node);
        bool invariant = true;
        for (unsigned i = 0; i < node->input_count; i++) invariant &= is_invariant(loop, node->inputs[i]);
        if (node->operation == IR_GUARD)
            hoist_guard(hoister, node, invariant);
        else if (invariant && is_worthwhile && is_safe_before_loop(hoister, node))
            hoist_value(hoister, node);
        else if (invariant && is_worthwhile && node->operation == IR_LOAD)
            carry_field(hoister, node);
    }
}

// The store by which every trip writes the element that the load reads on the next. Lists the tests that keep the
// loop's other stores away from that array.
static Node *feeding_store(Hoister *hoister, const Node *load, int64_t slope, Test *tests, unsigned *count) {
    Graph *graph = hoister->emitter->graph;
    Sum wanted = sum_of(graph, load->inputs[1]);
    Node *store = NULL;
    BlockList blocks = loop_blocks(graph, hoister->loop);
    FOR_EACH_IN(block, blocks) FOR_EACH_NODE(node, block) {
        if (!node_has_effect(node)) continue;
        if (node->operation != IR_STORE || node->access.alias == ALIAS_UNKNOWN) return NULL;
        if (node->access.alias != load->access.alias) continue;
        if (node->access.flags || !is_invariant(hoister->loop, node->inputs[0])) return NULL;
        if (node->inputs[0] != load->inputs[0]) {
            if (*count == MOST_OTHER_ARRAYS) return NULL;
            tests[(*count)++] = (Test){WHEN_NOT_EQUAL, node->inputs[0], load->inputs[0]};
            continue;
        }
        Sum written = sum_of(graph, node->inputs[1]);
        if (store || written.variable != wanted.variable || written.constant != wanted.constant + slope ||
            node->access.offset != load->access.offset || !block_dominates(block, loop_latch(hoister->loop)))
            return NULL;
        store = node;
    }
    return store;
}

// In a recurrence such as a[i] = f(a[i - 1]), a phi carries the element, which then need not wait for the store.
static void carry_element(Hoister *hoister, Node *load) {
    Emitter *emitter = hoister->emitter;
    const Bound *bound = hoister->bounds;
    Access access = load->access;
    Node *array = load->inputs[0];
    Test tests[MOST_OTHER_ARRAYS + 1];
    unsigned count = 0;
    int64_t slope;
    if (!is_array_alias(access.alias) || access.flags || access.kind == KIND_REFERENCE ||
        access.offset != (int32_t)array_base(access.kind) || !is_invariant(hoister->loop, array) ||
        !slope_of(hoister, load->inputs[1], bound, MOST_LINEAR_DEPTH, &slope) || !slope)
        return;
    Node *store = feeding_store(hoister, load, slope, tests, &count);
    if (!store || !can_load_length(hoister, array) ||
        !prove_class(hoister, load, vm_primitive_array_class(emitter->compilation, access.kind)))
        return;
    Trip trip = {constant_long(emitter->graph, 0), emit_widened(emitter, node_resolved(bound->counter->inputs[0]))};
    Node *index = EMIT(emitter, IR_CONVERT, KIND_INT, index_at(hoister, load->inputs[1], bound, trip));
    tests[count++] = (Test){WHEN_BELOW, index, EMIT(emitter, IR_LENGTH, KIND_INT, array)};
    if (!add_predicates(hoister, tests, count)) return;
    Node *next = store->inputs[2];
    if (next->kind != access.kind) {
        next = node_new_before(emitter->graph, store, IR_NARROW, KIND_INT, 1, &next);
        next->narrow_kind = access.kind;
    }
    Node *phi = node_new(emitter->graph, IR_PHI, load->kind, NODE_LIST(emit_read(emitter, access, array, index), next));
    block_prepend(hoister->loop->header, phi);
    node_replace(load, phi);
}

static void carry_elements(Hoister *hoister) {
    Loop *loop = hoister->loop;
    if (!hoister->state || hoister->failures || !hoister->bound_count || loop->has_inner_loop ||
        loop->trips < LEAST_CARRYING_TRIPS)
        return;
    BlockList blocks = loop_blocks(hoister->emitter->graph, loop);
    FOR_EACH_IN(block, blocks) FOR_EACH_NODE(node, block) {
        node_resolve_inputs(node);
        if (node->operation == IR_LOAD && loop->written_aliases & alias_bit(node->access.alias) &&
            block_dominates(block, loop_latch(loop)))
            carry_element(hoister, node);
    }
}

static void hoist_from_loop(Emitter *emitter, Loop *loop) {
    Hoister hoister = {.emitter = emitter, .loop = loop};
    emitter->block = loop_preheader(loop);
    const Node *checkpoint = checkpoint_before(emitter->block->last);
    if (checkpoint && loop->trips >= LEAST_PREDICATED_TRIPS) {
        hoister.failures = vm_trap_count(checkpoint->state->method, checkpoint->state->bci, TRAP_LOOP_PREDICATE);
        if (hoister.failures < 2) hoister.state = checkpoint->state;
    }
    BlockList blocks = loop_blocks(emitter->graph, loop);
    do {
        hoister.bound_count = 0;
        hoister.moved_class_test = false;
        FOR_EACH_IN(block, blocks) if (block->loop == loop) hoist_from_block(&hoister, block);
    } while (hoister.moved_class_test);
    carry_elements(&hoister);
    refine_loop_phis(loop->header); // a predicate may have shown that a counter starts from no less than 0
}

// It needs the facts and the values of a fresh emission, on loops which that emission has left as they were.
bool pass_hoist(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    if (!graph->loops.count) return false;
    Emitter emitter;
    for (;; graph_tidy(graph)) {
        emitter_start(&emitter, compilation);
        emitter_rewrite(&emitter, NULL);
        if (!emitter.removed_edges) break;
    }
    for (unsigned i = graph->loops.count; i--;) hoist_from_loop(&emitter, graph->loops.items[i]);
    return true;
}
