// Frames, and the merging of control.
#include "opt/parser.h"

#include "classfile/descriptor.h"
#include "model/method_body.h"

#include <string.h>

typedef struct RegionState {
    Arm *arms;     // with whole frames; once a loop's header is made, its back edges
    Block *header; // of its loop
    Node **phis;   // by slot
} RegionState;

static unsigned local_count(const Parser *parser) { return parser->map->flow->body.max_locals; }

static FrameState *capture(Parser *parser, unsigned top) {
    FrameState *state = state_new(parser->graph, parser->caller_state, parser->method, parser->bci, top);
    LiveLocals live = liveness_at(parser->map->liveness, parser->bci);
    for (unsigned i = 0; i < top; i++)
        if (i >= local_count(parser) || local_is_live(live, i)) state->values[i] = parser->slots[i];
    state->values[top] = parser->locked;
    return state;
}

FrameState *state_before(Parser *parser) {
    if (!parser->state_before) parser->state_before = capture(parser, parser->top_before);
    return parser->state_before;
}

FrameState *state_in_progress(Parser *parser) {
    FrameState *state = capture(parser, parser->top);
    state->in_progress = true;
    return state;
}

static void move_to(Parser *parser, unsigned bci) {
    parser->bci = bci;
    parser->top_before = parser->top;
    parser->state_before = NULL;
}

static void add_arm(Parser *parser, Arm **arms, Node *const *values, unsigned count) {
    if (is_unreachable(parser->emitter)) return;
    Arm *arm = arena_allocate_uninitialized(parser->graph->arena, sizeof(Arm) + count * sizeof(Node *));
    arm->next = *arms;
    arm->block = parser->emitter->block;
    memcpy(arm->values, values, count * sizeof(Node *));
    *arms = arm;
    emitter_abandon(parser->emitter);
}

static Node *merge_slot(Parser *parser, const Arm *arms, unsigned slot) {
    Node *first = arms->values[slot];
    bool differs = false;
    for (const Arm *arm = arms; arm; arm = arm->next) {
        if (!arm->values[slot] || arm->values[slot]->kind != first->kind) return NULL;
        differs |= arm->values[slot] != first;
    }
    if (!differs) return first;
    Node *phi = node_new(parser->graph, IR_PHI, first->kind, parser->emitter->block->predecessors.count, NULL);
    Node **input = phi->inputs;
    for (const Arm *arm = arms; arm; arm = arm->next) *input++ = arm->values[slot];
    return emit_phi(parser->emitter, phi);
}

// Goes on where the arms meet, with their values in `values`.
static void merge(Parser *parser, Arm *arms, Node **values, unsigned count) {
    if (!arms->next) {
        parser->emitter->block = arms->block;
        memcpy(values, arms->values, count * sizeof(Node *));
        return;
    }
    Block *block = block_new(parser->graph);
    for (const Arm *arm = arms; arm; arm = arm->next) block_jump(parser->graph, arm->block, block);
    emitter_enter(parser->emitter, block);
    for (unsigned i = 0; i < count; i++) values[i] = merge_slot(parser, arms, i);
}

void join_add(Parser *parser, Join *join, Node *value) { add_arm(parser, &join->arms, &value, 1); }

Node *join_merge(Parser *parser, Join *join, Kind kind) {
    Node *value = kind == KIND_VOID ? NULL : constant_of(parser->graph, kind, 0);
    if (join->arms) merge(parser, join->arms, &value, 1);
    join->arms = NULL;
    return value;
}

void go_to(Parser *parser, unsigned bci) {
    if (is_unreachable(parser->emitter)) return;
    Arm **arms = &parser->regions[block_map_successor(parser->map, parser->region, bci)->index].arms;
    add_arm(parser, arms, parser->slots, parser->top);
    LiveLocals live = liveness_at(parser->map->liveness, bci);
    for (unsigned i = 0; i < local_count(parser); i++)
        if (!local_is_live(live, i)) (*arms)->values[i] = NULL;
}

static void parse_at(Parser *parser, unsigned bci) {
    move_to(parser, bci);
    parse_instruction(parser);
}

// Whether the code from `bci` on does nothing but keep `value` in a local and branch on it, in a way that is decided
// here.
static bool decides_branch(Parser *parser, unsigned bci, Node *value) {
    const uint8_t *code = parser->code;
    unsigned end = parser->region->block->end, second = bci + bytecode_length(code, bci);
    if (second < end) {
        bool is_copied = code[bci] == OP_DUP && opcode_has(code[second], OPCODE_STORES);
        bool is_reloaded = opcode_has(code[bci], OPCODE_STORES) && opcode_has(code[second], OPCODE_LOADS) &&
                           bytecode_local(code, bci) == bytecode_local(code, second);
        if (is_copied || is_reloaded) bci = second + bytecode_length(code, second);
    }
    if (bci >= end) return false;
    if (opcode_has(code[bci], OPCODE_SWITCHES)) return is_constant(value);
    Test test;
    bool compares_with_constant = code[bci] >= OP_ICONST_M1 && code[bci] <= OP_ICONST_5 && bci + 1 < end &&
                                  code[bci + 1] >= OP_IF_ICMPEQ && code[bci + 1] <= OP_IF_ICMPLE;
    if (compares_with_constant)
        test = (Test){branch_relation(code[bci + 1]), value, constant_int(parser->graph, code[bci] - OP_ICONST_0)};
    else if (!branch_test(parser, bci, value, &test))
        return false;
    return decide(parser->emitter, &test) != SOMETIMES;
}

// A value that is only returned, or that decides the branch that tests it, need not be merged first. So the branches
// that made a flag, a null or a case number lead straight to those that use it. The arm's frame is in the slots.
static bool should_thread(Parser *parser, unsigned bci) {
    Opcode opcode = parser->code[bci];
    if (opcode_has(opcode, OPCODE_RETURNS)) return !parser->locked;
    if (opcode_has(opcode, OPCODE_LOADS)) {
        unsigned next = bci + bytecode_length(parser->code, bci);
        return next < parser->region->block->end &&
               decides_branch(parser, next, parser->slots[bytecode_local(parser->code, bci)]);
    }
    Node *top = parser->top > local_count(parser) ? parser->slots[parser->top - 1] : NULL;
    return top && decides_branch(parser, bci, top);
}

static void parse_rest_of_block(Parser *parser, unsigned bci) {
    unsigned end = parser->region->block->end;
    for (; bci < end && !is_unreachable(parser->emitter); bci += bytecode_length(parser->code, bci))
        parse_at(parser, bci);
    go_to(parser, end);
}

// Parses the rest of the block for each arm that gains by it, and leaves the others. An arm's values go to the slots
// from `first_slot` on, and make a frame of `top` slots.
static void thread_arms(Parser *parser, Arm **arms, unsigned bci, unsigned first_slot, unsigned count, unsigned top) {
    if (!*arms || !(*arms)->next) return;
    Block *unreachable = parser->emitter->block;
    Node **slots = parser->slots, *copy[local_count(parser) + parser->map->flow->body.max_stack + 1];
    parser->slots = copy;
    parser->is_threading = true;
    for (Arm *arm; (arm = *arms);) {
        memcpy(copy, slots, first_slot * sizeof(Node *));
        if (top > first_slot) copy[top - 1] = NULL;
        memcpy(copy + first_slot, arm->values, count * sizeof(Node *));
        parser->top = top;
        parser->emitter->block = arm->block;
        if (should_thread(parser, bci)) {
            *arms = arm->next;
            parse_rest_of_block(parser, bci);
        } else {
            arms = &arm->next;
        }
    }
    parser->is_threading = false;
    parser->slots = slots;
    parser->emitter->block = unreachable;
}

void push_joined(Parser *parser, Join *join, Kind kind) {
    unsigned bci = parser->bci, next = bci + bytecode_length(parser->code, bci), top = parser->top;
    if (next < parser->region->block->end) {
        thread_arms(parser, &join->arms, next, top, kind != KIND_VOID, top + kind_slots(kind));
        parser->top = top;
    }
    Node *value = join_merge(parser, join, kind);
    if (value) push(parser, value);
}

static void emit_with_state(Parser *parser, Operation operation, FrameState *state, Node *input) {
    Node *node = node_new(parser->graph, operation, KIND_VOID, input != NULL, &input);
    node->state = state;
    emit_node(parser->emitter, node);
}

static void open_loop(Parser *parser, RegionState *region) {
    Emitter *emitter = parser->emitter;
    const BytecodeLoop *loop = parser->region->loop;
    emit_with_state(parser, IR_CHECKPOINT, state_before(parser), NULL);
    region->header = block_new(parser->graph);
    region->header->frequency = emitter->block->frequency * loop->trips;
    region->phis = ARENA_NEW_ARRAY(parser->graph->arena, Node *, parser->top);
    block_jump(parser->graph, emitter->block, region->header);
    emitter_enter_loop(emitter, region->header, ALL_ALIASES);
    for (unsigned i = 0; i < parser->top; i++) {
        Node *value = parser->slots[i];
        if (!value || (i < local_count(parser) && !bit_set_contains(loop->assigned, i))) continue;
        Node *phi = node_new(parser->graph, IR_PHI, value->kind, NODE_LIST(value, value));
        phi->input_count = 1;
        parser->slots[i] = region->phis[i] = emit_loop_phi(emitter, phi);
    }
}

static void enter_region(Parser *parser, const Region *region) {
    parser->region = region;
    parser->top = local_count(parser) + region->block->depth;
    move_to(parser, region->block->start);
}

static void close_loop(Parser *parser, RegionState *region) {
    merge(parser, region->arms, parser->slots, parser->top);
    emit_with_state(parser, IR_POLL, state_before(parser), NULL);
    block_jump(parser->graph, parser->emitter->block, region->header);
    emitter_abandon(parser->emitter);
    for (unsigned i = 0; i < parser->top; i++) {
        Node *phi = region->phis[i];
        if (phi) phi->inputs[phi->input_count++] = parser->slots[i];
    }
    refine_loop_phis(region->header);
}

static void parse_region(Parser *parser, const Region *region) {
    RegionState *state = &parser->regions[region->index];
    const FlowBlock *block = region->block;
    Arm *arms = state->arms;
    state->arms = NULL;
    enter_region(parser, region);
    unsigned top = parser->top;
    if (!region->loop) thread_arms(parser, &arms, block->start, 0, top, top);
    if (!arms) return;
    enter_region(parser, region);
    merge(parser, arms, parser->slots, top);
    if (region->loop) open_loop(parser, state);
    parse_rest_of_block(parser, block->start);
}

// It cannot fail unless native code has released the lock, so its state needs no values.
static void unlock_method(Parser *parser) {
    if (!parser->locked) return;
    FrameState *state = state_new(parser->graph, parser->caller_state, parser->method, 0, local_count(parser));
    emit_with_state(parser, IR_UNLOCK, state, parser->locked);
}

static void leave_unit(Parser *parser, Operation operation, Node *value) {
    emit_terminator(parser->emitter, node_new(parser->graph, operation, KIND_VOID, value != NULL, &value));
}

void parse_return(Parser *parser, Node *value) {
    if (!parser->caller && !parser->locked && value && value->kind == KIND_REFERENCE) offer_checkpoint(parser);
    unlock_method(parser);
    if (parser->caller)
        join_add(parser, &parser->returns, value);
    else
        leave_unit(parser, IR_RETURN, value);
}

// From the frame in the slots. Ends where the exceptions that leave the method meet, and gives the exception.
static Node *parse_body(Parser *parser) {
    const BlockMap *map = parser->map;
    go_to(parser, parser->bci);
    for (unsigned i = 0; i < map->region_count; i++)
        if (parser->regions[i].arms) parse_region(parser, map->regions[i]);
    for (unsigned i = 0; i < map->region_count; i++) {
        if (!parser->regions[i].arms) continue;
        enter_region(parser, map->regions[i]);
        close_loop(parser, &parser->regions[i]);
    }
    if (!parser->unwinds.arms) return NULL;
    Node *exception = join_merge(parser, &parser->unwinds, KIND_REFERENCE);
    unlock_method(parser);
    return exception;
}

static Parser parser_for(Emitter *emitter, Method *method, const BlockMap *map) {
    Arena *arena = emitter->graph->arena;
    const MethodBody *body = &map->flow->body;
    return (Parser){.emitter = emitter,
                    .compilation = emitter->compilation,
                    .graph = emitter->graph,
                    .method = method,
                    .code = body->code,
                    .map = map,
                    .regions = ARENA_NEW_ARRAY(arena, RegionState, map->region_count),
                    .slots = ARENA_NEW_ARRAY(arena, Node *, body->max_locals + body->max_stack + 1u)};
}

// The arguments have been pushed.
static void enter_method(Parser *parser) {
    Method *method = parser->method;
    parser->top = local_count(parser);
    move_to(parser, 0);
    if (!(method->access & ACC_SYNCHRONIZED)) return;
    parser->locked = method->access & ACC_STATIC ? vm_mirror(parser->compilation, method->holder) : parser->slots[0];
    emit_with_state(parser, IR_LOCK, state_before(parser), parser->locked);
}

void parse_callee(Parser *caller, Method *callee, const BlockMap *map, Node *const *arguments, unsigned count,
                  Join *results) {
    Parser parser = parser_for(caller->emitter, callee, map);
    parser.caller = caller;
    parser.caller_state = state_in_progress(caller);
    parser.depth = caller->depth + !(callee->flags & (METHOD_FORCE_INLINE | METHOD_LAMBDA_FORM));
    parser.frame_count = caller->frame_count + 1;
    parser.returns = *results;
    for (unsigned i = 0; i < count; i++) push(&parser, arguments[i]);
    enter_method(&parser);
    Node *exception = parse_body(&parser);
    if (exception) throw_here(caller, exception);
    *results = parser.returns;
}

static Node *emit_parameter(Parser *parser, int slot, Kind kind, Type type) {
    Node *node = node_new(parser->graph, IR_PARAMETER, kind, 0, NULL);
    node->slot = slot;
    if (kind == KIND_REFERENCE) node->type = type;
    return emit_node(parser->emitter, node);
}

static void take_arguments(Parser *parser) {
    Method *method = parser->method;
    if (!(method->access & ACC_STATIC))
        push(parser, emit_parameter(parser, 0, KIND_REFERENCE, type_non_null(type_of_class(method->holder))));
    DescriptorType type;
    for (const char *cursor = method->descriptor->text; descriptor_next_parameter(&cursor, &type);)
        push(parser, emit_parameter(parser, (int)parser->top, kind_on_stack(type.kind),
                                    vm_declared_type(parser->compilation, method->holder, type.text.bytes)));
    enter_method(parser);
}

static bool is_ever_assigned(const Parser *parser, unsigned local) {
    const uint8_t *code = parser->code;
    for (unsigned bci = 0; bci < parser->method->code_length; bci += bytecode_length(code, bci))
        if (opcode_has(bytecode_opcode(code, bci), OPCODE_STORES) && bytecode_local(code, bci) == local) return true;
    return false;
}

static void take_lower_frame(Parser *parser, unsigned bci) {
    Method *method = parser->method;
    Kind *kinds = ARENA_NEW_ARRAY(parser->graph->arena, Kind, method->max_locals + method->max_stack + 1u);
    method_slot_kinds(method, bci, NULL, kinds);
    LiveLocals live = liveness_at(parser->map->liveness, bci);
    for (unsigned i = 0; i < local_count(parser); i++) {
        if (!local_is_live(live, i)) continue;
        bool is_receiver = i == 0 && !(method->access & ACC_STATIC) && !is_ever_assigned(parser, 0);
        parser->slots[i] = emit_parameter(
            parser, (int)i, kinds[i], is_receiver ? type_non_null(type_of_class(method->holder)) : type_of_class(NULL));
    }
    if (method->access & ACC_SYNCHRONIZED)
        parser->locked = emit_parameter(parser, LOCKED_SLOT, KIND_REFERENCE, type_non_null(type_of_class(NULL)));
    parser->top = local_count(parser);
    move_to(parser, bci);
}

void parse_graph(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    bool is_loop_entry = graph->entry_bci != NORMAL_ENTRY;
    const BlockMap *map = block_map_of(compilation, graph->method, is_loop_entry ? (unsigned)graph->entry_bci : 0);
    if (!map) {
        compilation->refusal = "subroutines or tangled loops";
        return;
    }
    Emitter emitter;
    emitter_start(&emitter, compilation);
    Parser parser = parser_for(&emitter, graph->method, map);
    if (is_loop_entry)
        take_lower_frame(&parser, (unsigned)graph->entry_bci);
    else
        take_arguments(&parser);
    Node *exception = parse_body(&parser);
    if (exception) leave_unit(&parser, IR_UNWIND, exception);
}
