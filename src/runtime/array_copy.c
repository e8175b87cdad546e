#include "runtime/array_copy.h"

#include "heap/copy.h"
#include "model/names.h"
#include "runtime/exceptions.h"
#include "runtime/safepoint.h"

enum { ELEMENTS_BETWEEN_POLLS = 1 << 18 };

static const char *element_name(const Class *array_class) {
    return array_class->element_kind == KIND_REFERENCE ? "object array" : kind_name(array_class->element_kind);
}

static bool check_types(Thread *thread, const Class *source, const Class *target) {
    if (!class_is_array(source))
        throw_new(thread, ARRAY_STORE_EXCEPTION, "arraycopy: source type %s is not an array",
                  class_external_name(source));
    else if (!class_is_array(target))
        throw_new(thread, ARRAY_STORE_EXCEPTION, "arraycopy: destination type %s is not an array",
                  class_external_name(target));
    else if (source->element_kind != target->element_kind)
        throw_new(thread, ARRAY_STORE_EXCEPTION, "arraycopy: type mismatch: can not copy %s[] into %s[]",
                  element_name(source), element_name(target));
    else
        return true;
    return false;
}

static void throw_outside(Thread *thread, const char *which, int64_t index, const Object *array) {
    throw_new(thread, ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, "arraycopy: %s index %ld out of bounds for %s[%d]", which,
              index, element_name(object_class(array)), array_length(array));
}

static bool check_ranges(Thread *thread, const Object *source, int64_t source_index, const Object *target,
                         int64_t target_index, int32_t count) {
    if (source_index < 0)
        throw_outside(thread, "source", source_index, source);
    else if (target_index < 0)
        throw_outside(thread, "destination", target_index, target);
    else if (count < 0)
        throw_new(thread, ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, "arraycopy: length %d is negative", count);
    else if (source_index + count > array_length(source))
        throw_outside(thread, "last source", source_index + count, source);
    else if (target_index + count > array_length(target))
        throw_outside(thread, "last destination", target_index + count, target);
    else
        return true;
    return false;
}

static void throw_element_mismatch(Thread *thread, const Class *source, const Class *target) {
    if (class_is_subtype(target, source))
        throw_new(thread, ARRAY_STORE_EXCEPTION,
                  "arraycopy: element type mismatch: can not cast one of the elements of %s[] to the type of the "
                  "destination array, %s",
                  class_external_name(source), class_external_name(target));
    else
        throw_new(thread, ARRAY_STORE_EXCEPTION, "arraycopy: type mismatch: can not copy %s[] into %s[]",
                  class_external_name(source), class_external_name(target));
}

void system_array_copy(Thread *thread, Handle source, int32_t source_index, Handle target, int32_t target_index,
                       int32_t count) {
    if (UNLIKELY(!handle_get(source) || !handle_get(target))) {
        throw_new(thread, NULL_POINTER_EXCEPTION, NULL);
        return;
    }
    const Class *source_class = object_class(*source), *target_class = object_class(*target);
    if (!check_types(thread, source_class, target_class)) return;
    if (!check_ranges(thread, *source, source_index, *target, target_index, count)) return;

    bool all_fit = source_class == target_class || class_is_subtype(source_class, target_class);
    bool backward = *source == *target && source_index < target_index;
    for (size_t left = (size_t)count; left;) {
        size_t piece = MINIMUM(left, ELEMENTS_BETWEEN_POLLS);
        size_t position = backward ? left - piece : (size_t)count - left;
        size_t from = (size_t)source_index + position, to = (size_t)target_index + position;
        if (all_fit) {
            array_copy(source_class->element_kind, *source, from, *target, to, piece);
        } else if (array_copy_checked(*source, from, *target, to, piece) < piece) {
            throw_element_mismatch(thread, source_class->component, target_class->component);
            return;
        }
        left -= piece;
        if (left) safepoint_poll(thread);
    }
}
