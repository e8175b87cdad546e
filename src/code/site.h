// Sites: the places in optimised code at which a frame can be walked, unwound or deoptimised.
//
// A site is keyed by a return address, or by one byte past the start of an access that serves as a null check. Sites
// never change once their code is installed, and reading them takes no lock.
#pragma once

#include "code/profile.h"

// A bytecode in a chain of inlined calls.
typedef struct Position {
    LowPointer method;
    uint16_t bci;
    uint16_t caller; // index in OptimizedData.positions, or NO_POSITION
} Position;

enum { NO_POSITION = UINT16_MAX };

typedef enum __attribute__((packed)) SiteKind {
    SITE_TRAP,       // a failed check. It has no stack map: the deoptimiser reads the frame before anything can move.
    SITE_REEXECUTE,  // a return point; a deoptimised frame runs the instruction at its bci
    SITE_AFTER_CALL, // a return point; a deoptimised frame takes the result register and goes on after the instruction
    SITE_RAW_ACCESS, // an access outside the heap, which a bus error skips; it has no state
} SiteKind;

// What a trap does besides deoptimising its frame.
typedef enum __attribute__((packed)) Lesson {
    LESSON_NONE,      // -XX:StressDeoptimize
    LESSON_RECORD,    // counts its reason in the innermost frame's profile, and invalidates ever more rarely
    LESSON_RECOMPILE, // counts it, and invalidates the code
} Lesson;

typedef struct Site {
    uint32_t offset;
    uint32_t state; // offset in OptimizedData.states
    union {
        struct {                // return points
            uint32_t stack_map; // index in OptimizedData.stack_maps
            uint32_t handler;   // offset of the code that takes an exception in the result register, or 0
        };
        uint32_t access_end; // raw accesses: offset of the next instruction
        struct {             // traps
            TrapReason reason;
            Lesson lesson;
        };
    };
    uint16_t position; // the innermost frame
    SiteKind kind;
} Site;

// For profilers: the instructions from this offset to the next landmark's come from that position. Only the likely
// blocks of the first 64 KB have them; NO_POSITION starts a stretch without.
typedef struct Landmark {
    uint16_t offset;
    uint16_t position;
} Landmark;

typedef struct OptimizedData {
    const Site *sites; // by offset
    const Position *positions;
    const Landmark *landmarks; // by offset
    // A map is a word with a bit for each general register in its low half and a count in its high half, and then that
    // many words with a bit for each 8-byte slot from sp. A set bit means a reference.
    const uint32_t *stack_maps;
    const uint8_t *states;      // see code/deoptimization_state.h
    const LowPointer *literals; // the classes and root slots that the states name
    const Relocation *relocations;
    const struct Assumption *assumptions;
    const Handle *roots;       // root slots that die with the code
    const LowPointer *inlined; // the methods whose bytecode it has, and perhaps others
    uint32_t inlined_count;
    uint32_t site_count;
    uint32_t landmark_count;
    uint32_t relocation_count;
    uint32_t assumption_count;
    uint32_t root_count;

    // Under the hierarchy lock.
    bool doomed;        // an assumption broke, so no activation may go on
    bool patched;       // every return point now calls the deoptimiser
    bool discarded;     // scratch of unloading
    Code *next_invalid; // invalid code that is not freed yet
} OptimizedData;

enum { STACK_MAP_COUNT_SHIFT = 16, STACK_MAP_WORD_BITS = 32 };

static inline const uint32_t *site_stack_map(const Code *code, const Site *return_point) {
    return code->optimized->stack_maps + return_point->stack_map;
}

static inline bool site_is_return_point(const Site *site) {
    return site->kind == SITE_REEXECUTE || site->kind == SITE_AFTER_CALL;
}

const Site *site_find(const Code *code, const void *pc); // null if there is none; safe in a signal handler

// For profilers: the inlined frames that the instruction at `pc` most likely belongs to. Null if nothing says.
const Position *position_near(const Code *code, const void *pc);

// The inlined frames of a site, innermost first; the last one's method is the code's.
static inline const Position *site_position(const Code *code, const Site *site) {
    return &code->optimized->positions[site->position];
}
static inline const Position *position_caller(const Code *code, const Position *position) {
    return position->caller == NO_POSITION ? NULL : &code->optimized->positions[position->caller];
}

// Visits every slot and saved register of the frame that holds a reference or null. `registers` is that of the anchor
// for the newest frame of a run, and null for the others.
void site_visit_references(const Code *code, const Site *site, uint8_t *sp, SavedRegisters *registers,
                           void (*visit)(Object **slot, void *context), void *context);
