// The stored form of optimised code. Every class, method and object that it depends on has a number, and every address
// in it is replaced by one. A later run binds the numbers to what is alive, one to one, checks the facts, and puts the
// addresses back.
//
// Whatever follows from the identity of a class needs no fact. A class outside the boot loader comes with its
// supertypes, so the subtype relation among the bound classes is the same again.
#pragma once

#include "base/text.h"
#include "base/vector.h"
#include "opt/optimizer.h"
#include "store/digest.h"

// The operands of instructions lie at any address.
typedef uint32_t UnalignedWord __attribute__((aligned(1)));
typedef uintptr_t UnalignedAddress __attribute__((aligned(1)));

typedef uint16_t Number;
enum { NO_NUMBER = 0xfff }; // also the limit of each table

typedef struct StoredClass {
    uint64_t identity;
    uint16_t first_relative; // in `relatives`: the component of an array, or the superclass and then the interfaces
    uint16_t relative_count;
    Kind element_kind; // KIND_NONE unless it is an array
    bool must_be_initialized;
    bool is_boot;
    uint8_t unused;
} StoredClass;

enum { MADE_BY_THE_VM = UINT16_MAX };

typedef struct StoredMethod {
    Number holder;
    uint16_t index; // or MADE_BY_THE_VM, and then only a link can give it
} StoredMethod;

typedef struct StoredObject {
    Number class;
    Number mirrored;   // by a java.lang.Class, unless that is of a primitive type
    int32_t length;    // of an array, if the code knows it; of a mirror, its Kind; otherwise -1
    uint32_t embedded; // the code needs its root slot
} StoredObject;

typedef enum __attribute__((packed)) FactKind {
    FACT_CLASS_CONSTANT, // constant `place` of class `subject` resolves to class `first`
    FACT_CLASS_NAME,     // the loader of class `subject` knows class `first` by its name
    FACT_LINK,      // the instruction at `place` of method `subject` links, by `detail`, to method `first` and object
                    // `second`, if any
    FACT_REFERENCE, // object `subject` holds object `first`, or null, at offset `place`
    FACT_PRIMITIVE, // object `subject` holds `bits` of Kind `detail` at offset `place`
    FACT_HANDLE_ENTRY,  // the method handle `subject` enters method `first`
    FACT_MEMBER_METHOD, // the MemberName `subject` stands for method `first`
    // Installation checks these, since they can break later. `detail` is the AssumptionKind.
    FACT_HIERARCHY, // of class `subject`, with class or method `first` and method `second`
    FACT_CALL_SITE, // object `subject` has the target `first`
} FactKind;

typedef struct Fact {
    FactKind kind;
    uint8_t detail;
    Number subject;
    uint32_t place;
    union {
        struct {
            Number first, second;
        };
        int64_t bits;
    };
} Fact;

// An address becomes its owner's number above its offset from the owner.
enum { NUMBER_SHIFT = 20 };
static inline uint32_t symbolic(Number number, size_t offset) {
    return (uint32_t)number << NUMBER_SHIFT | (uint32_t)offset;
}
// In OptimizedData.literals the offset says which table the number is from.
enum { LITERAL_CLASS, LITERAL_OBJECT };

// X(type, name), the most strictly aligned first. The record is a CodeHeader and then these arrays.
#define CODE_SECTIONS(X)       \
    X(StoredClass, classes)    \
    X(Fact, facts)             \
    X(StoredObject, objects)   \
    X(StoredMethod, methods)   \
    X(Site, sites)             \
    X(Position, positions)     \
    X(LowPointer, literals)    \
    X(Landmark, landmarks)     \
    X(uint32_t, stack_maps)    \
    X(Relocation, relocations) \
    X(Number, relatives)       \
    X(uint8_t, states)         \
    X(uint8_t, instructions)

typedef struct __attribute__((aligned(8))) CodeHeader {
    uint32_t frame_size;
    uint32_t is_provisional; // see Derivation
#define X(type, name) uint32_t name;
    CODE_SECTIONS(X)
#undef X
} CodeHeader;
_Static_assert(sizeof(CodeHeader) % 8 == 0, "the first section is 8-aligned");

// The stubs, numbered in a way that does not depend on where they were put. NO_NUMBER for any other address.
Number stub_number(const void *stub);
const void *stub_with_number(Number number);
// Addresses in the VM's library, which RELOCATION_EXTERNAL holds as distances from its start.
bool library_contains(uintptr_t address);
uintptr_t library_start(void);

// Appends the record. Null, or why the code cannot be stored. The caller is running.
const char *code_record_write(Text *record, const Derivation *derivation);
// Installs the code of a record. Null, or why not. The caller is running and may reach a safepoint, but no class loader
// or initialiser runs.
const char *code_record_install(Thread *thread, const uint8_t *record, Method *method, int32_t entry_bci);
