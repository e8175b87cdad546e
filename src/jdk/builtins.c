// The small natives of java.lang that programs call all the time, and the JVM_* functions that do the same for JNI.
#include "jdk/builtins.h"

#include "base/power.h"
#include "heap/references.h"
#include "jdk/jni_support.h"
#include "os/clock.h"
#include "runtime/allocation.h"
#include "runtime/array_copy.h"
#include "runtime/exceptions.h"
#include "runtime/loading.h"
#include "runtime/monitor.h"
#include "runtime/strings.h"

#include <math.h>

Value builtin_do_nothing(UNUSED Thread *thread, UNUSED Value *arguments) { return value_void(); }

// Object and System.

static int32_t hash_or_zero(Thread *thread, Object *object) { return object ? identity_hash(thread, object) : 0; }

static Value object_construct(Thread *thread, Value *arguments) {
    if (object_class(arguments[0].as_object)->flags & CLASS_FINALIZABLE)
        register_finalizer(thread, &arguments[0].as_object);
    return value_void();
}

BUILTIN(object_get_class, value_object(class_mirror(object_class(arguments[0].as_object))))
BUILTIN(object_hash_code, value_int(hash_or_zero(thread, arguments[0].as_object)))
BUILTIN(object_clone, value_object(clone_object(thread, &arguments[0].as_object)))
BUILTIN(system_nano_time, value_long(os_monotonic_nanoseconds()))
BUILTIN(system_current_time_millis, value_long(os_realtime_milliseconds()))
BUILTIN(intern, value_object(string_intern(thread, &arguments[0].as_object)))

static Value system_copy(Thread *thread, Value *arguments) {
    system_array_copy(thread, &arguments[0].as_object, arguments[1].as_int, &arguments[2].as_object,
                      arguments[3].as_int, arguments[4].as_int);
    return value_void();
}

JNIEXPORT jint JNICALL JVM_IHashCode(JNIEnv *env, jobject object) {
    JNI_ENTER(env);
    return hash_or_zero(thread, jni_object(object));
}

JNIEXPORT jobject JNICALL JVM_Clone(JNIEnv *env, jobject object) {
    JNI_ENTER(env);
    return jni_local(thread, clone_object(thread, jni_handle(object)));
}

JNIEXPORT jlong JNICALL JVM_NanoTime(UNUSED JNIEnv *env, UNUSED jclass ignored) { return os_monotonic_nanoseconds(); }

JNIEXPORT jlong JNICALL JVM_CurrentTimeMillis(UNUSED JNIEnv *env, UNUSED jclass ignored) {
    return os_realtime_milliseconds();
}

JNIEXPORT jstring JNICALL JVM_InternString(JNIEnv *env, jstring string) {
    JNI_ENTER(env);
    return jni_object(string) ? jni_local(thread, string_intern(thread, jni_handle(string))) : NULL;
}

JNIEXPORT void JNICALL JVM_ArrayCopy(JNIEnv *env, UNUSED jclass ignored, jobject source, jint source_index,
                                     jobject target, jint target_index, jint count) {
    JNI_ENTER(env);
    system_array_copy(thread, jni_handle(source), source_index, jni_handle(target), target_index, count);
}

// Class.

static bool is_instance(const Object *mirror, const Object *object) {
    const Class *class = class_from_mirror(mirror);
    return class && object && class_is_subtype(object_class(object), class);
}

static Value class_is_assignable_from(Thread *thread, Value *arguments) {
    const Object *target = arguments[0].as_object, *source = arguments[1].as_object;
    if (!builtin_check_not_null(thread, source)) return value_void();
    const Class *super = class_from_mirror(target), *class = class_from_mirror(source);
    return value_int(super && class ? class_is_subtype(class, super) : target == source);
}

static Object *superclass_of(const Object *mirror) {
    const Class *class = class_from_mirror(mirror);
    return class && class->super && !(class->access & ACC_INTERFACE) ? class_mirror(class->super) : NULL;
}

static bool is_hidden(const Object *mirror) {
    const Class *class = class_from_mirror(mirror);
    return class && class->file && class->flags & CLASS_HIDDEN;
}

static int32_t access_flags_of(const Object *mirror) {
    const Class *class = class_from_mirror(mirror);
    if (!class) return ACC_PUBLIC | ACC_FINAL | ACC_ABSTRACT;
    return class->file ? class->file->access : 0;
}

BUILTIN(class_is_instance, value_int(is_instance(arguments[0].as_object, arguments[1].as_object)))
BUILTIN(class_get_superclass, value_object(superclass_of(arguments[0].as_object)))
BUILTIN(class_is_hidden, value_int(is_hidden(arguments[0].as_object)))
BUILTIN(class_access_flags, value_int(access_flags_of(arguments[0].as_object)))

JNIEXPORT jboolean JNICALL JVM_IsHiddenClass(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    return is_hidden(jni_object(mirror));
}

JNIEXPORT jint JNICALL JVM_GetClassAccessFlags(JNIEnv *env, jclass mirror) {
    JNI_ENTER(env);
    return access_flags_of(jni_object(mirror));
}

// Thread.

BUILTIN(thread_current_thread, value_object(thread->current_thread))
BUILTIN(thread_carrier_thread, value_object(thread->carrier_thread))
BUILTIN(thread_scoped_value_cache, value_object(thread->scoped_value_cache))

static Value thread_set_scoped_value_cache(Thread *thread, Value *arguments) {
    thread->scoped_value_cache = arguments[0].as_object;
    return value_void();
}

// Reference.

static bool refers_to(const Object *reference, const Object *object) {
    return reference_peek(reference, known_offsets[OFFSET_REFERENCE_REFERENT]) == object;
}

BUILTIN(reference_refers_to, value_int(refers_to(arguments[0].as_object, arguments[1].as_object)))

static Value reference_clear(UNUSED Thread *thread, Value *arguments) {
    references_clear(arguments[0].as_object);
    return value_void();
}

JNIEXPORT jboolean JNICALL JVM_ReferenceRefersTo(JNIEnv *env, jobject reference, jobject object) {
    JNI_ENTER(env);
    return refers_to(jni_object(reference), jni_object(object));
}

JNIEXPORT jboolean JNICALL JVM_PhantomReferenceRefersTo(JNIEnv *env, jobject reference, jobject object) {
    return JVM_ReferenceRefersTo(env, reference, object);
}

JNIEXPORT void JNICALL JVM_ReferenceClear(JNIEnv *env, jobject reference) {
    JNI_ENTER(env);
    references_clear(jni_object(reference));
}

JNIEXPORT jboolean JNICALL JVM_HasReferencePendingList(UNUSED JNIEnv *env) { return references_have_pending(); }

JNIEXPORT void JNICALL JVM_WaitForReferencePendingList(UNUSED JNIEnv *env) { references_wait_for_pending(); }

JNIEXPORT jobject JNICALL JVM_GetAndClearReferencePendingList(JNIEnv *env) {
    JNI_ENTER(env);
    return jni_local(thread, references_take_pending());
}

// Numbers. A floating-point value travels as its bits, and IEEE 754 defines each of these functions exactly.

BUILTIN(same_bits, arguments[0])
BUILTIN(math_sqrt, value_double(sqrt(arguments[0].as_double)))
BUILTIN(math_floor, value_double(floor(arguments[0].as_double)))
BUILTIN(math_ceil, value_double(ceil(arguments[0].as_double)))
BUILTIN(math_rint, value_double(rint(arguments[0].as_double)))
BUILTIN(math_pow, value_double(java_power(arguments[0].as_double, arguments[2].as_double)))
#define X(NAME, name, function) BUILTIN(math_##name, value_double(function(arguments[0].as_double)))
ELEMENTARY_FUNCTIONS(X)
#undef X
BUILTIN(math_fma_float, value_float(fmaf(arguments[0].as_float, arguments[1].as_float, arguments[2].as_float)))
BUILTIN(math_fma_double, value_double(fma(arguments[0].as_double, arguments[2].as_double, arguments[4].as_double)))

static const BuiltinRow object_rows[] = {
    {"<init>", NULL, object_construct},
    {"getClass", NULL, object_get_class},
    {"hashCode", NULL, object_hash_code},
    {"clone", NULL, object_clone},
};
static const BuiltinRow system_rows[] = {
    {"arraycopy", NULL, system_copy},
    {"identityHashCode", NULL, object_hash_code},
    {"nanoTime", NULL, system_nano_time},
    {"currentTimeMillis", NULL, system_current_time_millis},
};
static const BuiltinRow string_rows[] = {{"intern", NULL, intern}};
static const BuiltinRow class_rows[] = {
    {"isInstance", NULL, class_is_instance},
    {"isAssignableFrom", NULL, class_is_assignable_from},
    {"getSuperclass", NULL, class_get_superclass},
    {"isHidden", NULL, class_is_hidden},
};
static const BuiltinRow reflection_rows[] = {{"getClassAccessFlags", NULL, class_access_flags}};
static const BuiltinRow thread_rows[] = {
    {"currentThread", NULL, thread_current_thread},
    {"currentCarrierThread", NULL, thread_carrier_thread},
    {"scopedValueCache", NULL, thread_scoped_value_cache},
    {"setScopedValueCache", NULL, thread_set_scoped_value_cache},
    {"ensureMaterializedForStackWalk", NULL, builtin_do_nothing},
};
static const BuiltinRow reference_rows[] = {
    {"refersTo0", NULL, reference_refers_to},
    {"clear0", NULL, reference_clear},
};
static const BuiltinRow float_rows[] = {
    {"floatToRawIntBits", NULL, same_bits},
    {"intBitsToFloat", NULL, same_bits},
};
static const BuiltinRow double_rows[] = {
    {"doubleToRawLongBits", NULL, same_bits},
    {"longBitsToDouble", NULL, same_bits},
};
static const BuiltinRow math_rows[] = {
    {"sqrt", NULL, math_sqrt}, {"floor", NULL, math_floor},       {"ceil", NULL, math_ceil},
    {"rint", NULL, math_rint}, {"fma", "(FFF)F", math_fma_float}, {"fma", "(DDD)D", math_fma_double},
    {"pow", NULL, math_pow},
#define X(NAME, name, function) {#name, NULL, math_##name},
    ELEMENTARY_FUNCTIONS(X)
#undef X
};
static const BuiltinRow strict_math_rows[] = {{"sqrt", NULL, math_sqrt}};

void builtins_initialize(void) {
    static const BuiltinTable tables[] = {
        BUILTIN_TABLE("java/lang/Object", object_rows),
        BUILTIN_TABLE("java/lang/System", system_rows),
        BUILTIN_TABLE("java/lang/String", string_rows),
        BUILTIN_TABLE("java/lang/Class", class_rows),
        BUILTIN_TABLE("jdk/internal/reflect/Reflection", reflection_rows),
        BUILTIN_TABLE("java/lang/Thread", thread_rows),
        BUILTIN_TABLE("java/lang/ref/Reference", reference_rows),
        BUILTIN_TABLE("java/lang/ref/PhantomReference", reference_rows),
        BUILTIN_TABLE("java/lang/Float", float_rows),
        BUILTIN_TABLE("java/lang/Double", double_rows),
        BUILTIN_TABLE("java/lang/Math", math_rows),
        BUILTIN_TABLE("java/lang/StrictMath", strict_math_rows),
    };
    natives_add_builtins(tables, COUNT_OF(tables));
    array_add_builtins();
    monitor_add_builtins();
    stack_add_builtins();
    continuation_add_builtins();
    unsafe_add_builtins();
    invoke_add_builtins();
    foreign_add_builtins();
    service_add_builtins();
    recorder_add_builtins();
    kernel_add_builtins();
    sorting_add_builtins();
}
