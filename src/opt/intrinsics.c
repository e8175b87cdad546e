// Methods that become a few nodes. The receiver is not null. A guard here runs the whole call again in the interpreter.
#include "base/flags.h"
#include "opt/parser.h"

#include "heap/mutator.h"
#include "model/intrinsics.h"
#include "opt/leaves.h"
#include "opt/memory.h"
#include "os/clock.h"
#include "runtime/thread.h"

static Node *integer(Parser *parser, int32_t value) { return constant_int(parser->graph, value); }

void call_unless(Parser *parser, Call *call, Test test) {
    Block *fast = emit_fork(parser->emitter, test_negated(test), 0.01f);
    if (!is_unreachable(parser->emitter)) call_out_of_line(parser, call);
    parser->emitter->block = fast;
}

static bool expand_object_constructor(Parser *parser, Call *call) {
    Node *object = call->arguments[0];
    Type type = type_here(parser->emitter, object);
    bool is_plain = type.exact ? !(type.class->flags & CLASS_FINALIZABLE)
                               : type.class && vm_assume_not_finalizable(parser->compilation, type.class);
    if (!is_plain) {
        Node *class_flags = emit_metadata_read(parser->emitter, emit_class_of(parser, object), offsetof(Class, flags));
        call_unless(parser, call,
                    test_negated(is_not_zero(
                        parser, emit_with_constant(parser->emitter, IR_AND, class_flags, CLASS_FINALIZABLE))));
    }
    return yield(parser, call, NULL);
}

static bool expand_identity_hash(Parser *parser, Call *call) {
    Emitter *emitter = parser->emitter;
    Node *object = call->arguments[0];
    call_unless(parser, call, is_not_null(parser, object));
    Node *header =
        emit_read(emitter, (Access){.kind = KIND_LONG, .flags = ACCESS_ORDERED, .alias = ALIAS_UNKNOWN}, object, NULL);
    Node *bits = emit_with_constant(emitter, IR_SHIFT_RIGHT_UNSIGNED, header, HEADER_HASH_SHIFT);
    Node *hash = emit_with_constant(emitter, IR_AND, EMIT(emitter, IR_CONVERT, KIND_INT, bits), HEADER_HASH_MASK);
    call_unless(parser, call, is_not_zero(parser, hash));
    return yield(parser, call, hash);
}

static bool expand_thread_field(Parser *parser, Call *call, size_t offset, bool non_null) {
    Node *node = node_new(parser->graph, IR_THREAD_FIELD, KIND_REFERENCE, 0, NULL);
    node->offset = (uint32_t)offset;
    node->type = vm_result_type(parser->compilation, call->target);
    node->type.non_null = non_null;
    return yield(parser, call, emit_node(parser->emitter, node));
}

// While a collector marks, a referent that is not kept alive must not reach a register.
static bool expand_refers_to(Parser *parser, Call *call) {
    if (barrier_layout.is_concurrent)
        return yield(parser, call, emit_leaf_call(parser->emitter, leaf_refers_to, KIND_INT, 0, 2, call->arguments));
    Node *referent = emit_known_read(parser, call->arguments[0], KNOWN_REFERENCE, OFFSET_REFERENCE_REFERENT);
    return yield(parser, call, emit_truth(parser->emitter, (Test){WHEN_EQUAL, referent, call->arguments[1]}));
}

static bool expand_keep_alive(Parser *parser, Call *call, bool must_exist) {
    Node *node = node_new(parser->graph, IR_KEEP_ALIVE, KIND_VOID, 1, call->arguments);
    node->bits = must_exist;
    if (!node_has(call->arguments[0], IS_CONSTANT)) emit_node(parser->emitter, node);
    return yield(parser, call, NULL);
}

// The counts belong to one method handle, and the interpreter counts the outcome that fails the guard.
static bool expand_profile_boolean(Parser *parser, Call *call) {
    Node *result = call->arguments[0], *counts = call->arguments[1];
    if (counts->operation != IR_OBJECT || counts->object->length != 2) return false;
    bool was_false = vm_peek_int(parser->compilation, counts, 0),
         was_true = vm_peek_int(parser->compilation, counts, 1);
    if (was_false == was_true || is_constant(result)) return yield(parser, call, result);
    guard(parser, was_true ? is_not_zero(parser, result) : test_negated(is_not_zero(parser, result)), TRAP_UNREACHED);
    return yield(parser, call, integer(parser, was_true));
}

static bool expand_check_index(Parser *parser, Call *call) {
    if (has_trapped(parser, TRAP_RANGE_CHECK)) return false;
    guard(parser, (Test){WHEN_GREATER_OR_EQUAL, call->arguments[1], constant_of(parser->graph, call->result, 0)},
          TRAP_RANGE_CHECK);
    guard(parser, (Test){WHEN_BELOW, call->arguments[0], call->arguments[1]}, TRAP_RANGE_CHECK);
    return yield(parser, call, call->arguments[0]);
}

static bool expand_fence(Parser *parser, Call *call, Fence fence) {
    emit_fence(parser->emitter, fence);
    return yield(parser, call, NULL);
}

// It counts as writing everything, so that the work that is timed stays between the readings.
static bool expand_clock(Parser *parser, Call *call, int64_t (*clock)(void)) {
    return yield(parser, call, emit_leaf_call(parser->emitter, clock, KIND_LONG, ALL_ALIASES, 0, NULL));
}

bool expand_intrinsic(Parser *parser, Call *call) {
    Emitter *emitter = parser->emitter;
    Intrinsic intrinsic = call->target->intrinsic;
    Node **arguments = call->arguments;
    switch (intrinsic) {
    case INTRINSIC_IS_COMPILE_CONSTANT:
        return yield(parser, call, integer(parser, node_has(arguments[0], IS_CONSTANT)));
    case INTRINSIC_PROFILE_BOOLEAN: return expand_profile_boolean(parser, call);
    case INTRINSIC_OBJECT_INIT: return expand_object_constructor(parser, call);
    case INTRINSIC_OBJECT_GET_CLASS:
        return yield(parser, call, EMIT(emitter, IR_MIRROR_OF, KIND_REFERENCE, emit_class_of(parser, arguments[0])));
    case INTRINSIC_OBJECT_HASH_CODE:
    case INTRINSIC_SYSTEM_IDENTITY_HASH_CODE: return expand_identity_hash(parser, call);
    case INTRINSIC_SYSTEM_NANO_TIME: return expand_clock(parser, call, os_monotonic_nanoseconds);
    case INTRINSIC_SYSTEM_CURRENT_TIME_MILLIS: return expand_clock(parser, call, os_realtime_milliseconds);
    case INTRINSIC_THREAD_CURRENT_THREAD:
        return expand_thread_field(parser, call, offsetof(Thread, current_thread), true);
    case INTRINSIC_THREAD_CURRENT_CARRIER_THREAD:
        return expand_thread_field(parser, call, offsetof(Thread, carrier_thread), true);
    case INTRINSIC_THREAD_SET_CURRENT_THREAD:
        if (flags.Debuggable) return false;
        emit_leaf_call(emitter, leaf_set_current_thread, KIND_VOID, ALL_ALIASES, 1, &arguments[1]);
        return yield(parser, call, NULL);
    case INTRINSIC_THREAD_SCOPED_VALUE_CACHE:
        return expand_thread_field(parser, call, offsetof(Thread, scoped_value_cache), false);
    case INTRINSIC_VIRTUAL_THREAD_NOTIFY_MOUNT:
    case INTRINSIC_VIRTUAL_THREAD_NOTIFY_UNMOUNT:
    case INTRINSIC_VIRTUAL_THREAD_NOTIFY_SUSPEND: return !flags.Debuggable && yield(parser, call, NULL);
    case INTRINSIC_THREAD_ON_SPIN_WAIT:
        emit_node(emitter, node_new(parser->graph, IR_SPIN_WAIT, KIND_VOID, 0, NULL));
        return yield(parser, call, NULL);
    case INTRINSIC_THREAD_ENSURE_MATERIALIZED: return expand_keep_alive(parser, call, true);
    case INTRINSIC_REACHABILITY_FENCE: return expand_keep_alive(parser, call, false);
    case INTRINSIC_REFERENCE_REFERS_TO:
    case INTRINSIC_PHANTOM_REFERENCE_REFERS_TO: return expand_refers_to(parser, call);
    case INTRINSIC_CHECK_LONG_INDEX:
    case INTRINSIC_CHECK_INDEX: return expand_check_index(parser, call);
    case INTRINSIC_UNSAFE_FULL_FENCE: return expand_fence(parser, call, FENCE_FULL);
    case INTRINSIC_UNSAFE_LOAD_FENCE: return expand_fence(parser, call, FENCE_ACQUIRE);
    case INTRINSIC_UNSAFE_STORE_FENCE:
    case INTRINSIC_UNSAFE_STORE_STORE_FENCE: return expand_fence(parser, call, FENCE_RELEASE);
    default:
        return expand_arithmetic_intrinsic(parser, call) || expand_class_intrinsic(parser, call) ||
               expand_unsafe_access(parser, call) || expand_vector_intrinsic(parser, call) ||
               expand_array_intrinsic(parser, call);
    }
}
