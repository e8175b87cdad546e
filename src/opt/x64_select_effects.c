// Selection for memory, calls and parameters.
#include "opt/leaves.h"
#include "opt/x64_selector.h"

#include "x64/machine_stubs.h"

#define KEPT_BY_C (1u << RBX | 1u << RBP | 1u << R12 | 1u << R13 | 1u << R14)

// Memory.

void select_load_at(Selector *selector, Kind kind, Source address) {
    MachineInstruction *instruction =
        begin_instruction(selector, kind_is_floating(kind) ? MACHINE_LOAD_FLOAT : MACHINE_ZERO_EXTEND, kind_width(kind),
                          kind_width(kind));
    push_source(instruction, address);
    finish_node(selector, instruction);
}

static uint8_t barriers_of(const Node *access, unsigned barriers) {
    bool are_needed = barrier_layout.is_concurrent && access->access.kind == KIND_REFERENCE &&
                      !(access->access.flags & ACCESS_NO_BARRIER);
    return are_needed ? (uint8_t)barriers : 0;
}

void select_load(Selector *selector) {
    const Node *node = selector->node;
    bool is_floating = kind_is_floating(lir_variable(selector->lir, node)->kind);
    selector->copies_under_way -= selector->facts[node->id].is_only_copied;
    MachineInstruction *instruction =
        begin_instruction(selector, is_floating ? MACHINE_LOAD_FLOAT : MACHINE_LOAD, kind_width(node->kind),
                          stays_narrow(selector, node) ? KIND_INT : node->access.kind);
    instruction->barriers = barriers_of(node, BARRIER_MOVING);
    instruction->is_weak = load_may_be_weak(node);
    // One slow path borrows the result, and the other needs the address after the load.
    push_access(selector, instruction, node, instruction->barriers || instruction->is_weak ? LATE : 0);
    if (has_effect(node)) instruction->base.flags &= (uint8_t)~INSTRUCTION_PURE;
    finish_node(selector, instruction);
}

// The stored form of a reference is not traced, so it must be used before the next safepoint.
static Variable *stored_form(Selector *selector, const Node *value) {
    Variable *variable = lir_variable(selector->lir, value);
    if (variable->kind != KIND_REFERENCE || !object_model.narrow_references || is_immediate(value)) return variable;
    return finish_with_result(selector,
                              begin_unary(selector, MACHINE_ENCODE, BITS_64, 0, variable, USE_REGISTER | TIED),
                              new_variable(selector, KIND_INT));
}

static void select_barrier(Selector *selector) {
    const Node *node = selector->node;
    if (node->access.kind != KIND_REFERENCE || (node->access.flags & ACCESS_NO_BARRIER) ||
        is_immediate(node->inputs[2]))
        return;
    MachineInstruction *instruction = begin_instruction(selector, MACHINE_STORE_BARRIER, BITS_64, 0);
    push_access(selector, instruction, node, 0);
    instruction->base.temporary_count = 1;
    finish_with_result(selector, instruction, NULL);
}

static bool is_load_of_same_place(const Selector *selector, const Node *load, const Node *store) {
    return is_memory_operand(selector, load) && load->inputs[0] == store->inputs[0] &&
           load->inputs[1] == store->inputs[1] && load->access.offset == store->access.offset &&
           load->access.shift == store->access.shift && load->access.kind == store->access.kind;
}

// A store of `place op right` to the same place.
static bool select_update(Selector *selector) {
    static const struct {
        Operation operation;
        Arithmetic arithmetic;
    } UPDATES[] = {{IR_ADD, X64_ADD}, {IR_SUBTRACT, X64_SUB}, {IR_AND, X64_AND}, {IR_OR, X64_OR}, {IR_XOR, X64_XOR}};
    const Node *store = selector->node, *value = store->inputs[2];
    if (kind_is_floating(value->kind) || (store->access.flags & ACCESS_ORDERED)) return false;
    for (size_t row = 0; row < COUNT_OF(UPDATES); row++) {
        if (!is_private(selector, value, UPDATES[row].operation)) continue;
        for (unsigned side = 0; side < (node_has(value, IS_COMMUTATIVE) ? 2u : 1u); side++) {
            if (!is_load_of_same_place(selector, value->inputs[side], store)) continue;
            MachineInstruction *instruction =
                begin_instruction(selector, MACHINE_UPDATE, kind_width(value->kind), UPDATES[row].arithmetic);
            push_access(selector, instruction, store, 0);
            push_node(selector, instruction, value->inputs[!side], USE_REGISTER | OR_IMMEDIATE);
            finish_node(selector, instruction);
            return true;
        }
    }
    return false;
}

// An integer that only goes from a load to a store can wait in either bank. The floating one takes those that would
// crowd the general one. Other integers do better on the stack, where an instruction can use them.
static Kind choose_bank(Selector *selector, const Node *value) {
    enum { MOST_GENERAL_COPIES = 9, MOST_COPIES = 24 };
    if (!is_private(selector, value, IR_LOAD) || (value->kind != KIND_INT && value->kind != KIND_LONG) ||
        value->access.kind != value->kind || selector->node->access.kind != value->kind ||
        (value->access.flags | selector->node->access.flags) & ACCESS_UNSAFE)
        return value->kind;
    selector->facts[value->id].is_only_copied = true;
    if (++selector->copies_under_way <= MOST_GENERAL_COPIES || selector->copies_under_way > MOST_COPIES)
        return value->kind;
    return lir_variable(selector->lir, value)->kind = value->kind == KIND_INT ? KIND_FLOAT : KIND_DOUBLE;
}

void select_store(Selector *selector) {
    if (select_update(selector)) return;
    const Node *node = selector->node, *value = node->inputs[2];
    Width width = object_model.element_shift[node->access.kind];
    if (value->operation == IR_NARROW && object_model.element_shift[value->narrow_kind] >= width)
        value = value->inputs[0];
    bool is_bits = value->operation == IR_CONSTANT && (width < BITS_64 || value->bits == (int32_t)value->bits);
    bool is_floating = kind_is_floating(value == node->inputs[2] ? choose_bank(selector, value) : value->kind);
    MachineInstruction *instruction =
        begin_instruction(selector, is_floating && !is_bits ? MACHINE_STORE_FLOAT : MACHINE_STORE, width, 0);
    instruction->barriers = barriers_of(node, BARRIER_MARKING);
    push_access(selector, instruction, node, 0);
    if (is_bits || is_immediate(value))
        push_immediate(instruction, immediate_of(value));
    else
        push_variable(instruction, stored_form(selector, value), USE_REGISTER);
    finish_node(selector, instruction);
    select_barrier(selector);
}

void select_atomic(Selector *selector, MachineOpcode opcode) {
    const Node *node = selector->node;
    MachineInstruction *instruction =
        begin_instruction(selector, opcode, object_model.element_shift[node->access.kind], 0);
    instruction->barriers = barriers_of(node, BARRIER_MOVING | BARRIER_MARKING);
    push_access(selector, instruction, node, LATE);
    push_variable(instruction, stored_form(selector, node->inputs[2]), USE_REGISTER | TIED);
    if (opcode == MACHINE_COMPARE_EXCHANGE) {
        Variable *expected = stored_form(selector, node->inputs[3]);
        expected->hint = RAX;
        push_variable(instruction, expected, USE_ANYWHERE);
        fix_result(instruction, RAX);
    }
    if (node->kind == KIND_REFERENCE && object_model.narrow_references) {
        Variable *stored = finish_with_result(selector, instruction, new_variable(selector, KIND_INT));
        instruction = begin_unary(selector, MACHINE_LOAD, BITS_64, KIND_REFERENCE, stored, USE_OPERAND | TIED);
    }
    finish_node(selector, instruction);
    select_barrier(selector);
}

void select_class_of(Selector *selector) {
    const Node *node = selector->node;
    NodeFacts *facts = &selector->facts[node->id];
    Variable *address = selector->lir->variables[node->id];
    if (facts->upper_header) {
        MachineInstruction *load = begin_instruction(selector, MACHINE_ZERO_EXTEND, BITS_32, BITS_32);
        push_source(load, field_address(selector, load, node->inputs[0], sizeof(uint32_t), USE_REGISTER));
        finish_with_result(selector, load, facts->upper_header);
    }
    if (!object_model.class_space_base) facts->class_offset = address;
    if (address) class_form(selector, &facts->class_offset);
    if (facts->class_offset) class_form(selector, &facts->class_index);
    if (!facts->class_index) return;
    MachineInstruction *instruction = begin_instruction(selector, MACHINE_CLASS_INDEX, BITS_32, 0);
    push_source(instruction, field_address(selector, instruction, node->inputs[0], 0, USE_REGISTER));
    finish_with_result(selector, instruction, facts->class_index);
    if (!facts->class_offset) return;
    shift_class_index(selector, node, facts->class_offset);
    if (!address || address == facts->class_offset) return;
    instruction = begin_instruction(selector, MACHINE_ADDRESS, BITS_32, 0);
    push_source(instruction, base_address(selector, instruction, node, 0, USE_REGISTER | TIED));
    finish_node(selector, instruction);
}

void select_mirror_of(Selector *selector) {
    MachineInstruction *instruction = begin_instruction(selector, MACHINE_ZERO_EXTEND, BITS_64, BITS_64);
    push_source(instruction,
                base_address(selector, instruction, selector->node->inputs[0], offsetof(Class, mirror), USE_REGISTER));
    Variable *root = finish_with_result(selector, instruction, new_variable(selector, KIND_LONG));
    instruction = begin_instruction(selector, MACHINE_ZERO_EXTEND, BITS_64, BITS_64);
    push_source(instruction, address_in(instruction, root, 0));
    finish_node(selector, instruction);
}

// Calls.

static MachineInstruction *begin_transfer(Selector *selector, MachineOpcode opcode, size_t use_count) {
    MachineInstruction *instruction = begin_with_uses(selector, opcode, use_count);
    instruction->targets = ARENA_NEW_ARRAY(selector->lir->arena, uint16_t, use_count);
    return instruction;
}

static void transfer(MachineInstruction *instruction, Variable *variable, unsigned target) {
    instruction->targets[instruction->base.use_count] = (uint16_t)target;
    add_use(instruction, variable, USE_ANYWHERE);
    if (target < REGISTER_COUNT) variable->hint = (uint8_t)target;
}

static unsigned argument_target(unsigned slot) {
    return slot < REGISTER_ARGUMENT_SLOTS ? ARGUMENT_REGISTERS[slot] : REGISTER_COUNT + slot;
}

static void transfer_arguments(Selector *selector, MachineInstruction *instruction, uint32_t first_input) {
    const Node *node = selector->node;
    for (uint32_t input = first_input, slot = 0; input < node->input_count;
         slot += kind_slots(node->inputs[input++]->kind))
        transfer(instruction, variable_of(selector, node->inputs[input]), argument_target(slot));
}

void finish_with_bits_in(Selector *selector, MachineInstruction *instruction, Register number) {
    const Node *node = selector->node;
    Variable *result = selector->lir->variables[node->id];
    if (result) fix_result(instruction, number);
    if (!result || !kind_is_floating(node->kind)) {
        finish_with_result(selector, instruction, result);
        return;
    }
    Variable *bits = finish_with_result(selector, instruction, new_variable(selector, KIND_LONG));
    finish_node(selector, begin_unary(selector, MACHINE_BITS_TO_FLOAT, kind_width(node->kind), 0, bits, USE_OPERAND));
}

static void finish_call(Selector *selector, MachineInstruction *instruction) {
    instruction->base.flags |= INSTRUCTION_CALLS;
    instruction->base.clobbers = GENERAL_REGISTERS | FLOATING_REGISTERS;
    keep_state(selector, instruction);
    finish_with_bits_in(selector, instruction, RESULT_REGISTER);
}

void select_call(Selector *selector) {
    MachineInstruction *instruction = begin_transfer(selector, MACHINE_CALL, selector->node->input_count);
    transfer(instruction, variable_of(selector, selector->node->inputs[0]), METHOD_REGISTER);
    transfer_arguments(selector, instruction, 1);
    finish_call(selector, instruction);
}

static Variable *int_constant(Selector *selector, int32_t value) {
    Node *constant = ARENA_NEW(selector->lir->arena, Node);
    *constant = (Node){IR_CONSTANT, KIND_INT, .bits = value};
    Variable *variable = new_variable(selector, KIND_INT);
    variable->constant = constant;
    return variable;
}

// The lengths go in the first slots of the frame.
static void transfer_dimensions(Selector *selector, MachineInstruction *call) {
    const Node *node = selector->node;
    uint32_t dimensions = node->input_count - 1;
    selector->lir->slot_count = MAXIMUM(selector->lir->slot_count, dimensions);
    for (uint32_t dimension = 0; dimension < dimensions; dimension++) {
        MachineInstruction *store = begin_instruction(selector, MACHINE_STORE, BITS_64, 0);
        push_source(store, fixed_address(BASE_FRAME, immediate((int32_t)(dimension * sizeof(Value)))));
        push_node(selector, store, node->inputs[1 + dimension], USE_REGISTER);
        finish_with_result(selector, store, NULL);
    }
    MachineInstruction *lengths = begin_instruction(selector, MACHINE_ADDRESS, BITS_64, 0);
    push_source(lengths, fixed_address(BASE_FRAME, immediate(0)));
    transfer(call, variable_of(selector, node->inputs[0]), argument_target(0));
    transfer(call, int_constant(selector, (int32_t)dimensions), argument_target(1));
    transfer(call, finish_with_result(selector, lengths, new_variable(selector, KIND_LONG)), argument_target(2));
}

void select_runtime_call(Selector *selector, RuntimeCall call) {
    MachineInstruction *instruction = begin_transfer(selector, MACHINE_CALL_RUNTIME, selector->node->input_count + 1);
    instruction->variant = call;
    if (call == RUNTIME_NEW_MULTI_ARRAY)
        transfer_dimensions(selector, instruction);
    else
        transfer_arguments(selector, instruction, 0);
    finish_call(selector, instruction);
}

static void select_bytes_equal(Selector *selector) {
    MachineInstruction *instruction = begin_instruction(selector, MACHINE_BYTES_EQUAL, BITS_32, 0);
    for (uint32_t input = 0; input < selector->node->input_count; input++)
        push_node(selector, instruction, selector->node->inputs[input], USE_REGISTER | LATE);
    finish_node(selector, instruction);
}

void select_leaf_call(Selector *selector) {
    const Node *node = selector->node;
    if (node->function == leaf_few_bytes_equal) return select_bytes_equal(selector);
    MachineInstruction *instruction = begin_transfer(selector, MACHINE_CALL_LEAF, node->input_count);
    CHECK(node->input_count <= NATIVE_GENERAL_ARGUMENTS);
    bool is_general = node->function && !kind_is_floating(node->kind);
    for (uint32_t input = 0; input < node->input_count; input++)
        transfer(instruction, variable_of(selector, node->inputs[input]),
                 is_general       ? C_ARGUMENTS[input]
                 : node->function ? BANK_SIZE + XMM0 + input
                 : input          ? BANK_SIZE + XMM0 + input - 1
                                  : RAX);
    instruction->base.clobbers = (GENERAL_REGISTERS & ~KEPT_BY_C) | FLOATING_REGISTERS;
    Variable *result = selector->lir->variables[node->id];
    if (result) fix_result(instruction, is_general ? RAX : (Register)(BANK_SIZE + XMM0));
    finish_with_result(selector, instruction, result);
}

void select_exit(Selector *selector, MachineOpcode opcode) {
    MachineInstruction *instruction = begin_transfer(selector, opcode, 1);
    if (selector->node->input_count)
        transfer(instruction, variable_of(selector, selector->node->inputs[0]), RESULT_REGISTER);
    finish_with_result(selector, instruction, NULL);
}

void select_with_slow_path(Selector *selector, MachineOpcode opcode) {
    const Node *node = selector->node;
    bool is_lock = opcode == MACHINE_LOCK || opcode == MACHINE_UNLOCK;
    MachineInstruction *instruction = begin_instruction(selector, opcode, BITS_64, 0);
    bool takes_immediates = node->input_count && node->inputs[0]->operation == IR_CLASS;
    for (uint32_t input = 0; input < node->input_count; input++)
        push_node(selector, instruction, node->inputs[input],
                  USE_REGISTER | LATE | (takes_immediates ? OR_IMMEDIATE : 0));
    if (opcode == MACHINE_NEW_GROUP)
        push_immediate(instruction, immediate((int32_t)((node->group->size - array_base(KIND_INT)) / sizeof(int32_t))));
    instruction->base.temporary_count = opcode != MACHINE_POLL;
    if (is_lock) instruction->base.clobbers = register_bit(RAX);
    keep_state(selector, instruction);
    finish_node(selector, instruction);
}

void select_parameter(Selector *selector) {
    const Node *node = selector->node;
    if (selector->lir->graph->entry_bci != NORMAL_ENTRY) {
        size_t offset = node->slot == LOCKED_SLOT ? offsetof(LowerFrame, locked)
                                                  : offsetof(LowerFrame, slots) + (size_t)node->slot * sizeof(Value);
        select_load_at(selector, node->kind, fixed_address(BASE_LOWER_FRAME, immediate((int32_t)offset)));
    } else if (node->slot >= REGISTER_ARGUMENT_SLOTS) {
        Immediate offset = immediate(at_thread_argument((unsigned)node->slot).displacement);
        select_load_at(selector, node->kind, fixed_address(BASE_THREAD, offset));
    } else {
        finish_with_bits_in(selector, begin_with_uses(selector, MACHINE_NOTHING, 0), ARGUMENT_REGISTERS[node->slot]);
    }
}

void move_register_claims_first(LirBlock *entry) {
    for (Instruction *instruction = entry->first->next, *next; instruction; instruction = next) {
        next = instruction->next;
        if (instruction->node->operation != IR_PARAMETER) break;
        if (((MachineInstruction *)instruction)->opcode != MACHINE_NOTHING) continue;
        instruction->previous->next = next;
        next->previous = instruction->previous;
        lir_insert(entry, instruction, entry->first);
    }
}
