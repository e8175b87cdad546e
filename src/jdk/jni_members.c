// JNI's functions that call methods and access fields. One routine does each job; the typed functions only name a
// member of jvalue.
#include "base/symbol.h"
#include "classfile/descriptor.h"
#include "jdk/jni_functions.h"
#include "runtime/allocation.h"
#include "runtime/boxing.h"
#include "runtime/exceptions.h"
#include "runtime/java_call.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/natives.h"
#include "runtime/tracing.h"

static Value from_jvalue(Kind kind, jvalue value) { return value_from_native(kind, (uint64_t)value.j); }

// Every member of a jvalue starts at its low byte.
static jvalue to_jvalue(Thread *thread, Kind kind, Value value) {
    return kind == KIND_REFERENCE ? (jvalue){.l = jni_local(thread, value.as_object)} : (jvalue){.j = value.as_long};
}

// One of the two is used.
typedef struct Arguments {
    va_list *list;
    const jvalue *array;
} Arguments;

static jvalue next_argument(Arguments *arguments, Kind kind) {
    if (!arguments->list) return *arguments->array++;
    switch (kind) {
    case KIND_LONG: return (jvalue){.j = va_arg(*arguments->list, jlong)};
    case KIND_FLOAT: return (jvalue){.f = (jfloat)va_arg(*arguments->list, jdouble)};
    case KIND_DOUBLE: return (jvalue){.d = va_arg(*arguments->list, jdouble)};
    case KIND_REFERENCE: return (jvalue){.l = va_arg(*arguments->list, jobject)};
    default: return (jvalue){.i = va_arg(*arguments->list, jint)};
    }
}

typedef enum CallStyle { VIRTUAL, NONVIRTUAL, STATIC, CONSTRUCT } CallStyle;

// `target` is the receiver or the class.
static jvalue call(JNIEnv *env, CallStyle style, jobject target, jmethodID id, Arguments arguments) {
    JNI_ENTER(env);
    Method *method = (Method *)id;
    const jvalue failure = {.j = 0};
    exception_take(thread); // calling with one pending is an error, which HotSpot forgives in this way
    debuggee_checkpoint(thread);
    if (style == STATIC && !class_initialize(thread, method->holder)) return failure;
    if (style == CONSTRUCT && !(target = jni_local(thread, new_instance_checked(thread, jni_class(target)))))
        return failure;

    Value slots[MAXIMUM_ARGUMENT_SLOTS], *slot = slots;
    if (style != STATIC && !(slot++->as_object = jni_object(target))) {
        throw_new(thread, NULL_POINTER_EXCEPTION, NULL);
        return failure;
    }
    for (const char *type = method->descriptor->text + 1; *type != ')'; type = descriptor_skip_type(type)) {
        Kind kind = kind_from_letter(*type);
        *slot = from_jvalue(kind, next_argument(&arguments, kind));
        slot += kind_slots(kind);
    }
    Value result = (style == VIRTUAL ? java_call_virtual : java_call)(thread, method, slots);
    if (has_exception(thread)) return failure;
    return style == CONSTRUCT ? (jvalue){.l = target} : to_jvalue(thread, method->result_kind, result);
}

// Defines the three forms of a call. `finish` is the statement that returns `result`, and the rest are the parameters
// before the method, one of which is `target`.
#define DEFINE_CALL(name, type, finish, style, ...)                                       \
    type jni_##name##A(JNIEnv *env, __VA_ARGS__, jmethodID method, const jvalue *array) { \
        jvalue result = call(env, style, target, method, (Arguments){.array = array});    \
        finish;                                                                           \
    }                                                                                     \
    type jni_##name##V(JNIEnv *env, __VA_ARGS__, jmethodID method, va_list given) {       \
        va_list list;                                                                     \
        va_copy(list, given);                                                             \
        jvalue result = call(env, style, target, method, (Arguments){.list = &list});     \
        va_end(list);                                                                     \
        finish;                                                                           \
    }                                                                                     \
    type jni_##name(JNIEnv *env, __VA_ARGS__, jmethodID method, ...) {                    \
        va_list list;                                                                     \
        va_start(list, method);                                                           \
        jvalue result = call(env, style, target, method, (Arguments){.list = &list});     \
        va_end(list);                                                                     \
        finish;                                                                           \
    }

#define DEFINE_CALLS(Name, type, finish)                                                                     \
    DEFINE_CALL(Call##Name##Method, type, finish, VIRTUAL, jobject target)                                   \
    DEFINE_CALL(CallNonvirtual##Name##Method, type, finish, NONVIRTUAL, jobject target, UNUSED jclass class) \
    DEFINE_CALL(CallStatic##Name##Method, type, finish, STATIC, jclass target)

DEFINE_CALLS(Void, void, (void)result)
DEFINE_CALL(NewObject, jobject, return result.l, CONSTRUCT, jclass target)

static Object *field_base(const Field *field, jobject object) {
    return field->access & ACC_STATIC ? class_mirror(field->holder) : jni_object(object);
}

static jvalue get_field(JNIEnv *env, jobject object, jfieldID id, Kind kind) {
    JNI_ENTER(env);
    const Field *field = (const Field *)id;
    if (UNLIKELY(field->flags & FIELD_READS_WATCHED))
        trace_native_field_access(thread, (Field *)id, jni_handle(object), NULL);
    return to_jvalue(thread, kind, value_load(field_base(field, object), field->offset, kind));
}

static void set_field(JNIEnv *env, jobject object, jfieldID id, Kind kind, jvalue value) {
    JNI_ENTER(env);
    const Field *field = (const Field *)id;
    if (kind == KIND_BOOLEAN) value.z &= 1; // as putfield does
    if (UNLIKELY(field->flags & FIELD_WRITES_WATCHED)) {
        FrameSlot written = {kind, .value = from_jvalue(kind, value)};
        if (kind == KIND_REFERENCE) written.object = handle_new(thread, written.value.as_object);
        trace_native_field_access(thread, (Field *)id, jni_handle(object), &written);
    }
    value_store(field_base(field, object), field->offset, kind, from_jvalue(kind, value));
}

#define DEFINE_FIELD_ACCESS(Name, type, member, kind)                                    \
    type jni_Get##Name##Field(JNIEnv *env, jobject object, jfieldID field) {             \
        return get_field(env, object, field, kind).member;                               \
    }                                                                                    \
    void jni_Set##Name##Field(JNIEnv *env, jobject object, jfieldID field, type value) { \
        set_field(env, object, field, kind, (jvalue){.member = value});                  \
    }

#define X(Name, type, member, kind)                \
    DEFINE_CALLS(Name, type, return result.member) \
    DEFINE_FIELD_ACCESS(Name, type, member, kind)  \
    DEFINE_FIELD_ACCESS(Static##Name, type, member, kind)
JNI_VALUE_TYPES(X)
#undef X
