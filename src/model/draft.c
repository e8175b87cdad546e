#include "model/draft.h"

#include "classfile/descriptor.h"
#include "model/members.h"
#include "model/metaspace.h"

static unsigned annotations_of(const ClassFile *file, unsigned flags, Attributes attributes) {
    return flags & DRAFT_PRIVILEGED ? attribute_vm_annotations(file, attributes) : 0;
}

static uint16_t method_flags(unsigned annotations) {
#define FLAG(name) (annotations & ANNOTATION_##name ? METHOD_##name : 0)
    return FLAG(CALLER_SENSITIVE) | FLAG(HIDDEN) | FLAG(LAMBDA_FORM) | FLAG(FORCE_INLINE) | FLAG(DONT_INLINE) |
           FLAG(SCOPED) | FLAG(RESERVED_STACK);
#undef FLAG
}

static void read_method(Realm *realm, const ClassFile *file, unsigned flags, unsigned index, Method *method) {
    MethodBody body = class_file_body(file, index);
    method->name = realm_constant_symbol(realm, file, body.name);
    method->descriptor = realm_constant_symbol(realm, file, body.descriptor);
    method->access = body.access;
    method->code = body.code;
    method->code_length = (uint16_t)body.code_length;
    method->dispatch_index = -1;

    DescriptorSummary summary = descriptor_summarize(method->descriptor->text);
    method->argument_slots = (uint8_t)(summary.parameter_slots + !(body.access & ACC_STATIC));
    method->result_kind = summary.result;
    method->max_locals = MAXIMUM(body.max_locals, method->argument_slots);
    method->max_stack = body.max_stack;

    method->flags = method_flags(annotations_of(file, flags, class_file_method(file, index).attributes));
    if (flags & DRAFT_HIDDEN) method->flags |= METHOD_HIDDEN;
    if (body.access & ACC_ABSTRACT) method->flags |= METHOD_BUILTIN | METHOD_THROWS | METHOD_HIDDEN;
}

static void read_field(Realm *realm, const ClassFile *file, unsigned flags, unsigned index, Field *field) {
    Member member = class_file_field(file, index);
    field->name = realm_constant_symbol(realm, file, member.name);
    field->descriptor = realm_constant_symbol(realm, file, member.descriptor);
    field->access = member.access;
    field->kind = kind_from_letter(field->descriptor->text[0]);
    unsigned annotations = annotations_of(file, flags, member.attributes);
    if (annotations & ANNOTATION_STABLE) field->flags |= FIELD_STABLE;
    if (annotations & ANNOTATION_CONTENDED) field->flags |= FIELD_CONTENDED;
}

Draft draft_make(Realm *realm, const ClassFile *file, unsigned flags) {
    Draft draft = {.known = KNOWN_CLASS_COUNT};
    if ((flags & (DRAFT_OF_BOOT_LOADER | DRAFT_HIDDEN)) == DRAFT_OF_BOOT_LOADER)
        draft.known = known_class_find(realm_text_symbol(realm, file, file->this_class));
    draft.file = file->is_packed ? file : class_file_copy(metaspace_allocate(realm, class_file_table_size(file)), file);
    draft.is_contended = annotations_of(file, flags, class_file_attributes(file)) & ANNOTATION_CONTENDED;
    // Each switch of virtual threads writes to the carrier, and a collection puts the carriers side by side.
    draft.is_contended |= draft.known == KNOWN_CARRIER_THREAD;

    draft.methods = METASPACE_NEW_ARRAY(realm, Method, file->method_count);
    for (unsigned i = 0; i < file->method_count; i++) read_method(realm, file, flags, i, &draft.methods[i]);
    draft.method_table = method_table_build(realm, draft.methods, file->method_count);

    draft.field_count = (uint16_t)(file->field_count + known_hidden_fields(draft.known, NULL));
    draft.fields = fields_allocate(realm, draft.field_count);
    for (unsigned i = 0; i < file->field_count; i++) read_field(realm, file, flags, i, &draft.fields[i]);
    known_hidden_fields(draft.known, draft.fields + file->field_count);
    fields_index(draft.fields, draft.field_count);
    return draft;
}
