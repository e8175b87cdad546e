// The handler of faults. One that generated code expects is turned into an exception; any other prints a report on
// standard error and aborts the process.
#pragma once

void crash_report_initialize(void);
