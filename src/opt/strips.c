// Takes the poll out of a loop, while keeping the time between two polls to some tens of microseconds.
//
// A counted inner loop that may be long runs in strips: its limit becomes the end of the strip, and a new loop around
// it makes the real test and polls. Later passes see an ordinary counted loop. Any other loop keeps its poll, unless it
// is known to be short, or each trip passes the poll in a callee's prologue.
#include "opt/loop_copy.h"
#include "opt/memory.h"
#include "opt/passes.h"
#include "opt/vm.h"

#include <stdlib.h>

#define LEAST_TRIPS 6.0f // with fewer, a poll in each costs less than setting a strip up
#define NEXT_STRIP_PROBABILITY 0.01f
// Work is in about the time of a simple instruction.
enum { STRIP_WORK = 1 << 19, MISS_WORK = 200, SLOW_WORK = 40, LEAST_STRIP = 64, MOST_STRIP = 1 << 16 };

// Whether the value follows from the counters alone, so that the processor can fetch ahead.
static bool is_regular(const Loop *loop, const Node *node, unsigned depth) {
    if (is_invariant(loop, node) || counter_step(loop, node)) return true;
    Operation operation = node->operation;
    bool is_linear = operation == IR_ADD || operation == IR_SUBTRACT || operation == IR_CONVERT ||
                     operation == IR_ZERO_EXTEND || has_constant_operand(node, IR_SHIFT_LEFT);
    return depth && is_linear && is_regular(loop, node->inputs[0], depth - 1) &&
           is_regular(loop, node->inputs[node->input_count - 1], depth - 1);
}

typedef struct Survey {
    unsigned work; // of the slowest trip
    bool loads, stores;
    bool is_unbounded;
    bool acts_before_test; // the trip that ends a strip is started again
} Survey;

static Survey survey_loop(const Graph *graph, const Loop *loop, const Bound *bound) {
    enum { DEPTH = 5 };
    Survey survey = {.work = 1};
    bool is_tested = false;
    BlockList blocks = loop_blocks(graph, loop);
    FOR_EACH_IN(block, blocks) FOR_EACH_NODE(node, block) {
        Operation operation = node->operation;
        is_tested |= node == bound->test;
        survey.acts_before_test |= !is_tested && node_has_effect(node);
        survey.is_unbounded |= node_has(node, IS_ORDERING) || operation == IR_CALL_LEAF || operation == IR_NEW_ARRAY;
        survey.loads |= operation == IR_LOAD;
        survey.stores |= operation == IR_STORE;
        if (operation == IR_VECTOR_GATHER)
            survey.work += MISS_WORK;
        else if (is_access(node))
            survey.work +=
                is_regular(loop, node->inputs[0], DEPTH) && is_regular(loop, node->inputs[1], DEPTH) ? 2 : MISS_WORK;
        else if (is_division(node) || operation == IR_SQUARE_ROOT || is_allocation(node))
            survey.work += SLOW_WORK;
        else
            survey.work++;
    }
    return survey;
}

// How far the counter may move in one strip. A larger step mostly means more work on each trip, as with vectors.
static int64_t strip_distance(const Survey *survey, const Bound *bound) {
    int64_t trips = MINIMUM(MAXIMUM(STRIP_WORK / survey->work, LEAST_STRIP), MOST_STRIP), stride = abs(bound->step);
    return MINIMUM(trips * stride, MAXIMUM(MOST_STRIP * 4, LEAST_STRIP * stride)) & -LEAST_STRIP;
}

static bool stays_within(const Loop *loop, const Bound *bound, int64_t distance) {
    const Node *start = bound->counter->inputs[0], *limit = bound->limit;
    if (has_constant_operand(limit, IR_ADD) && limit->inputs[0] == start && bound->step > 0 &&
        range_contains(type_range(0, distance), limit->inputs[1]->bits))
        return true;
    Type from = type_in(start, loop_preheader(loop)), to = type_in(limit, loop_preheader(loop));
    return (bound->step > 0 ? (__int128)to.maximum - from.minimum : (__int128)from.maximum - to.minimum) <= distance;
}

// A counter that wraps may never stop. A predicate rules that out, if the types do not and `may_check`.
static bool never_wraps(Emitter *emitter, const Loop *loop, const Bound *bound, bool may_check) {
    Type all = type_of_kind(bound->limit->kind);
    bool rises = bound->step > 0;
    int64_t furthest =
        rises ? all.maximum - (bound->step - !bound->inclusive) : all.minimum - (bound->step + !bound->inclusive);
    Test test = {rises ? WHEN_LESS_OR_EQUAL : WHEN_GREATER_OR_EQUAL, bound->limit,
                 constant_of(emitter->graph, bound->limit->kind, furthest)};
    emitter->block = loop_preheader(loop);
    Verdict verdict = decide(emitter, &test);
    if (verdict != SOMETIMES) return verdict == ALWAYS;
    const Node *checkpoint = checkpoint_before(emitter->block->last);
    if (!may_check || !checkpoint ||
        vm_trap_count(checkpoint->state->method, checkpoint->state->bci, TRAP_LOOP_PREDICATE))
        return false;
    emit_guard(emitter, test, TRAP_LOOP_PREDICATE, checkpoint->state);
    return true;
}

// The poll moves from the end of one trip into the next, so it must find the last trip's values through the header.
typedef struct LastTrip {
    Substitution substitution;
    const Loop *loop;
    Block *block; // the poll's
} LastTrip;

static Node *value_of_last_trip(Substitution *substitution, Node *node) {
    const LastTrip *last = (const LastTrip *)substitution;
    Graph *graph = substitution->graph;
    if (is_invariant(last->loop, node)) return node;
    FOR_EACH_PHI(phi, last->loop->header) if (phi->inputs[1] == node) return phi;
    int32_t step = counter_step(last->loop, node);
    Node *value = step ? node_new(graph, IR_ADD, node->kind, NODE_LIST(node, constant_of(graph, node->kind, -step)))
                       : node_new(graph, IR_PHI, node->kind, NODE_LIST(constant_of(graph, node->kind, 0), node));
    block_prepend(step ? last->block : last->loop->header, value);
    return value;
}

// Makes the loop test `strip_limit`. Where that fails, the real test follows, and leads to `again` if it passes.
static void retest(Graph *graph, const Bound *bound, Block *again, Node *strip_limit) {
    Node *test = bound->test, *inner = test;
    if (test->operation == IR_GUARD) {
        Block *block = test->block;
        inner = branch_new(graph, test_of(test));
        block_split_after(graph, test)->probability = 1 - 1.0f / MOST_STRIP;
        node_remove(test);
        block_append(block, inner);
        block_connect(graph, block, again);
        again->probability = 1.0f / MOST_STRIP;
        block_prepend(again, test);
    } else {
        unsigned side = test->block->successors.items[0] == bound->block;
        Block *exit = test->block->successors.items[side], *check = block_insert_before(graph, exit);
        Test leaves = side ? test_negated(test_of(test)) : test_of(test);
        node_remove(check->last);
        block_append(check, branch_new(graph, leaves));
        block_connect(graph, check, again);
        again->probability = NEXT_STRIP_PROBABILITY;
        exit->probability = 1 - NEXT_STRIP_PROBABILITY;
    }
    inner->inputs[inner->inputs[0] == bound->counter] = strip_limit;
}

static void mine(Graph *graph, const Loop *loop, const Bound *bound, Node *poll, int64_t distance) {
    Block *again = block_new(graph);
    LastTrip last = {{graph, value_of_last_trip, {.arena = graph->arena}}, loop, again};
    poll->state = substituted_state(&last.substitution, poll->state);
    node_remove(poll);
    block_append(again, poll);

    Block *outer = block_insert_before(graph, loop->header);
    FOR_EACH_PHI(phi, loop->header) {
        Node *start = node_new(graph, IR_PHI, phi->kind, NODE_LIST(phi->inputs[0], phi));
        start->type = phi->type;
        block_prepend(outer, start);
        phi->inputs[0] = start;
    }
    // The end of the strip is no further than a limit that does not wrap, and so does not wrap either.
    bool rises = bound->step > 0;
    Node *end = append_saturated_sum(graph, outer, bound->counter->inputs[0], rises ? distance : -distance);
    Node *strip_limit = node_new(graph, rises ? IR_MINIMUM : IR_MAXIMUM, end->kind, NODE_LIST(end, bound->limit));
    block_append(outer, strip_limit);
    retest(graph, bound, again, strip_limit);
    block_jump(graph, again, outer);
}

static bool polls_in_callee(const Loop *loop) {
    for (const Block *block = loop_latch(loop); loop_contains(loop, block); block = block->dominator)
        FOR_EACH_NODE(node, block) {
            if (node->operation == IR_CALL && node->inputs[0]->operation == IR_METHOD &&
                !(node->inputs[0]->method->flags & METHOD_BUILTIN))
                return true;
        }
    return false;
}

bool pass_strips(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    if (!graph->loops.count) return false;
    Emitter emitter;
    emitter_start(&emitter, compilation);
    // An outer loop comes first, while its blocks are as the analysis found them.
    VECTOR_FOR_EACH (each, &graph->loops) {
        const Loop *loop = *each;
        Node *poll = loop_poll(loop);
        Bound bound;
        if (!poll) continue;
        if (polls_in_callee(loop)) {
            node_remove(poll);
            continue;
        }
        if (loop->has_inner_loop || !find_bound(loop, &bound) || abs(bound.step) > MOST_STRIP) continue;
        Survey survey = survey_loop(graph, loop, &bound);
        if (survey.is_unbounded) continue;
        int64_t distance = strip_distance(&survey, &bound);
        // A loop that only fills is vectorised whatever its profile says.
        bool pays = !survey.acts_before_test && (loop->trips >= LEAST_TRIPS || (survey.stores && !survey.loads));
        bool is_short = stays_within(loop, &bound, distance);
        if (!(pays || is_short) || !never_wraps(&emitter, loop, &bound, pays)) continue;
        if (is_short)
            node_remove(poll);
        else
            mine(graph, loop, &bound, poll, distance);
    }
    return true;
}
