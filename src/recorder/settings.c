#include "recorder/settings.h"

#include "base/flags.h"

#include <string.h>

#define SETTINGS_WITHOUT_EFFECT "retransform,samplethreads,old-object-queue-size"

static const struct {
    char names[40]; // in JFR.configure, and at start
    Kind kind;
} table[] = {
    {"repositorypath,repository", KIND_REFERENCE},
    {"dumppath", KIND_REFERENCE},
    {"stackdepth", KIND_INT},
    {"globalbuffercount,numglobalbuffers", KIND_LONG},
    {"globalbuffersize", KIND_LONG},
    {"thread_buffer_size,threadbuffersize", KIND_LONG},
    {"memorysize", KIND_LONG},
    {"maxchunksize", KIND_LONG},
    {"preserve-repository", KIND_BOOLEAN},
};
_Static_assert(COUNT_OF(table) == SETTING_COUNT, "a row for each setting");

void settings_describe(Text *text) {
    text_append(text, "Syntax: JFR.configure");
    for (size_t index = 0; index < SETTING_COUNT; index++)
        text_format(text, " [%.*s=<value>]", (int)strcspn(table[index].names, ","), table[index].names);
    text_append_char(text, '\n');
}

static bool parse_value(Setting *setting, Kind kind, const char *text) {
    *setting = (Setting){text, kind, strcmp(text, "true") == 0};
    if (kind == KIND_REFERENCE) return true;
    if (kind == KIND_BOOLEAN) return list_contains("true,false", text);
    return parse_size(text, &setting->number) && setting->number <= (kind == KIND_INT ? INT32_MAX : INT64_MAX);
}

bool settings_parse(Setting settings[SETTING_COUNT], char *line, const char *delimiter, Text *complaint) {
    memset(settings, 0, SETTING_COUNT * sizeof *settings);
    for (char *value; (value = strsep(&line, delimiter));) {
        const char *name = strsep(&value, "=");
        if (!*name || list_contains(SETTINGS_WITHOUT_EFFECT, name)) continue;
        size_t index = 0;
        while (index < SETTING_COUNT && !list_contains(table[index].names, name)) index++;
        bool is_known = index < SETTING_COUNT;
        if (is_known && parse_value(&settings[index], table[index].kind, value ? value : "true")) continue;
        text_format(complaint, is_known ? "Illegal value for the option '%s'\n" : "Unknown option '%s'\n", name);
        return false;
    }
    return true;
}
