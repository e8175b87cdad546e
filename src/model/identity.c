#include "model/identity.h"

#include "base/flags.h"
#include "base/hash_table.h"
#include "base/vector.h"
#include "classfile/class_file.h"
#include "classfile/packing.h"
#include "model/loader.h"
#include "model/metaspace.h"

static Digest compute(const Class *class) {
    if (class_is_array(class))
        return digest_add_word(class->component ? class_identity(class->component) : (Digest){0}, class->element_kind);
    Digest whole = digest_add_word(
        class_file_digest(class->file),
        (uint64_t)(class->flags & (CLASS_HIDDEN | CLASS_VERSION | CLASS_TRUSTS_FINALS | CLASS_FINALIZABLE)) << 8 |
            class->loader->role);
    if (class->super) whole = digest_join(whole, class_identity(class->super));
    // Which package-private methods it overrides depends on the loaders of its superclasses.
    for (const Class *super = class->super; super; super = super->super)
        if (super->package->name == class->package->name && super->package != class->package)
            whole = digest_join(whole, class_identity(super));
    for (unsigned index = 0; index < class->interface_count; index++)
        whole = digest_join(whole, class_identity(class->interfaces[index]));
    return whole;
}

// Racing threads store equal values.
Digest class_identity(const Class *class) {
    Digest *identity = class->identity;
    if (identity) return *identity;
    identity = metaspace_allocate(class->realm, sizeof *identity);
    *identity = compute(class);
    ((Class *)class)->identity = identity;
    return *identity;
}

Digest method_identity(const Method *method) {
    return digest_add_word(class_identity(method->holder), method_index(method));
}

// A class is hashed only once somebody looks for one.
static VECTOR(Class *) unhashed = {.category = MEMORY_WARM_CACHE};
static HashTable by_identity = {.category = MEMORY_WARM_CACHE};

void identity_enter(Class *class) {
    if (flags.WarmCache && !class_is_array(class)) VECTOR_PUSH(&unhashed, class);
}

static bool is_dead(void *class, UNUSED void *context) { return !((Class *)class)->realm->is_reached; }

void identity_forget_dead(void) {
    uint32_t kept = 0;
    VECTOR_FOR_EACH (class, &unhashed)
        if (!is_dead(*class, NULL)) unhashed.items[kept++] = *class;
    unhashed.count = kept;
    hash_table_remove_if(&by_identity, is_dead, NULL);
}

static void *key_of(uint64_t identity) { return (void *)(uintptr_t)(identity | 1); }

Class *identity_find(uint64_t identity) {
    VECTOR_FOR_EACH (class, &unhashed) hash_table_put(&by_identity, key_of(class_identity(*class).low), *class);
    unhashed.count = 0;
    return hash_table_get(&by_identity, key_of(identity));
}
