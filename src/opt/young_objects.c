// Two passes about new objects, which are young until the next safepoint.
//
// `groups` joins allocations of known size that have no other safepoint between them. The first then makes them all,
// with one check of the buffer, and the rest are no longer safepoints. `barriers` marks the stores into young objects.
#include "opt/passes.h"
#include "opt/vm.h"

#define LEAST_SHARE 0.8f // of the first one's runs, that a member must have
enum { MOST_GROUP_SIZE = 512 };

static bool describe(const Node *node, GroupMember *member) {
    if (!is_allocation(node) || node->inputs[0]->operation != IR_CLASS) return false;
    *member = (GroupMember){.class = node->inputs[0]->class};
    if (node->operation == IR_NEW_INSTANCE) {
        member->size = member->class->instance_size;
    } else {
        if (!is_constant(node->inputs[1]) || (uint64_t)node->inputs[1]->bits > MOST_GROUP_SIZE) return false;
        member->length = (uint32_t)node->inputs[1]->bits;
        member->size = (uint32_t)array_size(member->class->element_kind, member->length);
    }
    return true;
}

static void join(Compilation *compilation, Node *first, Node *node) {
    GroupMember member;
    AllocationGroup alone = {.count = 1}, *group = first->operation == IR_NEW_GROUP ? first->group : &alone;
    if (!describe(node, &member) || (group == &alone && !describe(first, alone.members))) return;
    if (group == &alone) alone.size = alone.members[0].size;
    if (group->count == MOST_GROUP_MEMBERS || group->size + member.size > MOST_GROUP_SIZE ||
        node->block->loop != first->block->loop || node->block->frequency < LEAST_SHARE * first->block->frequency)
        return;
    if (group == &alone) {
        first->operation = IR_NEW_GROUP;
        first->group = group = arena_duplicate(&compilation->arena, &alone, sizeof alone);
        first->inputs[0] = constant_class(&compilation->graph, vm_primitive_array_class(compilation, KIND_INT));
        first->input_count = 1;
    }
    node->operation = IR_GROUP_MEMBER;
    node->offset = group->size;
    node->inputs[0] = first;
    node->input_count = 1;
    node->state = NULL;
    group->members[group->count++] = member;
    group->size += member.size;
}

static bool is_young(const Node *object, const Node *last_safepoint) {
    const Node *maker = object->operation == IR_GROUP_MEMBER ? object->inputs[0] : object;
    return maker == last_safepoint && (is_allocation(maker) || maker->operation == IR_NEW_GROUP);
}

// Gives `visit` each node, with the safepoint that every path to it has passed last, or null.
static void walk(Compilation *compilation, void (*visit)(Compilation *compilation, Node *node, Node *safepoint)) {
    Graph *graph = &compilation->graph;
    Node **last_after = ARENA_NEW_ARRAY(graph->arena, Node *, graph->blocks.count); // a back edge finds null
    FOR_EACH_BLOCK(block, graph) {
        Node *last = block->predecessors.count ? last_after[block->predecessors.items[0]->index] : NULL;
        FOR_EACH_IN(predecessor, block->predecessors) {
            if (last_after[predecessor->index] != last) last = NULL;
        }
        FOR_EACH_NODE(node, block) {
            visit(compilation, node, last);
            if (node_has(node, IS_SAFEPOINT)) last = node;
        }
        last_after[block->index] = last;
    }
}

static void visit_for_groups(Compilation *compilation, Node *node, Node *safepoint) {
    if (safepoint && is_allocation(node)) join(compilation, safepoint, node);
}

static void visit_for_barriers(UNUSED Compilation *compilation, Node *node, Node *safepoint) {
    if (node->operation == IR_STORE && node->access.kind == KIND_REFERENCE && is_young(node->inputs[0], safepoint))
        node->access.flags |= ACCESS_NO_BARRIER;
}

bool pass_groups(Compilation *compilation) {
    walk(compilation, visit_for_groups);
    return false;
}

bool pass_barriers(Compilation *compilation) {
    walk(compilation, visit_for_barriers);
    return false;
}
