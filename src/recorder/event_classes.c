#include "recorder/event_classes.h"

#include "base/log.h"
#include "base/vector.h"
#include "classfile/event_members.h"
#include "classfile/packing.h"
#include "heap/barrier.h"
#include "model/members.h"
#include "model/names.h"
#include "recorder/buffer.h"
#include "recorder/constants.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/java_call.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/redefinition.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

typedef enum Mark { MARK_CONSIDERED = 1 << 0, MARK_INSTRUMENTED = 1 << 1 } Mark;

static HashTable marks = {.category = MEMORY_RUNTIME}; // by Class, under the buffer's lock
static _Atomic bool registers_eagerly;
static _Atomic int64_t unloaded_count;

// Gives the marks that it had.
static uintptr_t add_marks(const Class *class, uintptr_t added) {
    BUFFER_LOCK_SCOPE();
    uintptr_t before = (uintptr_t)hash_table_get(&marks, class);
    if (added) hash_table_put(&marks, class, (void *)(before | added));
    return before;
}

static const Field *configuration_field(const Class *class) {
    const Field *field =
        class_declared_field(class, SYMBOL(EVENT_CONFIGURATION_FIELD), SYMBOL(EVENT_CONFIGURATION_DESCRIPTOR));
    return field && field->access & ACC_STATIC && field->access & ACC_SYNTHETIC ? field : NULL;
}

bool event_class_is_excluded(const Class *class) { return class_is_concrete(class) && !configuration_field(class); }

// Those of java.base do not extend jdk.jfr.Event, and the class library registers them itself.
static bool is_public_event(const Class *class) {
    while (class && (class->loader != boot_loader || class->name != SYMBOL("jdk/jfr/Event"))) class = class->super;
    return class;
}

// @Registered is inherited, and is true by default.
static bool wants_registration(Thread *thread, const Class *class) {
    Method *find =
        boot_method(thread, "java/lang/Class", "getAnnotation", "(Ljava/lang/Class;)Ljava/lang/annotation/Annotation;");
    Method *value = find ? boot_method(thread, "jdk/jfr/Registered", "value", "()Z") : NULL;
    if (!value) return false;
    Value annotation =
        JAVA_CALL(thread, find, value_object(class_mirror(class)), value_object(class_mirror(value->holder)));
    if (has_exception(thread)) return false;
    return !annotation.as_object || (JAVA_CALL_VIRTUAL(thread, value, annotation).as_int && !has_exception(thread));
}

static bool register_once(Thread *thread, Class *class) {
    if (!configuration_field(class) || add_marks(class, MARK_CONSIDERED) & MARK_CONSIDERED) return true;
    if (is_public_event(class) && wants_registration(thread, class)) {
        Method *method = boot_method(thread, "jdk/jfr/FlightRecorder", "register", "(Ljava/lang/Class;)V");
        if (method) JAVA_CALL(thread, method, value_object(class_mirror(class)));
    }
    return !has_exception(thread);
}

bool event_class_initializing(Thread *thread, Class *class) {
    return !registers_eagerly || register_once(thread, class);
}

void event_classes_register_eagerly(void) { registers_eagerly = true; }

Object *event_classes_list(Thread *thread) {
    HANDLE_SCOPE(thread);
    Method *create = boot_method(thread, "java/util/ArrayList", "<init>", "()V");
    Method *add = create ? boot_method(thread, "java/util/ArrayList", "add", "(Ljava/lang/Object;)Z") : NULL;
    Handle list = handle_new(thread, add ? new_instance(thread, add->holder) : NULL);
    if (!*list) return NULL;
    JAVA_CALL(thread, create, value_object(*list));

    VECTOR(Handle) found = {.category = MEMORY_RUNTIME};
    world_stop(thread, "JFREventClasses");
    FOR_EACH_CLASS (class) {
        bool is_usable = class->state == CLASS_INITIALIZED || class->state == CLASS_INITIALIZING;
        if (is_usable && class_extends_known(class, KNOWN_EVENT) && configuration_field(class))
            VECTOR_PUSH(&found, handle_new(thread, class_mirror(class)));
    }
    world_resume(thread);
    for (Handle *mirror = found.items; mirror < found.items + found.count && !has_exception(thread); mirror++) {
        Class *class = class_from_mirror(**mirror);
        if (!register_once(thread, class))
            LOG(JFR, WARNING, "Could not register the event class %s: %s", class_external_name(class),
                class_external_name(object_class(thread->pending_exception)));
        exception_take(thread);
        JAVA_CALL(thread, add, value_object(*list), value_object(**mirror));
    }
    VECTOR_FREE(&found);
    return *list;
}

Object *event_class_configuration(Thread *thread, Class *class) {
    const Field *field = configuration_field(class);
    if (!field || !class_initialize(thread, class) || !register_once(thread, class)) return NULL;
    return reference_load(class_mirror(class), field->offset);
}

bool event_class_set_configuration(Thread *thread, Class *class, Handle configuration) {
    const Field *field = configuration_field(class);
    if (!field || !class_initialize(thread, class)) return false;
    reference_store(class_mirror(class), field->offset, *configuration);
    return true;
}

static uint64_t type_id_of(const Class *class) {
    BUFFER_LOCK_SCOPE();
    return class_key(class);
}

// Replaces the file in `bytes`.
static bool instrument(Thread *thread, const Class *class, Text *bytes) {
    Method *method = boot_method(thread, "jdk/jfr/internal/JVMUpcalls", "onRetransform", "(JZZLjava/lang/Class;[B)[B");
    if (!method) return false;
    Value id = value_long((int64_t)type_id_of(class));
    Object *array = new_byte_array_from(thread, bytes->bytes, bytes->length);
    if (!array) return false;
    const Object *after = JAVA_CALL(thread, method, id, value_void(), value_int(false), value_int(false),
                                    value_object(class_mirror(class)), value_object(array))
                              .as_object;
    if (has_exception(thread)) return false;
    text_truncate(bytes, 0);
    text_append_bytes(bytes, array_data(after, KIND_BYTE), (size_t)array_length(after));
    return true;
}

void event_classes_instrument(Thread *thread, Handle mirrors) {
    size_t count = (size_t)array_length(*mirrors), done = 0;
    Redefinition *redefinitions = MEMORY_NEW_ARRAY(MEMORY_RUNTIME, Redefinition, count + 1);
    Text *files = MEMORY_NEW_ARRAY(MEMORY_RUNTIME, Text, count + 1);
    for (size_t index = 0; index < count && !has_exception(thread); index++) {
        Class *class = class_from_mirror(array_load(*mirrors, index));
        class_file_original(class_newest(class)->file, &files[index]);
        if (!class_is_modifiable(class))
            LOG(JFR, WARNING, "The hidden class %s cannot record events", class_external_name(class));
        else if (instrument(thread, class, &files[index]))
            redefinitions[done++] = (Redefinition){class, (const uint8_t *)files[index].bytes, files[index].length,
                                                   .is_retransformation = true, .is_by_recorder = true};
    }
    if (!has_exception(thread) && classes_redefine(thread, redefinitions, done) != REDEFINED)
        throw_new(thread, RUNTIME_EXCEPTION, "Could not instrument the event classes; -Xlog:redefine says why");
    while (done-- && !has_exception(thread)) add_marks(redefinitions[done].class, MARK_INSTRUMENTED);
    for (size_t index = 0; index < count; index++) text_free(&files[index]);
    memory_free(MEMORY_RUNTIME, files);
    memory_free(MEMORY_RUNTIME, redefinitions);
}

bool event_class_is_instrumented(const Class *class) { return add_marks(class, 0) & MARK_INSTRUMENTED; }

void event_class_redefining(Thread *thread, const Class *class, Text *bytes) {
    if (event_class_is_instrumented(class) && !instrument(thread, class, bytes)) exception_take(thread);
}

void event_classes_forget_dead(void) {
    BUFFER_LOCK_SCOPE();
    VECTOR(const Class *) dead = {.category = MEMORY_RUNTIME};
    HASH_TABLE_FOR_EACH (entry, &marks)
        if (!((const Class *)entry->key)->realm->is_reached) VECTOR_PUSH(&dead, (const Class *)entry->key);
    VECTOR_FOR_EACH (class, &dead) hash_table_remove(&marks, *class);
    unloaded_count += dead.count;
    VECTOR_FREE(&dead);
}

int64_t event_classes_unloaded_count(void) { return unloaded_count; }
