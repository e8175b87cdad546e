#include "runtime/frame.h"

#include "base/memory.h"
#include "base/symbol.h"
#include "classfile/descriptor.h"
#include "code/site.h"
#include "model/method_body.h"
#include "model/versions.h"
#include "model/well_known.h"
#include "runtime/continuation.h"
#include "runtime/stack_chunk.h"

static void leave_run(Frame *frame) {
    Anchor anchor = frame->entry->outer_anchor;
    frame->entry = frame->entry->outer;
    frame_move(frame, anchor.sp, anchor.registers);
}

static void leave_finished_runs(Frame *frame) {
    while (!frame->code && frame->entry) leave_run(frame);
}

Frame frame_first(const Thread *thread) {
    Frame frame = frame_at_anchor(thread);
    leave_finished_runs(&frame);
    return frame;
}

void frame_next(Frame *frame) {
    frame_to_caller(frame);
    leave_finished_runs(frame);
}

static const LowerSite *baseline_site(const Frame *frame) {
    const Code *code = frame->code;
    uint32_t offset = (uint32_t)(frame->pc - code->start);
    const LowerSite *site = code->baseline.sites;
    for (uint32_t count = code->baseline.site_count; count > 1; count -= count / 2)
        if (site[count / 2].offset <= offset) site += count / 2;
    CHECK(site->offset == offset);
    return site;
}

unsigned frame_lower_bci(const Frame *frame) {
    switch (frame->code->kind) {
    case CODE_INTERPRETER: return frame_as_lower(frame)->bci;
    case CODE_BASELINE: return baseline_site(frame)->bci;
    default: return 0;
    }
}

unsigned frame_baseline_depth(const Frame *frame) { return baseline_site(frame)->depth; }

static const Site *optimized_site(const Frame *frame) {
    const Site *site = site_find(frame->code, frame->pc);
    CHECK(site);
    return site;
}

static void take_position(Activation *activation, const Position *position) {
    activation->position = position;
    activation->method = from_low(position->method);
    activation->bci = position->bci;
}

static void enter_chunk(Activation *activation, Object *chunk) {
    activation->chunk = chunk;
    if (chunk) frame_move(&activation->frame, chunk_first_frame(chunk), NULL);
}

// After the run of a continuation come its chunks, and only then the next run.
static void find_frame(Activation *activation) {
    Frame *frame = &activation->frame;
    while (!frame->code) {
        const ContinuationEntry *mounted = frame->entry ? frame->entry->continuation : NULL;
        enter_chunk(activation, activation->chunk ? chunk_parent(activation->chunk)
                                : mounted         ? continuation_tail(*mounted->continuation)
                                                  : NULL);
        if (activation->chunk || !frame->entry || (mounted && mounted->is_virtual_thread)) return;
        leave_run(frame);
    }
}

static void enter_frame(Activation *activation) {
    const Frame *frame = &activation->frame;
    if (UNLIKELY(!frame->code)) find_frame(activation);
    if (UNLIKELY(activation->chunk)) activation->chunk_offset = (size_t)(frame->sp - chunk_image(activation->chunk));
    activation->position = NULL;
    if (!frame->code) {
        activation->method = NULL;
    } else if (frame_is_lower(frame)) {
        activation->method = frame_method(frame);
        activation->bci = frame_lower_bci(frame);
    } else {
        take_position(activation, site_position(frame->code, optimized_site(frame)));
    }
}

Activation activation_first(const Thread *thread) {
    Activation activation = {.frame = frame_at_anchor(thread)};
    enter_frame(&activation);
    return activation;
}

Activation activation_first_of_carrier(const Thread *thread) {
    const ContinuationEntry *mounted = thread->continuation;
    while (mounted && !mounted->is_virtual_thread) mounted = mounted->outer;
    if (!mounted) return activation_first(thread);
    Activation activation = {.frame.entry = &mounted->run};
    leave_run(&activation.frame);
    enter_frame(&activation);
    return activation;
}

Activation activation_first_frozen(Object *chunk) {
    Activation activation = {0};
    enter_chunk(&activation, chunk);
    enter_frame(&activation);
    return activation;
}

void activation_next(Activation *activation) {
    const Position *caller =
        activation->position ? position_caller(activation->frame.code, activation->position) : NULL;
    if (caller) return take_position(activation, caller);
    if (UNLIKELY(activation->chunk)) activation->frame.sp = chunk_image(activation->chunk) + activation->chunk_offset;
    frame_to_caller(&activation->frame);
    enter_frame(activation);
}

bool method_is_skipped_as_caller(const Method *method) {
    if (method->flags & METHOD_LAMBDA_FORM || class_extends_known(method->holder, KNOWN_METHOD_ACCESSOR)) return true;
    return class_origin(method->holder) == known_classes[KNOWN_REFLECT_METHOD] && method->name == SYMBOL("invoke");
}

static unsigned find_slot_kinds(const Frame *frame, Method *method, unsigned bci, Kind *kinds) {
    if (frame->code->kind != CODE_BUILTIN) return method_slot_kinds(method, bci, frame_as_lower(frame)->slots, kinds);
    return method_argument_kinds(method, kinds);
}

static void visit_slots(const Frame *frame, Method *method, unsigned bci, unsigned in_use, SlotVisitor *visit,
                        void *context) {
    LowerFrame *lower = frame_as_lower(frame);
    bool is_builtin = frame->code->kind == CODE_BUILTIN;
    size_t slot_count = is_builtin ? in_use : (size_t)method->max_locals + method->max_stack;
    // Inside a subroutine the kinds depend on the frame.
    if (!is_builtin && slot_count <= TYPE_FLOW_MASK_SLOTS && method->holder->file->major_version >= VERSION_JAVA_7) {
        uint64_t references = method_reference_slots(method, bci) & ((UINT64_C(1) << MINIMUM(in_use, slot_count)) - 1);
        for (; references; references &= references - 1)
            visit(&lower->slots[__builtin_ctzll(references)].as_object, context);
        return;
    }
    Kind few[MAXIMUM_ARGUMENT_SLOTS],
        *kinds = slot_count <= COUNT_OF(few) ? few : memory_allocate(MEMORY_RUNTIME, slot_count);
    unsigned count = find_slot_kinds(frame, method, bci, kinds);
    for (unsigned slot = 0; slot < MINIMUM(in_use, count); slot++)
        if (kinds[slot] == KIND_REFERENCE) visit(&lower->slots[slot].as_object, context);
    if (kinds != few) memory_free(MEMORY_RUNTIME, kinds);
}

static void visit_lower_frame(const Frame *frame, SlotVisitor *visit, void *context) {
    LowerFrame *lower = frame_as_lower(frame);
    Method *method = frame_method(frame);
    unsigned bci = 0, in_use = method->argument_slots;
    if (frame->code->kind == CODE_BASELINE) {
        const LowerSite *site = baseline_site(frame);
        bci = site->bci;
        in_use = method->max_locals + site->depth;
    } else if (frame->code->kind == CODE_INTERPRETER) {
        bci = lower->bci;
        in_use = (lower->top - offsetof(LowerFrame, slots)) / sizeof(Value);
    }
    visit_slots(frame, method, bci, in_use, visit, context);
    if (method->access & ACC_SYNCHRONIZED) visit(&lower->locked, context);
}

void frame_visit_references(const Frame *frame, SlotVisitor *visit, void *context) {
    if (frame_is_lower(frame))
        visit_lower_frame(frame, visit, context);
    else
        site_visit_references(frame->code, optimized_site(frame), frame->sp, frame->registers, visit, context);
}

// A sleeping thread's stack is in no cache, and a walk would wait for each frame before it knew where the next is.
static void prefetch_frames(const Thread *thread) {
    enum { MOST_BYTES = 4 * KILOBYTE };
    const uint8_t *top = (const uint8_t *)thread->anchor.sp;
    size_t size = top ? MINIMUM((size_t)(thread->stack_end - top), MOST_BYTES) : 0;
    for (size_t offset = 0; offset < size; offset += CACHE_LINE_SIZE) __builtin_prefetch(top + offset);
}

void thread_visit_roots(Thread *thread, SlotVisitor *visit, void *context) {
    prefetch_frames(thread);
    visit(&thread->pending_exception, context);
    visit(&thread->current_thread, context);
    visit(&thread->carrier_thread, context);
    visit(&thread->scoped_value_cache, context);
    for (uint32_t entry = 1; entry <= thread->lock_count; entry++) visit(&thread->lock_stack[entry], context);
    handles_visit(thread, visit, context);

    for (Frame frame = frame_first(thread); frame.code; frame_next(&frame))
        frame_visit_references(&frame, visit, context);
}
