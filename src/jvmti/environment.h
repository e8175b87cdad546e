// What the files of JVMTI share. A jobject is a Handle, a jfieldID a Field, and a jmethodID the Method of the class's
// first version. Environments are never freed, and their list only grows, so any thread may walk it.
#pragma once

#include "base/hash_table.h"
#include "base/text.h"
#include "base/vector.h"
#include "jvmti/agents.h"
#include "model/versions.h"
#include "runtime/handles.h"
#include "runtime/loading.h"
#include "runtime/native_references.h"
#include "runtime/safepoint.h"
#include <jvmti.h>

typedef struct Environment {
    const jvmtiInterface_1 *functions;
    struct Environment *_Atomic next;
    unsigned number; // from 0
    _Atomic bool is_disposed;
    jvmtiCapabilities capabilities;
    jvmtiEventCallbacks callbacks;
    _Atomic uint64_t events;          // enabled for every thread; see event_bit
    _Atomic uint64_t selected_events; // that have been enabled for some thread
    const void *storage;
    const char **native_prefixes; // ends in null
    HashTable tags;               // see tags.c
} Environment;

extern Environment *_Atomic first_environment;
#define FOR_EACH_ENVIRONMENT(each)                                       \
    for (Environment *each = first_environment; each; each = each->next) \
        if (each->is_disposed)                                           \
            continue;                                                    \
        else

extern AgentHost agent_host;
extern _Atomic jvmtiPhase vm_phase;
extern _Atomic bool has_started_early;
jvmtiPhase environment_phase(const Environment *environment);

// Defining a function:
//
//     FUNCTION(GetExample, jobject object, jint *result) {
//         ENTER(LIVE);
//         REQUIRE(can_give_examples);
//         NOT_NULL(result);
//
// ENTER declares `environment` and `thread`, which is running, with no exception pending, until the function returns.
// It is null only while agents are loaded. ENTER_ANYWHERE is for functions that do not touch the heap: any thread may
// call those, in any state.
#define FUNCTION(name, ...) static jvmtiError JNICALL name(jvmtiEnv *external, ##__VA_ARGS__)
#define TRY(call)                            \
    ({                                       \
        jvmtiError tried_error = (call);     \
        if (tried_error) return tried_error; \
    })
#define FAIL_IF(condition, error) TRY((condition) ? JVMTI_ERROR_##error : JVMTI_ERROR_NONE)
#define NOT_NULL(pointer) FAIL_IF(!(pointer), NULL_POINTER)
#define REQUIRE(capability) FAIL_IF(!environment->capabilities.capability, MUST_POSSESS_CAPABILITY)
#define DONE JVMTI_ERROR_NONE

enum {
    ONLOAD = 1 << JVMTI_PHASE_ONLOAD,
    LIVE = 1 << JVMTI_PHASE_LIVE,
    STARTED = 1 << JVMTI_PHASE_START | LIVE,
    ANY_PHASE = ONLOAD | 1 << JVMTI_PHASE_PRIMORDIAL | STARTED | 1 << JVMTI_PHASE_DEAD,
};

typedef struct AgentCall {
    Thread *thread;
    bool was_safe;
    Handle exception; // a root slot with what was pending
} AgentCall;

jvmtiError environment_check(const Environment *environment, unsigned phases);
jvmtiError agent_call_begin(AgentCall *call);
void agent_call_end(AgentCall *call);

#define ENTER_ANYWHERE(phases)                          \
    Environment *environment = (Environment *)external; \
    TRY(environment_check(environment, phases))
#define ENTER(phases)                                                    \
    ENTER_ANYWHERE(phases);                                              \
    __attribute__((cleanup(agent_call_end))) AgentCall agent_call = {0}; \
    TRY(agent_call_begin(&agent_call));                                  \
    UNUSED Thread *thread = agent_call.thread

// Each file enters its functions in the table.
#define ADD_FUNCTION(name) table->name = name;
void capability_functions_add(jvmtiInterface_1 *table);
void event_functions_add(jvmtiInterface_1 *table);
void class_functions_add(jvmtiInterface_1 *table);
void instrumentation_functions_add(jvmtiInterface_1 *table);
void thread_functions_add(jvmtiInterface_1 *table);
void suspension_functions_add(jvmtiInterface_1 *table);
void stack_functions_add(jvmtiInterface_1 *table);
void monitor_functions_add(jvmtiInterface_1 *table);
void frame_functions_add(jvmtiInterface_1 *table);
void raw_monitor_functions_add(jvmtiInterface_1 *table);
void tag_functions_add(jvmtiInterface_1 *table);
void heap_functions_add(jvmtiInterface_1 *table);

// Memory that the agent deallocates.
void *agent_duplicate(const void *bytes, size_t size); // never null
#define AGENT_NEW_ARRAY(type, count) ((type *)memory_allocate_zeroed(MEMORY_JNI, sizeof(type) * (size_t)(count) + 1))
char *agent_text(Utf8 text); // null bytes give null
char *agent_string(const Object *string);

// References.
static inline Object *object_of(jobject reference) { return native_reference_load((Handle)reference); }
static inline jobject local(Thread *thread, Object *object) { return (jobject)handle_new_or_null(thread, object); }
static inline jclass local_class(Thread *thread, const Class *class) { return local(thread, class_mirror(class)); }
static inline bool is_instance(const Object *object, KnownClass class) {
    return object && class_extends_known(object_class(object), class);
}
static inline bool is_virtual_thread(const Object *object) { return is_instance(object, KNOWN_VIRTUAL_THREAD); }
jvmtiError class_of(jclass mirror, Class **class);               // null for a primitive type
jvmtiError take_exception(Thread *thread, jvmtiError otherwise); // DONE if none is pending

typedef VECTOR(jobject) References;
jvmtiError give_references(References *references, jint *count, jobject **array); // and frees the vector

// The identifier of a method that has been superseded is its own address with the lowest bit set.
static inline jmethodID method_id(const Method *method) {
    return method && method->flags & METHOD_SUPERSEDED ? (jmethodID)((uintptr_t)method | 1)
           : method                                    ? (jmethodID)method_origin(method)
                                                       : NULL;
}
jvmtiError method_of(jmethodID id, Method **method); // the one that runs

// capabilities.c. The thread may be null.
void capabilities_relinquish(Thread *thread, Environment *environment, uint64_t bits);

// threads.c. A null reference is the current thread.
jvmtiError live_thread_of(Thread *thread, jthread reference, Object **java_thread);
#define WITH_LIVE_THREAD(reference) \
    Object *java_thread;            \
    TRY(live_thread_of(thread, reference, &java_thread))
ThreadStatus thread_status_of(Object *java_thread);
// The world is stopped for these two. A null group stands for all.
jint thread_state_of(Object *java_thread);
References platform_threads(Thread *thread, const Object *group);
#define STOPPED_WORLD(thread)                                                      \
    Thread *world_stopper __attribute__((cleanup(resume_world_at_exit), unused)) = \
        (world_stop(thread, "AgentRequest"), thread)
static inline void resume_world_at_exit(Thread **thread) { world_resume(*thread); }

// suspension.c
extern SafeLock suspension_lock; // while it is held, no thread is resumed

// events.c
typedef struct ThreadShare {
    const void *storage;
    uint64_t events;
} ThreadShare;
// What an environment keeps for a live java.lang.Thread. Another thread's is set with the world stopped.
ThreadShare thread_share(const Environment *environment, const Object *java_thread);
void thread_share_set(const Environment *environment, const Object *java_thread, ThreadShare share);

void events_review(Thread *thread); // after a change to what any environment wants. The thread may be null.
void events_post_start(Thread *thread, bool is_early);
void events_post_life(Thread *thread, jvmtiEvent event);                                      // VMInit or VMDeath
bool event_is_wanted(const Environment *environment, jvmtiEvent event, const Thread *thread); // that may be null
bool event_is_wanted_by_any(jvmtiEvent event);

// From here to the end of the block the thread may call an agent, between callback_enter and callback_leave.
typedef struct Callback {
    Thread *thread;
    HandleScope scope;
    Handle exception;
    const void *outer_rest;
    struct LocalFrame *local_frames;
    bool may_not_ask_loaders;
} Callback;
Callback callback_open(Thread *thread);
void callback_close(Callback *callback);
#define CALLBACK_SCOPE(thread) \
    __attribute__((cleanup(callback_close), unused)) Callback callback_scope = callback_open(thread)
void callback_leave(Thread *thread);
// Another thread may clear a callback after event_is_wanted has seen it, so it is read once.
#define CALL_IF_SET(environment, Name, ...)                                                       \
    ({                                                                                            \
        __auto_type callback = __atomic_load_n(&(environment)->callbacks.Name, __ATOMIC_RELAXED); \
        if (callback) callback((jvmtiEnv *)(environment), ##__VA_ARGS__);                         \
    })
#define CALL_AGENT(thread, call) (thread_enter_safe(thread), call, callback_leave(thread))

// deferred_events.c: those that arise where no agent can be called.
void deferred_events_review(Thread *thread);
void defer_object_free(Environment *environment, jlong tag);
void deferred_events_flush(Thread *thread);
void generate_code_events(Thread *thread, Environment *environment, jvmtiEvent event);

// instrumentation.c
struct Transformation;
void transform_class_file(Thread *thread, struct Transformation *change);
void native_prefixes_review(void);

// tags.c. The caller is running.
jlong tag_get(Environment *environment, const Object *object);
bool tag_set(Thread *thread, Environment *environment, Object *object, jlong tag); // false: no root slot is left
void tags_clear(Environment *environment);
