#include "cache/warm_start.h"

#include <unistd.h>

#include "base/flags.h"
#include "base/vector.h"
#include "cache/stored_code.h"
#include "cache/stored_profile.h"
#include "runtime/boot_image.h"
#include "runtime/budget.h"
#include "runtime/defining.h"
#include "runtime/read_ahead.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"
#include "store/store.h"

// The waits between background writes grow, as a program settles.
enum { FIRST_WAIT_SECONDS = 10, LONGEST_WAIT_SECONDS = 1280, WRITER_STACK_SIZE = 256 * KILOBYTE };

static void save_code(const Derivation *derivation) {
    stored_code_save(derivation);
    warm_start_write_periodically();
}

void warm_start_initialize(const char *java_home, const char *application) {
    store_initialize(java_home, boot_image_stamp(), boot_image_digest, application);
    read_ahead_start(application);
    if (!store_is_readable() || !tiering_policy.optimizes) return;
    Digest key = digest_add_string((Digest){0}, application);
    stored_profiles_initialize(key);
    stored_code_initialize(key);
    cache_hooks = (CacheHooks){stored_code_install, stored_profile_weight};
    optimizer_observer = (OptimizerObserver){stored_profile_recall, store_is_writable() ? save_code : NULL};
}

// With fewer, a run has done little but boot, and looking at its profiles would cost the next more than it saves.
enum { LEAST_WARM_METHODS = 40 };

typedef VECTOR(Method *) MethodVector;

static void gather_warm_methods(Thread *thread, MethodVector *methods) {
    SAFE_LOCK_SCOPE(thread, &definition_lock);
    for (const Realm *realm = first_realm; realm; realm = realm->next)
        for (const Class *class = realm->newest_class; class; class = class->next_in_realm)
            for (Method *method = class->methods; method < class->methods + class->method_count; method++)
                if (method->profile && !(method->flags & METHOD_BUILTIN)) VECTOR_PUSH(methods, method);
}

static void save_profiles(Thread *thread) {
    MethodVector methods = {.category = MEMORY_WARM_CACHE};
    unloading_defer();
    gather_warm_methods(thread, &methods);
    bool has_worked = methods.count >= LEAST_WARM_METHODS;
    VECTOR_FOR_EACH (method, &methods) {
        if (has_worked && (*method)->profile->baseline) stored_profile_save(*method);
        stored_code_drop_if_outdated(*method);
        safepoint_poll(thread);
    }
    unloading_allow();
    VECTOR_FREE(&methods);
}

static void write_out(Thread *thread, bool last) {
    store_stop_if_saturated();
    if (cache_hooks.install && store_is_writable()) save_profiles(thread);
    if (flags.MaxProcessMemory) {
        size_t size = read_ahead_saving_size() + store_rewrite_size();
        if (!last && !budget_has_room(size)) return;
        if (last && !budget_admit(thread, size)) store_abandon();
    }
    SAFE_REGION(thread);
    read_ahead_save();
    store_write(last);
}

static void wait_seconds(Thread *thread, unsigned seconds) {
    SAFE_REGION(thread);
    while (seconds) seconds = sleep(seconds);
}

static void run_writer(Thread *thread, UNUSED void *argument) {
    for (unsigned seconds = FIRST_WAIT_SECONDS; store_is_writable();
         seconds = MINIMUM(2 * seconds, LONGEST_WAIT_SECONDS)) {
        wait_seconds(thread, seconds);
        write_out(thread, false);
    }
}

void warm_start_write_periodically(void) {
    static atomic_flag started = ATOMIC_FLAG_INIT;
    if (store_is_writable() && !atomic_flag_test_and_set(&started))
        thread_start_internal("Cache Writer", WRITER_STACK_SIZE, run_writer, NULL);
}

void warm_start_finish(Thread *thread) { write_out(thread, true); }
