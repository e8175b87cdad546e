// Drafting bundled classes on another processor before they are asked for, in the order in which an earlier run loaded
// them.
//
// Only drafts are made, so nothing that a program can see changes, and nobody waits: a class whose draft is not ready
// is drafted by the thread that wants it. Any thread may call these; none reaches a safepoint.
#pragma once

#include "model/draft.h"
#include "runtime/class_bundle.h"

void read_ahead_start(const char *application); // once the store is open
// The draft of this class, which lives for ever and is given only once, or null.
const Draft *read_ahead_take(BundledClass class);
void read_ahead_note(BundledClass class); // for the next run; its file, packed or not, must live for ever
void read_ahead_save(void);
size_t read_ahead_saving_size(void); // about the most that it would add to resident memory
