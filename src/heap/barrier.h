// Every access from C to a reference in the heap. None reaches a safepoint, and no index or type is checked.
// An offset is in bytes from the start of the object; a static field is a field of the mirror.
#pragma once

#include "heap/mutator.h"
#include "model/object.h"

// The slow paths of the barriers that mutator.h lists.
void barrier_heal(void *slot);
void barrier_heal_range(void *first_slot, size_t size);
void barrier_heal_root(Handle slot);
void barrier_log_overwritten(void *slot);
void barrier_log_range(void *first_slot, size_t size);
void barrier_log(Object *object);
Object *barrier_filter_weak(Object *object, const void *slot);
bool barrier_is_condemned_to_die(const Object *object);
bool barrier_will_clear(const void *slot, const Object *object); // while cleaning; the object was loaded from the slot

static inline bool barrier_is_active(unsigned barriers) {
    return UNLIKELY(atomic_load_explicit(&active_barriers, memory_order_acquire) & barriers);
}

// The barriers.
static inline void barrier_before_load(const void *slot) {
    if (barrier_is_active(BARRIER_MOVING)) barrier_heal((void *)slot);
}
static inline Object *barrier_after_weak_load(Object *value, const void *slot) {
    return barrier_is_active(BARRIER_MARKING | BARRIER_CLEANING) ? barrier_filter_weak(value, slot) : value;
}
static inline Object *barrier_after_peek(Object *value, const void *slot) {
    return barrier_is_active(BARRIER_CLEANING) && barrier_will_clear(slot, value) ? NULL : value;
}
// For a mirror or a constant that was not found by following references.
static inline void barrier_keep_alive(Object *object) {
    if (barrier_is_active(BARRIER_MARKING | BARRIER_CLEANING)) barrier_log(object);
}
static inline void barrier_before_store(void *slot) {
    if (barrier_is_active(BARRIER_MARKING)) barrier_log_overwritten(slot);
}
static inline void barrier_after_store(void *slot) {
    uint8_t *card = (uint8_t *)(barrier_layout.card_table_bias + ((uintptr_t)slot >> CARD_SHIFT));
    atomic_signal_fence(memory_order_seq_cst); // the card follows the store
    if (__atomic_load_n(card, __ATOMIC_RELAXED) != CARD_DIRTY || barrier_layout.is_concurrent)
        __atomic_store_n(card, CARD_DIRTY, __ATOMIC_RELAXED);
}
static inline void barrier_before_copy_from(const void *first_slot, size_t size) {
    if (barrier_is_active(BARRIER_MOVING)) barrier_heal_range((void *)first_slot, size);
}
static inline void barrier_before_copy(void *first_slot, size_t size) {
    if (barrier_is_active(BARRIER_MARKING)) barrier_log_range(first_slot, size);
}
void barrier_after_copy(void *first_slot, size_t size);

// A slot without its barriers: for the collector and the accessors below.

static inline uint32_t narrow_encode(const Object *object) {
    return (uint32_t)((uintptr_t)object >> object_model.reference_shift);
}
static inline Object *narrow_decode(uint32_t narrow) {
    return (Object *)((uintptr_t)narrow << object_model.reference_shift);
}
static inline size_t reference_size(void) { return object_model.narrow_references ? 4 : 8; }

static inline Object *slot_load(const void *slot) {
    if (object_model.narrow_references) return narrow_decode(__atomic_load_n((const uint32_t *)slot, __ATOMIC_CONSUME));
    return __atomic_load_n((Object *const *)slot, __ATOMIC_CONSUME);
}
static inline void slot_store(void *slot, Object *value) {
    if (object_model.narrow_references)
        __atomic_store_n((uint32_t *)slot, narrow_encode(value), __ATOMIC_RELEASE);
    else
        __atomic_store_n((Object **)slot, value, __ATOMIC_RELEASE);
}

// Loads acquire and stores release.
static inline Object *reference_load(const Object *holder, size_t offset) {
    const void *slot = (const char *)holder + offset;
    barrier_before_load(slot);
    return slot_load(slot);
}
static inline void reference_store(Object *holder, size_t offset, Object *value) {
    void *slot = (char *)holder + offset;
    barrier_before_store(slot);
    slot_store(slot, value);
    barrier_after_store(slot);
}

static inline void reference_store_volatile(Object *holder, size_t offset, Object *value) {
    reference_store(holder, offset, value);
    atomic_thread_fence(memory_order_seq_cst);
}

// Returns what the field held, which is `expected` if it was replaced.
Object *reference_compare_and_exchange(Object *holder, size_t offset, Object *expected, Object *value);

// The referent of a java.lang.ref.Reference, or any field that may be one. refersTo uses reference_peek, which does not
// keep it alive, and whose result may only be compared.
static inline Object *reference_load_weak(const Object *holder, size_t offset) {
    return barrier_after_weak_load(reference_load(holder, offset), (const char *)holder + offset);
}
Object *reference_peek(const Object *holder, size_t offset);

static inline Object *array_load(const Object *array, size_t index) {
    return reference_load(array, array_element_offset(KIND_REFERENCE, index));
}
// Leaves null, which needs no card.
static inline Object *array_take(Object *array, size_t index) {
    void *slot = (char *)array + array_element_offset(KIND_REFERENCE, index);
    barrier_before_load(slot);
    barrier_before_store(slot);
    Object *value = slot_load(slot);
    slot_store(slot, NULL);
    return value;
}
static inline void array_store(Object *array, size_t index, Object *value) {
    reference_store(array, array_element_offset(KIND_REFERENCE, index), value);
}
