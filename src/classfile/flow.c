// One pass over the code finds where blocks start, and one depth-first search finds their edges, depths and order.
#include "classfile/flow.h"

#include "base/vector.h"
#include "classfile/type_flow.h"

// What Flow.block_of holds until the blocks are numbered.
enum { STARTS_BLOCK = 1, STARTS_INSTRUCTION = 2 };

typedef struct Return {
    uint16_t ret_bci, target;
} Return;

typedef struct Builder {
    Arena *arena;
    Flow *flow;
    VECTOR(Return) returns;
} Builder;

static void mark_starts(Flow *flow, uint16_t *marks) {
    const MethodBody *body = &flow->body;
    marks[0] = STARTS_BLOCK;
    for (unsigned bci = 0, next; bci < body->code_length; bci = next) {
        Opcode opcode = bytecode_opcode(body->code, bci);
        next = bci + bytecode_length(body->code, bci);
        marks[bci] |= STARTS_INSTRUCTION;
        flow->has_monitors |= opcode == OP_MONITORENTER || opcode == OP_MONITOREXIT;
        if (!opcode_has(opcode, OPCODE_BRANCHES | OPCODE_STOPS)) continue;
        flow->has_subroutines |= opcode_is_jsr(opcode) || opcode == OP_RET;
        marks[next] |= STARTS_BLOCK;
        Jumps jumps = jumps_at(body->code, bci);
        for (unsigned i = 0; i < jumps.count; i++) marks[jump_target(&jumps, i)] |= STARTS_BLOCK;
    }
    for (unsigned i = 0; i < body->handler_count; i++) {
        ExceptionHandler row = body_handler(body, i);
        marks[row.start] |= STARTS_BLOCK;
        marks[row.end] |= STARTS_BLOCK;
        marks[row.handler] |= STARTS_BLOCK;
    }
}

static void make_blocks(Arena *arena, Flow *flow) {
    unsigned length = flow->body.code_length;
    uint16_t *marks = ARENA_NEW_ARRAY(arena, uint16_t, length + 1);
    mark_starts(flow, marks);
    for (unsigned bci = 0; bci < length; bci++) flow->block_count += marks[bci] & STARTS_BLOCK;
    flow->blocks = ARENA_NEW_ARRAY(arena, FlowBlock, flow->block_count);
    unsigned count = 0;
    for (unsigned bci = 0; bci < length; bci++) {
        if (marks[bci] & STARTS_BLOCK) flow->blocks[count++].start = (uint16_t)bci;
        FlowBlock *block = &flow->blocks[count - 1];
        if (marks[bci] & STARTS_INSTRUCTION) block->last = (uint16_t)bci;
        block->end = (uint16_t)(bci + 1);
        marks[bci] = (uint16_t)(count - 1);
    }
    flow->block_of = marks;
}

static void add_return(void *context, unsigned ret_bci, unsigned target) {
    Builder *builder = context;
    VECTOR_FOR_EACH (known, &builder->returns)
        if (known->ret_bci == ret_bci && known->target == target) return;
    VECTOR_PUSH(&builder->returns, (Return){(uint16_t)ret_bci, (uint16_t)target});
}

static void find_successors(Builder *builder, FlowBlock *block) {
    Flow *flow = builder->flow;
    Opcode opcode = bytecode_opcode(flow->body.code, block->last);
    Jumps jumps = jumps_at(flow->body.code, block->last);
    size_t room = opcode == OP_RET ? builder->returns.count : jumps.count + 1;
    uint16_t *successors = arena_allocate_uninitialized(builder->arena, room * sizeof *successors);
    unsigned count = 0;
    for (; count < jumps.count; count++) {
        unsigned target = jump_target(&jumps, count);
        successors[count] = flow->block_of[target];
        flow_block_at(flow, target)->is_backward_target |= target <= block->last;
    }
    if (opcode == OP_RET)
        VECTOR_FOR_EACH (edge, &builder->returns)
            if (edge->ret_bci == block->last) successors[count++] = flow->block_of[edge->target];
    for (unsigned i = 0; i < count; i++) flow->blocks[successors[i]].is_jump_target = true;
    if (!opcode_has(opcode, OPCODE_STOPS) && block->end < flow->body.code_length)
        successors[count++] = flow->block_of[block->end];
    for (unsigned i = 0; i < count; i++) flow->blocks[successors[i]].predecessor_count++;
    block->successors = successors;
    block->successor_count = (uint16_t)count;
}

// A block's rows are first only counted.
static void add_handler(Arena *arena, FlowBlock *block, unsigned row, bool fills) {
    if (fills && !block->handlers) {
        block->handlers = arena_allocate_uninitialized(arena, block->handler_count * sizeof *block->handlers);
        block->handler_count = 0;
    }
    if (fills) ((uint16_t *)block->handlers)[block->handler_count] = (uint16_t)row;
    block->handler_count++;
}

// Row by row, which takes time only for the blocks that a row covers. Nothing gets past a row that catches all.
static void list_handlers(Arena *arena, Flow *flow) {
    const MethodBody *body = &flow->body;
    for (unsigned fills = 0; fills < 2 && body->handler_count; fills++) {
        uint16_t *caught = ARENA_NEW_ARRAY(arena, uint16_t, flow->block_count); // how many blocks from here on
        for (unsigned i = 0; i < body->handler_count; i++) {
            ExceptionHandler row = body_handler(body, i);
            unsigned first = flow->block_of[row.start], end = flow->block_of[row.end - 1u] + 1u;
            for (unsigned index = first; index < end; index += MAXIMUM(caught[index], 1)) {
                if (!caught[index]) add_handler(arena, &flow->blocks[index], i, fills);
            }
            for (unsigned index = first, step; !row.catch_type && index < end; index += step) {
                step = MAXIMUM(caught[index], 1);
                caught[index] = (uint16_t)MAXIMUM(step, end - index);
            }
        }
    }
}

static void mark_handlers(Flow *flow, const FlowBlock *block) {
    for (unsigned i = 0; i < block->handler_count; i++) {
        FlowBlock *handler = flow_block_at(flow, body_handler(&flow->body, block->handlers[i]).handler);
        handler->is_handler = handler->is_jump_target = true;
    }
}

typedef struct Visit {
    FlowBlock *block;
    unsigned edges_left; // the successors, and then the handlers
    unsigned exit_depth;
} Visit;

enum { UNFINISHED = UINT16_MAX }; // FlowBlock.order while the search is below the block

static Visit open_block(Builder *builder, FlowBlock *block, unsigned depth) {
    const MethodBody *body = &builder->flow->body;
    block->reachable = true;
    block->order = UNFINISHED;
    block->depth = (uint16_t)depth;
    find_successors(builder, block);
    mark_handlers(builder->flow, block);
    // Most methods are one block, or end in blocks whose final depth nobody needs.
    for (unsigned bci = block->start; block->successor_count && bci < block->end;
         bci += bytecode_length(body->code, bci)) {
        StackEffect effect = stack_effect(body, bci);
        depth += effect.pushes - effect.pops;
    }
    return (Visit){block, (unsigned)block->successor_count + block->handler_count, depth};
}

// Handlers are searched first and the block that follows last, which keeps the order close to that of the code.
static void search(Builder *builder) {
    Flow *flow = builder->flow;
    Visit *stack = arena_allocate_uninitialized(builder->arena, flow->block_count * sizeof *stack);
    uint16_t *order = arena_allocate_uninitialized(builder->arena, flow->block_count * sizeof *order);
    unsigned height = 0, unplaced = flow->block_count;
    flow->blocks[0].predecessor_count = 1;
    stack[height++] = open_block(builder, &flow->blocks[0], 0);
    while (height) {
        Visit *visit = &stack[height - 1];
        FlowBlock *block = visit->block;
        if (!visit->edges_left) {
            order[--unplaced] = (uint16_t)(block - flow->blocks);
            block->order = 0;
            height--;
            continue;
        }
        unsigned edge = --visit->edges_left;
        bool is_exceptional = edge >= block->successor_count;
        FlowBlock *target =
            is_exceptional
                ? flow_block_at(flow, body_handler(&flow->body, block->handlers[edge - block->successor_count]).handler)
                : &flow->blocks[block->successors[block->successor_count - 1 - edge]];
        if (!target->reachable)
            stack[height++] = open_block(builder, target, is_exceptional ? 1 : visit->exit_depth);
        else if (target->order == UNFINISHED)
            target->is_loop_header = flow->has_loops = true;
    }
    flow->order = order + unplaced;
    flow->reachable_count = flow->block_count - unplaced;
    for (unsigned i = 0; i < flow->reachable_count; i++) flow->blocks[flow->order[i]].order = (uint16_t)i;
}

Flow *flow_build(Arena *arena, const MethodBody *body) {
    Builder builder = {.arena = arena, .flow = ARENA_NEW(arena, Flow), .returns = {.arena = arena}};
    builder.flow->body = *body;
    make_blocks(arena, builder.flow);
    list_handlers(arena, builder.flow);
    if (builder.flow->has_subroutines) type_flow_visit_returns(body, add_return, &builder);
    search(&builder);
    return builder.flow;
}
