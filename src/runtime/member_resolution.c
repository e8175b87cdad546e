// Finding a member by name, with the checks and errors of JVMS 5.4.3.2 to 5.4.3.4, and selection for C callers.
#include "model/members.h"
#include "model/names.h"
#include "model/versions.h"
#include "runtime/access.h"
#include "runtime/exceptions.h"
#include "runtime/linking.h"
#include "runtime/resolution.h"

Field *resolve_field_in(Thread *thread, Class *from, Class *class, const Symbol *name, const Symbol *descriptor) {
    Field *field = class_lookup_field(class, name, descriptor);
    if (!field) {
        throw_new(thread, NO_SUCH_FIELD_ERROR, "Class %s does not have member field '%s %s'",
                  class_external_name(class), descriptor_type_name(descriptor->text), name->text);
        return NULL;
    }
    if (!from) return field;
    if (!field_check_access(thread, field, class, from)) return NULL;
    const Class *holder = field->holder;
    const Symbol *type = descriptor_constrain(descriptor, from->loader, holder->loader);
    if (!type) return field;
    throw_new(thread, LINKAGE_ERROR,
              "loader constraint violation: when resolving field \"%s\" of type %s, the class loader %s of the current "
              "class, %s, and the class loader %s for the field's defining %s, %s, have different Class objects for "
              "type %s (%s; %s)",
              name->text, external_name(type), from->loader->description, class_external_name(from),
              holder->loader->description, class_sort(holder), class_external_name(holder), external_name(type),
              class_whereabouts(from, true), class_whereabouts(holder, true));
    return NULL;
}

static bool constrain_call(Thread *thread, const Class *from, const Class *class, const Method *method) {
    const Class *holder = method->holder;
    const Symbol *type = descriptor_constrain(method->descriptor, from->loader, holder->loader);
    if (!type) return true;
    throw_new(thread, LINKAGE_ERROR,
              "loader constraint violation: when resolving %smethod '%s' the class loader %s of the current class, %s, "
              "and the class loader %s for the method's defining class, %s, have different Class objects for the type "
              "%s used in the signature (%s; %s)",
              class_is_interface(class) ? "interface " : "",
              signature_external_name(class, method->name, method->descriptor), from->loader->description,
              class_external_name(from), holder->loader->description, class_external_name(holder), external_name(type),
              class_whereabouts(from, true), class_whereabouts(holder, true));
    return false;
}

Method *resolve_method_in(Thread *thread, Class *from, Class *class, const Symbol *name, const Symbol *descriptor,
                          bool is_interface) {
    if (class_is_interface(class) != is_interface) {
        throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR, "Found %s %s, but %s was expected",
                  is_interface ? "class" : "interface", class_external_name(class),
                  is_interface ? "interface" : "class");
        return NULL;
    }
    Method *method = class_lookup_method(class, name, descriptor);
    if (!method) {
        throw_new(thread, NO_SUCH_METHOD_ERROR, "'%s'", signature_external_name(class, name, descriptor));
        return NULL;
    }
    if (method->name->text[0] == '<' && method->holder != class) {
        throw_new(thread, NO_SUCH_METHOD_ERROR, "%s: method '%s' not found", class_external_name(class),
                  unqualified_method_name(method));
        return NULL;
    }
    if (from && (!method_check_access(thread, method, class, from) || !constrain_call(thread, from, class, method)))
        return NULL;
    return class_link(thread, class) ? method : NULL;
}

// A call that names a superclass starts at the direct one.
static Class *start_of_special(const Class *from, Class *named) {
    return from && class_origin(from) != named && !class_is_interface(named) && class_is_subtype(from, named)
               ? from->super
               : named;
}

Method *select_special_in_classes(const Class *from, Class *named, const Method *resolved) {
    const Class *class = start_of_special(from, named);
    Method *method = NULL;
    for (const Class *each = class; each && !method; each = each->super) {
        method = class_declared_method(each, resolved->name, resolved->descriptor);
        bool is_hidden_by_interface =
            method && each != class && class_is_interface(class) && !(method->access & ACC_PUBLIC);
        if (method && (method->access & ACC_STATIC || is_hidden_by_interface)) method = NULL;
    }
    return method;
}

Method *select_special(Thread *thread, Class *from, Class *named, Method *resolved) {
    if (method_is_constructor(resolved)) return resolved;
    Method *method = select_special_in_classes(from, named, resolved);
    if (!method) {
        Class *class = start_of_special(from, named);
        Selection selection = select_maximally_specific(class, resolved->name, resolved->descriptor);
        if (selection.outcome == SELECTED_CONFLICT) {
            throw_conflicting_defaults(thread, class, resolved);
            return NULL;
        }
        method = selection.method;
    }
    if (method && !(method->access & ACC_ABSTRACT)) return method;
    throw_new(thread, ABSTRACT_METHOD_ERROR, "'%s'",
              signature_external_name(named, resolved->name, resolved->descriptor));
    return NULL;
}

Method *select_virtual(Thread *thread, const Class *receiver, Method *resolved) {
    Method *method = method_select(receiver, resolved);
    if (!method) throw_not_implementing(thread, receiver, resolved->holder);
    return method;
}
