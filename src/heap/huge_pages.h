// The parts of the heap that refuse huge pages for a while. Each reason has one range, because a process may have only
// so many mappings. Any thread may call this.
#pragma once

#include "base/common.h"

typedef enum Refusal { REFUSED_FOR_HOLES, REFUSED_FOR_SPEED, REFUSAL_COUNT } Refusal;

// Replaces the reason's range, with an empty one to end it. What no reason covers any more asks for huge pages again.
void huge_pages_refuse(Refusal reason, uint8_t *start, uint8_t *end);
