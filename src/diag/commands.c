#include "diag/commands.h"

#include "base/flags.h"
#include "base/log.h"
#include "diag/command_table.h"
#include "diag/heap_dump.h"
#include "diag/identity.h"
#include "diag/memory_report.h"
#include "diag/native_memory.h"
#include "diag/reports.h"
#include "diag/thread_dump.h"
#include "heap/heap.h"
#include "model/members.h"
#include "os/clock.h"
#include "runtime/backtrace.h"
#include "runtime/exceptions.h"
#include "runtime/java_call.h"
#include "runtime/java_thread.h"
#include "runtime/known_fields.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/modules.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"

#include <stdlib.h>
#include <string.h>

typedef struct Invocation {
    Thread *thread;
    Text *output;
    const char *const *values; // by parameter; null if it was not given and has no default
    bool is_local;
} Invocation;

static PRINTF_LIKE(2, 3) bool refuse(Text *output, const char *format, ...) {
    TEXT_FORMAT_ARGUMENTS(output, format);
    text_append_char(output, '\n');
    return false;
}

static bool is_set(const Invocation *invocation, size_t parameter) {
    return strcasecmp(invocation->values[parameter], "true") == 0;
}

// Calls into Java.

// The attach listener becomes a Java thread only when a command needs one, so the others work with a full heap.
static bool become_java_thread(Thread *thread) {
    return thread->carrier_thread || java_thread_adopt(thread, system_thread_group(), thread->name, true);
}

static Method *find_method(Thread *thread, const char *class_name, const char *name, const char *descriptor) {
    return become_java_thread(thread) ? boot_method(thread, class_name, name, descriptor) : NULL;
}

static bool check_exception(Thread *thread, Text *output) {
    Object *exception = exception_take(thread);
    if (exception) throwable_describe(output, exception);
    return !exception;
}

static bool append_bytes(Thread *thread, Method *method, const Value *arguments, Text *output) {
    const Object *bytes = method && !has_exception(thread) ? java_call(thread, method, arguments).as_object : NULL;
    if (!check_exception(thread, output)) return false;
    if (bytes) text_append_bytes(output, array_data(bytes, KIND_BYTE), (size_t)array_length(bytes));
    return true;
}

bool command_append_properties(Thread *thread, const char *method_name, Text *output) {
    return append_bytes(thread, find_method(thread, "jdk/internal/vm/VMSupport", method_name, "()[B"), NULL, output);
}

bool (*run_recorder_command)(Thread *thread, const char *name, const char *arguments, bool is_local, Text *output);

static bool ask_recorder(Thread *thread, const Command *command, const char *arguments, bool is_local, Text *output) {
    return become_java_thread(thread) ? run_recorder_command(thread, command->name, arguments, is_local, output)
                                      : check_exception(thread, output);
}

static bool print_properties(Invocation *call) {
    return command_append_properties(call->thread, "serializePropertiesToByteArray", call->output);
}

static bool dump_threads_to_file(Invocation *call) {
    if (!list_contains("plain,json", call->values[2])) return refuse(call->output, "The format must be plain or json");
    const char *name = strcmp(call->values[2], "json") == 0 ? "dumpThreadsToJson" : "dumpThreads";
    Method *method = find_method(call->thread, "jdk/internal/vm/ThreadDumper", name, "(Ljava/lang/String;Z)[B");
    SCOPED_TEXT(path);
    log_expand_path(&path, call->values[0]);
    Object *file = method ? string_from_c(call->thread, text_string(&path)) : NULL;
    return append_bytes(call->thread, method, (Value[]){value_object(file), value_int(is_set(call, 1))}, call->output);
}

bool command_start_management_agent(Thread *thread, const char *method_name) {
    const Object *module = become_java_thread(thread) ? module_load(thread, "jdk.management.agent") : NULL;
    if (!module) return false;
    Loader *loader = loader_of(known_load(module, OFFSET_MODULE_LOADER));
    Class *agent = class_load(thread, loader, SYMBOL("jdk/internal/agent/Agent"));
    if (!agent || !class_initialize(thread, agent)) return false;
    java_call(thread, class_declared_method(agent, symbol_intern_string(method_name), SYMBOL("()V")), NULL);
    return !has_exception(thread);
}

bool (*command_load_agent)(Thread *thread, const char *library, bool is_path, const char *options, Text *output);

// (path, options)
static bool load_agent(Invocation *call) {
    const char *path = call->values[0], *options = call->values[1], *suffix = strrchr(path, '.');
    if (!suffix || strcmp(suffix, ".jar") != 0)
        return command_load_agent(call->thread, path, true, options, call->output);
    SCOPED_TEXT(text);
    text_format(&text, "%s%s%s", path, options ? "=" : "", options ? options : "");
    return command_load_agent(call->thread, "instrument", false, text.bytes, call->output);
}

static bool start_local_agent(Invocation *call) {
    command_start_management_agent(call->thread, "startLocalManagementAgent");
    return check_exception(call->thread, call->output);
}

// The VM.

static void print_version(UNUSED Thread *thread, Text *text) {
    text_format(text, "%s version %s\nJDK %s\n", vm_identity.name, vm_identity.version, vm_identity.library_version);
}

static void print_uptime(UNUSED Thread *thread, Text *text) {
    text_format(text, "%.3f s\n", (double)(os_monotonic_nanoseconds() - log_start_time()) / NANOSECONDS_PER_SECOND);
}

static void print_command_line(UNUSED Thread *thread, Text *text) {
    text_append(text, "VM Arguments:\njvm_args: ");
    identity_append_options(text);
    text_format(text, "\njava_command: %s\njava_class_path (initial): %s\n",
                vm_identity.command ? vm_identity.command : "<unknown>", vm_identity.class_path);
}

static bool print_flags(Invocation *call) {
    (is_set(call, 0) ? flags_append_table : flags_append_changed)(call->output);
    return true;
}

static bool set_flag(Invocation *call) {
    const char *name = call->values[0];
    const Flag *flag = flag_find(name, strlen(name));
    const char *refusal = flag ? flag_write(flag, call->values[1] ? call->values[1] : "") : "does not exist";
    return !refusal || refuse(call->output, "flag '%s' %s", name, refusal);
}

static bool configure_log(Invocation *call) {
    const char *const *values = call->values;
    LogRequest request = {values[0] ?: "", values[1] ?: "", values[2] ?: "", values[3] ?: ""};
    bool has_request = values[0] || values[1] || values[2] || values[3];
    SAFE_REGION(call->thread);
    if (is_set(call, 4)) log_disable();
    if (has_request && !log_apply(request, call->output)) return text_append_char(call->output, '\n'), false;
    if (is_set(call, 5) || !(has_request || is_set(call, 4))) log_describe(call->output);
    return true;
}

static bool track_native_memory(Invocation *call) {
    static const char units[][3] = {"B", "KB", "MB", "GB"};
    size_t unit = 0;
    while (strcasecmp(call->values[3], units[unit]) != 0)
        if (++unit == COUNT_OF(units)) return refuse(call->output, "The scale must be B, KB, MB or GB");
    if (is_set(call, 0) + is_set(call, 1) + is_set(call, 2) > 1)
        return refuse(call->output, "At most one of summary, baseline and summary.diff can be given");
    if (!is_set(call, 1))
        return native_memory_report(call->thread, is_set(call, 2), (size_t)1 << 10 * unit, units[unit], call->output) ||
               refuse(call->output, "No baseline for comparison");
    native_memory_set_baseline(call->thread);
    text_append(call->output, "Baseline taken\n");
    return true;
}

static bool print_threads(Invocation *call) {
    thread_dump(call->thread, is_set(call, 0), call->output);
    return true;
}

// The heap.

static void collect(Thread *thread, UNUSED Text *text) { unloading_collect(thread, heap_collect_for_tool); }

static bool print_histogram(Invocation *call) {
    report_class_histogram(call->thread, call->output);
    return true;
}

static bool dump_heap(Invocation *call) {
    long level = call->values[1] ? strtol(call->values[1], NULL, 10) : 0;
    if (call->values[1] && (level < 1 || level > 9))
        return refuse(call->output, "Compression level out of range (1-9): %ld", level);
    SCOPED_TEXT(path);
    log_expand_path(&path, call->values[0]);
    text_format(call->output, "Dumping heap to %s ...\n", text_string(&path));
    return heap_dump(call->thread, text_string(&path), is_set(call, 2), (int)level, call->output);
}

bool (*write_observation)(Thread *thread, const char *path, bool overwrites, Text *output);

static bool observe(Invocation *call) {
    return write_observation(call->thread, call->values[0], is_set(call, 1), call->output);
}

static bool print_help(Invocation *call) {
    Text *text = call->output;
    if (!call->values[0]) {
        text_append(text, "The following commands are available:\n");
        for (size_t index = 0; command_at(index); index++) text_format(text, "%s\n", command_at(index)->name);
        text_append(text, "\nFor more about one, use 'help <command>'.\n");
        return true;
    }
    const Command *command = command_find(call->values[0]);
    if (!command) return command_refuse_unknown(text, call->values[0]);
    text_format(text, "%s\n%s\n\nImpact: %s\n\n", command->name, command->description, command->impact);
    // The bean asks for the help of every command when it is made, which must not load the recorder.
    if (command->is_of_recorder && call->is_local) return ask_recorder(call->thread, command, NULL, true, text);
    text_format(text, "Syntax: %s", command->name);
    FOR_EACH_PARAMETER (each, command) {
        if (each->role == OPTION)
            text_format(text, " [%s%s]", each->name, each->type == PARAMETER_BOOLEAN ? "" : "=<value>");
        else
            text_format(text, each->role == MANDATORY_ARGUMENT ? " <%s>" : " [<%s>]", each->name);
    }
    text_append_char(text, '\n');
    FOR_EACH_PARAMETER (each, command) text_format(text, "\t%s : %s\n", each->name, each->description);
    return true;
}

// Running.

static const struct Action {
    bool (*run)(Invocation *invocation);
    void (*report)(Thread *thread, Text *text); // instead of `run`
} actions[] = {
#define X(function, ...) {function},
    COMMANDS(X)
#undef X
};

bool command_run(Thread *thread, const CommandCall *call, Text *output) {
    const Command *command = call->command;
    if (command->is_of_recorder) return ask_recorder(thread, command, call->values[0], call->is_local, output);
    const struct Action *action = &actions[command - command_at(0)];
    if (action->run) return action->run(&(Invocation){thread, output, call->values, call->is_local});
    action->report(thread, output);
    return true;
}

bool command_run_line(Thread *thread, const char *line, bool is_local, Text *output) {
    SCOPED_COMMAND_CALL(call);
    return command_parse(&call, line, is_local, output) && command_run(thread, &call, output);
}
