// Resolving java.lang.invoke.MemberName. A resolved one holds its Method or Field, whose class is linked, and a
// reference kind that says how the method is really called.
#pragma once

#include "runtime/method_handles.h"

typedef struct MemberQuery {
    ReferenceKind kind;
    Class *class;
    const Symbol *name;
    const Symbol *descriptor;
    Class *caller; // null checks no access
} MemberQuery;

// The method that a query with an invoking kind names. Null, with the error of its resolution pending, if there is
// none.
Method *member_resolve_method(Thread *thread, const MemberQuery *query);

// What Java takes for the declaring class of a method that was found through `named`. It allows no virtual call on an
// interface, so a class stands in for one whose method it inherits.
const Class *member_declaring_class(const Class *named, const Method *method);

// MethodHandleNatives.resolve. On false an exception is pending, unless the resolution is speculative.
bool member_name_resolve(Thread *thread, Handle member_name, Class *caller, bool speculative);
// MethodHandleNatives.init, from a Method, a Constructor or a Field. A signature-polymorphic method changes nothing.
void member_name_from_reflected(Thread *thread, Handle member_name, const Object *reflected);
// MethodHandleNatives.expand: fills in a null class, name or type.
void member_name_expand(Thread *thread, Handle member_name);
