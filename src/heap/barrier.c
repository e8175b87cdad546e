#include "heap/barrier.h"

#include "heap/cards.h"
#include "model/class.h"
#include <string.h>

_Atomic uint8_t active_barriers;

// A concurrent collector may be making the region old.
void barrier_after_copy(void *first_slot, size_t size) {
    if (!size || (state_at(first_slot) == REGION_YOUNG && !barrier_layout.is_concurrent)) return;
    uint8_t *first = card_of(first_slot), *last = card_of((uint8_t *)first_slot + size - 1);
    atomic_signal_fence(memory_order_seq_cst); // the cards follow the stores
    __atomic_store_n(first, CARD_DIRTY, __ATOMIC_RELAXED);
    if (last != first) memset(first + 1, CARD_DIRTY, (size_t)(last - first));
}

Object *reference_compare_and_exchange(Object *holder, size_t offset, Object *expected, Object *value) {
    void *slot = (char *)holder + offset;
    barrier_before_load(slot);
    barrier_before_store(slot);
    Object *witness = expected;
    if (object_model.narrow_references)
        witness =
            narrow_decode(__sync_val_compare_and_swap((uint32_t *)slot, narrow_encode(expected), narrow_encode(value)));
    else
        __atomic_compare_exchange_n((Object **)slot, &witness, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    if (witness == expected) barrier_after_store(slot);
    return witness;
}

// A finalizer may yet revive the referent of a phantom reference.
Object *reference_peek(const Object *holder, size_t offset) {
    Object *referent = reference_load(holder, offset);
    if (object_class(holder)->shape == SHAPE_PHANTOM_REFERENCE) return referent;
    return barrier_after_peek(referent, (const char *)holder + offset);
}
