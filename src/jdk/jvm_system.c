// The process as the class library sees it: properties, memory figures, native libraries and formatted output.
// Callers are in native code, so most of these never leave the safe state.
#include "base/flags.h"
#include "base/log.h"
#include "base/utf8.h"
#include "diag/identity.h"
#include "heap/heap.h"
#include "jdk/arguments.h"
#include "os/clock.h"
#include "os/library.h"
#include "os/limits.h"
#include "os/sync.h"
#include "runtime/exceptions.h"
#include "runtime/recording.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"

#include <dlfcn.h>
#include <langinfo.h>
#include <stdio.h>
#include <string.h>

// Libraries.

JNIEXPORT void *JNICALL JVM_LoadLibrary(const char *path, jboolean throws) {
    void *library = os_library_load(path);
    if (library || !throws) return library;
    Thread *thread = thread_current();
    RUNNING_REGION(thread);
    throw_new(thread, UNSATISFIED_LINK_ERROR, "%s: %s", path, dlerror());
    return NULL;
}

JNIEXPORT void JNICALL JVM_UnloadLibrary(void *library) { dlclose(library); }

JNIEXPORT void *JNICALL JVM_FindLibraryEntry(void *library, const char *name) { return dlsym(library, name); }

static void *needed_library(const char *name) {
    void *library = os_library_open(vm_arguments.boot_library_path, name);
    if (!library) memory_give_up("it cannot load %s: %s", name, dlerror());
    return library;
}

// The caller does not check the result.
JNIEXPORT void *JNICALL JVM_LoadZipLibrary(void) { return needed_library("libzip.so"); }

JNIEXPORT char *JNICALL JVM_NativePath(char *path) { return path; }

// Options and properties.

// Options are in the platform's encoding, which libjava knows.
static jstring platform_string(JNIEnv *env, const char *text) {
    if (utf8_is_ascii(text, strlen(text))) return (*env)->NewStringUTF(env, text);
    jstring (*decode)(JNIEnv *, const char *) = dlsym(needed_library("libjava.so"), "JNU_NewStringPlatform");
    CHECK(decode);
    return decode(env, text);
}

static jobjectArray new_string_array(JNIEnv *env, size_t length) {
    return (*env)->NewObjectArray(env, (jsize)length, (*env)->FindClass(env, "java/lang/String"), NULL);
}

static bool set_platform_string(JNIEnv *env, jobjectArray array, size_t index, const char *text) {
    jstring string = platform_string(env, text);
    if (!string) return false;
    (*env)->SetObjectArrayElement(env, array, (jsize)index, string);
    (*env)->DeleteLocalRef(env, string);
    return true;
}

// The class library would fail with an UnsatisfiedLinkError that names no cause. It has just set the locale.
static void warn_of_unreadable_home(void) {
    const char *home = vm_arguments.java_home;
    if (!utf8_is_ascii(home, strlen(home)) && strcmp(nl_langinfo(CODESET), "ANSI_X3.4-1968") == 0)
        log_warning("Java cannot read the path of its home, %s, in an ASCII locale. Set LC_ALL=C.UTF-8.", home);
}

JNIEXPORT jobjectArray JNICALL JVM_GetProperties(JNIEnv *env) {
    warn_of_unreadable_home();
    jobjectArray array = new_string_array(env, 2 * vm_arguments.properties.count);
    size_t index = 0;
    VECTOR_FOR_EACH (property, &vm_arguments.properties) {
        if (!array || !set_platform_string(env, array, index++, property->name) ||
            !set_platform_string(env, array, index++, property->value))
            return NULL;
    }
    return array;
}

JNIEXPORT jobjectArray JNICALL JVM_GetVmArguments(JNIEnv *env) {
    jobjectArray array = new_string_array(env, vm_arguments.vm_options.count);
    for (size_t index = 0; array && index < vm_arguments.vm_options.count; index++)
        if (!set_platform_string(env, array, index, vm_arguments.vm_options.items[index])) return NULL;
    return array;
}

static bool put_property(JNIEnv *env, jobject properties, const char *name, const char *value) {
    jmethodID put = (*env)->GetMethodID(env, (*env)->GetObjectClass(env, properties), "put",
                                        "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");
    jstring key = put ? platform_string(env, name) : NULL;
    jstring text = key ? platform_string(env, value ? value : "") : NULL;
    if (text) (*env)->CallObjectMethod(env, properties, put, key, text);
    return !(*env)->ExceptionCheck(env);
}

JNIEXPORT jobject JNICALL JVM_InitAgentProperties(JNIEnv *env, jobject properties) {
    SCOPED_TEXT(options);
    identity_append_options(&options);
    // The flags are those of a settings file, which Bromo never reads.
    bool complete = put_property(env, properties, "sun.java.command", arguments_property("sun.java.command")) &&
                    put_property(env, properties, "sun.jvm.flags", "") &&
                    put_property(env, properties, "sun.jvm.args", text_string(&options));
    return complete ? properties : NULL;
}

// Where tools look for a VM's files, whatever java.io.tmpdir says.
JNIEXPORT jstring JNICALL JVM_GetTemporaryDirectory(JNIEnv *env) { return platform_string(env, "/tmp"); }

JNIEXPORT jboolean JNICALL JVM_IsPreviewEnabled(void) { return vm_arguments.enable_preview; }

JNIEXPORT jboolean JNICALL JVM_IsFinalizationEnabled(UNUSED JNIEnv *env) { return !vm_arguments.finalization_disabled; }

JNIEXPORT jboolean JNICALL JVM_IsForeignLinkerSupported(void) { return true; }

JNIEXPORT jboolean JNICALL JVM_IsStaticallyLinked(void) { return false; }

JNIEXPORT jboolean JNICALL JVM_PrintWarningAtDynamicAgentLoad(void) {
    return !FLAG_IS_GIVEN(EnableDynamicAgentLoading);
}

// It only feeds statistics, and Bromo keeps none of finalizers.
JNIEXPORT void JNICALL JVM_ReportFinalizationComplete(UNUSED JNIEnv *env, UNUSED jobject object) {}

// The machine.

JNIEXPORT jint JNICALL JVM_ActiveProcessorCount(void) { return (jint)os_processor_count(); }

JNIEXPORT jboolean JNICALL JVM_IsUseContainerSupport(void) { return flags.UseContainerSupport; }

JNIEXPORT jboolean JNICALL JVM_IsContainerized(void) { return os_is_containerized(); }

// Nanoseconds since `seconds` after 1970, or -1 if that is 2^32 seconds or more away.
JNIEXPORT jlong JNICALL JVM_GetNanoTimeAdjustment(UNUSED JNIEnv *env, UNUSED jclass ignored, jlong seconds) {
    int64_t now = os_realtime_nanoseconds(), distance;
    if (__builtin_sub_overflow(now / NANOSECONDS_PER_SECOND, seconds, &distance)) return -1;
    if (distance > (int64_t)UINT32_MAX || distance < -(int64_t)UINT32_MAX) return -1;
    return distance * NANOSECONDS_PER_SECOND + now % NANOSECONDS_PER_SECOND;
}

// The heap.

JNIEXPORT void JNICALL JVM_GC(void) {
    RUNNING_REGION(thread_current());
    int64_t start = flags.DisableExplicitGC ? 0 : recording_start();
    unloading_collect(thread_current(), heap_collect_explicitly);
    RECORD(collected_explicitly, thread_current(), start);
}

JNIEXPORT jlong JNICALL JVM_TotalMemory(void) { return (jlong)heap_committed(); }

JNIEXPORT jlong JNICALL JVM_FreeMemory(void) {
    RUNNING_REGION(thread_current()); // so that no collection comes between the two figures
    jlong used = (jlong)heap_used(), unused = (jlong)heap_committed() - used;
    return MAXIMUM(unused, 0);
}

JNIEXPORT jlong JNICALL JVM_MaxMemory(void) { return (jlong)heap_maximum(); }

JNIEXPORT jlong JNICALL JVM_MaxObjectInspectionAge(void) { return heap_milliseconds_since_full_collection(); }

// Plain locks.

JNIEXPORT void *JNICALL JVM_RawMonitorCreate(void) { return MEMORY_NEW(MEMORY_JNI, Mutex); }

JNIEXPORT void JNICALL JVM_RawMonitorDestroy(void *monitor) { memory_free(MEMORY_JNI, monitor); }

JNIEXPORT jint JNICALL JVM_RawMonitorEnter(void *monitor) {
    mutex_lock(monitor);
    return 0;
}

JNIEXPORT void JNICALL JVM_RawMonitorExit(void *monitor) { mutex_unlock(monitor); }

// Formatted output. The buffer forms always terminate it, and give -1 if it is too small.

PRINTF_LIKE(3, 0) JNIEXPORT int jio_vsnprintf(char *buffer, size_t size, const char *format, va_list arguments) {
    if ((ptrdiff_t)size <= 0) return -1;
    int length = vsnprintf(buffer, size, format, arguments);
    return (size_t)length < size ? length : -1;
}

PRINTF_LIKE(2, 0) JNIEXPORT int jio_vfprintf(FILE *file, const char *format, va_list arguments) {
    return vfprintf(file, format, arguments);
}

// Returns the value of `call`, which may use `arguments`: those after `format`.
#define RETURN_WITH_ARGUMENTS(call) \
    va_list arguments;              \
    va_start(arguments, format);    \
    int length = call;              \
    va_end(arguments);              \
    return length

PRINTF_LIKE(3, 4) JNIEXPORT int jio_snprintf(char *buffer, size_t size, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(jio_vsnprintf(buffer, size, format, arguments));
}

PRINTF_LIKE(2, 3) JNIEXPORT int jio_fprintf(FILE *file, const char *format, ...) {
    RETURN_WITH_ARGUMENTS(vfprintf(file, format, arguments));
}

PRINTF_LIKE(1, 2) JNIEXPORT int jio_printf(const char *format, ...) {
    RETURN_WITH_ARGUMENTS(vprintf(format, arguments));
}
