// Puts the data into the page, whose parts are the files of page/, embedded at build time.
#pragma once

#include "base/text.h"

// The file is readable by its owner only. False, with errno set, on failure.
bool page_write(const char *path, bool overwrites, const Text *data);
