#include "recorder/events.h"

#include "base/vector.h"
#include "os/clock.h"
#include "recorder/buffer.h"
#include "recorder/chunk.h"
#include "recorder/constants.h"
#include "recorder/encoding.h"

#include <math.h>

// Where the value of a field comes from. In the spelling of a row, each field is this letter, its name and a space.
typedef enum Source {
    FROM_NOWHERE,
    FROM_NUMBER = 'N',
    FROM_REAL = 'R',
    FROM_TEXT = 'S',
    FROM_CLASS = 'C',
    FROM_METHOD = 'M',
    FROM_LOADER = 'L',
    FROM_MODULE = 'D',
    FROM_THREAD = 'T',
    FROM_STACK = 'K',
} Source;

#define NUMBER(name) "N" #name " "
#define REAL(name) "R" #name " "
#define TEXT(name) "S" #name " "
#define CLASS(name) "C" #name " "
#define METHOD(name) "M" #name " "
#define LOADER(name) "L" #name " "
#define MODULE(name) "D" #name " "
#define THREAD(name) "T" #name " "
#define STACK(name) "K" #name " "
// The name of each event and the spelling of its row. One string needs no relocations when the VM is loaded.
#define X(name, fields) "jdk." #name "\0" fields "\0"
static const char rows[] = VM_EVENTS(X);
#undef X

// A field of the file that has no fields of its own.
typedef struct Column {
    const RecordedField *field;
    Source source;
    unsigned word; // in the event's structure
} Column;

typedef struct Layout {
    const RecordedType *type;
    VECTOR(Column) columns;
} Layout;

typedef union Word {
    int64_t number;
    double real;
    const void *pointer;
} Word;

EventSettings event_settings[EVENT_COUNT];
static Layout layouts[EVENT_COUNT];

static Column column_for(const RecordedField *field, const char *name, const char *spelling) {
    size_t length = strlen(name);
    for (unsigned word = 0; *spelling; spelling = strchr(spelling, ' ') + 1, word++)
        if (strncmp(spelling + 1, name, length) == 0 && spelling[1 + length] == ' ')
            return (Column){field, (Source)*spelling, word};
    return (Column){.field = field};
}

static void add_columns(Layout *layout, const RecordedType *type, const char *prefix, const char *spelling) {
    for (const RecordedField *field = type->fields; field < type->fields + type->field_count; field++) {
        bool is_structure = !field->is_constant && field->type->representation == AS_FIELDS;
        SCOPED_TEXT(name);
        text_format(&name, "%s%s%s", prefix, field->name, is_structure ? "_" : "");
        if (is_structure)
            add_columns(layout, field->type, name.bytes, spelling);
        else
            VECTOR_PUSH(&layout->columns, column_for(field, name.bytes, spelling));
    }
}

static bool uses_whole_row(const Layout *layout, const char *spelling) {
    ptrdiff_t unused = 0;
    for (; *spelling; spelling++) unused += *spelling == ' ';
    VECTOR_FOR_EACH (column, &layout->columns) unused -= column->source != FROM_NOWHERE;
    return !unused;
}

const char *events_initialize(void) {
    const char *name = rows;
    for (Layout *layout = layouts; layout < layouts + EVENT_COUNT; layout++) {
        const char *spelling = name + strlen(name) + 1;
        *layout = (Layout){recorded_type_named(name), {.category = MEMORY_RUNTIME}};
        if (layout->type) add_columns(layout, layout->type, "", spelling);
        if (!uses_whole_row(layout, spelling)) return name;
        name = spelling + strlen(spelling) + 1;
    }
    return NULL;
}

EventName event_with_id(uint64_t type_id) {
    EventName name = 0;
    while (name < EVENT_COUNT && layouts[name].type->id != type_id) name++;
    return name;
}

static uint64_t key_for(const Column *column, Word word) {
    switch (column->source) {
    case FROM_NUMBER: return (uint64_t)word.number;
    case FROM_TEXT: return text_constant(column->field->type, word.pointer);
    case FROM_CLASS: return class_constant(word.pointer);
    case FROM_METHOD: return method_constant(word.pointer);
    case FROM_LOADER: return loader_constant(word.pointer);
    case FROM_MODULE: return module_constant(word.pointer);
    case FROM_THREAD: return java_thread_constant(word.pointer);
    case FROM_STACK: return stack_constant(word.pointer);
    default: return 0;
    }
}

static void put_column(Text *text, const Column *column, const void *fields) {
    Word word = {.number = MISSING_NUMBER};
    if (column->source) memcpy(&word, (const Word *)fields + column->word, sizeof word);
    if (column->field->is_constant) return put_number(text, key_for(column, word));
    double real = column->source ? word.real : NAN;
    switch (column->field->type->representation) {
    case AS_INT: return put_number(text, (uint32_t)(word.number == MISSING_NUMBER ? INT32_MIN : word.number));
    case AS_BYTE: return put_fixed(text, (uint64_t)word.number, 1);
    case AS_FLOAT: return put_fixed(text, value_float((float)real).bits, sizeof(float));
    case AS_DOUBLE: return put_fixed(text, value_double(real).bits, sizeof(double));
    case AS_STRING: return put_string(text, column->source ? word.pointer : NULL);
    default: return put_number(text, (uint64_t)word.number);
    }
}

static void append_event(const Layout *layout, Occasion occasion, const RecordedStack *stack, const void *fields) {
    BUFFER_LOCK_SCOPE();
    Text *text = &event_buffer.events;
    size_t start = text->length;
    put_size_placeholder(text);
    put_number(text, layout->type->id);
    put_number(text, (uint64_t)ticks_at(occasion.start));
    if (layout->type->has_duration) put_number(text, (uint64_t)(occasion.end - occasion.start));
    if (layout->type->has_thread)
        put_number(text,
                   occasion.thread ? thread_constant(occasion.thread) : java_thread_constant(occasion.java_thread));
    if (layout->type->has_stack_trace) put_number(text, stack ? stack_constant(stack) : occasion.stack_key);
    VECTOR_FOR_EACH (column, &layout->columns) put_column(text, column, fields);
    fill_in_size(text, start);
    if (start < event_buffer.limit) return;
    event_buffer.lost_size += text->length - start;
    text_truncate(text, start);
}

// On its own, so that events without a stack trace do not need the room for one.
static __attribute__((noinline)) void append_with_stack(const Layout *layout, Occasion occasion, const void *fields) {
    RecordedStack stack;
    stack_clear(&stack);
    stack_add_from(&stack, activation_first(occasion.thread));
    append_event(layout, occasion, &stack, fields);
}

void event_write(EventName name, Occasion occasion, const void *fields) {
    const Layout *layout = &layouts[name];
    if (!occasion.end) occasion.end = os_monotonic_nanoseconds();
    if (!occasion.start) occasion.start = occasion.end;
    if (layout->type->has_duration && occasion.end - occasion.start < event_settings[name].threshold) return;
    if (occasion.thread && thread_is_excluded(occasion.thread->current_thread)) return;
    if (layout->type->has_stack_trace && event_settings[name].has_stack_trace && occasion.thread && !occasion.stack_key)
        append_with_stack(layout, occasion, fields);
    else
        append_event(layout, occasion, NULL, fields);
}
