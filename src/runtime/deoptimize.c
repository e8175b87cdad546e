// A deoptimisation has three steps. Reading takes every value out of the frame and puts each reference in a handle; it
// reaches no safepoint, which is why a trap needs no stack map. Then the removed objects are made, which may collect.
// Writing the interpreter's frames reaches no safepoint again, and neither does the stub that copies them.
#include "runtime/deoptimize.h"

#include "base/flags.h"
#include "base/log.h"
#include "base/symbol.h"
#include "classfile/bytecodes.h"
#include "code/deoptimization_state.h"
#include "code/stubs.h"
#include "heap/barrier.h"
#include "heap/copy.h"
#include "heap/root_set.h"
#include "model/method_body.h"
#include "model/names.h"
#include "runtime/allocation.h"
#include "runtime/boxing.h"
#include "runtime/calls.h"
#include "runtime/exceptions.h"
#include "runtime/frame.h"
#include "runtime/handles.h"
#include "runtime/installation.h"
#include "runtime/monitor.h"
#include "runtime/recording.h"
#include "runtime/safepoint.h"

enum { RESULT_REGISTER_NUMBER = 0, STRESS_PATCH_ODDS = 16 };

// Once it is read, each StateValue is a constant, whose reference is a handle, or a removed object.
typedef struct FrameState {
    Method *method;
    unsigned bci;
    unsigned slot_count;
    StateValue locked;
    StateValue *slots;
} FrameState;

typedef struct FieldState {
    uint32_t offset;
    Kind kind;
    StateValue value;
} FieldState;

typedef struct ObjectState {
    Class *class;
    int32_t length;
    unsigned lock_count;
    VECTOR(FieldState) fields;
    bool is_canonical;
    bool is_needed;
    bool is_filled;
    Handle made;
} ObjectState;

typedef struct Deoptimization {
    Thread *thread;
    const Code *code;
    uint8_t *sp;
    const SavedRegisters *registers;
    Arena arena;
    VECTOR(FrameState) frames; // innermost first
    VECTOR(ObjectState) objects;
    Thread *owner; // of a frame that is inspected, if it can be amended
} Deoptimization;

// What a debugger has done to a frame whose code is patched, which takes effect when the frame is deoptimised.
// References are root slots.
typedef struct Amendment {
    const uint8_t *sp;
    VECTOR(Handle) objects; // the removed objects that have been made
    VECTOR(struct {
        unsigned frame;
        unsigned slot;
        StateValue value;
    }) writes;
    struct Amendment *next;
} Amendment;

static StateValue capture(Thread *thread, StateType type, Value value) {
    if (type == STATE_STORED_REFERENCE)
        return capture(thread, STATE_REFERENCE, value_object(narrow_decode((uint32_t)value.bits)));
    if (type == STATE_REFERENCE) value.bits = (uintptr_t)handle_new(thread, value.as_object);
    return (StateValue){PLACE_CONSTANT, type, type == STATE_32_BITS ? (uint32_t)value.bits : value.bits};
}

static void *literal(const Deoptimization *work, uint64_t number) {
    return number ? from_low(work->code->optimized->literals[number - 1]) : NULL;
}

static StateValue read_value(const Deoptimization *work, const uint8_t **cursor) {
    StateValue value = state_read_value(cursor);
    switch (value.place) {
    case PLACE_GENERAL: return capture(work->thread, value.type, work->registers->general[value.payload]);
    case PLACE_FLOATING: return capture(work->thread, value.type, work->registers->floating[value.payload]);
    case PLACE_SLOT: return capture(work->thread, value.type, ((const Value *)work->sp)[value.payload]);
    case PLACE_CONSTANT:
        if (value.type == STATE_REFERENCE) value.payload = (uintptr_t)literal(work, value.payload);
        return value;
    default: return value;
    }
}

static const uint8_t *read_record(const Deoptimization *work, const uint8_t **cursor) {
    return work->code->optimized->states + state_read_number(cursor);
}

static void read_bundle(const Deoptimization *work, const uint8_t *cursor, StateValue *slots) {
    uint64_t shift = state_read_number(&cursor);
    for (uint64_t parts = state_read_number(&cursor); parts; parts &= parts - 1) {
        StateValue *part = slots + (__builtin_ctzll(parts) << shift);
        if (shift)
            read_bundle(work, read_record(work, &cursor), part);
        else
            *part = read_value(work, &cursor);
    }
}

static void read_frames(Deoptimization *work, const Position *position, const uint8_t *cursor) {
    for (; position; position = position_caller(work->code, position)) {
        FrameState frame = {.method = from_low(position->method), .bci = position->bci};
        frame.slot_count = frame.method->max_locals + (unsigned)state_read_number(&cursor);
        if (frame.method->access & ACC_SYNCHRONIZED) frame.locked = read_value(work, &cursor);
        frame.slots = ARENA_NEW_ARRAY(&work->arena, StateValue, frame.slot_count);
        for (unsigned slot = 0; slot < frame.slot_count; slot++) {
            StateValue value = read_value(work, &cursor);
            if (value.place != PLACE_BUNDLE) {
                frame.slots[slot] = value;
                continue;
            }
            if (value.payload) read_bundle(work, work->code->optimized->states + value.payload - 1, frame.slots);
            slot = frame.method->max_locals - 1u;
        }
        VECTOR_PUSH(&work->frames, frame);
        if (position->caller != NO_POSITION) cursor = read_record(work, &cursor);
    }
}

static void read_lanes(const Deoptimization *work, ObjectState *array, uint32_t lane_size, StateValue vector) {
    Kind kind = array->class->element_kind;
    const uint8_t *lane = work->sp + vector.payload * sizeof(Value);
    VECTOR_RESIZE(&array->fields, (uint32_t)array->length);
    for (uint32_t index = 0; index < array->fields.count; index++, lane += lane_size) {
        uint64_t bits = 0;
        memcpy(&bits, lane, lane_size);
        array->fields.items[index] =
            (FieldState){(uint32_t)array_element_offset(kind, index),
                         kind,
                         {PLACE_CONSTANT, STATE_64_BITS, kind == KIND_BOOLEAN ? bits & 1 : bits}};
    }
}

static void read_object(Deoptimization *work, const uint8_t *cursor) {
    ObjectState object = {.class = literal(work, state_read_number(&cursor)), .fields.arena = &work->arena};
    object.length = (int32_t)state_read_number(&cursor);
    object.lock_count = (unsigned)state_read_number(&cursor);
    object.is_canonical = state_read_number(&cursor);
    VECTOR_RESIZE(&object.fields, state_read_number(&cursor));
    VECTOR_FOR_EACH (field, &object.fields) {
        field->offset = (uint32_t)state_read_number(&cursor);
        field->kind = (Kind)state_read_number(&cursor);
        if (field->kind == KIND_VECTOR) {
            read_lanes(work, &object, field->offset, state_read_value(&cursor));
            break;
        }
        field->value = read_value(work, &cursor);
    }
    VECTOR_PUSH(&work->objects, object);
}

static void read_site(Deoptimization *work, const Site *site) {
    const uint8_t *cursor = work->code->optimized->states + site->state;
    read_frames(work, site_position(work->code, site), read_record(work, &cursor));
    for (uint64_t count = state_read_number(&cursor); count > 0; count--) read_object(work, read_record(work, &cursor));
}

static Value value_of(const Deoptimization *work, StateValue value) {
    if (value.place == PLACE_OBJECT) return value_object(handle_get(work->objects.items[value.payload].made));
    if (value.type == STATE_REFERENCE) return value_object(handle_get((Handle)(uintptr_t)value.payload));
    return (Value){.bits = value.payload};
}

static Amendment **find_amendment(Thread *owner, const uint8_t *sp) {
    Amendment **link = &owner->debugging.amendments;
    while (*link && (*link)->sp != sp) link = &(*link)->next;
    return link;
}

static void apply_amendment(Deoptimization *work, const Amendment *amendment) {
    if (!amendment) return;
    for (uint32_t index = 0; index < amendment->objects.count; index++) {
        if (!amendment->objects.items[index]) continue;
        work->objects.items[index].made = handle_new(work->thread, *amendment->objects.items[index]);
        work->objects.items[index].is_filled = true;
    }
    VECTOR_FOR_EACH (write, &amendment->writes) {
        StateValue value = write->value;
        if (value.type == STATE_REFERENCE) value = capture(work->thread, value.type, value_of(work, value));
        work->frames.items[write->frame].slots[write->slot] = value;
    }
}

static void consume_amendment(Deoptimization *work) {
    Amendment **link = find_amendment(work->thread, work->sp), *amendment = *link;
    if (LIKELY(!amendment)) return;
    apply_amendment(work, amendment);
    *link = amendment->next;
    VECTOR_FOR_EACH (object, &amendment->objects)
        if (*object) root_free(*object);
    VECTOR_FOR_EACH (write, &amendment->writes)
        if (write->value.type == STATE_REFERENCE) root_free((Handle)(uintptr_t)write->value.payload);
    VECTOR_FREE(&amendment->objects);
    VECTOR_FREE(&amendment->writes);
    memory_free(MEMORY_RUNTIME, amendment);
}

// The frames inside the catcher are gone by the time that anything could look at them, and so is its operand stack.
static void drop_unwound(Deoptimization *work, unsigned frame_count) {
    while (frame_count--) VECTOR_REMOVE(&work->frames, 0);
    work->frames.items[0].slot_count = work->frames.items[0].method->max_locals;
}

static void note_needed(Deoptimization *work, StateValue value) {
    if (value.place != PLACE_OBJECT || work->objects.items[value.payload].is_needed) return;
    ObjectState *object = &work->objects.items[value.payload];
    object->is_needed = true;
    VECTOR_FOR_EACH (field, &object->fields) note_needed(work, field->value);
}

// False, with OutOfMemoryError pending, if the heap is full.
static bool make_objects(Deoptimization *work) {
    Thread *thread = work->thread;
    VECTOR_FOR_EACH (frame, &work->frames) {
        note_needed(work, frame->locked);
        for (unsigned slot = 0; slot < frame->slot_count; slot++) note_needed(work, frame->slots[slot]);
    }
    VECTOR_FOR_EACH (object, &work->objects) {
        if (!object->is_needed || object->made) continue;
        Class *class = object->class;
        const FieldState *boxed = object->is_canonical ? object->fields.items : NULL;
        Object *made = boxed ? cached_box(boxed->kind, value_of(work, boxed->value)) : NULL;
        if (!made)
            made = class_is_array(class) ? new_array(thread, class, object->length) : new_instance(thread, class);
        if (!made) return false;
        object->made = handle_new(thread, made);
    }
    VECTOR_FOR_EACH (object, &work->objects) {
        if (!object->is_needed || object->is_filled) continue;
        object->is_filled = true;
        VECTOR_FOR_EACH (field, &object->fields) {
            Object *made = handle_get(object->made);
            Value value = value_of(work, field->value);
            if (field->offset == ALL_ELEMENTS)
                array_copy(object->class->element_kind, value.as_object, 0, made, 0, (size_t)object->length);
            else
                value_store(made, field->offset, field->kind, value);
        }
    }
    return true;
}

static void relock_objects(const Deoptimization *work) {
    VECTOR_FOR_EACH (object, &work->objects)
        for (unsigned lock = 0; object->is_needed && lock < object->lock_count; lock++)
            monitor_relock(work->thread, *object->made);
}

static void release_lock(const Deoptimization *work, StateValue value) {
    Object *object =
        value.place != PLACE_OBJECT && value.type == STATE_REFERENCE ? value_of(work, value).as_object : NULL;
    if (object) monitor_exit(work->thread, object);
}

static void release_locks(const Deoptimization *work, const FrameState *state) {
    MethodBody body = method_body(state->method);
    for (unsigned index = 0; index < body.handler_count; index++) {
        int local = body_locked_local(&body, index, state->bci);
        if (local >= 0) release_lock(work, state->slots[local]);
    }
    release_lock(work, state->locked);
}

// Without its objects the frame cannot go on even in a handler, so its caller gets the error.
static void abandon_frame(Deoptimization *work) {
    Thread *thread = work->thread;
    VECTOR_FOR_EACH (state, &work->frames) {
        release_locks(work, state);
    }
    thread->anchor = (Anchor){work->sp + work->code->frame_size + sizeof(void *), NULL};
    unwind_exception(thread);
}

static Kind result_kind_at(Method *method, unsigned bci) {
    MethodBody body = method_body(method);
    return stack_effect(&body, bci).result;
}

static void write_frame(const Deoptimization *work, const FrameState *state, bool is_in_call, LowerFrame *frame) {
    Method *method = state->method;
    frame->method = to_low(method);
    frame->bci = state->bci;
    frame->top = (uint32_t)(sizeof(LowerFrame) + sizeof(Value) * state->slot_count);
    frame->locked = value_of(work, state->locked).as_object;
    for (unsigned slot = 0; slot < state->slot_count; slot++) frame->slots[slot] = value_of(work, state->slots[slot]);
    if (!is_in_call) return;
    frame->advance = (uint16_t)bytecode_length(method->code, state->bci);
    frame->result_bytes = (uint16_t)(sizeof(Value) * kind_slots(result_kind_at(method, state->bci)));
}

// The image ends where the optimised frame does, under its return address.
static void write_frames(Deoptimization *work, const void *pc, StateValue result) {
    Thread *thread = work->thread;
    size_t size = 0;
    VECTOR_FOR_EACH (state, &work->frames) {
        size += state->method->frame_size + sizeof(void *);
    }
    memory_free(MEMORY_RUNTIME, thread->frame_image);
    uint8_t *cursor = thread->frame_image = memory_allocate_zeroed(MEMORY_RUNTIME, size);
    VECTOR_FOR_EACH (state, &work->frames) {
        write_frame(work, state, state != work->frames.items || pc == stubs.interpreter_return, (LowerFrame *)cursor);
        cursor += state->method->frame_size;
        memcpy(cursor, &stubs.interpreter_return, sizeof(void *));
        cursor += sizeof(void *);
    }
    size -= sizeof(void *);
    thread->resumption =
        (Resumption){work->sp + work->code->frame_size - size, pc, value_of(work, result), thread->frame_image, size};
}

static bool may_handle(const Position *position) {
    Method *method = from_low(position->method);
    if (method->access & ACC_SYNCHRONIZED) return true;
    MethodBody body = method_tables(method);
    for (unsigned index = 0; index < body.handler_count; index++) {
        ExceptionHandler handler = body_handler(&body, index);
        if (handler.start <= position->bci && position->bci < handler.end) return true;
    }
    return false;
}

// How many of the site's frames an exception just passes through; NO_POSITION if it is all of them.
static unsigned frames_without_handlers(const Code *code, const Site *site) {
    unsigned count = 0;
    for (const Position *position = site_position(code, site); position;
         position = position_caller(code, position), count++)
        if (may_handle(position)) return count;
    return NO_POSITION;
}

// A debugger patches the code of each frame that it cares about, and then sees every inlined method unwound.
static bool is_held_by_debugger(const Code *code) { return flags.Debuggable && code->optimized->patched; }

// Replaces the frame at the anchor. The interpreter goes on at `pc`, with `result` in its result register.
static void deoptimize(Thread *thread, Code *code, const Site *site, const void *pc, Kind result_kind, Value result) {
    atomic_thread_fence(memory_order_seq_cst); // the code may have left a volatile store's fence to a later one
    HANDLE_SCOPE(thread);
    Deoptimization work = {thread, code, thread->anchor.sp, thread->anchor.registers, .arena.category = MEMORY_RUNTIME};
    work.frames.arena = work.objects.arena = &work.arena;
    StateValue kept_result = capture(thread, result_kind == KIND_REFERENCE ? STATE_REFERENCE : STATE_64_BITS, result);
    read_site(&work, site);
    consume_amendment(&work);
    if (pc == stubs.interpreter_throw)
        drop_unwound(&work, is_held_by_debugger(code) ? 0 : frames_without_handlers(code, site));

    if (flags.StressDeoptimize && thread_random(thread) % STRESS_PATCH_ODDS == 0) invalidate_activations(thread, code);
    if (make_objects(&work)) {
        relock_objects(&work);
        write_frames(&work, pc, kept_result);
    } else {
        abandon_frame(&work);
    }
    arena_free(&work.arena);
}

static void log_deoptimization(const Code *code, const Position *position, const char *reason) {
    const Method *method = from_low(position->method);
    LOG(DEOPTIMIZATION, DEBUG, "%u %s::%s leaves %s::%s @ %u: %s", code->number,
        class_external_name(code->method->holder), code->method->name->text, class_external_name(method->holder),
        method->name->text, position->bci, reason);
}

// So that the next compilation does not count on the same thing.
static void learn_from_trap(Code *code, const Site *site) {
    if (site->lesson == LESSON_NONE) return;
    const Position *position = site_position(code, site);
    log_deoptimization(code, position, trap_reason_name(site->reason));
    Method *method = from_low(position->method);
    profile_record_trap(method, position->bci, site->reason);
    // An instruction that seemed to fail for good may only have been slow to resolve, or have failed in an earlier run.
    unsigned count = profile_trap_count(method, position->bci, site->reason);
    bool is_power_of_16 = count > 1 && !(count & (count - 1)) && __builtin_ctz(count) % 4 == 0;
    bool recompiles = site->lesson == LESSON_RECOMPILE || is_power_of_16;
    RECORD_AND_OBSERVE(deoptimized, thread_current(), code, position, trap_reason_name(site->reason), recompiles);
    if (recompiles) invalidate_code(code);
}

void deoptimize_top_frame(Thread *thread) {
    const uint8_t **pc = (const uint8_t **)thread->anchor.sp - 1;
    Code *code = code_find(*pc);
    // Patched code runs nothing but a patch. The walker must find the site too.
    if (code->optimized->patched) *pc -= DEOPTIMIZE_PATCH_SIZE;
    const Site *site = site_find(code, *pc);
    CHECK(site);
    if (flags.StressDeoptimize)
        thread->stress_countdown = (int32_t)(thread_random(thread) % (uint64_t)flags.StressDeoptimize * 2 % INT32_MAX);

    const Position *position = site_position(code, site);
    if (site->kind == SITE_TRAP)
        learn_from_trap(code, site);
    else
        log_deoptimization(code, position, "return point");
    if (site->kind == SITE_AFTER_CALL)
        deoptimize(thread, code, site, stubs.interpreter_return,
                   result_kind_at(from_low(position->method), position->bci),
                   thread->anchor.registers->general[RESULT_REGISTER_NUMBER]);
    else
        deoptimize(thread, code, site, stubs.interpreter_resume, KIND_VOID, value_void());
}

static bool makes_array(const Position *position) {
    const Method *method = from_low(position->method);
    Opcode opcode = method->code[position->bci];
    return opcode == OP_NEWARRAY || opcode == OP_ANEWARRAY || opcode == OP_MULTIANEWARRAY;
}

bool optimized_frame_takes_exception(Thread *thread, Code *code, const Site *site) {
    if (site->handler && !code->optimized->patched) {
        thread->resumption = (Resumption){
            .sp = thread->anchor.sp, .pc = code->start + site->handler, .value = value_object(exception_take(thread))};
        return true;
    }
    if (frames_without_handlers(code, site) == NO_POSITION && !is_held_by_debugger(code)) return false;

    log_deoptimization(code, site_position(code, site), trap_reason_name(TRAP_EXCEPTION));
    // Only a call can get a compiled handler. The next compilation gives it one, and makes the array by a call.
    if (!thread->anchor.registers || makes_array(site_position(code, site))) invalidate_code(code);
    deoptimize(thread, code, site, stubs.interpreter_throw, KIND_REFERENCE, value_object(exception_take(thread)));
    return true;
}

// Inspection.

static Amendment *amend(Deoptimization *work) {
    Amendment **link = find_amendment(work->owner, work->sp);
    if (!*link) *link = memory_duplicate(MEMORY_RUNTIME, &(Amendment){.sp = work->sp}, sizeof(Amendment));
    invalidate_activations(work->thread, (Code *)work->code);
    return *link;
}

Deoptimization *inspection_begin(Thread *thread, Thread *owner, const Frame *frame) {
    Deoptimization *work = MEMORY_NEW(MEMORY_RUNTIME, Deoptimization);
    *work = (Deoptimization){thread,        frame->code, frame->sp, frame->registers, .arena.category = MEMORY_RUNTIME,
                             .owner = owner};
    work->frames.arena = work->objects.arena = &work->arena;
    read_site(work, site_find(frame->code, frame->pc));
    if (owner) apply_amendment(work, *find_amendment(owner, frame->sp));
    return work;
}

void inspection_end(Deoptimization *work) {
    arena_free(&work->arena);
    memory_free(MEMORY_RUNTIME, work);
}

unsigned inspection_slot_count(const Deoptimization *work, unsigned depth) {
    return work->frames.items[depth].slot_count;
}

bool inspection_read(const Deoptimization *work, unsigned depth, int slot, Value *value) {
    const FrameState *frame = &work->frames.items[depth];
    StateValue state = slot == LOCKED_SLOT ? frame->locked : frame->slots[slot];
    *value = value_of(work, state);
    return state.place != PLACE_OBJECT || value->as_object;
}

bool inspection_make_objects(Deoptimization *work) {
    if (!make_objects(work)) return !exception_take(work->thread);
    if (!work->owner) return true;
    world_stop(work->thread, "DeoptimizeFrame");
    Amendment *amendment = amend(work);
    VECTOR_RESIZE(&amendment->objects, work->objects.count);
    for (uint32_t index = 0; index < work->objects.count; index++)
        if (work->objects.items[index].made && !amendment->objects.items[index])
            amendment->objects.items[index] = root_allocate(&vm_roots, *work->objects.items[index].made);
    world_resume(work->thread);
    return true;
}

bool inspection_write(Deoptimization *work, unsigned depth, unsigned slot, bool is_reference, Value value) {
    if (!work->owner) return false;
    StateValue state = {PLACE_CONSTANT, is_reference ? STATE_REFERENCE : STATE_64_BITS,
                        is_reference ? (uintptr_t)root_allocate(&vm_roots, value.as_object) : value.bits};
    Amendment *amendment = amend(work);
    VECTOR_PUSH(&amendment->writes, {depth, slot, state});
    return true;
}
