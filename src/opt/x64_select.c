// Instruction selection, from the last node to the first.
//
// A node without effects gets an instruction only if a later one has asked for its variable. So a pattern takes a node
// in, as an address, a memory operand or a test, just by not asking. A load is taken in only within its epoch: a run of
// nodes that has no effect and no guard, across which it may move.
#include "opt/backend.h"
#include "opt/x64_selector.h"
#include "x64/cpu.h"

bool machine_supports(Operation operation) {
    switch (operation) {
    case IR_FUSED_MULTIPLY_ADD: return cpu_features.fma;
    case IR_LEADING_ZEROS: return cpu_features.lzcnt;
    case IR_TRAILING_ZEROS: return cpu_features.bmi1;
    case IR_COMPRESS_BITS:
    case IR_EXPAND_BITS: return cpu_features.bmi2;
    case IR_FROM_HALF:
    case IR_TO_HALF: return cpu_features.f16c;
    default: return true;
    }
}

static void select_plain(Selector *selector, MachineOpcode opcode) {
    finish_with_result(selector, begin_with_uses(selector, opcode, 0), NULL);
}

static void select_node(Selector *selector) {
    const Node *node = selector->node;
    Width width = kind_width(node->kind), input_width = node->input_count ? kind_width(node->inputs[0]->kind) : width;
    bool floating = kind_is_floating(node->kind);
    MachineInstruction *instruction;
    switch (node->operation) {
    case IR_PARAMETER: return select_parameter(selector);
    case IR_PHI: return;

    case IR_ADD:
        return floating ? select_binary(selector, MACHINE_FLOAT_BINARY, X64_FLOAT_ADD) : select_integer_add(selector);
    case IR_SUBTRACT:
        return select_binary(selector, floating ? MACHINE_FLOAT_BINARY : MACHINE_ARITHMETIC,
                             floating ? X64_FLOAT_SUB : (unsigned)X64_SUB);
    case IR_MULTIPLY:
        return floating ? select_binary(selector, MACHINE_FLOAT_BINARY, X64_FLOAT_MUL)
                        : select_integer_multiply(selector);
    case IR_DIVIDE:
        return floating ? select_binary(selector, MACHINE_FLOAT_BINARY, X64_FLOAT_DIV) : select_divide(selector, RAX);
    case IR_REMAINDER: return select_divide(selector, RDX);
    case IR_DIVIDE_UNSIGNED: return select_wide(selector, MACHINE_DIVIDE, DIVIDE_UNSIGNED, RAX, USE_REGISTER);
    case IR_REMAINDER_UNSIGNED: return select_wide(selector, MACHINE_DIVIDE, DIVIDE_UNSIGNED, RDX, USE_REGISTER);
    case IR_NEGATE:
        return floating ? select_sign_change(selector, X64_FLOAT_XOR)
                        : select_unary(selector, MACHINE_NEGATE, width, 0, USE_OPERAND | TIED);
    case IR_MULTIPLY_HIGH: return select_wide(selector, MACHINE_MULTIPLY_HIGH, X64_IMUL, RDX, USE_OPERAND);
    case IR_MULTIPLY_HIGH_UNSIGNED: return select_wide(selector, MACHINE_MULTIPLY_HIGH, X64_MUL, RDX, USE_OPERAND);
    case IR_AND: return select_and(selector);
    case IR_OR: return select_binary(selector, MACHINE_ARITHMETIC, X64_OR);
    case IR_XOR: return select_binary(selector, MACHINE_ARITHMETIC, X64_XOR);
    case IR_SHIFT_LEFT: return select_shift(selector, X64_SHL);
    case IR_SHIFT_RIGHT: return select_shift(selector, X64_SAR);
    case IR_SHIFT_RIGHT_UNSIGNED: return select_shift(selector, X64_SHR);
    case IR_ROTATE_RIGHT: return select_shift(selector, X64_ROR);
    case IR_LEADING_ZEROS: return select_unary(selector, MACHINE_BIT_COUNT, input_width, X64_LZCNT, USE_OPERAND | TIED);
    case IR_TRAILING_ZEROS:
        return select_unary(selector, MACHINE_BIT_COUNT, input_width, X64_TZCNT, USE_OPERAND | TIED);
    case IR_BIT_COUNT: return select_unary(selector, MACHINE_BIT_COUNT, input_width, X64_POPCNT, USE_OPERAND | TIED);
    case IR_REVERSE_BYTES: return select_unary(selector, MACHINE_BYTE_SWAP, width, 0, USE_OPERAND | TIED);
    case IR_COMPRESS_BITS:
    case IR_EXPAND_BITS:
        instruction = begin_unary(selector, MACHINE_MOVE_BITS, BITS_64, node->operation == IR_COMPRESS_BITS,
                                  variable_of(selector, node->inputs[0]), USE_REGISTER);
        push_node(selector, instruction, node->inputs[1], USE_OPERAND);
        return finish_node(selector, instruction);
    case IR_ABSOLUTE: return select_sign_change(selector, X64_FLOAT_AND);
    case IR_SQUARE_ROOT: return select_unary(selector, MACHINE_FLOAT_UNARY, width, X64_SQRT, USE_REGISTER | TIED);
    case IR_FLOOR: return select_unary(selector, MACHINE_FLOAT_ROUND, width, ROUND_DOWN, USE_REGISTER | TIED);
    case IR_CEILING: return select_unary(selector, MACHINE_FLOAT_ROUND, width, ROUND_UP, USE_REGISTER | TIED);
    case IR_ROUND_TO_EVEN:
        return select_unary(selector, MACHINE_FLOAT_ROUND, width, ROUND_TO_EVEN, USE_REGISTER | TIED);
    case IR_FUSED_MULTIPLY_ADD: return select_multiply_add(selector);
    case IR_CONVERT: return select_convert(selector);
    case IR_ZERO_EXTEND: return select_unary(selector, MACHINE_ZERO_EXTEND, BITS_32, BITS_32, USE_OPERAND);
    case IR_NARROW:
        return select_unary(selector, node->narrow_kind == KIND_CHAR ? MACHINE_ZERO_EXTEND : MACHINE_SIGN_EXTEND,
                            BITS_32, object_model.element_shift[node->narrow_kind], USE_OPERAND);
    case IR_REINTERPRET:
        return floating ? select_unary(selector, MACHINE_BITS_TO_FLOAT, width, 0, USE_OPERAND | OR_LOAD)
                        : select_unary(selector, MACHINE_FLOAT_TO_BITS, width, 0, USE_REGISTER);
    case IR_FROM_HALF: return select_from_half(selector);
    case IR_TO_HALF: return select_to_half(selector);
    case IR_TABLE_ENTRY: return select_unary(selector, MACHINE_TABLE_ENTRY, width, 0, USE_REGISTER);
    case IR_ADDRESS_HINT: return select_unary(selector, MACHINE_ZERO_EXTEND, BITS_64, BITS_64, USE_REGISTER);
    case IR_SELECT: return select_choice(selector);
    case IR_CLASS_OF: return select_class_of(selector);
    case IR_MIRROR_OF: return select_mirror_of(selector);

    case IR_LOAD: return select_load(selector);
    case IR_STORE: return select_store(selector);
    case IR_EXCHANGE: return select_atomic(selector, MACHINE_EXCHANGE);
    case IR_FETCH_ADD: return select_atomic(selector, MACHINE_FETCH_ADD);
    case IR_COMPARE_EXCHANGE: return select_atomic(selector, MACHINE_COMPARE_EXCHANGE);
    case IR_THREAD_FIELD:
        return select_load_at(selector, node->kind, fixed_address(BASE_THREAD, immediate((int32_t)node->offset)));
    case IR_FENCE: return node->fence >= FENCE_FULL ? select_plain(selector, MACHINE_FENCE) : (void)0;
    case IR_VECTOR:
    case IR_VECTOR_LOAD:
    case IR_VECTOR_STORE:
    case IR_VECTOR_GATHER: return select_vector(selector);
    case IR_SPIN_WAIT: return select_plain(selector, MACHINE_PAUSE);
    case IR_KEEP_ALIVE: return select_unary(selector, MACHINE_NOTHING, width, 0, USE_ANYWHERE);

    case IR_NEW_INSTANCE: return select_with_slow_path(selector, MACHINE_NEW_INSTANCE);
    case IR_NEW_ARRAY: return select_with_slow_path(selector, MACHINE_NEW_ARRAY);
    case IR_NEW_GROUP: return select_with_slow_path(selector, MACHINE_NEW_GROUP);
    case IR_GROUP_MEMBER:
        instruction = begin_instruction(selector, MACHINE_ADDRESS, BITS_64, 0);
        push_source(instruction,
                    address_in(instruction, variable_of(selector, node->inputs[0]), (int32_t)node->offset));
        return finish_node(selector, instruction);
    case IR_LOCK: return select_with_slow_path(selector, MACHINE_LOCK);
    case IR_UNLOCK: return select_with_slow_path(selector, MACHINE_UNLOCK);
    case IR_POLL: return select_with_slow_path(selector, MACHINE_POLL);
    case IR_CALL: return select_call(selector);
    case IR_CALL_RUNTIME: return select_runtime_call(selector, node->runtime_call);
    case IR_NEW_FAILURE: return select_runtime_call(selector, RUNTIME_NEW_FAILURE);
    case IR_CALL_LEAF: return select_leaf_call(selector);
    case IR_CAUGHT:
        return finish_with_bits_in(selector, begin_with_uses(selector, MACHINE_NOTHING, 0), RESULT_REGISTER);
    case IR_GUARD: return select_guard(selector);

    case IR_JUMP:
    case IR_CATCH: return select_plain(selector, MACHINE_JUMP);
    case IR_BRANCH:
        instruction = begin_instruction(selector, MACHINE_BRANCH, BITS_32, 0);
        push_test(selector, instruction);
        return finish_node(selector, instruction);
    case IR_SWITCH:
        instruction =
            begin_unary(selector, MACHINE_SWITCH, BITS_32, 0, variable_of(selector, node->inputs[0]), USE_REGISTER);
        instruction->base.temporary_count = 1;
        return finish_node(selector, instruction);
    case IR_RETURN: return select_exit(selector, MACHINE_RETURN);
    case IR_UNWIND: return select_exit(selector, MACHINE_UNWIND);
    case IR_DEOPTIMIZE:
        instruction = begin_with_uses(selector, MACHINE_DEOPTIMIZE, 0);
        keep_state(selector, instruction);
        return finish_node(selector, instruction);
    case IR_UNREACHABLE: return select_plain(selector, MACHINE_UNREACHABLE);
    default: FATAL("the back end cannot select %s", operation_name(node->operation));
    }
}

static void define_phis(Selector *selector, const Block *block) {
    for (const Node *node = block->first; node->operation == IR_PHI; node = node->next) {
        Variable *phi = variable_of(selector, node);
        phi->block = lir_block(selector->lir, block);
        phi->inputs = ARENA_NEW_ARRAY(selector->lir->arena, Variable *, node->input_count);
        for (uint32_t edge = 0; edge < node->input_count; edge++) {
            Variable *input = phi->inputs[edge] = variable_of(selector, node->inputs[edge]);
            if (!input->constant && input != phi) input->partner = phi;
        }
    }
}

void x64_select(Lir *lir) {
    Graph *graph = lir->graph;
    lir->allocatable[0] = GENERAL_REGISTERS;
    lir->allocatable[1] = FLOATING_REGISTERS;
    Selector selector = {.lir = lir, .facts = ARENA_NEW_ARRAY(lir->arena, NodeFacts, graph->node_count)};
    gather_facts(&selector);
    if (object_model.narrow_references) narrow_references_choose(lir, can_scale_references());
    FOR_EACH_BLOCK(block, graph) { define_phis(&selector, block); }
    for (uint32_t index = graph->blocks.count; index--;) {
        selector.block = &lir->blocks[index];
        for (const Node *node = selector.block->block->last; node; node = node->previous) {
            if (!has_effect(node) && !lir->variables[node->id] && node->operation != IR_CLASS_OF) continue;
            selector.node = node;
            selector.following = selector.block->first;
            select_node(&selector);
        }
    }
    move_register_claims_first(lir->blocks);
}
