// What each bytecode means.
#include "opt/parser.h"

static Kind result_kind(Opcode opcode) { return kind_from_slot_letter(opcode_info[opcode].pushed[0]); }

// Arithmetic, by the first opcode of a run that differs only in kind.
static const struct {
    Opcode first;
    Operation operation;
} ARITHMETIC[] = {
    {OP_IADD, IR_ADD},        {OP_ISUB, IR_SUBTRACT},    {OP_IMUL, IR_MULTIPLY},
    {OP_IDIV, IR_DIVIDE},     {OP_IREM, IR_REMAINDER},   {OP_INEG, IR_NEGATE},
    {OP_ISHL, IR_SHIFT_LEFT}, {OP_ISHR, IR_SHIFT_RIGHT}, {OP_IUSHR, IR_SHIFT_RIGHT_UNSIGNED},
    {OP_IAND, IR_AND},        {OP_IOR, IR_OR},           {OP_IXOR, IR_XOR},
};

static void parse_arithmetic(Parser *parser, Opcode opcode) {
    unsigned row = COUNT_OF(ARITHMETIC) - 1;
    while (ARITHMETIC[row].first > opcode) row--;
    Operation operation = ARITHMETIC[row].operation;
    Node *right = pop(parser);
    if (operation == IR_NEGATE) return push(parser, EMIT(parser->emitter, operation, right->kind, right));
    Node *left = pop(parser);
    if (opcode_has(opcode, OPCODE_THROWS))
        check(parser, is_not_zero(parser, right), TRAP_DIVISION_BY_ZERO, RUNTIME_THROW_DIVISION_BY_ZERO, 0, NULL);
    push(parser, EMIT(parser->emitter, operation, left->kind, left, right));
}

static void parse_comparison(Parser *parser, Opcode opcode) {
    Node *right = pop(parser), *left = pop(parser);
    Node *node = node_new(parser->graph, IR_COMPARE, KIND_INT, NODE_LIST(left, right));
    node->bits = opcode == OP_FCMPG || opcode == OP_DCMPG ? 1 : -1;
    push(parser, emit_node(parser->emitter, node));
}

static void parse_shuffle(Parser *parser, const OpcodeInfo *info) {
    Node *popped[4];
    parser->top -= info->pops;
    memcpy(popped, parser->slots + parser->top, info->pops * sizeof(Node *));
    for (unsigned i = 0; i < info->pushes; i++) parser->slots[parser->top++] = popped[info->pushed[i] - '0'];
}

static void store_local(Parser *parser, unsigned local, Node *value) {
    set_local(parser, local, value);
    if (kind_slots(value->kind) == 2) set_local(parser, local + 1, NULL);
}

static void parse_constant(Parser *parser) {
    const ClassFile *file = parser->method->holder->file;
    unsigned index = bytecode_constant(parser->code, parser->bci);
    ConstantTag tag = constant_tag(file, index);
    Kind kind = kind_on_stack(constant_kind(file, index));
    if (tag >= CONSTANT_INTEGER && tag <= CONSTANT_DOUBLE) {
        uint64_t bits = kind_slots(kind) == 2 ? constant_bits64(file, index) : constant_bits32(file, index);
        return push(parser, constant_of(parser->graph, kind, (int64_t)bits));
    }
    Resolution resolution;
    if (!resolve(parser, tag == CONSTANT_CLASS ? LINK_CLASS : LINK_CONSTANT, &resolution)) return;
    push(parser, tag == CONSTANT_CLASS ? vm_mirror(parser->compilation, resolution.target)
                 : kind == KIND_REFERENCE
                     ? vm_constant_in(parser->compilation, resolution.target,
                                      tag == CONSTANT_STRING && !(parser->method->holder->flags & CLASS_GENERATED))
                     : constant_of(parser->graph, kind, ((const Value *)resolution.target)->as_long));
}

static void check_index(Parser *parser, Node *array, Node *index) {
    check_not_null(parser, array);
    Node *length = emit_length(parser, array);
    check(parser, (Test){WHEN_BELOW, index, length}, TRAP_RANGE_CHECK, RUNTIME_THROW_INDEX, NODE_LIST(index, length));
}

static void parse_array_load(Parser *parser, Kind element) {
    Node *index = pop(parser), *array = pop(parser);
    check_index(parser, array, index);
    push(parser, emit_read(parser->emitter, element_access(element), array, index));
}

// bastore keeps one bit if the array is of booleans.
static Node *byte_to_store(Parser *parser, Node *array, Node *value) {
    Emitter *emitter = parser->emitter;
    Node *bit = emit_narrow(emitter, value, KIND_BOOLEAN);
    if (bit == value) return value;
    Test is_boolean = has_class(parser, array, vm_primitive_array_class(parser->compilation, KIND_BOOLEAN));
    if (decide(emitter, &is_boolean) != SOMETIMES || has_trapped(parser, TRAP_TYPE_SPECULATION))
        return emit_select(emitter, is_boolean, bit, value);
    guard(parser, has_class(parser, array, vm_primitive_array_class(parser->compilation, KIND_BYTE)),
          TRAP_TYPE_SPECULATION);
    return value;
}

static void parse_array_store(Parser *parser, Kind element) {
    Node *value = pop(parser), *index = pop(parser), *array = pop(parser);
    check_index(parser, array, index);
    if (element == KIND_BYTE) value = byte_to_store(parser, array, value);
    if (element == KIND_REFERENCE) {
        check_array_store(parser, array, value);
        offer_checkpoint(parser);
    }
    emit_write(parser->emitter, element_access(element), array, index, value);
}

// Its back edge is still to come. Any other block with one predecessor follows a branch.
static bool is_open_header(const Block *block) {
    return block->predecessors.count == 1 && block->predecessors.items[0]->last->operation == IR_JUMP;
}

static bool passes_on(const Node *node, const Node *object) {
    for (unsigned i = node->operation == IR_LOAD || node->operation == IR_STORE; i < node->input_count; i++)
        if (node_resolved(node->inputs[i]) == object) return true;
    return false;
}

// Whether the object was made shortly before, and no other thread can have seen it. An access to it then orders
// nothing. The arguments of its constructor come between, so this walks back along every way to the allocation.
static bool is_private(const Parser *parser, const Node *object) {
    enum { MOST_NODES_SINCE = 256, MOST_BLOCKS_SINCE = 48 };
    if (object->operation != IR_NEW_INSTANCE) return false;
    const Block *blocks[MOST_BLOCKS_SINCE] = {parser->emitter->block};
    unsigned count = 1, passed = 0;
    for (unsigned next = 0; next < count; next++) {
        const Block *block = blocks[next];
        const Node *node = block->last;
        for (; node && node != object; node = node->previous)
            if (++passed > MOST_NODES_SINCE || passes_on(node, object)) return false;
        if (node) continue;
        if (!block->predecessors.count || is_open_header(block)) return false;
        FOR_EACH_IN(predecessor, block->predecessors) {
            unsigned known = 0;
            while (known < count && blocks[known] != predecessor) known++;
            if (known == MOST_BLOCKS_SINCE) return false;
            if (known == count) blocks[count++] = predecessor;
        }
    }
    return true;
}

static void parse_field_access(Parser *parser, LinkUse use) {
    Emitter *emitter = parser->emitter;
    Resolution resolution;
    if (!resolve(parser, use, &resolution)) return;
    const Field *field = resolution.target;
    Node *value = use & (LINK_PUT_FIELD | LINK_PUT_STATIC) ? pop(parser) : NULL, *base;
    if (field->access & ACC_STATIC) {
        check_initialized(parser, field->holder);
        base = vm_mirror(parser->compilation, field->holder);
    } else {
        check_not_null(parser, base = pop(parser));
    }
    Access access = field_access(parser->compilation, field);
    bool is_volatile = field->access & ACC_VOLATILE && (value == base || !is_private(parser, base));
    if (!value) {
        push(parser, emit_read(emitter, access, base, NULL));
        if (is_volatile) emit_fence(emitter, FENCE_ACQUIRE);
        return;
    }
    if (field->kind == KIND_REFERENCE) offer_checkpoint(parser);
    if (field->kind == KIND_BOOLEAN) value = emit_narrow(emitter, value, KIND_BOOLEAN);
    if (is_volatile) emit_fence(emitter, FENCE_RELEASE);
    emit_write(emitter, access, base, NULL, value);
    if (is_volatile) emit_fence(emitter, FENCE_AFTER_VOLATILE);
}

Node *emit_allocation(Parser *parser, Node *class, Node *length) {
    Node *node = node_new(parser->graph, length ? IR_NEW_ARRAY : IR_NEW_INSTANCE, KIND_REFERENCE, length ? 2 : 1,
                          (Node *[]){class, length});
    node->state = state_before(parser);
    float *hottest = &parser->compilation->allocation_frequency;
    *hottest = MAXIMUM(*hottest, parser->emitter->block->frequency);
    return emit_node(parser->emitter, node);
}

static void parse_new(Parser *parser) {
    Resolution resolution;
    if (!resolve(parser, LINK_NEW, &resolution)) return;
    check_initialized(parser, resolution.target);
    push(parser, emit_allocation(parser, constant_class(parser->graph, resolution.target), NULL));
}

static void allocate_array(Parser *parser, Class *class) {
    if (!class) return deoptimize(parser, TRAP_UNRESOLVED);
    Node *address = constant_class(parser->graph, class), *length = pop(parser);
    if (!has_trapped(parser, TRAP_EXCEPTION)) return push(parser, emit_allocation(parser, address, length));
    Node *array = emit_runtime_call(parser, RUNTIME_NEW_ARRAY, KIND_REFERENCE, NODE_LIST(address, length));
    array->type = type_exactly(class);
    push(parser, array);
}

// Whether the lengths ask for a few arrays, and a known number. None but the last is 0, so all of them get checked.
static bool is_small_nest(Node *const *lengths, unsigned dimensions) {
    enum { MOST_INNERMOST_ARRAYS = 8, MOST_DIMENSIONS = 4 };
    int64_t arrays = 1;
    for (unsigned i = 0; i + 1 < dimensions; i++)
        if (!is_constant(lengths[i]) || lengths[i]->bits < 1 || (arrays *= lengths[i]->bits) > MOST_INNERMOST_ARRAYS)
            return false;
    return dimensions <= MOST_DIMENSIONS;
}

// Nothing else sees the arrays yet, so each allocation may run the whole instruction again.
static Node *allocate_nest(Parser *parser, Class *class, Node *const *lengths, unsigned dimensions) {
    Node *array = emit_allocation(parser, constant_class(parser->graph, class), lengths[0]);
    for (int32_t index = 0; dimensions > 1 && index < lengths[0]->bits; index++) {
        Node *inner = allocate_nest(parser, class->component, lengths + 1, dimensions - 1);
        emit_write(parser->emitter, element_access(KIND_REFERENCE), array, constant_int(parser->graph, index), inner);
    }
    return array;
}

static void parse_multi_array(Parser *parser) {
    Resolution resolution;
    if (!resolve(parser, LINK_CLASS, &resolution)) return;
    unsigned dimensions = parser->code[parser->bci + 3];
    Node **inputs = ARENA_NEW_ARRAY(parser->graph->arena, Node *, dimensions + 1);
    inputs[0] = constant_class(parser->graph, resolution.target);
    for (unsigned i = dimensions; i; i--) inputs[i] = pop(parser);
    if (!has_trapped(parser, TRAP_EXCEPTION) && is_small_nest(inputs + 1, dimensions))
        return push(parser, allocate_nest(parser, resolution.target, inputs + 1, dimensions));
    Node *array = emit_runtime_call(parser, RUNTIME_NEW_MULTI_ARRAY, KIND_REFERENCE, dimensions + 1, inputs);
    array->type = type_exactly(resolution.target);
    push(parser, array);
}

static void parse_type_test(Parser *parser, bool is_cast) {
    Node *object = pop(parser);
    Resolution resolution = vm_resolution(parser->compilation, parser->method, parser->bci, LINK_CLASS);
    if (!resolution.ready) { // null passes without resolving the class
        Block *is_null = emit_fork(parser->emitter, is_not_null(parser, object), UNLIKELY_PROBABILITY);
        deoptimize(parser, TRAP_UNRESOLVED);
        parser->emitter->block = is_null;
        return push(parser, is_cast ? constant_null(parser->graph) : constant_int(parser->graph, 0));
    }
    Node *class = constant_class(parser->graph, resolution.target);
    if (is_cast) {
        check_cast(parser, object, class, true);
        return push(parser, object);
    }
    Join results = {0};
    test_instance(parser, object, class, true, &results);
    push_joined(parser, &results, KIND_INT);
}

static void parse_monitor(Parser *parser, Operation operation) {
    Node *object = pop(parser);
    check_not_null(parser, object);
    Node *node = node_new(parser->graph, operation, KIND_VOID, 1, &object);
    parser->compilation->lock_count += operation == IR_LOCK;
    node->state = operation == IR_LOCK ? state_in_progress(parser) : state_before(parser);
    emit_node(parser->emitter, node);
}

void parse_instruction(Parser *parser) {
    Emitter *emitter = parser->emitter;
    Graph *graph = parser->graph;
    const uint8_t *code = parser->code;
    unsigned bci = parser->bci;
    Opcode opcode = bytecode_opcode(code, bci);
    Resolution resolution;
    Node *value;
    switch ((int)opcode) {
    case OP_NOP: return;
    case OP_ACONST_NULL: return push(parser, constant_null(graph));
    case OP_ICONST_M1 ... OP_ICONST_5: return push(parser, constant_int(graph, (int)opcode - OP_ICONST_0));
    case OP_LCONST_0 ... OP_LCONST_1: return push(parser, constant_long(graph, opcode - OP_LCONST_0));
    case OP_FCONST_0 ... OP_FCONST_2: return push(parser, constant_floating(graph, KIND_FLOAT, opcode - OP_FCONST_0));
    case OP_DCONST_0 ... OP_DCONST_1: return push(parser, constant_floating(graph, KIND_DOUBLE, opcode - OP_DCONST_0));
    case OP_BIPUSH: return push(parser, constant_int(graph, (int8_t)code[bci + 1]));
    case OP_SIPUSH: return push(parser, constant_int(graph, (int16_t)read_u2(code + bci + 1)));
    case OP_LDC ... OP_LDC2_W: return parse_constant(parser);
    case OP_ILOAD ... OP_ALOAD_3: return push(parser, get_local(parser, bytecode_local(code, bci)));
    case OP_IALOAD ... OP_SALOAD: return parse_array_load(parser, opcode_element_kind(opcode));
    case OP_ISTORE ... OP_ASTORE_3: return store_local(parser, bytecode_local(code, bci), pop(parser));
    case OP_IASTORE ... OP_SASTORE: return parse_array_store(parser, opcode_element_kind(opcode));
    case OP_POP ... OP_SWAP: return parse_shuffle(parser, &opcode_info[opcode]);
    case OP_IADD ... OP_LXOR: return parse_arithmetic(parser, opcode);
    case OP_IINC:
        value = get_local(parser, bytecode_local(code, bci));
        return store_local(parser, bytecode_local(code, bci),
                           emit_with_constant(emitter, IR_ADD, value, bytecode_increment(code, bci)));
    case OP_I2L ... OP_D2F:
        value = pop(parser);
        return push(parser, EMIT(emitter, IR_CONVERT, result_kind(opcode), value));
    case OP_I2B: return push(parser, emit_narrow(emitter, pop(parser), KIND_BYTE));
    case OP_I2C: return push(parser, emit_narrow(emitter, pop(parser), KIND_CHAR));
    case OP_I2S: return push(parser, emit_narrow(emitter, pop(parser), KIND_SHORT));
    case OP_LCMP ... OP_DCMPG: return parse_comparison(parser, opcode);
    case OP_IFEQ ... OP_IF_ACMPNE:
    case OP_IFNULL:
    case OP_IFNONNULL: return parse_branch(parser);
    case OP_GOTO:
    case OP_GOTO_W: return go_to(parser, branch_target(code, bci));
    case OP_TABLESWITCH:
    case OP_LOOKUPSWITCH: return parse_switch(parser);
    case OP_IRETURN ... OP_ARETURN:
        return parse_return(parser, emit_narrow(emitter, pop(parser), parser->method->result_kind));
    case OP_RETURN: return parse_return(parser, NULL);
    case OP_GETSTATIC: return parse_field_access(parser, LINK_GET_STATIC);
    case OP_PUTSTATIC: return parse_field_access(parser, LINK_PUT_STATIC);
    case OP_GETFIELD: return parse_field_access(parser, LINK_GET_FIELD);
    case OP_PUTFIELD: return parse_field_access(parser, LINK_PUT_FIELD);
    case OP_INVOKEVIRTUAL ... OP_INVOKEDYNAMIC: return parse_invoke(parser);
    case OP_NEW: return parse_new(parser);
    case OP_NEWARRAY: return allocate_array(parser, vm_primitive_array_class(parser->compilation, code[bci + 1]));
    case OP_ANEWARRAY:
        if (resolve(parser, LINK_CLASS, &resolution))
            allocate_array(parser, vm_array_class(parser->compilation, resolution.target));
        return;
    case OP_MULTIANEWARRAY: return parse_multi_array(parser);
    case OP_ARRAYLENGTH: check_not_null(parser, value = pop(parser)); return push(parser, emit_length(parser, value));
    case OP_ATHROW: return parse_throw(parser, pop(parser));
    case OP_CHECKCAST:
    case OP_INSTANCEOF: return parse_type_test(parser, opcode == OP_CHECKCAST);
    case OP_MONITORENTER: return parse_monitor(parser, IR_LOCK);
    case OP_MONITOREXIT: return parse_monitor(parser, IR_UNLOCK);
    default: UNREACHABLE();
    }
}
