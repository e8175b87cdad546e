// Stack traces. That of another thread is taken with the world stopped.
#include "jvmti/environment.h"
#include "runtime/debuggee.h"

static jvmtiFrameInfo describe_frame(const Activation *activation) {
    bool has_place = !(activation->method->access & ACC_NATIVE);
    return (jvmtiFrameInfo){method_id(activation->method), has_place ? (jlocation)activation->bci : -1};
}

static jint fill_frames(Activation each, jint most, jvmtiFrameInfo *frames) {
    jint count = 0;
    for (; each.method && count < most; activation_next(&each)) frames[count++] = describe_frame(&each);
    return count;
}

// A negative start counts from the oldest frame. With no buffer, it counts the frames.
static jvmtiError trace_stack(Thread *thread, jthread subject, jint start, jint most, jvmtiFrameInfo *frames,
                              jint *count) {
    WITH_LIVE_THREAD(subject);
    Activation first = debuggee_first_activation(java_thread);
    if (!frames) *count = (jint)activation_height(first);
    jint skipped = start < 0 ? (jint)activation_height(first) + start : start;
    FAIL_IF(skipped < 0, ILLEGAL_ARGUMENT);
    for (; skipped && first.method; skipped--) activation_next(&first);
    FAIL_IF(start > 0 && !first.method, ILLEGAL_ARGUMENT);
    if (frames) *count = fill_frames(first, most, frames);
    return DONE;
}

static jvmtiError trace_any_stack(jvmtiEnv *external, jthread subject, jint start, jint most, jvmtiFrameInfo *frames,
                                  jint *count) {
    ENTER(LIVE);
    if (!subject || object_of(subject) == thread->current_thread)
        return trace_stack(thread, subject, start, most, frames, count);
    STOPPED_WORLD(thread);
    return trace_stack(thread, subject, start, most, frames, count);
}

FUNCTION(GetStackTrace, jthread subject, jint start, jint most, jvmtiFrameInfo *frames, jint *count) {
    FAIL_IF(most < 0, ILLEGAL_ARGUMENT);
    NOT_NULL(frames && count);
    return trace_any_stack(external, subject, start, most, frames, count);
}

FUNCTION(GetFrameCount, jthread subject, jint *count) {
    NOT_NULL(count);
    return trace_any_stack(external, subject, 0, 0, NULL, count);
}

FUNCTION(GetFrameLocation, jthread subject, jint depth, jmethodID *method, jlocation *location) {
    FAIL_IF(depth < 0, ILLEGAL_ARGUMENT);
    NOT_NULL(method && location);
    jvmtiFrameInfo frame;
    jint count = 0;
    jvmtiError error = trace_any_stack(external, subject, depth, 1, &frame, &count);
    if (error != JVMTI_ERROR_ILLEGAL_ARGUMENT) TRY(error);
    FAIL_IF(!count, NO_MORE_FRAMES);
    *method = frame.method;
    *location = frame.location;
    return DONE;
}

// The frames follow the array, in one block. The world is stopped.
static jvmtiError trace_stacks(Thread *thread, const jthread *list, jint count, jint most, jvmtiStackInfo **result) {
    size_t frame_count = 0;
    for (jint index = 0; index < count; index++) {
        FAIL_IF(!is_instance(object_of(list[index]), KNOWN_THREAD), INVALID_THREAD);
        frame_count += MINIMUM(activation_height(debuggee_first_activation(object_of(list[index]))), (uint32_t)most);
    }
    *result = (void *)AGENT_NEW_ARRAY(char, (size_t)count * sizeof **result + frame_count * sizeof(jvmtiFrameInfo));
    jvmtiFrameInfo *frames = (jvmtiFrameInfo *)(*result + count);
    for (jint index = 0; index < count; index++) {
        Object *java_thread = object_of(list[index]);
        (*result)[index] = (jvmtiStackInfo){local(thread, java_thread), thread_state_of(java_thread), frames,
                                            fill_frames(debuggee_first_activation(java_thread), most, frames)};
        frames += (*result)[index].frame_count;
    }
    return DONE;
}

FUNCTION(GetThreadListStackTraces, jint count, const jthread *list, jint most, jvmtiStackInfo **result) {
    ENTER(LIVE);
    FAIL_IF(count < 0 || most < 0, ILLEGAL_ARGUMENT);
    NOT_NULL(list && result);
    STOPPED_WORLD(thread);
    return trace_stacks(thread, list, count, most, result);
}

FUNCTION(GetAllStackTraces, jint most, jvmtiStackInfo **result, jint *count) {
    ENTER(LIVE);
    FAIL_IF(most < 0, ILLEGAL_ARGUMENT);
    NOT_NULL(result && count);
    STOPPED_WORLD(thread);
    References all = platform_threads(thread, NULL);
    *count = (jint)all.count;
    jvmtiError error = trace_stacks(thread, all.items, *count, most, result);
    VECTOR_FOR_EACH (each, &all) handle_delete(thread, (Handle)*each);
    VECTOR_FREE(&all);
    return error;
}

void stack_functions_add(jvmtiInterface_1 *table) {
    // clang-format off
    ADD_FUNCTION(GetStackTrace) ADD_FUNCTION(GetFrameCount) ADD_FUNCTION(GetFrameLocation)
    ADD_FUNCTION(GetThreadListStackTraces) ADD_FUNCTION(GetAllStackTraces)
    // clang-format on
}
