#include "jdk/option_sources.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Gathering {
    OptionVector *options;
    Text *complaint;
    bool is_in_file;
} Gathering;

static bool gather_file(Gathering *gathering, const char *path);

static bool gather(Gathering *gathering, Option option) {
    static const char prefix[] = "-XX:VMOptionsFile=";
    if (strncmp(option.text, prefix, strlen(prefix)) == 0) return gather_file(gathering, option.text + strlen(prefix));
    option.text = arena_duplicate(gathering->options->arena, option.text, strlen(option.text) + 1);
    VECTOR_PUSH(gathering->options, option);
    return true;
}

// Options are separated by white space, except within single or double quotes.
static bool gather_words(Gathering *gathering, const char *text, const char *source) {
    while (*text) {
        SCOPED_TEXT(word);
        for (; *text && !isspace((unsigned char)*text); text++) {
            const char *closing = *text == '\'' || *text == '"' ? strchr(text + 1, *text) : text;
            if (!closing) return text_refuse(gathering->complaint, "Unmatched quote in %s", source);
            if (closing == text)
                text_append_char(&word, *text);
            else
                text_append_bytes(&word, text + 1, (size_t)(closing - text - 1));
            text = closing;
        }
        if (word.length && !gather(gathering, (Option){.text = word.bytes})) return false;
        text += *text != '\0';
    }
    return true;
}

static bool gather_file(Gathering *gathering, const char *path) {
    if (gathering->is_in_file)
        return text_refuse(gathering->complaint, "A VM options file may not refer to a VM options file.");
    SCOPED_TEXT(contents);
    if (!text_append_file(&contents, path))
        return text_refuse(gathering->complaint, "Could not open options file '%s'", path);
    text_replace(&contents, 0, '\0', ' '); // or the rest of the file would be lost
    gathering->is_in_file = true;
    bool is_valid = gather_words(gathering, text_string(&contents), path);
    gathering->is_in_file = false;
    return is_valid;
}

static bool gather_environment(Gathering *gathering, const char *name) {
    const char *text = secure_getenv(name);
    if (text) fprintf(stderr, "Picked up %s: %s\n", name, text);
    return !text || gather_words(gathering, text, name);
}

// Takes the next setting of a file of flags, or nothing from a comment or a blank. A quote ends with its line at the
// latest.
static const char *take_setting(const char *text, const char *end, Text *setting) {
    if (*text == '#') return strchrnul(text, '\n');
    for (char quote = 0; text < end && *text != '\n' && (quote || !isspace((unsigned char)*text)); text++) {
        if (quote ? *text == quote : *text == '"' || *text == '\'')
            quote = quote ? 0 : *text;
        else
            text_append_char(setting, *text);
    }
    return text;
}

// The last -XX:Flags names a file of settings without their -XX:. They give way to all other options.
static bool gather_flags_file(Gathering *gathering) {
    OptionVector *options = gathering->options;
    const char *path = NULL;
    VECTOR_FOR_EACH (option, options)
        if (strncmp(option->text, FLAGS_FILE_OPTION, strlen(FLAGS_FILE_OPTION)) == 0)
            path = option->text + strlen(FLAGS_FILE_OPTION);
    if (!path) return true;
    SCOPED_TEXT(contents);
    if (!text_append_file(&contents, path))
        return text_refuse(gathering->complaint, "Could not open settings file %s", path);
    text_replace(&contents, 0, '\0', ' ');
    size_t count = 0;
    for (const char *text = text_string(&contents), *end = text + contents.length; text < end; text++) {
        SCOPED_TEXT(setting);
        text = take_setting(text, end, &setting);
        if (!setting.length) continue;
        Option option = {.text = arena_format(options->arena, "-XX:%s", setting.bytes), .is_setting = true};
        VECTOR_INSERT(options, count++, option);
    }
    return true;
}

bool options_gather(const JavaVMInitArgs *arguments, OptionVector *options, Text *complaint) {
    Gathering *gathering = &(Gathering){.options = options, .complaint = complaint};
    if (!gather_environment(gathering, "JAVA_TOOL_OPTIONS")) return false;
    for (const JavaVMOption *option = arguments->options;
         option != arguments->options + MAXIMUM(arguments->nOptions, 0); option++)
        if (!gather(gathering, (Option){.text = option->optionString,
                                        .extra = option->extraInfo,
                                        .may_ignore = arguments->ignoreUnrecognized}))
            return false;
    return gather_environment(gathering, "_JAVA_OPTIONS") && gather_flags_file(gathering);
}
