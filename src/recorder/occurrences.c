#include "recorder/occurrences.h"

#include "classfile/bytecodes.h"
#include "code/site.h"
#include "heap/heap.h"
#include "recorder/buffer.h"
#include "recorder/constants.h"
#include "recorder/event_classes.h"
#include "recorder/sampler.h"
#include "recorder/writer.h"
#include "runtime/backtrace.h"
#include "runtime/continuation.h"
#include "runtime/java_thread.h"
#include "runtime/known_fields.h"
#include "runtime/loading.h"

// Threads.

static void starting_thread(Thread *parent, Parentage *parentage) {
    if (!IS_ENABLED(ThreadStart)) return;
    parentage->thread_key = buffer_identify(parent);
    RecordedStack stack;
    stack_clear(&stack);
    if (event_settings[EVENT_ThreadStart].has_stack_trace) stack_add_from(&stack, activation_first(parent));
    BUFFER_LOCK_SCOPE();
    parentage->stack_key = stack_constant(&stack);
}

// The thread reports its own start, when it has its identifier in the system, with the stack of its parent.
static void thread_started(Thread *thread, Parentage parentage) {
    EMIT(ThreadStart, ((Occasion){.thread = thread, .stack_key = parentage.stack_key}), thread->current_thread,
         (int64_t)parentage.thread_key);
}

static void thread_ending(Thread *thread) {
    if (recording) EMIT(ThreadEnd, now_in(thread), thread->current_thread);
    thread_set_excluded(thread->current_thread, false);
    writer_free();
    sampler_thread_ending();
}

static void pinned(Thread *thread, int64_t start, const char *operation) {
    if (!start || !thread->continuation || thread->current_thread == thread->carrier_thread) return;
    EMIT(VirtualThreadPinned, since(thread, start), operation,
         thread->continuation->pins ? "In critical section" : "Native or VM frame on stack", thread->carrier_thread);
}

static void parked(Thread *thread, int64_t start, bool is_absolute, int64_t time) {
    if (!start || !thread->current_thread) return;
    const Object *blocker = known_load(thread->current_thread, OFFSET_THREAD_PARK_BLOCKER);
    EMIT(ThreadPark, since(thread, start), blocker ? object_class(blocker) : NULL,
         .timeout = time && !is_absolute ? time : MISSING_NUMBER, .until = is_absolute ? time : MISSING_NUMBER,
         .address = (int64_t)blocker);
    pinned(thread, start, "LockSupport.park");
}

// The recorder's own threads wait on instances of this class.
static bool is_hidden_wait(const Object *object) {
    return object_class(object)->name == SYMBOL("jdk/jfr/internal/management/HiddenWait");
}

static void entered(Thread *thread, int64_t start, const Object *object, uint64_t previous_owner) {
    if (!start || is_hidden_wait(object)) return;
    EMIT(JavaMonitorEnter, since(thread, start), object_class(object), (int64_t)previous_owner, (int64_t)object);
}

static void waited(Thread *thread, int64_t start, const Object *object, uint64_t notifier, int64_t milliseconds,
                   bool was_notified) {
    if (!start || is_hidden_wait(object)) return;
    EMIT(JavaMonitorWait, since(thread, start), object_class(object), (int64_t)notifier, milliseconds,
         milliseconds && !was_notified && !java_thread_is_interrupted(thread), (int64_t)object);
}

static void shutting_down(Thread *thread, const char *reason) { EMIT(Shutdown, now_in(thread), reason); }

// Classes and code.

static void class_defined(Thread *thread, const Class *class) {
    EMIT(ClassDefine, now_in(thread), class, class->loader);
}

static void class_loaded(Thread *thread, int64_t start, const Class *class, const Loader *initiator) {
    if (start) EMIT(ClassLoad, since(thread, start), class, class->loader, initiator);
}

static void unloading(Thread *thread) {
    FOR_EACH_CLASS (class)
        if (recording && !class->realm->is_reached && !class_is_array(class))
            EMIT(ClassUnload, now_in(thread), class, class->loader);
    event_classes_forget_dead();
    BUFFER_LOCK_SCOPE();
    constants_forget_dead();
}

static const char *compiler_name(bool is_optimized) { return is_optimized ? "optimiser" : "baseline"; }

static void compiled(Thread *thread, int64_t start, const FinishedCompilation *done) {
    enum { BASELINE_LEVEL = 1, OPTIMIZED_LEVEL = 4 }; // as in TieredStopAtLevel
    EMIT(Compilation, since(thread, start), done->code ? done->code->number : MISSING_NUMBER,
         compiler_name(done->is_optimized), done->method, done->is_optimized ? OPTIMIZED_LEVEL : BASELINE_LEVEL,
         done->has_succeeded, done->is_for_loop, done->code_size, done->inlined_bytes);
}

static void deoptimized(Thread *thread, const Code *code, const Position *position, const char *reason,
                        bool recompiles) {
    const Method *method = from_low(position->method);
    EMIT(Deoptimization, now_in(thread), code->number, compiler_name(true), method,
         method_line_number(method, position->bci), position->bci,
         method->code ? opcode_name(bytecode_opcode(method->code, position->bci)) : NULL, reason,
         recompiles ? "make_not_entrant" : "none");
}

// The heap.

static void collected_explicitly(Thread *thread, int64_t start) {
    if (start) EMIT(SystemGC, since(thread, start), explicit_collections_are_concurrent());
}

static void summarize_heap(int64_t id, int64_t time, const char *when, const Usage *pools) {
    Usage heap = {0};
    for (Pool pool = 0; pool <= POOL_OLD; pool++)
        heap.used += pools[pool].used, heap.committed += pools[pool].committed;
    Occasion occasion = {.start = time, .end = time};
    EMIT(GCHeapSummary, occasion, id, when, (int64_t)heap.committed, (int64_t)heap_maximum(), (int64_t)heap.used);
    EMIT(MetaspaceSummary, occasion, id, when, (int64_t)pools[POOL_METASPACE].committed,
         (int64_t)pools[POOL_METASPACE].used, (int64_t)pools[POOL_CLASS_SPACE].committed,
         (int64_t)pools[POOL_CLASS_SPACE].used);
}

typedef struct PauseTimes {
    uint64_t id;
    int64_t sum, longest;
} PauseTimes;

// Few cycles are under way at once, and each is reported by one thread.
static PauseTimes add_pause(uint64_t id, int64_t duration) {
    static PauseTimes recent[8];
    PauseTimes *times = &recent[id % COUNT_OF(recent)], before = times->id == id ? *times : (PauseTimes){0};
    return *times = (PauseTimes){id, before.sum + duration, MAXIMUM(before.longest, duration)};
}

void occurrences_collected(const CollectionRecord *record, uint64_t number, CollectionPart part, const char *title) {
    Occasion occasion = {.thread = thread_current(), .start = record->start, .end = record->end};
    int64_t id = (int64_t)number, pause = part == WHOLE_CYCLE ? 0 : record->end - record->start;
    PauseTimes times = part == WHOLE_IN_A_PAUSE ? (PauseTimes){number, pause, pause} : add_pause(number, pause);
    if (part != WHOLE_CYCLE) EMIT(GCPhasePause, occasion, id, title);
    if (part == PAUSE_OF_A_CYCLE) return;
    summarize_heap(id, record->start, "Before GC", record->before);
    summarize_heap(id, record->end, "After GC", record->after);
    EMIT(GarbageCollection, occasion, id, statistics.names->beans[record->collector].name, record->cause, times.sum,
         times.longest);
    if (record->collector == COLLECTOR_YOUNG)
        EMIT(YoungGarbageCollection, occasion, id);
    else
        EMIT(OldGarbageCollection, occasion, id);
}

void occurrences_fill_hooks(RecorderHooks *hooks) {
    hooks->initializing_event_class = event_class_initializing;
    hooks->redefining_event_class = event_class_redefining;
    hooks->unloading = unloading;
    hooks->thread_ending = thread_ending;
    hooks->polled = sampler_polled;
    hooks->allocated = sampler_allocated;
    hooks->identify = buffer_identify;
    hooks->starting_thread = starting_thread;
    hooks->thread_started = thread_started;
    hooks->parked = parked;
    hooks->pinned = pinned;
    hooks->entered = entered;
    hooks->waited = waited;
    hooks->class_defined = class_defined;
    hooks->class_loaded = class_loaded;
    hooks->compiled = compiled;
    hooks->deoptimized = deoptimized;
    hooks->collected_explicitly = collected_explicitly;
    hooks->shutting_down = shutting_down;
}
