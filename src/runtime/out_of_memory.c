#include "runtime/out_of_memory.h"

#include "base/flags.h"
#include "base/log.h"
#include "os/shell.h"
#include "runtime/backtrace.h"
#include "runtime/budget.h"
#include "runtime/exceptions.h"
#include "runtime/known_fields.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"

#include <stdlib.h>

enum { MOST_CAUSES = 16 };

OutOfMemoryHooks out_of_memory_hooks;

void out_of_memory_note(Thread *thread, const char *message) {
    if (out_of_memory_hooks.note && !thread->making_error) out_of_memory_hooks.note(thread, message, false);
}

// The thread is safe meanwhile, so that a command can run a tool on this process.
static void run_commands_once(Thread *thread, const char *message) {
    static SafeLock lock;
    static bool has_run;
    SAFE_LOCK_SCOPE(thread, &lock);
    if (has_run) return;
    has_run = true;
    log_print("#\n# java.lang.OutOfMemoryError: %s\n", message);
    SAFE_REGION(thread);
    shell_run_commands("OnOutOfMemoryError", flags.OnOutOfMemoryError);
}

void out_of_memory_react(Thread *thread, const char *message) {
    bool ends_process = flags.CrashOnOutOfMemoryError || flags.ExitOnOutOfMemoryError;
    if (out_of_memory_hooks.note && (ends_process || !thread->making_error))
        out_of_memory_hooks.note(thread, message, ends_process);
    if (flags.OnOutOfMemoryError && (ends_process || !thread->making_error)) run_commands_once(thread, message);
    if (flags.CrashOnOutOfMemoryError) {
        log_print("Aborting due to java.lang.OutOfMemoryError: %s\n", message);
        FATAL("OutOfMemory encountered: %s", message);
    }
    if (flags.ExitOnOutOfMemoryError) {
        log_print("Terminating due to java.lang.OutOfMemoryError: %s\n", message);
        quick_exit(3);
    }
}

void out_of_memory_note_if_direct(Thread *thread, Handle throwable) {
    Method *origin;
    unsigned bci;
    if (LIKELY(object_class(*throwable)->name != SYMBOL("java/lang/OutOfMemoryError"))) return;
    if (backtrace_origin(*throwable, &origin, &bci) && origin->holder->name == SYMBOL("java/nio/Bits"))
        out_of_memory_note(thread, "direct buffer memory");
}

void out_of_memory_before_uncaught(Thread *thread) {
    const Object *cause = thread->pending_exception;
    for (unsigned depth = 0; out_of_memory_hooks.note && cause && depth < MOST_CAUSES; depth++) {
        if (exception_is(cause, OUT_OF_MEMORY_ERROR)) return out_of_memory_hooks.prepare_report(thread);
        cause = known_load(cause, OFFSET_THROWABLE_CAUSE);
    }
}

void out_of_memory_after_uncaught(void) {
    if (out_of_memory_hooks.note) out_of_memory_hooks.print_report();
}

bool make_room_for_root(Thread *thread, const RootSet *set) {
    if (UNLIKELY(!root_set_has_room(set))) unloading_collect_fully(thread);
    if (LIKELY(root_set_has_room(set) && budget_admit(thread, 0))) return true;
    SCOPED_TEXT(message);
    text_format(&message, "Root slots (%s)", set->name);
    throw_out_of_memory(thread, message.bytes);
    return false;
}
