// An object is in view if the frames or the statics lead to it through the program's own objects, arrays and
// collections. One that leaves the view may still be held by the library, so only a search of the whole heap calls it
// unreachable.
#include "observatory/objects.h"

#include "diag/holders.h"
#include "heap/barrier.h"
#include "heap/heap.h"
#include "heap/regions.h"
#include "model/loader.h"
#include "model/well_known.h"
#include "observatory/aim.h"
#include "observatory/json.h"
#include "os/clock.h"

#include <inttypes.h>

enum {
    MOST_IN_VIEW = 96,
    MOST_FOLLOWED = 256,
    MOST_STATICS = 16,
    MOST_ELEMENTS = 16,
    MOST_BYTES = 160,
    LONGEST_STRING = 80,
    NOT_FOLLOWED = -1,
    SEARCH_MILLISECONDS = 1000, // in all
    LARGEST_SEARCHED_HEAP = 128 * MEGABYTE,
};

// The page knows these letters.
typedef enum Standing {
    IN_VIEW = 'v',
    OUT_OF_VIEW = 'o',
    HELD = 'h', // when the heap was last searched
    UNREACHABLE = 'u',
    RECLAIMED = 'r',
    FORGOTTEN = 'f',
} Standing;

struct Followed {
    int number;
    Handle root;
    Object *object; // in this moment; null once it is reclaimed
    const Entry *class;
    bool is_statics; // it is the mirror of that class
    bool is_in_view;
    Standing fate;
    uint32_t digest; // of its last version
};

// A mirror may be in view as an object too, so its statics go by an address that no object has.
static const void *key_of(const Object *object, bool is_statics) { return (const char *)object + is_statics; }

void objects_begin_moment(Objects *objects) {
    hash_table_clear(&objects->by_address);
    objects->in_view.count = 0;
    VECTOR_FOR_EACH (each, &objects->followed) {
        Followed *followed = *each;
        followed->object = root_peek_weak(followed->root);
        followed->is_in_view = false;
        if (followed->object)
            hash_table_put(&objects->by_address, key_of(followed->object, followed->is_statics), followed);
    }
}

static Followed *follow(Objects *objects, Object *object, const Class *class, bool is_statics) {
    Followed *followed = MEMORY_NEW(MEMORY_OTHER, Followed);
    *followed = (Followed){++objects->count, root_allocate(&observed_roots, object), object,
                           catalog_class(objects->catalog, class), .is_statics = is_statics};
    VECTOR_PUSH(&objects->followed, followed);
    hash_table_put(&objects->by_address, key_of(object, is_statics), followed);
    json_put(&objects->identities, "[%d,%d,%zu,%d]", followed->class->number, is_statics, object_size(object),
             !is_statics && class_is_array(class) ? array_length(object) : -1);
    return followed;
}

static void bring_into_view(Objects *objects, Followed *followed) {
    if (!followed->is_in_view) VECTOR_PUSH(&objects->in_view, followed);
    followed->is_in_view = true;
}

static void show(Objects *objects, Object *object) {
    if (!object) return;
    Followed *followed = hash_table_get(&objects->by_address, object);
    if (followed && followed->is_in_view) return;
    if (objects->in_view.count >= MOST_IN_VIEW)
        objects->was_crowded = true;
    else
        bring_into_view(objects, followed ? followed : follow(objects, object, object_class(object), false));
}

void objects_show_statics(Objects *objects, const Class *class) {
    Object *mirror = handle_get(class->mirror);
    if (!mirror || hash_table_get(&objects->by_address, key_of(mirror, true))) return;
    unsigned count = 0;
    VECTOR_FOR_EACH (each, &objects->followed) count += (*each)->is_statics;
    if (count < MOST_STATICS && catalog_class(objects->catalog, class)->static_count)
        follow(objects, mirror, class, true);
}

// Values.

static int number_of(const Objects *objects, const Object *object) {
    const Followed *followed = object ? hash_table_get(&objects->by_address, object) : NULL;
    return followed ? followed->number : object ? NOT_FOLLOWED : 0;
}

static void append_value(const Objects *objects, Text *json, Kind kind, Value value) {
    switch (kind) {
    case KIND_NONE: return json_put(json, "null");
    case KIND_RETURN_ADDRESS: return json_put(json, "\"R%d\"", value.as_int);
    case KIND_REFERENCE: return json_put(json, "%d", number_of(objects, value.as_object));
    case KIND_FLOAT: return json_put(json, "\"F%" PRIx32 "\"", (uint32_t)value.bits); // the locale has no say in bits
    case KIND_DOUBLE: return json_put(json, "\"D%" PRIx64 "\"", value.bits);
    case KIND_LONG: return json_put(json, "\"J%" PRId64 "\"", value.as_long);
    case KIND_BYTE: return json_put(json, "\"B%d\"", (int8_t)value.as_int);
    case KIND_SHORT: return json_put(json, "\"S%d\"", (int16_t)value.as_int);
    default: return json_put(json, "\"%c%d\"", kind_letter(kind), value.as_int);
    }
}

void objects_append_value(Objects *objects, Text *json, Kind kind, Value value) {
    if (kind == KIND_REFERENCE) show(objects, value.as_object);
    append_value(objects, json, kind, value);
}

// The fields and the first elements of an object.
typedef struct Part {
    Kind kind;
    size_t offset;
    const Field *field;
} Part;

static unsigned part_count(const Followed *followed) {
    if (followed->is_statics) return followed->class->static_count;
    if (!class_is_array(object_class(followed->object))) return followed->class->field_count;
    return (unsigned)MINIMUM(array_length(followed->object), MOST_ELEMENTS);
}

static Part part_at(const Followed *followed, unsigned index) {
    const Class *class = object_class(followed->object);
    if (class_is_array(class))
        return (Part){class->element_kind, array_element_offset(class->element_kind, index), NULL};
    const Field *field = followed->class->fields[index + (followed->is_statics ? followed->class->field_count : 0)];
    return (Part){field->kind, field->offset, field};
}

static bool is_referent(Part part) {
    return part.field && part.field->holder == known_classes[KNOWN_REFERENCE] &&
           part.offset == known_offsets[OFFSET_REFERENCE_REFERENT];
}

static Value value_of(const Followed *followed, Part part) {
    if (is_referent(part)) return value_object(reference_peek(followed->object, part.offset));
    if (part.kind == KIND_REFERENCE) return value_object(reference_load(followed->object, part.offset));
    Value value = {0};
    memcpy(&value, (const char *)followed->object + part.offset, (size_t)1 << object_model.element_shift[part.kind]);
    return value;
}

static bool leads_into_view(Part part) {
    if (part.kind != KIND_REFERENCE) return false;
    if (!part.field || aim_owns(part.field->holder)) return true;
    const Class *holder = part.field->holder;
    return list_contains("java/util,java/util/concurrent/atomic", holder->package->name->text) ||
           symbol_starts_with(holder->name, "java/util/concurrent/Concurrent") ||
           symbol_starts_with(holder->name, "java/util/concurrent/CopyOnWrite");
}

// Breadth first, so that a crowded view loses what is farthest from the frames.
static void widen_view(Objects *objects) {
    for (uint32_t place = 0; place < objects->in_view.count; place++) {
        const Followed *followed = objects->in_view.items[place];
        for (unsigned index = 0, count = part_count(followed); index < count; index++) {
            Part part = part_at(followed, index);
            if (leads_into_view(part)) show(objects, value_of(followed, part).as_object);
        }
    }
}

// Fates.

static bool may_search(const Objects *objects) {
    return objects->search_nanoseconds < SEARCH_MILLISECONDS * NANOSECONDS_PER_MILLISECOND &&
           heap_used() <= LARGEST_SEARCHED_HEAP;
}

static void search_heap(Objects *objects) {
    enum { CAPACITY = MOST_FOLLOWED + MOST_IN_VIEW + MOST_STATICS };
    Followed *doubtful[CAPACITY];
    Object *addresses[CAPACITY];
    bool is_reached[CAPACITY];
    size_t count = 0;
    VECTOR_FOR_EACH (each, &objects->followed) {
        if (((*each)->fate != OUT_OF_VIEW && (*each)->fate != HELD) || count == CAPACITY) continue;
        doubtful[count] = *each;
        addresses[count++] = (*each)->object;
    }
    int64_t start = os_thread_cpu_nanoseconds();
    if (holders_reach(addresses, count, is_reached))
        for (size_t index = 0; index < count; index++) doubtful[index]->fate = is_reached[index] ? HELD : UNREACHABLE;
    objects->search_nanoseconds += os_thread_cpu_nanoseconds() - start;
}

// The oldest that are out of view make room. True if some object's fate is open.
static bool update_fates(Objects *objects) {
    bool has_doubts = false;
    uint32_t count = objects->followed.count;
    VECTOR_FOR_EACH (each, &objects->followed) {
        Followed *followed = *each;
        if (followed->is_in_view) {
            followed->fate = IN_VIEW;
        } else if (!followed->object || count > MOST_FOLLOWED) {
            followed->fate = followed->object ? FORGOTTEN : RECLAIMED;
            count--;
        } else if (followed->fate == IN_VIEW || (followed->fate == HELD && !may_search(objects))) {
            followed->fate = OUT_OF_VIEW;
        }
        has_doubts |= followed->fate == OUT_OF_VIEW;
    }
    return has_doubts;
}

// Versions.

static size_t shown_bytes(const Followed *followed) {
    return followed->is_statics ? 0 : MINIMUM(object_size(followed->object), MOST_BYTES);
}

static char space_letter(const Object *object) {
    return regions.table[region_index(object)].span ? 'h' : is_young(object) ? 'y' : 'o';
}

static uint32_t digest_of(const Objects *objects, const Followed *followed) {
    uint32_t digest =
        hash_combine(followed->fate << 8 | (uint8_t)space_letter(followed->object), (uintptr_t)followed->object);
    for (unsigned index = 0, count = part_count(followed); index < count; index++) {
        Part part = part_at(followed, index);
        Value value = value_of(followed, part);
        digest = hash_combine(digest,
                              part.kind == KIND_REFERENCE ? (uint64_t)number_of(objects, value.as_object) : value.bits);
    }
    return hash_combine(digest, hash_bytes(followed->object, shown_bytes(followed)));
}

// The address, the space, the first bytes in hexadecimal, the values, and a string's text.
static void append_contents(const Objects *objects, Text *json, const Followed *followed) {
    const Object *object = followed->object;
    json_put(json, "\"%" PRIxPTR "\",\"%c\",\"", (uintptr_t)object, space_letter(object));
    for (const uint8_t *at = (const uint8_t *)object, *end = at + shown_bytes(followed); at < end; at++)
        text_append_bytes(json, (char[]){"0123456789abcdef"[*at >> 4], "0123456789abcdef"[*at & 15]}, 2);
    text_append(json, "\",[");
    for (unsigned index = 0, count = part_count(followed); index < count; index++) {
        Part part = part_at(followed, index);
        append_value(objects, json, part.kind, value_of(followed, part));
    }
    text_append_char(json, ']');
    // A string has no array until its constructor has run.
    if (object_class(object) == known_classes[KNOWN_STRING] &&
        reference_load(object, known_offsets[OFFSET_STRING_VALUE]))
        json_java_string(json, string_view(object), LONGEST_STRING);
}

static void stop_following(Followed *followed) {
    root_free(followed->root);
    memory_free(MEMORY_OTHER, followed);
}

static bool has_ended(const Followed *followed) { return followed->fate == RECLAIMED || followed->fate == FORGOTTEN; }

static void write_versions(Objects *objects, uint32_t moment) {
    VECTOR_FOR_EACH (each, &objects->followed) {
        Followed *followed = *each;
        uint32_t digest = has_ended(followed) ? ~followed->digest : digest_of(objects, followed);
        if (digest == followed->digest) continue;
        followed->digest = digest;
        json_put(&objects->versions, "[%u,%d,\"%c\"", moment, followed->number, followed->fate);
        if (!has_ended(followed)) append_contents(objects, &objects->versions, followed);
        text_append_char(&objects->versions, ']');
    }
    uint32_t kept = 0;
    VECTOR_FOR_EACH (each, &objects->followed) {
        if (has_ended(*each))
            stop_following(*each);
        else
            objects->followed.items[kept++] = *each;
    }
    objects->followed.count = kept;
}

void objects_end_moment(Objects *objects, uint32_t moment, bool settles) {
    VECTOR_FOR_EACH (each, &objects->followed)
        if ((*each)->is_statics && (*each)->object) bring_into_view(objects, *each);
    widen_view(objects);
    if (update_fates(objects) && settles && may_search(objects)) search_heap(objects);
    write_versions(objects, moment);
}

void objects_release(Objects *objects) {
    VECTOR_FOR_EACH (each, &objects->followed) stop_following(*each);
    VECTOR_FREE(&objects->followed);
    VECTOR_FREE(&objects->in_view);
    hash_table_free(&objects->by_address);
}
