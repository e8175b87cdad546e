// Runs most trips of a counted loop on vectors, in loops before it. The loop stays, and does the trips that are left.
//
// Each access must move by one element a trip, and each phi be a counter or a reduction. A body that was unrolled by
// hand counts as that many trips.
//
// Checks and exits besides the bound must come before the stores. A vector of trips first finds out whether any of them
// would leave, with loads that are kept inside their arrays, and if so hands over to the loop. Otherwise all of its
// trips are real, and so their accesses are in range.
//
// An unrolled loop does the bulk. Where masks are cheap, a masked trip before it aligns a stream, and masked trips
// after it do the rest; elsewhere single vectors follow it.
#include "opt/backend.h"
#include "opt/memory.h"
#include "opt/passes.h"
#include "opt/vectorizer.h"

#include <stdlib.h>
#include <string.h>

#define LEAST_TRIPS 12.0f
#define LEAST_SINGLE_TRIPS 16.0f // of a loop that has an exit or an ordered reduction
enum {
    MOST_LOOP_NODES = 96,
    MOST_LOOP_BLOCKS = 14,
    MOST_LINEAR_DEPTH = 6,
    MOST_COPY_DEPTH = 8,
    MOST_TERMS = 33,
    MOST_SLOPE = 1 << 16,
    MOST_OFFSET = 1 << 20,
    UNROLLING = 4,
    MOST_UNROLLED_NODES = 24,
    LEAST_ALIGNED_VECTORS = 8,
    TRIAL_LANES = 4,
    MOST_NODES_IN_A_SUMS_SHADOW = 7,
};

static Emitter *emitter_of(const Vectorizer *vectorizer) { return vectorizer->builder.emitter; }

static Node *long_of(const Vectorizer *vectorizer, int64_t value) {
    return constant_long(emitter_of(vectorizer)->graph, value);
}

static Node *count_if(Vectorizer *vectorizer, Test test) {
    return emit_select(emitter_of(vectorizer), test, vectorizer->count, long_of(vectorizer, 0));
}

// The loop's shape.

static bool is_plain_access(const Node *node) {
    return (node->operation == IR_LOAD || node->operation == IR_STORE) && node->access.kind != KIND_REFERENCE &&
           !(node->access.flags & ACCESS_ORDERED) &&
           (is_array_alias(node->access.alias) || node->access.flags & ACCESS_UNSAFE);
}

static bool read_phi(Vectorizer *vectorizer, Node *phi) {
    if (phi->block != vectorizer->loop->header || counter_step(vectorizer->loop, phi)) return true;
    if (vectorizer->reduction_count == MOST_REDUCTIONS) return false;
    Reduction *reduction = &vectorizer->reductions[vectorizer->reduction_count++];
    reduction->phi = phi;
    return recognize_reduction(vectorizer->loop, reduction);
}

// An invariant test may be all that makes an access safe.
static bool read_exit(Vectorizer *vectorizer, Block *block, Test test) {
    const Loop *loop = vectorizer->loop;
    if (test.left->kind == KIND_REFERENCE || (is_invariant(loop, test.left) && is_invariant(loop, test.right)))
        return false;
    for (; vectorizer->early_streams < vectorizer->streams.count; vectorizer->early_streams++) {
        const Node *access = vectorizer->streams.items[vectorizer->early_streams].access;
        Type base = access->inputs[0]->type;
        if (access->operation != IR_LOAD || !block_dominates(access->block, loop_latch(loop)) ||
            (access->access.flags & ACCESS_UNSAFE && !(base.non_null && type_is_array(base))))
            return false;
    }
    VECTOR_PUSH(&vectorizer->exits, ((Exit){block, test}));
    return true;
}

// Lists the reductions, the exits and the accesses. False unless the loop has the right shape.
static bool read_loop(Vectorizer *vectorizer) {
    Loop *loop = vectorizer->loop;
    bool is_tested = false;
    BlockList blocks = loop_blocks(emitter_of(vectorizer)->graph, loop);
    FOR_EACH_IN(block, blocks) FOR_EACH_NODE(node, block) {
        Operation operation = node->operation;
        if (node == vectorizer->bound.test) {
            is_tested = true;
        } else if (operation == IR_BRANCH) {
            Test test;
            FOR_EACH_IN(successor, block->successors)
            if (!loop_contains(loop, successor) && !(edge_test(successor, &test) && read_exit(vectorizer, block, test)))
                return false;
        } else if (operation == IR_GUARD) {
            if (!read_exit(vectorizer, block, test_negated(test_of(node)))) return false;
        } else if (operation == IR_PHI) {
            if (!read_phi(vectorizer, node)) return false;
        } else if (is_plain_access(node)) {
            if (operation == IR_STORE && !is_tested) return false;
            VECTOR_PUSH(&vectorizer->streams, (Stream){.access = node});
        } else if (operation == IR_KEEP_ALIVE) {
            if (!is_invariant(loop, node->inputs[0])) return false;
        } else if (!node_has(node, IS_PURE) && operation != IR_JUMP && operation != IR_CHECKPOINT) {
            return false;
        }
    }
    return vectorizer->streams.count || vectorizer->reduction_count;
}

static bool only_fills(const Vectorizer *vectorizer) {
    VECTOR_FOR_EACH (stream, &vectorizer->streams) {
        if (stream->access->operation == IR_LOAD) return false;
        const Node *value = stream->access->inputs[2];
        if (!is_invariant(vectorizer->loop, value->operation == IR_NARROW ? value->inputs[0] : value)) return false;
    }
    return !vectorizer->reduction_count && !vectorizer->exits.count;
}

static bool only_searches(const Vectorizer *vectorizer) {
    VECTOR_FOR_EACH (stream, &vectorizer->streams)
        if (stream->access->operation == IR_STORE) return false;
    return !vectorizer->reduction_count;
}

static bool has_ordered_reduction(const Vectorizer *vectorizer) {
    for (unsigned index = 0; index < vectorizer->reduction_count; index++)
        if (vectorizer->reductions[index].is_ordered) return true;
    return false;
}

// Whether a scalar trip takes longer than the floating operation that it must wait for anyway.
static bool outlasts_its_sum(const Graph *graph, const Loop *loop) {
    BlockList blocks = loop_blocks(graph, loop);
    FOR_EACH_IN(block, blocks) FOR_EACH_NODE(node, block) {
        Operation operation = node->operation;
        if (kind_is_floating(node->kind) && (operation == IR_DIVIDE || operation == IR_SQUARE_ROOT ||
                                             operation == IR_CONVERT || operation == IR_FROM_HALF))
            return true;
    }
    return loop_size(graph, loop) > MOST_NODES_IN_A_SUMS_SHADOW;
}

// Trips that are sure to pass the bound. A counter that rises by one is the position, which spares most streams an
// index.
static void count_sure_trips(Vectorizer *vectorizer) {
    Emitter *emitter = emitter_of(vectorizer);
    const Bound *bound = &vectorizer->bound;
    Node *first = emit_widened(emitter, bound->counter->inputs[0]), *limit = emit_widened(emitter, bound->limit);
    Node *low = bound->step > 0 ? first : limit, *high = bound->step > 0 ? limit : first;
    bool is_int = bound->counter->kind == KIND_INT;
    Node *distance = emit_with_constant(emitter, IR_ADD, EMIT(emitter, IR_SUBTRACT, KIND_LONG, high, low),
                                        is_int && bound->inclusive);
    vectorizer->start = is_int && bound->step == 1 ? first : long_of(vectorizer, 0);
    vectorizer->count =
        emit_with_constant(emitter, IR_SHIFT_RIGHT, emit_with_constant(emitter, IR_MAXIMUM, distance, 0),
                           __builtin_ctz((unsigned)bound->step));
    if (is_int) return;
    vectorizer->count = emit_with_constant(emitter, IR_MINIMUM, vectorizer->count, INT32_MAX);
    vectorizer->count = count_if(vectorizer, (Test){WHEN_LESS, low, high}); // the distance may have wrapped
}

// Streams.

// An int is linear as a long only while it does not wrap. If it would, no trip runs on vectors.
static Node *widened_unless_it_wraps(Vectorizer *vectorizer, Node *start, int64_t slope) {
    Emitter *emitter = emitter_of(vectorizer);
    Node *first = emit_widened(emitter, start),
         *gain = emit_with_constant(emitter, IR_MULTIPLY, vectorizer->count, slope);
    Node *last =
        emit_with_constant(emitter, IR_ADD, EMIT(emitter, IR_ADD, KIND_LONG, first, gain), -(int64_t)INT32_MIN);
    vectorizer->count = count_if(vectorizer, (Test){WHEN_BELOW_OR_EQUAL, last, long_of(vectorizer, UINT32_MAX)});
    return first;
}

// The value of an integer on the first trip, and what it gains on each, modulo its width. Null if that is no constant.
static Node *first_value(Vectorizer *vectorizer, Node *node, unsigned depth, int64_t *slope) {
    Emitter *emitter = emitter_of(vectorizer);
    Operation operation = node->operation;
    *slope = counter_step(vectorizer->loop, node);
    if (is_invariant(vectorizer->loop, node)) return node;
    if (*slope) return llabs(*slope) <= MOST_SLOPE ? node->inputs[0] : NULL;
    if (!depth || !node_has(node, IS_PURE) || !kind_is_integer(node->inputs[0]->kind)) return NULL;
    Node *left = first_value(vectorizer, node->inputs[0], depth - 1, slope),
         *right = node->inputs[node->input_count - 1];
    if (!left) return NULL;
    if (operation == IR_CONVERT && node->kind == KIND_INT) return EMIT(emitter, IR_CONVERT, KIND_INT, left);
    if (operation == IR_CONVERT) return widened_unless_it_wraps(vectorizer, left, *slope);
    int64_t right_slope;
    if ((operation == IR_ADD || operation == IR_SUBTRACT) &&
        (right = first_value(vectorizer, right, depth - 1, &right_slope)))
        *slope += operation == IR_ADD ? right_slope : -right_slope;
    else if (has_constant_operand(node, IR_SHIFT_LEFT) && (uint64_t)right->bits < 16)
        *slope *= INT64_C(1) << right->bits;
    else if (operation == IR_NEGATE)
        return *slope = -*slope, EMIT(emitter, IR_NEGATE, node->kind, left);
    else
        return NULL;
    return llabs(*slope) <= MOST_SLOPE ? EMIT(emitter, operation, node->kind, left, right) : NULL;
}

// An int index that wrapped upward would be out of range, and so never used.
static bool adds_small_constant(const Node *index) {
    if (!has_constant_operand(index, IR_ADD)) return false;
    int64_t constant = index->inputs[1]->bits;
    return range_contains(type_range(-MOST_OFFSET, MOST_OFFSET), constant) &&
           (constant > 0 || index->kind == KIND_LONG || index->inputs[0]->type.minimum >= INT32_MIN - constant);
}

static bool locate(Vectorizer *vectorizer, Stream *stream) {
    Emitter *emitter = emitter_of(vectorizer);
    Access access = stream->access->access;
    Node *index = stream->access->inputs[1];
    int64_t offset = access.offset, slope, size = lane_size(access.kind);
    if (adds_small_constant(index) && !is_invariant(vectorizer->loop, index)) {
        offset += index->inputs[1]->bits * (1 << access.shift);
        index = index->inputs[0];
    }
    Node *first = first_value(vectorizer, index, MOST_LINEAR_DEPTH, &slope);
    if (!first || !slope) return false;
    if (stream == vectorizer->streams.items && slope << access.shift > size) {
        vectorizer->copies = (unsigned)((slope << access.shift) / size);
        vectorizer->start = long_of(vectorizer, 0);
    }
    if (vectorizer->copies > 1 && (slope < 0 || slope % vectorizer->copies)) return false;
    slope /= vectorizer->copies;
    if (llabs(slope) << access.shift != size || (access.shift && llabs(slope) != 1) || llabs(offset) > INT32_MAX / 2 ||
        !is_invariant(vectorizer->loop, stream->access->inputs[0]))
        return false;
    // An index that every trip uses stays in range. One under a mask may wrap on the trips that leave it out.
    bool may_wrap = first->kind == KIND_INT && !block_dominates(stream->access->block, loop_latch(vectorizer->loop));
    first = may_wrap ? widened_unless_it_wraps(vectorizer, first, slope) : emit_widened(emitter, first);
    stream->direction = slope > 0 ? 1 : -1;
    stream->offset = (int32_t)offset;
    stream->origin =
        emit_with_constant(emitter, IR_ADD, emit_with_constant(emitter, IR_SHIFT_LEFT, first, access.shift), offset);
    stream->index = EMIT(emitter, IR_SUBTRACT, KIND_LONG, first,
                         emit_with_constant(emitter, IR_MULTIPLY, vectorizer->start, slope));
    if (is_constant_of(stream->index, 0)) stream->index = NULL;
    return true;
}

// A load may be in range only because an earlier trip leaves.
static void keep_inside_array(Vectorizer *vectorizer, const Stream *stream) {
    Emitter *emitter = emitter_of(vectorizer);
    Access access = stream->access->access;
    Node *array = stream->access->inputs[0];
    Kind element = access.flags & ACCESS_UNSAFE ? array->type.class->element_kind : access.kind;
    Node *size =
        emit_with_constant(emitter, IR_SHIFT_LEFT, emit_widened(emitter, EMIT(emitter, IR_LENGTH, KIND_INT, array)),
                           object_model.element_shift[element]);
    // The bytes of the array on either side of the first access.
    Node *before = emit_with_constant(emitter, IR_ADD, stream->origin, -(int64_t)array_base(element));
    Node *after = emit_with_constant(emitter, IR_ADD, EMIT(emitter, IR_SUBTRACT, KIND_LONG, size, before),
                                     -(int64_t)lane_size(access.kind));
    Node *further = emit_with_constant(emitter, IR_SHIFT_RIGHT, stream->direction > 0 ? after : before,
                                       object_model.element_shift[access.kind]);
    vectorizer->count =
        EMIT(emitter, IR_MINIMUM, KIND_LONG, vectorizer->count, emit_with_constant(emitter, IR_ADD, further, 1));
    vectorizer->count =
        count_if(vectorizer,
                 (Test){WHEN_GREATER_OR_EQUAL, EMIT(emitter, IR_OR, KIND_LONG, before, after), long_of(vectorizer, 0)});
}

// Whether `copy` is computed as `model` is, from the streams that are `distance` further on.
static bool is_copy(const Vectorizer *vectorizer, const Node *model, const Node *copy, unsigned distance,
                    unsigned depth) {
    if (is_invariant(vectorizer->loop, model)) return model == copy;
    if (model->operation == IR_LOAD) {
        for (const Stream *stream = vectorizer->streams.items;
             stream + distance < vectorizer->streams.items + vectorizer->streams.count; stream++)
            if (stream->access == model) return stream[distance].access == copy;
        return false;
    }
    bool is_same = depth && node_has(model, IS_PURE) && model->operation == copy->operation &&
                   model->kind == copy->kind && model->relation == copy->relation && model->bits == copy->bits;
    for (unsigned index = 0; is_same && index < model->input_count; index++)
        is_same = is_copy(vectorizer, model->inputs[index], copy->inputs[index], distance, depth - 1);
    return is_same;
}

typedef struct Terms {
    Node *items[MOST_TERMS]; // null once taken
    unsigned count;
} Terms;

static bool list_terms(const Loop *loop, Operation operation, Node *node, Terms *terms) {
    if (node->operation == operation && !is_invariant(loop, node))
        return list_terms(loop, operation, node->inputs[0], terms) &&
               list_terms(loop, operation, node->inputs[1], terms);
    if (terms->count == MOST_TERMS) return false;
    terms->items[terms->count++] = node;
    return true;
}

// Takes a term out for each copy of the body, or none.
static bool take_copies(const Vectorizer *vectorizer, const Node *model, Terms *terms) {
    Terms left = *terms;
    unsigned length = vectorizer->streams.count / vectorizer->copies;
    for (unsigned distance = 0; distance < vectorizer->streams.count; distance += length) {
        Node **term = left.items, **end = left.items + left.count;
        while (term < end && !(*term && is_copy(vectorizer, model, *term, distance, MOST_COPY_DEPTH))) term++;
        if (term == end) return false;
        *term = NULL;
    }
    *terms = left;
    return true;
}

// The terms may join in any order, so each copy's are found wherever they stand. Only the phi may be left over.
static bool roll_up_reduction(const Vectorizer *vectorizer, Reduction *reduction) {
    Terms terms = {0};
    if (reduction->is_ordered || !list_terms(vectorizer->loop, reduction->operation, reduction->phi->inputs[1], &terms))
        return false;
    reduction->terms.arena = emitter_of(vectorizer)->graph->arena;
    for (unsigned index = 0; index < terms.count; index++) {
        Node *model = terms.items[index];
        if (model && take_copies(vectorizer, model, &terms)) VECTOR_PUSH(&reduction->terms, model);
    }
    unsigned phis = 0;
    for (unsigned index = 0; index < terms.count; index++) phis += terms.items[index] == reduction->phi;
    return phis == 1 && terms.count == reduction->terms.count * vectorizer->copies + 1;
}

// Keeps the first copy of a body that does the same to several elements in turn.
static bool roll_up(Vectorizer *vectorizer) {
    const Stream *streams = vectorizer->streams.items;
    unsigned copies = vectorizer->copies, length = vectorizer->streams.count / copies;
    if (copies & (copies - 1) || vectorizer->streams.count % copies || vectorizer->exits.count) return false;
    for (unsigned index = 0; index < vectorizer->streams.count; index++) {
        const Stream *model = &streams[index % length], *copy = &streams[index];
        const Node *first = model->access, *other = copy->access;
        if (first->operation != other->operation || first->access.kind != other->access.kind ||
            first->access.shift != other->access.shift || first->inputs[0] != other->inputs[0] ||
            model->index != copy->index ||
            copy->offset - model->offset != (int32_t)(index / length * lane_size(first->access.kind)) ||
            !block_dominates(other->block, loop_latch(vectorizer->loop)) ||
            (first->operation == IR_STORE &&
             !is_copy(vectorizer, first->inputs[2], other->inputs[2], index - index % length, MOST_COPY_DEPTH)))
            return false;
    }
    for (unsigned index = 0; index < vectorizer->reduction_count; index++)
        if (!roll_up_reduction(vectorizer, &vectorizer->reductions[index])) return false;
    vectorizer->streams.count = length;
    vectorizer->count = emit_with_constant(emitter_of(vectorizer), IR_MULTIPLY, vectorizer->count, copies);
    return true;
}

static bool may_conflict(const Node *first, const Node *second) {
    uint8_t one = first->access.alias, other = second->access.alias;
    return (first->operation == IR_STORE || second->operation == IR_STORE) &&
           (one == other || one == ALIAS_UNKNOWN || other == ALIAS_UNKNOWN);
}

// Running trips together lets a later trip's `first` go before an earlier trip's `second`. That is wrong only if they
// touch the same bytes. If they move alike, that takes `second` ahead by less than a vector; if not, their ranges meet.
static void rule_out_overlap(Vectorizer *vectorizer, const Stream *first, const Stream *second) {
    Emitter *emitter = emitter_of(vectorizer);
    int64_t size = lane_size(first->access->access.kind), other_size = lane_size(second->access->access.kind);
    const Stream *ahead = first->direction > 0 ? second : first, *behind = first->direction > 0 ? first : second;
    Node *distance = first->index == second->index && first->direction == second->direction && size == other_size &&
                             first->access->access.shift == second->access->access.shift
                         ? long_of(vectorizer, (int64_t)ahead->offset - behind->offset)
                         : EMIT(emitter, IR_SUBTRACT, KIND_LONG, ahead->origin, behind->origin);
    Node *reach = long_of(vectorizer, size * vectorizer->lanes - 1), *least = long_of(vectorizer, 1);
    if (first->direction != second->direction || size != other_size) {
        least = emit_with_constant(emitter, IR_MULTIPLY, vectorizer->count, -(size + other_size));
        reach = emit_with_constant(emitter, IR_MULTIPLY, least, -2);
    }
    Node *if_same = count_if(vectorizer, (Test){WHEN_GREATER_OR_EQUAL | WHEN_UNSIGNED,
                                                EMIT(emitter, IR_SUBTRACT, KIND_LONG, distance, least), reach});
    if (if_same != vectorizer->count)
        vectorizer->count =
            emit_select(emitter, (Test){WHEN_EQUAL, first->access->inputs[0], second->access->inputs[0]}, if_same,
                        vectorizer->count);
}

// The new loops.

typedef struct Progress {
    Node *position;
    Node *totals[MOST_REDUCTIONS];
    Block *block;             // of one that has met an exit
    struct Progress *stopped; // a list of those
} Progress;

static Lanes lanes_of_total(const Vectorizer *vectorizer, unsigned index) {
    return lanes_of(vectorizer->reductions[index].phi->kind, vectorizer->lanes);
}

static Node *join(Vectorizer *vectorizer, unsigned index, Node *first, Node *second) {
    if (vectorizer->reductions[index].is_ordered) return second;
    return vector_binary(&vectorizer->builder, vector_operation_of(vectorizer->reductions[index].operation),
                         lanes_of_total(vectorizer, index), first, second);
}

// The emitter learns nothing of the branches here, so what does not change in a loop may later move out of it.
static void enter(Emitter *emitter, Block *block, Block *dominator) {
    block_set_dominator(block, dominator);
    emitter->block = block;
    memory_start(emitter);
}

static Node *loop_phi(Emitter *emitter, Node *first) {
    return emit_loop_phi(emitter, node_new(emitter->graph, IR_PHI, first->kind, NODE_LIST(first, first)));
}

// The body's dominators, up to the header, are the rest of the loop.
static void move_invariants_out(Block *header, Block *body, Block *preheader) {
    if (body->dominator != header) move_invariants_out(header, body->dominator, preheader);
    FOR_EACH_NODE(node, body) {
        bool moves = node_has(node, IS_PURE);
        for (unsigned index = 0; moves && index < node->input_count; index++) {
            const Block *source = node->inputs[index]->block;
            moves = source != header && source != body && source != body->dominator;
        }
        if (!moves) continue;
        node_remove(node);
        block_append(preheader, node);
    }
}

// Goes on where no trip of the vector leaves. A search stops at the very trip that does, and any other loop before the
// vector.
static void stop_at_exits(Vectorizer *vectorizer, Progress *progress, Node *active) {
    Emitter *emitter = emitter_of(vectorizer);
    Graph *graph = emitter->graph;
    Node *leaving = translate_exits(vectorizer, progress->position, active);
    Block *block = emitter->block;
    float stopping = MINIMUM((float)vectorizer->lanes / vectorizer->loop->trips, 0.4f);
    block_append(block, branch_new(graph, (Test){WHEN_EQUAL, leaving, long_of(vectorizer, 0)}));
    Block *rest = block_add_successor(graph, block, 1 - stopping);
    Progress *stopped = progress->stopped = arena_duplicate(graph->arena, progress, sizeof *progress);
    stopped->block = block_add_successor(graph, block, stopping);
    enter(emitter, stopped->block, block);
    Operation counting = vectorizer->direction > 0 ? IR_TRAILING_ZEROS : IR_LEADING_ZEROS;
    if (only_searches(vectorizer) && machine_supports(counting)) {
        if (vectorizer->direction < 0)
            leaving = emit_with_constant(emitter, IR_SHIFT_LEFT, leaving, 64 - vectorizer->lanes);
        stopped->position = EMIT(emitter, IR_ADD, KIND_LONG, stopped->position,
                                 EMIT(emitter, IR_ZERO_EXTEND, KIND_LONG, EMIT(emitter, counting, KIND_INT, leaving)));
    }
    enter(emitter, rest, block);
    rest->memory = block->memory; // so the loads serve again
}

// Goes on where the loops' end meets the ways out of them.
static void merge_stopped(Vectorizer *vectorizer, Progress *progress, Block *dominator) {
    Emitter *emitter = emitter_of(vectorizer);
    Graph *graph = emitter->graph;
    Block *merge = block_new(graph);
    progress->block = emitter->block;
    for (const Progress *each = progress; each; each = each->stopped) block_jump(graph, each->block, merge);
    enter(emitter, merge, dominator);
    for (unsigned index = 0; index <= vectorizer->reduction_count; index++) {
        Node **value = index ? &progress->totals[index - 1] : &progress->position;
        Node *phi = node_new(graph, IR_PHI, (*value)->kind, merge->predecessors.count, NULL), **input = phi->inputs;
        for (const Progress *each = progress; each; each = each->stopped)
            *input++ = index ? each->totals[index - 1] : each->position;
        *value = emit_loop_phi(emitter, phi);
    }
}

// A masked vector whose idle lanes overlapped the next vector would make the processor wait for its stores. So that of
// the head, which has less than a vector of trips, ends where they do.
enum { MASKED_HEAD = -1, MASKED_TAIL = 0 };

// Runs `shape` vectors at a time while they fit before `end`, or else one at a time up to `end`, under a mask.
static void emit_loop(Vectorizer *vectorizer, Progress *progress, Node *end, int shape, float repeat) {
    unsigned vectors = (unsigned)MAXIMUM(shape, 0);
    Emitter *emitter = emitter_of(vectorizer);
    Graph *graph = emitter->graph;
    unsigned lanes = vectorizer->lanes, totals = vectorizer->reduction_count;
    Node *limit = vectors ? emit_with_constant(emitter, IR_ADD, end, 1 - (int64_t)(vectors * lanes)) : end;
    Block *preheader = emitter->block, *header = block_new(graph);
    block_jump(graph, preheader, header);
    enter(emitter, header, preheader);
    Node *position = progress->position = loop_phi(emitter, progress->position);
    for (unsigned index = 0; index < totals; index++)
        progress->totals[index] = loop_phi(emitter, progress->totals[index]);
    block_append(header, branch_new(graph, (Test){WHEN_LESS, position, limit}));
    Block *body = block_add_successor(graph, header, repeat), *exit = block_add_successor(graph, header, 1 - repeat);

    enter(emitter, body, header);
    Node *trips = long_of(vectorizer, (int64_t)vectors * lanes), *active = NULL, *first = position;
    if (shape == MASKED_HEAD) first = emit_with_constant(emitter, IR_ADD, end, -(int64_t)lanes);
    if (!vectors) {
        trips = emit_with_constant(emitter, IR_MINIMUM, EMIT(emitter, IR_SUBTRACT, KIND_LONG, end, position), lanes);
        bool takes_low_lanes = (vectorizer->direction > 0) == (shape == MASKED_TAIL);
        Node *idle = EMIT(emitter, IR_SUBTRACT, KIND_INT, constant_int(graph, takes_low_lanes ? 0 : (int32_t)lanes),
                          EMIT(emitter, IR_CONVERT, KIND_INT, trips));
        active = EMIT(emitter, takes_low_lanes ? IR_SHIFT_RIGHT_UNSIGNED : IR_SHIFT_LEFT, KIND_LONG,
                      long_of(vectorizer, -1), idle);
    }
    if (vectorizer->exits.count) stop_at_exits(vectorizer, progress, active);
    // The vectors of a round are joined first, so that only one operation waits for the round before.
    Node *round[MOST_REDUCTIONS], *contributions[MOST_REDUCTIONS];
    memcpy(round, progress->totals, sizeof round);
    for (unsigned vector = 0; vector < MAXIMUM(vectors, 1u); vector++) {
        translate_trips(vectorizer, first, vector * lanes, active, vector ? contributions : round);
        for (unsigned index = 0; vector && index < totals; index++)
            round[index] = join(vectorizer, index, round[index], contributions[index]);
    }
    for (unsigned index = 0; index < totals; index++)
        progress->totals[index]->inputs[1] = join(vectorizer, index, progress->totals[index], round[index]);
    position->inputs[1] = EMIT(emitter, IR_ADD, KIND_LONG, position, trips);
    block_jump(graph, emitter->block, header);
    move_invariants_out(header, emitter->block, preheader);
    enter(emitter, exit, header);
}

// The trips that bring a stream to a multiple of its vector's size. Stores suffer most from crossing cache lines.
static Node *aligning_trips(Vectorizer *vectorizer) {
    Emitter *emitter = emitter_of(vectorizer);
    const Stream *chosen = vectorizer->streams.items;
    VECTOR_FOR_EACH (stream, &vectorizer->streams)
        if (stream->access->operation == IR_STORE) chosen = stream;
    Node *base = EMIT(emitter, IR_ADDRESS_HINT, KIND_LONG, chosen->access->inputs[0]);
    Node *element = emit_with_constant(emitter, IR_SHIFT_RIGHT, EMIT(emitter, IR_ADD, KIND_LONG, base, chosen->origin),
                                       object_model.element_shift[chosen->access->access.kind]);
    Node *trips = chosen->direction > 0 ? EMIT(emitter, IR_NEGATE, KIND_LONG, element)
                                        : emit_with_constant(emitter, IR_ADD, element, 1);
    Test is_long = {WHEN_GREATER, vectorizer->count,
                    long_of(vectorizer, (int64_t)LEAST_ALIGNED_VECTORS * vectorizer->lanes)};
    return emit_select(emitter, is_long, emit_with_constant(emitter, IR_AND, trips, vectorizer->lanes - 1),
                       long_of(vectorizer, 0));
}

// Translates one vector of trips into a block that leads nowhere. Gives how many nodes that took, or 0 if it failed.
static unsigned try_translation(Vectorizer *vectorizer) {
    Emitter *emitter = emitter_of(vectorizer);
    Block *preheader = emitter->block;
    unsigned before = emitter->emitted;
    enter(emitter, block_new(emitter->graph), preheader);
    vectorizer->lanes = TRIAL_LANES;
    Node *position = loop_phi(emitter, vectorizer->start), *contributions[MOST_REDUCTIONS];
    for (unsigned index = 0; index < vectorizer->reduction_count; index++)
        contributions[index] = vectorizer->reductions[index].phi->inputs[0];
    translate_exits(vectorizer, position, NULL);
    translate_trips(vectorizer, position, 0, NULL, contributions);
    for (unsigned index = 0; index < vectorizer->reduction_count; index++)
        join(vectorizer, index, contributions[index], contributions[index]);
    emitter->block = preheader;
    return vectorizer->builder.failed ? 0 : emitter->emitted - before;
}

static void hand_over(Vectorizer *vectorizer, const Progress *progress) {
    Emitter *emitter = emitter_of(vectorizer);
    Loop *loop = vectorizer->loop;
    Node *done = EMIT(emitter, IR_SUBTRACT, KIND_LONG, progress->position, vectorizer->start);
    done = emit_with_constant(emitter, IR_SHIFT_RIGHT, done, __builtin_ctz(vectorizer->copies));
    FOR_EACH_PHI(phi, loop->header) {
        if (!counter_step(loop, phi)) continue;
        Node *gain = emit_with_constant(emitter, IR_MULTIPLY, done, counter_step(loop, phi));
        Node *reached = phi == vectorizer->bound.counter && !is_constant_of(vectorizer->start, 0)
                            ? progress->position
                            : EMIT(emitter, IR_ADD, KIND_LONG, emit_widened(emitter, phi->inputs[0]), gain);
        phi->inputs[0] = phi->kind == KIND_LONG ? reached : EMIT(emitter, IR_CONVERT, KIND_INT, reached);
    }
    for (unsigned index = 0; index < vectorizer->reduction_count; index++) {
        Reduction reduction = vectorizer->reductions[index];
        if (reduction.is_ordered) {
            reduction.phi->inputs[0] = progress->totals[index];
            continue;
        }
        Node *total = vector_reduce(&vectorizer->builder, vector_operation_of(reduction.operation),
                                    lanes_of_total(vectorizer, index), progress->totals[index]);
        reduction.phi->inputs[0] = EMIT(emitter, reduction.operation, total->kind, reduction.phi->inputs[0], total);
    }
    BlockList blocks = loop_blocks(emitter->graph, loop);
    FOR_EACH_IN(block, blocks) FOR_EACH_NODE(node, block) { // the loop may be left no trip, and be removed
        if (node->operation == IR_KEEP_ALIVE) block_append(emitter->block, node_copy(emitter->graph, node));
    }
    block_jump(emitter->graph, emitter->block, loop->header);
    loop->header->predecessors.items[0] = loop->header->predecessors.items[--loop->header->predecessors.count];
}

// Makes the ways out likelier, and keeps their shares.
static void shorten(const Graph *graph, const Loop *loop, float trips) {
    BlockList blocks = loop_blocks(graph, loop);
    FOR_EACH_IN(block, blocks) FOR_EACH_IN(exit, block->successors) {
        if (loop_contains(loop, exit)) continue;
        float leaving = MINIMUM(exit->probability * loop->trips, 1.0f) / trips;
        FOR_EACH_IN(successor, block->successors) successor->probability = successor == exit ? leaving : 1 - leaving;
    }
}

static void vectorize(Vectorizer *vectorizer) {
    Emitter *emitter = emitter_of(vectorizer);
    Loop *loop = vectorizer->loop;
    if (!find_bound(loop, &vectorizer->bound) || !read_loop(vectorizer)) return;
    unsigned stride = (unsigned)abs(vectorizer->bound.step);
    // One loop in the library fills the arrays of all its callers, so its profile says little of any one.
    bool is_mostly_short = loop->trips < LEAST_TRIPS;
    if (stride & (stride - 1) || (is_mostly_short && !only_fills(vectorizer))) return;
    bool is_ordered = has_ordered_reduction(vectorizer), runs_singly = is_ordered || vectorizer->exits.count;
    if ((runs_singly && loop->trips < LEAST_SINGLE_TRIPS) || (is_ordered && !outlasts_its_sum(emitter->graph, loop)))
        return;
    Block *preheader = loop_preheader(loop);
    emitter->block = preheader;
    count_sure_trips(vectorizer);
    if (is_mostly_short)
        vectorizer->count =
            count_if(vectorizer, (Test){WHEN_GREATER, vectorizer->count, long_of(vectorizer, (int64_t)LEAST_TRIPS)});
    VECTOR_FOR_EACH (stream, &vectorizer->streams)
        if (!locate(vectorizer, stream)) return;
    if (vectorizer->copies > 1 && !roll_up(vectorizer)) return;
    const Stream *streams = vectorizer->streams.items, *last = streams + vectorizer->streams.count;
    vectorizer->direction = streams != last ? streams->direction : 1;
    unsigned size = try_translation(vectorizer);
    if (!size) return;
    vectorizer->lanes = machine_preferred_vector_size() / vectorizer->widest;
    bool masks =
        !is_ordered && machine_has_vector((VectorInstruction){VECTOR_MASK_FROM_BITS, lanes_of(KIND_BYTE, 1), 0, 0});
    while (runs_singly && vectorizer->lanes * vectorizer->widest > VECTOR_BLOCK &&
           (float)vectorizer->lanes > loop->trips * (masks ? 2 : 0.25f))
        vectorizer->lanes /= 2;
    for (unsigned index = 0; index < vectorizer->early_streams; index++) keep_inside_array(vectorizer, &streams[index]);
    for (const Stream *first = streams; first < last; first++)
        for (const Stream *second = first + 1; second < last; second++)
            if (may_conflict(first->access, second->access)) rule_out_overlap(vectorizer, first, second);
    if (is_constant_of(vectorizer->count, 0) || vectorizer->copies > vectorizer->lanes) return;

    node_remove(preheader->last);
    preheader->successors.count = 0;
    Progress progress = {.position = vectorizer->start};
    for (unsigned index = 0; index < vectorizer->reduction_count; index++) {
        const Reduction *reduction = &vectorizer->reductions[index];
        progress.totals[index] = reduction->is_ordered
                                     ? reduction->phi->inputs[0]
                                     : vector_identity(&vectorizer->builder, vector_operation_of(reduction->operation),
                                                       lanes_of_total(vectorizer, index));
    }
    Node *end = EMIT(emitter, IR_ADD, KIND_LONG, vectorizer->start, vectorizer->count);
    int unrolling = size <= MOST_UNROLLED_NODES && !runs_singly ? UNROLLING : 1;
    float vectors = loop->trips * (float)vectorizer->copies / (float)vectorizer->lanes;
    if (masks && !runs_singly && streams != last && (is_mostly_short || vectors > LEAST_ALIGNED_VECTORS))
        emit_loop(vectorizer, &progress,
                  EMIT(emitter, IR_ADD, KIND_LONG, vectorizer->start, aligning_trips(vectorizer)), MASKED_HEAD, 0.3f);
    emit_loop(vectorizer, &progress, end, unrolling, is_mostly_short ? 0.5f : 0.94f);
    if (masks || unrolling > 1)
        emit_loop(vectorizer, &progress, end, masks ? MASKED_TAIL : 1, is_mostly_short ? 0.2f : 0.6f);
    if (progress.stopped) merge_stopped(vectorizer, &progress, preheader);
    hand_over(vectorizer, &progress);
    CHECK(!vectorizer->builder.failed);

    if (!is_mostly_short) shorten(emitter->graph, loop, masks && !vectorizer->exits.count ? 1.1f : 4);
}

static bool is_candidate(const Graph *graph, const Loop *loop) {
    return !loop->has_inner_loop && loop->block_count <= MOST_LOOP_BLOCKS && !loop_poll(loop) &&
           loop_size(graph, loop) <= MOST_LOOP_NODES;
}

bool pass_vectorize(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    Emitter emitter = {0};
    VECTOR_FOR_EACH (loop, &graph->loops) {
        if (machine_preferred_vector_size() < VECTOR_BLOCK || !is_candidate(graph, *loop)) continue;
        if (!emitter.graph) emitter_start(&emitter, compilation);
        vectorize(&(Vectorizer){.builder.emitter = &emitter,
                                .loop = *loop,
                                .copies = 1,
                                .streams.arena = graph->arena,
                                .exits.arena = graph->arena});
    }
    return emitter.graph;
}
