// The file is: names, classes, stack traces, and then segments of class layouts, roots and objects. Numbers are
// big-endian. An identifier is the address of an object or of a Symbol, and a class is identified by its mirror.
#include "diag/heap_dump.h"

#include "base/flags.h"
#include "base/hash_table.h"
#include "base/log.h"
#include "base/vector.h"
#include "diag/dump_file.h"
#include "heap/root_set.h"
#include "heap/tracing.h"
#include "model/versions.h"
#include "os/clock.h"
#include "runtime/backtrace.h"
#include "runtime/continuation.h"
#include "runtime/loading.h"
#include "runtime/monitor.h"
#include "runtime/safepoint.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    RECORD_NAME = 0x01,
    RECORD_CLASS = 0x02,
    RECORD_FRAME = 0x04,
    RECORD_TRACE = 0x05,
    RECORD_SEGMENT = 0x1c,
    RECORD_END = 0x2c,
    ROOT_JNI_GLOBAL = 0x01,
    ROOT_JNI_LOCAL = 0x02,
    ROOT_FRAME = 0x03,
    ROOT_CLASS = 0x05,
    ROOT_MONITOR = 0x07,
    ROOT_THREAD = 0x08,
    ROOT_OTHER = 0xff,
    ITEM_CLASS = 0x20,
    ITEM_INSTANCE = 0x21,
    ITEM_REFERENCE_ARRAY = 0x22,
    ITEM_PRIMITIVE_ARRAY = 0x23,
    TYPE_REFERENCE = 2, // the primitive types are numbered as Kind
};
enum { ID = 8, RECORD_HEAD = 9, EMPTY_TRACE = 1, NO_LINE = -1, NATIVE_METHOD_LINE = -3, NO_FRAME = -1 };

// The instance fields of a class, its own first, in the order of the file.
typedef struct Layout {
    uint32_t size;
    uint32_t count;
    struct {
        uint32_t offset;
        Kind kind;
    } fields[];
} Layout;

typedef struct Dump {
    RootVisitor root_visitor;
    DumpFile *file;
    uint8_t *buffer, *at;
    uint8_t *segment; // the head of the open segment, which lies wholly in the buffer
    HashTable names;  // those that have been written
    HashTable layouts;
    VECTOR(Object *) unmounted; // virtual threads that have frames
    uint64_t frame_count;
    uint32_t thread_serial;
    int32_t frame_number;
    uint8_t root_tag;
} Dump;

// Output.

static inline uint8_t *encode(uint8_t *at, uint64_t value, size_t size) {
    uint64_t swapped = __builtin_bswap64(value << (64 - 8 * size));
    memcpy(at, &swapped, size);
    return at + size;
}

static size_t room(const Dump *dump) { return (size_t)(dump->buffer + DUMP_BUFFER_SIZE - dump->at); }

static void close_segment(Dump *dump) {
    if (dump->segment) encode(dump->segment + RECORD_HEAD - 4, (size_t)(dump->at - dump->segment) - RECORD_HEAD, 4);
    dump->segment = NULL;
}

static void flush(Dump *dump) {
    close_segment(dump);
    dump->at = dump->buffer = dump_file_exchange(dump->file, (size_t)(dump->at - dump->buffer));
}

static inline void put(Dump *dump, uint64_t value, size_t size) {
    if (UNLIKELY(room(dump) < size)) flush(dump);
    dump->at = encode(dump->at, value, size);
}

static inline void put_id(Dump *dump, const void *address) { put(dump, (uintptr_t)address, ID); }

static void begin_record(Dump *dump, uint8_t tag, size_t size) {
    put(dump, tag, 1);
    put(dump, 0, 4);
    put(dump, size, 4);
}

// An item that is larger than the buffer has a segment to itself.
static void open_segment(Dump *dump, size_t item_size) {
    flush(dump);
    if (RECORD_HEAD + item_size <= DUMP_BUFFER_SIZE) dump->segment = dump->at;
    begin_record(dump, RECORD_SEGMENT, item_size);
}

// `size` is that of what follows the identifier.
static inline void begin_item(Dump *dump, uint8_t tag, const void *id, size_t size) {
    if (UNLIKELY(!dump->segment || room(dump) < 1 + ID + size)) open_segment(dump, 1 + ID + size);
    dump->at = encode(encode(dump->at, tag, 1), (uintptr_t)id, ID);
}

static size_t value_size(Kind kind) { return kind == KIND_REFERENCE ? ID : 1u << object_model.element_shift[kind]; }

// `from` is in the heap, and the buffer has room.
static inline uint8_t *encode_values(uint8_t *at, const uint8_t *from, Kind kind, size_t count) {
#define ENCODE_EACH(type) \
    for (size_t index = 0; index < count; index++) at = encode(at, ((const type *)from)[index], sizeof(type))
    switch (kind) {
    case KIND_REFERENCE:
        for (size_t index = 0; index < count; index++)
            at = encode(at, (uintptr_t)slot_load(from + (index << object_model.element_shift[KIND_REFERENCE])), ID);
        break;
    case KIND_LONG:
    case KIND_DOUBLE: ENCODE_EACH(uint64_t); break;
    case KIND_INT:
    case KIND_FLOAT: ENCODE_EACH(uint32_t); break;
    case KIND_CHAR:
    case KIND_SHORT: ENCODE_EACH(uint16_t); break;
    default: at = mempcpy(at, from, count); break;
    }
    return at;
#undef ENCODE_EACH
}

static void put_values(Dump *dump, const void *values, Kind kind, size_t count) {
    size_t size = value_size(kind);
    for (const uint8_t *from = values; count;) {
        if (room(dump) < size) flush(dump);
        size_t part = count * size <= room(dump) ? count : room(dump) / size;
        dump->at = encode_values(dump->at, from, kind, part);
        from += part << object_model.element_shift[kind];
        count -= part;
    }
}

static void put_type(Dump *dump, Kind kind) { put(dump, kind == KIND_REFERENCE ? TYPE_REFERENCE : kind, 1); }

// Names and classes.

static void write_name(Dump *dump, const Symbol *name) {
    if (!name || hash_table_get(&dump->names, name)) return;
    hash_table_put(&dump->names, name, dump);
    begin_record(dump, RECORD_NAME, ID + name->length);
    put_id(dump, name);
    put_values(dump, name->text, KIND_BYTE, name->length);
}

#define FOR_EACH_FIELD(field, class) \
    for (const Field *field = (class)->fields; field != (class)->fields + (class)->field_count; field++)

static bool is_static(const Field *field) { return field->access & ACC_STATIC; }

// The format has no place for the fields of a java.lang.Class, so those that refer to something pass as statics.
static bool passes_as_static(const Field *field, const Class *class) {
    return !is_static(field) && field->kind == KIND_REFERENCE && reference_load(class_mirror(class), field->offset);
}

static const Symbol *bracketed(const Symbol *name) {
    SCOPED_TEXT(text);
    text_format(&text, "<%s>", name->text);
    return symbol_intern(text.bytes, text.length);
}

static void for_each_class(Dump *dump, void (*write)(Dump *dump, const Class *class)) {
    FOR_EACH_CLASS (class)
        if (handle_get(class->mirror)) write(dump, class);
}

static void write_class_names(Dump *dump, const Class *class) {
    write_name(dump, class->name);
    FOR_EACH_FIELD (field, class) {
        write_name(dump, field->name);
        if (class == known_classes[KNOWN_CLASS]) write_name(dump, bracketed(field->name));
    }
}

static void write_class_record(Dump *dump, const Class *class) {
    begin_record(dump, RECORD_CLASS, 4 + ID + 4 + ID);
    put(dump, class_index(class), 4);
    put_id(dump, class_mirror(class));
    put(dump, EMPTY_TRACE, 4);
    put_id(dump, class->name);
}

static Layout *make_layout(const Class *class) {
    size_t most = 0;
    for (const Class *each = class; each; each = each->super) most += each->field_count;
    Layout *layout = memory_allocate_zeroed(MEMORY_OTHER, sizeof *layout + most * sizeof *layout->fields);
    for (; class; class = class->super)
        FOR_EACH_FIELD (field, class) {
            if (is_static(field)) continue;
            layout->fields[layout->count].offset = field->offset;
            layout->fields[layout->count++].kind = field->kind;
            layout->size += (uint32_t)value_size(field->kind);
        }
    return layout;
}

static const Layout *layout_of(Dump *dump, const Class *class) {
    Layout *layout = hash_table_get(&dump->layouts, class);
    if (UNLIKELY(!layout)) hash_table_put(&dump->layouts, class, layout = make_layout(class));
    return layout;
}

static void put_static(Dump *dump, const Symbol *name, const Field *field, const Object *mirror) {
    put_id(dump, name);
    put_type(dump, field->kind);
    put_values(dump, (const uint8_t *)mirror + field->offset, field->kind, 1);
}

static void write_class_item(Dump *dump, const Class *class) {
    const Class *mirror_class = known_classes[KNOWN_CLASS];
    const Object *mirror = class_mirror(class);
    size_t statics = 0, size = 4 + 6 * ID + 4 + 3 * 2 + (size_t)class->field_count * (ID + 1);
    FOR_EACH_FIELD (field, class)
        if (is_static(field)) statics++, size += value_size(field->kind);
    size_t instance_fields = class->field_count - statics, extras = 0;
    FOR_EACH_FIELD (field, mirror_class) extras += passes_as_static(field, class);
    if (statics + extras > UINT16_MAX) extras = 0;

    begin_item(dump, ITEM_CLASS, mirror, size + extras * (ID + 1 + ID));
    put(dump, EMPTY_TRACE, 4);
    put_id(dump, class->super && !class_is_interface(class) ? class_mirror(class->super) : NULL);
    put_id(dump, handle_get(class->loader->object));
    put_id(dump, NULL); // signers
    put_id(dump, known_load(mirror, OFFSET_CLASS_PROTECTION_DOMAIN));
    put_id(dump, NULL); // reserved
    put_id(dump, NULL);
    put(dump, layout_of(dump, class)->size, 4);
    put(dump, 0, 2); // constants
    put(dump, statics + extras, 2);
    FOR_EACH_FIELD (field, class)
        if (is_static(field)) put_static(dump, field->name, field, mirror);
    FOR_EACH_FIELD (field, mirror_class)
        if (extras && passes_as_static(field, class)) put_static(dump, bracketed(field->name), field, mirror);
    put(dump, instance_fields, 2);
    FOR_EACH_FIELD (field, class)
        if (!is_static(field)) put_id(dump, field->name), put_type(dump, field->kind);
}

// Threads and roots.

// `thread` is null for a virtual thread.
typedef void StackWriter(Dump *dump, const Object *java_thread, Thread *thread, Activation first);

static Object *frozen_frames(const Object *virtual_thread) {
    const Object *continuation = known_load(virtual_thread, OFFSET_VIRTUAL_THREAD_CONTINUATION);
    return continuation ? continuation_tail(continuation) : NULL;
}

static void find_unmounted(Object *object, void *context) {
    Dump *dump = context;
    if (object_class(object) == known_classes[KNOWN_VIRTUAL_THREAD] &&
        !known_load(object, OFFSET_VIRTUAL_THREAD_CARRIER) && frozen_frames(object))
        VECTOR_PUSH(&dump->unmounted, object);
}

static void for_each_stack(Dump *dump, StackWriter *write) {
    dump->thread_serial = 1;
    FOR_EACH_THREAD (each) {
        if (!each->carrier_thread) continue;
        write(dump, each->carrier_thread, each, activation_first_of_carrier(each));
        dump->thread_serial++;
        if (each->current_thread == each->carrier_thread) continue;
        write(dump, each->current_thread, NULL, activation_first(each));
        dump->thread_serial++;
    }
    VECTOR_FOR_EACH (each, &dump->unmounted) {
        write(dump, *each, NULL, activation_first_frozen(frozen_frames(*each)));
        dump->thread_serial++;
    }
}

static void write_frame_names(Dump *dump, UNUSED const Object *java_thread, UNUSED Thread *thread, Activation each) {
    for (; each.method; activation_next(&each)) {
        write_name(dump, each.method->name);
        write_name(dump, each.method->descriptor);
        write_name(dump, class_source_file(each.method->holder));
    }
}

static void put_trace(Dump *dump, uint32_t thread_serial, uint64_t depth) {
    begin_record(dump, RECORD_TRACE, 3 * 4 + depth * ID);
    put(dump, EMPTY_TRACE + thread_serial, 4);
    put(dump, thread_serial, 4);
    put(dump, depth, 4);
    for (; depth; depth--) put(dump, dump->frame_count - depth + 1, ID);
}

static void write_trace(Dump *dump, UNUSED const Object *java_thread, UNUSED Thread *thread, Activation each) {
    uint64_t before = dump->frame_count;
    for (; each.method; activation_next(&each)) {
        const Method *method = each.method;
        int line =
            method->access & ACC_NATIVE ? NATIVE_METHOD_LINE : MAXIMUM(method_line_number(method, each.bci), NO_LINE);
        begin_record(dump, RECORD_FRAME, 4 * ID + 2 * 4);
        put(dump, ++dump->frame_count, ID);
        put_id(dump, method->name);
        put_id(dump, method->descriptor);
        put_id(dump, class_source_file(method->holder));
        put(dump, class_index(class_origin(method->holder)), 4);
        put(dump, (uint32_t)line, 4);
    }
    put_trace(dump, dump->thread_serial, dump->frame_count - before);
}

static void write_thread_root(Object **slot, void *context) {
    Dump *dump = context;
    if (!*slot) return;
    bool names_frame = dump->root_tag == ROOT_FRAME || dump->root_tag == ROOT_JNI_LOCAL;
    begin_item(dump, dump->root_tag, *slot, names_frame ? 2 * 4 : 0);
    if (names_frame) put(dump, dump->thread_serial, 4), put(dump, (uint32_t)dump->frame_number, 4);
}

// What a frozen frame holds is reached through its StackChunk.
static void write_stack_roots(Dump *dump, const Object *java_thread, Thread *thread, Activation each) {
    begin_item(dump, ROOT_THREAD, java_thread, 2 * 4);
    put(dump, dump->thread_serial, 4);
    put(dump, EMPTY_TRACE + dump->thread_serial, 4);
    dump->root_tag = ROOT_FRAME;
    dump->frame_number = 0;
    for (const uint8_t *last_frame = NULL; each.method; activation_next(&each), dump->frame_number++) {
        if (!each.chunk && each.frame.sp != last_frame) frame_visit_references(&each.frame, write_thread_root, dump);
        last_frame = each.frame.sp;
    }
    if (!thread) return;
    dump->root_tag = ROOT_JNI_LOCAL;
    dump->frame_number = NO_FRAME;
    handles_visit(thread, write_thread_root, dump);
    write_thread_root(&thread->pending_exception, dump);
    write_thread_root(&thread->scoped_value_cache, dump);
    dump->root_tag = ROOT_MONITOR;
    monitors_visit_held(thread, write_thread_root, dump);
}

static bool mirrors_class(const Object *object) {
    return object_class(object)->shape == SHAPE_MIRROR && class_from_mirror(object);
}

static void write_global_root(RootVisitor *visitor, Handle slot) {
    Dump *dump = (Dump *)visitor;
    if (!root_set_of(slot)->is_jni) return begin_item(dump, mirrors_class(*slot) ? ROOT_CLASS : ROOT_OTHER, *slot, 0);
    begin_item(dump, ROOT_JNI_GLOBAL, *slot, ID);
    put_id(dump, slot);
}

// Objects.

static void write_array(Dump *dump, const Object *array, const Class *class) {
    Kind kind = class->element_kind;
    size_t head = 2 * 4 + (kind == KIND_REFERENCE ? ID : 1), length = (size_t)array_length(array);
    if (UNLIKELY(1 + ID + head + length * value_size(kind) > UINT32_MAX)) {
        length = (UINT32_MAX - 1 - ID - head) / value_size(kind);
        log_warning("The heap dump has room for only %zu of the %d elements of an array", length, array_length(array));
    }
    begin_item(dump, kind == KIND_REFERENCE ? ITEM_REFERENCE_ARRAY : ITEM_PRIMITIVE_ARRAY, array,
               head + length * value_size(kind));
    put(dump, EMPTY_TRACE, 4);
    put(dump, length, 4);
    if (kind == KIND_REFERENCE)
        put_id(dump, class_mirror(class));
    else
        put_type(dump, kind);
    put_values(dump, array_data(array, kind), kind, length);
}

static void write_object(Object *object, void *context) {
    Dump *dump = context;
    const Class *class = object_class(object);
    if (dump_file_has_failed(dump->file) || mirrors_class(object)) return;
    if (class_is_array(class)) return write_array(dump, object, class);
    const Layout *layout = layout_of(dump, class);
    begin_item(dump, ITEM_INSTANCE, object, 4 + ID + 4 + layout->size);
    dump->at = encode(encode(encode(dump->at, EMPTY_TRACE, 4), (uintptr_t)class_mirror(class), ID), layout->size, 4);
    for (uint32_t index = 0; index < layout->count; index++) {
        Kind kind = layout->fields[index].kind;
        if (UNLIKELY(!dump->segment && room(dump) < ID)) flush(dump);
        dump->at = encode_values(dump->at, (uint8_t *)object + layout->fields[index].offset, kind, 1);
    }
}

static void write_dump(DumpFile *file) {
    static const char format[] = "JAVA PROFILE 1.0.2";
    Dump dump = {.root_visitor = {write_global_root}, .file = file};
    flush(&dump);
    put_values(&dump, format, KIND_BYTE, sizeof format);
    put(&dump, ID, 4);
    put(&dump, (uint64_t)os_realtime_milliseconds(), 8);
    if (known_classes[KNOWN_VIRTUAL_THREAD]) heap_walk(find_unmounted, &dump);
    for_each_class(&dump, write_class_names);
    for_each_stack(&dump, write_frame_names);
    for_each_class(&dump, write_class_record);
    put_trace(&dump, 0, 0);
    for_each_stack(&dump, write_trace);
    for_each_class(&dump, write_class_item);
    for_each_stack(&dump, write_stack_roots);
    root_sets_visit(&dump.root_visitor, false, false);
    heap_walk(write_object, &dump);
    close_segment(&dump);
    begin_record(&dump, RECORD_END, 0);
    flush(&dump);

    HASH_TABLE_FOR_EACH (entry, &dump.layouts) memory_free(MEMORY_OTHER, entry->value);
    hash_table_free(&dump.layouts);
    hash_table_free(&dump.names);
    VECTOR_FREE(&dump.unmounted);
}

bool heap_dump(Thread *thread, const char *path, bool overwrites, int gzip_level, Text *report) {
    int64_t start = os_monotonic_nanoseconds();
    DumpFile *file = dump_file_create(path, overwrites, gzip_level);
    if (!file) {
        text_format(report, "Unable to create %s: %s\n", path, strerror(errno));
        return false;
    }
    world_stop(thread, "HeapDumper");
    heap_make_walkable("Heap Dump Initiated GC");
    write_dump(file);
    int64_t size = dump_file_close(file);
    if (size < 0) {
        text_format(report, "Unable to write %s: %s\n", path, strerror(errno));
        unlink(path);
    } else {
        text_format(report, "Heap dump file created [%" PRId64 " bytes in %.3f secs]\n", size,
                    (double)(os_monotonic_nanoseconds() - start) / NANOSECONDS_PER_SECOND);
    }
    world_resume(thread);
    return size >= 0;
}

void heap_dump_for_out_of_memory(Thread *thread, const char *message) {
    static bool has_dumped;
    world_stop(thread, "HeapDumper");
    if (!has_dumped) {
        has_dumped = true;
        SCOPED_TEXT(path);
        SCOPED_TEXT(report);
        struct stat status;
        if (flags.HeapDumpPath) log_expand_path(&path, flags.HeapDumpPath);
        if (!path.length || (stat(path.bytes, &status) == 0 && S_ISDIR(status.st_mode)))
            text_format(&path, "%sjava_pid%d.hprof%s", path.length ? "/" : "", getpid(),
                        flags.HeapDumpGzipLevel ? ".gz" : "");
        log_print("java.lang.OutOfMemoryError: %s\nDumping heap to %s ...\n", message, path.bytes);
        heap_dump(thread, path.bytes, false, (int)flags.HeapDumpGzipLevel, &report);
        log_print("%s", report.bytes);
    }
    world_resume(thread);
}
