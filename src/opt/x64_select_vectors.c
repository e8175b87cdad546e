// Selection for vector nodes. Each is one MACHINE_VECTOR, whose sources are those of VectorOperands.
#include "opt/x64_selector.h"

#include "opt/x64_vector.h"
#include "x64/cpu.h"

// Whether the value is a load of just the bytes that the node in hand would read, and may be its operand.
static bool is_vector_operand(const Selector *selector, const Node *value) {
    VectorInstruction instruction = selector->node->vector;
    Lanes read = lanes_of(instruction.source ? instruction.source : instruction.lanes.kind, instruction.lanes.count);
    return is_private(selector, value, IR_VECTOR_LOAD) && !vector_mask_input(value) &&
           !(value->access.flags & ACCESS_UNSAFE) && lanes_size(vector_node_lanes(value)) == lanes_size(read) &&
           MAXIMUM(lanes_size(read), lanes_size(instruction.lanes)) >= VECTOR_BLOCK &&
           selector->facts[value->id].epoch == selector->facts[selector->node->id].epoch;
}

static void push_last(Selector *selector, MachineInstruction *instruction, const Node *value, unsigned late) {
    if (is_vector_operand(selector, value))
        push_access(selector, instruction, value, 0);
    else
        push_node(selector, instruction, value, USE_OPERAND | late);
}

static void push_pair(Selector *selector, MachineInstruction *instruction, bool commutes, unsigned late) {
    Node *const *inputs = selector->node->inputs;
    bool swaps = commutes && is_vector_operand(selector, inputs[0]) && !is_vector_operand(selector, inputs[1]);
    push_node(selector, instruction, inputs[swaps], USE_REGISTER | late);
    push_last(selector, instruction, inputs[!swaps], late);
}

static void push_mask(Selector *selector, MachineInstruction *instruction, const Node *mask) {
    Lanes own = vector_node_lanes(selector->node), lanes = mask->vector.lanes;
    bool is_near = cpu_features.avx512 && mask->operation == IR_VECTOR && mask->block == selector->node->block &&
                   lanes.count == own.count && lanes_size(lanes) == lanes_size(own);
    instruction->variant = is_near && mask->vector.operation == VECTOR_COMPARE          ? MASK_BY_COMPARISON
                           : is_near && mask->vector.operation == VECTOR_MASK_FROM_BITS ? MASK_IN_BITS
                                                                                        : MASK_IN_VECTOR;
    if (instruction->variant == MASK_IN_VECTOR) return push_node(selector, instruction, mask, USE_REGISTER);
    for (unsigned index = 0; index < mask->input_count; index++)
        push_node(selector, instruction, mask->inputs[index], USE_REGISTER);
}

static void push_operands(Selector *selector, MachineInstruction *instruction) {
    const Node *node = selector->node, *first = node->inputs[0];
    VectorOperation operation = node->vector.operation;
    VectorSyntax syntax = vector_syntax(operation);
    if (operation == VECTOR_PATTERN || (operation == VECTOR_BROADCAST && is_constant_of(first, 0))) return;
    if (operation == VECTOR_MULTIPLY_ADD) {
        push_pair(selector, instruction, true, LATE);
        push_node(selector, instruction, node->inputs[2], USE_OPERAND | TIED);
    } else if (operation == VECTOR_BROADCAST) {
        push_node(selector, instruction, first, USE_OPERAND | OR_LOAD);
    } else if (syntax == SYNTAX_BINARY || syntax == SYNTAX_COMMUTATIVE || operation == VECTOR_COMPARE) {
        push_pair(selector, instruction, syntax == SYNTAX_COMMUTATIVE, 0);
    } else if (syntax == SYNTAX_UNARY && !vector_narrows(node->vector)) {
        push_last(selector, instruction, first, 0);
    } else {
        for (unsigned index = 0; index < node->input_count - (vector_mask_input(node) != NULL); index++)
            push_node(selector, instruction, node->inputs[index], USE_REGISTER | TIED);
    }
}

void select_vector(Selector *selector) {
    const Node *node = selector->node, *mask = vector_mask_input(node);
    MachineInstruction *instruction = begin_instruction(selector, MACHINE_VECTOR, BITS_64, MASK_NONE);
    Lanes lanes = vector_node_lanes(node);
    unsigned size = MAXIMUM(lanes_size(lanes), (unsigned)VECTOR_BLOCK);
    selector->lir->vector_size = MAXIMUM(selector->lir->vector_size, size);
    if (node->operation == IR_VECTOR) {
        push_operands(selector, instruction);
    } else if (node->operation == IR_VECTOR_GATHER) {
        push_source(instruction, address_in(instruction, variable_of(selector, node->inputs[0]), node->access.offset));
        push_node(selector, instruction, node->inputs[1], USE_OPERAND);
        instruction->base.clobbers = GATHER_CLOBBERS;
    } else {
        push_access(selector, instruction, node, 0);
        if (node->operation == IR_VECTOR_STORE) push_node(selector, instruction, node->inputs[2], USE_REGISTER);
    }
    if (mask) push_mask(selector, instruction, mask);
    finish_node(selector, instruction);
}
