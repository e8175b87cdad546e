#include "os/mapping.h"

#include "base/fault_injection.h"
#include "os/sync.h"
#include <sys/mman.h>

enum { ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, LOW_ALIGNMENT = 64 * KILOBYTE };

// Below this lie the addresses that an access through null can reach, and an executable that is not
// position-independent.
#define LOWEST_ADDRESS (256 * MEGABYTE)

static int protection_of(Access access) {
    static const uint8_t protections[] = {
        [ACCESS_NONE] = PROT_NONE,
        [ACCESS_READ] = PROT_READ,
        [ACCESS_READ_WRITE] = PROT_READ | PROT_WRITE,
        [ACCESS_READ_WRITE_EXECUTE] = PROT_READ | PROT_WRITE | PROT_EXEC,
    };
    return protections[access];
}

void os_release(void *start, size_t size) {
    if (size) CHECK(munmap(start, size) == 0);
}

void *os_reserve(size_t size, size_t alignment, Access access) {
    size_t slack = alignment > OS_PAGE_SIZE ? alignment : 0;
    if (size + slack < size || fault_strikes(FAULT_MAPPING)) return NULL;
    char *mapped = mmap(NULL, size + slack, protection_of(access), ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    if (!slack) return mapped;
    size_t skipped = align_up((uintptr_t)mapped, alignment) - (uintptr_t)mapped;
    os_release(mapped, skipped);
    os_release(mapped + skipped + size, slack - skipped);
    return mapped + skipped;
}

void *os_reserve_within(uintptr_t lowest, uintptr_t highest, size_t size, size_t alignment, Access access) {
    enum { MOST_ATTEMPTS = 256 };
    alignment = MAXIMUM(alignment, OS_PAGE_SIZE);
    if (lowest > highest || size > highest - lowest || fault_strikes(FAULT_MAPPING)) return NULL;
    size_t step = align_up((highest - lowest - size) / MOST_ATTEMPTS + 1, alignment);
    for (uintptr_t address = align_up(lowest, alignment); address <= highest - size; address += step) {
        void *mapped = mmap((void *)address, size, protection_of(access), ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        if (mapped == (void *)address) return mapped;
        if (mapped != MAP_FAILED) os_release(mapped, size); // a kernel before 4.17 takes the address as a hint
    }
    return NULL;
}

void *os_reserve_low(size_t size, Access access) {
    static Mutex lock;
    static uintptr_t next = LOWEST_ADDRESS;
    mutex_lock(&lock);
    void *start = os_reserve_within(next, 2 * GIGABYTE, size, LOW_ALIGNMENT, access);
    if (start)
        next = (uintptr_t)start + size;
    else
        start = os_reserve_within(LOWEST_ADDRESS, 2 * GIGABYTE, size, LOW_ALIGNMENT, access);
    mutex_unlock(&lock);
    return start;
}

void os_discard(void *start, size_t size) {
    // The kernel refuses when the process has locked its memory, and callers still rely on reading zeros.
    if (madvise(start, size, MADV_DONTNEED) != 0) __builtin_memset(start, 0, size);
}

// Populating and huge pages are advice. Where the kernel lacks them, pages are faulted in one by one.
void os_populate(UNUSED void *start, UNUSED size_t size) {
#ifdef MADV_POPULATE_WRITE
    madvise(start, size, MADV_POPULATE_WRITE);
#endif
}

// A compiler may turn an atomic operation that changes nothing into a load, which would map only the zero page.
void os_touch(void *address) { __asm__ volatile("lock orb $0, %0" : "+m"(*(uint8_t *)address)); }

void os_advise_huge_pages(void *start, size_t size) { madvise(start, size, MADV_HUGEPAGE); }

void os_refuse_huge_pages(void *start, size_t size) { madvise(start, size, MADV_NOHUGEPAGE); }

size_t os_resident_size(const void *start, size_t size) {
    unsigned char pages[4 * KILOBYTE];
    size_t count = 0;
    for (size_t done = 0, part; done < size; done += part) {
        part = MINIMUM(size - done, sizeof pages * OS_PAGE_SIZE);
        if (mincore((char *)start + done, part, pages) != 0) break;
        for (size_t page = 0; page < part / OS_PAGE_SIZE; page++) count += pages[page] & 1;
    }
    return count * OS_PAGE_SIZE;
}
