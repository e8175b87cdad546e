// The cache is cut into granules, and a table gives the Code of each. Only instructions and their constants lie in it:
// a store near running code would stall the processor, so a Code and its data are in the C heap.
#include "code/code.h"

#include "base/fault_injection.h"
#include "base/flags.h"
#include "base/log.h"
#include "base/statistics.h"
#include "base/symbol.h"
#include "base/vector.h"
#include "heap/root_set.h"
#include "model/names.h"
#include "os/clock.h"
#include "os/mapping.h"
#include "os/sync.h"

#include <string.h>

enum {
    GRANULE_SIZE = 64,
    MINIMUM_CACHE_SIZE = 512 * 1024, // the interpreter and the stubs must fit
    POPULATED_STEP = 64 * 1024,      // pages are faulted in together
};

#define SHRINKING_STEP (32 * MEGABYTE)

typedef struct FreeRange {
    size_t offset;
    size_t size;
} FreeRange;

static struct {
    uint8_t *start;
    size_t size;
    Code **owners; // by granule
    int64_t start_time;

    Mutex lock;
    size_t top;
    size_t populated;
    size_t used;
    _Atomic bool is_full;
    VECTOR(FreeRange) free_ranges; // below `top`, by offset; no two touch
    _Atomic uint32_t compilations;
} cache = {.free_ranges = {.category = MEMORY_CODE}};

CodeObserver code_observer;

static Usage measure_cache(void) { return (Usage){cache.used, cache.populated, cache.size}; }

// It comes last in the low 2 GB, and takes less than was asked if the others have left no more.
void code_initialize(void) {
    statistics.measure[POOL_CODE] = measure_cache;
    size_t size = align_up(MAXIMUM(flags.ReservedCodeCacheSize, (size_t)MINIMUM_CACHE_SIZE), POPULATED_STEP);
    while (!(cache.start = os_reserve_low(size, ACCESS_READ_WRITE_EXECUTE)) && size >= 2 * SHRINKING_STEP)
        flags.ReservedCodeCacheSize = size -= SHRINKING_STEP;
    cache.owners = os_reserve(size / GRANULE_SIZE * sizeof(Code *), OS_PAGE_SIZE, ACCESS_READ_WRITE);
    if (!cache.start || !cache.owners) memory_exhausted(MEMORY_CODE, size);
    cache.size = size;
    cache.start_time = os_monotonic_nanoseconds();
}

uint32_t code_compilation_count(void) { return cache.compilations; }
size_t code_cache_used(void) { return cache.used; }

bool code_cache_is_full(void) { return cache.is_full; }

static uint8_t *take_range(size_t size) {
    VECTOR_FOR_EACH (range, &cache.free_ranges) {
        if (range->size < size) continue;
        uint8_t *start = cache.start + range->offset;
        range->offset += size;
        range->size -= size;
        if (range->size == 0) VECTOR_REMOVE(&cache.free_ranges, range - cache.free_ranges.items);
        return start;
    }
    if (size > cache.size - cache.top) return NULL;
    cache.top += size;
    if (cache.top > cache.populated) {
        size_t step = align_up(cache.top - cache.populated, POPULATED_STEP);
        os_populate(cache.start + cache.populated, step);
        memory_account(MEMORY_CODE, (ptrdiff_t)(step + step / GRANULE_SIZE * sizeof(Code *)));
        cache.populated += step;
    }
    return cache.start + cache.top - size;
}

static void join_with_next(size_t index) {
    FreeRange *range = &cache.free_ranges.items[index];
    if (index + 1 == cache.free_ranges.count || range->offset + range->size != range[1].offset) return;
    range->size += range[1].size;
    VECTOR_REMOVE(&cache.free_ranges, index + 1);
}

static void give_range(size_t offset, size_t size) {
    size_t index = 0;
    while (index < cache.free_ranges.count && cache.free_ranges.items[index].offset < offset) index++;
    VECTOR_INSERT(&cache.free_ranges, index, (FreeRange){offset, size});
    join_with_next(index);
    if (index > 0) join_with_next(index - 1);
}

void code_discard_free_pages(void) {
    mutex_lock(&cache.lock);
    VECTOR_FOR_EACH (range, &cache.free_ranges) {
        size_t first = align_up(range->offset, OS_PAGE_SIZE),
               end = align_down(range->offset + range->size, OS_PAGE_SIZE);
        if (first < end) os_discard(cache.start + first, end - first);
    }
    mutex_unlock(&cache.lock);
}

static void set_owner(const Code *code, Code *owner) {
    Code **first = cache.owners + (code->start - cache.start) / GRANULE_SIZE;
    for (size_t granule = 0; granule * GRANULE_SIZE < code->size; granule++) first[granule] = owner;
}

static void relocate(uint8_t *start, Relocation relocation) {
    uint8_t *field = start + relocation.offset;
    uint32_t value;
    memcpy(&value, field, sizeof value);
    if (relocation.kind == RELOCATION_STUB)
        value -= to_low(field + sizeof value);
    else if (relocation.kind == RELOCATION_INTERNAL)
        value += to_low(start);
    memcpy(field, &value, sizeof value);
}

Code *code_allocate(CodeKind kind, const uint8_t *instructions, size_t size, const Relocation *relocations,
                    size_t relocation_count, size_t data_size, void **data) {
    // One spare byte keeps the return address of a final call inside the code.
    size_t whole_size = align_up(size + 1, GRANULE_SIZE);
    mutex_lock(&cache.lock);
    uint8_t *start = fault_strikes(FAULT_CODE) ? NULL : take_range(whole_size);
    if (start) cache.used += whole_size;
    if (!start) cache.is_full = true;
    mutex_unlock(&cache.lock);
    if (!start) return NULL;

    memcpy(start, instructions, size);
    for (size_t index = 0; index < relocation_count; index++) relocate(start, relocations[index]);
    Code *code = memory_allocate_zeroed(MEMORY_CODE, sizeof(Code) + data_size);
    code->start = start;
    code->size = (uint32_t)size + 1;
    code->kind = kind;
    code->entry_bci = NORMAL_ENTRY;
    if (data) *data = code + 1;
    set_owner(code, code);
    return code;
}

void code_print_event(const Code *code, const char *remark) {
    if (!flags.PrintCompilation) return;
    SCOPED_TEXT(place);
    if (code->entry_bci != NORMAL_ENTRY) text_format(&place, " @ %d", code->entry_bci);
    const Method *method = code->method;
    log_print("%7lld %4u %c      %d       %s::%s%s (%u bytes)%s%s\n",
              (long long)((os_monotonic_nanoseconds() - cache.start_time) / NANOSECONDS_PER_MILLISECOND), code->number,
              code->entry_bci == NORMAL_ENTRY ? ' ' : '%', code->kind == CODE_OPTIMIZED ? 4 : 3,
              class_external_name(method->holder), method->name->text, text_string(&place), method->code_length,
              *remark ? "   " : "", remark);
}

void code_publish(Code *code) {
    if (code->kind == CODE_BASELINE || code->kind == CODE_OPTIMIZED) {
        code->number = ++cache.compilations;
        code_print_event(code, "");
    }
    if (code_observer.published) code_observer.published(code);
}

Code *code_find(const void *pc) {
    size_t offset = (uintptr_t)pc - (uintptr_t)cache.start;
    return offset < cache.size ? cache.owners[offset / GRANULE_SIZE] : NULL;
}

void code_for_each(void (*visit)(Code *code, void *context), void *context) {
    for (size_t granule = 0; granule < cache.top / GRANULE_SIZE;) {
        Code *code = cache.owners[granule];
        // Code that is being published may be met in its middle.
        granule = code ? align_up((size_t)(code->start - cache.start) + code->size, GRANULE_SIZE) / GRANULE_SIZE
                       : granule + 1;
        if (code) visit(code, context);
    }
}

_Atomic uint64_t code_freeings;

void code_free(Code *code) {
    code_freeings++;
    if (code_observer.freed) code_observer.freed(code);
    set_owner(code, NULL);
    if (code->keeper) root_free(code->keeper);
    size_t size = align_up(code->size, GRANULE_SIZE);
    mutex_lock(&cache.lock);
    give_range((size_t)(code->start - cache.start), size);
    cache.used -= size;
    cache.is_full = false;
    mutex_unlock(&cache.lock);
    memory_free(MEMORY_CODE, code);
}
