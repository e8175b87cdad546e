// Enabling events and posting them. Only the hooks that some environment needs are set.
#include "base/flags.h"
#include "heap/heap.h"
#include "heap/pause.h"
#include "jvmti/environment.h"
#include "model/members.h"
#include "runtime/agent_hooks.h"
#include "runtime/exceptions.h"
#include "runtime/natives.h"
#include "runtime/tracing.h"

#include <math.h>

enum { PRIMORDIAL = 1 << JVMTI_PHASE_PRIMORDIAL, DEFAULT_SAMPLING_INTERVAL = 512 * KILOBYTE };

// X(NAME, its phases, whether it can be enabled for one thread, whether an environment with the capabilities `has` may
// enable it)
#define EVENTS(X)                                                                        \
    X(VM_INIT, LIVE, false, true)                                                        \
    X(VM_DEATH, LIVE, false, true)                                                       \
    X(VM_START, STARTED, false, true)                                                    \
    X(THREAD_START, STARTED, false, true)                                                \
    X(THREAD_END, STARTED, true, true)                                                   \
    X(VIRTUAL_THREAD_START, LIVE, false, has.can_support_virtual_threads)                \
    X(VIRTUAL_THREAD_END, LIVE, true, has.can_support_virtual_threads)                   \
    X(CLASS_FILE_LOAD_HOOK, PRIMORDIAL | STARTED, true, true)                            \
    X(CLASS_LOAD, STARTED, true, true)                                                   \
    X(CLASS_PREPARE, STARTED, true, true)                                                \
    X(EXCEPTION, LIVE, true, has.can_generate_exception_events)                          \
    X(EXCEPTION_CATCH, LIVE, true, has.can_generate_exception_events)                    \
    X(SINGLE_STEP, LIVE, true, has.can_generate_single_step_events)                      \
    X(FRAME_POP, LIVE, true, has.can_generate_frame_pop_events)                          \
    X(BREAKPOINT, LIVE, true, has.can_generate_breakpoint_events)                        \
    X(FIELD_ACCESS, LIVE, true, has.can_generate_field_access_events)                    \
    X(FIELD_MODIFICATION, LIVE, true, has.can_generate_field_modification_events)        \
    X(METHOD_ENTRY, LIVE, true, has.can_generate_method_entry_events)                    \
    X(METHOD_EXIT, LIVE, true, has.can_generate_method_exit_events)                      \
    X(NATIVE_METHOD_BIND, STARTED, true, has.can_generate_native_method_bind_events)     \
    X(COMPILED_METHOD_LOAD, LIVE, false, has.can_generate_compiled_method_load_events)   \
    X(COMPILED_METHOD_UNLOAD, LIVE, false, has.can_generate_compiled_method_load_events) \
    X(DYNAMIC_CODE_GENERATED, LIVE, false, true)                                         \
    X(DATA_DUMP_REQUEST, LIVE, false, true)                                              \
    X(MONITOR_WAIT, LIVE, true, has.can_generate_monitor_events)                         \
    X(MONITOR_WAITED, LIVE, true, has.can_generate_monitor_events)                       \
    X(MONITOR_CONTENDED_ENTER, LIVE, true, has.can_generate_monitor_events)              \
    X(MONITOR_CONTENDED_ENTERED, LIVE, true, has.can_generate_monitor_events)            \
    X(RESOURCE_EXHAUSTED, LIVE, true, true)                                              \
    X(GARBAGE_COLLECTION_START, LIVE, true, has.can_generate_garbage_collection_events)  \
    X(GARBAGE_COLLECTION_FINISH, LIVE, true, has.can_generate_garbage_collection_events) \
    X(OBJECT_FREE, LIVE, true, has.can_generate_object_free_events)                      \
    X(VM_OBJECT_ALLOC, LIVE, true, has.can_generate_vm_object_alloc_events)              \
    X(SAMPLED_OBJECT_ALLOC, LIVE, true, has.can_generate_sampled_object_alloc_events)

typedef struct EventRules {
    unsigned phases; // 0 if there is no such event
    bool is_selectable;
    bool is_allowed;
} EventRules;

typedef struct ThreadShares {
    unsigned count;
    ThreadShare of_environment[];
} ThreadShares;

static Mutex shares_lock;
static SafeLock review_lock;
static _Atomic jint sampling_interval = DEFAULT_SAMPLING_INTERVAL;

static EventRules rules_of(const Environment *environment, jvmtiEvent event) {
    jvmtiCapabilities has = environment->capabilities;
    switch (event) {
#define X(name, ...) \
    case JVMTI_EVENT_##name: return (EventRules){__VA_ARGS__};
        EVENTS(X)
#undef X
    default: return (EventRules){0};
    }
}

static uint64_t event_bit(jvmtiEvent event) { return UINT64_C(1) << (event - JVMTI_MIN_EVENT_TYPE_VAL); }

ThreadShare thread_share(const Environment *environment, const Object *java_thread) {
    const Debuggee *debuggee = debuggee_find(java_thread);
    mutex_lock(&shares_lock);
    const ThreadShares *shares = debuggee ? debuggee->agent_data : NULL;
    ThreadShare share =
        shares && environment->number < shares->count ? shares->of_environment[environment->number] : (ThreadShare){0};
    mutex_unlock(&shares_lock);
    return share;
}

void thread_share_set(const Environment *environment, const Object *java_thread, ThreadShare share) {
    Debuggee *debuggee = debuggee_of(java_thread);
    mutex_lock(&shares_lock);
    ThreadShares *shares = debuggee->agent_data;
    unsigned count = shares ? shares->count : 0, needed = environment->number + 1;
    if (count < needed) {
        debuggee->agent_data = shares =
            memory_reallocate(MEMORY_THREADS, shares, sizeof *shares + needed * sizeof share);
        for (shares->count = count; shares->count < needed;) shares->of_environment[shares->count++] = (ThreadShare){0};
    }
    shares->of_environment[environment->number] = share;
    mutex_unlock(&shares_lock);
}

static bool can_be_posted(const Environment *environment, jvmtiEvent event) {
    EventRules rules = rules_of(environment, event);
    jvmtiPhase phase = environment_phase(environment);
    jvmtiCapabilities has = environment->capabilities;
    if (phase == JVMTI_PHASE_PRIMORDIAL &&
        !(has.can_generate_early_class_hook_events && has.can_generate_all_class_hook_events))
        return false;
    return rules.is_allowed && rules.phases >> phase & 1 &&
           ((void *const *)&environment->callbacks)[event - JVMTI_MIN_EVENT_TYPE_VAL];
}

bool event_is_wanted(const Environment *environment, jvmtiEvent event, const Thread *thread) {
    uint64_t bit = event_bit(event);
    bool is_enabled = environment->events & bit || (thread && environment->selected_events & bit &&
                                                    thread_share(environment, thread->current_thread).events & bit);
    return is_enabled && !environment->is_disposed && can_be_posted(environment, event);
}

bool event_is_wanted_by_any(jvmtiEvent event) {
    FOR_EACH_ENVIRONMENT (each)
        if ((each->events | each->selected_events) & event_bit(event) && can_be_posted(each, event)) return true;
    return false;
}

// Posting.

Callback callback_open(Thread *thread) {
    Callback callback = {thread,
                         handle_scope_open(thread),
                         NULL,
                         thread->debugging.resting_at,
                         thread->native.local_frames,
                         thread->may_not_ask_loaders};
    callback.exception = handle_new(thread, exception_take(thread));
    thread->debugging.resting_at = thread->anchor.sp;
    thread->native.local_frames = NULL;
    thread->may_not_ask_loaders = false;
    return callback;
}

void callback_leave(Thread *thread) {
    thread_leave_safe(thread);
    while (thread->native.local_frames) local_frame_pop(thread);
    exception_take(thread);
    debuggee_checkpoint(thread);
}

void callback_close(Callback *callback) {
    Thread *thread = callback->thread;
    throw_object(thread, *callback->exception);
    thread->debugging.resting_at = callback->outer_rest;
    thread->native.local_frames = callback->local_frames;
    thread->may_not_ask_loaders = callback->may_not_ask_loaders;
    handle_scope_close(&callback->scope);
}

// Calls each environment that wants the event. The arguments are evaluated first, for each; an agent may delete them.
#define POST(NAME, Name, prologue, ...)                                                            \
    FOR_EACH_ENVIRONMENT (each) {                                                                  \
        __auto_type function = each->callbacks.Name;                                               \
        if (!function || !event_is_wanted(each, JVMTI_EVENT_##NAME, thread)) continue;             \
        CALLBACK_SCOPE(thread);                                                                    \
        UNUSED jthread self = local(thread, thread->current_thread);                               \
        prologue;                                                                                  \
        CALL_AGENT(thread, function((jvmtiEnv *)each, thread_environment(thread), ##__VA_ARGS__)); \
    }
#define WITH(name, object) jobject name = local(thread, object)

void events_post_start(Thread *thread, bool is_early) {
    POST(VM_START, VMStart, if (each->capabilities.can_generate_early_vmstart != is_early) continue);
}

void events_post_life(Thread *thread, jvmtiEvent event) {
    if (event == JVMTI_EVENT_VM_INIT) {
        POST(VM_INIT, VMInit, , self);
    } else {
        POST(VM_DEATH, VMDeath, );
    }
}

static void class_loaded(Thread *thread, Class *class) {
    POST(CLASS_LOAD, ClassLoad, WITH(mirror, class_mirror(class)), self, mirror);
}

static void class_prepared(Thread *thread, Class *class) {
    POST(CLASS_PREPARE, ClassPrepare, WITH(mirror, class_mirror(class)), self, mirror);
}

static void thread_started(Thread *thread) {
    if (flags.Debuggable) debuggee_review_self(thread);
    if (is_virtual_thread(thread->current_thread)) {
        POST(VIRTUAL_THREAD_START, VirtualThreadStart, , self);
    } else {
        POST(THREAD_START, ThreadStart, , self);
    }
}

static void thread_ending(Thread *thread) {
    if (is_virtual_thread(thread->current_thread)) {
        POST(VIRTUAL_THREAD_END, VirtualThreadEnd, , self);
    } else {
        POST(THREAD_END, ThreadEnd, , self);
    }
}

static void monitor_event(Thread *thread, MonitorEvent event, Handle object, int64_t detail) {
    if (!thread->current_thread || thread->debugging.is_switching) return;
    switch (event) {
    case MONITOR_CONTENDED:
        POST(MONITOR_CONTENDED_ENTER, MonitorContendedEnter, WITH(lock, *object), self, lock);
        break;
    case MONITOR_ENTERED:
        POST(MONITOR_CONTENDED_ENTERED, MonitorContendedEntered, WITH(lock, *object), self, lock);
        break;
    case MONITOR_WAITING: POST(MONITOR_WAIT, MonitorWait, WITH(lock, *object), self, lock, detail); break;
    case MONITOR_WAITED: POST(MONITOR_WAITED, MonitorWaited, WITH(lock, *object), self, lock, (jboolean)detail); break;
    }
}

static void binding_native(Thread *thread, Method *method, void **address) {
    POST(NATIVE_METHOD_BIND, NativeMethodBind, , self, method_id(method), *address, address);
}

// The distances between samples are exponential, so that no pattern of allocation is favoured.
static void allocated(Thread *thread, Handle object) {
    bool is_first = !thread->next_sample;
    double chance = (double)((thread_random(thread) >> 11) + 1) * 0x1p-53;
    thread->next_sample = UINT64_MAX; // what the agent allocates is not sampled
    if (!is_first && thread->current_thread) {
        jlong size = (jlong)object_size(*object);
        POST(SAMPLED_OBJECT_ALLOC, SampledObjectAlloc, WITH(sample, *object);
             WITH(mirror, class_mirror(object_class(*object))), self, sample, mirror, size);
    }
    thread->next_sample = heap_allocated_by(&thread->mutator) + 1 + (uint64_t)(-log(chance) * sampling_interval);
}

static void exhausted(Thread *thread, Resource resource, const char *message) {
    static _Thread_local bool is_posting; // the agent may allocate too
    if (is_posting) return;
    is_posting = true;
    jint cause = JVMTI_RESOURCE_EXHAUSTED_OOM_ERROR |
                 (resource == RESOURCE_HEAP ? JVMTI_RESOURCE_EXHAUSTED_JAVA_HEAP : JVMTI_RESOURCE_EXHAUSTED_THREADS);
    POST(RESOURCE_EXHAUSTED, ResourceExhausted, , cause, NULL, message);
    is_posting = false;
}

static void dump_requested(Thread *thread) {
    FOR_EACH_ENVIRONMENT (each) {
        CALLBACK_SCOPE(thread);
        if (event_is_wanted(each, JVMTI_EVENT_DATA_DUMP_REQUEST, NULL))
            CALL_AGENT(thread, CALL_IF_SET(each, DataDumpRequest));
    }
}

// The world is stopped, and the agent may use only raw monitors, memory and storage.
static void collection_pause(bool begins) {
    FOR_EACH_ENVIRONMENT (each) {
        if (begins && event_is_wanted(each, JVMTI_EVENT_GARBAGE_COLLECTION_START, NULL))
            CALL_IF_SET(each, GarbageCollectionStart);
        if (!begins && event_is_wanted(each, JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, NULL))
            CALL_IF_SET(each, GarbageCollectionFinish);
    }
}

static jvalue jvalue_of(Thread *thread, FrameSlot slot) {
    if (slot.kind == KIND_REFERENCE) return (jvalue){.l = local(thread, handle_get(slot.object))};
    return (jvalue){.j = slot.kind == KIND_VOID ? 0 : slot.value.as_long};
}

// The class loaders and initialisers that the VM runs to link an instruction are not steps of the program, but for the
// initialiser that `new` runs.
static bool hides_steps(const Thread *thread) {
    if (!thread->debugging.linking_depth) return false;
    unsigned left = thread->debugging.linking_depth;
    for (const JavaEntry *entry = thread->java_entry; entry && left; entry = entry->outer) {
        Frame frame = frame_at(entry->outer_anchor);
        if (frame.code && frame.code->kind != CODE_BUILTIN && frame_is_lower(&frame))
            left -= frame_method(&frame)->code[frame_lower_bci(&frame)] == OP_NEW;
    }
    return left;
}

static void traced(Thread *thread, const TraceEvent *event) {
    if (!thread->current_thread) return;
    jmethodID method = method_id(event->method);
    jlocation place = event->method->flags & METHOD_BUILTIN ? -1 : (jlocation)event->bci;
    Field *field = event->field;
#define WITH_OBJECT WITH(object, handle_get(event->object))
#define WITH_FIELD \
    WITH_OBJECT;   \
    WITH(holder, class_mirror(field->holder))
#define WITH_VALUE jvalue value = jvalue_of(thread, event->value)
    switch (event->kind) {
    case TRACED_STEP:
        if (hides_steps(thread)) break;
        POST(SINGLE_STEP, SingleStep, , self, method, place);
        break;
    case TRACED_BREAKPOINT: POST(BREAKPOINT, Breakpoint, , self, method, place); break;
    case TRACED_FIELD_READ:
        POST(FIELD_ACCESS, FieldAccess, WITH_FIELD, self, method, place, holder, object, (jfieldID)field);
        break;
    case TRACED_FIELD_WRITE:
        POST(FIELD_MODIFICATION, FieldModification, WITH_FIELD;
             WITH_VALUE, self, method, place, holder, object, (jfieldID)field, field->descriptor->text[0], value);
        break;
    case TRACED_ENTRY: POST(METHOD_ENTRY, MethodEntry, , self, method); break;
    case TRACED_EXIT: POST(METHOD_EXIT, MethodExit, WITH_VALUE, self, method, event->by_exception, value); break;
    case TRACED_AWAITED_POP: POST(FRAME_POP, FramePop, , self, method, event->by_exception); break;
    case TRACED_THROW:
        POST(EXCEPTION, Exception, WITH_OBJECT, self, method, place, object, method_id(event->catcher), event->handler);
        break;
    case TRACED_CATCH: POST(EXCEPTION_CATCH, ExceptionCatch, WITH_OBJECT, self, method, place, object); break;
    }
}

// Enabling.

static unsigned trace_reasons(const Environment *environment, uint64_t events) {
#define HAS(name) (events & event_bit(JVMTI_EVENT_##name) && can_be_posted(environment, JVMTI_EVENT_##name))
    return (HAS(SINGLE_STEP) ? TRACE_STEPS : 0) | (HAS(METHOD_ENTRY) || HAS(METHOD_EXIT) ? TRACE_CALLS : 0);
#undef HAS
}

static void review_trace_reasons(Debuggee *debuggee, UNUSED void *context) {
    const ThreadShares *shares = debuggee->agent_data;
    debuggee->trace_reasons = 0;
    FOR_EACH_ENVIRONMENT (each)
        if (shares && each->number < shares->count)
            debuggee->trace_reasons |= trace_reasons(each, shares->of_environment[each->number].events);
}

static void review_hooks(void) {
#define WANTED(name) event_is_wanted_by_any(JVMTI_EVENT_##name)
    agent_hooks.transform = WANTED(CLASS_FILE_LOAD_HOOK) ? transform_class_file : NULL;
    agent_hooks.class_loaded = WANTED(CLASS_LOAD) ? class_loaded : NULL;
    agent_hooks.class_prepared = WANTED(CLASS_PREPARE) ? class_prepared : NULL;
    agent_hooks.thread_started = thread_started;
    agent_hooks.thread_ending = thread_ending;
    agent_hooks.monitor = WANTED(MONITOR_WAIT) || WANTED(MONITOR_WAITED) || WANTED(MONITOR_CONTENDED_ENTER) ||
                                  WANTED(MONITOR_CONTENDED_ENTERED)
                              ? monitor_event
                              : NULL;
    agent_hooks.binding_native = WANTED(NATIVE_METHOD_BIND) ? binding_native : NULL;
    agent_hooks.allocated = WANTED(SAMPLED_OBJECT_ALLOC) ? allocated : NULL;
    agent_hooks.exhausted = WANTED(RESOURCE_EXHAUSTED) ? exhausted : NULL;
    agent_hooks.dump_requested = dump_requested;
    pause_listener = WANTED(GARBAGE_COLLECTION_START) || WANTED(GARBAGE_COLLECTION_FINISH) ? collection_pause : NULL;
    trace_listener = traced;
    reports_exceptions = WANTED(EXCEPTION) || WANTED(EXCEPTION_CATCH);
#undef WANTED
}

void events_review(Thread *thread) {
    if (!first_environment) return;
    if (!thread) return review_hooks();
    SAFE_LOCK_SCOPE(thread, &review_lock);
    review_hooks();
    deferred_events_review(thread);
    if (!flags.Debuggable) return;
    STOPPED_WORLD(thread);
    trace_reasons_of_all = 0;
    FOR_EACH_ENVIRONMENT (each) trace_reasons_of_all |= trace_reasons(each, each->events);
    debuggees_for_each(review_trace_reasons, NULL);
    debuggees_review(thread);
}

FUNCTION(SetEventCallbacks, const jvmtiEventCallbacks *callbacks, jint size) {
    ENTER(ONLOAD | LIVE);
    FAIL_IF(size < 0, ILLEGAL_ARGUMENT);
    jvmtiEventCallbacks given = {0};
    if (callbacks) memcpy(&given, callbacks, MINIMUM((size_t)size, sizeof given));
    environment->callbacks = given;
    events_review(thread);
    return DONE;
}

static jvmtiError select_event(Thread *thread, Environment *environment, jthread subject, uint64_t bit, bool enables) {
    FAIL_IF(!thread, INVALID_THREAD);
    STOPPED_WORLD(thread);
    Object *java_thread;
    TRY(live_thread_of(thread, subject, &java_thread));
    ThreadShare share = thread_share(environment, java_thread);
    share.events = enables ? share.events | bit : share.events & ~bit;
    thread_share_set(environment, java_thread, share);
    if (enables) environment->selected_events |= bit;
    return DONE;
}

FUNCTION(SetEventNotificationMode, jvmtiEventMode mode, jvmtiEvent event, jthread subject, ...) {
    ENTER(ONLOAD | LIVE);
    EventRules rules = rules_of(environment, event);
    FAIL_IF(!rules.phases, INVALID_EVENT_TYPE);
    FAIL_IF((mode != JVMTI_ENABLE && mode != JVMTI_DISABLE) || (subject && !rules.is_selectable), ILLEGAL_ARGUMENT);
    FAIL_IF(mode == JVMTI_ENABLE && !rules.is_allowed, MUST_POSSESS_CAPABILITY);
    if (event == JVMTI_EVENT_OBJECT_FREE && thread) deferred_events_flush(thread);
    if (subject)
        TRY(select_event(thread, environment, subject, event_bit(event), mode == JVMTI_ENABLE));
    else if (mode == JVMTI_ENABLE)
        environment->events |= event_bit(event);
    else
        environment->events &= ~event_bit(event);
    events_review(thread);
    return DONE;
}

FUNCTION(GenerateEvents, jvmtiEvent event) {
    ENTER(LIVE);
    FAIL_IF(event != JVMTI_EVENT_COMPILED_METHOD_LOAD && event != JVMTI_EVENT_DYNAMIC_CODE_GENERATED, ILLEGAL_ARGUMENT);
    FAIL_IF(!rules_of(environment, event).is_allowed, MUST_POSSESS_CAPABILITY);
    generate_code_events(thread, environment, event);
    return DONE;
}

FUNCTION(SetHeapSamplingInterval, jint interval) {
    ENTER_ANYWHERE(ONLOAD | LIVE);
    REQUIRE(can_generate_sampled_object_alloc_events);
    FAIL_IF(interval < 0, ILLEGAL_ARGUMENT);
    sampling_interval = interval;
    return DONE;
}

void event_functions_add(jvmtiInterface_1 *table) {
    // clang-format off
    ADD_FUNCTION(SetEventCallbacks) ADD_FUNCTION(SetEventNotificationMode) ADD_FUNCTION(GenerateEvents)
    ADD_FUNCTION(SetHeapSamplingInterval)
    // clang-format on
}
