// No constructor runs for a mirror: the VM fills the fields that the class library reads.
#include "runtime/mirrors.h"

#include "heap/barrier.h"
#include "model/field_layout.h"
#include "runtime/allocation.h"
#include "runtime/unloading.h"

enum { TYPE_WITHOUT_FILE = ACC_ABSTRACT | ACC_FINAL, VISIBILITY = ACC_PUBLIC | ACC_PROTECTED | ACC_PRIVATE };

static Handle primitive_mirrors[KIND_COUNT];

Object *primitive_mirror(Kind kind) { return handle_get(primitive_mirrors[kind]); }

static void set_reference(Object *mirror, KnownField field, Object *value) {
    if (value) reference_store(mirror, known_offsets[field], value);
}

// A nested class has its modifiers in InnerClasses.
static uint16_t modifiers_of(const Class *class) {
    if (class_is_array(class)) {
        uint16_t component = class->component
                                 ? KNOWN_FIELD(uint16_t, class_mirror(class->component), OFFSET_CLASS_MODIFIERS)
                                 : ACC_PUBLIC;
        return (component & VISIBILITY) | TYPE_WITHOUT_FILE;
    }
    const ClassFile *file = class->file;
    Utf8 name = constant_text(file, file->this_class);
    InnerClass row;
    for (InnerClassCursor rows = class_file_inner_classes(file); inner_class_next(&rows, &row);)
        if (row.inner && utf8_same(constant_text(file, row.inner), name)) return row.access & ~(ACC_SUPER | ACC_MODULE);
    return class->access & ~ACC_SUPER;
}

static Object *allocate_mirror(Thread *thread, const Class *class, Kind kind) {
    Class *mirror_class = known_classes[KNOWN_CLASS];
    uint32_t size = class ? layout_mirror_size(class, mirror_class->instance_size) : mirror_class->instance_size;
    Object *mirror = new_object_of_size(thread, mirror_class, size);
    if (!mirror) return NULL;
    KNOWN_FIELD(uint32_t, mirror, OFFSET_CLASS_VM_SIZE) = size;
    KNOWN_FIELD(LowPointer, mirror, OFFSET_CLASS_VM_CLASS) = to_low(class);
    KNOWN_FIELD(Kind, mirror, OFFSET_CLASS_VM_KIND) = kind;
    return mirror;
}

bool mirror_create(Thread *thread, Class *class, Handle protection_domain, Handle class_data) {
    if (!primitive_mirrors[KIND_VOID]) return true;
    Object *mirror = allocate_mirror(thread, class, KIND_REFERENCE);
    if (!mirror) return false;
    KNOWN_FIELD(uint16_t, mirror, OFFSET_CLASS_MODIFIERS) = modifiers_of(class);
    set_reference(mirror, OFFSET_CLASS_CLASS_LOADER, handle_get(class->loader->object));
    set_reference(mirror, OFFSET_CLASS_MODULE, handle_get(class_module(class)->object));
    set_reference(mirror, OFFSET_CLASS_PROTECTION_DOMAIN, handle_get(protection_domain));
    set_reference(mirror, OFFSET_CLASS_CLASS_DATA, handle_get(class_data));
    if (class_is_array(class))
        set_reference(mirror, OFFSET_CLASS_COMPONENT_TYPE,
                      class->component ? class_mirror(class->component) : primitive_mirror(class->element_kind));
    class->mirror = realm_add_root(class->realm, mirror);
    return true;
}

static bool is_primitive_or_void(Kind kind) { return kind >= KIND_BOOLEAN && kind != KIND_REFERENCE; }

bool mirrors_initialize(Thread *thread) {
    for (Kind kind = 0; kind < KIND_COUNT; kind++) {
        if (!is_primitive_or_void(kind)) continue;
        Object *mirror = allocate_mirror(thread, NULL, kind);
        if (!mirror) return false;
        KNOWN_FIELD(uint16_t, mirror, OFFSET_CLASS_MODIFIERS) = ACC_PUBLIC | TYPE_WITHOUT_FILE;
        KNOWN_FIELD(bool, mirror, OFFSET_CLASS_PRIMITIVE) = true;
        primitive_mirrors[kind] = realm_add_root(boot_loader->realm, mirror);
    }
    for (Class *class = boot_loader->realm->newest_class; class; class = class->next_in_realm)
        if (!mirror_create(thread, class, NULL, NULL)) return false;
    return true;
}

void mirrors_adopt_java_base(void) {
    Object *module = *java_base->object;
    for (Kind kind = 0; kind < KIND_COUNT; kind++)
        if (is_primitive_or_void(kind)) set_reference(primitive_mirror(kind), OFFSET_CLASS_MODULE, module);
    for (Class *class = boot_loader->realm->newest_class; class; class = class->next_in_realm)
        if (class_module(class) == java_base) set_reference(class_mirror(class), OFFSET_CLASS_MODULE, module);
}
