// Parsing classes on another processor before they are asked for, in the order in which an earlier run loaded them.
//
// Only drafts are made, so nothing that a program can see changes, and nobody waits: a class whose draft is not ready
// is parsed by the thread that wants it. Any thread may call these; none reaches a safepoint.
#pragma once

#include "model/draft.h"
#include "runtime/boot_image.h"

// How a class file is to be read.
typedef struct Reading {
    bool is_trusted;
    bool is_well_formed;
    uint8_t draft_flags;
} Reading;

void read_ahead_start(const char *application); // once the store is open
// The draft for these bytes, which lives for ever and is given only once, or null. It also notes them for the next run.
const Draft *read_ahead_take(ClassBytes bytes, Reading reading);
void read_ahead_save(void);
