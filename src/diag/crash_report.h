// The handler of faults. One that generated code expects is turned into an exception; any other prints a report on
// standard error, or to -XX:ErrorFile, and aborts the process.
#pragma once

void crash_report_initialize(void);
