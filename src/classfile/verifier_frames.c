// The verifier's types and frames: assignability, and the frames that a StackMapTable records (JVMS 4.7.4).
#include "classfile/verifier_state.h"

ClassRelation relate_classes(Verifier *verifier, Type source, Type target) {
    if (type_equals(source, target) || type_equals(target, TYPE_NAMED("java/lang/Object"))) return RELATION_SUBCLASS;
    if (type_is_array(target)) return RELATION_UNRELATED;
    ClassRelation relation = verifier->host->relate(verifier->host, type_name(source), type_name(target));
    VERIFY_AS(VERDICT_HOST_FAILED, relation != RELATION_FAILED, "A class could not be loaded");
    return relation;
}

static Utf8 component_descriptor(Type array) {
    Utf8 name = type_name(array);
    return (Utf8){name.bytes + 1, name.length - 1};
}

bool is_assignable_slowly(Verifier *verifier, Type source, Type target) {
    if (target == TYPE_TOP) return true;
    if (target == TYPE_ANY_REFERENCE)
        return source >= TYPE_UNINITIALIZED || source == TYPE_NULL || source == TYPE_UNINITIALIZED_THIS;
    if (!type_has_name(target)) return false;
    if (!type_has_name(source)) return source == TYPE_NULL;
    while (type_is_array(source) && type_is_array(target)) {
        Utf8 from = component_descriptor(source), to = component_descriptor(target);
        if (from.length == 1 || to.length == 1) return utf8_same(from, to);
        source = type_from_descriptor(from);
        target = type_from_descriptor(to);
    }
    ClassRelation relation = relate_classes(verifier, source, target);
    if (relation != RELATION_TARGET_IS_INTERFACE) return relation == RELATION_SUBCLASS;
    return !type_is_array(source) || type_equals(target, TYPE_NAMED("java/lang/Cloneable")) ||
           type_equals(target, TYPE_NAMED("java/io/Serializable"));
}

unsigned parameter_types(const char *descriptor, Type *slots, Type *result) {
    unsigned count = 0;
    const char *cursor = descriptor + 1;
    while (*cursor != ')') {
        Utf8 text = descriptor_type(cursor).text;
        Type type = slots[count++] = type_from_descriptor(text);
        if (type_is_wide(type)) slots[count++] = type_second_half(type);
        cursor += text.length;
    }
    *result = type_from_descriptor(descriptor_type(cursor + 1).text);
    return count;
}

static bool are_assignable(Verifier *verifier, const Type *sources, const Type *targets, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        if (!is_assignable(verifier, sources[i], targets[i])) return false;
    return true;
}

bool frame_is_assignable(Verifier *verifier, const TypeFrame *source, const TypeFrame *target) {
    unsigned same = target->locals == verifier->adopted ? MINIMUM(verifier->adopted_count, target->local_count) : 0;
    return source->depth == target->depth &&
           (same == target->local_count ||
            are_assignable(verifier, source->locals + same, target->locals + same, target->local_count - same)) &&
           are_assignable(verifier, source->stack, target->stack, target->depth) &&
           source->this_uninitialized <= target->this_uninitialized;
}

static const TypeFrame *frame_at_target(Verifier *verifier, unsigned target) {
    VERIFY(target < verifier->body.code_length && verifier->marks[target] >= MARK_FIRST_FRAME,
           "Expecting a stackmap frame at branch target %d", (int)target);
    return &verifier->recorded[verifier->marks[target] - MARK_FIRST_FRAME];
}

void check_jump(Verifier *verifier, unsigned target) {
    int offset = (int)(target - verifier->bci);
    VERIFY(offset >= -UINT16_MAX && offset <= UINT16_MAX, "Illegal target of jump or branch (bci %u + offset %d)",
           verifier->bci, offset);
    VERIFY(frame_is_assignable(verifier, &verifier->frame, frame_at_target(verifier, target)),
           "Inconsistent stackmap frames at branch target %u", target);
}

void check_handlers(Verifier *verifier, bool this_uninitialized) {
    NearbyHandlers nearby = handlers_near(&verifier->handlers, &verifier->body, verifier->bci);
    unsigned seen = this_uninitialized ? 0 : verifier->handlers_seen;
    verifier->handlers_seen = verifier->bci + 1;
    verifier->handlers_due = nearby.end;
    for (unsigned i = 0; i < nearby.count; i++) {
        ExceptionHandler row = nearby_handler(&verifier->body, nearby, i);
        if (row.start > verifier->bci) verifier->handlers_due = MINIMUM(verifier->handlers_due, row.start);
        if (row.start < seen || row.start > verifier->bci || row.end <= verifier->bci) continue;
        VERIFY(verifier->body.max_stack, "Operand stack overflow");
        Type caught = row.catch_type ? class_type(verifier, row.catch_type) : TYPE_NAMED("java/lang/Throwable");
        TypeFrame thrown = {verifier->frame.locals, &caught, verifier->frame.local_count, 1,
                            verifier->frame.this_uninitialized || this_uninitialized};
        VERIFY(frame_is_assignable(verifier, &thrown, frame_at_target(verifier, row.handler)),
               "Stack map does not match the one at exception handler %u", row.handler);
    }
}

typedef struct TableReader {
    Verifier *verifier;
    const uint8_t *at, *end;
    bool names_no_new;  // as on HotSpot, this is reported last of an array's faults
    TypeFrame frame;    // the latest; frames share the arrays that they do not change
    Type *free, *limit; // the unused part of the newest array of locals
} TableReader;

enum { ITEM_OBJECT = 7, ITEM_UNINITIALIZED = 8 };
// The first frame type of each form.
enum { SAME = 0, ONE_ITEM = 64, RESERVED = 128, ONE_ITEM_EXTENDED = 247, CHOP = 248, SAME_EXTENDED = 251, FULL = 255 };

#define WELL_FORMED(condition, fault) \
    VERIFY_AS(VERDICT_MALFORMED_TABLE, condition, "StackMapTable format error: " fault)

static unsigned take(TableReader *reader, unsigned size) {
    Verifier *verifier = reader->verifier;
    WELL_FORMED(reader->end - reader->at >= (ptrdiff_t)size, "access beyond the end of attribute");
    reader->at += size;
    return size == 1 ? reader->at[-1] : read_u2(reader->at - 2);
}

static Type read_type(TableReader *reader) {
    Verifier *verifier = reader->verifier;
    unsigned item = take(reader, 1);
    if (item < ITEM_OBJECT) return item;
    WELL_FORMED(item <= ITEM_UNINITIALIZED, "bad verification type");
    unsigned operand = take(reader, 2);
    if (item == ITEM_OBJECT) {
        WELL_FORMED(constant_tag(verifier->file, operand) == CONSTANT_CLASS, "bad class index");
        return class_type(verifier, operand);
    }
    reader->names_no_new |=
        operand >= verifier->body.code_length || !verifier->marks[operand] || verifier->body.code[operand] != OP_NEW;
    return TYPE_UNINITIALIZED + operand;
}

// Gives an array of the `*count` types and `more` from the table: the same one, if it has room just after them.
static void append_types(TableReader *reader, Type **types, unsigned *count, unsigned more, unsigned limit) {
    Verifier *verifier = reader->verifier;
    Type *extended = *types;
    bool are_locals = types == &reader->frame.locals;
    if (!*count || !are_locals || extended + *count != reader->free ||
        reader->limit - reader->free < 2 * (ptrdiff_t)more) {
        size_t room = *count + *count / 4 + 2 * more;
        extended = arena_allocate_uninitialized(&verifier->arena, room * sizeof(Type));
        if (*count) memcpy(extended, *types, *count * sizeof(Type));
        if (are_locals) reader->limit = extended + room;
    }
    while (more--) {
        Type type = extended[(*count)++] = read_type(reader);
        if (type_is_wide(type)) extended[(*count)++] = type_second_half(type);
    }
    VERIFY_AS(VERDICT_FORMAT_ERROR, *count <= limit, "StackMapTable format error: bad type array size");
    VERIFY_AS(VERDICT_FORMAT_ERROR, !reader->names_no_new, "StackMapTable format error: bad offset for Uninitialized");
    *types = extended;
    if (are_locals) reader->free = extended + *count;
}

static void chop_locals(TableReader *reader, unsigned count) {
    Verifier *verifier = reader->verifier;
    TypeFrame *frame = &reader->frame;
    while (count--) {
        VERIFY_AS(VERDICT_FORMAT_ERROR, frame->local_count, "StackMapTable format error: bad type array size");
        frame->local_count -= 1 + type_is_second_half(frame->locals[frame->local_count - 1]);
    }
}

static bool has_uninitialized_this(const TypeFrame *frame) {
    for (unsigned i = 0; i < frame->local_count; i++)
        if (frame->locals[i] == TYPE_UNINITIALIZED_THIS) return true;
    return false;
}

// Returns its offset_delta.
static unsigned read_frame(TableReader *reader) {
    Verifier *verifier = reader->verifier;
    const MethodBody *body = &verifier->body;
    TypeFrame *frame = &reader->frame;
    unsigned form = take(reader, 1);
    unsigned delta = form < RESERVED ? form % ONE_ITEM : take(reader, 2);
    WELL_FORMED(form < RESERVED || form >= ONE_ITEM_EXTENDED, "reserved frame type");
    frame->depth = 0;
    if (form == FULL) {
        *frame = (TypeFrame){0};
        append_types(reader, &frame->locals, &frame->local_count, take(reader, 2), body->max_locals);
        append_types(reader, &frame->stack, &frame->depth, take(reader, 2), body->max_stack);
    } else if (form > SAME_EXTENDED) {
        append_types(reader, &frame->locals, &frame->local_count, form - SAME_EXTENDED, body->max_locals);
    } else if (form >= CHOP) {
        if (form != SAME_EXTENDED) chop_locals(reader, SAME_EXTENDED - form);
    } else if (form >= ONE_ITEM) {
        append_types(reader, &frame->stack, &frame->depth, 1, body->max_stack);
    }
    if (form >= CHOP && form != SAME_EXTENDED) frame->this_uninitialized = has_uninitialized_this(frame);
    return delta;
}

void read_stack_map_table(Verifier *verifier) {
    Attribute table = attribute_find(verifier->file, body_attributes(&verifier->body), ATTRIBUTE_STACK_MAP_TABLE);
    if (!table.length) return;
    TableReader reader = {verifier, table.data, table.data + table.length, .frame = verifier->frame};
    reader.frame.locals =
        arena_duplicate(&verifier->arena, reader.frame.locals, reader.frame.local_count * sizeof(Type));
    unsigned count = take(&reader, 2);
    verifier->recorded = arena_allocate_uninitialized(&verifier->arena, count * sizeof(TypeFrame));
    for (unsigned i = 0, bci = 0; i < count; i++) {
        WELL_FORMED(reader.at < reader.end, "wrong attribute size");
        bci += read_frame(&reader) + (i > 0);
        VERIFY(bci < verifier->body.code_length && verifier->marks[bci], "StackMapTable error: bad offset");
        verifier->recorded[i] = reader.frame;
        verifier->marks[bci] = MARK_FIRST_FRAME + i;
    }
    WELL_FORMED(!count || reader.at == reader.end, "wrong attribute size");
}
