// Replaces a switch whose cases only choose among constants by a look-up in a table of them. A case may also take a
// step: combine its constant with a value, as `total += 3` does. Cases that do more, or that have never run, keep the
// switch.
#include "opt/loops.h"
#include "opt/passes.h"

#define LEAST_TABLED_SHARE 0.75f
enum { MOST_ENTRIES = 512, MOST_PARTLY_TABLED = 64 };

typedef struct Tabling {
    Graph *graph;
    Block *block; // that ends with the switch
    Block *merge;
    uint32_t in_case; // the mark of the steps that the cases take
    int *edges;       // by successor: the predecessor of the merge through which it arrives, or -1 if it is not tabled
    Node **models;    // by phi: the input that the others must resemble
} Tabling;

static bool is_tabled_value(const Node *value) { return is_constant(value) && value->kind != KIND_REFERENCE; }

static bool is_step(const Node *node) {
    Operation operation = node->operation;
    return (operation == IR_ADD || operation == IR_MULTIPLY || (operation >= IR_AND && operation <= IR_XOR)) &&
           kind_is_integer(node->kind) && is_constant(node->inputs[1]);
}

static bool only_takes_steps(const Tabling *tabling, Block *block) {
    if (block_is_loop_header(block)) return false;
    Node *node = block->first;
    for (; is_step(node) && node->inputs[0]->mark != tabling->in_case; node = node->next) node->mark = tabling->in_case;
    return node->operation == IR_JUMP;
}

// The last of the blocks that start with this one and only take steps, or null.
static Block *end_of_case(const Tabling *tabling, Block *block) {
    Block *end = NULL;
    for (; only_takes_steps(tabling, block); block = block->successors.items[0]) end = block;
    return end;
}

// What the table holds for a value, or null if it cannot be told in the way of the model.
static Node *entry_for(const Tabling *tabling, Node *model, Node *value) {
    if (model->mark != tabling->in_case)
        return value == model || (is_tabled_value(value) && is_tabled_value(model)) ? value : NULL;
    Operation operation = model->operation;
    if (value == model->inputs[0])
        return constant_of(tabling->graph, model->kind, operation == IR_AND ? -1 : operation == IR_MULTIPLY);
    return has_constant_operand(value, operation) && value->inputs[0] == model->inputs[0] ? value->inputs[1] : NULL;
}

// The input of the likeliest case, or else a step that can stand for it.
static Node *choose_model(const Tabling *tabling, const Node *phi, int likeliest_edge) {
    Node *usual = phi->inputs[likeliest_edge];
    for (unsigned i = 0; i < tabling->block->successors.count && usual->mark != tabling->in_case; i++) {
        Node *other = tabling->edges[i] >= 0 ? phi->inputs[tabling->edges[i]] : usual;
        if (other->mark == tabling->in_case && entry_for(tabling, other, usual)) return other;
    }
    return usual;
}

// Gives the share of the runs that the table serves.
static float find_tabled_cases(Tabling *tabling) {
    BlockList cases = tabling->block->successors;
    Block *likeliest = cases.items[0];
    FOR_EACH_IN(each, cases) if (each->probability > likeliest->probability) likeliest = each;
    Block *end = end_of_case(tabling, likeliest);
    if (!end) return 0;
    Block *merge = tabling->merge = end->successors.items[0];
    if (merge->first->operation != IR_PHI || block_is_loop_header(merge)) return 0;
    int likeliest_edge = (int)block_predecessor_index(merge, end);
    int *edges = tabling->edges = ARENA_NEW_ARRAY(tabling->graph->arena, int, cases.count);
    for (unsigned i = 0; i < cases.count; i++) {
        end = end_of_case(tabling, cases.items[i]);
        edges[i] = end && end->successors.items[0] == merge ? (int)block_predecessor_index(merge, end) : -1;
    }
    unsigned phis = 0;
    FOR_EACH_PHI(phi, merge) phis++;
    Node **model = tabling->models = ARENA_NEW_ARRAY(tabling->graph->arena, Node *, phis);
    FOR_EACH_PHI(phi, merge) {
        *model = choose_model(tabling, phi, likeliest_edge);
        for (unsigned i = 0; i < cases.count; i++)
            if (edges[i] >= 0 && !entry_for(tabling, *model, phi->inputs[edges[i]])) edges[i] = -1;
        model++;
    }
    float share = 0;
    for (unsigned i = 0; i < cases.count; i++)
        if (edges[i] >= 0) share += cases.items[i]->probability;
    return MINIMUM(share, 1);
}

static Node *append_entry(const Tabling *tabling, Block *block, const Node *choice, const Node *phi, Node *model) {
    Graph *graph = tabling->graph;
    uint64_t *bits = ARENA_NEW_ARRAY(graph->arena, uint64_t, choice->table.count);
    Node *last = NULL;
    bool differs = false;
    for (unsigned i = 0; i < choice->table.count; i++) {
        int edge = tabling->edges[choice->table.successors[i]];
        if (edge < 0) continue;
        Node *value = entry_for(tabling, model, phi->inputs[edge]);
        bits[i] = (uint64_t)value->bits;
        differs |= last && value != last;
        last = value;
    }
    if (!differs) return last;
    Node *entry = node_new(graph, IR_TABLE_ENTRY, phi->kind, 1, choice->inputs);
    entry->constants.bits = bits;
    entry->constants.count = choice->table.count;
    block_append(block, entry);
    return entry;
}

static Node *append_value(const Tabling *tabling, Block *block, const Node *choice, const Node *phi, Node *model) {
    Node *value = append_entry(tabling, block, choice, phi, model);
    if (model->mark == tabling->in_case) {
        value = node_new(tabling->graph, model->operation, phi->kind, NODE_LIST(model->inputs[0], value));
        block_append(block, value);
    }
    if (value->block == block) value->type = phi->type;
    return value;
}

static void look_up(const Tabling *tabling, Block *block, const Node *choice) {
    Graph *graph = tabling->graph;
    Node **model = tabling->models;
    FOR_EACH_PHI(phi, tabling->merge) {
        Node **inputs = ARENA_NEW_ARRAY(graph->arena, Node *, phi->input_count + 1);
        memcpy(inputs, phi->inputs, phi->input_count * sizeof(Node *));
        inputs[phi->input_count++] = append_value(tabling, block, choice, phi, *model++);
        phi->inputs = inputs;
    }
    block_jump(graph, block, tabling->merge);
}

static bool convert(Graph *graph, Block *block) {
    Node *choice = block->last;
    Tabling tabling = {.graph = graph, .block = block, .in_case = graph_new_mark(graph)};
    float share = choice->table.count <= MOST_ENTRIES ? find_tabled_cases(&tabling) : 0;
    if (share < LEAST_TABLED_SHARE) return false;
    uint64_t others = 0; // a bit for each index
    for (unsigned i = 0; i < choice->table.count; i++) {
        if (tabling.edges[choice->table.successors[i]] >= 0) continue;
        if (choice->table.count > MOST_PARTLY_TABLED) return false;
        others |= UINT64_C(1) << i;
    }
    Node *shifted = node_new_before(graph, choice, IR_SHIFT_RIGHT_UNSIGNED, KIND_LONG,
                                    NODE_LIST(constant_long(graph, (int64_t)others), choice->inputs[0]));
    Node *is_other = node_new_before(graph, choice, IR_AND, KIND_LONG, NODE_LIST(shifted, constant_long(graph, 1)));
    block_split_after(graph, is_other)->probability = 1 - share;
    block_append(block, branch_new(graph, (Test){WHEN_NOT_EQUAL, is_other, constant_long(graph, 0)}));
    look_up(&tabling, block_add_successor(graph, block, share), choice);
    if (!others) block_keep_successor(block, 1);
    return true;
}

bool pass_tables(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    bool changed = false;
    FOR_EACH_BLOCK(block, graph) if (block->last->operation == IR_SWITCH && convert(graph, block)) changed = true;
    return changed;
}
