// Lookups take no lock. A new layer is written under another name and renamed, so a reader sees the old file or the new
// one, and of several processes that write at once the last wins.
#include "store/store.h"

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/flags.h"
#include "os/clock.h"
#include "os/sync.h"
#include "store/folder.h"
#include "store/layer.h"

#define BASE_LAYER_NAME "base" LAYER_SUFFIX
#define LARGEST_LAYER (256 * MEGABYTE)

// A layer is rewritten when at least one part in this many is new.
enum { REWRITE_RATIO = 64 };

static Environment environment;
static Layer *base_layer;
static Layer *_Atomic user_layer;
static Text folder_path, layer_name;
static _Atomic bool writable;
static bool readable;

static Mutex lock; // guards the draft
static struct {
    LayerWriter writer;
    Text name; // empty until the file is made
    int folder, file;
    bool must_be_written;
} draft;

static struct {
    _Atomic uint32_t reused, refused, added;
} counts[RECORD_KIND_COUNT];

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden"))); // NOLINT: the linker's name

// The notes of this library hold the linker's hash of its contents.
static Digest digest_of_build(void) {
    const uint8_t *start = (const uint8_t *)&__ehdr_start;
    const ElfW(Phdr) *segments = (const ElfW(Phdr) *)(start + __ehdr_start.e_phoff);
    Digest digest = {0};
    for (const ElfW(Phdr) *segment = segments; segment < segments + __ehdr_start.e_phnum; segment++)
        if (segment->p_type == PT_NOTE) digest = digest_add(digest, start + segment->p_offset, segment->p_filesz);
    return digest;
}

static Layer *map_and_close(int file, const char *name) {
    Layer *layer = file < 0 ? NULL : layer_map(file, environment);
    if (layer)
        LOG(CACHE, INFO, "Using %s (%zu KB)", name, layer->size / KILOBYTE);
    else
        LOG(CACHE, INFO, "Not using %s: %s", name,
            file < 0 ? "there is none" : "it is damaged, or from another build of Bromo or of the JDK");
    if (file >= 0) close(file);
    return layer;
}

static void open_user_layer(void) {
    int folder = folder_open(folder_path.bytes, false);
    if (folder < 0) return;
    if (flags.ClearWarmCache) folder_trim(folder, 0);
    if (flags.WarmCache) user_layer = map_and_close(folder_open_layer(folder, layer_name.bytes), layer_name.bytes);
    close(folder);
}

void store_initialize(const char *java_home, Digest jdk_stamp, Digest (*jdk)(void), const char *application) {
    if (!flags.WarmCache && !flags.ClearWarmCache) return;
    readable = flags.WarmCache;
    SCOPED_TEXT(base_path);
    text_format(&base_path, "%s/lib/server/" BASE_LAYER_NAME, java_home);
    int base = open(base_path.bytes, O_RDONLY | O_CLOEXEC);
    Environment trained = layer_environment(base);
    bool is_same_file = jdk_stamp.low && digest_equals(trained.jdk_stamp, jdk_stamp);
    environment = (Environment){digest_of_build(), is_same_file ? trained.jdk : jdk(), jdk_stamp};
    if (readable)
        base_layer = map_and_close(base, base_path.bytes);
    else if (base >= 0)
        close(base);
    if (flags.TrainBaseLayer) {
        text_format(&folder_path, "%s/lib/server", java_home);
        text_append(&layer_name, BASE_LAYER_NAME);
        user_layer = base_layer;
        base_layer = NULL;
    } else {
        Digest name = digest_add_string(digest_join(environment.build, environment.jdk), application);
        text_format(&layer_name, "%016" PRIx64 "%016" PRIx64 LAYER_SUFFIX, name.high, name.low);
        folder_locate(&folder_path);
        if (folder_path.length) open_user_layer();
    }
    writable = readable && folder_path.length && !flags.WarmCacheReadOnly;
}

bool store_is_readable(void) { return readable; }
bool store_is_writable(void) { return writable; }
bool store_is_training(void) { return writable && flags.TrainBaseLayer; }

static Digest key_of_kind(RecordKind kind, Digest key) {
    return (Digest){key.low + kind * UINT64_C(0x9e3779b97f4a7c15), key.high};
}

Record store_find(RecordKind kind, Digest key) {
    Record record = layer_find(user_layer, key_of_kind(kind, key));
    return record.bytes ? record : layer_find(base_layer, key_of_kind(kind, key));
}

static size_t layer_limit(void) {
    return flags.TrainBaseLayer ? LARGEST_LAYER : MINIMUM(LARGEST_LAYER, flags.WarmCacheLimit / 2);
}

static bool open_draft(void) {
    if (draft.name.length) return true;
    // The base layer is as trustworthy as the library beside it, and as public.
    draft.folder =
        flags.TrainBaseLayer ? open(folder_path.bytes, O_DIRECTORY | O_CLOEXEC) : folder_open(folder_path.bytes, true);
    if (draft.folder < 0) return false;
    text_format(&draft.name, "draft-%d-%" PRIx64 LAYER_SUFFIX, getpid(), (uint64_t)os_realtime_nanoseconds());
    // Without the right to write, a careless `cp` cannot shorten a file that some VM has mapped.
    mode_t mode = S_IRUSR | (flags.TrainBaseLayer ? S_IRGRP | S_IROTH : 0);
    draft.file = openat(draft.folder, draft.name.bytes, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return draft.file >= 0;
}

static void close_draft(bool renamed) {
    if (draft.name.length) {
        if (!renamed) unlinkat(draft.folder, draft.name.bytes, 0);
        if (draft.file >= 0) close(draft.file);
        close(draft.folder);
    }
    text_free(&draft.name);
    draft.must_be_written = false;
    layer_writer_free(&draft.writer);
}

static void give_up_writing(void) {
    LOG(CACHE, INFO, "Cannot write to %s, so nothing is kept from this run", folder_path.bytes);
    writable = false;
    close_draft(false);
}

static void stop_for_lack_of_room(void) {
    LOG(CACHE, INFO, "The application has filled its %zu KB; see -XX:WarmCacheLimit", layer_limit() / KILOBYTE);
    writable = false;
}

static bool has_room(size_t size) {
    bool fits = layer_writer_size(&draft.writer) + size < layer_limit();
    draft.writer.is_crowded |= !fits;
    return fits;
}

bool store_has_room(size_t size) {
    mutex_lock(&lock);
    bool fits = writable && has_room(size);
    mutex_unlock(&lock);
    return fits;
}

static void add(RecordKind kind, Digest key, const void *bytes, size_t size, bool forces_write) {
    mutex_lock(&lock);
    if (writable && has_room(size)) {
        layer_add(&draft.writer, key_of_kind(kind, key), bytes, size);
        draft.must_be_written |= forces_write;
        counts[kind].added++;
        if (layer_wants_flush(&draft.writer) && !(open_draft() && layer_flush(&draft.writer, draft.file)))
            give_up_writing();
    }
    mutex_unlock(&lock);
}

void store_put(RecordKind kind, Digest key, const void *bytes, size_t size) {
    if (!writable) return;
    Record old = store_find(kind, key);
    if (old.bytes && old.size == size && (!size || memcmp(old.bytes, bytes, size) == 0)) return;
    add(kind, key, bytes, size, false);
}

void store_put_afresh(RecordKind kind, Digest key, const void *bytes, size_t size) {
    add(kind, key, bytes, size, true);
}

static bool is_worth_writing(const Layer *old) {
    size_t added = layer_writer_size(&draft.writer);
    if (!old || flags.TrainBaseLayer || draft.writer.is_crowded) return added || (old && old->damaged);
    return old->damaged || draft.must_be_written || (added && added >= old->size / REWRITE_RATIO);
}

// There is no fsync: after a crash the checksums find what did not reach the disk.
static void replace_layer(bool last) {
    if (!open_draft() ||
        !layer_finish(&draft.writer, draft.file, user_layer, flags.TrainBaseLayer, layer_limit(), environment) ||
        renameat(draft.folder, draft.name.bytes, draft.folder, layer_name.bytes) != 0) {
        give_up_writing();
        return;
    }
    LOG(CACHE, INFO, "Wrote %s/%s (%zu KB)", folder_path.bytes, layer_name.bytes,
        layer_writer_size(&draft.writer) / KILOBYTE);
    if (!flags.TrainBaseLayer) folder_trim(draft.folder, flags.WarmCacheLimit);
    if (draft.writer.is_crowded)
        stop_for_lack_of_room();
    else if (!last)
        user_layer = layer_map(draft.file, environment); // the old one stays mapped for those who use its records
    close_draft(true);
}

static void report(void) {
    static const char *const NAMES[] = {
#define X(name, text) text,
        RECORD_KINDS(X)
#undef X
    };
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        LOG(CACHE, INFO, "%-20s %6u reused, %6u not reused, %6u added", NAMES[kind], counts[kind].reused,
            counts[kind].refused, counts[kind].added);
}

size_t store_rewrite_size(void) {
    mutex_lock(&lock);
    size_t size = writable && user_layer && is_worth_writing(user_layer) ? user_layer->size : 0;
    mutex_unlock(&lock);
    return size;
}

void store_stop_if_saturated(void) {
    mutex_lock(&lock);
    const Layer *layer = user_layer;
    if (writable && layer && layer->crowded_limit == layer_limit() && !layer->damaged && !flags.TrainBaseLayer &&
        layer_is_mostly_used(layer)) {
        stop_for_lack_of_room();
        close_draft(false);
    }
    mutex_unlock(&lock);
}

void store_abandon(void) {
    mutex_lock(&lock);
    if (writable) give_up_writing();
    mutex_unlock(&lock);
}

void store_write(bool last) {
    if (!readable) return;
    mutex_lock(&lock);
    if (writable && is_worth_writing(user_layer)) replace_layer(last);
    if (last) {
        writable = false;
        close_draft(false);
        report();
    }
    mutex_unlock(&lock);
}

void store_count(RecordKind kind, bool reused) {
    atomic_fetch_add_explicit(reused ? &counts[kind].reused : &counts[kind].refused, 1, memory_order_relaxed);
}

void store_forget_refusal(RecordKind kind) { counts[kind].refused--; }
