// What the verifier's files share. A check that fails does not return: it jumps back to verify_class_file, and never
// across a call of the host.
#pragma once

#include "base/arena.h"
#include "classfile/bytecodes.h"
#include "classfile/descriptor.h"
#include "classfile/handler_index.h"
#include "classfile/verifier.h"

#include <setjmp.h>

// A verification type. A class or array type is the address of its name above the name's 16-bit length, so that taking
// one from a constant, a descriptor or an array type costs nothing; equal names need not be equal words. The others
// are small numbers, and a slot's second half has a type of its own.
typedef uint64_t Type;
enum {
    TYPE_TOP, // these are numbered as in a StackMapTable
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_LONG,
    TYPE_NULL,
    TYPE_UNINITIALIZED_THIS,
    TYPE_DOUBLE_SECOND,
    TYPE_LONG_SECOND,
    TYPE_ANY_REFERENCE, // only ever expected: it takes uninitialised objects too
    TYPE_UNINITIALIZED, // plus the bci of the `new`
};

static inline Type type_named(Utf8 name) { return (Type)(uintptr_t)name.bytes << 16 | name.length; }
#define TYPE_NAMED(literal) type_named(UTF8(literal))
static inline bool type_has_name(Type type) { return type > UINT32_MAX; }
static inline Utf8 type_name(Type type) { return (Utf8){(const char *)(uintptr_t)(type >> 16), (uint16_t)type}; }
static inline bool type_is_array(Type type) { return type_has_name(type) && type_name(type).bytes[0] == '['; }
static inline bool type_is_wide(Type type) { return type == TYPE_LONG || type == TYPE_DOUBLE; }
static inline Type type_second_half(Type type) { return type == TYPE_LONG ? TYPE_LONG_SECOND : TYPE_DOUBLE_SECOND; }
static inline bool type_is_second_half(Type type) { return type == TYPE_LONG_SECOND || type == TYPE_DOUBLE_SECOND; }
static inline bool type_equals(Type a, Type b) {
    return a == b || (type_has_name(a) && type_has_name(b) && utf8_same(type_name(a), type_name(b)));
}

// From a letter of a descriptor or of the bytecode table. Void gives TYPE_TOP.
static inline Type type_from_letter(char letter) {
    switch (letter) {
    case 'V': return TYPE_TOP;
    case 'A': return TYPE_ANY_REFERENCE;
    case 'F': return TYPE_FLOAT;
    case 'J': return TYPE_LONG;
    case 'D': return TYPE_DOUBLE;
    default: return TYPE_INT;
    }
}
static inline Type type_from_descriptor(Utf8 text) {
    return text.length == 1 ? type_from_letter(text.bytes[0]) : type_named(descriptor_class_name(text));
}

typedef struct TypeFrame {
    Type *locals, *stack;
    unsigned local_count; // the rest are TYPE_TOP
    unsigned depth;
    bool this_uninitialized;
} TypeFrame;

enum { MARK_INSTRUCTION = 1, MARK_FIRST_FRAME = 2 };

typedef struct Verifier {
    const ClassFile *file;
    VerifierHost *host;
    Type this_type;

    // Of the method being verified.
    MethodBody body;
    Type result;
    unsigned bci;
    uint32_t *marks;     // by bci: 0 within an instruction, or MARK_FIRST_FRAME plus its index in `recorded`
    TypeFrame *recorded; // the StackMapTable
    TypeFrame frame;     // before or after the instruction at `bci`; it has all max_locals locals
    // The present locals begin with this many of an array that recorded frames share, so those need no comparing.
    const Type *adopted;
    unsigned adopted_count;
    HandlerIndex handlers;
    unsigned handlers_seen; // the rows that start before this bci have accepted the present locals
    unsigned handlers_due;  // and no other starts before this one

    Arena arena;
    Verdict verdict;
    Rejection *rejection;
    jmp_buf failure;
} Verifier;

_Noreturn void verifier_fail(Verifier *verifier, Verdict verdict, const char *format, ...) PRINTF_LIKE(3, 4);
#define VERIFY_AS(verdict, condition, ...) (LIKELY(condition) ? (void)0 : verifier_fail(verifier, verdict, __VA_ARGS__))
#define VERIFY(condition, ...) VERIFY_AS(VERDICT_VERIFY_ERROR, condition, __VA_ARGS__)

static inline void note_changed_locals(Verifier *verifier, unsigned first) {
    verifier->handlers_seen = verifier->handlers_due = 0;
    verifier->adopted_count = MINIMUM(verifier->adopted_count, first);
}

// Types.
static inline Type class_type(const Verifier *verifier, unsigned index) {
    return index == verifier->file->this_class ? verifier->this_type : type_named(constant_text(verifier->file, index));
}
ClassRelation relate_classes(Verifier *verifier, Type source, Type target);
bool is_assignable_slowly(Verifier *verifier, Type source, Type target);
static inline bool is_assignable(Verifier *verifier, Type source, Type target) {
    return source == target || is_assignable_slowly(verifier, source, target);
}
// Writes a slot for each argument of a method descriptor; returns their number, and the result's type.
unsigned parameter_types(const char *descriptor, Type *slots, Type *result);

// Frames.
void read_stack_map_table(Verifier *verifier); // `frame` is the method's first
bool frame_is_assignable(Verifier *verifier, const TypeFrame *source, const TypeFrame *target);
void check_handlers(Verifier *verifier, bool this_uninitialized);
void check_jump(Verifier *verifier, unsigned target);

void check_instruction(Verifier *verifier);
