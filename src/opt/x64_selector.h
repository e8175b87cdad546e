// What the files of instruction selection share; see x64_select.c.
#pragma once

#include "opt/graph.h"
#include "opt/x64_instruction.h"

#define GENERAL_REGISTERS (0xffffu & ~(1u << RSP | 1u << THREAD_REGISTER))
#define FLOATING_REGISTERS 0xffff0000u

typedef struct NodeFacts {
    uint32_t use_count; // a state counts as several
    uint32_t epoch;
    bool is_only_copied;   // a load whose only use is as the value of a store
    Variable *class_index; // the three cheaper forms of a CLASS_OF
    Variable *class_offset;
    Variable *upper_header;
} NodeFacts;

typedef struct Selector {
    Lir *lir;
    NodeFacts *facts; // by Node.id
    LirBlock *block;
    const Node *node;
    Instruction *following;    // the first of those made for later nodes
    unsigned copies_under_way; // the loads that are only copied, and live here
} Selector;

// How a source is used: a UseKind and these.
enum { KIND_MASK = 3, LATE = 4, TIED = 8, OR_IMMEDIATE = 16, OR_LOAD = 32 };

// x64_selector.c
bool has_effect(const Node *node);
void gather_facts(Selector *selector);
// Whether the node in hand is the only one that needs `node`, and may compute it.
bool is_private(const Selector *selector, const Node *node, Operation operation);
// A raw access stays an instruction of its own, which a bus error can skip.
bool is_private_load(const Selector *selector, const Node *node);
// A load whose bits in memory are its value.
bool is_memory_operand(const Selector *selector, const Node *node);
bool is_immediate(const Node *node);
bool is_small_constant(const Node *node);
Immediate immediate_of(const Node *node);
MachineInstruction *begin_with_uses(Selector *selector, MachineOpcode opcode, size_t use_count);
MachineInstruction *begin_instruction(Selector *selector, MachineOpcode opcode, Width width, unsigned variant);
Variable *finish_with_result(Selector *selector, MachineInstruction *instruction, Variable *result);
Variable *new_variable(Selector *selector, Kind kind);
// With the node in hand as its result, if that is needed.
void finish_node(Selector *selector, MachineInstruction *instruction);
void fix_result(MachineInstruction *instruction, Register number);
void keep_state(Selector *selector, MachineInstruction *instruction);
int8_t add_use(MachineInstruction *instruction, Variable *variable, unsigned how);
void push_source(MachineInstruction *instruction, Source source);
void push_variable(MachineInstruction *instruction, Variable *variable, unsigned how);
MachineInstruction *begin_unary(Selector *selector, MachineOpcode opcode, Width width, unsigned variant,
                                Variable *source, unsigned how);
void push_immediate(MachineInstruction *instruction, Immediate value);
bool stays_narrow(const Selector *selector, const Node *node);
bool can_scale_references(void);
// For the instruction that is being made. A reference that stays narrow is decoded just before it.
Variable *variable_of(Selector *selector, const Node *node);
Source fixed_address(int base, Immediate displacement);
Source address_in(MachineInstruction *instruction, Variable *base, int32_t offset);
Variable *class_form(Selector *selector, Variable **form);
void shift_class_index(Selector *selector, const Node *class_of, Variable *offset);
Source base_address(Selector *selector, MachineInstruction *instruction, const Node *base, int32_t offset,
                    unsigned how);
Source field_address(Selector *selector, MachineInstruction *instruction, const Node *base, int32_t offset,
                     unsigned how);
void push_access(Selector *selector, MachineInstruction *instruction, const Node *access, unsigned late);
void push_node(Selector *selector, MachineInstruction *instruction, const Node *node, unsigned how);
void select_unary(Selector *selector, MachineOpcode opcode, Width width, unsigned variant, unsigned how);

// Each of the rest makes the instructions of the node in hand.

// x64_select_values.c
void select_binary(Selector *selector, MachineOpcode opcode, unsigned variant);
void select_integer_add(Selector *selector);
void select_integer_multiply(Selector *selector);
void select_and(Selector *selector);
void select_wide(Selector *selector, MachineOpcode opcode, unsigned variant, Register result, unsigned right_how);
void select_divide(Selector *selector, Register result);
void select_shift(Selector *selector, Shift shift);
// Clears or flips the sign bit.
void select_sign_change(Selector *selector, FloatArithmetic operation);
void select_multiply_add(Selector *selector);
void select_convert(Selector *selector);
void select_from_half(Selector *selector);
void select_to_half(Selector *selector);
// From the first two inputs and the relation of the node in hand.
void push_test(Selector *selector, MachineInstruction *instruction);
void select_choice(Selector *selector);
void select_guard(Selector *selector);

// x64_select_vectors.c
void select_vector(Selector *selector);

// x64_select_effects.c
void select_load_at(Selector *selector, Kind kind, Source address);
void select_load(Selector *selector);
void select_store(Selector *selector);
void select_atomic(Selector *selector, MachineOpcode opcode);
// Makes whichever of the index, the offset in class space and the address are needed.
void select_class_of(Selector *selector);
void select_mirror_of(Selector *selector);
// A floating value arrives as its bits.
void finish_with_bits_in(Selector *selector, MachineInstruction *instruction, Register number);
void select_call(Selector *selector);
void select_runtime_call(Selector *selector, RuntimeCall call);
void select_leaf_call(Selector *selector);
void select_exit(Selector *selector, MachineOpcode opcode);
// An inline fast path, and a call that keeps the registers.
void select_with_slow_path(Selector *selector, MachineOpcode opcode);
// The argument registers are claimed first of all, before anything else can take one.
void select_parameter(Selector *selector);
void move_register_claims_first(LirBlock *entry);
