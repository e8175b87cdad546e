// Secondary supertypes are numbered in the order of their definition, and that number is their hash. Those of one class
// tend to be neighbours, so the low bits alone often tell them apart; if not, multipliers are tried. Whoever calls
// holds the lock under which classes are built.
#include "model/supertypes.h"

#include "base/vector.h"
#include "model/metaspace.h"

enum {
    SECONDARY_SIZE_SHIFT = 3,
    LARGEST_TABLE = 1 << (32 - SECONDARY_HASH_SHIFT - SECONDARY_SIZE_SHIFT),
    LOW_BITS_MULTIPLIER = 1 << (SECONDARY_HASH_SHIFT + SECONDARY_SIZE_SHIFT),
    ATTEMPTS_FOR_EACH_SIZE = 32,
    ATTEMPTS_FOR_LARGEST = 1 << 16,
};
_Static_assert(sizeof(Secondary) == 1 << SECONDARY_SIZE_SHIFT, "a table is indexed in bytes");

static VECTOR(const Class *) gathered = {.category = MEMORY_METASPACE};
static uint32_t secondary_count;

static void gather(const Class *super) { VECTOR_PUSH(&gathered, super); }

static uint32_t slot_of(const Class *super, uint32_t multiplier, uint32_t size) {
    return (super->hash * multiplier >> (SECONDARY_HASH_SHIFT + SECONDARY_SIZE_SHIFT)) & (size - 1);
}

static bool is_free_of_collisions(uint32_t multiplier, uint32_t size) {
    static uint64_t taken[LARGEST_TABLE / 64];
    memset(taken, 0, align_up(size, 64) / 8);
    VECTOR_FOR_EACH (super, &gathered) {
        uint32_t slot = slot_of(*super, multiplier, size);
        if (taken[slot / 64] >> slot % 64 & 1) return false;
        taken[slot / 64] |= UINT64_C(1) << slot % 64;
    }
    return true;
}

static void fill_table(Class *class, uint32_t multiplier, uint32_t size) {
    Secondary *table = METASPACE_NEW_ARRAY(class->realm, Secondary, size);
    VECTOR_FOR_EACH (super, &gathered) table[slot_of(*super, multiplier, size)].class = to_low(*super);
    class->secondaries = to_low(table);
    class->secondary_multiplier = multiplier;
    class->secondary_mask = (size - 1) * sizeof(Secondary);
}

static bool build_table(Class *class) {
    uint32_t size = 1;
    while (size < gathered.count) size *= 2;
    for (; size <= LARGEST_TABLE; size *= 2) {
        uint32_t multiplier = LOW_BITS_MULTIPLIER;
        for (unsigned left = size == LARGEST_TABLE ? ATTEMPTS_FOR_LARGEST : ATTEMPTS_FOR_EACH_SIZE; left; left--) {
            if (is_free_of_collisions(multiplier, size)) {
                fill_table(class, multiplier, size);
                return true;
            }
            multiplier = multiplier * 0x9e3779b1u + 0x7f4a7c15u;
        }
    }
    return false;
}

// Enters the class among its own supertypes: in the display if it may be there and there is room.
static void add_self(Class *class, bool may_be_primary) {
    for (unsigned depth = 0; may_be_primary && depth < DISPLAY_SIZE; depth++) {
        if (class->display[depth]) continue;
        class->display[depth] = to_low(class);
        class->display_offset = (uint8_t)(offsetof(Class, display) + depth * sizeof(LowPointer));
        return;
    }
    class->hash = ++secondary_count;
    gather(class);
}

static void gather_secondaries(const Class *of) { FOR_EACH_SECONDARY(entry, of) gather(from_low(entry->class)); }

static bool is_inherited_before(const Class *class, unsigned interface_index, const Class *super) {
    for (unsigned i = 0; i < interface_index; i++)
        if (class_is_subtype(class->interfaces[i], super)) return true;
    return class_is_subtype(class->super, super);
}

bool supertypes_of_class(Class *class) {
    const Class *super = class->super;
    gathered.count = 0;
    if (super) memcpy(class->display, super->display, sizeof class->display);
    add_self(class, !class_is_interface(class));
    if (!super) return build_table(class);

    for (unsigned i = 0; i < class->interface_count; i++) {
        FOR_EACH_SECONDARY(entry, class->interfaces[i]) {
            if (!is_inherited_before(class, i, from_low(entry->class))) gather(from_low(entry->class));
        }
    }
    if (gathered.count) {
        gather_secondaries(super);
        return build_table(class);
    }
    class->flags |= CLASS_SHARES_SECONDARIES;
    class->secondaries = super->secondaries;
    class->secondary_multiplier = super->secondary_multiplier;
    class->secondary_mask = super->secondary_mask;
    return true;
}

// Besides Object, Cloneable and Serializable, the supertypes of T[] are the arrays of the supertypes of T.
bool supertypes_of_array(Class *array) {
    const Class *component = array->component;
    gathered.count = 0;
    for (unsigned i = 0; i < array->interface_count; i++) gather_secondaries(array->interfaces[i]);
    array->display[0] = to_low(array->super);
    if (component) {
        for (unsigned depth = 0; depth < DISPLAY_SIZE; depth++) {
            const Class *super = from_low(component->display[depth]);
            if (!super || super == component) break;
            if (super->array_class->display_offset)
                array->display[depth + 1] = to_low(super->array_class);
            else
                gather(super->array_class);
        }
        FOR_EACH_SECONDARY(entry, component) {
            const Class *super = from_low(entry->class);
            if (super != component) gather(super->array_class);
        }
    }
    add_self(array, !component || component->display_offset);
    return build_table(array);
}
