// Joins stores to adjacent elements of an array that follow each other, if they spell a constant, or the parts of one
// value in rising order, or its bytes in either order, or adjacent elements that were loaded together.
#include "opt/memory.h"
#include "opt/passes.h"
#include "opt/vector.h"

enum { WIDEST_STORE = 8, MOST_OFFSET = 1 << 20 }; // in bytes
enum { MOST_NODES_SEARCHED = 64 };

// A store of the bits of `source` from `shift` on.
typedef struct PartialStore {
    Node *node;
    Sum address; // the constant is in bytes, and the variable in elements
    Node *source;
    int64_t shift;
} PartialStore;

static bool is_narrow_access(const Node *node, Operation operation) {
    Access access = node->access;
    return node->operation == operation && kind_on_stack(access.kind) == KIND_INT && !access.flags &&
           access.alias == array_alias(access.kind);
}

static uint64_t ones(unsigned bits) { return (UINT64_C(1) << bits) - 1; }

static Sum address_of_element(Graph *graph, const Node *access) {
    Sum sum = sum_of(graph, access->inputs[1]);
    return (Sum){sum.variable, sum.constant * lane_size(access->access.kind) + access->access.offset};
}

static PartialStore read_store(Graph *graph, Node *node) {
    PartialStore store = {node, address_of_element(graph, node), node->inputs[2], 0};
    unsigned bits = 8 * lane_size(node->access.kind);
    for (;; store.source = store.source->inputs[0]) {
        const Node *value = store.source;
        if (has_constant_operand(value, IR_SHIFT_RIGHT) || has_constant_operand(value, IR_SHIFT_RIGHT_UNSIGNED)) {
            int64_t further = store.shift + (value->inputs[1]->bits & (kind_bits(value->kind) - 1));
            if (further + bits > kind_bits(value->kind)) return store;
            store.shift = further;
        } else if (has_constant_operand(value, IR_AND)) {
            if (~(uint64_t)value->inputs[1]->bits >> store.shift & ones(bits)) return store;
        } else if (value->operation != IR_CONVERT || value->kind != KIND_INT || value->inputs[0]->kind != KIND_LONG) {
            return store;
        }
    }
}

#define INSERT(operation, kind, ...) node_new_before(graph, successor, operation, kind, NODE_LIST(__VA_ARGS__))

// The access takes `size` bytes from the place of `lowest`. Its index comes to count bytes, as that of any raw access
// does. Adding a small constant cannot have wrapped, or the element would be out of range.
static void widen(Graph *graph, Node *successor, const Node *lowest, unsigned size) {
    Access access = lowest->access;
    Node *index = lowest->inputs[1];
    if (access.shift) {
        Sum address = address_of_element(graph, lowest);
        if (range_contains(type_range(access.offset, MOST_OFFSET), address.constant)) {
            access.offset = (int32_t)address.constant;
            index = address.variable;
        }
        index = INSERT(IR_CONVERT, KIND_LONG, index);
        index = INSERT(IR_SHIFT_LEFT, KIND_LONG, index, constant_int(graph, access.shift));
    }
    successor->access =
        (Access){.offset = access.offset, .kind = integer_of_size(size), .flags = ACCESS_UNSAFE, .alias = access.alias};
    successor->inputs[1] = index;
}

// One load for all that the stores copy, if nothing has an effect between the first of those loads and the last.
static Node *joined_load(Graph *graph, const PartialStore *stores, unsigned count) {
    Node *lowest = stores->source, *last = stores->node;
    unsigned size = lane_size(stores->node->access.kind), passed = 0;
    for (unsigned i = 0; i < count; i++) {
        const Node *load = stores[i].source;
        if (!is_narrow_access(load, IR_LOAD) || stores[i].shift || load->access.kind != stores->node->access.kind ||
            load->inputs[0] != lowest->inputs[0])
            return NULL;
        Sum address = address_of_element(graph, load), first = address_of_element(graph, lowest);
        if (address.variable != first.variable || address.constant != first.constant + (int64_t)i * size) return NULL;
    }
    Node *node = last;
    for (unsigned left = MOST_NODES_SEARCHED; passed < count; left--, node = node->previous) {
        if (!node || !left || (passed && node_has_effect(node))) return NULL;
        for (unsigned i = 0; i < count; i++)
            if (stores[i].source == node && !passed++) last = node;
    }
    Access access = {.kind = integer_of_size(count * size)};
    Node *load = access_new(graph, IR_LOAD, access, lowest->inputs[0], NULL, NULL);
    node_insert_before(load, last);
    widen(graph, load, lowest, count * size);
    return load;
}

// The stores are by address. Gives their value, or null.
static Node *joined_value(Graph *graph, const PartialStore *stores, unsigned count, Node *successor) {
    unsigned bits = 8 * lane_size(stores->node->access.kind);
    bool are_constant = true, rises = true, falls = bits == 8;
    uint64_t constant = 0;
    for (unsigned i = 0; i < count; i++) {
        const PartialStore *store = &stores[i];
        are_constant &= is_constant(store->source);
        constant |= ((uint64_t)(store->source->bits >> store->shift) & ones(bits)) << bits * i;
        rises &= store->source == stores->source && store->shift == stores->shift + (int64_t)bits * i;
        falls &= store->source == stores->source && store->shift == stores->shift - (int64_t)bits * i;
    }
    Kind kind = count * bits > 32 ? KIND_LONG : KIND_INT;
    if (are_constant) return constant_of(graph, kind, (int64_t)constant);
    if (!rises && !falls) return joined_load(graph, stores, count);
    Node *value = stores->source, *lowest = constant_int(graph, (int32_t)stores[rises ? 0 : count - 1].shift);
    value = INSERT(IR_SHIFT_RIGHT_UNSIGNED, value->kind, value, lowest);
    if (value->kind != kind) value = INSERT(IR_CONVERT, kind, value);
    if (rises) return value;
    Node *unused = constant_int(graph, (int32_t)(kind_bits(kind) - bits * count));
    value = INSERT(IR_REVERSE_BYTES, kind, value);
    return INSERT(IR_SHIFT_RIGHT_UNSIGNED, kind, value, unused);
}

// The last of them does the work of all. Gives it, or null.
static Node *join_stores(Graph *graph, Node *first) {
    PartialStore run[WIDEST_STORE] = {read_store(graph, first)}, ordered[WIDEST_STORE];
    unsigned size = lane_size(first->access.kind), found = 1;
    int64_t step = 0;
    for (Node *node = first->next; found * size < WIDEST_STORE; node = node->next) {
        if (node_has(node, IS_PURE)) continue;
        if (!is_narrow_access(node, IR_STORE) || node->inputs[0] != first->inputs[0] ||
            node->access.kind != first->access.kind)
            break;
        PartialStore store = read_store(graph, node);
        if (!step) step = store.address.constant > run->address.constant ? size : -(int64_t)size;
        if (store.address.variable != run->address.variable ||
            store.address.constant != run->address.constant + step * found)
            break;
        run[found++] = store;
    }
    for (unsigned count = WIDEST_STORE; count > 1; count /= 2) {
        if (count > found) continue;
        for (unsigned i = 0; i < count; i++) ordered[i] = run[step > 0 ? i : count - 1 - i];
        Node *last = run[count - 1].node, *value = joined_value(graph, ordered, count, last);
        if (!value) continue;
        widen(graph, last, ordered->node, count * size);
        last->inputs[2] = value;
        for (unsigned i = 0; i < count - 1; i++) node_remove(run[i].node);
        return last;
    }
    return NULL;
}

bool pass_wide_stores(Compilation *compilation) {
    bool changed = false;
    FOR_EACH_BLOCK(block, &compilation->graph) {
        for (Node *node = block->first; node; node = node->next) {
            Node *joined = is_narrow_access(node, IR_STORE) ? join_stores(&compilation->graph, node) : NULL;
            if (joined) node = joined, changed = true;
        }
    }
    return changed;
}
