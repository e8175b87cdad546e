// Signals for jdk.internal.misc.Signal. The handler only counts them; the Signal Dispatcher calls Java.
#include "base/flags.h"
#include "base/log.h"
#include "diag/attach.h"
#include "diag/perf_data.h"
#include "diag/thread_dump.h"
#include "jdk/arguments.h"
#include "jdk/boot.h"
#include "os/clock.h"
#include "runtime/agent_hooks.h"
#include "runtime/budget.h"
#include "runtime/exceptions.h"
#include "runtime/java_call.h"
#include "runtime/java_thread.h"
#include "runtime/loading.h"
#include "runtime/safepoint.h"

#include <errno.h>
#include <signal.h>

// How Java names handlers.
#define HANDLER_REFUSED ((void *)-1)
#define HANDLER_JAVA ((void *)2)

#define DISPATCHER_NAME "Signal Dispatcher"

static _Atomic uint32_t pending[NSIG];
static _Atomic uint32_t arrivals; // a futex

static void count_signal(int number) {
    int saved_errno = errno;
    pending[number]++;
    arrivals++;
    futex_wake_one(&arrivals);
    errno = saved_errno;
}

// Unlike SIG_IGN, a handler is not inherited by the programs that the process runs.
static void do_nothing(UNUSED int number) {}

static void dispatch(Thread *thread, int number) {
    if (number == SIGQUIT) {
        if (attach_start_if_asked()) return;
        SCOPED_TEXT(dump);
        thread_dump(thread, false, &dump);
        log_print("%s\n", text_string(&dump));
        TELL_AGENTS(dump_requested, thread);
        return;
    }
    // Most runs see no signal, so the java.lang.Thread is made for the first.
    if (thread->carrier_thread || java_thread_adopt(thread, system_thread_group(), DISPATCHER_NAME, true)) {
        Method *method = known_method(thread, CALL_SIGNAL_DISPATCH);
        if (method) JAVA_CALL(thread, method, value_int(number));
    }
    if (exception_take(thread))
        log_warning("Exception occurred dispatching signal %d to handler - the VM may need to be forcibly terminated",
                    number);
}

static int64_t deadline_in(int64_t milliseconds) {
    return os_monotonic_nanoseconds() + milliseconds * NANOSECONDS_PER_MILLISECOND;
}

// It also does the work for tools and looks for a memory limit, none of which a short run pays for.
static void run_dispatcher(Thread *thread, UNUSED void *argument) {
    int64_t next_sample = deadline_in(PERF_DATA_FIRST_MILLISECONDS);
    int64_t next_look = os_monotonic_nanoseconds() + BUDGET_LOOK_PERIOD;
    for (bool is_first_sample = true;;) {
        uint32_t seen = arrivals;
        if (os_monotonic_nanoseconds() >= next_sample) {
            if (is_first_sample) attach_initialize();
            is_first_sample = false;
            next_sample = perf_data_sample(thread) ? deadline_in(PERF_DATA_PERIOD_MILLISECONDS) : NO_DEADLINE;
        }
        if (os_monotonic_nanoseconds() >= next_look) next_look = budget_look_for_limit(thread);
        for (int number = 1; number < NSIG; number++)
            for (; pending[number]; pending[number]--) dispatch(thread, number);
        SAFE_REGION(thread);
        futex_wait(&arrivals, seen, MINIMUM(next_sample, next_look));
    }
}

static sighandler_t current_handler(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 ? action.sa_handler : SIG_ERR;
}

void signals_initialize(void) {
    if (current_handler(SIGPIPE) == SIG_DFL) signal(SIGPIPE, do_nothing);
    if (current_handler(SIGXFSZ) == SIG_DFL) signal(SIGXFSZ, do_nothing);
    if (!flags.ReduceSignalUsage) signal(SIGQUIT, count_signal);
    if (!thread_start_internal(DISPATCHER_NAME, 0, run_dispatcher, NULL))
        arguments_exit_during_initialization("java.lang.OutOfMemoryError: unable to create native thread");
}

static bool starts_shutdown(int number) { return number == SIGHUP || number == SIGINT || number == SIGTERM; }

JNIEXPORT jint JNICALL JVM_FindSignal(const char *name) {
    for (int number = 1; number < NSIG; number++) {
        const char *known = sigabbrev_np(number);
        if (known && strcmp(known, name) == 0) return number;
    }
    return strcmp(name, "IO") == 0 ? SIGIO : -1; // the C library calls it POLL
}

JNIEXPORT void *JNICALL JVM_RegisterSignal(jint number, void *handler) {
    if (number == SIGQUIT || number == SIGILL || number == SIGFPE || number == SIGSEGV) return HANDLER_REFUSED;
    if (starts_shutdown(number)) {
        if (flags.ReduceSignalUsage) return HANDLER_REFUSED;
        if (current_handler(number) == SIG_IGN) return (void *)SIG_IGN; // as under nohup
    }
    sighandler_t before = signal(number, handler == HANDLER_JAVA ? count_signal : (sighandler_t)handler);
    return before == SIG_ERR ? HANDLER_REFUSED : before == count_signal ? HANDLER_JAVA : (void *)before;
}

JNIEXPORT jboolean JNICALL JVM_RaiseSignal(jint number) {
    if (flags.ReduceSignalUsage && (starts_shutdown(number) || number == SIGQUIT)) return false;
    if (starts_shutdown(number) && current_handler(number) == SIG_IGN) return false;
    return raise(number) == 0;
}
