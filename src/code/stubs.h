// The generated routines that the runtime uses or must recognise, and the calls that generated code makes to the
// runtime. The machine and baseline layers fill `stubs` before any Java code runs.
#pragma once

#include "code/frame_layout.h"

// X(NAME, C function). Each takes the Thread and up to four word arguments (three if it keeps the registers), may reach
// a safepoint, and may leave an exception pending, which the stub then unwinds from the caller's site.
#define RUNTIME_CALLS(X)                                                                                               \
    X(POLL, runtime_poll)                                     /* () */                                                 \
    X(RESOLVE, runtime_resolve)                               /* () -> Link bits for the lower frame's instruction */  \
    X(CHECK_RECEIVER, runtime_check_receiver)                 /* (receiver of its invokeinterface) -> the same */      \
    X(INITIALIZE, runtime_initialize)                         /* (Class) */                                            \
    X(NEW_INSTANCE, runtime_new_instance)                     /* (Class) -> object */                                  \
    X(NEW_ARRAY, runtime_new_array)                           /* (array Class, length) -> array */                     \
    X(NEW_ARRAY_OF, runtime_new_array_of)                     /* (component Class, length) -> array */                 \
    X(NEW_MULTI_ARRAY, runtime_new_multi_array)               /* (array Class, dimensions, Value *lengths) -> array */ \
    X(LOCK, runtime_lock)                                     /* (object) */                                           \
    X(UNLOCK, runtime_unlock)                                 /* (object); no safepoint unless it throws */            \
    X(WAKE_RIVALS, runtime_wake_rivals)                       /* (Monitor that a stub has unlocked); no safepoint */   \
    X(THROW, runtime_throw)                                   /* (throwable or null) */                                \
    X(THROW_NULL_POINTER, runtime_throw_null_pointer)         /* () */                                                 \
    X(THROW_DIVISION_BY_ZERO, runtime_throw_division_by_zero) /* () */                                                 \
    X(THROW_INDEX, runtime_throw_index)                       /* (index, length) */                                    \
    X(THROW_CLASS_CAST, runtime_throw_class_cast)             /* (object, Class) */                                    \
    X(THROW_ARRAY_STORE, runtime_throw_array_store)           /* (value) */                                            \
    X(THROW_NOT_IMPLEMENTING, runtime_throw_not_implementing) /* (receiver, interface Class) */                        \
    X(THROW_STACK_OVERFLOW, runtime_throw_stack_overflow)     /* () */                                                 \
    X(NEW_FAILURE, runtime_new_failure)                       /* (RuntimeCall, Class, two more) -> what it throws */   \
    X(TRACE_INSTRUCTION, runtime_trace_instruction)           /* () -> where the lower frame continues, or null */     \
    X(TRACE_ENTRY, runtime_trace_entry)                       /* () */                                                 \
    X(TIER_UP, runtime_tier_up) /* (in a loop?) -> where the lower frame continues, or null */

typedef enum RuntimeCall {
#define X(name, function) RUNTIME_##name,
    RUNTIME_CALLS(X)
#undef X
        RUNTIME_CALL_COUNT
} RuntimeCall;

typedef struct NativeResult {
    uint64_t general;
    double floating;
} NativeResult;

enum { NATIVE_GENERAL_ARGUMENTS = 6, NATIVE_FLOATING_ARGUMENTS = 8 };

struct Downcall;
struct JniBinding;

typedef struct Stubs {
    // Calls `method` with the slots in Thread.arguments. The caller saves and restores Thread.anchor. A frame that
    // returns to enter_java_return is the oldest of its run of Java frames; an unwind resumes there with the exception
    // left pending.
    Value (*enter_java)(Thread *thread, Method *method);
    const void *enter_java_return;
    const void *resume;            // jumps as Thread.resumption says
    const void *restore_registers; // the end of a register-preserving call, with sp at its SavedRegisters
    NativeResult (*call_native)(const void *function, const uint64_t *general, const uint64_t *floating,
                                const uint64_t *stack, size_t stack_count);

    // Values of Method.entry.
    const void *interpreter_entry;
    const void *builtin_entry;
    const void *continuation_entry; // see runtime/continuation.h
    const void *forward_to_successor;
    const void
        *object_constructor_entry;   // returns at once unless the receiver is finalizable, and then runs the builtin
    const void *identity_hash_entry; // runs the builtin only if the receiver has no hash yet
    const void *invoke_basic, *link_to_static, *link_to_special, *link_to_virtual, *link_to_interface;

    // Values of Method.entry that serve one shape of call, in place of builtin_entry. Null if the code cache is full.
    const void *(*make_jni_entry)(const Method *method, const struct JniBinding *binding);
    const void *(*make_downcall_entry)(const Method *method, const struct Downcall *call);

    // Places in the interpreter, for a complete LowerFrame at sp.
    const void *interpreter_resume; // runs the instruction at bci
    const void
        *interpreter_return;       // pushes the result register and advances: the return address of an interpreted call
    const void *interpreter_throw; // throws the result register from bci
    const void *interpreter_null_fault;

    const void
        *runtime[RUNTIME_CALL_COUNT]; // arguments as in a Java call, one slot each; the result in the result register
    const void *runtime_preserving[RUNTIME_CALL_COUNT]; // arguments in Thread.arguments, the result in its first; keeps
                                                        // every register
    const void *throw_to_caller; // jumped to with the frame popped and the throwable in the result register
    const void
        *deoptimize; // called from a site of optimised code: saves registers, calls deoptimize_top_frame, resumes

    // For the signal handler: turns a null access in generated code into a throw or a deoptimisation. False if the
    // fault is something else.
    bool (*redirect_fault)(void *context, const void *address);
    bool (*skip_raw_access)(void *context); // likewise, for a bus error at a SITE_RAW_ACCESS
    // Overwrites a return point of invalidated code with a call to `deoptimize`, which then sees a pc
    // DEOPTIMIZE_PATCH_SIZE further on.
    void (*patch_return_point)(uint8_t *return_point);
} Stubs;
extern INTERNAL Stubs stubs;

enum { DEOPTIMIZE_PATCH_SIZE = 5 };
