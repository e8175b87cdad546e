// Replaces a switch whose cases only choose among constants by a look-up in a table of them. Cases that do more, or
// that have never run, keep the switch.
#include "opt/loops.h"
#include "opt/passes.h"

#define LEAST_TABLED_SHARE 0.75f
enum { MOST_ENTRIES = 512, MOST_PARTLY_TABLED = 64 };

typedef struct Tabling {
    Graph *graph;
    Block *block; // that ends with the switch
    Block *merge;
    int *edges; // by successor: the predecessor of the merge through which it arrives, or -1 if it is not tabled
    int model;  // that of the likeliest successor
} Tabling;

static bool is_tabled_value(const Node *value) { return is_constant(value) && value->kind != KIND_REFERENCE; }

static bool fits_table(const Tabling *tabling, int edge) {
    FOR_EACH_PHI(phi, tabling->merge) {
        const Node *value = phi->inputs[edge], *model = phi->inputs[tabling->model];
        if (value != model && !(is_tabled_value(value) && is_tabled_value(model))) return false;
    }
    return true;
}

// Gives the share of the runs that the table serves.
static float find_tabled_cases(Tabling *tabling) {
    BlockList cases = tabling->block->successors;
    Block *likeliest = cases.items[0];
    FOR_EACH_IN(each, cases) if (each->probability > likeliest->probability) likeliest = each;
    Block *end = end_of_empty_run(likeliest);
    if (!end) return 0;
    tabling->merge = end->successors.items[0];
    if (tabling->merge->first->operation != IR_PHI || block_is_loop_header(tabling->merge)) return 0;
    tabling->model = (int)block_predecessor_index(tabling->merge, end);
    tabling->edges = ARENA_NEW_ARRAY(tabling->graph->arena, int, cases.count);
    float share = 0;
    for (unsigned i = 0; i < cases.count; i++) {
        end = end_of_empty_run(cases.items[i]);
        int edge =
            end && end->successors.items[0] == tabling->merge ? (int)block_predecessor_index(tabling->merge, end) : -1;
        tabling->edges[i] = edge >= 0 && fits_table(tabling, edge) ? edge : -1;
        if (tabling->edges[i] >= 0) share += cases.items[i]->probability;
    }
    return MINIMUM(share, 1);
}

static Node *append_value(const Tabling *tabling, Block *block, const Node *choice, const Node *phi) {
    Graph *graph = tabling->graph;
    Node *model = phi->inputs[tabling->model];
    uint64_t *bits = ARENA_NEW_ARRAY(graph->arena, uint64_t, choice->table.count);
    bool differs = false;
    for (unsigned i = 0; i < choice->table.count; i++) {
        int edge = tabling->edges[choice->table.successors[i]];
        if (edge < 0) continue;
        bits[i] = (uint64_t)phi->inputs[edge]->bits;
        differs |= phi->inputs[edge] != model;
    }
    if (!differs) return model;
    Node *entry = node_new(graph, IR_TABLE_ENTRY, phi->kind, 1, choice->inputs);
    entry->constants.bits = bits;
    entry->constants.count = choice->table.count;
    entry->type = phi->type;
    block_append(block, entry);
    return entry;
}

static void look_up(const Tabling *tabling, Block *block, const Node *choice) {
    Graph *graph = tabling->graph;
    FOR_EACH_PHI(phi, tabling->merge) {
        Node **inputs = ARENA_NEW_ARRAY(graph->arena, Node *, phi->input_count + 1);
        memcpy(inputs, phi->inputs, phi->input_count * sizeof(Node *));
        inputs[phi->input_count++] = append_value(tabling, block, choice, phi);
        phi->inputs = inputs;
    }
    block_jump(graph, block, tabling->merge);
}

static bool convert(Graph *graph, Block *block) {
    Node *choice = block->last;
    Tabling tabling = {.graph = graph, .block = block};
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
