// What the page shows over time: the areas of the process, its threads, its collections and its compilations. Each has
// a fixed bound on its memory. Without -XX:Observe there is no history, and each tells what can be known now.
#pragma once

#include "base/text.h"
#include "runtime/recording.h"

// The `append` functions write members of the page's data.

void process_start_sampling(Thread *thread);
void process_note_ending(Thread *thread);
void process_append(Thread *thread, Text *json); // a safepoint

void collections_start(void);
void collections_append(Thread *thread, Text *json); // a safepoint

void compilations_note(Thread *thread, int64_t start, const FinishedCompilation *compilation);
void compilations_note_trap(Thread *thread, const struct Code *code, const struct Position *position,
                            const char *reason, bool recompiles);
void compilations_append(Text *json);
