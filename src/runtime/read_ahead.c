// An application without a list of its own uses that of the classes which every training run has loaded.
#include "runtime/read_ahead.h"

#include "base/flags.h"
#include "base/vector.h"
#include "model/loader.h"
#include "os/limits.h"
#include "os/os_thread.h"
#include "os/sync.h"
#include "store/store.h"

enum { READER_STACK_SIZE = 256 * KILOBYTE, LONGEST_LIST = 1 << 16, CHANGE_WORTH_SAVING = 16 };

// What has become of a bundled class, unless its Draft is waiting.
enum { UNCLAIMED, CLAIMED };

static const Digest COMMON_LIST = {0};

static Digest own_list;
static Record list;                // of keys
static _Atomic LowPointer *claims; // by BundledClass.number; null if nothing is read ahead

static Mutex lock;
static VECTOR(BundledClass) loaded = {.category = MEMORY_WARM_CACHE};
static _Atomic uint32_t prepared_count, taken_count;

static void prepare(Digest key) {
    BundledClass class = bundle_find(key);
    if (!class.file || !atomic_compare_exchange_strong(&claims[class.number], &(LowPointer){UNCLAIMED}, CLAIMED))
        return;
    Draft *draft = METASPACE_NEW(boot_loader->realm, Draft);
    *draft = draft_make(boot_loader->realm, class.file, class.reading.draft_flags);
    claims[class.number] = to_low(draft);
    prepared_count++;
}

static size_t length_of(Record record) { return record.size / sizeof(Digest); }

static void *run_reader(UNUSED void *argument) {
    os_thread_set_name("Class Reader");
    for (size_t index = 0; index < length_of(list); index++) prepare(((const Digest *)list.bytes)[index]);
    return NULL;
}

void read_ahead_start(const char *application) {
    bundles_open(application);
    own_list = digest_add_string(COMMON_LIST, application);
    list = store_find(RECORD_CLASS_LIST, own_list);
    if (!list.bytes) list = store_find(RECORD_CLASS_LIST, COMMON_LIST);
    if (!list.size || os_processor_count() == 1 || FLAG_IS_GIVEN(MaxMetaspaceSize)) return;
    claims = MEMORY_NEW_ARRAY(MEMORY_WARM_CACHE, _Atomic LowPointer, bundled_class_count() + 1);
    os_thread_start(run_reader, NULL, READER_STACK_SIZE);
    store_count(RECORD_CLASS_LIST, true);
}

const Draft *read_ahead_take(BundledClass class) {
    LowPointer draft = claims ? atomic_exchange(&claims[class.number], CLAIMED) : UNCLAIMED;
    if (draft <= CLAIMED) return NULL;
    taken_count++;
    return from_low(draft);
}

void read_ahead_note(BundledClass class) {
    if (!store_is_writable()) return;
    mutex_lock(&lock);
    if (loaded.count < LONGEST_LIST) VECTOR_PUSH(&loaded, class);
    mutex_unlock(&lock);
}

static bool is_listed(Record record, Digest key) {
    for (size_t index = 0; index < length_of(record); index++)
        if (digest_equals(((const Digest *)record.bytes)[index], key)) return true;
    return false;
}

static void save_list(Digest name, const BundledClass *classes, size_t count) {
    SCOPED_TEXT(keys);
    for (size_t index = 0; index < count; index++) text_append_bytes(&keys, &classes[index].key, sizeof(Digest));
    store_put(RECORD_CLASS_LIST, name, keys.bytes, keys.length);
}

static void narrow_common_classes(const BundledClass *classes, size_t count) {
    Record common = store_find(RECORD_CLASS_LIST, COMMON_LIST);
    VECTOR(BundledClass) kept = {.category = MEMORY_WARM_CACHE};
    for (const BundledClass *class = classes; class < classes + count; class ++)
        if (!common.bytes || is_listed(common, class->key)) VECTOR_PUSH(&kept, *class);
    save_list(COMMON_LIST, kept.items, kept.count);
    bundle_save_common(kept.items, kept.count);
    VECTOR_FREE(&kept);
}

// Runs differ a little by themselves, which is not worth a write.
static bool has_changed(size_t count) {
    size_t length = length_of(list), tolerance = length / CHANGE_WORTH_SAVING;
    return count > length + tolerance || count + tolerance < length || taken_count + 4 * tolerance < prepared_count;
}

size_t read_ahead_saving_size(void) {
    mutex_lock(&lock);
    size_t size = store_is_writable() ? bundle_saving_size(loaded.items, loaded.count) : 0;
    mutex_unlock(&lock);
    return size;
}

// Packing takes a while, so it works on a copy and holds up no thread that loads a class.
void read_ahead_save(void) {
    static Mutex saving;
    LOG(CACHE, DEBUG, "Drafted %u classes ahead, of which %u were used", prepared_count, taken_count);
    if (!store_is_writable()) return;
    mutex_lock(&saving);
    mutex_lock(&lock);
    size_t count = loaded.count;
    BundledClass *classes = memory_duplicate(MEMORY_WARM_CACHE, loaded.items, count * sizeof *classes);
    mutex_unlock(&lock);
    if (store_is_training()) narrow_common_classes(classes, count);
    bundle_save_own(classes, count);
    if (count && (store_is_training() || has_changed(count))) save_list(own_list, classes, count);
    memory_free(MEMORY_WARM_CACHE, classes);
    mutex_unlock(&saving);
}
