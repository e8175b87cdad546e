// What every file needs: fixed-width types, checks and small arithmetic.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KILOBYTE ((size_t)1024)
#define MEGABYTE (KILOBYTE * KILOBYTE)
#define GIGABYTE (KILOBYTE * MEGABYTE)

enum { CACHE_LINE_SIZE = 64 };

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UNUSED __attribute__((unused))
// For the declaration of a hot variable, which is then addressed directly and takes no register.
#define INTERNAL __attribute__((visibility("hidden")))
#define PRINTF_LIKE(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MINIMUM(a, b) ((a) < (b) ? (a) : (b))
#define MAXIMUM(a, b) ((a) > (b) ? (a) : (b))

// The function is compiled twice, and the loader chooses by the processor. It does so before ThreadSanitizer is ready.
#if defined(__x86_64__) && !defined(BROMO_RACES)
#define WITH_CLONE_FOR(feature) __attribute__((target_clones(feature, "default")))
#else
#define WITH_CLONE_FOR(feature)
#endif

#ifdef BROMO_DEBUG
#define DEBUG_BUILD true
#else
#define DEBUG_BUILD false
#endif

// A fault in the VM itself: prints the message and aborts, which writes the crash report.
_Noreturn void fatal_at(const char *file, int line, const char *format, ...) PRINTF_LIKE(3, 4);
#define FATAL(...) fatal_at(__FILE__, __LINE__, __VA_ARGS__)
// CHECK is always on. ASSERT is for hot paths: always compiled, run only in debug builds.
#define CHECK(condition) (LIKELY(condition) ? (void)0 : FATAL("check failed: %s", #condition))
#define ASSERT(condition) (DEBUG_BUILD ? CHECK(condition) : (void)0)
#define UNREACHABLE() FATAL("unreachable")

static inline size_t align_up(size_t value, size_t alignment) { return (value + alignment - 1) & ~(alignment - 1); }
static inline size_t align_down(size_t value, size_t alignment) { return value & ~(alignment - 1); }

// The address of something in the low 2 GB: metadata, a root slot or generated code.
typedef uint32_t LowPointer;
static inline void *from_low(LowPointer pointer) { return (void *)(uintptr_t)pointer; }
static inline LowPointer to_low(const void *pointer) {
    ASSERT((uintptr_t)pointer <= INT32_MAX);
    return (LowPointer)(uintptr_t)pointer;
}
