// A thread measures the process, often at first and then ever more seldom, since the chart has only so many columns.
// Nothing reaches a safepoint under the lock.
#include "base/flags.h"
#include "base/log.h"
#include "base/vector.h"
#include "diag/resident.h"
#include "heap/heap.h"
#include "observatory/history.h"
#include "observatory/json.h"
#include "runtime/budget.h"
#include "runtime/java_thread.h"
#include "runtime/safepoint.h"

#include <inttypes.h>

enum {
    COLUMNS = 200,
    MOST_SAMPLES = 3 * COLUMNS,
    MOST_THREADS = 512,
    SHORTEST_REST_MILLISECONDS = 4,
    REST_FOR_WORK = 400, // after its start, the thread works for at most one part in so many
};

typedef struct Sample {
    int64_t time;
    Residence residence;
} Sample;

typedef struct ThreadRow {
    int os_id;
    bool is_java, has_ended;
    Text name;
    size_t reserved, most_resident;
    uint64_t allocated;
} ThreadRow;

static Mutex lock;
static VECTOR(Sample) samples;
static VECTOR(ThreadRow) rows;
static bool lacks_threads;

// In a full table, the ended thread that allocated least makes room.
static ThreadRow *row_of(const Thread *thread) {
    ThreadRow *least = NULL;
    VECTOR_FOR_EACH (row, &rows) {
        if (row->os_id == thread->os_id) return row;
        if (row->has_ended && (!least || row->allocated < least->allocated)) least = row;
    }
    if (rows.count == MOST_THREADS) {
        lacks_threads = true;
        if (!least) return NULL;
        text_free(&least->name);
        *least = VECTOR_POP(&rows);
    }
    VECTOR_PUSH(&rows, (ThreadRow){.os_id = thread->os_id});
    return &VECTOR_LAST(&rows);
}

// The launcher attaches the main thread again to end the VM, which does not make it another.
static void note_thread(const Thread *thread, bool ends) {
    ThreadRow *row = thread->os_id ? row_of(thread) : NULL;
    if (!row || row->has_ended) return;
    text_truncate(&row->name, 0);
    java_thread_append_name(&row->name, thread);
    row->is_java = thread->carrier_thread;
    row->has_ended = ends;
    row->reserved = (size_t)(thread->stack_end - thread->stack_start);
    size_t resident = thread_resident_stack(thread);
    row->most_resident = MAXIMUM(row->most_resident, resident);
    row->allocated = heap_allocated_by(&thread->mutator);
}

void process_note_ending(Thread *thread) {
    mutex_lock(&lock);
    note_thread(thread, true);
    mutex_unlock(&lock);
}

// Leaves the largest sample of each column, so that no peak is lost.
static void thin_samples(void) {
    int64_t start = samples.items[0].time, width = (VECTOR_LAST(&samples).time - start) / COLUMNS + 1;
    uint32_t count = 1;
    for (const Sample *sample = samples.items + 1; sample < samples.items + samples.count; sample++) {
        Sample *kept = &samples.items[count - 1];
        if (count == 1 || (kept->time - start) / width != (sample->time - start) / width)
            samples.items[count++] = *sample;
        else if (sample->residence.total >= kept->residence.total)
            *kept = *sample;
    }
    samples.count = count;
}

static void take_sample(Thread *thread) {
    Residence residence = residence_measure(thread);
    thread_list_lock(thread);
    mutex_lock(&lock);
    if (samples.count == MOST_SAMPLES) thin_samples();
    VECTOR_PUSH(&samples, (Sample){os_monotonic_nanoseconds(), residence});
    FOR_EACH_THREAD (each) note_thread(each, false);
    mutex_unlock(&lock);
    thread_list_unlock();
}

static void keep_sampling(Thread *thread, UNUSED void *argument) {
    for (_Atomic uint32_t never = 0;;) {
        int64_t start = os_thread_cpu_nanoseconds();
        take_sample(thread);
        int64_t work = os_thread_cpu_nanoseconds() - start, now = os_monotonic_nanoseconds();
        int64_t age = now - log_start_time(), affordable = MINIMUM(age / 4, work * REST_FOR_WORK);
        int64_t useful = MAXIMUM(age / MOST_SAMPLES, SHORTEST_REST_MILLISECONDS * NANOSECONDS_PER_MILLISECOND);
        SAFE_REGION(thread);
        futex_wait(&never, 0, now + MAXIMUM(affordable, useful));
    }
}

void process_start_sampling(Thread *thread) {
    take_sample(thread);
    if (!thread_start_internal("Observatory", 0, keep_sampling, NULL))
        log_warning(
            "The observatory could not start its thread, so it measures the process only at the start and the end");
}

static void append_samples(Text *json) {
    json_put(json, "\"samples\":[");
    VECTOR_FOR_EACH (sample, &samples) {
        json_put(json, "[");
        json_time(json, sample->time);
        for (Area area = 0; area < AREA_COUNT; area++) json_put(json, "%zu", sample->residence.areas[area]);
        text_append_char(json, ']');
    }
    text_append_char(json, ']');
}

static void append_threads(Text *json) {
    json_put(json, "\"lacksThreads\":%d,\"threads\":[", lacks_threads);
    VECTOR_FOR_EACH (row, &rows) {
        json_put(json, "{\"name\":");
        json_string(json, text_string(&row->name));
        json_put(json, "\"isJava\":%d,\"hasEnded\":%d,\"reserved\":%zu,\"resident\":%zu,\"allocated\":%" PRIu64 "}",
                 row->is_java, row->has_ended, row->reserved, row->most_resident, row->allocated);
    }
    text_append_char(json, ']');
}

// Without a history, nothing tells which of an earlier page's threads have ended.
static void forget_threads(void) {
    mutex_lock(&lock);
    while (rows.count) text_free(&rows.items[--rows.count].name);
    lacks_threads = false;
    mutex_unlock(&lock);
}

void process_append(Thread *thread, Text *json) {
    static const char keys[][12] = {
#define X(name, text) #name,
        AREAS(X)
#undef X
    };
    if (!flags.Observe) forget_threads();
    take_sample(thread);
    json_put(json, "\"process\":{\"budget\":%zu,\"areas\":[", budget_limits().resident ?: budget_limits().group);
    for (Area area = 0; area < AREA_COUNT; area++)
        json_put(json, "{\"key\":\"%s\",\"name\":\"%s\",\"limit\":%zu}", keys[area], area_name(area), area_limit(area));
    text_append_char(json, ']');
    mutex_lock(&lock);
    append_samples(json);
    append_threads(json);
    mutex_unlock(&lock);
    text_append_char(json, '}');
}
