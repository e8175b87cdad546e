// What follows from the edges of a graph: reachability, order, dominators, loops and frequencies.
#include "opt/graph.h"

#define MOST_LOOP_TRIPS 10000.0f
#define MOST_FREQUENCY 1e12f

typedef struct Walk {
    uint32_t mark;
    Block **first; // the reverse postorder grows downward
} Walk;

// The likelier of two successors is visited last, which puts it first.
static void visit(Walk *walk, Block *block) {
    block->mark = walk->mark;
    BlockList next = block->successors;
    bool second_is_likelier = next.count == 2 && next.items[1]->probability > next.items[0]->probability;
    for (unsigned i = 0; i < next.count; i++) {
        Block *successor = next.items[second_is_likelier ? i : next.count - 1 - i];
        if (successor->mark != walk->mark) visit(walk, successor);
    }
    *--walk->first = block;
}

static void absorb_successors(Block *block) {
    while (block->last->operation == IR_JUMP && block->successors.items[0]->predecessors.count == 1) {
        Block *next = block->successors.items[0];
        node_remove(block->last);
        FOR_EACH_NODE(node, next) {
            if (node->operation == IR_PHI)
                node->replacement = node->inputs[0];
            else
                block_append(block, node);
        }
        block->successors = next->successors;
        FOR_EACH_IN(successor, next->successors)
        successor->predecessors.items[block_predecessor_index(successor, next)] = block;
        next->mark = 0;
    }
}

static BlockList reachable_blocks(Graph *graph) {
    Block **end = ARENA_NEW_ARRAY(graph->arena, Block *, graph->block_count) + graph->block_count;
    Walk walk = {graph_new_mark(graph), end};
    visit(&walk, graph->entry);
    BlockList visited = {walk.first, (uint32_t)(end - walk.first), 0}, kept = {walk.first, 0, 0};
    FOR_EACH_IN(block, visited)
    for (unsigned i = block->predecessors.count; i--;)
        if (block->predecessors.items[i]->mark != walk.mark) block_remove_predecessor(block, i);
    FOR_EACH_IN(block, visited) {
        if (block->mark != walk.mark) continue;
        absorb_successors(block);
        block->index = kept.count;
        block->loop = NULL;
        kept.items[kept.count++] = block;
    }
    return kept;
}

static bool has_back_edge(const Block *block) {
    return block->predecessors.count == 2 && block->predecessors.items[1]->index >= block->index;
}

static void find_dominator(Block *block) {
    if (!block->predecessors.count) return;
    Block *dominator = block->predecessors.items[0];
    if (!has_back_edge(block)) FOR_EACH_IN(predecessor, block->predecessors)
    dominator = common_dominator(dominator, predecessor);
    block_set_dominator(block, dominator);
}

// Walks back from the latch. Inner loops have been found already, and are stepped over.
static void collect_loop(Loop *loop, Block *block) {
    if (block->loop) {
        Loop *inner = block->loop;
        while (inner->parent) inner = inner->parent;
        if (inner == loop) return;
        inner->parent = loop;
        loop->has_inner_loop = true;
        collect_loop(loop, loop_preheader(inner));
    } else {
        block->loop = loop;
        FOR_EACH_IN(predecessor, block->predecessors) collect_loop(loop, predecessor);
    }
}

// Keeps the order, but puts each loop whole where its header comes.
static void place_blocks(Graph *graph, BlockList order) {
    for (unsigned i = order.count; i--;) {
        Loop *loop = order.items[i]->loop;
        if (loop) loop->block_count++;
        if (loop && loop->parent && loop->header == order.items[i]) loop->parent->block_count += loop->block_count;
    }
    VECTOR_RESIZE(&graph->blocks, order.count);
    uint32_t next_outside = 0;
    FOR_EACH_IN(block, order) {
        bool is_header = block_is_loop_header(block);
        Loop *around = is_header ? block->loop->parent : block->loop;
        uint32_t *next = around ? &around->next_index : &next_outside;
        block->index = *next;
        graph->blocks.items[block->index] = block;
        *next += is_header ? block->loop->block_count : 1;
        if (!is_header) continue;
        block->loop->next_index = block->index + 1;
        block->loop->depth = around ? around->depth + 1 : 1;
    }
    graph->loops.count = 0;
    FOR_EACH_BLOCK(block, graph) if (block_is_loop_header(block)) VECTOR_PUSH(&graph->loops, block->loop);
}

// A way that throws may have earned its odds, unless they are exactly even.
static bool is_way_out(const Block *block) {
    bool is_guess = block->probability == 0.5f;
    while (is_guess && block->last->operation == IR_JUMP && block->successors.items[0]->index > block->index)
        block = block->successors.items[0];
    Operation last = block->last->operation;
    return last == IR_DEOPTIMIZE || (is_guess && (last == IR_UNREACHABLE || last == IR_UNWIND));
}

// A branch that has no profile may give even odds to a way out of the compiled code.
static void discount_ways_out(Block *block) {
    if (block->last->operation != IR_BRANCH) return;
    for (unsigned i = 0; i < 2; i++) {
        Block *way_out = block->successors.items[i], *other = block->successors.items[1 - i];
        if (!is_way_out(way_out) || is_way_out(other)) continue;
        way_out->probability = MINIMUM(way_out->probability, 1 / MOST_LOOP_TRIPS);
        other->probability = 1 - way_out->probability;
    }
}

static void spread_frequency(BlockList blocks) {
    blocks.items[0]->frequency = 1;
    for (unsigned i = 1; i < blocks.count; i++) {
        Block *block = blocks.items[i], *first = block->predecessors.items[0];
        float frequency = 0;
        if (block_is_loop_header(block))
            frequency = first->frequency * block->loop->trips;
        else if (first->successors.count > 1)
            frequency = first->frequency * block->probability;
        else
            FOR_EACH_IN(predecessor, block->predecessors) frequency += predecessor->frequency;
        block->frequency = MINIMUM(frequency, MOST_FREQUENCY);
    }
}

void graph_analyze(Graph *graph) {
    BlockList order = reachable_blocks(graph);
    FOR_EACH_IN(block, order) find_dominator(block);
    FOR_EACH_IN(block, order) discount_ways_out(block);
    for (unsigned i = order.count; i--;) {
        Block *header = order.items[i];
        if (!has_back_edge(header)) continue;
        header->loop = ARENA_NEW(graph->arena, Loop);
        header->loop->header = header;
        collect_loop(header->loop, loop_latch(header->loop));
    }
    place_blocks(graph, order);

    for (unsigned i = graph->loops.count; i--;) {
        Loop *loop = graph->loops.items[i];
        spread_frequency(loop_blocks(graph, loop));
        loop->trips = 1 / MAXIMUM(1 - loop_latch(loop)->frequency, 1 / MOST_LOOP_TRIPS);
    }
    spread_frequency((BlockList){graph->blocks.items, graph->blocks.count, 0});
}
