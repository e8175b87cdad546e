// Fields are placed from the widest down, each in the smallest gap that holds it, gaps of superclasses included.
// Splitting a word as a buddy allocator does leaves at most one gap of each size.
#include "model/field_layout.h"

#include "model/metaspace.h"

enum { WORD_SHIFT = 3, CONTENTION_PADDING = 128 };

typedef struct Layout {
    uint32_t end; // a multiple of the word
    uint32_t gaps[WORD_SHIFT];
} Layout;

typedef enum Group { GROUP_INSTANCE, GROUP_CONTENDED, GROUP_STATIC } Group;

static Group group_of(const Field *field) {
    return field->access & ACC_STATIC       ? GROUP_STATIC
           : field->flags & FIELD_CONTENDED ? GROUP_CONTENDED
                                            : GROUP_INSTANCE;
}

static uint32_t place(Layout *layout, unsigned shift) {
    if (shift >= WORD_SHIFT) return (layout->end += 1 << WORD_SHIFT) - (1 << WORD_SHIFT);
    uint32_t offset = layout->gaps[shift];
    if (offset) {
        layout->gaps[shift] = 0;
        return offset;
    }
    offset = place(layout, shift + 1);
    layout->gaps[shift] = offset + (1u << shift);
    return offset;
}

static void place_primitives(Layout *layout, Class *class, Group group) {
    for (unsigned shift = WORD_SHIFT + 1; shift--;)
        for (Field *field = class->fields; field < class->fields + class->field_count; field++)
            if (field->kind != KIND_REFERENCE && object_model.element_shift[field->kind] == shift &&
                group_of(field) == group)
                field->offset = place(layout, shift);
}

static uint32_t place_references(Layout *layout, Class *class, Group group) {
    uint32_t count = 0;
    for (Field *field = class->fields; field < class->fields + class->field_count; field++) {
        if (field->kind != KIND_REFERENCE || group_of(field) != group) continue;
        field->offset = place(layout, object_model.element_shift[KIND_REFERENCE]);
        count++;
    }
    return count;
}

static void pad(Layout *layout) { *layout = (Layout){.end = layout->end + CONTENTION_PADDING}; }

static bool has_contended_fields(const Class *class) {
    for (unsigned i = 0; i < class->field_count; i++)
        if (group_of(&class->fields[i]) == GROUP_CONTENDED) return true;
    return false;
}

static bool ends_with_reference(const Class *class) {
    if (!class->reference_count) return false;
    uint32_t end =
        class->reference_offsets[class->reference_count - 1] + (1u << object_model.element_shift[KIND_REFERENCE]);
    return end == class->fields_end || (end == class->gaps[2] && end + 4 == class->fields_end);
}

void layout_instance_fields(Class *class, bool is_contended) {
    const Class *super = class->super;
    Layout layout = {.end = super ? super->fields_end : sizeof(Object)};
    if (super) memcpy(layout.gaps, super->gaps, sizeof layout.gaps);
    if (is_contended) pad(&layout);

    // References that can continue a run of inherited ones come first.
    bool references_first = super && ends_with_reference(super);
    if (references_first) place_references(&layout, class, GROUP_INSTANCE);
    place_primitives(&layout, class, GROUP_INSTANCE);
    if (!references_first) place_references(&layout, class, GROUP_INSTANCE);

    if (has_contended_fields(class)) {
        is_contended = true;
        pad(&layout);
        place_primitives(&layout, class, GROUP_CONTENDED);
        place_references(&layout, class, GROUP_CONTENDED);
    }
    if (is_contended) pad(&layout);
    class->fields_end = layout.end;
    class->instance_size = (uint32_t)align_up(layout.end, object_alignment());
    memcpy(class->gaps, layout.gaps, sizeof layout.gaps);
}

static bool is_traced(const Field *field, const Field *untraced) {
    return field->kind == KIND_REFERENCE && !(field->access & ACC_STATIC) && field != untraced;
}

void layout_reference_offsets(Class *class, const Field *untraced) {
    if (!class->super) return;
    uint32_t count = class->reference_count = class->super->reference_count;
    class->reference_offsets = class->super->reference_offsets;
    for (unsigned i = 0; i < class->field_count; i++) class->reference_count += is_traced(&class->fields[i], untraced);
    if (count == class->reference_count) return;

    uint32_t *offsets = METASPACE_NEW_ARRAY(class->realm, uint32_t, class->reference_count);
    if (count) memcpy(offsets, class->reference_offsets, count * sizeof *offsets);
    for (const Field *field = class->fields; field < class->fields + class->field_count; field++) {
        if (!is_traced(field, untraced)) continue;
        uint32_t position = count++;
        for (; position && offsets[position - 1] > field->offset; position--) offsets[position] = offsets[position - 1];
        offsets[position] = field->offset;
    }
    class->reference_offsets = offsets;
}

void layout_static_fields(Class *class, uint32_t mirror_size) {
    Layout layout = {.end = mirror_size};
    class->static_references_offset = mirror_size;
    class->static_reference_count = place_references(&layout, class, GROUP_STATIC);
    place_primitives(&layout, class, GROUP_STATIC);
}

uint32_t layout_mirror_size(const Class *class, uint32_t mirror_size) {
    for (const Field *field = class->fields; field < class->fields + class->field_count; field++)
        if (field->access & ACC_STATIC) mirror_size = MAXIMUM(mirror_size, field->offset + 1);
    return (uint32_t)align_up(mirror_size, object_alignment());
}
