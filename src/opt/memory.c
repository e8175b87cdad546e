#include "opt/memory.h"

#include "classfile/class_file.h"
#include "opt/vm.h"

enum { MOST_STORES_PASSED = 24 };

// Blocks share one until they write.
typedef struct Memory {
    Block *owner;
    Node *rest; // the last write to the aliases that are not in `present`
    uint64_t present;
    Node *last[ALIAS_COUNT];
} Memory;

#define FOR_EACH_ALIAS(alias, aliases)             \
    for (uint64_t alias##_left = (aliases), alias; \
         alias##_left && (alias = (uint64_t)__builtin_ctzll(alias##_left), true); alias##_left &= alias##_left - 1)

Access field_access(Compilation *compilation, const Field *field) {
    Access access = {.offset = (int32_t)field->offset, .kind = field->kind, .field = field};
    access.flags = (uint8_t)vm_field_access_flags(compilation, field);
    if (access.flags & ACCESS_IMMUTABLE && !(field->access & ACC_STATIC)) return access;
    // A static final keeps one alias, although its class may finish initialising during the compilation.
    void **slot = hash_table_slot(&compilation->field_aliases, field);
    if (!*slot)
        *slot = (void *)(uintptr_t)(ALIAS_FIRST_FIELD +
                                    compilation->field_aliases.count % (ALIAS_COUNT - ALIAS_FIRST_FIELD));
    access.alias = (uint8_t)(uintptr_t)*slot;
    return access;
}

Access element_access(Kind element) {
    return (Access){.offset = (int32_t)array_base(element),
                    .kind = element == KIND_BOOLEAN ? KIND_BYTE : element,
                    .shift = object_model.element_shift[element],
                    .alias = array_alias(element)};
}

const Field *field_at(const Class *class, int64_t offset, bool is_static) {
    for (; class; class = is_static ? NULL : class->super)
        for (const Field *field = class->fields; field < class->fields + class->field_count; field++)
            if (field->offset == offset && (bool)(field->access & ACC_STATIC) == is_static) return field;
    return NULL;
}

Node *access_new(Graph *graph, Operation operation, Access access, Node *base, Node *index, Node *value) {
    Node *inputs[] = {base, index ? index : constant_int(graph, 0), value, NULL};
    unsigned count = operation == IR_LOAD ? 2 : operation == IR_COMPARE_EXCHANGE ? 4 : 3;
    Node *node =
        node_new(graph, operation, operation == IR_STORE ? KIND_VOID : kind_on_stack(access.kind), count, inputs);
    node->access = access;
    if (operation != IR_STORE) node->type = type_of_kind(access.kind);
    return node;
}

Node *emit_read(Emitter *emitter, Access access, Node *base, Node *index) {
    Node *load = access_new(emitter->graph, IR_LOAD, access, base, index, NULL);
    if (access.field) load->type = vm_field_type(emitter->compilation, access.field);
    return emit_node(emitter, load);
}

void emit_write(Emitter *emitter, Access access, Node *base, Node *index, Node *value) {
    emit_node(emitter, access_new(emitter->graph, IR_STORE, access, base, index, value));
}

Node *emit_metadata_read(Emitter *emitter, Node *base, size_t offset) {
    return emit_read(emitter, (Access){.offset = (int32_t)offset, .kind = KIND_INT, .flags = ACCESS_IMMUTABLE}, base,
                     NULL);
}

// The hash is read even of a known class, since it differs between runs.
Node *emit_secondary_entry(Emitter *emitter, Node *class, Node *super) {
    Node *super_hash = emit_metadata_read(emitter, super, offsetof(Class, hash));
    Node *multiplier = emit_metadata_read(emitter, class, offsetof(Class, secondary_multiplier));
    Node *mixed =
        emit_with_constant(emitter, IR_SHIFT_RIGHT_UNSIGNED,
                           EMIT(emitter, IR_MULTIPLY, KIND_INT, multiplier, super_hash), SECONDARY_HASH_SHIFT);
    Node *offset =
        EMIT(emitter, IR_AND, KIND_INT, mixed, emit_metadata_read(emitter, class, offsetof(Class, secondary_mask)));
    return EMIT(emitter, IR_ADD, KIND_INT, offset, emit_metadata_read(emitter, class, offsetof(Class, secondaries)));
}

void emit_fence(Emitter *emitter, Fence fence) {
    Node *node = node_new(emitter->graph, IR_FENCE, KIND_VOID, 0, NULL);
    node->fence = fence;
    emit_node(emitter, node);
}

static Node *last_write(const Memory *memory, uint64_t alias) {
    return memory->present & alias_bit((unsigned)alias) ? memory->last[alias] : memory->rest;
}

// Stands for whatever was written on the way to the start of the current block.
static Node *unknown_write(Emitter *emitter) {
    Node *write = ARENA_NEW(emitter->graph->arena, Node);
    write->operation = IR_PHI;
    write->serial = ++emitter->serial;
    return write;
}

static Memory *own_memory(Emitter *emitter, bool keeps_contents) {
    Memory *old = emitter->block->memory;
    if (old && old->owner == emitter->block) return old;
    Memory *memory = arena_allocate_uninitialized(emitter->graph->arena, sizeof *memory);
    memory->owner = emitter->block;
    memory->rest = keeps_contents ? old->rest : NULL;
    memory->present = keeps_contents ? old->present : 0;
    FOR_EACH_ALIAS(alias, memory->present) memory->last[alias] = old->last[alias];
    return emitter->block->memory = memory;
}

static void note_write(Emitter *emitter, uint64_t aliases, Node *write) {
    if (!aliases) return;
    Memory *memory = own_memory(emitter, aliases != ALL_ALIASES);
    if (aliases == ALL_ALIASES) {
        memory->rest = write;
        memory->present = 0;
    } else {
        memory->present |= aliases;
        FOR_EACH_ALIAS(alias, aliases) memory->last[alias] = write;
    }
}

void memory_start(Emitter *emitter) {
    emitter->block->memory = NULL;
    note_write(emitter, ALL_ALIASES, unknown_write(emitter));
}

void memory_enter(Emitter *emitter) {
    Block *block = emitter->block;
    const Memory *first = block->memory = block->predecessors.items[0]->memory;
    uint64_t differing = 0;
    FOR_EACH_IN(predecessor, block->predecessors) {
        const Memory *other = predecessor->memory;
        if (other == first) continue;
        if (other->rest != first->rest) differing = ALL_ALIASES;
        FOR_EACH_ALIAS(alias, (first->present | other->present) & ~differing)
        if (last_write(first, alias) != last_write(other, alias)) differing |= alias_bit((unsigned)alias);
    }
    if (differing) note_write(emitter, differing, unknown_write(emitter));
}

void memory_enter_loop(Emitter *emitter, uint64_t written_aliases) {
    emitter->block->memory = emitter->block->predecessors.items[0]->memory;
    note_write(emitter, written_aliases, unknown_write(emitter));
}

uint64_t aliases_written_by(const Node *node) {
    if (node_has(node, IS_ORDERING)) return ALL_ALIASES;
    if (node->operation == IR_CALL_LEAF) return node->written_aliases;
    if (node->operation != IR_STORE && node->operation != IR_VECTOR_STORE) return 0;
    return node->access.alias == ALIAS_UNKNOWN ? ALL_ALIASES : alias_bit(node->access.alias) & ALL_ALIASES;
}

void memory_summarize_loops(Graph *graph) {
    for (unsigned i = graph->loops.count; i--;) {
        Loop *loop = graph->loops.items[i];
        BlockList blocks = loop_blocks(graph, loop);
        FOR_EACH_IN(block, blocks)
        if (block->loop == loop) FOR_EACH_NODE(node, block) loop->written_aliases |= aliases_written_by(node);
        if (loop->parent) loop->parent->written_aliases |= loop->written_aliases;
    }
}

void memory_remember(Emitter *emitter, Access access, Node *base, Node *value) {
    Node *load = access_new(emitter->graph, IR_LOAD, access, base, NULL, NULL);
    load->replacement = emit_narrow(emitter, value, access.kind);
    load->block = emitter->block;
    emitter_add_value(emitter, load);
}

// A constructor may read a final field before it writes it, and the write need not dominate the later reads.
static void forget_earlier_read(Emitter *emitter, const Node *store) {
    Node *inputs[] = {store->inputs[0], store->inputs[1]};
    Node load = {.operation = IR_LOAD, .kind = kind_on_stack(store->access.kind), .access = store->access};
    load.inputs = inputs;
    load.input_count = COUNT_OF(inputs);
    emitter_forget_value(emitter, &load);
}

void memory_note(Emitter *emitter, Node *node) {
    if (node->operation == IR_STORE) {
        node->memory = last_write(emitter->block->memory, node->access.alias);
        if (node->access.alias == ALIAS_IMMUTABLE) {
            forget_earlier_read(emitter, node);
            memory_remember(emitter, node->access, node->inputs[0], node->inputs[2]);
        }
    }
    note_write(emitter, aliases_written_by(node), node);
}

static bool are_different_objects(const Node *first, const Node *second) {
    if (first == second) return false;
    if (first->operation == IR_OBJECT && second->operation == IR_OBJECT) return true;
    // A value that exists before an allocation is not its result. Constants have the serial 0.
    return (is_allocation(first) && second->serial < first->serial) ||
           (is_allocation(second) && first->serial < second->serial);
}

static Verdict overlap(const Node *store, const Node *access) {
    Access written = store->access, wanted = access->access;
    if (written.field != wanted.field || are_different_objects(store->inputs[0], access->inputs[0])) return NEVER;
    if (store->inputs[1] != access->inputs[1] ||
        (written.shift != wanted.shift && !is_constant_of(store->inputs[1], 0)))
        return SOMETIMES;
    int64_t distance = (int64_t)wanted.offset - written.offset;
    if (distance >= 1 << object_model.element_shift[written.kind] ||
        -distance >= 1 << object_model.element_shift[wanted.kind])
        return NEVER;
    return store->inputs[0] == access->inputs[0] && !distance && written.kind == wanted.kind ? ALWAYS : SOMETIMES;
}

// What the location holds, if that is known. Sets the access's `memory`.
static Node *known_contents(Emitter *emitter, Node *access) {
    Node *base = access->inputs[0], *write = last_write(emitter->block->memory, access->access.alias);
    for (unsigned passed = 0;; passed++, write = write->memory) {
        if (is_allocation(base) && write->serial < base->serial)
            return constant_of(emitter->graph, kind_on_stack(access->access.kind), 0);
        bool is_transparent = write->operation == IR_STORE && write->access.alias == access->access.alias;
        Verdict verdict = is_transparent && passed < MOST_STORES_PASSED ? overlap(write, access) : SOMETIMES;
        if (verdict == ALWAYS) return write->inputs[2];
        if (verdict == SOMETIMES) break;
    }
    access->memory = write;
    return NULL;
}

static void fold_constant_index(Emitter *emitter, Node *node) {
    Node *index = node->inputs[1];
    if (!is_constant(index) || index->bits < 0 || index->bits > INT32_MAX) return;
    int64_t offset = node->access.offset + (index->bits << node->access.shift);
    if (offset > INT32_MAX) return;
    node->access.offset = (int32_t)offset;
    node->inputs[1] = constant_int(emitter->graph, 0);
}

// Memory outside the heap shares the alias of byte arrays, since the base of a buffer may be either.
uint8_t raw_alias(Type base) {
    Kind element = base.always_null ? KIND_BYTE : type_is_array(base) ? base.class->element_kind : KIND_REFERENCE;
    return element == KIND_BYTE || (base.non_null && element != KIND_REFERENCE) ? array_alias(element) : ALIAS_UNKNOWN;
}

// Once the base and the offset are known, an unsafe access is an ordinary one.
static void identify_location(Emitter *emitter, Node *node) {
    Node *base = node->inputs[0];
    Type type = type_here(emitter, base);
    Access *access = &node->access;
    if (access->kind != KIND_REFERENCE) access->alias = raw_alias(type);
    if (!type.class || !type.non_null) return;
    uint8_t ordered = access->flags & ACCESS_ORDERED;
    if (class_is_array(type.class)) {
        if (type.class->element_kind == KIND_REFERENCE && access->kind == KIND_REFERENCE)
            access->alias = array_alias(KIND_REFERENCE);
    } else if (is_constant_of(node->inputs[1], 0)) {
        const Class *mirrored = base->operation == IR_OBJECT ? base->object->mirrored : NULL;
        const Field *field = field_at(mirrored ? mirrored : type.class, access->offset, mirrored);
        if (!field || field->kind != access->kind) return;
        *access = field_access(emitter->compilation, field);
        access->flags |= ordered;
    }
}

static Node *fold_load(Emitter *emitter, Node *load) {
    Node *base = load->inputs[0];
    Access access = load->access;
    load->memory = NULL;
    if (access.alias == ALIAS_UNKNOWN) load->memory = load; // equal to no other
    if (access.alias == ALIAS_UNKNOWN || access.flags & ACCESS_ORDERED) return NULL;
    if (is_constant_of(load->inputs[1], 0)) {
        if (!access.field && access.alias == ALIAS_IMMUTABLE &&
            access.offset == (int32_t)object_model.mirror_class_offset && base->kind == KIND_REFERENCE) {
            if (base->operation == IR_MIRROR_OF) return base->inputs[0];
            if (base->operation == IR_OBJECT && base->object->mirrored)
                return constant_class(emitter->graph, base->object->mirrored);
        }
        Node *constant = base->operation == IR_OBJECT ? vm_constant_load(emitter->compilation, base, access) : NULL;
        if (constant) return constant;
    }
    if (access.alias == ALIAS_IMMUTABLE) return NULL;
    Node *value = known_contents(emitter, load);
    return value ? emit_narrow(emitter, value, access.kind) : NULL;
}

Node *memory_fold(Emitter *emitter, Node *node) {
    fold_constant_index(emitter, node);
    if (node->access.alias == ALIAS_UNKNOWN && node->access.flags & ACCESS_UNSAFE) identify_location(emitter, node);
    if (node->operation == IR_LOAD) return fold_load(emitter, node);
    if (node->operation != IR_STORE) return NULL;
    Node *value = node->inputs[2];
    if (value->operation == IR_NARROW && value->narrow_kind == node->access.kind) node->inputs[2] = value->inputs[0];
    bool may_be_idle = is_constant_of(value, 0) && is_allocation(node->inputs[0]) &&
                       node->access.alias > ALIAS_UNKNOWN && !(node->access.flags & ACCESS_ORDERED);
    return may_be_idle && known_contents(emitter, node) == value ? node : NULL;
}
