#include "diag/command_line.h"

#include "diag/command_table.h"

#include <string.h>

#define SPACES " \t\n"

static const Command commands[] = {
#define X(function, ...) {__VA_ARGS__},
    COMMANDS(X)
#undef X
};

const Command *command_at(size_t index) { return index < COUNT_OF(commands) ? &commands[index] : NULL; }

const Command *command_find(const char *name) {
    for (const Command *command = commands; command < commands + COUNT_OF(commands); command++)
        if (strcmp(command->name, name) == 0) return command;
    return NULL;
}

size_t command_parameter_count(const Command *command) {
    size_t count = 0;
    while (command->parameters && command->parameters[count].name) count++;
    return count;
}

const char *parameter_type_name(ParameterType type) {
    static const char names[][8] = {
#define X(name) #name,
        PARAMETER_TYPES(X)
#undef X
    };
    return names[type];
}

bool command_refuse_unknown(Text *complaint, const char *name) {
    text_format(complaint, "Unknown diagnostic command '%s'; 'help' lists them\n", name);
    return false;
}

static bool is_well_formed(const char *value, ParameterType type) {
    if (type == PARAMETER_BOOLEAN) return strcasecmp(value, "true") == 0 || strcasecmp(value, "false") == 0;
    return type == PARAMETER_STRING || (*value && !value[strspn(value, "0123456789")]);
}

bool command_complete(CommandCall *call, Text *complaint) {
    FOR_EACH_PARAMETER (each, call->command) {
        const char **value = &call->values[each - call->command->parameters];
        if (!*value) *value = each->initial;
        if (*value ? is_well_formed(*value, each->type) : each->role != MANDATORY_ARGUMENT) continue;
        if (*value)
            text_format(complaint, "'%s' takes a value of type %s, not '%s'\n", each->name,
                        parameter_type_name(each->type), *value);
        else
            text_format(complaint, "The argument '%s' is mandatory\n", each->name);
        return false;
    }
    return true;
}

// Takes the text up to the next space that is not in quotes, and drops the quotes. Null at the end.
static char *next_word(char **rest) {
    *rest += strspn(*rest, SPACES);
    if (!**rest) return NULL;
    char *word = *rest, *end = word;
    for (char quote = '\0'; **rest && (quote || !strchr(SPACES, **rest)); ++*rest) {
        if (quote ? **rest == quote : **rest == '"' || **rest == '\'')
            quote = quote ? '\0' : **rest;
        else
            *end++ = **rest;
    }
    *rest += **rest != '\0';
    *end = '\0';
    return word;
}

static bool take_word(CommandCall *call, const char *word) {
    size_t length = strcspn(word, "=");
    FOR_EACH_PARAMETER (each, call->command) {
        if (each->role != OPTION || strlen(each->name) != length || memcmp(each->name, word, length) != 0) continue;
        call->values[each - call->command->parameters] = word[length]                      ? word + length + 1
                                                         : each->type == PARAMETER_BOOLEAN ? "true"
                                                                                           : "";
        return true;
    }
    FOR_EACH_PARAMETER (each, call->command) {
        const char **value = &call->values[each - call->command->parameters];
        if (each->role == OPTION || *value || *word == '-') continue;
        *value = word;
        return true;
    }
    return false;
}

// The storage has the line twice: to cut into words, and whole.
bool command_parse(CommandCall *call, const char *line, bool is_local, Text *complaint) {
    size_t size = strlen(line) + 1;
    text_append_bytes(&call->storage, line, size);
    text_append_bytes(&call->storage, line, size);
    char *rest = call->storage.bytes;
    const char *name = next_word(&rest) ?: "help";
    call->is_local = is_local;
    call->command = command_find(name);
    if (!call->command || (call->command->is_local && !is_local)) return command_refuse_unknown(complaint, name);
    if (call->command->is_of_recorder) call->values[0] = rest + strspn(rest, SPACES) + size;
    for (const char *word; (word = next_word(&rest));) {
        if (list_contains("-h,-help,--help", word)) {
            *call = (CommandCall){command_find("help"), {name}, is_local, call->storage};
            break;
        }
        if (call->command->is_of_recorder || take_word(call, word)) continue;
        text_format(complaint, "Unknown argument '%s' of %s\n", word, name);
        return false;
    }
    return command_complete(call, complaint);
}
