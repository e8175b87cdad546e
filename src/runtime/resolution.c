// Filling links. Threads may race through a resolution, which can run Java code; under one mutex the first result or
// the first LinkageError becomes the answer for good. The errors of fields and methods are not stored, since they come
// again by themselves.
#include "runtime/resolution.h"

#include "base/bit_set.h"
#include "classfile/bytecodes.h"
#include "model/members.h"
#include "model/names.h"
#include "model/versions.h"
#include "os/sync.h"
#include "runtime/access.h"
#include "runtime/boxing.h"
#include "runtime/calls.h"
#include "runtime/debuggee.h"
#include "runtime/exceptions.h"
#include "runtime/failures.h"
#include "runtime/frame.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/method_handles.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"

// The invokedynamic instructions of a method, by bci.
typedef struct DynamicSites {
    size_t count;
    struct {
        Link link;
        uint32_t bci;
    } sites[];
} DynamicSites;

static const Link FAILED = {0};

static Mutex lock;

// Stores the first target, and adds the uses of `value`. Gives the stored link.
static Link publish(Link *link, Link value) {
    mutex_lock(&lock);
    Link stored = link_load(link);
    if (!stored.target) stored = value;
    stored.ready |= value.ready;
    link_store(link, stored);
    mutex_unlock(&lock);
    return stored;
}

static bool repeats_failure(Thread *thread, const Class *from, const Link *link) {
    Object *error = failure_find(from, link);
    if (error) failure_repeat(thread, error);
    return error;
}

// Ends an attempt that gave `value` or left an exception pending, with whichever outcome came first. One that was made
// ahead of need does not count if it fails: the package may be exported by the time that the program asks.
static Link settle(Thread *thread, Class *from, Link *link, Link value) {
    bool has_failed = has_exception(thread);
    if (has_failed && (thread->may_not_ask_loaders || !exception_is(thread->pending_exception, LINKAGE_ERROR)))
        return FAILED;
    mutex_lock(&lock);
    Object *earlier_error = failure_find(from, link);
    if (!earlier_error && !link_load(link).target) {
        if (has_failed)
            failure_record(from, link, thread->pending_exception);
        else
            link_store(link, value);
    }
    mutex_unlock(&lock);
    Link stored = link_load(link);
    if (stored.target || earlier_error) exception_take(thread);
    if (earlier_error) failure_repeat(thread, earlier_error);
    return stored;
}

// Classes and other constants.

Class *resolved_class(const Class *from, unsigned index) {
    return class_is_linked(from) ? from_low(link_load(&from->links[index]).target) : NULL;
}

static Class *load_constant_class(Thread *thread, Class *from, unsigned index) {
    const ClassFile *file = from->file;
    Class *class = index == file->this_class
                       ? class_origin(from)
                       : class_load(thread, from->loader, realm_text_symbol(from->realm, file, index));
    return class && class_check_access(thread, class, from) ? class : NULL;
}

Class *resolve_class_without_linking(Thread *thread, Class *from, unsigned index) {
    return (class_is_linked(from) ? resolve_class : load_constant_class)(thread, from, index);
}

Class *resolve_class(Thread *thread, Class *from, unsigned index) {
    Class *class = resolved_class(from, index);
    if (LIKELY(class)) return class;
    if (!class_link(thread, from)) return NULL;
    Link *link = &from->links[index];
    if (repeats_failure(thread, from, link)) return NULL;
    class = load_constant_class(thread, from, index);
    Link value = {.target = to_low(class), .ready = LINK_CLASS, .kind = KIND_REFERENCE};
    return from_low(settle(thread, from, link, value).target);
}

static Value compute_constant(Thread *thread, Class *from, unsigned index, Kind *kind) {
    const ClassFile *file = from->file;
    *kind = constant_kind(file, index);
    switch (constant_tag(file, index)) {
    case CONSTANT_INTEGER:
    case CONSTANT_FLOAT: return (Value){.bits = constant_bits32(file, index)};
    case CONSTANT_LONG:
    case CONSTANT_DOUBLE: return (Value){.bits = constant_bits64(file, index)};
    case CONSTANT_STRING: {
        Utf8 text = constant_text(file, index);
        return value_object(string_intern_utf8(thread, text.bytes, text.length));
    }
    case CONSTANT_METHOD_TYPE: return value_object(link_method_type_constant(thread, from, (uint16_t)index));
    case CONSTANT_METHOD_HANDLE: return value_object(link_method_handle_constant(thread, from, (uint16_t)index));
    case CONSTANT_DYNAMIC: {
        Value value =
            value_object(thread_check_stack(thread) ? link_dynamic_constant(thread, from, (uint16_t)index) : NULL);
        *kind = kind_from_letter(constant_descriptor(file, index).bytes[0]);
        if (*kind != KIND_REFERENCE && !has_exception(thread)) unbox_value(value.as_object, &value);
        return value;
    }
    default:
        throw_new(thread, VERIFY_ERROR, "Constant %u of class %s cannot be loaded", index, class_external_name(from));
        return value_void();
    }
}

static Link link_constant(Thread *thread, Class *from, unsigned index) {
    Link *link = &from->links[index];
    if (constant_tag(from->file, index) == CONSTANT_CLASS)
        return resolve_class(thread, from, index) ? link_load(link) : FAILED;
    Link result = link_load(link);
    if (result.ready & LINK_CONSTANT) return result;
    if (repeats_failure(thread, from, link) || !realm_make_room_for_root(thread, from->realm)) return FAILED;
    result = (Link){.ready = LINK_CONSTANT};
    Value value = compute_constant(thread, from, index, &result.kind);
    if (has_exception(thread)) return settle(thread, from, link, FAILED);
    if (result.kind == KIND_REFERENCE)
        result.target = to_low(realm_add_root(from->realm, value.as_object));
    else
        result.target = to_low(memcpy(METASPACE_NEW(from->realm, Value), &value, sizeof value));
    return settle(thread, from, link, result);
}

bool resolve_constant(Thread *thread, Class *from, unsigned index, Value *value, Kind *kind) {
    Link link = class_link(thread, from) ? link_constant(thread, from, index) : FAILED;
    if (!link.target) return false;
    *value =
        link.ready & LINK_CLASS ? value_object(class_mirror(from_low(link.target))) : *(Value *)from_low(link.target);
    *kind = link.kind;
    return true;
}

// Initialises `class`. The uses become ready for good only once that is complete.
static Link after_initializing(Thread *thread, Link *link, Link value, Class *class, unsigned uses) {
    if (!class_initialize(thread, class)) return FAILED;
    value.ready |= uses;
    if (class_is_initialized(class)) publish(link, value);
    return value;
}

static Link link_new(Thread *thread, Class *from, unsigned index) {
    Class *class = resolve_class(thread, from, index);
    if (!class) return FAILED;
    Link *link = &from->links[index];
    if (class_is_concrete(class) && class != known_classes[KNOWN_CLASS])
        return after_initializing(thread, link, link_load(link), class, LINK_NEW);
    throw_new(thread, class_is_concrete(class) ? ILLEGAL_ACCESS_ERROR : INSTANTIATION_ERROR, "%s",
              class_external_name(class));
    return FAILED;
}

// Fields.

static Class *referenced_class(Thread *thread, Class *from, unsigned index) {
    return resolve_class(thread, from, constant_first(from->file, index));
}

Field *resolve_field(Thread *thread, Class *from, unsigned index) {
    if (!class_link(thread, from)) return NULL;
    Field *field = from_low(link_load(&from->links[index]).target);
    if (field) return field;
    Class *class = referenced_class(thread, from, index);
    if (!class) return NULL;
    field = resolve_field_in(thread, from, class, realm_name_symbol(from->realm, from->file, index),
                             realm_descriptor_symbol(from->realm, from->file, index));
    if (!field) return NULL;
    unsigned uses = field->access & ACC_STATIC  ? 0
                    : field->access & ACC_FINAL ? LINK_GET_FIELD
                                                : LINK_GET_FIELD | LINK_PUT_FIELD;
    publish(&from->links[index], (Link){.target = to_low(field), .ready = (uint16_t)uses, .kind = field->kind});
    return field;
}

// The constants that have a putfield outside the constructors, or a putstatic outside the class's initialiser.
static BitSet late_writes(Class *class) {
    BitSet written = {from_low(class->late_writes), class->file->constant_count};
    if (written.words) return written;
    written.words = METASPACE_NEW_ARRAY(class->realm, uint64_t, bit_set_word_count(written.size));
    for (const Method *method = class->methods; method < class->methods + class->method_count; method++) {
        for (unsigned bci = 0; bci < method->code_length; bci += bytecode_length(method->code, bci)) {
            bool is_late = (method->code[bci] == OP_PUTFIELD && !method_is_constructor(method)) ||
                           (method->code[bci] == OP_PUTSTATIC && method->name != SYMBOL("<clinit>"));
            if (is_late && bytecode_constant(method->code, bci) < written.size)
                bit_set_add(written, bytecode_constant(method->code, bci));
        }
    }
    class->late_writes = to_low(written.words);
    return written;
}

// All uses of a constant share its link. So a store to a final field can be made ready only if no method but a
// constructor has a putfield of that constant.
static bool is_written_outside_constructors(Class *class, unsigned index) {
    return !(class->flags & CLASS_TRUSTED) && bit_set_contains(late_writes(class), index);
}

static bool only_initializers_write_finals(const Class *class) { return class->file->major_version >= VERSION_JAVA_9; }

bool final_field_is_rewritten(const Field *field) {
    Class *holder = field->holder;
    if (only_initializers_write_finals(holder)) return false;
    BitSet written = late_writes(holder);
    BIT_SET_FOR_EACH (index, written)
        if (utf8_same(constant_name(holder->file, (unsigned)index), symbol_utf8(field->name))) return true;
    return false;
}

static bool check_final_store(Thread *thread, const Method *method, const Field *field, unsigned index) {
    Class *from = method->holder;
    bool is_static = field->access & ACC_STATIC;
    const Symbol *initializer = is_static ? SYMBOL("<clinit>") : SYMBOL("<init>");
    if (field->holder == class_origin(from) && (method->name == initializer || !only_initializers_write_finals(from)))
        return true;
    const char *sort = is_static ? "static" : "non-static";
    const char *class_name = class_external_name(referenced_class(thread, from, index));
    if (field->holder != class_origin(from))
        throw_new(
            thread, ILLEGAL_ACCESS_ERROR,
            "Update to %s final field %s.%s attempted from a different class (%s) than the field's declaring class",
            sort, class_name, field->name->text, class_external_name(from));
    else
        throw_new(
            thread, ILLEGAL_ACCESS_ERROR,
            "Update to %s final field %s.%s attempted from a different method (%s) than the initializer method %s ",
            sort, class_name, field->name->text, method->name->text, initializer->text);
    return false;
}

static Link link_field(Thread *thread, const Method *method, unsigned index, LinkUse use) {
    Class *from = method->holder;
    Field *field = resolve_field(thread, from, index);
    if (!field) return FAILED;
    bool is_static = use & (LINK_GET_STATIC | LINK_PUT_STATIC), is_final = field->access & ACC_FINAL;
    if (is_static != !!(field->access & ACC_STATIC)) {
        throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR, "Expected %s field %s.%s",
                  is_static ? "static" : "non-static", class_external_name(referenced_class(thread, from, index)),
                  field->name->text);
        return FAILED;
    }
    bool is_final_store = is_final && use & (LINK_PUT_FIELD | LINK_PUT_STATIC);
    if (is_final_store && !check_final_store(thread, method, field, index)) return FAILED;

    Link *link = &from->links[index];
    Link value = link_load(link);
    if (is_static)
        return after_initializing(thread, link, value, field->holder,
                                  use | LINK_GET_STATIC | (is_final ? 0 : LINK_PUT_STATIC));
    value.ready |= use;
    if (is_final_store && !(only_initializers_write_finals(from) && is_written_outside_constructors(from, index)))
        publish(link, value);
    return value;
}

// Calls.

static const Method *polymorphic_declaration(const Class *class, const Symbol *name) {
    if (class_extends_known(class, KNOWN_METHOD_HANDLE))
        return signature_polymorphic_declaration(known_classes[KNOWN_METHOD_HANDLE], name);
    if (class_extends_known(class, KNOWN_VAR_HANDLE))
        return signature_polymorphic_declaration(known_classes[KNOWN_VAR_HANDLE], name);
    return NULL;
}

static Link link_polymorphic(Thread *thread, Class *from, unsigned index, const Class *class,
                             const Method *declaration) {
    Link *link = &from->links[index], value = FAILED;
    if (repeats_failure(thread, from, link) || !method_check_access(thread, declaration, class, from)) return FAILED;
    link_polymorphic_call(thread, from, declaration->holder, declaration->name,
                          realm_descriptor_symbol(from->realm, from->file, index), &value);
    value.ready = declaration->access & ACC_STATIC ? LINK_STATIC : LINK_VIRTUAL;
    return settle(thread, from, link, value);
}

static Dispatch dispatch_for(const Class *class, const Method *method) {
    if (method_is_bound(method) || class_is_array(class)) return DISPATCH_DIRECT;
    if (class_is_interface(method->holder)) return DISPATCH_INTERFACE;
    return class->access & ACC_FINAL && !(method->flags & METHOD_THROWS) ? DISPATCH_DIRECT : DISPATCH_VIRTUAL;
}

// Gives the link of a method reference its target. `opcode` only chooses among messages.
static Link link_method(Thread *thread, Class *from, unsigned index, Opcode opcode) {
    Link *link = &from->links[index];
    Link value = link_load(link);
    if (value.target) return value;
    Class *class = referenced_class(thread, from, index);
    if (!class) return FAILED;
    const Symbol *name = realm_name_symbol(from->realm, from->file, index);
    const Method *declaration = polymorphic_declaration(class, name);
    if (declaration) return link_polymorphic(thread, from, index, class, declaration);

    const Symbol *descriptor = realm_descriptor_symbol(from->realm, from->file, index);
    bool is_interface = constant_tag(from->file, index) == CONSTANT_INTERFACE_METHOD;
    if (is_interface != class_is_interface(class) && (opcode == OP_INVOKESTATIC || opcode == OP_INVOKESPECIAL)) {
        throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR, "Method '%s' must be %sMethodref constant",
                  signature_external_name(class, name, descriptor), is_interface ? "" : "Interface");
        return FAILED;
    }
    Method *method = resolve_method_in(thread, from, class, name, descriptor, is_interface);
    if (!method) return FAILED;
    value = (Link){.target = to_low(method), .dispatch = dispatch_for(class, method), .kind = method->result_kind};
    if (!(method->access & ACC_STATIC)) value.ready = LINK_VIRTUAL;
    if (is_interface && (value.dispatch != DISPATCH_INTERFACE || method->holder != class))
        value.ready |= LINK_CHECKS_RECEIVER;
    return publish(link, value);
}

Method *resolve_method(Thread *thread, Class *from, unsigned index) {
    if (!class_link(thread, from)) return NULL;
    Class *class = referenced_class(thread, from, index);
    if (!class) return NULL;
    const Method *declaration = polymorphic_declaration(class, realm_name_symbol(from->realm, from->file, index));
    return declaration ? (Method *)declaration : from_low(link_method(thread, from, index, OP_NOP).target);
}

static Link link_call(Thread *thread, Class *from, unsigned index, Opcode opcode, LinkUse use) {
    Link value = link_method(thread, from, index, opcode);
    if (!value.target || value.ready & use) return value;
    Link *link = &from->links[index];
    Method *method = value.dispatch == DISPATCH_ADAPTER ? resolve_method(thread, from, index) : from_low(value.target);
    bool is_static = method->access & ACC_STATIC;
    if (is_static != (use == LINK_STATIC) || value.dispatch == DISPATCH_ADAPTER) {
        throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR, "%s method '%s'",
                  use == LINK_STATIC             ? "Expected static"
                  : opcode == OP_INVOKEINTERFACE ? "Expected instance not static"
                                                 : "Expecting non-static",
                  method_external_name(method));
        return FAILED;
    }
    if (is_static) return after_initializing(thread, link, value, method->holder, LINK_STATIC);

    Method *selected = select_special(thread, from, referenced_class(thread, from, index), method);
    if (!selected) return FAILED;
    value.ready |= LINK_SPECIAL;
    if (selected == method) return publish(link, value);
    return (Link){.target = to_low(selected), .ready = LINK_SPECIAL, .kind = value.kind};
}

static DynamicSites *find_dynamic_sites(Method *method) {
    const uint8_t *code = method->code;
    size_t count = 0;
    for (unsigned bci = 0; bci < method->code_length; bci += bytecode_length(code, bci))
        count += code[bci] == OP_INVOKEDYNAMIC;
    DynamicSites *found = metaspace_allocate(method->holder->realm, sizeof *found + count * sizeof found->sites[0]);
    for (unsigned bci = 0; found->count < count; bci += bytecode_length(code, bci))
        if (code[bci] == OP_INVOKEDYNAMIC) found->sites[found->count++].bci = bci;
    DynamicSites *earlier = NULL;
    return atomic_compare_exchange_strong(&method->dynamic_sites, &earlier, found) ? found : earlier;
}

Link *link_of_instruction(Method *method, unsigned bci) {
    if (method->code[bci] != OP_INVOKEDYNAMIC) return &method->holder->links[bytecode_constant(method->code, bci)];
    DynamicSites *all = atomic_load_explicit(&method->dynamic_sites, memory_order_acquire);
    if (UNLIKELY(!all)) all = find_dynamic_sites(method);
    size_t first = 0;
    for (size_t count = all->count; count > 1; count -= count / 2)
        if (all->sites[first + count / 2].bci <= bci) first += count / 2;
    return &all->sites[first].link;
}

static Link link_dynamic_site(Thread *thread, Class *from, unsigned index, Link *link) {
    Link value = link_load(link);
    if (LIKELY(value.ready)) return value;
    if (repeats_failure(thread, from, link)) return FAILED;
    link_call_site(thread, from, (uint16_t)index, &value);
    value.ready = LINK_DYNAMIC;
    return settle(thread, from, link, value);
}

Link resolve_instruction(Thread *thread, Method *method, unsigned bci) {
    Class *from = method->holder;
    Opcode opcode = method->code[bci];
    unsigned index = bytecode_constant(method->code, bci);
    switch (opcode) {
    case OP_GETSTATIC: return link_field(thread, method, index, LINK_GET_STATIC);
    case OP_PUTSTATIC: return link_field(thread, method, index, LINK_PUT_STATIC);
    case OP_GETFIELD: return link_field(thread, method, index, LINK_GET_FIELD);
    case OP_PUTFIELD: return link_field(thread, method, index, LINK_PUT_FIELD);
    case OP_INVOKEVIRTUAL:
    case OP_INVOKEINTERFACE: return link_call(thread, from, index, opcode, LINK_VIRTUAL);
    case OP_INVOKESPECIAL: return link_call(thread, from, index, opcode, LINK_SPECIAL);
    case OP_INVOKESTATIC: return link_call(thread, from, index, opcode, LINK_STATIC);
    case OP_INVOKEDYNAMIC: return link_dynamic_site(thread, from, index, link_of_instruction(method, bci));
    case OP_NEW: return link_new(thread, from, index);
    default: return link_constant(thread, from, index);
    }
}

Class *class_named_by_call(const Method *method, unsigned bci) {
    const Class *from = method->holder;
    return resolved_class(from, constant_first(from->file, bytecode_constant(method->code, bci)));
}

uint64_t runtime_check_receiver(Thread *thread, Object *receiver) {
    Frame frame = frame_at_anchor(thread);
    Method *method = frame_method(&frame);
    unsigned bci = frame_lower_bci(&frame);
    Class *interface = class_named_by_call(method, bci);
    if (receiver && !class_is_subtype(object_class(receiver), interface))
        runtime_throw_not_implementing(thread, receiver, interface);
    return link_load(link_of_instruction(method, bci)).bits;
}

uint64_t runtime_resolve(Thread *thread) {
    Frame frame = frame_at_anchor(thread);
    thread->debugging.linking_depth++;
    Link link = resolve_instruction(thread, frame_method(&frame), frame_lower_bci(&frame));
    thread->debugging.linking_depth--;
    debuggee_checkpoint(thread);
    return link.bits;
}
