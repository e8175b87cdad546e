// Joins the work on neighbouring elements of an array, within a block. Of the range checks on one index plus constants,
// only the two outermost stay. The stores of bytes that then follow each other, and that spell a constant or the bytes
// of one value in either order, become one store.
#include "opt/loops.h"
#include "opt/memory.h"
#include "opt/passes.h"

enum { LEAST_CHECKS = 3, MOST_DISTANCE = 64, MOST_NODES_SEARCHED = 100, WIDEST_STORE = 8 };

typedef struct Sum {
    Node *variable;
    int64_t constant;
} Sum;

static Sum sum_of(Graph *graph, Node *index) {
    if (is_constant(index)) return (Sum){constant_of(graph, index->kind, 0), index->bits};
    return has_constant_operand(index, IR_ADD) ? (Sum){index->inputs[0], index->inputs[1]->bits} : (Sum){index, 0};
}

static Node *insert(Graph *graph, Node *successor, Operation operation, Kind kind, unsigned count,
                    Node *const *inputs) {
    Node *node = node_new(graph, operation, kind, count, inputs);
    node_insert_before(node, successor);
    return node;
}

// Checks.

static bool is_range_check(const Node *node) {
    return node->operation == IR_GUARD && node->trap.reason == TRAP_RANGE_CHECK && node->relation == WHEN_BELOW &&
           node->inputs[0]->kind == KIND_INT && node->inputs[1]->type.minimum >= 0;
}

// The first check answers for all. If it fails for another's sake, the next compilation has a branch in its place.
static bool join_checks(Graph *graph, Node *first) {
    Sum own = sum_of(graph, first->inputs[0]);
    Type constants = type_range(own.constant, own.constant);
    Node *others[MOST_NODES_SEARCHED], *node = first->next;
    unsigned count = 0;
    for (unsigned left = MOST_NODES_SEARCHED; left && node; left--, node = node->next) {
        if (node->operation == IR_GUARD && node->trap.reason == TRAP_UNREACHED) break; // it may protect what follows
        if (!is_range_check(node) || node->inputs[1] != first->inputs[1]) continue;
        Sum sum = sum_of(graph, node->inputs[0]);
        if (sum.variable != own.variable ||
            !range_contains(type_range(-MOST_DISTANCE, MOST_DISTANCE), sum.constant - own.constant))
            continue;
        constants = type_union(KIND_INT, constants, type_range(sum.constant, sum.constant));
        others[count++] = node;
    }
    if (count + 1 < LEAST_CHECKS) return false;
    while (count) node_remove(others[--count]);
    const int64_t ends[] = {constants.minimum, constants.maximum};
    for (unsigned i = 0; i < COUNT_OF(ends); i++) {
        Node *check = i ? first : node_copy(graph, first);
        check->inputs[0] =
            insert(graph, first, IR_ADD, KIND_INT, NODE_LIST(own.variable, constant_int(graph, (int32_t)ends[i])));
        if (!i) node_insert_before(check, first);
    }
    return true;
}

// Stores.

// A store of bits `shift` to `shift` + 7 of `source`.
typedef struct ByteStore {
    Node *node;
    Sum address;
    Node *source;
    int64_t shift;
} ByteStore;

static bool is_byte_store(const Node *node) {
    return node->operation == IR_STORE && node->access.kind == KIND_BYTE && !node->access.flags &&
           node->access.alias == array_alias(KIND_BYTE);
}

static ByteStore read_store(Graph *graph, Node *node) {
    ByteStore store = {node, sum_of(graph, node->inputs[1]), node->inputs[2], 0};
    store.address.constant += node->access.offset;
    for (;; store.source = store.source->inputs[0]) {
        const Node *value = store.source;
        if (has_constant_operand(value, IR_SHIFT_RIGHT) || has_constant_operand(value, IR_SHIFT_RIGHT_UNSIGNED)) {
            int64_t further = store.shift + (value->inputs[1]->bits & (kind_bits(value->kind) - 1));
            if (further + 8 > kind_bits(value->kind)) return store;
            store.shift = further;
        } else if (has_constant_operand(value, IR_AND)) {
            if ((value->inputs[1]->bits >> store.shift & UINT8_MAX) != UINT8_MAX) return store;
        } else if (value->operation != IR_CONVERT || value->kind != KIND_INT || value->inputs[0]->kind != KIND_LONG) {
            return store;
        }
    }
}

// The stores are by address. Gives their value, or null.
static Node *joined_value(Graph *graph, const ByteStore *stores, unsigned count, Node *successor) {
    bool are_constant = true, rises = true, falls = true;
    uint64_t bits = 0;
    for (unsigned i = 0; i < count; i++) {
        const ByteStore *store = &stores[i];
        are_constant &= is_constant(store->source);
        bits |= (uint64_t)(store->source->bits >> store->shift & UINT8_MAX) << 8 * i;
        rises &= store->source == stores->source && store->shift == stores->shift + 8 * (int64_t)i;
        falls &= store->source == stores->source && store->shift == stores->shift - 8 * (int64_t)i;
    }
    Kind kind = count == WIDEST_STORE ? KIND_LONG : KIND_INT;
    if (are_constant) return constant_of(graph, kind, (int64_t)bits);
    if (!rises && !falls) return NULL;
    Node *value = stores->source, *lowest = constant_int(graph, (int32_t)stores[rises ? 0 : count - 1].shift);
    value = insert(graph, successor, IR_SHIFT_RIGHT_UNSIGNED, value->kind, NODE_LIST(value, lowest));
    if (value->kind != kind) value = insert(graph, successor, IR_CONVERT, kind, NODE_LIST(value));
    if (rises) return value;
    value = insert(graph, successor, IR_REVERSE_BYTES, kind, NODE_LIST(value));
    Node *unused = constant_int(graph, (int32_t)(kind_bits(kind) - 8 * count));
    return insert(graph, successor, IR_SHIFT_RIGHT_UNSIGNED, kind, NODE_LIST(value, unused));
}

// The last of them does the work of all. Gives it, or null.
static Node *join_stores(Graph *graph, Node *first) {
    ByteStore run[WIDEST_STORE] = {read_store(graph, first)}, ordered[WIDEST_STORE];
    unsigned count = 1;
    int64_t direction = 0;
    for (Node *node = first->next; count < WIDEST_STORE; node = node->next) {
        if (node_has(node, IS_PURE)) continue;
        if (!is_byte_store(node) || node->inputs[0] != first->inputs[0]) break;
        ByteStore store = read_store(graph, node);
        if (!direction) direction = store.address.constant > run->address.constant ? 1 : -1;
        if (store.address.variable != run->address.variable ||
            store.address.constant != run->address.constant + direction * count)
            break;
        run[count++] = store;
    }
    for (unsigned size = WIDEST_STORE; size > 1; size /= 2) {
        if (size > count) continue;
        for (unsigned i = 0; i < size; i++) ordered[i] = run[direction > 0 ? i : size - 1 - i];
        Node *last = run[size - 1].node, *value = joined_value(graph, ordered, size, last);
        if (!value) continue;
        last->access = ordered->node->access;
        last->access.kind = size == WIDEST_STORE ? KIND_LONG : size == 4 ? KIND_INT : KIND_SHORT;
        last->access.flags = ACCESS_UNSAFE;
        last->inputs[1] = ordered->node->inputs[1];
        last->inputs[2] = value;
        for (unsigned i = 0; i < size - 1; i++) node_remove(run[i].node);
        return last;
    }
    return NULL;
}

bool pass_neighbours(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    bool changed = false;
    FOR_EACH_BLOCK(block, graph) {
        for (Node *node = block->first; node; node = node->next)
            if (is_range_check(node) && join_checks(graph, node)) changed = true;
        for (Node *node = block->first; node; node = node->next) {
            Node *joined = is_byte_store(node) ? join_stores(graph, node) : NULL;
            if (joined) node = joined, changed = true;
        }
    }
    return changed;
}
