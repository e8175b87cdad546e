// What debuggers do to frames and to code: locals, leaving a frame early, breakpoints and watches.
#include "classfile/descriptor.h"
#include "jvmti/environment.h"
#include "model/method_body.h"
#include "runtime/boxing.h"
#include "runtime/java_thread.h"
#include "runtime/natives.h"
#include "runtime/tracing.h"
#include "runtime/watches.h"

// The world is stopped. The thread is the caller or is suspended, and stays so while the suspension lock is held.
static jvmtiError find_activation(Thread *thread, jthread subject, jint depth, Object **java_thread,
                                  Activation *activation) {
    TRY(live_thread_of(thread, subject, java_thread));
    FAIL_IF(depth < 0, ILLEGAL_ARGUMENT);
    FAIL_IF(*java_thread != thread->current_thread && !debuggee_is_suspended(*java_thread), THREAD_NOT_SUSPENDED);
    *activation = debuggee_first_activation(*java_thread);
    for (; depth && activation->method; depth--) activation_next(activation);
    FAIL_IF(!activation->method, NO_MORE_FRAMES);
    return DONE;
}

// Declares `java_thread` and `activation`, for a method that has bytecode. The world is stopped.
#define WITH_ACTIVATION(subject, depth)                                      \
    STOPPED_WORLD(thread);                                                   \
    Object *java_thread;                                                     \
    Activation activation;                                                   \
    TRY(find_activation(thread, subject, depth, &java_thread, &activation)); \
    FAIL_IF(activation.method->flags &METHOD_BUILTIN, OPAQUE_FRAME)

// Locals.

// By names, so that nothing is loaded.
static bool is_assignable(const Class *class, Utf8 type) {
    if (type.bytes[0] == '[') {
        if (!class_is_array(class)) return false;
        return class->component ? kind_from_letter(type.bytes[1]) == KIND_REFERENCE &&
                                      is_assignable(class->component, (Utf8){type.bytes + 1, type.length - 1})
                                : utf8_same(symbol_utf8(class->name), type);
    }
    if (utf8_same(symbol_utf8(class->name), descriptor_class_name(type))) return true;
    for (unsigned index = 0; index < class->interface_count; index++)
        if (is_assignable(class->interfaces[index], type)) return true;
    return class->super && is_assignable(class->super, type);
}

static jvmtiError read_frame(Thread *thread, jthread subject, jint depth, FrameValues *values) {
    STOPPED_WORLD(thread);
    Object *java_thread;
    Activation activation;
    TRY(find_activation(thread, subject, depth, &java_thread, &activation));
    frame_values_read(thread, java_thread_host(java_thread), &activation, values);
    return DONE;
}

static jvmtiError check_local(const FrameValues *values, jint slot, Kind kind) {
    FAIL_IF(values->method->access & ACC_NATIVE, OPAQUE_FRAME);
    FAIL_IF(slot < 0 || (unsigned)slot >= values->local_count || values->slots[slot].kind == KIND_NONE, INVALID_SLOT);
    FAIL_IF(values->slots[slot].kind != kind, TYPE_MISMATCH);
    return DONE;
}

enum { RECEIVER = INT32_MIN }; // as a slot

// A reference in `value` is bare.
static jvmtiError read_local(Thread *thread, jthread subject, jint depth, jint slot, Kind kind, Value *value) {
    SAFE_LOCK_SCOPE(thread, &suspension_lock);
    HANDLE_SCOPE(thread);
    SCOPED_FRAME_VALUES(values);
    TRY(read_frame(thread, subject, depth, &values));
    if (slot == RECEIVER) {
        FAIL_IF(values.method->access & ACC_STATIC || values.slots[0].kind != kind, INVALID_SLOT);
        slot = 0;
    } else {
        TRY(check_local(&values, slot, kind));
    }
    FAIL_IF(values.slots[slot].is_removed && !frame_values_complete(thread, &values), OUT_OF_MEMORY);
    *value = kind == KIND_REFERENCE ? value_object(*values.slots[slot].object) : values.slots[slot].value;
    return DONE;
}

static jvmtiError get_local(jvmtiEnv *external, jthread subject, jint depth, jint slot, Kind kind, void *result,
                            size_t size) {
    ENTER(LIVE);
    REQUIRE(can_access_local_variables);
    NOT_NULL(result);
    Value value;
    TRY(read_local(thread, subject, depth, slot, kind, &value));
    if (kind == KIND_REFERENCE) value.bits = (uintptr_t)local(thread, value.as_object);
    memcpy(result, &value, size);
    return DONE;
}

// Every member of a jvalue starts at its low byte.
static FrameSlot slot_of(Kind kind, jvalue value) {
    if (kind == KIND_REFERENCE) return (FrameSlot){kind, .object = (Handle)value.l};
    return (FrameSlot){kind, .value = value_from_native(kind, (uint64_t)value.j)};
}

static jvmtiError set_local(jvmtiEnv *external, jthread subject, jint depth, jint slot, Kind kind, jvalue value) {
    ENTER(LIVE);
    REQUIRE(can_access_local_variables);
    SAFE_LOCK_SCOPE(thread, &suspension_lock);
    HANDLE_SCOPE(thread);
    SCOPED_FRAME_VALUES(values);
    TRY(read_frame(thread, subject, depth, &values));
    TRY(check_local(&values, slot, kind));
    FAIL_IF(values.method->flags & METHOD_BUILTIN, OPAQUE_FRAME);
    if (kind == KIND_REFERENCE && object_of(value.l)) {
        MethodBody body = method_body(method_described(values.method));
        Utf8 type = body_local_type(&body, (unsigned)slot, values.bci);
        FAIL_IF(type.bytes && !is_assignable(object_class(object_of(value.l)), type), TYPE_MISMATCH);
    }
    FAIL_IF(!frame_values_write(thread, &values, (unsigned)slot, slot_of(kind, value)), OPAQUE_FRAME);
    return DONE;
}

FUNCTION(GetLocalInstance, jthread subject, jint depth, jobject *value) {
    return get_local(external, subject, depth, RECEIVER, KIND_REFERENCE, value, sizeof(jobject));
}

// Leaving frames.

static jvmtiError force_return(jvmtiEnv *external, jthread subject, Kind kind, jvalue value) {
    ENTER(LIVE);
    REQUIRE(can_force_early_return);
    WITH_ACTIVATION(subject, 0);
    const Method *method = activation.method;
    FAIL_IF(activation.chunk, OPAQUE_FRAME);
    FAIL_IF(kind_on_stack(method->result_kind) != kind, TYPE_MISMATCH);
    FAIL_IF(kind == KIND_REFERENCE && object_of(value.l) &&
                !is_assignable(object_class(object_of(value.l)), descriptor_result(method->descriptor->text).text),
            TYPE_MISMATCH);
    debuggee_divert_to_return(debuggee_of(java_thread), activation, slot_of(method->result_kind, value));
    debuggees_review(thread);
    return DONE;
}

FUNCTION(ForceEarlyReturnVoid, jthread subject) { return force_return(external, subject, KIND_VOID, (jvalue){.j = 0}); }

// X(name, C type, member of jvalue, kind)
#define VALUE_TYPES(X)                    \
    X(Object, jobject, l, KIND_REFERENCE) \
    X(Int, jint, i, KIND_INT)             \
    X(Long, jlong, j, KIND_LONG)          \
    X(Float, jfloat, f, KIND_FLOAT)       \
    X(Double, jdouble, d, KIND_DOUBLE)

#define X(Name, type, member, kind)                                                               \
    FUNCTION(GetLocal##Name, jthread subject, jint depth, jint slot, type *value) {               \
        return get_local(external, subject, depth, MAXIMUM(slot, -1), kind, value, sizeof(type)); \
    }                                                                                             \
    FUNCTION(SetLocal##Name, jthread subject, jint depth, jint slot, type value) {                \
        return set_local(external, subject, depth, slot, kind, (jvalue){.member = value});        \
    }                                                                                             \
    FUNCTION(ForceEarlyReturn##Name, jthread subject, type value) {                               \
        return force_return(external, subject, kind, (jvalue){.member = value});                  \
    }
VALUE_TYPES(X)
#undef X

FUNCTION(PopFrame, jthread subject) {
    ENTER(LIVE);
    REQUIRE(can_pop_frame);
    WITH_ACTIVATION(subject, 0);
    FAIL_IF(activation_height(activation) < 2, NO_MORE_FRAMES);
    FAIL_IF(activation.chunk || !debuggee_divert_to_pop(debuggee_of(java_thread), activation), OPAQUE_FRAME);
    debuggees_review(thread);
    return DONE;
}

FUNCTION(NotifyFramePop, jthread subject, jint depth) {
    ENTER(LIVE);
    REQUIRE(can_generate_frame_pop_events);
    WITH_ACTIVATION(subject, depth);
    Debuggee *debuggee = debuggee_of(java_thread);
    FramePlace place = {activation.method, activation_height(activation)};
    VECTOR_FOR_EACH (each, &debuggee->awaited_pops) FAIL_IF(each->height == place.height, DUPLICATE);
    VECTOR_PUSH(&debuggee->awaited_pops, place);
    debuggees_review(thread);
    return DONE;
}

FUNCTION(ClearAllFramePops, jthread subject) {
    ENTER(LIVE);
    REQUIRE(can_generate_frame_pop_events);
    STOPPED_WORLD(thread);
    Object *java_thread;
    TRY(live_thread_of(thread, subject, &java_thread));
    FAIL_IF(java_thread != thread->current_thread && !debuggee_is_suspended(java_thread), THREAD_NOT_SUSPENDED);
    debuggee_of(java_thread)->awaited_pops.count = 0;
    debuggees_review(thread);
    return DONE;
}

// Breakpoints and watches.

static jvmtiError set_breakpoint(jvmtiEnv *external, jmethodID id, jlocation location, bool is_set) {
    ENTER(LIVE);
    REQUIRE(can_generate_breakpoint_events);
    Method *method;
    TRY(method_of(id, &method));
    FAIL_IF(location < 0 || location >= method->code_length, INVALID_LOCATION);
    if (breakpoint_set(thread, method, (unsigned)location, is_set)) return DONE;
    return is_set ? JVMTI_ERROR_DUPLICATE : JVMTI_ERROR_NOT_FOUND;
}

FUNCTION(SetBreakpoint, jmethodID method, jlocation location) {
    return set_breakpoint(external, method, location, true);
}
FUNCTION(ClearBreakpoint, jmethodID method, jlocation location) {
    return set_breakpoint(external, method, location, false);
}

static jvmtiError set_watch(jvmtiEnv *external, jclass mirror, jfieldID id, enum FieldFlag watch, bool is_set) {
    ENTER(LIVE);
    if (watch == FIELD_READS_WATCHED)
        REQUIRE(can_generate_field_access_events);
    else
        REQUIRE(can_generate_field_modification_events);
    TRY(class_of(mirror, &(Class *){NULL}));
    FAIL_IF(!id, INVALID_FIELDID);
    if (field_set_watch(thread, (Field *)id, watch, is_set)) return DONE;
    return is_set ? JVMTI_ERROR_DUPLICATE : JVMTI_ERROR_NOT_FOUND;
}

#define WATCH_FUNCTION(name, watch, is_set) \
    FUNCTION(name, jclass mirror, jfieldID field) { return set_watch(external, mirror, field, watch, is_set); }
WATCH_FUNCTION(SetFieldAccessWatch, FIELD_READS_WATCHED, true)
WATCH_FUNCTION(ClearFieldAccessWatch, FIELD_READS_WATCHED, false)
WATCH_FUNCTION(SetFieldModificationWatch, FIELD_WRITES_WATCHED, true)
WATCH_FUNCTION(ClearFieldModificationWatch, FIELD_WRITES_WATCHED, false)

void frame_functions_add(jvmtiInterface_1 *table) {
#define X(Name, ...) ADD_FUNCTION(GetLocal##Name) ADD_FUNCTION(SetLocal##Name) ADD_FUNCTION(ForceEarlyReturn##Name)
    VALUE_TYPES(X)
#undef X
    // clang-format off
    ADD_FUNCTION(GetLocalInstance) ADD_FUNCTION(ForceEarlyReturnVoid) ADD_FUNCTION(PopFrame)
    ADD_FUNCTION(NotifyFramePop) ADD_FUNCTION(ClearAllFramePops) ADD_FUNCTION(SetBreakpoint)
    ADD_FUNCTION(ClearBreakpoint) ADD_FUNCTION(SetFieldAccessWatch) ADD_FUNCTION(ClearFieldAccessWatch)
    ADD_FUNCTION(SetFieldModificationWatch) ADD_FUNCTION(ClearFieldModificationWatch)
    // clang-format on
}
