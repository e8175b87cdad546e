// The outline of a class file (JVMS 4.1, 4.5, 4.6): its version, its modifiers, its supertypes and its members.
#include "classfile/parser.h"

#include <stdarg.h>
#include <stdio.h>

#define MAGIC UINT32_C(0xcafebabe)
enum { MAXIMUM_PARAMETER_SLOTS = 255, VISIBILITY = ACC_PUBLIC | ACC_PRIVATE | ACC_PROTECTED };

void parser_fail(Parser *parser, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(parser->error->message, sizeof parser->error->message, format, arguments);
    va_end(arguments);
    _longjmp(parser->failure, 1);
}

// A failure of another kind, whose message has the class's name first.
#define FAIL_AS(error_kind, format, ...) \
    (parser->error->kind = (error_kind), parser_fail(parser, format, UTF8_ARGUMENTS(parser->class_name), ##__VA_ARGS__))

void parser_reserve_entries(Parser *parser, unsigned count) {
    if (!count) return;
    size_t entry_size = parser->file->size <= UINT16_MAX ? 2 : 4;
    const uint8_t *bytes = class_file_bytes(parser->file);
    parser->file = memory_reallocate(MEMORY_CLASS_FILES, parser->file,
                                     sizeof(ClassFile) + entry_size * (parser->entry_count + count));
    class_file_set_bytes(parser->file, bytes);
}

static void parse_version(Parser *parser, bool preview_enabled) {
    const uint8_t *header = parser_take(parser, 8);
    REQUIRE(read_u4(header) == MAGIC, "Incompatible magic value %u", read_u4(header));
    unsigned minor = parser->file->minor_version = read_u2(header + 4);
    unsigned major = parser->file->major_version = read_u2(header + 6);
#define REFUSE(format, ...) FAIL_AS(PARSE_UNSUPPORTED_CLASS_VERSION_ERROR, format, major, minor, ##__VA_ARGS__)
    if (major < VERSION_JAVA_1) REFUSE("%.*s (class file version %u.%u) was compiled with an invalid major version");
    if (major > VERSION_NEWEST)
        REFUSE("%.*s has been compiled by a more recent version of the Java Runtime (class file version %u.%u), this "
               "version of the Java Runtime only recognizes class file versions up to %u.0",
               VERSION_NEWEST);
    if (major < VERSION_JAVA_12 || minor == 0) return;
    if (minor != PREVIEW_MINOR_VERSION)
        REFUSE("%.*s (class file version %u.%u) was compiled with an invalid non-zero minor version");
    if (major != VERSION_NEWEST)
        REFUSE("%.*s (class file version %u.%u) was compiled with preview features that are unsupported. This version "
               "of the Java Runtime only recognizes preview features for class file version %u.%u",
               VERSION_NEWEST, PREVIEW_MINOR_VERSION);
    if (!preview_enabled)
        REFUSE("Preview features are not enabled for %.*s (class file version %u.%u). Try running with "
               "'--enable-preview'");
#undef REFUSE
}

// The bits, if the file is at least of that version.
static unsigned since(const Parser *parser, unsigned version, unsigned bits) {
    return parser->file->major_version >= version ? bits : 0;
}

static bool has_exactly(unsigned access, unsigned required, unsigned forbidden) {
    return (access & (required | forbidden)) == required;
}
static bool has_at_most_one(unsigned access, unsigned bits) { return !(access & bits & ((access & bits) - 1)); }

void check_class_modifiers(Parser *parser, unsigned access) {
    if (since(parser, VERSION_JAVA_9, access & ACC_MODULE))
        FAIL_AS(PARSE_NO_CLASS_DEF_FOUND_ERROR, "%.*s is not a class because access_flag ACC_MODULE is set");
    access &= ~(unsigned)ACC_MODULE;
    bool legal = access & ACC_INTERFACE
                     ? has_exactly(access, ACC_ABSTRACT, since(parser, VERSION_JAVA_5, ACC_SUPER | ACC_ENUM))
                     : !since(parser, VERSION_JAVA_5, access & ACC_ANNOTATION);
    if (parser->trusted || (legal && has_at_most_one(access, ACC_ABSTRACT | ACC_FINAL))) return;
    parser_fail(parser, "Illegal class modifiers in class %.*s: 0x%X", UTF8_ARGUMENTS(parser->class_name), access);
}

static bool are_field_modifiers_legal(const Parser *parser, unsigned access) {
    if (!has_at_most_one(access, VISIBILITY) || !has_at_most_one(access, ACC_FINAL | ACC_VOLATILE)) return false;
    return !(parser->file->access & ACC_INTERFACE) ||
           has_exactly(access, ACC_PUBLIC | ACC_STATIC | ACC_FINAL,
                       ACC_TRANSIENT | since(parser, VERSION_JAVA_5, ACC_ENUM));
}

static bool are_method_modifiers_legal(const Parser *parser, unsigned access, bool is_constructor) {
    unsigned strict = parser->file->major_version < VERSION_JAVA_17 ? ACC_STRICT : 0;
    unsigned never_abstract =
        ACC_STATIC | ACC_FINAL | ACC_NATIVE | since(parser, VERSION_JAVA_5, ACC_PRIVATE | ACC_SYNCHRONIZED | strict);
    if (access & ACC_ABSTRACT && access & never_abstract) return false;
    if (parser->file->access & ACC_INTERFACE) {
        if (parser->file->major_version < VERSION_JAVA_8)
            return has_exactly(access, ACC_PUBLIC | ACC_ABSTRACT, since(parser, VERSION_JAVA_5, ACC_PROTECTED));
        unsigned exclusive = access & (VISIBILITY | ACC_FINAL | ACC_NATIVE | ACC_SYNCHRONIZED);
        return exclusive == ACC_PUBLIC || exclusive == ACC_PRIVATE;
    }
    if (!has_at_most_one(access, VISIBILITY) || !has_at_most_one(access, ACC_ABSTRACT | ACC_PRIVATE)) return false;
    return !is_constructor || !(access & (ACC_STATIC | ACC_FINAL | ACC_SYNCHRONIZED | ACC_NATIVE | ACC_ABSTRACT |
                                          since(parser, VERSION_JAVA_5, ACC_BRIDGE)));
}

typedef struct Signature {
    Utf8 name, descriptor;
} Signature;

static bool is_same_signature(const void *item, const void *key) {
    const Signature *a = item, *b = key;
    return utf8_same(a->name, b->name) && utf8_same(a->descriptor, b->descriptor);
}

// Adds the signature, and says whether it is new.
static bool add_signature(HashTable *table, Signature signature) {
    uint32_t hash = hash_combine(hash_bytes(signature.name.bytes, signature.name.length),
                                 hash_bytes(signature.descriptor.bytes, signature.descriptor.length));
    if (hash_table_find(table, hash, is_same_signature, &signature)) return false;
    hash_table_insert(table, hash, arena_duplicate(table->arena, &signature, sizeof signature));
    return true;
}

static void check_distinct(Parser *parser, const char *what, Member (*member_at)(const ClassFile *, unsigned),
                           unsigned count) {
    if (parser->trusted || count < 2) return;
    HashTable signatures = {.arena = &parser->arena};
    for (unsigned i = 0; i < count; i++) {
        Member member = member_at(parser->file, i);
        Signature signature = {constant_utf8(parser->file, member.name),
                               constant_utf8(parser->file, member.descriptor)};
        REQUIRE(add_signature(&signatures, signature), "Duplicate %s name \"%.*s\" with signature \"%.*s\"", what,
                UTF8_ARGUMENTS(signature.name), UTF8_ARGUMENTS(signature.descriptor));
    }
}

static bool names_array(const Parser *parser, unsigned class_index) {
    Utf8 name = constant_text(parser->file, class_index);
    return name.length && name.bytes[0] == '[';
}

static void parse_identity(Parser *parser) {
    ClassFile *file = parser->file;
    const uint8_t *fields = parser_take(parser, 8);
    unsigned access = effective_class_access(file, read_u2(fields) & (CLASS_MODIFIERS | ACC_MODULE));
    check_class_modifiers(parser, access);
    REQUIRE(!parser->module_tag, "Unknown constant tag %u", parser->module_tag);
    file->access = access & CLASS_MODIFIERS;

    unsigned this_class = read_u2(fields + 2);
    REQUIRE(is_constant(parser, this_class, CONSTANT_CLASS), "Invalid this class index %u in constant pool",
            this_class);
    REQUIRE(!names_array(parser, this_class), "Bad class name");
    file->this_class = (uint16_t)this_class;
    parser->class_name = constant_text(file, file->this_class);

    file->super_class = read_u2(fields + 4);
    bool is_object = utf8_same(parser->class_name, UTF8("java/lang/Object"));
    REQUIRE(file->super_class ? is_constant(parser, file->super_class, CONSTANT_CLASS) : is_object,
            "Invalid superclass index %u", file->super_class);
    REQUIRE(!file->super_class || !names_array(parser, file->super_class), "Bad superclass name");

    file->interfaces_offset = (uint32_t)(parser->at - class_file_bytes(file));
    for (; file->interface_count < read_u2(fields + 6); file->interface_count++) {
        unsigned index = TAKE_CONSTANT(CONSTANT_CLASS, "Interface name has bad constant pool index %u");
        REQUIRE(!names_array(parser, index), "Bad interface name");
    }
    HashTable names = {.arena = &parser->arena};
    for (unsigned i = 0; i < file->interface_count && !parser->trusted; i++) {
        Utf8 name = constant_text(file, index_list_at(class_file_interfaces(file), i));
        REQUIRE(add_signature(&names, (Signature){name, UTF8("")}), "Duplicate interface name \"%.*s\"",
                UTF8_ARGUMENTS(name));
    }
    REQUIRE(!is_object || !file->interface_count, "java.lang.Object cannot implement an interface");
}

static Member take_member(Parser *parser, unsigned modifiers) {
    parser_record(parser, parser->at);
    const uint8_t *entry = parser_take(parser, 6);
    return (Member){read_u2(entry) & modifiers, read_u2(entry + 2), read_u2(entry + 4), {entry + 6}};
}

static void parse_field(Parser *parser) {
    Member field = take_member(parser, FIELD_MODIFIERS);
    if (!parser->trusted && !are_field_modifiers_legal(parser, field.access))
        parser_fail(parser, "Illegal field modifiers in class %.*s: 0x%X", UTF8_ARGUMENTS(parser->class_name),
                    field.access);
    REQUIRE(is_constant(parser, field.name, CONSTANT_UTF8), "Invalid constant pool index %u for field name",
            field.name);
    REQUIRE(is_constant(parser, field.descriptor, CONSTANT_UTF8), "Invalid constant pool index %u for field signature",
            field.descriptor);
    if (!parser->trusted) check_field_signature(parser, field.name, field.descriptor);
    parse_field_attributes(parser, &field);
}

// Returns the slots of its arguments.
static unsigned check_method(Parser *parser, const Member *method, bool is_initializer) {
    Utf8 name = constant_utf8(parser->file, method->name), descriptor = constant_utf8(parser->file, method->descriptor);
    bool is_constructor = utf8_same(name, UTF8("<init>"));
    if (!is_initializer && !are_method_modifiers_legal(parser, method->access, is_constructor))
        parser_fail(parser, "Method %.*s in class %.*s has illegal modifiers: 0x%X", UTF8_ARGUMENTS(name),
                    UTF8_ARGUMENTS(parser->class_name), method->access);
    REQUIRE_ENDING(!is_constructor || !(parser->file->access & ACC_INTERFACE),
                   "Interface cannot have a method named <init>, class file ");
    check_method_signature(parser, method->name, method->descriptor);
    DescriptorSummary summary = descriptor_summarize(descriptor.bytes);
    if (((is_constructor || is_initializer) && summary.result != KIND_VOID) ||
        (is_initializer && since(parser, VERSION_JAVA_7, summary.parameter_count)))
        fail_signature(parser, "Method", name, descriptor);
    unsigned slots = summary.parameter_slots + !(method->access & ACC_STATIC);
    REQUIRE(slots <= MAXIMUM_PARAMETER_SLOTS, "Too many arguments in method signature");
    return slots;
}

static void parse_method(Parser *parser) {
    Member method = take_member(parser, UINT16_MAX);
    REQUIRE(is_constant(parser, method.name, CONSTANT_UTF8), "Illegal constant pool index %u for method name",
            method.name);
    if (!parser->trusted) check_method_name(parser, method.name);
    REQUIRE(is_constant(parser, method.descriptor, CONSTANT_UTF8),
            "Illegal constant pool index %u for method signature", method.descriptor);
    bool is_initializer = utf8_same(constant_utf8(parser->file, method.name), UTF8("<clinit>"));
    if (is_initializer) {
        REQUIRE(!since(parser, VERSION_JAVA_7, ~method.access & ACC_STATIC), "Method <clinit> is not static");
        method.access = ACC_STATIC;
    }
    parse_method_attributes(parser, &method, parser->trusted ? 0 : check_method(parser, &method, is_initializer));
}

static uint16_t parse_members(Parser *parser, void (*parse_member)(Parser *)) {
    unsigned count = parser_u2(parser);
    parser_reserve_entries(parser, count);
    for (unsigned i = 0; i < count; i++) parse_member(parser);
    return (uint16_t)count;
}

static void parse_class(Parser *parser, const ParseOptions *options) {
    parse_version(parser, options->preview_enabled);
    if (parser->file->major_version < VERSION_JAVA_5) parser->old_names = &options->identifiers;
    parse_constants(parser);
    parse_identity(parser);
    uint16_t count = parse_members(parser, parse_field);
    parser->file->field_count = count;
    check_distinct(parser, "field", class_file_field, count);
    count = parse_members(parser, parse_method);
    parser->file->method_count = count;
    check_distinct(parser, "method", class_file_method, count);
    parser->file->attributes_offset = (uint32_t)(parser->at - class_file_bytes(parser->file));
    parse_class_attributes(parser);
    REQUIRE_ENDING(parser->at == parser->end, "Extra bytes at the end of class file ");
    const ClassFile *file = parser->file;
    REQUIRE(!(file->access & ACC_INTERFACE) ||
                (file->super_class && utf8_same(constant_text(file, file->super_class), UTF8("java/lang/Object"))),
            "Interfaces must have java.lang.Object as superclass");
}

// Apart from its caller, so that the jump loses nothing that was in a register.
static __attribute__((noinline)) bool try_parse_class(Parser *parser, const ParseOptions *options) {
    if (_setjmp(parser->failure)) return false;
    parse_class(parser, options);
    return true;
}

ClassFile *class_file_parse(const uint8_t *bytes, size_t size, const ParseOptions *options, ParseError *error) {
    CHECK(size <= UINT32_MAX);
    const char *name = options->name ? options->name : "<Unknown>";
    Parser parser = {.at = bytes,
                     .end = bytes + size,
                     .file = MEMORY_NEW(MEMORY_CLASS_FILES, ClassFile),
                     .trusted = options->trusted,
                     .well_formed = options->well_formed,
                     .class_name = {name, strlen(name)},
                     .seen = {.arena = &parser.arena},
                     .arena = {.category = MEMORY_CLASS_FILES},
                     .error = error};
    *parser.file = (ClassFile){.size = (uint32_t)size, .trusted = options->trusted};
    class_file_set_bytes(parser.file, bytes);
    error->kind = PARSE_CLASS_FORMAT_ERROR;
    bool parsed = try_parse_class(&parser, options);
    arena_free(&parser.arena);
    if (parsed) return parser.file;
    error->heading = options->keeps_heading && parser.file->this_class ? parser.file : NULL;
    if (!error->heading) class_file_free(parser.file);
    return NULL;
}

void class_file_free(const ClassFile *file) { memory_free(MEMORY_CLASS_FILES, (void *)file); }
