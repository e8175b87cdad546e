// An attach request, and the diagnostic command in it. No command is run, but an argument that has a syntax of its own
// goes to its parser.
// folders: base diag recorder
#include "base/flags.h"
#include "base/log.h"
#include "diag/attach_request.h"
#include "recorder/settings.h"
#include "scratch.h"

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    discard_output(count, arguments);
    scratch_create();
    return 0;
}

static void set_flag(const char *name, const char *value) {
    const Flag *flag = flag_find(name, strlen(name));
    if (!flag) return;
    if (!flag_write(flag, value)) CHECK(flag_is_writable(flag));
    SCOPED_TEXT(text);
    flag_append_option(&text, flag);
    memory_free(MEMORY_OTHER, (void *)flags.HeapDumpPath);
    flags_reset();
}

static void configure_log(const char *const *values) {
    SCOPED_TEXT(text);
    scratch_enter();
    log_initialize();
    CHECK(log_apply((LogRequest){values[0] ?: "", values[1] ?: "", values[2] ?: "", values[3] ?: ""}, &text) ==
          !text.length);
    LOG(GC, INFO, "A line");
    if (*values[5] == 't') log_describe(&text);
    log_disable();
    scratch_leave();
}

static void configure_recorder(const char *arguments) {
    SCOPED_TEXT(complaint);
    char *line = strdup(arguments);
    CHECK(settings_parse((Setting[SETTING_COUNT]){0}, line, " ", &complaint) == !complaint.length);
    free(line);
}

// What the commands' functions rely on.
static void check_call(const CommandCall *call) {
    const Command *command = call->command;
    CHECK(command_parameter_count(command) <= MOST_PARAMETERS && (call->is_local || !command->is_local));
    FOR_EACH_PARAMETER (each, command) {
        const char *value = call->values[each - command->parameters];
        CHECK(value || (each->role != MANDATORY_ARGUMENT && !each->initial && !command->is_of_recorder));
        if (!value) continue;
        SCOPED_TEXT(path);
        log_expand_path(&path, value);
        if (each->type == PARAMETER_INT) CHECK(isdigit((unsigned char)*value));
        if (each->type == PARAMETER_BOOLEAN) CHECK(!strcasecmp(value, "true") || !strcasecmp(value, "false"));
    }
}

static void check_request(const AttachRequest *request) {
    if (request->action == ATTACH_PRINT_AGENT_PROPERTIES) return;
    if (request->action != ATTACH_RUN_COMMAND)
        return CHECK(strlen(request->name) + strlen(request->options ?: "") < LONGEST_REQUEST);
    const char *name = request->call.command->name, *const *values = request->call.values;
    check_call(&request->call);
    if (strcmp(name, "VM.set_flag") == 0) set_flag(values[0], values[1] ?: "");
    if (strcmp(name, "VM.log") == 0) configure_log(values);
    if (strcmp(name, "JFR.configure") == 0) configure_recorder(values[0]);
}

// The bean gives a line directly, of any length.
static void parse_for_bean(const uint8_t *data, size_t size) {
    char *line = confined_copy(data, size, 1);
    SCOPED_TEXT(complaint);
    SCOPED_COMMAND_CALL(call);
    bool is_accepted = command_parse(&call, line, false, &complaint);
    free(line);
    CHECK(is_accepted == !complaint.length);
    if (is_accepted) check_call(&call);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    parse_for_bean(data, size);
    size = MINIMUM(size, LONGEST_REQUEST);
    char *bytes = confined_copy(data, size, 0);
    SCOPED_TEXT(complaint);
    AttachRequest request;
    AttachStatus status = attach_request_parse(&request, bytes, size, &complaint);
    CHECK((status == ATTACH_ACCEPTED) == !complaint.length);
    if (attach_request_needs_more(bytes, size)) CHECK(status == ATTACH_FAILED && size < LONGEST_REQUEST);
    if (status == ATTACH_ACCEPTED) check_request(&request);
    command_call_free(&request.call);

    // However the bytes arrive, the answer is the same.
    if (!attach_request_needs_more(bytes, size / 2)) {
        CHECK(attach_request_parse(&request, bytes, size / 2, &complaint) == status);
        command_call_free(&request.call);
    }
    free(bytes);
    return 0;
}
