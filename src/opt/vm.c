#include "opt/vm.h"

#include "base/symbol.h"
#include "classfile/descriptor.h"
#include "heap/barrier.h"
#include "heap/root_set.h"
#include "model/hierarchy.h"
#include "model/loader.h"
#include "model/members.h"
#include "model/versions.h"
#include "opt/optimizer.h"
#include "opt/type.h"
#include "runtime/loading.h"
#include "runtime/method_handles.h"
#include "runtime/resolution.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"

static void record(Compilation *compilation, Assumption assumption) {
    VECTOR_PUSH(&compilation->assumptions, assumption);
}

typedef struct WantedAssumption {
    const Assumption *all, *wanted;
} WantedAssumption;

static bool is_wanted(const void *number, const void *key) {
    const WantedAssumption *search = key;
    const Assumption *each = search->all + (uintptr_t)number - 1, *wanted = search->wanted;
    return each->kind == wanted->kind && each->context == wanted->context && each->method == wanted->method &&
           each->target == wanted->target;
}

static uint32_t assumption_hash(Assumption assumption) {
    return hash_combine(hash_word((uintptr_t)assumption.context), (uintptr_t)assumption.method);
}

// For those that can break, which installed code keeps.
static bool is_recorded(const Compilation *compilation, Assumption wanted) {
    return hash_table_find(&compilation->breakable, assumption_hash(wanted), is_wanted,
                           &(WantedAssumption){compilation->assumptions.items, &wanted});
}

static void record_once(Compilation *compilation, Assumption assumption) {
    if (is_recorded(compilation, assumption)) return;
    record(compilation, assumption);
    hash_table_insert(&compilation->breakable, assumption_hash(assumption),
                      (void *)(uintptr_t)compilation->assumptions.count);
}

static Class *known(Compilation *compilation, Class *class) {
    if (!class) return NULL;
    void **slot = hash_table_slot(&compilation->known_classes, class);
    if (!*slot) record(compilation, (Assumption){.kind = ASSUME_CLASS, .context = class});
    return *slot = class;
}

// Resolution has checked the access when it sets the target, but not yet what is particular to each use.
static bool waits_for_initialization(const Method *method, Link link, LinkUse use) {
    if (!link.target) return false;
    const Class *class;
    if (use == LINK_NEW) {
        class = from_low(link.target);
        if (class->access & (ACC_ABSTRACT | ACC_INTERFACE) || class_is_array(class)) return false;
    } else if (use == LINK_STATIC) {
        const Method *callee = from_low(link.target);
        if (link.dispatch != DISPATCH_DIRECT || !(callee->access & ACC_STATIC)) return false;
        class = callee->holder;
    } else if (use == LINK_GET_STATIC || use == LINK_PUT_STATIC) {
        const Field *field = from_low(link.target);
        bool may_write = !(field->access & ACC_FINAL) ||
                         (field->holder == class_origin(method->holder) && method->name == SYMBOL("<clinit>"));
        if (!(field->access & ACC_STATIC) || (use == LINK_PUT_STATIC && !may_write)) return false;
        class = field->holder;
    } else {
        return false;
    }
    return class->state >= CLASS_INITIALIZING;
}

// The link holds the resolved method, for the sake of invokevirtual, so it is never ready for an invokespecial that
// selects another. This gives what linking that instruction gives each time.
static Link with_special_selection(const Method *method, unsigned bci, Link link) {
    if (link.ready & LINK_SPECIAL || !(link.ready & LINK_VIRTUAL) || link.dispatch == DISPATCH_ADAPTER) return link;
    const Method *resolved = from_low(link.target);
    Class *named = class_named_by_call(method, bci);
    if (!named || method_is_constructor(resolved)) return link;
    Method *selected = select_special_in_classes(method->holder, named, resolved);
    if (!selected || selected == resolved || selected->access & ACC_ABSTRACT) return link;
    return (Link){.target = to_low(selected), .ready = LINK_SPECIAL, .kind = link.kind};
}

Resolution vm_resolution(Compilation *compilation, Method *method, unsigned bci, LinkUse use) {
    Link link = link_load(link_of_instruction(method, bci));
    if (use == LINK_SPECIAL) link = with_special_selection(method, bci, link);
    if (!(link.ready & use) && !waits_for_initialization(method, link, use)) return (Resolution){0};
    record(compilation, (Assumption){.kind = ASSUME_LINK, .offset = bci, .method = method, .bits = link.bits});
    return (Resolution){true, link, from_low(link.target)};
}

Class *vm_resolved_class(Compilation *compilation, const Class *from, unsigned constant) {
    Class *class = resolved_class(from, constant);
    if (class)
        record(compilation,
               (Assumption){
                   .kind = ASSUME_CLASS_CONSTANT, .offset = constant, .context = (Class *)from, .subtype = class});
    return known(compilation, class);
}

Class *vm_class(Compilation *compilation, Class *class) { return known(compilation, class); }

Class *vm_known_class(Compilation *compilation, KnownClass class) { return known(compilation, known_classes[class]); }

Class *vm_primitive_array_class(Compilation *compilation, Kind kind) {
    return known(compilation, known_array_classes[kind]);
}

Class *vm_array_class(Compilation *compilation, Class *component) { return known(compilation, component->array_class); }

bool vm_is_initialized(Compilation *compilation, Class *class) {
    if (!class_is_initialized(class)) return false;
    record(compilation, (Assumption){.kind = ASSUME_INITIALIZED, .context = class});
    return true;
}

void vm_note_inlined(Compilation *compilation, Method *method) {
    record(compilation, (Assumption){.kind = ASSUME_METHOD, .method = method});
}

static Class *class_if_loaded(const Loader *loader, const char *descriptor) {
    if (*descriptor == '[') {
        Kind element = kind_from_letter(descriptor[1]);
        if (element != KIND_REFERENCE) return known_array_classes[element];
        Class *component = class_if_loaded(loader, descriptor + 1);
        Class *array = component ? component->array_class : NULL;
        return array ? array : known_array_classes[KIND_REFERENCE];
    }
    Utf8 text = descriptor_class_name(descriptor_type(descriptor).text);
    const Symbol *name = symbol_find(text.bytes, text.length);
    if (!name) return NULL;
    Class *class = loader_find_class(loader, name);
    // No other loader may define a class of a package that the boot loader has under java.
    if (!class && symbol_starts_with(name, "java/")) class = loader_find_class(boot_loader, name);
    return class && !class_is_interface(class) ? class : NULL;
}

Type vm_declared_type(Compilation *compilation, const Class *holder, const char *descriptor) {
    Kind kind = kind_from_letter(*descriptor);
    if (kind != KIND_REFERENCE) return type_of_kind(kind);
    Class *class = class_if_loaded(holder->loader, descriptor), *named = class;
    while (named && class_is_array(named)) named = named->component;
    if (named)
        record(compilation, (Assumption){.kind = ASSUME_CLASS_NAME, .context = (Class *)holder, .subtype = named});
    return type_of_class(known(compilation, class));
}

static Type member_type(Compilation *compilation, const void *member, const Class *holder, const char *descriptor) {
    Type *type = hash_table_get(&compilation->declared_types, member);
    if (!type) {
        type = ARENA_NEW(&compilation->arena, Type);
        *type = vm_declared_type(compilation, holder, descriptor);
        hash_table_put(&compilation->declared_types, member, type);
    }
    return *type;
}

Type vm_field_type(Compilation *compilation, const Field *field) {
    if (field->kind != KIND_REFERENCE) return type_of_kind(field->kind);
    return member_type(compilation, field, field->holder, field->descriptor->text);
}

Type vm_result_type(Compilation *compilation, const Method *method) {
    if (method->result_kind != KIND_REFERENCE) return type_of_kind(method->result_kind);
    return member_type(compilation, method, method->holder, descriptor_result(method->descriptor->text).text.bytes);
}

static bool is_enum(const Class *class) { return class->access & ACC_ENUM; }

// Reflection cannot reach into the class library, so only deserialisation rewrites the finals of its classes.
static bool trusts_finals(const Class *class) {
    if (class->flags & CLASS_TRUSTS_FINALS) return true;
    return class_module(class) == class_module(known_classes[KNOWN_OBJECT]) &&
           (is_enum(class) || !class_is_subtype(class, known_classes[KNOWN_SERIALIZABLE]));
}

static bool is_call_site_target(const Field *field) {
    return field && field->holder == known_classes[KNOWN_CALL_SITE] &&
           field->offset == known_offsets[OFFSET_CALL_SITE_TARGET] && !(field->access & ACC_STATIC);
}

unsigned vm_field_access_flags(Compilation *compilation, const Field *field) {
    Class *holder = field->holder;
    bool is_static = field->access & ACC_STATIC;
    // The collector clears a referent at any safepoint.
    if (field->access & ACC_VOLATILE || (holder == known_classes[KNOWN_REFERENCE] && !is_static)) return ACCESS_ORDERED;
    if (is_call_site_target(field)) return 0;
    unsigned stable = field->flags & FIELD_STABLE ? ACCESS_STABLE : 0;
    if (!(field->access & ACC_FINAL)) return stable;
    // System.setOut and its like write final fields.
    bool trusted = is_static ? holder != known_classes[KNOWN_SYSTEM] && vm_is_initialized(compilation, holder)
                             : trusts_finals(holder);
    return stable | (trusted && !final_field_is_rewritten(field) ? ACCESS_IMMUTABLE : 0);
}

static bool assume_if_it_holds(Compilation *compilation, Assumption assumption) {
    if (is_recorded(compilation, assumption)) return true;
    RUNNING_REGION(compilation->thread);
    hierarchy_lock();
    bool holds = assumptions_hold(&assumption, 1);
    hierarchy_unlock();
    if (holds) record_once(compilation, assumption);
    return holds;
}

bool vm_assume_leaf(Compilation *compilation, Class *class) {
    if (class_is_final(class)) return true;
    if (class_is_array(class)) return vm_assume_leaf(compilation, class->component);
    if (class->access & (ACC_ABSTRACT | ACC_INTERFACE) || !class->super) return false;
    return assume_if_it_holds(compilation, (Assumption){.kind = ASSUME_LEAF_CLASS, .context = class});
}

bool vm_assume_not_finalizable(Compilation *compilation, Class *class) {
    if (class->flags & CLASS_FINALIZABLE) return false;
    return assume_if_it_holds(compilation, (Assumption){.kind = ASSUME_NO_FINALIZABLE_SUBTYPE, .context = class});
}

Method *vm_assume_unique_method(Compilation *compilation, Class *type, Method *resolved) {
    RUNNING_REGION(compilation->thread);
    hierarchy_lock();
    Method *target = hierarchy_unique_method(type, resolved);
    hierarchy_unlock();
    if (target)
        record_once(compilation,
                    (Assumption){.kind = ASSUME_UNIQUE_METHOD, .context = type, .method = resolved, .target = target});
    return target;
}

Class *vm_assume_unique_subtype(Compilation *compilation, Class *type) {
    RUNNING_REGION(compilation->thread);
    hierarchy_lock();
    Class *subtype = hierarchy_unique_concrete_subtype(type);
    hierarchy_unlock();
    if (subtype)
        record_once(compilation, (Assumption){.kind = ASSUME_UNIQUE_SUBTYPE, .context = type, .subtype = subtype});
    return known(compilation, subtype);
}

Method *vm_select(Compilation *compilation, Class *receiver, Method *resolved) {
    if (known(compilation, receiver)->state == CLASS_LOADED) return NULL;
    Method *selected = method_select(receiver, resolved);
    return selected && !(selected->flags & METHOD_THROWS) ? selected : NULL;
}

// The thread is running.
static Node *object_node(Compilation *compilation, Object *object) {
    if (!object) return constant_null(&compilation->graph);
    HashTable *by_address = &compilation->objects_by_address;
    if (compilation->stop_count != world_stop_count()) {
        compilation->stop_count = world_stop_count();
        hash_table_clear(by_address);
        VECTOR_FOR_EACH (each, &compilation->objects)
            hash_table_put(by_address, handle_get((*each)->object->slot), *each);
    }
    Node *node = hash_table_get(by_address, object);
    if (node) return node;
    Class *class = known(compilation, object_class(object));
    node = node_new(&compilation->graph, IR_OBJECT, KIND_REFERENCE, 0, NULL);
    node->type = type_exactly(class);
    node->object = ARENA_NEW(&compilation->arena, HeapConstant);
    if (class_is_array(class)) node->object->length = array_length(object);
    if (class->shape == SHAPE_MIRROR) node->object->mirrored = known(compilation, class_from_mirror(object));
    if (node->object->mirrored) hash_table_put(&compilation->mirrors, node->object->mirrored, node);
    hash_table_put(by_address, object, node);
    VECTOR_PUSH(&compilation->objects, node);
    node->object->slot = root_allocate(&code_roots, object); // last, as the compilation may end at any allocation
    return node;
}

Node *vm_constant_in(Compilation *compilation, Handle root, bool is_literal) {
    RUNNING_REGION(compilation->thread);
    Node *node = object_node(compilation, handle_get(root));
    if (node->operation != IR_OBJECT) return node;
    node->object->is_public |= is_literal;
    record(compilation, (Assumption){.kind = ASSUME_ROOT, .holder = root, .bits = (uintptr_t)node->object->slot});
    return node;
}

Node *vm_mirror(Compilation *compilation, Class *class) {
    class = class_origin(class);
    Node *mirror = hash_table_get(&compilation->mirrors, class);
    return mirror ? mirror : vm_constant_in(compilation, class->mirror, false);
}

// False if the compilation is to do without the value.
static bool may_use_private_value(Compilation *compilation) {
    compilation->met_private_value = true;
    return !compilation->withholds_private_values;
}

// Apart from the arguments that it binds, a method handle is all shape. ImmutableCollections draws new random numbers
// in every run, and so does an enum for its hash. What -Xbootclasspath/a adds is part of the program.
static bool is_public_location(const HeapConstant *holder, Access access) {
    const Field *field = access.field;
    if (!field) return holder->is_public;
    const Class *class = field->holder;
    if (class->loader != boot_loader || !class_module(class)->name) return access.kind == KIND_BOOLEAN;
    if (field->access & ACC_STATIC)
        return class->name != SYMBOL("java/util/ImmutableCollections") && !(class->flags & CLASS_HIDDEN);
    if (class->name == SYMBOL("java/lang/Enum")) return field->name != SYMBOL("hash");
    if (holder->is_public || access.kind == KIND_BOOLEAN || is_enum(class) || class == known_classes[KNOWN_CLASS])
        return true;
    if (class->package->name == SYMBOL("jdk/incubator/vector")) return true; // species and operators, but no lanes
    if (class->package->name == SYMBOL("jdk/internal/foreign/layout")) return true; // sizes and alignments
    return class->package->name == SYMBOL("java/lang/invoke") &&
           class->super->name != SYMBOL("java/lang/invoke/BoundMethodHandle");
}

Node *vm_constant_length(Compilation *compilation, Node *array) {
    return array->object->is_public || may_use_private_value(compilation)
               ? constant_int(&compilation->graph, array->object->length)
               : NULL;
}

// Code that can never run may access a constant as what it is not.
static bool has_location(const Node *object, Access access) {
    const Class *class = object->type.class;
    if (access.field && access.field->access & ACC_STATIC) return object->object->mirrored == access.field->holder;
    if (access.field) return class_is_subtype(class, access.field->holder);
    if (!class_is_array(class)) return false;
    Kind element = class->element_kind == KIND_BOOLEAN ? KIND_BYTE : class->element_kind;
    return access.kind == element && access.offset >= (int32_t)array_base(element) &&
           (size_t)access.offset < array_element_offset(element, (size_t)object->object->length);
}

static unsigned array_dimensions(const Field *field) { return (unsigned)strspn(field->descriptor->text, "["); }

Node *vm_constant_load(Compilation *compilation, Node *object, Access access) {
    bool is_target = is_call_site_target(access.field);
    bool is_stable = access.field ? access.flags & ACCESS_STABLE : object->object->stable_dimensions;
    if (!(access.flags & ACCESS_IMMUTABLE || is_stable || is_target) || !has_location(object, access)) return NULL;
    RUNNING_REGION(compilation->thread);
    Handle holder = object->object->slot;
    bool is_reference = access.kind == KIND_REFERENCE, is_public = is_public_location(object->object, access);
    Object *referent = is_reference ? reference_load(*holder, (size_t)access.offset) : NULL;
    int64_t bits = is_reference ? 0 : constant_field_bits(*holder, (size_t)access.offset, access.kind);
    if (!(access.flags & ACCESS_IMMUTABLE) && !referent && !bits) return NULL;
    if (!is_public && !(is_reference && access.field) && !may_use_private_value(compilation)) return NULL;
    Node *value = is_reference ? object_node(compilation, referent)
                               : constant_of(&compilation->graph, kind_on_stack(access.kind), bits);
    // The JDK keeps the environment's strings, and a method handle the program's objects.
    if (referent && is_public &&
        (class_is_array(object_class(referent)) ||
         (object->object->is_public && !access.field && object_class(referent) != known_classes[KNOWN_STRING])))
        value->object->is_public = true;
    if (is_target) {
        object->object->embedded = value->object->embedded = true;
        record_once(compilation, (Assumption){.kind = ASSUME_CALL_SITE_TARGET,
                                              .call_site = holder,
                                              .call_site_target = value->object->slot});
        return value;
    }
    if (is_stable && value->operation == IR_OBJECT && type_is_array(value->type)) {
        unsigned dimensions = access.field ? array_dimensions(access.field) : object->object->stable_dimensions - 1u;
        value->object->stable_dimensions = (uint8_t)MAXIMUM(dimensions, value->object->stable_dimensions);
    }
    record(compilation, (Assumption){.kind = ASSUME_CONSTANT,
                                     .value_kind = access.kind,
                                     .offset = (uint32_t)access.offset,
                                     .holder = holder,
                                     .bits = referent ? (uintptr_t)value->object->slot : (uint64_t)bits});
    return value;
}

Kind vm_mirrored_kind(Compilation *compilation, Node *mirror) {
    RUNNING_REGION(compilation->thread);
    return mirror_kind(handle_get(mirror->object->slot));
}

int32_t vm_peek_int(Compilation *compilation, Node *array, unsigned index) {
    RUNNING_REGION(compilation->thread);
    return FIELD(volatile int32_t, handle_get(array->object->slot), array_element_offset(KIND_INT, index));
}

static Method *method_held_by(Compilation *compilation, Node *object, AssumptionKind kind) {
    KnownClass class = kind == ASSUME_HANDLE_ENTRY ? KNOWN_METHOD_HANDLE : KNOWN_MEMBER_NAME;
    if (object->operation != IR_OBJECT || !class_extends_known(object->type.class, class)) return NULL;
    RUNNING_REGION(compilation->thread);
    Method *method = (kind == ASSUME_HANDLE_ENTRY ? method_handle_entry : member_name_method)(*object->object->slot);
    if (!method) return NULL;
    known(compilation, method->holder);
    record(compilation, (Assumption){.kind = kind, .holder = object->object->slot, .target = method});
    return method;
}

Method *vm_method_handle_entry(Compilation *compilation, Node *method_handle) {
    return method_held_by(compilation, method_handle, ASSUME_HANDLE_ENTRY);
}

Method *vm_member_method(Compilation *compilation, Node *member_name) {
    return method_held_by(compilation, member_name, ASSUME_MEMBER_METHOD);
}

void vm_recall_profile(Compilation *compilation, Method *method) {
    if (!optimizer_observer.recall_profile) return;
    void **recalled = hash_table_slot(&compilation->recalled, method);
    if (*recalled) return;
    *recalled = method;
    RUNNING_REGION(compilation->thread);
    optimizer_observer.recall_profile(method);
}

static const Profile *counted_profile(const Method *method) {
    const Profile *profile = method->profile;
    return profile && (profile->baseline || profile->recall == RECALLED || profile->recall == RECALLED_IN_PART)
               ? profile
               : NULL;
}

bool vm_has_profile(const Method *method) { return counted_profile(method); }

BranchProfile vm_branch_profile(const Method *method, unsigned bci) {
    const BranchProfile *counts = profile_branch(counted_profile(method), bci);
    return counts ? *counts : (BranchProfile){0};
}

void vm_switch_profile(const Method *method, unsigned bci, uint32_t *counts, unsigned count) {
    const uint32_t *source = profile_switch(counted_profile(method), bci);
    for (unsigned i = 0; i < count; i++) counts[i] = source ? source[i] : 0;
}

ObservedTypes vm_type_profile(Compilation *compilation, const Method *method, unsigned bci) {
    const TypeProfile *source = profile_types(counted_profile(method), bci);
    if (!source) return (ObservedTypes){0};
    RUNNING_REGION(compilation->thread);
    TypeProfile copy = *source;
    ObservedTypes types = {.total = copy.others, .others = copy.others, .nulls = copy.nulls};
    for (unsigned i = 0; i < PROFILED_TYPES; i++) {
        if (!copy.rows[i].class_index) continue;
        ObservedType row = {known(compilation, class_from_index(copy.rows[i].class_index)),
                            MAXIMUM(copy.rows[i].count, 1)};
        unsigned place = types.count++;
        for (; place && types.rows[place - 1].count < row.count; place--) types.rows[place] = types.rows[place - 1];
        types.rows[place] = row;
        types.total += row.count;
    }
    return types;
}

bool vm_has_hashed_instance(const Class *class) { return class->has_hashed_instance; }

unsigned vm_trap_count(const Method *method, unsigned bci, TrapReason reason) {
    return profile_trap_count(method, bci, reason);
}

unsigned vm_optimized_size(Compilation *compilation, const Method *method) {
    const Profile *profile = method->profile;
    if (!profile || !profile->optimized) return 0;
    RUNNING_REGION(compilation->thread); // code is freed only while the world is stopped
    const Code *code = profile->optimized;
    return code ? code->size : 0;
}
