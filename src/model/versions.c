#include "model/versions.h"

#include "model/members.h"
#include "model/metaspace.h"

static Method *namesake_in(const Class *class, const Method *method) {
    if (class == method->holder || method->flags & METHOD_VM_MADE) return (Method *)method;
    return class_declared_method(class, method->name, method->descriptor);
}

Method *method_origin(const Method *method) { return namesake_in(class_origin(method->holder), method); }

Method *method_newest(const Method *method) { return namesake_in(class_newest(method->holder), method); }

Method *method_described(const Method *method) {
    return method->flags & (METHOD_SUPERSEDED | METHOD_BUILTIN) ? (Method *)method : method_newest(method);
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
