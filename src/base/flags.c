#include "base/flags.h"

#include "base/log.h"
#include "base/memory.h"
#include "base/other_flags.h"
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ANY 0, INT64_MAX
#define RANGE(minimum, maximum) minimum, maximum

// clang-format off
#define INITIAL_VALUE(type, name, initial, ...) .name = (initial),
#define INITIAL_VALUES {FLAGS(INITIAL_VALUE) INERT_FLAGS(INITIAL_VALUE)}
#define ROW(type, name, initial, range, description) {#name, offsetof(Flags, name), FLAG_TYPE_##type, true, range},
#define INERT_ROW(type, name, value) {#name, offsetof(Flags, name), FLAG_TYPE_##type, false, ANY},

Flags flags = INITIAL_VALUES;
static const Flags initial_flags = INITIAL_VALUES;
static const Flag table[] = {FLAGS(ROW) INERT_FLAGS(INERT_ROW)};
// clang-format on

static bool given[sizeof(Flags)]; // by offset

void flags_reset(void) {
    memcpy(&flags, &initial_flags, sizeof flags);
    memset(given, 0, sizeof given);
}

bool flag_is_given(const void *value) { return given[(const char *)value - (const char *)&flags]; }
const Flag *flag_at(size_t index) { return index < COUNT_OF(table) ? &table[index] : NULL; }
const void *flag_value(const Flag *flag) { return (const char *)&flags + flag->offset; }

const Flag *flag_find(const char *name, size_t length) {
    for (const Flag *flag = table; flag < table + COUNT_OF(table); flag++)
        if (strlen(flag->name) == length && memcmp(flag->name, name, length) == 0) return flag;
    return NULL;
}

const Flag *flag_find_ignored(const char *name, size_t length) {
    static const Flag SWITCH = {.type = FLAG_TYPE_BOOL}, SETTING = {.type = FLAG_TYPE_STRING};
    if (!length) return NULL;
    SCOPED_TEXT(whole);
    text_append_bytes(&whole, name, length);
    return list_contains(OTHER_SWITCHES(), whole.bytes)   ? &SWITCH
           : list_contains(OTHER_SETTINGS(), whole.bytes) ? &SETTING
                                                          : NULL;
}

// The fewest insertions, deletions and replacements that turn one into the other, whatever their case.
static size_t edit_distance(const Flag *flag, const char *name, size_t length) {
    size_t row[sizeof flag->name], width = strlen(flag->name);
    for (size_t column = 0; column <= width; column++) row[column] = column;
    for (size_t i = 0; i < length; i++) {
        size_t diagonal = row[0]++;
        for (size_t column = 1; column <= width; column++) {
            size_t replaced = diagonal + (tolower((unsigned char)name[i]) != tolower(flag->name[column - 1]));
            diagonal = row[column];
            row[column] = MINIMUM(replaced, MINIMUM(row[column], row[column - 1]) + 1);
        }
    }
    return row[width];
}

const Flag *flag_nearest(const char *name, size_t length) {
    const Flag *nearest = NULL;
    size_t least = length / 4 + 1;
    for (const Flag *flag = table; flag < table + COUNT_OF(table); flag++) {
        size_t distance = edit_distance(flag, name, length);
        if (distance < least) nearest = flag;
        least = MINIMUM(least, distance);
    }
    return nearest;
}

bool parse_size(const char *text, uint64_t *size) {
    if (!isdigit((unsigned char)*text)) return false;
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, text[0] == '0' && tolower((unsigned char)text[1]) == 'x' ? 16 : 10);
    static const char units[] = "kmgt";
    const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;
    if (errno || end[unit != NULL]) return false;
    return !__builtin_mul_overflow(number, unit ? UINT64_C(1024) << 10 * (unit - units) : 1, size);
}

typedef union FlagValue {
    bool as_bool;
    int64_t as_integer;
    double as_double;
    const char *as_string;
} FlagValue;

static size_t value_size(const Flag *flag) { return flag->type == FLAG_TYPE_BOOL ? sizeof(bool) : sizeof(FlagValue); }

static FlagError parse_integer(const Flag *flag, const char *text, int64_t *value) {
    bool is_negative = *text == '-' && flag->minimum < 0;
    uint64_t magnitude;
    if (!parse_size(text + is_negative, &magnitude)) return FLAG_MALFORMED;
    *value = (is_negative ? -1 : 1) * (int64_t)MINIMUM(magnitude, INT64_MAX);
    return *value < flag->minimum || *value > flag->maximum ? FLAG_OUT_OF_RANGE : FLAG_ACCEPTED;
}

static FlagError parse_double(const Flag *flag, const char *text, double *value) {
    char *end;
    *value = strtod(text, &end);
    if (end == text || *end || !isfinite(*value)) return FLAG_MALFORMED;
    return *value < (double)flag->minimum || *value > (double)flag->maximum ? FLAG_OUT_OF_RANGE : FLAG_ACCEPTED;
}

FlagError flag_set(const Flag *flag, const char *text) {
    FlagValue value;
    FlagError error = FLAG_ACCEPTED;
    switch (flag->type) {
    case FLAG_TYPE_BOOL:
        value.as_bool = strcmp(text, "true") == 0;
        if (!value.as_bool && strcmp(text, "false") != 0) error = FLAG_MALFORMED;
        break;
    case FLAG_TYPE_INT:
    case FLAG_TYPE_SIZE: error = parse_integer(flag, text, &value.as_integer); break;
    case FLAG_TYPE_DOUBLE: error = parse_double(flag, text, &value.as_double); break;
    case FLAG_TYPE_STRING: value.as_string = *text ? text : NULL; break;
    }
    if (error || !flag->has_effect) return error;
    memcpy((char *)&flags + flag->offset, &value, value_size(flag));
    given[flag->offset] = true;
    return FLAG_ACCEPTED;
}

bool flag_is_writable(const Flag *flag) {
    return list_contains("HeapDumpOnOutOfMemoryError,HeapDumpPath,HeapDumpGzipLevel", flag->name);
}

// An old string is not freed, since another thread may be reading it.
const char *flag_write(const Flag *flag, const char *text) {
    if (!flag_is_writable(flag)) return "cannot be changed while the VM runs";
    if (flag->type == FLAG_TYPE_STRING && *text) text = memory_duplicate_string(MEMORY_OTHER, text);
    if (flag->type == FLAG_TYPE_BOOL && list_contains("0,1", text)) text = *text == '1' ? "true" : "false";
    return flag_set(flag, text) ? "cannot have that value" : NULL;
}

void flag_append_value(Text *text, const Flag *flag) {
    FlagValue value = {0};
    memcpy(&value, flag_value(flag), value_size(flag));
    switch (flag->type) {
    case FLAG_TYPE_BOOL: text_append(text, value.as_bool ? "true" : "false"); break;
    case FLAG_TYPE_INT:
    case FLAG_TYPE_SIZE: text_format(text, "%" PRId64, value.as_integer); break;
    case FLAG_TYPE_DOUBLE: text_format(text, "%f", value.as_double); break;
    case FLAG_TYPE_STRING: text_append(text, value.as_string ? value.as_string : ""); break;
    }
}

static int compare_names(const void *a, const void *b) {
    return strcmp((*(const Flag *const *)a)->name, (*(const Flag *const *)b)->name);
}

static const char *origin_of(const Flag *flag) {
    if (given[flag->offset]) return "command line";
    return memcmp(flag_value(flag), (const char *)&initial_flags + flag->offset, value_size(flag)) ? "ergonomic"
                                                                                                   : "default";
}

// Scripts read the columns of HotSpot's listing, so these are the same.
void flags_append_table(Text *text) {
    static const char type_names[][8] = {[FLAG_TYPE_BOOL] = "bool",
                                         [FLAG_TYPE_INT] = "intx",
                                         [FLAG_TYPE_SIZE] = "size_t",
                                         [FLAG_TYPE_DOUBLE] = "double",
                                         [FLAG_TYPE_STRING] = "ccstr"};
    const Flag *sorted[COUNT_OF(table)];
    for (size_t i = 0; i < COUNT_OF(table); i++) sorted[i] = &table[i];
    qsort(sorted, COUNT_OF(table), sizeof *sorted, compare_names);
    text_append(text, "[Global flags]\n");
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const Flag *flag = sorted[i];
        SCOPED_TEXT(value);
        flag_append_value(&value, flag);
        text_format(text, "%9s %-40s = %-30s %20s {%s}\n", type_names[flag->type], flag->name, text_string(&value),
                    flag->has_effect ? "{product}" : "{no effect}", origin_of(flag));
    }
}

void flags_print(void) {
    SCOPED_TEXT(text);
    flags_append_table(&text);
    log_print("%s", text.bytes);
}

void flag_append_option(Text *text, const Flag *flag) {
    if (flag->type == FLAG_TYPE_BOOL)
        return text_format(text, "-XX:%c%s", *(const bool *)flag_value(flag) ? '+' : '-', flag->name);
    text_format(text, "-XX:%s=", flag->name);
    flag_append_value(text, flag);
}

void flags_append_changed(Text *text) {
    for (const Flag *flag = table; flag < table + COUNT_OF(table); flag++) {
        if (strcmp(origin_of(flag), "default") == 0) continue;
        flag_append_option(text, flag);
        text_append_char(text, ' ');
    }
    text_append_char(text, '\n');
}
