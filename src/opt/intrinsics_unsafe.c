// The accessors of jdk.internal.misc.Unsafe. Their arguments are the Unsafe, a base, an offset and then the values.
#include "opt/parser.h"

#include "model/intrinsics.h"

typedef enum __attribute__((packed)) Order { ORDER_PLAIN, ORDER_OPAQUE, ORDER_RELEASE, ORDER_VOLATILE } Order;

typedef struct Accessor {
    Operation operation;
    Kind kind;
    Order order;
} Accessor;

#define ACCESSORS(X, T, name, descriptor)                                       \
    [INTRINSIC_UNSAFE_GET_##T] = {IR_LOAD, KIND_##T, ORDER_PLAIN},              \
    [INTRINSIC_UNSAFE_PUT_##T] = {IR_STORE, KIND_##T, ORDER_PLAIN},             \
    [INTRINSIC_UNSAFE_GET_VOLATILE_##T] = {IR_LOAD, KIND_##T, ORDER_VOLATILE},  \
    [INTRINSIC_UNSAFE_PUT_VOLATILE_##T] = {IR_STORE, KIND_##T, ORDER_VOLATILE}, \
    [INTRINSIC_UNSAFE_PUT_RELEASE_##T] = {IR_STORE, KIND_##T, ORDER_RELEASE},   \
    [INTRINSIC_UNSAFE_PUT_OPAQUE_##T] = {IR_STORE, KIND_##T, ORDER_OPAQUE},
#define UNALIGNED_ACCESSORS(X, T, name, descriptor)                          \
    [INTRINSIC_UNSAFE_GET_UNALIGNED_##T] = {IR_LOAD, KIND_##T, ORDER_PLAIN}, \
    [INTRINSIC_UNSAFE_PUT_UNALIGNED_##T] = {IR_STORE, KIND_##T, ORDER_PLAIN},
#define ATOMIC_ACCESSORS(X, T, name, descriptor)                                                 \
    [INTRINSIC_UNSAFE_COMPARE_AND_SET_##T] = {IR_COMPARE_EXCHANGE, KIND_##T, ORDER_OPAQUE},      \
    [INTRINSIC_UNSAFE_COMPARE_AND_EXCHANGE_##T] = {IR_COMPARE_EXCHANGE, KIND_##T, ORDER_OPAQUE}, \
    [INTRINSIC_UNSAFE_GET_AND_SET_##T] = {IR_EXCHANGE, KIND_##T, ORDER_OPAQUE},

// clang-format off
static const Accessor ACCESSOR_OF[INTRINSIC_COUNT] = {
    UNSAFE_TYPES(ACCESSORS, _)
    UNSAFE_UNALIGNED_TYPES(UNALIGNED_ACCESSORS, _)
    UNSAFE_ATOMIC_TYPES(ATOMIC_ACCESSORS, _)
    [INTRINSIC_UNSAFE_GET_AND_ADD_INT] = {IR_FETCH_ADD, KIND_INT, ORDER_OPAQUE},
    [INTRINSIC_UNSAFE_GET_AND_ADD_LONG] = {IR_FETCH_ADD, KIND_LONG, ORDER_OPAQUE},
};
// clang-format on

bool expand_unsafe_access(Parser *parser, Call *call) {
    Emitter *emitter = parser->emitter;
    Accessor accessor = ACCESSOR_OF[call->target->intrinsic];
    if (!accessor.kind || has_trapped(parser, TRAP_INTRINSIC)) return false;
    Node *base = call->arguments[1], *value = call->count > 3 ? call->arguments[call->count - 1] : NULL;
    if (accessor.kind == KIND_REFERENCE) {
        guard(parser, is_not_null(parser, base), TRAP_INTRINSIC); // outside the heap there are no barriers
        if (value) offer_checkpoint(parser);
    }
    bool is_boolean = accessor.kind == KIND_BOOLEAN; // memory may hold any byte
    Access access = {.kind = is_boolean && !value ? KIND_BYTE : accessor.kind,
                     .flags = ACCESS_UNSAFE | (accessor.order == ORDER_PLAIN ? 0 : ACCESS_ORDERED),
                     .alias = ALIAS_UNKNOWN};
    if (is_boolean && value) value = emit_narrow(emitter, value, KIND_BOOLEAN);
    Node *node = access_new(parser->graph, accessor.operation, access, base, call->arguments[2], value);
    if (accessor.operation == IR_COMPARE_EXCHANGE) node->inputs[3] = call->arguments[3];

    if (accessor.operation == IR_STORE && accessor.order >= ORDER_RELEASE) emit_fence(emitter, FENCE_RELEASE);
    Node *result = emit_node(emitter, node);
    if (accessor.order == ORDER_VOLATILE) emit_fence(emitter, value ? FENCE_AFTER_VOLATILE : FENCE_ACQUIRE);

    if (call->target->result_kind == KIND_BOOLEAN)
        result =
            emit_truth(emitter, value ? (Test){WHEN_EQUAL, result, call->arguments[3]} : is_not_zero(parser, result));
    return yield(parser, call, call->result == KIND_VOID ? NULL : result);
}
