// What the parser's files share. A check that fails does not return: it jumps back to class_file_parse, which owns all
// the memory. The messages are HotSpot's.
#pragma once

#include "base/hash_table.h"
#include "classfile/descriptor.h"

#include <setjmp.h>

// The ways in which a Utf8 constant can be used. Each is checked once.
typedef enum TextUse {
    AS_FIELD_NAME = 1,
    AS_METHOD_NAME = 2,
    AS_FIELD_DESCRIPTOR = 4,
    AS_METHOD_DESCRIPTOR = 8
} TextUse;

typedef struct ConstantNote {
    uint8_t checked;   // TextUse
    uint8_t attribute; // its AttributeName plus one, once it has named an attribute
} ConstantNote;

typedef struct Parser {
    const uint8_t *at, *end;
    ClassFile *file; // moves as it grows
    bool trusted, well_formed;
    const IdentifierRules *old_names; // null from version 49 on
    unsigned entry_count;             // in file->offsets
    unsigned bootstraps_needed;       // by the constants
    unsigned module_tag;              // of a constant that only a module's descriptor may have, or 0
    Utf8 class_name;
    ConstantNote *notes; // by constant index
    HashTable seen;      // for whichever list is being checked for duplicates
    Arena arena;
    ParseError *error;
    jmp_buf failure;
} Parser;

_Noreturn void parser_fail(Parser *parser, const char *format, ...) PRINTF_LIKE(2, 3);

// The class's name ends the message.
#define REQUIRE_ENDING(condition, format, ...) \
    (LIKELY(condition) ? (void)0               \
                       : parser_fail(parser, format "%.*s", ##__VA_ARGS__, UTF8_ARGUMENTS(parser->class_name)))
#define REQUIRE(condition, format, ...) REQUIRE_ENDING(condition, format " in class file ", ##__VA_ARGS__)

static inline const uint8_t *parser_take(Parser *parser, size_t size) {
    if (UNLIKELY(size > (size_t)(parser->end - parser->at))) parser_fail(parser, "Truncated class file");
    parser->at += size;
    return parser->at - size;
}
static inline unsigned parser_u2(Parser *parser) { return read_u2(parser_take(parser, 2)); }

static inline bool is_constant(const Parser *parser, unsigned index, ConstantTag tag) {
    return constant_tag(parser->file, index) == tag;
}

// Reads a constant index. The message takes the index.
#define TAKE_CONSTANT(tag, format)                                           \
    ({                                                                       \
        unsigned taken_index = parser_u2(parser);                            \
        REQUIRE(is_constant(parser, taken_index, tag), format, taken_index); \
        taken_index;                                                         \
    })

void parser_reserve_entries(Parser *parser, unsigned count);
// Adds an entry to file->offsets.
static inline void parser_record(Parser *parser, const uint8_t *position) {
    class_file_set_offset(parser->file, parser->entry_count++, (uint32_t)(position - class_file_bytes(parser->file)));
}

void parse_constants(Parser *parser);
// These take the indices of Utf8 constants.
void check_field_name(Parser *parser, unsigned name);
void check_field_signature(Parser *parser, unsigned name, unsigned descriptor);
void check_method_name(Parser *parser, unsigned name);
void check_method_signature(Parser *parser, unsigned name, unsigned descriptor);
_Noreturn void fail_signature(Parser *parser, const char *what, Utf8 name, Utf8 descriptor);
void check_class_modifiers(Parser *parser, unsigned access);

void parse_field_attributes(Parser *parser, const Member *field);
void parse_method_attributes(Parser *parser, const Member *method, unsigned argument_slots);
void parse_class_attributes(Parser *parser);
