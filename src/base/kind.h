// The kinds of Java value. The primitives are numbered as the operand of `newarray`.
#pragma once

#include "base/common.h"

// X(name, number, descriptor letter, Java name, log2 of the bytes in memory, slots)
#define PRIMITIVE_KINDS(X)              \
    X(BOOLEAN, 4, 'Z', "boolean", 0, 1) \
    X(CHAR, 5, 'C', "char", 1, 1)       \
    X(FLOAT, 6, 'F', "float", 2, 1)     \
    X(DOUBLE, 7, 'D', "double", 3, 2)   \
    X(BYTE, 8, 'B', "byte", 0, 1)       \
    X(SHORT, 9, 'S', "short", 1, 1)     \
    X(INT, 10, 'I', "int", 2, 1)        \
    X(LONG, 11, 'J', "long", 3, 2)

typedef enum __attribute__((packed)) Kind {
    KIND_NONE = 0, // no usable value: unset, conflicting, or the second slot of a long or double
    KIND_RETURN_ADDRESS = 1,
#define X(name, number, letter, java_name, shift, slots) KIND_##name = (number),
    PRIMITIVE_KINDS(X)
#undef X
        KIND_REFERENCE = 12,
    KIND_VOID = 13,
    KIND_VECTOR = 14, // only in optimised code; see opt/vector.h
    KIND_COUNT
} Kind;

static inline bool kind_is_floating(Kind kind) { return kind == KIND_FLOAT || kind == KIND_DOUBLE; }
static inline unsigned kind_slots(Kind kind) {
    return kind == KIND_VOID ? 0 : kind == KIND_LONG || kind == KIND_DOUBLE ? 2 : 1;
}

// The kind that a value has on the operand stack.
static inline Kind kind_on_stack(Kind kind) {
    return kind == KIND_BOOLEAN || kind == KIND_CHAR || kind == KIND_BYTE || kind == KIND_SHORT ? KIND_INT : kind;
}

// From the first letter of a descriptor; KIND_NONE for any other character.
static inline Kind kind_from_letter(char first) {
    switch (first) {
#define X(name, number, letter, java_name, shift, slots) \
    case letter: return KIND_##name;
        PRIMITIVE_KINDS(X)
#undef X
    case 'L':
    case '[': return KIND_REFERENCE;
    case 'V': return KIND_VOID;
    default: return KIND_NONE;
    }
}

// These two take a primitive kind or void.
static inline char kind_letter(Kind kind) {
#define X(name, number, letter, java_name, shift, slots) [KIND_##name] = letter,
    static const char letters[KIND_COUNT] = {[KIND_VOID] = 'V', PRIMITIVE_KINDS(X)};
#undef X
    return letters[kind];
}
static inline const char *kind_name(Kind kind) {
#define X(name, number, letter, java_name, shift, slots) [KIND_##name] = java_name,
    static const char names[KIND_COUNT][8] = {[KIND_VOID] = "void", [KIND_VECTOR] = "vector", PRIMITIVE_KINDS(X)};
#undef X
    return names[kind];
}
