// The methods of jdk.internal.vm.vector.VectorSupport, through which the Vector API does all its work. Each takes the
// classes of its vectors, masks and lanes, the number of lanes, its operands and then a function that does the same in
// Java. That function is called if the description is not constant, or if the machine cannot do the operation.
//
// The library has checked ranges and masked shift counts before it calls.
#include "opt/parser.h"

#include "base/log.h"
#include "base/symbol.h"
#include "model/intrinsics.h"
#include "opt/backend.h"
#include "opt/vector_builder.h"

// The constants of VectorSupport.
enum {
    CODE_UNSIGNED_CAST = 18,
    CODE_REINTERPRET,
    CODE_TRUE_COUNT,
    CODE_FIRST_TRUE,
    CODE_LAST_TRUE,
    CODE_MASK_COMPRESS = 28,
    CONDITION_ANY = 4,
    CONDITION_UNSIGNED = 16,
    MODE_BITS_TO_MASK = 1,
};

static const VectorOperation OPERATION_BY_CODE[] = {
    [0] = VECTOR_ABSOLUTE,
    VECTOR_NEGATE,
    VECTOR_SQUARE_ROOT,
    VECTOR_BIT_COUNT,
    VECTOR_ADD,
    VECTOR_SUBTRACT,
    VECTOR_MULTIPLY,
    VECTOR_DIVIDE,
    VECTOR_MINIMUM,
    VECTOR_MAXIMUM,
    VECTOR_AND,
    VECTOR_OR,
    VECTOR_XOR,
    VECTOR_MULTIPLY_ADD,
    VECTOR_SHIFT_LEFT,
    VECTOR_SHIFT_RIGHT,
    VECTOR_SHIFT_RIGHT_UNSIGNED,
    [24] = VECTOR_ROTATE_LEFT,
    VECTOR_ROTATE_RIGHT,
    VECTOR_COMPRESS,
    VECTOR_EXPAND,
    [29] = VECTOR_TRAILING_ZEROS,
    VECTOR_LEADING_ZEROS,
    VECTOR_REVERSE,
    VECTOR_REVERSE_BYTES,
    [119] = VECTOR_ADD_SATURATING,
    VECTOR_SUBTRACT_SATURATING,
    VECTOR_ADD_SATURATING_UNSIGNED,
    VECTOR_SUBTRACT_SATURATING_UNSIGNED,
    VECTOR_MINIMUM_UNSIGNED,
    VECTOR_MAXIMUM_UNSIGNED,
};

static const Relation RELATION_BY_CONDITION[8] = {
    [0] = WHEN_EQUAL,     [1] = WHEN_GREATER,       [3] = WHEN_LESS,
    [4] = WHEN_NOT_EQUAL, [5] = WHEN_LESS_OR_EQUAL, [7] = WHEN_GREATER_OR_EQUAL};

typedef struct Expansion {
    VectorBuilder builder;
    Parser *parser;
    Node **rest; // the arguments that have not been read
    int64_t code;
    Node *address;                    // of a function in the JDK's mathematical library
    VectorClass subject, mask, other; // the first class, that of masks, and that of shuffles or indices
    Lanes lanes;
} Expansion;

// Reading the arguments.

static Node *next_scalar(Expansion *expansion) { return sharpened(expansion->builder.emitter, *expansion->rest++); }

static int64_t next_constant(Expansion *expansion) {
    Node *node = next_scalar(expansion);
    expansion->builder.failed |= !is_constant(node);
    return is_constant(node) ? node->bits : 0;
}

static bool extends(const Class *class, const char *name) {
    for (; class; class = class->super)
        if (symbol_equals(class->name, name)) return true;
    return false;
}

static VectorClass next_class(Expansion *expansion) {
    Node *mirror = next_scalar(expansion);
    Class *class = mirror->operation == IR_OBJECT ? mirror->object->mirrored : NULL;
    expansion->builder.failed |=
        class ? !vm_is_initialized(expansion->parser->compilation, class) : !is_constant(mirror);
    return (VectorClass){class, .is_mask = extends(class, "jdk/internal/vm/vector/VectorSupport$VectorMask")};
}

static Lanes next_lanes(Expansion *expansion) {
    Node *mirror = next_scalar(expansion);
    Kind kind = mirror->operation == IR_OBJECT ? vm_mirrored_kind(expansion->parser->compilation, mirror) : KIND_NONE;
    int64_t count = next_constant(expansion);
    bool fits =
        kind >= KIND_FLOAT && kind <= KIND_LONG && count > 0 && count * lane_size(kind) <= machine_vector_size();
    expansion->builder.failed |= !fits;
    return fits ? lanes_of(kind, (unsigned)count) : lanes_of(KIND_LONG, 1);
}

static VectorClass with_lanes(VectorClass class, Lanes lanes) {
    bool is_shuffle = extends(class.class, "jdk/internal/vm/vector/VectorSupport$VectorShuffle");
    class.lanes = class.is_mask || is_shuffle ? integer_lanes(lanes) : lanes;
    return class;
}

static Node *next_of(Expansion *expansion, VectorClass class) {
    Parser *parser = expansion->parser;
    Node *object = next_scalar(expansion);
    Type type = type_here(parser->emitter, object);
    bool is_known = type.exact && type.non_null && type.class == class.class;
    expansion->builder.failed |= !class.class || (!is_known && has_trapped(parser, TRAP_INTRINSIC));
    if (expansion->builder.failed) return vector_constant(&expansion->builder, expansion->lanes, 0);
    guard(parser, is_not_null(parser, object), TRAP_INTRINSIC);
    guard(parser, has_class(parser, object, class.class), TRAP_INTRINSIC);
    return vector_unbox(parser->emitter, class, object);
}

static Node *next_vector(Expansion *expansion) { return next_of(expansion, expansion->subject); }

// Null if the operation has none.
static Node *next_mask(Expansion *expansion) {
    if (!type_here(expansion->builder.emitter, *expansion->rest).always_null)
        return next_of(expansion, expansion->mask);
    expansion->rest++;
    return NULL;
}

// A lane travels as the bits of a long.
static Node *next_lane(Expansion *expansion) {
    Emitter *emitter = expansion->builder.emitter;
    Kind kind = expansion->lanes.kind;
    Node *value = next_scalar(expansion);
    if (lane_size(kind) < sizeof(int64_t)) value = EMIT(emitter, IR_CONVERT, KIND_INT, value);
    return kind_is_floating(kind) ? EMIT(emitter, IR_REINTERPRET, kind, value) : value;
}

static Node *as_long(Expansion *expansion, Node *lane) {
    Emitter *emitter = expansion->builder.emitter;
    if (kind_is_floating(lane->kind))
        lane = EMIT(emitter, IR_REINTERPRET, integer_of_size(lane_size(lane->kind)), lane);
    return emit_widened(emitter, lane);
}

static VectorPlace next_place(Expansion *expansion) {
    Node *base = next_scalar(expansion), *offset = next_scalar(expansion);
    Type type = type_here(expansion->builder.emitter, base);
    Access access = {.flags = type.non_null ? 0 : ACCESS_UNSAFE, .alias = raw_alias(type)};
    return (VectorPlace){access, base, offset};
}

static VectorOperation operation_of(const Expansion *expansion) {
    return (uint64_t)expansion->code < COUNT_OF(OPERATION_BY_CODE) ? OPERATION_BY_CODE[expansion->code] : VECTOR_NONE;
}

// Results.

static Node *boxed_as(Expansion *expansion, VectorClass class, Node *value) {
    Parser *parser = expansion->parser;
    expansion->builder.failed |= !class.class;
    if (expansion->builder.failed) return NULL;
    float *hottest = &parser->compilation->allocation_frequency;
    *hottest = MAXIMUM(*hottest, parser->emitter->block->frequency);
    return vector_box(parser->emitter, class, value, state_before(parser));
}

static Node *boxed(Expansion *expansion, Node *value) { return boxed_as(expansion, expansion->subject, value); }

// Reads the mask. The lanes that it leaves out are those of `kept`.
static Node *masked(Expansion *expansion, Node *kept, Node *value) {
    Node *mask = next_mask(expansion);
    return mask ? vector_blend(&expansion->builder, expansion->lanes, kept, value, mask) : value;
}

static Node *zeroed_by_mask(Expansion *expansion, Node *value) {
    Node *mask = next_mask(expansion);
    return mask ? vector_binary(&expansion->builder, VECTOR_AND, expansion->lanes, value, mask) : value;
}

// The operations.

static Node *expand_from_bits(Expansion *expansion) {
    VectorBuilder *builder = &expansion->builder;
    if (is_constant_of(expansion->rest[1], MODE_BITS_TO_MASK))
        return boxed(expansion, vector_mask_from_bits(builder, expansion->lanes, next_scalar(expansion)));
    return boxed(expansion, vector_broadcast(builder, expansion->lanes, next_lane(expansion)));
}

static Node *expand_upper_range(Expansion *expansion) {
    Emitter *emitter = expansion->builder.emitter;
    Node *offset = next_scalar(expansion),
         *count = EMIT(emitter, IR_SUBTRACT, KIND_LONG, next_scalar(expansion), offset);
    return boxed(expansion, vector_first_lanes(&expansion->builder, expansion->lanes, count));
}

static Node *expand_add_index(Expansion *expansion) {
    VectorBuilder *builder = &expansion->builder;
    Lanes lanes = expansion->lanes;
    Node *value = next_vector(expansion), *scale = next_scalar(expansion);
    Node *indices =
        vector_convert(builder, integer_lanes(lanes), lanes.kind, vector_pattern(builder, lanes, PATTERN_INDICES));
    if (!is_constant_of(scale, 1)) {
        if (kind_on_stack(lanes.kind) != KIND_INT) scale = EMIT(builder->emitter, IR_CONVERT, lanes.kind, scale);
        indices = vector_binary(builder, VECTOR_MULTIPLY, lanes, indices, vector_broadcast(builder, lanes, scale));
    }
    return boxed(expansion, vector_binary(builder, VECTOR_ADD, lanes, value, indices));
}

static Node *expand_reduction(Expansion *expansion) {
    VectorBuilder *builder = &expansion->builder;
    VectorOperation operation = operation_of(expansion);
    // Saturation depends on the order, and the library starts its unsigned extremes from the signed ones.
    builder->failed |=
        operation > VECTOR_XOR || operation == VECTOR_MINIMUM_UNSIGNED || operation == VECTOR_MAXIMUM_UNSIGNED;
    Node *value = next_vector(expansion);
    value = masked(expansion, vector_identity(builder, operation, expansion->lanes), value);
    return as_long(expansion, vector_reduce(builder, operation, expansion->lanes, value));
}

static Node *expand_extract(Expansion *expansion) {
    VectorBuilder *builder = &expansion->builder;
    Node *value = next_vector(expansion);
    if (!expansion->subject.is_mask)
        return as_long(expansion, vector_extract(builder, expansion->lanes, value, (unsigned)next_constant(expansion)));
    value = vector_mask_to_bits(builder, expansion->lanes, value);
    value = EMIT(builder->emitter, IR_SHIFT_RIGHT_UNSIGNED, KIND_LONG, value, next_scalar(expansion));
    return emit_with_constant(builder->emitter, IR_AND, value, 1);
}

static Node *expand_insert(Expansion *expansion) {
    VectorBuilder *builder = &expansion->builder;
    Lanes lanes = expansion->lanes;
    Node *value = next_vector(expansion), *one = constant_long(builder->emitter->graph, 1);
    Node *mask = vector_mask_from_bits(builder, lanes,
                                       EMIT(builder->emitter, IR_SHIFT_LEFT, KIND_LONG, one, next_scalar(expansion)));
    return boxed(expansion,
                 vector_blend(builder, lanes, value, vector_broadcast(builder, lanes, next_lane(expansion)), mask));
}

static Node *expand_unary(Expansion *expansion) {
    Node *value = next_vector(expansion);
    Node *result = vector_unary(&expansion->builder, operation_of(expansion), expansion->lanes, value);
    return boxed(expansion, masked(expansion, value, result));
}

static Node *expand_binary(Expansion *expansion) {
    Node *left = next_vector(expansion), *right = next_vector(expansion);
    Node *result = vector_binary(&expansion->builder, operation_of(expansion), expansion->lanes, left, right);
    return boxed(expansion, masked(expansion, left, result));
}

static Node *expand_ternary(Expansion *expansion) {
    Node *first = next_vector(expansion), *second = next_vector(expansion), *third = next_vector(expansion);
    VectorInstruction instruction = {operation_of(expansion), expansion->lanes, 0, 0};
    return boxed(expansion,
                 masked(expansion, first, vector_instruction(&expansion->builder, instruction, first, second, third)));
}

static Node *call_library(Expansion *expansion, unsigned operand_count) {
    Node *inputs[3] = {expansion->address};
    expansion->rest++; // its name
    for (unsigned index = 1; index <= operand_count; index++) {
        inputs[index] = next_vector(expansion);
        if (lanes_size(expansion->lanes) < VECTOR_BLOCK) // stray lanes could take its slow path
            inputs[index] = vector_clear_above(&expansion->builder, lanes_size(expansion->lanes), inputs[index]);
    }
    if (expansion->builder.failed) return NULL;
    return boxed(expansion,
                 emit_leaf_call(expansion->builder.emitter, NULL, KIND_VECTOR, 0, 1 + operand_count, inputs));
}

static Node *expand_library_unary(Expansion *expansion) { return call_library(expansion, 1); }
static Node *expand_library_binary(Expansion *expansion) { return call_library(expansion, 2); }

static Node *expand_shift(Expansion *expansion) {
    Node *value = next_vector(expansion), *count = next_scalar(expansion);
    Node *result = vector_shift(&expansion->builder, operation_of(expansion), expansion->lanes, value, count);
    return boxed(expansion, masked(expansion, value, result));
}

static Node *expand_load(Expansion *expansion) {
    VectorPlace place = next_place(expansion);
    return boxed(expansion, expansion->subject.is_mask
                                ? vector_load_booleans(&expansion->builder, expansion->lanes, place)
                                : vector_load(&expansion->builder, expansion->lanes, place, NULL));
}

static Node *expand_masked_load(Expansion *expansion) {
    VectorBuilder *builder = &expansion->builder;
    VectorPlace place = next_place(expansion);
    bool is_in_range = is_constant_of(expansion->rest[2], 1);
    expansion->rest++;
    if (is_in_range && !machine_has_masked_access(expansion->lanes.kind))
        return boxed(expansion, zeroed_by_mask(expansion, vector_load(builder, expansion->lanes, place, NULL)));
    return boxed(expansion, vector_load(builder, expansion->lanes, place, next_mask(expansion)));
}

// The elements of a gather or a scatter. Its indices include the offset.
static VectorPlace next_elements(Expansion *expansion) {
    Lanes lanes = expansion->lanes;
    VectorClass indices = with_lanes(next_class(expansion), lanes_of(KIND_INT, MAXIMUM(lanes.count, 2)));
    VectorPlace place = next_place(expansion);
    expansion->builder.failed |= lane_size(lanes.kind) < sizeof(int32_t) || lanes.count == 1;
    place.access = element_access(lanes.kind);
    place.index = next_of(expansion, indices);
    return place;
}

static Node *expand_gather(Expansion *expansion) {
    VectorPlace elements = next_elements(expansion);
    return boxed(expansion, vector_gather(&expansion->builder, expansion->lanes, elements, next_mask(expansion)));
}

// Lane by lane, in order, which is about as quick as the instruction where there is one.
static Node *expand_scatter(Expansion *expansion) {
    VectorBuilder *builder = &expansion->builder;
    Parser *parser = expansion->parser;
    Lanes lanes = expansion->lanes;
    VectorPlace elements = next_elements(expansion);
    Node *values = next_vector(expansion), *mask = next_mask(expansion);
    Node *chosen = mask ? vector_mask_to_bits(builder, lanes, mask) : constant_long(parser->graph, -1);
    for (unsigned lane = 0; lane < lanes.count && !builder->failed; lane++) {
        Node *bit = emit_with_constant(builder->emitter, IR_AND, chosen, INT64_C(1) << lane);
        Block *skipped = emit_fork(builder->emitter, is_not_zero(parser, bit), 0.5f);
        Node *index = vector_extract(builder, lanes_of(KIND_INT, lanes.count), elements.index, lane);
        emit_write(builder->emitter, elements.access, elements.base, index,
                   vector_extract(builder, lanes, values, lane));
        join_with(parser, skipped);
        CHECK(!builder->failed); // the call would repeat the stores
    }
    return NULL;
}

static Node *expand_store(Expansion *expansion) {
    VectorPlace place = next_place(expansion);
    expansion->rest++;
    Node *value = next_vector(expansion);
    if (expansion->subject.is_mask)
        vector_store_booleans(&expansion->builder, expansion->lanes, place, value);
    else
        vector_store(&expansion->builder, expansion->lanes, place, value,
                     expansion->mask.class ? next_mask(expansion) : NULL);
    return NULL;
}

static Node *expand_test(Expansion *expansion) {
    Graph *graph = expansion->parser->graph;
    Node *bits = vector_mask_to_bits(&expansion->builder, expansion->lanes, next_vector(expansion));
    Node *all = constant_long(graph, (int64_t)(UINT64_MAX >> (64 - expansion->lanes.count)));
    return emit_truth(expansion->builder.emitter, expansion->code == CONDITION_ANY
                                                      ? is_not_zero(expansion->parser, bits)
                                                      : (Test){WHEN_EQUAL, bits, all});
}

static Node *expand_compare(Expansion *expansion) {
    Relation relation = RELATION_BY_CONDITION[expansion->code & 7];
    expansion->builder.failed |= !relation;
    if (expansion->code & CONDITION_UNSIGNED) relation |= WHEN_UNSIGNED;
    if (relation == WHEN_NOT_EQUAL && kind_is_floating(expansion->lanes.kind)) relation |= WHEN_UNORDERED;
    Node *left = next_vector(expansion), *right = next_vector(expansion);
    if (expansion->builder.failed) return NULL;
    Node *mask = vector_compare(&expansion->builder, relation, expansion->lanes, left, right);
    return boxed_as(expansion, expansion->mask, zeroed_by_mask(expansion, mask));
}

static Node *expand_rearrange(Expansion *expansion) {
    Node *value = next_vector(expansion), *indices = next_of(expansion, expansion->other);
    return boxed(expansion,
                 zeroed_by_mask(expansion, vector_permute(&expansion->builder, expansion->lanes, value, indices)));
}

static Node *expand_select(Expansion *expansion) {
    VectorBuilder *builder = &expansion->builder;
    Lanes lanes = expansion->lanes;
    Node *indices = vector_convert(builder, lanes, integer_lanes(lanes).kind, next_vector(expansion));
    return boxed(expansion, zeroed_by_mask(expansion, vector_permute(builder, lanes, next_vector(expansion), indices)));
}

static Node *expand_select_from_two(Expansion *expansion) {
    VectorBuilder *builder = &expansion->builder;
    Lanes lanes = expansion->lanes, integers = integer_lanes(lanes);
    Node *indices = next_vector(expansion);
    if (kind_is_floating(lanes.kind))
        indices = vector_convert(builder, lanes_of(KIND_INT, lanes.count), integers.kind,
                                 vector_convert(builder, lanes, KIND_INT, indices));
    Node *first = vector_permute(builder, lanes, next_vector(expansion), indices);
    Node *second = vector_permute(builder, lanes, next_vector(expansion), indices);
    Node *count = vector_constant(builder, integers, lanes.count);
    Node *is_second = vector_compare(builder, WHEN_EQUAL, integers,
                                     vector_binary(builder, VECTOR_AND, integers, indices, count), count);
    return boxed(expansion, vector_blend(builder, lanes, first, second, is_second));
}

static Node *expand_blend(Expansion *expansion) {
    Node *where_clear = next_vector(expansion), *where_set = next_vector(expansion);
    return boxed(expansion, masked(expansion, where_clear, where_set));
}

// The result is cut short or filled with zeros.
static Node *expand_convert(Expansion *expansion) {
    VectorBuilder *builder = &expansion->builder;
    VectorClass result = next_class(expansion);
    result = with_lanes(result, next_lanes(expansion));
    Node *value = next_vector(expansion);
    Lanes from = expansion->lanes, to = result.lanes;
    unsigned size = lanes_size(from);
    if (expansion->code != CODE_REINTERPRET) {
        from.count = MINIMUM(from.count, to.count);
        value = (expansion->code == CODE_UNSIGNED_CAST ? vector_zero_extend : vector_convert)(builder, from, to.kind,
                                                                                              value);
        size = from.count * lane_size(to.kind);
    }
    return boxed_as(expansion, result, size < lanes_size(to) ? vector_clear_above(builder, size, value) : value);
}

static Node *count_of(Expansion *expansion, Operation operation, Node *bits) {
    expansion->builder.failed |= !machine_supports(operation);
    return EMIT(expansion->builder.emitter, operation, KIND_INT, bits);
}

static Node *expand_compress(Expansion *expansion) {
    VectorBuilder *builder = &expansion->builder;
    if (expansion->code == CODE_MASK_COMPRESS) {
        expansion->rest++;
        Node *bits = vector_mask_to_bits(builder, expansion->lanes, next_of(expansion, expansion->mask));
        Node *count = as_long(expansion, count_of(expansion, IR_BIT_COUNT, bits));
        return boxed_as(expansion, expansion->mask, vector_first_lanes(builder, expansion->lanes, count));
    }
    Node *value = next_vector(expansion), *mask = next_of(expansion, expansion->mask);
    return boxed(expansion, vector_compress(builder, operation_of(expansion), expansion->lanes, value, mask));
}

static Node *expand_mask_reduction(Expansion *expansion) {
    Emitter *emitter = expansion->builder.emitter;
    unsigned count = expansion->lanes.count;
    Node *bits = vector_mask_to_bits(&expansion->builder, expansion->lanes, next_vector(expansion));
    switch (expansion->code) {
    case CODE_TRUE_COUNT: return as_long(expansion, count_of(expansion, IR_BIT_COUNT, bits));
    case CODE_FIRST_TRUE:
        if (count < 64) bits = emit_with_constant(emitter, IR_OR, bits, INT64_C(1) << count);
        return as_long(expansion, count_of(expansion, IR_TRAILING_ZEROS, bits));
    case CODE_LAST_TRUE:
        return as_long(expansion, EMIT(emitter, IR_SUBTRACT, KIND_INT, constant_int(emitter->graph, 63),
                                       count_of(expansion, IR_LEADING_ZEROS, bits)));
    default: return bits;
    }
}

// `head` lists the arguments before the class of the lanes: an operation's code or address, the first class, that of a
// shuffle and that of a mask.
static const struct {
    const char *head;
    Node *(*expand)(Expansion *expansion);
} EXPANDERS[] = {
#define ROW(name, head, expand) [INTRINSIC_VECTOR_##name - INTRINSIC_VECTOR_FROM_BITS] = {head, expand}
    ROW(FROM_BITS, "v", expand_from_bits),
    ROW(UPPER_RANGE, "v", expand_upper_range),
    ROW(ADD_INDEX, "v", expand_add_index),
    ROW(REDUCTION, "cvm", expand_reduction),
    ROW(EXTRACT, "v", expand_extract),
    ROW(INSERT, "v", expand_insert),
    ROW(UNARY, "cvm", expand_unary),
    ROW(BINARY, "cvm", expand_binary),
    ROW(TERNARY, "cvm", expand_ternary),
    ROW(LIBRARY_UNARY, "av", expand_library_unary),
    ROW(LIBRARY_BINARY, "av", expand_library_binary),
    ROW(SHIFT, "cvm", expand_shift),
    ROW(LOAD, "v", expand_load),
    ROW(MASKED_LOAD, "vm", expand_masked_load),
    ROW(GATHER, "vm", expand_gather),
    ROW(STORE, "v", expand_store),
    ROW(MASKED_STORE, "vm", expand_store),
    ROW(SCATTER, "vm", expand_scatter),
    ROW(TEST, "cv", expand_test),
    ROW(COMPARE, "cvm", expand_compare),
    ROW(REARRANGE, "vsm", expand_rearrange),
    ROW(SELECT, "vm", expand_select),
    ROW(SELECT_FROM_TWO, "v", expand_select_from_two),
    ROW(BLEND, "vm", expand_blend),
    ROW(CONVERT, "cv", expand_convert),
    ROW(COMPRESS, "cvm", expand_compress),
    ROW(MASK_REDUCTION, "cv", expand_mask_reduction),
#undef ROW
};

bool expand_vector_intrinsic(Parser *parser, Call *call) {
    if (call->target->intrinsic == INTRINSIC_VECTOR_REBOX) return yield(parser, call, call->arguments[0]);
    unsigned row = (unsigned)call->target->intrinsic - INTRINSIC_VECTOR_FROM_BITS;
    if (row >= COUNT_OF(EXPANDERS) || !machine_vector_size()) return false;
    Expansion expansion = {.builder.emitter = parser->emitter, .parser = parser, .rest = call->arguments};
    for (const char *letter = EXPANDERS[row].head; *letter; letter++) {
        if (*letter == 'c')
            expansion.code = next_constant(&expansion);
        else if (*letter == 'a')
            expansion.address = next_scalar(&expansion);
        else
            *(*letter == 'v'   ? &expansion.subject
              : *letter == 'm' ? &expansion.mask
                               : &expansion.other) = next_class(&expansion);
    }
    Lanes lanes = next_lanes(&expansion);
    expansion.subject = with_lanes(expansion.subject, lanes);
    expansion.mask = with_lanes(expansion.mask, lanes);
    expansion.other = with_lanes(expansion.other, lanes);
    expansion.lanes = expansion.subject.lanes;
    Node *result = expansion.builder.failed ? NULL : EXPANDERS[row].expand(&expansion);
    if (!expansion.builder.failed) return yield(parser, call, result);
    LOG(JIT, DEBUG, "The vector operation %s %ld on %u lanes runs in Java", call->target->name->text, expansion.code,
        lanes.count);
    call_out_of_line(parser, call); // inlined, its loops would crowd out the operations that can be compiled
    return true;
}
