#include "runtime/frame_access.h"

#include "classfile/descriptor.h"
#include "code/site.h"
#include "model/method_body.h"
#include "runtime/deoptimize.h"
#include "runtime/safepoint.h"
#include "runtime/stack_chunk.h"

FrameSlot frame_slot_of(Thread *thread, Kind kind, Value value) {
    if (kind == KIND_REFERENCE) return (FrameSlot){kind, .object = handle_new(thread, value.as_object)};
    return (FrameSlot){kind, .value = kind == KIND_NONE ? value_void() : value};
}

static void read_inspection(Thread *thread, FrameValues *values) {
    for (unsigned slot = 0; slot < values->slot_count; slot++) {
        Value value;
        bool exists = inspection_read(values->inspection, values->inlining_depth, (int)slot, &value);
        values->slots[slot] = frame_slot_of(thread, values->slots[slot].kind, value);
        values->slots[slot].is_removed = !exists;
    }
    Value locked;
    inspection_read(values->inspection, values->inlining_depth, LOCKED_SLOT, &locked);
    values->locked = handle_new(thread, locked.as_object);
}

static unsigned slots_in_use(const Frame *frame, const FrameValues *values) {
    switch (frame->code->kind) {
    case CODE_OPTIMIZED: return inspection_slot_count(values->inspection, values->inlining_depth);
    case CODE_BASELINE: return values->local_count + frame_baseline_depth(frame);
    case CODE_INTERPRETER: return (frame_as_lower(frame)->top - (unsigned)sizeof(LowerFrame)) / sizeof(Value);
    default: return values->local_count;
    }
}

static unsigned find_kinds(const Frame *frame, Method *method, unsigned bci, Kind *kinds) {
    if (frame->code->kind != CODE_BUILTIN)
        return method_slot_kinds(method, bci, frame_is_lower(frame) ? frame_as_lower(frame)->slots : NULL, kinds);
    return method_argument_kinds(method, kinds);
}

void frame_values_read(Thread *thread, Thread *owner, const Activation *activation, FrameValues *values) {
    Method *method = activation->method;
    Frame frame = activation->frame;
    void *copy = NULL;
    if (activation->chunk) {
        Anchor anchor = chunk_copy_frame(activation->chunk, activation->chunk_offset, &copy);
        frame_move(&frame, anchor.sp, anchor.registers);
    }
    *values =
        (FrameValues){method, activation->bci,
                      .local_count = frame.code->kind == CODE_BUILTIN ? method->argument_slots : method->max_locals};
    if (activation->position) {
        values->inspection = inspection_begin(thread, copy || (owner && owner->continuation) ? NULL : owner, &frame);
        for (const Position *each = site_position(frame.code, site_find(frame.code, frame.pc));
             each != activation->position; each = position_caller(frame.code, each))
            values->inlining_depth++;
    }
    Kind *kinds = memory_allocate(MEMORY_RUNTIME, (size_t)method->max_locals + method->max_stack + 1);
    unsigned known = find_kinds(&frame, method, activation->bci, kinds), in_use = slots_in_use(&frame, values);
    values->slot_count = MINIMUM(known, in_use);
    values->slots = MEMORY_NEW_ARRAY(MEMORY_RUNTIME, FrameSlot, values->slot_count + 1);
    for (unsigned slot = 0; slot < values->slot_count; slot++) values->slots[slot].kind = kinds[slot];
    if (values->inspection) {
        read_inspection(thread, values);
    } else {
        LowerFrame *lower = frame_as_lower(&frame);
        for (unsigned slot = 0; slot < values->slot_count; slot++)
            values->slots[slot] = frame_slot_of(thread, kinds[slot], lower->slots[slot]);
        values->locked = handle_new(thread, method->access & ACC_SYNCHRONIZED ? lower->locked : NULL);
        values->lower = copy ? NULL : lower;
    }
    memory_free(MEMORY_RUNTIME, kinds);
    memory_free(MEMORY_RUNTIME, copy);
}

void frame_values_free(FrameValues *values) {
    if (values->inspection) inspection_end(values->inspection);
    memory_free(MEMORY_RUNTIME, values->slots);
    *values = (FrameValues){0};
}

bool frame_values_complete(Thread *thread, FrameValues *values) {
    bool is_complete = true;
    for (unsigned slot = 0; slot < values->slot_count; slot++) is_complete &= !values->slots[slot].is_removed;
    if (is_complete) return true;
    if (!inspection_make_objects(values->inspection)) return false;
    read_inspection(thread, values);
    return true;
}

bool frame_values_write(Thread *thread, FrameValues *values, unsigned local, FrameSlot slot) {
    bool is_reference = slot.kind == KIND_REFERENCE;
    if (!values->lower && !values->inspection) return false;
    bool is_written = true;
    world_stop(thread, "SetLocal");
    Value value = is_reference ? value_object(handle_get(slot.object)) : slot.value;
    if (values->lower)
        values->lower->slots[local] = value;
    else
        is_written = inspection_write(values->inspection, values->inlining_depth, local, is_reference, value);
    world_resume(thread);
    return is_written;
}

void frame_values_visit_locks(const FrameValues *values, void (*visit)(Handle object, void *context), void *context) {
    MethodBody body = values->method->flags & METHOD_BUILTIN ? (MethodBody){0} : method_body(values->method);
    for (unsigned position = 0; position < body.handler_count; position++) {
        int local = body_locked_local(&body, position, values->bci);
        if (local >= 0 && values->slots[local].kind == KIND_REFERENCE && *values->slots[local].object)
            visit(values->slots[local].object, context);
    }
    if (*values->locked) visit(values->locked, context);
}
