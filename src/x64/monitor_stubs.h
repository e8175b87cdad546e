// The beginnings of the register-preserving stubs of RUNTIME_LOCK and RUNTIME_UNLOCK. They return at once for a monitor
// that is in the cache and has no rivals, and otherwise go on. They change only RAX, as emit_lock does.
#pragma once

#include "x64/assembler.h"

void emit_quick_monitor_enter(Assembler *assembler);
void emit_quick_monitor_exit(Assembler *assembler, Label *wake_rivals); // the stub of RUNTIME_WAKE_RIVALS
