#include "heap/marks.h"

#include "base/flags.h"
#include "os/mapping.h"

enum { TABLE_BYTES_PER_REGION = REGION_SIZE / MARK_BLOCK_SIZE * sizeof(uint64_t) };
_Static_assert(TABLE_BYTES_PER_REGION % OS_PAGE_SIZE == 0, "a region has whole pages of the bitmap");

uint64_t *mark_bits;

void *block_table_prepare(void *table) {
    if (!table) table = side_table_reserve(regions.count * TABLE_BYTES_PER_REGION);
    size_t size = regions.extent * TABLE_BYTES_PER_REGION;
    if (size >= OS_HUGE_PAGE_SIZE && flags.UseTransparentHugePages) os_advise_huge_pages(table, size);
    return table;
}

void block_table_clear(void *table) { os_discard(table, regions.extent * TABLE_BYTES_PER_REGION); }

void marks_prepare(void) { mark_bits = block_table_prepare(mark_bits); }
void marks_clear(void) { block_table_clear(mark_bits); }
