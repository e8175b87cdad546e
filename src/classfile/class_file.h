// A class file, read in place. Parsing checks the format and records where each constant and member starts; nothing
// is copied, so the bytes must outlive the ClassFile. Once parsed it never changes, and the accessors check nothing:
// an index that comes from outside the checked structure must first pass constant_tag.
#pragma once

#include "base/kind.h"
#include "base/symbol.h"

#include <string.h>

enum {
    ACC_PUBLIC = 0x0001,
    ACC_PRIVATE = 0x0002,
    ACC_PROTECTED = 0x0004,
    ACC_STATIC = 0x0008,
    ACC_FINAL = 0x0010,
    ACC_SUPER = 0x0020,
    ACC_SYNCHRONIZED = 0x0020,
    ACC_VOLATILE = 0x0040,
    ACC_BRIDGE = 0x0040,
    ACC_TRANSIENT = 0x0080,
    ACC_VARARGS = 0x0080,
    ACC_NATIVE = 0x0100,
    ACC_INTERFACE = 0x0200,
    ACC_ABSTRACT = 0x0400,
    ACC_STRICT = 0x0800,
    ACC_SYNTHETIC = 0x1000,
    ACC_ANNOTATION = 0x2000,
    ACC_ENUM = 0x4000,
    ACC_MODULE = 0x8000,
    // The bits that have a meaning. The accessors clear the others.
    CLASS_MODIFIERS = 0x7631,
    INNER_CLASS_MODIFIERS = CLASS_MODIFIERS | ACC_PRIVATE | ACC_PROTECTED | ACC_STATIC,
    FIELD_MODIFIERS = 0x50df,
    METHOD_MODIFIERS = 0x1dff,
};

// Major versions, by the release that brought them.
enum {
    VERSION_JAVA_1 = 45,
    VERSION_JAVA_4 = 48,
    VERSION_JAVA_5 = 49,
    VERSION_JAVA_6 = 50,
    VERSION_JAVA_7 = 51,
    VERSION_JAVA_8 = 52,
    VERSION_JAVA_9 = 53,
    VERSION_JAVA_11 = 55,
    VERSION_JAVA_12 = 56,
    VERSION_JAVA_16 = 60,
    VERSION_JAVA_17 = 61,
    VERSION_NEWEST = 69,
    PREVIEW_MINOR_VERSION = 65535,
};

typedef enum ConstantTag {
    CONSTANT_INVALID = 0, // out of range, index 0, or the second entry of a long or double
    CONSTANT_UTF8 = 1,
    CONSTANT_INTEGER = 3,
    CONSTANT_FLOAT = 4,
    CONSTANT_LONG = 5,
    CONSTANT_DOUBLE = 6,
    CONSTANT_CLASS = 7,
    CONSTANT_STRING = 8,
    CONSTANT_FIELD = 9,
    CONSTANT_METHOD = 10,
    CONSTANT_INTERFACE_METHOD = 11,
    CONSTANT_NAME_AND_TYPE = 12,
    CONSTANT_METHOD_HANDLE = 15,
    CONSTANT_METHOD_TYPE = 16,
    CONSTANT_DYNAMIC = 17,
    CONSTANT_INVOKE_DYNAMIC = 18,
    CONSTANT_MODULE = 19,
    CONSTANT_PACKAGE = 20,
} ConstantTag;

typedef enum ReferenceKind {
    REF_GET_FIELD = 1,
    REF_GET_STATIC,
    REF_PUT_FIELD,
    REF_PUT_STATIC,
    REF_INVOKE_VIRTUAL,
    REF_INVOKE_STATIC,
    REF_INVOKE_SPECIAL,
    REF_NEW_INVOKE_SPECIAL,
    REF_INVOKE_INTERFACE,
} ReferenceKind;

typedef struct ClassFile {
    uintptr_t bytes_distance; // from this struct, so that a packed file holds no address
    uint32_t size;
    uint32_t interfaces_offset; // of the first interface's index
    uint32_t attributes_offset; // of the class's attributes_count
    uint32_t attributes_seen;   // a bit for each AttributeName that occurs anywhere
    uint16_t minor_version;
    uint16_t major_version;
    uint16_t access;      // ACC_*
    uint16_t this_class;  // constant index
    uint16_t super_class; // constant index; 0 for java.lang.Object
    uint16_t constant_count;
    uint16_t interface_count;
    uint16_t field_count;
    uint16_t method_count;
    uint16_t bootstrap_count;
    bool trusted;   // as it was parsed
    bool is_packed; // see packing.h
    // Where each constant, field, method and bootstrap method starts, in that order. An entry takes two elements when
    // the file is larger than 64 KB.
    uint16_t offsets[];
} ClassFile;

// Files before version 49 must use Java identifiers, and beyond ASCII it takes the class library to tell one.
typedef struct IdentifierRules {
    bool (*allows)(void *context, uint32_t code_point, bool is_first); // null allows all
    void *context;
} IdentifierRules;

typedef struct ParseOptions {
    const char *name; // the expected name for messages, or null. The caller compares it with the real one.
    bool trusted;     // skips the checks of names, descriptors, modifiers and duplicates; structure is always checked
    bool preview_enabled;
    bool well_formed;   // trusted, and as much a part of the JDK as its libraries: only its outline is read and checked
    bool keeps_heading; // see ParseError
    IdentifierRules identifiers;
} ParseOptions;

typedef struct ParseError {
    enum { PARSE_CLASS_FORMAT_ERROR, PARSE_UNSUPPORTED_CLASS_VERSION_ERROR, PARSE_NO_CLASS_DEF_FOUND_ERROR } kind;
    char message[1024];
    // With keeps_heading, and if the fault comes after the class's name: a file with just the constants, the name and
    // the interfaces before the fault. The caller frees it.
    ClassFile *heading;
} ParseError;

// Null, with `error` filled in, if the bytes are not a well-formed class file.
ClassFile *class_file_parse(const uint8_t *bytes, size_t size, const ParseOptions *options, ParseError *error);
void class_file_free(const ClassFile *file); // not its bytes

// If it is packed, these are not the bytes that were parsed.
static inline const uint8_t *class_file_bytes(const ClassFile *file) {
    return (const uint8_t *)((uintptr_t)file + file->bytes_distance);
}
static inline void class_file_set_bytes(ClassFile *file, const uint8_t *bytes) {
    file->bytes_distance = (uintptr_t)bytes - (uintptr_t)file;
}

static inline unsigned class_file_entry_count(const ClassFile *file) {
    return (unsigned)file->constant_count + file->field_count + file->method_count + file->bootstrap_count;
}
// Of the ClassFile itself.
static inline size_t class_file_table_size(const ClassFile *file) {
    return sizeof *file +
           class_file_entry_count(file) * (file->size <= UINT16_MAX ? sizeof(uint16_t) : sizeof(uint32_t));
}
// `memory` has class_file_table_size bytes. The copy shares the bytes of the file.
static inline ClassFile *class_file_copy(void *memory, const ClassFile *file) {
    class_file_set_bytes(memcpy(memory, file, class_file_table_size(file)), class_file_bytes(file));
    return memory;
}

static inline uint16_t read_u2(const uint8_t *at) {
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return __builtin_bswap16(value);
}
static inline uint32_t read_u4(const uint8_t *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return __builtin_bswap32(value);
}

// Modified UTF-8 inside a class file. It has no terminator: print it with "%.*s" and UTF8_ARGUMENTS.
typedef struct Utf8 {
    const char *bytes;
    size_t length;
} Utf8;
#define UTF8(literal) ((Utf8){"" literal, sizeof(literal) - 1})
#define UTF8_ARGUMENTS(text) (int)(text).length, (text).bytes
static inline bool utf8_same(Utf8 a, Utf8 b) { return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0; }

static inline uint32_t class_file_offset(const ClassFile *file, unsigned entry) {
    if (LIKELY(file->size <= UINT16_MAX)) return file->offsets[entry];
    return file->offsets[2 * entry] | (uint32_t)file->offsets[2 * entry + 1] << 16;
}

static inline void class_file_set_offset(ClassFile *file, unsigned entry, uint32_t offset) {
    if (LIKELY(file->size <= UINT16_MAX)) {
        file->offsets[entry] = (uint16_t)offset;
    } else {
        file->offsets[2 * entry] = (uint16_t)offset;
        file->offsets[2 * entry + 1] = (uint16_t)(offset >> 16);
    }
}

// Old compilers left ACC_ABSTRACT off interfaces.
static inline uint16_t effective_class_access(const ClassFile *file, uint16_t access) {
    return access & ACC_INTERFACE && file->major_version < VERSION_JAVA_6 ? access | ACC_ABSTRACT : access;
}

// Constants.

static inline ConstantTag constant_tag(const ClassFile *file, unsigned index) {
    uint32_t offset = index < file->constant_count ? class_file_offset(file, index) : 0;
    return offset ? (ConstantTag)class_file_bytes(file)[offset] : CONSTANT_INVALID;
}
static inline const uint8_t *constant_data(const ClassFile *file, unsigned index) {
    return class_file_bytes(file) + class_file_offset(file, index) + 1;
}
// The two indices in a member reference (class, name-and-type), a name-and-type (name, descriptor) or a dynamic
// constant or call site (bootstrap method, name-and-type). Classes, strings and method types have only the first.
static inline unsigned constant_first(const ClassFile *file, unsigned index) {
    return read_u2(constant_data(file, index));
}
static inline unsigned constant_second(const ClassFile *file, unsigned index) {
    return read_u2(constant_data(file, index) + 2);
}
// The bits of an integer or float, and of a long or double.
static inline uint32_t constant_bits32(const ClassFile *file, unsigned index) {
    return read_u4(constant_data(file, index));
}
static inline uint64_t constant_bits64(const ClassFile *file, unsigned index) {
    const uint8_t *data = constant_data(file, index);
    return (uint64_t)read_u4(data) << 32 | read_u4(data + 4);
}

// A place is the number of a volume of the warm-start cache, and below it an offset.
enum { VOLUME_SHIFT = 22, SYMBOL_VOLUME_COUNT = 1 << (32 - VOLUME_SHIFT) };
extern const uint8_t *symbol_volumes[SYMBOL_VOLUME_COUNT];
static inline const void *volume_place(uint32_t place) {
    return symbol_volumes[place >> VOLUME_SHIFT] + (place & ((1 << VOLUME_SHIFT) - 1));
}
// The text of a UTF-8 constant in a packed file. It is not interned.
static inline const Symbol *packed_symbol(const ClassFile *file, unsigned index) {
    uint32_t place;
    memcpy(&place, constant_data(file, index), sizeof place);
    return volume_place(place);
}

static inline Utf8 symbol_utf8(const Symbol *symbol) { return (Utf8){symbol->text, symbol->length}; }
static inline Utf8 constant_utf8(const ClassFile *file, unsigned index) {
    if (file->is_packed) return symbol_utf8(packed_symbol(file, index));
    const uint8_t *data = constant_data(file, index);
    return (Utf8){(const char *)data + 2, read_u2(data)};
}
// The name of a class, the contents of a string, or the descriptor of a method type.
static inline Utf8 constant_text(const ClassFile *file, unsigned index) {
    return constant_utf8(file, constant_first(file, index));
}
// Of a member reference, a dynamic constant or a call site.
static inline Utf8 constant_name(const ClassFile *file, unsigned index) {
    return constant_text(file, constant_second(file, index));
}
static inline Utf8 constant_descriptor(const ClassFile *file, unsigned index) {
    return constant_utf8(file, constant_second(file, constant_second(file, index)));
}
static inline ReferenceKind constant_handle_kind(const ClassFile *file, unsigned index) {
    return (ReferenceKind)constant_data(file, index)[0];
}
static inline unsigned constant_handle_member(const ClassFile *file, unsigned index) {
    return read_u2(constant_data(file, index) + 1);
}
Kind constant_kind(const ClassFile *file, unsigned index); // what `ldc` loads; KIND_NONE if it is not loadable

// A run of 16-bit constant indices.
typedef struct IndexList {
    const uint8_t *data;
    unsigned count;
} IndexList;
static inline unsigned index_list_at(IndexList list, unsigned position) { return read_u2(list.data + 2 * position); }

static inline IndexList class_file_interfaces(const ClassFile *file) {
    return (IndexList){class_file_bytes(file) + file->interfaces_offset, file->interface_count};
}

typedef struct BootstrapMethod {
    unsigned handle; // constant index
    IndexList arguments;
} BootstrapMethod;
BootstrapMethod class_file_bootstrap(const ClassFile *file, unsigned bootstrap_index);

// Members and attributes.

// X(NAME, name in the file, first major version in which it counts)
#define ATTRIBUTE_NAMES(X)                                                                     \
    X(CODE, "Code", VERSION_JAVA_1)                                                            \
    X(LINE_NUMBER_TABLE, "LineNumberTable", VERSION_JAVA_1)                                    \
    X(LOCAL_VARIABLE_TABLE, "LocalVariableTable", VERSION_JAVA_1)                              \
    X(LOCAL_VARIABLE_TYPE_TABLE, "LocalVariableTypeTable", VERSION_JAVA_5)                     \
    X(STACK_MAP_TABLE, "StackMapTable", VERSION_JAVA_6)                                        \
    X(CONSTANT_VALUE, "ConstantValue", VERSION_JAVA_1)                                         \
    X(EXCEPTIONS, "Exceptions", VERSION_JAVA_1)                                                \
    X(SIGNATURE, "Signature", VERSION_JAVA_5)                                                  \
    X(SOURCE_FILE, "SourceFile", VERSION_JAVA_1)                                               \
    X(SOURCE_DEBUG_EXTENSION, "SourceDebugExtension", VERSION_JAVA_1)                          \
    X(INNER_CLASSES, "InnerClasses", VERSION_JAVA_1)                                           \
    X(ENCLOSING_METHOD, "EnclosingMethod", VERSION_JAVA_5)                                     \
    X(BOOTSTRAP_METHODS, "BootstrapMethods", VERSION_JAVA_7)                                   \
    X(NEST_HOST, "NestHost", VERSION_JAVA_11)                                                  \
    X(NEST_MEMBERS, "NestMembers", VERSION_JAVA_11)                                            \
    X(RECORD, "Record", VERSION_JAVA_16)                                                       \
    X(PERMITTED_SUBCLASSES, "PermittedSubclasses", VERSION_JAVA_17)                            \
    X(METHOD_PARAMETERS, "MethodParameters", VERSION_JAVA_1)                                   \
    X(ANNOTATIONS, "RuntimeVisibleAnnotations", VERSION_JAVA_5)                                \
    X(PARAMETER_ANNOTATIONS, "RuntimeVisibleParameterAnnotations", VERSION_JAVA_5)             \
    X(TYPE_ANNOTATIONS, "RuntimeVisibleTypeAnnotations", VERSION_JAVA_5)                       \
    X(INVISIBLE_ANNOTATIONS, "RuntimeInvisibleAnnotations", VERSION_JAVA_5)                    \
    X(INVISIBLE_PARAMETER_ANNOTATIONS, "RuntimeInvisibleParameterAnnotations", VERSION_JAVA_5) \
    X(INVISIBLE_TYPE_ANNOTATIONS, "RuntimeInvisibleTypeAnnotations", VERSION_JAVA_5)           \
    X(ANNOTATION_DEFAULT, "AnnotationDefault", VERSION_JAVA_5)                                 \
    X(SYNTHETIC, "Synthetic", VERSION_JAVA_1)                                                  \
    X(DEPRECATED, "Deprecated", VERSION_JAVA_1)

typedef enum AttributeName {
#define X(name, text, since) ATTRIBUTE_##name,
    ATTRIBUTE_NAMES(X)
#undef X
        ATTRIBUTE_UNKNOWN
} AttributeName;

// The attributes of a class, a member, a record component or a method body: the address of their count.
typedef struct Attributes {
    const uint8_t *start;
} Attributes;

typedef struct Attribute {
    const uint8_t *data; // after the name and the length; null if there is no such attribute
    uint32_t length;
} Attribute;

typedef struct Member {
    uint16_t access;     // ACC_*; just ACC_STATIC for <clinit>, and 0 for a record component
    uint16_t name;       // constant index
    uint16_t descriptor; // constant index
    Attributes attributes;
} Member;

Member class_file_field(const ClassFile *file, unsigned field_index);
Member class_file_method(const ClassFile *file, unsigned method_index);
static inline Attributes class_file_attributes(const ClassFile *file) {
    return (Attributes){class_file_bytes(file) + file->attributes_offset};
}

const char *attribute_text(AttributeName name);
AttributeName attribute_name(const ClassFile *file, unsigned utf8_index);
Attribute attribute_find(const ClassFile *file, Attributes attributes, AttributeName name);
// The constant that SourceFile, Signature, ConstantValue or NestHost names; 0 without the attribute.
// ConstantValue counts, and is checked, only on a static field.
unsigned attribute_index(const ClassFile *file, Attributes attributes, AttributeName name);
// The classes of Exceptions, NestMembers or PermittedSubclasses; `data` is null without the attribute.
IndexList attribute_index_list(const ClassFile *file, Attributes attributes, AttributeName name);

typedef struct InnerClass {
    uint16_t inner, outer, name; // constant indices; the last two may be 0
    uint16_t access;
} InnerClass;
typedef struct InnerClassCursor {
    const ClassFile *file;
    const uint8_t *next, *end;
} InnerClassCursor;
InnerClassCursor class_file_inner_classes(const ClassFile *file); // null, for an array, has none
bool inner_class_next(InnerClassCursor *cursor, InnerClass *row); // false past the last row

typedef struct ComponentCursor {
    const uint8_t *next; // null without a Record attribute
    unsigned remaining;
} ComponentCursor;
ComponentCursor class_file_record_components(const ClassFile *file);
bool record_component_next(ComponentCursor *cursor, Member *component); // false past the last one

// X(NAME, descriptor)
#define VM_ANNOTATIONS(X)                                                 \
    X(CALLER_SENSITIVE, "Ljdk/internal/reflect/CallerSensitive;")         \
    X(HIDDEN, "Ljdk/internal/vm/annotation/Hidden;")                      \
    X(LAMBDA_FORM, "Ljava/lang/invoke/LambdaForm$Compiled;")              \
    X(FORCE_INLINE, "Ljdk/internal/vm/annotation/ForceInline;")           \
    X(DONT_INLINE, "Ljdk/internal/vm/annotation/DontInline;")             \
    X(SCOPED, "Ljdk/internal/misc/ScopedMemoryAccess$Scoped;")            \
    X(RESERVED_STACK, "Ljdk/internal/vm/annotation/ReservedStackAccess;") \
    X(STABLE, "Ljdk/internal/vm/annotation/Stable;")                      \
    X(CONTENDED, "Ljdk/internal/vm/annotation/Contended;")

enum {
#define X(name, descriptor) ANNOTATION_BIT_##name,
    VM_ANNOTATIONS(X)
#undef X
#define X(name, descriptor) ANNOTATION_##name = 1 << ANNOTATION_BIT_##name,
        VM_ANNOTATIONS(X)
#undef X
};
// The ANNOTATION_* bits of a class or a member. The caller decides whether the class may use them.
unsigned attribute_vm_annotations(const ClassFile *file, Attributes attributes);

// Method bodies.

typedef struct MethodBody {
    const ClassFile *file;
    const uint8_t *code; // null for a native or abstract method
    uint32_t code_length;
    uint16_t max_stack;
    uint16_t max_locals;
    uint16_t handler_count;
    uint16_t access;
    uint16_t name;       // constant index
    uint16_t descriptor; // constant index
} MethodBody;

typedef struct ExceptionHandler {
    uint16_t start, end; // covers start <= bci < end
    uint16_t handler;
    uint16_t catch_type; // constant index; 0 catches everything
} ExceptionHandler;

MethodBody class_file_body(const ClassFile *file, unsigned method_index);

static inline ExceptionHandler body_handler(const MethodBody *body, unsigned position) {
    const uint8_t *row = body->code + body->code_length + 2 + 8 * position;
    return (ExceptionHandler){read_u2(row), read_u2(row + 2), read_u2(row + 4), read_u2(row + 6)};
}
static inline Attributes body_attributes(const MethodBody *body) {
    return (Attributes){body->code + body->code_length + 2 + 8 * body->handler_count};
}
// A `synchronized` block shows in the handler that would unlock it. If that is the one at `position`, and it covers
// `bci`, gives the local that holds the object; otherwise -1.
int body_locked_local(const MethodBody *body, unsigned position, unsigned bci);
int body_line_number(const MethodBody *body, unsigned bci);                // -1 if unknown
Utf8 body_local_name(const MethodBody *body, unsigned slot, unsigned bci); // `bytes` is null if unknown
Utf8 body_local_type(const MethodBody *body, unsigned slot, unsigned bci); // its descriptor, likewise
