// The life of optimised code: installed, invalidated, freed. The hierarchy lock orders all three; callers are running
// threads that do not hold it.
//
// Invalid code takes no new calls. Its activations go on unless an assumption broke: then, at a safepoint, each of its
// return points is overwritten with a call to the deoptimiser. It is freed once no frame uses it.
#pragma once

#include "code/assumption.h"
#include "code/site.h"

// A finished compilation. Installation copies all of it.
typedef struct CompiledMethod {
    Method *method;
    int32_t entry_bci;
    uint32_t frame_size;
    const uint8_t *instructions;
    uint32_t size;
    OptimizedData data;
    uint32_t position_count;
    uint32_t literal_count;
    uint32_t stack_map_words;
    uint32_t state_bytes;
} CompiledMethod;

typedef enum Installation { INSTALLED, INSTALLATION_STALE, INSTALLATION_NO_ROOM } Installation;

// On success the code owns `data.roots` and takes the method's calls or loop trips; otherwise the roots stay the
// caller's. Stale means that an assumption broke during the compilation. May reach a safepoint.
Installation install_code(Thread *thread, const CompiledMethod *compiled);

// For a full code cache: evicts cold code of both compiled tiers, or under -XX:-UseCodeCacheFlushing ends compilation.
// Reaches a safepoint.
void make_room_for_code(Thread *thread);
bool compilation_has_ended(void);
// When memory is short: frees the code that is idle, and gives its pages back. Reaches a safepoint.
void evict_idle_code(Thread *thread);

// For code that has proved slow but not wrong. Reaches no safepoint.
void invalidate_code(Code *code);
void retire_code(Code *code, const char *remark); // the same, for another reason

// As if an assumption of the code had broken. May reach a safepoint.
void invalidate_activations(Thread *thread, Code *code);

// Frees optimised code, valid or not, that no frame uses. The world is stopped and the caller holds the hierarchy lock.
void discard_idle_code(Code *const *codes, size_t count);

// After `class` has joined the hierarchy and before it can have an instance. May reach a safepoint.
void invalidate_for_new_class(Thread *thread, Class *class);

// After methods have been superseded or come to be watched. The world is stopped.
void invalidate_for_changed_methods(Thread *thread);
// After a new target has been stored in a java.lang.invoke.CallSite. May reach a safepoint.
void invalidate_for_call_site(Thread *thread, Handle call_site);
