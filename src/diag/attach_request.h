// Version 1 of the attach protocol: a request is "1", an operation and three arguments, each ended by NUL. Tools fall
// back to it when their `getversion` fails. Nothing here acts on a request.
#pragma once

#include "diag/command_line.h"

enum { LONGEST_REQUEST = 256 * KILOBYTE };

typedef enum AttachStatus { ATTACH_ACCEPTED = 0, ATTACH_FAILED = -1, ATTACH_BAD_VERSION = 101 } AttachStatus;

typedef enum AttachAction {
    ATTACH_RUN_COMMAND,
    ATTACH_WRITE_HISTOGRAM,
    ATTACH_LOAD_AGENT,
    ATTACH_PRINT_FLAG,
    ATTACH_PRINT_AGENT_PROPERTIES,
} AttachAction;

typedef struct AttachRequest {
    AttachAction action;
    CommandCall call;
    const char *name;    // of the file, the agent or the flag
    const char *options; // of the agent; may be null
    bool is_path;        // its name is
} AttachRequest;

bool attach_request_needs_more(const char *bytes, size_t size);
// The request points into the bytes, and its call must be freed in any case. Unless it is accepted, appends why.
AttachStatus attach_request_parse(AttachRequest *request, const char *bytes, size_t size, Text *complaint);
