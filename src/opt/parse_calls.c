// Calls: finding the method that will run, by types, by the class hierarchy or by the profile.
#include "opt/parser.h"

#include "classfile/descriptor.h"
#include "model/intrinsics.h"
#include "model/members.h"
#include "model/versions.h"
#include "runtime/method_handles.h"

// A receiver class that is not the only one earns a test of its own with this share of the calls that are left, or
// with the smaller one if it comes that often for each entry into the compiled code.
#define LEAST_TESTED_SHARE 0.3f
#define LEAST_FREQUENT_SHARE 0.2f
#define LEAST_FREQUENT_RUNS 0.5f
enum { MOST_RECEIVERS = 2 * PROFILED_TYPES };

static void emit_call(Parser *parser, Call *call, Node *method) {
    offer_checkpoint(parser);
    Node *node = node_new(parser->graph, IR_CALL, call->result, call->count + 1, NULL);
    node->inputs[0] = method;
    node->method = call->target;
    memcpy(node->inputs + 1, call->arguments, call->count * sizeof(Node *));
    node->state = state_in_progress(parser);
    if (call->result != KIND_VOID) node->type = vm_result_type(parser->compilation, call->target);
    emit_call_node(parser, node);
    yield(parser, call, call->result == KIND_VOID ? NULL : node);
}

void call_out_of_line(Parser *parser, Call *call) {
    emit_call(parser, call, constant_method(parser->graph, call->target));
}

// The callee was verified against its descriptor, which may say more than is known here.
static void learn_argument_types(Parser *parser, const Call *call) {
    const Method *callee = call->target;
    Node **argument = call->arguments;
    if (!(callee->access & ACC_STATIC))
        learn_type(parser->emitter, *argument++, type_of_class(class_origin(callee->holder)));
    DescriptorType type;
    for (const char *cursor = callee->descriptor->text; descriptor_next_parameter(&cursor, &type); argument++)
        if (type.kind == KIND_REFERENCE && !type_here(parser->emitter, *argument).class)
            learn_type(parser->emitter, *argument,
                       vm_declared_type(parser->compilation, callee->holder, type.text.bytes));
}

Node *emit_known_read(Parser *parser, Node *object, KnownClass class, KnownField known) {
    const Field *field = field_at(vm_known_class(parser->compilation, class), known_offsets[known], false);
    return emit_read(parser->emitter, field_access(parser->compilation, field), object, NULL);
}

static void call_bound(Parser *parser, Call *call);
static void call_virtual(Parser *parser, Call *call, Class *named, Class *interface, bool has_profile);

// For a member that is no constant. Reading its method here saves the primitive's stub, whose one jump serves all.
static bool call_named_method(Parser *parser, Call *call, Node *member) {
    emit_call(parser, call, emit_known_read(parser, member, KNOWN_MEMBER_NAME, OFFSET_MEMBER_NAME_VM_TARGET));
    return true;
}

// With a constant handle or member, the primitives of method handles are ordinary calls.
static bool call_through_handle(Parser *parser, Call *call) {
    Intrinsic intrinsic = call->target->intrinsic;
    if (!known_classes[KNOWN_MEMBER_NAME]) return false; // no handle exists
    if (intrinsic == INTRINSIC_INVOKE_BASIC) {
        if (!known_classes[KNOWN_LAMBDA_FORM]) return false; // a VarHandle needs none, so the rest must not wait for it
        Method *entry = vm_method_handle_entry(parser->compilation, call->arguments[0]);
        if (entry) {
            call->target = entry;
            call_bound(parser, call);
            return true;
        }
        // The field is final, yet a handle that proves hot is given a better form, which a running loop must see.
        Access access = {.offset = (int32_t)known_offsets[OFFSET_METHOD_HANDLE_FORM],
                         .kind = KIND_REFERENCE,
                         .alias = ALIAS_UNKNOWN};
        Node *form = emit_read(parser->emitter, access, call->arguments[0], NULL);
        return call_named_method(parser, call,
                                 emit_known_read(parser, form, KNOWN_LAMBDA_FORM, OFFSET_LAMBDA_FORM_VMENTRY));
    }
    if (intrinsic < INTRINSIC_LINK_TO_STATIC || intrinsic > INTRINSIC_LINK_TO_INTERFACE) return false;
    Node *name = call->arguments[call->count - 1];
    Method *member = vm_member_method(parser->compilation, name);
    if (!member && intrinsic == INTRINSIC_LINK_TO_STATIC) return call_named_method(parser, call, name);
    if (!member || kind_on_stack(member->result_kind) != call->result) return false;
    call->target = member;
    call->count--;
    if (intrinsic != INTRINSIC_LINK_TO_STATIC) check_not_null(parser, call->arguments[0]);
    if (intrinsic >= INTRINSIC_LINK_TO_VIRTUAL && member_dispatch(member) != DISPATCH_DIRECT)
        call_virtual(parser, call, member->holder, NULL, false);
    else
        call_bound(parser, call);
    return true;
}

// The method has been inlined, and `results` has only its arms.
static Node *note_box(Parser *parser, const Call *call, Join *results) {
    Class *class = call->target->holder;
    Node *value = call->arguments[0], *object = join_merge(parser, results, KIND_REFERENCE);
    if (is_unreachable(parser->emitter) || is_constant(object)) return object;
    const Field *field = class->fields;
    while (field->access & ACC_STATIC) field++;
    object->type = type_exactly(class);
    memory_remember(parser->emitter, field_access(parser->compilation, field), object, value);
    Box box = {.object = object, .field = field, .value = emit_narrow(parser->emitter, value, field->kind)};
    hash_table_put(&parser->compilation->boxes, object, arena_duplicate(parser->graph->arena, &box, sizeof box));
    return object;
}

// The receiver, if there is one, is not null.
static void call_bound(Parser *parser, Call *call) {
    if (is_unreachable(parser->emitter)) return;
    call->target = method_current(call->target);
    if (call->target->intrinsic && (call_through_handle(parser, call) || expand_intrinsic(parser, call))) return;
    const BlockMap *map = plan_inlining(parser, call);
    if (!map) return call_out_of_line(parser, call);
    vm_note_inlined(parser->compilation, call->target);
    parser->compilation->inlined_bytes += call->target->code_length;
    learn_argument_types(parser, call);
    bool is_box =
        call->target->intrinsic >= INTRINSIC_CHARACTER_VALUE_OF && call->target->intrinsic <= INTRINSIC_LONG_VALUE_OF;
    uint32_t index = parser->compilation->calls.count - 1, emitted = parser->emitter->emitted;
    Join boxes = {0};
    parse_callee(parser, call, map, is_box ? &boxes : &call->results);
    CallRecord *record = &parser->compilation->calls.items[index];
    record->nodes = parser->emitter->emitted - emitted;
    record->descendants = parser->compilation->calls.count - 1 - index;
    if (is_box) yield(parser, call, note_box(parser, call, &boxes));
}

static void call_selected(Parser *parser, Call *call, Method *selected) {
    Call bound = *call;
    bound.target = selected;
    call_bound(parser, &bound);
    call->results = bound.results;
}

// `interface` may be null.
static void check_implements(Parser *parser, Node *receiver, Class *interface) {
    if (!interface || is_unreachable(parser->emitter) ||
        type_is_instance(type_here(parser->emitter, receiver), interface) == ALWAYS)
        return;
    Node *class = constant_class(parser->graph, interface);
    check(parser, is_subtype(parser, emit_class_of(parser, receiver), class), TRAP_CLASS_CHECK,
          RUNTIME_THROW_NOT_IMPLEMENTING, NODE_LIST(receiver, class));
}

static void call_through_table(Parser *parser, Call *call) {
    Emitter *emitter = parser->emitter;
    Method *method = call->target;
    Node *receiver = call->arguments[0], *table = emit_class_of(parser, receiver);
    size_t offset = offsetof(Class, vtable);
    if (class_is_interface(method->holder)) {
        Node *interface = constant_class(parser->graph, method->holder);
        Node *entry = emit_secondary_entry(emitter, table, constant_class(parser->graph, method->holder));
        if (type_is_instance(type_here(emitter, receiver), method->holder) != ALWAYS)
            check(parser, (Test){WHEN_EQUAL, emit_metadata_read(emitter, entry, offsetof(Secondary, class)), interface},
                  TRAP_CLASS_CHECK, RUNTIME_THROW_NOT_IMPLEMENTING, NODE_LIST(receiver, interface));
        table = emit_metadata_read(emitter, entry, offsetof(Secondary, methods));
        offset = 0;
    }
    emit_call(parser, call,
              emit_metadata_read(emitter, table, offset + sizeof(LowPointer) * (size_t)method->dispatch_index));
}

typedef struct Receiver {
    Class *class;
    Method *selected;
    float calls;
} Receiver;

static bool is_worth_a_test(Parser *parser, const Call *call, Method *selected, float share) {
    Call bound = *call;
    bound.target = selected;
    return selected->intrinsic || would_inline(parser, &bound, parser->emitter->block->frequency * share);
}

// Tests for every receiver that selects the same method as the first, and removes them. Gives how many are left.
static unsigned call_for_receivers(Parser *parser, Call *call, Receiver *receivers, unsigned count, float *calls,
                                   bool is_complete) {
    Emitter *emitter = parser->emitter;
    Method *selected = receivers[0].selected;
    Join matched = {0};
    unsigned left = 0;
    for (unsigned i = 0; i < count; i++) {
        Receiver receiver = receivers[i];
        if (receiver.selected != selected) {
            receivers[left++] = receiver;
            continue;
        }
        Test test = has_class(parser, call->arguments[0], receiver.class);
        if (is_complete && !left && i == count - 1) {
            guard(parser, test, TRAP_TYPE_SPECULATION);
            join_add(parser, &matched, NULL);
        } else {
            Block *rest = emit_fork(emitter, test, MINIMUM(receiver.calls / *calls, LIKELY_PROBABILITY));
            join_add(parser, &matched, NULL);
            emitter->block = rest;
        }
        *calls = MAXIMUM(*calls - receiver.calls, 1);
    }
    Block *rest = emitter->block;
    join_merge(parser, &matched, KIND_VOID);
    if (emitter->block != rest) call_selected(parser, call, selected);
    emitter->block = rest;
    return left;
}

// The profile of shared code mixes all its callers, or is stale. The classes that this graph has already tested the
// receiver for say more, so each counts for the share of that test.
static void add_tested_classes(Parser *parser, const Node *receiver, ObservedType *rows, unsigned *count, float total) {
    for (const Fact *fact = receiver->facts; fact; fact = fact->next) {
        if (fact->other || !fact->from_class_test || !fact->type.exact || !fact->block->dominator) continue;
        unsigned row = 0;
        while (row < *count && rows[row].class != fact->type.class) row++;
        if (row == MOST_RECEIVERS) return;
        if (row == *count) rows[(*count)++] = (ObservedType){vm_class(parser->compilation, fact->type.class), 0};
        float tested = fact->block->dominator->frequency,
              share = tested > fact->block->frequency ? fact->block->frequency / tested : 1;
        rows[row].count = MAXIMUM(rows[row].count, (uint32_t)MINIMUM(share * total, 0x1p31f));
        for (; row && rows[row - 1].count < rows[row].count; row--) {
            ObservedType higher = rows[row];
            rows[row] = rows[row - 1];
            rows[row - 1] = higher;
        }
    }
}

static void call_by_profile(Parser *parser, Call *call, const Class *interface) {
    ObservedTypes types = vm_type_profile(parser->compilation, parser->method, parser->bci);
    Type known = type_here(parser->emitter, call->arguments[0]);
    Receiver receivers[MOST_RECEIVERS];
    unsigned count = 0;
    float calls = (float)types.others;
    bool is_complete = !types.others && !has_trapped(parser, TRAP_TYPE_SPECULATION);
    ObservedType rows[MOST_RECEIVERS];
    memcpy(rows, types.rows, sizeof types.rows);
    if (!is_complete) add_tested_classes(parser, call->arguments[0], rows, &types.count, (float)types.total);
    for (const ObservedType *row = rows; row < rows + types.count && row->count; row++) {
        if (known.class && !class_is_subtype(row->class, known.class)) continue;
        Method *selected = vm_select(parser->compilation, row->class, call->target);
        if (interface && !class_is_subtype(row->class, interface)) selected = NULL;
        if (selected) receivers[count++] = (Receiver){row->class, selected, (float)row->count};
        is_complete &= selected != NULL;
        calls += (float)row->count;
    }
    while (count && !is_unreachable(parser->emitter)) {
        float share = 0;
        for (unsigned i = 0; i < count; i++)
            if (receivers[i].selected == receivers[0].selected) share += receivers[i].calls / calls;
        bool is_common =
            share >= LEAST_TESTED_SHARE ||
            (share >= LEAST_FREQUENT_SHARE && share * parser->emitter->block->frequency >= LEAST_FREQUENT_RUNS);
        // The last two classes of a complete profile cost no more to test than a table does to read.
        bool is_tested =
            (is_complete && count <= 2) || (is_common && is_worth_a_test(parser, call, receivers[0].selected, share));
        if (!is_tested) return;
        count = call_for_receivers(parser, call, receivers, count, &calls, is_complete);
    }
}

// Where no profile tells of the receivers, an intrinsic still serves those that inherit it.
static void call_unless_overridden(Parser *parser, Call *call) {
    Emitter *emitter = parser->emitter;
    size_t offset = offsetof(Class, vtable) + sizeof(LowPointer) * (size_t)call->target->dispatch_index;
    Node *selected = emit_metadata_read(emitter, emit_class_of(parser, call->arguments[0]), offset);
    Block *rest = emit_fork(emitter, (Test){WHEN_EQUAL, selected, constant_method(parser->graph, call->target)}, 0.5f);
    call_selected(parser, call, call->target);
    emitter->block = rest;
}

// An earlier attempt found the class once it had simplified the graph, so the guard is likely to be folded.
static void follow_advice_on_receiver(Parser *parser, Node *receiver) {
    Class *class = advice_here(parser).receiver;
    if (!class || has_trapped(parser, TRAP_ADVISED_RECEIVER)) return;
    Test test = has_class(parser, receiver, vm_class(parser->compilation, class));
    if (decide(parser->emitter, &test) == SOMETIMES) guard(parser, test, TRAP_ADVISED_RECEIVER);
}

// Every receiver is known to be an instance of `named`, unless that is an interface. It must also implement
// `interface`, if there is one, which needs no check where the class of the receiver is tested.
static void call_virtual(Parser *parser, Call *call, Class *named, Class *interface, bool has_profile) {
    Compilation *compilation = parser->compilation;
    Method *method = call->target;
    Node *receiver = call->arguments[0];
    follow_advice_on_receiver(parser, receiver);
    Type type = type_here(parser->emitter, receiver);
    Method *selected = NULL;
    if (type.exact) {
        selected = vm_select(compilation, type.class, method);
    } else {
        bool is_proven = type.class && class_is_subtype(type.class, named);
        Class *bound = is_proven ? type.class : named;
        if (class_is_array(bound))
            selected = vm_select(compilation, bound, method);
        else if ((is_proven || !class_is_interface(bound)) && bound->super)
            selected = vm_assume_unique_method(compilation, bound, method);
    }
    if (selected) {
        check_implements(parser, receiver, interface);
        return call_selected(parser, call, selected);
    }
    if (has_profile)
        call_by_profile(parser, call, interface);
    else if (method->intrinsic == INTRINSIC_OBJECT_HASH_CODE)
        call_unless_overridden(parser, call);
    if (is_unreachable(parser->emitter)) return;
    if (class_is_interface(named) && !has_trapped(parser, TRAP_CLASS_CHECK) &&
        !has_trapped(parser, TRAP_TYPE_SPECULATION)) {
        Class *only = vm_assume_unique_subtype(compilation, named);
        if (only && (selected = vm_select(compilation, only, method))) {
            guard(parser, has_class(parser, receiver, only), TRAP_CLASS_CHECK);
            return call_selected(parser, call, selected);
        }
    }
    check_implements(parser, receiver, interface);
    if (!is_unreachable(parser->emitter)) call_through_table(parser, call);
}

static Class *named_class(Parser *parser) {
    const Class *from = parser->method->holder;
    return vm_resolved_class(parser->compilation, from,
                             constant_first(from->file, bytecode_constant(parser->code, parser->bci)));
}

// The class that the instruction names, if that says more than the holder of the method that it resolved to.
static Class *receiver_bound(Class *named, const Method *method) {
    bool says_more = named && class_is_subtype(named, method->holder) &&
                     (!class_is_interface(named) || class_is_interface(method->holder));
    return says_more ? named : method->holder;
}

void parse_invoke(Parser *parser) {
    static const LinkUse USES[] = {LINK_VIRTUAL, LINK_SPECIAL, LINK_STATIC, LINK_VIRTUAL, LINK_DYNAMIC};
    LinkUse use = USES[parser->code[parser->bci] - OP_INVOKEVIRTUAL];
    Resolution resolution;
    if (!resolve(parser, use, &resolution)) return;
    Dispatch dispatch = use & (LINK_SPECIAL | LINK_STATIC) ? DISPATCH_DIRECT : resolution.link.dispatch;
    StackEffect effect = stack_effect(&parser->map->flow->body, parser->bci);
    Call call = {
        resolution.target, ARENA_NEW_ARRAY(parser->graph->arena, Node *, effect.pops + 1u), 0, effect.result, {0}};
    parser->top -= effect.pops;
    for (Node **slot = parser->slots + parser->top; slot < parser->slots + parser->top_before; slot++)
        if (*slot) call.arguments[call.count++] = *slot;

    if (use & (LINK_VIRTUAL | LINK_SPECIAL)) check_not_null(parser, call.arguments[0]);
    if (use == LINK_STATIC) check_initialized(parser, call.target->holder);
    if (dispatch == DISPATCH_ADAPTER) {
        const Adapter *adapter = resolution.target;
        call.target = adapter->invoker;
        call.arguments[call.count++] = vm_constant_in(parser->compilation, adapter->appendix, false);
    }
    bool checks_receiver = use == LINK_VIRTUAL && resolution.link.ready & LINK_CHECKS_RECEIVER;
    if (dispatch == DISPATCH_VIRTUAL || dispatch == DISPATCH_INTERFACE) {
        Class *named = named_class(parser);
        call_virtual(parser, &call, receiver_bound(named, call.target), checks_receiver ? named : NULL, true);
    } else {
        if (checks_receiver) check_implements(parser, call.arguments[0], named_class(parser));
        call_bound(parser, &call);
    }
    push_joined(parser, &call.results, call.result);
}
