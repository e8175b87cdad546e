#include "runtime/method_handles.h"

#include "base/hash_table.h"
#include "base/symbol.h"
#include "base/text.h"
#include "classfile/descriptor.h"
#include "code/stubs.h"
#include "model/intrinsics.h"
#include "model/metaspace.h"
#include "model/names.h"
#include "os/sync.h"
#include "runtime/access.h"
#include "runtime/bootstraps.h"
#include "runtime/boxing.h"
#include "runtime/downcalls.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/java_call.h"
#include "runtime/known_fields.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/member_names.h"
#include "runtime/reflection.h"
#include "runtime/resolution.h"
#include "runtime/strings.h"
#include "runtime/unloading.h"

Method *method_handle_entry(const Object *method_handle) {
    const Object *entry = known_load(known_load(method_handle, OFFSET_METHOD_HANDLE_FORM), OFFSET_LAMBDA_FORM_VMENTRY);
    return entry ? member_name_method(entry) : NULL;
}

Object *call_site_target(const Object *call_site) { return known_load(call_site, OFFSET_CALL_SITE_TARGET); }

// The primitives.

Method *signature_polymorphic_declaration(const Class *holder, const Symbol *name) {
    if (holder != known_classes[KNOWN_METHOD_HANDLE] && holder != known_classes[KNOWN_VAR_HANDLE]) return NULL;
    enum { REQUIRED = ACC_NATIVE | ACC_VARARGS };
    for (Method *method = holder->methods; method < holder->methods + holder->method_count; method++)
        if (method->name == name && (method->access & REQUIRED) == REQUIRED) return method;
    return NULL;
}

typedef struct Primitive {
    const char *name;
    Intrinsic intrinsic;
    const void *const *entry;
} Primitive;

static const Primitive primitives[] = {
    {"invokeBasic", INTRINSIC_INVOKE_BASIC, &stubs.invoke_basic},
    {"linkToStatic", INTRINSIC_LINK_TO_STATIC, &stubs.link_to_static},
    {"linkToSpecial", INTRINSIC_LINK_TO_SPECIAL, &stubs.link_to_special},
    {"linkToVirtual", INTRINSIC_LINK_TO_VIRTUAL, &stubs.link_to_virtual},
    {"linkToInterface", INTRINSIC_LINK_TO_INTERFACE, &stubs.link_to_interface},
    {"linkToNative", INTRINSIC_LINK_TO_NATIVE, &stubs.builtin_entry},
};

// For each primitive, from an erased descriptor to its Method.
static HashTable primitive_methods[COUNT_OF(primitives)];
static Mutex primitive_lock;

static void append_erased(Text *text, DescriptorType type) {
    if (type.kind == KIND_REFERENCE)
        text_append(text, "Ljava/lang/Object;");
    else
        text_append_char(text, kind_on_stack(type.kind) == KIND_INT ? 'I' : type.text.bytes[0]);
}

static const Symbol *erase(const Symbol *descriptor) {
    SCOPED_TEXT(text);
    DescriptorType type;
    text_append_char(&text, '(');
    for (const char *cursor = descriptor->text; descriptor_next_parameter(&cursor, &type);) append_erased(&text, type);
    text_append_char(&text, ')');
    append_erased(&text, type);
    return symbol_intern(text.bytes, text.length);
}

static Method *make_primitive(const Primitive *primitive, const Symbol *name, const Symbol *descriptor) {
    DescriptorSummary summary = descriptor_summarize(descriptor->text);
    bool has_receiver = primitive->intrinsic == INTRINSIC_INVOKE_BASIC;
    uint8_t slots = (uint8_t)(summary.parameter_slots + has_receiver);
    Method *method = metaspace_allocate(boot_loader->realm, sizeof(Method));
    *method = (Method){
        .entry = *primitive->entry,
        .holder = known_classes[KNOWN_METHOD_HANDLE],
        .name = name,
        .descriptor = descriptor,
        .builtin = primitive->intrinsic == INTRINSIC_LINK_TO_NATIVE ? downcall : NULL,
        .frame_size = lower_frame_size(slots, 0),
        .dispatch_index = -1,
        .max_locals = slots,
        .access = ACC_NATIVE | ACC_SYNTHETIC | ACC_FINAL | (has_receiver ? 0 : ACC_STATIC),
        .flags = METHOD_VM_MADE | METHOD_BUILTIN | METHOD_HIDDEN,
        .intrinsic = primitive->intrinsic,
        .argument_slots = slots,
        .result_kind = summary.result,
    };
    return method;
}

Method *method_handle_primitive(const Symbol *name, const Symbol *descriptor) {
    for (size_t index = 0; index < COUNT_OF(primitives); index++) {
        if (!symbol_equals(name, primitives[index].name)) continue;
        const Symbol *erased = erase(descriptor);
        mutex_lock(&primitive_lock);
        void **slot = hash_table_slot(&primitive_methods[index], erased);
        if (!*slot) *slot = make_primitive(&primitives[index], name, erased);
        Method *method = *slot;
        mutex_unlock(&primitive_lock);
        return method;
    }
    return NULL;
}

// Constants.

static bool check_mirror_access(Thread *thread, const Object *mirror, const Class *caller) {
    const Class *class = class_from_mirror(mirror);
    return !caller || !class || class_check_access(thread, class, caller);
}

static Object *accessible_mirror(Thread *thread, const char *descriptor, const Class *caller) {
    Object *mirror = mirror_load(thread, caller ? caller->loader : boot_loader, &descriptor);
    return mirror && check_mirror_access(thread, mirror, caller) ? mirror : NULL;
}

static Object *method_type(Thread *thread, const char *descriptor, const Class *caller) {
    HANDLE_SCOPE(thread);
    Method *find = known_method(thread, CALL_METHOD_HANDLE_NATIVES_FIND_METHOD_HANDLE_TYPE);
    if (!find) return NULL;
    Loader *loader = caller ? caller->loader : boot_loader;
    Handle parameters = handle_new(thread, mirrors_of_parameters(thread, loader, &descriptor));
    if (!*parameters) return NULL;
    for (size_t index = 0; index < (size_t)array_length(*parameters); index++)
        if (!check_mirror_access(thread, array_load(*parameters, index), caller)) return NULL;
    Object *result = accessible_mirror(thread, descriptor, caller);
    if (!result) return NULL;
    Object *type = JAVA_CALL(thread, find, value_object(result), value_object(*parameters)).as_object;
    return has_exception(thread) ? NULL : type;
}

Object *link_method_type_constant(Thread *thread, Class *caller, uint16_t index) {
    return method_type(thread, constant_text(caller->file, index).bytes, caller);
}

// The name and the type of a member reference, a call site or a dynamic constant, as handles of the current scope.
typedef struct NameAndType {
    Handle name;
    Handle type; // a MethodType or a Class
} NameAndType;

static bool make_name_and_type(Thread *thread, const Class *caller, Utf8 name, const char *descriptor,
                               NameAndType *result) {
    result->name = handle_new(thread, reflect_utf8(thread, name));
    if (!*result->name) return false;
    result->type = handle_new(thread, *descriptor == '(' ? method_type(thread, descriptor, caller)
                                                         : accessible_mirror(thread, descriptor, caller));
    return *result->type;
}

// Resolving the member here gives a failure the same error as an instruction that names it.
static bool check_handle_member(Thread *thread, const MemberQuery *query, unsigned index, ConstantTag tag) {
    if (tag == CONSTANT_FIELD)
        return class_link(thread, query->class) &&
               resolve_field_in(thread, NULL, query->class, query->name, query->descriptor);
    bool is_interface = query->class->access & ACC_INTERFACE;
    if (is_interface != (tag == CONSTANT_INTERFACE_METHOD)) {
        static const char *const tags[] = {"CONSTANT_MethodRef", "CONSTANT_InterfaceMethodRef"};
        throw_new(thread, INCOMPATIBLE_CLASS_CHANGE_ERROR,
                  "Inconsistent constant pool data in classfile for class %s. Method '%s' at index %u is %s and should "
                  "be %s",
                  query->class->name->text, signature_external_name(query->class, query->name, query->descriptor),
                  index, tags[!is_interface], tags[is_interface]);
        return false;
    }
    return class_is_array(query->class) || is_signature_polymorphic(query->class, query->name) ||
           member_resolve_method(thread, query);
}

Object *link_method_handle_constant(Thread *thread, Class *caller, uint16_t index) {
    HANDLE_SCOPE(thread);
    const ClassFile *file = caller->file;
    unsigned member = constant_handle_member(file, index);
    MemberQuery query = {constant_handle_kind(file, index), resolve_class(thread, caller, constant_first(file, member)),
                         realm_name_symbol(caller->realm, file, member),
                         realm_descriptor_symbol(caller->realm, file, member), caller};
    NameAndType parts;
    if (!query.class || !make_name_and_type(thread, caller, symbol_utf8(query.name), query.descriptor->text, &parts) ||
        !check_handle_member(thread, &query, index, constant_tag(file, member)))
        return NULL;
    Method *link = known_method(thread, CALL_METHOD_HANDLE_NATIVES_LINK_METHOD_HANDLE_CONSTANT);
    if (!link) return NULL;
    Value handle =
        JAVA_CALL(thread, link, value_object(class_mirror(caller)), value_int(query.kind),
                  value_object(class_mirror(query.class)), value_object(*parts.name), value_object(*parts.type));
    return has_exception(thread) ? NULL : handle.as_object;
}

// Bootstrap methods.

static Object *boxed_constant(Thread *thread, Class *caller, unsigned index) {
    Value value;
    Kind kind;
    return resolve_constant(thread, caller, index, &value, &kind) ? box_value(thread, kind, value) : NULL;
}

// Null for none, and an Object[] for several. Java prefers one argument bare, where that cannot be mistaken for these.
static Object *static_arguments(Thread *thread, Class *caller, IndexList indices) {
    if (!indices.count) return NULL;
    Handle array = handle_new(thread, new_known_array(thread, KNOWN_OBJECT, (int32_t)indices.count));
    for (unsigned position = 0; position < indices.count && !has_exception(thread); position++) {
        Object *argument = boxed_constant(thread, caller, index_list_at(indices, position));
        if (indices.count == 1 && argument && !class_is_array(object_class(argument))) return argument;
        array_store(*array, position, argument);
    }
    return *array;
}

// Calls linkCallSite, which also takes `appendix`, or linkDynamicConstant.
static Object *call_bootstrap(Thread *thread, Class *caller, unsigned index, KnownMethod upcall, Handle appendix) {
    HANDLE_SCOPE(thread);
    if (!thread_check_stack(thread)) return NULL; // a dynamic constant may be its own argument
    const ClassFile *file = caller->file;
    BootstrapMethod bootstrap = class_file_bootstrap(file, constant_first(file, index));
    Handle handle = handle_new(thread, boxed_constant(thread, caller, bootstrap.handle));
    NameAndType parts;
    if (!*handle ||
        !make_name_and_type(thread, caller, constant_name(file, index), constant_descriptor(file, index).bytes, &parts))
        return NULL;
    Handle arguments = handle_new(thread, static_arguments(thread, caller, bootstrap.arguments));
    Method *link = has_exception(thread) ? NULL : known_method(thread, upcall);
    if (!link) return NULL;
    Value result =
        JAVA_CALL(thread, link, value_object(class_mirror(caller)), value_object(*handle), value_object(*parts.name),
                  value_object(*parts.type), value_object(*arguments), value_object(handle_get(appendix)));
    return has_exception(thread) ? NULL : result.as_object;
}

Object *link_dynamic_constant(Thread *thread, Class *caller, uint16_t index) {
    return call_bootstrap(thread, caller, index, CALL_METHOD_HANDLE_NATIVES_LINK_DYNAMIC_CONSTANT, NULL);
}

// Call sites.

Link link_to_invoker(Class *caller, Method *invoker, Object *appendix, Kind result) {
    realm_depend_on(caller->realm, invoker->holder);
    if (!appendix) return (Link){.target = to_low(invoker), .dispatch = DISPATCH_DIRECT, .kind = result};
    Adapter *adapter = metaspace_allocate(caller->realm, sizeof(Adapter));
    *adapter = (Adapter){invoker, realm_add_root(caller->realm, appendix)};
    return (Link){.target = to_low(adapter), .dispatch = DISPATCH_ADAPTER, .kind = result};
}

// From what Java has answered: a MemberName, and the appendix in an array of one.
static bool link_to_answer(Thread *thread, Class *caller, const Object *member_name, Handle appendix_box,
                           const char *descriptor, Link *link) {
    Method *invoker = member_name_method(member_name);
    handle_new(thread, class_mirror(invoker->holder));
    if (!class_initialize(thread, invoker->holder)) return false;
    *link = link_to_invoker(caller, invoker, array_load(*appendix_box, 0), descriptor_result(descriptor).kind);
    return true;
}

bool link_call_site(Thread *thread, Class *caller, uint16_t index, Link *link) {
    if (!realm_make_room_for_root(thread, caller->realm)) return false;
    if (link_standard_site(thread, caller, index, link)) return true;
    if (has_exception(thread)) return false;
    HANDLE_SCOPE(thread);
    Handle appendix = handle_new(thread, new_known_array(thread, KNOWN_OBJECT, 1));
    if (!*appendix) return false;
    Object *invoker = call_bootstrap(thread, caller, index, CALL_METHOD_HANDLE_NATIVES_LINK_CALL_SITE, appendix);
    return invoker &&
           link_to_answer(thread, caller, invoker, appendix, constant_descriptor(caller->file, index).bytes, link);
}

bool link_polymorphic_call(Thread *thread, Class *caller, Class *holder, const Symbol *name, const Symbol *descriptor,
                           Link *link) {
    Method *primitive = method_handle_primitive(name, descriptor);
    if (primitive) {
        *link = (Link){.target = to_low(primitive), .dispatch = DISPATCH_DIRECT, .kind = primitive->result_kind};
        return true;
    }

    if (!realm_make_room_for_root(thread, caller->realm)) return false;
    HANDLE_SCOPE(thread);
    NameAndType parts;
    if (!make_name_and_type(thread, caller, symbol_utf8(name), descriptor->text, &parts)) return false;
    Handle appendix = handle_new(thread, new_known_array(thread, KNOWN_OBJECT, 1));
    Method *link_method = *appendix ? known_method(thread, CALL_METHOD_HANDLE_NATIVES_LINK_METHOD) : NULL;
    if (!link_method) return false;
    Value invoker = JAVA_CALL(thread, link_method, value_object(class_mirror(caller)), value_int(REF_INVOKE_VIRTUAL),
                              value_object(class_mirror(holder)), value_object(*parts.name), value_object(*parts.type),
                              value_object(*appendix));
    return !has_exception(thread) &&
           link_to_answer(thread, caller, invoker.as_object, appendix, descriptor->text, link);
}
