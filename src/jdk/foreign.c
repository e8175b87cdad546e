// The natives of the foreign-function interface. They turn the register assignments that Java has computed into
// descriptions of downcalls and upcalls.
#include "base/fault_injection.h"
#include "base/hash_table.h"
#include "heap/root_set.h"
#include "jdk/boot.h"
#include "jdk/builtins.h"
#include "runtime/downcalls.h"
#include "runtime/java_call.h"
#include "runtime/known_fields.h"
#include "runtime/loading.h"
#include "runtime/safepoint.h"
#include "x64/upcall_stub.h"

#include <pthread.h>

enum { STORAGE_INTEGER = 0, STORAGE_VECTOR = 1, STORAGE_STACK = 3, STORAGE_PLACEHOLDER = 4 }; // VMStorage.type

static unsigned storage_type(const Object *storage) { return KNOWN_FIELD(uint8_t, storage, OFFSET_VM_STORAGE_TYPE); }

static uint16_t place_of(const Object *storage) {
    if (!storage) return PLACE_UNUSED; // the offset that goes with a base
    unsigned index = KNOWN_FIELD(uint32_t, storage, OFFSET_VM_STORAGE_INDEX);
    switch (storage_type(storage)) {
    case STORAGE_INTEGER: {
        int place = general_argument_place(index); // the stub sets the vector count of a variadic call itself
        return place < 0 ? PLACE_UNUSED : (uint16_t)place;
    }
    case STORAGE_VECTOR: return (uint16_t)(PLACE_FLOATING + index);
    case STORAGE_STACK:
        CHECK(index % 8 == 0 && index / 8 < MAXIMUM_ARGUMENT_SLOTS);
        return (uint16_t)(PLACE_STACK + index / 8);
    case STORAGE_PLACEHOLDER: return (uint16_t)(PLACE_TARGET + index);
    default: UNREACHABLE();
    }
}

static ReturnRegisters return_registers(const Object *storages) {
    ReturnRegisters registers = {.count = (uint8_t)array_length(storages)};
    CHECK(registers.count <= COUNT_OF(registers.is_floating));
    for (unsigned i = 0; i < registers.count; i++)
        registers.is_floating[i] = storage_type(array_load(storages, i)) == STORAGE_VECTOR;
    return registers;
}

static Kind parameter_kind(const Object *method_type, size_t position) {
    return mirror_kind(array_load(known_load(method_type, OFFSET_METHOD_TYPE_PTYPES), position));
}

// Downcalls.

// (MethodType, ABIDescriptor, VMStorage[] arguments, VMStorage[] results, needsReturnBuffer, capturedStateMask,
// needsTransition)
static Value make_downcall(UNUSED Thread *thread, Value *arguments) {
    enum { CAPTURE_ERRNO = 1 << 2 };
    const Object *type = arguments[0].as_object, *storages = arguments[2].as_object;
    size_t count = (size_t)array_length(storages);
    Downcall *call = memory_allocate(MEMORY_JNI, sizeof *call + count * sizeof(NativeArgument));
    *call = (Downcall){.entry = stubs.builtin_entry,
                       .returns = return_registers(arguments[3].as_object),
                       .result_kind = mirror_kind(known_load(type, OFFSET_METHOD_TYPE_RTYPE)),
                       .has_return_buffer = arguments[4].as_int,
                       .captures_errno = arguments[5].as_int & CAPTURE_ERRNO,
                       .is_critical = !arguments[6].as_int};
    for (unsigned i = 0, slot = 0; i < count; slot += kind_slots(parameter_kind(type, i++))) {
        uint16_t place = place_of(array_load(storages, i));
        if (place == PLACE_UNUSED) continue;
        call->arguments[call->argument_count++] =
            (NativeArgument){place, (uint8_t)slot, parameter_kind(type, i) == KIND_REFERENCE};
        call->needs_stub |= place >= PLACE_FLOATING && place < PLACE_TARGET;
        if (place >= PLACE_STACK && place < PLACE_TARGET)
            call->stack_count = (uint16_t)MAXIMUM(call->stack_count, place - PLACE_STACK + 1);
    }
    call->needs_stub |= call->returns.is_floating[0] || call->returns.is_floating[1];
    return value_long((intptr_t)call);
}

static Value free_downcall(UNUSED Thread *thread, Value *arguments) {
    memory_free(MEMORY_JNI, (void *)arguments[0].bits);
    return value_int(true);
}

// Upcalls. Each has a stub of its own, and both are used again once Java has freed them.

typedef struct UpcallArgument {
    uint16_t place;
    Kind kind;
} UpcallArgument;

typedef struct Upcall {
    const void *stub;
    struct Upcall *next_free;
    Handle target; // a root slot with the MethodHandle
    ReturnRegisters returns;
    bool has_return_buffer;
    unsigned argument_count;
    UpcallArgument *arguments;
} Upcall;

static Mutex upcalls_lock;
static HashTable live_upcalls = {.category = MEMORY_JNI}; // by stub
static Upcall *free_upcalls;
static pthread_key_t attachment;

static void detach_at_exit(UNUSED void *environment) { java_vm->DetachCurrentThread(&java_vm); }
static void make_attachment_key(void) { CHECK(pthread_key_create(&attachment, detach_at_exit) == 0); }

// A thread that C started is a daemon from its first upcall until it ends.
static Thread *attach_for_upcalls(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_attachment_key);
    void *environment;
    // The caller is C code, to which nothing can be thrown.
    if (java_vm->AttachCurrentThreadAsDaemon(&java_vm, &environment, NULL) != JNI_OK || fault_strikes(FAULT_C_HEAP) ||
        pthread_setspecific(attachment, environment))
        memory_give_up("it cannot attach a thread for an upcall");
    return thread_from_environment(environment);
}

static void handle_upcall(void *context, IncomingCall *call) {
    const Upcall *upcall = context;
    Thread *thread = thread_current() ? thread_current() : attach_for_upcalls();
    if (!thread_is_safe(thread)) FATAL("a critical foreign function made an upcall");
    RUNNING_REGION(thread);

    uint64_t buffer[4];
    Value slots[MAXIMUM_ARGUMENT_SLOTS], *slot = slots;
    Object *target = slot++->as_object = *upcall->target;
    for (const UpcallArgument *each = upcall->arguments; each < upcall->arguments + upcall->argument_count; each++) {
        uint64_t bits = each->place == PLACE_RETURN_BUFFER ? (uintptr_t)buffer
                        : each->place >= PLACE_STACK       ? call->stack[each->place - PLACE_STACK]
                                                           : call->registers[each->place];
        *slot = value_from_native(each->kind, bits);
        slot += kind_slots(each->kind);
    }
    const Object *entry = known_load(known_load(target, OFFSET_METHOD_HANDLE_FORM), OFFSET_LAMBDA_FORM_VMENTRY);
    // The target may free its own stub.
    ReturnRegisters returns = upcall->returns;
    bool has_return_buffer = upcall->has_return_buffer;
    Value result = java_call(thread, from_low(KNOWN_FIELD(LowPointer, entry, OFFSET_MEMBER_NAME_VM_TARGET)), slots);
    if (has_exception(thread)) {
        exception_describe(thread);
        FATAL("an exception cannot pass from an upcall to its caller");
    }

    uint64_t *next[] = {call->general_results, call->floating_results};
    for (unsigned i = 0; i < returns.count; i++)
        *next[returns.is_floating[i]]++ =
            has_return_buffer ? FIELD(uint64_t, buffer, return_buffer_offset(returns, i)) : result.bits;
}

// Null when the code cache is full.
static Upcall *take_upcall(void) {
    mutex_lock(&upcalls_lock);
    Upcall *upcall = free_upcalls;
    if (upcall) free_upcalls = upcall->next_free;
    mutex_unlock(&upcalls_lock);
    if (upcall) return upcall;
    upcall = MEMORY_NEW(MEMORY_JNI, Upcall);
    if ((upcall->stub = upcall_stub_generate(handle_upcall, upcall))) return upcall;
    memory_free(MEMORY_JNI, upcall);
    return NULL;
}

// (MethodHandle, ABIDescriptor, CallRegs, needsReturnBuffer, returnBufferSize)
static Value make_upcall(UNUSED Thread *thread, Value *arguments) {
    Upcall *upcall = take_upcall();
    if (!upcall) return value_long(0);
    Object *target = arguments[0].as_object, *registers = arguments[2].as_object;
    const Object *storages = known_load(registers, OFFSET_CALL_REGS_ARGUMENTS);
    upcall->target = root_allocate(&vm_roots, target);
    upcall->returns = return_registers(known_load(registers, OFFSET_CALL_REGS_RESULTS));
    upcall->has_return_buffer = arguments[3].as_int;
    upcall->argument_count = (unsigned)array_length(storages);
    upcall->arguments = MEMORY_NEW_ARRAY(MEMORY_JNI, UpcallArgument, upcall->argument_count + 1);
    for (unsigned i = 0; i < upcall->argument_count; i++)
        upcall->arguments[i] = (UpcallArgument){place_of(array_load(storages, i)),
                                                parameter_kind(known_load(target, OFFSET_METHOD_HANDLE_TYPE), i)};
    mutex_lock(&upcalls_lock);
    hash_table_put(&live_upcalls, upcall->stub, upcall);
    mutex_unlock(&upcalls_lock);
    return value_long((intptr_t)upcall->stub);
}

static Value free_upcall(UNUSED Thread *thread, Value *arguments) {
    mutex_lock(&upcalls_lock);
    Upcall *upcall = hash_table_remove(&live_upcalls, (const void *)arguments[0].bits);
    if (upcall) {
        root_free(upcall->target);
        memory_free(MEMORY_JNI, upcall->arguments);
        upcall->next_free = free_upcalls;
        free_upcalls = upcall;
    }
    mutex_unlock(&upcalls_lock);
    return value_int(upcall != NULL);
}

static const BuiltinRow entry_point_rows[] = {{"registerNatives", NULL, builtin_do_nothing},
                                              {"makeDowncallStub", NULL, make_downcall},
                                              {"freeDowncallStub0", NULL, free_downcall}};
static const BuiltinRow linker_rows[] = {{"registerNatives", NULL, builtin_do_nothing},
                                         {"makeUpcallStub", NULL, make_upcall}};
static const BuiltinRow stubs_rows[] = {{"registerNatives", NULL, builtin_do_nothing},
                                        {"freeUpcallStub0", NULL, free_upcall}};

void foreign_add_builtins(void) {
    static const BuiltinTable tables[] = {
        BUILTIN_TABLE("jdk/internal/foreign/abi/NativeEntryPoint", entry_point_rows),
        BUILTIN_TABLE("jdk/internal/foreign/abi/UpcallLinker", linker_rows),
        BUILTIN_TABLE("jdk/internal/foreign/abi/UpcallStubs", stubs_rows),
    };
    natives_add_builtins(tables, COUNT_OF(tables));
}
