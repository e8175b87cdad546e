// What is known of a warm method: counts from its baseline code, speculations that failed, and its compiled code.
// Generated code updates counts without synchronisation, so they are approximate and may change while they are read.
#pragma once

#include "code/code.h"

typedef struct BranchProfile {
    uint32_t taken;
    uint32_t not_taken;
} BranchProfile;

enum { PROFILED_TYPES = 4 };

// The receivers of a call (not counted once it is linked as a direct one), the operands of checkcast and instanceof, or
// the array classes of an aastore.
typedef struct TypeProfile {
    struct {
        uint32_t class_index; // 0: unused
        uint32_t count;
    } rows[PROFILED_TYPES];
    uint32_t others;
    uint32_t nulls;
} TypeProfile;

// X(NAME, what is printed)
#define TRAP_REASONS(X)                                                      \
    X(UNRESOLVED, "unresolved")                                              \
    X(UNINITIALIZED, "uninitialized")                                        \
    X(UNREACHED, "unreached")                                                \
    X(NULL_CHECK, "null check")                                              \
    X(RANGE_CHECK, "range check")                                            \
    X(CLASS_CHECK, "class check")                                            \
    X(ARRAY_STORE, "array store")                                            \
    X(DIVISION_BY_ZERO, "division by zero")                                  \
    X(TYPE_SPECULATION, "type speculation")                                  \
    X(NULL_SPECULATION, "null speculation")                                  \
    X(LOOP_PREDICATE, "loop predicate")                                      \
    X(INTRINSIC, "intrinsic")                                                \
    X(LONG_RANGE, "long range") /* too long for a leaf, which cannot poll */ \
    X(ADVISED_RECEIVER, "advised receiver")                                  \
    X(EXCEPTION, "exception") /* an exception arrived at this bci, in any tier */

typedef enum __attribute__((packed)) TrapReason {
#define X(name, text) TRAP_##name,
    TRAP_REASONS(X)
#undef X
        TRAP_REASON_COUNT
} TrapReason;

typedef struct ProfileSite {
    uint16_t bci;
    bool has_types;  // noted here so that a walk of all profiles does not make every mapped class file resident
    uint32_t offset; // in `data`
} ProfileSite;

typedef struct LoopCode {
    Code *code;
    struct LoopCode *_Atomic next;
} LoopCode;

typedef struct Profile {
    int32_t call_countdown; // baseline code calls the runtime when one of these goes below zero
    int32_t loop_countdown;
    uint64_t calls; // the counts when the countdowns reach zero; see profile_calls
    uint64_t loop_trips;
    uint64_t weight_when_detached; // profile_weight when its optimised code last went out of use
    LowPointer successor;          // of a method that is superseded
    uint32_t invalidations;
    _Atomic bool queued; // the optimiser has it
    bool optimizer_refused;
    bool loop_entry_refused; // a call can still get optimised code
    bool baseline_refused;
    // The warm-start cache's.
    bool ran_stored_code; // and none has been stored for it since
    enum __attribute__((packed)) { NOT_RECALLED, RECALLED_IN_PART, RECALLED, NOTHING_TO_RECALL } recall;
    uint32_t earlier_weight; // from earlier runs
    Code *_Atomic baseline;
    Code *_Atomic optimized;
    LoopCode *_Atomic loop_codes;
    struct Trap *_Atomic *traps; // a list for each stretch of the code
    uint32_t site_count;
    uint32_t word_count;      // of `data`
    const ProfileSite *sites; // by bci
    uint32_t *data;
} Profile;

Profile *profile_of(Method *method); // made on first use
uint64_t profile_calls(const Profile *profile);
uint64_t profile_loop_trips(const Profile *profile);
uint64_t profile_weight(const Profile *profile); // of calls and loop trips together
enum { CALL_WEIGHT = 8 };
// Baseline code next calls the runtime after this many calls, or this many loop trips.
void profile_restart_countdowns(Profile *profile, int32_t calls, int32_t loop_trips);

// Each takes a method's profile, which may be null, and gives null if so. The instruction at bci must be of the right
// sort.
BranchProfile *profile_branch(const Profile *profile, unsigned bci); // conditional branches
TypeProfile *profile_types(const Profile *profile,
                           unsigned bci); // invokevirtual, invokeinterface, checkcast, instanceof, aastore
uint32_t *profile_switch(const Profile *profile,
                         unsigned bci); // the default, then each case in the instruction's order

void profile_forget_dead_classes(const Method *method); // those whose realms are not reached

void profile_record_trap(Method *method, unsigned bci, TrapReason reason);
unsigned profile_trap_count(const Method *method, unsigned bci, TrapReason reason);
void profile_for_each_trap(const Profile *profile, void (*visit)(unsigned bci, TrapReason reason, void *context),
                           void *context);
const char *trap_reason_name(TrapReason reason);

// Make valid optimised code the target of new calls or loop trips, and take it out of use again so that the method is
// profiled afresh. The caller holds the lock that orders installation and invalidation.
void profile_attach_code(Code *code);
void profile_detach_code(Code *code);
// What a call of the method runs.
static inline Method *method_current(const Method *method) {
    while (UNLIKELY(method->flags & METHOD_SUPERSEDED)) method = from_low(method->profile->successor);
    return (Method *)method;
}
// The world is stopped for these two. Code that has inlined the method must then be invalidated.
void profile_set_successor(Method *method, Method *successor);
void profile_set_watched(Method *method, bool is_watched);

Code *profile_loop_code(const Profile *profile, unsigned bci);
