// Looks at the graph that escape analysis has left for what the parser would have done otherwise, had it known. If that
// is worth another attempt, it abandons this one.
#include "opt/inlining.h"
#include "opt/passes.h"
#include "opt/vm.h"

enum { MOST_ROUNDS = 2, MOST_SPREADING_WALKS = 8 };
#define LEAST_GAIN 0.5f // calls or allocations, for each entry into the method
#define LEAST_FREQUENCY 0.1f

Advice advice_at(const Lessons *lessons, Context context) {
    const Advice *advice = hash_table_get(&lessons->by_context, (void *)(context | 1));
    return advice ? *advice : (Advice){0};
}

Advice *advice_for(Lessons *lessons, Context context) {
    void **slot = hash_table_slot(&lessons->by_context, (void *)(context | 1));
    if (!*slot) *slot = ARENA_NEW(&lessons->arena, Advice);
    return *slot;
}

static bool is_virtual_call(const Node *node) {
    return node->operation == IR_CALL && node->method && node->inputs[0]->operation != IR_METHOD &&
           !(node->method->flags & METHOD_VM_MADE); // not a primitive of method handles
}

// A call whose receiver has come to be known is bound here, and inlined by the next attempt if there is one.
static float bind_calls(Compilation *compilation, bool *changed) {
    float gain = 0;
    FOR_EACH_BLOCK(block, &compilation->graph) FOR_EACH_NODE(node, block) {
        if (!is_virtual_call(node)) continue;
        Type type = node->inputs[1]->type;
        bool fits = type.exact && class_is_subtype(type.class, node->method->holder);
        Method *selected = fits ? vm_select(compilation, type.class, node->method) : NULL;
        if (!selected) continue;
        node->inputs[0] = constant_method(&compilation->graph, selected);
        *changed = true;
        Advice *advice = advice_for(compilation->lessons, context_of(node->state));
        if (!advice->receiver && may_be_worth_inlining(selected, block->frequency)) gain += block->frequency;
        advice->receiver = type.class;
    }
    return gain;
}

// An object is lost if it escapes in a way that no other parse would avoid. Loads are not followed, which costs at most
// an attempt.
typedef struct Reviewer {
    Compilation *compilation;
    uint32_t lost;
    bool has_spread;
    HashTable oversized; // the contexts of such calls
    HashTable carriers;  // the new objects through which a lambda can be reached
} Reviewer;

static void lose(Reviewer *reviewer, Node *value) {
    if (value->mark == reviewer->lost || (value->operation != IR_PHI && !is_allocation(value))) return;
    value->mark = reviewer->lost;
    reviewer->has_spread = true;
}

static bool is_open(const Reviewer *reviewer, const Node *value) {
    return (is_allocation(value) || (value->operation == IR_PHI && value->kind == KIND_REFERENCE)) &&
           value->mark != reviewer->lost;
}

static bool is_oversized_call(const Reviewer *reviewer, const Node *node) {
    return node->operation == IR_CALL && reviewer->oversized.count &&
           hash_table_get(&reviewer->oversized, (void *)(context_of(node->state) | 1));
}

static bool is_harmless_use(const Reviewer *reviewer, const Node *user, unsigned position) {
    switch (user->operation) {
    case IR_PHI: return is_open(reviewer, user);
    case IR_LOAD:
    case IR_STORE: return is_constant(user->inputs[1]) && is_open(reviewer, user->inputs[0]);
    case IR_CALL:
        return is_oversized_call(reviewer, user) ||
               (is_virtual_call(user) && position == 1 && user->inputs[1]->operation == IR_PHI);
    case IR_CLASS_OF:
    case IR_LENGTH:
    case IR_LOCK:
    case IR_UNLOCK: return true;
    default: return user->relation && position < 2;
    }
}

static bool carries_lambda(const Reviewer *reviewer, const Node *value) {
    return value->kind == KIND_REFERENCE && ((value->type.exact && value->type.class->flags & CLASS_HIDDEN) ||
                                             hash_table_get(&reviewer->carriers, value));
}

static void spread_loss(Reviewer *reviewer, Node *node) {
    if (node->operation == IR_STORE && reviewer->oversized.count && is_allocation(node->inputs[0]) &&
        carries_lambda(reviewer, node->inputs[2]) && !carries_lambda(reviewer, node->inputs[0])) {
        hash_table_put(&reviewer->carriers, node->inputs[0], node);
        reviewer->has_spread = true;
    }
    if (node->operation == IR_PHI && block_is_loop_header(node->block)) lose(reviewer, node);
    if (is_allocation(node) && !escape_can_describe(node)) lose(reviewer, node);
    for (unsigned i = 0; i < node->input_count; i++) {
        Node *input = node->inputs[i];
        if (is_open(reviewer, input) && !is_harmless_use(reviewer, node, i)) lose(reviewer, input);
    }
}

static void find_lost_objects(Reviewer *reviewer) {
    const Graph *graph = &reviewer->compilation->graph;
    reviewer->has_spread = true;
    for (unsigned walks = 0; reviewer->has_spread && walks < MOST_SPREADING_WALKS; walks++) {
        reviewer->has_spread = false;
        for (unsigned i = graph->blocks.count; i--;)
            for (Node *node = graph->blocks.items[i]->last; node; node = node->previous) spread_loss(reviewer, node);
    }
}

static float teach_about_use(Reviewer *reviewer, const Node *user, const Node *object) {
    Lessons *lessons = reviewer->compilation->lessons;
    if (!is_open(reviewer, object) || object->block->frequency < LEAST_FREQUENCY) return 0;
    if (user->operation == IR_PHI && is_open(reviewer, user) && is_allocation(object)) {
        Advice *advice = advice_for(lessons, context_of(object->state));
        if (advice->stays_apart) return 0;
        advice->stays_apart = true;
        return object->block->frequency;
    }
    // A large callee mostly keeps the objects that it is given, but only calls a lambda.
    if (!carries_lambda(reviewer, object) || !is_oversized_call(reviewer, user)) return 0;
    Advice *advice = advice_for(lessons, context_of(user->state));
    if (advice->rule == RULE_PURSUE) return 0;
    advice->rule = RULE_PURSUE;
    return object->block->frequency;
}

static bool passes_on_new_object(const Graph *graph) {
    FOR_EACH_BLOCK(block, graph) FOR_EACH_NODE(node, block) {
        for (unsigned i = 0; (node->operation == IR_PHI || node->operation == IR_CALL) && i < node->input_count; i++)
            if (is_allocation(node->inputs[i]) && node->inputs[i]->block->frequency >= LEAST_FREQUENCY) return true;
    }
    return false;
}

static float review_allocations(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    if (compilation->allocation_frequency < LEAST_FREQUENCY || !passes_on_new_object(graph)) return 0;
    Reviewer reviewer = {compilation, graph_new_mark(graph), .oversized.arena = graph->arena,
                         .carriers.arena = graph->arena};
    VECTOR_FOR_EACH (call, &compilation->calls)
        if (call->outcome >= CALL_STARVED) hash_table_put(&reviewer.oversized, (void *)(call->context | 1), call);
    find_lost_objects(&reviewer);
    float gain = 0;
    FOR_EACH_BLOCK(block, graph) FOR_EACH_NODE(node, block) {
        if (node->operation != IR_PHI && node->operation != IR_CALL) continue;
        for (unsigned i = 0; i < node->input_count; i++) gain += teach_about_use(&reviewer, node, node->inputs[i]);
    }
    return gain;
}

// A gain is set against the work of the whole method, and against the cost of another attempt.
static bool is_worth_an_attempt(const Graph *graph, float gain) {
    const float gain_for_each_run_of_a_node = 0.004f, gain_for_each_node = 0.001f;
    float runs = 0;
    FOR_EACH_BLOCK(block, graph) FOR_EACH_NODE(node, block) runs += block->frequency;
    return gain >= LEAST_GAIN && gain >= gain_for_each_run_of_a_node * runs &&
           gain >= gain_for_each_node * (float)graph->node_count;
}

bool pass_review(Compilation *compilation) {
    Lessons *lessons = compilation->lessons;
    bool changed = false;
    float receivers = bind_calls(compilation, &changed);
    if (lessons->round >= MOST_ROUNDS || lessons->forbids_inlining) return changed;
    float objects = review_allocations(compilation), calls = lessons->round ? 0 : share_out_room(compilation);
    if (receivers + objects + calls > 0 && is_worth_an_attempt(&compilation->graph, receivers + objects + calls)) {
        lessons->is_new = true;
        compilation->refusal = calls > MAXIMUM(receivers, objects) ? "to inline hotter calls"
                               : receivers > objects               ? "to inline calls on known receivers"
                                                                   : "to remove allocations";
    }
    return changed;
}
