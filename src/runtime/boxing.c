#include "runtime/boxing.h"

#include "heap/barrier.h"
#include "runtime/allocation.h"
#include "runtime/known_fields.h"
#include "runtime/loading.h"

Value value_load(const Object *object, size_t offset, Kind kind) {
    switch (kind) {
    case KIND_BOOLEAN: return value_int(FIELD(uint8_t, object, offset) != 0);
    case KIND_BYTE: return value_int(FIELD(int8_t, object, offset));
    case KIND_CHAR: return value_int(FIELD(uint16_t, object, offset));
    case KIND_SHORT: return value_int(FIELD(int16_t, object, offset));
    case KIND_INT:
    case KIND_FLOAT: return value_int(FIELD(int32_t, object, offset));
    case KIND_LONG:
    case KIND_DOUBLE: return value_long(FIELD(int64_t, object, offset));
    case KIND_REFERENCE: return value_object(reference_load_weak(object, offset));
    default: UNREACHABLE();
    }
}

void value_store(Object *object, size_t offset, Kind kind, Value value) {
    switch (kind) {
    case KIND_BOOLEAN: FIELD(uint8_t, object, offset) = value.as_int & 1; break;
    case KIND_BYTE: FIELD(int8_t, object, offset) = (int8_t)value.as_int; break;
    case KIND_CHAR:
    case KIND_SHORT: FIELD(int16_t, object, offset) = (int16_t)value.as_int; break;
    case KIND_INT:
    case KIND_FLOAT: FIELD(int32_t, object, offset) = value.as_int; break;
    case KIND_LONG:
    case KIND_DOUBLE: FIELD(int64_t, object, offset) = value.as_long; break;
    case KIND_REFERENCE: reference_store(object, offset, value.as_object); break;
    default: UNREACHABLE();
    }
}

bool value_widen(Value *value, Kind from, Kind to) {
    // A number widens to any kind of a higher rank but char.
    static const uint8_t ranks[KIND_COUNT] = {[KIND_BYTE] = 1, [KIND_SHORT] = 2, [KIND_CHAR] = 2,  [KIND_INT] = 3,
                                              [KIND_LONG] = 4, [KIND_FLOAT] = 5, [KIND_DOUBLE] = 6};
    if (from == to) return true;
    if (!ranks[from] || ranks[from] >= ranks[to] || to == KIND_CHAR) return false;
    int64_t integer = from == KIND_LONG ? value->as_long : value->as_int;
    if (to == KIND_LONG) *value = value_long(integer);
    if (to == KIND_FLOAT) *value = value_float((float)integer);
    if (to == KIND_DOUBLE) *value = value_double(from == KIND_FLOAT ? (double)value->as_float : (double)integer);
    return true;
}

typedef struct Wrapper {
    KnownClass class;
    KnownField value;
} Wrapper;

#define WRAPPER(name) {KNOWN_##name, OFFSET_##name##_VALUE}
static const Wrapper wrappers[KIND_COUNT] = {
    [KIND_BOOLEAN] = WRAPPER(BOOLEAN), [KIND_CHAR] = WRAPPER(CHARACTER), [KIND_FLOAT] = WRAPPER(FLOAT),
    [KIND_DOUBLE] = WRAPPER(DOUBLE),   [KIND_BYTE] = WRAPPER(BYTE),      [KIND_SHORT] = WRAPPER(SHORT),
    [KIND_INT] = WRAPPER(INTEGER),     [KIND_LONG] = WRAPPER(LONG),
};

Object *box_value(Thread *thread, Kind kind, Value value) {
    if (kind == KIND_REFERENCE) return value.as_object;
    if (kind == KIND_VOID) return NULL;
    Class *class = known_class_initialized(thread, wrappers[kind].class);
    Object *box = class ? new_instance(thread, class) : NULL;
    if (box) value_store(box, known_offsets[wrappers[kind].value], kind, value);
    return box;
}

KnownClass wrapper_class(Kind kind) { return wrappers[kind].class; }

Kind wrapped_kind(const Class *class) {
    for (Kind kind = KIND_BOOLEAN; kind <= KIND_LONG; kind++)
        if (class == known_classes[wrappers[kind].class]) return kind;
    return KIND_NONE;
}

Kind unbox_value(const Object *box, Value *value) {
    Kind kind = box ? wrapped_kind(object_class(box)) : KIND_NONE;
    if (kind) *value = value_load(box, known_offsets[wrappers[kind].value], kind);
    return kind;
}

Object *cached_box(Kind kind, Value value) {
#define CACHE(name, least) {KNOWN_##name##_CACHE, OFFSET_##name##_CACHE_CACHE, least}
    static const struct {
        KnownClass class;
        KnownField array;
        int least;
    } CACHES[KIND_COUNT] = {[KIND_CHAR] = CACHE(CHARACTER, 0),
                            [KIND_SHORT] = CACHE(SHORT, -128),
                            [KIND_INT] = CACHE(INTEGER, -128),
                            [KIND_LONG] = CACHE(LONG, -128)};
    const Class *holder = known_classes[CACHES[kind].class];
    if (!holder || !class_is_initialized(holder)) return NULL;
    const Object *cache = known_load(*holder->mirror, CACHES[kind].array);
    uint64_t index = (uint64_t)(kind == KIND_LONG ? value.as_long : value.as_int) - (uint64_t)CACHES[kind].least;
    return index < (uint64_t)array_length(cache) ? array_load(cache, index) : NULL;
}
