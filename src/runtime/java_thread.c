#include "runtime/java_thread.h"

#include "base/log.h"
#include "base/statistics.h"
#include "heap/root_set.h"
#include "model/names.h"
#include "os/clock.h"
#include "os/os_thread.h"
#include "runtime/agent_hooks.h"
#include "runtime/allocation.h"
#include "runtime/budget.h"
#include "runtime/debuggee.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/java_call.h"
#include "runtime/known_fields.h"
#include "runtime/loading.h"
#include "runtime/monitor.h"
#include "runtime/out_of_memory.h"
#include "runtime/recording.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

#include <stdio.h>

// More than a thread takes at first, so that starting threads fails before the stacks of those that run do.
#define ROOM_FOR_NEW_THREAD (2 * MEGABYTE)

static Handle system_group, main_group;

static SafeLock census_lock;
static unsigned threads_keeping_vm_alive;

Handle system_thread_group(void) { return system_group; }

// Null on the VM's own threads, and while an attached thread's constructor runs.
static Object *holder_of(const Thread *thread) {
    return thread->carrier_thread ? known_load(thread->carrier_thread, OFFSET_THREAD_HOLDER) : NULL;
}

Thread *java_thread_vm_thread(const Object *java_thread) {
    return java_thread ? KNOWN_FIELD(Thread * _Atomic, java_thread, OFFSET_THREAD_EETOP) : NULL;
}

bool java_thread_is_virtual(const Object *java_thread) {
    return class_extends_known(object_class(java_thread), KNOWN_VIRTUAL_THREAD);
}

Thread *java_thread_host(const Object *java_thread) {
    if (!java_thread_is_virtual(java_thread)) return java_thread_vm_thread(java_thread);
    Thread *carrier = java_thread_vm_thread(known_load(java_thread, OFFSET_VIRTUAL_THREAD_CARRIER));
    return carrier && carrier->continuation && carrier->current_thread == java_thread ? carrier : NULL;
}

static Stoppages *stoppages_in(Thread *thread, ThreadStatus status) {
    if (status == THREAD_NEW || status == THREAD_RUNNABLE || status == THREAD_TERMINATED) return NULL;
    return status == THREAD_BLOCKED ? &thread->blocked : &thread->waited;
}

static void count_stoppage(Thread *thread, Stoppages *ending, Stoppages *beginning) {
    if (ending == beginning) return;
    int64_t since = thread->stopped_since, now = statistics.times_contention ? os_monotonic_nanoseconds() : 0;
    if (ending && since && now) ending->nanoseconds += now - since;
    if (beginning) beginning->count++;
    thread->stopped_since = beginning ? now : 0;
}

void java_thread_set_status(Thread *thread, ThreadStatus status) {
    Object *holder = holder_of(thread);
    if (!holder) return;
    count_stoppage(thread, stoppages_in(thread, java_thread_status(thread)), stoppages_in(thread, status));
    atomic_store_explicit(&KNOWN_FIELD(_Atomic int32_t, holder, OFFSET_THREAD_HOLDER_THREAD_STATUS), status,
                          memory_order_release);
}

ThreadStatus java_thread_status(const Thread *thread) {
    Object *holder = holder_of(thread);
    return holder ? KNOWN_FIELD(int32_t, holder, OFFSET_THREAD_HOLDER_THREAD_STATUS) : THREAD_RUNNABLE;
}

bool java_thread_is_interrupted(const Thread *thread) {
    return thread->carrier_thread && KNOWN_FIELD(_Atomic bool, thread->carrier_thread, OFFSET_THREAD_INTERRUPTED);
}

bool java_thread_take_interrupt(Thread *thread) {
    if (!java_thread_is_interrupted(thread)) return false;
    KNOWN_FIELD(_Atomic bool, thread->carrier_thread, OFFSET_THREAD_INTERRUPTED) = false;
    return true;
}

static Object *name_of(const Thread *thread) {
    return thread->carrier_thread ? known_load(thread->carrier_thread, OFFSET_THREAD_NAME) : NULL;
}

void java_thread_append_name(Text *text, const Thread *thread) {
    char *name = string_to_c(name_of(thread));
    text_append(text, name ? name : thread->name ? thread->name : "");
    string_free_c(name);
}

void java_thread_name_os_thread(const Object *name) {
    char *text = string_to_c(name);
    if (text && *text) os_thread_set_name(text);
    string_free_c(text);
}

static void bind(Thread *thread, Object *java_thread) {
    thread->current_thread = thread->carrier_thread = java_thread;
    KNOWN_FIELD(Thread * _Atomic, java_thread, OFFSET_THREAD_EETOP) = thread;
    statistics_count_thread_start();
}

static void unbind(Thread *thread) {
    statistics.threads_alive--;
    KNOWN_FIELD(Thread * _Atomic, thread->carrier_thread, OFFSET_THREAD_EETOP) = NULL;
    thread->current_thread = thread->carrier_thread = thread->scoped_value_cache = NULL;
}

static void set_keeps_vm_alive(Thread *thread, Thread *subject, bool keeps) {
    if (subject->keeps_vm_alive == keeps) return;
    subject->keeps_vm_alive = keeps;
    SAFE_LOCK_SCOPE(thread, &census_lock);
    threads_keeping_vm_alive += keeps ? 1 : -1;
    if (threads_keeping_vm_alive <= 1) safe_lock_notify_all(&census_lock);
}

void java_threads_await_last(Thread *thread) {
    SAFE_LOCK_SCOPE(thread, &census_lock);
    while (threads_keeping_vm_alive > thread->keeps_vm_alive) safe_lock_wait(thread, &census_lock);
}

bool java_thread_adopt(Thread *thread, Handle group, const char *name, bool daemon) {
    HANDLE_SCOPE(thread);
    Method *constructor = known_method(thread, name ? CALL_THREAD_NEW_NAMED : CALL_THREAD_NEW_UNNAMED);
    if (!constructor) return false;
    Handle name_string = handle_new(thread, string_from_c(thread, name));
    Object *java_thread = has_exception(thread) ? NULL : new_instance(thread, constructor->holder);
    if (!java_thread) return false;

    bind(thread, java_thread); // by this the constructor knows an attached thread
    JAVA_CALL(thread, constructor, value_object(java_thread), value_object(handle_get(group) ? *group : *main_group),
              value_object(*name_string));
    if (has_exception(thread)) {
        unbind(thread);
        return false;
    }
    KNOWN_FIELD(bool, holder_of(thread), OFFSET_THREAD_HOLDER_DAEMON) = daemon;
    java_thread_set_status(thread, THREAD_RUNNABLE);
    set_keeps_vm_alive(thread, thread, !daemon);
    RECORD(thread_started, thread, (Parentage){0});
    return true;
}

// The system group takes no arguments.
static Handle make_group(Thread *thread, KnownMethod which, Handle parent, const char *name) {
    HANDLE_SCOPE(thread);
    Method *constructor = known_method(thread, which);
    if (!constructor) return NULL;
    Handle name_string = handle_new(thread, string_from_c(thread, name));
    Object *object = has_exception(thread) ? NULL : new_instance(thread, constructor->holder);
    if (!object) return NULL;
    Handle group = root_allocate(&vm_roots, object);
    JAVA_CALL(thread, constructor, value_object(object), value_object(handle_get(parent)), value_object(*name_string));
    return has_exception(thread) ? NULL : group;
}

bool java_threads_initialize(Thread *thread) {
    return (system_group = make_group(thread, CALL_THREAD_GROUP_NEW_SYSTEM, NULL, NULL)) &&
           (main_group = make_group(thread, CALL_THREAD_GROUP_NEW, system_group, "main")) &&
           java_thread_adopt(thread, main_group, "main", false);
}

// The methods of Thread are found without running Java code, since that class is initialised.
static void call_thread_method(Thread *thread, KnownMethod which, Object *argument) {
    HANDLE_SCOPE(thread);
    Handle held = handle_new(thread, argument);
    Method *method = known_method(thread, which);
    if (method) JAVA_CALL_VIRTUAL(thread, method, value_object(thread->carrier_thread), value_object(*held));
}

static void report_uncaught_exception(Thread *thread) {
    call_thread_method(thread, CALL_THREAD_DISPATCH_UNCAUGHT_EXCEPTION, exception_take(thread));
    if (!has_exception(thread)) return;
    SCOPED_TEXT(name);
    java_thread_append_name(&name, thread);
    fprintf(stderr, "\nException: %s thrown from the UncaughtExceptionHandler in thread \"%s\"\n",
            class_external_name(object_class(exception_take(thread))), text_string(&name));
}

void java_thread_end(Thread *thread) {
    if (!thread->carrier_thread) return;
    if (has_exception(thread)) {
        out_of_memory_before_uncaught(thread);
        report_uncaught_exception(thread);
        out_of_memory_after_uncaught();
    }
    call_thread_method(thread, CALL_THREAD_EXIT, NULL);
    exception_take(thread);
    TELL_AGENTS(thread_ending, thread);
    monitors_release_all(thread);
    CALL_RECORDER(recorder_in_use, thread_ending, thread);
    OBSERVE(thread_ending, thread);

    // Thread.join tests `eetop` and waits with this lock held.
    monitor_enter(thread, thread->carrier_thread);
    Object *java_thread = thread->carrier_thread;
    java_thread_set_status(thread, THREAD_TERMINATED);
    debuggee_end(thread);
    unbind(thread);
    monitor_notify(thread, java_thread, true);
    monitor_exit(thread, java_thread);
    set_keeps_vm_alive(thread, thread, false);
}

typedef struct Start {
    ThreadBody *body;
    void *argument;
    Parentage parentage;
} Start;

static void call_run(Thread *thread, UNUSED void *argument) { call_thread_method(thread, CALL_THREAD_RUN, NULL); }

static void run_java_thread(Thread *thread, void *start) {
    Start given = *(const Start *)start;
    memory_free(MEMORY_THREADS, start);
    RECORD(thread_started, thread, given.parentage);
    java_thread_name_os_thread(name_of(thread));
    TELL_AGENTS(thread_started, thread);
    given.body(thread, given.argument);
    java_thread_end(thread);
}

static void refuse_thread(Thread *thread) {
    const char *message = "unable to create native thread: possibly out of memory or process/resource limits reached";
    TELL_AGENTS(exhausted, thread, RESOURCE_THREADS, message);
    out_of_memory_note(thread, message);
    throw_new(thread, OUT_OF_MEMORY_ERROR, "%s", message);
}

void java_thread_start(Thread *thread, Handle java_thread) {
    java_thread_start_with(thread, java_thread, call_run, NULL);
}

void java_thread_start_with(Thread *thread, Handle java_thread, ThreadBody *body, void *argument) {
    if (java_thread_vm_thread(*java_thread)) return throw_new(thread, ILLEGAL_THREAD_STATE_EXCEPTION, NULL);
    if (!budget_admit(thread, ROOM_FOR_NEW_THREAD)) return refuse_thread(thread);
    Start *start = memory_duplicate(MEMORY_THREADS, &(Start){.body = body, .argument = argument}, sizeof(Start));
    RECORD(starting_thread, thread, &start->parentage);
    Thread *child = thread_create(thread, run_java_thread, start);
    bind(child, *java_thread);
    java_thread_set_status(child, THREAD_RUNNABLE);
    int64_t stack_size = KNOWN_FIELD(int64_t, holder_of(child), OFFSET_THREAD_HOLDER_STACK_SIZE);
    set_keeps_vm_alive(thread, child, !KNOWN_FIELD(bool, holder_of(child), OFFSET_THREAD_HOLDER_DAEMON));

    thread_enter_safe(thread);
    int error = thread_launch(child, (size_t)MAXIMUM(stack_size, 0));
    thread_leave_safe(thread);
    if (!error) return;

    LOG(OS_THREAD, WARNING, "Failed to start a thread: %s", strerror(error));
    java_thread_set_status(child, THREAD_NEW);
    unbind(child);
    set_keeps_vm_alive(thread, child, false);
    thread_discard(thread, child);
    memory_free(MEMORY_THREADS, start);
    refuse_thread(thread);
}
