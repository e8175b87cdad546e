// Where the values of a site's interpreter frames are, as records of numbers and values. Equal records are stored once,
// so the sites of an inlined method share the frames of its callers.
//
//   site    frame, object count, and an object for each
//   frame   depth of the operand stack, the locked object if the method is synchronized, the locals, the operand
//           stack, and the caller's frame if there is a caller
//   bundle  a shift, a bit for each of its live parts, and for each of those a value if the shift is 0, or else a
//           bundle of 1 << shift locals. The outermost starts at local 0, and stands for all that its frame has not
//           listed
//   object  Class, array length, how often it is locked, whether it is a canonical box, field count, then for each
//           field: offset, Kind and a value. An array may instead have one field for all its elements: the size of a
//           lane, KIND_VECTOR and the first slot of a vector
//
// A Class or a root slot is a number: its place in OptimizedData.literals, plus one. Records name each other by offset.
// The object records are those of the objects that the optimiser removed.
#pragma once

#include "base/hash_table.h"
#include "base/vector.h"

typedef enum __attribute__((packed)) StatePlace {
    PLACE_CONSTANT, // the bits; for a reference the number of its root slot, or 0 for null
    PLACE_GENERAL,  // a register's number
    PLACE_FLOATING,
    PLACE_SLOT,   // counted in 8 bytes from sp
    PLACE_OBJECT, // an index among the site's objects
    PLACE_BUNDLE, // the rest of the locals: the offset of a bundle plus one, or 0 if all are dead
} StatePlace;

typedef enum __attribute__((packed)) StateType {
    STATE_32_BITS,
    STATE_64_BITS,
    STATE_REFERENCE,
    STATE_STORED_REFERENCE, // narrow, as in the heap; only at traps
    STATE_TYPES
} StateType;

// All zero is the value of a dead slot.
typedef struct StateValue {
    StatePlace place;
    StateType type;
    uint64_t payload;
} StateValue;

// Make one with state_writer_make. Records are written one at a time.
typedef struct StateWriter {
    VECTOR(uint8_t) bytes;
    uint32_t record_start;
    HashTable records;
} StateWriter;

StateWriter state_writer_make(Arena *arena);
void state_write_number(StateWriter *writer, uint64_t number);
void state_write_value(StateWriter *writer, StateValue value);
uint32_t state_end_record(StateWriter *writer); // its offset

// These advance the cursor.
uint64_t state_read_number(const uint8_t **cursor);
StateValue state_read_value(const uint8_t **cursor);

// As the offset of a removed array's only field: the value is another array, which has the same elements.
enum { ALL_ELEMENTS = 0 };
