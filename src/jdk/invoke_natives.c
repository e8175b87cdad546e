// The natives of java.lang.invoke.
#include "base/symbol.h"
#include "jdk/builtins.h"
#include "model/versions.h"
#include "runtime/backtrace.h"
#include "runtime/boxing.h"
#include "runtime/frame.h"
#include "runtime/handles.h"
#include "runtime/installation.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/member_names.h"
#include "runtime/reflection.h"

enum { LOOKUP_UNCONDITIONAL = 0x20 }; // set in the public lookup, and in the trusted one

static Value init(Thread *thread, Value *arguments) {
    member_name_from_reflected(thread, &arguments[0].as_object, arguments[1].as_object);
    return value_void();
}

static Value expand(Thread *thread, Value *arguments) {
    member_name_expand(thread, &arguments[0].as_object);
    return value_void();
}

// (member name, caller, lookup modes, speculative)
static Value resolve(Thread *thread, Value *arguments) {
    // The caller of an unconditional lookup is a stand-in, whose loader must not be bound by constraints.
    bool has_caller = arguments[1].as_object && !(arguments[2].as_int & LOOKUP_UNCONDITIONAL);
    Class *caller = has_caller ? class_from_mirror(arguments[1].as_object) : NULL;
    bool resolved = member_name_resolve(thread, &arguments[0].as_object, caller, arguments[3].as_int);
    return value_object(resolved ? arguments[0].as_object : NULL);
}

static const Field *resolved_field(Thread *thread, const Object *member_name) {
    const Field *field = member_name_field(member_name);
    if (!field) throw_new(thread, INTERNAL_ERROR, "not a resolved field");
    return field;
}

static Value field_offset(Thread *thread, Value *arguments) {
    const Field *field = resolved_field(thread, arguments[0].as_object);
    return value_long(field ? field->offset : 0);
}

static Value static_field_base(Thread *thread, Value *arguments) {
    const Field *field = resolved_field(thread, arguments[0].as_object);
    return value_object(field ? class_mirror(field->holder) : NULL);
}

// For assertions: {a field's offset, its class}, or {a method's dispatch index or -1, the MemberName}.
static Value member_vm_info(Thread *thread, Value *arguments) {
    HANDLE_SCOPE(thread);
    const Field *field = member_name_field(arguments[0].as_object);
    const Method *method = member_name_method(arguments[0].as_object);
    ReferenceKind kind = member_name_reference_kind(arguments[0].as_object);
    bool dispatches = method && (kind == REF_INVOKE_VIRTUAL || kind == REF_INVOKE_INTERFACE);
    int64_t index = field ? (int64_t)field->offset : dispatches ? method->dispatch_index : -1;
    Handle box = handle_new(thread, box_value(thread, KIND_LONG, value_long(index)));
    Object *info = *box ? new_known_array(thread, KNOWN_OBJECT, 2) : NULL;
    if (!info) return value_void();
    array_store(info, 0, *box);
    array_store(info, 1, field ? class_mirror(field->holder) : arguments[0].as_object);
    return value_object(info);
}

static Value set_call_site_target(Thread *thread, Value *arguments) {
    reference_store_volatile(arguments[0].as_object, known_offsets[OFFSET_CALL_SITE_TARGET], arguments[1].as_object);
    invalidate_for_call_site(thread, &arguments[0].as_object);
    return value_void();
}

// A call site never comes here; reflection and JNI do.
static Value refuse_reflective_call(Thread *thread, Value *arguments) {
    const Method *method = builtin_method(arguments);
    if (method->holder == known_classes[KNOWN_VAR_HANDLE])
        throw_new(thread, UNSUPPORTED_OPERATION_EXCEPTION,
                  "VarHandle access mode methods cannot be invoked reflectively");
    else
        throw_new(thread, UNSUPPORTED_OPERATION_EXCEPTION, "MethodHandle.%s cannot be invoked reflectively",
                  method->name->text);
    return value_void();
}

// Reflection asks VM.isJavaLangInvokeInited before it makes an accessor and again before it keeps it. Told no, it calls
// through the VM and keeps nothing. The class library makes a few reflective calls of its own in most runs (for enum
// constants, providers and bundles), each of them once; method handles for those would cost more than all the rest of a
// short program. A program's own calls always get the usual accessors, whose frames and messages it can see.

enum { QUESTIONS_ANSWERED_NO = 1000 };
static bool allows_reflection;

void invoke_allow_reflection(void) { allows_reflection = true; }

static bool is_call_by_library(const Thread *thread) {
    bool is_call = false; // rather than a field access, which has no other way
    Activation at = activation_first(thread);
    for (activation_next(&at); at.method && class_is_part_of_reflection(at.method->holder); activation_next(&at))
        is_call |= class_origin(at.method->holder) == known_classes[KNOWN_REFLECT_METHOD] ||
                   class_origin(at.method->holder) == known_classes[KNOWN_REFLECT_CONSTRUCTOR];
    // A hidden or caller-sensitive method calls on behalf of somebody else.
    return is_call && at.method && at.method->holder->loader == boot_loader && !method_is_hidden_frame(at.method) &&
           !(at.method->flags & METHOD_CALLER_SENSITIVE);
}

static Value is_invoke_ready(Thread *thread, UNUSED Value *arguments) {
    static _Atomic unsigned refusals;
    if (!allows_reflection) return value_int(false);
    if (refusals >= QUESTIONS_ANSWERED_NO || !is_call_by_library(thread)) return value_int(true);
    refusals++;
    return value_int(false);
}

// SharedSecrets initialises classes of its own module, and would start java.lang.invoke for a Lookup to do it with.
static Value initialize_class(Thread *thread, Value *arguments) {
    class_initialize(thread, class_from_mirror(arguments[0].as_object));
    return value_void();
}

static const BuiltinRow secrets_rows[] = {{"ensureClassInitialized", NULL, initialize_class}};
static const BuiltinRow vm_rows[] = {{"isJavaLangInvokeInited", NULL, is_invoke_ready}};

static const BuiltinRow natives_rows[] = {
    {"registerNatives", NULL, builtin_do_nothing},
    {"init", NULL, init},
    {"expand", NULL, expand},
    {"resolve", NULL, resolve},
    {"objectFieldOffset", NULL, field_offset},
    {"staticFieldOffset", NULL, field_offset},
    {"staticFieldBase", NULL, static_field_base},
    {"getMemberVMInfo", NULL, member_vm_info},
    {"setCallSiteTargetNormal", NULL, set_call_site_target},
    {"setCallSiteTargetVolatile", NULL, set_call_site_target},
    {"getNamedCon", NULL, builtin_do_nothing}, // names no constant, which ends Java's list
};

#define POLYMORPHIC(name) {name, NULL, refuse_reflective_call}
#define THREE_ORDERS(name) POLYMORPHIC(name), POLYMORPHIC(name "Acquire"), POLYMORPHIC(name "Release")
static const BuiltinRow method_handle_rows[] = {POLYMORPHIC("invoke"), POLYMORPHIC("invokeExact")};
static const BuiltinRow var_handle_rows[] = {
    POLYMORPHIC("get"),
    POLYMORPHIC("getVolatile"),
    POLYMORPHIC("getAcquire"),
    POLYMORPHIC("getOpaque"),
    POLYMORPHIC("set"),
    POLYMORPHIC("setVolatile"),
    POLYMORPHIC("setRelease"),
    POLYMORPHIC("setOpaque"),
    POLYMORPHIC("compareAndSet"),
    POLYMORPHIC("weakCompareAndSetPlain"),
    THREE_ORDERS("weakCompareAndSet"),
    THREE_ORDERS("compareAndExchange"),
    THREE_ORDERS("getAndSet"),
    THREE_ORDERS("getAndAdd"),
    THREE_ORDERS("getAndBitwiseOr"),
    THREE_ORDERS("getAndBitwiseAnd"),
    THREE_ORDERS("getAndBitwiseXor"),
};

void invoke_add_builtins(void) {
    static const BuiltinTable tables[] = {
        BUILTIN_TABLE("jdk/internal/access/SharedSecrets", secrets_rows),
        BUILTIN_TABLE("jdk/internal/misc/VM", vm_rows),
        BUILTIN_TABLE("java/lang/invoke/MethodHandleNatives", natives_rows),
        BUILTIN_TABLE("java/lang/invoke/MethodHandle", method_handle_rows),
        BUILTIN_TABLE("java/lang/invoke/VarHandle", var_handle_rows),
    };
    natives_add_builtins(tables, COUNT_OF(tables));
}
