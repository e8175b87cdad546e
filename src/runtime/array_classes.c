// Making array classes. One is made after those of all its supertypes, under the definition lock.
#include "runtime/defining.h"

#include "classfile/descriptor.h"
#include "model/class_builder.h"
#include "model/names.h"
#include "model/well_known.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/unloading.h"

// Null without an exception if it has too many supertypes.
static Class *build_array_class(Thread *thread, Kind element, Class *component) {
    SAFE_LOCK_SCOPE(thread, &definition_lock);
    if (component && component->array_class) return component->array_class;
    Class *array = array_class_build(element, component);
    if (!array || !class_settle_in(thread, array, NULL, NULL)) return NULL;
    if (component) component->array_class = array;
    return array;
}

Class *primitive_array_class_define(Thread *thread, Kind element) { return build_array_class(thread, element, NULL); }

static bool ensure_array_of_supertype(Thread *thread, const Class *component, LowPointer super) {
    return !super || super == to_low(component) || class_array_of(thread, from_low(super));
}

Class *class_array_of(Thread *thread, Class *component) {
    Class *array = atomic_load_explicit(&component->array_class, memory_order_acquire);
    if (LIKELY(array)) return array;
    if (strspn(component->name->text, "[") >= MAXIMUM_ARRAY_DIMENSIONS) {
        throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, NULL);
        return NULL;
    }
    if (component->name->length + strlen(class_is_array(component) ? "[" : "[L;") > SYMBOL_MAXIMUM_LENGTH) {
        throw_new(thread, LINKAGE_ERROR, "the name of an array class exceeds %d bytes", SYMBOL_MAXIMUM_LENGTH);
        return NULL;
    }
    if (!thread_check_stack(thread)) return NULL;
    HANDLE_SCOPE(thread);
    handle_new(thread, class_mirror(component));
    if (!unloading_make_room(thread, boot_loader)) return NULL;
    for (unsigned depth = 0; depth < DISPLAY_SIZE; depth++)
        if (!ensure_array_of_supertype(thread, component, component->display[depth])) return NULL;
    FOR_EACH_SECONDARY(entry, component) {
        if (!ensure_array_of_supertype(thread, component, entry->class)) return NULL;
    }
    array = build_array_class(thread, KIND_REFERENCE, component);
    if (!array && !has_exception(thread))
        throw_new(thread, LINKAGE_ERROR, "class %s[] has too many supertypes", class_type_name(component));
    return array;
}

Class *class_array_of_mirror(Thread *thread, Object *component) {
    Class *class = class_from_mirror(component);
    Class *array = class ? class_array_of(thread, class) : known_array_classes[mirror_kind(component)];
    if (!array) return NULL;
    Object *mirror = class ? class_mirror(class) : component;
    LowPointer *noted = &KNOWN_FIELD(LowPointer, mirror, OFFSET_CLASS_VM_ARRAY_CLASS);
    if (!__atomic_load_n(noted, __ATOMIC_RELAXED)) __atomic_store_n(noted, to_low(array), __ATOMIC_RELEASE);
    return array;
}
