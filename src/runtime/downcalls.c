#include "runtime/downcalls.h"

#include "model/well_known.h"
#include "runtime/safepoint.h"

#include <errno.h>
#include <string.h>

typedef struct GeneralPair {
    uint64_t first, second;
} GeneralPair;

typedef struct FloatingPair {
    double first, second;
} FloatingPair;

// The stub leaves every result register as the callee set it, so the C type of the call picks which two are read.
#define CALL_RETURNING(type)                                                                                          \
    ((type(*)(const void *, const uint64_t *, const uint64_t *, const uint64_t *, size_t))(void *)stubs.call_native)( \
        (const void *)places[PLACE_TARGET], places, places + PLACE_FLOATING, places + PLACE_STACK, call->stack_count)

static GeneralPair perform(const Downcall *call, const uint64_t *places) {
    // NOLINTBEGIN(clang-analyzer-core.CallAndMessage): one of the arguments is always the target
    typedef GeneralPair Simple(uint64_t first, ...); // variadic, in case the callee is
    if (LIKELY(!call->needs_stub))
        return ((Simple *)places[PLACE_TARGET])(places[0], places[1], places[2], places[3], places[4], places[5]);
    const bool *is_floating = call->returns.is_floating;
    if (!is_floating[0] && !is_floating[1]) return CALL_RETURNING(GeneralPair);
    if (is_floating[0] && is_floating[1]) {
        FloatingPair pair = CALL_RETURNING(FloatingPair);
        return (GeneralPair){value_double(pair.first).bits, value_double(pair.second).bits};
    }
    NativeResult mixed = CALL_RETURNING(NativeResult);
    uint64_t floating = value_double(mixed.floating).bits;
    return is_floating[0] ? (GeneralPair){floating, mixed.general} : (GeneralPair){mixed.general, floating};
    // NOLINTEND(clang-analyzer-core.CallAndMessage)
}

Value downcall(Thread *thread, Value *slots) {
    Method *method = builtin_method(slots);
    const Object *entry_point = slots[method->argument_slots - 1].as_object;
    Downcall *call = KNOWN_FIELD(Downcall *, entry_point, OFFSET_NATIVE_ENTRY_POINT_STUB);
    if (call->entry == stubs.builtin_entry && native_call_is_due_an_entry(&call->calls)) {
        const void *entry = stubs.make_downcall_entry(method, call);
        if (entry) method->entry = call->entry = entry;
    }

    uint64_t places[PLACE_COUNT];
    memset(places, 0, NATIVE_GENERAL_ARGUMENTS * sizeof *places);
    for (const NativeArgument *argument = call->arguments; argument < call->arguments + call->argument_count;
         argument++) {
        const Value *slot = &slots[argument->slot];
        places[argument->place] = slot->bits + (argument->is_reference ? slot[1].bits : 0);
    }

    if (!call->is_critical) thread_enter_safe(thread);
    GeneralPair result = perform(call, places);
    if (call->captures_errno) *(int *)places[PLACE_CAPTURED_STATE] = errno;
    if (!call->is_critical) thread_leave_safe(thread);

    if (call->has_return_buffer) {
        FIELD(uint64_t, places[PLACE_RETURN_BUFFER], 0) = result.first;
        FIELD(uint64_t, places[PLACE_RETURN_BUFFER], return_buffer_offset(call->returns, 1)) = result.second;
    }
    return value_from_native(call->result_kind, result.first);
}
