// Every byte that the VM takes from the system is counted here under a category. Any thread may call these.
#pragma once

#include "base/common.h"

// X(NAME, what is printed)
#define MEMORY_CATEGORIES(X)          \
    X(OTHER, "Other")                 \
    X(JAVA_HEAP, "Java heap")         \
    X(COLLECTOR, "Collector")         \
    X(METASPACE, "Metaspace")         \
    X(CLASS_FILES, "Class files")     \
    X(SYMBOLS, "Symbols")             \
    X(CODE, "Code")                   \
    X(COMPILER, "Compiler")           \
    X(PROFILES, "Profiles")           \
    X(WARM_CACHE, "Warm-start cache") \
    X(THREADS, "Threads")             \
    X(MONITORS, "Monitors")           \
    X(RUNTIME, "Runtime")             \
    X(JNI, "JNI")                     \
    X(UNSAFE, "Unsafe")

typedef enum __attribute__((packed)) MemoryCategory {
#define X(name, text) MEMORY_##name,
    MEMORY_CATEGORIES(X)
#undef X
        MEMORY_CATEGORY_COUNT
} MemoryCategory;

// Tunes the C library's allocator, before the process has other threads of the VM.
void memory_initialize(void);

// These never return null: the VM ends with a message when the system has no memory left.
void *memory_allocate(MemoryCategory category, size_t size);
void *memory_allocate_zeroed(MemoryCategory category, size_t size);
void *memory_reallocate(MemoryCategory category, void *block, size_t size);
void *memory_duplicate(MemoryCategory category, const void *bytes, size_t size);
char *memory_duplicate_string(MemoryCategory category, const char *string);
char *memory_format(MemoryCategory category, const char *format, ...) PRINTF_LIKE(2, 3);
#define MEMORY_NEW(category, type) ((type *)memory_allocate_zeroed(category, sizeof(type)))
#define MEMORY_NEW_ARRAY(category, type, count) ((type *)memory_allocate_zeroed(category, sizeof(type) * (count)))

// For sizes that a program chooses. Null on failure, and `block`, which may be null, is then still valid.
void *memory_try_reallocate(MemoryCategory category, void *block, size_t size);
static inline void *memory_try_allocate(MemoryCategory category, size_t size) {
    return memory_try_reallocate(category, NULL, size);
}

void memory_free(MemoryCategory category, void *block); // null is allowed

// Counts memory that does not come from the calls above, such as mappings.
void memory_account(MemoryCategory category, ptrdiff_t bytes);
size_t memory_allocated(MemoryCategory category); // in the C heap
size_t memory_mapped(MemoryCategory category);    // what memory_account was told
size_t memory_used(MemoryCategory category);      // both
const char *memory_category_name(MemoryCategory category);

// Once `alarm` is set, growth outside the Java heap draws on the allowance, and the thread that overdraws it calls
// `alarm`, whatever locks it holds.
typedef struct MemoryWatch {
    void (*_Atomic alarm)(void);
    _Atomic ptrdiff_t allowance;
    _Atomic ptrdiff_t granted; // what is freed refills the allowance up to about this
} MemoryWatch;
extern MemoryWatch memory_watch;

// Runs work that the VM can do without. If the system refuses it memory of this category, it is cut short there and
// the result is false. No cleanup runs, so it must hold no lock when it allocates in that category, and what the caller
// cannot reach to free is lost.
bool memory_attempt(MemoryCategory category, void (*work)(void *context), void *context);

// Ends the attempt, or else the VM. The handlers of quick_exit then run with any lock held, and must not allocate.
_Noreturn void memory_exhausted(MemoryCategory category, size_t size);
// Ends the VM in the same way, for want of something else that it cannot do without.
_Noreturn void memory_give_up(const char *format, ...) PRINTF_LIKE(1, 2);
bool memory_is_exhausted(void);
