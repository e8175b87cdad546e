// States are kept only at joins: the entry, and the targets of jumps and handlers. Any other instruction is reached by
// running straight on from the nearest join before it.
//
// A subroutine's callers may disagree on a local that it leaves alone, so a join has a state for each combination of
// return addresses in its slots. All of a join's states have those in the same slots: where one path has a return
// address and another has not, no `ret` may use it (JVMS 4.10.2.5), and it is forgotten. That bounds their number.
#include "classfile/type_flow.h"

#include "base/vector.h"
#include "classfile/descriptor.h"
#include "classfile/handler_index.h"

// A Kind, with a return address's bci above it.
typedef uint32_t Slot;
enum { RETURN_BCI_SHIFT = 8 };
static Kind slot_kind(Slot slot) { return (Kind)(uint8_t)slot; }
static bool is_return_address(Slot slot) { return slot_kind(slot) == KIND_RETURN_ADDRESS; }

typedef struct State {
    unsigned count; // the locals and the stack in use
    Slot slots[];
} State;

// Joins share these, so they never change unless there are subroutines.
typedef struct Locals {
    uint32_t offset; // once they are packed
    Slot slots[];
} Locals;

typedef struct Join {
    struct Join *next;      // at the same bci
    struct Join *next_work; // while it is queued
    bool queued;
    unsigned bci;
    unsigned depth;
    Locals *locals;
    Slot stack[];
} Join;

// The offsets are from the TypeFlow, to four bits for each slot's kind and then two bytes for each return address.
typedef struct PackedState {
    uint16_t bci;
    uint16_t depth;
    uint32_t locals, stack;
} PackedState;

enum { RECENT_MASKS = 2 };

struct TypeFlow {
    _Atomic uint64_t recent[RECENT_MASKS]; // a bci plus one, above the mask of its references; or 0
    uint32_t count;
    PackedState states[]; // by bci
};

static State *state_for(Arena *arena, const MethodBody *body) {
    return arena_allocate(arena, sizeof(State) + ((size_t)body->max_locals + body->max_stack) * sizeof(Slot));
}

// Applies an instruction other than ret. Returns whether it changed the kind of a local.
static bool execute(const MethodBody *body, unsigned bci, State *state) {
    Opcode opcode = bytecode_opcode(body->code, bci);
    const OpcodeInfo *info = &opcode_info[opcode];
    StackEffect effect = stack_effect(body, bci);
    // Code that nothing verified must not run this off its arrays.
    CHECK(state->count >= (unsigned)body->max_locals + effect.pops);
    Slot *top = state->slots + state->count - effect.pops;
    state->count += effect.pushes - effect.pops;
    CHECK(state->count <= (unsigned)body->max_locals + body->max_stack);

    if (info->flags & OPCODE_STORES) {
        unsigned local = bytecode_local(body->code, bci);
        CHECK(local + effect.pops <= body->max_locals);
        Slot *target = state->slots + local;
        bool changed = false;
        if (local && kind_slots(slot_kind(target[-1])) == 2) target[-1] = KIND_NONE, changed = true;
        for (unsigned i = 0; i < effect.pops; i++) changed |= target[i] != top[i], target[i] = top[i];
        return changed;
    }
    if (info->flags & OPCODE_SHUFFLES) {
        Slot popped[4];
        memcpy(popped, top, effect.pops * sizeof(Slot));
        for (unsigned i = 0; i < effect.pushes; i++) top[i] = popped[info->pushed[i] - '0'];
    } else if (effect.pushes) {
        top[0] = effect.result;
        if (effect.pushes == 2) top[1] = KIND_NONE;
        if (opcode_is_jsr(opcode)) top[0] |= (bci + info->length) << RETURN_BCI_SHIFT;
    }
    return false;
}

static Join unreached; // only its address is used

typedef struct Analysis {
    const MethodBody *body;
    Arena arena;
    Join **joins; // by bci; null where there is no join, and `unreached` at one that has no state yet
    Join *work;
    Locals *known_locals; // equal to those of the running state, or null
    HandlerIndex handlers;
    bool has_subroutines;
    void (*visit_return)(void *context, unsigned ret_bci, unsigned target);
    void *context;
} Analysis;

static void find_joins(Analysis *analysis) {
    const MethodBody *body = analysis->body;
    Join **joins = analysis->joins = ARENA_NEW_ARRAY(&analysis->arena, Join *, body->code_length + 1);
    joins[0] = &unreached;
    for (unsigned bci = 0, next; bci < body->code_length; bci = next) {
        next = bci + bytecode_length(body->code, bci);
        Jumps jumps = jumps_at(body->code, bci);
        for (unsigned i = 0; i < jumps.count; i++) joins[jump_target(&jumps, i)] = &unreached;
        if (!opcode_is_jsr(body->code[bci])) continue;
        joins[next] = &unreached;
        analysis->has_subroutines = true;
    }
    for (unsigned i = 0; i < body->handler_count; i++) joins[body_handler(body, i).handler] = &unreached;
}

static void enqueue(Analysis *analysis, Join *join) {
    if (join->queued) return;
    join->queued = true;
    join->next_work = analysis->work;
    analysis->work = join;
}

static Slot *slot_of(const Analysis *analysis, Join *join, unsigned index) {
    unsigned local_count = analysis->body->max_locals;
    return index < local_count ? &join->locals->slots[index] : &join->stack[index - local_count];
}

// Forgets the return addresses that only one of the two has in a slot. Says whether the rest are equal.
static bool reconcile_returns(Analysis *analysis, Join *join, State *arriving) {
    bool equal = true;
    for (unsigned i = 0; i < arriving->count; i++) {
        Slot *known = slot_of(analysis, join, i);
        bool known_has = is_return_address(*known), arriving_has = is_return_address(arriving->slots[i]);
        if (known_has && arriving_has) {
            equal &= *known == arriving->slots[i];
        } else if (known_has) {
            *known = KIND_NONE;
            enqueue(analysis, join);
        } else if (arriving_has) {
            arriving->slots[i] = KIND_NONE;
        }
    }
    return equal;
}

static Locals *locals_new(Analysis *analysis, const Slot *slots) {
    size_t size = analysis->body->max_locals * sizeof(Slot);
    Locals *locals = arena_allocate_uninitialized(&analysis->arena, sizeof(Locals) + size);
    locals->offset = 0;
    memcpy(locals->slots, slots, size);
    return locals;
}

static Locals *locals_of(Analysis *analysis, const State *state) {
    if (!analysis->known_locals || analysis->has_subroutines)
        analysis->known_locals = locals_new(analysis, state->slots);
    return analysis->known_locals;
}

static bool loses_any(const Slot *known, const Slot *arriving, unsigned count) {
    bool loses = false;
    for (unsigned i = 0; i < count; i++) loses |= known[i] != arriving[i] && known[i] != KIND_NONE;
    return loses;
}

static void keep_common(Slot *known, const Slot *arriving, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        if (known[i] != arriving[i]) known[i] = KIND_NONE;
}

static void merge(Analysis *analysis, unsigned bci, const State *state) {
    unsigned local_count = analysis->body->max_locals, depth = state->count - local_count;
    Join *first = analysis->joins[bci] == &unreached ? NULL : analysis->joins[bci], *known = first;
    CHECK(!first || first->depth == depth);
    if (analysis->has_subroutines) {
        State *arriving = arena_duplicate(&analysis->arena, state, sizeof(State) + state->count * sizeof(Slot));
        state = arriving;
        known = NULL;
        for (Join *each = first; each; each = each->next)
            if (reconcile_returns(analysis, each, arriving) && !known) known = each;
    }
    const Slot *stack = state->slots + local_count;
    if (!known) {
        known = analysis->joins[bci] =
            arena_allocate_uninitialized(&analysis->arena, sizeof(Join) + depth * sizeof(Slot));
        *known = (Join){.next = first, .bci = bci, .depth = depth, .locals = locals_of(analysis, state)};
        memcpy(known->stack, stack, depth * sizeof(Slot));
        return enqueue(analysis, known);
    }
    if (loses_any(known->stack, stack, depth)) {
        keep_common(known->stack, stack, depth);
        enqueue(analysis, known);
    }
    if (known->locals == analysis->known_locals && !analysis->has_subroutines) return;
    if (!loses_any(known->locals->slots, state->slots, local_count)) return;
    if (loses_any(state->slots, known->locals->slots, local_count)) {
        known->locals = locals_new(analysis, known->locals->slots);
        keep_common(known->locals->slots, state->slots, local_count);
    } else {
        known->locals = locals_of(analysis, state);
    }
    enqueue(analysis, known);
}

// Merges into the handlers that cover `bci`. Returns the next bci at which another's range may start.
static unsigned merge_into_handlers(Analysis *analysis, unsigned bci, State *state) {
    const MethodBody *body = analysis->body;
    NearbyHandlers nearby = handlers_near(&analysis->handlers, body, bci);
    unsigned next_start = nearby.end;
    for (unsigned i = 0; i < nearby.count; i++) {
        ExceptionHandler row = nearby_handler(body, nearby, i);
        if (row.start > bci) next_start = MINIMUM(next_start, row.start);
        if (row.start > bci || row.end <= bci) continue;
        CHECK(body->max_stack);
        unsigned count = state->count;
        Slot bottom = state->slots[body->max_locals];
        state->count = body->max_locals + 1u;
        state->slots[body->max_locals] = KIND_REFERENCE;
        merge(analysis, row.handler, state);
        state->count = count;
        state->slots[body->max_locals] = bottom;
    }
    return next_start;
}

static void follow_return(Analysis *analysis, unsigned bci, State *state) {
    unsigned local = bytecode_local(analysis->body->code, bci);
    CHECK(local < analysis->body->max_locals && is_return_address(state->slots[local]));
    Slot address = state->slots[local];
    for (unsigned i = 0; i < state->count; i++)
        if (state->slots[i] == address) state->slots[i] = KIND_NONE;
    unsigned target = address >> RETURN_BCI_SHIFT;
    if (analysis->visit_return) analysis->visit_return(analysis->context, bci, target);
    merge(analysis, target, state);
}

// Runs from a join up to the next.
static void run(Analysis *analysis, unsigned bci, State *state) {
    const MethodBody *body = analysis->body;
    unsigned handlers_due = 0; // the handlers have seen the present locals, up to here
    do {
        CHECK(bci < body->code_length);
        if (bci >= handlers_due) handlers_due = merge_into_handlers(analysis, bci, state);
        Opcode opcode = bytecode_opcode(body->code, bci);
        if (opcode == OP_RET) {
            follow_return(analysis, bci, state);
            return;
        }
        if (execute(body, bci, state)) handlers_due = 0, analysis->known_locals = NULL;
        Jumps jumps = jumps_at(body->code, bci);
        for (unsigned i = 0; i < jumps.count; i++) merge(analysis, jump_target(&jumps, i), state);
        if (opcode_has(opcode, OPCODE_STOPS)) return;
        bci += bytecode_length(body->code, bci);
    } while (!analysis->joins[bci]);
    merge(analysis, bci, state);
}

static void analyze(Analysis *analysis) {
    const MethodBody *body = analysis->body;
    analysis->arena = (Arena){.category = MEMORY_RUNTIME};
    find_joins(analysis);
    analysis->handlers = handler_index_make(&analysis->arena, body);

    Kind arguments[256] = {KIND_REFERENCE};
    unsigned slots = !(body->access & ACC_STATIC);
    slots += descriptor_slot_kinds(constant_utf8(body->file, body->descriptor).bytes, arguments + slots);
    CHECK(slots <= body->max_locals);
    State *state = state_for(&analysis->arena, body);
    state->count = body->max_locals;
    for (unsigned i = 0; i < slots; i++) state->slots[i] = arguments[i];
    merge(analysis, 0, state);

    while (analysis->work) {
        Join *join = analysis->work;
        analysis->work = join->next_work;
        join->queued = false;
        state->count = body->max_locals + join->depth;
        if (join->locals != analysis->known_locals || analysis->has_subroutines)
            memcpy(state->slots, join->locals->slots, body->max_locals * sizeof(Slot));
        analysis->known_locals = join->locals;
        memcpy(state->slots + body->max_locals, join->stack, join->depth * sizeof(Slot));
        run(analysis, join->bci, state);
    }
}

void type_flow_visit_returns(const MethodBody *body, void (*visit)(void *context, unsigned ret_bci, unsigned target),
                             void *context) {
    Analysis analysis = {.body = body, .visit_return = visit, .context = context};
    analyze(&analysis);
    arena_free(&analysis.arena);
}

_Static_assert(KIND_COUNT <= 16, "a kind is packed in four bits");

typedef VECTOR(uint8_t) Bytes;

static uint32_t pack(Bytes *bytes, const Slot *slots, unsigned count) {
    uint32_t start = bytes->count;
    VECTOR_RESIZE(bytes, start + (count + 1) / 2);
    for (unsigned i = 0; i < count; i++) {
        bytes->items[start + i / 2] |= (uint8_t)(slot_kind(slots[i]) << (i % 2 * 4));
        if (!is_return_address(slots[i])) continue;
        VECTOR_PUSH(bytes, (uint8_t)(slots[i] >> (RETURN_BCI_SHIFT + 8)));
        VECTOR_PUSH(bytes, (uint8_t)(slots[i] >> RETURN_BCI_SHIFT));
    }
    return start;
}

static void unpack(const uint8_t *kinds, Slot *slots, unsigned count) {
    const uint8_t *addresses = kinds + (count + 1) / 2;
    for (unsigned i = 0; i < count; i++) {
        slots[i] = kinds[i / 2] >> (i % 2 * 4) & 15;
        if (!is_return_address(slots[i])) continue;
        slots[i] |= (Slot)read_u2(addresses) << RETURN_BCI_SHIFT;
        addresses += 2;
    }
}

TypeFlow *type_flow_build(const MethodBody *body) {
    Analysis analysis = {.body = body};
    analyze(&analysis);
    VECTOR(const Join *) joins = {.arena = &analysis.arena};
    for (unsigned bci = 0; bci < body->code_length; bci++)
        for (Join *join = analysis.joins[bci]; join && join != &unreached; join = join->next) VECTOR_PUSH(&joins, join);
    Bytes bytes = {.arena = &analysis.arena};
    VECTOR_RESIZE(&bytes, (uint32_t)(sizeof(TypeFlow) + joins.count * sizeof(PackedState)));
    PackedState *states = ARENA_NEW_ARRAY(&analysis.arena, PackedState, joins.count);
    for (uint32_t i = 0; i < joins.count; i++) {
        const Join *join = joins.items[i];
        if (!join->locals->offset) join->locals->offset = pack(&bytes, join->locals->slots, body->max_locals);
        states[i] = (PackedState){(uint16_t)join->bci, (uint16_t)join->depth, join->locals->offset,
                                  pack(&bytes, join->stack, join->depth)};
    }
    TypeFlow *flow = memcpy(memory_allocate(MEMORY_METASPACE, bytes.count), bytes.items, bytes.count);
    flow->count = joins.count;
    memcpy(flow->states, states, joins.count * sizeof *states);
    arena_free(&analysis.arena);
    return flow;
}

void type_flow_free(TypeFlow *flow) { memory_free(MEMORY_METASPACE, flow); }

TypeFlow *type_flow_cached(TypeFlow *_Atomic *cache, const MethodBody *body) {
    TypeFlow *known = atomic_load_explicit(cache, memory_order_acquire);
    if (known) return known;
    TypeFlow *built = type_flow_build(body);
    if (atomic_compare_exchange_strong(cache, &known, built)) return built;
    type_flow_free(built);
    return known;
}

static bool matches_frame(const State *state, const uint64_t *slots) {
    for (unsigned i = 0; i < state->count; i++) {
        Slot slot = state->slots[i];
        if (is_return_address(slot) && slots[i] != RETURN_ADDRESS_TAG + (slot >> RETURN_BCI_SHIFT)) return false;
    }
    return true;
}

// The last state at or before `bci`.
static unsigned find_state(const TypeFlow *flow, unsigned bci) {
    unsigned low = 0, high = flow->count;
    while (high - low > 1) {
        unsigned middle = (low + high) / 2;
        if (flow->states[middle].bci <= bci)
            low = middle;
        else
            high = middle;
    }
    return low;
}

unsigned type_flow_at(const TypeFlow *flow, const MethodBody *body, unsigned bci, const uint64_t *slots, Kind *kinds) {
    enum { SMALL_FRAME_SLOTS = 128 };
    _Alignas(State) uint8_t small[sizeof(State) + SMALL_FRAME_SLOTS * sizeof(Slot)];
    Arena arena = {.category = MEMORY_RUNTIME};
    State *state = body->max_locals + body->max_stack <= SMALL_FRAME_SLOTS ? (State *)small : state_for(&arena, body);

    unsigned last = find_state(flow, bci), start = flow->states[last].bci, first = last;
    while (first && flow->states[first - 1].bci == start) first--;
    bool found = false;
    for (const PackedState *packed = flow->states + first; packed <= flow->states + last; packed++) {
        state->count = (unsigned)body->max_locals + packed->depth;
        unpack((const uint8_t *)flow + packed->locals, state->slots, body->max_locals);
        unpack((const uint8_t *)flow + packed->stack, state->slots + body->max_locals, packed->depth);
        for (unsigned at = start; at < bci; at += bytecode_length(body->code, at)) execute(body, at, state);
        if (slots && first != last && !matches_frame(state, slots)) continue;
        // States that no longer differ in a return address are merged.
        for (unsigned i = 0; i < state->count; i++)
            kinds[i] = !found || kinds[i] == slot_kind(state->slots[i]) ? slot_kind(state->slots[i]) : KIND_NONE;
        found = true;
    }
    CHECK(found);
    unsigned count = state->count;
    arena_free(&arena);
    return count;
}

static uint64_t place_tag(unsigned bci) { return (uint64_t)(bci + 1) << TYPE_FLOW_MASK_SLOTS; }

// A recursion, and a virtual thread that parks in a loop, ask about the same places again and again.
bool type_flow_recall_references(const TypeFlow *flow, unsigned bci, uint64_t *mask) {
    for (unsigned i = 0; i < RECENT_MASKS; i++) {
        *mask = atomic_load_explicit(&flow->recent[i], memory_order_relaxed) ^ place_tag(bci);
        if (*mask >> TYPE_FLOW_MASK_SLOTS == 0) return true;
    }
    return false;
}

uint64_t type_flow_references(TypeFlow *flow, const MethodBody *body, unsigned bci) {
    Kind kinds[TYPE_FLOW_MASK_SLOTS];
    uint64_t mask = 0;
    for (unsigned slot = type_flow_at(flow, body, bci, NULL, kinds); slot--;)
        mask = mask << 1 | (kinds[slot] == KIND_REFERENCE);
    uint64_t newest = atomic_load_explicit(&flow->recent[0], memory_order_relaxed);
    atomic_store_explicit(&flow->recent[1], newest, memory_order_relaxed);
    atomic_store_explicit(&flow->recent[0], place_tag(bci) | mask, memory_order_relaxed);
    return mask;
}
