// The parser on damaged files, and the analyses on small methods whose answers are known.
// folders: base os store classfile
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/arena.h"
#include "base/text.h"
#include "classfile/descriptor.h"
#include "classfile/liveness.h"
#include "classfile/packing.h"
#include "classfile/type_flow.h"
#include "classfile/verifier.h"

#include <sys/mman.h>

#define BYTES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})
#define NO_HANDLER NULL, 0
#define U2(value) ((value) >> 8 & 0xff), ((value) & 0xff)

static Text bytes;
static Arena arena;

static void put_u2(size_t value) { text_append_bytes(&bytes, (const uint8_t[]){U2(value)}, 2); }
static void put_u4(size_t value) { put_u2(value >> 16), put_u2(value); }
static void put_utf8(const char *text) {
    text_append_char(&bytes, CONSTANT_UTF8);
    put_u2(strlen(text));
    text_append(&bytes, text);
}

// Class T, with one static method of four locals and four stack slots.
static void write_class(const char *descriptor, const uint8_t *code, size_t length, const uint8_t *handlers,
                        size_t handlers_size) {
    text_truncate(&bytes, 0);
    text_append_bytes(&bytes, BYTES(0xca, 0xfe, 0xba, 0xbe, U2(0), U2(VERSION_JAVA_8), U2(11)));
    text_append_bytes(&bytes,
                      BYTES(CONSTANT_CLASS, U2(5), CONSTANT_CLASS, U2(6), CONSTANT_LONG, 0, 0, 0, 0, 0, 0, 0, 7));
    const char *texts[] = {"T", "java/lang/Object", "m", descriptor, "Code", "LineNumberTable"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) put_utf8(texts[i]);
    text_append_bytes(&bytes, BYTES(U2(ACC_SUPER), U2(1), U2(2), U2(0), U2(0), U2(1)));
    text_append_bytes(&bytes, BYTES(U2(ACC_STATIC), U2(7), U2(8), U2(1), U2(9)));
    put_u4(24 + length + handlers_size);
    put_u2(4), put_u2(4), put_u4(length);
    text_append_bytes(&bytes, code, length);
    put_u2(handlers_size / 8);
    if (handlers) text_append_bytes(&bytes, handlers, handlers_size);
    text_append_bytes(&bytes, BYTES(U2(1), U2(10), 0, 0, 0, 6, U2(1), U2(0), U2(42)));
    put_u2(0);
}

// It lasts until the next is parsed.
static MethodBody parsed_body(void) {
    static const ClassFile *file;
    ParseError error;
    class_file_free(file);
    file = class_file_parse((const uint8_t *)bytes.bytes, bytes.length, &(ParseOptions){0}, &error);
    assert_string_equal(file ? "" : error.message, "");
    return class_file_body(file, 0);
}
#define METHOD(...) (write_class(__VA_ARGS__), parsed_body())

// A copy that ends at a page which cannot be read.
static uint8_t *guarded_copy(size_t size) {
    enum { PAGE = 4096 };
    static uint8_t *pages;
    if (!pages) {
        pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        assert_int_equal(mprotect(pages + PAGE, PAGE, PROT_NONE), 0);
    }
    return memcpy(pages + PAGE - size, bytes.bytes, size);
}

static void reads_in_place(UNUSED void **state) {
    MethodBody body = METHOD("()J", BYTES(OP_LDC2_W, U2(3), OP_LRETURN), NO_HANDLER);
    assert_true(utf8_same(constant_text(body.file, body.file->this_class), UTF8("T")));
    assert_int_equal(constant_bits64(body.file, 3), 7);
    assert_int_equal(constant_tag(body.file, 4), CONSTANT_INVALID);
    assert_int_equal(constant_tag(body.file, 11), CONSTANT_INVALID);
    assert_int_equal(stack_effect(&body, 0).result, KIND_LONG);
    assert_int_equal(body_line_number(&body, 3), 42);
}

static uint32_t place_symbol(Utf8 text, void *used) {
    static _Alignas(Symbol) uint8_t volume[1024];
    symbol_volumes[1] = volume;
    size_t offset = *(size_t *)used;
    Symbol *symbol = (Symbol *)(volume + offset);
    symbol->length = (uint16_t)text.length;
    memcpy(symbol->text, text.bytes, text.length);
    *(size_t *)used += align_up(sizeof *symbol + text.length, _Alignof(Symbol));
    return 1 << VOLUME_SHIFT | (uint32_t)offset;
}

// The second size is on one side of 64 KB when it is plain, and on the other when it is packed.
static void packs_and_gives_back_the_original(UNUSED void **state) {
    static uint8_t code[UINT16_MAX];
    const size_t lengths[] = {1, UINT16_MAX - 120, UINT16_MAX};
    for (size_t each = 0; each < COUNT_OF(lengths); each++) {
        const ClassFile *file = METHOD("()V", code, lengths[each], NO_HANDLER).file;
        SCOPED_TEXT(packed);
        class_file_pack(file, &packed, place_symbol, &(size_t){0});
        const ClassFile *copy = packed_class_file(packed.bytes);
        assert_int_equal(file->size > UINT16_MAX && copy->size <= UINT16_MAX, each == 1);
        assert_true(utf8_same(constant_text(copy, copy->super_class), UTF8("java/lang/Object")));
        assert_int_equal(constant_bits64(copy, 3), 7);
        MethodBody body = class_file_body(copy, 0);
        assert_int_equal(body.code_length, lengths[each]);
        assert_int_equal(body_line_number(&body, 0), 42);
        assert_true(digest_equals(class_file_digest(copy), digest_of(bytes.bytes, bytes.length)));
        SCOPED_TEXT(original);
        class_file_original(copy, &original);
        assert_int_equal(original.length, bytes.length);
        assert_memory_equal(original.bytes, bytes.bytes, bytes.length);
    }
}

static void refuses_every_truncation(UNUSED void **state) {
    write_class("()V", BYTES(OP_RETURN), BYTES(U2(0), U2(1), U2(0), U2(0)));
    for (size_t size = 0; size < 3 * bytes.length; size++) {
        ParseError error;
        ParseOptions options = {.trusted = size % 3 > 0, .well_formed = size % 3 > 1};
        assert_null(class_file_parse(guarded_copy(size / 3), size / 3, &options, &error));
        assert_int_equal(error.kind, PARSE_CLASS_FORMAT_ERROR);
        assert_string_equal(error.message, "Truncated class file");
    }
}

static ClassRelation unrelated(UNUSED VerifierHost *host, UNUSED Utf8 source, UNUSED Utf8 target) {
    return RELATION_UNRELATED;
}

// Whatever the parser and the verifier accept, the analyses can take.
static void survives_every_changed_byte(UNUSED void **state) {
    write_class("(I[J)J", BYTES(OP_ALOAD_1, OP_ILOAD, 0, OP_LALOAD, OP_DUP2, OP_WIDE, OP_LSTORE, U2(2), OP_LRETURN),
                NO_HANDLER);
    unsigned refused = 0, rejected = 0, accepted = 0;
    for (size_t change = 0; change < 256 * bytes.length; change++) {
        uint8_t *copy = guarded_copy(bytes.length);
        copy[change / 256] = (uint8_t)change;
        ParseError error;
        Rejection rejection;
        const ClassFile *file = class_file_parse(copy, bytes.length, &(ParseOptions){0}, &error);
        if (!file) {
            refused++;
        } else if (verify_class_file(file, &(VerifierHost){UTF8("T"), unrelated, NULL}, &rejection)) {
            rejected++;
        } else {
            accepted++;
            MethodBody body = class_file_body(file, 0);
            liveness_build(&arena, flow_build(&arena, &body));
            type_flow_free(type_flow_build(&body));
            arena_free(&arena);
        }
        class_file_free(file);
    }
    assert_true(refused > 1000 && rejected > 1000 && accepted > 1000);
}

static void checks_descriptors(UNUSED void **state) {
    assert_true(is_method_descriptor(UTF8("(La)b;[[J)V"), NULL));
    assert_int_equal(descriptor_summarize("(La)b;[[JD)Z").parameter_slots, 4);
    assert_int_equal(descriptor_result("(La)b;)[I").text.length, 2);
    assert_int_equal(method_descriptor_fault(UTF8("(V)V"), NULL), DESCRIPTOR_MALFORMED);
    assert_int_equal(method_descriptor_fault(UTF8("(I"), NULL), DESCRIPTOR_MALFORMED);
    assert_int_equal(field_descriptor_fault(UTF8("La//b;"), NULL), DESCRIPTOR_BAD_CLASS_NAME);
    assert_true(is_field_name(UTF8("a-b"), NULL));
    assert_false(is_field_name(UTF8("a-b"), &(IdentifierRules){0}));
    assert_false(is_method_name(UTF8("<main>"), NULL));
}

// Each block as start/depth, its marks, and where it goes.
static void expect_flow(const MethodBody *body, const char *expected) {
    const Flow *flow = flow_build(&arena, body);
    SCOPED_TEXT(text);
    for (const FlowBlock *block = flow->blocks; block < flow->blocks + flow->block_count; block++) {
        assert_ptr_equal(flow_block_at(flow, block->last), block);
        text_format(&text, "%s%u/%u%s%s%s", text.length ? " " : "", block->start, block->depth,
                    block->reachable ? "" : "dead", block->is_loop_header ? "L" : "", block->is_handler ? "H" : "");
        for (unsigned i = 0; i < block->successor_count; i++)
            text_format(&text, ">%u", flow->blocks[block->successors[i]].start);
        for (unsigned i = 0; i < block->handler_count; i++)
            text_format(&text, "!%u", body_handler(body, block->handlers[i]).handler);
    }
    assert_string_equal(text.bytes, expected);
}

static void expect_kinds(const MethodBody *body, unsigned bci, const uint64_t *slots, const char *expected) {
    TypeFlow *flow = type_flow_build(body);
    Kind kinds[8];
    char letters[9] = "";
    for (unsigned i = type_flow_at(flow, body, bci, slots, kinds); i--;) letters[i] = ".R....FD..IJA"[kinds[i]];
    assert_string_equal(letters, expected);
    type_flow_free(flow);
}

static void expect_live(const MethodBody *body, unsigned bci, uint64_t expected) {
    assert_int_equal(liveness_at(liveness_build(&arena, flow_build(&arena, body)), bci).words[0], expected);
}

static void follows_a_loop(UNUSED void **state) {
    MethodBody body = METHOD("(ILT;)V",
                             BYTES(OP_LCONST_0,                           // 0
                                   OP_ILOAD_0, OP_IFEQ, U2(11),           // 1
                                   OP_ALOAD_1, OP_ASTORE_2,               // 5
                                   OP_FCONST_0, OP_FSTORE_3,              // 7
                                   OP_GOTO, U2(-8), OP_NOP,               // 9
                                   OP_LSTORE_0, OP_ICONST_0, OP_ISTORE_1, // 13
                                   OP_RETURN),
                             NO_HANDLER);
    expect_flow(&body, "0/0>1 1/2L>13>5 5/2>1 12/0dead 13/2");
    expect_kinds(&body, 1, NULL, "IA..J.");
    expect_kinds(&body, 9, NULL, "IAAFJ.");
    expect_kinds(&body, 14, NULL, "J...");
    expect_kinds(&body, 16, NULL, ".I..");
    expect_live(&body, 7, 3);
    expect_live(&body, 13, 0);
}

static void follows_a_switch(UNUSED void **state) {
    MethodBody body = METHOD("(I)V",
                             BYTES(OP_ILOAD_0, OP_TABLESWITCH, 0, 0, 0, 0, 0, 23, 0, 0, 0, 5, 0, 0, 0, 6, 0, 0, 0, 24,
                                   0, 0, 0, 23, OP_RETURN, OP_RETURN),
                             NO_HANDLER);
    expect_flow(&body, "0/0>24>25>24 24/0 25/0");
}

static void merges_every_covered_instruction(UNUSED void **state) {
    MethodBody body = METHOD("(LT;LT;)V",
                             BYTES(OP_ICONST_0, OP_ISTORE_0, OP_ACONST_NULL, OP_ASTORE_0, OP_ICONST_0, OP_ISTORE_1,
                                   OP_RETURN, OP_ALOAD_1, OP_ATHROW),
                             BYTES(U2(0), U2(6), U2(7), U2(0)));
    expect_flow(&body, "0/0>6!7 6/0 7/1H");
    expect_kinds(&body, 7, NULL, ".A..A");
    expect_live(&body, 2, 2);
}

static void tells_a_subroutines_callers_apart(UNUSED void **state) {
    MethodBody body = METHOD("(LT;)V",
                             BYTES(OP_JSR, U2(11), OP_ALOAD_0, OP_POP,         // 0
                                   OP_ICONST_0, OP_ISTORE_0, OP_JSR, U2(4),    // 5
                                   OP_RETURN, OP_ASTORE_1, OP_NOP, OP_RET, 1), // 10
                             NO_HANDLER);
    expect_flow(&body, "0/0>11 3/0>11 10/0 11/1L>3>10");
    expect_kinds(&body, 12, (uint64_t[4]){0, RETURN_ADDRESS_TAG + 3}, "AR..");
    expect_kinds(&body, 12, (uint64_t[4]){0, RETURN_ADDRESS_TAG + 10}, "IR..");
    expect_kinds(&body, 12, NULL, ".R..");
    expect_kinds(&body, 3, NULL, "A...");
    expect_kinds(&body, 10, NULL, "I...");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_in_place),
        cmocka_unit_test(packs_and_gives_back_the_original),
        cmocka_unit_test(refuses_every_truncation),
        cmocka_unit_test(survives_every_changed_byte),
        cmocka_unit_test(checks_descriptors),
        cmocka_unit_test(follows_a_loop),
        cmocka_unit_test(follows_a_switch),
        cmocka_unit_test(merges_every_covered_instruction),
        cmocka_unit_test(tells_a_subroutines_callers_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
