// Where the interpreter and baseline code differ in leaving the frame, finding a link, counting and going on.
#include "baseline/generator.h"

#include "baseline/tiering.h"
#include "runtime/resolution.h"

static void record_site(Generator *generator, uint32_t offset, unsigned depth) {
    VECTOR_PUSH(&generator->sites, ((LowerSite){offset, (uint16_t)generator->bci, (uint16_t)depth}));
}

void before_call(Generator *generator) {
    if (compiling(generator)) return;
    Assembler *assembler = generator->assembler;
    emit_move(assembler, BITS_32, R10, AT_FRAME(method));
    emit_arithmetic(assembler, X64_SUB, BITS_64, BYTECODE_REGISTER, AT_MEMBER(R10, Method, code));
    emit_store(assembler, BITS_32, AT_FRAME(bci), BYTECODE_REGISTER);
    emit_arithmetic(assembler, X64_SUB, BITS_64, TOP_REGISTER, in_register(RSP));
    emit_store(assembler, BITS_32, AT_FRAME(top), TOP_REGISTER);
}

void interpreter_restore(Assembler *assembler) {
    emit_move(assembler, BITS_32, R10, AT_FRAME(method));
    emit_move(assembler, BITS_32, BYTECODE_REGISTER, AT_FRAME(bci));
    emit_move(assembler, BITS_32, TOP_REGISTER, AT_FRAME(top));
    emit_move(assembler, BITS_64, LINKS_REGISTER, AT_MEMBER(R10, Method, holder));
    emit_arithmetic(assembler, X64_ADD, BITS_64, BYTECODE_REGISTER, AT_MEMBER(R10, Method, code));
    emit_arithmetic(assembler, X64_ADD, BITS_64, TOP_REGISTER, in_register(RSP));
    emit_move(assembler, BITS_64, LINKS_REGISTER, AT_MEMBER(LINKS_REGISTER, Class, links));
}

void after_call(Generator *generator) {
    if (compiling(generator))
        record_site(generator, generator->assembler->size, generator->depth);
    else
        interpreter_restore(generator->assembler);
}

void call_runtime(Generator *generator, RuntimeCall call) {
    before_call(generator);
    emit_call_stub(generator->assembler, stubs.runtime[call]);
    after_call(generator);
}

// The operand stack is dead, so the frame says that it is empty.
void throw_from_runtime(Generator *generator, RuntimeCall call) {
    Assembler *assembler = generator->assembler;
    if (!compiling(generator)) {
        emit_move(assembler, BITS_32, R10, AT_FRAME(method));
        emit_zero_extend(assembler, R10, BITS_16, AT_MEMBER(R10, Method, max_locals));
        emit_address(assembler, BITS_64, TOP_REGISTER, at_indexed(RSP, R10, 3, offsetof(LowerFrame, slots)));
    }
    before_call(generator);
    emit_call_stub(assembler, stubs.runtime[call]);
    if (compiling(generator)) record_site(generator, assembler->size, 0);
}

void check_null_by_next_access(Generator *generator) {
    if (compiling(generator)) record_site(generator, generator->assembler->size + 1, 0);
}

SlowPath *slow_path(Generator *generator, RuntimeCall call, unsigned argument_count, const Source *arguments) {
    SlowPath *path = ARENA_NEW(generator->arena, SlowPath);
    path->next = generator->slow_paths;
    path->call = call;
    path->argument_count = argument_count;
    for (unsigned index = 0; index < argument_count; index++) path->arguments[index] = arguments[index];
    path->bci = generator->bci;
    path->depth = generator->depth;
    return generator->slow_paths = path;
}

void emit_slow_paths(Generator *generator) {
    Assembler *assembler = generator->assembler;
    for (SlowPath *path = generator->slow_paths; path; path = path->next) {
        generator->bci = path->bci;
        generator->depth = path->depth;
        emit_label(assembler, &path->entry);
        // The first argument may be in the second one's register.
        if (path->argument_count > 1) load_source(assembler, R10, path->arguments[1]);
        if (path->argument_count > 0) load_source(assembler, ARGUMENT_REGISTERS[0], path->arguments[0]);
        if (path->argument_count > 1) emit_move(assembler, BITS_64, ARGUMENT_REGISTERS[1], in_register(R10));
        if (!label_is_bound(&path->resume)) {
            throw_from_runtime(generator, path->call);
            continue;
        }
        call_runtime(generator, path->call);
        if (path->call != RUNTIME_TIER_UP) {
            emit_jump(assembler, ALWAYS, &path->resume);
            continue;
        }
        emit_test(assembler, BITS_64, in_register(RAX), RAX);
        emit_jump(assembler, IF_EQUAL, &path->resume);
        emit_jump_indirect(assembler, in_register(RAX));
    }
    generator->slow_paths = NULL;
}

void interpreter_dispatch(Generator *generator, unsigned advance) {
    Assembler *assembler = generator->assembler;
    emit_zero_extend(assembler, RAX, BITS_8, at(BYTECODE_REGISTER, (int32_t)advance));
    if (advance)
        emit_arithmetic_immediate(assembler, X64_ADD, BITS_64, in_register(BYTECODE_REGISTER),
                                  immediate((int32_t)advance));
    emit_jump_indirect(assembler, at_label(RAX, 3));
    refer_to_label(assembler, &generator->dispatch_table);
}

void finish_instruction(Generator *generator) {
    generator->finished = true;
    generator->reserved = 0;
    if (compiling(generator) || opcode_has(generator->opcode, OPCODE_STOPS)) return;
    stack_flush(generator);
    interpreter_dispatch(generator, opcode_info[generator->opcode].length * (generator->wide ? 2u : 1u));
}

void for_kind(Generator *generator, Kind known, Kind first, Kind last, KindTemplate *body, const void *context) {
    if (compiling(generator)) {
        body(generator, known, context);
        return;
    }
    Assembler *assembler = generator->assembler;
    Label table = {0}, cases[KIND_COUNT] = {0};
    stack_flush(generator);
    emit_move(assembler, BITS_32, RCX, at_label(RCX, 2));
    refer_to_label(assembler, &table);
    emit_jump_indirect(assembler, in_register(RCX));
    unsigned depth = generator->depth;
    for (Kind kind = first; kind <= last; kind++) {
        stack_reset(generator, depth);
        emit_label(assembler, &cases[kind]);
        body(generator, kind, context);
        finish_instruction(generator);
    }
    emit_label(assembler, &table);
    for (Kind kind = 0; kind <= last; kind++) emit_label_address(assembler, &cases[MAXIMUM(kind, first)]);
}

Link ready_link(const Generator *generator, unsigned uses) {
    Link link = compiling(generator) ? link_load(link_of_instruction(generator->method, generator->bci)) : (Link){0};
    return link.ready & uses ? link : (Link){0};
}

static Operand locate_link(Generator *generator) {
    if (compiling(generator))
        return at_absolute(link_of_instruction(generator->method, generator->bci), RELOCATION_METADATA);
    Assembler *assembler = generator->assembler;
    emit_zero_extend(assembler, RAX, generator->opcode == OP_LDC ? BITS_8 : BITS_16, at(BYTECODE_REGISTER, 1));
    if (generator->opcode != OP_LDC) emit_shift(assembler, X64_ROL, BITS_16, in_register(RAX), 8);
    return at_indexed(LINKS_REGISTER, RAX, 3, 0);
}

Link load_link(Generator *generator, unsigned uses) {
    Link link = ready_link(generator, uses);
    if (link.bits) return link;
    Assembler *assembler = generator->assembler;
    stack_flush(generator);
    if (!compiling(generator) && generator->opcode == OP_INVOKEDYNAMIC) {
        call_runtime(generator, RUNTIME_RESOLVE); // only the runtime can find an instruction's own link
    } else {
        SlowPath *resolve = slow_path(generator, RUNTIME_RESOLVE, 0, NULL);
        Operand stored = locate_link(generator);
        emit_test_immediate(assembler, BITS_32, operand_plus(stored, offsetof(Link, ready)), (int32_t)uses);
        emit_jump(assembler, IF_EQUAL, &resolve->entry);
        emit_move(assembler, BITS_64, RAX, stored);
        emit_label(assembler, &resolve->resume);
    }
    emit_move(assembler, BITS_32, RBX, in_register(RAX));
    return link;
}

void load_link_kind(Generator *generator) {
    _Static_assert(offsetof(Link, kind) == sizeof(Link) - 1, "the kind is the top byte");
    emit_move(generator->assembler, BITS_64, RCX, in_register(RAX));
    emit_shift(generator->assembler, X64_SHR, BITS_64, in_register(RCX), 8 * offsetof(Link, kind));
}

void count_type(Generator *generator, unsigned slots_from_top) {
    if (!generator->profile) return;
    peek_into(generator, slots_from_top, RAX);
    emit_move_immediate(generator->assembler, RBX,
                        immediate_address(profile_types(generator->profile, generator->bci), RELOCATION_METADATA));
    emit_call_stub(generator->assembler, machine_stubs.profile_type);
}

void count_event(Generator *generator, const uint32_t *counter) {
    if (generator->profile)
        emit_arithmetic_immediate(generator->assembler, X64_ADD, BITS_32, at_absolute(counter, RELOCATION_METADATA),
                                  immediate(1));
}

void count_toward_next_tier(Generator *generator, bool in_loop) {
    if (compiling(generator) ? !generator->profile : !tiering_policy.compiles) return;
    Assembler *assembler = generator->assembler;
    SlowPath *decide = SLOW_PATH(generator, RUNTIME_TIER_UP, from_immediate(immediate(in_loop)));
    if (compiling(generator)) {
        const int32_t *countdown = in_loop ? &generator->profile->loop_countdown : &generator->profile->call_countdown;
        emit_arithmetic_immediate(assembler, X64_SUB, BITS_32, at_absolute(countdown, RELOCATION_METADATA),
                                  immediate(1));
        emit_jump(assembler, IF_NEGATIVE, &decide->entry);
    } else {
        Operand warmth = AT_MEMBER(RBX, Method, warmth);
        emit_move(assembler, BITS_32, RBX, AT_FRAME(method));
        emit_move(assembler, BITS_32, RAX, warmth);
        emit_arithmetic_immediate(assembler, X64_ADD, BITS_32, in_register(RAX), immediate(1));
        emit_store(assembler, BITS_32, warmth, RAX);
        emit_arithmetic_immediate(assembler, X64_CMP, BITS_32, in_register(RAX),
                                  immediate(tiering_policy.deciding_warmth));
        emit_jump(assembler, IF_GREATER_EQUAL, &decide->entry);
    }
    emit_label(assembler, &decide->resume);
}

void check_loop(Generator *generator) {
    SlowPath *poll = slow_path(generator, RUNTIME_POLL, 0, NULL);
    emit_poll(generator->assembler, &poll->entry);
    emit_label(generator->assembler, &poll->resume);
    count_toward_next_tier(generator, true);
}
