// Drops the plain stores that make no difference: one that every way from it overwrites before anything could see it,
// and one of zero into a place of a new object that nothing has written.
//
// Null checks are still guards here, so none is lost with a store. Nor is a barrier: the store that stays finds, and
// reports to the collector, what the dropped one would have overwritten.
#include "opt/memory.h"
#include "opt/passes.h"

enum { MOST_NODES_SEARCHED = 32 };

// An unsafe access may fault, and its alias may be shared with places of other kinds.
static bool is_plain(const Node *node, Operation operation) {
    return node->operation == operation && !(node->access.flags & (ACCESS_ORDERED | ACCESS_UNSAFE)) &&
           node->access.alias != ALIAS_UNKNOWN;
}

static bool differ_only_in_offset(const Node *first, const Node *second) {
    return first->inputs[0] == second->inputs[0] && first->inputs[1] == second->inputs[1] &&
           first->access.shift == second->access.shift;
}

static int64_t end_of(Access access) { return (int64_t)access.offset + (1 << object_model.element_shift[access.kind]); }

static bool are_apart(const Node *first, const Node *second) {
    return first->access.alias != second->access.alias ||
           (differ_only_in_offset(first, second) &&
            (end_of(first->access) <= second->access.offset || end_of(second->access) <= first->access.offset));
}

static bool overwrites(const Node *later, const Node *store) {
    return differ_only_in_offset(later, store) && later->access.offset == store->access.offset &&
           later->access.kind == store->access.kind && later->access.flags == store->access.flags;
}

// No fence ends a constructor. What final fields promise to other threads rests on the order of the stores alone.
static bool may_publish(const Node *store) {
    return store->access.kind == KIND_REFERENCE && !is_constant(store->inputs[2]);
}

// It enters no loop's header, beyond which the same nodes could name another place.
static bool is_overwritten(const Node *store, const Node *node, int *budget) {
    for (; --*budget > 0; node = node->next) {
        if (node->operation == IR_JUMP || node->operation == IR_BRANCH) {
            FOR_EACH_IN(successor, node->block->successors) {
                if (block_is_loop_header(successor) || !is_overwritten(store, successor->first, budget)) return false;
            }
            return true;
        }
        if (is_plain(node, IR_STORE)) {
            if (overwrites(node, store)) return true;
            if (may_publish(node)) return false;
        } else if (is_plain(node, IR_LOAD)) {
            if (!are_apart(node, store)) return false;
        } else if (!node_has(node, IS_PURE) && node->operation != IR_PHI) {
            return false;
        }
    }
    return false;
}

// The emitter drops most of these, but not those into final fields, nor those that later passes make or uncover.
static bool repeats_zeroing(const Node *store) {
    const Node *object = store->inputs[0], *node = store->previous;
    if (!is_allocation(object) || !is_constant_of(store->inputs[2], 0)) return false;
    for (int budget = MOST_NODES_SEARCHED; node && node != object && budget; node = node->previous, budget--) {
        if (node_has_effect(node) && !(is_plain(node, IR_STORE) && are_apart(node, store))) return false;
    }
    return node == object;
}

bool pass_stores(Compilation *compilation) {
    bool changed = false;
    FOR_EACH_BLOCK(block, &compilation->graph) FOR_EACH_NODE(node, block) {
        if (is_plain(node, IR_STORE) &&
            (repeats_zeroing(node) || is_overwritten(node, node->next, &(int){MOST_NODES_SEARCHED}))) {
            node_remove(node);
            changed = true;
        }
    }
    return changed;
}
