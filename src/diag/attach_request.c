#include "diag/attach_request.h"

#include <string.h>

enum { ARGUMENT_COUNT = 3, WORD_COUNT = 2 + ARGUMENT_COUNT };

// Gives how many are whole.
static size_t find_words(const char *bytes, size_t size, const char *words[WORD_COUNT]) {
    size_t count = 0;
    for (const char *word = bytes, *end;
         count < WORD_COUNT && (end = memchr(word, '\0', (size_t)(bytes + size - word))); word = end + 1)
        words[count++] = word;
    return count;
}

static bool has_other_version(const char *const *words, size_t count) { return count && strcmp(words[0], "1") != 0; }

bool attach_request_needs_more(const char *bytes, size_t size) {
    const char *words[WORD_COUNT];
    size_t count = find_words(bytes, size, words);
    return count < WORD_COUNT && size < LONGEST_REQUEST && !has_other_version(words, count);
}

static const char *given(const char *argument) { return *argument ? argument : NULL; }

static bool call_command(AttachRequest *request, const char *name, const char *first, const char *second,
                         Text *complaint) {
    request->call = (CommandCall){command_find(name), {first, second}, .is_local = true};
    return command_complete(&request->call, complaint);
}

static bool parse_operation(AttachRequest *request, const char *operation, const char *const *arguments,
                            Text *complaint) {
#define IS(name) (strcmp(operation, name) == 0)
#define CALL(name, first, second) call_command(request, name, first, second, complaint)
#define ASK(...) (*request = (AttachRequest){__VA_ARGS__}, true)
    if (IS("jcmd")) return command_parse(&request->call, arguments[0], true, complaint);
    if (IS("threaddump")) return CALL("Thread.print", strchr(arguments[0], 'l') ? "true" : NULL, NULL);
    if (IS("dumpheap")) return CALL("GC.heap_dump", given(arguments[0]), given(arguments[2]));
    if (IS("inspectheap"))
        return *arguments[1] ? ASK(ATTACH_WRITE_HISTOGRAM, .name = arguments[1])
                             : CALL("GC.class_histogram", NULL, NULL);
    if (IS("load"))
        return ASK(ATTACH_LOAD_AGENT, .name = arguments[0], .is_path = strcmp(arguments[1], "true") == 0,
                   .options = given(arguments[2]));
    if (IS("printflag")) return ASK(ATTACH_PRINT_FLAG, .name = arguments[0]);
    if (IS("setflag")) return CALL("VM.set_flag", arguments[0], arguments[1]);
    if (IS("properties")) return CALL("VM.system_properties", NULL, NULL);
    if (IS("agentProperties")) return ASK(.action = ATTACH_PRINT_AGENT_PROPERTIES);
    text_format(complaint, "Operation %s not recognized!\n", operation);
    return false;
#undef ASK
#undef CALL
#undef IS
}

AttachStatus attach_request_parse(AttachRequest *request, const char *bytes, size_t size, Text *complaint) {
    *request = (AttachRequest){.action = ATTACH_RUN_COMMAND};
    const char *words[WORD_COUNT];
    size_t count = find_words(bytes, size, words);
    if (has_other_version(words, count)) {
        text_append(complaint, "Only version 1 of the attach protocol is understood\n");
        return ATTACH_BAD_VERSION;
    }
    if (count < WORD_COUNT) {
        text_format(complaint, "Malformed request: it must be %d strings, in at most %d bytes\n", WORD_COUNT,
                    LONGEST_REQUEST);
        return ATTACH_FAILED;
    }
    return parse_operation(request, words[1], words + 2, complaint) ? ATTACH_ACCEPTED : ATTACH_FAILED;
}
