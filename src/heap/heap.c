#include "heap/heap.h"

#include "base/flags.h"
#include "base/hash_table.h"
#include "base/log.h"
#include "base/memory.h"
#include "heap/allocator.h"
#include "heap/cards.h"
#include "heap/collector.h"
#include "heap/root_set.h"
#include "heap/sizing.h"
#include "os/clock.h"
#include "os/limits.h"
#include "os/os_thread.h"

HeapHooks heap_hooks;
const CollectorPolicy *collector;

static _Atomic int64_t last_whole_trace;

static const struct Choice {
    bool *flag;
    const char *name;
    const CollectorPolicy *policy; // null if there is none
} choices[] = {
    {&flags.UseSerialGC, "Serial", &serial_collector},
    {&flags.UseParallelGC, "Parallel", &parallel_collector},
    {&flags.UseG1GC, "G1", &g1_collector},
    {&flags.UseZGC, "Z", &z_collector},
    {&flags.UseShenandoahGC, "Shenandoah", NULL},
    {&flags.UseEpsilonGC, "Epsilon", NULL},
};

// A machine that is sold with 2 GB has somewhat less.
static const struct Choice *default_choice(void) {
    bool is_server = !FLAG_IS_GIVEN(UseG1GC) && os_processor_count() >= 2 &&
                     (flags.MaxRAM ? flags.MaxRAM : os_available_memory()) >= 1792 * MEGABYTE;
    const struct Choice *choice = choices;
    while (choice->flag != (is_server ? &flags.UseG1GC : &flags.UseSerialGC)) choice++;
    return choice;
}

static const char *choose_collector(void) {
    const struct Choice *chosen = NULL;
    for (const struct Choice *choice = choices; choice < choices + COUNT_OF(choices); choice++) {
        if (!*choice->flag) continue;
        if (chosen) return "Multiple garbage collectors selected";
        chosen = choice;
    }
    if (chosen && !chosen->policy) {
        log_warning("-XX:+Use%sGC is not available; using the %s collector", chosen->name, default_choice()->name);
        *chosen->flag = false;
        chosen = NULL;
    }
    if (!chosen) chosen = default_choice();
    *chosen->flag = true;
    collector = chosen->policy;
    statistics.names = collector->names;
    return NULL;
}

// Beyond eight processors, memory is too slow to keep them all busy.
static void choose_thread_counts(void) {
    if (flags.UseSerialGC) {
        flags.ParallelGCThreads = flags.ConcGCThreads = 0;
        return;
    }
    if (!flags.ParallelGCThreads) {
        int64_t processors = os_processor_count();
        flags.ParallelGCThreads = processors <= 8 ? processors : 8 + (processors - 8) * 5 / 8;
    }
    flags.ParallelGCThreads = MINIMUM(flags.ParallelGCThreads, MOST_WORKERS);
    if (!flags.ConcGCThreads && !flags.UseParallelGC)
        flags.ConcGCThreads = MAXIMUM((flags.ParallelGCThreads + 2) / 4, 1);
    flags.ConcGCThreads = MINIMUM(flags.ConcGCThreads, MOST_WORKERS);
}

static void fill_object_model(void) {
    object_model.narrow_references = flags.UseCompressedOops;
    object_model.reference_shift = (uint8_t)__builtin_ctzll((uint64_t)flags.ObjectAlignmentInBytes);
    object_model.element_shift[KIND_REFERENCE] = flags.UseCompressedOops ? 2 : 3;
#define X(name, number, letter, java_name, shift, slots) object_model.element_shift[KIND_##name] = shift;
    PRIMITIVE_KINDS(X)
#undef X
}

const char *heap_initialize(void) {
    const char *error = choose_collector();
    if (!error) error = sizing_initialize();
    if (error) return error;
    bool is_reserved = regions_initialize(flags.MaxHeapSize);
    if (!is_reserved && flags.UseCompressedOops) { // the host of an embedded VM may occupy the low addresses
        flags.UseCompressedOops = false;
        is_reserved = regions_initialize(flags.MaxHeapSize);
    }
    if (!is_reserved)
        return memory_format(MEMORY_OTHER, "Could not reserve enough space for %zu KB object heap",
                             flags.MaxHeapSize / KILOBYTE);
    roots_initialize();
    cards_initialize();
    fill_object_model();
    choose_thread_counts();
    collector_note_whole_heap_traced();
    LOG(GC, INFO, "Using %s", collector->names->collector);
    collector->initialize();
    LOG(GC_INIT, INFO, "Compressed Oops: %s", flags.UseCompressedOops ? "Enabled (Zero based)" : "Disabled");
    LOG(GC_INIT, INFO, "Heap Region Size: %zuK", REGION_SIZE / KILOBYTE);
    LOG(GC_INIT, INFO, "Heap Initial Capacity: %zuM", flags.InitialHeapSize / MEGABYTE);
    LOG(GC_INIT, INFO, "Heap Max Capacity: %zuM", flags.MaxHeapSize / MEGABYTE);
    return NULL;
}

void heap_pin(Object *object) { regions.table[region_index(object)].pins++; }
void heap_unpin(Object *object) { CHECK(regions.table[region_index(object)].pins-- > 0); }

size_t heap_used(void) { return allocator_bytes_in_use(); }
size_t heap_maximum(void) { return regions.count << REGION_SHIFT; }
bool heap_contains(const void *address) { return (uintptr_t)address - (uintptr_t)regions.base < heap_maximum(); }
size_t heap_committed(void) { return collector->committed(); }

void collector_note_whole_heap_traced(void) { last_whole_trace = os_monotonic_nanoseconds(); }
int64_t heap_milliseconds_since_full_collection(void) {
    return (os_monotonic_nanoseconds() - last_whole_trace) / NANOSECONDS_PER_MILLISECOND;
}

static _Thread_local const char *refusal;

void collector_refuse_for(const char *reason) { refusal = reason; }

const char *heap_take_refusal(void) {
    const char *reason = refusal;
    refusal = NULL;
    return reason;
}

void heap_collect_explicitly(void) {
    if (!flags.DisableExplicitGC) collector->collect(DEMAND_EXPLICIT, "System.gc()");
}

void heap_collect_for_tool(void) { collector->collect(DEMAND_EXPLICIT, "Diagnostic Command"); }

static const char metadata_has_grown[] = "Metadata GC Threshold";

// A budget for the process wants its memory at once.
bool heap_start_marking_for_metadata(void) {
    return collector->start_marking && !flags.MaxProcessMemory && collector->start_marking(metadata_has_grown);
}

void heap_collect_for_metadata(bool clears_soft_references) {
    if (clears_soft_references)
        collector->collect(DEMAND_LAST_RESORT, "Metadata GC Clear Soft References");
    else
        collector->collect(DEMAND_UNLOADING, metadata_has_grown);
}

void heap_make_walkable(const char *cause) { collector->make_walkable(cause); }
void heap_walk(void (*visit)(Object *object, void *context), void *context) { collector->walk(visit, context); }

void heap_for_each_object(void (*visit)(Object *object, void *context), void *context) {
    heap_hooks.stop_world("GC_HeapInspection", NULL, NULL);
    heap_make_walkable("Heap Inspection Initiated GC");
    heap_walk(visit, context);
    heap_hooks.resume_world();
}

void heap_stress(void) {
    static _Atomic uint64_t chances;
    static _Thread_local bool is_stressing; // stopping the world takes a lock, which is itself such a place
    if (is_stressing || ++chances % (uint64_t)flags.StressCollect) return;
    is_stressing = true;
    collector->stress();
    is_stressing = false;
}

// Half the calls do not sleep, so that phases also follow each other closely.
void collector_delay(void) {
    static _Atomic uint64_t calls;
    if (LIKELY(!flags.StressCollectorDelay)) return;
    uint32_t random = hash_combine((uint32_t)flags.StressSeed, ++calls);
    if (random >> 31) return;
    os_thread_sleep(random % flags.StressCollectorDelay * 1000);
}
