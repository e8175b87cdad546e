#include "recorder/stack_trace.h"

#include "base/vector.h"
#include "code/site.h"
#include "heap/barrier.h"
#include "os/sync.h"
#include "runtime/strings.h"

_Atomic uint32_t recorded_stack_depth = DEFAULT_STACK_DEPTH;

void stack_add(RecordedStack *stack, const Method *method, unsigned bci, FrameType type) {
    if (stack->count >= recorded_stack_depth)
        stack->is_truncated = true;
    else
        stack->frames[stack->count++] = (RecordedFrame){to_low(method), (uint16_t)bci, (uint16_t)type};
}

static FrameType type_of(const Activation *activation) {
    if (activation->method->access & ACC_NATIVE) return FRAME_NATIVE;
    if (activation->position && activation->position->caller != NO_POSITION) return FRAME_INLINED;
    return frame_is_compiled(&activation->frame) ? FRAME_COMPILED : FRAME_INTERPRETED;
}

void stack_add_from(RecordedStack *stack, Activation first) {
    for (Activation each = first; each.method && !stack->is_truncated; activation_next(&each))
        stack_add(stack, each.method, each.bci, type_of(&each));
}

typedef struct FilterRow {
    int64_t filter;
    char *class_name, *method_name;
} FilterRow;

static Mutex filter_lock;
static VECTOR(FilterRow) filter_rows = {.category = MEMORY_RUNTIME};
static int64_t filter_count;

int64_t stack_filter_add(const Object *class_names, const Object *method_names) {
    mutex_lock(&filter_lock);
    int64_t filter = filter_count++;
    for (size_t index = 0; index < (size_t)MINIMUM(array_length(class_names), array_length(method_names)); index++)
        VECTOR_PUSH(&filter_rows, ((FilterRow){filter, string_to_c(array_load(class_names, index)),
                                               string_to_c(array_load(method_names, index))}));
    mutex_unlock(&filter_lock);
    return filter;
}

void stack_filter_remove(int64_t filter) {
    mutex_lock(&filter_lock);
    for (uint32_t index = filter_rows.count; index--;) {
        if (filter_rows.items[index].filter != filter) continue;
        string_free_c(filter_rows.items[index].class_name);
        string_free_c(filter_rows.items[index].method_name);
        VECTOR_REMOVE(&filter_rows, index);
    }
    mutex_unlock(&filter_lock);
}

static bool is_filtered(int64_t filter, const Method *method) {
    VECTOR_FOR_EACH (row, &filter_rows)
        if (row->filter == filter && (!row->class_name || symbol_equals(method->holder->name, row->class_name)) &&
            (!row->method_name || symbol_equals(method->name, row->method_name)))
            return true;
    return false;
}

void stack_filter_skip(int64_t filter, Activation *activation) {
    if (filter < 0) return;
    mutex_lock(&filter_lock);
    while (activation->method && is_filtered(filter, activation->method)) activation_next(activation);
    mutex_unlock(&filter_lock);
}
