// The warm-start cache over many runs, with damage in between. An input is a script of Steps. Whatever happens to the
// files, a record that is found must be one that was put under its key, a bundled class must be the class that was
// asked for, and runs that are alike must soon stop writing.
//
// The store lives as long as its process and works in large units, so its sources are included here: a Step can then
// end a run, and a kilobyte is four bytes. folders: base os store classfile
#include "base/flags.h"
#include "classfile/class_writer.h"
#include "classfile/packing.h"
#include "os/footprint.h"
#include "scratch.h"

#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <sys/mman.h>

static size_t room_on_disk, work_done; // in bytes

static ssize_t write_while_there_is_room(int file, const void *bytes, size_t size, off_t offset) {
    size = MINIMUM(size, room_on_disk);
    room_on_disk -= size;
    work_done += size;
    return pwrite(file, bytes, size, offset);
}

#undef KILOBYTE
#undef MEGABYTE
#define KILOBYTE ((size_t)4)
#define MEGABYTE ((size_t)1 << 20)
#define pwrite write_while_there_is_room
#define class_file_pack(file, ...) (work_done += (file)->size, class_file_pack(file, __VA_ARGS__))
#include "runtime/class_bundle.c"
#define GREATEST_AGE GREATEST_RECORD_AGE
#include "store/layer.c"
#include "store/store.c"
#undef pwrite

enum { CLASS_COUNT = 128, KEY_COUNT = 32, FILE_SLOTS = 4, MOST_STEPS = 48, PAGE = 4096 };
static const char *const APPLICATIONS[] = {"First", "Second"};

// The script. Past its end it reads zeroes.

static const uint8_t *script, *script_end;
static unsigned next_byte(void) { return script < script_end ? *script++ : 0; }
static unsigned next_short(void) {
    unsigned low = next_byte();
    return low | next_byte() << 8;
}

// The classes. A quarter are in the image, of which there are two builds with one index.

static struct Sample {
    Text bytes;
    const ClassFile *file;
} samples[2][CLASS_COUNT];
static unsigned image_build;
static bool is_image_stamped;

static bool is_in_image(unsigned number) { return number % 4 == 0; }
static const struct Sample *sample(unsigned number) { return &samples[is_in_image(number) ? image_build : 0][number]; }
Digest boot_image_stamp(void) { return (Digest){is_image_stamped ? image_build + 1 : 0, 0}; }
static Digest image_digest(void) { return (Digest){1, 1}; }

ClassBytes boot_image_bytes_at(Digest key) {
    CHECK(key.low - 1 < CLASS_COUNT);
    const Text *bytes = &sample((unsigned)key.low - 1)->bytes;
    return (ClassBytes){.bytes = (const uint8_t *)bytes->bytes, .length = bytes->length};
}

// The last two lie on either side of the size at which a class's table doubles.
static void make_sample(struct Sample *made, unsigned number, unsigned build) {
    SCOPED_TEXT(name);
    SCOPED_TEXT(literal);
    text_format(&name, "p/C%u", number);
    text_format(&literal, "%*u",
                number < CLASS_COUNT - 2 ? (int)(number * number % 200) : 65000 + (int)number % 2 * 500, build);
    ClassWriter writer;
    class_writer_begin(&writer, name.bytes, "java/lang/Object");
    for (unsigned member = 0; member < number % 7; member++) {
        char member_name[16];
        snprintf(member_name, sizeof member_name, "m%u", (number * 7 + member) % 150);
        write_field(&writer, ACC_STATIC, member_name, "I");
    }
    write_string(&writer, (Utf8){literal.bytes, literal.length});
    write_return(&writer, KIND_REFERENCE);
    write_method(&writer, ACC_STATIC, "get", "()Ljava/lang/String;", 1, 0);
    CHECK(class_writer_finish(&writer, &made->bytes));
    class_writer_free(&writer);
    made->file =
        class_file_parse((uint8_t *)made->bytes.bytes, made->bytes.length, &(ParseOptions){0}, &(ParseError){0});
    CHECK(made->file);
}

// A run.

typedef struct Mapping {
    const void *start;
    size_t size;
} Mapping;

static VECTOR(Mapping) mappings;
static VECTOR(Layer *) layers;
static VECTOR(BundledClass) loaded;
static unsigned application;

// ASan does not know where a mapped file ends.
void os_note_lasting_file(const void *start, size_t size) {
    ASAN_POISON_MEMORY_REGION((const char *)start + size, align_up(size, PAGE) - size);
    VECTOR_PUSH(&mappings, (Mapping){start, align_up(size, PAGE)});
}

static void note_layer(Layer *layer) {
    if (layer && (!layers.count || VECTOR_LAST(&layers) != layer)) VECTOR_PUSH(&layers, layer);
}

static void start_run(unsigned choices, size_t limit) {
    application = choices & 1;
    image_build = choices >> 1 & 1;
    is_image_stamped = !(choices & 4);
    flags.TrainBaseLayer = choices & 8;
    flags.WarmCacheReadOnly = choices >> 4 == 14;
    flags.ClearWarmCache = choices >> 4 == 15;
    flags.WarmCacheLimit = limit;
    store_initialize(".", boot_image_stamp(), image_digest, APPLICATIONS[application]);
    note_layer(base_layer);
    note_layer(user_layer);
    bundles_open(APPLICATIONS[application]);
}

static void save(bool last) {
    store_stop_if_saturated();
    if (store_is_writable() && loaded.count) {
        if (store_is_training()) bundle_save_common(loaded.items, (loaded.count + 1) / 2);
        bundle_save_own(loaded.items, loaded.count);
    }
    store_write(last);
    note_layer(user_layer);
}

// As if the process were killed: a draft stays behind.
static void end_process(void) {
    close_draft(true);
    VECTOR_FOR_EACH (mapping, &mappings) {
        ASAN_UNPOISON_MEMORY_REGION(mapping->start, mapping->size);
        munmap((void *)mapping->start, mapping->size);
    }
    VECTOR_FOR_EACH (layer, &layers) {
        memory_free(MEMORY_WARM_CACHE, (void *)(*layer)->used);
        memory_free(MEMORY_WARM_CACHE, *layer);
    }
    mappings.count = layers.count = loaded.count = 0;
    base_layer = NULL;
    user_layer = NULL;
    text_free(&folder_path);
    text_free(&layer_name);
    common.opened_volumes = own.opened_volumes = 0;
    saved_count = 0;
    memset(counts, 0, sizeof counts);
    memset((void *)symbol_volumes, 0, sizeof symbol_volumes);
}

static void load(unsigned number) {
    const struct Sample *wanted = sample(number);
    Digest key = is_in_image(number) ? (Digest){number + 1, 0} : digest_of(wanted->bytes.bytes, wanted->bytes.length);
    BundledClass found = bundle_find(key);
    if (found.file) {
        SCOPED_TEXT(original);
        class_file_original(found.file, &original);
        CHECK(original.length == wanted->bytes.length && !memcmp(original.bytes, wanted->bytes.bytes, original.length));
        CHECK(found.number < bundled_class_count());
        CHECK(class_file_entry_count(found.file) == class_file_entry_count(wanted->file));
        for (unsigned entry = found.file->constant_count; entry < class_file_entry_count(found.file); entry++)
            CHECK(found.file->size - class_file_offset(found.file, entry) ==
                  wanted->file->size - class_file_offset(wanted->file, entry));
    }
    VECTOR_PUSH(&loaded, (BundledClass){.key = key, .file = found.file ?: wanted->file});
}

static void load_range(unsigned first, unsigned count) {
    for (unsigned number = first; number < first + count; number++) load(number % CLASS_COUNT);
}

// Other records. Keys share their slots, their tags and their low words.

static bool was_put[KEY_COUNT][UINT8_MAX + 1];

static Digest plain_key(unsigned number) {
    return (Digest){(uint64_t)(number & 3) << (number & 4 ? 32 : 4) | (number >> 3 & 1), number};
}

static void make_record(Text *record, unsigned key, unsigned version) {
    text_format(record, "%c%*u", version, (int)version * 2, key);
}

static void put(unsigned key, unsigned version) {
    SCOPED_TEXT(record);
    if (version) make_record(&record, key, version);
    was_put[key][version] = true;
    store_put(RECORD_PROFILE, plain_key(key), text_string(&record), record.length);
}

static void find(unsigned key) {
    Record record = store_find(RECORD_PROFILE, plain_key(key));
    if (!record.bytes) return;
    CHECK((uintptr_t)record.bytes % 8 == 0 && was_put[key][record.size ? *record.bytes : 0]);
    if (!record.size) return;
    SCOPED_TEXT(expected);
    make_record(&expected, key, *record.bytes);
    CHECK(record.size == expected.length && !memcmp(record.bytes, expected.bytes, record.size));
}

// Damage. A file is read into a slot, changed there, and renamed into place. No Step writes eight bytes that the script
// gives, since libFuzzer would copy a checksum from a comparison.

static Text slots[FILE_SLOTS];
static Text *next_slot(void) { return &slots[next_byte() % FILE_SLOTS]; }

static void next_path(Text *path) {
    if (next_byte() & 1)
        text_append(path, "lib/server/" BASE_LAYER_NAME);
    else
        text_format(path, "%s/%s", folder_path.bytes, layer_name.bytes);
}

// Counted in units of `step` from either end. The file must not be empty.
static size_t next_offset(const Text *file, size_t step) {
    unsigned place = next_short();
    size_t distance = (place >> 1) * step % file->length;
    return place & 1 ? align_down(file->length - 1 - distance, step) : distance;
}

static void read_file(void) {
    SCOPED_TEXT(path);
    next_path(&path);
    Text *slot = next_slot();
    text_truncate(slot, 0);
    text_append_file(slot, path.bytes);
}

static void replace_file(void) {
    SCOPED_TEXT(path);
    next_path(&path);
    const Text *slot = next_slot();
    int file = creat("replacement", 0600);
    CHECK(file >= 0 && write(file, text_string(slot), slot->length) >= 0 && close(file) == 0);
    rename("replacement", path.bytes);
}

static void change_word(Text *file, bool adds) {
    uint32_t word = 0, operand = (uint32_t)(int16_t)next_short();
    size_t offset = next_offset(file, sizeof word), size = MINIMUM(sizeof word, file->length - offset);
    memcpy(&word, file->bytes + offset, size);
    word = adds ? word + operand : operand;
    memcpy(file->bytes + offset, &word, size);
}

static void splice_file(Text *file, const Text *source) {
    size_t to = next_offset(file, RECORD_ALIGNMENT),
           from = next_byte() & 1 ? next_offset(source, RECORD_ALIGNMENT) : to;
    size_t size = next_short();
    if (from < source->length)
        memmove(file->bytes + to, source->bytes + from,
                MINIMUM(size, MINIMUM(file->length - to, source->length - from)));
}

static void truncate_file(Text *file) {
    text_truncate(file, next_offset(file, 4));
    if (next_byte() & 1 && file->length >= sizeof(LayerHeader)) ((LayerHeader *)file->bytes)->size = file->length;
}

static void damage(void) {
    Text *file = next_slot();
    const Text *source = next_slot();
    if (!file->length || !source->length) return;
    switch (next_byte() % 6) {
    case 0: {
        size_t offset = next_offset(file, 1);
        file->bytes[offset] ^= (char)next_byte();
        break;
    }
    case 1: change_word(file, false); break;
    case 2: change_word(file, true); break;
    case 3: splice_file(file, source); break;
    case 4: truncate_file(file); break;
    default: {
        size_t offset = next_offset(file, RECORD_ALIGNMENT), size = next_short();
        memset(file->bytes + offset, 0, MINIMUM(size, file->length - offset));
    }
    }
}

static size_t next_limit(void) {
    size_t choice = next_byte();
    return choice ? choice * choice * 4 + 512 : 16 * MEGABYTE;
}

// A run may find damage only by using the cache, the next repairs it, and the third finds nothing to do.
static void settle(void) {
    enum { MOST_RUNS = 4 };
    unsigned choices = next_byte() & 7, first = next_byte(), count = next_byte() % 64;
    size_t limit = next_limit();
    room_on_disk = SIZE_MAX;
    work_done = 1;
    for (unsigned run = 0; work_done; run++) {
        CHECK(run < MOST_RUNS);
        end_process();
        start_run(choices, limit);
        work_done = 0;
        load_range(first, count);
        save(true);
    }
}

typedef enum Step { RESTART, KILL, LOAD, PUT, FIND, SAVE, READ, DAMAGE, REPLACE, FILL_DISK, SETTLE, STEP_COUNT } Step;

static void take_step(Step step) {
    if (step == RESTART) save(true);
    if (step == SAVE) save(false);
    if (step == READ) read_file();
    if (step == DAMAGE) damage();
    if (step == REPLACE) replace_file();
    if (step == FILL_DISK) room_on_disk = next_short();
    if (step == SETTLE) settle();
    if (step == FIND)
        for (unsigned key = next_byte() % KEY_COUNT; key < KEY_COUNT; key++) find(key);
    if (step != RESTART && step != KILL && step != LOAD && step != PUT) return;
    unsigned first = next_byte();
    if (step == LOAD) return load_range(first, next_byte() % CLASS_COUNT);
    if (step == PUT) return put(first % KEY_COUNT, next_byte());
    end_process();
    room_on_disk = SIZE_MAX;
    start_run(first, next_limit());
}

int LLVMFuzzerInitialize(UNUSED int *count, UNUSED char ***arguments) {
    scratch_create();
    for (unsigned number = 0; number < 2 * CLASS_COUNT; number++)
        make_sample(&samples[number % 2][number / 2], number / 2, number % 2);
    flags.WarmCacheDirectory = "user";
    if (getenv("FUZZ_LOG")) log_initialize(), log_configure("cache"); // for reading a failure
    return 0;
}

static void remove_folder(const char *path) {
    DIR *folder = opendir(path);
    if (!folder) return;
    scratch_remove_files(folder);
    closedir(folder);
    rmdir(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    script = data;
    script_end = data + size;
    scratch_enter();
    CHECK(mkdir("lib", 0700) == 0 && mkdir("lib/server", 0700) == 0);
    room_on_disk = SIZE_MAX;
    start_run(0, 16 * MEGABYTE);
    for (unsigned count = 0; script < script_end && count < MOST_STEPS; count++) take_step(next_byte() % STEP_COUNT);
    end_process();
    memset(was_put, 0, sizeof was_put);
    for (size_t slot = 0; slot < FILE_SLOTS; slot++) text_free(&slots[slot]);
    remove_folder("user");
    remove_folder("lib/server");
    remove_folder("lib");
    scratch_leave();
    return 0;
}
