// A block is counted at the size that the C library gave it, so it needs no header of ours.
#include "base/memory.h"

#include "base/fault_injection.h"
#include "base/text.h"
#include <malloc.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Atomic ptrdiff_t allocated[MEMORY_CATEGORY_COUNT], mapped[MEMORY_CATEGORY_COUNT];

MemoryWatch memory_watch;

static void count(_Atomic ptrdiff_t *counter, ptrdiff_t bytes) {
    atomic_fetch_add_explicit(counter, bytes, memory_order_relaxed);
    void (*alarm)(void) = atomic_load_explicit(&memory_watch.alarm, memory_order_relaxed);
    if (LIKELY(!alarm) || counter == &mapped[MEMORY_JAVA_HEAP]) return;
    if (bytes < 0) bytes = MAXIMUM(bytes, MINIMUM(memory_watch.allowance - memory_watch.granted, 0));
    ptrdiff_t before = atomic_fetch_sub_explicit(&memory_watch.allowance, bytes, memory_order_relaxed);
    if (before >= 0 && before < bytes) alarm();
}

static size_t total(const _Atomic ptrdiff_t *counter) {
    ptrdiff_t bytes = *counter;
    return (size_t)MAXIMUM(bytes, 0);
}

void memory_account(MemoryCategory category, ptrdiff_t bytes) { count(&mapped[category], bytes); }
size_t memory_allocated(MemoryCategory category) { return total(&allocated[category]); }
size_t memory_mapped(MemoryCategory category) { return total(&mapped[category]); }
size_t memory_used(MemoryCategory category) { return memory_allocated(category) + memory_mapped(category); }

const char *memory_category_name(MemoryCategory category) {
    static const char names[][24] = {
#define X(name, text) text,
        MEMORY_CATEGORIES(X)
#undef X
    };
    return names[category];
}

typedef struct Attempt {
    MemoryCategory category;
    jmp_buf escape;
} Attempt;
static _Thread_local Attempt *current_attempt;
static _Atomic bool is_exhausted;

bool memory_attempt(MemoryCategory category, void (*work)(void *context), void *context) {
    Attempt attempt, *outer = current_attempt;
    attempt.category = category;
    if (_setjmp(attempt.escape)) {
        current_attempt = outer;
        return false;
    }
    current_attempt = &attempt;
    work(context);
    current_attempt = outer;
    return true;
}

bool memory_is_exhausted(void) { return is_exhausted; }

static bool is_attempted(MemoryCategory category) { return current_attempt && current_attempt->category == category; }

static inline bool is_made_to_fail(MemoryCategory category) {
    return faults_are_injected() && fault_decide(is_attempted(category) ? FAULT_ATTEMPT : FAULT_C_HEAP);
}

void memory_exhausted(MemoryCategory category, size_t size) {
    if (is_attempted(category)) _longjmp(current_attempt->escape, 1);
    memory_give_up("the system refused %zu bytes for \"%s\"", size, memory_category_name(category));
}

void memory_give_up(const char *format, ...) {
    is_exhausted = true;
    char reason[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    fprintf(stderr, "The Bromo VM cannot continue: %s.\n", reason);
    quick_exit(1);
}

static void *reallocate(MemoryCategory category, void *block, size_t size) {
    size_t old_size = malloc_usable_size(block);
    block = realloc(block, MAXIMUM(size, 1));
    if (block) count(&allocated[category], (ptrdiff_t)(malloc_usable_size(block) - old_size));
    return block;
}

void *memory_try_reallocate(MemoryCategory category, void *block, size_t size) {
    return fault_strikes(FAULT_BUFFER) ? NULL : reallocate(category, block, size);
}

// The C library maps each large block afresh, until one of that size has been freed: the class library and native code
// rely on that for their buffers. Setting a threshold would end that adapting, so the allocator is tuned by using it.
enum { LARGE_BLOCK = MEGABYTE };

static void allocate_and_free(size_t size) {
    void *volatile block = malloc(size);
    free(block);
}

void memory_initialize(void) { allocate_and_free(LARGE_BLOCK); }

// A thread's arena otherwise grows a page at a time, and each step stalls the page faults of every other thread.
static void widen_arena(void) {
    static _Thread_local bool is_wide;
    if (LIKELY(is_wide)) return;
    is_wide = true;
    allocate_and_free(LARGE_BLOCK);
}

static void *count_new_block(MemoryCategory category, void *block, size_t size) {
    widen_arena();
    if (!block) memory_exhausted(category, size);
    count(&allocated[category], (ptrdiff_t)malloc_usable_size(block));
    return block;
}

void *memory_allocate(MemoryCategory category, size_t size) {
    return count_new_block(category, is_made_to_fail(category) ? NULL : malloc(size), size);
}
void *memory_allocate_zeroed(MemoryCategory category, size_t size) {
    return count_new_block(category, is_made_to_fail(category) ? NULL : calloc(size, 1), size);
}

void *memory_reallocate(MemoryCategory category, void *block, size_t size) {
    block = is_made_to_fail(category) ? NULL : reallocate(category, block, size);
    if (!block) memory_exhausted(category, size);
    return block;
}

void *memory_duplicate(MemoryCategory category, const void *bytes, size_t size) {
    void *copy = memory_allocate(category, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *memory_duplicate_string(MemoryCategory category, const char *string) {
    return memory_duplicate(category, string, strlen(string) + 1);
}

char *memory_format(MemoryCategory category, const char *format, ...) {
    SCOPED_TEXT(text);
    TEXT_FORMAT_ARGUMENTS(&text, format);
    return memory_duplicate_string(category, text_string(&text));
}

void memory_free(MemoryCategory category, void *block) {
    if (!block) return;
    size_t size = malloc_usable_size(block);
    count(&allocated[category], -(ptrdiff_t)size);
    // The VM's own large tables are no reason to keep that much free memory, so they are small when they are freed.
    bool is_own_table = size > LARGE_BLOCK && category != MEMORY_UNSAFE && category != MEMORY_JNI;
    void *shrunk = UNLIKELY(is_own_table) ? realloc(block, 1) : NULL;
    free(shrunk ? shrunk : block);
}
