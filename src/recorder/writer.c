#include "recorder/writer.h"

#include "heap/root_set.h"
#include "model/members.h"
#include "recorder/buffer.h"
#include "recorder/chunk.h"
#include "recorder/constants.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/java_call.h"

#define FIRST_CAPACITY (2 * KILOBYTE)
#define LARGEST_EVENT (256 * MEGABYTE) // its size has 28 bits

// X(name, descriptor)
#define WRITER_FIELDS(X)     \
    X(threadID, "J")         \
    X(startPosition, "J")    \
    X(currentPosition, "J")  \
    X(maxPosition, "J")      \
    X(valid, "Z")            \
    X(pinVirtualThread, "Z") \
    X(excluded, "Z")

static struct {
#define X(name, descriptor) _Atomic uint32_t name;
    WRITER_FIELDS(X)
#undef X
} offsets;

typedef struct Writer {
    Handle object; // a root slot
    uint8_t *area;
    size_t capacity;
    uint64_t epoch; // in which the event in hand began
} Writer;

static _Thread_local Writer *own_writer;

static void point_at_area(const Writer *writer, size_t used) {
    FIELD(uint8_t *, *writer->object, offsets.startPosition) = writer->area;
    FIELD(uint8_t *, *writer->object, offsets.currentPosition) = writer->area + used;
    FIELD(uint8_t *, *writer->object, offsets.maxPosition) = writer->area + writer->capacity;
}

static bool resize(Writer *writer, size_t capacity) {
    uint8_t *area = capacity <= LARGEST_EVENT ? memory_try_reallocate(MEMORY_RUNTIME, writer->area, capacity) : NULL;
    if (area) writer->area = area, writer->capacity = capacity;
    return area;
}

Object *writer_begin_event(Thread *thread) {
    Writer *writer = own_writer;
    if (!writer) return NULL;
    Object *object = *writer->object;
    writer->epoch = event_buffer.epoch;
    FIELD(uint64_t, object, offsets.threadID) = buffer_identify(thread);
    FIELD(bool, object, offsets.pinVirtualThread) = thread->current_thread != thread->carrier_thread;
    FIELD(bool, object, offsets.excluded) = thread_is_excluded(thread->current_thread);
    return object;
}

static bool find_field(Thread *thread, const Class *class, const char *name, const char *descriptor,
                       _Atomic uint32_t *offset) {
    const Field *field = class_declared_field(class, symbol_intern_string(name), symbol_intern_string(descriptor));
    if (!field) throw_new(thread, NO_SUCH_FIELD_ERROR, "%s.%s", class->name->text, name);
    if (field) *offset = field->offset;
    return field;
}

Object *writer_create(Thread *thread) {
    Method *constructor = boot_method(thread, "jdk/jfr/internal/event/EventWriter", "<init>", "()V");
    if (!constructor) return NULL;
#define X(name, descriptor) \
    if (!offsets.name && !find_field(thread, constructor->holder, #name, descriptor, &offsets.name)) return NULL;
    WRITER_FIELDS(X)
#undef X
    Object *object = new_instance(thread, constructor->holder);
    if (!object) return NULL;
    writer_free();
    own_writer = MEMORY_NEW(MEMORY_RUNTIME, Writer);
    *own_writer = (Writer){root_allocate(&vm_roots, object), memory_allocate(MEMORY_RUNTIME, FIRST_CAPACITY),
                           .capacity = FIRST_CAPACITY};
    FIELD(bool, object, offsets.valid) = true;
    point_at_area(own_writer, 0);
    return writer_begin_event(thread);
}

// An event that cannot have the room is dropped.
void writer_make_room(UNUSED Thread *thread, Object *object, int32_t used, int32_t wanted) {
    Writer *writer = own_writer;
    if (!writer || *writer->object != object) return;
    size_t needed = (size_t)(uint32_t)used + (uint32_t)wanted;
    if (needed <= writer->capacity || resize(writer, MAXIMUM(needed, 2 * writer->capacity)))
        return point_at_area(writer, (size_t)used);
    FIELD(bool, object, offsets.valid) = false;
    event_buffer.lost_size += needed;
}

typedef enum Appending { TOO_LATE, APPENDED, APPENDED_AND_FILLING } Appending;

static Appending append(const Writer *writer, size_t size) {
    BUFFER_LOCK_SCOPE();
    if (writer->epoch != event_buffer.epoch) return TOO_LATE;
    size_t before = event_buffer.events.length;
    text_append_bytes(&event_buffer.events, writer->area, size);
    bool has_passed_mark = before / DRAINED_SIZE != event_buffer.events.length / DRAINED_SIZE;
    return has_passed_mark ? APPENDED_AND_FILLING : APPENDED;
}

// A thread that fills the buffer empties it, so writers are slowed to the pace of the disk and lose nothing.
uintptr_t writer_commit(Thread *thread, uintptr_t end) {
    Writer *writer = own_writer;
    CHECK(writer && end - (uintptr_t)writer->area <= writer->capacity);
    Appending outcome = append(writer, end - (uintptr_t)writer->area);
    if (outcome == TOO_LATE) return (uintptr_t)writer->area;
    if (writer->capacity > DRAINED_SIZE) resize(writer, FIRST_CAPACITY);
    point_at_area(writer, 0);
    if (outcome == APPENDED_AND_FILLING) chunk_drain(thread);
    return 0;
}

void writer_free(void) {
    if (!own_writer) return;
    root_free(own_writer->object);
    memory_free(MEMORY_RUNTIME, own_writer->area);
    memory_free(MEMORY_RUNTIME, own_writer);
    own_writer = NULL;
}
