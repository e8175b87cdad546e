#include "heap/huge_pages.h"

#include "os/mapping.h"
#include "os/sync.h"

static Mutex lock;
static struct {
    uint8_t *start, *end;
} refused[REFUSAL_COUNT];

// Leaves out the ranges of this reason and the later ones.
static void allow(uint8_t *start, uint8_t *end, Refusal reason) {
    if (start >= end) return;
    if (reason == REFUSAL_COUNT) return os_advise_huge_pages(start, (size_t)(end - start));
    allow(start, MINIMUM(end, refused[reason].start), reason + 1);
    allow(MAXIMUM(start, refused[reason].end), end, reason + 1);
}

void huge_pages_refuse(Refusal reason, uint8_t *start, uint8_t *end) {
    mutex_lock(&lock);
    uint8_t *old_start = refused[reason].start, *old_end = refused[reason].end;
    refused[reason].start = start;
    refused[reason].end = end;
    if (start < end && (start < old_start || end > old_end)) os_refuse_huge_pages(start, (size_t)(end - start));
    allow(old_start, old_end, 0);
    mutex_unlock(&lock);
}
