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

bool options_gather(const JavaVMInitArgs *arguments, OptionVector *options, Text *complaint) {
    Gathering *gathering = &(Gathering){.options = options, .complaint = complaint};
    if (!gather_environment(gathering, "JAVA_TOOL_OPTIONS")) return false;
    for (const JavaVMOption *option = arguments->options;
         option != arguments->options + MAXIMUM(arguments->nOptions, 0); option++)
        if (!gather(gathering, (Option){option->optionString, option->extraInfo, arguments->ignoreUnrecognized}))
            return false;
    return gather_environment(gathering, "_JAVA_OPTIONS");
}
