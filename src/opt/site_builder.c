// An item of the hash tables is an index plus one.
#include "opt/site_builder.h"

#include "classfile/class_file.h"
#include "opt/locals.h"

SiteBuilder site_builder_make(Lir *lir) {
    SiteBuilder builder = {.lir = lir, .states = state_writer_make(lir->arena)};
    builder.sites.arena = builder.positions.arena = builder.stack_maps.arena = builder.objects.arena = lir->arena;
    builder.position_indices.arena = builder.stack_map_indices.arena = lir->arena;
    builder.landmarks.arena = builder.literals.arena = builder.literal_numbers.arena = lir->arena;
    builder.settled_references = bit_set_make(lir->arena, lir->settled.count);
    builder.settled_slots = bit_set_make(lir->arena, lir->slot_count);
    return builder;
}

uint32_t state_frames_size(const FrameState *state) {
    uint32_t size = 0;
    for (; state; state = state->caller) size += state->method->frame_size + (uint32_t)sizeof(void *);
    return size;
}

static uint16_t position_index(SiteBuilder *builder, Position position) {
    void *key;
    _Static_assert(sizeof key == sizeof position, "a position is its own key");
    memcpy(&key, &position, sizeof key);
    void **index = hash_table_slot(&builder->position_indices, key);
    if (!*index) {
        VECTOR_PUSH(&builder->positions, position);
        *index = (void *)(uintptr_t)builder->positions.count;
    }
    return (uint16_t)((uintptr_t)*index - 1);
}

static uint16_t position_of(SiteBuilder *builder, const FrameState *state) {
    if (!state) return NO_POSITION;
    return position_index(builder, (Position){to_low(state->method), state->bci, position_of(builder, state->caller)});
}

// There is a landmark where the inlined frame changes, and where a block starts.
void site_builder_add_landmark(SiteBuilder *builder, uint32_t offset, const LirBlock *block, const Node *node) {
    static const float LIKELY_FREQUENCY = 0.1f;
    if (offset > UINT16_MAX) return;
    bool is_likely = block->block->frequency >= LIKELY_FREQUENCY;
    const Origin *origin = is_likely && !node_has(node, IS_CONSTANT) ? node->origin : NULL, *last = builder->origin;
    if (!origin && (is_likely || !last)) return;
    if (origin && last && origin->caller == last->caller && block == builder->landmark_block) return;
    builder->origin = origin;
    builder->landmark_block = block;
    uint16_t position = NO_POSITION;
    if (origin)
        position = position_index(
            builder, (Position){to_low(origin->method), origin->bci, position_of(builder, origin->caller)});
    if (builder->landmarks.count && VECTOR_LAST(&builder->landmarks).offset == offset) builder->landmarks.count--;
    VECTOR_PUSH(&builder->landmarks, ((Landmark){(uint16_t)offset, position}));
}

static uint64_t literal_number(SiteBuilder *builder, const void *address) {
    void **number = hash_table_slot(&builder->literal_numbers, address);
    if (!*number) {
        VECTOR_PUSH(&builder->literals, to_low(address));
        *number = (void *)(uintptr_t)builder->literals.count;
    }
    return (uintptr_t)*number;
}

static uint64_t object_number(SiteBuilder *builder, Node *object) {
    for (uint32_t index = 0; index < builder->objects.count; index++)
        if (builder->objects.items[index] == object) return index;
    VECTOR_PUSH(&builder->objects, object);
    return builder->objects.count - 1;
}

static StateValue describe(SiteBuilder *builder, Node *node) {
    if (!node) return (StateValue){0};
    StateType type = node->kind == KIND_REFERENCE  ? STATE_REFERENCE
                     : kind_slots(node->kind) == 2 ? STATE_64_BITS
                                                   : STATE_32_BITS;
    switch (node->operation) {
    case IR_VIRTUAL: return (StateValue){PLACE_OBJECT, STATE_REFERENCE, object_number(builder, node)};
    case IR_CONSTANT:
        return (StateValue){PLACE_CONSTANT, type, type == STATE_32_BITS ? (uint32_t)node->bits : (uint64_t)node->bits};
    case IR_OBJECT:
        node->object->embedded = true;
        return (StateValue){PLACE_CONSTANT, type, literal_number(builder, node->object->slot)};
    default: break;
    }
    const Variable *variable = lir_variable(builder->lir, node);
    if (type == STATE_REFERENCE && variable->kind != KIND_REFERENCE) type = STATE_STORED_REFERENCE;
    if (variable->location != IN_MEMORY && variable->kind == KIND_VECTOR)
        return (StateValue){PLACE_SLOT, type,
                            saved_vector_slot(builder->lir, builder->instruction, variable->location)};
    if (variable->location != IN_MEMORY && !variable->is_settled)
        return (StateValue){variable->location < BANK_SIZE ? PLACE_GENERAL : PLACE_FLOATING, type,
                            variable->location % BANK_SIZE};
    CHECK(variable->needs_slot);
    return (StateValue){PLACE_SLOT, type, variable->slot};
}

static void write_node(SiteBuilder *builder, Node *node) {
    state_write_value(&builder->states, describe(builder, node));
}

static uint32_t write_bundle(SiteBuilder *builder, const Node *bundle, LirState *state) {
    if (state->record) return state->record - 1;
    StateWriter *writer = &builder->states;
    uint32_t parts[BUNDLE_PARTS], part_count = state->part_count;
    for (uint32_t index = 0; index < part_count; index++)
        parts[index] = write_bundle(builder, bundle->inputs[index], state->parts[index]);
    state_write_number(writer, bundle->bundle.shift);
    state_write_number(writer, bundle->bundle.parts);
    for (uint32_t index = 0; index < bundle->input_count; index++) {
        if (index < part_count)
            state_write_number(writer, parts[index]);
        else
            write_node(builder, bundle->inputs[index]);
    }
    uint32_t record = state_end_record(writer);
    if (state->is_fixed) state->record = record + 1;
    return record;
}

static uint32_t write_frame(SiteBuilder *builder, const FrameState *state) {
    StateWriter *writer = &builder->states;
    uint32_t caller = state->caller ? write_frame(builder, state->caller) : 0;
    uint32_t direct = direct_local_count(state->method->max_locals), width = locals_width(state->method->max_locals);
    const Node *bundle = direct < width ? state->values[direct] : NULL;
    StateValue rest = {.place = PLACE_BUNDLE};
    if (bundle) rest.payload = write_bundle(builder, bundle, lir_bundle(builder->lir, bundle)) + 1;
    state_write_number(writer, state->slot_count - width);
    if (state->method->access & ACC_SYNCHRONIZED) write_node(builder, state_locked(state));
    for (uint32_t slot = 0; slot < direct; slot++) write_node(builder, state->values[slot]);
    if (direct < width) state_write_value(writer, rest);
    for (uint32_t slot = width; slot < state->slot_count; slot++) write_node(builder, state->values[slot]);
    if (state->caller) state_write_number(writer, caller);
    return state_end_record(writer);
}

static uint32_t write_object(SiteBuilder *builder, const Node *node) {
    StateWriter *writer = &builder->states;
    const VirtualObject *object = node->virtual;
    state_write_number(writer, literal_number(builder, object->class));
    state_write_number(writer, object->length);
    state_write_number(writer, object->lock_count);
    state_write_number(writer, object->is_canonical);
    state_write_number(writer, node->input_count);
    for (uint32_t index = 0; index < node->input_count; index++) {
        state_write_number(writer, object->fields[index].offset);
        state_write_number(writer, object->fields[index].kind);
        write_node(builder, node->inputs[index]);
    }
    return state_end_record(writer);
}

static uint32_t write_state(SiteBuilder *builder, const RegisterFile *registers, const FrameState *state) {
    FOR_EACH_REGISTER(number, registers->occupied) { registers->holders[number]->location = (uint8_t)number; }
    builder->objects.count = 0;
    uint32_t frame = write_frame(builder, state);
    // Writing an object may find more.
    VECTOR(uint32_t) records = {.arena = builder->lir->arena};
    while (records.count < builder->objects.count)
        VECTOR_PUSH(&records, write_object(builder, builder->objects.items[records.count]));
    FOR_EACH_REGISTER(number, registers->occupied) { registers->holders[number]->location = IN_MEMORY; }

    state_write_number(&builder->states, frame);
    state_write_number(&builder->states, records.count);
    VECTOR_FOR_EACH (record, &records) {
        state_write_number(&builder->states, *record);
    }
    return state_end_record(&builder->states);
}

static Site *add_site(SiteBuilder *builder, uint32_t offset, const Instruction *instruction, const FrameState *state,
                      SiteKind kind) {
    CHECK(!builder->sites.count || VECTOR_LAST(&builder->sites).offset < offset);
    builder->instruction = instruction;
    VECTOR_PUSH(&builder->sites, (Site){.offset = offset,
                                        .state = write_state(builder, instruction->registers, state),
                                        .position = position_of(builder, state),
                                        .kind = kind});
    return &VECTOR_LAST(&builder->sites);
}

void site_builder_add_trap(SiteBuilder *builder, uint32_t offset, const Instruction *instruction, const Node *guard,
                           Lesson lesson) {
    CHECK(!guard->state->in_progress);
    Site *site = add_site(builder, offset, instruction, guard->state, SITE_TRAP);
    site->reason = guard->trap.reason;
    site->lesson = lesson;
}

void site_builder_add_raw_access(SiteBuilder *builder, uint32_t start, uint32_t end) {
    VECTOR_PUSH(&builder->sites, (Site){.offset = start + 1, .access_end = end, .kind = SITE_RAW_ACCESS});
}

static void mark_slot(SiteBuilder *builder, uint32_t map, uint32_t slot) {
    uint32_t word = map + 1 + slot / 32;
    if (word >= builder->stack_maps.count) VECTOR_RESIZE(&builder->stack_maps, word + 1);
    builder->stack_maps.items[word] |= UINT32_C(1) << slot % 32;
}

// Only those that differ from the last map's are looked at, and the dead first, since variables share slots.
static void mark_settled_slots(SiteBuilder *builder, const uint64_t *references) {
    const Lir *lir = builder->lir;
    uint64_t *marked = builder->settled_references.words;
    for (unsigned adds = 0; adds < 2; adds++)
        for (size_t word = 0; word < bit_set_word_count(lir->settled.count); word++) {
            uint64_t changed = (marked[word] ^ references[word]) & (adds ? references[word] : marked[word]);
            marked[word] ^= changed;
            for (; changed; changed &= changed - 1) {
                uint32_t slot = lir->settled.items[word * 64 + (size_t)__builtin_ctzll(changed)].variable->slot;
                (adds ? bit_set_add : bit_set_remove)(builder->settled_slots, slot);
            }
        }
    const uint64_t *slots = builder->settled_slots.words;
    size_t count = 2 * bit_set_word_count(builder->settled_slots.size);
    while (count && !(uint32_t)(slots[(count - 1) / 2] >> (count - 1) % 2 * 32)) count--;
    for (size_t index = 0; index < count; index++)
        VECTOR_PUSH(&builder->stack_maps, (uint32_t)(slots[index / 2] >> index % 2 * 32));
}

typedef struct NewStackMap {
    const uint32_t *all, *words;
    uint32_t size;
} NewStackMap;

static bool is_same_map(const void *item, const void *key) {
    const NewStackMap *map = key;
    return memcmp(map->all + (uintptr_t)item - 1, map->words, map->size) == 0;
}

// A variable that is in a register and in its slot is marked in both, or the collector would leave one stale.
static uint32_t write_stack_map(SiteBuilder *builder, const LirBlock *block, const Instruction *instruction) {
    uint32_t start = builder->stack_maps.count, register_marks = 0;
    VECTOR_PUSH(&builder->stack_maps, 0);
    if (instruction->settled_references) mark_settled_slots(builder, instruction->settled_references);
    for (uint32_t index = 0; index < instruction->spilled_reference_count; index++)
        mark_slot(builder, start, instruction->spilled_references[index]->slot);
    const RegisterFile *registers = instruction->registers;
    FOR_EACH_REGISTER(number, registers->occupied) {
        const Variable *variable = registers->holders[number];
        if (variable->kind != KIND_REFERENCE) continue;
        register_marks |= register_bit(number);
        if (!variable->constant && (!(registers->dirty & register_bit(number)) || spill_is_stored_in(variable, block)))
            mark_slot(builder, start, variable->slot);
    }
    uint32_t *words = builder->stack_maps.items + start, count = builder->stack_maps.count - start;
    words[0] = register_marks | (count - 1) << STACK_MAP_COUNT_SHIFT;

    NewStackMap map = {builder->stack_maps.items, words, count * (uint32_t)sizeof *words};
    uint32_t hash = hash_bytes(words, map.size);
    void *equal = hash_table_find(&builder->stack_map_indices, hash, is_same_map, &map);
    if (equal) {
        builder->stack_maps.count = start;
        return (uint32_t)((uintptr_t)equal - 1);
    }
    hash_table_insert(&builder->stack_map_indices, hash, (void *)((uintptr_t)start + 1));
    return start;
}

void site_builder_add_return_point(SiteBuilder *builder, uint32_t offset, const LirBlock *block,
                                   const Instruction *instruction) {
    const FrameState *state = instruction->node->state;
    Site *site = add_site(builder, offset, instruction, state, state->in_progress ? SITE_AFTER_CALL : SITE_REEXECUTE);
    site->stack_map = write_stack_map(builder, block, instruction);
}

bool site_builder_finish(const SiteBuilder *builder, CompiledMethod *compiled) {
    compiled->data.sites = builder->sites.items;
    compiled->data.site_count = builder->sites.count;
    compiled->data.positions = builder->positions.items;
    compiled->position_count = builder->positions.count;
    compiled->data.landmarks = builder->landmarks.items;
    compiled->data.landmark_count = builder->landmarks.count;
    compiled->data.literals = builder->literals.items;
    compiled->literal_count = builder->literals.count;
    compiled->data.stack_maps = builder->stack_maps.items;
    compiled->stack_map_words = builder->stack_maps.count;
    compiled->data.states = builder->states.bytes.items;
    compiled->state_bytes = builder->states.bytes.count;
    return builder->positions.count < NO_POSITION;
}
