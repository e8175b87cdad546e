#include "runtime/backtrace.h"

#include "base/flags.h"
#include "base/memory.h"
#include "base/symbol.h"
#include "base/vector.h"
#include "model/method_body.h"
#include "model/names.h"
#include "model/versions.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/frame.h"
#include "runtime/known_fields.h"
#include "runtime/loading.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"

typedef struct TraceEntry {
    LowPointer method;
    uint16_t bci;
    uint16_t follows_hidden; // the first entry only: a newer frame was left out
} TraceEntry;

enum {
    INTS_PER_ENTRY = sizeof(TraceEntry) / sizeof(int32_t),
    BUFFERED_ENTRIES = 256, // a deeper stack is walked twice
    NATIVE_LINE = -2,
    UNKNOWN_LINE = -1,
    DESCRIBED_CAUSES = 8,
};

struct StackSample {
    uint32_t count;
    TraceEntry entries[];
};

static const Object *entry_array(const Object *backtrace) {
    return object_class(backtrace)->shape == SHAPE_REFERENCE_ARRAY ? array_load(backtrace, 0) : backtrace;
}
static TraceEntry *backtrace_entries(const Object *backtrace) { return array_data(entry_array(backtrace), KIND_INT); }
static uint32_t backtrace_depth(const Object *backtrace) {
    return (uint32_t)array_length(entry_array(backtrace)) / INTS_PER_ENTRY;
}

bool method_is_hidden_frame(const Method *method) {
    return (method->flags & METHOD_HIDDEN || method->holder->flags & CLASS_HIDDEN) && !flags.ShowHiddenFrames;
}

// Stores as many entries as fit, and counts them all.
static uint32_t collect(Activation activation, bool show_hidden, TraceEntry *entries, uint32_t capacity) {
    uint32_t limit = flags.MaxJavaStackTraceDepth ? (uint32_t)flags.MaxJavaStackTraceDepth : UINT32_MAX;
    uint32_t count = 0;
    bool hid = false;
    for (; activation.method && count < limit; activation_next(&activation)) {
        if (!show_hidden && method_is_hidden_frame(activation.method)) {
            hid = true;
            continue;
        }
        if (count < capacity) entries[count] = (TraceEntry){to_low(activation.method), (uint16_t)activation.bci, hid};
        count++;
    }
    return count;
}

static void skip_own_methods(Activation *activation, const Class *class, const Symbol *name) {
    while (activation->method && activation->method->name == name &&
           class_is_subtype(class, class_origin(activation->method->holder)))
        activation_next(activation);
}

static Activation origin_of(const Thread *thread, const Object *throwable) {
    Activation origin = activation_first(thread);
    skip_own_methods(&origin, object_class(throwable), SYMBOL("fillInStackTrace"));
    skip_own_methods(&origin, object_class(throwable), SYMBOL("<init>"));
    return origin;
}

// Gives the entries as they are if their classes cannot be unloaded, and otherwise an Object[] of them and of a mirror
// from each realm. Meanwhile the classes' own frames keep them.
static Object *with_keepers(Thread *thread, Object *entries) {
    VECTOR(const Class *) keepers = {.category = MEMORY_RUNTIME};
    const TraceEntry *entry = backtrace_entries(entries);
    for (uint32_t left = backtrace_depth(entries); left; left--, entry++) {
        const Class *class = ((const Method *)from_low(entry->method))->holder;
        if (!(class->flags & CLASS_MORTAL)) continue;
        uint32_t index = keepers.count;
        while (index && keepers.items[index - 1]->realm != class->realm) index--;
        if (!index) VECTOR_PUSH(&keepers, class);
    }
    if (!keepers.count) return entries;
    HANDLE_SCOPE(thread);
    Handle held = handle_new(thread, entries);
    Object *backtrace = new_array(thread, known_array_classes[KIND_REFERENCE], (int32_t)keepers.count + 1);
    for (uint32_t index = 0; backtrace && index <= keepers.count; index++)
        array_store(backtrace, index, index ? class_mirror(keepers.items[index - 1]) : *held);
    VECTOR_FREE(&keepers);
    return backtrace;
}

void backtrace_fill(Thread *thread, Handle throwable) {
    TraceEntry buffer[BUFFERED_ENTRIES];
    uint32_t depth = collect(origin_of(thread, *throwable), false, buffer, BUFFERED_ENTRIES);

    bool was_making_error = thread->making_error;
    thread->making_error = true;
    Object *backtrace = new_primitive_array(thread, KIND_INT, (int32_t)(depth * INTS_PER_ENTRY));
    if (backtrace) {
        if (depth <= BUFFERED_ENTRIES)
            memcpy(backtrace_entries(backtrace), buffer, depth * sizeof(TraceEntry));
        else
            collect(origin_of(thread, *throwable), false, backtrace_entries(backtrace), depth);
        backtrace = with_keepers(thread, backtrace);
    }
    thread->making_error = was_making_error;
    if (!backtrace) {
        exception_take(thread);
        return;
    }
    known_store(throwable, OFFSET_THROWABLE_BACKTRACE, backtrace);
    KNOWN_FIELD(int32_t, *throwable, OFFSET_THROWABLE_DEPTH) = (int32_t)depth;
}

bool backtrace_origin(Object *throwable, Method **method, unsigned *bci) {
    Object *backtrace = known_load(throwable, OFFSET_THROWABLE_BACKTRACE);
    if (!backtrace || !backtrace_depth(backtrace)) return false;
    TraceEntry first = backtrace_entries(backtrace)[0];
    *method = from_low(first.method);
    *bci = first.bci;
    return !first.follows_hidden;
}

int method_line_number(const Method *method, unsigned bci) {
    if (method->access & ACC_NATIVE) return NATIVE_LINE;
    if (method->flags & METHOD_VM_MADE) return UNKNOWN_LINE;
    MethodBody body = method_tables(method_described(method));
    return body.code ? body_line_number(&body, bci) : UNKNOWN_LINE;
}

const Symbol *class_source_file(const Class *class) {
    const ClassFile *file = class->file;
    unsigned index = file ? attribute_index(file, class_file_attributes(file), ATTRIBUTE_SOURCE_FILE) : 0;
    return index ? realm_constant_symbol(class->realm, file, index) : NULL;
}

// The names of the element that was filled last. Neighbouring frames share most, and the pool has a lock.
typedef struct RecentNames {
    Handle element;
    const Symbol *method, *file, *module, *version;
} RecentNames;

static bool store_symbol(Thread *thread, Handle element, KnownField field, const Symbol *symbol, Handle recent_element,
                         const Symbol **recent) {
    if (!symbol) return *recent = NULL, true;
    Object *string = symbol == *recent ? known_load(*recent_element, field) : string_intern_symbol(thread, symbol);
    known_store(element, field, string);
    *recent = symbol;
    return !has_exception(thread);
}

// Class.getName gives the same string, and keeps it in the same field.
static Object *class_name_string(Thread *thread, const Class *class) {
    Object *name = known_load(class_mirror(class), OFFSET_CLASS_NAME);
    if (name) return name;
    const char *text = class_external_name(class);
    name = string_intern_utf8(thread, text, strlen(text));
    if (name) reference_store(class_mirror(class), known_offsets[OFFSET_CLASS_NAME], name);
    return name;
}

static void fill_element(Thread *thread, Handle element, Method *method, unsigned bci, RecentNames *recent) {
    const Class *class = method->holder;
    Object *name = class_name_string(thread, class);
    if (!name) return;
    known_store(element, OFFSET_STACK_TRACE_ELEMENT_DECLARING_CLASS, name);
    known_store(element, OFFSET_STACK_TRACE_ELEMENT_DECLARING_CLASS_OBJECT, class_mirror(class));
    KNOWN_FIELD(int32_t, *element, OFFSET_STACK_TRACE_ELEMENT_LINE_NUMBER) = method_line_number(method, bci);
    Object *loader = handle_get(class->loader->object);
    if (loader)
        known_store(element, OFFSET_STACK_TRACE_ELEMENT_CLASS_LOADER_NAME,
                    known_load(loader, OFFSET_CLASS_LOADER_NAME));
    const Module *module = class_module(class);
#define STORE(FIELD, symbol, name) \
    store_symbol(thread, element, OFFSET_STACK_TRACE_ELEMENT_##FIELD, symbol, recent->element, &recent->name)
    (void)(STORE(METHOD_NAME, method->name, method) && STORE(FILE_NAME, class_source_file(class), file) &&
           STORE(MODULE_NAME, module->name, module) && STORE(MODULE_VERSION, module->version, version));
#undef STORE
}

void stack_trace_element_fill(Thread *thread, Handle element, Method *method, unsigned bci) {
    fill_element(thread, element, method, bci, &(RecentNames){0});
}

void stack_trace_fill(Thread *thread, Handle elements, Handle backtrace) {
    if (!handle_get(elements) || !handle_get(backtrace)) return throw_new(thread, NULL_POINTER_EXCEPTION, NULL);
    // Java reads the backtrace and its depth apart, so they can disagree if another thread fills the trace again.
    uint32_t depth = backtrace_depth(*backtrace);
    if (depth != (uint32_t)array_length(*elements)) return throw_new(thread, INDEX_OUT_OF_BOUNDS_EXCEPTION, NULL);
    HANDLE_SCOPE(thread);
    Handle element = handle_new(thread, NULL);
    RecentNames recent = {.element = handle_new(thread, NULL)};
    for (uint32_t index = 0; index < depth && !has_exception(thread); index++) {
        TraceEntry entry = backtrace_entries(*backtrace)[index];
        *recent.element = *element;
        *element = array_load(*elements, index);
        fill_element(thread, element, from_low(entry.method), entry.bci, &recent);
    }
}

StackSample *stack_sample_take(Activation first, bool show_hidden) {
    uint32_t count = collect(first, show_hidden, NULL, 0);
    StackSample *sample = memory_allocate(MEMORY_RUNTIME, sizeof *sample + count * sizeof(TraceEntry));
    sample->count = collect(first, show_hidden, sample->entries, count);
    unloading_defer();
    return sample;
}

int32_t stack_sample_truncate(StackSample *sample, int32_t limit) {
    sample->count = MINIMUM(sample->count, (uint32_t)limit);
    return (int32_t)sample->count;
}

Object *stack_sample_to_elements(Thread *thread, StackSample *sample) {
    HANDLE_SCOPE(thread);
    Class *class = has_exception(thread) ? NULL : known_class_initialized(thread, KNOWN_STACK_TRACE_ELEMENT);
    Handle elements = handle_new(thread, class ? new_array_of(thread, class, (int32_t)sample->count) : NULL);
    Handle element = handle_new(thread, NULL);
    RecentNames recent = {.element = handle_new(thread, NULL)};
    for (uint32_t index = 0; index < sample->count && !has_exception(thread); index++) {
        *recent.element = *element;
        if (!(*element = new_instance(thread, class))) break;
        array_store(*elements, index, *element);
        fill_element(thread, element, from_low(sample->entries[index].method), sample->entries[index].bci, &recent);
    }
    unloading_allow();
    memory_free(MEMORY_RUNTIME, sample);
    return has_exception(thread) ? NULL : *elements;
}

void frame_describe(Text *text, const Method *method, unsigned bci) {
    int line = method_line_number(method, bci);
    const Symbol *file = class_source_file(method->holder);
    text_format(text, "\tat %s.%s(", class_external_name(method->holder), method->name->text);
    text_append(text, line == NATIVE_LINE ? "Native Method" : file ? file->text : "Unknown Source");
    if (file && line >= 0) text_format(text, ":%d", line);
    text_append(text, ")\n");
}

void throwable_describe(Text *text, const Object *throwable) {
    for (unsigned count = 0; throwable && count < DESCRIBED_CAUSES; count++) {
        char *message = string_to_c(known_load(throwable, OFFSET_THROWABLE_DETAIL_MESSAGE));
        text_format(text, "%s%s%s%s\n", count ? "Caused by: " : "", class_external_name(object_class(throwable)),
                    message ? ": " : "", message ? message : "");
        string_free_c(message);
        const Object *backtrace = known_load(throwable, OFFSET_THROWABLE_BACKTRACE);
        for (uint32_t index = 0; backtrace && index < backtrace_depth(backtrace); index++)
            frame_describe(text, from_low(backtrace_entries(backtrace)[index].method),
                           backtrace_entries(backtrace)[index].bci);
        const Object *cause = known_load(throwable, OFFSET_THROWABLE_CAUSE);
        throwable = cause == throwable ? NULL : cause;
    }
}
