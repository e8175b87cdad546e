// The serial collector also implements the collector's side of allocator.h, and the statistics of heap.h.
#pragma once

void serial_initialize(void);
