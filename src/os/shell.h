// The commands of -XX:OnError and -XX:OnOutOfMemoryError.
#pragma once

// Runs each of `commands`, which `;` or a line break separates, in a shell, and waits for it. %p is the process, and %%
// is %. It says on standard output what it runs. It takes no memory, so a signal handler may call it.
void shell_run_commands(const char *flag_name, const char *commands);
