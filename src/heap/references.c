// Reference processing, in the order that java.lang.ref defines: soft and weak, then final, then phantom.
// A Reference is active until the collector or the program clears it. A FinalReference keeps its referent for the
// finalizer, and is inactive once `next` is set.
#include "heap/references.h"

#include "base/flags.h"
#include "base/vector.h"
#include "heap/tracing.h"
#include "os/clock.h"
#include "os/sync.h"

typedef VECTOR(Object *) ReferenceList;

static ReferenceList clearable = {.category = MEMORY_COLLECTOR}; // soft and weak
static ReferenceList finalizable = {.category = MEMORY_COLLECTOR};
static ReferenceList phantoms = {.category = MEMORY_COLLECTOR};
static bool discovering;
static int64_t oldest_kept_timestamp; // soft references last used before this are treated as weak

static Object *pending;
static _Atomic uint32_t has_pending;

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

void references_begin(bool clears_all_soft, size_t free_bytes) {
    discovering = true;
    int64_t *clock = soft_clock(), lifetime;
    if (!clock) return;
    if (__builtin_mul_overflow(free_bytes / MEGABYTE, flags.SoftRefLRUPolicyMSPerMB, &lifetime)) lifetime = INT64_MAX;
    oldest_kept_timestamp = clears_all_soft ? INT64_MAX : *clock - lifetime;
    *clock = MAXIMUM(*clock + 1, milliseconds_since_first_collection());
}

bool references_discover(Object *reference, Shape shape) {
    if (!discovering) return false;
    if (shape == SHAPE_SOFT_REFERENCE &&
        KNOWN_FIELD(int64_t, reference, OFFSET_SOFT_REFERENCE_TIMESTAMP) >= oldest_kept_timestamp)
        return false;
    if (shape == SHAPE_FINAL_REFERENCE && reference_load(reference, known_offsets[OFFSET_REFERENCE_NEXT])) return false;
    ReferenceList *list = shape == SHAPE_FINAL_REFERENCE     ? &finalizable
                          : shape == SHAPE_PHANTOM_REFERENCE ? &phantoms
                                                             : &clearable;
    VECTOR_PUSH(list, reference);
    return true;
}

static Object *referent_of(Object *reference) { return slot_load(referent_slot(reference)); }
static void set_referent(Object *reference, Object *referent) {
    reference_store(reference, known_offsets[OFFSET_REFERENCE_REFERENT], referent);
}
void references_clear(Object *reference) { set_referent(reference, NULL); }

// Updates the references whose referents live, and leaves the others in the list.
static void drop_live(ReferenceList *list, const Tracer *tracer) {
    uint32_t count = 0;
    VECTOR_FOR_EACH (reference, list) {
        Object *referent = tracer->survivor(referent_of(*reference));
        if (referent)
            set_referent(*reference, referent);
        else
            list->items[count++] = *reference;
    }
    list->count = count;
}

static void make_pending(ReferenceList *list) {
    VECTOR_FOR_EACH (reference, list) {
        reference_store(*reference, known_offsets[OFFSET_REFERENCE_DISCOVERED], pending);
        pending = *reference;
    }
    VECTOR_FREE(list);
}

static void clear_dead(ReferenceList *list, const Tracer *tracer) {
    drop_live(list, tracer);
    VECTOR_FOR_EACH (reference, list) references_clear(*reference);
    make_pending(list);
}

void references_process(const Tracer *tracer) {
    discovering = false;
    clear_dead(&clearable, tracer);

    // All are judged before any is revived, so that objects that reach each other are finalized together.
    drop_live(&finalizable, tracer);
    VECTOR_FOR_EACH (reference, &finalizable) {
        set_referent(*reference, tracer->keep_alive(referent_of(*reference)));
        reference_store(*reference, known_offsets[OFFSET_REFERENCE_NEXT], *reference);
    }
    if (finalizable.count) tracer->finish();
    make_pending(&finalizable);

    clear_dead(&phantoms, tracer);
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
