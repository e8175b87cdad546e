// Blocks are emitted in bytecode order. The stack is flushed wherever a block can be entered other than by falling into
// it.
#include "baseline/compiler.h"

#include "base/fault_injection.h"
#include "base/flags.h"
#include "baseline/templates.h"
#include "model/method_body.h"

typedef VECTOR(LowerEntry) EntryVector;

// A debugger may have come to want this frame interpreted while the thread was away. See runtime/debuggee.h.
static void check_for_debugger(Generator *generator, unsigned next_bci) {
    if (!flags.Debuggable) return;
    Assembler *assembler = generator->assembler;
    const Method *method = generator->method;
    Label leave = {0}, stay = {0};
    stack_flush(generator);
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_8, AT_THREAD(debugging.is_traced), immediate(0));
    emit_jump_short(assembler, IF_NOT_EQUAL, &leave);
    emit_test_immediate(assembler, BITS_16, at_absolute(&method->flags, RELOCATION_METHOD), METHOD_WATCHED);
    emit_jump_short(assembler, IF_EQUAL, &stay);
    emit_label(assembler, &leave);
    emit_store_immediate(assembler, BITS_32, AT_FRAME(method), immediate_address(method, RELOCATION_METHOD));
    emit_store_immediate(assembler, BITS_32, AT_FRAME(bci), immediate((int32_t)next_bci));
    emit_store_immediate(assembler, BITS_32, AT_FRAME(top),
                         immediate(at_local(method->max_locals + generator->depth).displacement));
    if (!(method->access & ACC_SYNCHRONIZED)) emit_store_immediate(assembler, BITS_64, AT_FRAME(locked), immediate(0));
    emit_jump_stub(assembler, ALWAYS, stubs.interpreter_resume);
    emit_label(assembler, &stay);
}

// Whether the instruction that has just been emitted may pass a checkpoint, and then go on to the next.
static bool may_return_from_call(const Generator *generator, const SlowPath *earlier) {
    if (opcode_has(generator->opcode, OPCODE_STOPS)) return false;
    for (const SlowPath *path = generator->slow_paths; path != earlier; path = path->next)
        if (path->call == RUNTIME_RESOLVE || path->call == RUNTIME_LOCK) return true;
    return opcode_has(generator->opcode, OPCODE_INVOKES);
}

static void emit_method_entry(Generator *generator) {
    Assembler *assembler = generator->assembler;
    const Method *method = generator->method;
    emit_prologue(assembler, method->frame_size, method->frame_size);
    for (unsigned slot = 0; slot < method->argument_slots; slot++) {
        if (slot >= REGISTER_ARGUMENT_SLOTS) emit_move(assembler, BITS_64, RAX, at_thread_argument(slot));
        emit_store(assembler, BITS_64, at_local(slot), slot < REGISTER_ARGUMENT_SLOTS ? ARGUMENT_REGISTERS[slot] : RAX);
    }
    if (method->access & ACC_SYNCHRONIZED) emit_store_immediate(assembler, BITS_64, AT_FRAME(locked), immediate(0));
    count_toward_next_tier(generator, false);
    lock_method(generator);
    check_for_debugger(generator, 0);
}

static void emit_block(Generator *generator, const FlowBlock *block, bool fallen_into, EntryVector *entries) {
    const uint8_t *code = generator->method->code;
    generator->bci = block->start;
    if (!fallen_into || block->is_jump_target || block->is_handler || block->is_backward_target) {
        if (fallen_into) stack_flush(generator);
        stack_reset(generator, block->depth);
        emit_label(generator->assembler, &generator->block_labels[block - generator->flow->blocks]);
    }
    if (block->is_handler || block->is_backward_target)
        VECTOR_PUSH(entries, ((LowerEntry){generator->assembler->size, block->start}));
    if (block->is_backward_target) check_loop(generator);
    if (block->is_handler || block->is_backward_target) check_for_debugger(generator, block->start);
    for (unsigned bci = block->start; bci < block->end; bci += bytecode_length(code, bci)) {
        generator->bci = bci;
        const SlowPath *earlier = generator->slow_paths;
        emit_template(generator, bytecode_opcode(code, bci), code[bci] == OP_WIDE);
        if (flags.Debuggable && may_return_from_call(generator, earlier))
            check_for_debugger(generator, bci + bytecode_length(code, bci));
    }
}

static Code *place(const Generator *generator, const EntryVector *entries) {
    size_t site_bytes = generator->sites.count * sizeof(LowerSite), entry_bytes = entries->count * sizeof(LowerEntry);
    void *data;
    Code *code = assembler_place(generator->assembler, CODE_BASELINE, site_bytes + entry_bytes, &data);
    if (!code) return NULL;
    code->method = generator->method;
    code->frame_size = generator->method->frame_size;
    code->entry_bci = NORMAL_ENTRY;
    code->baseline.site_count = generator->sites.count;
    code->baseline.entry_count = entries->count;
    if (site_bytes) code->baseline.sites = memcpy(data, generator->sites.items, site_bytes);
    if (entry_bytes) code->baseline.entries = memcpy((uint8_t *)data + site_bytes, entries->items, entry_bytes);
    return code;
}

typedef struct Job {
    Method *method;
    Profile *profile;
    Arena arena;
    Assembler assembler;
    bool is_unsupported;
    Code *code;
} Job;

static void compile(void *context) {
    Job *job = context;
    Arena *arena = &job->arena;
    Method *method = job->method;
    MethodBody body = method_body(method);
    const Flow *flow = flow_build(arena, &body);
    job->is_unsupported = flow->has_subroutines;
    if (job->is_unsupported) return;
    EntryVector entries = {.arena = arena};
    Generator generator = {
        .assembler = &job->assembler,
        .arena = arena,
        .stack = ARENA_NEW_ARRAY(arena, StackEntry, method->max_stack + 1u),
        .method = method,
        .profile = job->profile,
        .flow = flow,
        .block_labels = ARENA_NEW_ARRAY(arena, Label, flow->block_count),
        .sites = {.arena = arena},
    };
    emit_method_entry(&generator);
    bool falls_through = true;
    for (const FlowBlock *block = flow->blocks; block < flow->blocks + flow->block_count; block++) {
        if (block->reachable) emit_block(&generator, block, falls_through, &entries);
        falls_through = block->reachable && !opcode_has(bytecode_opcode(method->code, block->last), OPCODE_STOPS);
    }
    emit_slow_paths(&generator);
    emit_breakpoint(&job->assembler); // keeps the last return address inside the code
    job->code = place(&generator, &entries);
}

Code *baseline_compile(Method *method, Profile *profile, bool *is_unsupported) {
    Job job = {.method = method, .profile = profile, .arena.category = MEMORY_COMPILER};
    memory_attempt(MEMORY_COMPILER, compile, &job);
    assembler_release(&job.assembler);
    arena_free(&job.arena);
    *is_unsupported = job.is_unsupported;
    return fault_asks_for_retry() ? baseline_compile(method, profile, is_unsupported) : job.code;
}
