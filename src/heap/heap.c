#include "heap/heap.h"

#include "base/flags.h"
#include "base/log.h"
#include "base/memory.h"
#include "heap/allocator.h"
#include "heap/barrier.h"
#include "heap/cards.h"
#include "heap/serial.h"
#include "heap/sizing.h"

HeapHooks heap_hooks;

static const char *choose_collector(void) {
    const struct {
        bool *flag;
        const char *name;
    } others[] = {{&flags.UseParallelGC, "Parallel"},
                  {&flags.UseG1GC, "G1"},
                  {&flags.UseZGC, "Z"},
                  {&flags.UseShenandoahGC, "Shenandoah"},
                  {&flags.UseEpsilonGC, "Epsilon"}};
    bool is_chosen = FLAG_IS_GIVEN(UseSerialGC) && flags.UseSerialGC;
    const char *other = NULL;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (!*others[i].flag) continue;
        if (is_chosen) return "Multiple garbage collectors selected";
        is_chosen = true;
        other = others[i].name;
        *others[i].flag = false;
    }
    if (other) log_warning("-XX:+Use%sGC is not available; using the serial collector", other);
    flags.UseSerialGC = true;
    return NULL;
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
    cards_initialize();
    fill_object_model();
    serial_initialize();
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
