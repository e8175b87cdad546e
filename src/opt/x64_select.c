// Instruction selection, from the last node to the first.
//
// A node without effects gets an instruction only if a later one has asked for its variable. So a pattern takes a node
// in, as an address, a memory operand or a test, just by not asking. A load is taken in only within its epoch: a run of
// nodes that has no effect and no guard, across which it may move.
#include "opt/x64_instruction.h"

#include "opt/backend.h"
#include "opt/x64_vector_loop.h"
#include "x64/cpu.h"

// An access this close to a null base faults.
enum { IMPLICIT_NULL_CHECK_LIMIT = 4096, NULL_CHECK_SEARCH_LIMIT = 8 };

typedef struct NodeFacts {
    uint32_t use_count; // a state counts as several
    uint32_t epoch;
    Variable *class_index; // the two cheaper forms of a CLASS_OF
    Variable *class_offset;
} NodeFacts;

typedef struct Selector {
    Lir *lir;
    NodeFacts *facts; // by Node.id
    LirBlock *block;
    const Node *node;
    Instruction *following; // the first of those made for later nodes
} Selector;

static const bool IS_PURE_OPCODE[] = {
#define X(name, pure) pure,
    MACHINE_OPCODES(X)
#undef X
};

#define GENERAL_REGISTERS (0xffffu & ~(1u << RSP | 1u << THREAD_REGISTER))
#define FLOATING_REGISTERS 0xffff0000u
#define KEPT_BY_C (1u << RBX | 1u << RBP | 1u << R12 | 1u << R13 | 1u << R14)

bool machine_supports(Operation operation) {
    switch (operation) {
    case IR_FUSED_MULTIPLY_ADD: return cpu_features.fma;
    case IR_LEADING_ZEROS: return cpu_features.lzcnt;
    case IR_TRAILING_ZEROS: return cpu_features.bmi1;
    default: return true;
    }
}

// Facts about nodes.

static bool has_effect(const Node *node) {
    return !node_has(node, IS_PURE | IS_REMOVABLE) ||
           (node->operation == IR_LOAD && (node->access.flags & ACCESS_ORDERED));
}

static void count_state_use(Selector *selector, Node *value, uint32_t mark) {
    if (!value || value->mark == mark) return;
    value->mark = mark;
    selector->facts[value->id].use_count += 2;
    if (value->operation != IR_VIRTUAL) return;
    for (uint32_t index = 0; index < value->input_count; index++) count_state_use(selector, value->inputs[index], mark);
}

static void gather_facts(Selector *selector) {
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

// Whether the node in hand is the only one that needs `node`, and may compute it.
static bool is_private(const Selector *selector, const Node *node, Operation operation) {
    return node->operation == operation && node->block == selector->node->block &&
           selector->facts[node->id].use_count == 1;
}

static bool is_raw_access(const Node *access) {
    return (access->access.flags & ACCESS_UNSAFE) && access->access.kind != KIND_REFERENCE &&
           !access->inputs[0]->type.non_null;
}

// A raw access stays an instruction of its own, which a bus error can skip.
static bool is_private_load(const Selector *selector, const Node *node) {
    return is_private(selector, node, IR_LOAD) && !is_raw_access(node) &&
           selector->facts[node->id].epoch == selector->facts[selector->node->id].epoch;
}

// A load whose bits in memory are its value.
static bool is_memory_operand(const Selector *selector, const Node *node) {
    return is_private_load(selector, node) && node->access.kind == node->kind &&
           (node->kind != KIND_REFERENCE || !object_model.narrow_references);
}

static bool is_immediate(const Node *node) {
    return node->operation == IR_CLASS || node->operation == IR_METHOD ||
           (node->operation == IR_CONSTANT && !kind_is_floating(node->kind) && node->bits == (int32_t)node->bits);
}

static bool is_small_constant(const Node *node) { return node->operation == IR_CONSTANT && is_immediate(node); }
static bool is_constant(const Node *node, int64_t bits) { return node->operation == IR_CONSTANT && node->bits == bits; }

static Immediate immediate_of(const Node *node) {
    if (node->operation == IR_CLASS) return immediate_address(node->class, RELOCATION_CLASS);
    if (node->operation == IR_METHOD) return immediate_address(node->method, RELOCATION_METHOD);
    return immediate((int32_t)node->bits);
}

static Width width_of(Kind kind) { return kind == KIND_INT || kind == KIND_FLOAT ? BITS_32 : BITS_64; }

// Making instructions.

static MachineInstruction *begin_with_uses(Selector *selector, MachineOpcode opcode, size_t use_count) {
    MachineInstruction *instruction =
        arena_allocate(selector->lir->arena, sizeof(MachineInstruction) + use_count * sizeof(Use));
    instruction->base.node = selector->node;
    instruction->base.uses = (Use *)(instruction + 1);
    instruction->base.result_register = IN_MEMORY;
    instruction->base.flags = IS_PURE_OPCODE[opcode] ? INSTRUCTION_PURE : 0;
    instruction->opcode = opcode;
    return instruction;
}

static MachineInstruction *begin(Selector *selector, MachineOpcode opcode, Width width, unsigned variant) {
    MachineInstruction *instruction = begin_with_uses(selector, opcode, MAXIMUM_PLAIN_USES);
    instruction->width = width;
    instruction->variant = (uint16_t)variant;
    return instruction;
}

static Variable *finish_as(Selector *selector, MachineInstruction *instruction, Variable *result) {
    instruction->base.result = result;
    lir_insert(selector->block, &instruction->base, selector->following);
    return result;
}

static Variable *new_variable(Selector *selector, Kind kind) { return lir_new_variable(selector->lir, kind); }

// With the node in hand as its result, if that is needed.
static void finish(Selector *selector, MachineInstruction *instruction) {
    const Node *node = selector->node;
    finish_as(selector, instruction, node->kind == KIND_VOID ? NULL : lir_variable(selector->lir, node));
}

static void fix_result(MachineInstruction *instruction, Register number) {
    instruction->base.result_register = number;
    instruction->base.clobbers |= register_bit(number);
}

static void keep_state(Selector *selector, MachineInstruction *instruction) {
    instruction->base.states[0] = lir_state(selector->lir, selector->node->state);
    if (node_has(selector->node, IS_SAFEPOINT)) instruction->base.flags |= INSTRUCTION_SAFEPOINT;
}

// How a source is used: a UseKind and these.
enum { KIND_MASK = 3, LATE = 4, TIED = 8, OR_IMMEDIATE = 16, OR_LOAD = 32 };

static int8_t add_use(MachineInstruction *instruction, Variable *variable, unsigned how) {
    UseKind kind = how & KIND_MASK;
    // An address of metadata cannot be read from memory, for it needs a relocation.
    if (kind == USE_OPERAND && variable->constant && variable->kind == KIND_INT) kind = USE_REGISTER;
    instruction->base.uses[instruction->base.use_count] = (Use){variable, 0, kind, how & LATE, how & TIED, IN_MEMORY};
    return (int8_t)instruction->base.use_count++;
}

static void push_source(MachineInstruction *instruction, Source source) {
    instruction->sources[instruction->source_count++] = source;
}

static void push_variable(MachineInstruction *instruction, Variable *variable, unsigned how) {
    push_source(instruction, (Source){.form = SOURCE_USE, .base = add_use(instruction, variable, how)});
}

static MachineInstruction *begin_unary(Selector *selector, MachineOpcode opcode, Width width, unsigned variant,
                                       Variable *source, unsigned how) {
    MachineInstruction *instruction = begin(selector, opcode, width, variant);
    push_variable(instruction, source, how);
    return instruction;
}

static void push_immediate(MachineInstruction *instruction, Immediate value) {
    push_source(instruction, (Source){.form = SOURCE_IMMEDIATE, .value = value});
}

static bool stays_narrow(const Selector *selector, const Node *node) {
    return bit_set_contains(selector->lir->stays_narrow, node->id);
}
static bool can_scale_references(void) { return object_model.reference_shift <= 3; }

// For the instruction that is being made. A reference that stays narrow is decoded just before it.
static Variable *variable_of(Selector *selector, const Node *node) {
    Variable *variable = lir_variable(selector->lir, node);
    if (!stays_narrow(selector, node)) return variable;
    MachineInstruction *instruction = begin(selector, MACHINE_DECODE, BITS_64, 0);
    push_variable(instruction, variable, USE_REGISTER);
    return finish_as(selector, instruction, new_variable(selector, KIND_REFERENCE));
}

static Source fixed_address(int base, Immediate displacement) {
    return (Source){SOURCE_ADDRESS, (int8_t)base, NO_USE, 0, displacement};
}

static Source address_in(MachineInstruction *instruction, Variable *base, int32_t offset) {
    return fixed_address(add_use(instruction, base, USE_REGISTER), immediate(offset));
}

static Variable *class_form(Selector *selector, Variable **form) {
    if (!*form) *form = new_variable(selector, KIND_INT);
    return *form;
}

static bool add_to_displacement(Source *address, int64_t bytes) {
    int64_t sum = address->value.value + bytes;
    if (sum != (int32_t)sum) return false;
    address->value.value = (int32_t)sum;
    return true;
}

static void shift_class_index(Selector *selector, const Node *class_of, Variable *offset) {
    Variable *index = class_form(selector, &selector->facts[class_of->id].class_index);
    MachineInstruction *instruction = begin_unary(selector, MACHINE_SHIFT, BITS_32, X64_SHL, index, USE_OPERAND | TIED);
    push_immediate(instruction, immediate(CLASS_ALIGNMENT_SHIFT));
    finish_as(selector, instruction, offset);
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

static Source base_address(Selector *selector, MachineInstruction *instruction, const Node *base, int32_t offset,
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

static Source field_address(Selector *selector, MachineInstruction *instruction, const Node *base, int32_t offset,
                            unsigned how) {
    if (!stays_narrow(selector, base) || !can_scale_references())
        return base_address(selector, instruction, base, offset, how);
    return (Source){SOURCE_ADDRESS, NO_USE, add_use(instruction, lir_variable(selector->lir, base), how),
                    object_model.reference_shift, immediate(offset)};
}

static Source access_address(Selector *selector, MachineInstruction *instruction, const Node *access, unsigned late) {
    const Node *index = access->inputs[1];
    unsigned how = USE_REGISTER | late, scale = access->access.shift;
    if (is_constant(index, 0))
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

static void push_access(Selector *selector, MachineInstruction *instruction, const Node *access, unsigned late) {
    push_source(instruction, access_address(selector, instruction, access, late));
    if (is_raw_access(access)) instruction->base.flags |= INSTRUCTION_RAW_ACCESS;
}

static void push_node(Selector *selector, MachineInstruction *instruction, const Node *node, unsigned how) {
    if ((how & OR_IMMEDIATE) && is_immediate(node))
        push_immediate(instruction, immediate_of(node));
    else if ((how & OR_LOAD) && is_memory_operand(selector, node))
        push_access(selector, instruction, node, LATE);
    else
        push_variable(instruction, variable_of(selector, node), how);
}

static void select_unary(Selector *selector, MachineOpcode opcode, Width width, unsigned variant, unsigned how) {
    MachineInstruction *instruction = begin(selector, opcode, width, variant);
    push_node(selector, instruction, selector->node->inputs[0], how);
    finish(selector, instruction);
}

// Arithmetic.

static void select_binary(Selector *selector, MachineOpcode opcode, unsigned variant) {
    const Node *node = selector->node, *left = node->inputs[0], *right = node->inputs[1];
    bool commutes = node_has(node, IS_COMMUTATIVE);
    if (commutes && is_memory_operand(selector, left) && !is_immediate(right)) {
        left = right;
        right = node->inputs[0];
    }
    // These can write any register at no cost.
    bool has_three_operands = opcode == MACHINE_FLOAT_BINARY ? cpu_features.avx
                              : opcode == MACHINE_MULTIPLY
                                  ? is_immediate(right)
                                  : node->operation == IR_ADD && !is_memory_operand(selector, right);
    unsigned tied = has_three_operands ? 0 : TIED;
    MachineInstruction *instruction = begin(selector, opcode, width_of(node->kind), variant);
    push_node(selector, instruction, left,
              opcode == MACHINE_FLOAT_BINARY ? USE_REGISTER | tied : USE_OPERAND | OR_IMMEDIATE | tied);
    bool right_is_safe = commutes || (opcode == MACHINE_FLOAT_BINARY && cpu_features.avx);
    push_node(selector, instruction, right, USE_OPERAND | OR_IMMEDIATE | OR_LOAD | (right_is_safe ? tied : LATE));
    finish(selector, instruction);
}

static bool is_scaled(const Selector *selector, const Node *node) {
    return is_private(selector, node, IR_SHIFT_LEFT) && is_small_constant(node->inputs[1]) &&
           node->inputs[1]->bits >= 1 && node->inputs[1]->bits <= 3;
}

static void select_address(Selector *selector, const Node *base, const Node *index, unsigned scale, int32_t offset) {
    MachineInstruction *instruction = begin(selector, MACHINE_ADDRESS, width_of(selector->node->kind), 0);
    Source address = fixed_address(NO_USE, immediate(offset));
    if (base) address.base = add_use(instruction, variable_of(selector, base), USE_REGISTER);
    address.index = add_use(instruction, variable_of(selector, index), USE_REGISTER);
    address.scale = (uint8_t)scale;
    push_source(instruction, address);
    finish(selector, instruction);
}

static void select_integer_add(Selector *selector) {
    const Node *left = selector->node->inputs[0], *right = selector->node->inputs[1];
    int32_t offset = 0;
    if (is_small_constant(right)) {
        offset = (int32_t)right->bits;
        if (is_scaled(selector, left)) {
            select_address(selector, NULL, left->inputs[0], (unsigned)left->inputs[1]->bits, offset);
            return;
        }
        if (!is_private(selector, left, IR_ADD) || is_immediate(left->inputs[1])) {
            select_binary(selector, MACHINE_ARITHMETIC, X64_ADD);
            return;
        }
        right = left->inputs[1];
        left = left->inputs[0];
    }
    if (is_scaled(selector, right))
        select_address(selector, left, right->inputs[0], (unsigned)right->inputs[1]->bits, offset);
    else if (is_scaled(selector, left))
        select_address(selector, right, left->inputs[0], (unsigned)left->inputs[1]->bits, offset);
    else if (offset)
        select_address(selector, left, right, 0, offset);
    else
        select_binary(selector, MACHINE_ARITHMETIC, X64_ADD);
}

static void select_integer_multiply(Selector *selector) {
    const Node *left = selector->node->inputs[0], *right = selector->node->inputs[1];
    if (is_constant(right, 3) || is_constant(right, 5) || is_constant(right, 9))
        select_address(selector, left, left, (unsigned)__builtin_ctzll((uint64_t)right->bits - 1), 0);
    else
        select_binary(selector, MACHINE_MULTIPLY, 0);
}

static void select_and(Selector *selector) {
    const Node *node = selector->node, *left = node->inputs[0], *mask = node->inputs[1];
    Width from = is_constant(mask, UINT8_MAX)    ? BITS_8
                 : is_constant(mask, UINT16_MAX) ? BITS_16
                 : is_constant(mask, UINT32_MAX) ? BITS_32
                                                 : BITS_64;
    if (from == BITS_64) {
        select_binary(selector, MACHINE_ARITHMETIC, X64_AND);
        return;
    }
    MachineInstruction *instruction = begin(selector, MACHINE_ZERO_EXTEND, BITS_32, from);
    if (is_private_load(selector, left) && object_model.element_shift[left->access.kind] == from)
        push_access(selector, instruction, left, 0);
    else
        push_node(selector, instruction, left, USE_OPERAND);
    finish(selector, instruction);
}

static void select_wide(Selector *selector, MachineOpcode opcode, unsigned variant, Register result,
                        unsigned right_how) {
    const Node *node = selector->node;
    Variable *left = variable_of(selector, node->inputs[0]);
    left->hint = RAX;
    MachineInstruction *instruction = begin_unary(selector, opcode, width_of(node->kind), variant, left, USE_ANYWHERE);
    push_node(selector, instruction, node->inputs[1], right_how);
    instruction->base.clobbers = register_bit(RAX) | register_bit(RDX);
    fix_result(instruction, result);
    finish(selector, instruction);
}

static void select_divide(Selector *selector, Register result) {
    Type dividend = selector->node->inputs[0]->type, divisor = selector->node->inputs[1]->type;
    Division division = divisor.minimum < 0    ? (divisor.maximum < -1 ? DIVIDE_SIGNED : DIVIDE_ANY)
                        : dividend.minimum < 0 ? DIVIDE_SIGNED
                                               : DIVIDE_UNSIGNED;
    select_wide(selector, MACHINE_DIVIDE, division, result, USE_REGISTER);
}

static void select_shift(Selector *selector, Shift shift) {
    const Node *node = selector->node, *count = node->inputs[1];
    MachineInstruction *instruction = begin(selector, MACHINE_SHIFT, width_of(node->kind), shift);
    if (is_immediate(count)) {
        push_node(selector, instruction, node->inputs[0], USE_OPERAND | TIED);
        push_immediate(instruction, immediate((int32_t)count->bits & (node->kind == KIND_INT ? 31 : 63)));
    } else if (cpu_features.bmi2 && shift != X64_ROR) {
        push_node(selector, instruction, node->inputs[0], USE_OPERAND);
        push_node(selector, instruction, count, USE_REGISTER);
    } else {
        push_node(selector, instruction, node->inputs[0], USE_OPERAND | TIED);
        push_node(selector, instruction, count, USE_ANYWHERE);
        variable_of(selector, count)->hint = RCX;
        instruction->base.clobbers = register_bit(RCX);
    }
    finish(selector, instruction);
}

// Clears or flips the sign bit.
static void select_sign_change(Selector *selector, FloatArithmetic operation) {
    const Node *node = selector->node;
    Node *mask = ARENA_NEW(selector->lir->arena, Node);
    uint64_t sign = UINT64_C(1) << (node->kind == KIND_FLOAT ? 31 : 63);
    *mask = (Node){IR_CONSTANT, node->kind, .bits = (int64_t)(operation == X64_FLOAT_XOR ? sign : sign - 1)};
    Variable *variable = new_variable(selector, node->kind);
    variable->constant = mask;
    MachineInstruction *instruction = begin(selector, MACHINE_FLOAT_BINARY, width_of(node->kind), operation);
    push_node(selector, instruction, node->inputs[0], USE_REGISTER | TIED);
    push_variable(instruction, variable, USE_REGISTER | LATE);
    finish(selector, instruction);
}

static void select_multiply_add(Selector *selector) {
    const Node *node = selector->node;
    MachineInstruction *instruction = begin(selector, MACHINE_MULTIPLY_ADD, width_of(node->kind), 0);
    push_node(selector, instruction, node->inputs[2], USE_OPERAND | TIED);
    push_node(selector, instruction, node->inputs[0], USE_REGISTER | LATE);
    push_node(selector, instruction, node->inputs[1], USE_OPERAND | OR_LOAD | LATE);
    finish(selector, instruction);
}

static void select_convert(Selector *selector) {
    Kind from = selector->node->inputs[0]->kind, to = selector->node->kind;
    if (kind_is_floating(from) && kind_is_floating(to))
        select_unary(selector, MACHINE_FLOAT_UNARY, width_of(from), X64_FLOAT_CONVERT, USE_REGISTER | TIED);
    else if (kind_is_floating(from))
        select_unary(selector, MACHINE_FLOAT_TO_INTEGER, width_of(to), width_of(from), USE_REGISTER);
    else if (kind_is_floating(to))
        select_unary(selector, MACHINE_INTEGER_TO_FLOAT, width_of(to), width_of(from), USE_OPERAND);
    else if (to == KIND_LONG)
        select_unary(selector, MACHINE_SIGN_EXTEND, BITS_64, BITS_32, USE_OPERAND | OR_LOAD);
    else
        select_unary(selector, MACHINE_ZERO_EXTEND, BITS_32, BITS_32, USE_OPERAND);
}

// Tests.

static Condition integer_condition(Relation relation) {
    bool is_unsigned = relation & WHEN_UNSIGNED;
    switch (relation & WHEN_ORDERED) {
    case WHEN_EQUAL: return IF_EQUAL;
    case WHEN_NOT_EQUAL: return IF_NOT_EQUAL;
    case WHEN_LESS: return is_unsigned ? IF_BELOW : IF_LESS;
    case WHEN_LESS_OR_EQUAL: return is_unsigned ? IF_BELOW_EQUAL : IF_LESS_EQUAL;
    case WHEN_GREATER: return is_unsigned ? IF_ABOVE : IF_GREATER;
    case WHEN_GREATER_OR_EQUAL: return is_unsigned ? IF_ABOVE_EQUAL : IF_GREATER_EQUAL;
    default: UNREACHABLE();
    }
}

// NaN sets the flags as if it were both below and equal.
static void push_float_test(Selector *selector, MachineInstruction *instruction, const Node *left, const Node *right,
                            Relation relation) {
    bool on_nan = relation & WHEN_UNORDERED;
    unsigned outcomes = relation & WHEN_ORDERED, sides = relation & WHEN_NOT_EQUAL;
    bool swapped = sides == (on_nan ? WHEN_GREATER : WHEN_LESS);
    instruction->test = TEST_FLOAT;
    if (outcomes == WHEN_EQUAL || outcomes == WHEN_NOT_EQUAL) {
        instruction->condition = outcomes == WHEN_EQUAL ? IF_EQUAL : IF_NOT_EQUAL;
        if (on_nan != (outcomes == WHEN_EQUAL)) instruction->test = TEST_FLOAT_EQUALITY;
    } else if (outcomes == 0 || outcomes == WHEN_ORDERED) {
        CHECK(on_nan == (outcomes == 0));
        instruction->condition = on_nan ? IF_PARITY : IF_NO_PARITY;
    } else if (on_nan) {
        instruction->condition = relation & WHEN_EQUAL ? IF_BELOW_EQUAL : IF_BELOW;
    } else {
        instruction->condition = relation & WHEN_EQUAL ? IF_ABOVE_EQUAL : IF_ABOVE;
    }
    push_node(selector, instruction, swapped ? right : left, USE_REGISTER);
    push_node(selector, instruction, swapped ? left : right, USE_OPERAND | OR_LOAD);
}

static void push_class(Selector *selector, MachineInstruction *instruction, const Node *class, unsigned how) {
    if (class->operation == IR_CLASS)
        push_immediate(instruction, (Immediate){(int32_t)class_index(class->class), RELOCATION_CLASS_INDEX});
    else
        push_variable(instruction, class_form(selector, &selector->facts[class->id].class_index), how);
}

// A load that can be compared with the constant as it is stored.
static bool is_comparable_in_memory(const Selector *selector, const Node *load, const Node *constant,
                                    Relation relation) {
    if (!is_private_load(selector, load) || !is_small_constant(constant)) return false;
    Kind kind = load->access.kind;
    if (kind == KIND_BYTE) return constant->bits == (int8_t)constant->bits;
    return kind == KIND_REFERENCE || (kind == KIND_BOOLEAN && (uint64_t)constant->bits <= 1 &&
                                      (relation == WHEN_EQUAL || relation == WHEN_NOT_EQUAL));
}

// From the first two inputs and the relation of the node in hand.
static void push_test(Selector *selector, MachineInstruction *instruction) {
    const Node *left = selector->node->inputs[0], *right = selector->node->inputs[1];
    Relation relation = selector->node->relation;
    instruction->test_width = width_of(left->kind);
    if (kind_is_floating(left->kind)) {
        push_float_test(selector, instruction, left, right, relation);
        return;
    }
    if (!is_immediate(right) && (node_has(left, IS_CONSTANT) || is_memory_operand(selector, left))) {
        left = right;
        right = selector->node->inputs[0];
        relation = relation_swapped(relation);
    }
    instruction->condition = integer_condition(relation);
    bool is_equality = instruction->condition == IF_EQUAL || instruction->condition == IF_NOT_EQUAL;
    if (is_equality && left->operation == IR_CLASS_OF &&
        (right->operation == IR_CLASS || right->operation == IR_CLASS_OF)) {
        push_class(selector, instruction, left, USE_REGISTER);
        push_class(selector, instruction, right, USE_OPERAND);
        return;
    }
    if (is_comparable_in_memory(selector, left, right, relation)) {
        instruction->test_width = object_model.element_shift[left->access.kind];
        push_access(selector, instruction, left, 0);
        push_immediate(instruction, immediate_of(right));
        return;
    }
    if (stays_narrow(selector, left) && is_constant(right, 0)) {
        instruction->test_width = BITS_32;
        push_variable(instruction, lir_variable(selector->lir, left), USE_OPERAND);
        push_immediate(instruction, immediate(0));
        return;
    }
    if (is_equality && is_constant(right, 0) && is_private(selector, left, IR_AND)) {
        instruction->test = TEST_BITS;
        right = left->inputs[1];
        left = left->inputs[0];
    }
    push_node(selector, instruction, left, is_immediate(right) ? USE_OPERAND | OR_LOAD : USE_REGISTER);
    push_node(selector, instruction, right, USE_OPERAND | OR_IMMEDIATE | OR_LOAD);
}

static void select_choice(Selector *selector) {
    const Node *node = selector->node, *yes = node->inputs[2], *no = node->inputs[3];
    MachineInstruction *instruction = begin(selector, MACHINE_SELECT, width_of(node->kind), 0);
    push_test(selector, instruction);
    bool is_truth = (is_constant(yes, 1) && is_constant(no, 0)) || (is_constant(yes, 0) && is_constant(no, 1));
    if (is_truth && !kind_is_floating(node->kind) && instruction->test != TEST_FLOAT_EQUALITY) {
        instruction->opcode = MACHINE_SET;
        if (no->bits) instruction->condition = condition_negated(instruction->condition);
    } else {
        if (is_immediate(yes)) {
            instruction->condition = condition_negated(instruction->condition);
            yes = no;
            no = node->inputs[2];
        }
        push_node(selector, instruction, yes, USE_OPERAND | (is_immediate(no) ? LATE : TIED));
        push_node(selector, instruction, no, USE_OPERAND | OR_IMMEDIATE | TIED);
    }
    finish(selector, instruction);
}

static const Source *accessed_address(const MachineInstruction *instruction) {
    if (instruction->opcode == MACHINE_ADDRESS) return NULL;
    for (unsigned index = 0; index < instruction->source_count; index++)
        if (instruction->sources[index].form == SOURCE_ADDRESS) return &instruction->sources[index];
    return NULL;
}

// Lets the next access to the object stand for the guard, if nothing that can be seen comes between them.
static bool make_null_check_implicit(Selector *selector) {
    const Node *guard = selector->node, *object = guard->inputs[0];
    if (object->kind != KIND_REFERENCE || guard->relation != WHEN_NOT_EQUAL || !is_constant(guard->inputs[1], 0) ||
        guard->trap.keeps_code || node_has(object, IS_CONSTANT))
        return false;
    Instruction *later = selector->following;
    for (unsigned step = 0; later && step < NULL_CHECK_SEARCH_LIMIT; step++, later = later->next) {
        const Source *address = accessed_address((const MachineInstruction *)later);
        if (later->null_check || (later->flags & INSTRUCTION_RAW_ACCESS)) return false;
        int use = !address ? NO_USE : address->base == NO_USE ? address->index : address->base;
        if (use >= 0 && later->uses[use].variable == selector->lir->variables[object->id]) {
            if ((address->base != NO_USE && address->index != NO_USE) ||
                (uint32_t)address->value.value >= IMPLICIT_NULL_CHECK_LIMIT)
                return false;
            later->null_check = guard;
            later->states[1] = lir_state(selector->lir, guard->state);
            return true;
        }
        if (!(later->flags & INSTRUCTION_PURE) || ((const MachineInstruction *)later)->opcode == MACHINE_DECODE)
            return false;
    }
    return false;
}

static void select_guard(Selector *selector) {
    if (make_null_check_implicit(selector)) return;
    MachineInstruction *instruction = begin(selector, MACHINE_GUARD, BITS_32, 0);
    push_test(selector, instruction);
    keep_state(selector, instruction);
    finish(selector, instruction);
}

// Memory.

static void select_load_at(Selector *selector, Kind kind, Source address) {
    MachineInstruction *instruction = begin(selector, kind_is_floating(kind) ? MACHINE_LOAD_FLOAT : MACHINE_ZERO_EXTEND,
                                            width_of(kind), width_of(kind));
    push_source(instruction, address);
    finish(selector, instruction);
}

static void select_load(Selector *selector) {
    const Node *node = selector->node;
    MachineInstruction *instruction =
        begin(selector, kind_is_floating(node->kind) ? MACHINE_LOAD_FLOAT : MACHINE_LOAD, width_of(node->kind),
              stays_narrow(selector, node) ? KIND_INT : node->access.kind);
    push_access(selector, instruction, node, 0);
    if (has_effect(node)) instruction->base.flags &= (uint8_t)~INSTRUCTION_PURE;
    finish(selector, instruction);
}

// The stored form of a reference is not traced, so it must be used before the next safepoint.
static Variable *stored_form(Selector *selector, const Node *value) {
    Variable *variable = lir_variable(selector->lir, value);
    if (variable->kind != KIND_REFERENCE || !object_model.narrow_references || is_immediate(value)) return variable;
    return finish_as(selector, begin_unary(selector, MACHINE_ENCODE, BITS_64, 0, variable, USE_REGISTER | TIED),
                     new_variable(selector, KIND_INT));
}

static void select_barrier(Selector *selector) {
    const Node *node = selector->node;
    if (node->access.kind != KIND_REFERENCE || (node->access.flags & ACCESS_NO_BARRIER) ||
        is_immediate(node->inputs[2]))
        return;
    MachineInstruction *instruction = begin(selector, MACHINE_STORE_BARRIER, BITS_64, 0);
    push_access(selector, instruction, node, 0);
    instruction->base.temporary_count = 1;
    finish_as(selector, instruction, NULL);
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
                begin(selector, MACHINE_UPDATE, width_of(value->kind), UPDATES[row].arithmetic);
            push_access(selector, instruction, store, 0);
            push_node(selector, instruction, value->inputs[!side], USE_REGISTER | OR_IMMEDIATE);
            finish(selector, instruction);
            return true;
        }
    }
    return false;
}

static void select_store(Selector *selector) {
    if (select_update(selector)) return;
    const Node *node = selector->node, *value = node->inputs[2];
    Width width = object_model.element_shift[node->access.kind];
    if (value->operation == IR_NARROW && object_model.element_shift[value->narrow_kind] >= width)
        value = value->inputs[0];
    bool is_bits = value->operation == IR_CONSTANT && (width < BITS_64 || value->bits == (int32_t)value->bits);
    MachineInstruction *instruction =
        begin(selector, kind_is_floating(value->kind) && !is_bits ? MACHINE_STORE_FLOAT : MACHINE_STORE, width, 0);
    push_access(selector, instruction, node, 0);
    if (is_bits || is_immediate(value))
        push_immediate(instruction, immediate_of(value));
    else
        push_variable(instruction, stored_form(selector, value), USE_REGISTER);
    finish(selector, instruction);
    select_barrier(selector);
}

static void select_atomic(Selector *selector, MachineOpcode opcode) {
    const Node *node = selector->node;
    MachineInstruction *instruction = begin(selector, opcode, object_model.element_shift[node->access.kind], 0);
    push_access(selector, instruction, node, LATE);
    push_variable(instruction, stored_form(selector, node->inputs[2]), USE_REGISTER | TIED);
    if (opcode == MACHINE_COMPARE_EXCHANGE) {
        Variable *expected = stored_form(selector, node->inputs[3]);
        expected->hint = RAX;
        push_variable(instruction, expected, USE_ANYWHERE);
        fix_result(instruction, RAX);
    }
    if (node->kind == KIND_REFERENCE && object_model.narrow_references) {
        Variable *stored = finish_as(selector, instruction, new_variable(selector, KIND_INT));
        instruction = begin_unary(selector, MACHINE_LOAD, BITS_64, KIND_REFERENCE, stored, USE_OPERAND | TIED);
    }
    finish(selector, instruction);
    select_barrier(selector);
}

// Makes whichever of the index, the offset in class space and the address are needed.
static void select_class_of(Selector *selector) {
    const Node *node = selector->node;
    NodeFacts *facts = &selector->facts[node->id];
    Variable *address = selector->lir->variables[node->id];
    if (!object_model.class_space_base) facts->class_offset = address;
    if (address) class_form(selector, &facts->class_offset);
    if (facts->class_offset) class_form(selector, &facts->class_index);
    if (!facts->class_index) return;
    MachineInstruction *instruction = begin(selector, MACHINE_CLASS_INDEX, BITS_32, 0);
    push_source(instruction, field_address(selector, instruction, node->inputs[0], 0, USE_REGISTER));
    finish_as(selector, instruction, facts->class_index);
    if (!facts->class_offset) return;
    shift_class_index(selector, node, facts->class_offset);
    if (!address || address == facts->class_offset) return;
    instruction = begin(selector, MACHINE_ADDRESS, BITS_32, 0);
    push_source(instruction, base_address(selector, instruction, node, 0, USE_REGISTER | TIED));
    finish(selector, instruction);
}

static void select_mirror_of(Selector *selector) {
    MachineInstruction *instruction = begin(selector, MACHINE_ZERO_EXTEND, BITS_64, BITS_64);
    push_source(instruction,
                base_address(selector, instruction, selector->node->inputs[0], offsetof(Class, mirror), USE_REGISTER));
    Variable *root = finish_as(selector, instruction, new_variable(selector, KIND_LONG));
    instruction = begin(selector, MACHINE_ZERO_EXTEND, BITS_64, BITS_64);
    push_source(instruction, address_in(instruction, root, 0));
    finish(selector, instruction);
}

// A pointer into the array, which is not traced and so dies in the loop.
static Variable *vector_base(Selector *selector, const VectorStep *step) {
    Node *const *inputs = selector->node->inputs;
    MachineInstruction *instruction = begin(selector, MACHINE_ADDRESS, BITS_64, 0);
    Source address = address_in(instruction, variable_of(selector, inputs[step->input]), 0);
    address.index = add_use(instruction, variable_of(selector, inputs[step->index_input]), USE_REGISTER);
    address.scale = object_model.element_shift[step->other_kind];
    push_source(instruction, address);
    return finish_as(selector, instruction, new_variable(selector, KIND_LONG));
}

static void select_vector_loop(Selector *selector) {
    const Node *node = selector->node;
    const VectorLoop *loop = node->vector_loop;
    MachineInstruction *instruction = begin_with_uses(selector, MACHINE_VECTOR_LOOP, 2 + loop->step_count);
    instruction->targets = ARENA_NEW_ARRAY(selector->lir->arena, uint16_t, loop->step_count);
    add_use(instruction, variable_of(selector, node->inputs[0]), USE_OPERAND);
    add_use(instruction, variable_of(selector, node->inputs[1]), USE_REGISTER);
    for (unsigned index = 0; index < loop->step_count; index++) {
        const VectorStep *step = &loop->steps[index], *same = first_with_same_input(loop, step);
        if (!step->input) continue;

        instruction->targets[index] =
            same != step ? instruction->targets[same - loop->steps]
                         : (uint16_t)add_use(instruction,
                                             step->index_input ? vector_base(selector, step)
                                                               : variable_of(selector, node->inputs[step->input]),
                                             USE_REGISTER);
    }
    instruction->base.temporary_count = 3;
    instruction->base.clobbers = vector_loop_clobbers(loop);
    finish(selector, instruction);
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

// A floating value arrives as its bits.
static void finish_with_bits_in(Selector *selector, MachineInstruction *instruction, Register number) {
    const Node *node = selector->node;
    Variable *result = selector->lir->variables[node->id];
    if (result) fix_result(instruction, number);
    if (!result || !kind_is_floating(node->kind)) {
        finish_as(selector, instruction, result);
        return;
    }
    Variable *bits = finish_as(selector, instruction, new_variable(selector, KIND_LONG));
    finish(selector, begin_unary(selector, MACHINE_BITS_TO_FLOAT, width_of(node->kind), 0, bits, USE_OPERAND));
}

static void finish_call(Selector *selector, MachineInstruction *instruction) {
    instruction->base.flags |= INSTRUCTION_CALLS;
    instruction->base.clobbers = GENERAL_REGISTERS | FLOATING_REGISTERS;
    keep_state(selector, instruction);
    finish_with_bits_in(selector, instruction, RESULT_REGISTER);
}

static void select_call(Selector *selector) {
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
        MachineInstruction *store = begin(selector, MACHINE_STORE, BITS_64, 0);
        push_source(store, fixed_address(BASE_FRAME, immediate((int32_t)(dimension * sizeof(Value)))));
        push_node(selector, store, node->inputs[1 + dimension], USE_REGISTER);
        finish_as(selector, store, NULL);
    }
    MachineInstruction *lengths = begin(selector, MACHINE_ADDRESS, BITS_64, 0);
    push_source(lengths, fixed_address(BASE_FRAME, immediate(0)));
    transfer(call, variable_of(selector, node->inputs[0]), argument_target(0));
    transfer(call, int_constant(selector, (int32_t)dimensions), argument_target(1));
    transfer(call, finish_as(selector, lengths, new_variable(selector, KIND_LONG)), argument_target(2));
}

static void select_runtime_call(Selector *selector, RuntimeCall call) {
    MachineInstruction *instruction = begin_transfer(selector, MACHINE_CALL_RUNTIME, selector->node->input_count + 1);
    instruction->variant = call;
    if (call == RUNTIME_NEW_MULTI_ARRAY)
        transfer_dimensions(selector, instruction);
    else
        transfer_arguments(selector, instruction, 0);
    finish_call(selector, instruction);
}

static void select_leaf_call(Selector *selector) {
    static const Register C_ARGUMENTS[NATIVE_GENERAL_ARGUMENTS] = {RDI, RSI, RDX, RCX, R8, R9};
    const Node *node = selector->node;
    MachineInstruction *instruction = begin_transfer(selector, MACHINE_CALL_LEAF, node->input_count);
    CHECK(node->input_count <= NATIVE_GENERAL_ARGUMENTS);
    for (uint32_t input = 0; input < node->input_count; input++)
        transfer(instruction, variable_of(selector, node->inputs[input]), C_ARGUMENTS[input]);
    instruction->base.clobbers = (GENERAL_REGISTERS & ~KEPT_BY_C) | FLOATING_REGISTERS;
    finish_with_bits_in(selector, instruction, RAX);
}

static void select_exit(Selector *selector, MachineOpcode opcode) {
    MachineInstruction *instruction = begin_transfer(selector, opcode, 1);
    if (selector->node->input_count)
        transfer(instruction, variable_of(selector, selector->node->inputs[0]), RESULT_REGISTER);
    finish_as(selector, instruction, NULL);
}

// An inline fast path, and a call that keeps the registers.
static void select_with_slow_path(Selector *selector, MachineOpcode opcode) {
    const Node *node = selector->node;
    bool is_lock = opcode == MACHINE_LOCK || opcode == MACHINE_UNLOCK;
    MachineInstruction *instruction = begin(selector, opcode, BITS_64, 0);
    for (uint32_t input = 0; input < node->input_count; input++)
        push_node(selector, instruction, node->inputs[input], USE_REGISTER | LATE | (is_lock ? 0 : OR_IMMEDIATE));
    if (opcode == MACHINE_NEW_GROUP)
        push_immediate(instruction, immediate((int32_t)((node->group->size - array_base(KIND_INT)) / sizeof(int32_t))));
    instruction->base.temporary_count = opcode != MACHINE_POLL;
    if (is_lock) instruction->base.clobbers = register_bit(RAX);
    keep_state(selector, instruction);
    finish(selector, instruction);
}

// The argument registers are claimed first of all, before anything else can take one.
static void select_parameter(Selector *selector) {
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

static void move_register_claims_first(LirBlock *entry) {
    for (Instruction *instruction = entry->first->next, *next; instruction; instruction = next) {
        next = instruction->next;
        if (instruction->node->operation != IR_PARAMETER) break;
        if (((MachineInstruction *)instruction)->opcode != MACHINE_NOTHING) continue;
        instruction->previous->next = next;
        next->previous = instruction->previous;
        lir_insert(entry, instruction, entry->first);
    }
}

static void select_plain(Selector *selector, MachineOpcode opcode) {
    finish_as(selector, begin_with_uses(selector, opcode, 0), NULL);
}

static void select_node(Selector *selector) {
    const Node *node = selector->node;
    Width width = width_of(node->kind), input_width = node->input_count ? width_of(node->inputs[0]->kind) : width;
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
    case IR_FENCE: return node->fence == FENCE_FULL ? select_plain(selector, MACHINE_FENCE) : (void)0;
    case IR_VECTOR_LOOP: return select_vector_loop(selector);
    case IR_SPIN_WAIT: return select_plain(selector, MACHINE_PAUSE);
    case IR_KEEP_ALIVE: return select_unary(selector, MACHINE_NOTHING, width, 0, USE_ANYWHERE);

    case IR_NEW_INSTANCE: return select_with_slow_path(selector, MACHINE_NEW_INSTANCE);
    case IR_NEW_ARRAY:
        return node->inputs[0]->operation == IR_CLASS ? select_with_slow_path(selector, MACHINE_NEW_ARRAY)
                                                      : select_runtime_call(selector, RUNTIME_NEW_ARRAY);
    case IR_NEW_GROUP: return select_with_slow_path(selector, MACHINE_NEW_GROUP);
    case IR_GROUP_MEMBER:
        instruction = begin(selector, MACHINE_ADDRESS, BITS_64, 0);
        push_source(instruction,
                    address_in(instruction, variable_of(selector, node->inputs[0]), (int32_t)node->offset));
        return finish(selector, instruction);
    case IR_LOCK: return select_with_slow_path(selector, MACHINE_LOCK);
    case IR_UNLOCK: return select_with_slow_path(selector, MACHINE_UNLOCK);
    case IR_POLL: return select_with_slow_path(selector, MACHINE_POLL);
    case IR_CALL: return select_call(selector);
    case IR_CALL_RUNTIME: return select_runtime_call(selector, node->runtime_call);
    case IR_CALL_LEAF: return select_leaf_call(selector);
    case IR_CAUGHT:
        return finish_with_bits_in(selector, begin_with_uses(selector, MACHINE_NOTHING, 0), RESULT_REGISTER);
    case IR_GUARD: return select_guard(selector);

    case IR_JUMP:
    case IR_CATCH: return select_plain(selector, MACHINE_JUMP);
    case IR_BRANCH:
        instruction = begin(selector, MACHINE_BRANCH, BITS_32, 0);
        push_test(selector, instruction);
        return finish(selector, instruction);
    case IR_SWITCH:
        instruction =
            begin_unary(selector, MACHINE_SWITCH, BITS_32, 0, variable_of(selector, node->inputs[0]), USE_REGISTER);
        instruction->base.temporary_count = 1;
        return finish(selector, instruction);
    case IR_RETURN: return select_exit(selector, MACHINE_RETURN);
    case IR_UNWIND: return select_exit(selector, MACHINE_UNWIND);
    case IR_DEOPTIMIZE:
        instruction = begin_with_uses(selector, MACHINE_DEOPTIMIZE, 0);
        keep_state(selector, instruction);
        return finish(selector, instruction);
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
