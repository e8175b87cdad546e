// Each collection with a map of the regions before and after it. Nothing reaches a safepoint under the lock.
//
// A concurrent cycle's maps are read while regions change, so a few of their cells may be a moment out of date.
#include "heap/heap.h"
#include "heap/pause.h"
#include "heap/regions.h"
#include "observatory/history.h"
#include "observatory/json.h"
#include "observatory/series.h"
#include "runtime/safepoint.h"

#include <inttypes.h>

enum { MOST_CELLS = 512, MOST_OF_A_SORT = 256, DEEPEST_NESTING = 4, FULL_CELL = 9 };

// X(NAME, the letter of a cell). The collectors that have no survivor pool have no such cells.
#define SPACES(X) X(FREE, 'f') X(SPARE, 'r') X(EDEN, 'e') X(SURVIVOR, 's') X(OLD, 'o') X(HUMONGOUS, 'h')

typedef enum Space {
#define X(name, letter) SPACE_##name,
    SPACES(X)
#undef X
        SPACE_COUNT
} Space;

// Collections of one title. Each sort is thinned by itself, so that the common ones do not crowd out the rare.
typedef struct Sort {
    char *title;
    bool is_pause;
    int64_t nanoseconds, longest;
    Series series;
} Sort;

typedef struct Begun {
    uint64_t id;
    Text members; // empty if the entry is free
    bool has_survival;
} Begun;

static Mutex lock;
static VECTOR(Sort) sorts;
static Begun begun[DEEPEST_NESTING];
static VECTOR(bool) was_young; // by region, at the end of the last pause

static Space space_of(size_t index) {
    const Region *region = &regions.table[index];
    if (region_state(index) == REGION_FREE) return region->resident ? SPACE_SPARE : SPACE_FREE;
    if (region->span) return SPACE_HUMONGOUS;
    if (!is_young((Object *)region_start(index))) return SPACE_OLD;
    return index < was_young.count && was_young.items[index] ? SPACE_SURVIVOR : SPACE_EDEN;
}

// A cell stands for `group` regions. It is the letter of their commonest space in use, and a digit for how full they
// are.
static void append_cell(Text *json, size_t first, size_t group) {
    static const char letters[] = {
#define X(name, letter) letter,
        SPACES(X)
#undef X
    };
    size_t counts[SPACE_COUNT] = {0}, used = 0;
    for (size_t index = first; index < MINIMUM(first + group, regions.extent); index++) {
        Space space = space_of(index);
        counts[space]++;
        if (space >= SPACE_EDEN) used += regions.table[index].used;
    }
    Space commonest = counts[SPACE_SPARE] ? SPACE_SPARE : SPACE_FREE;
    for (Space space = SPACE_EDEN; space < SPACE_COUNT; space++)
        if (counts[space] > (commonest < SPACE_EDEN ? 0 : counts[commonest])) commonest = space;
    size_t room = group * REGION_SIZE;
    text_append_char(json, letters[commonest]);
    text_append_char(json, (char)('0' + (MINIMUM(used, room) * FULL_CELL + room - 1) / room));
}

static void append_map(Text *json, const char *key) {
    size_t extent = regions.extent, group = 1;
    while (extent > group * MOST_CELLS) group *= 2;
    json_put(json, "\"%s\":{\"group\":%zu,\"cells\":\"", key, group);
    for (size_t first = 0; first < extent; first += group) append_cell(json, first, group);
    text_append(json, "\"}");
}

static void append_pools(Text *json, const char *key, const Usage *usages) {
    json_put(json, "\"%s\":[%zu,%zu,%zu]", key, usages[POOL_EDEN].used, usages[POOL_SURVIVOR].used,
             usages[POOL_OLD].used);
}

static void append_record(Text *json, const CollectionRecord *record, const char *title) {
    json_put(json, "\"title\":");
    json_string(json, title);
    json_put(json, "\"cause\":");
    json_string(json, record->cause);
    json_put(json, "\"start\":");
    json_time(json, record->start);
    json_put(json, "\"end\":");
    json_time(json, record->end);
    append_pools(json, "before", record->before);
    append_pools(json, "after", record->after);
}

static Begun *find_begun(uint64_t id) {
    for (Begun *each = begun; each < begun + DEEPEST_NESTING; each++)
        if (each->members.length && each->id == id) return each;
    return NULL;
}

static void began(uint64_t id) {
    mutex_lock(&lock);
    for (Begun *each = begun; each < begun + DEEPEST_NESTING; each++) {
        if (each->members.length) continue;
        each->id = id;
        each->has_survival = false;
        append_map(&each->members, "mapBefore");
        break;
    }
    mutex_unlock(&lock);
}

// A major cycle has several young collections, and shows its first.
static void copied(uint64_t id, Survival survival) {
    mutex_lock(&lock);
    Begun *own = find_begun(id);
    if (own && !own->has_survival) {
        own->has_survival = true;
        json_put(&own->members, "\"promoted\":%zu,\"ages\":[", survival.promoted);
        for (unsigned age = 0; age < survival.age_count; age++)
            json_put(&own->members, "%zu", survival.bytes_by_age[age]);
        text_append_char(&own->members, ']');
    }
    mutex_unlock(&lock);
}

static Sort *sort_of(const char *title, bool is_pause) {
    VECTOR_FOR_EACH (sort, &sorts)
        if (strcmp(sort->title, title) == 0) return sort;
    VECTOR_PUSH(&sorts, (Sort){memory_duplicate_string(MEMORY_OTHER, title), .is_pause = is_pause});
    return &VECTOR_LAST(&sorts);
}

static void remember_survivors(void) {
    if (!statistics_pool_name(POOL_SURVIVOR)) return;
    VECTOR_RESIZE(&was_young, regions.extent);
    for (size_t index = 0; index < was_young.count; index++)
        was_young.items[index] = is_young((Object *)region_start(index));
}

static const char *bean_name(const CollectionRecord *record) { return statistics.names->beans[record->collector].name; }

static void ended(const CollectionRecord *record, uint64_t id, CollectionPart part, const char *title) {
    mutex_lock(&lock);
    Sort *sort = sort_of(title ? title : bean_name(record), part != WHOLE_CYCLE);
    sort->nanoseconds += record->end - record->start;
    sort->longest = MAXIMUM(sort->longest, record->end - record->start);
    bool is_kept = series_admit(&sort->series, MOST_OF_A_SORT);
    Begun *own = part == PAUSE_OF_A_CYCLE ? NULL : find_begun(id);
    if (part == WHOLE_IN_A_PAUSE) remember_survivors();
    if (own && is_kept) {
        SCOPED_TEXT(event);
        json_put(&event, "{\"id\":%" PRIu64 ",\"isPause\":%d,%s", id, sort->is_pause, own->members.bytes);
        append_record(&event, record, sort->title);
        append_map(&event, "mapAfter");
        text_append_char(&event, '}');
        series_add(&sort->series, &event);
    }
    if (own) text_truncate(&own->members, 0);
    mutex_unlock(&lock);
}

void collections_start(void) {
    static const CollectionObserver observer = {began, copied, ended};
    collection_observer = &observer;
}

static void append_recent(Text *json) {
    uint64_t count = statistics.collections;
    for (uint64_t index = count - MINIMUM(count, RECENT_COLLECTIONS); index < count; index++) {
        const CollectionRecord *record = &statistics.recent[index % RECENT_COLLECTIONS];
        json_put(json, "{");
        append_record(json, record, bean_name(record));
        text_append_char(json, '}');
    }
}

static void append_sorts(Text *json) {
    json_put(json, "\"sorts\":[");
    VECTOR_FOR_EACH (sort, &sorts) {
        json_put(json, "{\"title\":");
        json_string(json, sort->title);
        json_put(json, "\"isPause\":%d,\"count\":%" PRIu64 ",\"total\":%" PRId64 ",\"longest\":%" PRId64 "}",
                 sort->is_pause, sort->series.count, sort->nanoseconds / 1000, sort->longest / 1000);
    }
    text_append_char(json, ']');
}

void collections_append(Thread *thread, Text *json) {
    json_put(json, "\"heap\":{\"regionSize\":%d,\"maximum\":%zu,\"collector\":", REGION_SIZE, heap_maximum());
    json_string(json, statistics.names->collector);
    json_put(json, "\"hasSurvivors\":%d", statistics_pool_name(POOL_SURVIVOR) != NULL);
    world_stop(thread, "Observe");
    Usage usages[POOL_OLD + 1];
    for (Pool pool = 0; pool <= POOL_OLD; pool++) usages[pool] = statistics_measure(pool);
    append_pools(json, "now", usages);
    mutex_lock(&lock);
    append_map(json, "map");
    append_sorts(json);
    json_put(json, "\"collections\":[");
    VECTOR_FOR_EACH (sort, &sorts) series_append(&sort->series, json);
    if (!collection_observer) append_recent(json);
    mutex_unlock(&lock);
    world_resume(thread);
    text_append(json, "]}");
}
