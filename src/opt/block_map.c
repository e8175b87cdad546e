#include "opt/block_map.h"

#include "base/flags.h"
#include "model/method_body.h"
#include "opt/vm.h"

enum { DEEPEST_LOOP = 63, MOST_COPIES_PER_BLOCK = 8 };
#define UNPROFILED_TRIPS 10.0f

typedef struct Edge {
    unsigned source;
    struct Edge *next;
} Edge;

typedef struct Visit {
    unsigned first, last; // its preorder number, from 1, and the greatest of its descendants'
    Edge *predecessors;
} Visit;

typedef struct Mapper {
    Arena *arena;
    const Lessons *lessons;
    Method *method;
    BlockMap *map;
    Flow *flow;
    Visit *visits;
    uint16_t *preorder;
    unsigned visited;
    VECTOR(uint16_t) body; // of the loop in hand
    VECTOR(Region *) postorder;
    unsigned regions_left;
} Mapper;

static unsigned successor_count(const FlowBlock *block) { return block->successor_count + block->handler_count; }

static unsigned successor_at(const Flow *flow, const FlowBlock *block, unsigned position) {
    if (position < block->successor_count) return block->successors[position];
    return flow->block_of[body_handler(&flow->body, block->handlers[position - block->successor_count]).handler];
}

static void number_blocks(Mapper *mapper, unsigned index) {
    mapper->preorder[mapper->visited] = (uint16_t)index;
    mapper->visits[index].first = ++mapper->visited;
    const FlowBlock *block = &mapper->flow->blocks[index];
    for (unsigned i = 0; i < successor_count(block); i++) {
        unsigned successor = successor_at(mapper->flow, block, i);
        Edge *edge = ARENA_NEW(mapper->arena, Edge);
        *edge = (Edge){index, mapper->visits[successor].predecessors};
        mapper->visits[successor].predecessors = edge;
        if (!mapper->visits[successor].first) number_blocks(mapper, successor);
    }
    mapper->visits[index].last = mapper->visited;
}

static bool descends_from(const Mapper *mapper, unsigned block, unsigned ancestor) {
    unsigned number = mapper->visits[block].first;
    return number >= mapper->visits[ancestor].first && number <= mapper->visits[ancestor].last;
}

static bool is_inside(const BlockMap *map, unsigned block, const BytecodeLoop *loop) {
    const BytecodeLoop *each = map->innermost[block];
    while (each && each->depth > loop->depth) each = each->parent;
    return each == loop;
}

static void note_assignments(const Flow *flow, const FlowBlock *block, BitSet assigned) {
    const uint8_t *code = flow->body.code;
    for (unsigned bci = block->start; bci < block->end; bci += bytecode_length(code, bci)) {
        Opcode opcode = bytecode_opcode(code, bci);
        if (opcode == OP_IINC || opcode_has(opcode, OPCODE_STORES)) bit_set_add(assigned, bytecode_local(code, bci));
    }
}

// A loop is the descendants of its header that reach the header without leaving them.
static void collect_body(Mapper *mapper, BytecodeLoop *loop, unsigned header, unsigned index) {
    mapper->map->innermost[index] = loop;
    VECTOR_PUSH(&mapper->body, (uint16_t)index);
    note_assignments(mapper->flow, &mapper->flow->blocks[index], loop->assigned);
    for (const Edge *edge = mapper->visits[index].predecessors; edge; edge = edge->next)
        if (mapper->map->innermost[edge->source] != loop && descends_from(mapper, edge->source, header))
            collect_body(mapper, loop, header, edge->source);
}

// The runs of the loop's busiest branch, for each time that some branch left it. Inner loops are not known yet.
static void estimate_trips(Mapper *mapper, BytecodeLoop *loop) {
    const Flow *flow = mapper->flow;
    float runs = 0, exits = 0;
    VECTOR_FOR_EACH (index, &mapper->body) {
        const FlowBlock *block = &flow->blocks[*index];
        Opcode opcode = flow->body.code[block->last];
        if (!opcode_has(opcode, OPCODE_BRANCHES) || opcode_has(opcode, OPCODE_STOPS)) continue;
        BranchProfile counts = vm_branch_profile(mapper->method, block->last);
        bool target_leaves = mapper->map->innermost[block->successors[0]] != loop;
        if (!target_leaves && mapper->map->innermost[block->successors[1]] == loop) continue;
        runs = MAXIMUM(runs, (float)counts.taken + (float)counts.not_taken);
        exits += (float)(target_leaves ? counts.taken : counts.not_taken);
    }
    loop->trips = runs ? MAXIMUM(1, runs / MAXIMUM(exits, 1)) : UNPROFILED_TRIPS;
}

static bool find_loops(Mapper *mapper) {
    mapper->visits = ARENA_NEW_ARRAY(mapper->arena, Visit, mapper->flow->block_count);
    mapper->preorder = ARENA_NEW_ARRAY(mapper->arena, uint16_t, mapper->flow->block_count);
    number_blocks(mapper, 0);
    for (unsigned i = 0; i < mapper->visited; i++) {
        unsigned header = mapper->preorder[i];
        const Edge *back_edge = mapper->visits[header].predecessors;
        while (back_edge && !descends_from(mapper, back_edge->source, header)) back_edge = back_edge->next;
        if (!back_edge) continue;
        BytecodeLoop *loop = ARENA_NEW(mapper->arena, BytecodeLoop);
        loop->header = &mapper->flow->blocks[header];
        loop->parent = mapper->map->innermost[header];
        loop->depth = loop->parent ? loop->parent->depth + 1 : 0;
        if (loop->parent) loop->parent->has_inner_loop = true;
        if (loop->depth > DEEPEST_LOOP) return false;
        loop->assigned = bit_set_make(mapper->arena, mapper->flow->body.max_locals);
        for (unsigned j = 0; j < mapper->lessons->peeled_count; j++)
            loop->is_peeled |= mapper->lessons->peeled[j].method == mapper->method &&
                               mapper->lessons->peeled[j].bci == loop->header->start;
        mapper->body.count = 0;
        collect_body(mapper, loop, header, header);
        estimate_trips(mapper, loop);
    }
    return true;
}

static uint64_t side_entries_after(const BlockMap *map, const Region *from, unsigned target) {
    uint64_t entries = 0;
    bool enters = true; // once it is false, it is so for the outer loops too
    for (const BytecodeLoop *loop = map->innermost[target]; loop; loop = loop->parent) {
        uint64_t bit = UINT64_C(1) << loop->depth;
        enters = enters && (!from || !is_inside(map, (unsigned)(from->block - map->flow->blocks), loop));
        if (loop->header == &map->flow->blocks[target] ? enters && loop->is_peeled : enters || from->side_entries & bit)
            entries |= bit;
    }
    return entries;
}

static Region *find_copy(const BlockMap *map, unsigned block, uint64_t side_entries) {
    Region *region = map->copies[block];
    while (region && region->side_entries != side_entries) region = region->next_copy;
    return region;
}

static void visit_region(Mapper *mapper, const Region *from, unsigned index) {
    BlockMap *map = mapper->map;
    uint64_t side_entries = side_entries_after(map, from, index);
    if (find_copy(map, index, side_entries) || !mapper->regions_left) return;
    mapper->regions_left--;
    const FlowBlock *block = &mapper->flow->blocks[index];
    const BytecodeLoop *loop = map->innermost[index];
    Region *region = ARENA_NEW(mapper->arena, Region);
    bool is_header = loop && loop->header == block && !(side_entries >> loop->depth & 1);
    *region = (Region){block, side_entries, is_header ? loop : NULL, 0, map->copies[index]};
    map->copies[index] = region;
    for (unsigned i = successor_count(block); i--;) {
        // Handlers first and the next block last, so that the order is close to the source's.
        unsigned position = i < block->successor_count ? block->successor_count - 1 - i : i;
        visit_region(mapper, region, successor_at(mapper->flow, block, position));
    }
    VECTOR_PUSH(&mapper->postorder, region);
}

static BlockMap *build(Compilation *compilation, Method *method, unsigned entry_bci) {
    Arena *arena = &compilation->arena;
    MethodBody body = method_body(method);
    Flow *flow = flow_build(arena, &body);
    if (flow->has_subroutines) return NULL;
    BlockMap *map = ARENA_NEW(arena, BlockMap);
    map->flow = flow;
    map->liveness = flags.Debuggable ? liveness_of_all_values(arena, flow, type_flow_cached(&method->type_flow, &body))
                                     : liveness_build(arena, flow);
    map->innermost = ARENA_NEW_ARRAY(arena, BytecodeLoop *, flow->block_count);
    map->copies = ARENA_NEW_ARRAY(arena, Region *, flow->block_count);
    Mapper mapper = {.arena = arena,
                     .lessons = compilation->lessons,
                     .method = method,
                     .map = map,
                     .flow = flow,
                     .body.arena = arena,
                     .postorder.arena = arena};
    mapper.regions_left = MOST_COPIES_PER_BLOCK * flow->block_count;
    if (flow->has_loops && !find_loops(&mapper)) return NULL;
    visit_region(&mapper, NULL, flow->block_of[entry_bci]);
    if (!mapper.regions_left) return NULL;
    map->region_count = mapper.postorder.count;
    map->regions = ARENA_NEW_ARRAY(arena, Region *, map->region_count);
    for (unsigned i = 0; i < map->region_count; i++) {
        map->regions[i] = VECTOR_POP(&mapper.postorder);
        map->regions[i]->index = i;
    }
    return map;
}

const BlockMap *block_map_of(Compilation *compilation, Method *method, unsigned entry_bci) {
    if (entry_bci) return build(compilation, method, entry_bci);
    BlockMap *map = hash_table_get(&compilation->block_maps, method);
    if (!map && (map = build(compilation, method, 0))) hash_table_put(&compilation->block_maps, method, map);
    return map;
}

const Region *block_map_successor(const BlockMap *map, const Region *from, unsigned bci) {
    unsigned target = map->flow->block_of[bci];
    return find_copy(map, target, side_entries_after(map, from, target));
}
