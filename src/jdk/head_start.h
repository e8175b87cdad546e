// Work that boot and the class library are about to do in the C library, begun on another processor. Nothing waits for
// it or uses its results: whoever comes second finds the files loaded.
#pragma once

void head_start_begin(void); // once the options are parsed
