#include "opt/locals.h"

#include "base/symbol.h"
#include "opt/type.h"
#include "opt/vector.h"

#include <inttypes.h>

const char *operation_name(Operation operation) {
    static const char *const NAMES[] = {
#define X(name, flags) #name,
        OPERATIONS(X)
#undef X
    };
    return NAMES[operation];
}

static void print_method(Text *text, const Method *method) {
    text_format(text, "%s.%s", method->holder->name->text, method->name->text);
}

static void print_value(Text *text, const Node *node) {
    if (!node) return text_append(text, "_");
    switch (node->operation) {
    case IR_CONSTANT:
        if (node->kind == KIND_REFERENCE) return text_append(text, "null");
        if (kind_is_floating(node->kind))
            return text_format(text, "%g%c", floating_value(node), *kind_name(node->kind));
        return text_format(text, "%" PRId64 "%s", node->bits, node->kind == KIND_LONG ? "L" : "");
    case IR_OBJECT: return text_format(text, "object%u:%s", node->id, node->type.class->name->text);
    case IR_CLASS: return text_append(text, node->class->name->text);
    case IR_METHOD: return print_method(text, node->method);
    case IR_LOCALS:
        for (unsigned i = 0; i < BUNDLE_PARTS; i++) {
            text_append_char(text, i ? ' ' : '(');
            print_value(text, bundle_part(node, i));
        }
        return text_append_char(text, ')');
    case IR_VIRTUAL: return text_format(text, "virtual%u:%s", node->id, node->virtual->class->name->text);
    default: return text_format(text, "v%u", node->id);
    }
}

static void print_type(Text *text, const Node *node) {
    Type type = node->type;
    if (node->kind == KIND_REFERENCE)
        text_format(text, " : %s%s%s", type.exact ? "exactly " : "", type.class ? type.class->name->text : "reference",
                    type.non_null ? "!" : "");
    else if (node->kind != KIND_VOID)
        text_format(text, " : %s", kind_name(node->kind));
    if (kind_is_integer(node->kind) && !type_equals(node->kind, type, type_of_kind(node->kind)))
        text_format(text, " %" PRId64 "..%" PRId64, type.minimum, type.maximum);
}

static void print_details(Text *text, const Node *node) {
    static const char *const RELATIONS[] = {"never", "<", "==", "<=", ">", "!=", ">=", "always"};
    if (node->relation)
        text_format(text, " %s%s", node->relation & WHEN_UNSIGNED ? "u" : "", RELATIONS[node->relation & WHEN_ORDERED]);
    if (node->operation >= IR_LOAD && node->operation <= IR_COMPARE_EXCHANGE) {
        const Access *access = &node->access;
        text_format(text, " [%s <<%u +%d]", access->field ? access->field->name->text : kind_name(access->kind),
                    access->shift, access->offset);
    }
    static const char *const VECTOR_NAMES[] = {
#define X(name) #name,
        VECTOR_OPERATIONS(X)
#undef X
    };
    if (node->operation == IR_VECTOR)
        text_format(text, " %s %s[%u] #%u", VECTOR_NAMES[node->vector.operation], kind_name(node->vector.lanes.kind),
                    node->vector.lanes.count, node->vector.immediate);
    if (node->operation == IR_PARAMETER) text_format(text, " %d", node->slot);
    if (node->operation == IR_NARROW) text_format(text, " %s", kind_name(node->narrow_kind));
    if (node->operation == IR_CALL_RUNTIME) text_format(text, " #%u", node->runtime_call);
    if (node->operation == IR_GUARD || node->operation == IR_DEOPTIMIZE)
        text_format(text, " (%s)", trap_reason_name(node->trap.reason));
}

void node_print(Text *text, const Node *node) {
    if (node->kind != KIND_VOID) text_format(text, "v%u = ", node->id);
    text_append(text, operation_name(node->operation));
    print_details(text, node);
    for (unsigned i = 0; i < node->input_count; i++) {
        text_append(text, i ? ", " : " ");
        print_value(text, node->inputs[i]);
    }
    print_type(text, node);
    const FrameState *state = node->state;
    if (!state) return;
    text_format(text, "  {%s@%u", state->method->name->text, state->bci);
    for (unsigned i = 0; i < state->slot_count; i++) {
        text_append_char(text, ' ');
        print_value(text, state->values[i]);
    }
    text_append(text, state->caller ? " ...}" : "}");
}

void graph_print(Text *text, Graph *graph) {
    FOR_EACH_BLOCK(block, graph) {
        text_format(text, "B%u: frequency %.3g", block->id, (double)block->frequency);
        if (block->loop) text_format(text, ", in loop B%u", block->loop->header->id);
        if (block->predecessors.count) text_append(text, ", from");
        FOR_EACH_IN(predecessor, block->predecessors) text_format(text, " B%u", predecessor->id);
        FOR_EACH_NODE(node, block) {
            text_append(text, "\n    ");
            node_print(text, node);
        }
        FOR_EACH_IN(successor, block->successors) text_format(text, " -> B%u", successor->id);
        text_append_char(text, '\n');
    }
}
