// The objects of the Vector API. They have no identity, so an operation unboxes its operands and boxes its result, and
// a box is allocated only if something needs the object itself.
//
// The emitter cancels the unboxing of a box. The pass gives each phi of boxes a phi of their vectors, lets states
// describe boxes as virtual objects, and boxes afresh where one escapes on a cold path. `lower` expands what is left.
#include "classfile/class_file.h"
#include "opt/memory.h"
#include "opt/passes.h"
#include "opt/vector_builder.h"
#include "opt/vm.h"

static bool is_box(const Node *node) { return node->operation == IR_VECTOR_BOX || node->operation == IR_VECTOR_VIEW; }

static VectorClass class_of(const Node *node) {
    return (VectorClass){node->inputs[1]->class, node->box.lanes, node->box.is_mask};
}

static Node *box_node(Graph *graph, Operation operation, VectorClass class, Node *value, Node *object) {
    Kind kind = operation == IR_VECTOR_UNBOX ? KIND_VECTOR : KIND_REFERENCE;
    Node *node =
        node_new(graph, operation, kind, object ? 3 : 2, (Node *[]){value, constant_class(graph, class.class), object});
    node->box.lanes = class.lanes;
    node->box.is_mask = class.is_mask;
    if (kind == KIND_REFERENCE) node->type = type_exactly(class.class);
    return node;
}

Node *vector_box(Emitter *emitter, VectorClass class, Node *value, FrameState *state) {
    Node *box = box_node(emitter->graph, IR_VECTOR_BOX, class, value, NULL);
    box->state = state;
    emitter->graph->has_vector_boxes = true;
    return emit_node(emitter, box);
}

Node *vector_unbox(Emitter *emitter, VectorClass class, Node *object) {
    return emit_node(emitter, box_node(emitter->graph, IR_VECTOR_UNBOX, class, object, NULL));
}

Node *vector_fold(Node *node) {
    Node *first = node->inputs[0];
    return node->operation == IR_VECTOR_UNBOX && is_box(first) ? node_resolved(first->inputs[0]) : NULL;
}

Node *vector_load_booleans(VectorBuilder *builder, Lanes lanes, VectorPlace place) {
    Lanes bytes = lanes_of(KIND_BYTE, lanes.count);
    lanes = integer_lanes(lanes);
    return vector_unary(builder, VECTOR_NEGATE, lanes,
                        vector_convert(builder, bytes, lanes.kind, vector_load(builder, bytes, place, NULL)));
}

void vector_store_booleans(VectorBuilder *builder, Lanes lanes, VectorPlace place, Node *mask) {
    Lanes bytes = lanes_of(KIND_BYTE, lanes.count);
    mask = vector_convert(builder, integer_lanes(lanes), KIND_BYTE, mask);
    vector_store(builder, bytes, place, vector_unary(builder, VECTOR_ABSOLUTE, bytes, mask), NULL);
}

static const Field *payload_field(const Class *class) {
    FOR_EACH_INSTANCE_FIELD(field, class) return field;
    FATAL("a vector class has no field");
}

static Kind element_kind(VectorClass class) { return class.is_mask ? KIND_BOOLEAN : class.lanes.kind; }

static Node *emit_new(Emitter *emitter, Class *class, Node *length, FrameState *state) {
    Node *node = node_new(emitter->graph, length ? IR_NEW_ARRAY : IR_NEW_INSTANCE, KIND_REFERENCE, length ? 2 : 1,
                          (Node *[]){constant_class(emitter->graph, class), length});
    node->state = state;
    return emit_node(emitter, node);
}

Node *vector_lower(Emitter *emitter, Node *node) {
    if (node->operation == IR_VECTOR_VIEW) return node->inputs[2];
    VectorBuilder builder = {emitter, false};
    VectorClass class = class_of(node);
    Access payload = field_access(emitter->compilation, payload_field(class.class));
    VectorPlace place = {element_access(element_kind(class)), NULL, constant_int(emitter->graph, 0)};
    Node *result;
    if (node->operation == IR_VECTOR_UNBOX) {
        place.base = emit_read(emitter, payload, node->inputs[0], NULL);
        result = class.is_mask ? vector_load_booleans(&builder, class.lanes, place)
                               : vector_load(&builder, class.lanes, place, NULL);
    } else {
        place.base = emit_new(emitter, vm_primitive_array_class(emitter->compilation, element_kind(class)),
                              constant_int(emitter->graph, class.lanes.count), node->state);
        result = emit_new(emitter, class.class, NULL, node->state);
        if (class.is_mask)
            vector_store_booleans(&builder, class.lanes, place, node->inputs[0]);
        else
            vector_store(&builder, class.lanes, place, node->inputs[0], NULL);
        emit_write(emitter, payload, result, NULL, place.base);
    }
    CHECK(!builder.failed);
    return result;
}

// Phis.

typedef struct Merger {
    Graph *graph;
    const Node **models; // by phi: a box that reaches it, while all that reaches it may be of that box's class
    VECTOR(Node *) phis;
} Merger;

static const Node *model_of(const Merger *merger, const Node *node) {
    return is_box(node) ? node : node->operation == IR_PHI ? merger->models[node->id] : NULL;
}

// Where the class of what enters a loop may be checked, or null.
static Node *entry_checkpoint(const Node *phi, unsigned edge) {
    if (edge || !block_is_loop_header(phi->block) || is_constant(phi->inputs[0])) return NULL;
    Node *checkpoint = checkpoint_before(loop_preheader(phi->block->loop)->last);
    bool has_failed =
        checkpoint && vm_trap_count(checkpoint->state->method, checkpoint->state->bci, TRAP_TYPE_SPECULATION);
    return has_failed ? NULL : checkpoint;
}

static bool arrives_as(const Merger *merger, const Node *phi, unsigned edge, const Class *class) {
    const Node *model = model_of(merger, phi->inputs[edge]);
    if (model) return class_of(model).class == class;
    Type type = type_in(phi->inputs[edge], phi->block->predecessors.items[edge]);
    return type.exact && type.non_null && type.class == class;
}

static void find_phis(Merger *merger) {
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH_BLOCK(block, merger->graph) FOR_EACH_PHI(phi, block) {
            for (unsigned edge = 0; edge < phi->input_count && !merger->models[phi->id]; edge++) {
                if (!(merger->models[phi->id] = model_of(merger, phi->inputs[edge]))) continue;
                VECTOR_PUSH(&merger->phis, phi);
                changed = true;
            }
        }
    }
    for (unsigned before = 0; before != merger->phis.count;) {
        before = merger->phis.count;
        for (unsigned index = before; index--;) {
            Node *phi = merger->phis.items[index];
            const Class *class = class_of(merger->models[phi->id]).class;
            bool fits = true;
            for (unsigned edge = 0; edge < phi->input_count; edge++)
                fits &= arrives_as(merger, phi, edge, class) ||
                        (!model_of(merger, phi->inputs[edge]) && entry_checkpoint(phi, edge));
            if (fits) continue;
            merger->models[phi->id] = NULL;
            merger->phis.items[index] = VECTOR_POP(&merger->phis);
        }
    }
}

static void guard_at(Graph *graph, Node *checkpoint, Test test) {
    Node *guard = node_new(graph, IR_GUARD, KIND_VOID, NODE_LIST(test.left, test.right));
    guard->relation = test.relation;
    guard->trap.reason = TRAP_TYPE_SPECULATION;
    guard->state = checkpoint->state;
    block_append(checkpoint->block, guard);
}

static Node *merge_vectors(Merger *merger, Node *phi) {
    Graph *graph = merger->graph;
    VectorClass class = class_of(merger->models[phi->id]);
    Node *vectors = node_new(graph, IR_PHI, KIND_VECTOR, phi->input_count, NULL);
    for (unsigned edge = 0; edge < phi->input_count; edge++) {
        Node *input = phi->inputs[edge];
        if (!arrives_as(merger, phi, edge, class.class)) {
            Node *checkpoint = entry_checkpoint(phi, edge), *actual = node_new(graph, IR_CLASS_OF, KIND_INT, 1, &input);
            guard_at(graph, checkpoint, (Test){WHEN_NOT_EQUAL, input, constant_null(graph)});
            block_append(checkpoint->block, actual);
            guard_at(graph, checkpoint, (Test){WHEN_EQUAL, actual, constant_class(graph, class.class)});
        }
        vectors->inputs[edge] = box_node(graph, IR_VECTOR_UNBOX, class, input, NULL);
        block_append(phi->block->predecessors.items[edge], vectors->inputs[edge]);
    }
    Node *objects = node_copy(graph, phi), *view = box_node(graph, IR_VECTOR_VIEW, class, vectors, objects);
    objects->type = view->type;
    block_prepend(phi->block, vectors);
    block_prepend(phi->block, objects);
    Node *first = phi;
    while (first->operation == IR_PHI) first = first->next;
    node_insert_before(view, first);
    return view;
}

static void merge_phis(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    Merger merger = {graph, ARENA_NEW_ARRAY(graph->arena, const Node *, graph->node_count), {.arena = graph->arena}};
    find_phis(&merger);
    if (!merger.phis.count) return;
    Node **views = ARENA_NEW_ARRAY(graph->arena, Node *, merger.phis.count);
    for (unsigned index = 0; index < merger.phis.count; index++)
        views[index] = merge_vectors(&merger, merger.phis.items[index]);
    for (unsigned index = 0; index < merger.phis.count; index++) node_replace(merger.phis.items[index], views[index]);
    graph_tidy(graph);
    pass_simplify(compilation);
    graph_tidy(graph);
}

// States and escapes.

static Node *virtual_object(Graph *graph, Class *class, uint32_t length, VirtualField field, Node *value) {
    VirtualObject object = {
        .class = class, .length = length, .fields = arena_duplicate(graph->arena, &field, sizeof field)};
    Node *node = node_new(graph, IR_VIRTUAL, KIND_REFERENCE, 1, &value);
    node->virtual = arena_duplicate(graph->arena, &object, sizeof object);
    return node;
}

typedef struct Describer {
    Compilation *compilation;
    HashTable descriptions; // by box
    uint32_t mark;          // of what has been described, and of the boxes that are locked
} Describer;

// A lock must be released on the very object that it was taken on.
static void mark_locked_boxes(const Describer *describer) {
    FOR_EACH_BLOCK(block, &describer->compilation->graph) FOR_EACH_NODE(node, block) {
        if ((node->operation == IR_LOCK || node->operation == IR_UNLOCK) && is_box(node->inputs[0]))
            node->inputs[0]->mark = describer->mark;
    }
}

static bool may_box_afresh(const Describer *describer, const Node *node) {
    return is_box(node) && node->mark != describer->mark;
}

static void describe(Describer *describer, Node **value) {
    Node *node = *value;
    Graph *graph = &describer->compilation->graph;
    if (node && is_state_part(node) && node->mark != describer->mark) {
        node->mark = describer->mark;
        for (unsigned index = 0; index < node->input_count; index++) describe(describer, &node->inputs[index]);
    }
    if (!node || !may_box_afresh(describer, node)) return;
    void **description = hash_table_slot(&describer->descriptions, node);
    if (!*description) {
        VectorClass class = class_of(node);
        Node *array = virtual_object(graph, vm_primitive_array_class(describer->compilation, element_kind(class)),
                                     class.lanes.count, (VirtualField){lane_size(class.lanes.kind), KIND_VECTOR},
                                     node->inputs[0]);
        *description = virtual_object(graph, class.class, 0,
                                      (VirtualField){payload_field(class.class)->offset, KIND_REFERENCE}, array);
    }
    *value = *description;
}

// The checkpoints of a block other than the box's own come after the box.
static void box_where_cold(const Describer *describer, Node *user, Node *checkpoint) {
    Graph *graph = &describer->compilation->graph;
    for (Node **input = user->inputs; input < user->inputs + user->input_count; input++) {
        const Node *box = *input;
        if (!may_box_afresh(describer, box) || user->block->frequency >= box->block->frequency / 2) continue;
        *input = box_node(graph, IR_VECTOR_BOX, class_of(box), box->inputs[0], NULL);
        (*input)->state = checkpoint->state;
        node_insert_before(*input, checkpoint);
    }
}

bool pass_vectors(Compilation *compilation) {
    Graph *graph = &compilation->graph;
    if (!graph->has_vector_boxes) return false;
    merge_phis(compilation);
    Describer describer = {compilation, {.arena = graph->arena}, graph_new_mark(graph)};
    mark_locked_boxes(&describer);
    FOR_EACH_BLOCK(block, graph) {
        Node *checkpoint = NULL;
        FOR_EACH_NODE(node, block) {
            if (node->operation == IR_CHECKPOINT) checkpoint = node;
            if (checkpoint) box_where_cold(&describer, node, checkpoint);
            for (FrameState *state = node->state; state && state->mark != describer.mark; state = state->caller) {
                state->mark = describer.mark;
                for (unsigned slot = 0; slot < state->slot_count; slot++) describe(&describer, &state->values[slot]);
            }
        }
    }
    return true;
}
