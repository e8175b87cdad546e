// Open addressing, at most half full. Slots that are outgrown stay as they are, since a reader may still be in them.
#include "model/name_table.h"

#include "model/metaspace.h"

enum { FIRST_CAPACITY = 8, GROWTH = 4 };

typedef struct NameSlots {
    uint32_t capacity;
    uint32_t count;
    _Atomic LowPointer items[];
} NameSlots;

static void *item_at(const NameSlots *slots, uint32_t index) {
    return from_low(atomic_load_explicit(&slots->items[index], memory_order_acquire));
}

void *name_table_find(const NameTable *table, size_t name_offset, const Symbol *name) {
    const NameSlots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    if (!slots) return NULL;
    for (uint32_t index = name->hash;; index++) {
        void *item = item_at(slots, index & (slots->capacity - 1));
        if (!item || FIELD(const Symbol *, item, name_offset) == name) return item;
    }
}

static void insert(NameSlots *slots, size_t name_offset, void *item) {
    uint32_t mask = slots->capacity - 1;
    uint32_t index = FIELD(const Symbol *, item, name_offset)->hash & mask;
    while (item_at(slots, index)) index = (index + 1) & mask;
    atomic_store_explicit(&slots->items[index], to_low(item), memory_order_release);
    slots->count++;
}

void name_table_add(NameTable *table, size_t name_offset, Realm *realm, void *item) {
    NameSlots *slots = table->slots;
    if (!slots || slots->count >= slots->capacity / 2) {
        const NameSlots *old = slots;
        uint32_t capacity = old ? old->capacity * GROWTH : FIRST_CAPACITY;
        slots = metaspace_allocate(realm, sizeof(NameSlots) + capacity * sizeof(LowPointer));
        slots->capacity = capacity;
        for (uint32_t index = 0; old && index < old->capacity; index++)
            if (item_at(old, index)) insert(slots, name_offset, item_at(old, index));
        atomic_store_explicit(&table->slots, slots, memory_order_release);
    }
    insert(slots, name_offset, item);
}

void name_table_for_each(const NameTable *table, void (*visit)(void *item, void *context), void *context) {
    const NameSlots *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    for (uint32_t index = 0; slots && index < slots->capacity; index++) {
        void *item = item_at(slots, index);
        if (item) visit(item, context);
    }
}
