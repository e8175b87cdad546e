// The report has two parts. The first is what each part of the VM has asked for, by its own count. The second is what
// the kernel holds in memory, by mapping, and so adds up to the resident size.
#include "diag/native_memory.h"

#include "base/memory.h"
#include "heap/heap.h"
#include "runtime/safepoint.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// X(NAME, what is printed)
#define AREAS(X)                          \
    X(JAVA_HEAP, "Java heap")             \
    X(CODE, "Generated code")             \
    X(METADATA, "Metadata, roots, cards") \
    X(STACKS, "Thread stacks")            \
    X(C_HEAP, "C heap, other mappings")   \
    X(LIBRARIES, "Shared libraries")      \
    X(FILES, "Mapped files")

typedef enum Area {
#define X(name, text) AREA_##name,
    AREAS(X)
#undef X
        AREA_COUNT
} Area;

typedef struct Measurement {
    bool is_taken;
    size_t allocated[MEMORY_CATEGORY_COUNT], mapped[MEMORY_CATEGORY_COUNT];
    size_t foreign; // what is in use in the C heap, and was not allocated by the VM
    size_t unused;  // what the C heap keeps for reuse
    size_t committed;
    size_t areas[AREA_COUNT], resident;
} Measurement;

static Mutex lock;
static Measurement baseline;

// The thread list is locked.
static Area area_of(uintptr_t start, uintptr_t end, const char *access, const char *name) {
    if (*name == '/') return strstr(name, ".so") ? AREA_LIBRARIES : AREA_FILES;
    if (strcmp(name, "[heap]") == 0) return AREA_C_HEAP;
    if (heap_contains((void *)start)) return AREA_JAVA_HEAP;
    if (start <= INT32_MAX) return strchr(access, 'x') ? AREA_CODE : AREA_METADATA;
    FOR_EACH_THREAD (each)
        if ((uintptr_t)each->stack_end - 1 - start < end - start) return AREA_STACKS;
    return strcmp(name, "[stack]") == 0 ? AREA_STACKS : AREA_C_HEAP;
}

static void measure_resident(Thread *thread, Measurement *measurement) {
    SCOPED_TEXT(maps);
    {
        SAFE_REGION(thread);
        text_append_file(&maps, "/proc/self/smaps");
    }
    Area area = AREA_C_HEAP;
    thread_list_lock(thread);
    for (char *rest = maps.bytes, *line; (line = strsep(&rest, "\n"));) {
        uintptr_t start, end;
        char access[5];
        int name = 0;
        if (strncmp(line, "Rss:", 4) == 0)
            measurement->areas[area] += strtoul(line + 4, NULL, 10) * KILOBYTE;
        else if (sscanf(line, "%lx-%lx %4s %*s %*s %*s %n", &start, &end, access, &name) == 3)
            area = area_of(start, end, access, line + name);
    }
    thread_list_unlock();
    for (area = 0; area < AREA_COUNT; area++) measurement->resident += measurement->areas[area];
}

static Measurement measure(Thread *thread) {
    Measurement measurement = {.is_taken = true};
    struct mallinfo2 c_heap = mallinfo2();
    size_t in_use = c_heap.uordblks + c_heap.hblkhd, ours = 0;
    for (MemoryCategory category = 0; category < MEMORY_CATEGORY_COUNT; category++) {
        ours += measurement.allocated[category] = memory_allocated(category);
        measurement.committed += measurement.mapped[category] = memory_mapped(category);
    }
    measurement.foreign = in_use - MINIMUM(ours, in_use);
    measurement.unused = c_heap.fordblks;
    measurement.committed += ours + measurement.foreign + measurement.unused;
    measure_resident(thread, &measurement);
    return measurement;
}

void native_memory_set_baseline(Thread *thread) {
    Measurement measurement = measure(thread);
    mutex_lock(&lock);
    baseline = measurement;
    mutex_unlock(&lock);
}

typedef struct Printer {
    Text *text;
    size_t unit;
    const char *unit_name;
} Printer;

static void print_figure(const Printer *printer, const char *label, size_t now, size_t before, const char *after) {
    size_t unit = printer->unit, shown = (now + unit / 2) / unit, shown_before = (before + unit / 2) / unit;
    text_format(printer->text, "%s=%zu%s", label, shown, printer->unit_name);
    if (shown != shown_before)
        text_format(printer->text, " %+td%s", (ptrdiff_t)(shown - shown_before), printer->unit_name);
    text_append(printer->text, after);
}

static void print_row(const Printer *printer, const char *name, const char *label, size_t now, size_t before) {
    text_format(printer->text, "- %25s (", name);
    print_figure(printer, label, now, before, ")\n");
}

bool native_memory_report(Thread *thread, bool compares, size_t unit, const char *unit_name, Text *text) {
    static const char area_names[][24] = {
#define X(name, title) title,
        AREAS(X)
#undef X
    };
    Measurement now = measure(thread);
    mutex_lock(&lock);
    Measurement before = compares ? baseline : now;
    mutex_unlock(&lock);
    if (!before.is_taken) return false;

    Printer printer = {text, unit, unit_name};
    print_figure(&printer, "Native Memory Tracking:\n\nTotal: committed", now.committed, before.committed, "\n");
    for (MemoryCategory each = 0; each < MEMORY_CATEGORY_COUNT; each++)
        print_row(&printer, memory_category_name(each), "committed", now.allocated[each] + now.mapped[each],
                  before.allocated[each] + before.mapped[each]);
    print_row(&printer, "Native libraries", "committed", now.foreign, before.foreign);
    print_row(&printer, "Free in the C heap", "committed", now.unused, before.unused);
    print_figure(&printer, "\nTotal: resident", now.resident, before.resident, "\n");
    for (Area each = 0; each < AREA_COUNT; each++)
        print_row(&printer, area_names[each], "resident", now.areas[each], before.areas[each]);
    return true;
}
