// The machine code of each bytecode, for both lower tiers. A template reads its opcode from the generator.
#pragma once

#include "baseline/generator.h"

void emit_template(Generator *generator, Opcode opcode, bool wide);

// The kinds that the bytecode table gives the current opcode: of the value that it pops first, and of its result.
Kind popped_kind(const Generator *generator);
Kind pushed_kind(const Generator *generator);

// The interpreter loads a big-endian operand of the instruction, `offset` bytes into it.
void load_operand(Generator *generator, Register target, int32_t offset, Width width, bool is_signed);

Operand instruction_local(Generator *generator); // may change RAX

// Arithmetic.
void template_integer_arithmetic(Generator *generator, Arithmetic operation);
void template_multiply(Generator *generator);
void template_divide(Generator *generator, Register result);
void template_shift(Generator *generator, Shift operation);
void template_negate(Generator *generator);
void template_float_arithmetic(Generator *generator, FloatArithmetic operation);
void template_float_remainder(Generator *generator);
void template_convert(Generator *generator);
void template_narrow(Generator *generator, Kind kind);
void template_compare_longs(Generator *generator);
void template_compare_floats(Generator *generator, int unordered);
void narrow_register(Assembler *assembler, Kind kind, Register value); // an int to the range of its kind

// Objects and arrays.
void template_array_load(Generator *generator, Kind element);
void template_array_store(Generator *generator, Kind element);
void template_array_length(Generator *generator);
void template_field(Generator *generator, LinkUse use);
void template_new(Generator *generator);
void template_new_array(Generator *generator);
void template_new_multi_array(Generator *generator);
void template_type_check(Generator *generator);
void template_monitor(Generator *generator);

// Control.
void template_if(Generator *generator, Condition condition);
void template_goto(Generator *generator);
void template_jump_to_subroutine(Generator *generator);
void template_return_from_subroutine(Generator *generator);
void template_switch(Generator *generator);
void template_throw(Generator *generator);

// Calls.
void template_invoke(Generator *generator, LinkUse use);
void template_return(Generator *generator);
void interpreter_take_result(Generator *generator); // what follows a call
void interpreter_pop_frame(Assembler *assembler);   // leaves the method in RBX; changes R10
// Locks what a synchronized method locks, in a frame whose stack is empty. The interpreter has tested that the method
// is one.
void lock_method(Generator *generator);
void unlock_method(Generator *generator);
// Copies the argument slots from REGISTER_ARGUMENT_SLOTS up to `count`, if any, between Thread.arguments and slots in
// memory. Changes `count` and R10.
void copy_extra_arguments(Assembler *assembler, Operand first_slot, Register count, bool to_thread);
