// The options of JFR.configure and -XX:FlightRecorderOptions. The class library parses those of the other commands.
#pragma once

#include "base/kind.h"
#include "base/text.h"

enum { SETTING_COUNT = 9 }; // in the order of the parameters of DCmdConfigure.execute

typedef struct Setting {
    const char *text; // null if it was not given
    Kind kind;
    uint64_t number; // unless the kind is KIND_REFERENCE
} Setting;

// Cuts `line` up, and points into it. On false, appends why.
bool settings_parse(Setting settings[SETTING_COUNT], char *line, const char *delimiter, Text *complaint);
void settings_describe(Text *text);
