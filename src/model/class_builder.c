// A vtable has an entry for each method of a class that can be overridden and shares none with a method that it
// overrides. Its length decides the size of the Class, so the methods are read and numbered first.
#include "model/class_builder.h"

#include "base/text.h"
#include "base/vector.h"
#include "classfile/bytecodes.h"
#include "model/field_layout.h"
#include "model/intrinsics.h"
#include "model/members.h"
#include "model/supertypes.h"
#include "model/well_known.h"

#include <inttypes.h>

typedef struct Override {
    Method *method;
    int32_t index;
} Override;

static VECTOR(Override) overrides = {.category = MEMORY_METASPACE};

static bool is_inherited_everywhere(const Method *method) { return method->access & (ACC_PUBLIC | ACC_PROTECTED); }

static bool is_visible_in(const Method *method, const Package *package) {
    return is_inherited_everywhere(method) || method->holder->package == package;
}

// Lists the entries that `method` takes over (JVMS 5.4.5), and gives it one of them if whatever overrides it overrides
// that entry too and the reverse. Gives a final method that it overrides, or null.
static const Method *find_overrides(const Blueprint *blueprint, Method *method) {
    int32_t nearest = -1;
    bool can_share = true;
    for (const Class *super = blueprint->super; super; super = super->super) {
        const Method *other = class_declared_method(super, method->name, method->descriptor);
        if (!other || !method_is_virtual(other)) continue;
        bool is_visible = is_visible_in(other, blueprint->package);
        if (is_visible && other->access & ACC_FINAL) return other;
        int32_t index = other->dispatch_index;
        if (index < 0) continue;
        if (!is_visible && !is_visible_in(from_low(blueprint->super->vtable[index]), blueprint->package)) continue;
        VECTOR_PUSH(&overrides, (Override){method, index});
        if (nearest < 0) nearest = index;
        can_share &= is_inherited_everywhere(method) || (is_visible && !is_inherited_everywhere(other));
    }
    if (can_share) method->dispatch_index = nearest;
    return NULL;
}

// Sets dispatch_index, and adds to *vtable_length. Gives a final method that is overridden, or null.
static const Method *number_methods(const Blueprint *blueprint, Method *methods, uint32_t *vtable_length) {
    const ClassFile *file = blueprint->file;
    int32_t interface_methods = 0;
    overrides.count = 0;
    for (Method *method = methods; method < methods + file->method_count; method++) {
        if (!method_is_virtual(method)) continue;
        unsigned earlier = overrides.count;
        const Method *final = find_overrides(blueprint, method);
        if (final) return final;
        if (file->access & ACC_INTERFACE) {
            overrides.count = earlier;
            method->dispatch_index = interface_methods++;
        } else if (method->dispatch_index < 0 && !((method->access | file->access) & ACC_FINAL)) {
            method->dispatch_index = (int32_t)(*vtable_length)++;
            VECTOR_PUSH(&overrides, (Override){method, method->dispatch_index});
        }
    }
    return NULL;
}

static Class *allocate_class(const Class *super, uint32_t vtable_length, Package *package, Realm *realm) {
    Class *class = metaspace_allocate_class(realm, vtable_length);
    class->flags = realm->is_mortal ? CLASS_MORTAL : 0;
    class->prototype_header = (uint64_t)class_index(class) << HEADER_CLASS_SHIFT | HEADER_UNLOCKED;
    class->package = package;
    class->loader = realm->loader;
    class->super = (Class *)super;
    if (super) memcpy(class->vtable, super->vtable, super->vtable_length * sizeof(LowPointer));
    return class;
}

static Class *discard(Class *class) {
    metaspace_free_class(class);
    return NULL;
}

static Shape shape_of(const Class *class, KnownClass known) {
    switch (known) {
    case KNOWN_CLASS: return SHAPE_MIRROR;
    case KNOWN_SOFT_REFERENCE: return SHAPE_SOFT_REFERENCE;
    case KNOWN_WEAK_REFERENCE: return SHAPE_WEAK_REFERENCE;
    case KNOWN_FINAL_REFERENCE: return SHAPE_FINAL_REFERENCE;
    case KNOWN_PHANTOM_REFERENCE: return SHAPE_PHANTOM_REFERENCE;
    default: return class->super ? class->super->shape : SHAPE_INSTANCE;
    }
}

static void lay_out(const Draft *draft, Class *class) {
    KnownClass known = draft->known;
    class->shape = shape_of(class, known);
    layout_instance_fields(class, draft->is_contended);
    layout_reference_offsets(class, known == KNOWN_REFERENCE
                                        ? class_declared_field(class, SYMBOL("referent"), SYMBOL("Ljava/lang/Object;"))
                                        : NULL);
    const Class *mirror_class = known == KNOWN_CLASS ? class : known_classes[KNOWN_CLASS];
    if (mirror_class)
        layout_static_fields(class, mirror_class->instance_size);
    else
        CHECK(class->field_count == 0); // the supertypes of java.lang.Class
}

static bool is_finalizable(const Class *class) {
    const Method *finalize = class_declared_method(class, SYMBOL("finalize"), SYMBOL("()V"));
    if (!finalize || !method_is_virtual(finalize)) return class->super && class->super->flags & CLASS_FINALIZABLE;
    return !finalize->code || finalize->code[0] != OP_RETURN;
}

// The JDK's code that method handles, reflection and memory segments run through never has its final fields rewritten.
static bool is_in_trusting_package(const Class *class) {
    static const char packages[][32] = {"java/lang",
                                        "java/lang/invoke",
                                        "java/lang/reflect",
                                        "sun/invoke",
                                        "jdk/internal/reflect",
                                        "jdk/internal/foreign",
                                        "jdk/internal/foreign/layout",
                                        "jdk/internal/vm/vector",
                                        "jdk/incubator/vector"};
    if (class->loader != boot_loader) return false;
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (symbol_equals(class->package->name, packages[i])) return true;
    return symbol_starts_with(class->name, "java/util/concurrent/atomic/Atomic") &&
           strstr(class->name->text, "FieldUpdater$");
}

static uint32_t default_method_flags(const Class *class) {
    uint32_t flags = 0;
    for (unsigned i = 0; i < class->interface_count; i++)
        if (class->interfaces[i]->flags & (CLASS_DECLARES_DEFAULTS | CLASS_INHERITS_DEFAULTS))
            flags |= CLASS_INHERITS_DEFAULTS;
    for (unsigned i = 0; class_is_interface(class) && i < class->method_count; i++)
        if (!(class->methods[i].access & (ACC_ABSTRACT | ACC_STATIC))) return flags | CLASS_DECLARES_DEFAULTS;
    return flags;
}

static void derive_flags(const Blueprint *blueprint, Class *class) {
    class->flags |= default_method_flags(class);
    if (class_extends_known(class, KNOWN_CLONEABLE)) class->flags |= CLASS_CLONEABLE;
    if (blueprint->may_finalize && !class_is_interface(class) && is_finalizable(class))
        class->flags |= CLASS_FINALIZABLE;
    if (class->super && class->super == known_classes[KNOWN_RECORD] && class->access & ACC_FINAL &&
        attribute_find(class->file, class_file_attributes(class->file), ATTRIBUTE_RECORD).data)
        class->flags |= CLASS_RECORD;
    if (class->flags & (CLASS_HIDDEN | CLASS_RECORD) || is_in_trusting_package(class))
        class->flags |= CLASS_TRUSTS_FINALS;
}

static void mark_intrinsic(Class *class, Intrinsic intrinsic, const char *name, const char *descriptor) {
    for (Method *method = class->methods; !descriptor && method < class->methods + class->method_count; method++)
        if (symbol_equals(method->name, name)) method->intrinsic = intrinsic;
    if (!descriptor) return;
    const Symbol *name_symbol = symbol_find_string(name), *descriptor_symbol = symbol_find_string(descriptor);
    Method *method =
        name_symbol && descriptor_symbol ? class_declared_method(class, name_symbol, descriptor_symbol) : NULL;
    if (method) method->intrinsic = intrinsic;
}

static void mark_intrinsics(Class *class) {
    static const struct {
        const char *class, *name, *descriptor;
    } rows[] = {
#define X(id, class, name, descriptor) {class, name, descriptor},
        INTRINSICS(X)
#undef X
    };
    bool matches = false;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (i == 0 || rows[i].class != rows[i - 1].class) matches = symbol_equals(class->name, rows[i].class);
        if (matches) mark_intrinsic(class, (Intrinsic)(i + 1), rows[i].name, rows[i].descriptor);
    }
}

// No class file can name it: the suffix is unique, and the class is in no table.
static const Symbol *hidden_name(const Symbol *name, const Class *class) {
    enum { ROOM_FOR_SUFFIX = 32 };
    SCOPED_TEXT(text);
    text_format(&text, "%.*s+0x%016" PRIxPTR, SYMBOL_MAXIMUM_LENGTH - ROOM_FOR_SUFFIX, name->text, (uintptr_t)class);
    return realm_symbol(class->realm, (Utf8){text.bytes, text.length});
}

Class *class_build(const Blueprint *blueprint, const Draft *draft, const Method **overridden) {
    const ClassFile *file = draft->file;
    Realm *realm = blueprint->realm;
    Method *methods = draft->methods;
    uint32_t vtable_length = blueprint->super ? blueprint->super->vtable_length : 0;
    if ((*overridden = number_methods(blueprint, methods, &vtable_length))) return NULL;

    Class *class = allocate_class(blueprint->super, vtable_length, blueprint->package, realm);
    class->file = file;
    class->access = file->access;
    class->flags |= blueprint->flags;
    class->name = class->flags & CLASS_HIDDEN ? hidden_name(blueprint->name, class)
                                              : realm_symbol(realm, symbol_utf8(blueprint->name));
    class->interface_count = file->interface_count;
    class->interfaces = METASPACE_NEW_ARRAY(realm, Class *, file->interface_count);
    for (unsigned i = 0; i < file->interface_count; i++) class->interfaces[i] = blueprint->interfaces[i];
    if (!supertypes_of_class(class)) return discard(class);

    class->methods = methods;
    class->method_count = file->method_count;
    class->method_table = draft->method_table;
    for (unsigned i = 0; i < file->method_count; i++) methods[i].holder = class;
    VECTOR_FOR_EACH (override, &overrides) class->vtable[override->index] = to_low(override->method);

    class->fields = draft->fields;
    class->field_count = draft->field_count;
    for (unsigned i = 0; i < class->field_count; i++) class->fields[i].holder = class;
    lay_out(draft, class);
    derive_flags(blueprint, class);
    if (class->loader == boot_loader && !(class->flags & CLASS_HIDDEN)) mark_intrinsics(class);
    return class;
}

static const Symbol *array_name(Realm *realm, Kind element, const Class *component) {
    SCOPED_TEXT(text);
    if (component)
        text_format(&text, class_is_array(component) ? "[%s" : "[L%s;", component->name->text);
    else
        text_format(&text, "[%c", kind_letter(element));
    return realm_symbol(realm, (Utf8){text.bytes, text.length});
}

Class *array_class_build(Kind element, Class *component) {
    static Class *interfaces[2];
    interfaces[0] = known_classes[KNOWN_CLONEABLE];
    interfaces[1] = known_classes[KNOWN_SERIALIZABLE];

    const Class *object = known_classes[KNOWN_OBJECT];
    const Class *home = component ? component : object;
    Class *array = allocate_class(object, object->vtable_length, home->package, home->realm);
    array->name = array_name(home->realm, element, component);
    array->shape = component ? SHAPE_REFERENCE_ARRAY : SHAPE_PRIMITIVE_ARRAY;
    array->element_kind = element;
    array->component = component;
    array->access = ACC_ABSTRACT | ((component ? component->access : UINT16_MAX) & (ACC_PUBLIC | ACC_FINAL));
    array->flags |= CLASS_CLONEABLE;
    array->state = CLASS_INITIALIZED;
    array->interfaces = interfaces;
    array->interface_count = COUNT_OF(interfaces);
    return supertypes_of_array(array) ? array : discard(array);
}
