#include "runtime/member_names.h"

#include "base/symbol.h"
#include "base/text.h"
#include "model/members.h"
#include "model/names.h"
#include "runtime/exceptions.h"
#include "runtime/known_fields.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/reflection.h"
#include "runtime/resolution.h"
#include "runtime/strings.h"

static int32_t flags_of(const Object *member_name) {
    return KNOWN_FIELD(int32_t, member_name, OFFSET_MEMBER_NAME_FLAGS);
}

static void *target_of(const Object *member_name) {
    return from_low(KNOWN_FIELD(LowPointer, member_name, OFFSET_MEMBER_NAME_VM_TARGET));
}

Method *member_name_method(const Object *member_name) {
    return flags_of(member_name) & (MEMBER_IS_METHOD | MEMBER_IS_CONSTRUCTOR) ? target_of(member_name) : NULL;
}

Field *member_name_field(const Object *member_name) {
    return flags_of(member_name) & MEMBER_IS_FIELD ? target_of(member_name) : NULL;
}

ReferenceKind member_name_reference_kind(const Object *member_name) {
    return (ReferenceKind)(flags_of(member_name) >> MEMBER_REFERENCE_KIND_SHIFT & MEMBER_REFERENCE_KIND_MASK);
}

static void fill(Handle member_name, const Class *class, const void *target, int32_t flags, ReferenceKind kind) {
    known_store(member_name, OFFSET_MEMBER_NAME_CLAZZ, class_mirror(class));
    KNOWN_FIELD(LowPointer, *member_name, OFFSET_MEMBER_NAME_VM_TARGET) = to_low(target);
    KNOWN_FIELD(int32_t, *member_name, OFFSET_MEMBER_NAME_FLAGS) = flags | (int32_t)kind << MEMBER_REFERENCE_KIND_SHIFT;
}

static void fill_with_field(Handle member_name, const Field *field, bool is_setter) {
    ReferenceKind kind = field->access & ACC_STATIC ? (is_setter ? REF_PUT_STATIC : REF_GET_STATIC)
                                                    : (is_setter ? REF_PUT_FIELD : REF_GET_FIELD);
    int32_t flags = MEMBER_IS_FIELD | (field->access & FIELD_MODIFIERS);
    if (field_is_trusted_final(field)) flags |= MEMBER_TRUSTED_FINAL;
    fill(member_name, field->holder, field, flags, kind);
}

const Class *member_declaring_class(const Class *named, const Method *method) {
    return class_is_interface(method->holder) && !class_is_interface(named) ? named : method->holder;
}

static void fill_with_method(Handle member_name, const Class *named, const Method *method, bool is_special) {
    bool is_direct = is_special || method_is_bound(method);
    const Class *class = is_direct ? method->holder : member_declaring_class(named, method);
    ReferenceKind kind = method->access & ACC_STATIC ? REF_INVOKE_STATIC
                         : is_direct                 ? REF_INVOKE_SPECIAL
                         : class_is_interface(class) ? REF_INVOKE_INTERFACE
                                                     : REF_INVOKE_VIRTUAL;

    int32_t flags = method->access & METHOD_MODIFIERS;
    flags |= method_is_constructor(method) ? MEMBER_IS_CONSTRUCTOR : MEMBER_IS_METHOD;
    if (method->flags & METHOD_CALLER_SENSITIVE) flags |= MEMBER_CALLER_SENSITIVE;
    fill(member_name, class, method, flags, kind);
}

void member_name_from_reflected(Thread *thread, Handle member_name, const Object *reflected) {
    if (object_class(reflected) == known_classes[KNOWN_REFLECT_FIELD]) {
        fill_with_field(member_name, field_from_reflected(reflected), false);
        return;
    }
    const Method *method = method_from_reflected(reflected);
    if (!is_signature_polymorphic(method->holder, method->name) && class_link(thread, method->holder))
        fill_with_method(member_name, method->holder, method, false);
}

static bool is_special(ReferenceKind kind) { return kind == REF_INVOKE_SPECIAL || kind == REF_NEW_INVOKE_SPECIAL; }

static Method *throw_no_method(Thread *thread, const MemberQuery *query) {
    throw_new(thread, NO_SUCH_METHOD_ERROR, "'%s'",
              signature_external_name(query->class, query->name, query->descriptor));
    return NULL;
}

Method *member_resolve_method(Thread *thread, const MemberQuery *query) {
    Class *class = query->class;
    if (is_signature_polymorphic(class, query->name)) {
        Method *primitive = method_handle_primitive(query->name, query->descriptor);
        return primitive ? primitive : throw_no_method(thread, query);
    }
    if (query->name == SYMBOL("<clinit>")) return throw_no_method(thread, query);

    bool is_interface =
        query->kind == REF_INVOKE_INTERFACE || (query->kind != REF_INVOKE_VIRTUAL && class->access & ACC_INTERFACE);
    Method *method = resolve_method_in(thread, query->caller, class, query->name, query->descriptor, is_interface);
    if (!method) return NULL;
    bool is_static = method->access & ACC_STATIC;
    if (is_static != (query->kind == REF_INVOKE_STATIC)) {
        const char *expected = !is_static                          ? "Expected static"
                               : query->kind == REF_INVOKE_VIRTUAL ? "Expecting non-static"
                                                                   : "Expected instance not static";
        throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR, "%s method '%s'", expected, method_external_name(method));
        return NULL;
    }
    return is_special(query->kind) ? select_special(thread, query->caller, class, method) : method;
}

static void append_descriptor(Text *text, const Object *mirror) {
    const Class *class = class_from_mirror(mirror);
    if (!class) {
        text_append_char(text, kind_letter(mirror_kind(mirror)));
        return;
    }
    if (!class_is_array(class)) text_append_char(text, 'L');
    text_append_bytes(text, class->name->text, class->name->length);
    if (!class_is_array(class)) text_append_char(text, ';');
}

// Of a MethodType, a Class or a String. Null if it is too long for any member to have.
static const Symbol *descriptor_of(SymbolOwner *owner, const Object *type) {
    if (object_class(type) == known_classes[KNOWN_STRING]) return string_to_symbol(owner, type);
    SCOPED_TEXT(text);
    if (object_class(type) == known_classes[KNOWN_METHOD_TYPE]) {
        const Object *parameters = known_load(type, OFFSET_METHOD_TYPE_PTYPES);
        text_append_char(&text, '(');
        for (size_t index = 0; index < (size_t)array_length(parameters); index++)
            append_descriptor(&text, array_load(parameters, index));
        text_append_char(&text, ')');
        type = known_load(type, OFFSET_METHOD_TYPE_RTYPE);
    }
    append_descriptor(&text, type);
    return text.length <= SYMBOL_MAXIMUM_LENGTH ? symbol_intern_for(owner, text.bytes, text.length) : NULL;
}

static bool resolve_as_field(Thread *thread, Handle member_name, const MemberQuery *query) {
    if (!class_link(thread, query->class)) return false;
    // Java checks the access, and words the refusal itself.
    const Field *field = resolve_field_in(thread, NULL, query->class, query->name, query->descriptor);
    if (field) fill_with_field(member_name, field, query->kind >= REF_PUT_FIELD);
    return field;
}

static bool resolve_as_method(Thread *thread, Handle member_name, const MemberQuery *query, bool speculative) {
    // Java probes for prebuilt lambda forms at every start, and a miss should not cost an exception.
    if (speculative && !is_signature_polymorphic(query->class, query->name) &&
        !class_lookup_method(query->class, query->name, query->descriptor))
        return false;
    const Method *method = member_resolve_method(thread, query);
    if (method) fill_with_method(member_name, query->class, method, is_special(query->kind));
    return method;
}

bool member_name_resolve(Thread *thread, Handle member_name, Class *caller, bool speculative) {
    if (target_of(*member_name)) return true;
    const Object *mirror = known_load(*member_name, OFFSET_MEMBER_NAME_CLAZZ);
    const Object *name = known_load(*member_name, OFFSET_MEMBER_NAME_NAME);
    const Object *type = known_load(*member_name, OFFSET_MEMBER_NAME_TYPE);
    if (!mirror || !name || !type) {
        throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "nothing to resolve");
        return false;
    }
    SCOPED_SYMBOL_OWNER(owner);
    MemberQuery query = {member_name_reference_kind(*member_name), class_from_mirror(mirror),
                         string_to_symbol(&owner, name), descriptor_of(&owner, type), caller};
    if (query.class && class_is_array(query.class)) query.class = known_classes[KNOWN_OBJECT];
    bool is_field = flags_of(*member_name) & MEMBER_IS_FIELD, resolved = false;
    if (query.class && query.name && query.descriptor)
        resolved = is_field ? resolve_as_field(thread, member_name, &query)
                            : resolve_as_method(thread, member_name, &query, speculative);
    else if (is_field)
        throw_new(thread, NO_SUCH_FIELD_ERROR, "field resolution failed");
    else
        throw_new(thread, NO_SUCH_METHOD_ERROR, "method resolution failed");
    if (speculative && exception_is(thread->pending_exception, LINKAGE_ERROR)) exception_take(thread);
    return resolved;
}

static void supply_symbol(Thread *thread, Handle member_name, KnownField part, const Symbol *symbol) {
    if (!has_exception(thread) && !known_load(*member_name, part))
        known_store(member_name, part, string_intern_symbol(thread, symbol));
}

void member_name_expand(Thread *thread, Handle member_name) {
    const Method *method = member_name_method(*member_name);
    const Field *field = member_name_field(*member_name);
    if (!method && !field) {
        throw_new(thread, INTERNAL_ERROR, "nothing to expand");
        return;
    }
    if (!known_load(*member_name, OFFSET_MEMBER_NAME_CLAZZ))
        known_store(member_name, OFFSET_MEMBER_NAME_CLAZZ, class_mirror(method ? method->holder : field->holder));
    supply_symbol(thread, member_name, OFFSET_MEMBER_NAME_NAME, method ? method->name : field->name);
    supply_symbol(thread, member_name, OFFSET_MEMBER_NAME_TYPE, method ? method->descriptor : field->descriptor);
}
