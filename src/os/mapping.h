// Address space. Addresses and sizes are multiples of OS_PAGE_SIZE. Fresh and discarded pages read as zero.
#pragma once

#include "base/memory.h"

#define OS_PAGE_SIZE ((size_t)4096)
#define OS_HUGE_PAGE_SIZE (2 * MEGABYTE)

// A reservation costs no memory until it is touched. Its owner calls memory_account as the use grows. Each returns null
// on failure.
typedef enum Access { ACCESS_NONE, ACCESS_READ, ACCESS_READ_WRITE, ACCESS_READ_WRITE_EXECUTE } Access;
void *os_reserve(size_t size, size_t alignment, Access access);
void *os_reserve_low(size_t size, Access access); // wholly below 2 GB, and aligned to 64 KB
void *os_reserve_within(uintptr_t lowest, uintptr_t highest, size_t size, size_t alignment, Access access);
void os_release(void *start, size_t size); // does not change the count

void os_discard(void *start, size_t size); // gives the pages back; they stay usable
// Faults writable pages in with one call, which is cheaper than touching each.
void os_populate(void *start, size_t size);
// Faults one page in, and leaves its bytes to other writers. Unlike os_populate, it holds up no thread that maps
// memory.
void os_touch(void *address);
void os_advise_huge_pages(void *start, size_t size);
void os_refuse_huge_pages(void *start, size_t size);
size_t os_resident_size(const void *start, size_t size); // the part of a mapping that is in memory
