// The timeline of the compilers. The program's own methods are thinned apart from the rest, which far outnumber them.
#include "code/profile.h"
#include "code/site.h"
#include "model/method_body.h"
#include "model/names.h"
#include "observatory/aim.h"
#include "observatory/history.h"
#include "observatory/json.h"
#include "observatory/series.h"
#include "os/sync.h"

#include <inttypes.h>

enum { MOST_OF_A_LANE = 768 };

typedef enum Lane { LANE_BASELINE, LANE_OPTIMIZED, LANE_STORED, LANE_DEOPTIMIZED, LANE_COUNT } Lane;

static Mutex lock;
static Series lanes[LANE_COUNT][2];

static void append_name(Text *text, const Method *method) {
    text_format(text, "%s.%s", class_external_name(method->holder), method->name->text);
}

static void note(Lane lane, int64_t start, const Method *method, const Text *detail) {
    bool is_own = aim_covers(method);
    mutex_lock(&lock);
    if (series_admit(&lanes[lane][is_own], MOST_OF_A_LANE)) {
        SCOPED_TEXT(name);
        SCOPED_TEXT(event);
        append_name(&name, method);
        json_put(&event, "[%d", is_own);
        json_time(&event, start);
        json_string(&event, name.bytes);
        json_string(&event, text_string(detail));
        text_append_char(&event, ']');
        series_add(&lanes[lane][is_own], &event);
    }
    mutex_unlock(&lock);
}

void compilations_note(UNUSED Thread *thread, int64_t start, const FinishedCompilation *compilation) {
    if (!compilation->has_succeeded) return;
    SCOPED_TEXT(detail);
    if (compilation->is_for_loop) text_append(&detail, "entered in a running loop; ");
    if (compilation->is_stored)
        text_append(&detail, "kept from an earlier run");
    else
        text_format(&detail, "%u bytes of code in %" PRId64 " µs", compilation->code_size,
                    (os_monotonic_nanoseconds() - start) / 1000);
    if (compilation->inlined_bytes)
        text_format(&detail, ", with %u bytes of bytecode inlined", compilation->inlined_bytes);
    Lane lane = compilation->is_stored ? LANE_STORED : compilation->is_optimized ? LANE_OPTIMIZED : LANE_BASELINE;
    note(lane, start, compilation->method, &detail);
}

void compilations_note_trap(UNUSED Thread *thread, const Code *code, const Position *position, const char *reason,
                            bool recompiles) {
    const Method *method = from_low(position->method);
    MethodBody body = method_body(method);
    int line = body_line_number(&body, position->bci);
    SCOPED_TEXT(detail);
    text_format(&detail, "%s, in ", reason);
    append_name(&detail, method);
    if (line >= 0) text_format(&detail, " at line %d", line);
    if (recompiles) text_append(&detail, "; the code is dropped");
    note(LANE_DEOPTIMIZED, os_monotonic_nanoseconds(), code->method, &detail);
}

void compilations_append(Text *json) {
    static const char names[LANE_COUNT][16] = {"Baseline", "Optimised", "From the cache", "Deoptimised"};
    json_put(json, "\"lanes\":[");
    mutex_lock(&lock);
    for (Lane lane = 0; lane < LANE_COUNT; lane++) {
        json_put(json, "{\"name\":\"%s\",\"count\":%" PRIu64 ",\"events\":[", names[lane],
                 lanes[lane][false].count + lanes[lane][true].count);
        series_append(&lanes[lane][false], json);
        series_append(&lanes[lane][true], json);
        text_append(json, "]}");
    }
    mutex_unlock(&lock);
    text_append_char(json, ']');
}
