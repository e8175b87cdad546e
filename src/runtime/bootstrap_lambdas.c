// LambdaMetafactory. The class of a lambda has the fields and methods that the class library would give it, since
// programs look at those.
#include "model/versions.h"
#include "runtime/allocation.h"
#include "runtime/bootstraps.h"
#include "runtime/boxing.h"
#include "runtime/loading.h"
#include "runtime/member_names.h"
#include "runtime/resolution.h"

enum { ARGUMENT_ERASED_TYPE, ARGUMENT_TARGET, ARGUMENT_DYNAMIC_TYPE, ARGUMENT_OPTIONS };
enum { OPTION_SERIALIZABLE = 1, OPTION_MARKERS = 2, OPTION_BRIDGES = 4 };

typedef struct Lambda {
    StandardSite *site;
    ClassWriter *writer;
    MemberQuery target;
    const Method *method;
    Signature call;    // of the target, with its receiver first, and with what a constructor makes as its result
    Signature erased;  // of the interface's method
    Signature dynamic; // what that method really takes and gives
} Lambda;

static bool is_same(Type first, Type second) { return first.kind == second.kind && first.class == second.class; }

static bool is_assignable(Type from, Type to) {
    return is_same(from, to) || (from.class && to.class && class_is_subtype(from.class, to.class));
}

// Conversions. Each also says whether the conversion is allowed, and only says so if `writer` is null.

static bool widen(ClassWriter *writer, Kind from, Kind to) {
    static const Opcode opcodes[KIND_COUNT][KIND_COUNT] = {
        [KIND_INT] = {[KIND_LONG] = OP_I2L, [KIND_FLOAT] = OP_I2F, [KIND_DOUBLE] = OP_I2D},
        [KIND_LONG] = {[KIND_FLOAT] = OP_L2F, [KIND_DOUBLE] = OP_L2D},
        [KIND_FLOAT] = {[KIND_DOUBLE] = OP_F2D},
    };
    Opcode opcode = opcodes[kind_on_stack(from)][to];
    if (writer && opcode) write_instruction(writer, opcode);
    return value_widen(&(Value){0}, from, to);
}

static void write_box(StandardSite *site, Kind kind) {
    const char *wrapper = known_class_name(wrapper_class(kind));
    write_call(&site->writer, OP_INVOKESTATIC, wrapper, "valueOf",
               arena_format(&site->arena, "(%c)L%s;", kind_letter(kind), wrapper));
}

static void write_unbox(StandardSite *site, const char *class_name, Kind kind) {
    write_call(&site->writer, OP_INVOKEVIRTUAL, class_name, arena_format(&site->arena, "%sValue", kind_name(kind)),
               arena_format(&site->arena, "()%c", kind_letter(kind)));
}

static bool unbox(StandardSite *site, ClassWriter *writer, const Class *from, Kind to, bool may_cast) {
    Kind wrapped = wrapped_kind(from);
    if (wrapped) {
        if (writer) write_unbox(site, from->name->text, wrapped);
        return widen(writer, wrapped, to);
    }
    const char *source =
        to == KIND_BOOLEAN || to == KIND_CHAR ? known_class_name(wrapper_class(to)) : "java/lang/Number";
    if (writer) {
        write_type_instruction(writer, OP_CHECKCAST, source);
        write_unbox(site, source, to);
    }
    return may_cast;
}

static bool convert(StandardSite *site, ClassWriter *writer, Type from, Type to, bool may_cast) {
    if (is_assignable(from, to)) return true;
    if (from.kind == KIND_VOID || to.kind == KIND_VOID) return false;
    if (from.class && to.class) {
        if (writer) write_type_instruction(writer, OP_CHECKCAST, to.class->name->text);
        return may_cast;
    }
    if (from.class) return unbox(site, writer, from.class, to.kind, may_cast);
    if (!to.class) return widen(writer, from.kind, to.kind);
    if (writer) write_box(site, from.kind);
    const Class *wrapper = known_class(site->thread, wrapper_class(from.kind));
    return wrapper && class_is_subtype(wrapper, to.class);
}

// The arguments.

static bool read_signature(StandardSite *site, unsigned position, Signature *signature) {
    unsigned index = site_argument(site, position, CONSTANT_METHOD_TYPE);
    return index && site_signature(site, constant_text(site->caller->file, index), signature);
}

// Whether a nestmate's instruction does what the caller's method handle would.
static bool is_callable_by_nestmate(const Lambda *lambda) {
    const Method *method = lambda->method;
    const Class *caller = class_origin(lambda->site->caller);
    if (method->flags & METHOD_CALLER_SENSITIVE) return false;
    if (method->access & ACC_PROTECTED && method->holder->package != caller->package) return false;
    return lambda->target.kind != REF_INVOKE_SPECIAL ||
           (lambda->target.class == caller && method->holder == caller && method->access & ACC_PRIVATE);
}

static bool read_target(Lambda *lambda) {
    StandardSite *site = lambda->site;
    const ClassFile *file = site->caller->file;
    unsigned handle = site_argument(site, ARGUMENT_TARGET, CONSTANT_METHOD_HANDLE);
    if (!handle || constant_handle_kind(file, handle) < REF_INVOKE_VIRTUAL) return false;
    unsigned member = constant_handle_member(file, handle);
    Class *class = resolve_class(site->thread, site->caller, constant_first(file, member));
    lambda->target =
        (MemberQuery){constant_handle_kind(file, handle), class, realm_name_symbol(site->caller->realm, file, member),
                      realm_descriptor_symbol(site->caller->realm, file, member), site->caller};
    if (!class || class_is_array(class) || is_signature_polymorphic(class, lambda->target.name) ||
        class_is_interface(class) != (constant_tag(file, member) == CONSTANT_INTERFACE_METHOD) ||
        !site_signature(site, constant_descriptor(file, member), &lambda->call))
        return false;
    lambda->method = member_resolve_method(site->thread, &lambda->target);

    Type own = {KIND_REFERENCE, class};
    if (lambda->target.kind == REF_NEW_INVOKE_SPECIAL) {
        lambda->call.result = own;
    } else if (lambda->target.kind != REF_INVOKE_STATIC) {
        *--lambda->call.parameters = own;
        lambda->call.count++;
    }
    return lambda->method && is_callable_by_nestmate(lambda);
}

static bool has_receiver(const Lambda *lambda) {
    return lambda->target.kind != REF_INVOKE_STATIC && lambda->target.kind != REF_NEW_INVOKE_SPECIAL;
}

// The parameters that the interface's method passes are checked as they are written.
static bool fits_target(const Lambda *lambda) {
    const Signature *captured = &lambda->site->signature, *call = &lambda->call, *dynamic = &lambda->dynamic;
    if (call->count != captured->count + dynamic->count) return false;
    if (has_receiver(lambda) &&
        !is_assignable((captured->count ? captured : dynamic)->parameters[0], call->parameters[0]))
        return false;
    for (unsigned index = has_receiver(lambda); index < captured->count; index++)
        if (!is_same(captured->parameters[index], call->parameters[index])) return false;
    return dynamic->result.kind == KIND_VOID || convert(lambda->site, NULL, call->result, dynamic->result, true);
}

static bool read_arguments(Lambda *lambda) {
    StandardSite *site = lambda->site;
    const Class *interface = site->signature.result.class;
    return interface && class_is_interface(interface) && !strpbrk(site->name, "<>") &&
           read_signature(site, ARGUMENT_ERASED_TYPE, &lambda->erased) && read_target(lambda) &&
           read_signature(site, ARGUMENT_DYNAMIC_TYPE, &lambda->dynamic) && fits_target(lambda);
}

// The class.

static const char *captured_name(StandardSite *site, unsigned index) {
    return arena_format(&site->arena, "arg$%u", index + 1);
}

static void write_captured(StandardSite *site, Opcode opcode, unsigned index) {
    write_field_access(&site->writer, opcode, site->writer.name, captured_name(site, index),
                       site_descriptor(site, site->signature.parameters[index]));
}

static const char *constructor_descriptor(StandardSite *site) {
    Text text = {0};
    text_append_char(&text, '(');
    for (unsigned index = 0; index < site->signature.count; index++)
        text_append(&text, site_descriptor(site, site->signature.parameters[index]));
    text_append(&text, ")V");
    const char *descriptor = site_text(site, (Utf8){text.bytes, text.length});
    text_free(&text);
    return descriptor;
}

static void write_fields_and_constructor(StandardSite *site) {
    ClassWriter *writer = &site->writer;
    write_load(writer, KIND_REFERENCE, 0);
    write_call(writer, OP_INVOKESPECIAL, "java/lang/Object", "<init>", "()V");
    for (unsigned index = 0, local = 1; index < site->signature.count; index++) {
        Type type = site->signature.parameters[index];
        write_field(writer, ACC_PRIVATE | ACC_FINAL, captured_name(site, index), site_descriptor(site, type));
        write_load(writer, KIND_REFERENCE, 0);
        write_load(writer, type.kind, local);
        write_captured(site, OP_PUTFIELD, index);
        local += kind_slots(type.kind);
    }
    write_return(writer, KIND_VOID);
    write_method(writer, ACC_PRIVATE, "<init>", constructor_descriptor(site), 3, site->signature.slots + 1);
}

static void write_target_call(const Lambda *lambda) {
    const MemberQuery *target = &lambda->target;
    bool is_interface = class_is_interface(target->class);
    Opcode opcode = target->kind == REF_INVOKE_STATIC        ? OP_INVOKESTATIC
                    : target->kind == REF_NEW_INVOKE_SPECIAL ? OP_INVOKESPECIAL
                    : is_interface                           ? OP_INVOKEINTERFACE
                                                             : OP_INVOKEVIRTUAL;
    (is_interface ? write_interface_call : write_call)(lambda->writer, opcode, target->class->name->text,
                                                       target->name->text, target->descriptor->text);
}

// The interface's method, or a bridge. False if its types do not fit.
static bool write_forwarder(const Lambda *lambda, const Signature *own, uint16_t access) {
    StandardSite *site = lambda->site;
    ClassWriter *writer = lambda->writer;
    const Signature *dynamic = &lambda->dynamic, *call = &lambda->call;
    if (own->count != dynamic->count || !convert(site, NULL, dynamic->result, own->result, false)) return false;
    if (lambda->target.kind == REF_NEW_INVOKE_SPECIAL) {
        write_type_instruction(writer, OP_NEW, lambda->target.class->name->text);
        write_instruction(writer, OP_DUP);
    }
    for (unsigned index = 0; index < site->signature.count; index++) {
        write_load(writer, KIND_REFERENCE, 0);
        write_captured(site, OP_GETFIELD, index);
    }
    for (unsigned index = 0, local = 1; index < own->count; index++) {
        Type given = own->parameters[index], real = dynamic->parameters[index];
        write_load(writer, given.kind, local);
        local += kind_slots(given.kind);
        if (!is_assignable(real, given) || !convert(site, writer, given, real, true) ||
            !convert(site, writer, real, call->parameters[site->signature.count + index], false))
            return false;
    }
    write_target_call(lambda);
    if (own->result.kind != KIND_VOID && !convert(site, writer, call->result, own->result, true)) return false;
    write_return(writer, own->result.kind);
    // Beside the arguments: a receiver or two copies of a new object, and a wide value on its way into a box.
    write_method(writer, access, site->name, own->descriptor, call->slots + 3, own->slots + 1);
    return true;
}

// `writeReplace`, which names the target as a MethodHandleInfo would.
static void write_serializer(const Lambda *lambda) {
    StandardSite *site = lambda->site;
    ClassWriter *writer = lambda->writer;
    const Class *declaring = member_declaring_class(lambda->target.class, lambda->method);
    ReferenceKind kind = lambda->target.kind;
    if (kind == REF_INVOKE_VIRTUAL || kind == REF_INVOKE_INTERFACE)
        kind = class_is_interface(declaring) ? REF_INVOKE_INTERFACE : REF_INVOKE_VIRTUAL;
    const char *texts[] = {site->signature.result.class->name->text,
                           site->name,
                           lambda->erased.descriptor,
                           NULL, // the kind
                           declaring->name->text,
                           lambda->target.name->text,
                           lambda->target.descriptor->text,
                           lambda->dynamic.descriptor};

    write_type_instruction(writer, OP_NEW, "java/lang/invoke/SerializedLambda");
    write_instruction(writer, OP_DUP);
    write_type_instruction(writer, OP_LDC_W, site->caller->name->text);
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        if (texts[index])
            write_string(writer, (Utf8){texts[index], strlen(texts[index])});
        else
            write_integer(writer, (int)kind);
    }
    write_integer(writer, (int)site->signature.count);
    write_type_instruction(writer, OP_ANEWARRAY, "java/lang/Object");
    for (unsigned index = 0; index < site->signature.count; index++) {
        write_instruction(writer, OP_DUP);
        write_integer(writer, (int)index);
        write_load(writer, KIND_REFERENCE, 0);
        write_captured(site, OP_GETFIELD, index);
        if (!site->signature.parameters[index].class) write_box(site, site->signature.parameters[index].kind);
        write_instruction(writer, OP_AASTORE);
    }
#define STRING "Ljava/lang/String;"
    write_call(writer, OP_INVOKESPECIAL, "java/lang/invoke/SerializedLambda", "<init>",
               "(Ljava/lang/Class;" STRING STRING STRING "I" STRING STRING STRING STRING "[Ljava/lang/Object;)V");
#undef STRING
    write_return(writer, KIND_REFERENCE);
    write_method(writer, ACC_PRIVATE | ACC_FINAL, "writeReplace", "()Ljava/lang/Object;", COUNT_OF(texts) + 8, 1);
}

// A site that captures nothing always gives one instance, which any method that returns its argument can pass on.
static bool finish_constant(StandardSite *site) {
    site->invoker = known_method(site->thread, CALL_OBJECTS_REQUIRE_NON_NULL);
    Class *class = site->invoker ? site_define(site, site->caller) : NULL;
    site->appendix = class ? new_instance(site->thread, class) : NULL;
    return site->appendix;
}

static bool finish(StandardSite *site) {
    const Signature *captured = &site->signature;
    if (!captured->count) return finish_constant(site);
    ClassWriter *writer = &site->writer;
    write_type_instruction(writer, OP_NEW, writer->name);
    write_instruction(writer, OP_DUP);
    for (unsigned index = 0, local = 0; index < captured->count;
         local += kind_slots(captured->parameters[index++].kind))
        write_load(writer, captured->parameters[index].kind, local);
    write_call(writer, OP_INVOKESPECIAL, writer->name, "<init>", constructor_descriptor(site));
    write_return(writer, KIND_REFERENCE);
    return site_define_invoker(site, site->caller, captured->descriptor, captured->slots + 2, captured->slots);
}

static bool is_serializable(const Class *class) { return class_extends_known(class, KNOWN_SERIALIZABLE); }

static bool begin(Lambda *lambda) {
    if (!read_arguments(lambda)) return false;
    site_begin_helper(lambda->site, "$$Lambda");
    write_interface(lambda->writer, lambda->site->signature.result.class->name->text);
    write_fields_and_constructor(lambda->site);
    return write_forwarder(lambda, &lambda->erased, ACC_PUBLIC);
}

bool link_lambda(StandardSite *site) {
    return site->arguments.count == ARGUMENT_OPTIONS && begin(&(Lambda){.site = site, .writer = &site->writer}) &&
           !is_serializable(site->signature.result.class) && finish(site);
}

// -1 unless the argument is an integer that is not negative.
static int32_t read_number(const StandardSite *site, unsigned position) {
    unsigned index = site_argument(site, position, CONSTANT_INTEGER);
    int32_t number = index ? (int32_t)constant_bits32(site->caller->file, index) : -1;
    return MAXIMUM(number, -1);
}

// After the options come a count of marker interfaces and those, and a count of bridges and their types, each if its
// option is set. Sites with markers, or with more than one bridge, are rare and need checks for repeats.
bool link_lambda_with_options(StandardSite *site) {
    Lambda lambda = {.site = site, .writer = &site->writer};
    unsigned position = ARGUMENT_OPTIONS;
    int32_t options = read_number(site, position++);
    if (options < 0 || (options & OPTION_MARKERS && read_number(site, position++) != 0) || !begin(&lambda))
        return false;

    int32_t bridge_count = options & OPTION_BRIDGES ? read_number(site, position++) : 0;
    if (bridge_count < 0 || bridge_count > 1 || position + (unsigned)bridge_count != site->arguments.count)
        return false;
    Signature bridge;
    if (bridge_count &&
        !(read_signature(site, position, &bridge) && strcmp(bridge.descriptor, lambda.erased.descriptor) != 0 &&
          write_forwarder(&lambda, &bridge, ACC_PUBLIC | ACC_BRIDGE)))
        return false;

    bool inherits_serializable = is_serializable(site->signature.result.class);
    if (!(options & OPTION_SERIALIZABLE)) return !inherits_serializable && finish(site);
    if (strcmp(site->name, "writeReplace") == 0) return false;
    if (!inherits_serializable) write_interface(&site->writer, "java/io/Serializable");
    write_serializer(&lambda);
    return finish(site);
}
