#include "diag/reports.h"

#include "base/hash_table.h"
#include "base/vector.h"
#include "code/code.h"
#include "heap/heap.h"
#include "model/loader.h"
#include "model/names.h"
#include "runtime/safepoint.h"

#include <stdlib.h>

// Counts and sizes, by class or by loader.

typedef struct Tally {
    const void *subject;
    size_t count, bytes;
} Tally;

typedef struct Tallies {
    HashTable positions; // from a subject to its index and one
    VECTOR(Tally) rows;
    Tally total;
} Tallies;

static void tally(Tallies *tallies, const void *subject, size_t count, size_t bytes) {
    void **position = hash_table_slot(&tallies->positions, subject);
    if (!*position) {
        VECTOR_PUSH(&tallies->rows, (Tally){.subject = subject});
        *position = (void *)(uintptr_t)tallies->rows.count;
    }
    Tally *row = &tallies->rows.items[(uintptr_t)*position - 1];
    row->count += count, row->bytes += bytes;
    tallies->total.count += count, tallies->total.bytes += bytes;
}

static int largest_first(const void *first, const void *second) {
    size_t a = ((const Tally *)first)->bytes, b = ((const Tally *)second)->bytes;
    return (a < b) - (a > b);
}

static void finish_tallies(Tallies *tallies) {
    hash_table_free(&tallies->positions);
    qsort(tallies->rows.items, tallies->rows.count, sizeof(Tally), largest_first);
}

static void tally_object(Object *object, void *tallies) {
    tally(tallies, object_class(object), 1, object_size(object));
}

void report_class_histogram(Thread *thread, Text *text) {
    Tallies tallies = {0};
    text_append(text, " num     #instances         #bytes  class name (module)\n"
                      "-------------------------------------------------------\n");
    world_stop(thread, "GC_HeapInspection");
    heap_for_each_object(tally_object, &tallies);
    finish_tallies(&tallies);
    VECTOR_FOR_EACH (row, &tallies.rows) {
        const Module *module = class_module(row->subject);
        text_format(text, "%4td: %13zu  %13zu  %s", row - tallies.rows.items + 1, row->count, row->bytes,
                    class_external_name(row->subject));
        if (module->name)
            text_format(text, " (%s%s%s)", module->name->text, module->version ? "@" : "",
                        module->version ? module->version->text : "");
        text_append_char(text, '\n');
    }
    world_resume(thread);
    text_format(text, "Total %13zu  %13zu\n", tallies.total.count, tallies.total.bytes);
    VECTOR_FREE(&tallies.rows);
}

// The world is stopped.
static Tallies tally_loaders(void) {
    Tallies tallies = {0};
    for (const Realm *realm = first_realm; realm; realm = realm->next) tally(&tallies, realm->loader, 0, realm->size);
    FOR_EACH_CLASS (class) tally(&tallies, class->loader, 1, 0);
    finish_tallies(&tallies);
    return tallies;
}

void report_class_loaders(Thread *thread, Text *text) {
    text_format(text, "%-18s  %-18s  %7s  %10s  %s\n", "ClassLoader", "Parent", "Classes", "ChunkSz", "Type");
    world_stop(thread, "ClassLoaderStatsOperation");
    Tallies tallies = tally_loaders();
    VECTOR_FOR_EACH (row, &tallies.rows) {
        const Loader *loader = row->subject;
        const Object *object = handle_get(loader->object);
        text_format(text, "0x%016lx  0x%016lx  %7zu  %10zu  %s\n", (uintptr_t)object,
                    (uintptr_t)(loader->parent ? handle_get(loader->parent->object) : NULL), row->count, row->bytes,
                    object ? class_external_name(object_class(object)) : "<boot class loader>");
    }
    world_resume(thread);
    text_format(text, "Total = %-30u  %7zu  %10zu\n", tallies.rows.count, tallies.total.count, tallies.total.bytes);
    VECTOR_FREE(&tallies.rows);
}

// Pools.

static void append_usage(Text *text, const char *name, Usage usage) {
    text_format(text, "%-24s used %zuK, committed %zuK", name, usage.used / KILOBYTE, usage.committed / KILOBYTE);
    if (usage.maximum) text_format(text, ", limit %zuK", usage.maximum / KILOBYTE);
    text_append_char(text, '\n');
}

static void append_pools(Text *text, Pool first, Pool last) {
    for (Pool pool = first; pool <= last; pool++) {
        if (!statistics_pool_name(pool)) continue;
        SCOPED_TEXT(name);
        text_format(&name, " %s", statistics_pool_name(pool));
        append_usage(text, name.bytes, statistics_measure(pool));
    }
}

void report_heap(UNUSED Thread *thread, Text *text) {
    append_usage(text, statistics.names->heap, (Usage){heap_used(), heap_committed(), heap_maximum()});
    append_pools(text, POOL_EDEN, POOL_OLD);
}

void report_metaspace(Thread *thread, Text *text) {
    world_stop(thread, "PrintMetadata");
    Tallies tallies = tally_loaders();
    world_resume(thread);
    text_format(text, "Total Usage - %u loaders, %zu classes:\n", tallies.rows.count, tallies.total.count);
    append_pools(text, POOL_METASPACE, POOL_CLASS_SPACE);
    text_format(text, "Of loaders and hidden classes that can be unloaded: %zuK\nClasses unloaded so far: %lu\n",
                metaspace_mortal_size() / KILOBYTE, (unsigned long)statistics.classes_unloaded);
    VECTOR_FREE(&tallies.rows);
}

static void tally_code(Code *code, void *context) {
    Tally *row = (Tally *)context + (code->kind == CODE_OPTIMIZED ? 2 : code->kind == CODE_BASELINE);
    row->count++;
    row->bytes += code->size;
}

void report_code_cache(Thread *thread, Text *text) {
    Tally kinds[] = {{.subject = "stubs and interpreter"}, {.subject = "baseline"}, {.subject = "optimised"}};
    world_stop(thread, "PrintCodeCache");
    code_for_each(tally_code, kinds);
    Usage usage = statistics_measure(POOL_CODE);
    world_resume(thread);
    text_format(text, "CodeCache: size=%zuKb used=%zuKb max_used=%zuKb free=%zuKb\n", usage.maximum / KILOBYTE,
                usage.used / KILOBYTE, statistics.peak[POOL_CODE].used / KILOBYTE,
                (usage.maximum - usage.used) / KILOBYTE);
    for (const Tally *row = kinds; row < kinds + COUNT_OF(kinds); row++)
        text_format(text, " %s: count=%zu size=%zuKb\n", (const char *)row->subject, row->count, row->bytes / KILOBYTE);
}
