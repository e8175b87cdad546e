#include "runtime/failures.h"

#include "heap/barrier.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/known_fields.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"

typedef struct Failure {
    const void *key;
    Handle error;
} Failure;

Object *failure_find(const Class *class, const void *key) {
    for (const LowList *node = from_low(class->failures); node; node = from_low(node->next)) {
        const Failure *failure = from_low(node->item);
        if (failure->key == key) return *failure->error;
    }
    return NULL;
}

void failure_record(Class *class, const void *key, Object *error) {
    Failure *failure = METASPACE_NEW(class->realm, Failure);
    *failure = (Failure){key, realm_add_root(class->realm, error)};
    low_list_add(&class->failures, class->realm, failure);
}

void failure_repeat(Thread *thread, Object *error) {
    HANDLE_SCOPE(thread);
    Handle original = handle_new(thread, error);
    Class *class = object_class(error);
    char *message = string_to_c(known_load(error, OFFSET_THROWABLE_DETAIL_MESSAGE));
    throw_of_class(thread, class, message);
    string_free_c(message);
    Object *cause = known_load(*original, OFFSET_THROWABLE_CAUSE);
    if (object_class(thread->pending_exception) == class) {
        if (cause != *original)
            reference_store(thread->pending_exception, known_offsets[OFFSET_THROWABLE_CAUSE], cause);
    } else if (!exception_is(thread->pending_exception, VIRTUAL_MACHINE_ERROR)) {
        throw_object(thread, *original); // its class has no constructor that fits
    }
}
