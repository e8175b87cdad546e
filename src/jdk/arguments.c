// Options are applied in rising priority, through one table.
// Messages, the streams that they go to and exit statuses are those of HotSpot, because scripts depend on them.
#include "jdk/arguments.h"

#include "base/flags.h"
#include "base/log.h"
#include "jdk/option_sources.h"
#include "jdk/properties.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

VmArguments vm_arguments;

enum { SMALLEST_STACK_KILOBYTES = 136 };

static PRINTF_LIKE(1, 2) bool refuse(const char *format, ...) {
    SCOPED_TEXT(message);
    TEXT_FORMAT_ARGUMENTS(&message, format);
    fprintf(stderr, "%s\n", text_string(&message));
    return false;
}

void arguments_exit_during_initialization(const char *reason) {
    log_print("Error occurred during initialization of VM\n%s\n", reason);
    if (vm_arguments.abort_hook) vm_arguments.abort_hook();
    _exit(1);
}

// What follows the prefix, or null.
static const char *after(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const Flag *flag_named(const char *name) { return flag_find(name, strlen(name)); }
static bool set_flag(const char *name, const char *value) { return flag_set(flag_named(name), value) == FLAG_ACCEPTED; }

// -XX flags

static bool refuse_unknown_flag(const char *setting, size_t name_length) {
    refuse("Unrecognized VM option '%s'", setting);
    const Flag *nearest = flag_nearest(setting, name_length);
    if (nearest)
        refuse(nearest->type == FLAG_TYPE_BOOL ? "Did you mean '(+/-)%s'?" : "Did you mean '%s=<value>'?",
               nearest->name);
    return false;
}

// Commands add up, a line each.
static const char *with_earlier_commands(const Flag *flag, const char *text) {
    const char *const *earlier = flag_value(flag);
    bool adds_up = earlier == &flags.OnError || earlier == &flags.OnOutOfMemoryError;
    return adds_up && *earlier && *text ? arena_format(&vm_arguments.arena, "%s\n%s", *earlier, text) : text;
}

static bool apply_flag(const Option *option, const char *text) {
    bool has_sign = *text == '+' || *text == '-';
    const char *setting = text + has_sign, *equals = strchrnul(setting, '=');
    const Flag *flag = flag_find(setting, (size_t)(equals - setting));
    if (!flag) flag = flag_find_ignored(setting, (size_t)(equals - setting));
    if (!flag)
        return flags.IgnoreUnrecognizedVMOptions || option->may_ignore ||
               refuse_unknown_flag(setting, (size_t)(equals - setting));
    if (has_sign != (flag->type == FLAG_TYPE_BOOL))
        return flags.IgnoreUnrecognizedVMOptions ||
               refuse(has_sign ? "Unexpected +/- setting in VM option '%s'" : "Missing +/- setting for VM option '%s'",
                      setting);
    FlagError error = has_sign == (*equals == '=') ? FLAG_MALFORMED
                      : has_sign                   ? flag_set(flag, *text == '+' ? "true" : "false")
                                                   : flag_set(flag, with_earlier_commands(flag, equals + 1));
    if (error == FLAG_OUT_OF_RANGE)
        refuse("%s is outside the allowed range [ %" PRId64 " ... %" PRId64 " ]", setting, flag->minimum,
               flag->maximum);
    return !error || refuse("Improperly specified VM option '%s'", setting);
}

static bool apply_maximum_heap(const Option *option, const char *size) {
    return (set_flag("MaxHeapSize", size) && flags.MaxHeapSize) ||
           refuse("Invalid maximum heap size: %s", option->text);
}

static bool apply_initial_heap(const Option *option, const char *size) {
    return (set_flag("InitialHeapSize", size) && set_flag("MinHeapSize", size)) ||
           refuse("Invalid initial heap size: %s", option->text);
}

static bool apply_young_size(const Option *option, const char *size) {
    return (set_flag("NewSize", size) && set_flag("MaxNewSize", size) && flags.NewSize) ||
           refuse("Invalid initial young generation size: %s", option->text);
}

static bool apply_code_cache_size(const Option *option, const char *size) {
    return (set_flag("ReservedCodeCacheSize", size) && flags.ReservedCodeCacheSize) ||
           refuse("Invalid maximum code cache size: %s.", option->text);
}

static bool apply_stack_size(const Option *option, const char *text) {
    uint64_t size;
    if (!parse_size(text, &size)) return refuse("Invalid thread stack size: %s", option->text);
    return set_flag("ThreadStackSize",
                    arena_format(&vm_arguments.arena, "%" PRIu64, size / KILOBYTE + (size % KILOBYTE != 0))) ||
           refuse("Invalid thread stack size: %s\nThe specified size exceeds the maximum representable size.",
                  option->text);
}

static bool apply_mode(const Option *option, UNUSED const char *value) {
    flags.UseCompiler = strcmp(option->text, "-Xint") != 0;
    flags.UseInterpreter = strcmp(option->text, "-Xcomp") != 0;
    if (!flags.UseInterpreter) flags.BackgroundCompilation = false;
    return true;
}

static bool apply_verification(const Option *option, const char *which) {
    if (*which && !list_contains(":all,:remote,:none", which))
        return refuse("Unrecognized verification option: %s", option->text);
    flags.BytecodeVerificationRemote = strcmp(which, ":none") != 0;
    flags.BytecodeVerificationLocal = flags.BytecodeVerificationRemote && strcmp(which, ":remote") != 0;
    if (!flags.BytecodeVerificationRemote)
        log_warning("Options -Xverify:none and -noverify were deprecated in JDK 13 and will likely be removed in a "
                    "future release.");
    return true;
}

// Logging

static bool apply_log(const Option *option, const char *specification) {
    return log_configure(specification) ||
           refuse("Invalid -Xlog option '%s', see error log for details.", option->text);
}

static bool apply_gc_log_file(const Option *option, const char *path) {
    return apply_log(option, arena_format(&vm_arguments.arena, "gc:\"%s\"", path));
}

// Assertions

static bool apply_assertions(const Option *option, const char *name) {
    bool enabled = option->text[1] == 'e';
    if (!*name) {
        vm_arguments.user_assertions = enabled;
        return true;
    }
    size_t length = strlen(name);
    bool is_package = length >= 3 && strcmp(name + length - 3, "...") == 0;
    char *dotted = arena_format(&vm_arguments.arena, "%.*s", (int)(length - 3 * is_package), name);
    for (char *slash; (slash = strchr(dotted, '/'));) *slash = '.';
    VECTOR_PUSH(&vm_arguments.assertion_rules, (AssertionRule){dotted, is_package, enabled});
    return true;
}

static bool apply_system_assertions(const Option *option, UNUSED const char *value) {
    vm_arguments.system_assertions = option->text[1] == 'e';
    return true;
}

// A rule for the class beats one for its package, which beats one for an enclosing package. The last of equals wins.
bool arguments_assertions_enabled(const char *class_name, bool is_system) {
    bool enabled = is_system ? vm_arguments.system_assertions : vm_arguments.user_assertions;
    size_t longest = 0;
    VECTOR_FOR_EACH (rule, &vm_arguments.assertion_rules) {
        size_t length = 0;
        while (rule->name[length] && class_name[length] == (rule->name[length] == '.' ? '/' : rule->name[length]))
            length++;
        bool applies = !rule->is_package ? !class_name[length]
                       : length          ? class_name[length] == '/'
                                         : !strchr(class_name, '/');
        if (rule->name[length] || !applies || length < longest) continue;
        longest = length;
        enabled = rule->enabled;
    }
    return enabled;
}

// Modules and properties

// The library reads these options as properties. Those that may be repeated are numbered from 0.
typedef struct ModuleOption {
    char prefix[32];
    char property[40];
    bool is_numbered;
} ModuleOption;

static const ModuleOption module_options[] = {
    {"--add-modules=", "jdk.module.addmods", true},
    {"--add-reads=", "jdk.module.addreads", true},
    {"--add-exports=", "jdk.module.addexports", true},
    {"--add-opens=", "jdk.module.addopens", true},
    {"--patch-module=", "jdk.module.patch", true},
    {"--enable-native-access=", "jdk.module.enable.native.access", true},
    {"--illegal-native-access=", "jdk.module.illegal.native.access", false},
    {"--module-path=", "jdk.module.path", false},
    {"--upgrade-module-path=", "jdk.module.upgrade.path", false},
    {"--limit-modules=", "jdk.module.limitmods", false},
};

static unsigned module_option_counts[COUNT_OF(module_options)];

static bool apply_module_option(const char *text) {
    for (size_t i = 0; i < COUNT_OF(module_options); i++) {
        const ModuleOption *option = &module_options[i];
        const char *value = after(text, option->prefix);
        if (!value) continue;
        property_set(option->is_numbered
                         ? arena_format(&vm_arguments.arena, "%s.%u", option->property, module_option_counts[i]++)
                         : option->property,
                     value);
        return true;
    }
    return false;
}

static bool apply_patch(const Option *option, const char *patch) {
    if (!strchr(patch, '=')) {
        log_print("Missing '=' in --patch-module specification\n");
        return false;
    }
    VECTOR_FOR_EACH (earlier, &vm_arguments.module_patches) {
        if (!after(patch, "java.base=") || !after(*earlier, "java.base=")) continue;
        vm_arguments.obstacle = "Cannot specify java.base more than once to --patch-module";
        return false;
    }
    VECTOR_PUSH(&vm_arguments.module_patches, patch);
    return apply_module_option(option->text);
}

static bool apply_boot_class_path(UNUSED const Option *option, const char *path) {
    const char *earlier = vm_arguments.boot_class_path_append;
    vm_arguments.boot_class_path_append = earlier ? arena_format(&vm_arguments.arena, "%s:%s", earlier, path) : path;
    return true;
}

static bool is_reserved_property(const char *name) {
    for (size_t i = 0; i < COUNT_OF(module_options); i++) {
        const char *rest = after(name, module_options[i].property);
        if (rest && (!*rest || *rest == '.')) return true;
    }
    return false;
}

static bool apply_property(const Option *option, const char *setting) {
    const char *equals = strchrnul(setting, '='), *value = equals + (*equals == '=');
    const char *name = arena_format(&vm_arguments.arena, "%.*s", (int)(equals - setting), setting);
    if (*value && list_contains("java.ext.dirs,java.endorsed.dirs", name)) {
        log_print("%s is not supported.  Use -classpath instead.\n", option->text);
        return false;
    }
    if (is_reserved_property(name))
        log_warning("Ignoring system property option %s: its name is reserved for internal use.", option->text);
    else if (strcmp(name, "sun.boot.library.path") == 0)
        property_set(name, arena_format(&vm_arguments.arena, "%s:%s", arguments_property(name), value));
    else if (strcmp(name, "jdk.boot.class.path.append") != 0)
        property_set(name, value);
    return true;
}

static bool apply_unsafe_access(UNUSED const Option *option, const char *value) {
    if (!list_contains("allow,warn,debug,deny", value))
        return refuse("Value specified to --sun-misc-unsafe-memory-access not recognized: '%s'", value);
    property_set("sun.misc.unsafe.memory.access", value);
    return true;
}

// The rest

static bool apply_preview(UNUSED const Option *option, UNUSED const char *value) {
    return vm_arguments.enable_preview = true;
}

static bool apply_finalization(UNUSED const Option *option, const char *value) {
    vm_arguments.finalization_disabled = strcmp(value, "disabled") == 0;
    return list_contains("enabled,disabled", value) ||
           refuse("Invalid finalization value '%s', must be 'disabled' or 'enabled'.", value);
}

// The value may follow a colon, or be left out.
static bool apply_recorder_option(const Option *option, const char *value) {
    const char *name = option->text + strlen("-XX:");
    if (*value && !strchr("=:", *value)) return apply_flag(option, name);
    return set_flag(arena_format(&vm_arguments.arena, "%.*s", (int)(value - name), name), value + (*value != '\0'));
}

static bool apply_hook(const Option *option, UNUSED const char *value) {
    if (strcmp(option->text, "exit") == 0)
        vm_arguments.exit_hook = (void (*)(jint))option->extra;
    else
        vm_arguments.abort_hook = (void (*)(void))option->extra;
    return true;
}

static bool apply_question(const Option *option, UNUSED const char *value) {
    vm_arguments.question = after(option->text, "-Xlog") ? ASKS_LOG_HELP : ASKS_VERSION;
    return true;
}

static bool accept_silently(UNUSED const Option *option, UNUSED const char *value) { return true; }

static bool accept_with_warning(const Option *option, UNUSED const char *value) {
    log_warning("Ignoring option %s", option->text);
    return true;
}

static bool refuse_removed(const Option *option, const char *value) {
    log_print("%.*s is no longer a supported option.\n", (int)(value - option->text - 1), option->text);
    return false;
}

static bool apply_native_agent(const Option *option, const char *value) {
    const char *end = strchrnul(value, after(option->text, "-Xrun") ? ':' : '=');
    const char *library = arena_format(&vm_arguments.arena, "%.*s", (int)(end - value), value);
    VECTOR_PUSH(&vm_arguments.agents, (AgentOption){library, after(option->text, "-agentpath"), *end ? end + 1 : NULL});
    return true;
}

static bool apply_java_agent(UNUSED const Option *option, const char *value) {
    VECTOR_PUSH(&vm_arguments.agents, (AgentOption){"instrument", false, value});
    return apply_module_option("--add-modules=java.instrument");
}

// APPLY(pattern, function) and MEANS(pattern, another option). A pattern that ends in '*' is a prefix, and the function
// gets the rest of the option. The first match counts.
#define OPTIONS(APPLY, MEANS)                                       \
    APPLY("-D*", apply_property)                                    \
    APPLY("-XX:MaxHeapSize=*", apply_maximum_heap)                  \
    APPLY("-XX:ReservedCodeCacheSize=*", apply_code_cache_size)     \
    APPLY("-XX:StartFlightRecording*", apply_recorder_option)       \
    APPLY("-XX:FlightRecorderOptions*", apply_recorder_option)      \
    APPLY(FLAGS_FILE_OPTION "*", accept_silently)                   \
    APPLY("-XX:*", apply_flag)                                      \
    APPLY("-Xmx*", apply_maximum_heap)                              \
    APPLY("-Xms*", apply_initial_heap)                              \
    APPLY("-Xmn*", apply_young_size)                                \
    APPLY("-Xss*", apply_stack_size)                                \
    APPLY("-Xint", apply_mode)                                      \
    APPLY("-Xmixed", apply_mode)                                    \
    APPLY("-Xcomp", apply_mode)                                     \
    MEANS("-Xbatch", "-XX:-BackgroundCompilation")                  \
    MEANS("-Xrs", "-XX:+ReduceSignalUsage")                         \
    APPLY("-Xverify*", apply_verification)                          \
    MEANS("-noverify", "-Xverify:none")                             \
    MEANS("-Xlog", "-Xlog:all")                                     \
    APPLY("-Xlog:help", apply_question)                             \
    APPLY("-Xlog:*", apply_log)                                     \
    APPLY("-Xloggc:*", apply_gc_log_file)                           \
    MEANS("-verbose", "-Xlog:class+load,class+unload")              \
    MEANS("-verbose:class", "-Xlog:class+load,class+unload")        \
    MEANS("-verbose:gc", "-Xlog:gc")                                \
    MEANS("-verbose:jni", "-Xlog:jni+resolve=debug")                \
    MEANS("-verbose:module", "-Xlog:module+load")                   \
    APPLY("-verbose*", accept_silently)                             \
    APPLY("-ea", apply_assertions)                                  \
    APPLY("-da", apply_assertions)                                  \
    APPLY("-ea:*", apply_assertions)                                \
    APPLY("-da:*", apply_assertions)                                \
    APPLY("-enableassertions", apply_assertions)                    \
    APPLY("-disableassertions", apply_assertions)                   \
    APPLY("-enableassertions:*", apply_assertions)                  \
    APPLY("-disableassertions:*", apply_assertions)                 \
    APPLY("-esa", apply_system_assertions)                          \
    APPLY("-dsa", apply_system_assertions)                          \
    APPLY("-enablesystemassertions", apply_system_assertions)       \
    APPLY("-disablesystemassertions", apply_system_assertions)      \
    APPLY("--patch-module=*", apply_patch)                          \
    APPLY("--sun-misc-unsafe-memory-access=*", apply_unsafe_access) \
    APPLY("--enable-preview", apply_preview)                        \
    APPLY("--finalization=*", apply_finalization)                   \
    APPLY("--illegal-access=*", accept_with_warning)                \
    APPLY("-Xbootclasspath/a:*", apply_boot_class_path)             \
    APPLY("-Xbootclasspath/p:*", refuse_removed)                    \
    APPLY("-Xbootclasspath:*", refuse_removed)                      \
    APPLY("-javaagent:*", apply_java_agent)                         \
    APPLY("-agentlib:*", apply_native_agent)                        \
    APPLY("-agentpath:*", apply_native_agent)                       \
    APPLY("-Xrun*", apply_native_agent)                             \
    APPLY("-Xinternalversion", apply_question)                      \
    APPLY("-Xshare:auto", accept_silently)                          \
    APPLY("-Xshare:on", accept_silently)                            \
    APPLY("-Xshare:off", accept_silently)                           \
    APPLY("-Xcheck:jni", accept_with_warning)                       \
    MEANS("-Xnoclassgc", "-XX:-ClassUnloading")                     \
    APPLY("-Xdebug", accept_with_warning)                           \
    APPLY("exit", apply_hook)                                       \
    APPLY("abort", apply_hook)                                      \
    APPLY("vfprintf", accept_silently)

static const char *match(const char *text, const char *pattern) {
    while (*pattern && *pattern != '*' && *pattern == *text) pattern++, text++;
    return *pattern == '*' || *pattern == *text ? text : NULL;
}

static bool apply(const Option *option) {
    const char *value;
#define APPLY(pattern, function) \
    if ((value = match(option->text, pattern))) return function(option, value);
#define MEANS(pattern, other) \
    if (match(option->text, pattern)) return apply(&(Option){.text = other});
    OPTIONS(APPLY, MEANS)
#undef APPLY
#undef MEANS
    if (apply_module_option(option->text)) return true;
    bool is_nonstandard = after(option->text, "-X") || *option->text == '_';
    if (is_nonstandard && (option->may_ignore || flags.IgnoreUnrecognizedVMOptions)) return true;
    return refuse("Unrecognized option: %s", option->text);
}

// The launcher adds these itself, so they are not the user's options.
static bool is_from_launcher(const char *text) {
    return after(text, "-Djava.class.path") || after(text, "-Dsun.java.command") || after(text, "-Dsun.java.launcher");
}

// A program that embeds the VM may try again, with other options, after a refusal.
static void start_afresh(void) {
    Arena *arena = &vm_arguments.arena;
    if (arena->chunks) flags_reset();
    arena_free(arena);
    vm_arguments = (VmArguments){.module_patches.arena = arena,
                                 .properties.arena = arena,
                                 .vm_options.arena = arena,
                                 .assertion_rules.arena = arena,
                                 .agents.arena = arena};
    memset(module_option_counts, 0, sizeof module_option_counts);
    log_initialize();
}

jint arguments_parse(const JavaVMInitArgs *arguments) {
    start_afresh();
    properties_set_defaults();
    SCOPED_TEXT(complaint);
    OptionVector options = {.arena = &vm_arguments.arena};
    if (!options_gather(arguments, &options, &complaint)) return refuse("%s", complaint.bytes), JNI_ERR;
    VECTOR_FOR_EACH (option, &options) { // these two govern the options before them as well
        if (list_contains("-XX:+IgnoreUnrecognizedVMOptions,-XX:-IgnoreUnrecognizedVMOptions,-XX:+PrintWarnings,-XX:-"
                          "PrintWarnings",
                          option->text))
            apply(option);
    }
    VECTOR_FOR_EACH (option, &options) {
        if (!apply(option)) return JNI_EINVAL;
        if (vm_arguments.question) return properties_finish(), JNI_OK;
        if (!is_from_launcher(option->text))
            VECTOR_PUSH(&vm_arguments.vm_options, option->text + (option->is_setting ? strlen("-XX:") : 0));
    }
    if (flags.ThreadStackSize && flags.ThreadStackSize < SMALLEST_STACK_KILOBYTES) {
        log_print("\nThe Java thread stack size specified is too small. Specify at least %dk\n",
                  SMALLEST_STACK_KILOBYTES);
        return JNI_ERR;
    }
    if (flags.ObjectAlignmentInBytes & (flags.ObjectAlignmentInBytes - 1)) {
        refuse("ObjectAlignmentInBytes (%" PRId64 ") must be power of 2", flags.ObjectAlignmentInBytes);
        return JNI_EINVAL;
    }
    if (flags.PrintGC || flags.PrintGCDetails) log_configure(flags.PrintGCDetails ? "gc*" : "gc");
    properties_finish();
    return JNI_OK;
}

void arguments_exit_if_final(void) {
    if (vm_arguments.obstacle) arguments_exit_during_initialization(vm_arguments.obstacle);
    if (!vm_arguments.question) return;
    SCOPED_TEXT(answer);
    if (vm_arguments.question == ASKS_VERSION) {
        text_format(&answer, "%s (%s) for linux-amd64\n", arguments_property("java.vm.name"),
                    arguments_property("java.vm.version"));
    } else {
        text_append(&answer, "-Xlog Usage: -Xlog[:[selections][:[output][:[decorators][:output-options]]]]\n");
        log_describe(&answer);
    }
    log_print("%s", answer.bytes);
    _exit(0);
}

void arguments_report(void) {
    if (flags.PrintFlagsFinal) flags_print();
}
