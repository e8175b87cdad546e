// Each class lists its direct subclasses, and each interface the classes that implement it while their superclass does
// not. Interfaces are in no list: they have no instances of their own.
#include "model/hierarchy.h"

#include "model/identity.h"
#include "model/members.h"
#include "model/metaspace.h"
#include "model/well_known.h"
#include "os/sync.h"

typedef struct Implementor {
    Class *class;
    struct Implementor *next;
} Implementor;

static Mutex lock;

void hierarchy_lock(void) { mutex_lock(&lock); }
void hierarchy_unlock(void) { mutex_unlock(&lock); }

void hierarchy_add(Class *class) {
    identity_enter(class);
    if (!class->super || class_is_interface(class)) return;
    class->next_sibling = class->super->first_subclass;
    class->super->first_subclass = class;
    if (!class->interface_count) return;
    FOR_EACH_SECONDARY(entry, class) {
        Class *interface = from_low(entry->class);
        if (!class_is_interface(interface) || class_is_subtype(class->super, interface)) continue;
        Implementor *implementor = METASPACE_NEW(class->realm, Implementor);
        *implementor = (Implementor){class, interface->implementors};
        interface->implementors = implementor;
    }
}

void hierarchy_forget_dead(Class *class) {
    if (class_is_interface(class)) {
        for (Implementor **link = &class->implementors; *link;)
            if ((*link)->class->realm->is_reached)
                link = &(*link)->next;
            else
                *link = (*link)->next;
    } else {
        for (Class **link = &class->first_subclass; *link;)
            if ((*link)->realm->is_reached)
                link = &(*link)->next_sibling;
            else
                *link = (*link)->next_sibling;
    }
}

// Arrays are in no list, and their classes are made without notice.
static bool may_be_array(const Class *type) {
    return class_is_array(type) || class_is_subtype(known_array_classes[KIND_INT], type);
}

// A question about all concrete subtypes, which must all give the same answer.
typedef struct Consensus {
    Method *resolved; // null asks for the class itself
    const void *answer;
} Consensus;

static bool agrees(Consensus *consensus, const Class *class) {
    if (!class_is_concrete(class)) return true;
    const void *answer = consensus->resolved ? (const void *)method_select(class, consensus->resolved) : class;
    if (!consensus->answer) consensus->answer = answer;
    return answer && answer == consensus->answer;
}

Class *hierarchy_next_below(const Class *root, const Class *class) {
    if (class->first_subclass) return class->first_subclass;
    while (class != root && !class->next_sibling) class = class->super;
    return class == root ? NULL : class->next_sibling;
}

static bool subtree_agrees(Consensus *consensus, const Class *root) {
    for (const Class *class = root; class; class = hierarchy_next_below(root, class))
        if (!agrees(consensus, class)) return false;
    return true;
}

static void *common_answer(const Class *type, Method *resolved) {
    Consensus consensus = {resolved, NULL};
    if (!class_is_interface(type)) return subtree_agrees(&consensus, type) ? (void *)consensus.answer : NULL;
    for (const Implementor *each = type->implementors; each; each = each->next)
        if (!subtree_agrees(&consensus, each->class)) return NULL;
    return (void *)consensus.answer;
}

static Class *if_linked(Class *class) { return class && class_is_linked(class) ? class : NULL; }

Class *hierarchy_unique_concrete_subtype(const Class *type) {
    return may_be_array(type) ? NULL : if_linked(common_answer(type, NULL));
}

Class *hierarchy_unique_implementor(const Class *interface) {
    const Implementor *first = interface->implementors;
    return first && !first->next && !may_be_array(interface) ? if_linked(first->class) : NULL;
}

Method *hierarchy_unique_method(const Class *type, Method *resolved) {
    if (class_is_array(type)) return method_select(type, resolved);
    Method *method = common_answer(type, resolved);
    if (!method || method->flags & METHOD_THROWS || !class_is_linked(method->holder)) return NULL;
    return may_be_array(type) && method != resolved ? NULL : method;
}

bool hierarchy_has_subtypes(const Class *type) {
    if (class_is_array(type)) return !(type->access & ACC_FINAL);
    return may_be_array(type) || (class_is_interface(type) ? type->implementors != NULL : type->first_subclass != NULL);
}
