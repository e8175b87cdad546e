// The versions of a class that has been redefined.
//
// Nothing that a frame, a link or a compilation may be reading ever changes. A redefinition makes a *version*: a Class
// that has its own file, links and methods, and shares everything else with its *origin*. It has no instances and is in
// no table, and neither are its methods. They are only ever reached by forwarding, so a version shows as the holder of
// a running method and nowhere else. Whoever takes that holder for a type, and not for its constants, asks
// class_origin.
#pragma once

#include "model/draft.h"

typedef struct ClassVersion {
    Class *origin;
    Class *older; // the origin, for the first
    Class class;
} ClassVersion;

// Made when a class is first redefined or transformed.
typedef struct ClassHistory {
    Class *_Atomic newest;
    uint8_t *base; // the bytes that retransformation starts from, or null for those of the newest file
    size_t base_length;
    struct LateConstant *_Atomic late_constants; // the newest first
} ClassHistory;

static inline const ClassVersion *class_as_version(const Class *class) {
    return UNLIKELY(class->flags & CLASS_VERSION)
               ? (const ClassVersion *)((const char *)class - offsetof(ClassVersion, class))
               : NULL;
}

// Null gives null.
static inline Class *class_origin(const Class *class) {
    return class && class_as_version(class) ? class_as_version(class)->origin : (Class *)class;
}

// What reflection describes. Null gives null.
static inline Class *class_newest(const Class *class) {
    const ClassHistory *history = class ? from_low(class_origin(class)->history) : NULL;
    return UNLIKELY(history) ? history->newest : (Class *)class;
}

// From the newest version to the origin.
#define FOR_EACH_VERSION(each, of) \
    for (Class *each = class_newest(of); each; each = class_as_version(each) ? class_as_version(each)->older : NULL)

Method *method_origin(const Method *method); // the one that tables and links name
// The method whose attributes, such as its line numbers, describe this one. A method that a redefinition has left alone
// goes on running, and is described by its twin in the newest file.
Method *method_described(const Method *method);
Method *method_newest(const Method *method); // its namesake in the newest version

// Java keeps annotations as bytes, and reads their constants long afterwards. So it is given *lasting* indices: those
// of the origin's constants, and after them one for each other constant that it has been shown.
unsigned class_lasting_index(Class *version, unsigned index);  // 0 if there are too many
Class *class_holding_constant(Class *origin, unsigned *index); // the reverse

// Not yet part of the class's history, and not yet linked.
Class *class_version_make(Class *origin, const Draft *draft);
ClassHistory *class_history(Class *origin); // made on first use; callers exclude each other
void class_version_publish(Class *version);
