// Preparation (JVMS 5.4.2). Supertypes are linked first. A class's tables are filled once, under a mutex whose holder
// reaches no safepoint. Its loader constraints are then imposed, which may throw and may be repeated.
#include "runtime/linking.h"

#include "base/flags.h"
#include "base/hash_table.h"
#include "base/text.h"
#include "base/vector.h"
#include "classfile/bytecodes.h"
#include "code/stubs.h"
#include "model/intrinsics.h"
#include "model/members.h"
#include "model/names.h"
#include "model/well_known.h"
#include "os/sync.h"
#include "runtime/access.h"
#include "runtime/agent_hooks.h"
#include "runtime/continuation.h"
#include "runtime/exceptions.h"
#include "runtime/frame.h"
#include "runtime/java_call.h"
#include "runtime/natives.h"
#include "runtime/resolution.h"
#include "runtime/verification.h"
#include "runtime/watches.h"

static Mutex lock;

// Methods that stand for a failed selection.

// The call that reached the running builtin; its method is null if no instruction made it.
static Activation calling_instruction(Thread *thread) {
    Activation caller = activation_first(thread);
    activation_next(&caller);
    if (caller.method && caller.method->flags & METHOD_BUILTIN) caller.method = NULL;
    return caller;
}

static Opcode opcode_of(Activation caller) { return caller.method ? caller.method->code[caller.bci] : OP_NOP; }

// What the calling instruction resolved to, if that can be told.
static const Method *resolved_by_caller(Thread *thread, const Method *selected) {
    Activation caller = calling_instruction(thread);
    if (opcode_of(caller) != OP_INVOKEVIRTUAL && opcode_of(caller) != OP_INVOKEINTERFACE) return selected;
    Link link = link_load(link_of_instruction(caller.method, caller.bci));
    const Method *resolved = link.dispatch == DISPATCH_ADAPTER ? NULL : from_low(link.target);
    return resolved && resolved->name == selected->name && resolved->descriptor == selected->descriptor ? resolved
                                                                                                        : selected;
}

static const char *abstractness(const Method *method) {
    return method->access & ACC_ABSTRACT ? "abstract " : class_is_interface(method->holder) ? "default " : "";
}

static Value throw_abstract(Thread *thread, Value *arguments) {
    const Method *selected = builtin_method(arguments), *resolved = resolved_by_caller(thread, selected);
    SCOPED_TEXT(text);
    text_format(
        &text, "Receiver class %s does not define or inherit an implementation of the resolved method '%s%s' of %s %s.",
        class_external_name(object_class(arguments[0].as_object)), resolved->access & ACC_ABSTRACT ? "abstract " : "",
        unqualified_method_name(resolved), class_sort(resolved->holder), class_external_name(resolved->holder));
    if (selected != resolved)
        text_format(&text, " Selected method is '%s%s'.", abstractness(selected), method_external_name(selected));
    throw_new(thread, ABSTRACT_METHOD_ERROR, "%s", text.bytes);
    return value_void();
}

// An invokevirtual of a method that a class inherits from an interface comes here too, and may make the call.
static Value throw_not_public(Thread *thread, Value *arguments) {
    Method *method = builtin_method(arguments);
    if (opcode_of(calling_instruction(thread)) == OP_INVOKEVIRTUAL)
        return java_call(thread, select_by_search(method->holder, method).method, arguments);
    throw_new(thread, ILLEGAL_ACCESS_ERROR, "'%s'",
              signature_external_name(object_class(arguments[0].as_object), method->name, method->descriptor));
    return value_void();
}

static Value throw_conflict(Thread *thread, Value *arguments) {
    const Method *method = builtin_method(arguments);
    throw_conflicting_defaults(thread, method->holder, method);
    return value_void();
}

static void append_defaults(Text *text, HashTable *seen, const Class *type, const Class *class, const Method *method) {
    if (hash_table_get(seen, type)) return;
    hash_table_put(seen, type, text);
    const Method *declared =
        class_is_interface(type) ? class_declared_method(type, method->name, method->descriptor) : NULL;
    if (declared && method_is_virtual(declared) && !(declared->access & ACC_ABSTRACT) &&
        method_is_maximally_specific(class, declared))
        text_format(text, " %s.%s", type->name->text, method->name->text);
    if (type->super) append_defaults(text, seen, type->super, class, method);
    for (unsigned i = 0; i < type->interface_count; i++)
        append_defaults(text, seen, type->interfaces[i], class, method);
}

void throw_conflicting_defaults(Thread *thread, const Class *class, const Method *method) {
    SCOPED_TEXT(text);
    text_append(&text, "Conflicting default methods:");
    HashTable seen = {.category = MEMORY_RUNTIME};
    append_defaults(&text, &seen, class, class, method);
    hash_table_free(&seen);
    throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR, "%s", text.bytes);
}

static void set_entry(Method *method) {
    method->frame_size = lower_frame_size(method->max_locals, method->max_stack);
    if (method->holder == known_classes[KNOWN_OBJECT] && method_is_constructor(method))
        method->entry = stubs.object_constructor_entry;
    else if (method->intrinsic == INTRINSIC_OBJECT_HASH_CODE && !flags.Debuggable)
        method->entry = stubs.identity_hash_entry;
    else if (method->flags & METHOD_BUILTIN && method->builtin == continuation_begin)
        method->entry = stubs.continuation_entry;
    else
        atomic_store_explicit(&method->entry,
                              method->flags & METHOD_BUILTIN ? stubs.builtin_entry : stubs.interpreter_entry,
                              memory_order_relaxed);
}

static Method *make_thrower(Class *class, const Method *like, Builtin *builtin) {
    Method *method = METASPACE_NEW(class->realm, Method);
    *method = (Method){.holder = class,
                       .name = like->name,
                       .descriptor = like->descriptor,
                       .builtin = builtin,
                       .dispatch_index = -1,
                       .max_locals = like->argument_slots,
                       .access = ACC_PUBLIC | ACC_SYNTHETIC,
                       .flags = METHOD_BUILTIN | METHOD_VM_MADE | METHOD_THROWS | METHOD_HIDDEN,
                       .argument_slots = like->argument_slots,
                       .result_kind = like->result_kind};
    set_entry(method);
    return method;
}

// Interface tables. Only concrete classes have them, and a class shares those of its superclass that it leaves alone.

enum { RECENT_SELECTIONS = 32 };

// Of the class whose tables are being filled.
static VECTOR(const Class *) added_interfaces = {.category = MEMORY_METASPACE}; // that its superclass lacks
static LowPointer recent_selections[RECENT_SELECTIONS]; // by name, since many interfaces may declare one method

static bool selects_as_super(const Class *class, const Method *resolved) {
    VECTOR_FOR_EACH (interface, &added_interfaces)
        if (class_declared_method(*interface, resolved->name, resolved->descriptor)) return false;
    return !class_declared_method(class, resolved->name, resolved->descriptor);
}

static Method *select_for_table(Class *class, Method *resolved, const LowPointer *inherited) {
    if (inherited && selects_as_super(class, resolved)) return from_low(inherited[resolved->dispatch_index]);
    LowPointer *recent = &recent_selections[resolved->name->hash % RECENT_SELECTIONS];
    Method *method = from_low(*recent);
    if (method && method->name == resolved->name && method->descriptor == resolved->descriptor) return method;
    Selection selection = select_by_search(class, resolved);
    method =
        selection.outcome == SELECTED
            ? selection.method
            : make_thrower(class, resolved, selection.outcome == SELECTED_CONFLICT ? throw_conflict : throw_not_public);
    *recent = to_low(method);
    return method;
}

static void begin_interface_tables(const Class *class) {
    memset(recent_selections, 0, sizeof recent_selections);
    added_interfaces.count = 0;
    if (!class->interface_count) return;
    FOR_EACH_SECONDARY(entry, class) {
        const Class *interface = from_low(entry->class);
        if (class_is_interface(interface) && !class_is_subtype(class->super, interface))
            VECTOR_PUSH(&added_interfaces, interface);
    }
}

static LowPointer interface_table(Class *class, const Class *interface) {
    static VECTOR(LowPointer) table = {.category = MEMORY_METASPACE};
    const Class *super = class->super;
    const LowPointer *inherited = class_is_concrete(super) && class_is_subtype(super, interface)
                                      ? from_low(class_secondary(super, interface)->methods)
                                      : NULL;
    table.count = 0;
    for (Method *method = interface->methods; method < interface->methods + interface->method_count; method++)
        if (method->dispatch_index >= 0) VECTOR_PUSH(&table, to_low(select_for_table(class, method, inherited)));
    size_t size = table.count * sizeof(LowPointer);
    if (!size || (inherited && memcmp(inherited, table.items, size) == 0)) return to_low(inherited);
    return to_low(memcpy(metaspace_allocate(class->realm, size), table.items, size));
}

static void fill_interface_tables(Class *class) {
    begin_interface_tables(class);
    bool is_shared = class->flags & CLASS_SHARES_SECONDARIES;
    if (is_shared) class->secondaries = class->super->secondaries;
    FOR_EACH_SECONDARY(entry, class) {
        const Class *interface = from_low(entry->class);
        LowPointer methods = class_is_interface(interface) ? interface_table(class, interface) : 0;
        if (methods == entry->methods) continue;
        if (is_shared) {
            size_t size = class->secondary_mask + sizeof(Secondary);
            void *copy = memcpy(metaspace_allocate(class->realm, size), from_low(class->secondaries), size);
            __atomic_store_n(&class->secondaries, to_low(copy), __ATOMIC_RELEASE);
            is_shared = false;
        }
        ((Secondary *)class_secondary(class, interface))->methods = methods;
    }
}

// Loader constraints between a method and those that it overrides.

static bool constrain_overrides(Thread *thread, const Class *class) {
    const Class *super = class->super;
    for (uint32_t i = 0; super && i < super->vtable_length; i++) {
        if (class->vtable[i] == super->vtable[i]) continue;
        const Method *method = from_low(class->vtable[i]);
        const Class *other = ((const Method *)from_low(super->vtable[i]))->holder;
        const Symbol *type = descriptor_constrain(method->descriptor, class->loader, other->loader);
        if (!type) continue;
        throw_new(thread, LINKAGE_ERROR,
                  "loader constraint violation for class %s: when selecting overriding method '%s' the class loader %s "
                  "of the selected method's type %s, and the class loader %s for its super type %s have different "
                  "Class objects for the type %s used in the signature (%s; %s)",
                  class_external_name(class), method_external_name(method), class->loader->description,
                  class_external_name(class), other->loader->description, class_external_name(other),
                  external_name(type), class_whereabouts(class, true), class_whereabouts(other, true));
        return false;
    }
    return true;
}

static bool constrain_implementation(Thread *thread, const Class *class, const Method *resolved) {
    const Class *interface = resolved->holder;
    const Method *selected =
        from_low(((const LowPointer *)from_low(class_secondary(class, interface)->methods))[resolved->dispatch_index]);
    if (selected->flags & METHOD_THROWS) return true;
    const Class *holder = selected->holder;
    const Symbol *type = descriptor_constrain(resolved->descriptor, holder->loader, interface->loader);
    if (!type) return true;
    throw_new(thread, LINKAGE_ERROR,
              "loader constraint violation in interface itable initialization for class %s: when selecting method '%s' "
              "the class loader %s for super interface %s, and the class loader %s of the selected method's %s, %s "
              "have different Class objects for the type %s used in the signature (%s; %s)",
              class_external_name(class), method_external_name(resolved), interface->loader->description,
              class_external_name(interface), holder->loader->description, class_sort(holder),
              class_external_name(holder), external_name(type), class_whereabouts(interface, true),
              class_whereabouts(holder, true));
    return false;
}

static bool constrain_implementations(Thread *thread, const Class *class) {
    FOR_EACH_SECONDARY(entry, class) {
        const Class *interface = from_low(entry->class);
        for (unsigned i = 0; entry->methods && i < interface->method_count; i++)
            if (interface->methods[i].dispatch_index >= 0 &&
                !constrain_implementation(thread, class, &interface->methods[i]))
                return false;
    }
    return true;
}

static void prepare(Class *class) {
    natives_link_class(class);
    for (Method *method = class->methods; method < class->methods + class->method_count; method++) {
        if (method->flags & METHOD_THROWS) method->builtin = throw_abstract;
        set_entry(method);
    }
    watches_review_new_class(class);
    if (class_is_concrete(class) && class->super) fill_interface_tables(class);
    class->links = METASPACE_NEW_ARRAY(class->realm, Link, class->file->constant_count);
}

void class_link_version(Class *version) {
    for (Method *method = version->methods; method < version->methods + version->method_count; method++)
        set_entry(method);
    version->links = METASPACE_NEW_ARRAY(version->realm, Link, version->file->constant_count);
}

bool class_link(Thread *thread, Class *class) {
    if (LIKELY(class_is_linked(class))) return true;
    if (!thread_check_stack(thread) || (class->super && !class_link(thread, class->super))) return false;
    for (unsigned i = 0; i < class->interface_count; i++)
        if (!class_link(thread, class->interfaces[i])) return false;

    if (!class->links && !class_verify(thread, class)) return false;
    mutex_lock(&lock);
    if (!class->links) prepare(class);
    mutex_unlock(&lock);

    // A boot class has only boot supertypes.
    if (class->loader != boot_loader && (!constrain_overrides(thread, class) ||
                                         (class_is_concrete(class) && !constrain_implementations(thread, class))))
        return false;
    ClassState loaded = CLASS_LOADED;
    if (atomic_compare_exchange_strong(&class->state, &loaded, CLASS_LINKED))
        TELL_AGENTS(class_prepared, thread, class);
    return true;
}
