// Puts the data into the page, whose parts are the files of page/, embedded at build time.
#pragma once

#include "base/text.h"

// The file is readable by its owner only. Gives 0, or an errno value and leaves no part of a page.
int page_write(const char *path, bool overwrites, const Text *data);
