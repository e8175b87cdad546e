// A frame names its caller by number, and equal frames have one number, so a step adds only the frame that changed.
// The film changes only while the world is stopped.
#include "observatory/moments.h"

#include "base/flags.h"
#include "base/statistics.h"
#include "classfile/liveness.h"
#include "model/method_body.h"
#include "model/names.h"
#include "model/versions.h"
#include "model/well_known.h"
#include "observatory/aim.h"
#include "observatory/json.h"
#include "observatory/objects.h"
#include "os/clock.h"
#include "runtime/backtrace.h"
#include "runtime/frame_access.h"
#include "runtime/java_thread.h"
#include "runtime/safepoint.h"
#include "runtime/watches.h"

#include <inttypes.h>

enum {
    MOST_ROWS = 12, // of a stack
    MOST_STACKS = 6,
    SKIPS_FOR_A_STEP = 1000, // the instructions that may pass unshown, for each of -XX:ObserveSteps
    BYTES_FOR_A_STEP = 1000,
    NO_CALLER = -1,
};

// A thread that has been stepped, and where it last was.
typedef struct Actor {
    Thread *thread;
    const Method *method;
    const void *frame;
    int line;
    unsigned bci;
} Actor;

typedef struct Film {
    Catalog catalog;
    Objects objects;
    Numbering frames, threads;
    Text moments;
    uint32_t count;
    VECTOR(Actor) actors; // the latest last
    const char *bound;    // that ended it
} Film;

static Film steps;
static _Atomic uint64_t skipped;

// Frames.

// A frame of the program's own code, or a run of others.
typedef struct Row {
    Activation newest;
    unsigned run; // 0 for the first sort
} Row;

static bool is_opened(const Method *method) {
    return aim_owns(method->holder) && !(method->flags & (METHOD_BUILTIN | METHOD_VM_MADE));
}

// Optimised code forgets a local that it will not read again. That reads as zero, which it may never have been.
static void mark_forgotten_locals(FrameValues *values) {
    Arena arena = {0};
    MethodBody body = method_body(values->method);
    LiveLocals live = liveness_at(liveness_build(&arena, flow_build(&arena, &body)), values->bci);
    for (unsigned local = 0; local < MINIMUM(values->local_count, values->slot_count); local++)
        values->slots[local].is_removed |= values->slots[local].kind != KIND_NONE && !local_is_live(live, local);
    arena_free(&arena);
}

static void append_slots(Film *film, Thread *thread, Thread *owner, const Activation *activation, Text *json) {
    SCOPED_FRAME_VALUES(values);
    frame_values_read(thread, owner, activation, &values);
    if (activation->position && !flags.Debuggable) mark_forgotten_locals(&values);
    for (const FrameSlot *slot = values.slots; slot < values.slots + values.slot_count; slot++) {
        bool is_reference = slot->kind == KIND_REFERENCE;
        if (slot->is_removed)
            json_put(json, "\"X\"");
        else
            objects_append_value(&film->objects, json, slot->kind,
                                 is_reference ? value_object(*slot->object) : slot->value);
    }
}

// method, bci, is optimised, [slots]; or the name of the newest of a run, and its length.
static void append_row(Film *film, Thread *thread, Thread *owner, const Row *row, Text *json) {
    const Method *method = row->newest.method;
    if (row->run) {
        SCOPED_TEXT(name);
        text_format(&name, "%s.%s", class_external_name(method->holder), method->name->text);
        json_string(json, name.bytes);
        return json_put(json, "%u", row->run);
    }
    const Entry *entry = catalog_method(&film->catalog, method);
    if (entry->repeats) objects_show_statics(&film->objects, class_origin(method->holder));
    json_put(json, "%d,%u,%d,[", entry->number, row->newest.bci, row->newest.position != NULL);
    append_slots(film, thread, owner, &row->newest, json);
    text_append_char(json, ']');
}

static int number_thread(Film *film, const Thread *owner) {
    SCOPED_TEXT(name);
    SCOPED_TEXT(item);
    if (owner->current_thread == owner->carrier_thread)
        java_thread_append_name(&name, owner);
    else
        text_append(&name, "virtual thread");
    json_put(&item, "[%" PRId64, KNOWN_FIELD(int64_t, owner->current_thread, OFFSET_THREAD_TID));
    json_string(&item, text_string(&name));
    text_append_char(&item, ']');
    return numbering_add(&film->threads, &item);
}

// [thread, newest frame, depth, bytes in use], unless it has no frame to open. The last row takes all that remain.
static bool append_stack(Film *film, Thread *thread, Thread *owner) {
    Row rows[MOST_ROWS];
    unsigned count = 0, depth = 0;
    bool has_opened = false;
    if (!owner->current_thread) return false;
    FOR_EACH_ACTIVATION (each, owner) {
        if (method_is_hidden_frame(each.method)) continue;
        depth++;
        bool opens = count < MOST_ROWS - 1 && is_opened(each.method);
        has_opened |= opens;
        if (!opens && count && rows[count - 1].run)
            rows[count - 1].run++;
        else
            rows[count++] = (Row){each, !opens};
    }
    if (!has_opened) return false;

    Text texts[MOST_ROWS] = {0};
    for (unsigned index = 0; index < count; index++) append_row(film, thread, owner, &rows[index], &texts[index]);
    int frame = NO_CALLER;
    while (count--) {
        SCOPED_TEXT(item);
        text_format(&item, "[%d,%s]", frame, texts[count].bytes);
        frame = numbering_add(&film->frames, &item);
        text_free(&texts[count]);
    }
    json_put(&film->moments, "[%d,%d,%u,%td]", number_thread(film, owner), frame, depth,
             owner->stack_end - frame_first(owner).sp);
    return true;
}

// [time, begins a statement, instructions skipped so far, collections so far, stacks]; the first is the one that steps.
static void take_moment(Film *film, Thread *thread, bool begins_statement) {
    HANDLE_SCOPE(thread);
    objects_begin_moment(&film->objects);
    json_put(&film->moments, "[");
    json_time(&film->moments, os_monotonic_nanoseconds());
    json_put(&film->moments, "%d,%" PRIu64 ",%" PRIu64 ",[", begins_statement, (uint64_t)skipped,
             statistics.collections);
    for (uint32_t index = film->actors.count, shown = 0; index-- && shown < MOST_STACKS;)
        shown += append_stack(film, thread, film->actors.items[index].thread);
    text_append(&film->moments, "]]");
    objects_end_moment(&film->objects, film->count++, begins_statement);
}

// Stepping.

static bool is_alive(const Thread *thread) {
    FOR_EACH_THREAD (each)
        if (each == thread) return true;
    return false;
}

// True if the instruction begins a statement, or goes on with one after a call that was stepped.
static bool move_actor(Thread *thread, const Method *method, unsigned bci) {
    MethodBody body = method_body(method);
    Actor now = {thread, method, thread->anchor.sp, body_line_number(&body, bci), bci}, before = {0};
    for (uint32_t index = steps.actors.count; index--;) {
        Actor actor = steps.actors.items[index];
        if (actor.thread == thread) before = actor;
        if (actor.thread == thread || !is_alive(actor.thread)) VECTOR_REMOVE(&steps.actors, index);
    }
    if (steps.actors.count == 2 * MOST_STACKS) VECTOR_REMOVE(&steps.actors, 0);
    VECTOR_PUSH(&steps.actors, now);
    return before.method != method || before.frame != now.frame || before.line != now.line || before.bci >= bci;
}

static const char *bound_reached(void) {
    size_t bytes = steps.frames.items.length + steps.objects.versions.length + steps.catalog.methods.length;
    if (steps.count >= flags.ObserveSteps) return "steps";
    if (skipped >= (uint64_t)flags.ObserveSteps * SKIPS_FOR_A_STEP) return "skips";
    return bytes >= (size_t)flags.ObserveSteps * BYTES_FOR_A_STEP + MEGABYTE ? "size" : NULL;
}

static void step(Thread *thread, Method *method, unsigned bci) {
    Entry *entry = catalog_find(&steps.catalog, method);
    if (entry ? !entry->repeats : !aim_covers(method)) return;
    bool skips = entry && entry->repeats[bci] >= flags.ObserveRepeats;
    if (skips && ++skipped < (uint64_t)flags.ObserveSteps * SKIPS_FOR_A_STEP) return;
    world_stop(thread, "Observe");
    if (!steps.bound && (steps.bound = bound_reached())) {
        objects_release(&steps.objects);
        watches_end_stepping(thread);
    }
    if (!steps.bound) {
        catalog_method(&steps.catalog, method)->repeats[bci]++;
        take_moment(&steps, thread, move_actor(thread, method, bci));
    }
    world_resume(thread);
}

void moments_start_stepping(void) {
    static const Stepper aimed = {aim_covers, step};
    steps.objects.catalog = &steps.catalog;
    stepper = &aimed;
}

// The page.

static void append_film(const Film *film, Text *json) {
    json_put(json, "\"film\":{\"isStepped\":%d,\"wasCrowded\":%d,\"skipped\":%" PRIu64 ",\"bound\":", film == &steps,
             film->objects.was_crowded, (uint64_t)skipped);
    json_string(json, film->bound);
    json_list(json, "moments", &film->moments);
    json_list(json, "frames", &film->frames.items);
    json_list(json, "threads", &film->threads.items);
    json_list(json, "objects", &film->objects.identities);
    json_list(json, "versions", &film->objects.versions);
    catalog_append(&film->catalog, json);
    text_append_char(json, '}');
}

static void append_present(Thread *thread, Text *json) {
    Film film = {.objects.catalog = &film.catalog};
    FOR_EACH_THREAD (each) VECTOR_PUSH(&film.actors, (Actor){.thread = each});
    take_moment(&film, thread, true);
    append_film(&film, json);
    objects_release(&film.objects);
    catalog_free(&film.catalog);
    numbering_free(&film.frames);
    numbering_free(&film.threads);
    text_free(&film.moments);
    text_free(&film.objects.identities);
    text_free(&film.objects.versions);
    VECTOR_FREE(&film.actors);
}

void moments_append(Thread *thread, bool may_look, Text *json) {
    world_stop(thread, "Observe");
    if (steps.count || !may_look)
        append_film(&steps, json);
    else
        append_present(thread, json);
    world_resume(thread);
}
