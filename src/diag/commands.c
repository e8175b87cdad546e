#include "diag/commands.h"

#include "base/flags.h"
#include "base/log.h"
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
#include "runtime/safepoint.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"

#include <stdlib.h>
#include <string.h>

struct Invocation {
    Thread *thread;
    Text *output;
    const char **values; // by parameter; null if it was not given and has no default
    bool is_local;
};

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
    Method *load =
        find_method(thread, "jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;");
    Object *name = load ? string_from_c(thread, "jdk.management.agent") : NULL;
    const Object *module = name ? JAVA_CALL(thread, load, value_object(name)).as_object : NULL;
    if (has_exception(thread)) return false;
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
    const char **values = call->values;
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

// The table.

static bool print_help(Invocation *call);

#define PARAMETERS(...) \
    .parameters = (const Parameter[]) { __VA_ARGS__, {0} }
#define SWITCH(name, description) {name, OPTION, PARAMETER_BOOLEAN, "false", description}
#define FILE_ARGUMENT(name) {name, MANDATORY_ARGUMENT, PARAMETER_STRING, NULL, "The file; %p is the process"}
#define OF_RECORDER                                                                                       \
    PARAMETERS({"options", OPTIONAL_ARGUMENT, PARAMETER_STRING, NULL, "As the help of jcmd lists them"}), \
        .is_of_recorder = true
#define OVERWRITE SWITCH("-overwrite", "Replace the file if it exists")
#define WALK_OPTIONS                                                   \
    SWITCH("-all", "No effect: a full collection always comes first"), \
        {"-parallel", OPTION, PARAMETER_INT, NULL, "No effect"}

static const Command commands[] = {
    {"Compiler.codecache", "Low", "Print the use of the code cache.", .report = report_code_cache},
    {"GC.class_histogram", "High", "Print the number and the size of the objects of each class.", print_histogram,
     PARAMETERS(WALK_OPTIONS)},
    {"GC.heap_dump", "High", "Write the heap to a file in the HPROF format.", dump_heap,
     PARAMETERS(FILE_ARGUMENT("filename"), {"-gz", OPTION, PARAMETER_INT, NULL, "Compress at this level, 1 to 9"},
                OVERWRITE, WALK_OPTIONS),
     .is_local = true},
    {"GC.heap_info", "Low", "Print the use of the heap.", .report = report_heap},
    {"GC.holders", "High", "Print the size of each area of memory, and the largest holders with their paths.",
     .report = report_holders},
    {"GC.run", "Medium", "Run a full collection.", .report = collect},
    {"JFR.check", "Low", "List the recordings.", OF_RECORDER},
    {"JFR.configure", "Low", "Print or change the options of Flight Recorder.", OF_RECORDER},
    {"JFR.dump", "Low", "Copy a recording to a file.", OF_RECORDER},
    {"JFR.start", "Medium", "Start a recording.", OF_RECORDER},
    {"JFR.stop", "Low", "Stop a recording.", OF_RECORDER},
    {"JFR.view", "Medium", "Print a view of what has been recorded.", OF_RECORDER},
    {"JVMTI.agent_load", "Low", "Load a native agent, or a Java agent from a jar.", load_agent,
     PARAMETERS({"library path", MANDATORY_ARGUMENT, PARAMETER_STRING, NULL, "The absolute path of the agent"},
                {"agent option", OPTIONAL_ARGUMENT, PARAMETER_STRING, NULL, "Its options"}),
     .is_local = true},
    {"ManagementAgent.start_local", "Low", "Start the local JMX agent.", start_local_agent, .is_local = true},
    {"Thread.dump_to_file", "Medium", "Write all threads, virtual ones too, to a file.", dump_threads_to_file,
     PARAMETERS(FILE_ARGUMENT("filepath"), OVERWRITE, {"-format", OPTION, PARAMETER_STRING, "plain", "plain or json"})},
    {"Thread.print", "Medium", "Print the platform threads with their stacks and locks, and any deadlocks.",
     print_threads,
     PARAMETERS(SWITCH("-l", "List the locks of java.util.concurrent, after a full collection"),
                SWITCH("-e", "No effect"))},
    {"VM.classloader_stats", "Low", "Print the classes and the metadata of each loader.",
     .report = report_class_loaders},
    {"VM.command_line", "Low", "Print how the VM was started.", .report = print_command_line},
    {"VM.flags", "Low", "Print the flags that are not at their defaults.", print_flags,
     PARAMETERS(SWITCH("-all", "Print every flag"))},
    {"VM.log", "Low", "Change or list what is logged, in the terms of -Xlog.", configure_log,
     PARAMETERS({"what", OPTION, PARAMETER_STRING, NULL, "The selections, such as gc*=info; all by default"},
                {"output", OPTION, PARAMETER_STRING, NULL, "stdout, stderr, a file, or #N as listed"},
                {"decorators", OPTION, PARAMETER_STRING, NULL, "What each line starts with, or none"},
                {"output_options", OPTION, PARAMETER_STRING, NULL, "filecount and filesize of a new file"},
                SWITCH("disable", "First turn all logging off, and close the files"),
                SWITCH("list", "Print what can be logged and what is, which is the default"))},
    {"VM.metaspace", "Low", "Print the use of metaspace.", .report = report_metaspace},
    {"VM.native_memory", "Medium", "Print where the memory of the process is.", track_native_memory,
     PARAMETERS(SWITCH("summary", "Print it as it is now, which is the default"),
                SWITCH("baseline", "Remember it as it is now"),
                SWITCH("summary.diff", "Print it with the changes since the baseline"),
                {"scale", OPTION, PARAMETER_STRING, "KB", "B, KB, MB or GB"})},
    {"VM.observe", "High", "Write a page that shows the memory, the frames and the collections.", observe,
     PARAMETERS(
         {"filename", OPTIONAL_ARGUMENT, PARAMETER_STRING, "observation-%p-%t.html", "The file; %p is the process"},
         OVERWRITE),
     .is_local = true},
    {"VM.set_flag", "Low", "Change a writable flag.", set_flag,
     PARAMETERS({"flag name", MANDATORY_ARGUMENT, PARAMETER_STRING, NULL, "The flag"},
                {"string value", OPTIONAL_ARGUMENT, PARAMETER_STRING, NULL, "Its new value"})},
    {"VM.system_properties", "Low", "Print the system properties.", .run = print_properties},
    {"VM.uptime", "Low", "Print how long the VM has run.", .report = print_uptime},
    {"VM.version", "Low", "Print the version of the VM.", .report = print_version},
    {"help", "Low", "List the commands, or describe one.", print_help,
     PARAMETERS({"command name", OPTIONAL_ARGUMENT, PARAMETER_STRING, NULL, "The command to describe"})},
};

const Command *command_at(size_t index) { return index < COUNT_OF(commands) ? &commands[index] : NULL; }

const Command *command_find(const char *name) {
    for (const Command *command = commands; command < commands + COUNT_OF(commands); command++)
        if (strcmp(command->name, name) == 0) return command;
    return NULL;
}

size_t command_parameter_count(const Command *command) {
    size_t count = 0;
    while (command->parameters && command->parameters[count].name) count++;
    return count;
}

const char *parameter_type_name(ParameterType type) {
    static const char names[][8] = {
#define X(name) #name,
        PARAMETER_TYPES(X)
#undef X
    };
    return names[type];
}

#define FOR_EACH_PARAMETER(each, command) \
    for (const Parameter *each = (command)->parameters; each && each->name; each++)

static bool refuse_unknown(Text *output, const char *name) {
    return refuse(output, "Unknown diagnostic command '%s'; 'help' lists them", name);
}

static bool print_help(Invocation *call) {
    Text *text = call->output;
    if (!call->values[0]) {
        text_append(text, "The following commands are available:\n");
        for (size_t index = 0; index < COUNT_OF(commands); index++) text_format(text, "%s\n", commands[index].name);
        text_append(text, "\nFor more about one, use 'help <command>'.\n");
        return true;
    }
    const Command *command = command_find(call->values[0]);
    if (!command) return refuse_unknown(text, call->values[0]);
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

static bool is_well_formed(const char *value, ParameterType type) {
    if (type == PARAMETER_BOOLEAN) return strcasecmp(value, "true") == 0 || strcasecmp(value, "false") == 0;
    return type == PARAMETER_STRING || (*value && !value[strspn(value, "0123456789")]);
}

static bool run(Thread *thread, const char *name, const char *values[MOST_PARAMETERS], bool is_local, Text *output) {
    const Command *command = command_find(name);
    FOR_EACH_PARAMETER (each, command) {
        const char **value = &values[each - command->parameters];
        if (!*value) *value = each->initial;
        if (!*value && each->role == MANDATORY_ARGUMENT)
            return refuse(output, "The argument '%s' is mandatory", each->name);
        if (*value && !is_well_formed(*value, each->type))
            return refuse(output, "'%s' takes a value of type %s, not '%s'", each->name,
                          parameter_type_name(each->type), *value);
    }
    if (command->run) return command->run(&(Invocation){thread, output, values, is_local});
    command->report(thread, output);
    return true;
}

bool command_run(Thread *thread, const char *name, const char *values[MOST_PARAMETERS], Text *output) {
    return run(thread, name, values, true, output);
}

// Takes the text up to the next space that is not in quotes, and drops the quotes. Null at the end.
static char *next_word(char **rest) {
    *rest += strspn(*rest, " \t\n");
    if (!**rest) return NULL;
    char *word = *rest, *end = word;
    for (char quote = '\0'; **rest && (quote || !strchr(" \t\n", **rest)); ++*rest) {
        if (quote ? **rest == quote : **rest == '"' || **rest == '\'')
            quote = quote ? '\0' : **rest;
        else
            *end++ = **rest;
    }
    *rest += **rest != '\0';
    *end = '\0';
    return word;
}

static bool take_word(const Command *command, const char *word, const char **values) {
    size_t length = strcspn(word, "=");
    FOR_EACH_PARAMETER (each, command) {
        if (each->role != OPTION || strlen(each->name) != length || memcmp(each->name, word, length) != 0) continue;
        values[each - command->parameters] = word[length]                      ? word + length + 1
                                             : each->type == PARAMETER_BOOLEAN ? "true"
                                                                               : "";
        return true;
    }
    FOR_EACH_PARAMETER (each, command) {
        if (each->role == OPTION || values[each - command->parameters] || *word == '-') continue;
        values[each - command->parameters] = word;
        return true;
    }
    return false;
}

bool command_run_line(Thread *thread, const char *line, bool is_local, Text *output) {
    SCOPED_TEXT(copy);
    text_format(&copy, "%s ", line);
    char *rest = copy.bytes;
    const char *name = next_word(&rest), *values[MOST_PARAMETERS] = {0};
    const Command *command = command_find(name ? name : "help");
    if (!command || (command->is_local && !is_local)) return refuse_unknown(output, name);
    SCOPED_TEXT(arguments);
    text_append(&arguments, rest + strspn(rest, " \t\n"));
    if (arguments.length) text_truncate(&arguments, arguments.length - 1);
    for (const char *word; (word = next_word(&rest));) {
        if (list_contains("-h,-help,--help", word))
            return run(thread, "help", (const char *[MOST_PARAMETERS]){name}, is_local, output);
        if (!command->is_of_recorder && !take_word(command, word, values))
            return refuse(output, "Unknown argument '%s' of %s", word, name);
    }
    if (command->is_of_recorder) return ask_recorder(thread, command, text_string(&arguments), is_local, output);
    return run(thread, command->name, values, is_local, output);
}
