#include "opt/loop_copy.h"

#include "opt/passes.h"

static Node *substituted(Substitution *substitution, Node *node);

static Node *substituted_bundle(Substitution *substitution, Node *bundle) {
    Node *result = bundle;
    for (unsigned i = 0; i < bundle->input_count; i++) {
        Node *part = substituted(substitution, bundle->inputs[i]);
        if (part == bundle->inputs[i]) continue;
        if (result == bundle) result = node_copy(substitution->graph, bundle);
        result->inputs[i] = part;
    }
    hash_table_put(&substitution->known, bundle, result);
    return result;
}

static Node *substituted(Substitution *substitution, Node *node) {
    if (!node || node_has(node, IS_CONSTANT)) return node;
    if (!is_state_part(node)) return substitution->value_for(substitution, node);
    Node *copy = hash_table_get(&substitution->known, node);
    if (copy) return copy;
    if (node->operation == IR_LOCALS) return substituted_bundle(substitution, node);
    copy = node_copy(substitution->graph, node);
    hash_table_put(&substitution->known, node, copy);
    for (unsigned i = 0; i < copy->input_count; i++) copy->inputs[i] = substituted(substitution, copy->inputs[i]);
    return copy;
}

FrameState *substituted_state(Substitution *substitution, FrameState *state) {
    if (!state) return NULL;
    FrameState *result = hash_table_get(&substitution->known, state);
    if (result) return result;
    FrameState *caller = substituted_state(substitution, state->caller);
    result = caller == state->caller ? state : state_copy(substitution->graph, state);
    result->caller = caller;
    for (unsigned i = 0; i <= state->slot_count; i++) {
        Node *value = substituted(substitution, state->values[i]);
        if (value == state->values[i]) continue;
        if (result == state) result = state_copy(substitution->graph, state);
        result->values[i] = value;
    }
    hash_table_put(&substitution->known, state, result);
    return result;
}

// Copies.

typedef struct Copy {
    Substitution substitution;
    HashTable twins; // of nodes and blocks
} Copy;

static void *twin_of(const Copy *copy, const void *original) {
    void *twin = hash_table_get(&copy->twins, original);
    return twin ? twin : (void *)original;
}

static Node *copied_value(Substitution *substitution, Node *node) { return twin_of((Copy *)substitution, node); }

static Copy copy_new(Graph *graph) {
    return (Copy){{graph, copied_value, {.arena = graph->arena}}, {.arena = graph->arena}};
}

static BlockList twins_of(const Copy *copy, BlockList list) {
    BlockList twins = {ARENA_NEW_ARRAY(copy->substitution.graph->arena, Block *, list.count), list.count, list.count};
    for (unsigned i = 0; i < list.count; i++) twins.items[i] = twin_of(copy, list.items[i]);
    return twins;
}

// A node that has a twin already is left out. An edge to another block is not known at that end.
static void copy_blocks(Copy *copy, BlockList blocks) {
    Graph *graph = copy->substitution.graph;
    FOR_EACH_IN(block, blocks) {
        Block *twin = block_new(graph);
        twin->probability = block->probability;
        hash_table_put(&copy->twins, block, twin);
        FOR_EACH_NODE(node, block) {
            void **slot = hash_table_slot(&copy->twins, node);
            if (!*slot) block_append(twin, *slot = node_copy(graph, node));
        }
    }
    FOR_EACH_IN(block, blocks) {
        Block *twin = twin_of(copy, block);
        twin->predecessors = twins_of(copy, block->predecessors);
        twin->successors = twins_of(copy, block->successors);
        FOR_EACH_NODE(node, twin) {
            for (unsigned i = 0; i < node->input_count; i++) node->inputs[i] = twin_of(copy, node->inputs[i]);
            node->state = substituted_state(&copy->substitution, node->state);
        }
    }
}

static void reopen(Block *block) {
    node_remove(block->last);
    block->successors.count = 0;
}

static void enter(Graph *graph, Block *from, Block *header) {
    unsigned count = header->predecessors.count;
    header->predecessors.count = 0;
    block_jump(graph, from, header);
    header->predecessors.count = count;
}

// Ways out. Each exit gets a landing block, which is copied with the loop, so that the old target merges the two.

typedef struct Rejoining {
    Graph *graph;
    Copy *copy;
    BlockList region; // the loop and its landings
    uint32_t mark;    // of those
    uint32_t first_after;
    struct Source **sources; // by block id
    uint32_t block_count;
} Rejoining;

// A block after the loop where the two versions of its values meet, and so all blocks up to the next such one.
typedef struct Source {
    Substitution substitution;
    Rejoining *rejoining;
    Block *block;
    HashTable phis;
} Source;

static Rejoining add_landings(Graph *graph, const Loop *loop, Copy *copy) {
    Rejoining rejoining = {graph, copy, .mark = graph_new_mark(graph),
                           .first_after = loop->header->index + loop->block_count};
    VECTOR(Block *) region = {.arena = graph->arena};
    BlockList blocks = loop_blocks(graph, loop);
    FOR_EACH_IN(block, blocks) VECTOR_PUSH(&region, block);
    FOR_EACH_IN(block, blocks)
    for (unsigned i = 0; i < block->successors.count; i++) {
        Block *exit = block->successors.items[i];
        if (loop_contains(loop, exit)) continue;
        Block *landing = block_insert_before(graph, exit);
        Node *caught = exit->first;
        if (caught->operation == IR_CAUGHT) {
            node_remove(caught);
            block_append(landing, caught);
        }
        VECTOR_PUSH(&region, landing);
    }
    rejoining.region = (BlockList){region.items, region.count, 0};
    FOR_EACH_IN(block, rejoining.region) block->mark = rejoining.mark;
    return rejoining;
}

// The node dominated every block that asks, so the way back from one ends in a landing.
static Node *merged_value(Substitution *substitution, Node *node) {
    Source *source = (Source *)substitution;
    Rejoining *rejoining = source->rejoining;
    if (!node->block || node->block->mark != rejoining->mark) return node;
    Node *phi = hash_table_get(&source->phis, node);
    if (phi) return phi;
    BlockList from = source->block->predecessors;
    phi = node_new(rejoining->graph, IR_PHI, node->kind, from.count, NULL);
    phi->type = node->type;
    for (unsigned i = 0; i < from.count; i++) {
        Block *block = from.items[i];
        phi->inputs[i] = block->mark == rejoining->mark ? node
                         : block->id >= rejoining->block_count
                             ? twin_of(rejoining->copy, node)
                             : merged_value(&rejoining->sources[block->id]->substitution, node);
    }
    block_prepend(source->block, phi);
    hash_table_put(&source->phis, node, phi);
    return phi;
}

static Source *find_source(Rejoining *rejoining, Block *block) {
    Block *first = block->predecessors.items[0];
    if (first->mark != rejoining->mark) {
        Source *source = first->id < rejoining->block_count ? rejoining->sources[first->id] : NULL;
        bool is_shared = true;
        if (!block_is_loop_header(block)) FOR_EACH_IN(other, block->predecessors)
        is_shared &= source && other->id < rejoining->block_count && rejoining->sources[other->id] == source;
        if (is_shared) return source;
        if (!source) return NULL; // it is reached without the loop
    }
    Graph *graph = rejoining->graph;
    Source source = {{graph, merged_value, {.arena = graph->arena}}, rejoining, block, {.arena = graph->arena}};
    return arena_duplicate(graph->arena, &source, sizeof source);
}

static void copy_with_exits(Rejoining *rejoining, const Loop *loop) {
    Graph *graph = rejoining->graph;
    rejoining->block_count = graph->block_count;
    rejoining->sources = ARENA_NEW_ARRAY(graph->arena, Source *, graph->block_count);
    copy_blocks(rejoining->copy, rejoining->region);
    for (unsigned i = loop->block_count; i < rejoining->region.count; i++) {
        Block *landing = twin_of(rejoining->copy, rejoining->region.items[i]), *exit = landing->successors.items[0];
        landing->successors.count = 0;
        block_connect(graph, landing, exit);
    }
    for (unsigned index = rejoining->first_after; index < graph->blocks.count; index++) {
        Block *block = graph->blocks.items[index];
        Source *source = rejoining->sources[block->id] = find_source(rejoining, block);
        if (!source) continue;
        Substitution *merged = &source->substitution;
        FOR_EACH_NODE(node, block) {
            if (node->operation == IR_PHI) continue;
            for (unsigned i = 0; i < node->input_count; i++) node->inputs[i] = substituted(merged, node->inputs[i]);
            node->state = substituted_state(merged, node->state);
        }
        FOR_EACH_IN(successor, block->successors) FOR_EACH_PHI(phi, successor) {
            Node **input = &phi->inputs[block_predecessor_index(successor, block)];
            *input = substituted(merged, *input);
        }
    }
}

Node *loop_version(Graph *graph, Loop *loop, Test test, float probability, const Node *node) {
    Copy copy = copy_new(graph);
    Rejoining rejoining = add_landings(graph, loop, &copy);
    copy_with_exits(&rejoining, loop);
    Block *preheader = loop_preheader(loop), *headers[] = {loop->header, twin_of(&copy, loop->header)};
    const Node *checkpoint = checkpoint_before(preheader->last);
    reopen(preheader);
    block_append(preheader, branch_new(graph, test));
    for (unsigned i = 0; i < COUNT_OF(headers); i++) {
        Block *arm = block_add_successor(graph, preheader, i ? 1 - probability : probability);
        if (checkpoint) block_append(arm, node_copy(graph, checkpoint));
        enter(graph, arm, headers[i]);
    }
    return twin_of(&copy, node);
}

// Single trips.

Trips trips_start(Graph *graph, const Loop *loop, const Bound *bound) {
    VECTOR(Node *) values = {.arena = graph->arena};
    FOR_EACH_PHI(phi, loop->header) VECTOR_PUSH(&values, phi->inputs[0]);
    reopen(loop_preheader(loop));
    return (Trips){graph, loop, bound, {loop_preheader(loop), values.items}, values.count, {.arena = graph->arena},
                   NULL,  false};
}

static void begin_trip(const Trips *trips, Copy *copy) {
    Node **value = trips->next.values;
    FOR_EACH_PHI(phi, trips->loop->header) hash_table_put(&copy->twins, phi, *value++);
}

// Gives the copy's poll, if it has one.
static Node *end_trip(Trips *trips, const Copy *copy) {
    Block *header = twin_of(copy, trips->loop->header);
    header->predecessors.count = 0;
    block_jump(trips->graph, trips->next.block, header);
    trips->next.block = twin_of(copy, loop_latch(trips->loop));
    reopen(trips->next.block);
    Node **value = trips->next.values, *poll = loop_poll(trips->loop);
    FOR_EACH_PHI(phi, trips->loop->header) *value++ = twin_of(copy, phi->inputs[1]);
    return poll ? twin_of(copy, poll) : NULL;
}

static void give_up_at_exits(Trips *trips, const Copy *copy) {
    Graph *graph = trips->graph;
    BlockList blocks = loop_blocks(graph, trips->loop);
    FOR_EACH_IN(block, blocks)
    for (unsigned i = 0; i < block->successors.count && block->last != trips->bound->test; i++) {
        const Block *exit = block->successors.items[i];
        if (loop_contains(trips->loop, exit)) continue;
        Block *twin = twin_of(copy, block);
        unsigned count = twin->successors.count;
        twin->successors.count = i;
        Departure departure = {block_add_successor(graph, twin, exit->probability),
                               arena_duplicate(graph->arena, trips->next.values, trips->value_count * sizeof(Node *))};
        twin->successors.count = count;
        VECTOR_PUSH(&trips->given_up, departure);
    }
}

void trips_add(Trips *trips) {
    Copy copy = copy_new(trips->graph);
    begin_trip(trips, &copy);
    copy_blocks(&copy, loop_blocks(trips->graph, trips->loop));
    give_up_at_exits(trips, &copy);
    if (trips->omitted) node_remove(twin_of(&copy, trips->omitted));
    Node *test = twin_of(&copy, trips->bound->test);
    if (test->operation == IR_GUARD) {
        node_remove(test);
    } else {
        Block *from = test->block, *inside = twin_of(&copy, trips->bound->block);
        reopen(from);
        inside->predecessors.count = 0;
        block_jump(trips->graph, from, inside);
    }
    Node *poll = end_trip(trips, &copy);
    if (poll && !trips->polls) node_remove(poll);
}

void trips_finish(Trips *trips) {
    Graph *graph = trips->graph;
    Block *preheader = block_new(graph);
    VECTOR_PUSH(&trips->given_up, trips->next);
    unsigned position = 0;
    FOR_EACH_PHI(phi, trips->loop->header) {
        Node *start = node_new(graph, IR_PHI, phi->kind, trips->given_up.count, NULL);
        for (unsigned i = 0; i < start->input_count; i++) start->inputs[i] = trips->given_up.items[i].values[position];
        start->type = phi->type;
        block_append(preheader, phi->inputs[0] = start);
        position++;
    }
    VECTOR_FOR_EACH (departure, &trips->given_up) block_jump(graph, departure->block, preheader);
    enter(graph, preheader, trips->loop->header);
}

void loop_peel(Graph *graph, Loop *loop) {
    Copy copy = copy_new(graph);
    Rejoining rejoining = add_landings(graph, loop, &copy);
    Trips trips = trips_start(graph, loop, NULL);
    begin_trip(&trips, &copy);
    copy_with_exits(&rejoining, loop);
    Node *poll = end_trip(&trips, &copy);
    if (poll) poll->operation = IR_CHECKPOINT; // its state is that of the header
    trips_finish(&trips);
}
