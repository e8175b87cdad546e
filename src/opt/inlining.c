// Which calls to inline. A callee may be the larger the hotter its site is, and the limits shrink as the graph grows.
#include "opt/parser.h"

#include "base/flags.h"
#include "model/names.h"

enum {
    TRIVIAL_BYTES = 10, // no larger than the call
    SMALL_BYTES = 35,
    WARM_BYTES = 100,
    HOT_BYTES = 325,
    LARGE_CODE_BYTES = 2000, // a callee whose own optimised code is larger is called instead
    MOST_DEPTH = 18,
    MOST_FRAMES = 80,
    ROOMY_GRAPH = 1200, // in nodes
    FULL_GRAPH = 3000,
    BURSTING_GRAPH = 15000, // even forced inlining stops
};

// Runs of the site for each entry into the compiled code.
#define HOT_FREQUENCY 0.2f
#define WARM_FREQUENCY 0.05f
#define COLD_FREQUENCY 0.005f

static unsigned activations_of(const Parser *parser, const Method *method) {
    unsigned count = 0;
    for (; parser; parser = parser->caller) count += parser->method == method;
    return count;
}

// Then inlining may remove the allocation, or bind the calls that the callee makes on it.
static bool passes_new_object(const Call *call) {
    for (unsigned i = 0; i < call->count; i++)
        if (call->arguments[i]->operation == IR_NEW_INSTANCE) return true;
    return false;
}

static unsigned size_limit(const Parser *parser, float frequency) {
    unsigned nodes = parser->emitter->emitted;
    if (nodes > FULL_GRAPH) return frequency >= HOT_FREQUENCY && nodes < 2 * FULL_GRAPH ? SMALL_BYTES : TRIVIAL_BYTES;
    if (nodes > ROOMY_GRAPH) frequency /= 5;
    return frequency >= HOT_FREQUENCY    ? HOT_BYTES
           : frequency >= WARM_FREQUENCY ? WARM_BYTES
           : frequency >= COLD_FREQUENCY ? SMALL_BYTES
                                         : TRIVIAL_BYTES;
}

static const char *objection(Parser *parser, const Call *call, float frequency) {
    Method *callee = call->target;
    if (callee->flags & METHOD_BUILTIN) return "no bytecode";
    if (callee->flags & (METHOD_DONT_INLINE | METHOD_CHANGES_CURRENT_THREAD)) return "annotated";
    if (parser->compilation->lessons->forbids_inlining) return "too large before";
    if (callee->holder->state == CLASS_LOADED) return "not linked";
    vm_recall_profile(parser->compilation, callee);
    if (parser->frame_count >= MOST_FRAMES || parser->emitter->emitted > BURSTING_GRAPH) return "no room";
    if (callee->flags & (METHOD_FORCE_INLINE | METHOD_LAMBDA_FORM)) return NULL;
    unsigned size = callee->code_length;
    if (activations_of(parser, callee) > 1) return "recursive";
    if (size <= TRIVIAL_BYTES) return NULL;
    if (parser->depth >= (size <= SMALL_BYTES ? 2 * MOST_DEPTH : MOST_DEPTH)) return "too deep";
    bool may_lack_profile = size <= SMALL_BYTES && (frequency >= HOT_FREQUENCY || !flags.UseInterpreter);
    if (!may_lack_profile && !vm_has_profile(callee)) return "cold";
    if (size > size_limit(parser, frequency)) return "too large";
    if (vm_optimized_size(parser->compilation, callee) > LARGE_CODE_BYTES * (passes_new_object(call) ? 2u : 1u))
        return "compiled large";
    return NULL;
}

const BlockMap *plan_inlining(Parser *parser, const Call *call, float frequency) {
    const char *reason = objection(parser, call, frequency);
    if (parser->compilation->trace)
        text_format(parser->compilation->trace, "%*s@%u %s (%u bytes, frequency %.3g): %s\n",
                    2 * (int)parser->frame_count, "", parser->bci, method_external_name(call->target),
                    call->target->code_length, (double)frequency, reason ? reason : "inlined");
    return reason ? NULL : block_map_of(parser->compilation, call->target, 0);
}
