// The report has two parts. The first is what each part of the VM has asked for, by its own count. The second is what
// the kernel holds in memory, by mapping, and so adds up to the resident size.
#include "diag/native_memory.h"

#include "base/memory.h"
#include "diag/resident.h"
#include "os/sync.h"

#include <malloc.h>

typedef struct Measurement {
    bool is_taken;
    size_t allocated[MEMORY_CATEGORY_COUNT], mapped[MEMORY_CATEGORY_COUNT];
    size_t foreign; // what is in use in the C heap, and was not allocated by the VM
    size_t unused;  // what the C heap keeps for reuse
    size_t committed;
    Residence resident;
} Measurement;

static Mutex lock;
static Measurement baseline;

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
    measurement.resident = residence_measure(thread);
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
    print_figure(&printer, "\nTotal: resident", now.resident.total, before.resident.total, "\n");
    for (Area each = 0; each < AREA_COUNT; each++)
        print_row(&printer, area_name(each), "resident", now.resident.areas[each], before.resident.areas[each]);
    return true;
}
