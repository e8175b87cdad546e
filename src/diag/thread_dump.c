#include "diag/thread_dump.h"

#include "base/vector.h"
#include "diag/identity.h"
#include "diag/locks.h"
#include "heap/heap.h"
#include "model/names.h"
#include "os/clock.h"
#include "runtime/backtrace.h"
#include "runtime/java_thread.h"
#include "runtime/known_fields.h"
#include "runtime/monitor.h"
#include "runtime/safepoint.h"

#include <time.h>

typedef VECTOR(Object *) ObjectVector;

typedef struct StatusWords {
    const char *activity, *state, *relation;
} StatusWords;

static StatusWords status_words(ThreadStatus status) {
    static const char waiting[] = "waiting on condition", in_wait[] = "in Object.wait()",
                      parking[] = "parking to wait for ";
    switch (status) {
    case THREAD_NEW: return (StatusWords){"new", "NEW", NULL};
    case THREAD_RUNNABLE: break;
    case THREAD_SLEEPING: return (StatusWords){waiting, "TIMED_WAITING (sleeping)", NULL};
    case THREAD_WAITING: return (StatusWords){in_wait, "WAITING (on object monitor)", "waiting on"};
    case THREAD_WAITING_TIMED: return (StatusWords){in_wait, "TIMED_WAITING (on object monitor)", "waiting on"};
    case THREAD_PARKED: return (StatusWords){waiting, "WAITING (parking)", parking};
    case THREAD_PARKED_TIMED: return (StatusWords){waiting, "TIMED_WAITING (parking)", parking};
    case THREAD_BLOCKED:
        return (StatusWords){"waiting for monitor entry", "BLOCKED (on object monitor)", "waiting to lock"};
    case THREAD_TERMINATED: return (StatusWords){"terminated", "TERMINATED", NULL};
    }
    return (StatusWords){"runnable", "RUNNABLE", NULL};
}

static void describe_lock(Text *text, const char *relation, const Object *object) {
    const Class *class = object_class(object),
                *mirrored = class->shape == SHAPE_MIRROR ? class_from_mirror(object) : NULL;
    text_format(text, "\t- %s%s<0x%016lx> (a %s%s%s)\n", relation, *relation ? " " : "", (uintptr_t)object,
                class_external_name(class), mirrored ? " for " : "", mirrored ? class_external_name(mirrored) : "");
}

static void collect_lock(Object **slot, void *locks) { VECTOR_PUSH((ObjectVector *)locks, *slot); }

static void collect_synchronizer(Object *object, void *locks) {
    if (synchronizer_owner(object)) collect_lock(&object, locks);
}

// Takes the locks that it finds a frame for out of `held`.
static void describe_frames(Text *text, Activation each, const Thread *waiter, ObjectVector *held) {
    const char *relation = waiter ? status_words(java_thread_status(waiter)).relation : NULL;
    for (; each.method; activation_next(&each)) {
        if (method_is_hidden_frame(each.method)) continue;
        frame_describe(text, each.method, each.bci);
        if (relation && awaited_object(waiter)) describe_lock(text, relation, awaited_object(waiter));
        relation = NULL;
        for (uint32_t index = held->count; index--;) {
            if (!activation_holds_lock(&each, held->items[index])) continue;
            describe_lock(text, "locked", held->items[index]);
            VECTOR_REMOVE(held, index);
        }
    }
}

static void describe_stack(Text *text, Thread *thread) {
    ObjectVector held = {.category = MEMORY_THREADS};
    monitors_visit_held(thread, collect_lock, &held);
    bool is_carrying = thread->current_thread != thread->carrier_thread;
    if (is_carrying) {
        describe_frames(text, activation_first_of_carrier(thread), NULL, &held);
        text_format(text, "   Mounted virtual thread #%ld\n",
                    KNOWN_FIELD(int64_t, thread->current_thread, OFFSET_THREAD_TID));
    }
    describe_frames(text, activation_first(thread), thread, &held);
    VECTOR_FOR_EACH (lock, &held) describe_lock(text, "locked", *lock);
    VECTOR_FREE(&held);
}

static void append_quoted_name(Text *text, const char *before, const Thread *thread, const char *after) {
    text_format(text, "%s\"", before);
    java_thread_append_name(text, thread);
    text_format(text, "\"%s", after);
}

static void describe_thread(Text *text, Thread *thread, const ObjectVector *synchronizers) {
    const Object *java_thread = platform_thread_of(thread);
    StatusWords words = status_words(java_thread_status(thread));
    append_quoted_name(text, "\n", thread, " ");
    if (java_thread)
        text_format(text, "#%ld [%d] %sprio=%d ", KNOWN_FIELD(int64_t, java_thread, OFFSET_THREAD_TID), thread->os_id,
                    thread->keeps_vm_alive ? "" : "daemon ",
                    KNOWN_FIELD(int32_t, known_load(java_thread, OFFSET_THREAD_HOLDER), OFFSET_THREAD_HOLDER_PRIORITY));
    text_format(text, "cpu=%.2fms tid=0x%016lx nid=%d %s\n",
                thread->os_id ? (double)os_cpu_nanoseconds_of(thread->os_id, true) / NANOSECONDS_PER_MILLISECOND : 0,
                (uintptr_t)thread, thread->os_id, words.activity);
    if (!java_thread) return;
    text_format(text, "   java.lang.Thread.State: %s\n", words.state);
    describe_stack(text, thread);
    if (!synchronizers) return;
    text_append(text, "\n   Locked ownable synchronizers:\n");
    size_t length = text->length;
    VECTOR_FOR_EACH (lock, synchronizers)
        if (synchronizer_owner(*lock) == java_thread) describe_lock(text, "", *lock);
    if (text->length == length) text_append(text, "\t- None\n");
}

typedef struct DeadlockReport {
    Text *text;
    Text stacks; // of the cycle that is being described
    unsigned count;
} DeadlockReport;

static void finish_cycle(DeadlockReport *report) {
    if (report->stacks.length)
        text_format(report->text,
                    "Java stack information for the threads listed above:\n"
                    "===================================================\n%s",
                    report->stacks.bytes);
    text_free(&report->stacks);
}

static void describe_deadlocked(Thread *member, Thread *holder, bool opens_cycle, void *context) {
    DeadlockReport *report = context;
    if (opens_cycle) {
        finish_cycle(report);
        report->count++;
        text_append(report->text, "\nFound one Java-level deadlock:\n=============================\n");
    }
    const Object *lock = awaited_object(member);
    append_quoted_name(report->text, "", member, ":\n");
    if (member->blocked_on)
        text_format(report->text, "  waiting to lock monitor 0x%016lx (object 0x%016lx, a ",
                    (uintptr_t)member->blocked_on, (uintptr_t)lock);
    else
        text_format(report->text, "  waiting for ownable synchronizer 0x%016lx, (a ", (uintptr_t)lock);
    text_format(report->text, "%s),\n", class_external_name(object_class(lock)));
    append_quoted_name(report->text, "  which is held by ", holder, "\n\n");
    append_quoted_name(&report->stacks, "", member, ":\n");
    describe_stack(&report->stacks, member);
}

void thread_dump(Thread *thread, bool lists_synchronizers, Text *text) {
    text_append_time(text, "%F %T", localtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    text_format(text, "\nFull thread dump %s (%s %s):\n", vm_identity.name, vm_identity.version, vm_identity.mode);
    ObjectVector synchronizers = {.category = MEMORY_THREADS};
    DeadlockReport deadlocks = {.text = text};
    world_stop(thread, "PrintThreads");
    if (lists_synchronizers) heap_for_each_object(collect_synchronizer, &synchronizers);
    FOR_EACH_THREAD (each) describe_thread(text, each, lists_synchronizers ? &synchronizers : NULL);
    deadlocks_visit(false, describe_deadlocked, &deadlocks);
    world_resume(thread);
    finish_cycle(&deadlocks);
    if (deadlocks.count) text_format(text, "\nFound %u deadlock%s.\n", deadlocks.count, deadlocks.count > 1 ? "s" : "");
    VECTOR_FREE(&synchronizers);
}
