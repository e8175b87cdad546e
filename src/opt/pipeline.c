// The passes in their order, with what times, prints and verifies them.
#include "opt/pipeline.h"

#include "base/flags.h"
#include "base/log.h"
#include "opt/backend.h"
#include "opt/parser.h"
#include "opt/passes.h"
#include "os/clock.h"
#include "runtime/safepoint.h"

#include <string.h>

static bool pass_parse(Compilation *compilation) {
    vm_recall_profile(compilation, compilation->graph.method);
    parse_graph(compilation);
    return true;
}

// Elsewhere the parser knew as much.
static bool pass_simplify_loops(Compilation *compilation) {
    return compilation->has_opened_loop && pass_simplify(compilation);
}

typedef struct Pass {
    const char *name;
    bool (*run)(Compilation *compilation);
    enum { OPTIONAL, REQUIRED } need;
} Pass;

static const Pass PASSES[] = {
    {"parse", pass_parse, REQUIRED},
    {"simplify", pass_simplify_loops, OPTIONAL}, // now that it is known what each loop writes
    {"flatten", pass_flatten, OPTIONAL},         // its constant indices help `escape`
    {"escape", pass_escape, OPTIONAL},
    {"boxes", pass_boxes, OPTIONAL},
    {"vectors", pass_vectors, OPTIONAL}, // before `hoist`, which moves the unboxing of what is invariant
    {"review", pass_review, OPTIONAL},
    {"enum-values", pass_enum_values, OPTIONAL},
    {"tables", pass_tables, OPTIONAL},
    {"selects", pass_selects, OPTIONAL}, // after `escape`, which cannot see through a select
    {"hoist", pass_hoist, OPTIONAL},
    {"rotate", pass_rotate, OPTIONAL},
    {"idle-loops", pass_idle_loops, OPTIONAL},
    {"unswitch", pass_unswitch, OPTIONAL},
    {"peel", pass_peel, OPTIONAL},
    {"strips", pass_strips, OPTIONAL},
    {"defer", pass_defer, OPTIONAL}, // once no poll can see the field
    {"neighbours", pass_neighbours, OPTIONAL},
    {"wide-stores", pass_wide_stores, OPTIONAL}, // which leaves `vectorize` one store where a loop writes a pattern
    {"vectorize", pass_vectorize, OPTIONAL},     // once the range checks are gone
    {"unroll", pass_unroll, OPTIONAL},
    {"sink", pass_sink, OPTIONAL},
    {"lower", pass_lower, REQUIRED},
    {"unused-arrays", pass_unused_arrays, OPTIONAL},
    {"locks", pass_locks, OPTIONAL}, // once the checkpoints are gone, which it would make wrong
    {"stores", pass_stores, OPTIONAL},
    {"fences", pass_fences, OPTIONAL},
    {"groups", pass_groups, OPTIONAL}, // these two last, since nothing may move afterwards
    {"barriers", pass_barriers, OPTIONAL},
};

enum { BACK_END = COUNT_OF(PASSES), INSTALLATION, PHASE_COUNT };

static int64_t nanoseconds[PHASE_COUNT]; // only the compiler's thread writes them

static void charge(unsigned phase, int64_t *start) {
    if (!flags.CITime) return;
    int64_t now = os_thread_cpu_nanoseconds();
    nanoseconds[phase] += now - *start;
    *start = now;
}

void pipeline_print_times(void) {
    for (unsigned i = 0; i < PHASE_COUNT; i++)
        log_print("%-14s %9.1f ms\n",
                  i < BACK_END    ? PASSES[i].name
                  : i == BACK_END ? "back end"
                                  : "install",
                  (double)nanoseconds[i] / NANOSECONDS_PER_MILLISECOND);
}

static bool is_disabled(const Pass *pass) {
    size_t length = strlen(pass->name);
    for (const char *name = flags.DisablePasses; name && pass->need == OPTIONAL; name = strchr(name, ',')) {
        name += *name == ',';
        if (!strncmp(name, pass->name, length) && (name[length] == ',' || !name[length])) return true;
    }
    return false;
}

static void flush_trace(Compilation *compilation) {
    log_print("%s", text_string(compilation->trace));
    text_truncate(compilation->trace, 0);
}

static void run_passes(Compilation *compilation, int64_t *clock) {
    Graph *graph = &compilation->graph;
    for (const Pass *pass = PASSES; pass < PASSES + COUNT_OF(PASSES); pass++) {
        bool changed = !is_disabled(pass) && pass->run(compilation);
        if (compilation->refusal) return;
        if (changed) graph_tidy(graph);
        charge((unsigned)(pass - PASSES), clock);
        if (changed && compilation->trace) {
            text_format(compilation->trace, "--- after %s\n", pass->name);
            graph_print(compilation->trace, graph);
            flush_trace(compilation);
        }
        if (changed && flags.VerifyIR) graph_verify(graph, pass->name);
    }
}

void pipeline_run(Compilation *compilation, CompiledMethod *compiled, int64_t *clock) {
    SAFE_REGION(compilation->thread);
    run_passes(compilation, clock);
    if (!compilation->refusal && !backend_generate(&compilation->graph, compiled)) compilation->refusal = "too large";
    charge(BACK_END, clock);
}

void pipeline_charge_installation(int64_t *clock) { charge(INSTALLATION, clock); }
