// Branches. The interpreter polls and counts after a backward one; baseline code does so at its target.
#include "baseline/templates.h"
#include "classfile/type_flow.h"

static Label *label_at(const Generator *generator, unsigned bci) {
    return &generator->block_labels[generator->flow->block_of[bci]];
}

// By the signed distance in EAX.
static void interpreter_jump(Generator *generator) {
    Assembler *assembler = generator->assembler;
    emit_sign_extend(assembler, BITS_64, RAX, BITS_32, in_register(RAX));
    emit_arithmetic(assembler, X64_ADD, BITS_64, BYTECODE_REGISTER, in_register(RAX));
    emit_test(assembler, BITS_32, in_register(RAX), RAX);
    emit_jump(assembler, IF_LESS_EQUAL, &generator->backward_branch);
    interpreter_dispatch(generator, 0);
}

void template_goto(Generator *generator) {
    stack_flush(generator);
    if (compiling(generator)) {
        emit_jump(generator->assembler, ALWAYS,
                  label_at(generator, branch_target(generator->method->code, generator->bci)));
        return;
    }
    load_operand(generator, RAX, 1, generator->opcode >= OP_GOTO_W ? BITS_32 : BITS_16, true);
    interpreter_jump(generator);
}

void template_if(Generator *generator, Condition condition) {
    Assembler *assembler = generator->assembler;
    Kind kind = popped_kind(generator);
    Source right =
        opcode_info[generator->opcode].pops == 2 ? pop_source(generator, kind) : from_immediate(immediate(0));
    apply_source(assembler, X64_CMP, kind_width(kind), pop_register(generator, kind), right);
    stack_flush(generator);
    if (compiling(generator) && !generator->profile) {
        emit_jump(assembler, condition, label_at(generator, branch_target(generator->method->code, generator->bci)));
        return;
    }
    const BranchProfile *counts = profile_branch(generator->profile, generator->bci);
    Label not_taken = {0};
    emit_jump_short(assembler, condition_negated(condition), &not_taken);
    if (counts) count_event(generator, &counts->taken);
    template_goto(generator);
    emit_label(assembler, &not_taken);
    if (counts) count_event(generator, &counts->not_taken);
}

// Methods with subroutines are only ever interpreted.
void template_jump_to_subroutine(Generator *generator) {
    Assembler *assembler = generator->assembler;
    emit_move(assembler, BITS_32, RCX, AT_FRAME(method));
    emit_move_constant(assembler, RAX, (int64_t)(RETURN_ADDRESS_TAG + opcode_info[generator->opcode].length));
    emit_arithmetic(assembler, X64_ADD, BITS_64, RAX, in_register(BYTECODE_REGISTER));
    emit_arithmetic(assembler, X64_SUB, BITS_64, RAX, AT_MEMBER(RCX, Method, code));
    push_register(generator, KIND_RETURN_ADDRESS, RAX);
    template_goto(generator);
}

void template_return_from_subroutine(Generator *generator) {
    Assembler *assembler = generator->assembler;
    emit_move(assembler, BITS_32, BYTECODE_REGISTER, instruction_local(generator));
    emit_move(assembler, BITS_32, RCX, AT_FRAME(method));
    emit_arithmetic(assembler, X64_ADD, BITS_64, BYTECODE_REGISTER, AT_MEMBER(RCX, Method, code));
    emit_jump(assembler, ALWAYS, &generator->backward_branch);
}

static int32_t switch_distance(int32_t key, const uint8_t *instruction, const Method *method) {
    Switch table = switch_at(method->code, (unsigned)(instruction - method->code));
    unsigned low = table.is_table ? MINIMUM((uint32_t)key - (uint32_t)table.low, table.count) : 0;
    for (unsigned high = table.is_table ? low : table.count; low < high;) {
        unsigned middle = (low + high) / 2;
        if (switch_key(&table, middle) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return (int32_t)((low < table.count && switch_key(&table, low) == key ? switch_target(&table, low)
                                                                          : table.default_target) -
                     table.bci);
}

// Finds the key in EAX among the cases from `low` up to `high`.
static void search_cases(Generator *generator, const Switch *table, const uint32_t *counts, unsigned low, unsigned high,
                         Label *missing) {
    enum { LINEAR_CASES = 4 };
    Assembler *assembler = generator->assembler;
    while (low < high) {
        unsigned probe = high - low <= LINEAR_CASES ? low : (low + high) / 2;
        Label other = {0}, above = {0};
        emit_arithmetic_immediate(assembler, X64_CMP, BITS_32, in_register(RAX), immediate(switch_key(table, probe)));
        emit_jump_short(assembler, IF_NOT_EQUAL, &other);
        if (counts) count_event(generator, &counts[1 + probe]);
        emit_jump(assembler, ALWAYS, label_at(generator, switch_target(table, probe)));
        emit_label(assembler, &other);
        if (probe > low) {
            emit_jump(assembler, IF_GREATER, &above);
            search_cases(generator, table, counts, low, probe, missing);
            emit_label(assembler, &above);
        }
        low = probe + 1;
    }
    emit_jump(assembler, ALWAYS, missing);
}

static void index_cases(Generator *generator, const Switch *table, const uint32_t *counts, Label *missing) {
    Assembler *assembler = generator->assembler;
    Label targets = {0};
    emit_arithmetic_immediate(assembler, X64_SUB, BITS_32, in_register(RAX), immediate(table->low));
    emit_arithmetic_immediate(assembler, X64_CMP, BITS_32, in_register(RAX), immediate((int32_t)table->count));
    emit_jump(assembler, IF_ABOVE_EQUAL, missing);
    if (counts) {
        Operand count = at_absolute(&counts[1], RELOCATION_METADATA);
        count.index = RAX;
        count.scale = 2;
        emit_arithmetic_immediate(assembler, X64_ADD, BITS_32, count, immediate(1));
    }
    emit_move(assembler, BITS_32, RAX, at_label(RAX, 2));
    refer_to_label(assembler, &targets);
    emit_jump_indirect(assembler, in_register(RAX));
    emit_label(assembler, &targets);
    for (unsigned position = 0; position < table->count; position++)
        emit_label_address(assembler, label_at(generator, switch_target(table, position)));
}

void template_switch(Generator *generator) {
    Assembler *assembler = generator->assembler;
    pop_into(generator, KIND_INT, RAX);
    stack_flush(generator);
    if (!compiling(generator)) {
        emit_move(assembler, BITS_32, RDI, in_register(RAX));
        emit_move(assembler, BITS_64, RSI, in_register(BYTECODE_REGISTER));
        emit_move(assembler, BITS_32, RDX, AT_FRAME(method));
        emit_call_leaf(assembler, switch_distance);
        interpreter_jump(generator);
        return;
    }
    Switch table = switch_at(generator->method->code, generator->bci);
    const uint32_t *counts = profile_switch(generator->profile, generator->bci);
    Label missing = {0};
    if (table.is_table)
        index_cases(generator, &table, counts, &missing);
    else
        search_cases(generator, &table, counts, 0, table.count, &missing);
    emit_label(assembler, &missing);
    count_event(generator, counts);
    emit_jump(assembler, ALWAYS, label_at(generator, table.default_target));
}

void template_throw(Generator *generator) {
    pop_into(generator, KIND_REFERENCE, ARGUMENT_REGISTERS[0]);
    throw_from_runtime(generator, RUNTIME_THROW);
}
