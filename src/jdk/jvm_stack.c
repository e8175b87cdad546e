// The entry points that look at the calling thread's stack: stack traces, callers and StackWalker.
#include "base/symbol.h"
#include "classfile/class_file.h"
#include "jdk/builtins.h"
#include "jdk/jni_support.h"
#include "runtime/allocation.h"
#include "runtime/backtrace.h"
#include "runtime/continuation.h"
#include "runtime/exceptions.h"
#include "runtime/frame.h"
#include "runtime/java_call.h"
#include "runtime/known_fields.h"
#include "runtime/loading.h"
#include "runtime/method_handles.h"
#include "runtime/natives.h"
#include "runtime/out_of_memory.h"
#include "runtime/strings.h"

// The bits of a StackWalker's mode.
enum { WALK_CLASSES_ONLY = 0x2, WALK_SHOW_HIDDEN = 0x20, WALK_LIVE_FRAMES = 0x100 };

JNIEXPORT void JNICALL JVM_FillInStackTrace(JNIEnv *env, jobject throwable) {
    JNI_ENTER(env);
    backtrace_fill(thread, jni_handle(throwable));
}

JNIEXPORT void JNICALL JVM_InitStackTraceElementArray(JNIEnv *env, jobjectArray elements, jobject backtrace,
                                                      UNUSED jint depth) {
    JNI_ENTER(env);
    stack_trace_fill(thread, jni_handle(elements), jni_handle(backtrace));
}

// The newest frame is Reflection.getCallerClass, and the next is the method that wants to know.
static Object *caller_class(Thread *thread) {
    Activation activation = activation_first(thread);
    if (activation.method) activation_next(&activation);
    if (activation.method && !(activation.method->flags & METHOD_CALLER_SENSITIVE)) {
        throw_new(thread, INTERNAL_ERROR, "CallerSensitive annotation expected at frame 1");
        return NULL;
    }
    while (activation.method) {
        activation_next(&activation);
        if (activation.method && !method_is_skipped_as_caller(activation.method))
            return class_mirror(activation.method->holder);
    }
    return NULL;
}

JNIEXPORT jclass JNICALL JVM_GetCallerClass(JNIEnv *env) {
    JNI_ENTER(env);
    return jni_local(thread, caller_class(thread));
}

JNIEXPORT jobject JNICALL JVM_LatestUserDefinedLoader(JNIEnv *env) {
    JNI_ENTER(env);
    FOR_EACH_ACTIVATION (each, thread) {
        const Loader *loader = each.method->holder->loader;
        if (loader->role != LOADER_BOOT && loader->role != LOADER_PLATFORM) return jni_local(thread, *loader->object);
    }
    return NULL;
}

static Method *frame_info_method(const Object *info) {
    Object *name = known_load(info, OFFSET_CLASS_FRAME_INFO_CLASS_OR_MEMBER_NAME);
    return from_low(KNOWN_FIELD(LowPointer, name, OFFSET_RESOLVED_METHOD_NAME_VM_TARGET));
}

static Object *new_method_name(Thread *thread, Method *method) {
    Class *class = known_class_initialized(thread, KNOWN_RESOLVED_METHOD_NAME);
    Object *name = class ? new_instance(thread, class) : NULL;
    if (!name) return NULL;
    KNOWN_FIELD(LowPointer, name, OFFSET_RESOLVED_METHOD_NAME_VM_TARGET) = to_low(method);
    reference_store(name, known_offsets[OFFSET_RESOLVED_METHOD_NAME_VMHOLDER], class_mirror(method->holder));
    return name;
}

static void fill_frame_info(Thread *thread, jint mode, jobjectArray frames, jint index, const Activation *activation) {
    Method *method = activation->method;
    Object *subject = mode & WALK_CLASSES_ONLY ? class_mirror(method->holder) : new_method_name(thread, method);
    if (!subject) return;
    Object *info = array_load(jni_object(frames), index);
    reference_store(info, known_offsets[OFFSET_CLASS_FRAME_INFO_CLASS_OR_MEMBER_NAME], subject);
    int32_t *info_flags = &KNOWN_FIELD(int32_t, info, OFFSET_CLASS_FRAME_INFO_FLAGS);
    *info_flags = (*info_flags & -(1 << MEMBER_REFERENCE_KIND_SHIFT)) | method->access |
                  (method->name == SYMBOL("<init>") ? MEMBER_IS_CONSTRUCTOR : MEMBER_IS_METHOD) |
                  (method->flags & METHOD_CALLER_SENSITIVE ? MEMBER_CALLER_SENSITIVE : 0) |
                  (method_is_hidden_frame(method) ? MEMBER_HIDDEN : 0);
    if (!(mode & WALK_CLASSES_ONLY)) KNOWN_FIELD(int32_t, info, OFFSET_STACK_FRAME_INFO_BCI) = (int32_t)activation->bci;
}

// Where a walk has got to. The anchor that Java passes back is its address. The frames that it has yet to visit are
// frozen, or older than the call that began the walk, so they stay as they are.
typedef struct Walk {
    Activation next;
    Handle chunk; // next.chunk, across safepoints
} Walk;

static void walk_from(Walk *walk, Activation next) {
    walk->next = next;
    *walk->chunk = next.chunk;
}

static void walk_on(Walk *walk) {
    walk->next.chunk = *walk->chunk;
    activation_next(&walk->next);
    *walk->chunk = walk->next.chunk;
}

// Gives the number filled, and leaves the walk at the first frame that is left.
static jint fill_frame_infos(Thread *thread, jint mode, Walk *walk, jobjectArray frames, jint start, jint end) {
    jint index = start;
    end = MINIMUM(end, array_length(jni_object(frames)));
    for (; walk->next.method && index < end && !has_exception(thread); walk_on(walk))
        if (mode & WALK_SHOW_HIDDEN || !method_is_hidden_frame(walk->next.method))
            fill_frame_info(thread, mode, frames, index++, &walk->next);
    return index - start;
}

static bool belongs_to_walker(const Method *method) {
    return method->holder == known_classes[KNOWN_STACK_WALKER] ||
           class_extends_known(method->holder, KNOWN_ABSTRACT_STACK_WALKER);
}

JNIEXPORT jobject JNICALL JVM_CallStackWalk(JNIEnv *env, jobject walker, jint mode, jint skip, UNUSED jobject scope,
                                            jobject continuation, jint size, jint start, jobjectArray frames) {
    JNI_ENTER(env);
    if (mode & WALK_LIVE_FRAMES) {
        throw_new(thread, UNSUPPORTED_OPERATION_EXCEPTION, "JVM_CallStackWalk cannot show locals and operands");
        return NULL;
    }
    Method *consumer = known_method(thread, CALL_ABSTRACT_STACK_WALKER_DO_STACK_WALK);
    if (!consumer) return NULL;
    Walk walk = {.chunk = handle_new(thread, NULL)};
    walk_from(&walk, continuation ? activation_first_frozen(continuation_tail(jni_object(continuation)))
                                  : activation_first(thread));
    while (walk.next.method && belongs_to_walker(walk.next.method)) walk_on(&walk);
    for (jint skipped = 0; walk.next.method && skipped < skip; skipped++) walk_on(&walk);
    jint count = fill_frame_infos(thread, mode, &walk, frames, start, size);
    if (has_exception(thread)) return NULL;
    Value result =
        JAVA_CALL(thread, consumer, value_object(jni_object(walker)), value_long((intptr_t)&walk), value_void(),
                  value_int(skip), value_int(count), value_int(start), value_int(start + count));
    return has_exception(thread) ? NULL : jni_local(thread, result.as_object);
}

JNIEXPORT jint JNICALL JVM_MoreStackWalk(JNIEnv *env, UNUSED jobject walker, jint mode, jlong anchor,
                                         UNUSED jint last_count, jint size, jint start, jobjectArray frames) {
    JNI_ENTER(env);
    return fill_frame_infos(thread, mode, (Walk *)anchor, frames, start, size);
}

JNIEXPORT void JNICALL JVM_SetStackWalkContinuation(JNIEnv *env, UNUSED jobject walker, jlong anchor,
                                                    UNUSED jobjectArray frames, jobject continuation) {
    JNI_ENTER(env);
    walk_from((Walk *)anchor, activation_first_frozen(continuation_tail(jni_object(continuation))));
}

JNIEXPORT void JNICALL JVM_ExpandStackFrameInfo(JNIEnv *env, jobject info) {
    JNI_ENTER(env);
    Method *method = frame_info_method(jni_object(info));
    Object *name = string_intern_symbol(thread, method->name);
    if (!name) return;
    reference_store(jni_object(info), known_offsets[OFFSET_STACK_FRAME_INFO_NAME], name);
    if (known_load(jni_object(info), OFFSET_STACK_FRAME_INFO_TYPE)) return;
    Object *type = string_from_symbol(thread, method->descriptor);
    reference_store(jni_object(info), known_offsets[OFFSET_STACK_FRAME_INFO_TYPE], type);
}

JNIEXPORT void JNICALL JVM_InitStackTraceElement(JNIEnv *env, jobject element, jobject info) {
    JNI_ENTER(env);
    stack_trace_element_fill(thread, jni_handle(element), frame_info_method(jni_object(info)),
                             (unsigned)KNOWN_FIELD(int32_t, jni_object(info), OFFSET_STACK_FRAME_INFO_BCI));
}

// The two that are too common to pay for a JNI call.

static Value fill_in_stack_trace(Thread *thread, Value *arguments) {
    backtrace_fill(thread, &arguments[0].as_object);
    out_of_memory_note_if_direct(thread, &arguments[0].as_object);
    return arguments[0];
}

static Value get_caller_class(Thread *thread, UNUSED Value *arguments) { return value_object(caller_class(thread)); }

void stack_add_builtins(void) {
    static const BuiltinRow throwable[] = {{"fillInStackTrace", "(I)Ljava/lang/Throwable;", fill_in_stack_trace}};
    static const BuiltinRow reflection[] = {{"getCallerClass", NULL, get_caller_class}};
    static const BuiltinTable tables[] = {BUILTIN_TABLE("java/lang/Throwable", throwable),
                                          BUILTIN_TABLE("jdk/internal/reflect/Reflection", reflection)};
    natives_add_builtins(tables, COUNT_OF(tables));
}
