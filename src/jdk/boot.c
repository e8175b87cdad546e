// Start-up: first the VM's own parts, lowest layer first, and then the class library in the order that it demands.
#include "jdk/boot.h"

#include "base/fault_injection.h"
#include "base/flags.h"
#include "base/log.h"
#include "baseline/tiering.h"
#include "cache/module_archive.h"
#include "cache/warm_start.h"
#include "diag/code_names.h"
#include "diag/commands.h"
#include "diag/crash_report.h"
#include "diag/heap_dump.h"
#include "diag/identity.h"
#include "diag/memory_report.h"
#include "heap/heap.h"
#include "jdk/arguments.h"
#include "jdk/builtins.h"
#include "jdk/head_start.h"
#include "jdk/jni_support.h"
#include "jdk/properties.h"
#include "jvmti/agents.h"
#include "model/metaspace.h"
#include "observatory/observatory.h"
#include "opt/optimizer.h"
#include "os/library.h"
#include "os/mapping.h"
#include "recorder/commands.h"
#include "runtime/backtrace.h"
#include "runtime/budget.h"
#include "runtime/exceptions.h"
#include "runtime/java_call.h"
#include "runtime/java_thread.h"
#include "runtime/loading.h"
#include "runtime/natives.h"
#include "runtime/safepoint.h"
#include "x64/machine_stubs.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void exit_if_failed(Thread *thread) {
    if (!has_exception(thread)) return;
    SCOPED_TEXT(reason);
    throwable_describe(&reason, thread->pending_exception);
    text_truncate(&reason, reason.length - 1);
    arguments_exit_during_initialization(text_string(&reason));
}

// The VM is bound to the private details of one version of the class library. A home without a release file is trusted.
static void check_library_version(void) {
    static const char key[] = "\nJAVA_VERSION=\"";
    SCOPED_TEXT(text);
    SCOPED_TEXT(release);
    text_format(&text, "%s/release", vm_arguments.java_home);
    text_append_char(&release, '\n');
    const char *version = text_append_file(&release, text.bytes) ? strstr(release.bytes, key) : NULL;
    if (!version) return;
    version += strlen(key);
    const char *wanted = arguments_property("java.vm.specification.version");
    if (atoi(version) == atoi(wanted)) return;
    text_truncate(&text, 0);
    text_format(&text, "Bromo needs the class library of JDK %s, but %s is JDK %.*s", wanted, vm_arguments.java_home,
                (int)strcspn(version, "\"\n"), version);
    arguments_exit_during_initialization(text.bytes);
}

static void open_java_library(void) {
    void *library = os_library_open(vm_arguments.boot_library_path, "libjava.so");
    if (library) return natives_set_boot_library(library);
    SCOPED_TEXT(text);
    text_format(&text, "Unable to load native library: %s", dlerror());
    arguments_exit_during_initialization(text_string(&text));
}

// The main class, module or jar, which begins the launcher's command. A program that embeds the VM has its own name.
static const char *application_name(void) {
    const char *command = arguments_property("sun.java.command");
    return command ? memory_format(MEMORY_RUNTIME, "%.*s", (int)strcspn(command, " "), command)
                   : program_invocation_name;
}

static Thread *start_machine(void) {
    vm_identity = (VmIdentity){.name = arguments_property("java.vm.name"),
                               .version = arguments_property("java.vm.version"),
                               .mode = arguments_property("java.vm.info"),
                               .library_version = arguments_property("java.vm.specification.version"),
                               .command = arguments_property("sun.java.command"),
                               .class_path = arguments_property("java.class.path"),
                               .options = vm_arguments.vm_options.items,
                               .option_count = vm_arguments.vm_options.count,
                               .properties = vm_arguments.properties.items,
                               .property_count = vm_arguments.properties.count};
    check_library_version();
    const char *failure = heap_initialize();
    if (!failure) failure = budget_initialize();
    if (!failure && flags.Observe) failure = observatory_prepare();
    if (failure) arguments_exit_during_initialization(failure);
    arguments_report();
    metaspace_initialize();
    code_names_initialize();
    code_initialize();
    crash_report_initialize();
    dump_heap_for_error = heap_dump_for_out_of_memory;
    write_observation = observatory_write;
    run_recorder_command = recorder_run_command;
    machine_initialize();
    baseline_initialize();
    optimizer_initialize();
    LOG(STARTUP, INFO, "Generated the stubs and the interpreter");

    safepoint_initialize();
    threads_initialize(&jni_functions);
    Thread *thread = thread_attach();
    builtins_initialize();
    LoadingOptions options = {.java_home = vm_arguments.java_home,
                              .boot_class_path_append = arguments_property("jdk.boot.class.path.append"),
                              .patches = vm_arguments.module_patches.items,
                              .patch_count = vm_arguments.module_patches.count,
                              .enable_preview = vm_arguments.enable_preview,
                              .finalization_disabled = vm_arguments.finalization_disabled};
    if (!loading_initialize(thread, &options)) exit(EXIT_FAILURE);
    warm_start_initialize(vm_arguments.java_home, application_name());
    open_java_library();
    if (flags.Observe) observatory_start(thread);
    LOG(STARTUP, INFO, "Made the first classes");
    return thread;
}

static Class *initialize(Thread *thread, KnownClass which) {
    Class *class = known_class_initialized(thread, which);
    exit_if_failed(thread);
    return class;
}

static Value run_phase(Thread *thread, KnownMethod phase) {
    Method *method = known_method(thread, phase);
    exit_if_failed(thread);
    Value result = JAVA_CALL(thread, method, value_int(false), value_int(false)); // errors: standard output, no trace
    exit_if_failed(thread);
    LOG(STARTUP, INFO, "Ran phase %d of the class library", phase - CALL_SYSTEM_INIT_PHASE_1 + 1);
    return result;
}

// Its initialiser zeroes them, so they are written afterwards.
static void set_unsafe_constants(Thread *thread) {
    Object *statics = class_mirror(initialize(thread, KNOWN_UNSAFE_CONSTANTS));
    KNOWN_FIELD(int32_t, statics, OFFSET_UNSAFE_CONSTANTS_ADDRESS_SIZE) = sizeof(void *);
    KNOWN_FIELD(int32_t, statics, OFFSET_UNSAFE_CONSTANTS_PAGE_SIZE) = OS_PAGE_SIZE;
    KNOWN_FIELD(bool, statics, OFFSET_UNSAFE_CONSTANTS_IS_BIG_ENDIAN) = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    KNOWN_FIELD(bool, statics, OFFSET_UNSAFE_CONSTANTS_UNALIGNED_ACCESS) = true;
}

// On failure Java has said why, unless that failed too.
static void start_module_system(Thread *thread) {
    VECTOR_FOR_EACH (property, &vm_arguments.properties) module_archive_note_property(property->name, property->value);
    module_archive_restore(thread);
    exit_if_failed(thread);
    if (run_phase(thread, CALL_SYSTEM_INIT_PHASE_2).as_int == JNI_OK && module_archive_complete(thread)) return;
    exit_if_failed(thread);
    exit(EXIT_FAILURE);
}

static bool wants_management_agent(void) {
    static const char prefix[] = "com.sun.management.";
    VECTOR_FOR_EACH (property, &vm_arguments.properties)
        if (strncmp(property->name, prefix, sizeof prefix - 1) == 0) return true;
    return false;
}

static void start_recorder(Thread *thread) {
    SCOPED_TEXT(complaint);
    if (recorder_apply_options(thread, &complaint)) return;
    text_truncate(&complaint, complaint.length - 1);
    arguments_exit_during_initialization(complaint.bytes);
}

static void start_class_library(Thread *thread) {
    KNOWN_FIELD(bool, class_mirror(initialize(thread, KNOWN_STRING)), OFFSET_STRING_COMPACT_STRINGS) =
        flags.CompactStrings;
    initialize(thread, KNOWN_SYSTEM);
    initialize(thread, KNOWN_CLASS);
    java_threads_initialize(thread);
    exit_if_failed(thread);
    initialize(thread, KNOWN_MODULE);
    set_unsafe_constants(thread);
    initialize(thread, KNOWN_REFLECT_METHOD);
    initialize(thread, KNOWN_FINALIZER);
    run_phase(thread, CALL_SYSTEM_INIT_PHASE_1);

    exceptions_initialize(thread);
    exit_if_failed(thread);
    memory_report_initialize();
    budget_start_watching();
    signals_initialize();
    invoke_allow_reflection();

    agents_start(thread, true);
    start_module_system(thread);
    agents_start(thread, false);
    run_phase(thread, CALL_SYSTEM_INIT_PHASE_3);
    if (wants_management_agent()) command_start_management_agent(thread, "startAgent");
    exit_if_failed(thread);
    if (FLAG_IS_GIVEN(StartFlightRecording) || flags.FlightRecorderOptions) start_recorder(thread);
}

static const char *property_name_at(size_t index) {
    return index < vm_arguments.properties.count ? vm_arguments.properties.items[index].name : NULL;
}

// They may change properties, and what code is generated.
static void load_agents(void) {
    VECTOR_FOR_EACH (agent, &vm_arguments.agents) agents_add(agent->library, agent->is_path, agent->options);
    const char *failure = agents_load(&(AgentHost){&java_vm, property_name_at, arguments_property, property_set});
    if (failure) arguments_exit_during_initialization(failure);
}

static void exit_if_unusable(const char *path) {
    if (path)
        arguments_exit_during_initialization(memory_format(MEMORY_RUNTIME, "Cannot use %s: %s", path, strerror(errno)));
}

jint boot(const JavaVMInitArgs *arguments) {
    memory_initialize();
    exit_if_unusable(fault_injection_read_environment());
    jint status = arguments_parse(arguments);
    arguments_exit_if_final();
    if (status != JNI_OK) return status;
    exit_if_unusable(fault_injection_read_flags());
    head_start_begin();
    load_agents();
    start_class_library(start_machine());
    if (flags.Observe) observatory_expect_exit();
    return JNI_OK;
}
