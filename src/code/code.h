// Code objects, and the cache in the low 2 GB that holds them. The cache is readable, writable and executable.
#pragma once

#include "code/frame_layout.h"

typedef enum __attribute__((packed)) CodeKind {
    CODE_STUB,        // has no Java frame
    CODE_INTERPRETER, // LowerFrame
    CODE_BUILTIN,     // LowerFrame whose slots are the arguments
    CODE_BASELINE,    // LowerFrame described by LowerSite
    CODE_OPTIMIZED,
} CodeKind;

// A return point of baseline code, or one byte past the start of an access that may fault on null.
typedef struct LowerSite {
    uint32_t offset;
    uint16_t bci;
    uint16_t depth; // slots of the operand stack in use
} LowerSite;

// Where baseline code can be entered with every slot in the frame: loop headers and exception handlers.
typedef struct LowerEntry {
    uint32_t offset;
    uint32_t bci;
} LowerEntry;

// Every address or class index in an instruction is one of these, so that code can be moved and stored.
typedef enum __attribute__((packed)) RelocationKind {
    RELOCATION_NONE,
    RELOCATION_CLASS,        // 32-bit address of or in a Class
    RELOCATION_CLASS_INDEX,  // 32 bits
    RELOCATION_CLASS_HEADER, // the high 32 bits of a prototype header
    RELOCATION_CLASS_SPACE,  // 32-bit displacement that includes the base of class space
    RELOCATION_METHOD,       // 32-bit address of or in a Method
    RELOCATION_METADATA,     // 32-bit address of a link or a profile
    RELOCATION_ROOT,         // 32-bit address of a root slot
    RELOCATION_CARD_TABLE,   // the bias: 32-bit displacement
    RELOCATION_STUB,         // 32-bit distance to a stub; holds the stub's address until the code is placed
    RELOCATION_INTERNAL,     // 32-bit address in this code; holds the offset until the code is placed
    RELOCATION_EXTERNAL,     // 64-bit address in the VM's library
} RelocationKind;

typedef struct Relocation {
    uint32_t offset : 24;
    uint32_t kind : 8;
} Relocation;

enum { NORMAL_ENTRY = -1 };

typedef struct Code {
    uint8_t *start; // the entry
    uint32_t size;
    uint32_t frame_size; // baseline and optimised; for on-stack replacement it includes the lower frame
    uint32_t number;     // baseline and optimised: counts compilations
    CodeKind kind;
    _Atomic bool invalid;
    bool on_stack;             // scratch of a sweep
    uint32_t weight_when_seen; // baseline: the low bits of its profile's weight at the last eviction
    Handle _Atomic keeper;     // null, or a weak root for an object that every frozen frame of the code refers to
    int32_t entry_bci;         // NORMAL_ENTRY, or the loop header at which a lower frame jumps to `start`
    union {
        Method *method;
        const char *name; // stubs, the interpreter, the builtin entry
    };
    union {
        struct {
            const LowerSite *sites;    // by offset
            const LowerEntry *entries; // by bci
            uint32_t site_count;
            uint32_t entry_count;
        } baseline;
        struct OptimizedData *optimized;
    };
} Code;

// Copies instructions into the cache and applies the relocations. The caller fills in the rest and then calls
// code_publish. `*data` is `data_size` bytes that live as long as the code. Null when the cache is full.
Code *code_allocate(CodeKind kind, const uint8_t *instructions, size_t size, const Relocation *relocations,
                    size_t relocation_count, size_t data_size, void **data);
void code_publish(Code *code);         // tells profilers and debuggers
Code *code_find(const void *pc);       // in constant time, and safe in a signal handler; null outside the cache
void code_free(Code *code);            // no frame may use it, and no thread may be about to enter it
extern _Atomic uint64_t code_freeings; // what is remembered of an address holds while this count stands

const void *baseline_entry_at(const Code *code, unsigned bci); // null if it has no LowerEntry there

// A line of -XX:+PrintCompilation, if that is on. code_publish prints one with no remark.
void code_print_event(const Code *code, const char *remark);

// Whether a frame in the heap may use it. The world is stopped.
static inline bool code_is_frozen(const Code *code) { return handle_get(code->keeper) != NULL; }

// Reserves the cache. Comes before any other call.
void code_initialize(void);
size_t code_cache_used(void);
void code_discard_free_pages(void);
uint32_t code_compilation_count(void);
bool code_cache_is_full(void); // an allocation has failed, and nothing has been freed since
void code_for_each(void (*visit)(Code *code, void *context),
                   void *context); // may miss new code; `visit` reaches no safepoint

// Filled by the layer that names code for profilers and debuggers; either may be null.
typedef struct CodeObserver {
    void (*published)(const Code *code);
    void (*freed)(const Code *code);
} CodeObserver;
extern CodeObserver code_observer;
