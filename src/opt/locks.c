// Removes a release of a lock together with the acquisitions that soon follow it, and an acquisition of a lock that is
// held together with its releases. Both push the first operation forward until it meets its opposite. It passes no
// safepoint, so no state ever describes locks other than those that the thread holds: on a way that deoptimises, or
// that meets no opposite, the operation is done late.
#include "opt/loops.h"
#include "opt/passes.h"

enum { MOST_PASSED_NODES = 60, MOST_PASSED_BLOCKS = 16, MOST_PASSED_GUARDS = 8 };
#define LEAST_SAVED_SHARE 0.5f

typedef struct Held {
    const struct Held *outer;
    const Node *object;
} Held;

static bool holds(const Held *held, const Node *object) {
    while (held && held->object != object) held = held->outer;
    return held;
}

static bool are_alike(const Held *first, const Held *second) {
    while (first != second && first && second && first->object == second->object)
        first = first->outer, second = second->outer;
    return first == second;
}

typedef VECTOR(Node *) NodeList;

// Lists the acquisitions of held locks and the releases of locks that this code took, unless its locking is not nested
// like that of Java source.
static bool find_candidates(Graph *graph, NodeList *nested, NodeList *releases) {
    const Held **at_start = ARENA_NEW_ARRAY(graph->arena, const Held *, 2 * graph->blocks.count);
    const Held **at_end = at_start + graph->blocks.count;
    FOR_EACH_BLOCK(block, graph) {
        const Held *held = block == graph->entry ? NULL : at_end[block->predecessors.items[0]->index];
        at_start[block->index] = held;
        FOR_EACH_NODE(node, block) {
            if (node->operation == IR_LOCK) {
                if (holds(held, node->inputs[0])) VECTOR_PUSH(nested, node);
                held = arena_duplicate(graph->arena, &(Held){held, node->inputs[0]}, sizeof(Held));
            } else if (node->operation == IR_UNLOCK && held) {
                if (held->object != node->inputs[0]) return false;
                VECTOR_PUSH(releases, node);
                held = held->outer;
            }
        }
        at_end[block->index] = held;
    }
    FOR_EACH_BLOCK(block, graph)
    FOR_EACH_IN(successor, block->successors)
    if (!are_alike(at_end[block->index], at_start[successor->index])) return false;
    return true;
}

typedef struct Push {
    Graph *graph;
    Node *first;
    NodeList opposites, guards, stops;
    BlockList passed; // the blocks whose ends it has reached
    unsigned nodes;
} Push;

static bool has_passed(const Push *push, const Block *block) {
    FOR_EACH_IN(each, push->passed) if (each == block) return true;
    return false;
}

static void push_from(Push *push, Node *node) {
    Operation opposite = push->first->operation == IR_LOCK ? IR_UNLOCK : IR_LOCK;
    for (;; node = node->next) {
        if (node->operation == IR_PHI) continue;
        if (node->operation == opposite && node->inputs[0] == push->first->inputs[0]) {
            VECTOR_PUSH(&push->opposites, node);
            return;
        }
        bool ends = node_has(node, IS_TERMINATOR);
        if (node_has(node, IS_SAFEPOINT) || node->operation == IR_CALL_LEAF || ++push->nodes > MOST_PASSED_NODES ||
            (node->operation == IR_GUARD && push->guards.count == MOST_PASSED_GUARDS) ||
            (ends && (!node->block->successors.count || push->passed.count == MOST_PASSED_BLOCKS))) {
            VECTOR_PUSH(&push->stops, node);
            return;
        }
        if (node->operation == IR_GUARD) VECTOR_PUSH(&push->guards, node);
        if (ends) break;
    }
    push->passed.items[push->passed.count++] = node->block;
    FOR_EACH_IN(successor, node->block->successors) {
        bool arrives_by_all = true;
        FOR_EACH_IN(predecessor, successor->predecessors) arrives_by_all &= has_passed(push, predecessor);
        if (arrives_by_all) push_from(push, successor->first);
    }
}

// At a merge that is also reached without the operation, it stops before the jump.
static void add_stops_at_merges(Push *push) {
    FOR_EACH_IN(block, push->passed) {
        bool arrives_by_all = true;
        FOR_EACH_IN(predecessor, block->successors.items[0]->predecessors)
        arrives_by_all &= has_passed(push, predecessor);
        if (!arrives_by_all) VECTOR_PUSH(&push->stops, block->last);
    }
}

// An acquisition may reach a safepoint, so it needs a state of the place where it stands. A release needs none.
static void perform_before(const Push *push, Node *successor) {
    Node *late = node_copy(push->graph, push->first);
    if (late->operation == IR_LOCK) late->state = successor->state;
    node_insert_before(late, successor);
}

static void perform_on_failure(const Push *push, Node *guard) {
    Graph *graph = push->graph;
    Block *block = guard->block, *rest = block_split_after(graph, guard);
    node_remove(guard);
    block_append(block, branch_new(graph, test_of(guard)));
    rest->probability = 1;
    rest->frequency = block->frequency;
    Block *failed = block_add_successor(graph, block, 0);
    Node *leave = node_new(graph, IR_DEOPTIMIZE, KIND_VOID, 0, NULL);
    leave->trap = guard->trap;
    leave->state = guard->state;
    block_append(failed, leave);
    perform_before(push, leave);
}

static bool remove_with_opposites(Graph *graph, Node *first) {
    if (!first->block) return false;
    Block *passed[MOST_PASSED_BLOCKS];
    Push push = {graph, first, .passed.items = passed};
    push.opposites.arena = push.guards.arena = push.stops.arena = graph->arena;
    push_from(&push, first->next);
    add_stops_at_merges(&push);
    float saved = 0;
    VECTOR_FOR_EACH (opposite, &push.opposites) saved += (*opposite)->block->frequency;
    if (!push.opposites.count || saved < LEAST_SAVED_SHARE * first->block->frequency) return false;
    VECTOR_FOR_EACH (stop, &push.stops)
        if (first->operation == IR_LOCK && (*stop)->operation != IR_DEOPTIMIZE) return false;
    VECTOR_FOR_EACH (stop, &push.stops) perform_before(&push, *stop);
    VECTOR_FOR_EACH (guard, &push.guards) perform_on_failure(&push, *guard);
    VECTOR_FOR_EACH (opposite, &push.opposites) node_remove(*opposite);
    node_remove(first);
    return true;
}

bool pass_locks(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    NodeList nested = {.arena = graph->arena}, releases = {.arena = graph->arena};
    if (compilation->lock_count < 2 || !find_candidates(graph, &nested, &releases)) return false;
    bool changed = false;
    while (nested.count) changed |= remove_with_opposites(graph, VECTOR_POP(&nested));
    VECTOR_FOR_EACH (release, &releases) changed |= remove_with_opposites(graph, *release);
    return changed;
}
