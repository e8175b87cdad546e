// The user's folder of layers. They hold machine code, so nothing is read that another user could have written.
#pragma once

#include "base/text.h"

// The path that the flags or the environment give; empty if they give none.
void folder_locate(Text *path);
// A descriptor, or -1 with the reason logged.
int folder_open(const char *path, bool create);
int folder_open_layer(int folder, const char *name); // also notes the use
// Deletes layers, the least recently used first, until the rest fit in `limit` bytes.
void folder_trim(int folder, size_t limit);

// Only files with this ending are ever deleted.
#define LAYER_SUFFIX ".bromo-cache"
