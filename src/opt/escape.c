// Partial escape analysis. An allocation becomes virtual: its fields are values that follow the control flow, its locks
// are a count, and states describe it for the deoptimiser. Where it escapes on a cold path, it is allocated at the
// checkpoint there. A phi of virtual objects of one shape is a virtual object too, provided that nothing uses them by
// name afterwards.
//
// The graph is walked optimistically. When the walk finds that an object cannot be virtual after all, it gives up on it
// and starts again; only the walk that follows a clean one changes the graph.
#include "classfile/class_file.h"
#include "opt/memory.h"
#include "opt/passes.h"

enum { MOST_FIELDS = 32, MOST_ELEMENTS = 16, MOST_OBJECTS = 256, MOST_WALKS = 12, MOST_NESTING = 4 };
// Allocating at the escapes is not worth their code if they run nearly as often as the allocation.
#define MOST_ESCAPING_SHARE 0.75f
#define LEAST_PEELED_TRIPS 8.0f
// Each state describes its objects afresh. Beyond these sums, an object that many states name is allocated.
enum { FEW_STATES = 32, USUAL_NAMINGS = 10000, MOST_NAMINGS_FOR_A_NODE = 1 };
enum { MOST_PEELED_BLOCKS = 40 };

typedef struct Layout {
    Class *class;
    uint32_t length; // of an array
    uint32_t count;
    Access accesses[MOST_FIELDS];
    VirtualField fields[MOST_FIELDS];
} Layout;

// An object's identity is a VIRTUAL node without inputs, whose `slot` is its index among the candidates.
typedef struct Candidate {
    Node *identity;
    Node *origin; // the allocation or the phi to give up on
    const Layout *layout;
    float escaping_frequency;
    Node *description; // in the state that is being described
    uint32_t described_mark;
    uint32_t state_count; // of those that name it
} Candidate;

// What is known of an object at one point. Null contents mean that it has no usable name there.
typedef struct Contents {
    Node *allocated; // if it has escaped
    uint32_t lock_count;
    Node *values[];
} Contents;

typedef struct Heap {
    uint32_t count;
    Contents *contents[];
} Heap;

typedef struct Redescription {
    Node *node;
    uint32_t mark;
} Redescription;

typedef struct Analysis {
    Compilation *compilation;
    Graph *graph;
    uint32_t node_count;
    bool *given_up;         // by node
    const Layout **layouts; // by allocation
    bool failed;            // in this walk
    bool commits;
    bool may_peel;
    Node **values;     // by node: what stands for it
    Heap **heaps;      // by block, at its end
    Heap **loop_heaps; // by header, at its start
    Candidate candidates[MOST_OBJECTS];
    uint32_t candidate_count;
    uint32_t described_count;
    uint32_t named_objects;        // in all states of this walk
    Redescription *redescriptions; // by node
    Block *block;
    Heap *heap;
    bool owns_heap;
    Node *checkpoint; // the one that is still good, or null
} Analysis;

static void add_field(Layout *layout, Access access) {
    access.flags &= (uint8_t)~ACCESS_ORDERED;
    layout->fields[layout->count] = (VirtualField){(uint32_t)access.offset, access.kind};
    layout->accesses[layout->count++] = access;
}

bool escape_can_describe(const Node *allocation) {
    if (allocation->inputs[0]->operation != IR_CLASS) return false;
    if (allocation->operation == IR_NEW_INSTANCE) return allocation->inputs[0]->class->shape == SHAPE_INSTANCE;
    return is_constant(allocation->inputs[1]) && (uint64_t)allocation->inputs[1]->bits <= MOST_ELEMENTS;
}

static const Layout *layout_of(Compilation *compilation, const Node *allocation) {
    if (!escape_can_describe(allocation)) return NULL;
    Layout layout = {.class = allocation->inputs[0]->class};
    if (allocation->operation == IR_NEW_ARRAY) {
        layout.length = (uint32_t)allocation->inputs[1]->bits;
        for (Access access = element_access(layout.class->element_kind); layout.count < layout.length;
             access.offset += 1 << access.shift)
            add_field(&layout, access);
    } else {
        FOR_EACH_INSTANCE_FIELD(field, layout.class) {
            if (layout.count == MOST_FIELDS) return NULL;
            add_field(&layout, field_access(compilation, field));
        }
    }
    return arena_duplicate(&compilation->arena, &layout, sizeof layout);
}

static Node *value_of(const Analysis *analysis, Node *node) {
    return node->id < analysis->node_count && analysis->values[node->id] ? analysis->values[node->id] : node;
}

static Candidate *candidate_of(Analysis *analysis, const Node *value) {
    return value->operation == IR_VIRTUAL ? &analysis->candidates[value->slot] : NULL;
}

static Contents *contents_in(const Heap *heap, const Node *identity) {
    return (uint32_t)identity->slot < heap->count ? heap->contents[identity->slot] : NULL;
}

static bool is_virtual_in(const Heap *heap, const Node *value) {
    return value->operation == IR_VIRTUAL && contents_in(heap, value) && !contents_in(heap, value)->allocated;
}

static void give_up_origin(Analysis *analysis, const Node *origin) {
    analysis->failed = analysis->given_up[origin->id] = true;
}

// Gives a value with which the failed walk can go on, to find more.
static Node *give_up(Analysis *analysis, const Node *identity) {
    give_up_origin(analysis, candidate_of(analysis, identity)->origin);
    return constant_null(analysis->graph);
}

static Heap *copy_heap(Analysis *analysis, const Heap *heap, uint32_t count) {
    Heap *copy = arena_allocate(&analysis->graph->scratch, sizeof(Heap) + count * sizeof(Contents *));
    copy->count = count;
    memcpy(copy->contents, heap->contents, MINIMUM(heap->count, count) * sizeof(Contents *));
    return copy;
}

static void set_contents(Analysis *analysis, const Node *identity, Contents *contents) {
    if (!analysis->owns_heap || (uint32_t)identity->slot >= analysis->heap->count)
        analysis->heap = copy_heap(analysis, analysis->heap, analysis->candidate_count);
    analysis->owns_heap = true;
    analysis->heap->contents[identity->slot] = contents;
}

static Contents *new_contents(Analysis *analysis, const Node *identity, const Contents *model) {
    size_t size = sizeof(Contents) + candidate_of(analysis, identity)->layout->count * sizeof(Node *);
    Contents *contents = model ? arena_duplicate(&analysis->graph->scratch, model, size)
                               : arena_allocate(&analysis->graph->scratch, size);
    set_contents(analysis, identity, contents);
    return contents;
}

// Until the walk that commits, a new node needs only an identity.
static Node *make_node(Analysis *analysis, Operation operation, Kind kind, unsigned input_count) {
    if (analysis->commits && operation != IR_VIRTUAL)
        return node_new(analysis->graph, operation, kind, input_count, NULL);
    Node *node = arena_allocate(&analysis->graph->scratch, sizeof(Node) + input_count * sizeof(Node *));
    node->operation = operation;
    node->kind = kind;
    node->id = UINT32_MAX;
    node->block = analysis->block;
    node->inputs = (Node **)(node + 1);
    return node;
}

static Node *new_identity(Analysis *analysis, Node *origin, const Layout *layout) {
    if (analysis->candidate_count == MOST_OBJECTS) return NULL;
    Node *identity = make_node(analysis, IR_VIRTUAL, KIND_REFERENCE, 0);
    identity->slot = (int32_t)analysis->candidate_count;
    analysis->candidates[analysis->candidate_count++] =
        (Candidate){.identity = identity, .origin = origin, .layout = layout};
    return identity;
}

// States.

static Node *describe(Analysis *analysis, Node *value, uint32_t mark);

// What an earlier analysis described may hold objects that this one removes.
static Node *describe_again(Analysis *analysis, Node *description, uint32_t mark) {
    Redescription *again = &analysis->redescriptions[description->id];
    if (again->mark == mark) return again->node;
    Node *copy = analysis->commits ? node_copy(analysis->graph, description) : description;
    *again = (Redescription){copy, mark};
    for (unsigned i = 0; i < description->input_count; i++) {
        Node *input = describe(analysis, value_of(analysis, description->inputs[i]), mark);
        if (analysis->commits) copy->inputs[i] = input;
    }
    return copy;
}

static Node *describe(Analysis *analysis, Node *value, uint32_t mark) {
    if (value->operation == IR_VIRTUAL && value->id < analysis->node_count)
        return describe_again(analysis, value, mark);
    Candidate *candidate = candidate_of(analysis, value);
    if (!candidate) return value;
    const Contents *contents = contents_in(analysis->heap, value);
    if (!contents) return give_up(analysis, value);
    if (contents->allocated) return contents->allocated;
    if (candidate->described_mark == mark) return analysis->commits ? candidate->description : value;
    candidate->described_mark = mark;
    analysis->named_objects++;
    if (++candidate->state_count > FEW_STATES &&
        analysis->named_objects > MOST_NAMINGS_FOR_A_NODE * analysis->node_count + USUAL_NAMINGS)
        return give_up(analysis, value);
    const Layout *layout = candidate->layout;
    if (!analysis->commits) {
        for (unsigned i = 0; i < layout->count; i++) describe(analysis, contents->values[i], mark);
        return value;
    }
    Node *node = candidate->description = node_new(analysis->graph, IR_VIRTUAL, KIND_REFERENCE, layout->count, NULL);
    VirtualObject object = {layout->class, layout->length, contents->lock_count, false, layout->fields};
    node->virtual = arena_duplicate(analysis->graph->arena, &object, sizeof object);
    for (unsigned i = 0; i < layout->count; i++) node->inputs[i] = describe(analysis, contents->values[i], mark);
    return node;
}

// Null if the value names no object. A bundle that names none is marked, and the walk does not look at it again.
static Node *describe_slot(Analysis *analysis, Node *value, uint32_t mark) {
    if (!value) return NULL;
    if (value->operation != IR_LOCALS) {
        value = value_of(analysis, value);
        return value->operation == IR_VIRTUAL ? describe(analysis, value, mark) : NULL;
    }
    if (value->mark == analysis->graph->last_mark) return NULL;
    Node *result = NULL;
    for (unsigned i = 0; i < value->input_count; i++) {
        Node *part = describe_slot(analysis, value->inputs[i], mark);
        if (!part) continue;
        if (!result) result = analysis->commits ? node_copy(analysis->graph, value) : value;
        if (analysis->commits) result->inputs[i] = part;
    }
    if (!result) value->mark = analysis->graph->last_mark;
    return result;
}

static FrameState *describe_frames(Analysis *analysis, FrameState *state, uint32_t mark) {
    if (!state || state->mark == analysis->graph->last_mark) return state;
    FrameState *caller = describe_frames(analysis, state->caller, mark), *result = state;
    bool names_object = state->caller && state->caller->mark != analysis->graph->last_mark;
    for (unsigned i = 0; i <= state->slot_count; i++) {
        Node *value = describe_slot(analysis, state->values[i], mark);
        if (!value) continue;
        names_object = true;
        if (!analysis->commits) continue;
        if (result == state) result = state_copy(analysis->graph, state);
        result->values[i] = value;
    }
    if (!names_object) state->mark = analysis->graph->last_mark; // the walk need not look at it again
    if (caller != state->caller) {
        if (result == state) result = state_copy(analysis->graph, state);
        result->caller = caller;
    }
    return result;
}

static FrameState *describe_state(Analysis *analysis, FrameState *state) {
    return describe_frames(analysis, state, ++analysis->described_count);
}

// Escapes.

static void allocate(Analysis *analysis, Node *identity, Node *user);

// The value as a node of the graph, for a use that lets it escape. A null `user` cannot be preceded by an allocation.
static Node *escaped(Analysis *analysis, Node *value, Node *user) {
    if (value->operation != IR_VIRTUAL) return value;
    if (is_virtual_in(analysis->heap, value) && user && analysis->checkpoint) allocate(analysis, value, user);
    const Contents *contents = contents_in(analysis->heap, value);
    return contents && contents->allocated ? contents->allocated : give_up(analysis, value);
}

// If the allocation deoptimises, the checkpoint's state makes the object afresh.
static void allocate(Analysis *analysis, Node *identity, Node *user) {
    Graph *graph = analysis->graph;
    Candidate *candidate = candidate_of(analysis, identity);
    const Layout *layout = candidate->layout;
    const Contents *contents = contents_in(analysis->heap, identity);
    candidate->escaping_frequency += analysis->block->frequency;
    if (contents->lock_count || candidate->escaping_frequency > MOST_ESCAPING_SHARE * identity->block->frequency)
        give_up(analysis, identity);
    bool is_array = class_is_array(layout->class);
    Node *object = make_node(analysis, is_array ? IR_NEW_ARRAY : IR_NEW_INSTANCE, KIND_REFERENCE, 1 + is_array);
    new_contents(analysis, identity, contents)->allocated = object;
    Node *values[MOST_FIELDS];
    for (unsigned i = 0; i < layout->count; i++) values[i] = escaped(analysis, contents->values[i], user);
    if (!analysis->commits) return;
    object->inputs[0] = constant_class(graph, layout->class);
    if (is_array) object->inputs[1] = constant_int(graph, (int32_t)layout->length);
    object->type = type_exactly(layout->class);
    object->state = analysis->checkpoint->state;
    node_insert_before(object, analysis->checkpoint);
    for (unsigned i = 0; i < layout->count; i++)
        if (!is_constant_of(values[i], 0))
            node_insert_before(access_new(graph, IR_STORE, layout->accesses[i], object, NULL, values[i]), user);
}

// Merges. Each predecessor has a private heap meanwhile, from which the objects that a phi takes over are removed.

typedef struct Merge {
    Heap **heaps;
    unsigned count;
    bool opens_loop; // then the back edge is missing, and anything may change
} Merge;

static bool have_one_shape(Analysis *analysis, const Merge *merge, Node **values) {
    for (unsigned i = 0; i < merge->count; i++) {
        if (!is_virtual_in(merge->heaps[i], values[i]) || contents_in(merge->heaps[i], values[i])->lock_count)
            return false;
        const Layout *layout = candidate_of(analysis, values[i])->layout,
                     *first = candidate_of(analysis, values[0])->layout;
        if (layout->class != first->class || layout->length != first->length) return false;
    }
    return true;
}

static Node *real_value_in(Analysis *analysis, const Heap *heap, Node *value) {
    if (value->operation != IR_VIRTUAL) return value;
    const Contents *contents = contents_in(heap, value);
    return contents && contents->allocated ? contents->allocated : give_up(analysis, value);
}

static Node *make_phi(Analysis *analysis, const Merge *merge, Node **values) {
    Node *phi = make_node(analysis, IR_PHI, values[0]->kind, analysis->block->predecessors.count);
    for (unsigned i = 0; i < merge->count; i++) phi->inputs[i] = real_value_in(analysis, merge->heaps[i], values[i]);
    if (analysis->commits) block_prepend(analysis->block, phi);
    return phi;
}

static bool are_all_same(const Merge *merge, Node **values) {
    for (unsigned i = 1; i < merge->count; i++)
        if (values[i] != values[0]) return false;
    return true;
}

static Node *merge_objects(Analysis *analysis, const Merge *merge, Node **objects, Node *origin, unsigned depth);

// `origin` is null where the objects in the fields must keep their names.
static void merge_fields(Analysis *analysis, const Merge *merge, Contents **sources, Node *identity, Node *origin,
                         unsigned depth) {
    Contents *merged = new_contents(analysis, identity, sources[0]);
    const Layout *layout = candidate_of(analysis, identity)->layout;
    Node *values[merge->count];
    for (unsigned field = 0; field < layout->count; field++) {
        for (unsigned i = 0; i < merge->count; i++) values[i] = sources[i]->values[field];
        bool may_change =
            merge->opens_loop &&
            (origin || (values[0]->operation != IR_VIRTUAL &&
                        analysis->block->loop->written_aliases & alias_bit(layout->accesses[field].alias)));
        if (!may_change && are_all_same(merge, values)) continue;
        Node *object =
            origin && depth < MOST_NESTING ? merge_objects(analysis, merge, values, origin, depth + 1) : NULL;
        merged->values[field] = object ? object : make_phi(analysis, merge, values);
    }
}

static Node *merge_objects(Analysis *analysis, const Merge *merge, Node **objects, Node *origin, unsigned depth) {
    if (!have_one_shape(analysis, merge, objects)) return NULL;
    Node *identity = new_identity(analysis, origin, candidate_of(analysis, objects[0])->layout);
    if (!identity) return NULL;
    Contents *sources[merge->count];
    for (unsigned i = 0; i < merge->count; i++) {
        sources[i] = contents_in(merge->heaps[i], objects[i]);
        merge->heaps[i]->contents[objects[i]->slot] = NULL;
    }
    merge_fields(analysis, merge, sources, identity, origin, depth);
    return identity;
}

static void merge_phi(Analysis *analysis, const Merge *merge, Node *phi) {
    Node *values[merge->count];
    for (unsigned i = 0; i < merge->count; i++) values[i] = value_of(analysis, phi->inputs[i]);
    Node *object = NULL;
    if (!merge->opens_loop && values[0]->operation == IR_VIRTUAL && are_all_same(merge, values))
        object = values[0];
    else if (!analysis->given_up[phi->id])
        object = merge_objects(analysis, merge, values, phi, 0);
    analysis->values[phi->id] = object;
    if (object) {
        if (analysis->commits) node_remove(phi);
        return;
    }
    for (unsigned i = 0; i < merge->count; i++) {
        Node *input = real_value_in(analysis, merge->heaps[i], values[i]);
        if (analysis->commits) phi->inputs[i] = input;
    }
}

static void merge_named_object(Analysis *analysis, const Merge *merge, Node *identity) {
    Contents *sources[merge->count];
    bool is_same = !merge->opens_loop;
    for (unsigned i = 0; i < merge->count; i++) {
        Contents *contents = sources[i] = contents_in(merge->heaps[i], identity);
        if (!contents || contents->allocated != sources[0]->allocated || contents->lock_count != sources[0]->lock_count)
            return;
        is_same &= contents == sources[0];
    }
    if (is_same || sources[0]->allocated)
        set_contents(analysis, identity, sources[0]);
    else
        merge_fields(analysis, merge, sources, identity, NULL, 0);
}

static bool merges_nothing(const Analysis *analysis, const Block *block) {
    const Heap *first = analysis->heaps[block->predecessors.items[0]->index];
    FOR_EACH_IN(predecessor, block->predecessors) if (analysis->heaps[predecessor->index] != first) return false;
    FOR_EACH_PHI(phi, block) if (phi->kind == KIND_REFERENCE) return false;
    return true;
}

static void enter_merge(Analysis *analysis, Block *block) {
    bool opens_loop = block_is_loop_header(block);
    if (!opens_loop && merges_nothing(analysis, block)) {
        analysis->heap = analysis->heaps[block->predecessors.items[0]->index];
        return;
    }
    unsigned named_count = analysis->candidate_count;
    Heap *heaps[block->predecessors.count];
    Merge merge = {heaps, block->predecessors.count - opens_loop, opens_loop};
    for (unsigned i = 0; i < merge.count; i++) {
        const Heap *heap = analysis->heaps[block->predecessors.items[i]->index];
        heaps[i] = copy_heap(analysis, heap, heap->count);
        named_count = MINIMUM(named_count, heap->count);
    }
    analysis->heap = copy_heap(analysis, heaps[0], 0);
    FOR_EACH_PHI(phi, block) if (phi->kind == KIND_REFERENCE) merge_phi(analysis, &merge, phi);
    for (unsigned i = 0; i < named_count; i++) merge_named_object(analysis, &merge, analysis->candidates[i].identity);
    if (opens_loop) analysis->loop_heaps[block->index] = analysis->heap;
    analysis->owns_heap = false;
}

// The back edge. `expected` is what the header assumed of a value, and `actual` is what the latch has.

static bool close_value(Analysis *analysis, const Block *header, Node *expected, Node *actual);

static bool close_fields(Analysis *analysis, const Block *header, const Node *identity, const Contents *actual) {
    const Contents *expected = contents_in(analysis->loop_heaps[header->index], identity);
    bool fits = actual && actual->allocated == expected->allocated && actual->lock_count == expected->lock_count;
    for (unsigned i = 0; fits && !expected->allocated && i < candidate_of(analysis, identity)->layout->count; i++)
        fits = close_value(analysis, header, expected->values[i], actual->values[i]);
    return fits;
}

static bool close_value(Analysis *analysis, const Block *header, Node *expected, Node *actual) {
    if (expected->operation == IR_PHI && expected->id >= analysis->node_count && expected->block == header) {
        expected->inputs[1] = real_value_in(analysis, analysis->heap, actual);
        return true;
    }
    if (expected->operation != IR_VIRTUAL || expected->block != header ||
        candidate_of(analysis, expected)->origin->operation != IR_PHI)
        return expected == actual;
    // An object from before the loop would have two names on the next trip.
    if (!is_virtual_in(analysis->heap, actual) || !loop_contains(header->loop, actual->block)) return false;
    const Layout *wanted = candidate_of(analysis, expected)->layout, *layout = candidate_of(analysis, actual)->layout;
    const Contents *contents = contents_in(analysis->heap, actual);
    set_contents(analysis, actual, NULL);
    return layout->class == wanted->class && layout->length == wanted->length &&
           close_fields(analysis, header, expected, contents);
}

static bool is_only_read(const Graph *graph, const Loop *loop, const Node *object) {
    BlockList blocks = loop_blocks(graph, loop);
    FOR_EACH_IN(block, blocks) FOR_EACH_NODE(node, block) {
        if (node->operation == IR_LOAD || node->operation == IR_GUARD || node->operation == IR_CLASS_OF) continue;
        for (unsigned i = 0; i < node->input_count; i++)
            if (node->inputs[i] == object) return false;
    }
    return true;
}

// Each trip makes an object for the next to read, and only the first trip's comes from elsewhere. With that trip parsed
// apart, the phi can be virtual.
static void consider_peeling(Analysis *analysis, const Loop *loop, const Node *phi) {
    Lessons *lessons = analysis->compilation->lessons;
    const Node *checkpoint = checkpoint_before(loop_preheader(loop)->last);
    if (!analysis->may_peel || lessons->peeled_count == MOST_PEELED_LOOPS || !checkpoint || loop->has_inner_loop ||
        loop->trips < LEAST_PEELED_TRIPS || loop->block_count > MOST_PEELED_BLOCKS || analysis->given_up[phi->id] ||
        is_constant(phi->inputs[0]) || !is_only_read(analysis->graph, loop, phi))
        return;
    lessons->peeled[lessons->peeled_count].method = checkpoint->state->method;
    lessons->peeled[lessons->peeled_count++].bci = checkpoint->state->bci;
    lessons->is_new = true;
    analysis->compilation->refusal = "to peel a loop";
}

static void close_loop(Analysis *analysis, Block *header, Node **phis, unsigned phi_count) {
    for (unsigned i = 0; i < phi_count; i++) {
        Node *phi = phis[i], *actual = value_of(analysis, phi->inputs[1]), *object = analysis->values[phi->id];
        if (object) {
            if (!close_value(analysis, header, object, actual)) give_up_origin(analysis, phi);
        } else {
            if (is_virtual_in(analysis->heap, actual)) consider_peeling(analysis, header->loop, phi);
            actual = real_value_in(analysis, analysis->heap, actual);
            if (analysis->commits) phi->inputs[1] = actual;
        }
    }
    const Heap *expected = analysis->loop_heaps[header->index];
    for (unsigned i = 0; i < expected->count; i++) {
        Node *identity = analysis->candidates[i].identity;
        if (expected->contents[i] && identity->block != header &&
            !close_fields(analysis, header, identity, contents_in(analysis->heap, identity)))
            give_up(analysis, identity);
    }
}

// Nodes.

static void replace(Analysis *analysis, Node *node, Node *value) {
    analysis->values[node->id] = value;
    if (!analysis->commits) return;
    if (value && value->operation != IR_VIRTUAL) node->replacement = value;
    node_remove(node);
}

static bool visit_allocation(Analysis *analysis, Node *node) {
    const Layout *layout = analysis->layouts[node->id];
    Node *identity = layout && !analysis->given_up[node->id] ? new_identity(analysis, node, layout) : NULL;
    if (!identity) return false;
    Contents *contents = new_contents(analysis, identity, NULL);
    for (unsigned i = 0; i < layout->count; i++)
        contents->values[i] = constant_of(analysis->graph, kind_on_stack(layout->fields[i].kind), 0);
    replace(analysis, node, identity);
    return true;
}

static Node *as_stored(Analysis *analysis, Node *value, Node *store) {
    Kind kind = store->access.kind;
    if (kind == kind_on_stack(kind) || kind == KIND_BOOLEAN || range_within(store->inputs[2]->type, type_of_kind(kind)))
        return value;
    Node *narrowed = make_node(analysis, IR_NARROW, KIND_INT, 1);
    narrowed->narrow_kind = kind;
    narrowed->inputs[0] = value;
    if (analysis->commits) node_insert_before(narrowed, store);
    return narrowed;
}

static bool visit_access(Analysis *analysis, Node *node, Node *identity) {
    const Layout *layout = candidate_of(analysis, identity)->layout;
    const Node *index = value_of(analysis, node->inputs[1]);
    if (!is_constant(index) || (uint64_t)index->bits > MOST_ELEMENTS) return false;
    int64_t offset = node->access.offset + (index->bits << node->access.shift);
    unsigned field = 0;
    while (field < layout->count &&
           (layout->fields[field].offset != offset || layout->fields[field].kind != node->access.kind))
        field++;
    if (field == layout->count) return false;
    const Contents *contents = contents_in(analysis->heap, identity);
    if (node->operation == IR_STORE) {
        new_contents(analysis, identity, contents)->values[field] =
            as_stored(analysis, value_of(analysis, node->inputs[2]), node);
        analysis->checkpoint = NULL;
    }
    replace(analysis, node, node->operation == IR_LOAD ? contents->values[field] : NULL);
    return true;
}

// A virtual object needs no keeping, but the real objects that it leads to must stay reachable.
static void keep_contents_alive(Analysis *analysis, Node *value, Node *user, uint32_t mark) {
    if (value->kind != KIND_REFERENCE || is_constant(value)) return;
    if (!is_virtual_in(analysis->heap, value)) {
        Node *object = escaped(analysis, value, NULL);
        if (analysis->commits)
            node_insert_before(node_new(analysis->graph, IR_KEEP_ALIVE, KIND_VOID, 1, &object), user);
        return;
    }
    Candidate *candidate = candidate_of(analysis, value);
    if (candidate->described_mark == mark) return;
    candidate->described_mark = mark;
    for (unsigned i = 0; i < candidate->layout->count; i++)
        keep_contents_alive(analysis, contents_in(analysis->heap, value)->values[i], user, mark);
}

// Whether the node, whose first input is the virtual object, is done with.
static bool visit_use(Analysis *analysis, Node *node, Node *identity) {
    const Layout *layout = candidate_of(analysis, identity)->layout;
    const Contents *contents = contents_in(analysis->heap, identity);
    Node *value = NULL;
    switch (node->operation) {
    case IR_LOAD:
    case IR_STORE: return visit_access(analysis, node, identity);
    case IR_CLASS_OF: value = constant_class(analysis->graph, layout->class); break;
    case IR_LENGTH: value = constant_int(analysis->graph, (int32_t)layout->length); break;
    case IR_KEEP_ALIVE:
        if (node->bits) return false;
        keep_contents_alive(analysis, identity, node, ++analysis->described_count);
        break;
    case IR_LOCK:
    case IR_UNLOCK:
        if (node->operation == IR_UNLOCK && !contents->lock_count) return false;
        new_contents(analysis, identity, contents)->lock_count += node->operation == IR_LOCK ? 1u : -1u;
        analysis->checkpoint = NULL;
        break;
    default: return false;
    }
    replace(analysis, node, value);
    return true;
}

// A virtual object equals only itself. Gives how many inputs that settles.
static unsigned visit_comparison(Analysis *analysis, Node *node) {
    Node *left = value_of(analysis, node->inputs[0]), *right = value_of(analysis, node->inputs[1]);
    if (!is_virtual_in(analysis->heap, left) && !is_virtual_in(analysis->heap, right)) return 0;
    if (left->operation == IR_VIRTUAL && !contents_in(analysis->heap, left)) give_up(analysis, left);
    if (right->operation == IR_VIRTUAL && !contents_in(analysis->heap, right)) give_up(analysis, right);
    if (analysis->commits) {
        node->inputs[0] = constant_int(analysis->graph, left != right);
        node->inputs[1] = constant_int(analysis->graph, 0);
    }
    return 2;
}

static void visit_node(Analysis *analysis, Node *node) {
    if (is_allocation(node) && visit_allocation(analysis, node)) return;
    Node *first = node->input_count ? value_of(analysis, node->inputs[0]) : NULL;
    if (first && is_virtual_in(analysis->heap, first) && visit_use(analysis, node, first)) return;
    for (unsigned i = node->relation ? visit_comparison(analysis, node) : 0; i < node->input_count; i++) {
        Node *input = escaped(analysis, value_of(analysis, node->inputs[i]), node);
        if (analysis->commits) node->inputs[i] = input;
    }
    FrameState *state = describe_state(analysis, node->state);
    if (analysis->commits) node->state = state;
    if (node->operation == IR_CHECKPOINT) analysis->checkpoint = node;
    if (node_has_effect(node) && node->operation != IR_FENCE) analysis->checkpoint = NULL;
}

typedef VECTOR(Node *) PhiList;

static void walk(Analysis *analysis) {
    Graph *graph = analysis->graph;
    Arena *scratch = &analysis->graph->scratch;
    graph_new_mark(graph);
    analysis->failed = false;
    analysis->candidate_count = analysis->named_objects = 0;
    analysis->values = ARENA_NEW_ARRAY(scratch, Node *, analysis->node_count);
    analysis->heaps = ARENA_NEW_ARRAY(scratch, Heap *, graph->blocks.count);
    analysis->loop_heaps = ARENA_NEW_ARRAY(scratch, Heap *, graph->blocks.count);
    PhiList *loop_phis = ARENA_NEW_ARRAY(scratch, PhiList, graph->blocks.count);
    FOR_EACH_BLOCK(block, graph) {
        analysis->block = block;
        analysis->checkpoint = NULL;
        analysis->owns_heap = false;
        loop_phis[block->index].arena = scratch;
        if (block_is_loop_header(block))
            FOR_EACH_PHI(phi, block) if (phi->kind == KIND_REFERENCE) VECTOR_PUSH(&loop_phis[block->index], phi);
        if (block->predecessors.count > 1)
            enter_merge(analysis, block);
        else
            analysis->heap =
                block == graph->entry ? ARENA_NEW(scratch, Heap) : analysis->heaps[block->predecessors.items[0]->index];
        FOR_EACH_NODE(node, block) if (node->operation != IR_PHI) visit_node(analysis, node);
        analysis->heaps[block->index] = analysis->heap;
        if (block->loop && block == loop_latch(block->loop)) {
            const PhiList *phis = &loop_phis[block->loop->header->index];
            close_loop(analysis, block->loop->header, phis->items, phis->count);
        }
    }
    arena_free(scratch);
}

// False if no allocation is worth a walk. One that leaves from its own block is not.
static bool find_layouts(Analysis *analysis) {
    VECTOR(Node *) allocations = {.arena = analysis->graph->arena};
    FOR_EACH_BLOCK(block, analysis->graph) FOR_EACH_NODE(node, block) {
        if (is_allocation(node)) VECTOR_PUSH(&allocations, node);
        if (node->operation != IR_CALL && node->operation != IR_RETURN && node->operation != IR_UNWIND) continue;
        for (unsigned i = 0; i < node->input_count; i++)
            if (node->inputs[i]->block == block && is_allocation(node->inputs[i]))
                analysis->given_up[node->inputs[i]->id] = true;
    }
    bool found = false;
    VECTOR_FOR_EACH (node, &allocations) {
        if (analysis->given_up[(*node)->id]) continue;
        found |= (analysis->layouts[(*node)->id] = layout_of(analysis->compilation, *node)) != NULL;
    }
    return found;
}

static bool remove_allocations(Compilation *compilation, bool is_first) {
    Graph *graph = &compilation->graph;
    Analysis analysis = {.compilation = compilation, .graph = graph, .node_count = graph->node_count};
    analysis.given_up = ARENA_NEW_ARRAY(graph->arena, bool, graph->node_count);
    analysis.layouts = ARENA_NEW_ARRAY(graph->arena, const Layout *, graph->node_count);
    if (!find_layouts(&analysis)) return false;
    if (!is_first) analysis.redescriptions = ARENA_NEW_ARRAY(graph->arena, Redescription, graph->node_count);
    analysis.may_peel = !compilation->lessons->peeled_count && !compilation->lessons->forbids_inlining;
    memory_summarize_loops(graph);
    for (unsigned walks = 0; walks < MOST_WALKS && !compilation->refusal; walks++) {
        walk(&analysis);
        if (analysis.failed) continue;
        if (!analysis.candidate_count) break;
        analysis.commits = true;
        walk(&analysis);
        CHECK(!analysis.failed);
        graph_tidy(graph);
        return true;
    }
    return false;
}

static unsigned count_calls(const Graph *graph) {
    unsigned count = 0;
    FOR_EACH_BLOCK(block, graph) FOR_EACH_NODE(node, block) count += node->operation == IR_CALL;
    return count;
}

// Once it is known what the fields held, a call through which another object escaped may prove to be dead.
bool pass_escape(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    if (!compilation->allocation_frequency || !remove_allocations(compilation, true)) return false;
    unsigned calls = count_calls(graph);
    pass_simplify(compilation);
    graph_analyze(graph);
    if (count_calls(graph) == calls) return true;
    graph_sweep(graph);
    if (remove_allocations(compilation, false)) pass_simplify(compilation);
    return true;
}
