// The VM's events. Each row names the fields that the VM fills, and the class library's description gives their order
// and their encoding. A field that a row leaves out is written as missing, which tools print as N/A.
#pragma once

#include "model/loader.h"
#include "recorder/stack_trace.h"
#include "recorder/types.h"

// X(the name after "jdk.", its fields). NUMBER also takes a boolean, or the key of a constant. The field b of the
// structure a is a_b.
// clang-format off
#define VM_EVENTS(X) \
    X(ExecutionSample, NUMBER(sampledThread) STACK(stackTrace) TEXT(state)) \
    X(NativeMethodSample, NUMBER(sampledThread) STACK(stackTrace) TEXT(state)) \
    X(ObjectAllocationSample, CLASS(objectClass) NUMBER(weight)) \
    X(ThreadStart, THREAD(thread) NUMBER(parentThread)) \
    X(ThreadEnd, THREAD(thread)) \
    X(ThreadPark, CLASS(parkedClass) NUMBER(timeout) NUMBER(until) NUMBER(address)) \
    X(VirtualThreadPinned, TEXT(blockingOperation) TEXT(pinnedReason) THREAD(carrierThread)) \
    X(JavaMonitorEnter, CLASS(monitorClass) NUMBER(previousOwner) NUMBER(address)) \
    X(JavaMonitorWait, CLASS(monitorClass) NUMBER(notifier) NUMBER(timeout) NUMBER(timedOut) NUMBER(address)) \
    X(ClassLoad, CLASS(loadedClass) LOADER(definingClassLoader) LOADER(initiatingClassLoader)) \
    X(ClassDefine, CLASS(definedClass) LOADER(definingClassLoader)) \
    X(ClassUnload, CLASS(unloadedClass) LOADER(definingClassLoader)) \
    X(Compilation, NUMBER(compileId) TEXT(compiler) METHOD(method) NUMBER(compileLevel) NUMBER(succeded) NUMBER(isOsr) \
                   NUMBER(codeSize) NUMBER(inlinedBytes)) \
    X(Deoptimization, NUMBER(compileId) TEXT(compiler) METHOD(method) NUMBER(lineNumber) NUMBER(bci) TEXT(instruction) \
                      TEXT(reason) TEXT(action)) \
    X(GarbageCollection, NUMBER(gcId) TEXT(name) TEXT(cause) NUMBER(sumOfPauses) NUMBER(longestPause)) \
    X(YoungGarbageCollection, NUMBER(gcId)) \
    X(OldGarbageCollection, NUMBER(gcId)) \
    X(GCPhasePause, NUMBER(gcId) TEXT(name)) \
    X(GCHeapSummary, NUMBER(gcId) TEXT(when) NUMBER(heapSpace_committedSize) NUMBER(heapSpace_reservedSize) \
                     NUMBER(heapUsed)) \
    X(MetaspaceSummary, NUMBER(gcId) TEXT(when) NUMBER(metaspace_committed) NUMBER(metaspace_used) \
                        NUMBER(classSpace_committed) NUMBER(classSpace_used)) \
    X(SystemGC, NUMBER(invokedConcurrent)) \
    X(Shutdown, TEXT(reason)) \
    X(DataLoss, NUMBER(amount) NUMBER(total)) \
    X(JVMInformation, TEXT(jvmName) TEXT(jvmVersion) TEXT(jvmArguments) TEXT(javaArguments) NUMBER(jvmStartTime) \
                      NUMBER(pid)) \
    X(OSInformation, TEXT(osVersion)) \
    X(VirtualizationInformation, TEXT(name)) \
    X(CPUInformation, TEXT(cpu) TEXT(description) NUMBER(sockets) NUMBER(cores) NUMBER(hwThreads)) \
    X(InitialSystemProperty, TEXT(key) TEXT(value)) \
    X(InitialEnvironmentVariable, TEXT(key) TEXT(value)) \
    X(NativeLibrary, TEXT(name) NUMBER(baseAddress) NUMBER(topAddress)) \
    X(ModuleRequire, MODULE(source) MODULE(requiredModule)) \
    X(BooleanFlag, TEXT(name) NUMBER(value) TEXT(origin)) \
    X(LongFlag, TEXT(name) NUMBER(value) TEXT(origin)) \
    X(UnsignedLongFlag, TEXT(name) NUMBER(value) TEXT(origin)) \
    X(DoubleFlag, TEXT(name) REAL(value) TEXT(origin)) \
    X(StringFlag, TEXT(name) TEXT(value) TEXT(origin)) \
    X(CPULoad, REAL(jvmUser) REAL(jvmSystem) REAL(machineTotal)) \
    X(ThreadCPULoad, REAL(user) REAL(system)) \
    X(PhysicalMemory, NUMBER(totalSize) NUMBER(usedSize)) \
    X(SwapSpace, NUMBER(totalSize) NUMBER(freeSize)) \
    X(ResidentSetSize, NUMBER(size) NUMBER(peak)) \
    X(NativeMemoryUsage, TEXT(type) NUMBER(committed)) \
    X(NativeMemoryUsageTotal, NUMBER(committed)) \
    X(JavaThreadStatistics, NUMBER(activeCount) NUMBER(daemonCount) NUMBER(accumulatedCount) NUMBER(peakCount)) \
    X(ThreadAllocationStatistics, NUMBER(allocated) THREAD(thread)) \
    X(ThreadDump, TEXT(result)) \
    X(ClassLoadingStatistics, NUMBER(loadedClassCount) NUMBER(unloadedClassCount)) \
    X(ClassLoaderStatistics, LOADER(classLoader) LOADER(parentClassLoader) NUMBER(classLoaderData) NUMBER(classCount) \
                             NUMBER(chunkSize) NUMBER(hiddenClassCount) NUMBER(hiddenChunkSize)) \
    X(CompilerStatistics, NUMBER(compileCount) NUMBER(nmethodsSize) NUMBER(totalTimeSpent)) \
    X(CompilerConfiguration, NUMBER(tieredCompilation) NUMBER(dynamicCompilerThreadCount)) \
    X(CodeCacheStatistics, TEXT(codeBlobType) NUMBER(unallocatedCapacity)) \
    X(GCHeapMemoryUsage, NUMBER(used) NUMBER(committed) NUMBER(max)) \
    X(GCHeapMemoryPoolUsage, TEXT(name) NUMBER(used) NUMBER(committed) NUMBER(max)) \
    X(GCConfiguration, TEXT(youngCollector) TEXT(oldCollector) NUMBER(parallelGCThreads) NUMBER(concurrentGCThreads) \
                       NUMBER(usesDynamicGCThreads) NUMBER(isExplicitGCConcurrent) NUMBER(isExplicitGCDisabled) \
                       NUMBER(pauseTarget) NUMBER(gcTimeRatio)) \
    X(GCHeapConfiguration, NUMBER(minSize) NUMBER(maxSize) NUMBER(initialSize) NUMBER(usesCompressedOops) \
                           TEXT(compressedOopsMode) NUMBER(objectAlignment) NUMBER(heapAddressBits))
// clang-format on

#define MISSING_NUMBER INT64_MIN

typedef enum EventName {
#define X(name, fields) EVENT_##name,
    VM_EVENTS(X)
#undef X
        EVENT_COUNT
} EventName;

// What every event has.
typedef struct Occasion {
    // The event's thread, and its stack if one is wanted. It is the caller, or else cannot run meanwhile.
    const Thread *thread;
    int64_t start, end;        // os_monotonic_nanoseconds; 0 is now
    uint64_t stack_key;        // instead of the thread's stack
    const Object *java_thread; // instead of the thread
} Occasion;

// Each field is one word.
#define NUMBER(name) int64_t name;
#define REAL(name) double name;
#define TEXT(name) const char *name;
#define CLASS(name) const Class *name;
#define METHOD(name) const Method *name;
#define LOADER(name) const Loader *name;
#define MODULE(name) const Module *name;
#define THREAD(name) const Object *name;
#define STACK(name) const RecordedStack *name;
#define X(name, fields) \
    typedef struct {    \
        fields          \
    } name##Fields;
VM_EVENTS(X)
#undef X
#undef NUMBER
#undef REAL
#undef TEXT
#undef CLASS
#undef METHOD
#undef LOADER
#undef MODULE
#undef THREAD
#undef STACK

typedef struct EventSettings {
    _Atomic bool is_enabled, has_stack_trace;
    _Atomic int64_t threshold; // nanoseconds
} EventSettings;
extern EventSettings event_settings[EVENT_COUNT];

const char *events_initialize(void); // null, or the name of a row that the class library does not have in that shape
EventName event_with_id(uint64_t type_id); // EVENT_COUNT if the VM has no such event

// A running thread calls it, without the buffer's lock. It reaches no safepoint.
void event_write(EventName name, Occasion occasion, const void *fields);

#define IS_ENABLED(name) atomic_load_explicit(&event_settings[EVENT_##name].is_enabled, memory_order_relaxed)
// EMIT(ThreadEnd, ((Occasion){thread}), .thread = object). The fields are evaluated only if the event is enabled.
#define EMIT(name, occasion, ...) \
    (IS_ENABLED(name) ? event_write(EVENT_##name, occasion, &(const name##Fields){__VA_ARGS__}) : (void)0)

static inline Occasion now_in(const Thread *thread) { return (Occasion){.thread = thread}; }
static inline Occasion since(const Thread *thread, int64_t start) {
    return (Occasion){.thread = thread, .start = start};
}
