// Looks ahead to a branch, to learn whether the frame at hand decides it. The instructions on the way are parsed in a
// block that is thrown away. The answer only guides duplication, so a wrong one costs no more than time.
#include "opt/parser.h"

enum { MOST_FORESEEN_INSTRUCTIONS = 8 };

static bool is_cheap(Opcode opcode) {
    return (opcode >= OP_ACONST_NULL && opcode <= OP_SIPUSH) || opcode_has(opcode, OPCODE_LOADS | OPCODE_STORES) ||
           opcode == OP_DUP || opcode == OP_IAND || opcode == OP_LCMP || opcode == OP_GETFIELD ||
           opcode == OP_GETSTATIC || opcode == OP_ARRAYLENGTH || opcode == OP_INSTANCEOF;
}

bool leads_straight_to_branch(const Parser *parser, unsigned bci) {
    unsigned last = parser->region->block->last;
    Opcode opcode = parser->code[last];
    bool chooses = opcode_has(opcode, OPCODE_SWITCHES) ||
                   (opcode_has(opcode, OPCODE_BRANCHES) && !opcode_has(opcode, OPCODE_STOPS));
    if (!chooses) return false;
    for (unsigned count = 0; bci < last; bci += bytecode_length(parser->code, bci))
        if (++count > MOST_FORESEEN_INSTRUCTIONS || !is_cheap(bytecode_opcode(parser->code, bci))) return false;
    return bci == last;
}

static bool foresee_instance_test(Parser *parser) {
    Type type = type_here(parser->emitter, pop(parser));
    Resolution resolution = vm_resolution(parser->compilation, parser->method, parser->bci, LINK_CLASS);
    Verdict verdict = type.always_null   ? NEVER
                      : resolution.ready ? type_is_instance(type, resolution.target)
                                         : SOMETIMES;
    push(parser, constant_int(parser->graph, verdict == ALWAYS));
    return verdict == NEVER || (verdict == ALWAYS && type.non_null);
}

static Verdict foresee(Parser *parser, unsigned bci) {
    for (; bci < parser->region->block->last; bci += bytecode_length(parser->code, bci)) {
        move_to(parser, bci);
        unsigned top = parser->top;
        Opcode opcode = parser->code[bci];
        if (opcode == OP_INSTANCEOF) {
            if (!foresee_instance_test(parser)) return SOMETIMES;
        } else if (opcode == OP_GETFIELD || opcode == OP_GETSTATIC) {
            Resolution link = vm_resolution(parser->compilation, parser->method, bci,
                                            opcode == OP_GETFIELD ? LINK_GET_FIELD : LINK_GET_STATIC);
            if (!link.ready) return SOMETIMES;
            const Field *field = link.target;
            Node *base = opcode == OP_GETFIELD ? parser->slots[top - 1] : vm_mirror(parser->compilation, field->holder);
            parser->top -= opcode == OP_GETFIELD;
            push(parser, emit_read(parser->emitter, field_access(parser->compilation, field), base, NULL));
        } else if (opcode == OP_ARRAYLENGTH) {
            push(parser, emit_length(parser, pop(parser)));
        } else {
            parse_instruction(parser);
        }
    }
    if (opcode_has(parser->code[bci], OPCODE_SWITCHES))
        return is_constant(sharpened(parser->emitter, pop(parser))) ? ALWAYS : SOMETIMES;
    Test test = pop_branch_test(parser, bci);
    return decide(parser->emitter, &test);
}

Verdict foresee_branch(const Parser *parser, unsigned bci) {
    const MethodBody *body = &parser->map->flow->body;
    Node *slots[parser->bottom + body->max_stack + 1];
    Parser scout = *parser;
    scout.slots = memcpy(slots, parser->slots, parser->top * sizeof(Node *));
    Emitter *emitter = parser->emitter;
    Block *block = emitter->block;
    uint32_t emitted = emitter->emitted;
    emitter_abandon(emitter);
    Verdict verdict = foresee(&scout, bci);
    emitter->block = block;
    emitter->emitted = emitted;
    return verdict;
}
