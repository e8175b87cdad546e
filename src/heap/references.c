// Reference processing, in the order that java.lang.ref defines: soft and weak, then final, then phantom.
// A Reference is active until the collector or the program clears it. A FinalReference keeps its referent for the
// finalizer, and is inactive once `next` is set.
#include "heap/references.h"

#include "base/flags.h"
#include "base/vector.h"
#include "heap/regions.h"
#include "heap/tracing.h"
#include "os/clock.h"
#include "os/sync.h"

#define FOR_EACH_SHARE(share, discovery) \
    for (DiscoveryShare *share = (discovery)->shares; share < (discovery)->shares + DISCOVERY_SHARES; share++)

static Object *pending;
static _Atomic uint32_t has_pending;
static _Atomic int64_t expiry = INT64_MIN; // soft references that were last used before this go, whatever is free

// SoftReference.clock is the time of the last collection, and a reference's timestamp is the clock at its last use.
static int64_t *soft_clock(void) {
    const Class *class = known_classes[KNOWN_SOFT_REFERENCE];
    Object *mirror = class ? handle_get(class->mirror) : NULL;
    return mirror ? &KNOWN_FIELD(int64_t, mirror, OFFSET_SOFT_REFERENCE_CLOCK) : NULL;
}

static int64_t milliseconds_since_first_collection(void) {
    static int64_t origin;
    int64_t now = os_monotonic_nanoseconds();
    if (!origin) origin = now;
    return (now - origin) / NANOSECONDS_PER_MILLISECOND;
}

static int64_t oldest_kept(int64_t clock, size_t free_bytes) {
    int64_t lifetime;
    if (__builtin_mul_overflow(free_bytes / MEGABYTE, flags.SoftRefLRUPolicyMSPerMB, &lifetime)) lifetime = INT64_MAX;
    return clock - lifetime;
}

void references_expire_as_if_free(size_t free_bytes) {
    const int64_t *clock = soft_clock();
    if (clock) expiry = oldest_kept(*clock, free_bytes);
}

void references_begin(Discovery *discovery, bool clears_all_soft, size_t free_bytes) {
    const ReferenceList empty = {.category = MEMORY_COLLECTOR};
    *discovery = (Discovery){.is_open = true, .finalizable = empty, .unconstructed = empty};
    FOR_EACH_SHARE (share, discovery) share->clearable = share->phantoms = empty;
    int64_t *clock = soft_clock();
    if (!clock) return;
    discovery->oldest_kept_timestamp = clears_all_soft ? INT64_MAX : MAXIMUM(oldest_kept(*clock, free_bytes), expiry);
    *clock = MAXIMUM(*clock + 1, milliseconds_since_first_collection());
}

static bool is_finalized(const Object *reference) {
    return reference_load(reference, known_offsets[OFFSET_REFERENCE_NEXT]);
}

static void add_to(Mutex *lock, ReferenceList *list, Object *reference) {
    mutex_lock(lock);
    VECTOR_PUSH(list, reference);
    mutex_unlock(lock);
}

static DiscoveryShare *own_share(Discovery *discovery) {
    static _Atomic unsigned threads;
    static _Thread_local unsigned number;
    if (!number) number = ++threads;
    return &discovery->shares[number % DISCOVERY_SHARES];
}

bool references_discover(Discovery *discovery, Object *reference, Shape shape) {
    if (!discovery->is_open) return false;
    if (shape == SHAPE_SOFT_REFERENCE &&
        KNOWN_FIELD(int64_t, reference, OFFSET_SOFT_REFERENCE_TIMESTAMP) >= discovery->oldest_kept_timestamp)
        return false;
    if (shape == SHAPE_FINAL_REFERENCE && is_finalized(reference)) return false;
    if (shape == SHAPE_FINAL_REFERENCE) {
        add_to(&discovery->lock, &discovery->finalizable, reference);
    } else {
        DiscoveryShare *share = own_share(discovery);
        add_to(&share->lock, shape == SHAPE_PHANTOM_REFERENCE ? &share->phantoms : &share->clearable, reference);
    }
    return true;
}

// Every constructor sets the queue.
void references_note_if_unconstructed(Discovery *discovery, Object *reference) {
    if (discovery->is_open && !slot_load((char *)reference + known_offsets[OFFSET_REFERENCE_QUEUE]))
        add_to(&discovery->lock, &discovery->unconstructed, reference);
}

static Object *referent_of(Object *reference) { return slot_load(referent_slot(reference)); }
static void set_referent(Object *reference, Object *referent) {
    reference_store(reference, known_offsets[OFFSET_REFERENCE_REFERENT], referent);
}
// A barrier would keep the referent alive.
void references_clear(Object *reference) { slot_store(referent_slot(reference), NULL); }

// Updates a reference whose referent lives. The program may have cleared it since it was discovered.
static bool has_dead_referent(Object *reference, const Tracer *tracer) {
    Object *referent = referent_of(reference), *survivor = referent ? tracer->survivor(referent) : NULL;
    if (survivor && (survivor != referent || is_young(survivor))) set_referent(reference, survivor);
    return referent && !survivor;
}

// The Reference Handler may be taking the list.
static void make_pending(Object *head, Object *tail) {
    Object *first = __atomic_load_n(&pending, __ATOMIC_ACQUIRE);
    do reference_store(tail, known_offsets[OFFSET_REFERENCE_DISCOVERED], first);
    while (!__atomic_compare_exchange_n(&pending, &first, head, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
}

static void clear_dead(const ReferenceList *list, const Tracer *tracer) {
    Object *head = NULL, *tail = NULL;
    VECTOR_FOR_EACH (reference, list) {
        if (!has_dead_referent(*reference, tracer)) continue;
        references_clear(*reference);
        if (head)
            reference_store(*reference, known_offsets[OFFSET_REFERENCE_DISCOVERED], head);
        else
            tail = *reference;
        head = *reference;
    }
    if (head) make_pending(head, tail);
}

void references_clear_weak(Discovery *discovery, const Tracer *tracer) {
    discovery->is_open = false;
    FOR_EACH_SHARE (share, discovery) clear_dead(&share->clearable, tracer);
}

// All are judged before any is revived, so that objects that reach each other are finalized together.
bool references_revive(Discovery *discovery, const Tracer *tracer) {
    ReferenceList *list = &discovery->finalizable;
    uint32_t dead = 0;
    VECTOR_FOR_EACH (reference, list) {
        if (!has_dead_referent(*reference, tracer) || is_finalized(*reference)) continue;
        reference_store(*reference, known_offsets[OFFSET_REFERENCE_NEXT], *reference);
        list->items[dead++] = *reference;
    }
    list->count = discovery->revived_count = dead;
    VECTOR_FOR_EACH (reference, list) set_referent(*reference, tracer->keep_alive(referent_of(*reference)));
    return dead;
}

void references_release_revived(Discovery *discovery) {
    for (uint32_t index = 0; index < discovery->revived_count; index++)
        make_pending(discovery->finalizable.items[index], discovery->finalizable.items[index]);
    discovery->revived_count = 0;
}

void references_finish(Discovery *discovery, const Tracer *tracer) {
    references_release_revived(discovery);
    FOR_EACH_SHARE (share, discovery) clear_dead(&share->phantoms, tracer);
    references_abandon(discovery);
}

void references_process(Discovery *discovery, const Tracer *tracer) {
    references_clear_weak(discovery, tracer);
    if (references_revive(discovery, tracer)) tracer->finish();
    references_finish(discovery, tracer);
}

void references_abandon(Discovery *discovery) {
    discovery->is_open = false;
    FOR_EACH_SHARE (share, discovery) {
        VECTOR_FREE(&share->clearable);
        VECTOR_FREE(&share->phantoms);
    }
    VECTOR_FREE(&discovery->finalizable);
    VECTOR_FREE(&discovery->unconstructed);
}

void references_visit_pending(RootVisitor *visitor) { visit_root(visitor, &pending); }

void references_announce(void) {
    if (pending && !atomic_exchange(&has_pending, true)) futex_wake_all(&has_pending);
}

bool references_have_pending(void) { return has_pending; }

Object *references_take_pending(void) {
    has_pending = false;
    return __atomic_exchange_n(&pending, NULL, __ATOMIC_ACQ_REL);
}

void references_wait_for_pending(void) {
    while (!has_pending) futex_wait(&has_pending, false, NO_DEADLINE);
}
