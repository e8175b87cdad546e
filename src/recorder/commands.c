#include "recorder/commands.h"

#include "base/flags.h"
#include "base/log.h"
#include "diag/identity.h"
#include "model/members.h"
#include "recorder/settings.h"
#include "runtime/allocation.h"
#include "runtime/backtrace.h"
#include "runtime/boxing.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/java_call.h"
#include "runtime/known_fields.h"
#include "runtime/modules.h"
#include "runtime/strings.h"

#include <ctype.h>
#include <stdlib.h>

#define PACKAGE "jdk/jfr/internal/dcmd/"
#define LINES "[Ljava/lang/String;"

static void append_string(Text *text, const Object *string) {
    char *bytes = string_to_system(string);
    text_format(text, "%s\n", bytes ? bytes : "");
    string_free_c(bytes);
}

// Appends the lines that a command has given, or what it has thrown.
static bool report(Thread *thread, Value lines, Text *output) {
    const Object *exception = exception_take(thread);
    if (exception && symbol_equals(object_class(exception)->name, PACKAGE "DCmdException"))
        append_string(output, known_load(exception, OFFSET_THROWABLE_DETAIL_MESSAGE));
    else if (exception)
        throwable_describe(output, exception);
    for (int32_t index = 0; !exception && lines.as_object && index < array_length(lines.as_object); index++)
        append_string(output, array_load(lines.as_object, (size_t)index));
    return !exception;
}

// `verb` is "start" for DCmdStart. The handle holds null if an exception is pending.
static Handle new_command(Thread *thread, const char *verb) {
    SCOPED_TEXT(name);
    text_format(&name, PACKAGE "DCmd%c%s", toupper(*verb), verb + 1);
    // A program in a module of its own may not have asked for jdk.jfr.
    Method *constructor = module_load(thread, "jdk.jfr") ? boot_method(thread, name.bytes, "<init>", "()V") : NULL;
    Handle command = handle_new(thread, constructor ? new_instance(thread, constructor->holder) : NULL);
    if (*command) JAVA_CALL(thread, constructor, value_object(*command));
    if (has_exception(thread)) *command = NULL;
    return command;
}

// The first argument is the command.
static bool call(Thread *thread, const char *name, const char *descriptor, const Value *arguments, Text *output) {
    if (has_exception(thread)) return report(thread, value_void(), output);
    Method *method = class_lookup_method(object_class(arguments->as_object), symbol_intern_string(name),
                                         symbol_intern_string(descriptor));
    if (!method) throw_new(thread, NO_SUCH_METHOD_ERROR, "%s%s", name, descriptor);
    return report(thread, method ? java_call(thread, method, arguments) : value_void(), output);
}

static Handle new_string(Thread *thread, const char *text) {
    return handle_new(thread, has_exception(thread) ? NULL : string_from_c(thread, text));
}

static bool print_help(Thread *thread, const char *verb, const char *method_name, Text *output) {
    HANDLE_SCOPE(thread);
    Handle command = new_command(thread, verb);
    return call(thread, method_name, "()" LINES, (Value[]){value_object(*command)}, output);
}

static bool execute(Thread *thread, const char *verb, const char *source, const char *arguments, char delimiter,
                    Text *output) {
    HANDLE_SCOPE(thread);
    Handle command = new_command(thread, verb), origin = new_string(thread, source),
           line = new_string(thread, arguments);
    return call(thread, "execute", "(Ljava/lang/String;Ljava/lang/String;C)" LINES,
                (Value[]){value_object(*command), value_object(*origin), value_object(*line), value_int(delimiter)},
                output);
}

static Object *box_setting(Thread *thread, Setting setting) {
    if (!setting.text || has_exception(thread)) return NULL;
    return setting.kind == KIND_REFERENCE ? string_from_c(thread, setting.text)
                                          : box_value(thread, setting.kind, (Value){.bits = setting.number});
}

static bool configure(Thread *thread, const char *arguments, const char *delimiter, bool is_verbose, Text *output) {
    SCOPED_TEXT(copy);
    text_append(&copy, arguments);
    Setting settings[SETTING_COUNT];
    if (!settings_parse(settings, copy.bytes, delimiter, output)) return false;
    HANDLE_SCOPE(thread);
    Handle values[SETTING_COUNT];
    for (size_t index = 0; index < SETTING_COUNT; index++)
        values[index] = handle_new(thread, box_setting(thread, settings[index]));
    if (has_exception(thread)) return report(thread, value_void(), output);
    Value slots[2 + SETTING_COUNT] = {value_object(*new_command(thread, "configure")), value_int(is_verbose)};
    for (size_t index = 0; index < SETTING_COUNT; index++) slots[2 + index] = value_object(*values[index]);
    return call(thread, "execute",
                "(ZLjava/lang/String;Ljava/lang/String;Ljava/lang/Integer;Ljava/lang/Long;Ljava/lang/Long;"
                "Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Long;Ljava/lang/Boolean;)" LINES,
                slots, output);
}

static bool check_available(Text *output) {
    if (!flags.FlightRecorder) text_append(output, "Flight Recorder is disabled by -XX:-FlightRecorder\n");
    return flags.FlightRecorder;
}

bool recorder_run_command(Thread *thread, const char *name, const char *arguments, bool is_local, Text *output) {
    const char *verb = strchr(name, '.') + 1;
    if (!check_available(output)) return false;
    if (strcmp(verb, "configure") == 0)
        return arguments ? configure(thread, arguments, " ", true, output) : (settings_describe(output), true);
    if (!arguments) return print_help(thread, verb, "getHelp", output);
    return execute(thread, verb, is_local ? "attach" : "mbean", arguments, ' ', output);
}

// The lines that say how to get at the recording are shown unless an option speaks of them.
static void show_start_messages(void) {
    for (size_t index = 0; index < vm_identity.option_count; index++) {
        const char *option = vm_identity.options[index];
        if (strncmp(option, "-Xlog:", strlen("-Xlog:")) == 0 &&
            (strstr(option, "jfr+startup") || strstr(option, ":disable")))
            return;
    }
    log_configure("jfr+startup");
}

static bool start(Thread *thread, const char *arguments, Text *complaint) {
    SCOPED_TEXT(output);
    if (strcmp(arguments, "help") == 0 && print_help(thread, "start", "getStartupHelp", &output)) {
        log_print("%s", output.bytes);
        exit(EXIT_SUCCESS);
    }
    if (!execute(thread, "start", "internal", arguments, ',', &output)) {
        text_append(complaint, text_string(&output));
        return false;
    }
    for (char *rest = output.bytes, *line; (line = strsep(&rest, "\n")) && rest;) LOG(JFR_STARTUP, INFO, "%s", line);
    return true;
}

bool recorder_apply_options(Thread *thread, Text *complaint) {
    static const char prefix[] = "-XX:StartFlightRecording";
    if (!check_available(complaint)) return false;
    if (flags.FlightRecorderOptions && !configure(thread, flags.FlightRecorderOptions, ",", false, complaint))
        return false;
    show_start_messages();
    for (size_t index = 0; index < vm_identity.option_count; index++) {
        const char *option = vm_identity.options[index];
        if (strncmp(option, prefix, strlen(prefix)) != 0) continue;
        option += strlen(prefix);
        if (!start(thread, option + (*option != '\0'), complaint)) return false;
    }
    return true;
}
