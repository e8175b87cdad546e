// A chunk is a header and then events. Two types of event are special: the metadata, and the checkpoints, which hold
// constants and are linked from the newest back. Streams read the file while it grows, and believe only what the header
// covers, so the header is written last, under a generation number.
#include "recorder/chunk.h"

#include "base/log.h"
#include "os/clock.h"
#include "recorder/buffer.h"
#include "recorder/encoding.h"
#include "recorder/types.h"
#include "runtime/safepoint.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { TYPE_METADATA, TYPE_CHECKPOINT };
enum { CHECKPOINT_FLUSH = 1, CHECKPOINT_HEADER = 2 };
enum { FEATURE_COMPRESSED_INTEGERS = 1, FEATURE_FINAL = 2 };
enum { STATE_FINISHED = 0, STATE_UPDATING = 255 };
enum { HEADER_SIZE = 68, STATE_OFFSET = 64, MAJOR_VERSION = 2, MINOR_VERSION = 1 };

typedef struct Extent {
    size_t size, checkpoint, metadata; // offsets in the file
} Extent;

typedef struct Chunk {
    int file; // negative if there is none
    Extent written, published;
    uint64_t metadata_version;
    uint8_t generation;
    bool is_final, has_failed;
} Chunk;

// Its holder is safe while it writes.
static SafeLock lock;
static Chunk chunk = {.file = -1};
static char *output_path;
static bool is_recording;
static Segment older; // in memory: the epoch before the current one
static Text metadata;
static uint64_t metadata_version;
static _Atomic int64_t start_nanoseconds;
static int64_t start_ticks;
static _Atomic size_t rotation_size, current_size;

int64_t ticks_at(int64_t monotonic_nanoseconds) { return monotonic_nanoseconds - log_start_time(); }

static int64_t now_in_ticks(void) { return ticks_at(os_monotonic_nanoseconds()); }

// Chunks are ordered by their starts, even if the clock is set back.
static int64_t now_on_wall(void) {
    int64_t now = os_realtime_nanoseconds();
    return MAXIMUM(now, start_nanoseconds + 1);
}

static void fail(void) {
    if (!chunk.has_failed) LOG(JFR, ERROR, "Could not write the recording to %s: %s", output_path, strerror(errno));
    chunk.has_failed = true;
}

static void write_at(size_t offset, const char *bytes, size_t size) {
    while (size) {
        ssize_t count = pwrite(chunk.file, bytes, size, (off_t)offset);
        if (count < 0 && errno == EINTR) continue;
        if (count <= 0) return fail();
        bytes += count, offset += (size_t)count, size -= (size_t)count;
    }
}

static void append(const Text *text) {
    if (chunk.has_failed) return;
    write_at(chunk.written.size, text->bytes, text->length);
    current_size = chunk.written.size += text->length;
}

static void put_header(Text *text, Extent extent, int64_t end, uint8_t state) {
    text_append_bytes(text, "FLR", 4);
    put_fixed(text, MAJOR_VERSION, 2);
    put_fixed(text, MINOR_VERSION, 2);
    const uint64_t words[] = {extent.size,
                              extent.checkpoint,
                              extent.metadata,
                              (uint64_t)start_nanoseconds,
                              (uint64_t)(end - start_nanoseconds),
                              (uint64_t)start_ticks,
                              NANOSECONDS_PER_SECOND};
    for (size_t index = 0; index < COUNT_OF(words); index++) put_fixed(text, words[index], 8);
    put_fixed(text, state, 1);
    put_fixed(text, FEATURE_COMPRESSED_INTEGERS | (chunk.is_final ? FEATURE_FINAL : 0), 3);
}

static void write_header(int64_t end, uint8_t state) {
    SCOPED_TEXT(header);
    put_header(&header, chunk.published, end, STATE_UPDATING);
    write_at(STATE_OFFSET, header.bytes + STATE_OFFSET, 1);
    write_at(0, header.bytes, header.length);
    write_at(STATE_OFFSET, (const char *)&state, 1);
}

static void begin_special_event(Text *text, unsigned type) {
    put_size_placeholder(text);
    put_number(text, type);
    put_number(text, (uint64_t)now_in_ticks());
    put_number(text, 0); // its duration
}

static void begin_checkpoint(Text *text, uint8_t kind, uint32_t pool_count) {
    begin_special_event(text, TYPE_CHECKPOINT);
    put_number(text, chunk.written.checkpoint ? chunk.written.checkpoint - chunk.written.size : 0);
    put_fixed(text, kind, 1);
    put_number(text, pool_count);
    chunk.written.checkpoint = chunk.written.size;
}

static void end_special_event(Text *text, const Text *contents) {
    text_append_bytes(text, text_string(contents), contents->length);
    fill_in_size(text, 0);
    append(text);
}

// It takes the segment over.
static void write_segment(Segment *segment) {
    append(&segment->events);
    if (segment->pool_count) {
        SCOPED_TEXT(event);
        begin_checkpoint(&event, 0, segment->pool_count);
        end_special_event(&event, &segment->pools);
    }
    segment_free(segment);
}

static void write_metadata(void) {
    if (chunk.written.metadata && chunk.metadata_version == metadata_version) return;
    SCOPED_TEXT(event);
    begin_special_event(&event, TYPE_METADATA);
    put_number(&event, chunk.metadata_version = metadata_version);
    chunk.written.metadata = chunk.written.size;
    end_special_event(&event, &metadata);
}

// A remote stream gets the bytes of the file in order, so it needs a copy of the header among them.
static void write_header_checkpoint(int64_t end, uint8_t state) {
    SCOPED_TEXT(event);
    SCOPED_TEXT(header);
    begin_checkpoint(&event, CHECKPOINT_HEADER | (state == STATE_FINISHED ? 0 : CHECKPOINT_FLUSH), 1);
    put_number(&event, recorded_type_named("jdk.types.ChunkHeader")->id);
    put_number(&event, 1); // one constant
    put_number(&event, 1); // its key
    put_number(&event, HEADER_SIZE);
    Extent extent = chunk.written;
    extent.size += event.length + HEADER_SIZE;
    put_header(&header, extent, end, state);
    end_special_event(&event, &header);
}

static uint8_t next_generation(void) { return chunk.generation = chunk.generation % (STATE_UPDATING - 1) + 1; }

// After a failure the chunk stays as it was last published.
static void publish(Segment *segment, int64_t end, uint8_t state) {
    write_segment(segment);
    write_metadata();
    write_header_checkpoint(end, state);
    if (!chunk.has_failed)
        chunk.published = chunk.written;
    else if (ftruncate(chunk.file, (off_t)chunk.published.size) != 0)
        fail();
    write_header(end, state);
}

static void open_chunk(void) {
    chunk = (Chunk){.file = open(output_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)};
    if (chunk.file < 0) return fail();
    SCOPED_TEXT(header);
    put_header(&header, (Extent){.size = HEADER_SIZE}, start_nanoseconds, next_generation());
    append(&header);
    chunk.published = chunk.written;
    write_segment(&older);
}

// The caller holds the lock. One chunk ends exactly where the next begins, which is how a stream finds the next.
static void rotate(Thread *thread, const char *next_path, bool goes_on) {
    Segment last = chunk.file >= 0 || !goes_on ? buffer_take(true) : (Segment){0};
    int64_t now = now_on_wall(), ticks = now_in_ticks();
    SAFE_REGION(thread);
    if (chunk.file >= 0) {
        publish(&last, now, STATE_FINISHED);
        close(chunk.file);
    }
    segment_free(&last);
    if (!goes_on) segment_free(&older);
    chunk = (Chunk){.file = -1};
    current_size = 0;
    start_nanoseconds = now;
    start_ticks = ticks;
    char *copy = next_path ? memory_duplicate_string(MEMORY_RUNTIME, next_path) : NULL;
    memory_free(MEMORY_RUNTIME, output_path);
    output_path = copy;
    if (goes_on && output_path) open_chunk();
}

void chunk_begin_recording(Thread *thread) {
    SAFE_LOCK_SCOPE(thread, &lock);
    if (!is_recording) rotate(thread, output_path, true);
    is_recording = true;
}

void chunk_end_recording(Thread *thread) {
    SAFE_LOCK_SCOPE(thread, &lock);
    if (is_recording) rotate(thread, NULL, false);
    is_recording = false;
}

void chunk_set_output(Thread *thread, const char *path) {
    SAFE_LOCK_SCOPE(thread, &lock);
    rotate(thread, path, is_recording);
}

void chunk_set_metadata(Thread *thread, Handle bytes) {
    SAFE_LOCK_SCOPE(thread, &lock);
    text_free(&metadata);
    text_append_bytes(&metadata, array_data(*bytes, KIND_BYTE), (size_t)array_length(*bytes));
    metadata_version++;
}

void chunk_mark_final(Thread *thread) {
    SAFE_LOCK_SCOPE(thread, &lock);
    chunk.is_final = true;
}

void chunk_flush(Thread *thread) {
    SAFE_LOCK_SCOPE(thread, &lock);
    if (chunk.file < 0) return;
    Segment segment = buffer_take(false);
    SAFE_REGION(thread);
    publish(&segment, now_on_wall(), next_generation());
}

void chunk_drain(Thread *thread) {
    SAFE_LOCK_SCOPE(thread, &lock);
    bool is_in_memory = chunk.file < 0;
    if (buffer_size() < (is_in_memory ? event_buffer.limit / 2 : DRAINED_SIZE)) return;
    Segment segment = buffer_take(is_in_memory);
    if (is_in_memory) {
        segment_free(&older);
        older = segment;
        return;
    }
    SAFE_REGION(thread);
    write_segment(&segment);
}

void chunk_set_rotation_size(size_t size) { rotation_size = size; }
bool chunk_is_due_for_rotation(void) { return current_size > rotation_size; }
int64_t chunk_start_nanoseconds(void) { return start_nanoseconds; }
