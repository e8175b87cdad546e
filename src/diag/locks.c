#include "diag/locks.h"

#include "code/site.h"
#include "model/method_body.h"
#include "runtime/frame_access.h"
#include "runtime/java_thread.h"
#include "runtime/known_fields.h"
#include "runtime/monitor.h"

Object *platform_thread_of(const Thread *thread) {
    Object *java_thread = __atomic_load_n(&thread->carrier_thread, __ATOMIC_ACQUIRE);
    bool is_constructed = java_thread && known_load(java_thread, OFFSET_THREAD_NAME);
    return is_constructed && known_load(java_thread, OFFSET_THREAD_HOLDER) ? java_thread : NULL;
}

Object *synchronizer_owner(const Object *object) {
    if (!object || !class_extends_known(object_class(object), KNOWN_OWNABLE_SYNCHRONIZER)) return NULL;
    return known_load(object, OFFSET_OWNABLE_SYNCHRONIZER_OWNER);
}

Object *park_blocker(const Object *java_thread, ThreadStatus status) {
    bool is_parked = status == THREAD_PARKED || status == THREAD_PARKED_TIMED;
    return is_parked ? known_load(java_thread, OFFSET_THREAD_PARK_BLOCKER) : NULL;
}

Object *awaited_object(const Thread *subject) {
    if (subject->blocked_on) return monitor_object(subject->blocked_on);
    return park_blocker(subject->carrier_thread, java_thread_status(subject));
}

Object *awaited_thread(const Thread *subject, const HashTable *owners) {
    if (!subject->blocked_on) return synchronizer_owner(awaited_object(subject));
    const Thread *owner = hash_table_get(owners, awaited_object(subject));
    return owner && owner != subject ? owner->current_thread : NULL;
}

static Thread *blocking_thread(const Thread *subject, const HashTable *owners, bool monitors_only) {
    bool is_stuck = subject->blocked_on ? java_thread_status(subject) == THREAD_BLOCKED : !monitors_only;
    return is_stuck ? java_thread_vm_thread(awaited_thread(subject, owners)) : NULL;
}

static bool may_hold_locks(const Activation *activation) {
    const Method *method = activation->method;
    if (method->access & ACC_SYNCHRONIZED) return true;
    MethodBody body = method->flags & METHOD_BUILTIN ? (MethodBody){0} : method_tables(method);
    for (unsigned position = 0; position < body.handler_count; position++)
        if (body_locked_local(&body, position, activation->bci) >= 0) return true;
    return false;
}

// A frame that is being deoptimised at a trap has no stack map, so its references may be stale.
static bool is_readable(const Activation *activation) {
    return !activation->position || site_find(activation->frame.code, activation->frame.pc)->kind != SITE_TRAP;
}

void activation_visit_locks(const Activation *activation, void (*visit)(Handle object, void *context), void *context) {
    if (!may_hold_locks(activation) || !is_readable(activation)) return;
    SCOPED_FRAME_VALUES(values);
    frame_values_read(thread_current(), NULL, activation, &values);
    frame_values_visit_locks(&values, visit, context);
}

typedef struct LockSearch {
    const Object *object;
    bool is_found;
} LockSearch;

static void compare_lock(Handle object, void *context) {
    LockSearch *search = context;
    search->is_found |= *object == search->object;
}

bool activation_holds_lock(const Activation *activation, const Object *object) {
    HANDLE_SCOPE(thread_current());
    LockSearch search = {.object = object};
    activation_visit_locks(activation, compare_lock, &search);
    return search.is_found;
}

void deadlocks_visit(bool monitors_only, DeadlockVisitor *visit, void *context) {
    HashTable owners = monitor_owners(), reached_from = {.category = MEMORY_THREADS};
    // A thread waits for at most one other, so a walk finds a new cycle exactly when it meets its own trail.
    FOR_EACH_THREAD (start) {
        if (hash_table_get(&reached_from, start)) continue;
        Thread *at = start;
        for (; at && !hash_table_get(&reached_from, at); at = blocking_thread(at, &owners, monitors_only))
            hash_table_put(&reached_from, at, start);
        if (!at || hash_table_get(&reached_from, at) != start) continue;
        Thread *member = at;
        do {
            Thread *holder = blocking_thread(member, &owners, monitors_only);
            visit(member, holder, member == at, context);
            member = holder;
        } while (member != at);
    }
    hash_table_free(&owners);
    hash_table_free(&reached_from);
}
