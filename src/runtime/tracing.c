// A listener may suspend the thread and change its Debuggee, so that is read again after each event.
//
// A frame is popped by returning from it. Its caller, whatever its tier, is traced and so reaches the interpreter at
// the instruction after the call, where it is taken back one step.
#include "runtime/tracing.h"

#include "heap/root_set.h"
#include "model/method_body.h"
#include "runtime/continuation.h"
#include "runtime/exceptions.h"
#include "runtime/monitor.h"
#include "runtime/natives.h"
#include "runtime/resolution.h"
#include "runtime/unwind.h"
#include "runtime/watches.h"

void (*trace_listener)(Thread *thread, const TraceEvent *event);
_Atomic bool reports_exceptions;

static void report(Thread *thread, TraceEvent event) {
    if (trace_listener && !thread->debugging.is_switching) trace_listener(thread, &event);
}

static bool is_traced_for(const Thread *thread, unsigned reason) {
    const Debuggee *debuggee = thread->debugging.debuggee;
    return thread->debugging.is_traced && (trace_reasons_of_all | (debuggee ? debuggee->trace_reasons : 0)) & reason;
}

static bool is_newest(const Thread *thread, FramePlace place, const Method *method) {
    return place.method == method && place.height == activation_height(activation_first(thread));
}

static Value *top_of(LowerFrame *frame) { return (Value *)((uint8_t *)frame + frame->top); }

// Calls.

void runtime_trace_entry(Thread *thread) {
    Frame frame = frame_at_anchor(thread);
    if (is_traced_for(thread, TRACE_CALLS)) report(thread, (TraceEvent){TRACED_ENTRY, .method = frame_method(&frame)});
}

static bool take_awaited_pop(Thread *thread, const Method *method) {
    Debuggee *debuggee = thread->debugging.debuggee;
    for (uint32_t index = 0; debuggee && index < debuggee->awaited_pops.count; index++) {
        if (!is_newest(thread, debuggee->awaited_pops.items[index], method)) continue;
        VECTOR_REMOVE(&debuggee->awaited_pops, index);
        return true;
    }
    return false;
}

static void report_exit(Thread *thread, Method *method, FrameSlot result, bool by_exception) {
    TraceEvent event = {TRACED_EXIT, .method = method, .value = result, .by_exception = by_exception};
    if (is_traced_for(thread, TRACE_CALLS)) report(thread, event);
    if (!take_awaited_pop(thread, method)) return;
    event.kind = TRACED_AWAITED_POP;
    report(thread, event);
    debuggee_review_self(thread);
}

// Diversions.

static FramePlace place_of(Activation activation) {
    return (FramePlace){activation.method, activation_height(activation)};
}

void debuggee_divert_to_return(Debuggee *debuggee, Activation top, FrameSlot value) {
    diversion_clear(&debuggee->diversion);
    debuggee->diversion = (Diversion){DIVERT_RETURN, .place = place_of(top)};
    if (value.kind == KIND_REFERENCE)
        debuggee->diversion.object = root_allocate(&vm_roots, handle_get(value.object));
    else
        debuggee->diversion.value = value.value;
}

// A lambda form's call to linkToStatic or its like takes one more argument than the callee gets: a MemberName, which it
// has just loaded from a local. Gives that local, or -1.
static int member_local(const MethodBody *body, unsigned call_bci) {
    int local = -1;
    for (unsigned bci = 0; bci < call_bci; bci += bytecode_length(body->code, bci)) {
        Opcode opcode = body->code[bci];
        if (opcode == OP_ALOAD)
            local = body->code[bci + 1];
        else if (opcode >= OP_ALOAD_0 && opcode <= OP_ALOAD_3)
            local = (int)(opcode - OP_ALOAD_0);
        else if (opcode != OP_CHECKCAST)
            local = -1;
    }
    return local;
}

bool debuggee_divert_to_pop(Debuggee *debuggee, Activation top) {
    Activation caller = top;
    activation_next(&caller);
    if (!caller.method || caller.method->flags & METHOD_BUILTIN || caller.frame.entry != top.frame.entry ||
        !opcode_has(caller.method->code[caller.bci], OPCODE_INVOKES))
        return false;
    MethodBody body = method_body(caller.method);
    if (stack_effect(&body, caller.bci).pops > top.method->argument_slots && member_local(&body, caller.bci) < 0)
        return false;
    diversion_clear(&debuggee->diversion);
    debuggee->diversion = (Diversion){DIVERT_POP, .place = place_of(top), .call_bci = caller.bci};
    return true;
}

static Diversion *due_diversion(const Thread *thread, const Method *method) {
    Debuggee *debuggee = thread->debugging.debuggee;
    if (LIKELY(!debuggee || !debuggee->diversion.kind)) return NULL;
    Diversion *diversion = &debuggee->diversion;
    bool is_anywhere = diversion->kind == DIVERT_THROW || diversion->kind == DIVERT_REPEAT_CALL;
    return is_anywhere || is_newest(thread, diversion->place, method) ? diversion : NULL;
}

static void unlock(Handle object, void *thread) { monitor_exit(thread, *object); }

// An argument whose local has come to hold another kind of value is passed as zero.
static void keep_arguments(Diversion *diversion, const FrameValues *values) {
    Method *method = values->method;
    Kind *kinds = memory_allocate(MEMORY_RUNTIME, (size_t)method->max_locals + method->max_stack + 1);
    method_slot_kinds(method, 0, NULL, kinds);
    VECTOR_RESIZE(&diversion->arguments, method->argument_slots);
    for (unsigned slot = 0; slot < method->argument_slots; slot++) {
        if (values->slots[slot].kind != kinds[slot]) continue;
        if (kinds[slot] == KIND_REFERENCE)
            diversion->arguments.items[slot].object = root_allocate(&vm_roots, *values->slots[slot].object);
        else
            diversion->arguments.items[slot].value = values->slots[slot].value;
    }
    memory_free(MEMORY_RUNTIME, kinds);
}

static void repeat_call(LowerFrame *frame, Diversion *diversion) {
    MethodBody body = method_body(from_low(frame->method));
    frame->bci = diversion->call_bci;
    StackEffect effect = stack_effect(&body, frame->bci);
    frame->top -= (uint32_t)sizeof(Value) * kind_slots(effect.result);
    // An appendix is left out, since the instruction adds it.
    for (unsigned slot = 0; slot < effect.pops; slot++, frame->top += sizeof(Value)) {
        __auto_type argument = diversion->arguments.items + slot;
        *top_of(frame) = slot == diversion->arguments.count ? frame->slots[member_local(&body, frame->bci)]
                         : argument->object                 ? value_object(*argument->object)
                                                            : argument->value;
    }
}

static void end_diversion(Thread *thread, Diversion *diversion) {
    diversion_clear(diversion);
    debuggee_review_self(thread);
}

static const void *leave_frame(Thread *thread, LowerFrame *frame, Diversion *diversion) {
    Method *method = from_low(frame->method);
    bool is_pop = diversion->kind == DIVERT_POP;
    FrameSlot result = frame_slot_of(thread, kind_on_stack(method->result_kind),
                                     diversion->object ? value_object(*diversion->object) : diversion->value);
    SCOPED_FRAME_VALUES(values);
    Activation top = activation_first(thread);
    frame_values_read(thread, thread, &top, &values);
    if (is_pop) {
        take_awaited_pop(thread, method);
        keep_arguments(diversion, &values);
        diversion->kind = DIVERT_REPEAT_CALL;
    } else {
        diversion_clear(diversion);
        report_exit(thread, method, result, false);
        debuggee_review_self(thread);
    }
    frame_values_visit_locks(&values, unlock, thread);
    uint8_t *end = (uint8_t *)frame + method->frame_size;
    thread->resumption =
        (Resumption){.sp = end + sizeof(void *),
                     .pc = *(const void **)end,
                     .value = result.kind == KIND_REFERENCE ? value_object(*result.object) : result.value};
    return stubs.resume;
}

// Instructions.

static void report_field_access(Thread *thread, LowerFrame *frame, Method *method) {
    Opcode opcode = method->code[frame->bci];
    bool writes = opcode == OP_PUTFIELD || opcode == OP_PUTSTATIC, is_static = opcode <= OP_PUTSTATIC;
    thread->debugging.linking_depth++;
    Field *field = from_low(resolve_instruction(thread, method, frame->bci).target);
    thread->debugging.linking_depth--;
    if (!field || !(field->flags & (writes ? FIELD_WRITES_WATCHED : FIELD_READS_WATCHED))) return;
    const Value *written = top_of(frame) - (writes ? kind_slots(field->kind) : 0);
    if (!is_static && !written[-1].as_object) return;
    report(thread, (TraceEvent){writes ? TRACED_FIELD_WRITE : TRACED_FIELD_READ, method, frame->bci, .field = field,
                                .object = is_static ? NULL : handle_new(thread, written[-1].as_object),
                                .value = writes ? frame_slot_of(thread, field->kind, *written) : (FrameSlot){0}});
}

void trace_native_field_access(Thread *thread, Field *field, Handle object, const FrameSlot *written) {
    Activation top = activation_first(thread);
    if (!top.method || thread->debugging.resting_at == thread->anchor.sp) return; // a debugger's own access
    report(thread, (TraceEvent){written ? TRACED_FIELD_WRITE : TRACED_FIELD_READ, top.method, top.bci, .field = field,
                                .object = field->access & ACC_STATIC ? NULL : object,
                                .value = written ? *written : (FrameSlot){0}});
}

// It ends early if the instruction is not to run after all.
static void report_instruction(Thread *thread, LowerFrame *frame, Method *method) {
    Opcode opcode = method->code[frame->bci];
    if (due_diversion(thread, method)) return;
    if (stepper && method->flags & METHOD_WATCHED) stepper->step(thread, method, frame->bci);
    if (is_traced_for(thread, TRACE_STEPS)) report(thread, (TraceEvent){TRACED_STEP, method, .bci = frame->bci});
    if (due_diversion(thread, method)) return;
    if (method->flags & METHOD_WATCHED && breakpoint_is_at(method, frame->bci))
        report(thread, (TraceEvent){TRACED_BREAKPOINT, method, .bci = frame->bci});
    if (due_diversion(thread, method) || has_exception(thread)) return;
    if (method->flags & METHOD_WATCHED && opcode >= OP_GETSTATIC && opcode <= OP_PUTFIELD)
        report_field_access(thread, frame, method);
    if (thread->debugging.is_traced && opcode >= OP_IRETURN && opcode <= OP_RETURN) {
        Kind kind = method->result_kind;
        report_exit(thread, method, frame_slot_of(thread, kind, top_of(frame)[-(int)kind_slots(kind)]), false);
    }
}

static bool divert_to_throw(Thread *thread, Diversion *diversion) {
    if (!diversion || diversion->kind != DIVERT_THROW) return false;
    throw_object(thread, *diversion->object);
    end_diversion(thread, diversion);
    return true;
}

const void *runtime_trace_instruction(Thread *thread) {
    HANDLE_SCOPE(thread);
    LowerFrame *frame = (LowerFrame *)thread->anchor.sp;
    Method *method = from_low(frame->method);
    Diversion *diversion = due_diversion(thread, method);
    if (diversion && diversion->kind == DIVERT_REPEAT_CALL) {
        repeat_call(frame, diversion);
        end_diversion(thread, diversion);
    }
    debuggee_checkpoint(thread);
    report_instruction(thread, frame, method);
    diversion = has_exception(thread) ? NULL : due_diversion(thread, method);
    return !diversion || divert_to_throw(thread, diversion) ? NULL : leave_frame(thread, frame, diversion);
}

// Builtins.

static bool is_silent(const Thread *thread, const Method *method) {
    return !thread->debugging.is_traced || method->flags & METHOD_HIDDEN ||
           symbol_starts_with(method->name, "notifyJvmti");
}

// A builtin that has frozen the thread's frames must return without a safepoint.
Value trace_builtin(Thread *thread, Value *arguments) {
    Method *method = builtin_method(arguments);
    if (!is_silent(thread, method)) runtime_trace_entry(thread);
    Value value = method->builtin(thread, arguments);
    if (LIKELY(!thread->debugging.is_traced && !thread->debugging.is_suspended) ||
        (thread->continuation && thread->continuation->yielded))
        return value;
    HANDLE_SCOPE(thread);
    FrameSlot result = frame_slot_of(thread, has_exception(thread) ? KIND_VOID : method->result_kind, value);
    debuggee_checkpoint(thread);
    if (!has_exception(thread) && !is_silent(thread, method)) report_exit(thread, method, result, false);
    divert_to_throw(thread, due_diversion(thread, method));
    return result.kind == KIND_REFERENCE ? value_object(*result.object) : value;
}

// Exceptions.

// Looking for a handler may load classes, which moves frozen frames, so the places are listed first.
static void find_catcher(Thread *thread, TraceEvent *event) {
    VECTOR(struct {
        Method *method;
        unsigned bci;
    }) places = {.category = MEMORY_RUNTIME};
    FOR_EACH_ACTIVATION (each, thread) VECTOR_PUSH(&places, {each.method, each.bci});
    VECTOR_FOR_EACH (place, &places) {
        int handler = exception_find_handler(thread, place->method, place->bci);
        throw_object(thread, *event->object);
        if (handler == NO_HANDLER) continue;
        event->catcher = place->method;
        event->handler = (unsigned)handler;
        break;
    }
    VECTOR_FREE(&places);
}

// An exception is unwound again after a deoptimisation, and after it has passed through C code.
void trace_throw(Thread *thread) {
    Handle *reported = &thread->debugging.reported_exception;
    if (!reports_exceptions || handle_get(*reported) == thread->pending_exception) return;
    Activation top = activation_first(thread);
    if (!top.method) return;
    HANDLE_SCOPE(thread);
    TraceEvent event = {TRACED_THROW, top.method, top.bci, .object = handle_new(thread, thread->pending_exception)};
    find_catcher(thread, &event);
    report(thread, event);
    if (*reported) root_free(*reported);
    *reported = root_allocate(&vm_roots, *event.object);
}

static void forget_reported_exception(Thread *thread) {
    if (thread->debugging.reported_exception) root_free(thread->debugging.reported_exception);
    thread->debugging.reported_exception = NULL;
}

bool trace_intercepts_exception(Thread *thread, const Frame *frame) {
    Method *method = frame_method(frame);
    const Diversion *diversion = due_diversion(thread, method);
    if (!diversion || (diversion->kind != DIVERT_POP && diversion->kind != DIVERT_RETURN)) return false;
    exception_take(thread);
    forget_reported_exception(thread);
    LowerFrame *lower = frame_as_lower(frame);
    lower->bci = frame_lower_bci(frame);
    lower->method = to_low(method);
    if (!(method->access & ACC_SYNCHRONIZED)) lower->locked = NULL;
    lower->top = (uint32_t)(sizeof(LowerFrame) + sizeof(Value) * method->max_locals);
    thread->resumption = (Resumption){.sp = frame->sp, .pc = stubs.interpreter_resume};
    return true;
}

void trace_catch(Thread *thread, Method *method, unsigned handler) {
    HANDLE_SCOPE(thread);
    if (reports_exceptions)
        report(thread,
               (TraceEvent){TRACED_CATCH, method, handler, .object = handle_new(thread, thread->pending_exception)});
    forget_reported_exception(thread);
}

void trace_unwound(Thread *thread, Method *method) {
    if (thread->debugging.is_traced) report_exit(thread, method, (FrameSlot){0}, true);
}
