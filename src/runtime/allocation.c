#include "runtime/allocation.h"

#include "base/fault_injection.h"
#include "classfile/class_file.h"
#include "heap/allocator.h"
#include "heap/barrier.h"
#include "heap/copy.h"
#include "heap/heap.h"
#include "heap/regions.h"
#include "model/names.h"
#include "runtime/agent_hooks.h"
#include "runtime/array_copy.h"
#include "runtime/budget.h"
#include "runtime/calls.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/java_call.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/recording.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"

static inline Object *new_object_from(void *(*allocate)(Mutator *, size_t), Thread *thread, Class *class, size_t size) {
    if (fault_strikes(FAULT_JAVA_HEAP)) return throw_out_of_memory(thread, "Java heap space"), NULL;
    Object *object = allocate(&thread->mutator, size);
    const char *refusal = UNLIKELY(!object) ? heap_take_refusal() : NULL;
    if (UNLIKELY(!object) && !refusal && unloading_was_deferred()) {
        unloading_collect_fully(thread);
        object = allocate(&thread->mutator, size);
    }
    if (UNLIKELY(!object) && budget_widen_heap(thread, size)) object = allocate(&thread->mutator, size);
    if (UNLIKELY(!object)) {
        budget_note_heap_error(thread);
        if (!refusal) refusal = heap_take_refusal();
        if (!refusal) refusal = "Java heap space";
        if (!thread->making_error) TELL_AGENTS(exhausted, thread, RESOURCE_HEAP, refusal);
        throw_out_of_memory(thread, refusal);
        return NULL;
    }
    atomic_store_explicit(&object->header, class->prototype_header, memory_order_relaxed);
    RECORD(allocated, thread, class);
    return object;
}

Object *new_object_of_size(Thread *thread, Class *class, size_t size) {
    return new_object_from(heap_allocate, thread, class, size);
}

Object *new_instance(Thread *thread, Class *class) { return new_object_of_size(thread, class, class->instance_size); }

Object *new_instance_checked(Thread *thread, Class *class) {
    if (!class) {
        throw_new(thread, INSTANTIATION_EXCEPTION, NULL);
    } else if (class_is_array(class) || class->access & (ACC_INTERFACE | ACC_ABSTRACT)) {
        throw_new(thread, INSTANTIATION_EXCEPTION, "%s", class_external_name(class));
    } else if (class->shape == SHAPE_MIRROR) {
        throw_new(thread, ILLEGAL_ACCESS_EXCEPTION, "%s", class_external_name(class));
    } else if (class_initialize(thread, class)) {
        return new_instance(thread, class);
    }
    return NULL;
}

static bool check_not_negative(Thread *thread, int32_t length) {
    if (UNLIKELY(length < 0)) throw_new(thread, NEGATIVE_ARRAY_SIZE_EXCEPTION, "%d", length);
    return length >= 0;
}

Object *new_array(Thread *thread, Class *array_class, int32_t length) {
    if (!check_not_negative(thread, length)) return NULL;
    if (UNLIKELY(length > ARRAY_MAXIMUM_LENGTH)) {
        throw_out_of_memory(thread, "Requested array size exceeds VM limit");
        return NULL;
    }
    Object *array = new_object_of_size(thread, array_class, array_size(array_class->element_kind, (size_t)length));
    if (array) FIELD(int32_t, array, ARRAY_LENGTH_OFFSET) = length;
    return array;
}

Object *new_array_of(Thread *thread, Class *component, int32_t length) {
    Class *array_class = class_array_of(thread, component);
    return array_class ? new_array(thread, array_class, length) : NULL;
}

Object *new_primitive_array(Thread *thread, Kind element, int32_t length) {
    return new_array(thread, known_array_classes[element], length);
}

Object *new_byte_array_from(Thread *thread, const void *bytes, size_t length) {
    Object *array = new_primitive_array(thread, KIND_BYTE, (int32_t)MINIMUM(length, INT32_MAX));
    if (array && length) memcpy(array_data(array, KIND_BYTE), bytes, length);
    return array;
}

static Object *new_nested_arrays(Thread *thread, Class *array_class, int32_t dimensions, const Value *lengths) {
    Object *outer = new_array(thread, array_class, lengths[0].as_int);
    if (!outer || dimensions == 1) return outer;
    HANDLE_SCOPE(thread);
    Handle array = handle_new(thread, outer);
    for (int32_t index = 0; index < lengths[0].as_int; index++) {
        Object *inner = new_nested_arrays(thread, array_class->component, dimensions - 1, lengths + 1);
        if (!inner) return NULL;
        array_store(*array, (size_t)index, inner);
    }
    return *array;
}

Object *new_multi_array(Thread *thread, Class *array_class, int32_t dimensions, const Value *lengths) {
    // A length after a zero makes nothing, but is still checked.
    for (int32_t dimension = 0; dimension < dimensions; dimension++)
        if (!check_not_negative(thread, lengths[dimension].as_int)) return NULL;
    return new_nested_arrays(thread, array_class, dimensions, lengths);
}

// In pieces, with safepoints between them.
static Object *clone_long_array(Thread *thread, Handle original, Object *unfinished, int32_t first) {
    HANDLE_SCOPE(thread);
    Handle copy = handle_new(thread, unfinished);
    system_array_copy(thread, original, first, copy, first, array_length(unfinished) - first);
    return *copy;
}

// The copy is not zeroed first. A heap dump or an agent could read it at a safepoint, so what is still stale when one
// is requested is zeroed after all. An array of more than one region starts at the start of one.
static Object *clone_large_primitives(Thread *thread, Handle original, Class *class, size_t size) {
    Object *copy = new_object_from(allocator_take_uncleared, thread, class, size);
    if (!copy) return NULL;
    uint8_t *bytes = (uint8_t *)copy;
    size_t done = MINIMUM(size, REGION_SIZE);
    object_copy_fields(copy, *original, done);
    for (; done < size && !safepoint_is_requested(thread); done += REGION_SIZE)
        copy_elements(bytes + done, (const uint8_t *)*original + done, MINIMUM(size - done, REGION_SIZE));
    if (done >= size) return copy;
    allocator_zero_run((Claim){bytes + done, bytes + size});
    Kind element = class->element_kind;
    return clone_long_array(thread, original, copy,
                            (int32_t)((done - array_base(element)) >> object_model.element_shift[element]));
}

Object *clone_object(Thread *thread, Handle original) {
    Class *class = object_class(*original);
    // A copy of a Reference would be unknown to the collector's lists.
    bool allowed = class_is_array(class) || (class->flags & CLASS_CLONEABLE && class->shape == SHAPE_INSTANCE);
    if (!allowed) {
        throw_new(thread, CLONE_NOT_SUPPORTED_EXCEPTION, "%s", class_external_name(class));
        return NULL;
    }
    size_t size = object_size_as(*original, class);
    bool is_long = class_is_array(class) && size > MEGABYTE;
    // A concurrent collector zeroes a long array without holding up its pauses.
    if (size > LARGEST_ORDINARY_OBJECT / 4 && class_is_array(class) && class->element_kind != KIND_REFERENCE &&
        !(is_long && barrier_layout.is_concurrent))
        return clone_large_primitives(thread, original, class, size);
    Object *copy =
        is_long ? new_array(thread, class, array_length(*original)) : new_object_of_size(thread, class, size);
    if (!copy) return NULL;
    if (is_long) return clone_long_array(thread, original, copy, 0);
    object_copy_fields(copy, *original, size);
    if (LIKELY(!(class->flags & CLASS_FINALIZABLE))) return copy;

    HANDLE_SCOPE(thread);
    Handle finalizable = handle_new(thread, copy);
    register_finalizer(thread, finalizable);
    return has_exception(thread) ? NULL : *finalizable;
}

void register_finalizer(Thread *thread, Handle object) {
    Method *method = known_method(thread, CALL_FINALIZER_REGISTER);
    if (method) JAVA_CALL(thread, method, value_object(*object));
}

// Compiled code takes a new object to be young, so one that a collection has seen meanwhile is replaced.
static Object *report_sample(Thread *thread, Object *object) {
    HANDLE_SCOPE(thread);
    Handle sample = handle_new(thread, object);
    uint64_t collections = heap_collection_count();
    TELL_AGENTS(allocated, thread, sample);
    if (heap_collection_count() == collections) return *sample;
    Class *class = object_class(*sample);
    return class_is_array(class) ? new_array(thread, class, array_length(*sample)) : new_instance(thread, class);
}

static inline Object *sampled(Thread *thread, Object *object) {
    bool is_due = AGENTS_LISTEN(allocated) && object && heap_allocated_by(&thread->mutator) >= thread->next_sample;
    return is_due ? report_sample(thread, object) : object;
}

Object *runtime_new_instance(Thread *thread, Class *class) { return sampled(thread, new_instance(thread, class)); }

Object *runtime_new_array(Thread *thread, Class *array_class, int32_t length) {
    return sampled(thread, new_array(thread, array_class, length));
}

Object *runtime_new_array_of(Thread *thread, Class *component, int32_t length) {
    return sampled(thread, new_array_of(thread, component, length));
}

Object *runtime_new_multi_array(Thread *thread, Class *array_class, int32_t dimensions, Value *lengths) {
    return new_multi_array(thread, array_class, dimensions, lengths);
}
