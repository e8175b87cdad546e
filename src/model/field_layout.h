// Gives the fields of a new class their offsets.
#pragma once

#include "model/class.h"

// Sets instance_size and the gaps. `is_contended` pads all of its fields, as FIELD_CONTENDED pads some.
void layout_instance_fields(Class *class, bool is_contended);
// Sets reference_offsets: the inherited ones, and the class's own apart from `untraced`, which may be null.
void layout_reference_offsets(Class *class, const Field *untraced);
// The statics follow `mirror_size` bytes of java.lang.Class's own fields.
void layout_static_fields(Class *class, uint32_t mirror_size);
// Of the class's mirror, statics included.
uint32_t layout_mirror_size(const Class *class, uint32_t mirror_size);
