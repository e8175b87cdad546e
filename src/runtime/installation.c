// Doomed code stays among the dependents of its classes until it is patched, so a second thread that breaks it also
// waits for the safepoint.
#include "runtime/installation.h"

#include "base/flags.h"
#include "base/log.h"
#include "base/vector.h"
#include "code/stubs.h"
#include "heap/root_set.h"
#include "model/hierarchy.h"
#include "runtime/frame.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"
#include "runtime/watches.h"

#include <stdlib.h>
#include <string.h>

enum { SWEEP_THRESHOLD = 2 << 20 }; // bytes of invalid code that are worth a safepoint

// Under the hierarchy lock.
static Code *invalid_codes;
static size_t unswept_bytes;
static bool patch_is_due;

static _Atomic bool has_ended;

static void retire(Code *code, const char *remark) {
    if (code->invalid) return;
    unloading_note_use_of(code);
    code->invalid = true;
    profile_detach_code(code);
    code->optimized->next_invalid = invalid_codes;
    invalid_codes = code;
    unswept_bytes += code->size;
    code_print_event(code, remark);
}

static void doom(Code *code) {
    retire(code, "made not entrant: broken assumption");
    code->optimized->doomed = true;
    patch_is_due |= !code->optimized->patched;
}

static void patch(Code *code) {
    OptimizedData *data = code->optimized;
    for (const Site *site = data->sites; site < data->sites + data->site_count; site++)
        if (site_is_return_point(site)) stubs.patch_return_point(code->start + site->offset);
    data->patched = true;
}

static void release(Code *code) {
    unloading_note_release();
    dependents_remove(code);
    for (uint32_t index = 0; index < code->optimized->root_count; index++) root_free(code->optimized->roots[index]);
    code_free(code);
}

static void mark_code_on_stacks(bool on_stack) {
    FOR_EACH_THREAD (each) {
        for (Frame frame = frame_first(each); frame.code; frame_next(&frame)) frame.code->on_stack = on_stack;
    }
}

static bool is_in_use(const Code *code) { return code->on_stack || code_is_frozen(code); }

typedef struct Evictable {
    Code *code;
    bool is_idle;
} Evictable;
typedef VECTOR(Evictable) Evictables;

// Baseline code is idle if it has not run since the last eviction, or has been superseded. Optimised code counts
// nothing, so only its age speaks against it.
static void note_evictable(Code *code, void *evictables) {
    if ((code->kind != CODE_BASELINE && code->kind != CODE_OPTIMIZED) || code->invalid || is_in_use(code)) return;
    const Profile *profile = code->method->profile;
    uint32_t weight = (uint32_t)profile_weight(profile);
    bool is_idle = code->kind == CODE_BASELINE && (profile->optimized || weight == code->weight_when_seen);
    code->weight_when_seen = weight;
    VECTOR_PUSH((Evictables *)evictables, (Evictable){code, is_idle});
}

static int compare_coldness(const void *first, const void *second) {
    const Evictable *a = first, *b = second;
    if (a->is_idle != b->is_idle) return b->is_idle - a->is_idle;
    if (a->code->kind != b->code->kind) return a->code->kind == CODE_BASELINE ? -1 : 1;
    return (a->code->number > b->code->number) - (a->code->number < b->code->number);
}

// A full cache loses a third, so that evictions are rare.
static void evict_cold_code(bool only_idle) {
    Evictables evictables = {.category = MEMORY_CODE};
    code_for_each(note_evictable, &evictables);
    if (evictables.count) qsort(evictables.items, evictables.count, sizeof(Evictable), compare_coldness);
    size_t evicted = unswept_bytes, wanted = only_idle ? SIZE_MAX : code_cache_used() / 3;
    for (uint32_t index = 0; index < evictables.count && evicted < wanted; index++) {
        Code *code = evictables.items[index].code;
        if (only_idle && !evictables.items[index].is_idle) break;
        evicted += code->size;
        if (code->kind == CODE_OPTIMIZED) {
            retire(code, "made not entrant: cache full");
        } else {
            profile_detach_code(code);
            code_free(code);
        }
    }
    VECTOR_FREE(&evictables);
}

// Patches the doomed code that is still in use, and frees the invalid code that is not.
static void sweep(Thread *thread) {
    world_stop(thread, "SweepCode");
    hierarchy_lock();
    mark_code_on_stacks(true);
    if (code_cache_is_full() && flags.UseCodeCacheFlushing) evict_cold_code(false);
    for (Code **link = &invalid_codes; *link;) {
        Code *code = *link;
        OptimizedData *data = code->optimized;
        if (is_in_use(code)) {
            if (data->doomed && !data->patched) patch(code);
            link = &data->next_invalid;
        } else {
            *link = data->next_invalid;
            release(code);
        }
    }
    mark_code_on_stacks(false);
    unswept_bytes = 0;
    patch_is_due = false;
    LOG(CODE_CACHE, INFO, "swept: %zu KB in use", code_cache_used() / KILOBYTE);
    hierarchy_unlock();
    world_resume(thread);
}

void make_room_for_code(Thread *thread) {
    if (flags.UseCodeCacheFlushing)
        sweep(thread);
    else if (!atomic_exchange(&has_ended, true))
        log_warning("CodeCache is full. Compiler has been disabled.");
}

void evict_idle_code(Thread *thread) {
    world_stop(thread, "EvictIdleCode");
    hierarchy_lock();
    mark_code_on_stacks(true);
    evict_cold_code(true);
    hierarchy_unlock();
    sweep(thread);
    code_discard_free_pages();
    world_resume(thread);
}

bool compilation_has_ended(void) { return has_ended; }

void discard_idle_code(Code *const *codes, size_t count) {
    for (size_t index = 0; index < count; index++) {
        retire(codes[index], "made not entrant: class unloaded");
        codes[index]->optimized->discarded = true;
    }
    for (Code **link = &invalid_codes, *code; (code = *link);) {
        if (code->optimized->discarded) {
            *link = code->optimized->next_invalid;
            release(code);
        } else {
            link = &code->optimized->next_invalid;
        }
    }
}

static void unlock_and_patch(Thread *thread) {
    bool due = patch_is_due;
    hierarchy_unlock();
    if (due) sweep(thread);
}

void retire_code(Code *code, const char *remark) {
    hierarchy_lock();
    retire(code, remark);
    hierarchy_unlock();
}

void invalidate_code(Code *code) { retire_code(code, "made not entrant: uncommon trap"); }

void invalidate_activations(Thread *thread, Code *code) {
    hierarchy_lock();
    doom(code);
    unlock_and_patch(thread);
}

void invalidate_for_new_class(Thread *thread, Class *class) {
    hierarchy_lock();
    dependents_check_new_class(class, doom);
    unlock_and_patch(thread);
}

void invalidate_for_call_site(Thread *thread, Handle call_site) {
    hierarchy_lock();
    dependents_check_call_site(handle_get(call_site), doom);
    unlock_and_patch(thread);
}

static bool has_inlined_changed_method(const OptimizedData *data) {
    for (uint32_t index = 0; index < data->inlined_count; index++)
        if (((const Method *)from_low(data->inlined[index]))->flags & (METHOD_SUPERSEDED | METHOD_WATCHED)) return true;
    return false;
}

static void doom_if_changed(Code *code, UNUSED void *context) {
    if (code->kind != CODE_OPTIMIZED) return;
    if (code->method->flags & METHOD_WATCHED || has_inlined_changed_method(code->optimized) ||
        watches_have_hindered(code->method))
        doom(code);
    else if (code->method->flags & METHOD_SUPERSEDED && code->entry_bci == NORMAL_ENTRY)
        retire(code, "made not entrant: redefined");
}

void invalidate_for_changed_methods(Thread *thread) {
    hierarchy_lock();
    code_for_each(doom_if_changed, NULL);
    unlock_and_patch(thread);
}

// X(member of OptimizedData, its number of elements), the most strictly aligned first.
#define TABLES(X)                                   \
    X(assumptions, compiled->data.assumption_count) \
    X(roots, compiled->data.root_count)             \
    X(sites, compiled->data.site_count)             \
    X(positions, compiled->position_count)          \
    X(inlined, compiled->data.inlined_count)        \
    X(landmarks, compiled->data.landmark_count)     \
    X(literals, compiled->literal_count)            \
    X(stack_maps, compiled->stack_map_words)        \
    X(relocations, compiled->data.relocation_count) \
    X(states, compiled->state_bytes)

static void *append(uint8_t **cursor, const void *bytes, size_t size) {
    if (size) memcpy(*cursor, bytes, size);
    *cursor += size;
    return *cursor - size;
}

static Code *place(const CompiledMethod *compiled) {
    const OptimizedData *source = &compiled->data;
    size_t data_size = sizeof(OptimizedData);
#define X(member, count) data_size += sizeof(*source->member) * (count);
    TABLES(X)
#undef X
    void *data;
    Code *code = code_allocate(CODE_OPTIMIZED, compiled->instructions, compiled->size, source->relocations,
                               source->relocation_count, data_size, &data);
    if (!code) return NULL;
    uint8_t *cursor = data;
    code->method = compiled->method;
    code->entry_bci = compiled->entry_bci;
    code->frame_size = compiled->frame_size;
    code->optimized = append(&cursor, source, sizeof *source);
#define X(member, count) code->optimized->member = append(&cursor, source->member, sizeof(*source->member) * (count));
    TABLES(X)
#undef X
    return code;
}

static Installation try_to_install(const CompiledMethod *compiled) {
    if (!assumptions_hold(compiled->data.assumptions, compiled->data.assumption_count)) return INSTALLATION_STALE;
    if (has_inlined_changed_method(&compiled->data)) return INSTALLATION_STALE;
    Code *code = place(compiled);
    if (!code) return INSTALLATION_NO_ROOM;
    unloading_note_use_of(code);
    dependents_add(code);
    code_publish(code);
    Code *replaced = code->entry_bci == NORMAL_ENTRY ? profile_of(code->method)->optimized : NULL;
    profile_attach_code(code);
    if (replaced) retire(replaced, "made not entrant: replaced");
    return INSTALLED;
}

Installation install_code(Thread *thread, const CompiledMethod *compiled) {
    for (bool made_room = false;; made_room = true) {
        hierarchy_lock();
        Installation outcome = try_to_install(compiled);
        bool sweep_is_due = unswept_bytes > SWEEP_THRESHOLD;
        hierarchy_unlock();
        if (outcome == INSTALLATION_NO_ROOM && !made_room) {
            make_room_for_code(thread);
            continue;
        }
        if (sweep_is_due) sweep(thread);
        return outcome;
    }
}
