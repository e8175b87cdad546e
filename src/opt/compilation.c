// One compilation from start to end: its attempts, and the installation of its code.
#include "opt/compilation.h"

#include "base/fault_injection.h"
#include "base/flags.h"
#include "base/log.h"
#include "base/statistics.h"
#include "heap/root_set.h"
#include "model/names.h"
#include "opt/optimizer.h"
#include "opt/pipeline.h"
#include "os/clock.h"
#include "runtime/recording.h"
#include "runtime/safepoint.h"

// Only the compiler's thread writes these.
static struct {
    uint64_t compilations;
    uint64_t bytecode_bytes;
    uint64_t code_bytes;
} totals;

void print_pass_times(void) {
    pipeline_print_times();
    log_print("%lu compilations of %lu bytes of bytecode gave %lu bytes of code\n", totals.compilations,
              totals.bytecode_bytes, totals.code_bytes);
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
    pipeline_run(compilation, work->compiled, work->clock);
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
    compilation.breakable.arena = compilation.objects_by_address.arena = compilation.mirrors.arena = arena;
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
    size_t memory = arena_size(arena);
    arena_free(arena);
    arena_free(&compilation.graph.scratch);

    pipeline_charge_installation(&clock);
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
    LOG(JIT, DEBUG, "%lu: %s at %d: %u bytes inlined, %u nodes, %u bytes of code, %zu KB used, %.2f ms",
        totals.compilations, method_external_name(method), entry_bci, compilation.inlined_bytes,
        compilation.graph.node_count, compiled.size, memory / KILOBYTE, (double)elapsed / NANOSECONDS_PER_MILLISECOND);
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
    return fault_asks_for_retry() ? compile_method(thread, method, entry_bci, is_revisit) : outcome;
}
