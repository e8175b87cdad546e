// The index covers the front of the class path. It takes in the next jar once the searches made have cost more than
// listing that jar will, so a program that loads few classes never pays for it. Folders with equal hashes share the
// earlier place, which costs searches and changes no result.
#include "runtime/class_path_index.h"

#include "base/hash_table.h"
#include "base/vector.h"
#include "os/sync.h"
#include "runtime/jar_reader.h"
#include "runtime/known_fields.h"

enum { SEARCHES_FOR_EACH_ENTRY = 2, SEARCHES_FOR_EACH_ELEMENT = 64 };

static Mutex lock;
static int32_t covered;                                         // places
static size_t searches;                                         // that have not yet paid for anything
static HashTable first_places = {.category = MEMORY_RUNTIME};   // by folder: one more than the first jar that has it
static VECTOR(int32_t) unlisted = {.category = MEMORY_RUNTIME}; // covered places that are not jars, ascending

Object *class_path_element(const Loader *loader, int32_t place) {
    const Object *class_path = known_load(*loader->object, OFFSET_BUILTIN_CLASS_LOADER_CLASS_PATH);
    if (!class_path) return NULL;
    const Object *elements =
        known_load(known_load(class_path, OFFSET_URL_CLASS_PATH_LOADERS), OFFSET_ARRAY_LIST_ELEMENTS);
    return place < array_length(elements) ? array_load(elements, (size_t)place) : NULL;
}

static const void *key_of(Utf8 folder) { return (void *)((uintptr_t)hash_bytes(folder.bytes, folder.length) + 1); }

static void enter_folder(Utf8 folder) {
    void **first = hash_table_slot(&first_places, key_of(folder));
    if (!*first) *first = (void *)((uintptr_t)covered + 1);
}

static void extend(const Loader *loader) {
    const Object *element = ++searches >= SEARCHES_FOR_EACH_ELEMENT ? class_path_element(loader, covered) : NULL;
    if (!element) return;
    bool is_jar = object_class(element) == known_classes[KNOWN_JAR_LOADER];
    const Object *jar = is_jar ? known_load(element, OFFSET_JAR_LOADER_JAR) : NULL;
    size_t price = SEARCHES_FOR_EACH_ELEMENT + (jar ? SEARCHES_FOR_EACH_ENTRY * jar_entry_count(jar) : 0);
    if (searches < price) return;
    searches -= price;
    if (!jar || !jar_visit_folders(jar, enter_folder)) VECTOR_PUSH(&unlisted, covered);
    covered++;
}

static int32_t next_unlisted(int32_t place) {
    uint32_t low = 0;
    for (uint32_t high = unlisted.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (unlisted.items[middle] < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low < unlisted.count ? unlisted.items[low] : covered;
}

int32_t class_path_next_place(const Loader *loader, Utf8 folder, int32_t place) {
    if (loader->role != LOADER_APPLICATION) return place;
    mutex_lock(&lock);
    extend(loader);
    if (place < covered) {
        uintptr_t first = (uintptr_t)hash_table_get(&first_places, key_of(folder));
        int32_t other = next_unlisted(place), jar = first ? MAXIMUM((int32_t)first - 1, place) : covered;
        place = MINIMUM(other, jar);
    }
    mutex_unlock(&lock);
    return place;
}
