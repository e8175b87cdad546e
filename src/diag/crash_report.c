// The report is written piece by piece, the surest first, because reading a broken VM may fault again.
#include "diag/crash_report.h"

#include "base/flags.h"
#include "base/log.h"
#include "code/stubs.h"
#include "diag/attach.h"
#include "diag/identity.h"
#include "diag/perf_data.h"
#include "model/names.h"
#include "os/os_thread.h"
#include "os/shell.h"
#include "runtime/access_faults.h"
#include "runtime/backtrace.h"
#include "runtime/frame.h"
#include "runtime/java_thread.h"

#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>
#include <unistd.h>

enum { REPORTED_FRAMES = 64, REPORTED_COMPILATIONS = 16, REGISTERS_PER_LINE = 4 };

static int report_file = STDERR_FILENO;
#define REPORT(...) dprintf(report_file, __VA_ARGS__)

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};

// In the order of the kernel's context.
static const char *const register_names[] = {"r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rdi",
                                             "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp", "rip"};

static const char *const code_kind_names[] = {[CODE_STUB] = "stub",
                                              [CODE_INTERPRETER] = "interpreted",
                                              [CODE_BUILTIN] = "builtin",
                                              [CODE_BASELINE] = "baseline",
                                              [CODE_OPTIMIZED] = "optimised"};

static void report_registers(const greg_t *registers) {
    REPORT("\nRegisters:");
    for (size_t index = 0; index < COUNT_OF(register_names); index++)
        REPORT("%s%3s=%016llx", index % REGISTERS_PER_LINE ? "  " : "\n  ", register_names[index], registers[index]);
    REPORT("\n");
}

static void report_native_stack(void) {
    void *addresses[REPORTED_FRAMES];
    REPORT("\nNative frames:\n");
    backtrace_symbols_fd(addresses, backtrace(addresses, REPORTED_FRAMES), report_file);
}

static void report_code(const Code *code, const uint8_t *pc) {
    bool has_method = code->kind == CODE_BASELINE || code->kind == CODE_OPTIMIZED;
    REPORT("# In %s code at %p+0x%tx: %s\n", code_kind_names[code->kind], code->start, pc - code->start,
           has_method ? method_external_name(code->method) : code->name);
}

// Generated code keeps no anchor, so the walk starts from the first thing on the stack that looks like a return
// address.
static void guess_anchor(Thread *thread, uint8_t **sp) {
    thread->anchor = (Anchor){0};
    for (; (uint8_t *)sp >= thread->stack_start && (uint8_t *)sp < thread->stack_end; sp++) {
        const Code *code = code_find(*sp);
        bool is_aligned = (uintptr_t)(sp + 1) % 16 == 0;
        if (is_aligned && (*sp == stubs.enter_java_return || (code && code->kind != CODE_STUB))) {
            thread->anchor.sp = (uint8_t *)(sp + 1);
            return;
        }
    }
}

static void report_java_stack(Thread *thread) {
    SCOPED_TEXT(text);
    java_thread_append_name(&text, thread);
    REPORT("\nJava frames of \"%s\":\n", text_string(&text));
    unsigned count = 0;
    FOR_EACH_ACTIVATION (each, thread) {
        text_truncate(&text, 0);
        frame_describe(&text, each.method, each.bci);
        REPORT("  %-11s bci %-5u%s", code_kind_names[each.frame.code->kind], each.bci, text_string(&text));
        if (++count == REPORTED_FRAMES) break;
    }
}

static void report_options(void) {
    SCOPED_TEXT(text);
    identity_append_options(&text);
    text_append(&text, "\nFlags: ");
    flags_append_changed(&text);
    REPORT("\nVM: %s %s\nCommand: %s\nOptions: %s", vm_identity.name, vm_identity.version,
           vm_identity.command ? vm_identity.command : "", text.bytes);
}

// Keeps them sorted, the newest first.
static void keep_if_recent(Code *code, void *context) {
    if (code->kind != CODE_BASELINE && code->kind != CODE_OPTIMIZED) return;
    for (Code **recent = context; code && recent < (Code **)context + REPORTED_COMPILATIONS; recent++) {
        Code *other = *recent;
        if (!other || other->number < code->number) *recent = code, code = other;
    }
}

static void report_compilations(void) {
    Code *recent[REPORTED_COMPILATIONS] = {0};
    code_for_each(keep_if_recent, recent);
    REPORT("\nRecent compilations:\n");
    for (size_t index = 0; index < COUNT_OF(recent) && recent[index]; index++)
        REPORT("  %6u %-9s %p %s\n", recent[index]->number, code_kind_names[recent[index]->kind], recent[index]->start,
               method_external_name(recent[index]->method));
}

// Standard error gets the report if the file cannot be made.
static void open_error_file(void) {
    SCOPED_TEXT(path);
    log_expand_path(&path, flags.ErrorFile);
    int file = open(path.bytes, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) return;
    REPORT("# A fatal error has been detected by the Bromo VM. The report is in %s\n", path.bytes);
    report_file = file;
}

static _Noreturn void die(void) {
    static atomic_flag has_run_commands = ATOMIC_FLAG_INIT;
    if (flags.OnError && !atomic_flag_test_and_set(&has_run_commands)) shell_run_commands("OnError", flags.OnError);
    attach_finish();
    perf_data_finish();
    signal(SIGABRT, SIG_DFL);
    abort();
}

static void handle_fault(int number, siginfo_t *information, void *context) {
    bool is_access = (number == SIGSEGV || number == SIGBUS) && information->si_code > 0;
    if (is_access && stubs.redirect_fault && stubs.redirect_fault(context, information->si_addr)) return;
    if (is_access && number == SIGBUS && stubs.skip_raw_access && stubs.skip_raw_access(context)) {
        access_fault_defer(thread_current());
        return;
    }
    if (is_access && number == SIGBUS && thread_current() && thread_current()->fault_recovery) {
        pthread_sigmask(SIG_SETMASK, &((ucontext_t *)context)->uc_sigmask, NULL);
        access_fault_recover(thread_current());
    }

    static _Atomic int reporter;
    int first = 0;
    if (!atomic_compare_exchange_strong(&reporter, &first, os_thread_id())) {
        while (first != os_thread_id()) pause();
        REPORT("\n[the report ends here: it caused SIG%s]\n", sigabbrev_np(number));
        die();
    }

    if (flags.ErrorFile) open_error_file();
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const uint8_t *pc = (const uint8_t *)registers[REG_RIP];
    REPORT("#\n# A fatal error has been detected by the Bromo VM:\n# SIG%s at pc=%p, address=%p, pid=%d, tid=%d\n",
           sigabbrev_np(number), pc, is_access ? information->si_addr : NULL, getpid(), os_thread_id());
    const Code *code = code_find(pc);
    if (code) report_code(code, pc);
    if (number != SIGABRT) report_registers(registers);
    if (!code) report_native_stack();
    Thread *thread = thread_current();
    if (thread) {
        if (code) guess_anchor(thread, (uint8_t **)registers[REG_RSP]);
        report_java_stack(thread);
    }
    report_options();
    report_compilations();
    die();
}

void crash_report_initialize(void) {
    struct sigaction action = {.sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART};
    for (size_t index = 0; index < COUNT_OF(fault_signals); index++) sigaction(fault_signals[index], &action, NULL);
}
