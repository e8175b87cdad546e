// One compilation from start to end: the table of passes, and installation.
#include "base/flags.h"
#include "base/log.h"
#include "base/statistics.h"
#include "base/symbol.h"
#include "heap/root_set.h"
#include "model/names.h"
#include "opt/backend.h"
#include "opt/optimizer.h"
#include "opt/parser.h"
#include "opt/passes.h"
#include "opt/vm.h"
#include "os/clock.h"
#include "runtime/recording.h"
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

// Only the compiler's thread writes these.
static struct {
    int64_t nanoseconds[PHASE_COUNT];
    uint64_t compilations;
    uint64_t bytecode_bytes;
    uint64_t code_bytes;
} totals;

static void charge(unsigned phase, int64_t *start) {
    if (!flags.CITime) return;
    int64_t now = os_thread_cpu_nanoseconds();
    totals.nanoseconds[phase] += now - *start;
    *start = now;
}

void print_pass_times(void) {
    for (unsigned i = 0; i < PHASE_COUNT; i++)
        log_print("%-14s %9.1f ms\n",
                  i < BACK_END    ? PASSES[i].name
                  : i == BACK_END ? "back end"
                                  : "install",
                  (double)totals.nanoseconds[i] / NANOSECONDS_PER_MILLISECOND);
    log_print("%lu compilations of %lu bytes of bytecode gave %lu bytes of code\n", totals.compilations,
              totals.bytecode_bytes, totals.code_bytes);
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

// Installed code keeps the assumptions that can break, and those that name a class that can be unloaded.
static bool is_kept(const Assumption *assumption) {
    switch (assumption->kind) {
    case ASSUME_CLASS:
    case ASSUME_INITIALIZED: return assumption->context->flags & CLASS_MORTAL;
    case ASSUME_METHOD: // closing a shared arena looks for the code that may have moved its checks
        return assumption->method->flags & METHOD_SCOPED || assumption->method->holder->flags & CLASS_MORTAL;
    case ASSUME_LINK: return assumption->method->holder->flags & CLASS_MORTAL;
    default: return assumption->kind <= ASSUME_CALL_SITE_TARGET;
    }
}

static bool install(Compilation *compilation, CompiledMethod *compiled) {
    VECTOR(Assumption) assumptions = {.arena = &compilation->arena};
    VECTOR(Handle) roots = {.arena = &compilation->arena};
    VECTOR_FOR_EACH (assumption, &compilation->assumptions)
        if (is_kept(assumption)) VECTOR_PUSH(&assumptions, *assumption);
    VECTOR_FOR_EACH (node, &compilation->objects)
        if ((*node)->object->embedded) VECTOR_PUSH(&roots, (*node)->object->slot);
    VECTOR(LowPointer) inlined = {.arena = &compilation->arena};
    HashTable listed = {.arena = &compilation->arena};
    VECTOR_FOR_EACH (assumption, &compilation->assumptions) {
        if (assumption->kind != ASSUME_METHOD || hash_table_get(&listed, assumption->method)) continue;
        hash_table_put(&listed, assumption->method, assumption->method);
        VECTOR_PUSH(&inlined, to_low(assumption->method));
    }
    compiled->data.inlined = inlined.items;
    compiled->data.inlined_count = inlined.count;
    compiled->data.assumptions = assumptions.items;
    compiled->data.assumption_count = assumptions.count;
    compiled->data.roots = roots.items;
    compiled->data.root_count = roots.count;
    return install_code(compilation->thread, compiled) == INSTALLED;
}

static void offer_to_cache(Compilation *compilation, const CompiledMethod *compiled) {
    VECTOR(KnownObject) objects = {.arena = &compilation->arena};
    VECTOR_FOR_EACH (node, &compilation->objects) {
        const HeapConstant *object = (*node)->object;
        bool knows_length = object->is_public && class_is_array((*node)->type.class);
        VECTOR_PUSH(&objects, ((KnownObject){object->slot, knows_length ? object->length : -1, object->embedded}));
    }
    optimizer_observer.compiled(&(Derivation){
        .compiled = compiled,
        .answers = compilation->assumptions.items,
        .objects = objects.items,
        .answer_count = compilation->assumptions.count,
        .object_count = objects.count,
        .holds_private_value = compilation->met_private_value && !compilation->withholds_private_values,
        .is_provisional = compilation->met_private_value && compilation->withholds_private_values,
    });
}

typedef struct Generation {
    Compilation *compilation;
    Method *method;
    int32_t entry_bci;
    CompiledMethod *compiled;
    int64_t *clock;
} Generation;

static void run_phases(void *context) {
    const Generation *work = context;
    Compilation *compilation = work->compilation;
    graph_initialize(&compilation->graph, &compilation->arena, work->method, work->entry_bci);
    SAFE_REGION(compilation->thread);
    run_passes(compilation, work->clock);
    if (!compilation->refusal && !backend_generate(&compilation->graph, work->compiled))
        compilation->refusal = "too large";
    charge(BACK_END, work->clock);
}

static const char NO_MEMORY[] = "the system refused memory";

static void generate(Generation work) {
    if (memory_attempt(MEMORY_COMPILER, run_phases, &work)) return;
    work.compilation->refusal = NO_MEMORY;
    if (thread_is_safe(work.compilation->thread)) thread_leave_safe(work.compilation->thread);
}

static Outcome attempt(Thread *thread, Method *method, int32_t entry_bci, bool is_revisit, Lessons *lessons) {
    int64_t start = os_monotonic_nanoseconds(), cpu_at_start = os_thread_cpu_nanoseconds(), clock = cpu_at_start;
    Compilation compilation = {.thread = thread, .arena.category = MEMORY_COMPILER, .lessons = lessons};
    Arena *arena = &compilation.arena;
    compilation.assumptions.arena = compilation.objects.arena = compilation.known_classes.arena = arena;
    compilation.declared_types.arena = compilation.block_maps.arena = compilation.field_aliases.arena = arena;
    compilation.recalled.arena = compilation.boxes.arena = compilation.calls.arena = arena;
    // Code for a loop cannot be replaced while it runs, so it has everything folded from the start.
    bool is_for_cache = optimizer_observer.compiled && !is_revisit;
    compilation.withholds_private_values = is_for_cache && entry_bci == NORMAL_ENTRY;
    SCOPED_TEXT(trace);
    if (flags.PrintIR && method_matches(method, flags.PrintIR)) {
        compilation.trace = &trace;
        text_format(&trace, "=== %s at %d\n", method_external_name(method), entry_bci);
    }

    CompiledMethod compiled = {0};
    generate((Generation){&compilation, method, entry_bci, &compiled, &clock});
    if (!compilation.refusal && is_for_cache) offer_to_cache(&compilation, &compiled);
    bool installed = !compilation.refusal && install(&compilation, &compiled);
    if (installed && compilation.withholds_private_values && compilation.met_private_value)
        optimizer_revisit(thread, method);
    if (compilation.refusal) LOG(JIT, INFO, "Abandoned %s: %s", method_external_name(method), compilation.refusal);
    VECTOR_FOR_EACH (node, &compilation.objects)
        if (!installed || !(*node)->object->embedded) root_free((*node)->object->slot);
    arena_free(arena);

    charge(INSTALLATION, &clock);
    totals.compilations++;
    totals.bytecode_bytes += method->code_length + compilation.inlined_bytes;
    totals.code_bytes += compiled.size;
    int64_t elapsed = os_thread_cpu_nanoseconds() - cpu_at_start;
    statistics.compile_nanoseconds += elapsed;
    RECORD_AND_OBSERVE(compiled, thread, start,
                       &(FinishedCompilation){
                           method, installed && entry_bci == NORMAL_ENTRY ? method->profile->optimized : NULL,
                           .is_optimized = true, .is_for_loop = entry_bci != NORMAL_ENTRY, .has_succeeded = installed,
                           .code_size = compiled.size, .inlined_bytes = compilation.inlined_bytes});
    LOG(JIT, DEBUG, "%lu: %s at %d: %u bytes inlined, %u nodes, %u bytes of code, %.2f ms", totals.compilations,
        method_external_name(method), entry_bci, compilation.inlined_bytes, compilation.graph.node_count, compiled.size,
        (double)elapsed / NANOSECONDS_PER_MILLISECOND);
    return installed                                                 ? OUTCOME_INSTALLED
           : compilation.refusal && compilation.refusal != NO_MEMORY ? OUTCOME_REFUSED
                                                                     : OUTCOME_RETRY;
}

Outcome compile_method(Thread *thread, Method *method, int32_t entry_bci, bool is_revisit) {
    Lessons lessons = {.arena.category = MEMORY_COMPILER, .by_context.arena = &lessons.arena};
    Outcome outcome;
    while ((outcome = attempt(thread, method, entry_bci, is_revisit, &lessons)) == OUTCOME_REFUSED &&
           !lessons.forbids_inlining) {
        lessons.round++;
        lessons.forbids_inlining = !lessons.is_new;
        lessons.is_new = false;
        if (!lessons.forbids_inlining) continue;
        lessons.peeled_count = 0;
        hash_table_clear(&lessons.by_context);
    }
    arena_free(&lessons.arena);
    return outcome;
}
