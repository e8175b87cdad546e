// Code is installed and objects are freed under locks, or while the world is stopped. Those events are queued, and one
// thread posts them in order.
#include "code/site.h"
#include "heap/root_set.h"
#include "jvmti/environment.h"

typedef struct DeferredEvent {
    jvmtiEvent event;
    Environment *environment; // null for all
    jlong tag;
    jmethodID method;
    Handle mirror; // a root slot, which keeps the method loaded
    const char *name;
    const void *start;
    jint size;
    VECTOR(jvmtiAddrLocationMap) places;
} DeferredEvent;

typedef VECTOR(DeferredEvent) DeferredEvents;

static Mutex queue_lock;
static DeferredEvents queue = {.category = MEMORY_JNI};
static _Atomic uint32_t arrivals; // a futex
static SafeLock posting_lock;
static CodeObserver next_observer;

static void defer(DeferredEvent event) {
    mutex_lock(&queue_lock);
    VECTOR_PUSH(&queue, event);
    bool is_first = queue.count == 1;
    mutex_unlock(&queue_lock);
    if (!is_first) return;
    arrivals++;
    futex_wake_one(&arrivals);
}

void defer_object_free(Environment *environment, jlong tag) {
    if (event_is_wanted(environment, JVMTI_EVENT_OBJECT_FREE, NULL))
        defer((DeferredEvent){JVMTI_EVENT_OBJECT_FREE, environment, .tag = tag});
}

static bool is_compiled(const Code *code) { return code->kind == CODE_BASELINE || code->kind == CODE_OPTIMIZED; }

static jvmtiEvent event_of(const Code *code) {
    return is_compiled(code) ? JVMTI_EVENT_COMPILED_METHOD_LOAD : JVMTI_EVENT_DYNAMIC_CODE_GENERATED;
}

static DeferredEvent describe(const Code *code) {
    DeferredEvent event = {event_of(code), .start = code->start, .size = (jint)code->size,
                           .places.category = MEMORY_JNI};
    if (!is_compiled(code)) {
        event.name = memory_duplicate_string(MEMORY_JNI, code->name);
        return event;
    }
    event.method = method_id(code->method);
    event.mirror = root_allocate(&vm_roots, class_mirror(code->method->holder));
    for (uint32_t index = 0; code->kind == CODE_BASELINE && index < code->baseline.site_count; index++)
        VECTOR_PUSH(&event.places, {code->start + code->baseline.sites[index].offset, code->baseline.sites[index].bci});
    for (uint32_t index = 0; code->kind == CODE_OPTIMIZED && index < code->optimized->site_count; index++) {
        const Site *site = &code->optimized->sites[index];
        if (!site_is_return_point(site)) continue;
        const Position *position = site_position(code, site);
        while (position_caller(code, position)) position = position_caller(code, position);
        VECTOR_PUSH(&event.places, {code->start + site->offset, position->bci});
    }
    return event;
}

static void published(const Code *code) {
    if (next_observer.published) next_observer.published(code);
    if (event_is_wanted_by_any(event_of(code))) defer(describe(code));
}

static void freed(const Code *code) {
    if (next_observer.freed) next_observer.freed(code);
    if (is_compiled(code) && code->number && event_is_wanted_by_any(JVMTI_EVENT_COMPILED_METHOD_UNLOAD))
        defer((DeferredEvent){JVMTI_EVENT_COMPILED_METHOD_UNLOAD, .method = method_id(code->method),
                              .start = code->start});
}

static void call(Environment *environment, const DeferredEvent *event) {
    if (event->event == JVMTI_EVENT_OBJECT_FREE)
        CALL_IF_SET(environment, ObjectFree, event->tag);
    else if (event->event == JVMTI_EVENT_COMPILED_METHOD_UNLOAD)
        CALL_IF_SET(environment, CompiledMethodUnload, event->method, event->start);
    else if (event->event == JVMTI_EVENT_DYNAMIC_CODE_GENERATED)
        CALL_IF_SET(environment, DynamicCodeGenerated, event->name, event->start, event->size);
    else
        CALL_IF_SET(environment, CompiledMethodLoad, event->method, event->size, event->start,
                    (jint)event->places.count, event->places.items, NULL);
}

static void post_and_free(Thread *thread, DeferredEvents *events) {
    VECTOR_FOR_EACH (event, events) {
        FOR_EACH_ENVIRONMENT (each) {
            if ((event->environment && event->environment != each) || !event_is_wanted(each, event->event, NULL))
                continue;
            CALLBACK_SCOPE(thread);
            CALL_AGENT(thread, call(each, event));
        }
        if (event->mirror) root_free(event->mirror);
        memory_free(MEMORY_JNI, (void *)event->name);
        VECTOR_FREE(&event->places);
    }
    VECTOR_FREE(events);
}

void deferred_events_flush(Thread *thread) {
    static _Thread_local bool is_posting;
    if (!arrivals || is_posting) return;
    SAFE_LOCK_SCOPE(thread, &posting_lock);
    mutex_lock(&queue_lock);
    DeferredEvents taken = queue;
    queue = (DeferredEvents){.category = MEMORY_JNI};
    mutex_unlock(&queue_lock);
    is_posting = true;
    post_and_free(thread, &taken);
    is_posting = false;
}

static void serve(Thread *thread, UNUSED void *argument) {
    for (;;) {
        uint32_t seen = arrivals;
        deferred_events_flush(thread);
        SAFE_REGION(thread);
        futex_wait(&arrivals, seen, NO_DEADLINE);
    }
}

void deferred_events_review(Thread *thread) {
    static bool has_started, observes_code;
    bool wants_code = event_is_wanted_by_any(JVMTI_EVENT_COMPILED_METHOD_LOAD) ||
                      event_is_wanted_by_any(JVMTI_EVENT_COMPILED_METHOD_UNLOAD) ||
                      event_is_wanted_by_any(JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
    if (!has_started && (wants_code || event_is_wanted_by_any(JVMTI_EVENT_OBJECT_FREE)))
        has_started = thread_start_internal("Agent Events", 0, serve, NULL);
    if (!wants_code || observes_code) return;
    STOPPED_WORLD(thread);
    observes_code = true;
    next_observer = code_observer;
    code_observer = (CodeObserver){published, freed};
}

typedef struct Listing {
    DeferredEvents events;
    Environment *environment;
    jvmtiEvent wanted;
} Listing;

static void list_code(Code *code, void *context) {
    Listing *listing = context;
    if (event_of(code) != listing->wanted) return;
    VECTOR_PUSH(&listing->events, describe(code));
    VECTOR_LAST(&listing->events).environment = listing->environment;
}

void generate_code_events(Thread *thread, Environment *environment, jvmtiEvent event) {
    Listing listing = {{.category = MEMORY_JNI}, environment, event};
    world_stop(thread, "AgentRequest");
    code_for_each(list_code, &listing);
    world_resume(thread);
    post_and_free(thread, &listing.events);
}
