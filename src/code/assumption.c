#include "code/assumption.h"

#include "base/vector.h"
#include "classfile/class_file.h"
#include "code/site.h"
#include "heap/barrier.h"
#include "model/hierarchy.h"
#include "model/members.h"
#include "model/well_known.h"

typedef struct Dependent {
    Code *code;
    const Assumption *assumption;
} Dependent;

typedef struct Dependents {
    VECTOR(Dependent) all;
} Dependents;

// Call sites move and have no place for a list, so they share one.
static Dependents *call_site_dependents;

// Null for an assumption that cannot break.
static Dependents **list_for(const Assumption *assumption) {
    if (assumption->kind == ASSUME_CALL_SITE_TARGET) return &call_site_dependents;
    return assumption->kind < ASSUME_CALL_SITE_TARGET ? &assumption->context->dependents : NULL;
}

static bool has_finalizable_subclass(const Class *class) {
    if (class->flags & CLASS_FINALIZABLE) return true;
    for (const Class *subclass = class->first_subclass; subclass; subclass = subclass->next_sibling)
        if (has_finalizable_subclass(subclass)) return true;
    return false;
}

static bool assumption_holds(const Assumption *assumption) {
    const Class *context = assumption->context;
    switch (assumption->kind) {
    case ASSUME_LEAF_CLASS: return !hierarchy_has_subtypes(context);
    case ASSUME_UNIQUE_SUBTYPE:
        return hierarchy_unique_concrete_subtype(context) == assumption->subtype ||
               ((context->access & ACC_INTERFACE) && hierarchy_unique_implementor(context) == assumption->subtype);
    case ASSUME_UNIQUE_METHOD: return hierarchy_unique_method(context, assumption->method) == assumption->target;
    case ASSUME_NO_FINALIZABLE_SUBTYPE: return !has_finalizable_subclass(context);
    case ASSUME_CALL_SITE_TARGET:
        return reference_load(handle_get(assumption->call_site), known_offsets[OFFSET_CALL_SITE_TARGET]) ==
               handle_get(assumption->call_site_target);
    default: return true;
    }
}

bool assumptions_hold(const Assumption *assumptions, size_t count) {
    for (size_t index = 0; index < count; index++)
        if (!assumption_holds(&assumptions[index])) return false;
    return true;
}

void dependents_add(Code *code) {
    for (uint32_t index = 0; index < code->optimized->assumption_count; index++) {
        const Assumption *assumption = &code->optimized->assumptions[index];
        Dependents **list = list_for(assumption);
        if (!list) continue;
        if (!*list) {
            *list = MEMORY_NEW(MEMORY_CODE, Dependents);
            (*list)->all.category = MEMORY_CODE;
        }
        VECTOR_PUSH(&(*list)->all, (Dependent){code, assumption});
    }
}

void dependents_remove(Code *code) {
    for (uint32_t index = 0; index < code->optimized->assumption_count; index++) {
        const Assumption *assumption = &code->optimized->assumptions[index];
        Dependents **list = list_for(assumption);
        if (!list) continue;
        Dependent *dependent = (*list)->all.items;
        while (dependent->assumption != assumption) dependent++;
        *dependent = VECTOR_POP(&(*list)->all);
    }
}

// Only the newcomer needs a look, since the assumption held without it.
static bool is_broken_by(const Assumption *assumption, const Class *class) {
    bool concrete = !(class->access & (ACC_ABSTRACT | ACC_INTERFACE));
    switch (assumption->kind) {
    case ASSUME_LEAF_CLASS: return class != assumption->context;
    case ASSUME_UNIQUE_SUBTYPE: return concrete && !class_is_subtype(class, assumption->subtype);
    case ASSUME_UNIQUE_METHOD: return concrete && method_select(class, assumption->method) != assumption->target;
    case ASSUME_NO_FINALIZABLE_SUBTYPE: return class->flags & CLASS_FINALIZABLE;
    default: UNREACHABLE();
    }
}

static void check_supertype(const Class *super, const Class *class, void (*broken)(Code *code)) {
    if (!super->dependents) return;
    VECTOR_FOR_EACH (dependent, &super->dependents->all) {
        if (is_broken_by(dependent->assumption, class)) broken(dependent->code);
    }
}

void dependents_check_new_class(const Class *class, void (*broken)(Code *code)) {
    for (const Class *super = class; super; super = super->super) check_supertype(super, class, broken);
    const Secondary *secondaries = from_low(class->secondaries);
    for (size_t index = 0; index <= class->secondary_mask / sizeof(Secondary); index++) {
        const Class *super = from_low(secondaries[index].class);
        if (super && (super->access & ACC_INTERFACE)) check_supertype(super, class, broken);
    }
}

void dependents_check_call_site(const Object *call_site, void (*broken)(Code *code)) {
    if (!call_site_dependents) return;
    VECTOR_FOR_EACH (dependent, &call_site_dependents->all) {
        const Assumption *assumption = dependent->assumption;
        if (handle_get(assumption->call_site) == call_site && !assumption_holds(assumption)) broken(dependent->code);
    }
}

void dependents_free(Class *class) {
    if (!class->dependents) return;
    ASSERT(class->dependents->all.count == 0);
    VECTOR_FREE(&class->dependents->all);
    memory_free(MEMORY_CODE, class->dependents);
}

// Besides its context.
static const Class *other_class_of(const Assumption *assumption) {
    switch (assumption->kind) {
    case ASSUME_UNIQUE_SUBTYPE: return assumption->subtype;
    case ASSUME_UNIQUE_METHOD: return assumption->target->holder;
    case ASSUME_METHOD:
    case ASSUME_LINK: return assumption->method->holder;
    default: return NULL;
    }
}

bool code_all_mortal_classes(const Code *code, bool (*test)(const Class *class, void *context), void *context) {
    for (uint32_t index = 0; code->kind == CODE_OPTIMIZED && index < code->optimized->assumption_count; index++) {
        const Assumption *assumption = &code->optimized->assumptions[index];
        const Class *first = assumption->context, *second = other_class_of(assumption);
        if (first && first->flags & CLASS_MORTAL && !test(first, context)) return false;
        if (second && second->flags & CLASS_MORTAL && !test(second, context)) return false;
    }
    return !(code->method->holder->flags & CLASS_MORTAL) || test(code->method->holder, context);
}

int64_t constant_field_bits(const Object *holder, size_t offset, Kind kind) {
    switch (kind) {
    case KIND_BOOLEAN:
    case KIND_BYTE: return FIELD(volatile int8_t, holder, offset);
    case KIND_SHORT: return FIELD(volatile int16_t, holder, offset);
    case KIND_CHAR: return FIELD(volatile uint16_t, holder, offset);
    case KIND_INT:
    case KIND_FLOAT: return FIELD(volatile int32_t, holder, offset);
    default: return FIELD(volatile int64_t, holder, offset);
    }
}
