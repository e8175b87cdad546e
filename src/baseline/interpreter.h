// The interpreter and the entry of builtins, generated once.
#pragma once

// Pops the lower frame of a call that has not begun, whose `method` is set, and calls the method again through its
// entry.
extern const void *interpreter_call_again;

void interpreter_generate(void);
