// The JFR commands of jcmd, and the options that run them at start. The class library implements them.
#pragma once

#include "base/text.h"
#include "runtime/thread.h"

// As command_run_line, for a Java thread. Null `arguments` ask for the command's help.
bool recorder_run_command(Thread *thread, const char *name, const char *arguments, bool is_local, Text *output);

// Acts on -XX:FlightRecorderOptions and on each -XX:StartFlightRecording. On false, `complaint` says why.
bool recorder_apply_options(Thread *thread, Text *complaint);
