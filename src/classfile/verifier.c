// The verifier's walk over each method: the static constraints (JVMS 4.9.1), and then one pass in the order of the
// code.
#include "classfile/verifier_state.h"

#include <stdarg.h>
#include <stdio.h>

void verifier_fail(Verifier *verifier, Verdict verdict, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(verifier->rejection->message, sizeof verifier->rejection->message, format, arguments);
    va_end(arguments);
    verifier->rejection->bci = verifier->bci;
    verifier->verdict = verdict;
    _longjmp(verifier->failure, 1);
}

// Like bytecode_length, for any bytes. 0 if they are no instruction.
static int64_t checked_length(const MethodBody *body, unsigned bci) {
    const uint8_t *code = body->code;
    if (opcode_info[code[bci]].length) return opcode_info[code[bci]].length;
    if (code[bci] == OP_WIDE) {
        Opcode opcode = bci + 1 < body->code_length ? code[bci + 1] : OP_NOP;
        bool has_local = opcode_has(opcode, OPCODE_LOADS | OPCODE_STORES) && opcode_info[opcode].length == 2;
        return has_local || opcode == OP_IINC || opcode == OP_RET ? bytecode_length(code, bci) : 0;
    }
    if (!opcode_has(code[bci], OPCODE_SWITCHES)) return 0;
    bool is_table = code[bci] == OP_TABLESWITCH;
    size_t cases = align_up(bci + 1, 4) + (is_table ? 12 : 8);
    if (cases > body->code_length) return 0;
    int64_t count = (int32_t)read_u4(code + cases - 4);
    if (is_table) count += 1 - (int64_t)(int32_t)read_u4(code + cases - 8);
    return count < is_table ? 0 : (int64_t)(cases - bci) + count * (is_table ? 4 : 8);
}

static void mark_instructions(Verifier *verifier) {
    const MethodBody *body = &verifier->body;
    verifier->marks = ARENA_NEW_ARRAY(&verifier->arena, uint32_t, body->code_length + 1);
    for (unsigned bci = 0; bci < body->code_length;) {
        int64_t length = checked_length(body, bci);
        verifier->bci = bci;
        VERIFY(length && length <= body->code_length - bci, "Bad instruction");
        verifier->marks[bci] = MARK_INSTRUCTION;
        bci += (unsigned)length;
    }
    verifier->marks[body->code_length] = MARK_INSTRUCTION; // a range may end there
    verifier->bci = 0;
}

static void check_exception_table(Verifier *verifier) {
    for (unsigned i = 0; i < verifier->body.handler_count; i++) {
        ExceptionHandler row = body_handler(&verifier->body, i);
        VERIFY_AS(VERDICT_FORMAT_ERROR, verifier->marks[row.start], "Illegal exception table start_pc %u", row.start);
        VERIFY_AS(VERDICT_FORMAT_ERROR, verifier->marks[row.end], "Illegal exception table end_pc %u", row.end);
        VERIFY_AS(VERDICT_FORMAT_ERROR, verifier->marks[row.handler], "Illegal exception table handler_pc %u",
                  row.handler);
        VERIFY(!row.catch_type ||
                   is_assignable(verifier, class_type(verifier, row.catch_type), TYPE_NAMED("java/lang/Throwable")),
               "Catch type is not a subclass of Throwable in exception handler %u", row.handler);
    }
}

static void check_local_variable_table(Verifier *verifier) {
    Attribute table = attribute_find(verifier->file, body_attributes(&verifier->body), ATTRIBUTE_LOCAL_VARIABLE_TABLE);
    for (uint32_t offset = 2; offset < table.length; offset += 10) {
        unsigned start = read_u2(table.data + offset), length = read_u2(table.data + offset + 2);
        VERIFY_AS(VERDICT_FORMAT_ERROR, verifier->marks[start], "Illegal local variable table start_pc %u", start);
        VERIFY_AS(VERDICT_FORMAT_ERROR, verifier->marks[start + length], "Illegal local variable table length %u",
                  length);
    }
}

static void make_first_frame(Verifier *verifier) {
    const MethodBody *body = &verifier->body;
    Type *locals = ARENA_NEW_ARRAY(&verifier->arena, Type, (size_t)body->max_locals + body->max_stack);
    TypeFrame *frame = &verifier->frame;
    *frame = (TypeFrame){.locals = locals, .stack = locals + body->max_locals};
    if (!(body->access & ACC_STATIC)) {
        frame->this_uninitialized =
            verifier->file->super_class && utf8_same(constant_utf8(verifier->file, body->name), UTF8("<init>"));
        locals[frame->local_count++] = frame->this_uninitialized ? TYPE_UNINITIALIZED_THIS : verifier->this_type;
    }
    frame->local_count += parameter_types(constant_utf8(verifier->file, body->descriptor).bytes,
                                          locals + frame->local_count, &verifier->result);
}

static void adopt_frame(Verifier *verifier, const TypeFrame *recorded) {
    TypeFrame *frame = &verifier->frame;
    unsigned same = recorded->locals == verifier->adopted ? verifier->adopted_count : 0;
    bool changes =
        recorded->local_count != frame->local_count || recorded->this_uninitialized != frame->this_uninitialized;
    for (unsigned i = same; i < recorded->local_count; i++) {
        changes |= frame->locals[i] != recorded->locals[i];
        frame->locals[i] = recorded->locals[i];
    }
    for (unsigned i = recorded->local_count; i < frame->local_count; i++) frame->locals[i] = TYPE_TOP;
    for (unsigned i = 0; i < recorded->depth; i++) frame->stack[i] = recorded->stack[i];
    *frame =
        (TypeFrame){frame->locals, frame->stack, recorded->local_count, recorded->depth, recorded->this_uninitialized};
    if (changes) note_changed_locals(verifier, 0);
    verifier->adopted = recorded->locals;
    verifier->adopted_count = recorded->local_count;
}

static void check_code(Verifier *verifier) {
    const MethodBody *body = &verifier->body;
    bool falls_through = true;
    verifier->handlers = handler_index_make(&verifier->arena, body);
    note_changed_locals(verifier, 0);
    for (unsigned bci = 0; bci < body->code_length; bci += bytecode_length(body->code, bci)) {
        verifier->bci = bci;
        if (verifier->marks[bci] >= MARK_FIRST_FRAME) {
            const TypeFrame *recorded = &verifier->recorded[verifier->marks[bci] - MARK_FIRST_FRAME];
            VERIFY(!falls_through || frame_is_assignable(verifier, &verifier->frame, recorded),
                   "Instruction type does not match stack map");
            adopt_frame(verifier, recorded);
        } else {
            VERIFY(falls_through, "Expecting a stack map frame");
        }
        // Handlers see the locals before a store. For other instructions, their own faults are reported first.
        Opcode opcode = bytecode_opcode(body->code, bci);
        bool stores = opcode_has(opcode, OPCODE_STORES);
        if (stores && bci >= verifier->handlers_due) check_handlers(verifier, false);
        check_instruction(verifier);
        if (!stores && bci >= verifier->handlers_due) check_handlers(verifier, false);
        falls_through = !opcode_has(opcode, OPCODE_STOPS);
    }
    VERIFY(!falls_through, "Control flow falls through code end");
}

static void verify_methods(Verifier *verifier) {
    arena_allocate(&verifier->arena, 1); // its first chunk then serves every method
    ArenaMark empty = arena_mark(&verifier->arena);
    for (unsigned i = 0; i < verifier->file->method_count; i++) {
        verifier->rejection->method_index = i;
        verifier->body = class_file_body(verifier->file, i);
        if (!verifier->body.code) continue;
        make_first_frame(verifier);
        mark_instructions(verifier);
        check_exception_table(verifier);
        check_local_variable_table(verifier);
        read_stack_map_table(verifier);
        check_code(verifier);
        arena_release(&verifier->arena, empty);
    }
}

// Apart from its caller, so that the jump loses nothing that was in a register.
static __attribute__((noinline)) void try_verify_methods(Verifier *verifier) {
    if (!_setjmp(verifier->failure)) verify_methods(verifier);
}

Verdict verify_class_file(const ClassFile *file, VerifierHost *host, Rejection *rejection) {
    Verifier verifier = {.file = file,
                         .host = host,
                         .this_type = type_named(host->class_name),
                         .arena = {.category = MEMORY_CLASS_FILES},
                         .rejection = rejection};
    try_verify_methods(&verifier);
    arena_free(&verifier.arena);
    return verifier.verdict;
}
