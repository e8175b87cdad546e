// The format is that of proc_pid_smaps(5). The file has a kilobyte for each mapping, so it is read a line at a time.
#include "diag/resident.h"

#include "base/fault_injection.h"
#include "base/flags.h"
#include "base/vector.h"
#include "heap/heap.h"
#include "os/mapping.h"
#include "runtime/safepoint.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *area_name(Area area) {
    static const char names[][26] = {
#define X(name, text) text,
        AREAS(X)
#undef X
    };
    return names[area];
}

size_t area_limit(Area area) {
    switch (area) {
    case AREA_JAVA_HEAP: return heap_maximum();
    case AREA_CODE: return flags.ReservedCodeCacheSize;
    case AREA_METADATA: return FLAG_IS_GIVEN(MaxMetaspaceSize) ? flags.MaxMetaspaceSize : 0;
    case AREA_DIRECT: return FLAG_IS_GIVEN(MaxDirectMemorySize) ? flags.MaxDirectMemorySize : heap_maximum();
    default: return 0;
    }
}

size_t thread_resident_stack(const Thread *thread) {
    uintptr_t start = align_up((uintptr_t)thread->stack_start, OS_PAGE_SIZE);
    uintptr_t end = align_down((uintptr_t)thread->stack_end, OS_PAGE_SIZE);
    return start < end ? os_resident_size((void *)start, end - start) : 0;
}

typedef VECTOR(uintptr_t) Addresses;

static int highest_first(const void *first, const void *second) {
    uintptr_t a = *(const uintptr_t *)first, b = *(const uintptr_t *)second;
    return (a < b) - (a > b);
}

// Mappings come lowest first, and use `stack_ends` up.
static Area area_of(uintptr_t start, uintptr_t end, const char *access, const char *name, Addresses *stack_ends) {
    while (stack_ends->count && VECTOR_LAST(stack_ends) <= start) stack_ends->count--;
    if (*name == '/') return strstr(name, ".so") ? AREA_LIBRARIES : AREA_FILES;
    if (strncmp(name, "[heap]", 6) == 0) return AREA_NATIVE;
    if (heap_contains((void *)start)) return AREA_JAVA_HEAP;
    if (start <= INT32_MAX) return strchr(access, 'x') ? AREA_CODE : AREA_METADATA;
    bool is_stack = (stack_ends->count && VECTOR_LAST(stack_ends) <= end) || strncmp(name, "[stack]", 7) == 0;
    return is_stack ? AREA_STACKS : AREA_NATIVE;
}

static void read_mappings(Residence *residence, Addresses *stack_ends) {
    FILE *file = FALLIBLE(fopen("/proc/self/smaps", "re"), NULL);
    if (!file) return;
    Area area = AREA_NATIVE;
    for (char line[PATH_MAX + 128]; fgets(line, sizeof line, file);) {
        uintptr_t start, end;
        char access[5];
        int name = 0;
        if (strncmp(line, "Rss:", 4) == 0)
            residence->areas[area] += strtoul(line + 4, NULL, 10) * KILOBYTE;
        else if ((*line < 'A' || *line > 'Z') &&
                 sscanf(line, "%lx-%lx %4s %*s %*s %*s %n", &start, &end, access, &name) == 3)
            area = area_of(start, end, access, line + name, stack_ends);
    }
    fclose(file);
}

static void take_from_c_heap(Residence *residence, Area area, size_t bytes) {
    residence->areas[area] = MINIMUM(align_down(bytes, KILOBYTE), residence->areas[AREA_NATIVE]);
    residence->areas[AREA_NATIVE] -= residence->areas[area];
}

Residence residence_measure(Thread *thread) {
    Addresses stack_ends = {0};
    thread_list_lock(thread);
    FOR_EACH_THREAD (each) VECTOR_PUSH(&stack_ends, (uintptr_t)each->stack_end);
    thread_list_unlock();

    SAFE_REGION(thread);
    Residence residence = {0};
    if (stack_ends.count) qsort(stack_ends.items, stack_ends.count, sizeof(uintptr_t), highest_first);
    read_mappings(&residence, &stack_ends);
    VECTOR_FREE(&stack_ends);

    size_t own = 0;
    for (MemoryCategory each = 0; each < MEMORY_CATEGORY_COUNT; each++)
        if (each != MEMORY_UNSAFE && each != MEMORY_CLASS_FILES) own += memory_allocated(each);
    take_from_c_heap(&residence, AREA_CLASS_FILES, memory_allocated(MEMORY_CLASS_FILES));
    take_from_c_heap(&residence, AREA_VM, own + memory_mapped(MEMORY_SYMBOLS));
    take_from_c_heap(&residence, AREA_DIRECT, memory_allocated(MEMORY_UNSAFE));
    for (Area each = 0; each < AREA_COUNT; each++) residence.total += residence.areas[each];
    return residence;
}
