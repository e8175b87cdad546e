// Frames, and the merging of control.
#include "opt/parser.h"

#include "classfile/descriptor.h"
#include "model/method_body.h"
#include "model/versions.h"

#include <string.h>

enum { MOST_SEPARATE_TRIPS = 8, MOST_BYTES_READ_AHEAD = 2000, USUAL_THREADINGS = 300, MOST_ARMS_AT_ONCE = 8 };

typedef struct RegionState {
    Arm *arms;     // with whole frames; once a loop's header is made, its back edges
    Block *header; // of its loop
    Node **slots;  // at that header
} RegionState;

// A bundle loses its dead locals in the parser's own frame too, so that later states share the result.
static void drop_dead_locals(Parser *parser, Node **values, unsigned bci) {
    LiveLocals live = liveness_at(parser->map->liveness, bci);
    unsigned direct = parser->direct_locals;
    for (unsigned i = 0; i < direct; i++)
        if (!local_is_live(live, i)) values[i] = NULL;
    if (direct == parser->bottom) return;
    values[direct] = bundle_of_live(parser->graph, values[direct], live);
    if (bci == parser->bci) parser->slots[direct] = values[direct];
}

static FrameState *capture(Parser *parser, unsigned top) {
    FrameState *state = state_new(parser->graph, parser->caller_state, parser->method, parser->bci, top);
    // Liveness is found by reading on to the end of the block.
    bool keeps_all = parser->region && parser->region->block->end > parser->bci + MOST_BYTES_READ_AHEAD;
    memcpy(state->values, parser->slots, top * sizeof(Node *));
    if (!keeps_all) drop_dead_locals(parser, state->values, parser->bci);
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

static void add_arm(Parser *parser, Arm **arms, Node *const *values, unsigned count) {
    if (is_unreachable(parser->emitter)) return;
    Arm *arm = arena_allocate_uninitialized(parser->graph->arena, sizeof(Arm) + count * sizeof(Node *));
    arm->next = *arms;
    arm->block = parser->emitter->block;
    arm->threadings = parser->threadings;
    memcpy(arm->values, values, count * sizeof(Node *));
    *arms = arm;
    emitter_abandon(parser->emitter);
}

// There is a value for each predecessor of the current block.
static Node *merge_values(Parser *parser, Node *const *values, unsigned count) {
    Node *first = values[0];
    bool differs = false;
    for (unsigned i = 0; i < count; i++) {
        if (!values[i] || values[i]->kind != first->kind) return NULL;
        differs |= values[i] != first;
    }
    if (!differs) return first;
    if (first->operation != IR_LOCALS)
        return emit_phi(parser->emitter, node_new(parser->graph, IR_PHI, first->kind, count, values));
    Node *parts[BUNDLE_PARTS], *arriving[count];
    bool is_first = true;
    for (unsigned part = 0; part < BUNDLE_PARTS; part++) {
        for (unsigned i = 0; i < count; i++) arriving[i] = bundle_part(values[i], part);
        parts[part] = merge_values(parser, arriving, count);
        is_first &= parts[part] == arriving[0];
    }
    return is_first ? first : bundle_of_parts(parser->graph, first->bundle.shift, parts);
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
    Node *arriving[block->predecessors.count];
    for (unsigned i = 0; i < count; i++) {
        Node **next = arriving;
        for (const Arm *arm = arms; arm; arm = arm->next) *next++ = arm->values[i];
        values[i] = merge_values(parser, arriving, block->predecessors.count);
    }
}

// Where each case of a switch sets a local of its own, one merge would have an input for each pair of a case and a
// local.
static Arm *merge_in_stages(Parser *parser, Arm *arms) {
    for (;;) {
        Arm *merged = NULL;
        for (Arm *rest = arms; rest;) {
            Arm *first = rest, *last = rest;
            for (unsigned count = 1; count < MOST_ARMS_AT_ONCE && last->next; count++) last = last->next;
            rest = last->next;
            if (first == arms && !rest) return arms;
            last->next = NULL;
            merge(parser, first, parser->slots, parser->top);
            add_arm(parser, &merged, parser->slots, parser->top);
        }
        arms = merged;
    }
}

static void merge_frames(Parser *parser, Arm *arms) {
    if (parser->direct_locals != parser->bottom) arms = merge_in_stages(parser, arms);
    merge(parser, arms, parser->slots, parser->top);
}

void join_add(Parser *parser, Join *join, Node *value) { add_arm(parser, &join->arms, &value, 1); }

Node *join_merge(Parser *parser, Join *join, Kind kind) {
    Node *value = kind == KIND_VOID ? NULL : constant_of(parser->graph, kind, 0);
    if (join->arms) merge(parser, join->arms, &value, 1);
    join->arms = NULL;
    return value;
}

void join_with(Parser *parser, Block *other) {
    Join join = {0};
    join_add(parser, &join, NULL);
    parser->emitter->block = other;
    join_add(parser, &join, NULL);
    join_merge(parser, &join, KIND_VOID);
}

void go_to(Parser *parser, unsigned bci) {
    if (is_unreachable(parser->emitter)) return;
    Arm **arms = &parser->regions[block_map_successor(parser->map, parser->region, bci)->index].arms;
    add_arm(parser, arms, parser->slots, parser->top);
    drop_dead_locals(parser, (*arms)->values, bci);
}

static void parse_at(Parser *parser, unsigned bci) {
    move_to(parser, bci);
    Graph *graph = parser->graph;
    const Origin *outer = graph->origin;
    Origin *origin = ARENA_NEW(graph->arena, Origin);
    *origin = (Origin){parser->caller_state, parser->method, (uint16_t)parser->bci};
    graph->origin = origin;
    parse_instruction(parser);
    graph->origin = outer;
}

static void parse_rest_of_block(Parser *parser, unsigned bci) {
    unsigned end = parser->region->block->end;
    for (; bci < end && !is_unreachable(parser->emitter); bci += bytecode_length(parser->code, bci))
        parse_at(parser, bci);
    go_to(parser, end);
}

// Arms on their way to the instruction at `bci`. Their values go to the slots from `first_slot` on, and make a frame of
// `top` slots.
typedef struct Meeting {
    Arm **arms;
    unsigned bci, first_slot, count, top;
} Meeting;

static bool stays_apart(const Parser *parser, const Node *value) {
    return value && is_allocation(value) &&
           advice_at(parser->compilation->lessons, context_of(value->state)).stays_apart;
}

// Takes out the arms that bring one such object in one slot, unless all do.
static Arm *take_arms_apart(const Parser *parser, const Meeting *meeting) {
    if (!parser->compilation->lessons->round || parser->emitter->emitted > FULL_GRAPH) return NULL;
    for (const Arm *pivot = *meeting->arms; pivot; pivot = pivot->next) {
        for (unsigned slot = 0; slot < meeting->count; slot++) {
            const Node *object = pivot->values[slot];
            const Arm *other = *meeting->arms;
            while (other && other->values[slot] == object) other = other->next;
            if (!other || !stays_apart(parser, object)) continue;
            Arm *taken = NULL;
            for (Arm **link = meeting->arms, *arm; (arm = *link);) {
                if (arm->values[slot] != object) {
                    link = &arm->next;
                    continue;
                }
                *link = arm->next;
                arm->next = taken;
                taken = arm;
            }
            return taken;
        }
    }
    return NULL;
}

static void prepare_frame(Parser *parser, const Meeting *meeting, Node *const *slots) {
    memcpy(parser->slots, slots, meeting->first_slot * sizeof(Node *));
    if (meeting->top > meeting->first_slot) parser->slots[meeting->top - 1] = NULL;
    parser->top = meeting->top;
}

static void parse_objects_apart(Parser *parser, const Meeting *meeting, Node *const *slots) {
    for (Arm *arms; (arms = take_arms_apart(parser, meeting));) {
        parse_objects_apart(parser, &(Meeting){&arms, meeting->bci, meeting->first_slot, meeting->count, meeting->top},
                            slots);
        prepare_frame(parser, meeting, slots);
        merge(parser, arms, parser->slots + meeting->first_slot, meeting->count);
        parse_rest_of_block(parser, meeting->bci);
    }
}

static void resume_arm(Parser *parser, const Meeting *meeting, Node *const *slots, const Arm *arm) {
    prepare_frame(parser, meeting, slots);
    memcpy(parser->slots + meeting->first_slot, arm->values, meeting->count * sizeof(Node *));
    parser->emitter->block = arm->block;
}

// A value that is only returned need not be merged first, nor need an arm that decides the branch ahead. So the
// branches that made a flag, a null or a case number, or that tested the same thing, lead straight to the right side.
static void parse_decided_arms(Parser *parser, const Meeting *meeting, Node *const *slots) {
    unsigned bci = meeting->bci;
    if (!*meeting->arms || !(*meeting->arms)->next || bci == parser->region->block->end) return;
    bool returns = opcode_has(parser->code[bci], OPCODE_RETURNS) && !parser->locked;
    if (!returns && !leads_straight_to_branch(parser, bci)) return;
    for (Arm *arm = *meeting->arms; arm; arm = arm->next) {
        // In a long chain of tests of one value, every arm would decide all those after it.
        bool is_spent = arm->threadings > 1 && parser->compilation->threadings > USUAL_THREADINGS;
        resume_arm(parser, meeting, slots, arm);
        arm->jumps = returns ? ALWAYS : is_spent ? SOMETIMES : foresee_branch(parser, bci);
    }
    correct_odds(parser, *meeting->arms);
    for (Arm **link = meeting->arms, *arm; (arm = *link);) {
        if (arm->jumps != SOMETIMES) {
            resume_arm(parser, meeting, slots, arm);
            *link = arm->next;
            parser->compilation->threadings++;
            parser->threadings = arm->threadings + 1;
            parse_rest_of_block(parser, bci);
            parser->threadings = 0;
        } else {
            link = &arm->next;
        }
    }
}

// Parses the rest of the block for the arms that gain by having a copy of it, and leaves the others.
static void thread_arms(Parser *parser, Meeting meeting) {
    if (!*meeting.arms || !(*meeting.arms)->next) return;
    Block *unreachable = parser->emitter->block;
    Node **slots = parser->slots, *copy[parser->bottom + parser->map->flow->body.max_stack + 1];
    parser->slots = copy;
    parse_objects_apart(parser, &meeting, slots);
    parse_decided_arms(parser, &meeting, slots);
    parser->slots = slots;
    parser->emitter->block = unreachable;
}

void push_joined(Parser *parser, Join *join, Kind kind) {
    unsigned bci = parser->bci, next = bci + bytecode_length(parser->code, bci), top = parser->top;
    thread_arms(parser, (Meeting){&join->arms, next, top, kind != KIND_VOID, top + kind_slots(kind)});
    parser->top = top;
    Node *value = join_merge(parser, join, kind);
    if (value) push(parser, value);
}

static void emit_with_state(Parser *parser, Operation operation, FrameState *state, Node *input) {
    Node *node = node_new(parser->graph, operation, KIND_VOID, input != NULL, &input);
    node->state = state;
    emit_node(parser->emitter, node);
}

static Node *open_phi(Parser *parser, Node *value) {
    if (!value) return NULL;
    Node *phi = node_new(parser->graph, IR_PHI, value->kind, NODE_LIST(value, value));
    phi->input_count = 1;
    return emit_loop_phi(parser->emitter, phi);
}

static void close_phi(Node *phi, Node *value) {
    if (phi) phi->inputs[phi->input_count++] = value;
}

static void open_loop(Parser *parser, RegionState *region) {
    Emitter *emitter = parser->emitter;
    const BytecodeLoop *loop = parser->region->loop;
    emit_with_state(parser, IR_CHECKPOINT, state_before(parser), NULL);
    parser->compilation->has_opened_loop = true;
    region->header = block_new(parser->graph);
    region->header->frequency = emitter->block->frequency * loop->trips;
    block_jump(parser->graph, emitter->block, region->header);
    emitter_enter_loop(emitter, region->header, ALL_ALIASES);
    BIT_SET_FOR_EACH (local, loop->assigned) set_local(parser, local, open_phi(parser, get_local(parser, local)));
    for (unsigned i = parser->bottom; i < parser->top; i++) parser->slots[i] = open_phi(parser, parser->slots[i]);
    region->slots = arena_duplicate(parser->graph->arena, parser->slots, parser->top * sizeof(Node *));
}

static void enter_region(Parser *parser, const Region *region) {
    parser->region = region;
    parser->top = parser->bottom + region->block->depth;
    move_to(parser, region->block->start);
}

static void close_loop(Parser *parser, RegionState *region) {
    merge_frames(parser, region->arms);
    emit_with_state(parser, IR_POLL, state_before(parser), NULL);
    block_jump(parser->graph, parser->emitter->block, region->header);
    emitter_abandon(parser->emitter);
    Parser at_header = *parser;
    at_header.slots = region->slots;
    BIT_SET_FOR_EACH (local, parser->region->loop->assigned)
        close_phi(get_local(&at_header, local), get_local(parser, local));
    for (unsigned i = parser->bottom; i < parser->top; i++) close_phi(region->slots[i], parser->slots[i]);
    refine_loop_phis(region->header);
}

static void parse_region(Parser *parser, const Region *region);

// A loop that walks a chain of new objects, such as the stages of a stream, is parsed trip by trip for as long as they
// decide its test. The calls on them can then be inlined.
static bool walks_new_objects(const Parser *parser) {
    const BytecodeLoop *loop = parser->region->loop;
    bool holds_one = false;
    BIT_SET_FOR_EACH (local, loop->assigned) {
        const Node *value = get_local(parser, local);
        holds_one |= value && is_allocation(value);
    }
    return holds_one && !loop->has_inner_loop && loop->trips <= MOST_SEPARATE_TRIPS &&
           parser->emitter->emitted < FULL_GRAPH && leads_straight_to_branch(parser, parser->bci) &&
           foresee_branch(parser, parser->bci) != SOMETIMES;
}

// A switch on patterns starts from a case number, and goes round with a later one when a guard fails.
static bool restarts_at_constant(const Parser *parser) {
    const BytecodeLoop *loop = parser->region->loop;
    const uint8_t *code = parser->code;
    unsigned load = parser->bci + bytecode_length(code, parser->bci), last = parser->region->block->last;
    if (!opcode_has(code[last], OPCODE_SWITCHES) || load >= last || loop->has_inner_loop || loop->trips <= 1 ||
        loop->trips > MOST_SEPARATE_TRIPS || parser->emitter->emitted > ROOMY_GRAPH ||
        !opcode_has(bytecode_opcode(code, load), OPCODE_LOADS) ||
        code[load + bytecode_length(code, load)] != OP_INVOKEDYNAMIC)
        return false;
    return is_constant(get_local(parser, bytecode_local(code, load)));
}

static void parse_loop_body(Parser *parser, const Region *header) {
    const BlockMap *map = parser->map;
    for (unsigned i = header->index + 1; i < map->region_count; i++) {
        const Region *region = map->regions[i];
        if (parser->regions[i].arms && map->innermost[region->block - map->flow->blocks] == header->loop &&
            region->side_entries == header->side_entries)
            parse_region(parser, region);
    }
}

// Goes on where the arms that wait for the region meet. False if there are none, or all have been threaded.
static bool meet_at(Parser *parser, const Region *region, bool may_thread) {
    Arm *arms = parser->regions[region->index].arms;
    parser->regions[region->index].arms = NULL;
    enter_region(parser, region);
    unsigned top = parser->top;
    if (may_thread) thread_arms(parser, (Meeting){&arms, region->block->start, 0, top, top});
    if (!arms) return false;
    enter_region(parser, region);
    merge_frames(parser, arms);
    return true;
}

static void parse_region(Parser *parser, const Region *region) {
    const BytecodeLoop *loop = region->loop;
    unsigned start = region->block->start;
    // A switch on patterns is a loop that seldom goes round, and its header would merge what should stay apart.
    if (!loop || (parser->compilation->lessons->round && loop->trips <= 1 && !loop->has_inner_loop)) {
        if (meet_at(parser, region, true)) parse_rest_of_block(parser, start);
        if (!loop) return;
        parse_loop_body(parser, region);
    }
    for (unsigned trips = 0; meet_at(parser, region, false); trips++) {
        bool opens = trips == MOST_SEPARATE_TRIPS || !(walks_new_objects(parser) || restarts_at_constant(parser));
        if (opens) open_loop(parser, &parser->regions[region->index]);
        parse_rest_of_block(parser, start);
        if (opens) return;
        parse_loop_body(parser, region);
    }
}

// It cannot fail unless native code has released the lock, so its state needs no values.
static void unlock_method(Parser *parser) {
    if (!parser->locked) return;
    FrameState *state = state_new(parser->graph, parser->caller_state, parser->method, 0, parser->bottom);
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
                    .frequent_traps = reasons_trapped_too_often(method),
                    .direct_locals = direct_local_count(body->max_locals),
                    .bottom = locals_width(body->max_locals),
                    .slots = ARENA_NEW_ARRAY(arena, Node *, body->max_locals + body->max_stack + 1u)};
}

// The arguments have been pushed.
static void enter_method(Parser *parser) {
    Method *method = parser->method;
    if (parser->direct_locals != parser->bottom) {
        Node *bundle = NULL;
        for (unsigned i = parser->direct_locals; i < parser->top; i++)
            bundle = bundle_with(parser->graph, bundle, method->max_locals, i, parser->slots[i]);
        parser->slots[parser->direct_locals] = bundle;
    }
    parser->top = parser->bottom;
    move_to(parser, 0);
    if (!(method->access & ACC_SYNCHRONIZED)) return;
    parser->locked =
        method->access & ACC_STATIC ? vm_mirror(parser->compilation, method->holder) : get_local(parser, 0);
    parser->compilation->lock_count++;
    emit_with_state(parser, IR_LOCK, state_before(parser), parser->locked);
}

void parse_callee(Parser *caller, const Call *call, const BlockMap *map, Join *results) {
    Method *callee = call->target;
    Parser parser = parser_for(caller->emitter, callee, map);
    parser.caller = caller;
    parser.caller_state = state_in_progress(caller);
    parser.depth = caller->depth + !(callee->flags & (METHOD_FORCE_INLINE | METHOD_LAMBDA_FORM));
    parser.frame_count = caller->frame_count + 1;
    parser.context = context_here(caller);
    parser.is_pursued = caller->is_pursued || is_pursued(caller, call);
    parser.returns = *results;
    for (unsigned i = 0; i < call->count; i++) push(&parser, call->arguments[i]);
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
        push(parser,
             emit_parameter(parser, 0, KIND_REFERENCE, type_non_null(type_of_class(class_origin(method->holder)))));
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
    for (unsigned i = 0; i < method->max_locals; i++) {
        if (!local_is_live(live, i)) continue;
        bool is_receiver = i == 0 && !(method->access & ACC_STATIC) && !is_ever_assigned(parser, 0);
        Type type = is_receiver ? type_non_null(type_of_class(class_origin(method->holder))) : type_of_class(NULL);
        set_local(parser, i, emit_parameter(parser, (int)i, kinds[i], type));
    }
    if (method->access & ACC_SYNCHRONIZED)
        parser->locked = emit_parameter(parser, LOCKED_SLOT, KIND_REFERENCE, type_non_null(type_of_class(NULL)));
    parser->top = parser->bottom;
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
