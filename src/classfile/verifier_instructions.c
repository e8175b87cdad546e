// The type rule of each instruction (JVMS 4.10.1.9). Most rules are the stack effect in the bytecode table.
#include "classfile/verifier_state.h"

#define OBJECT TYPE_NAMED("java/lang/Object")
#define BAD_OPERAND "Bad type on operand stack"

// The operand stack.

static void push_slot(Verifier *verifier, Type type) {
    VERIFY(verifier->frame.depth < verifier->body.max_stack, "Operand stack overflow");
    verifier->frame.stack[verifier->frame.depth++] = type;
}

static void push(Verifier *verifier, Type type) {
    push_slot(verifier, type);
    if (type_is_wide(type)) push_slot(verifier, type_second_half(type));
}

static Type pop_any(Verifier *verifier) {
    VERIFY(verifier->frame.depth, "Operand stack underflow");
    return verifier->frame.stack[--verifier->frame.depth];
}

static Type pop_slot(Verifier *verifier, Type expected) {
    Type type = pop_any(verifier);
    VERIFY(is_assignable(verifier, type, expected), BAD_OPERAND);
    return type;
}

static Type pop(Verifier *verifier, Type expected) {
    if (type_is_wide(expected)) {
        VERIFY(verifier->frame.depth >= 2, "Operand stack underflow");
        pop_slot(verifier, type_second_half(expected));
    }
    return pop_slot(verifier, expected);
}

// Pops what the table says, all but the deepest `kept` slots.
static void pop_operands(Verifier *verifier, const OpcodeInfo *info, unsigned kept) {
    for (unsigned i = info->pops; i-- > kept;)
        if (info->popped[i] != '_') pop(verifier, type_from_letter(info->popped[i]));
}

static void push_result(Verifier *verifier, const OpcodeInfo *info) {
    if (info->pushes) push(verifier, type_from_letter(info->pushed[0]));
}

static bool is_whole_value(Type type) { return type != TYPE_TOP && !type_is_wide(type) && !type_is_second_half(type); }

// Pops one or two slots that do not split a value.
static void pop_group(Verifier *verifier, Opcode opcode, unsigned size) {
    Type type = pop_any(verifier);
    if (size == 2 && type_is_second_half(type)) {
        VERIFY(type_is_wide(pop_any(verifier)), BAD_OPERAND);
        return;
    }
    VERIFY(size == 1 || is_whole_value(type), BAD_OPERAND " in %s", opcode_name(opcode));
    VERIFY(is_whole_value(size == 1 ? type : pop_any(verifier)), BAD_OPERAND);
}

static void check_shuffle(Verifier *verifier, Opcode opcode) {
    const OpcodeInfo *info = &opcode_info[opcode];
    unsigned upper = opcode == OP_SWAP ? 1 : info->pushes ? info->pushes - info->pops : info->pops;
    pop_group(verifier, opcode, upper);
    if (upper < info->pops) pop_group(verifier, opcode, info->pops - upper);
    Type popped[4];
    memcpy(popped, verifier->frame.stack + verifier->frame.depth, info->pops * sizeof(Type));
    for (unsigned i = 0; i < info->pushes; i++) push_slot(verifier, popped[info->pushed[i] - '0']);
}

// Locals.

static Type load_local(Verifier *verifier, Type expected) {
    unsigned local = bytecode_local(verifier->body.code, verifier->bci);
    const Type *locals = verifier->frame.locals;
    bool is_wide = type_is_wide(expected);
    VERIFY(!is_wide || local + 1 < verifier->frame.local_count, "get long/double overflows locals");
    VERIFY(local < verifier->body.max_locals, "Local variable table overflow");
    VERIFY(is_assignable(verifier, locals[local], expected) &&
               (!is_wide || locals[local + 1] == type_second_half(expected)),
           "Bad local variable type");
    return locals[local];
}

static void store_local(Verifier *verifier, Type type) {
    unsigned first = bytecode_local(verifier->body.code, verifier->bci), last = first + type_is_wide(type);
    VERIFY(last < verifier->body.max_locals, "Local variable table overflow");
    Type *locals = verifier->frame.locals;
    if (locals[first] != type) note_changed_locals(verifier, first - type_is_second_half(locals[first]));
    if (type_is_second_half(locals[first])) locals[first - 1] = TYPE_TOP;
    if (type_is_wide(locals[last])) locals[last + 1] = TYPE_TOP;
    locals[last] = type_second_half(type);
    locals[first] = type;
    verifier->frame.local_count = MAXIMUM(verifier->frame.local_count, last + 1);
}

// Constants.

#define TAG(name) (1u << CONSTANT_##name)

// The message takes the constant's index and the class's name, in the order that `index_first` says.
static _Noreturn void fail_at_constant(Verifier *verifier, const char *before, bool index_first, const char *between) {
    unsigned index = bytecode_constant(verifier->body.code, verifier->bci);
    char *name = arena_format(&verifier->arena, "%.*s", UTF8_ARGUMENTS(verifier->host->class_name));
    for (char *slash = name; (slash = strchr(slash, '/'));) *slash = '.';
    if (index_first) verifier_fail(verifier, VERDICT_VERIFY_ERROR, "%s %u %s %s", before, index, between, name);
    verifier_fail(verifier, VERDICT_VERIFY_ERROR, "%s %s %s %u", before, name, between, index);
}

static unsigned constant_operand(Verifier *verifier, unsigned tags) {
    unsigned index = bytecode_constant(verifier->body.code, verifier->bci);
    if (LIKELY(tags >> constant_tag(verifier->file, index) & 1)) return index;
    bool exists = index && index < verifier->file->constant_count;
    fail_at_constant(verifier, exists ? "Illegal type at constant pool entry" : "Illegal constant pool index", true,
                     "in class");
}

static Type class_operand(Verifier *verifier) { return class_type(verifier, constant_operand(verifier, TAG(CLASS))); }

static Type constant_type(Verifier *verifier, bool is_wide) {
    unsigned tags = is_wide
                        ? TAG(LONG) | TAG(DOUBLE)
                        : TAG(INTEGER) | TAG(FLOAT) | TAG(STRING) | TAG(CLASS) | TAG(METHOD_HANDLE) | TAG(METHOD_TYPE);
    unsigned index = constant_operand(verifier, tags | TAG(DYNAMIC));
    switch (constant_tag(verifier->file, index)) {
    case CONSTANT_INTEGER: return TYPE_INT;
    case CONSTANT_FLOAT: return TYPE_FLOAT;
    case CONSTANT_LONG: return TYPE_LONG;
    case CONSTANT_DOUBLE: return TYPE_DOUBLE;
    case CONSTANT_STRING: return TYPE_NAMED("java/lang/String");
    case CONSTANT_CLASS: return TYPE_NAMED("java/lang/Class");
    case CONSTANT_METHOD_HANDLE: return TYPE_NAMED("java/lang/invoke/MethodHandle");
    case CONSTANT_METHOD_TYPE: return TYPE_NAMED("java/lang/invoke/MethodType");
    default: break;
    }
    Type type = type_from_descriptor(constant_descriptor(verifier->file, index));
    if (type_is_wide(type) != is_wide) constant_operand(verifier, tags);
    return type;
}

// Arrays.

// `element` is 0 for iaload and iastore, and so on in the order of the opcodes.
static void check_element_access(Verifier *verifier, Opcode opcode, unsigned element) {
    static const char letters[][3] = {"II", "JJ", "FF", "DD", "L[", "BZ", "CC", "SS"};
    const OpcodeInfo *info = &opcode_info[opcode];
    if (opcode == OP_AASTORE) {
        pop(verifier, OBJECT);
        pop(verifier, TYPE_INT);
    } else {
        pop_operands(verifier, info, 1);
    }
    Type array = pop(verifier, TYPE_ANY_REFERENCE);
    Utf8 name = type_name(array);
    VERIFY(array == TYPE_NULL || (type_is_array(array) && memchr(letters[element], name.bytes[1], 2)),
           BAD_OPERAND " in %s", opcode_name(opcode));
    if (opcode != OP_AALOAD)
        push_result(verifier, info);
    else
        push(verifier, array == TYPE_NULL ? array : type_from_descriptor((Utf8){name.bytes + 1, name.length - 1}));
}

static unsigned dimensions_of(Type type) {
    unsigned count = 0;
    while (type_name(type).bytes[count] == '[') count++;
    return count;
}

static Type primitive_array_type(Verifier *verifier, unsigned kind) {
    switch (kind) {
#define X(name, number, letter, java_name, shift, slots) \
    case number: {                                       \
        static const char text[] = {'[', letter};        \
        return type_named((Utf8){text, sizeof text});    \
    }
        PRIMITIVE_KINDS(X)
#undef X
    default: verifier_fail(verifier, VERDICT_VERIFY_ERROR, "Illegal newarray instruction");
    }
}

static Type array_type(Verifier *verifier, Type component) {
    VERIFY(dimensions_of(component) < MAXIMUM_ARRAY_DIMENSIONS,
           "Illegal anewarray instruction, array has more than 255 dimensions");
    Utf8 name = type_name(component);
    bool is_class = !type_is_array(component);
    size_t length = name.length + 1 + 2 * is_class;
    VERIFY(length <= UINT16_MAX, "Illegal anewarray instruction, the name of the array type is too long");
    char *text = arena_allocate_uninitialized(&verifier->arena, length);
    memcpy(text, "[L", 2);
    text[length - 1] = ';';
    memcpy(text + 1 + is_class, name.bytes, name.length);
    return type_named((Utf8){text, length});
}

static void check_multianewarray(Verifier *verifier) {
    Type array = class_operand(verifier);
    unsigned dimensions = verifier->body.code[verifier->bci + 3];
    VERIFY(type_is_array(array), "Illegal constant pool index in multianewarray instruction");
    VERIFY(dimensions && dimensions <= dimensions_of(array), "Illegal dimension in multianewarray instruction: %u",
           dimensions);
    while (dimensions--) pop(verifier, TYPE_INT);
    push(verifier, array);
}

// Members.

static Type member_class(const Verifier *verifier, unsigned index) {
    return class_type(verifier, constant_first(verifier->file, index));
}

static MemberReference member_reference(const Verifier *verifier, unsigned index) {
    return (MemberReference){type_name(member_class(verifier, index)), constant_name(verifier->file, index),
                             constant_descriptor(verifier->file, index)};
}

// JVMS 4.10.1.8: a protected member of another package is used only on instances of this class.
static bool passes_protected_check(Verifier *verifier, const MemberReference *member, Type receiver) {
    if (receiver == TYPE_NULL || type_equals(receiver, verifier->this_type) ||
        !verifier->host->is_protected_elsewhere(verifier->host, member))
        return true;
    if (type_is_array(receiver)) return utf8_same(member->name, UTF8("clone"));
    return !type_equals(receiver, OBJECT) && is_assignable(verifier, receiver, verifier->this_type);
}

static bool declares_field(const ClassFile *file, const MemberReference *member) {
    for (unsigned i = 0; i < file->field_count; i++) {
        Member field = class_file_field(file, i);
        if (utf8_same(constant_utf8(file, field.name), member->name) &&
            utf8_same(constant_utf8(file, field.descriptor), member->descriptor))
            return true;
    }
    return false;
}

static void check_field_access(Verifier *verifier, Opcode opcode) {
    MemberReference member = member_reference(verifier, constant_operand(verifier, TAG(FIELD)));
    Type holder = type_named(member.class_name), type = type_from_descriptor(member.descriptor), receiver = TYPE_NULL;
    if (opcode >= OP_GETFIELD && type_is_array(holder))
        fail_at_constant(verifier, "Expecting reference to class in class", false, "at constant pool index");
    if (opcode == OP_GETFIELD) receiver = pop(verifier, holder);
    if (opcode == OP_GETFIELD || opcode == OP_GETSTATIC)
        push(verifier, type);
    else
        pop(verifier, type);
    if (opcode == OP_PUTFIELD) {
        receiver = pop_any(verifier);
        // A constructor may set its class's own fields before it calls another.
        if (receiver == TYPE_UNINITIALIZED_THIS && type_equals(holder, verifier->this_type) &&
            declares_field(verifier->file, &member))
            return;
        VERIFY(is_assignable(verifier, receiver, holder), BAD_OPERAND " in putfield");
    }
    VERIFY(passes_protected_check(verifier, &member, receiver), "Bad access to protected data in %s",
           opcode_name(opcode));
}

static bool is_this_or_superclass(const Verifier *verifier, Type type) {
    unsigned super = verifier->file->super_class;
    return type_equals(type, verifier->this_type) || (super && type_equals(type, class_type(verifier, super)));
}

static void check_special_class(Verifier *verifier, Type class) {
    if (is_this_or_superclass(verifier, class)) return;
    IndexList interfaces = class_file_interfaces(verifier->file);
    for (unsigned i = 0; i < interfaces.count; i++)
        if (type_equals(class, class_type(verifier, index_list_at(interfaces, i)))) return;
    ClassRelation relation = relate_classes(verifier, verifier->this_type, class);
    VERIFY(relation != RELATION_UNRELATED,
           "Bad invokespecial instruction: current class isn't assignable to reference class.");
    VERIFY(relation == RELATION_SUBCLASS,
           "Bad invokespecial instruction: interface method to invoke is not in a direct superinterface.");
}

static void check_construction(Verifier *verifier, const MemberReference *constructor) {
    TypeFrame *frame = &verifier->frame;
    Type named = type_named(constructor->class_name), blank = pop(verifier, TYPE_ANY_REFERENCE), made;
    bool is_this = blank == TYPE_UNINITIALIZED_THIS;
    if (is_this) {
        VERIFY(is_this_or_superclass(verifier, named), "Bad <init> method call");
        made = verifier->this_type;
    } else {
        VERIFY(blank >= TYPE_UNINITIALIZED && !type_has_name(blank), "Bad operand type when invoking <init>");
        // A stack map may name a `new` that comes later, and has not been checked.
        unsigned call_bci = verifier->bci;
        verifier->bci = (unsigned)(blank - TYPE_UNINITIALIZED);
        made = class_operand(verifier);
        verifier->bci = call_bci;
        VERIFY(type_equals(made, named), "Call to wrong <init> method");
        VERIFY(passes_protected_check(verifier, constructor, made), "Bad access to protected <init> method");
    }
    // If the constructor throws, the object may be in either state.
    if (is_this || verifier->bci >= verifier->handlers_due) check_handlers(verifier, is_this);
    for (unsigned i = 0; i < frame->depth; i++)
        if (frame->stack[i] == blank) frame->stack[i] = made;
    for (unsigned i = 0; i < frame->local_count; i++)
        if (frame->locals[i] == blank) frame->locals[i] = made, note_changed_locals(verifier, i);
    if (!is_this) return;
    frame->this_uninitialized = false;
    check_handlers(verifier, true);
}

static unsigned invocation_tags(const Verifier *verifier, Opcode opcode) {
    if (opcode == OP_INVOKEDYNAMIC) return TAG(INVOKE_DYNAMIC);
    if (opcode == OP_INVOKEINTERFACE) return TAG(INTERFACE_METHOD);
    bool either = opcode != OP_INVOKEVIRTUAL && verifier->file->major_version >= VERSION_JAVA_8;
    return either ? TAG(METHOD) | TAG(INTERFACE_METHOD) : TAG(METHOD);
}

static void check_invocation(Verifier *verifier, Opcode opcode) {
    const ClassFile *file = verifier->file;
    const uint8_t *instruction = verifier->body.code + verifier->bci;
    unsigned index = constant_operand(verifier, invocation_tags(verifier, opcode));
    MemberReference member = opcode == OP_INVOKEDYNAMIC
                                 ? (MemberReference){{0}, constant_name(file, index), constant_descriptor(file, index)}
                                 : member_reference(verifier, index);
    Type class = type_named(member.class_name), result;
    ArenaMark mark = arena_mark(&verifier->arena);
    Type *parameters = arena_allocate_uninitialized(&verifier->arena, 2 * member.descriptor.length * sizeof(Type));
    unsigned slots = parameter_types(member.descriptor.bytes, parameters, &result);

    if (opcode == OP_INVOKEINTERFACE) {
        VERIFY(instruction[3] == slots + 1, "Inconsistent args count operand in invokeinterface");
        VERIFY(!instruction[4], "Fourth operand byte of invokeinterface must be zero");
    } else if (opcode == OP_INVOKEDYNAMIC) {
        VERIFY(!read_u2(instruction + 3), "Third and fourth operand bytes of invokedynamic must be zero");
    }
    bool constructs = member.name.bytes[0] == '<';
    VERIFY(!constructs || (opcode == OP_INVOKESPECIAL && utf8_same(member.name, UTF8("<init>"))),
           "Illegal call to internal method");
    if (opcode == OP_INVOKESPECIAL && !constructs) check_special_class(verifier, class);

    while (slots) pop_slot(verifier, parameters[--slots]);
    arena_release(&verifier->arena, mark);
    if (constructs)
        check_construction(verifier, &member);
    else if (opcode == OP_INVOKESPECIAL)
        pop(verifier, verifier->this_type);
    else if (opcode == OP_INVOKEINTERFACE)
        pop(verifier, class);
    else if (opcode == OP_INVOKEVIRTUAL)
        VERIFY(passes_protected_check(verifier, &member, pop(verifier, class)),
               "Bad access to protected data in invokevirtual");
    if (result == TYPE_TOP) return;
    VERIFY(!constructs, "Return type must be void in <init> method");
    push(verifier, result);
}

// Control.

static void check_switch(Verifier *verifier) {
    const uint8_t *code = verifier->body.code;
    for (unsigned padding = verifier->bci + 1; padding % 4; padding++)
        VERIFY(!code[padding] || verifier->file->major_version >= VERSION_JAVA_7,
               "Nonzero padding byte in lookupswitch or tableswitch");
    pop(verifier, TYPE_INT);
    Jumps jumps = jumps_at(code, verifier->bci);
    for (unsigned i = 1; i < jumps.table.count; i++)
        VERIFY(switch_key(&jumps.table, i - 1) < switch_key(&jumps.table, i), "Bad lookupswitch instruction");
    for (unsigned i = 0; i < jumps.count; i++) check_jump(verifier, jump_target(&jumps, i));
}

static void check_return(Verifier *verifier, const OpcodeInfo *info) {
    if (info->pops) {
        Type expected = type_from_letter(info->popped[0]);
        if (type_is_wide(expected)) pop_slot(verifier, type_second_half(expected));
        Type type = pop_slot(verifier, expected);
        VERIFY(verifier->result != TYPE_TOP, "Method does not expect a return value");
        VERIFY(is_assignable(verifier, type, verifier->result), "Bad return type");
        return;
    }
    VERIFY(verifier->result == TYPE_TOP, "Method expects a return value");
    VERIFY(!verifier->frame.this_uninitialized ||
               !utf8_same(constant_utf8(verifier->file, verifier->body.name), UTF8("<init>")),
           "Constructor must call super() or this() before return");
}

void check_instruction(Verifier *verifier) {
    const uint8_t *code = verifier->body.code;
    Opcode opcode = bytecode_opcode(code, verifier->bci);
    const OpcodeInfo *info = &opcode_info[opcode];
    Type type;
    switch (opcode) {
    case OP_ACONST_NULL: push(verifier, TYPE_NULL); break;
    case OP_LDC ... OP_LDC2_W: push(verifier, constant_type(verifier, opcode == OP_LDC2_W)); break;
    case OP_ILOAD ... OP_ALOAD_3: push(verifier, load_local(verifier, type_from_letter(info->pushed[0]))); break;
    case OP_ISTORE ... OP_ASTORE_3: store_local(verifier, pop(verifier, type_from_letter(info->popped[0]))); break;
    case OP_IINC: load_local(verifier, TYPE_INT); break;
    case OP_IALOAD ... OP_SALOAD: check_element_access(verifier, opcode, opcode - OP_IALOAD); break;
    case OP_IASTORE ... OP_SASTORE: check_element_access(verifier, opcode, opcode - OP_IASTORE); break;
    case OP_POP ... OP_SWAP: check_shuffle(verifier, opcode); break;
    case OP_JSR:
    case OP_JSR_W:
    case OP_RET: verifier_fail(verifier, VERDICT_VERIFY_ERROR, "Bad instruction: %02x", opcode);
    case OP_TABLESWITCH:
    case OP_LOOKUPSWITCH: check_switch(verifier); break;
    case OP_IRETURN ... OP_RETURN: check_return(verifier, info); break;
    case OP_GETSTATIC ... OP_PUTFIELD: check_field_access(verifier, opcode); break;
    case OP_INVOKEVIRTUAL ... OP_INVOKEDYNAMIC: check_invocation(verifier, opcode); break;
    case OP_NEW:
        VERIFY(!type_is_array(class_operand(verifier)), "Illegal new instruction");
        push(verifier, TYPE_UNINITIALIZED + verifier->bci);
        break;
    case OP_NEWARRAY:
        type = primitive_array_type(verifier, code[verifier->bci + 1]);
        pop(verifier, TYPE_INT);
        push(verifier, type);
        break;
    case OP_ANEWARRAY:
        type = class_operand(verifier);
        pop(verifier, TYPE_INT);
        push(verifier, array_type(verifier, type));
        break;
    case OP_MULTIANEWARRAY: check_multianewarray(verifier); break;
    case OP_ARRAYLENGTH:
        type = pop(verifier, TYPE_ANY_REFERENCE);
        VERIFY(type == TYPE_NULL || type_is_array(type), BAD_OPERAND " in arraylength");
        push(verifier, TYPE_INT);
        break;
    case OP_ATHROW: pop(verifier, TYPE_NAMED("java/lang/Throwable")); break;
    case OP_CHECKCAST:
    case OP_INSTANCEOF:
        type = class_operand(verifier);
        pop(verifier, OBJECT);
        push(verifier, opcode == OP_CHECKCAST ? type : TYPE_INT);
        break;
    default:
        pop_operands(verifier, info, 0);
        push_result(verifier, info);
        if (info->flags & OPCODE_BRANCHES) check_jump(verifier, branch_target(code, verifier->bci));
    }
}
