// Packed class files, the form in which the warm-start cache keeps classes. Text is most of a class file, and two
// thirds of it repeat in other classes. A packed file has in place of each UTF-8 constant the place of a Symbol that
// all share. It is already parsed and holds no address, so it is used where it is mapped.
#pragma once

#include "base/text.h"
#include "classfile/class_file.h"
#include "store/digest.h"

// Gives the place, as packed_symbol reads it, of a Symbol with this text.
typedef uint32_t SymbolPlacer(Utf8 text, void *context);

// Fills the empty `packed`, which must be kept 8-aligned. `file` may itself be packed.
void class_file_pack(const ClassFile *file, Text *packed, SymbolPlacer *place, void *context);
const ClassFile *packed_class_file(const void *packed);

// Of the bytes that were parsed, for any class file.
void class_file_original(const ClassFile *file, Text *bytes); // fills the empty `bytes`
Digest class_file_digest(const ClassFile *file);
