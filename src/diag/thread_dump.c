#include "diag/thread_dump.h"

#include "model/names.h"
#include "runtime/backtrace.h"
#include "runtime/frame.h"
#include "runtime/java_thread.h"
#include "runtime/monitor.h"
#include "runtime/safepoint.h"

static const char *status_name(ThreadStatus status) {
    switch (status) {
    case THREAD_NEW: return "NEW";
    case THREAD_RUNNABLE: return "RUNNABLE";
    case THREAD_SLEEPING: return "TIMED_WAITING (sleeping)";
    case THREAD_WAITING: return "WAITING (on object monitor)";
    case THREAD_WAITING_TIMED: return "TIMED_WAITING (on object monitor)";
    case THREAD_PARKED: return "WAITING (parking)";
    case THREAD_PARKED_TIMED: return "TIMED_WAITING (parking)";
    case THREAD_BLOCKED: return "BLOCKED (on object monitor)";
    case THREAD_TERMINATED: return "TERMINATED";
    }
    return "UNKNOWN";
}

static void describe_lock(Text *text, const char *relation, const Object *object) {
    text_format(text, "\t- %s <0x%016lx> (a %s)\n", relation, (uintptr_t)object,
                class_external_name(object_class(object)));
}

static void describe_held_lock(Object **slot, void *text) { describe_lock(text, "locked", *slot); }

static void describe_thread(Text *text, Thread *thread) {
    ThreadStatus status = java_thread_status(thread);
    text_append(text, "\n\"");
    java_thread_append_name(text, thread);
    text_append(text, thread->keeps_vm_alive ? "\"\n" : "\" daemon\n");
    if (!thread->carrier_thread) return;
    text_format(text, "   java.lang.Thread.State: %s\n", status_name(status));
    FOR_EACH_ACTIVATION (each, thread) {
        if (!method_is_hidden_frame(each.method)) frame_describe(text, each.method, each.bci);
    }
    if (thread->blocked_on)
        describe_lock(text, status == THREAD_BLOCKED ? "waiting to lock" : "waiting on",
                      monitor_object(thread->blocked_on));
    monitors_visit_held(thread, describe_held_lock, text);
}

void thread_dump(Thread *thread, Text *text) {
    text_append(text, "Full thread dump Bromo:\n");
    world_stop(thread);
    FOR_EACH_THREAD (each) describe_thread(text, each);
    world_resume(thread);
}
