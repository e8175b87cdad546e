// The ways in which running code is diverted from outside; see Stubs.
#pragma once

#include "base/common.h"

bool redirect_null_fault(void *context, const void *address);
bool skip_raw_access(void *context);
void patch_return_point(uint8_t *return_point);
