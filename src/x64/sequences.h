// The register convention, and the instruction sequences that every tier shares. Each sequence changes the flags and
// only the registers that it is given. Temporaries differ from every other register argument unless a comment says
// otherwise.
#pragma once

#include "code/stubs.h"
#include "runtime/thread.h"
#include "x64/assembler.h"

#define THREAD_REGISTER R15
#define METHOD_REGISTER RBX // the callee, on entry
#define RESULT_REGISTER RAX // also for the bits of a float or a double
// By slot. RAX and R10 are free at a call. The first five are also C's second to sixth arguments.
static const Register ARGUMENT_REGISTERS[REGISTER_ARGUMENT_SLOTS] = {RSI, RDX, RCX, R8, R9, RDI, R11, R12};

#define AT_THREAD(member) AT_MEMBER(THREAD_REGISTER, Thread, member)
static inline Operand at_thread_argument(unsigned slot) {
    return operand_plus(AT_THREAD(arguments), (int32_t)(slot * sizeof(Value)));
}

// Objects.
static inline Width kind_width(Kind kind) { return kind == KIND_INT || kind == KIND_FLOAT ? BITS_32 : BITS_64; }
static inline Width reference_width(void) { return object_model.narrow_references ? BITS_32 : BITS_64; }
void emit_decode_reference(Assembler *assembler, Register target,
                           Register source); // stored form to address; the two may be the same
void emit_encode_reference(Assembler *assembler, Register target, Register source);
// In these three the first instruction is the access, so it can serve as a null check, and `target` may be a register
// of the source.
void emit_load_value(Assembler *assembler, Kind kind, Register target,
                     Operand source); // any kind; floating values as bits
void emit_load_class_index(Assembler *assembler, Register target, Register object);
void emit_load_class_index_at(Assembler *assembler, Register target, Operand header);
void emit_load_class(Assembler *assembler, Register target, Register object);
// The barrier after a reference has been stored in `slot`. `temporary` may be a register of `slot`.
void emit_store_barrier(Assembler *assembler, Operand slot, Register temporary);

// Subtype checks, on classes. They leave the flags equal for a subtype.
void emit_subtype_check(Assembler *assembler, Register class, const Class *super, Register temporary);
void emit_dynamic_subtype_check(Assembler *assembler, Register class, Register super, Register temporary);

// Calls. Arguments are in place, and the receiver is not null unless the class load serves as its check.
void emit_call_method(Assembler *assembler, const Method *method);
void emit_call_selected(Assembler *assembler); // METHOD_REGISTER holds the callee
// These put the callee in METHOD_REGISTER, given the receiver's class, which is neither that register nor changed.
void emit_select_virtual(Assembler *assembler, Register class, const Method *method);
void emit_select_interface(Assembler *assembler, Register class, const Method *method, Label *not_implemented);
// The same for the method that is in METHOD_REGISTER. The interface form changes `class`, to the interface on failure.
void emit_select_virtual_dynamic(Assembler *assembler, Register class);
void emit_select_interface_dynamic(Assembler *assembler, Register class, Register temporary, Label *not_implemented);
// A C function that reaches no safepoint, by the C convention. Changes RAX and all that C may change.
void emit_call_leaf(Assembler *assembler, const void *function);

// Jumps to `slow` when the thread should call RUNTIME_POLL.
void emit_poll(Assembler *assembler, Label *slow);
// Checks the stack limit and makes the frame. `needed` is at least frame_size. Changes RAX.
void emit_prologue(Assembler *assembler, uint32_t frame_size, uint32_t needed);
void emit_epilogue(Assembler *assembler, uint32_t frame_size); // and returns

// Inline allocation; `slow` finds the inputs unchanged. The class of an instance is initialised.
void emit_new_instance(Assembler *assembler, Register result, const Class *class, Register temporary, Label *slow);
void emit_new_instance_dynamic(Assembler *assembler, Register result, Register class, Register temporary, Label *slow);
// `length` is a zero-extended int; a negative one goes to `slow`.
void emit_new_array(Assembler *assembler, Register result, const Class *class, Register length, Register temporary,
                    Label *slow);
void emit_new_array_dynamic(Assembler *assembler, Register result, Register class, Register length, Register temporary,
                            Label *slow); // of references
void emit_new_array_of_length(Assembler *assembler, Register result, const Class *class, uint32_t length,
                              Register temporary, Label *slow);

// The two halves of those, for several objects at once: zeroed memory, and what makes an object of some of it.
void emit_claim(Assembler *assembler, Register result, int32_t size, Register temporary, Label *slow);
void emit_header(Assembler *assembler, Operand object, const Class *class, uint32_t length, Register temporary);

// Fast locking of an object that is not null. Both change RAX, which is neither argument. `slow` calls RUNTIME_LOCK or
// RUNTIME_UNLOCK.
void emit_lock(Assembler *assembler, Register object, Register temporary, Label *slow);
void emit_unlock(Assembler *assembler, Register object, Register temporary, Label *slow);

// Java's arithmetic where the machine's differs.
// RAX by a divisor that is not zero and is in neither RAX nor RDX; the quotient is left in RAX and the remainder in
// RDX.
void emit_java_divide(Assembler *assembler, Width width, Register divisor);
// Saturates, and turns NaN into 0.
void emit_java_float_to_integer(Assembler *assembler, Width width, Register target, Width from, FloatRegister source);
// Its two parts. The second must follow if the first sets the overflow flag.
void emit_ordinary_truncation(Assembler *assembler, Width width, Register target, Width from, FloatRegister source);
void emit_saturation(Assembler *assembler, Width width, Register target, Width from, FloatRegister source);
// -1, 0 or 1 as a zero-extended int; `unordered` is the result for NaN.
void emit_java_float_compare(Assembler *assembler, Width width, Register target, FloatRegister left,
                             FloatRegister right, int unordered);
// The same from the flags of a signed comparison.
void emit_java_three_way(Assembler *assembler, Register target, Register temporary);
