#include "model/versions.h"

#include "classfile/comparison.h"
#include "model/members.h"
#include "model/metaspace.h"

typedef struct LateConstant {
    Class *version;
    unsigned index;
    unsigned lasting_index;
    struct LateConstant *next;
} LateConstant;

static Method *namesake_in(const Class *class, const Method *method) {
    if (class == method->holder || method->flags & METHOD_VM_MADE) return (Method *)method;
    return class_declared_method(class, method->name, method->descriptor);
}

Method *method_origin(const Method *method) { return namesake_in(class_origin(method->holder), method); }

Method *method_newest(const Method *method) { return namesake_in(class_newest(method->holder), method); }

Method *method_described(const Method *method) {
    return method->flags & (METHOD_SUPERSEDED | METHOD_BUILTIN) ? (Method *)method : method_newest(method);
}

unsigned class_lasting_index(Class *version, unsigned index) {
    const Class *origin = class_origin(version);
    if (class_files_agree_on(origin->file, index, version->file, index)) return index;
    ClassHistory *history = from_low(origin->history);
    for (LateConstant *newest = history->late_constants, *added = NULL;;) {
        for (const LateConstant *each = newest; each; each = each->next)
            if (class_files_agree_on(each->version->file, each->index, version->file, index))
                return each->lasting_index;
        unsigned lasting_index = newest ? newest->lasting_index + 1 : origin->file->constant_count;
        if (lasting_index > UINT16_MAX) return 0;
        if (!added) added = METASPACE_NEW(origin->realm, LateConstant);
        *added = (LateConstant){version, index, lasting_index, newest};
        if (atomic_compare_exchange_strong(&history->late_constants, &newest, added)) return lasting_index;
    }
}

Class *class_holding_constant(Class *origin, unsigned *index) {
    const ClassHistory *history = from_low(origin->history);
    const LateConstant *late = history ? history->late_constants : NULL;
    while (late && late->lasting_index != *index) late = late->next;
    if (late) *index = late->index;
    return late ? late->version : origin;
}

Class *class_version_make(Class *origin, const Draft *draft) {
    ClassVersion *version = METASPACE_NEW(origin->realm, ClassVersion);
    version->origin = origin;
    Class *class = memcpy(&version->class, origin, sizeof(Class));
    class->flags = (origin->flags & ~(uint32_t)CLASS_TRUSTED) | CLASS_VERSION;
    class->state = CLASS_LINKED; // so that whoever asks whether it is initialised comes to class_initialize_slowly
    class->file = draft->file;
    class->methods = draft->methods;
    class->method_table = draft->method_table;
    class->identity = NULL;
    class->links = NULL;
    class->declaring_class = 0;
    class->late_writes = 0;
    class->vtable_length = 0;
    for (Method *method = class->methods; method < class->methods + draft->file->method_count; method++)
        method->holder = class;
    return class;
}

ClassHistory *class_history(Class *origin) {
    if (origin->history) return from_low(origin->history);
    ClassHistory *history = METASPACE_NEW(origin->realm, ClassHistory);
    history->newest = origin;
    origin->history = to_low(history);
    return history;
}

void class_version_publish(Class *version) {
    ClassHistory *history = class_history(class_origin(version));
    ((ClassVersion *)class_as_version(version))->older = history->newest;
    history->newest = version;
}
