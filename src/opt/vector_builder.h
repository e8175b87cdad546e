// The Vector API's intrinsics and the pass `vectorize` both make vectors through a VectorBuilder, which emits an
// operation as one node if the machine has it, and composes it from others if not.
#pragma once

#include "opt/emitter.h"
#include "opt/vector.h"

// Once it has failed, what it gives means nothing. It has emitted only nodes that vanish if they are not used, but for
// stores.
typedef struct VectorBuilder {
    Emitter *emitter;
    bool failed;
} VectorBuilder;

// vector_arithmetic.c. Lanes are bytes, shorts, ints, longs, floats or doubles. Inputs that are not needed are null.
Node *vector_instruction(VectorBuilder *builder, VectorInstruction instruction, Node *first, Node *second, Node *third);
Node *vector_binary(VectorBuilder *builder, VectorOperation operation, Lanes lanes, Node *left, Node *right);
Node *vector_with_constant(VectorBuilder *builder, VectorOperation operation, Lanes lanes, Node *left, int64_t right);
Node *vector_unary(VectorBuilder *builder, VectorOperation operation, Lanes lanes, Node *value);
// A shift or a rotation of all lanes by an int, which is taken modulo their bits.
Node *vector_shift(VectorBuilder *builder, VectorOperation operation, Lanes lanes, Node *value, Node *count);
Node *vector_broadcast(VectorBuilder *builder, Lanes lanes, Node *scalar);
Node *vector_constant(VectorBuilder *builder, Lanes lanes, int64_t bits); // in each lane
Node *vector_pattern(VectorBuilder *builder, Lanes lanes, VectorPattern pattern);
Node *vector_compare(VectorBuilder *builder, Relation relation, Lanes lanes, Node *left, Node *right);
Node *vector_blend(VectorBuilder *builder, Lanes lanes, Node *where_clear, Node *where_set, Node *mask);

// vector_lanes.c
Node *vector_convert(VectorBuilder *builder, Lanes from, Kind to, Node *value); // as a cast does
Node *vector_zero_extend(VectorBuilder *builder, Lanes from, Kind to, Node *value);
Node *vector_clear_above(VectorBuilder *builder, unsigned size, Node *value);
Node *vector_permute(VectorBuilder *builder, Lanes lanes, Node *value, Node *indices); // which wrap
Node *vector_compress(VectorBuilder *builder, VectorOperation operation, Lanes lanes, Node *value,
                      Node *mask); // or expand
Node *vector_extract(VectorBuilder *builder, Lanes lanes, Node *value, unsigned index);
Node *vector_identity(VectorBuilder *builder, VectorOperation reduction, Lanes lanes);
// Joins halves, but for floating products, which go from the first lane to the last.
Node *vector_reduce(VectorBuilder *builder, VectorOperation reduction, Lanes lanes, Node *value);
Node *vector_mask_to_bits(VectorBuilder *builder, Lanes lanes, Node *mask);
Node *vector_mask_from_bits(VectorBuilder *builder, Lanes lanes, Node *bits);
Node *vector_first_lanes(VectorBuilder *builder, Lanes lanes, Node *count); // a mask; the long is from 0 to 64

// The `kind` of the access is ignored. Lanes that a mask leaves out are not touched, and load as zero.
typedef struct VectorPlace {
    Access access;
    Node *base, *index;
} VectorPlace;
Node *vector_load(VectorBuilder *builder, Lanes lanes, VectorPlace place, Node *mask);
void vector_store(VectorBuilder *builder, Lanes lanes, VectorPlace place, Node *value, Node *mask);
Node *vector_gather(VectorBuilder *builder, Lanes lanes, VectorPlace elements,
                    Node *mask); // `index` is a vector of ints

// vector_boxes.c. The Vector API's objects: vectors, shuffles and masks. Each holds only an array of its lanes.
typedef struct VectorClass {
    Class *class;
    Lanes lanes;
    bool is_mask; // its array is of booleans
} VectorClass;
Node *vector_box(Emitter *emitter, VectorClass class, Node *value, FrameState *state);
Node *vector_unbox(Emitter *emitter, VectorClass class, Node *object);              // which is of that class
Node *vector_load_booleans(VectorBuilder *builder, Lanes lanes, VectorPlace place); // as a mask
void vector_store_booleans(VectorBuilder *builder, Lanes lanes, VectorPlace place, Node *mask);
Node *vector_fold(Node *node);                    // for a pure vector node, as `fold` does
Node *vector_lower(Emitter *emitter, Node *node); // a box or an unboxing
