// JNI's invocation interface, and the ways in which the VM ends. A process has at most one VM, once.
#include "base/flags.h"
#include "cache/warm_start.h"
#include "diag/attach.h"
#include "diag/perf_data.h"
#include "jdk/arguments.h"
#include "jdk/boot.h"
#include "jdk/jni_support.h"
#include "jvmti/agents.h"
#include "observatory/observatory.h"
#include "runtime/agent_hooks.h"
#include "runtime/exceptions.h"
#include "runtime/java_call.h"
#include "runtime/java_thread.h"
#include "runtime/loading.h"
#include "runtime/recording.h"
#include "runtime/safepoint.h"

#include <stdlib.h>

// The launcher asks for the default stack size in the structure of JNI 1.1.
enum { OLD_ARGUMENTS_STACK_SIZE_OFFSET = 24 };

typedef enum VmState { VM_ABSENT, VM_BOOTING, VM_RUNNING, VM_DESTROYED } VmState;
static _Atomic VmState vm_state;

JNIEXPORT jboolean JNICALL JVM_IsSupportedJNIVersion(jint version) {
    static const jint VERSIONS[] = {JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4, JNI_VERSION_1_6,
                                    JNI_VERSION_1_8, JNI_VERSION_9,   JNI_VERSION_10,  JNI_VERSION_19,
                                    JNI_VERSION_20,  JNI_VERSION_21,  JNI_VERSION_24};
    for (size_t index = 0; index < COUNT_OF(VERSIONS); index++)
        if (VERSIONS[index] == version) return true;
    return false;
}

static jint attach(void **env, const JavaVMAttachArgs *arguments, bool daemon) {
    if (vm_state != VM_RUNNING) return JNI_ERR;
    Thread *thread = thread_current();
    if (!thread) {
        if (arguments && !JVM_IsSupportedJNIVersion(arguments->version)) arguments = NULL;
        thread = thread_attach();
        if (!java_thread_adopt(thread, arguments ? jni_handle(arguments->group) : NULL,
                               arguments ? arguments->name : NULL, daemon)) {
            thread_detach(thread);
            return JNI_ERR;
        }
        TELL_AGENTS(thread_started, thread);
        thread_enter_safe(thread);
    }
    *env = thread_environment(thread);
    return JNI_OK;
}

static jint JNICALL attach_current_thread(UNUSED JavaVM *vm, void **env, void *arguments) {
    return attach(env, arguments, false);
}

static jint JNICALL attach_current_thread_as_daemon(UNUSED JavaVM *vm, void **env, void *arguments) {
    return attach(env, arguments, true);
}

static jint JNICALL detach_current_thread(UNUSED JavaVM *vm) {
    Thread *thread = thread_current();
    if (!thread) return JNI_OK;
    if (thread->java_entry || vm_state != VM_RUNNING) return JNI_ERR;
    thread_leave_safe(thread);
    java_thread_end(thread);
    thread_detach(thread);
    return JNI_OK;
}

static jint JNICALL get_env(UNUSED JavaVM *vm, void **env, jint version) {
    Thread *thread = thread_current();
    *env = NULL;
    if (is_jvmti_version(version)) return jvmti_create_environment(env, version);
    if (!thread) return JNI_EDETACHED;
    if (!JVM_IsSupportedJNIVersion(version)) return JNI_EVERSION;
    *env = thread_environment(thread);
    return JNI_OK;
}

// The world stays stopped, so daemon threads block when they next need the VM.
static void stop_for_good(Thread *thread) {
    observatory_finish(thread);
    warm_start_finish(thread);
    world_stop(thread, "Exit");
    attach_finish();
    perf_data_finish();
    vm_state = VM_DESTROYED;
    current_vm_thread = NULL;
}

static jint JNICALL destroy_java_vm(UNUSED JavaVM *vm) {
    void *env;
    jint status = attach(&env, &(JavaVMAttachArgs){.version = JNI_VERSION_1_2, .name = "DestroyJavaVM"}, false);
    if (status != JNI_OK) return status;
    Thread *thread = thread_current();
    if (thread->java_entry) return JNI_ERR;
    thread_leave_safe(thread);
    java_threads_await_last(thread);

    exception_take(thread);
    RECORD(shutting_down, thread, "No remaining non-daemon Java threads");
    // Hooks are registered with this class, so there are none unless it has been loaded.
    Method *shutdown = known_classes[KNOWN_SHUTDOWN] ? known_method(thread, CALL_SHUTDOWN_SHUTDOWN) : NULL;
    if (shutdown) java_call(thread, shutdown, NULL);
    exception_take(thread);
    agents_finish(thread);
    java_thread_end(thread);
    stop_for_good(thread);
    return JNI_OK;
}

static const struct JNIInvokeInterface_ invocation_functions = {
    .DestroyJavaVM = destroy_java_vm,
    .AttachCurrentThread = attach_current_thread,
    .DetachCurrentThread = detach_current_thread,
    .GetEnv = get_env,
    .AttachCurrentThreadAsDaemon = attach_current_thread_as_daemon,
};
JavaVM java_vm = &invocation_functions;

JNIEXPORT jint JNICALL JNI_GetDefaultJavaVMInitArgs(void *arguments) {
    jint *version = arguments;
    if (*version != JNI_VERSION_1_1) return JVM_IsSupportedJNIVersion(*version) ? JNI_OK : JNI_EVERSION;
    *version = JNI_VERSION_1_2;
    FIELD(jint, arguments, OLD_ARGUMENTS_STACK_SIZE_OFFSET) = (jint)(flags.ThreadStackSize * KILOBYTE);
    return JNI_EVERSION;
}

JNIEXPORT jint JNICALL JNI_CreateJavaVM(JavaVM **vm, void **env, void *arguments) {
    jint version = ((const JavaVMInitArgs *)arguments)->version;
    if (version == JNI_VERSION_1_1 || !JVM_IsSupportedJNIVersion(version)) return JNI_EVERSION;
    VmState before = VM_ABSENT;
    if (!atomic_compare_exchange_strong(&vm_state, &before, VM_BOOTING))
        return before == VM_DESTROYED ? JNI_ERR : JNI_EEXIST;
    jint status = boot(arguments);
    vm_state = status == JNI_OK ? VM_RUNNING : VM_DESTROYED;
    if (status != JNI_OK) return status;
    agents_go_live(thread_current());
    *vm = &java_vm;
    *env = thread_environment(thread_current());
    thread_enter_safe(thread_current());
    return JNI_OK;
}

JNIEXPORT jint JNICALL JNI_GetCreatedJavaVMs(JavaVM **vms, jsize capacity, jsize *count) {
    bool exists = vm_state == VM_RUNNING;
    if (exists && capacity > 0) vms[0] = &java_vm;
    if (count) *count = exists;
    return JNI_OK;
}

JNIEXPORT void JNICALL JVM_BeforeHalt(void) {
    RUNNING_REGION(thread_current());
    RECORD(shutting_down, thread_current(), "Shutdown requested from Java");
}

// The C library's exit handlers must not run under the feet of Java code.
JNIEXPORT void JNICALL JVM_Halt(jint status) {
    Thread *thread = thread_current();
    thread_leave_safe(thread);
    agents_finish(thread);
    stop_for_good(thread);
    if (vm_arguments.exit_hook) vm_arguments.exit_hook(status);
    exit(status);
}
