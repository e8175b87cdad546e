// The message of a NullPointerException that an instruction threw (JEP 358): what failed, and which expression was
// null.
//
// The expression is rebuilt from the bytecode, by following each operand back to the instruction that pushed it. Only
// the paths that lead forward to the failure count, as in HotSpot, so a later store in a loop does not hide a
// parameter.
#include "base/arena.h"
#include "base/flags.h"
#include "base/symbol.h"
#include "classfile/descriptor.h"
#include "classfile/flow.h"
#include "jdk/jni_support.h"
#include "model/method_body.h"
#include "model/names.h"
#include "runtime/backtrace.h"
#include "runtime/strings.h"

enum { UNKNOWN_SOURCE = UINT16_MAX, TRACKED_LOCALS = 64, MAXIMUM_DETAIL = 5 };

typedef struct Sources {
    uint64_t written_locals;
    unsigned depth;
    uint16_t pushed_by[]; // a bci for each slot of the operand stack
} Sources;

typedef struct Analysis {
    Arena arena;
    const Method *method;
    const Flow *flow;
    Sources **at_block; // null until a path reaches the block
    Text message;
} Analysis;

static Sources *sources_new(Analysis *analysis) {
    return arena_allocate(&analysis->arena, sizeof(Sources) + sizeof(uint16_t) * analysis->flow->body.max_stack);
}

static Sources *sources_copy(Analysis *analysis, const Sources *sources) {
    return memcpy(sources_new(analysis), sources, sizeof(Sources) + sizeof(uint16_t) * sources->depth);
}

static void step(const MethodBody *body, Sources *sources, unsigned bci) {
    Opcode opcode = bytecode_opcode(body->code, bci);
    if (opcode == OP_CHECKCAST) return;
    StackEffect effect = stack_effect(body, bci);
    if (opcode_has(opcode, OPCODE_STORES)) {
        unsigned first = bytecode_local(body->code, bci);
        for (unsigned local = first; local < first + effect.pops && local < TRACKED_LOCALS; local++)
            sources->written_locals |= UINT64_C(1) << local;
    }
    uint16_t *operands = sources->pushed_by + sources->depth - effect.pops, shuffled[4];
    bool shuffles = opcode_has(opcode, OPCODE_SHUFFLES);
    if (shuffles) memcpy(shuffled, operands, effect.pops * sizeof *operands);
    for (unsigned slot = 0; slot < effect.pushes; slot++)
        operands[slot] = shuffles ? shuffled[opcode_info[opcode].pushed[slot] - '0'] : (uint16_t)bci;
    sources->depth += (unsigned)(effect.pushes - effect.pops);
}

// Before the instruction at `bci`, or after the block if that is its end.
static Sources *sources_in(Analysis *analysis, const FlowBlock *block, unsigned bci) {
    const MethodBody *body = &analysis->flow->body;
    Sources *sources = sources_copy(analysis, analysis->at_block[block - analysis->flow->blocks]);
    for (unsigned at = block->start; at < bci; at += bytecode_length(body->code, at)) step(body, sources, at);
    return sources;
}

static Sources *sources_at(Analysis *analysis, unsigned bci) {
    return sources_in(analysis, flow_block_at(analysis->flow, bci), bci);
}

static void merge_into(Analysis *analysis, unsigned block, const Sources *incoming) {
    Sources *sources = analysis->at_block[block];
    if (!sources) {
        analysis->at_block[block] = sources_copy(analysis, incoming);
        return;
    }
    sources->written_locals |= incoming->written_locals;
    for (unsigned slot = 0; slot < MINIMUM(sources->depth, incoming->depth); slot++)
        if (sources->pushed_by[slot] != incoming->pushed_by[slot]) sources->pushed_by[slot] = UNKNOWN_SOURCE;
}

// Sweeps the blocks in the order of the code until it comes to `target`, which is reachable, by some path.
static void analyze(Analysis *analysis, const FlowBlock *target) {
    const Flow *flow = analysis->flow;
    analysis->at_block = ARENA_NEW_ARRAY(&analysis->arena, Sources *, flow->block_count);
    for (unsigned index = 0; index < flow->block_count; index++) {
        if (index && !(flow->blocks[index].reachable && flow->blocks[index].is_handler)) continue;
        Sources *sources = analysis->at_block[index] = sources_new(analysis);
        if (index) sources->pushed_by[sources->depth++] = UNKNOWN_SOURCE;
    }
    for (unsigned index = 0;; index = (index + 1) % flow->block_count) {
        const FlowBlock *block = &flow->blocks[index];
        if (!analysis->at_block[index]) continue;
        if (block == target) return;
        const Sources *after = sources_in(analysis, block, block->end);
        for (unsigned edge = 0; edge < block->successor_count; edge++)
            merge_into(analysis, block->successors[edge], after);
    }
}

// Object and String go without their package; so does any parameter type whose name merely starts like one of them.
static void append_shortened(Text *text, const char *name, bool by_prefix) {
    static const char *const common[] = {"java.lang.Object", "java.lang.String"};
    for (size_t index = 0; index < COUNT_OF(common); index++)
        if (strncmp(name, common[index], strlen(common[index]) + !by_prefix) == 0) name += strlen("java.lang.");
    text_append(text, name);
}

static void append_member(Analysis *analysis, unsigned bci, bool with_class) {
    const MethodBody *body = &analysis->flow->body;
    unsigned index = bytecode_constant(body->code, bci);
    Text *text = &analysis->message;
    if (with_class) {
        Utf8 class_name = constant_text(body->file, constant_first(body->file, index));
        SCOPED_SYMBOL_OWNER(owner);
        append_shortened(text, external_name(symbol_intern_for(&owner, class_name.bytes, class_name.length)), false);
        text_append_char(text, '.');
    }
    text_format(text, "%.*s", UTF8_ARGUMENTS(constant_name(body->file, index)));
    if (constant_tag(body->file, index) == CONSTANT_FIELD) return;

    text_append_char(text, '(');
    const char *separator = "";
    DescriptorType type;
    for (const char *cursor = constant_descriptor(body->file, index).bytes;
         descriptor_next_parameter(&cursor, &type);) {
        text_append(text, separator);
        append_shortened(text, descriptor_type_name(type.text.bytes), true);
        separator = ", ";
    }
    text_append_char(text, ')');
}

static void append_local(Analysis *analysis, unsigned bci, uint64_t written_locals) {
    const Method *method = analysis->method;
    Text *text = &analysis->message;
    unsigned local = bytecode_local(method->code, bci);
    Utf8 name = body_local_name(&analysis->flow->body, local, bci);
    unsigned slot = !(method->access & ACC_STATIC);
    if (name.bytes) {
        text_append_bytes(text, name.bytes, name.length);
    } else if (local >= MINIMUM(method->argument_slots, TRACKED_LOCALS) || written_locals >> local & 1) {
        text_format(text, "<local%u>", local);
    } else if (local < slot) {
        text_append(text, "this");
    } else {
        unsigned position = 0;
        DescriptorType type;
        for (const char *cursor = method->descriptor->text; slot <= local && descriptor_next_parameter(&cursor, &type);
             position++)
            slot += kind_slots(type.kind);
        text_format(text, "<parameter%u>", position);
    }
}

static bool is_call(Opcode opcode) { return opcode_has(opcode, OPCODE_INVOKES) && opcode != OP_INVOKEDYNAMIC; }

static unsigned source_of(const Sources *sources, unsigned from_top) {
    return sources->pushed_by[sources->depth - 1 - from_top];
}

// Describes an operand of the instruction at `user`. False, with nothing written, if it has no short description.
static bool append_operand(Analysis *analysis, unsigned user, unsigned from_top, int detail) {
    const Sources *sources = sources_at(analysis, user);
    unsigned bci = source_of(sources, from_top);
    if (detail <= 0 || bci == UNKNOWN_SOURCE) return false;
    const uint8_t *code = analysis->method->code;
    Text *text = &analysis->message;
    Opcode opcode = bytecode_opcode(code, bci);
    switch (opcode) {
    case OP_ACONST_NULL: text_append(text, "null"); return true;
    case OP_ICONST_M1 ... OP_ICONST_5: text_format(text, "%d", (int)opcode - OP_ICONST_0); return true;
    case OP_BIPUSH: text_format(text, "%d", (int8_t)code[bci + 1]); return true;
    case OP_SIPUSH: text_format(text, "%d", (int16_t)read_u2(code + bci + 1)); return true;
    case OP_IALOAD:
    case OP_AALOAD:
        if (!append_operand(analysis, bci, 1, detail - 1)) text_append(text, "...");
        text_append_char(text, '[');
        if (!append_operand(analysis, bci, 0, detail)) text_append(text, "...");
        text_append_char(text, ']');
        return true;
    case OP_GETFIELD:
        if (append_operand(analysis, bci, 0, detail - 1)) text_append_char(text, '.');
        append_member(analysis, bci, false);
        return true;
    default:
        if (opcode_has(opcode, OPCODE_LOADS))
            append_local(analysis, bci, sources->written_locals);
        else if (opcode == OP_GETSTATIC || is_call(opcode))
            append_member(analysis, bci, true);
        else
            return false;
        return true;
    }
}

// False if the instruction cannot fail on null, which means that the program made the exception itself.
static bool append_action(Analysis *analysis, unsigned bci) {
    // In the order of the array instructions.
    static const char *const elements[] = {"int", "long", "float", "double", "object", "byte/boolean", "char", "short"};
    const MethodBody *body = &analysis->flow->body;
    Text *text = &analysis->message;
    Opcode opcode = body->code[bci];
    switch (opcode) {
    case OP_IALOAD ... OP_SALOAD:
        text_format(text, "Cannot load from %s array", elements[opcode - OP_IALOAD]);
        return true;
    case OP_IASTORE ... OP_SASTORE:
        text_format(text, "Cannot store to %s array", elements[opcode - OP_IASTORE]);
        return true;
    case OP_ARRAYLENGTH: text_append(text, "Cannot read the array length"); return true;
    case OP_ATHROW: text_append(text, "Cannot throw exception"); return true;
    case OP_MONITORENTER: text_append(text, "Cannot enter synchronized block"); return true;
    case OP_MONITOREXIT: text_append(text, "Cannot exit synchronized block"); return true;
    case OP_GETFIELD: text_append(text, "Cannot read field \""); break;
    case OP_PUTFIELD: text_append(text, "Cannot assign field \""); break;
    case OP_INVOKEVIRTUAL:
    case OP_INVOKESPECIAL:
    case OP_INVOKEINTERFACE:
        if (utf8_same(constant_name(body->file, bytecode_constant(body->code, bci)), UTF8("<init>"))) return false;
        text_append(text, "Cannot invoke \"");
        break;
    default: return false;
    }
    append_member(analysis, bci, is_call(opcode));
    text_append_char(text, '"');
    return true;
}

// Whatever the instruction, the null is the deepest of its operands.
static void append_cause(Analysis *analysis, unsigned bci) {
    Text *text = &analysis->message;
    analyze(analysis, flow_block_at(analysis->flow, bci));
    unsigned from_top = stack_effect(&analysis->flow->body, bci).pops - 1u;
    unsigned source = source_of(sources_at(analysis, bci), from_top);
    if (source == UNKNOWN_SOURCE) return;
    size_t action_length = text->length;
    text_append(text, is_call(analysis->method->code[source]) ? " because the return value of \"" : " because \"");
    if (append_operand(analysis, bci, from_top, MAXIMUM_DETAIL))
        text_append(text, "\" is null");
    else
        text_truncate(text, action_length);
}

JNIEXPORT jstring JNICALL JVM_GetExtendedNPEMessage(JNIEnv *env, jthrowable exception) {
    JNI_ENTER(env);
    Method *method;
    unsigned bci;
    if (!flags.ShowCodeDetailsInExceptionMessages || !backtrace_origin(jni_object(exception), &method, &bci) ||
        method->flags & METHOD_BUILTIN)
        return NULL;
    MethodBody body = method_body(method);
    Analysis analysis = {.arena = {.category = MEMORY_RUNTIME}, .method = method};
    analysis.flow = flow_build(&analysis.arena, &body);
    Object *message = NULL;
    if (append_action(&analysis, bci)) {
        append_cause(&analysis, bci);
        message = string_from_c(thread, text_string(&analysis.message));
    }
    text_free(&analysis.message);
    arena_free(&analysis.arena);
    return jni_local(thread, message);
}
