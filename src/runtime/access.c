#include "runtime/access.h"

#include "base/text.h"
#include "model/names.h"
#include "model/versions.h"
#include "runtime/exceptions.h"
#include "runtime/loading.h"
#include "runtime/monitor.h"

typedef enum ClassAccess { ACCESSIBLE, NOT_PUBLIC, NOT_READ, NOT_EXPORTED } ClassAccess;

static ClassAccess access_to(const Class *class, const Class *from) {
    if (class->package == from->package) return ACCESSIBLE;
    if (!(class->access & ACC_PUBLIC)) return NOT_PUBLIC;
    if (class_innermost(class)->shape == SHAPE_PRIMITIVE_ARRAY) return ACCESSIBLE;
    if (!module_reads(class_module(from), class_module(class))) return NOT_READ;
    return package_is_exported(class->package, class_module(from)) ? ACCESSIBLE : NOT_EXPORTED;
}

static void append_module(Text *text, Thread *thread, const char *before, const Module *module) {
    if (module->name)
        text_format(text, "%smodule %s", before, module->name->text);
    else
        text_format(text, "%sunnamed module @0x%x", before,
                    handle_get(module->object) ? identity_hash(thread, *module->object) : 0);
}

static void throw_module_access(Thread *thread, const char *prefix, const Class *class, const Class *from,
                                ClassAccess access) {
    const Module *target = class_module(class), *origin = class_module(from);
    SCOPED_TEXT(text);
    text_format(&text, "%sclass %s", prefix, class_external_name(from));
    append_module(&text, thread, " (in ", origin);
    text_format(&text, ") cannot access class %s", class_external_name(class));
    append_module(&text, thread, " (in ", target);
    append_module(&text, thread, ") because ", access == NOT_READ ? origin : target);
    if (access == NOT_READ) {
        append_module(&text, thread, " does not read ", target);
    } else {
        text_format(&text, " does not export %s", external_name(class->package->name));
        append_module(&text, thread, " to ", origin);
    }
    throw_new(thread, ILLEGAL_ACCESS_ERROR, "%s", text.bytes);
}

bool class_check_access(Thread *thread, const Class *class, const Class *from) {
    ClassAccess access = access_to(class, from);
    if (LIKELY(access == ACCESSIBLE)) return true;
    class = class_innermost(class);
    if (access == NOT_PUBLIC)
        throw_new(thread, ILLEGAL_ACCESS_ERROR, "failed to access class %s from class %s (%s)",
                  class_external_name(class), class_external_name(from), classes_whereabouts(class, from));
    else
        throw_module_access(thread, "", class, from, access);
    return false;
}

bool supertype_check_access(Thread *thread, const Class *super, const Class *class) {
    ClassAccess access = access_to(super, class);
    if (LIKELY(access == ACCESSIBLE)) return true;
    bool is_interface = class_is_interface(super);
    if (access == NOT_PUBLIC)
        throw_new(thread, ILLEGAL_ACCESS_ERROR, "class %s cannot access its %s %s (%s)", class_external_name(class),
                  is_interface                   ? "superinterface"
                  : super->access & ACC_ABSTRACT ? "abstract superclass"
                                                 : "superclass",
                  class_external_name(super), classes_whereabouts(class, super));
    else
        throw_module_access(thread,
                            is_interface ? "superinterface check failed: " : "superclass access check failed: ", super,
                            class, access);
    return false;
}

bool class_is_listed(const Class *class, const ClassFile *file, IndexList list) {
    Utf8 name = symbol_utf8(class->name);
    for (unsigned i = 0; i < list.count; i++)
        if (utf8_same(constant_text(file, index_list_at(list, i)), name)) return true;
    return false;
}

static bool hosts(const Class *host, const Class *class) {
    return host->package == class->package && host->file &&
           class_is_listed(class, host->file,
                           attribute_index_list(host->file, class_file_attributes(host->file), ATTRIBUTE_NEST_MEMBERS));
}

Class *class_nest_host(Thread *thread, Class *class) {
    class = class_origin(class);
    if (class->nest_host) return class->nest_host;
    const ClassFile *file = class->file;
    unsigned index = file ? attribute_index(file, class_file_attributes(file), ATTRIBUTE_NEST_HOST) : 0;
    Class *host = index ? class_load(thread, class->loader, realm_text_symbol(class->realm, file, index)) : NULL;
    if (exception_is(thread->pending_exception, VIRTUAL_MACHINE_ERROR)) return NULL;
    exception_take(thread);
    Class *unset = NULL;
    atomic_compare_exchange_strong(&class->nest_host, &unset, host && hosts(host, class) ? host : class);
    return class->nest_host;
}

static bool are_nestmates(Thread *thread, Class *first, Class *second) {
    Class *host = first->package == second->package ? class_nest_host(thread, first) : NULL;
    return host && host == class_nest_host(thread, second);
}

// False with an exception pending if a nest host could not be loaded for want of resources.
static bool member_is_accessible(Thread *thread, uint16_t access, Class *holder, const Class *class, Class *from) {
    from = class_origin(from);
    if (access & ACC_PUBLIC || holder == from) return true;
    if (access & ACC_PRIVATE) return are_nestmates(thread, from, holder);
    if (holder->package == from->package) return true;
    if (!(access & ACC_PROTECTED) || class_is_interface(from) || !class_is_subtype(from, holder)) return false;
    return access & ACC_STATIC || class_is_subtype(from, class) || class_is_subtype(class, from);
}

static const char *restriction(uint16_t access) {
    return access & ACC_PROTECTED ? "protected " : access & ACC_PRIVATE ? "private " : "";
}

bool field_check_access(Thread *thread, const Field *field, const Class *class, Class *from) {
    if (LIKELY(member_is_accessible(thread, field->access, field->holder, class, from))) return true;
    if (!has_exception(thread))
        throw_new(thread, ILLEGAL_ACCESS_ERROR, "class %s tried to access %sfield %s.%s (%s)",
                  class_external_name(from), restriction(field->access), class_external_name(field->holder),
                  field->name->text, classes_whereabouts(from, field->holder));
    return false;
}

bool method_check_access(Thread *thread, const Method *method, const Class *class, Class *from) {
    if (class_is_array(class) && method->name == SYMBOL("clone")) return true;
    if (LIKELY(member_is_accessible(thread, method->access, method->holder, class, from))) return true;
    if (!has_exception(thread))
        throw_new(thread, ILLEGAL_ACCESS_ERROR, "class %s tried to access %s%smethod '%s' (%s)",
                  class_external_name(from), method->access & ACC_ABSTRACT ? "abstract " : "",
                  restriction(method->access), method_external_name(method), classes_whereabouts(from, method->holder));
    return false;
}

const Symbol *descriptor_constrain(const Symbol *descriptor, Loader *first, Loader *second) {
    if (first == second) return NULL;
    for (const char *name = descriptor->text; (name = strchr(name, 'L'));) {
        const char *end = strchr(++name, ';');
        // Only the JDK defines classes under java/, so all loaders agree on those.
        if (strncmp(name, "java/", 5) != 0) {
            const Symbol *symbol = realm_symbol(first->realm, (Utf8){name, (size_t)(end - name)});
            if (!loaders_constrain(first, second, symbol)) return symbol;
        }
        name = end;
    }
    return NULL;
}
