// A background thread that does the heap's paging. While the heap grows it faults in the regions that will be needed
// next, which would otherwise lengthen pauses; when no collection has happened for a while it gives the free regions
// back. It also gives back the C heap's free pages when it is asked to.
#pragma once

#include "base/common.h"

// At the end of a collection, under the lock of the regions: about this many will be in use before the next one is
// over. The thread starts once the heap is large enough to be worth it.
void pager_expect(size_t region_count);

// The C heap keeps a freed block for the threads of its arena, which may never allocate again. Any thread may call
// this.
void pager_trim_c_heap(void);
