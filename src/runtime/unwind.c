// The unwinder pops any number of frames in one call. Popped frames stay on the machine's stack until the stub resumes,
// but moving the anchor past them hides them from the collector and from stack traces.
#include "runtime/unwind.h"

#include "base/flags.h"
#include "base/log.h"
#include "base/symbol.h"
#include "code/stubs.h"
#include "model/method_body.h"
#include "model/names.h"
#include "model/well_known.h"
#include "runtime/deoptimize.h"
#include "runtime/exceptions.h"
#include "runtime/frame.h"
#include "runtime/monitor.h"
#include "runtime/out_of_memory.h"
#include "runtime/resolution.h"
#include "runtime/tracing.h"

static const Class *superclass_named(const Class *class, Utf8 name) {
    while (class && !utf8_same(symbol_utf8(class->name), name)) class = class->super;
    return class;
}

// If the type cannot be resolved, that error is pending instead, and is offered to the handlers that follow.
static bool catches(Thread *thread, Class *holder, unsigned catch_type) {
    Class *thrown = object_class(thread->pending_exception);
    Class *type = resolved_class(holder, catch_type);
    if (LIKELY(type)) return class_is_subtype(thrown, type);

    // A class loader would run out of stack or heap again, so names decide where they can. No other loader may define
    // a class of the package that holds the VM's errors.
    if (exception_is(thread->pending_exception, VIRTUAL_MACHINE_ERROR)) {
        const Class *namesake = superclass_named(thrown, constant_text(holder->file, catch_type));
        if (!namesake || symbol_starts_with(namesake->name, "java/lang/")) return namesake != NULL;
    }

    HANDLE_SCOPE(thread);
    Handle exception = handle_new(thread, exception_take(thread));
    type = resolve_class(thread, holder, catch_type);
    if (!type) return false;
    throw_object(thread, *exception);
    return class_is_subtype(thrown, type);
}

int exception_find_handler(Thread *thread, Method *method, unsigned bci) {
    if (method->flags & METHOD_BUILTIN) return NO_HANDLER;
    MethodBody body = method_tables(method);
    for (unsigned position = 0; position < body.handler_count; position++) {
        ExceptionHandler row = body_handler(&body, position);
        if (bci < row.start || bci >= row.end) continue;
        if (!row.catch_type || catches(thread, method->holder, row.catch_type)) return row.handler;
    }
    return NO_HANDLER;
}

static void resume_at_handler(Thread *thread, const Frame *frame, Method *method, unsigned handler) {
    LowerFrame *lower = frame_as_lower(frame);
    const void *pc = frame->code->kind == CODE_BASELINE ? baseline_entry_at(frame->code, handler) : NULL;
    Value *operands = lower->slots + method->max_locals;
    operands[0] = value_object(exception_take(thread));
    if (!pc) {
        lower->method = to_low(method);
        lower->bci = handler;
        lower->top = (uint32_t)((uint8_t *)(operands + 1) - frame->sp);
        pc = stubs.interpreter_resume;
    }
    thread->resumption = (Resumption){.sp = frame->sp, .pc = pc, .value = operands[0]};
}

// A virtual thread's uncaught exceptions are caught in the class library.
static bool ends_virtual_thread(const Method *method) {
    return method->holder == known_classes[KNOWN_VIRTUAL_THREAD] && method->name == SYMBOL("run");
}

static bool lower_frame_takes_exception(Thread *thread, const Frame *frame) {
    Method *method = frame_method(frame);
    if (frame->code->kind != CODE_BUILTIN) {
        if (UNLIKELY(flags.Debuggable) && trace_intercepts_exception(thread, frame)) return true;
        unsigned bci = frame_lower_bci(frame);
        if (atomic_load_explicit(&method->profile, memory_order_relaxed))
            profile_record_trap(method, bci, TRAP_EXCEPTION);
        int handler = exception_find_handler(thread, method, bci);
        if (handler != NO_HANDLER) {
            if (UNLIKELY(ends_virtual_thread(method))) {
                out_of_memory_before_uncaught(thread);
                out_of_memory_after_uncaught();
            }
            if (UNLIKELY(flags.Debuggable)) trace_catch(thread, method, (unsigned)handler);
            resume_at_handler(thread, frame, method, (unsigned)handler);
            return true;
        }
    }
    if (UNLIKELY(flags.Debuggable)) trace_unwound(thread, method);
    if (method->access & ACC_SYNCHRONIZED) {
        LowerFrame *lower = frame_as_lower(frame);
        Object *locked = lower->locked;
        lower->locked = NULL;
        if (locked && !monitor_exit(thread, locked)) throw_new(thread, ILLEGAL_MONITOR_STATE_EXCEPTION, NULL);
    }
    return false;
}

// A compiled handler does not come back here, so what it will do is reported now.
static void trace_compiled_catch(Thread *thread, const Frame *frame, const Site *site) {
    if (!site->handler || frame->code->optimized->patched) return;
    for (const Position *each = site_position(frame->code, site); each; each = position_caller(frame->code, each)) {
        int handler = exception_find_handler(thread, from_low(each->method), each->bci);
        if (handler != NO_HANDLER) return trace_catch(thread, from_low(each->method), (unsigned)handler);
    }
}

static bool inlined_frames_take_exception(Thread *thread, const Frame *frame) {
    const Site *site = site_find(frame->code, frame->pc);
    CHECK(site && site_is_return_point(site));
    for (const Position *each = site_position(frame->code, site); each; each = position_caller(frame->code, each))
        profile_record_trap(from_low(each->method), each->bci, TRAP_EXCEPTION);
    if (UNLIKELY(flags.Debuggable)) trace_compiled_catch(thread, frame, site);
    return optimized_frame_takes_exception(thread, frame->code, site);
}

void unwind_exception(Thread *thread) {
    if (UNLIKELY(flags.Debuggable)) trace_throw(thread);
    Frame frame = frame_at_anchor(thread);
    const uint8_t *passed = NULL; // a return point that let the exception through, and in a recursion comes again
    for (; frame.code; frame_to_caller(&frame)) {
        thread->anchor = (Anchor){frame.sp, frame.registers};
        LOG(EXCEPTIONS, INFO, "%s reaches %s", class_external_name(object_class(thread->pending_exception)),
            method_external_name(frame_method(&frame)));
        if (frame_is_lower(&frame)) {
            if (lower_frame_takes_exception(thread, &frame)) return;
            passed = NULL;
        } else if (frame.pc != passed) {
            if (inlined_frames_take_exception(thread, &frame)) return;
            passed = frame.pc;
        }
    }
    thread->resumption = (Resumption){.sp = frame.sp, .pc = stubs.enter_java_return};
}
