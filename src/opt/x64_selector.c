// What selection knows of nodes, and how it makes instructions, their sources and their addresses.
#include "opt/x64_selector.h"

static const bool IS_PURE_OPCODE[] = {
#define X(name, pure) pure,
    MACHINE_OPCODES(X)
#undef X
};

// Facts about nodes.

bool has_effect(const Node *node) {
    return !node_has(node, IS_PURE | IS_REMOVABLE) ||
           (node->operation == IR_LOAD && (node->access.flags & ACCESS_ORDERED));
}

static void count_state_use(Selector *selector, Node *value, uint32_t mark) {
    if (!value || value->mark == mark) return;
    value->mark = mark;
    selector->facts[value->id].use_count += 2;
    if (!is_state_part(value)) return;
    for (uint32_t index = 0; index < value->input_count; index++) count_state_use(selector, value->inputs[index], mark);
}

void gather_facts(Selector *selector) {
    Graph *graph = selector->lir->graph;
    uint32_t epoch = 0, mark = graph_new_mark(graph);
    FOR_EACH_BLOCK(block, graph) {
        FOR_EACH_NODE(node, block) {
            selector->facts[node->id].epoch = epoch;
            epoch += has_effect(node) || node_has(node, IS_SAFEPOINT);
            for (uint32_t index = 0; index < node->input_count; index++)
                selector->facts[node->inputs[index]->id].use_count++;
            for (FrameState *state = node->state; state && state->mark != mark; state = state->caller) {
                state->mark = mark;
                for (uint32_t slot = 0; slot <= state->slot_count; slot++)
                    count_state_use(selector, state->values[slot], mark);
            }
        }
    }
}

bool is_private(const Selector *selector, const Node *node, Operation operation) {
    return node->operation == operation && node->block == selector->node->block &&
           selector->facts[node->id].use_count == 1;
}

static bool is_raw_access(const Node *access) {
    return (access->access.flags & ACCESS_UNSAFE) && access->access.kind != KIND_REFERENCE &&
           !access->inputs[0]->type.non_null;
}

bool is_private_load(const Selector *selector, const Node *node) {
    return is_private(selector, node, IR_LOAD) && !is_raw_access(node) &&
           selector->facts[node->id].epoch == selector->facts[selector->node->id].epoch;
}

bool is_memory_operand(const Selector *selector, const Node *node) {
    return is_private_load(selector, node) && node->access.kind == node->kind &&
           (node->kind != KIND_REFERENCE || !(object_model.narrow_references || barrier_layout.is_concurrent));
}

bool is_immediate(const Node *node) {
    return node->operation == IR_CLASS || node->operation == IR_METHOD ||
           (node->operation == IR_CONSTANT && !kind_is_floating(node->kind) && node->bits == (int32_t)node->bits);
}

bool is_small_constant(const Node *node) { return node->operation == IR_CONSTANT && is_immediate(node); }

Immediate immediate_of(const Node *node) {
    if (node->operation == IR_CLASS) return immediate_address(node->class, RELOCATION_CLASS);
    if (node->operation == IR_METHOD) return immediate_address(node->method, RELOCATION_METHOD);
    return immediate((int32_t)node->bits);
}

// Making instructions.

MachineInstruction *begin_with_uses(Selector *selector, MachineOpcode opcode, size_t use_count) {
    MachineInstruction *instruction =
        arena_allocate(selector->lir->arena, sizeof(MachineInstruction) + use_count * sizeof(Use));
    instruction->base.node = selector->node;
    instruction->base.uses = (Use *)(instruction + 1);
    instruction->base.result_register = IN_MEMORY;
    instruction->base.flags = IS_PURE_OPCODE[opcode] ? INSTRUCTION_PURE : 0;
    instruction->opcode = opcode;
    return instruction;
}

MachineInstruction *begin_instruction(Selector *selector, MachineOpcode opcode, Width width, unsigned variant) {
    MachineInstruction *instruction = begin_with_uses(selector, opcode, MAXIMUM_PLAIN_USES);
    instruction->width = width;
    instruction->variant = (uint16_t)variant;
    return instruction;
}

Variable *finish_with_result(Selector *selector, MachineInstruction *instruction, Variable *result) {
    instruction->base.result = result;
    lir_insert(selector->block, &instruction->base, selector->following);
    return result;
}

Variable *new_variable(Selector *selector, Kind kind) { return lir_new_variable(selector->lir, kind); }

void finish_node(Selector *selector, MachineInstruction *instruction) {
    const Node *node = selector->node;
    finish_with_result(selector, instruction, node->kind == KIND_VOID ? NULL : lir_variable(selector->lir, node));
}

void fix_result(MachineInstruction *instruction, Register number) {
    instruction->base.result_register = number;
    instruction->base.clobbers |= register_bit(number);
}

void keep_state(Selector *selector, MachineInstruction *instruction) {
    instruction->base.states[0] = lir_state(selector->lir, selector->node->state);
    if (node_has(selector->node, IS_SAFEPOINT)) instruction->base.flags |= INSTRUCTION_SAFEPOINT;
}

int8_t add_use(MachineInstruction *instruction, Variable *variable, unsigned how) {
    UseKind kind = how & KIND_MASK;
    // An address of metadata cannot be read from memory, for it needs a relocation.
    if (kind == USE_OPERAND && variable->constant && variable->kind == KIND_INT) kind = USE_REGISTER;
    instruction->base.uses[instruction->base.use_count] = (Use){variable, 0, kind, how & LATE, how & TIED, IN_MEMORY};
    return (int8_t)instruction->base.use_count++;
}

void push_source(MachineInstruction *instruction, Source source) {
    instruction->sources[instruction->source_count++] = source;
}

void push_variable(MachineInstruction *instruction, Variable *variable, unsigned how) {
    push_source(instruction, (Source){.form = SOURCE_USE, .base = add_use(instruction, variable, how)});
}

MachineInstruction *begin_unary(Selector *selector, MachineOpcode opcode, Width width, unsigned variant,
                                Variable *source, unsigned how) {
    MachineInstruction *instruction = begin_instruction(selector, opcode, width, variant);
    push_variable(instruction, source, how);
    return instruction;
}

void push_immediate(MachineInstruction *instruction, Immediate value) {
    push_source(instruction, (Source){.form = SOURCE_IMMEDIATE, .value = value});
}

bool stays_narrow(const Selector *selector, const Node *node) {
    return bit_set_contains(selector->lir->stays_narrow, node->id);
}
bool can_scale_references(void) { return object_model.reference_shift <= 3; }

Variable *variable_of(Selector *selector, const Node *node) {
    Variable *variable = lir_variable(selector->lir, node);
    if (!stays_narrow(selector, node)) return variable;
    MachineInstruction *instruction = begin_instruction(selector, MACHINE_DECODE, BITS_64, 0);
    push_variable(instruction, variable, USE_REGISTER);
    return finish_with_result(selector, instruction, new_variable(selector, KIND_REFERENCE));
}

Source fixed_address(int base, Immediate displacement) {
    return (Source){SOURCE_ADDRESS, (int8_t)base, NO_USE, 0, displacement};
}

Source address_in(MachineInstruction *instruction, Variable *base, int32_t offset) {
    return fixed_address(add_use(instruction, base, USE_REGISTER), immediate(offset));
}

Variable *class_form(Selector *selector, Variable **form) {
    if (!*form) *form = new_variable(selector, KIND_INT);
    return *form;
}

static bool add_to_displacement(Source *address, int64_t bytes) {
    int64_t sum = address->value.value + bytes;
    if (sum != (int32_t)sum) return false;
    address->value.value = (int32_t)sum;
    return true;
}

void shift_class_index(Selector *selector, const Node *class_of, Variable *offset) {
    Variable *index = class_form(selector, &selector->facts[class_of->id].class_index);
    MachineInstruction *instruction = begin_unary(selector, MACHINE_SHIFT, BITS_32, X64_SHL, index, USE_OPERAND | TIED);
    push_immediate(instruction, immediate(CLASS_ALIGNMENT_SHIFT));
    finish_with_result(selector, instruction, offset);
}

// A use that is rarer than the load of the class does its own shift.
static Variable *class_offset_here(Selector *selector, const Node *class_of) {
    if (selector->block->block->frequency < class_of->block->frequency / 2) {
        Variable *offset = new_variable(selector, KIND_INT);
        shift_class_index(selector, class_of, offset);
        return offset;
    }
    return object_model.class_space_base ? class_form(selector, &selector->facts[class_of->id].class_offset)
                                         : variable_of(selector, class_of);
}

Source base_address(Selector *selector, MachineInstruction *instruction, const Node *base, int32_t offset,
                    unsigned how) {
    Source address = fixed_address(NO_USE, immediate(offset));
    if (is_immediate(base)) {
        address.value.value += immediate_of(base).value;
        address.value.relocation = immediate_of(base).relocation;
        if (is_small_constant(base) && base->bits) address.value.relocation = RELOCATION_METADATA;
    } else if (base->operation == IR_CLASS_OF) {
        address.base = add_use(instruction, class_offset_here(selector, base), how);
        address.value.value += (int32_t)object_model.class_space_base;
        if (object_model.class_space_base) address.value.relocation = RELOCATION_CLASS_SPACE;
    } else {
        address.base = add_use(instruction, variable_of(selector, base), how);
    }
    return address;
}

Source field_address(Selector *selector, MachineInstruction *instruction, const Node *base, int32_t offset,
                     unsigned how) {
    if (!stays_narrow(selector, base) || !can_scale_references())
        return base_address(selector, instruction, base, offset, how);
    return (Source){SOURCE_ADDRESS, NO_USE, add_use(instruction, lir_variable(selector->lir, base), how),
                    object_model.reference_shift, immediate(offset)};
}

static Source access_address(Selector *selector, MachineInstruction *instruction, const Node *access, unsigned late) {
    const Node *index = access->inputs[1];
    unsigned how = USE_REGISTER | late, scale = access->access.shift;
    if (is_constant_of(index, 0))
        return field_address(selector, instruction, access->inputs[0], access->access.offset, how);
    Source address = base_address(selector, instruction, access->inputs[0], access->access.offset, how);
    // An int may be taken apart only if the rest is not negative either.
    if (index->operation == IR_ADD && index->block == access->block && is_small_constant(index->inputs[1]) &&
        (index->kind == KIND_LONG || index->inputs[0]->type.minimum >= 0) &&
        selector->facts[index->id].use_count == 1 && add_to_displacement(&address, index->inputs[1]->bits << scale))
        index = index->inputs[0];
    if (index->operation == IR_SHIFT_LEFT && index->kind == KIND_LONG && index->block == access->block &&
        is_small_constant(index->inputs[1]) && (index->inputs[1]->bits & 63) + scale <= 3) {
        scale += index->inputs[1]->bits & 63;
        index = index->inputs[0];
    }
    CHECK(scale <= 3);
    int8_t use = add_use(instruction, variable_of(selector, index), how);
    *(address.base == NO_USE && scale == 0 ? &address.base : &address.index) = use;
    address.scale = (uint8_t)scale;
    return address;
}

void push_access(Selector *selector, MachineInstruction *instruction, const Node *access, unsigned late) {
    push_source(instruction, access_address(selector, instruction, access, late));
    if (is_raw_access(access)) instruction->base.flags |= INSTRUCTION_RAW_ACCESS;
}

void push_node(Selector *selector, MachineInstruction *instruction, const Node *node, unsigned how) {
    if ((how & OR_IMMEDIATE) && is_immediate(node))
        push_immediate(instruction, immediate_of(node));
    else if ((how & OR_LOAD) && is_memory_operand(selector, node))
        push_access(selector, instruction, node, LATE);
    else
        push_variable(instruction, variable_of(selector, node), how);
}

void select_unary(Selector *selector, MachineOpcode opcode, Width width, unsigned variant, unsigned how) {
    MachineInstruction *instruction = begin_instruction(selector, opcode, width, variant);
    push_node(selector, instruction, selector->node->inputs[0], how);
    finish_node(selector, instruction);
}
