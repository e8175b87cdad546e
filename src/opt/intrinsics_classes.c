// Reflection that becomes a few nodes. Frameworks ask about classes that are not constants, primitive types among them.
#include "opt/parser.h"

#include "model/intrinsics.h"
#include "model/well_known.h"
#include "runtime/frame.h"

#define EARLY_ANSWER_PROBABILITY 0.3f
#define SAME_CLASS_PROBABILITY 0.45f
#define DISPLAY_PROBABILITY 0.7f

static Class *constant_class_of(Node *mirror) {
    return mirror->operation == IR_OBJECT ? mirror->object->mirrored : NULL;
}

// The address of the class, or 0 for a primitive type. The mirror is not null.
static Node *class_of_mirror(Parser *parser, Node *mirror) {
    if (mirror->operation == IR_OBJECT && !mirror->object->mirrored) return constant_int(parser->graph, 0);
    return emit_metadata_read(parser->emitter, mirror, object_model.mirror_class_offset);
}

static void answer_if(Parser *parser, Call *call, Test test, float probability, Node *answer) {
    Block *rest = emit_fork(parser->emitter, test, probability);
    yield(parser, call, answer);
    parser->emitter->block = rest;
}

static void answer_unless(Parser *parser, Call *call, Test test, Node *answer) {
    answer_if(parser, call, test_negated(test), EARLY_ANSWER_PROBABILITY, answer);
}

static Node *class_unless_primitive(Parser *parser, Call *call, Node *mirror, Node *answer) {
    Node *class = class_of_mirror(parser, mirror);
    answer_unless(parser, call, is_not_zero(parser, class), answer);
    return class;
}

static Node *read_class_member(Parser *parser, Node *class, size_t offset, Kind kind) {
    return emit_read(parser->emitter, (Access){.offset = (int32_t)offset, .kind = kind, .flags = ACCESS_IMMUTABLE},
                     class, NULL);
}

static bool expand_is_instance(Parser *parser, Call *call) {
    Node *class = class_unless_primitive(parser, call, call->arguments[0], constant_int(parser->graph, 0));
    test_instance(parser, call->arguments[1], class, false, &call->results);
    return true;
}

// The general test of an unknown supertype also works out where an interface would be, which most need not wait for.
static void answer_from_display(Parser *parser, Call *call, Node *class, Node *super) {
    Emitter *emitter = parser->emitter;
    Node *offset = read_class_member(parser, super, offsetof(Class, display_offset), KIND_BYTE);
    Block *rest = emit_fork(emitter, is_not_zero(parser, offset), DISPLAY_PROBABILITY);
    Node *entry = EMIT(emitter, IR_ADD, KIND_INT, class, emit_with_constant(emitter, IR_AND, offset, UINT8_MAX));
    Test is_there = {WHEN_EQUAL, emit_metadata_read(emitter, entry, 0), super};
    answer_unless(parser, call, is_there, constant_int(parser->graph, 0));
    yield(parser, call, constant_int(parser->graph, 1));
    emitter->block = rest;
}

// The two are often the same, and a primitive type is assignable only from itself.
static bool expand_is_assignable(Parser *parser, Call *call) {
    Node *target = call->arguments[0], *source = call->arguments[1], *no = constant_int(parser->graph, 0);
    if (!constant_class_of(target))
        answer_if(parser, call, (Test){WHEN_EQUAL, target, source}, SAME_CLASS_PROBABILITY,
                  constant_int(parser->graph, 1));
    call_unless(parser, call, is_not_null(parser, source));
    Node *super = class_unless_primitive(parser, call, target, no);
    Node *class = class_unless_primitive(parser, call, source, no);
    if (!constant_class_of(target)) answer_from_display(parser, call, class, super);
    return yield(parser, call, EMIT(parser->emitter, IR_IS_SUBTYPE, KIND_INT, class, super));
}

static bool expand_has_flag(Parser *parser, Call *call, enum ClassFlag flag) {
    Node *class = class_unless_primitive(parser, call, call->arguments[0], constant_int(parser->graph, 0));
    Node *class_flags = emit_metadata_read(parser->emitter, class, offsetof(Class, flags));
    Test is_set = is_not_zero(parser, emit_with_constant(parser->emitter, IR_AND, class_flags, flag));
    return yield(parser, call, emit_truth(parser->emitter, is_set));
}

static bool expand_cast(Parser *parser, Call *call) {
    Class *class = constant_class_of(call->arguments[0]);
    Node *object = call->arguments[1];
    if (!class || has_trapped(parser, TRAP_CLASS_CHECK)) return false;
    check_cast(parser, object, constant_class(parser->graph, class), false);
    return yield(parser, call, object);
}

static bool expand_superclass(Parser *parser, Call *call) {
    Node *none = constant_null(parser->graph);
    Class *known = constant_class_of(call->arguments[0]);
    if (known) {
        bool has_none = !known->super || class_is_interface(known);
        return yield(parser, call, has_none ? none : vm_mirror(parser->compilation, known->super));
    }
    Node *class = class_unless_primitive(parser, call, call->arguments[0], none);
    Node *access = read_class_member(parser, class, offsetof(Class, access), KIND_CHAR);
    Node *is_interface = emit_with_constant(parser->emitter, IR_AND, access, ACC_INTERFACE);
    answer_unless(parser, call, test_negated(is_not_zero(parser, is_interface)), none);
    Node *super = emit_metadata_read(parser->emitter, class, offsetof(Class, super));
    answer_unless(parser, call, is_not_zero(parser, super), none);
    return yield(parser, call, EMIT(parser->emitter, IR_MIRROR_OF, KIND_REFERENCE, super));
}

// The read is ordered so that it stays below the test that makes it a length.
static bool expand_array_length(Parser *parser, Call *call) {
    Node *array = call->arguments[0];
    call_unless(parser, call, is_not_null(parser, array));
    if (type_is_array(type_here(parser->emitter, array))) return yield(parser, call, emit_length(parser, array));
    Node *shape = read_class_member(parser, emit_class_of(parser, array), offsetof(Class, shape), KIND_BYTE);
    call_unless(parser, call, (Test){WHEN_GREATER_OR_EQUAL, shape, constant_int(parser->graph, SHAPE_REFERENCE_ARRAY)});
    Access length = {.offset = ARRAY_LENGTH_OFFSET, .kind = KIND_INT, .flags = ACCESS_ORDERED, .alias = ALIAS_UNKNOWN};
    return yield(parser, call, emit_read(parser->emitter, length, array, NULL));
}

static bool expand_new_array(Parser *parser, Call *call) {
    Node *mirror = call->arguments[0], *class;
    if (mirror->operation == IR_OBJECT) {
        Kind kind = vm_mirrored_kind(parser->compilation, mirror);
        Class *array = kind == KIND_VOID        ? NULL
                       : kind == KIND_REFERENCE ? vm_array_class(parser->compilation, mirror->object->mirrored)
                                                : vm_primitive_array_class(parser->compilation, kind);
        if (!array) return false;
        class = constant_class(parser->graph, array);
    } else {
        Access access = {.offset = (int32_t)known_offsets[OFFSET_CLASS_VM_ARRAY_CLASS],
                         .kind = KIND_INT,
                         .flags = ACCESS_ORDERED,
                         .alias = ALIAS_UNKNOWN};
        call_unless(parser, call, is_not_null(parser, mirror));
        class = emit_read(parser->emitter, access, mirror, NULL);
        call_unless(parser, call, is_not_zero(parser, class));
    }
    call_unless(parser, call, (Test){WHEN_GREATER_OR_EQUAL, call->arguments[1], constant_int(parser->graph, 0)});
    Node *array = emit_allocation(parser, class, call->arguments[1]);
    if (!array->type.class)
        array->type = type_non_null(type_of_class(vm_primitive_array_class(parser->compilation, KIND_REFERENCE)));
    return yield(parser, call, array);
}

static bool allocate_unknown_instance(Parser *parser, Call *call, Node *mirror) {
    Graph *graph = parser->graph;
    call_unless(parser, call, is_not_null(parser, mirror));
    Node *class = class_of_mirror(parser, mirror);
    call_unless(parser, call, is_not_zero(parser, class));
    Node *access = read_class_member(parser, class, offsetof(Class, access), KIND_CHAR);
    Node *shape = read_class_member(parser, class, offsetof(Class, shape), KIND_BYTE);
    _Static_assert(SHAPE_INSTANCE == 0, "it adds no bit");
    Node *obstacles = EMIT(parser->emitter, IR_OR, KIND_INT, shape,
                           emit_with_constant(parser->emitter, IR_AND, access, ACC_ABSTRACT | ACC_INTERFACE));
    call_unless(parser, call, test_negated(is_not_zero(parser, obstacles)));
    call_unless(parser, call,
                (Test){WHEN_EQUAL, emit_class_state(parser, class), constant_int(graph, CLASS_INITIALIZED)});
    return yield(parser, call, emit_allocation(parser, class, NULL));
}

static bool expand_allocate_instance(Parser *parser, Call *call) {
    if (call->arguments[1]->operation != IR_OBJECT) return allocate_unknown_instance(parser, call, call->arguments[1]);
    Class *class = constant_class_of(call->arguments[1]);
    if (!class || class->access & (ACC_ABSTRACT | ACC_INTERFACE) || class->shape == SHAPE_MIRROR ||
        !vm_is_initialized(parser->compilation, class))
        return false;
    return yield(parser, call, emit_allocation(parser, constant_class(parser->graph, class), NULL));
}

static bool expand_caller_class(Parser *parser, Call *call) {
    if (!(parser->method->flags & METHOD_CALLER_SENSITIVE)) return false;
    const Parser *caller = parser->caller;
    while (caller && method_is_skipped_as_caller(caller->method)) caller = caller->caller;
    return caller && yield(parser, call, vm_mirror(parser->compilation, caller->method->holder));
}

bool expand_class_intrinsic(Parser *parser, Call *call) {
    switch (call->target->intrinsic) {
    case INTRINSIC_CLASS_IS_INSTANCE: return expand_is_instance(parser, call);
    case INTRINSIC_CLASS_IS_ASSIGNABLE_FROM: return expand_is_assignable(parser, call);
    case INTRINSIC_CLASS_IS_HIDDEN: return expand_has_flag(parser, call, CLASS_HIDDEN);
    case INTRINSIC_CLASS_IS_RECORD: return expand_has_flag(parser, call, CLASS_RECORD);
    case INTRINSIC_CLASS_CAST: return expand_cast(parser, call);
    case INTRINSIC_CLASS_GET_SUPERCLASS: return expand_superclass(parser, call);
    case INTRINSIC_ARRAY_NEW_ARRAY: return expand_new_array(parser, call);
    case INTRINSIC_ARRAY_GET_LENGTH: return expand_array_length(parser, call);
    case INTRINSIC_UNSAFE_ALLOCATE_INSTANCE: return expand_allocate_instance(parser, call);
    case INTRINSIC_REFLECTION_GET_CALLER_CLASS: return expand_caller_class(parser, call);
    default: return false;
    }
}
