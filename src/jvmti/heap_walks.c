// Iterating over the heap and following references. The world is stopped after a full collection, so objects are known
// by their addresses. The functions of JVMTI 1.0 are adapters around the later ones.
#include "heap/barrier.h"
#include "heap/heap.h"
#include "heap/root_set.h"
#include "heap/tracing.h"
#include "jvmti/environment.h"
#include "model/members.h"
#include "runtime/boxing.h"
#include "runtime/debuggee.h"
#include "runtime/frame_access.h"
#include "runtime/known_fields.h"
#include "runtime/monitor.h"
#include "runtime/strings.h"

typedef struct Walk {
    RootVisitor root_visitor;
    Thread *thread;
    Environment *environment;
    jint filter;
    const Class *class; // null for any
    bool takes_subclasses;
    jvmtiHeapCallbacks callbacks;
    void *data;
    bool is_aborted;
    bool has_lost_tag;
    // While references are followed.
    HashTable reached;
    VECTOR(Object *) unvisited;
    jvmtiHeapReferenceKind root_kind;
    jvmtiHeapReferenceInfo root_info;
} Walk;

// An object as a callback sees it. The callback may change the tag.
typedef struct Subject {
    Object *object;
    jlong tag, old_tag, class_tag, size;
    jint length; // -1 unless it is an array
} Subject;

static Subject subject_of(const Walk *walk, Object *object) {
    const Class *class = object_class(object);
    jlong tag = tag_get(walk->environment, object);
    return (Subject){object,
                     tag,
                     tag,
                     tag_get(walk->environment, class_mirror(class)),
                     (jlong)object_size(object),
                     class_is_array(class) ? array_length(object) : -1};
}

static jint after_callback(Walk *walk, Subject *subject, jint result) {
    if (subject->tag != subject->old_tag && !tag_set(walk->thread, walk->environment, subject->object, subject->tag))
        walk->is_aborted = walk->has_lost_tag = true;
    subject->old_tag = subject->tag;
    walk->is_aborted |= (result & JVMTI_VISIT_ABORT) != 0;
    return result;
}

static bool is_reported(const Walk *walk, const Subject *subject) {
    const Class *class = object_class(subject->object);
    if (walk->is_aborted ||
        (walk->class && (walk->takes_subclasses ? !class_is_subtype(class, walk->class) : class != walk->class)))
        return false;
    return !(walk->filter & (subject->tag ? JVMTI_HEAP_FILTER_TAGGED : JVMTI_HEAP_FILTER_UNTAGGED)) &&
           !(walk->filter & (subject->class_tag ? JVMTI_HEAP_FILTER_CLASS_TAGGED : JVMTI_HEAP_FILTER_CLASS_UNTAGGED));
}

// Fields are numbered after those of every superinterface and superclass.
static jint interface_field_count(const Class *class) {
    jint count = 0;
    FOR_EACH_SECONDARY(entry, class) {
        const Class *super = from_low(entry->class);
        if (super != class && class_is_interface(super)) count += super->file->field_count;
    }
    return count;
}

static jint inherited_field_count(const Class *class) {
    return class->super ? inherited_field_count(class->super) + class->super->file->field_count : 0;
}

typedef void FieldVisitor(Walk *walk, Object *object, const Field *field, jvmtiHeapReferenceKind kind, jint index);

static void visit_declared_fields(Walk *walk, Object *object, const Class *holder, jint base, bool statics,
                                  FieldVisitor *visit) {
    for (unsigned index = 0; index < holder->field_count && !walk->is_aborted; index++)
        if (!!(holder->fields[index].access & ACC_STATIC) == statics)
            visit(walk, object, &holder->fields[index],
                  statics ? JVMTI_HEAP_REFERENCE_STATIC_FIELD : JVMTI_HEAP_REFERENCE_FIELD,
                  base + inherited_field_count(holder) + (jint)index);
}

// Those of a mirror are the static ones of its class.
static void visit_fields(Walk *walk, Object *object, FieldVisitor *visit) {
    const Class *class = object_class(object);
    if (class->shape == SHAPE_MIRROR) {
        const Class *mirrored = class_from_mirror(object);
        if (mirrored && mirrored->file)
            visit_declared_fields(walk, object, mirrored, interface_field_count(mirrored), true, visit);
    } else if (!class_is_array(class)) {
        jint base = interface_field_count(class);
        for (; class; class = class->super) visit_declared_fields(walk, object, class, base, false, visit);
    }
}

// Primitive values.

static void report_primitive_field(Walk *walk, Object *object, const Field *field, jvmtiHeapReferenceKind kind,
                                   jint index) {
    if (field->kind == KIND_REFERENCE || field->flags & FIELD_INJECTED) return;
    Subject subject = subject_of(walk, object);
    jvalue value = {.j = value_load(object, field->offset, field->kind).as_long};
    after_callback(walk, &subject,
                   walk->callbacks.primitive_field_callback(kind, &(jvmtiHeapReferenceInfo){.field = {index}},
                                                            subject.class_tag, &subject.tag, value,
                                                            kind_letter(field->kind), walk->data));
}

static void report_primitives(Walk *walk, Object *object) {
    const jvmtiHeapCallbacks *callbacks = &walk->callbacks;
    if (!callbacks->primitive_field_callback && !callbacks->array_primitive_value_callback &&
        !callbacks->string_primitive_value_callback)
        return;
    if (!is_reported(walk, &(Subject[]){subject_of(walk, object)}[0])) return;
    if (callbacks->primitive_field_callback) visit_fields(walk, object, report_primitive_field);
    const Class *class = object_class(object);
    Subject subject = subject_of(walk, object);
    if (walk->is_aborted) return;
    if (callbacks->array_primitive_value_callback && class->shape == SHAPE_PRIMITIVE_ARRAY) {
        after_callback(walk, &subject,
                       callbacks->array_primitive_value_callback(subject.class_tag, subject.size, &subject.tag,
                                                                 subject.length, kind_letter(class->element_kind),
                                                                 array_data(object, class->element_kind), walk->data));
    } else if (callbacks->string_primitive_value_callback && class == known_classes[KNOWN_STRING] &&
               known_load(object, OFFSET_STRING_VALUE)) {
        int32_t length = string_length(object);
        jchar *units = AGENT_NEW_ARRAY(jchar, length);
        string_copy_utf16(object, 0, length, units);
        after_callback(walk, &subject,
                       callbacks->string_primitive_value_callback(subject.class_tag, subject.size, &subject.tag, units,
                                                                  length, walk->data));
        memory_free(MEMORY_JNI, units);
    }
}

// Iteration.

static void report_object(Object *object, void *context) {
    Walk *walk = context;
    Subject subject = subject_of(walk, object);
    if (!is_reported(walk, &subject)) return;
    if (walk->callbacks.heap_iteration_callback)
        after_callback(walk, &subject,
                       walk->callbacks.heap_iteration_callback(subject.class_tag, subject.size, &subject.tag,
                                                               subject.length, walk->data));
    report_primitives(walk, object);
}

// Following references.

static void reach(Walk *walk, Object *object) {
    void **slot = hash_table_slot(&walk->reached, object);
    if (!*slot) VECTOR_PUSH(&walk->unvisited, object);
    *slot = object;
}

// A root has no referrer.
static void follow(Walk *walk, jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, Object *from,
                   Object *to) {
    if (!to || walk->is_aborted) return;
    Subject subject = subject_of(walk, to);
    if (!walk->callbacks.heap_reference_callback || !is_reported(walk, &subject)) return reach(walk, to);
    Subject referrer = from ? subject_of(walk, from) : (Subject){0};
    jlong *referrer_tag = from == to ? &subject.tag : from ? &referrer.tag : NULL;
    jint result =
        walk->callbacks.heap_reference_callback(kind, info, subject.class_tag, referrer.class_tag, subject.size,
                                                &subject.tag, referrer_tag, subject.length, walk->data);
    after_callback(walk, &referrer, result);
    if (after_callback(walk, &subject, result) & JVMTI_VISIT_OBJECTS) reach(walk, to);
}

static void follow_field(Walk *walk, Object *object, const Field *field, jvmtiHeapReferenceKind kind, jint index) {
    if (field->kind == KIND_REFERENCE)
        follow(walk, kind, &(jvmtiHeapReferenceInfo){.field = {index}}, object, reference_load(object, field->offset));
}

static void follow_class(Walk *walk, Object *mirror, const Class *class) {
    const Field *signers = class_declared_field(object_class(mirror), SYMBOL("signers"), SYMBOL("[Ljava/lang/Object;"));
    if (class->super && class->super->super)
        follow(walk, JVMTI_HEAP_REFERENCE_SUPERCLASS, NULL, mirror, class_mirror(class->super));
    follow(walk, JVMTI_HEAP_REFERENCE_CLASS_LOADER, NULL, mirror, handle_get(class->loader->object));
    follow(walk, JVMTI_HEAP_REFERENCE_PROTECTION_DOMAIN, NULL, mirror,
           known_load(mirror, OFFSET_CLASS_PROTECTION_DOMAIN));
    follow(walk, JVMTI_HEAP_REFERENCE_SIGNERS, NULL, mirror, reference_load(mirror, signers->offset));
    for (unsigned index = 0; index < class->interface_count; index++)
        follow(walk, JVMTI_HEAP_REFERENCE_INTERFACE, NULL, mirror, class_mirror(class->interfaces[index]));
}

static void visit_object(Walk *walk, Object *object) {
    const Class *class = object_class(object),
                *mirrored = class->shape == SHAPE_MIRROR ? class_from_mirror(object) : NULL;
    if (class->shape != SHAPE_MIRROR) follow(walk, JVMTI_HEAP_REFERENCE_CLASS, NULL, object, class_mirror(class));
    if (mirrored && mirrored->file) follow_class(walk, object, mirrored);
    for (jint index = 0; class->shape == SHAPE_REFERENCE_ARRAY && index < array_length(object); index++)
        follow(walk, JVMTI_HEAP_REFERENCE_ARRAY_ELEMENT, &(jvmtiHeapReferenceInfo){.array = {index}}, object,
               array_load(object, (size_t)index));
    visit_fields(walk, object, follow_field);
    report_primitives(walk, object);
}

static void follow_thread_root(Object **slot, void *context) {
    Walk *walk = context;
    bool has_info = walk->root_kind == JVMTI_HEAP_REFERENCE_JNI_LOCAL;
    follow(walk, walk->root_kind, has_info ? &walk->root_info : NULL, NULL, *slot);
}

static void follow_frames(Walk *walk, Thread *subject, Object *java_thread) {
    jvmtiHeapReferenceInfo info = {.stack_local = {tag_get(walk->environment, java_thread),
                                                   KNOWN_FIELD(jlong, java_thread, OFFSET_THREAD_TID), 0, NULL, 0, 0}};
    jvmtiHeapReferenceInfoStackLocal *place = &info.stack_local;
    follow(walk, JVMTI_HEAP_REFERENCE_THREAD, NULL, NULL, java_thread);
    Activation each = debuggee_first_activation(java_thread);
    walk->root_info.jni_local =
        (jvmtiHeapReferenceInfoJniLocal){place->thread_tag, place->thread_id, 0, method_id(each.method)};
    for (const uint8_t *last = NULL; each.method; activation_next(&each), place->depth++) {
        HANDLE_SCOPE(walk->thread);
        SCOPED_FRAME_VALUES(values);
        frame_values_read(walk->thread, subject, &each, &values);
        place->method = method_id(each.method);
        place->location = each.bci;
        bool has_removed = false;
        for (place->slot = 0; (unsigned)place->slot < values.slot_count; place->slot++) {
            const FrameSlot *slot = &values.slots[place->slot];
            if (slot->kind == KIND_REFERENCE)
                follow(walk, JVMTI_HEAP_REFERENCE_STACK_LOCAL, &info, NULL, *slot->object);
            has_removed |= slot->is_removed;
        }
        // What a removed object refers to is somewhere in the frame.
        walk->root_kind = JVMTI_HEAP_REFERENCE_OTHER;
        if (has_removed && !each.chunk && each.frame.sp != last)
            frame_visit_references(&each.frame, follow_thread_root, walk);
        if (has_removed) last = each.frame.sp;
    }
}

static void follow_global_root(RootVisitor *visitor, Handle slot) {
    jvmtiHeapReferenceKind kind = root_set_of(slot)->is_jni                    ? JVMTI_HEAP_REFERENCE_JNI_GLOBAL
                                  : object_class(*slot)->shape == SHAPE_MIRROR ? JVMTI_HEAP_REFERENCE_SYSTEM_CLASS
                                                                               : JVMTI_HEAP_REFERENCE_OTHER;
    follow((Walk *)visitor, kind, NULL, NULL, *slot);
}

static void follow_roots(Walk *walk) {
    walk->root_visitor.visit = follow_global_root;
    FOR_EACH_THREAD (each) {
        if (!each->carrier_thread) continue;
        if (each->current_thread != each->carrier_thread) follow_frames(walk, each, each->current_thread);
        follow_frames(walk, each, each->carrier_thread);
        walk->root_kind = JVMTI_HEAP_REFERENCE_JNI_LOCAL;
        handles_visit(each, follow_thread_root, walk);
        walk->root_kind = JVMTI_HEAP_REFERENCE_MONITOR;
        monitors_visit_held(each, follow_thread_root, walk);
    }
    root_sets_visit(&walk->root_visitor, false, false);
}

typedef enum WalkSort { ITERATE, FOLLOW } WalkSort;

static jvmtiError run(jvmtiEnv *external, Walk walk, WalkSort sort, jclass mirror, jobject start) {
    ENTER(LIVE);
    REQUIRE(can_tag_objects);
    Class *class = NULL;
    if (mirror) TRY(class_of(mirror, &class));
    if (mirror && !class) return DONE; // a primitive type has no instances
    walk.thread = thread;
    walk.environment = environment;
    walk.class = class;
    walk.reached.category = walk.unvisited.category = MEMORY_JNI;
    STOPPED_WORLD(thread);
    heap_make_walkable("Heap Inspection Initiated GC");
    if (sort == ITERATE)
        heap_walk(report_object, &walk);
    else if (object_of(start))
        reach(&walk, object_of(start));
    else
        follow_roots(&walk);
    while (walk.unvisited.count && !walk.is_aborted) visit_object(&walk, VECTOR_POP(&walk.unvisited));
    hash_table_free(&walk.reached);
    VECTOR_FREE(&walk.unvisited);
    FAIL_IF(walk.has_lost_tag, OUT_OF_MEMORY);
    return DONE;
}

FUNCTION(IterateThroughHeap, jint filter, jclass class, const jvmtiHeapCallbacks *callbacks, const void *data) {
    NOT_NULL(callbacks);
    return run(external, (Walk){.filter = filter, .callbacks = *callbacks, .data = (void *)data}, ITERATE, class, NULL);
}

FUNCTION(FollowReferences, jint filter, jclass class, jobject start, const jvmtiHeapCallbacks *callbacks,
         const void *data) {
    NOT_NULL(callbacks);
    return run(external, (Walk){.filter = filter, .callbacks = *callbacks, .data = (void *)data}, FOLLOW, class, start);
}

// JVMTI 1.0.

typedef struct OldCallbacks {
    jvmtiHeapObjectCallback object;
    jvmtiHeapRootCallback root;
    jvmtiStackReferenceCallback stack;
    jvmtiObjectReferenceCallback reference;
    const void *data;
} OldCallbacks;

static jint control_of(jvmtiIterationControl control) {
    return control == JVMTI_ITERATION_ABORT      ? JVMTI_VISIT_ABORT
           : control == JVMTI_ITERATION_CONTINUE ? JVMTI_VISIT_OBJECTS
                                                 : 0;
}

static jint JNICALL old_object(jlong class_tag, jlong size, jlong *tag, UNUSED jint length, void *context) {
    const OldCallbacks *old = context;
    return control_of(old->object(class_tag, size, tag, (void *)old->data));
}

static jint JNICALL old_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info, jlong class_tag,
                                  UNUSED jlong referrer_class_tag, jlong size, jlong *tag,
                                  jlong *referrer_tag, // NOLINT(readability-non-const-parameter): JVMTI's signature
                                  UNUSED jint length, void *context) {
    const OldCallbacks *old = context;
    void *data = (void *)old->data;
    jvmtiHeapRootKind root = (jvmtiHeapRootKind)(kind - JVMTI_HEAP_REFERENCE_JNI_GLOBAL + JVMTI_HEAP_ROOT_JNI_GLOBAL);
    if (referrer_tag) {
        jvmtiObjectReferenceKind same =
            kind == JVMTI_HEAP_REFERENCE_SUPERCLASS ? JVMTI_REFERENCE_CLASS : (jvmtiObjectReferenceKind)kind;
        return old->reference ? control_of(old->reference(same, class_tag, size, tag, *referrer_tag,
                                                          info ? info->field.index : -1, data))
                              : 0;
    }
    if (!info) return old->root ? control_of(old->root(root, class_tag, size, tag, data)) : JVMTI_VISIT_OBJECTS;
    const jvmtiHeapReferenceInfoStackLocal *place = &info->stack_local; // which begins as that of a JNI local does
    jint slot = kind == JVMTI_HEAP_REFERENCE_STACK_LOCAL ? place->slot : -1;
    return old->stack ? control_of(old->stack(root, class_tag, size, tag, place->thread_tag, place->depth,
                                              place->method, slot, data))
                      : JVMTI_VISIT_OBJECTS;
}

static jvmtiError iterate_old(jvmtiEnv *external, jclass class, jvmtiHeapObjectFilter filter, OldCallbacks old) {
    NOT_NULL(old.object);
    FAIL_IF(filter < JVMTI_HEAP_OBJECT_TAGGED || filter > JVMTI_HEAP_OBJECT_EITHER, ILLEGAL_ARGUMENT);
    jint skipped = (filter & JVMTI_HEAP_OBJECT_TAGGED ? 0 : JVMTI_HEAP_FILTER_TAGGED) |
                   (filter & JVMTI_HEAP_OBJECT_UNTAGGED ? 0 : JVMTI_HEAP_FILTER_UNTAGGED);
    Walk walk = {
        .filter = skipped, .takes_subclasses = true, .callbacks.heap_iteration_callback = old_object, .data = &old};
    return run(external, walk, ITERATE, class, NULL);
}

static jvmtiError follow_old(jvmtiEnv *external, jobject start, OldCallbacks old) {
    return run(external, (Walk){.callbacks.heap_reference_callback = old_reference, .data = &old}, FOLLOW, NULL, start);
}

FUNCTION(IterateOverHeap, jvmtiHeapObjectFilter filter, jvmtiHeapObjectCallback callback, const void *data) {
    return iterate_old(external, NULL, filter, (OldCallbacks){.object = callback, .data = data});
}

FUNCTION(IterateOverInstancesOfClass, jclass class, jvmtiHeapObjectFilter filter, jvmtiHeapObjectCallback callback,
         const void *data) {
    FAIL_IF(!class, INVALID_CLASS);
    return iterate_old(external, class, filter, (OldCallbacks){.object = callback, .data = data});
}

FUNCTION(IterateOverReachableObjects, jvmtiHeapRootCallback root, jvmtiStackReferenceCallback stack,
         jvmtiObjectReferenceCallback reference, const void *data) {
    return follow_old(external, NULL, (OldCallbacks){NULL, root, stack, reference, data});
}

FUNCTION(IterateOverObjectsReachableFromObject, jobject start, jvmtiObjectReferenceCallback reference,
         const void *data) {
    FAIL_IF(!start, INVALID_OBJECT);
    NOT_NULL(reference);
    return follow_old(external, start, (OldCallbacks){.reference = reference, .data = data});
}

void heap_functions_add(jvmtiInterface_1 *table) {
    // clang-format off
    ADD_FUNCTION(IterateThroughHeap) ADD_FUNCTION(FollowReferences) ADD_FUNCTION(IterateOverHeap)
    ADD_FUNCTION(IterateOverInstancesOfClass) ADD_FUNCTION(IterateOverReachableObjects)
    ADD_FUNCTION(IterateOverObjectsReachableFromObject)
    // clang-format on
}
