// Which calls to inline. A callee may be the larger the hotter its site is. The first attempt takes calls as they come,
// with limits that shrink as the graph grows. If that starves hot ones, the next attempt follows a plan for the whole
// tree.
#include "opt/inlining.h"

#include "base/flags.h"
#include "base/symbol.h"
#include "classfile/descriptor.h"
#include "model/loader.h"
#include "model/names.h"
#include "opt/parser.h"
#include "runtime/reflection.h"
#include "runtime/watches.h"

#include <stdlib.h>
#include <string.h>

enum {
    TRIVIAL_BYTES = 10, // no larger than the call
    SMALL_BYTES = 35,
    WARM_BYTES = 100,
    HOT_BYTES = 325,
    PURSUED_BYTES = 600,
    LARGE_CODE_BYTES = 2000,    // a callee whose own optimised code is larger is called instead
    TIGHT_RECURSION_BYTES = 60, // such a method is inlined into itself twice, while the graph is small
    TIGHT_RECURSION_NODES = 200,
    MOST_DEPTH = 18,
    MOST_FRAMES = 80,
    MOST_PURSUED_ACTIVATIONS = 6, // of one method: each stage of a pipeline may run the same one
    MOSTLY_UNREACHED_BYTES = 3000,
    CODE_BYTES_PER_BYTECODE = 2,
    CODE_BYTES_PER_NODE = 8,
};

// Runs of the site for each entry into the compiled code.
#define HOT_FREQUENCY 0.2f
#define WARM_FREQUENCY 0.05f
#define COLD_FREQUENCY 0.005f

static const char TOO_LARGE[] = "too large", COMPILED_LARGE[] = "compiled large", TOO_DEEP[] = "too deep",
                  RECURSIVE[] = "recursive", STARVED[] = "graph is full";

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

// The callee's own code had to serve all its callers, so it says little of the size that it would have here.
static bool passes_known_class(const Parser *parser, const Call *call) {
    Node *const *argument = call->arguments + !(call->target->access & ACC_STATIC);
    DescriptorType type;
    for (const char *cursor = call->target->descriptor->text; descriptor_next_parameter(&cursor, &type); argument++) {
        Type known = type.kind == KIND_REFERENCE ? type_here(parser->emitter, *argument) : type_of_class(NULL);
        if (known.exact &&
            (known.class->flags & CLASS_HIDDEN || utf8_same(type.text, symbol_utf8(SYMBOL("Ljava/lang/Object;")))))
            return true;
    }
    return false;
}

// A vector that crosses a call must be allocated.
static bool passes_vector(const Method *callee) {
    return callee->holder->loader != boot_loader && strstr(callee->descriptor->text, "Ljdk/incubator/vector/");
}

static unsigned roomy_size_limit(float frequency) {
    return frequency >= HOT_FREQUENCY    ? HOT_BYTES
           : frequency >= WARM_FREQUENCY ? WARM_BYTES
           : frequency >= COLD_FREQUENCY ? SMALL_BYTES
                                         : TRIVIAL_BYTES;
}

static unsigned size_limit(unsigned nodes, float frequency) {
    if (nodes > FULL_GRAPH) return frequency >= HOT_FREQUENCY && nodes < 2 * FULL_GRAPH ? SMALL_BYTES : TRIVIAL_BYTES;
    return roomy_size_limit(nodes > ROOMY_GRAPH ? frequency / 5 : frequency);
}

bool may_be_worth_inlining(const Method *callee, float frequency) {
    return !(callee->flags & (METHOD_BUILTIN | METHOD_DONT_INLINE)) && frequency >= WARM_FREQUENCY &&
           callee->code_length <= roomy_size_limit(frequency);
}

static bool is_forced(const Method *callee) { return callee->flags & (METHOD_FORCE_INLINE | METHOD_LAMBDA_FORM); }

bool is_pursued(const Parser *parser, const Call *call) {
    return parser->is_pursued ? passes_new_object(call) : advice_here(parser).rule == RULE_PURSUE;
}

static const char *objection(Parser *parser, const Call *call, float frequency) {
    Method *callee = call->target;
    unsigned size = callee->code_length, nodes = parser->emitter->emitted;
    if (callee->flags & METHOD_BUILTIN) return "no bytecode";
    if (callee->flags & METHOD_WATCHED) {
        watches_note_hindered(parser->graph->method);
        return "watched by a debugger";
    }
    if (callee->flags & METHOD_DONT_INLINE) return "annotated";
    if (parser->compilation->lessons->forbids_inlining) return "too large before";
    if (callee->holder->state == CLASS_LOADED) return "not linked";
    vm_recall_profile(parser->compilation, callee);
    if (parser->frame_count >= MOST_FRAMES || nodes > BURSTING_GRAPH) return "no room";
    if (is_forced(callee)) return NULL;
    unsigned activations = activations_of(parser, callee);
    if (is_pursued(parser, call) && frequency >= WARM_FREQUENCY && nodes < FULL_GRAPH && size <= PURSUED_BYTES &&
        activations < (size <= SMALL_BYTES ? MOST_PURSUED_ACTIVATIONS : 2) && vm_has_profile(callee))
        return NULL;
    bool is_tight = size <= TIGHT_RECURSION_BYTES && nodes < TIGHT_RECURSION_NODES && callee == parser->method;
    if (activations > (is_tight ? 2u : 1u)) return size <= SMALL_BYTES ? RECURSIVE : "recursive and large";
    if (size <= TRIVIAL_BYTES) return NULL;
    if (frequency >= WARM_FREQUENCY && size <= PURSUED_BYTES && passes_vector(callee) && vm_has_profile(callee))
        return NULL;
    if (parser->depth >= (size <= SMALL_BYTES ? 2 * MOST_DEPTH : MOST_DEPTH)) return TOO_DEEP;
    bool may_lack_profile = size <= SMALL_BYTES && (frequency >= HOT_FREQUENCY || !flags.UseInterpreter);
    if (!may_lack_profile && !vm_has_profile(callee)) return "cold";
    // Much of a large method may never run, which its own code shows.
    unsigned code_size = vm_optimized_size(parser->compilation, callee);
    if (code_size && size <= MOSTLY_UNREACHED_BYTES) size = MINIMUM(size, code_size / CODE_BYTES_PER_BYTECODE);
    // Every reflective call of a program shares one profile, which tells only of the first ones: of static methods,
    // say. A callee that has earned code of its own shows that later ones go another way.
    if (code_size && frequency < WARM_FREQUENCY && class_is_part_of_reflection(parser->method->holder))
        frequency = WARM_FREQUENCY;
    if (size > roomy_size_limit(frequency)) return size <= PURSUED_BYTES ? TOO_LARGE : "huge";
    if (code_size > 2 * LARGE_CODE_BYTES || (code_size > LARGE_CODE_BYTES && !passes_new_object(call) &&
                                             !(frequency >= HOT_FREQUENCY && passes_known_class(parser, call))))
        return COMPILED_LARGE;
    Advice advice = advice_here(parser);
    if (advice.rule == RULE_CALL) return "outranked";
    if (advice.rule == RULE_INLINE && nodes < 2 * FULL_GRAPH) return NULL;
    bool is_planned = parser->caller && advice_at(parser->compilation->lessons, parser->context).rule == RULE_INLINE;
    return size > size_limit(is_planned ? nodes / 2 : nodes, frequency) ? STARVED : NULL;
}

bool would_inline(Parser *parser, const Call *call, float frequency) { return !objection(parser, call, frequency); }

const BlockMap *plan_inlining(Parser *parser, const Call *call) {
    Compilation *compilation = parser->compilation;
    Method *callee = call->target;
    float frequency = parser->emitter->block->frequency;
    const char *reason = objection(parser, call, frequency);
    if (compilation->trace)
        text_format(compilation->trace, "%*s@%u %s (%u bytes, frequency %.3g): %s\n", 2 * (int)parser->frame_count, "",
                    parser->bci, method_external_name(callee), callee->code_length, (double)frequency,
                    reason ? reason : "inlined");
    const BlockMap *map = reason ? NULL : block_map_of(compilation, callee, 0);
    CallRecord record = {.context = context_here(parser), .frequency = frequency};
    if (map) {
        record.outcome = is_forced(callee) || callee->code_length <= TRIVIAL_BYTES ? CALL_FORCED : CALL_INLINED;
    } else if (reason == STARVED) {
        record.outcome = CALL_STARVED;
        record.nodes = MAXIMUM(callee->code_length, vm_optimized_size(compilation, callee) / CODE_BYTES_PER_NODE);
    } else if (reason == TOO_LARGE || reason == COMPILED_LARGE || reason == TOO_DEEP || reason == RECURSIVE) {
        record.outcome = CALL_OVERSIZED;
    } else {
        return NULL;
    }
    VECTOR_PUSH(&compilation->calls, record);
    return map;
}

// The plan.

typedef struct Bid {
    const CallRecord *call;
    float worth;    // calls saved for each node
    uint32_t nodes; // its own
} Bid;

// A call is worth what it gains alone or with all its descendants, whichever is more, and no more than its caller.
static void rate_calls(const CallRecord *calls, Bid *bids, unsigned count, float ceiling) {
    for (unsigned i = 0; i < count; i += calls[i].descendants + 1) {
        const CallRecord *call = calls + i, *end = call + call->descendants + 1;
        uint32_t own = call->nodes;
        float all_runs = call->frequency, all_nodes = (float)call->nodes;
        for (const CallRecord *child = call + 1; child < end; child += child->descendants + 1)
            if (child->outcome <= CALL_FORCED) own -= MINIMUM(own, child->nodes);
        for (const CallRecord *each = call + 1; each < end; each++) {
            if (each->outcome != CALL_OVERSIZED) all_runs += each->frequency;
            if (each->outcome == CALL_STARVED) all_nodes += (float)each->nodes;
        }
        float worth = MAXIMUM(call->frequency / (float)(own + 1), all_runs / (all_nodes + 1));
        bids[i] = (Bid){call, call->outcome == CALL_FORCED ? ceiling : MINIMUM(worth, ceiling), own};
        rate_calls(call + 1, bids + i + 1, call->descendants, bids[i].worth);
    }
}

static int by_worth(const void *first, const void *second) {
    const Bid *a = first, *b = second;
    return a->worth != b->worth ? (a->worth < b->worth ? 1 : -1) : (a->call > b->call) - (a->call < b->call);
}

float share_out_room(Compilation *compilation) {
    const CallRecord *calls = compilation->calls.items;
    unsigned count = compilation->calls.count;
    bool has_starved = false;
    for (unsigned i = 0; i < count; i++)
        has_starved |= calls[i].outcome == CALL_STARVED && calls[i].frequency >= HOT_FREQUENCY;
    if (!has_starved) return 0;
    Bid *bids = ARENA_NEW_ARRAY(&compilation->arena, Bid, count);
    rate_calls(calls, bids, count, __FLT_MAX__);
    qsort(bids, count, sizeof *bids, by_worth);
    float gain = 0;
    uint32_t nodes = 0;
    for (const Bid *bid = bids; bid < bids + count; bid++) {
        const CallRecord *call = bid->call;
        nodes += bid->nodes;
        if (call->outcome == CALL_FORCED || call->outcome == CALL_OVERSIZED) continue;
        bool is_admitted = nodes <= FULL_GRAPH && (call->outcome == CALL_INLINED || call->frequency >= HOT_FREQUENCY);
        Advice *advice = advice_for(compilation->lessons, call->context);
        if (advice->rule == RULE_USUAL) advice->rule = is_admitted ? RULE_INLINE : RULE_CALL;
        if (!is_admitted && call->outcome == CALL_STARVED) nodes -= bid->nodes;
        gain += call->frequency * (float)(is_admitted - (call->outcome == CALL_INLINED));
    }
    return MAXIMUM(gain, 0);
}
