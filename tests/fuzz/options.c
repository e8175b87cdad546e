// The VM's options from every source, with -Xlog and its files. An input is strings that end in NUL. Each is an option,
// unless its first byte is a Source.
// folders: base jdk recorder
#include "base/flags.h"
#include "base/log.h"
#include "jdk/arguments.h"
#include "recorder/settings.h"
#include "scratch.h"

typedef enum Source { TOOL_OPTIONS = 1, LAST_OPTIONS, FILE_NAMED_OPTIONS, IGNORE_UNRECOGNIZED } Source;
enum { MOST_OPTIONS = 64 };

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    **arguments = realpath(**arguments, NULL); // the VM looks for its home from there, in another working folder
    discard_output(count, arguments);
    scratch_create();
    return 0;
}

static void write_options_file(const char *contents) {
    int file = creat("options", 0600);
    CHECK(file >= 0 && write(file, contents, strlen(contents)) >= 0 && close(file) == 0);
}

static void check_ranges(void) {
    for (const Flag *flag = flag_at(0), *first = flag; flag; flag = flag_at((size_t)(flag - first) + 1)) {
        if (!flag_is_given(flag_value(flag))) continue;
        const int64_t *integer = flag_value(flag);
        const double *real = flag_value(flag);
        if (flag->type == FLAG_TYPE_INT || flag->type == FLAG_TYPE_SIZE)
            CHECK(*integer >= flag->minimum && *integer <= flag->maximum);
        if (flag->type == FLAG_TYPE_DOUBLE) CHECK(*real >= (double)flag->minimum && *real <= (double)flag->maximum);
    }
}

// Reads every string that the options have left, as the rest of the VM would.
static void use_results(void) {
    SCOPED_TEXT(text);
    VECTOR_FOR_EACH (property, &vm_arguments.properties) {
        CHECK(arguments_property(property->name) == property->value);
        text_append(&text, property->value);
    }
    VECTOR_FOR_EACH (agent, &vm_arguments.agents) text_format(&text, "%s%s", agent->library, agent->options ?: "");
    VECTOR_FOR_EACH (patch, &vm_arguments.module_patches) CHECK(strchr(*patch, '='));
    VECTOR_FOR_EACH (option, &vm_arguments.vm_options) text_append(&text, *option);
    static const char *const classes[] = {"A", "a/A", "a/b/A"};
    for (size_t index = 0; index < COUNT_OF(classes); index++) arguments_assertions_enabled(classes[index], index & 1);
    if (flags.HeapDumpPath) log_expand_path(&text, flags.HeapDumpPath);
    if (flags.PrintFlagsFinal) flags_append_table(&text), flags_append_changed(&text);
    if (vm_arguments.question == ASKS_LOG_HELP) log_describe(&text);
    if (flags.FlightRecorderOptions) {
        char *line = strdup(flags.FlightRecorderOptions);
        settings_parse((Setting[SETTING_COUNT]){0}, line, ",", &text);
        free(line);
    }
    LOG(GC, INFO, "A line");
    LOG(GC_HEAP, DEBUG, "A line that may fill a file");
    LOG(CLASS_LOAD, ERROR, "%s", "");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    scratch_enter();
    char *input = confined_copy(data, size, 1), *variables[] = {NULL, NULL, NULL};
    JavaVMOption options[MOST_OPTIONS] = {0};
    JavaVMInitArgs arguments = {JNI_VERSION_24, 0, options, false};
    for (const char *word = input; word < input + size && arguments.nOptions < MOST_OPTIONS; word += strlen(word) + 1) {
        if (*word == TOOL_OPTIONS || *word == LAST_OPTIONS) {
            char **variable = &variables[*word - TOOL_OPTIONS];
            memory_free(MEMORY_OTHER, *variable);
            *variable = memory_format(MEMORY_OTHER, "%s=%s",
                                      *word == TOOL_OPTIONS ? "JAVA_TOOL_OPTIONS" : "_JAVA_OPTIONS", word + 1);
        } else if (*word == FILE_NAMED_OPTIONS) {
            write_options_file(word + 1);
        } else if (*word == IGNORE_UNRECOGNIZED) {
            arguments.ignoreUnrecognized = true;
        } else {
            options[arguments.nOptions++].optionString = strdup(word);
        }
    }
    free(input);
    char **real_environment = environ;
    environ = variables + !variables[0];
    jint status = arguments_parse(&arguments);
    environ = real_environment;
    for (jint index = 0; index < arguments.nOptions; index++) free(options[index].optionString);
    for (size_t index = 0; index < COUNT_OF(variables); index++) memory_free(MEMORY_OTHER, variables[index]);

    CHECK(status == JNI_OK || status == JNI_ERR || status == JNI_EINVAL);
    check_ranges();
    if (status == JNI_OK) use_results();
    scratch_leave();
    return 0;
}
