// Methods that loop over arrays, and become calls of the functions in leaves.c.
#include "opt/parser.h"
#include "opt/vector.h"

#include "base/symbol.h"
#include "classfile/class_file.h"
#include "heap/mutator.h"
#include "model/intrinsics.h"
#include "opt/backend.h"
#include "opt/leaves.h"
#include "x64/cpu.h"

#include <string.h>

#define ARRAY_ALIASES (alias_bit(ALIAS_FIRST_FIELD) - alias_bit(ALIAS_FIRST_ARRAY))

// A hotter site has the work on short arrays inline.
#define HOT_FREQUENCY 0.2f

static void require(Parser *parser, Test test) { guard(parser, test, TRAP_INTRINSIC); }

// In elements. A longer copy goes through the builtin, at the same speed. Anything else falls back on a loop in Java.
enum { LONGEST_COPY = 1 << 17, LONGEST_SCAN = 1 << 21 };

// A leaf cannot poll, so a long range takes the call.
static void limit_range(Parser *parser, Call *call, Node *count, int32_t longest) {
    Test is_short = {WHEN_LESS_OR_EQUAL, count, constant_of(parser->graph, count->kind, longest)};
    if (has_trapped(parser, TRAP_LONG_RANGE))
        call_unless(parser, call, is_short);
    else
        guard(parser, is_short, TRAP_LONG_RANGE);
}

static Node *difference(Parser *parser, Node *end, Node *start) {
    return EMIT(parser->emitter, IR_SUBTRACT, KIND_INT, end, start);
}

// `count` is not negative.
static void require_range(Parser *parser, Node *array, Node *start, Node *count, unsigned shift) {
    require(parser, is_not_null(parser, array));
    require(parser, (Test){WHEN_GREATER_OR_EQUAL, start, constant_int(parser->graph, 0)});
    Node *length = emit_with_constant(parser->emitter, IR_SHIFT_RIGHT, emit_length(parser, array), shift);
    require(parser, (Test){WHEN_LESS_OR_EQUAL, count, difference(parser, length, start)});
}

static void emit_copy(Parser *parser, Kind element, Node *source, Node *source_index, Node *target, Node *target_index,
                      Node *count) {
    emit_leaf_call(parser->emitter, leaf_copier(element), KIND_VOID, alias_bit(array_alias(element)),
                   NODE_LIST(source, source_index, target, target_index, count));
}

// The kind of the elements, if the types show that any element of the source fits the target.
static Kind common_element(Parser *parser, Node *source, Node *target) {
    Type from = type_here(parser->emitter, source), to = type_here(parser->emitter, target);
    if (type_is_array(from) && from.class->element_kind != KIND_REFERENCE) return from.class->element_kind;
    if (type_is_array(to) && to.class->element_kind != KIND_REFERENCE) return to.class->element_kind;
    bool fits = type_is_array(from) &&
                (source == target || (to.exact && type_is_array(to) && class_is_subtype(from.class, to.class)));
    return fits ? KIND_REFERENCE : KIND_NONE;
}

enum { MOST_SINGLE_MOVES = 8 };

// The loads come before the stores, so any overlap is safe.
static void emit_single_moves(Parser *parser, Kind element, Node *const *arguments, unsigned count) {
    Emitter *emitter = parser->emitter;
    Access access = element_access(element == KIND_BOOLEAN ? KIND_BYTE : element);
    Node *values[MOST_SINGLE_MOVES];
    for (unsigned i = 0; i < count; i++)
        values[i] = emit_read(emitter, access, arguments[0], emit_with_constant(emitter, IR_ADD, arguments[1], i));
    for (unsigned i = 0; i < count; i++)
        emit_write(emitter, access, arguments[2], emit_with_constant(emitter, IR_ADD, arguments[3], i), values[i]);
}

static bool expand_array_copy(Parser *parser, Call *call) {
    Node **arguments = call->arguments, *source = arguments[0], *target = arguments[2], *count = arguments[4];
    limit_range(parser, call, count, LONGEST_COPY);
    Kind element = has_trapped(parser, TRAP_INTRINSIC) ? KIND_NONE : common_element(parser, source, target);
    if (!element) {
        Node *copied = emit_leaf_call(parser->emitter, leaf_try_copy, KIND_INT, ARRAY_ALIASES, call->count, arguments);
        Test failed = test_negated(is_not_zero(parser, copied));
        if (has_trapped(parser, TRAP_INTRINSIC)) {
            Block *done = emit_fork(parser->emitter, failed, 0.01f);
            call_out_of_line(parser, call);
            parser->emitter->block = done;
        } else {
            require(parser, test_negated(failed));
        }
        return yield(parser, call, NULL);
    }
    require(parser, (Test){WHEN_GREATER_OR_EQUAL, count, constant_int(parser->graph, 0)});
    for (unsigned i = 0; i <= 2; i += 2) {
        require(parser, is_not_null(parser, arguments[i]));
        if (element != KIND_REFERENCE)
            require(parser, has_class(parser, arguments[i], vm_primitive_array_class(parser->compilation, element)));
        require_range(parser, arguments[i], arguments[i + 1], count, 0);
    }
    if (is_unreachable(parser->emitter)) return true;
    if (element != KIND_REFERENCE && is_constant(count) && count->bits <= MOST_SINGLE_MOVES &&
        parser->emitter->block->frequency >= HOT_FREQUENCY)
        emit_single_moves(parser, element, arguments, (unsigned)count->bits);
    else
        emit_copy(parser, element, source, arguments[1], target, arguments[3], count);
    return yield(parser, call, NULL);
}

static bool expand_fill(Parser *parser, Call *call, bool has_range) {
    Node **arguments = call->arguments, *array = arguments[0];
    require(parser, is_not_null(parser, array));
    Node *from = has_range ? arguments[1] : constant_int(parser->graph, 0);
    Node *end = has_range ? arguments[2] : emit_length(parser, array);
    Node *count = difference(parser, end, from);
    if (is_constant(count) && count->bits <= MOST_SINGLE_MOVES) return false; // the library's loop is flattened
    limit_range(parser, call, count, LONGEST_COPY);
    Node *filled = emit_leaf_call(parser->emitter, leaf_try_fill, KIND_INT, alias_bit(array_alias(KIND_REFERENCE)),
                                  NODE_LIST(array, from, end, arguments[call->count - 1]));
    require(parser, is_not_zero(parser, filled));
    return yield(parser, call, NULL);
}

// The language lets no program declare this method, nor name the array that it clones.
static bool is_enum_values(const Method *method, const Class *array) {
    return method->holder == array->component && method->holder->access & ACC_ENUM && method->access & ACC_STATIC &&
           !method->argument_slots && !strcmp(method->name->text, "values");
}

// A new array of the same class, which starts with `count` elements of the old one.
static bool yield_copy(Parser *parser, Call *call, Type type, Node *start, Node *count, Node *length) {
    Node *array = call->arguments[0];
    Kind element = type.class->element_kind;
    Node *copy = emit_allocation(parser, emit_class_of(parser, array), length);
    copy->type = type_intersection(KIND_REFERENCE, copy->type, type);
    if (element == KIND_REFERENCE && !barrier_layout.is_concurrent)
        emit_leaf_call(parser->emitter, leaf_copy_references, KIND_VOID, alias_bit(array_alias(element)),
                       NODE_LIST(copy, array, start, count));
    else
        emit_copy(parser, element, array, start, copy, constant_int(parser->graph, 0), count);
    return yield(parser, call, copy);
}

static bool clone_array(Parser *parser, Call *call, Type type) {
    Node *array = call->arguments[0], *length = emit_length(parser, array);
    Kind element = type.class->element_kind;
    if (array->operation == IR_OBJECT && is_enum_values(parser->method, type.class))
        array->object->is_enum_values = parser->compilation->has_enum_values = true;
    // For primitives the limit is in bytes, since the call does not zero a large copy first.
    limit_range(parser, call, length,
                element == KIND_REFERENCE ? LONGEST_COPY : LONGEST_COPY >> object_model.element_shift[element]);
    return yield_copy(parser, call, type, constant_int(parser->graph, 0), length, length);
}

// The method goes from the class to its component and back, and then checks what it copies.
static bool expand_copy_of(Parser *parser, Call *call, bool has_range) {
    Emitter *emitter = parser->emitter;
    Node *array = call->arguments[0], *length = call->arguments[1], *start = constant_int(parser->graph, 0);
    Type type = type_here(emitter, array);
    if (!type_is_array(type) || type.class->element_kind != KIND_REFERENCE) return false;
    call_unless(parser, call, is_not_null(parser, array));
    if (is_unreachable(emitter)) return true;
    Node *available = emit_length(parser, array);
    if (has_range) {
        start = call->arguments[1];
        length = difference(parser, call->arguments[2], start);
        available = difference(parser, available, start);
        Node *signs =
            EMIT(emitter, IR_OR, KIND_INT, EMIT(emitter, IR_OR, KIND_INT, start, call->arguments[2]), available);
        call_unless(parser, call, (Test){WHEN_GREATER_OR_EQUAL, signs, constant_int(parser->graph, 0)});
    }
    call_unless(parser, call, (Test){WHEN_BELOW, length, constant_int(parser->graph, LONGEST_COPY)});
    return is_unreachable(emitter) || yield_copy(parser, call, type_non_null(type), start,
                                                 EMIT(emitter, IR_MINIMUM, KIND_INT, available, length), length);
}

// Field by field if the class is known and small, so that the copy can be forwarded or removed.
static bool clone_instance(Parser *parser, Call *call, Type type) {
    enum { MOST_BYTES_BY_FIELD = 80, DECIDING_FLAGS = CLASS_CLONEABLE | CLASS_FINALIZABLE };
    Emitter *emitter = parser->emitter;
    Node *object = call->arguments[0], *copy;
    if (type.class->instance_size <= MOST_BYTES_BY_FIELD &&
        (type.exact || vm_assume_leaf(parser->compilation, type.class))) {
        if ((type.class->flags & DECIDING_FLAGS) != CLASS_CLONEABLE) return false;
        copy = emit_allocation(parser, constant_class(parser->graph, type.class), NULL);
        FOR_EACH_INSTANCE_FIELD(field, type.class) {
            Access access = field_access(parser->compilation, field);
            emit_write(emitter, access, copy, NULL, emit_read(emitter, access, object, NULL));
        }
        return yield(parser, call, copy);
    }
    if (has_trapped(parser, TRAP_INTRINSIC)) return false;
    Node *class = emit_class_of(parser, object);
    Node *deciding =
        emit_with_constant(emitter, IR_AND, emit_metadata_read(emitter, class, offsetof(Class, flags)), DECIDING_FLAGS);
    require(parser, (Test){WHEN_EQUAL, deciding, constant_int(parser->graph, CLASS_CLONEABLE)});
    copy = emit_allocation(parser, class, NULL);
    copy->type = type_intersection(KIND_REFERENCE, copy->type, type);
    emit_leaf_call(emitter, leaf_copy_fields, KIND_VOID, ALL_ALIASES, NODE_LIST(copy, object));
    return yield(parser, call, copy);
}

// The subclasses of an ordinary class other than Object are ordinary too, unless they are references.
static bool expand_clone(Parser *parser, Call *call) {
    Type type = type_here(parser->emitter, call->arguments[0]);
    if (type_is_array(type)) return clone_array(parser, call, type);
    return type.class && !class_is_interface(type.class) && type.class->shape == SHAPE_INSTANCE &&
           !class_extends_known(type.class, KNOWN_REFERENCE) && type.class->super && clone_instance(parser, call, type);
}

// Their callers have checked the index, which is of a char in an array of bytes.
static bool expand_utf16_access(Parser *parser, Call *call) {
    Access access = element_access(KIND_CHAR);
    access.alias = array_alias(KIND_BYTE);
    access.flags = ACCESS_UNSAFE;
    if (call->result != KIND_VOID)
        return yield(parser, call, emit_read(parser->emitter, access, call->arguments[0], call->arguments[1]));
    emit_write(parser->emitter, access, call->arguments[0], call->arguments[1], call->arguments[2]);
    return yield(parser, call, NULL);
}

static bool expand_as_leaf(Parser *parser, Call *call, const void *function, uint64_t written_aliases, Node *count) {
    limit_range(parser, call, count, LONGEST_SCAN);
    Node *result =
        emit_leaf_call(parser->emitter, function, call->result, written_aliases, call->count, call->arguments);
    if (call->result == KIND_VOID) return yield(parser, call, NULL);
    result->type = type_of_kind(call->target->result_kind);
    return yield(parser, call, result);
}

// The arguments are a source and its index, a target and its index, and a count. An index is in chars for an array of
// bytes that is given a shift.
static bool expand_conversion(Parser *parser, Call *call, const void *function, unsigned source_shift,
                              unsigned target_shift, Kind target) {
    Node **arguments = call->arguments, *count = arguments[4];
    require(parser, (Test){WHEN_GREATER_OR_EQUAL, count, constant_int(parser->graph, 0)});
    require_range(parser, arguments[0], arguments[1], count, source_shift);
    require_range(parser, arguments[2], arguments[3], count, target_shift);
    return expand_as_leaf(parser, call, function, alias_bit(array_alias(target)), count);
}

static void require_prefix(Parser *parser, Node *array, Node *count, unsigned shift) {
    Node *zero = constant_int(parser->graph, 0);
    require(parser, (Test){WHEN_GREATER_OR_EQUAL, count, zero});
    require_range(parser, array, zero, count, shift);
}

// The arguments are the text and its length, the pattern and its length, and where to start.
static bool expand_search(Parser *parser, Call *call, const void *function, unsigned text_shift,
                          unsigned pattern_shift) {
    Node **arguments = call->arguments, *zero = constant_int(parser->graph, 0);
    require(parser, (Test){WHEN_GREATER, arguments[3], zero});
    require(parser, (Test){WHEN_GREATER_OR_EQUAL, arguments[4], zero});
    require_prefix(parser, arguments[0], arguments[1], text_shift);
    require_prefix(parser, arguments[2], arguments[3], pattern_shift);
    return expand_as_leaf(parser, call, function, 0, difference(parser, arguments[1], arguments[4]));
}

// The arguments are the text, the letter, and the start and the end of the range.
static bool expand_letter_search(Parser *parser, Call *call, const void *function, unsigned shift) {
    Node **arguments = call->arguments;
    require(parser, (Test){WHEN_GREATER_OR_EQUAL, arguments[2], constant_int(parser->graph, 0)});
    require_prefix(parser, arguments[0], arguments[3], shift);
    return expand_as_leaf(parser, call, function, 0, difference(parser, arguments[3], arguments[2]));
}

// The arguments are two texts, of which the second has chars, and their lengths.
static bool expand_ordering(Parser *parser, Call *call, const void *function, unsigned first_shift) {
    Node **arguments = call->arguments;
    require_prefix(parser, arguments[0], arguments[2], first_shift);
    require_prefix(parser, arguments[1], arguments[3], 1);
    return expand_as_leaf(parser, call, function, 0,
                          EMIT(parser->emitter, IR_MINIMUM, KIND_INT, arguments[2], arguments[3]));
}

// Between an array of chars and one of bytes that holds chars; their elements start at the same offset.
static void emit_char_copy(Parser *parser, Kind target_kind, Node *source, Node *source_index, Node *target,
                           Node *target_index, Node *count) {
    emit_leaf_call(parser->emitter, leaf_copier(KIND_CHAR), KIND_VOID, alias_bit(array_alias(target_kind)),
                   NODE_LIST(source, source_index, target, target_index, count));
}

static bool expand_to_bytes(Parser *parser, Call *call) {
    Node **arguments = call->arguments, *count = arguments[2], *zero = constant_int(parser->graph, 0);
    require(parser, (Test){WHEN_GREATER_OR_EQUAL, count, zero});
    require_range(parser, arguments[0], arguments[1], count, 0);
    limit_range(parser, call, count, LONGEST_SCAN);
    Node *class = constant_class(parser->graph, vm_primitive_array_class(parser->compilation, KIND_BYTE));
    Node *bytes = emit_allocation(parser, class, emit_with_constant(parser->emitter, IR_SHIFT_LEFT, count, 1));
    emit_char_copy(parser, KIND_BYTE, arguments[0], arguments[1], bytes, zero, count);
    return yield(parser, call, bytes);
}

static bool expand_get_chars(Parser *parser, Call *call) {
    Node **arguments = call->arguments, *count = difference(parser, arguments[2], arguments[1]);
    require(parser, (Test){WHEN_GREATER_OR_EQUAL, arguments[2], arguments[1]});
    require_range(parser, arguments[0], arguments[1], count, 1);
    require_range(parser, arguments[3], arguments[4], count, 0);
    limit_range(parser, call, count, LONGEST_SCAN);
    emit_char_copy(parser, KIND_CHAR, arguments[0], arguments[1], arguments[3], arguments[4], count);
    return yield(parser, call, NULL);
}

static void yield_if(Parser *parser, Call *call, Test test, float probability, Node *result) {
    Block *rest = emit_fork(parser->emitter, test, probability);
    yield(parser, call, result);
    parser->emitter->block = rest;
}

// Of the eight bytes before an index in each. Those before the first element are the length, and before that the
// header.
static Node *emit_word_difference(Parser *parser, Node *first, Node *first_end, Node *second, Node *second_end) {
    Access access = {.offset = (int32_t)array_base(KIND_BYTE) - 8,
                     .kind = KIND_LONG,
                     .flags = ACCESS_ORDERED,
                     .alias = ALIAS_UNKNOWN};
    Node *word = emit_read(parser->emitter, access, first, first_end);
    return EMIT(parser->emitter, IR_XOR, KIND_LONG, word, emit_read(parser->emitter, access, second, second_end));
}

// Prefixes, suffixes and the order of strings are mostly settled by the first two words.
static bool expand_mismatch(Parser *parser, Call *call, Node *first, Node *first_index, Node *second,
                            Node *second_index) {
    Emitter *emitter = parser->emitter;
    Graph *graph = parser->graph;
    Node *count = call->arguments[call->count - 1], *none = constant_int(graph, -1);
    yield_if(parser, call, (Test){WHEN_LESS_OR_EQUAL, count, constant_int(graph, 0)}, 0.01f, none);
    require_range(parser, first, first_index, count, 0);
    require_range(parser, second, second_index, count, 0);
    int32_t inline_bytes = emitter->block->frequency >= HOT_FREQUENCY ? 16 : is_constant(count) ? 8 : 0;
    if (!machine_supports(IR_TRAILING_ZEROS)) inline_bytes = 0;
    for (int32_t done = 0; done < inline_bytes && !is_unreachable(emitter); done += 8) {
        Node *limit = constant_int(graph, done + 8), *end = EMIT(emitter, IR_MINIMUM, KIND_INT, count, limit);
        Node *difference = emit_word_difference(parser, first, EMIT(emitter, IR_ADD, KIND_INT, first_index, end),
                                                second, EMIT(emitter, IR_ADD, KIND_INT, second_index, end));
        // The first word may start before the range, and the second overlaps bytes that are equal.
        if (!done)
            difference =
                EMIT(emitter, IR_SHIFT_RIGHT_UNSIGNED, KIND_LONG, difference,
                     emit_with_constant(emitter, IR_SHIFT_LEFT, EMIT(emitter, IR_SUBTRACT, KIND_INT, limit, end), 3));
        Block *rest = emit_fork(emitter, is_not_zero(parser, difference), 0.5f);
        Node *place =
            emit_with_constant(emitter, IR_SHIFT_RIGHT, EMIT(emitter, IR_TRAILING_ZEROS, KIND_INT, difference), 3);
        yield(parser, call,
              done ? EMIT(emitter, IR_ADD, KIND_INT, place, emit_with_constant(emitter, IR_ADD, end, -8)) : place);
        emitter->block = rest;
        yield_if(parser, call, (Test){WHEN_LESS_OR_EQUAL, count, limit}, 0.6f, none);
    }
    if (is_unreachable(emitter)) return true;
    limit_range(parser, call, count, LONGEST_SCAN);
    return yield(parser, call,
                 emit_leaf_call(emitter, leaf_mismatch_of_bytes, KIND_INT, 0,
                                NODE_LIST(first, first_index, second, second_index, count)));
}

static bool yield_equality_by(Parser *parser, Call *call, const void *leaf, Node *size) {
    Node *result =
        emit_leaf_call(parser->emitter, leaf, KIND_INT, 0, NODE_LIST(call->arguments[0], call->arguments[1], size));
    result->type = type_of_kind(KIND_BOOLEAN);
    return yield(parser, call, result);
}

// The first and the last word settle a short string, and most that differ. Where it is very hot, masked vectors settle
// 64 bytes, or else two more words 32. `shift` is that of an element.
static bool expand_equality(Parser *parser, Call *call, unsigned shift) {
    Emitter *emitter = parser->emitter;
    Graph *graph = parser->graph;
    Node *first = call->arguments[0], *second = call->arguments[1], *zero = constant_int(graph, 0);
    require(parser, is_not_null(parser, first));
    require(parser, is_not_null(parser, second));
    Node *length = emit_length(parser, first);
    bool is_hot = emitter->block->frequency >= HOT_FREQUENCY, is_very_hot = emitter->block->frequency >= 1;
    yield_if(parser, call, (Test){WHEN_NOT_EQUAL, length, emit_length(parser, second)}, 0.5f, zero);
    if (shift) limit_range(parser, call, length, LONGEST_SCAN); // before the size can overflow
    Node *size = emit_with_constant(emitter, IR_SHIFT_LEFT, length, shift);
    if (is_hot) {
        Node *end = EMIT(emitter, IR_MINIMUM, KIND_INT, size, constant_int(graph, 8));
        Node *head = emit_word_difference(parser, first, end, second, end);
        Node *both = EMIT(emitter, IR_OR, KIND_LONG, head, emit_word_difference(parser, first, size, second, size));
        Node *header_bits =
            emit_select(emitter, (Test){WHEN_LESS, size, constant_int(graph, 4)}, constant_int(graph, 32), zero);
        yield_if(parser, call,
                 is_not_zero(parser, EMIT(emitter, IR_SHIFT_RIGHT_UNSIGNED, KIND_LONG, both, header_bits)), 0.3f, zero);
        yield_if(parser, call, (Test){WHEN_LESS_OR_EQUAL, size, constant_int(graph, 16)}, 0.8f, constant_int(graph, 1));
    }
    if (is_very_hot && !is_unreachable(emitter) && machine_has_masked_access(KIND_BYTE)) {
        Block *longer = emit_fork(emitter, (Test){WHEN_LESS_OR_EQUAL, size, constant_int(graph, FEW_BYTES)}, 0.9f);
        if (!is_unreachable(emitter)) yield_equality_by(parser, call, leaf_few_bytes_equal, size);
        emitter->block = longer;
    } else if (is_very_hot && !is_unreachable(emitter)) {
        Block *longer = emit_fork(emitter, (Test){WHEN_LESS_OR_EQUAL, size, constant_int(graph, 32)}, 0.6f);
        Node *end = constant_int(graph, 16), *late_end = emit_with_constant(emitter, IR_ADD, size, -8);
        Node *early = emit_word_difference(parser, first, end, second, end);
        Node *both =
            EMIT(emitter, IR_OR, KIND_LONG, early, emit_word_difference(parser, first, late_end, second, late_end));
        yield(parser, call, emit_truth(emitter, test_negated(is_not_zero(parser, both))));
        emitter->block = longer;
    }
    if (is_unreachable(emitter)) return true;
    limit_range(parser, call, length, LONGEST_SCAN);
    return yield_equality_by(parser, call, leaf_bytes_equal, size);
}

// An array is often compared with itself, and may be long.
static bool expand_array_equality(Parser *parser, Call *call, unsigned shift) {
    yield_if(parser, call, (Test){WHEN_EQUAL, call->arguments[0], call->arguments[1]}, 0.1f,
             constant_int(parser->graph, 1));
    return is_unreachable(parser->emitter) || expand_equality(parser, call, shift);
}

// The Unsafe has checked that each base is null or an array of primitives.
static bool expand_raw_write(Parser *parser, Call *call, const void *function, Node *size) {
    limit_range(parser, call, size, LONGEST_COPY);
    emit_leaf_call(parser->emitter, function, KIND_VOID, ARRAY_ALIASES, call->count - 1, call->arguments + 1);
    return yield(parser, call, NULL);
}

bool expand_array_intrinsic(Parser *parser, Call *call) {
    Node **arguments = call->arguments;
    switch (call->target->intrinsic) {
    case INTRINSIC_SYSTEM_ARRAYCOPY: return expand_array_copy(parser, call);
    case INTRINSIC_OBJECT_CLONE: return expand_clone(parser, call);
    case INTRINSIC_ARRAYS_COPY_OF: return expand_copy_of(parser, call, false);
    case INTRINSIC_ARRAYS_COPY_OF_RANGE: return expand_copy_of(parser, call, true);
    case INTRINSIC_UTF16_GET_CHAR:
    case INTRINSIC_UTF16_PUT_CHAR: return expand_utf16_access(parser, call);
    case INTRINSIC_UNSAFE_COPY_MEMORY: return expand_raw_write(parser, call, leaf_copy_memory, arguments[5]);
    case INTRINSIC_UNSAFE_SET_MEMORY: return expand_raw_write(parser, call, leaf_set_memory, arguments[3]);
    case INTRINSIC_CRC32_OF_BYTE:
        return cpu_features.aes && expand_as_leaf(parser, call, leaf_crc32_of_byte, 0, constant_int(parser->graph, 1));
    case INTRINSIC_CRC32_OF_ARRAY: return cpu_features.aes && expand_as_leaf(parser, call, leaf_crc32, 0, arguments[3]);
    case INTRINSIC_CRC32C_OF_ARRAY:
        return expand_as_leaf(parser, call, leaf_crc32c, 0, difference(parser, arguments[3], arguments[2]));
    case INTRINSIC_VECTORIZED_MISMATCH: return expand_as_leaf(parser, call, leaf_mismatch, 0, arguments[4]);
    case INTRINSIC_VECTORIZED_HASH_CODE: return expand_as_leaf(parser, call, leaf_hash_code, 0, arguments[2]);
    default: break;
    }
    if (has_trapped(parser, TRAP_INTRINSIC)) return false;
    switch (call->target->intrinsic) {
    case INTRINSIC_ARRAYS_FILL: return expand_fill(parser, call, false);
    case INTRINSIC_ARRAYS_FILL_RANGE: return expand_fill(parser, call, true);
    case INTRINSIC_MISMATCH_OF_BYTES: {
        Node *zero = constant_int(parser->graph, 0);
        return expand_mismatch(parser, call, arguments[0], zero, arguments[1], zero);
    }
    case INTRINSIC_MISMATCH_OF_BYTE_RANGES:
        return expand_mismatch(parser, call, arguments[0], arguments[1], arguments[2], arguments[3]);
    case INTRINSIC_LATIN1_EQUALS: return expand_equality(parser, call, 0);
    case INTRINSIC_ARRAYS_EQUAL_BYTES: return expand_array_equality(parser, call, 0);
    case INTRINSIC_ARRAYS_EQUAL_CHARS: return expand_array_equality(parser, call, 1);
    case INTRINSIC_ARRAYS_EQUAL_INTS: return expand_array_equality(parser, call, 2);
    case INTRINSIC_LATIN1_INDEX_OF_CHAR: return expand_letter_search(parser, call, leaf_index_of_byte, 0);
    case INTRINSIC_LATIN1_LAST_INDEX_OF_CHAR:
        require(parser, is_not_null(parser, arguments[0]));
        return expand_as_leaf(parser, call, leaf_last_index_of_byte, 0, emit_length(parser, arguments[0]));
    case INTRINSIC_UTF16_INDEX_OF_CHAR: return expand_letter_search(parser, call, leaf_index_of_char, 1);
    case INTRINSIC_LATIN1_INDEX_OF: return expand_search(parser, call, leaf_index_of_bytes, 0, 0);
    case INTRINSIC_UTF16_INDEX_OF: return expand_search(parser, call, leaf_index_of_chars, 1, 1);
    case INTRINSIC_UTF16_INDEX_OF_LATIN1: return expand_search(parser, call, leaf_index_of_bytes_in_chars, 1, 0);
    case INTRINSIC_LATIN1_COMPARE_TO_UTF16: return expand_ordering(parser, call, leaf_compare_bytes_to_chars, 0);
    case INTRINSIC_UTF16_COMPARE: return expand_ordering(parser, call, leaf_compare_chars, 1);
    case INTRINSIC_UTF16_TO_BYTES: return expand_to_bytes(parser, call);
    case INTRINSIC_UTF16_GET_CHARS: return expand_get_chars(parser, call);
    case INTRINSIC_LATIN1_INFLATE_TO_CHARS: return expand_conversion(parser, call, leaf_inflate, 0, 0, KIND_CHAR);
    case INTRINSIC_LATIN1_INFLATE_TO_BYTES: return expand_conversion(parser, call, leaf_inflate, 0, 1, KIND_BYTE);
    case INTRINSIC_ENCODE_ISO_CHARS:
    case INTRINSIC_UTF16_COMPRESS_CHARS: return expand_conversion(parser, call, leaf_compress, 0, 0, KIND_BYTE);
    case INTRINSIC_ENCODE_ISO_BYTES:
    case INTRINSIC_UTF16_COMPRESS_BYTES: return expand_conversion(parser, call, leaf_compress, 1, 0, KIND_BYTE);
    case INTRINSIC_ENCODE_ASCII: return expand_conversion(parser, call, leaf_encode_ascii, 0, 0, KIND_BYTE);
    case INTRINSIC_COUNT_POSITIVES:
        require(parser, (Test){WHEN_GREATER_OR_EQUAL, arguments[2], constant_int(parser->graph, 0)});
        require_range(parser, arguments[0], arguments[1], arguments[2], 0);
        return expand_as_leaf(parser, call, leaf_count_positives, 0, arguments[2]);
    default: return false;
    }
}
