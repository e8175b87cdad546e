// The order of blocks in the code. Edges become fall-throughs, the most frequent first (Pettis and Hansen), which also
// rotates a loop so that its test ends it. The chains that result keep the graph's order, the cold ones last.
#include "opt/lir.h"

#include <stdlib.h>

#define COLD_SHARE 0.005f // of the runs of the method, or of the block's loop
#define ALIGNED_FREQUENCY 4.0f

typedef struct Edge {
    LirBlock *from, *to;
    float frequency;
} Edge;

// The two ends of a chain know each other.
typedef struct ChainLink {
    LirBlock *previous;
    LirBlock *other_end;
    bool placed;
} ChainLink;

typedef VECTOR(Edge) Edges;

static bool is_cold(const LirBlock *lir_block) {
    const Block *block = lir_block->block;
    return block->frequency < COLD_SHARE * MAXIMUM(1, block->loop ? block->loop->header->frequency : 1);
}

static bool is_empty(const LirBlock *block) {
    return block->block->last->operation == IR_JUMP && block->first == block->last && !block->first->moves &&
           !block->edge_moves && block->block->index != 0 && !block_is_loop_header(block->block);
}

static void find_destinations(const Lir *lir) {
    FOR_EACH_LIR_BLOCK(block, lir) { block->destination = block; } // as a loop header stays
    for (LirBlock *block = lir->blocks + lir->graph->blocks.count - 1; block != lir->blocks; block--)
        if (is_empty(block)) block->destination = lir_successor(lir, block, 0)->destination;
}

// A jump wins a tie with a branch, since it vanishes when it falls through. So a loop is closed by one of its tests.
static float weight(const Edge *edge) {
    return edge->frequency * (edge->from->block->successors.count == 1 ? 1.01f : 1);
}

static int compare_edges(const void *first, const void *second) {
    const Edge *a = first, *b = second;
    if (weight(a) != weight(b)) return weight(a) > weight(b) ? -1 : 1;
    return a->from != b->from ? (a->from < b->from ? -1 : 1) : (a->to > b->to) - (a->to < b->to);
}

static Edges find_edges(const Lir *lir) {
    Edges edges = {.arena = lir->arena};
    FOR_EACH_LIR_BLOCK(block, lir) {
        Operation terminator = block->block->last->operation;
        if (block->destination != block || terminator == IR_SWITCH) continue;
        uint32_t count = block->block->successors.count;
        for (uint32_t index = 0; index < (terminator == IR_CATCH ? 1 : count); index++) {
            const LirBlock *successor = lir_successor(lir, block, index);
            VECTOR_PUSH(&edges,
                        (Edge){block, successor->destination, (count == 1 ? block : successor)->block->frequency});
        }
    }
    if (edges.count) qsort(edges.items, edges.count, sizeof(Edge), compare_edges);
    return edges;
}

static void form_chains(const Lir *lir, const Edges *edges, ChainLink *links) {
    FOR_EACH_LIR_BLOCK(block, lir) { links[block - lir->blocks].other_end = block; }
    VECTOR_FOR_EACH (edge, edges) {
        ChainLink *from = &links[edge->from - lir->blocks], *to = &links[edge->to - lir->blocks];
        if (edge->from->following || to->previous || from->other_end == edge->to) continue;
        if (is_cold(edge->from) && !is_cold(edge->to)) continue;
        if (is_cold(edge->to) && !is_cold(edge->from) && edge->to->block->loop == edge->from->block->loop) continue;
        LirBlock *head = from->other_end, *tail = to->other_end;
        edge->from->following = edge->to;
        to->previous = edge->from;
        links[head - lir->blocks].other_end = tail;
        links[tail - lir->blocks].other_end = head;
    }
}

static void join_chains(const Lir *lir, ChainLink *links) {
    LirBlock *last = NULL;
    for (unsigned cold = 0; cold < 2; cold++) {
        FOR_EACH_LIR_BLOCK(block, lir) {
            if (block->destination != block || links[block - lir->blocks].placed) continue;
            if (!cold && last && is_cold(block)) continue;
            LirBlock *head = block;
            while (links[head - lir->blocks].previous) head = links[head - lir->blocks].previous;
            if (last) last->following = head;
            for (; head; last = head, head = head->following) links[head - lir->blocks].placed = true;
        }
    }
}

// Padding pays before the target of a frequent backward jump, if little control falls through it.
static void choose_alignment(Lir *lir, const Edges *edges) {
    uint32_t *rank = ARENA_NEW_ARRAY(lir->arena, uint32_t, lir->graph->blocks.count), next_rank = 0;
    for (const LirBlock *block = lir->blocks; block; block = block->following) rank[block - lir->blocks] = next_rank++;
    VECTOR_FOR_EACH (edge, edges) {
        if (edge->frequency < ALIGNED_FREQUENCY) break;
        if (rank[edge->to - lir->blocks] <= rank[edge->from - lir->blocks] &&
            edge->frequency > 0.7f * edge->to->block->frequency)
            edge->to->aligned = true;
    }
}

void blocks_lay_out(Lir *lir) {
    find_destinations(lir);
    Edges edges = find_edges(lir);
    ChainLink *links = ARENA_NEW_ARRAY(lir->arena, ChainLink, lir->graph->blocks.count);
    form_chains(lir, &edges, links);
    join_chains(lir, links);
    choose_alignment(lir, &edges);
}
