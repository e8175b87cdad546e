// Linking through java.lang.invoke: invokedynamic, dynamic constants, method handles and signature-polymorphic calls.
//
// The link_* functions call Java, remember nothing and may run in several threads at once; resolution publishes one
// result or one error. On failure they leave an exception pending and return null or false.
#pragma once

#include "classfile/class_file.h"
#include "model/method.h"
#include "runtime/thread.h"

// `index` is that of a constant of `caller` with the tag that the function is named for.
Object *link_method_type_constant(Thread *thread, Class *caller, uint16_t index);
Object *link_method_handle_constant(Thread *thread, Class *caller, uint16_t index);
// The result is boxed if the constant's type is primitive, and may be null without an exception.
Object *link_dynamic_constant(Thread *thread, Class *caller, uint16_t index);

// These give a link whose `target`, `dispatch` and `kind` are set: DISPATCH_DIRECT, or DISPATCH_ADAPTER with an Adapter
// and an appendix that last as long as the caller. The called method's class is initialised. Resolution adds `ready`.
bool link_call_site(Thread *thread, Class *caller, uint16_t index, Link *link);
// For a method reference for which is_signature_polymorphic holds. A primitive such as invokeBasic or linkToStatic
// gives its VM-made Method, whose `access` says whether it is static.
bool link_polymorphic_call(Thread *thread, Class *caller, Class *holder, const Symbol *name, const Symbol *descriptor,
                           Link *link);
// Such a link for a static method, and an appendix that may be null. No safepoint.
Link link_to_invoker(Class *caller, Method *invoker, Object *appendix, Kind result);

// JVMS 2.9.3: the one method of that name that `holder` declares if it is signature polymorphic, or null.
Method *signature_polymorphic_declaration(const Class *holder, const Symbol *name);
static inline bool is_signature_polymorphic(const Class *holder, const Symbol *name) {
    return signature_polymorphic_declaration(holder, name) != NULL;
}
// The VM-made Method for invokeBasic or linkTo* with the erasure of `descriptor`; null for any other name.
Method *method_handle_primitive(const Symbol *name, const Symbol *descriptor);

// MemberName.flags, above the member's modifiers. ClassFrameInfo.flags uses the same bits.
enum {
    MEMBER_IS_METHOD = 0x10000,
    MEMBER_IS_CONSTRUCTOR = 0x20000,
    MEMBER_IS_FIELD = 0x40000,
    MEMBER_IS_TYPE = 0x80000,
    MEMBER_CALLER_SENSITIVE = 0x100000,
    MEMBER_TRUSTED_FINAL = 0x200000,
    MEMBER_HIDDEN = 0x400000,
    MEMBER_REFERENCE_KIND_SHIFT = 24,
    MEMBER_REFERENCE_KIND_MASK = 15,
};

// Reading the objects of java.lang.invoke. These never reach a safepoint. A MemberName has one hidden LowPointer, to
// its Method or its Field, which never changes once it is set.
Method *member_name_method(const Object *member_name); // null if it is unresolved or names a field
Field *member_name_field(const Object *member_name);   // null if it is unresolved or names a method
ReferenceKind member_name_reference_kind(const Object *member_name);
Method *method_handle_entry(const Object *method_handle); // what invokeBasic would call now; null if not yet prepared
Object *call_site_target(const Object *call_site);

// How linkToVirtual and linkToInterface reach a MemberName's method.
static inline Dispatch member_dispatch(const Method *method) {
    if (method->dispatch_index < 0) return DISPATCH_DIRECT;
    return method->holder->access & ACC_INTERFACE ? DISPATCH_INTERFACE : DISPATCH_VIRTUAL;
}
