// The report is written when an error is thrown, while local variables still hold what they hold, and is printed only
// if an error then goes uncaught. If some frame would catch the error, it is written only so often that it takes a
// fiftieth of the time. An error that goes uncaught after all, and has no report, gets one without its frames.
#include "diag/memory_report.h"

#include "base/flags.h"
#include "base/log.h"
#include "diag/holders.h"
#include "diag/resident.h"
#include "os/clock.h"
#include "runtime/budget.h"
#include "runtime/frame.h"
#include "runtime/out_of_memory.h"
#include "runtime/safepoint.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_HOLDERS = 5, LEAST_SHOWN_PERCENTAGE = 2, RESTS_PER_REPORT = 50 };

#define QUIET_TIME (10 * NANOSECONDS_PER_SECOND)  // after one is printed, since threads often fail together
#define STALE_TIME (120 * NANOSECONDS_PER_SECOND) // an error so long ago is not the one that goes uncaught

static void append_size(Text *text, size_t bytes, int width) {
    bool is_small = bytes < 10 * MEGABYTE / 4;
    size_t unit = is_small ? KILOBYTE : MEGABYTE;
    text_format(text, "%*zu %s", width, (bytes + unit / 2) / unit, is_small ? "KB" : "MB");
}

static void append_row(Text *text, const char *name, size_t bytes, size_t limit, const char *remark) {
    text_format(text, "  %-26s", name);
    append_size(text, bytes, 7);
    if (limit) append_size(text, limit, 9);
    text_format(text, "%s\n", limit ? remark : "");
}

static void append_areas(Text *text, const Residence *residence) {
    text_format(text, "  %-26s%10s%12s\n", "Area", "Resident", "Limit");
    for (Area area = 0; area < AREA_COUNT; area++)
        append_row(text, area_name(area), residence->areas[area], area_limit(area), "");
    BudgetLimits limits = budget_limits();
    if (limits.group && (!limits.resident || limits.group < limits.resident))
        append_row(text, "Process", residence->total, limits.group, " (control group)");
    else
        append_row(text, "Process", residence->total, limits.resident, " (-XX:MaxProcessMemory)");
}

static void append_holding(Text *text, Held held, const Holding *holding) {
    text_format(text, "Largest holders of %s (", held_name(held));
    append_size(text, holding->bytes, 0);
    text_append(text, "):\n");
    for (unsigned index = 0; index < MINIMUM(holding->count, SHOWN_HOLDERS); index++) {
        const Holder *holder = &holding->holders[index];
        size_t percentage = (holder->bytes * 100 + holding->bytes / 2) / holding->bytes;
        if (index && percentage < LEAST_SHOWN_PERCENTAGE) break;
        text_format(text, "  %s, ", text_string(&holder->path));
        append_size(text, holder->bytes, 0);
        text_format(text, " (%zu%%)\n", percentage);
    }
}

static Held held_by_message(const char *message) {
    if (strstr(message, "Metaspace") || strstr(message, "class space")) return HELD_METASPACE;
    if (strstr(message, "direct buffer") || strstr(message, "Unable to allocate")) return HELD_DIRECT;
    return strstr(message, "thread") ? HELD_STACKS : HELD_HEAP;
}

// With a message, its area comes first, and the others are shown only if they are a fair part of the process.
static void append_report(Thread *thread, Text *text, const char *message) {
    Residence residence = residence_measure(thread);
    int64_t start = os_monotonic_nanoseconds();
    Holders holders = holders_find(thread);
    LOG(BUDGET, INFO, "Found the holders of %zuK in %.3fms", holders.of[HELD_HEAP].bytes / KILOBYTE,
        (double)(os_monotonic_nanoseconds() - start) / NANOSECONDS_PER_MILLISECOND);
    append_areas(text, &residence);
    Held first = message ? held_by_message(message) : HELD_HEAP;
    append_holding(text, first, &holders.of[first]);
    for (Held held = 0; held < HELD_COUNT; held++)
        if (held != first && holders.of[held].bytes > (message ? residence.total / 8 : 0))
            append_holding(text, held, &holders.of[held]);
    if (holders.is_partial) text_append(text, "There was too little memory to reach every object.\n");
    holders_free(&holders);
}

void report_holders(Thread *thread, Text *text) { append_report(thread, text, NULL); }

// Errors.

static SafeLock lock;
static Text last_message, report;
static bool report_is_current; // it is about the last error, or about one that came with it
static int64_t last_error_at, next_report_at, report_holds_until, quiet_until;
static char *_Atomic prepared;

static void write_report(Thread *thread, const char *moment) {
    int64_t start = os_monotonic_nanoseconds();
    text_truncate(&report, 0);
    text_format(&report, "\nMemory %s the OutOfMemoryError (%s):\n", moment, last_message.bytes);
    append_report(thread, &report, last_message.bytes);
    int64_t end = os_monotonic_nanoseconds();
    next_report_at = end + RESTS_PER_REPORT * (end - start);
    report_holds_until = end + 4 * (end - start);
    report_is_current = true;
}

static bool names_supertype_of_error(Utf8 name) {
    static const char names[][32] = {"java/lang/Throwable", "java/lang/Error", "java/lang/VirtualMachineError",
                                     "java/lang/OutOfMemoryError"};
    for (size_t index = 0; index < COUNT_OF(names); index++)
        if (name.length == strlen(names[index]) && memcmp(name.bytes, names[index], name.length) == 0) return true;
    return false;
}

static bool would_be_caught(const Thread *thread) {
    FOR_EACH_ACTIVATION (each, thread) {
        const Method *method = each.method;
        if (method->flags & METHOD_BUILTIN || method->access & ACC_NATIVE) continue;
        MethodBody body = {.code = method->code, .code_length = method->code_length};
        for (unsigned position = read_u2(method->code + method->code_length); position--;) {
            ExceptionHandler row = body_handler(&body, position);
            if (each.bci >= row.start && each.bci < row.end && row.catch_type &&
                names_supertype_of_error(constant_text(method->holder->file, row.catch_type)))
                return true;
        }
    }
    return false;
}

static void print_report(void) {
    char *text = atomic_exchange(&prepared, NULL);
    if (text) fputs(text, stderr);
    memory_free(MEMORY_OTHER, text);
}

// The handler of uncaught exceptions may end the process.
static void publish(void) {
    if (!quiet_until) atexit(print_report);
    quiet_until = os_monotonic_nanoseconds() + QUIET_TIME;
    memory_free(MEMORY_OTHER, atomic_exchange(&prepared, memory_duplicate_string(MEMORY_OTHER, report.bytes)));
}

static void note_error(Thread *thread, const char *message, bool ends_process) {
    int64_t now = os_monotonic_nanoseconds();
    SAFE_LOCK_SCOPE(thread, &lock);
    report_is_current &= now < report_holds_until && strcmp(message, text_string(&last_message)) == 0;
    text_truncate(&last_message, 0);
    text_append(&last_message, message);
    last_error_at = now;
    if (now < quiet_until) return;
    if (ends_process || now >= next_report_at || (!report_is_current && !would_be_caught(thread)))
        write_report(thread, "at");
    if (ends_process) publish(), print_report();
}

static void prepare_report(Thread *thread) {
    SAFE_LOCK_SCOPE(thread, &lock);
    int64_t now = os_monotonic_nanoseconds();
    if (!last_error_at || now < quiet_until || now - last_error_at > STALE_TIME) return;
    if (!report_is_current) write_report(thread, "after");
    last_error_at = 0;
    publish();
}

void memory_report_initialize(void) {
    if (flags.ExplainOutOfMemoryError)
        out_of_memory_hooks = (OutOfMemoryHooks){note_error, prepare_report, print_report};
}
