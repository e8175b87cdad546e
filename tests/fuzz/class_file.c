// Class files: the parser, the verifier, and all that reads a class without a running VM. Beyond not crashing, what is
// packed must unpack to the same bytes, and the analyses must agree with the verifier and with each other.
// folders: base os store classfile
#include "base/vector.h"
#include "classfile/annotations.h"
#include "classfile/comparison.h"
#include "classfile/descriptor.h"
#include "classfile/event_members.h"
#include "classfile/liveness.h"
#include "classfile/packing.h"
#include "classfile/verifier.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

// The analyses take time and memory for each slot at each instruction, and a larger frame reaches no other code.
enum { LARGEST_ANALYZED_FRAME = 320 };

static void check_classes(const ClassFile *file, IndexList list) {
    for (unsigned i = 0; i < list.count; i++) CHECK(constant_tag(file, index_list_at(list, i)) == CONSTANT_CLASS);
}

static bool allows_in_identifier(UNUSED void *context, uint32_t code_point, bool is_first) {
    CHECK(code_point <= 0x10ffff);
    return code_point % 2 || !is_first;
}

static ClassFile *parse(const void *bytes, size_t size, ParseOptions options) {
    ParseError error;
    options.preview_enabled = size % 2;
    options.keeps_heading = true;
    options.identifiers.allows = allows_in_identifier;
    ClassFile *file = class_file_parse(bytes, size, &options, &error);
    if (file || !error.heading) return file;
    CHECK(constant_tag(error.heading, error.heading->this_class) == CONSTANT_CLASS);
    check_classes(error.heading, class_file_interfaces(error.heading));
    class_file_free(error.heading);
    return NULL;
}

// Readers.

static unsigned same_index(unsigned index, UNUSED void *context) { return index; }

static void read_attributes(const ClassFile *file, Attributes attributes) {
    static const AttributeName ANNOTATED[] = {ATTRIBUTE_ANNOTATIONS, ATTRIBUTE_PARAMETER_ANNOTATIONS,
                                              ATTRIBUTE_TYPE_ANNOTATIONS, ATTRIBUTE_ANNOTATION_DEFAULT};
    attribute_vm_annotations(file, attributes);
    unsigned signature = attribute_index(file, attributes, ATTRIBUTE_SIGNATURE);
    CHECK(!signature || constant_tag(file, signature) == CONSTANT_UTF8);
    for (size_t i = 0; i < COUNT_OF(ANNOTATED); i++) {
        Attribute attribute = attribute_find(file, attributes, ANNOTATED[i]);
        if (!attribute.length) continue;
        uint8_t *copy = memory_duplicate(MEMORY_OTHER, attribute.data, attribute.length);
        annotations_renumber(copy, attribute.length, ANNOTATED[i], same_index, NULL);
        CHECK(memcmp(copy, attribute.data, attribute.length) == 0);
        memory_free(MEMORY_OTHER, copy);
    }
}

static void read_class(const ClassFile *file) {
    Attributes attributes = class_file_attributes(file);
    read_attributes(file, attributes);
    check_classes(file, class_file_interfaces(file));
    check_classes(file, attribute_index_list(file, attributes, ATTRIBUTE_NEST_MEMBERS));
    check_classes(file, attribute_index_list(file, attributes, ATTRIBUTE_PERMITTED_SUBCLASSES));
    InnerClass row;
    for (InnerClassCursor rows = class_file_inner_classes(file); inner_class_next(&rows, &row);)
        CHECK(constant_tag(file, row.inner) == CONSTANT_CLASS);
    Member component;
    for (ComponentCursor cursor = class_file_record_components(file); record_component_next(&cursor, &component);)
        read_attributes(file, component.attributes);
    for (unsigned i = 0; i < file->field_count; i++) read_attributes(file, class_file_field(file, i).attributes);
    for (unsigned i = 0; i < file->method_count; i++) {
        attributes = class_file_method(file, i).attributes;
        read_attributes(file, attributes);
        check_classes(file, attribute_index_list(file, attributes, ATTRIBUTE_EXCEPTIONS));
        MethodBody body = class_file_body(file, i);
        CHECK(!body.code == !!(body.access & (ACC_NATIVE | ACC_ABSTRACT)));
        body_line_number(&body, body.code_length / 2);
        body_local_name(&body, 0, 0);
        body_local_type(&body, 1, body.code_length / 2);
    }
    for (unsigned index = 1; index < file->constant_count; index++) {
        ConstantTag tag = constant_tag(file, index);
        if (tag == CONSTANT_DYNAMIC || tag == CONSTANT_INVOKE_DYNAMIC)
            CHECK(constant_tag(file, class_file_bootstrap(file, constant_first(file, index)).handle) ==
                  CONSTANT_METHOD_HANDLE);
    }
}

// The verifier, in a world where a name says what a class is.

static bool contains(Utf8 text, const char *part) { return memmem(text.bytes, text.length, part, strlen(part)); }

static ClassRelation relate(UNUSED VerifierHost *host, Utf8 source, Utf8 target) {
    if (contains(source, "Missing") || contains(target, "Missing")) return RELATION_FAILED;
    if (contains(target, "able") && !contains(target, "Throw")) return RELATION_TARGET_IS_INTERFACE;
    return source.bytes[0] == '[' || contains(target, "String") ? RELATION_UNRELATED : RELATION_SUBCLASS;
}

static bool is_protected_elsewhere(UNUSED VerifierHost *host, const MemberReference *member) {
    return contains(member->name, "clone") || contains(member->name, "guarded") || contains(member->descriptor, "(S");
}

static Verdict verify(const ClassFile *file) {
    VerifierHost host = {constant_text(file, file->this_class), relate, is_protected_elsewhere};
    Rejection rejection;
    Verdict verdict = verify_class_file(file, &host, &rejection);
    CHECK(verdict == VERDICT_ACCEPTED || rejection.bci < class_file_body(file, rejection.method_index).code_length);
    return verdict;
}

// The analyses.

// The instruction finds the kinds that it needs.
static void check_operands(const MethodBody *body, unsigned bci, const Kind *kinds, unsigned count) {
    Opcode opcode = bytecode_opcode(body->code, bci);
    const OpcodeInfo *info = &opcode_info[opcode];
    if (info->flags & OPCODE_LOADS)
        CHECK(kinds[bytecode_local(body->code, bci)] == kind_from_slot_letter(info->pushed[0]));
    if (info->flags & (OPCODE_VARIES | OPCODE_SHUFFLES)) return;
    for (unsigned i = 0; i < info->pops; i++) {
        Kind kind = kinds[count - info->pops + i];
        CHECK(kind == kind_from_slot_letter(info->popped[i]) ||
              (info->flags & OPCODE_STORES && kind == KIND_RETURN_ADDRESS));
    }
}

static void analyze(const MethodBody *body) {
    Arena arena = {0};
    const Flow *flow = flow_build(&arena, body);
    TypeFlow *types = type_flow_build(body);
    Liveness *liveness = liveness_build(&arena, flow);
    liveness_at(liveness_of_all_values(&arena, flow, types), 0);
    Kind *kinds = ARENA_NEW_ARRAY(&arena, Kind, body->max_locals + body->max_stack);
    for (unsigned position = 0; position < flow->reachable_count; position++) {
        const FlowBlock *block = &flow->blocks[flow->order[position]];
        for (unsigned i = 0; i < block->handler_count; i++) body_locked_local(body, block->handlers[i], block->start);
        // Each answer is replayed from the block's start, so only its ends are asked about.
        for (unsigned bci = block->start;; bci = block->last) {
            unsigned count = type_flow_at(types, body, bci, NULL, kinds);
            CHECK(bci != block->start || count == body->max_locals + block->depth);
            check_operands(body, bci, kinds, count);
            LiveLocals live = liveness_at(liveness, bci);
            for (unsigned local = 0; local < body->max_locals && !flow->has_subroutines; local++)
                CHECK(!local_is_live(live, local) || kinds[local] != KIND_NONE);
            if (bci == block->last) break;
        }
    }
    type_flow_free(types);
    arena_free(&arena);
}

static void analyze_methods(const ClassFile *file) {
    for (unsigned i = 0; i < file->method_count; i++) {
        MethodBody body = class_file_body(file, i);
        if (body.code && body.max_locals + body.max_stack <= LARGEST_ANALYZED_FRAME) analyze(&body);
    }
}

// Other forms of the file.

static uint32_t place_symbol(Utf8 text, void *context) {
    Text *volume = context;
    uint32_t place = (uint32_t)volume->length;
    text_append_bytes(volume, &(Symbol){.length = (uint16_t)text.length}, offsetof(Symbol, text));
    text_append_bytes(volume, text.bytes, text.length);
    text_append_bytes(volume, "\0\0\0", _Alignof(Symbol) - volume->length % _Alignof(Symbol));
    return place;
}

static void check_packing(const ClassFile *file, Verdict verdict) {
    SCOPED_TEXT(volume);
    SCOPED_TEXT(packed);
    SCOPED_TEXT(original);
    class_file_pack(file, &packed, place_symbol, &volume);
    symbol_volumes[0] = (const uint8_t *)volume.bytes;
    const ClassFile *copy = packed_class_file(packed.bytes);
    class_file_original(copy, &original);
    CHECK(original.length == file->size && memcmp(original.bytes, class_file_bytes(file), file->size) == 0);
    CHECK(class_files_compare_shape(file, copy) == SHAPE_UNCHANGED);
    if (verdict != VERDICT_ACCEPTED) return;
    CHECK(verify(copy) == VERDICT_ACCEPTED);
    for (unsigned i = 0; i < file->method_count; i++) {
        MethodBody body = class_file_body(file, i), same = class_file_body(copy, i), first = class_file_body(copy, 0);
        CHECK(bodies_are_equivalent(&body, &same) || file->bootstrap_count); // a circle of constants equals nothing
        bodies_are_equivalent(&body, &first);
    }
}

static void check_event_form(const uint8_t *bytes, size_t size) {
    SCOPED_TEXT(changed);
    if (!event_members_adapt(bytes, size, &changed)) return;
    ParseError error;
    ParseOptions options = {.trusted = true, .preview_enabled = true};
    ClassFile *file = class_file_parse((const uint8_t *)changed.bytes, changed.length, &options, &error);
    CHECK(file);
    class_file_free(file);
}

// libFuzzer's copy of the input has its exact size.
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    ClassFile *trusted = parse(bytes, size, (ParseOptions){.trusted = true});
    ClassFile *file = parse(bytes, size, (ParseOptions){0});
    CHECK(trusted || !file);
    if (trusted) read_class(trusted);
    if (file) {
        Verdict verdict = file->major_version >= VERSION_JAVA_6 ? verify(file) : VERDICT_HOST_FAILED;
        if (verdict == VERDICT_ACCEPTED) analyze_methods(file);
        check_packing(file, verdict);
        check_event_form(bytes, size);
        ClassFile *outline = parse(bytes, size, (ParseOptions){.trusted = true, .well_formed = true});
        CHECK(outline && class_files_compare_shape(file, outline) == SHAPE_UNCHANGED);
        class_file_free(outline);
    }
    class_file_free(file);
    class_file_free(trusted);
    return 0;
}

// Mutation. A change of size anywhere breaks the lengths around it, so most changes are made within one span that has
// a length, and all the lengths are then mended.

typedef struct Span {
    size_t start, size;
    unsigned width; // of the length, which comes just before
} Span;
typedef VECTOR(Span) Spans;

static void add_attributes(Spans *spans, const ClassFile *file, Attributes attributes) {
    const uint8_t *data = attributes.start + 2;
    for (unsigned count = read_u2(attributes.start); count; count--) {
        Span span = {(size_t)(data + 6 - class_file_bytes(file)), read_u4(data + 2), 4};
        VECTOR_PUSH(spans, span);
        data += 6 + span.size;
    }
}

// Those of the method bodies come last. Returns the first of them.
static unsigned find_spans(Spans *spans, const ClassFile *file) {
    const uint8_t *bytes = class_file_bytes(file);
    for (unsigned index = 1; index < file->constant_count; index++)
        if (constant_tag(file, index) == CONSTANT_UTF8)
            VECTOR_PUSH(spans, (Span){class_file_offset(file, index) + 3, constant_utf8(file, index).length, 2});
    add_attributes(spans, file, class_file_attributes(file));
    for (unsigned i = 0; i < file->field_count; i++) add_attributes(spans, file, class_file_field(file, i).attributes);
    unsigned first_of_bodies = spans->count;
    for (unsigned i = 0; i < file->method_count; i++) {
        add_attributes(spans, file, class_file_method(file, i).attributes);
        MethodBody body = class_file_body(file, i);
        if (!body.code) continue;
        VECTOR_PUSH(spans, (Span){(size_t)(body.code - bytes), body.code_length, 4});
        add_attributes(spans, file, body_attributes(&body));
    }
    return first_of_bodies < spans->count ? first_of_bodies : 0;
}

static size_t mutate_span(uint8_t *bytes, size_t size, size_t room, const Spans *spans, Span chosen, size_t growth) {
    size_t end = chosen.start + chosen.size, limit = chosen.size + MINIMUM(growth, room - size);
    if (!chosen.size) return LLVMFuzzerMutate(bytes, size, room);
    uint8_t *part = memcpy(memory_allocate(MEMORY_OTHER, limit), bytes + chosen.start, chosen.size);
    size_t part_size = LLVMFuzzerMutate(part, chosen.size, limit);
    memmove(bytes + chosen.start + part_size, bytes + end, size - end);
    memcpy(bytes + chosen.start, part, part_size);
    memory_free(MEMORY_OTHER, part);
    VECTOR_FOR_EACH (span, spans) {
        if (span->start > chosen.start || span->start + span->size < end) continue;
        size_t length = span->size + part_size - chosen.size;
        for (unsigned i = 1; i <= span->width; i++, length >>= 8) bytes[span->start - i] = (uint8_t)length;
    }
    return size + part_size - chosen.size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    uint32_t choice = hash_word(seed);
    ClassFile *file = choice % 4 && size <= room ? parse(bytes, size, (ParseOptions){.trusted = true}) : NULL;
    if (!file) return LLVMFuzzerMutate(bytes, size, room);
    Spans spans = {0};
    unsigned first_of_bodies = find_spans(&spans, file), first = choice % 4 > 1 ? first_of_bodies : 0;
    class_file_free(file);
    CHECK(first < spans.count);
    Span chosen = spans.items[first + (choice >> 3) % (spans.count - first)];
    size = mutate_span(bytes, size, room, &spans, chosen, choice & 4 ? 300 : 0);
    VECTOR_FREE(&spans);
    return size;
}
