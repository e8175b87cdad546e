// The reader and the loading threads meet in a table of claims, keyed by the address of a class's bytes. Whoever enters
// an address first parses it. An application without a list of its own uses that of the classes which every training
// run has loaded.
#include "runtime/read_ahead.h"

#include "base/flags.h"
#include "base/hash_table.h"
#include "base/vector.h"
#include "model/loader.h"
#include "os/limits.h"
#include "os/os_thread.h"
#include "os/sync.h"
#include "runtime/loading.h"
#include "store/store.h"

enum { READER_STACK_SIZE = 256 * KILOBYTE, MOST_PROBES = 16, LONGEST_LIST = 1 << 15, CHANGE_WORTH_SAVING = 16 };

// A class in the image has its place in the key's low half, and zero in the other.
typedef struct Listed {
    Digest key;
    Reading reading;
    uint8_t padding[8 - sizeof(Reading)];
} Listed;

typedef struct Prepared {
    Draft draft;
    Reading reading;
    Digest digest;
} Prepared;

typedef struct Claim {
    const uint8_t *_Atomic bytes;
    const Prepared *_Atomic prepared;
} Claim;

static const Digest COMMON_LIST = {0};

static Digest own_list;
static Record list;
static Claim *claims; // null if nothing is read ahead
static uint32_t claim_mask;

static Mutex lock;
static VECTOR(Listed) loaded = {.category = MEMORY_RUNTIME};
static _Atomic uint32_t prepared_count, taken_count;

// Null if the table is crowded there.
static Claim *claim_for(const uint8_t *bytes, bool *is_new) {
    for (uint32_t probe = 0, start = hash_word((uintptr_t)bytes); probe < MOST_PROBES; probe++) {
        Claim *claim = &claims[(start + probe) & claim_mask];
        const uint8_t *held = claim->bytes;
        *is_new = !held && atomic_compare_exchange_strong(&claim->bytes, &held, bytes);
        if (*is_new || held == bytes) return claim;
    }
    return NULL;
}

static ClassBytes bytes_of(const Listed *listed) {
    if (!listed->key.high) return boot_image_bytes_at(listed->key.low);
    Record record = store_find(RECORD_CLASS_BYTES, listed->key);
    return (ClassBytes){.bytes = record.bytes, .length = record.size};
}

static void prepare(const Listed *listed) {
    ClassBytes bytes = bytes_of(listed);
    bool is_new;
    Claim *claim = bytes.bytes ? claim_for(bytes.bytes, &is_new) : NULL;
    if (!claim || !is_new) return;
    Reading reading = listed->reading;
    ParseError error;
    ParseOptions options = {NULL, reading.is_trusted, loading_options.enable_preview, reading.is_well_formed};
    ClassFile *file = class_file_parse(bytes.bytes, bytes.length, &options, &error);
    if (!file) return;
    Prepared *prepared = METASPACE_NEW(boot_loader->realm, Prepared);
    *prepared = (Prepared){draft_make(boot_loader->realm, file, reading.draft_flags), reading,
                           digest_of(bytes.bytes, bytes.length)};
    prepared->draft.bytes_digest = &prepared->digest;
    class_file_free(file);
    claim->prepared = prepared;
    prepared_count++;
}

static size_t length_of(Record record) { return record.size / sizeof(Listed); }

static void *run_reader(UNUSED void *argument) {
    os_thread_set_name("Class Reader");
    for (size_t index = 0; index < length_of(list); index++) prepare((const Listed *)list.bytes + index);
    return NULL;
}

void read_ahead_start(const char *application) {
    own_list = digest_add_string(COMMON_LIST, application);
    list = store_find(RECORD_CLASS_LIST, own_list);
    if (!list.bytes) list = store_find(RECORD_CLASS_LIST, COMMON_LIST);
    if (!list.size || os_processor_count() == 1 || FLAG_IS_GIVEN(MaxMetaspaceSize)) return;
    claim_mask = UINT32_MAX >> (__builtin_clz((uint32_t)length_of(list)) - 1);
    claims = MEMORY_NEW_ARRAY(MEMORY_RUNTIME, Claim, claim_mask + 1);
    os_thread_start(run_reader, NULL, READER_STACK_SIZE);
    store_count(RECORD_CLASS_LIST, true);
}

static void note(ClassBytes bytes, Reading reading) {
    Digest key = bytes.key.high ? bytes.key : (Digest){boot_image_place(bytes), 0};
    if (!key.low && !key.high) return;
    mutex_lock(&lock);
    if (loaded.count < LONGEST_LIST) VECTOR_PUSH(&loaded, (Listed){.key = key, .reading = reading});
    mutex_unlock(&lock);
}

const Draft *read_ahead_take(ClassBytes bytes, Reading reading) {
    if (store_is_writable()) note(bytes, reading);
    bool is_new;
    Claim *claim = claims && !bytes.is_allocated ? claim_for(bytes.bytes, &is_new) : NULL;
    const Prepared *prepared = claim ? atomic_exchange(&claim->prepared, NULL) : NULL;
    if (!prepared || memcmp(&prepared->reading, &reading, sizeof reading) != 0) return NULL;
    taken_count++;
    return &prepared->draft;
}

static bool is_listed(Record record, Digest key) {
    for (size_t index = 0; index < length_of(record); index++)
        if (digest_equals(((const Listed *)record.bytes)[index].key, key)) return true;
    return false;
}

static void narrow_common_list(void) {
    Record common = store_find(RECORD_CLASS_LIST, COMMON_LIST);
    VECTOR(Listed) kept = {.category = MEMORY_RUNTIME};
    VECTOR_FOR_EACH (listed, &loaded)
        if (!common.bytes || is_listed(common, listed->key)) VECTOR_PUSH(&kept, *listed);
    store_put(RECORD_CLASS_LIST, COMMON_LIST, kept.items, kept.count * sizeof(Listed));
    VECTOR_FREE(&kept);
}

// Runs differ a little by themselves, which is not worth a write.
static bool has_changed(void) {
    size_t length = length_of(list), tolerance = length / CHANGE_WORTH_SAVING;
    return loaded.count > length + tolerance || loaded.count + tolerance < length ||
           taken_count + 4 * tolerance < prepared_count;
}

void read_ahead_save(void) {
    LOG(CACHE, DEBUG, "Parsed %u classes ahead, of which %u were used", prepared_count, taken_count);
    mutex_lock(&lock);
    if (store_is_training()) narrow_common_list();
    if (loaded.count && (store_is_training() || has_changed()))
        store_put(RECORD_CLASS_LIST, own_list, loaded.items, loaded.count * sizeof(Listed));
    mutex_unlock(&lock);
}
