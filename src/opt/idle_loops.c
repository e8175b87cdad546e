// Removes a counted loop that has no effect. What its phis would have come to is computed at once if they gain the same
// on every trip; any other phi must be of no use after the loop.
#include "opt/loops.h"
#include "opt/passes.h"

// So that the counter reaches its limit without wrapping round.
static bool ends(const Bound *bound) {
    int64_t overshoot = (bound->step > 0 ? bound->step : -bound->step) - !bound->inclusive;
    Type all = type_of_kind(bound->counter->kind);
    if (bound->counter->kind == KIND_LONG) return !overshoot;
    return range_within(bound->limit->type, bound->step > 0 ? type_range(all.minimum, all.maximum - overshoot)
                                                            : type_range(all.minimum + overshoot, all.maximum));
}

static bool is_idle(const Graph *graph, const Loop *loop, Bound *bound) {
    if (loop->has_inner_loop) return false;
    BlockList blocks = loop_blocks(graph, loop);
    FOR_EACH_IN(block, blocks) {
        FOR_EACH_IN(successor, block->successors)
        if (block != loop->header && !loop_contains(loop, successor)) return false;
        FOR_EACH_NODE(node, block) {
            bool is_plain_load = node->operation == IR_LOAD && !(node->access.flags & ACCESS_ORDERED);
            if (!is_plain_load && !node_has(node, IS_PURE | IS_TERMINATOR) && node->operation != IR_PHI &&
                node->operation != IR_POLL && node->operation != IR_CHECKPOINT)
                return false;
        }
    }
    const Block *header = loop->header;
    return header->last->operation == IR_BRANCH && find_bound(loop, bound) && bound->test == header->last &&
           ends(bound) &&
           loop_contains(loop, header->successors.items[0]) != loop_contains(loop, header->successors.items[1]);
}

static Node *gain_of(const Loop *loop, const Node *phi) {
    const Node *next = phi->inputs[1];
    if (!kind_is_integer(phi->kind) || next->operation != IR_ADD) return NULL;
    Node *other = next->inputs[0] == phi ? next->inputs[1] : next->inputs[1] == phi ? next->inputs[0] : NULL;
    return other && is_invariant(loop, other) ? other : NULL;
}

// Only what the header defines can be used outside.
static bool is_unforeseeable(const Loop *loop, Node *value, uint32_t mark) {
    if (!value || value->mark == mark || (value->block != loop->header && !is_state_part(value))) return false;
    value->mark = mark;
    if (value->operation == IR_PHI) return !gain_of(loop, value);
    for (unsigned i = 0; i < value->input_count; i++)
        if (is_unforeseeable(loop, value->inputs[i], mark)) return true;
    return false;
}

static bool has_unforeseeable_result(Graph *graph, const Loop *loop) {
    uint32_t mark = graph_new_mark(graph);
    FOR_EACH_BLOCK(block, graph) {
        if (loop_contains(loop, block)) continue;
        FOR_EACH_NODE(node, block) {
            for (unsigned i = 0; i < node->input_count; i++)
                if (is_unforeseeable(loop, node->inputs[i], mark)) return true;
            for (FrameState *state = node->state; state && state->mark != mark; state = state->caller) {
                state->mark = mark;
                for (unsigned i = 0; i <= state->slot_count; i++)
                    if (is_unforeseeable(loop, state->values[i], mark)) return true;
            }
        }
    }
    return false;
}

#define APPEND(operation, kind, ...) append(block, node_new(graph, operation, kind, NODE_LIST(__VA_ARGS__)))

static Node *append(Block *block, Node *node) {
    block_append(block, node);
    return node;
}

// As a long, which is unsigned for a long counter.
static Node *append_trip_count(Graph *graph, Block *block, const Bound *bound) {
    Node *low = bound->counter->inputs[0], *high = bound->limit;
    if (bound->step < 0) low = bound->limit, high = bound->counter->inputs[0];
    int64_t stride = bound->step > 0 ? bound->step : -bound->step;
    if (low->kind == KIND_INT) low = APPEND(IR_CONVERT, KIND_LONG, low), high = APPEND(IR_CONVERT, KIND_LONG, high);
    high = APPEND(IR_MAXIMUM, KIND_LONG, low,
                  APPEND(IR_ADD, KIND_LONG, high, constant_long(graph, stride - !bound->inclusive)));
    return APPEND(IR_DIVIDE, KIND_LONG, APPEND(IR_SUBTRACT, KIND_LONG, high, low), constant_long(graph, stride));
}

static void skip(Graph *graph, const Loop *loop, const Bound *bound) {
    Block *block = loop_preheader(loop), *header = loop->header;
    Node *trips = append_trip_count(graph, block, bound);
    FOR_EACH_PHI(phi, header) {
        Node *gain = gain_of(loop, phi);
        if (!gain) continue;
        Node *times = phi->kind == KIND_INT ? APPEND(IR_CONVERT, KIND_INT, trips) : trips;
        phi->inputs[0] = APPEND(IR_ADD, phi->kind, phi->inputs[0], APPEND(IR_MULTIPLY, phi->kind, times, gain));
    }
    FOR_EACH_NODE(node, header) if (node->operation == IR_CHECKPOINT || node->operation == IR_POLL) node_remove(node);
    block_keep_successor(header, loop_contains(loop, header->successors.items[0]));
}

bool pass_idle_loops(Compilation *compilation) {
    enum { MOST_SEARCHES = 16 }; // each reads the whole graph
    Graph *graph = &compilation->graph;
    bool changed = false;
    for (unsigned index = 0, searches = 0; index < graph->loops.count && searches < MOST_SEARCHES;) {
        const Loop *loop = graph->loops.items[index++];
        Bound bound;
        if (!is_idle(graph, loop, &bound)) continue;
        searches++;
        if (has_unforeseeable_result(graph, loop)) continue;
        index -= loop->parent && loop->parent == graph->loops.items[index - 2] ? 2 : 1; // the parent may be idle now
        skip(graph, loop, &bound);
        graph_tidy(graph);
        changed = true;
    }
    return changed && pass_simplify(compilation);
}
