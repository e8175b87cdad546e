// C functions that optimised code calls directly. None reaches a safepoint or throws, and the caller has checked every
// range unless a comment says otherwise.
#pragma once

#include "base/power.h"
#include "model/object.h"

// The elements of an array, if they have at most 4 bytes.
static inline uint8_t *leaf_bytes_of(const Object *array) {
    return (uint8_t *)array + ARRAY_LENGTH_OFFSET + sizeof(int32_t);
}

// Gives a function of source, source index, target, target index and count.
const void *leaf_copier(Kind element);
// System.arraycopy with all its checks. It gives 0 where that throws, and may then be run again.
int32_t leaf_try_copy(const Object *source, int32_t source_index, Object *target, int32_t target_index, int32_t count);
// Arrays.fill of references, likewise. The array is not null.
int32_t leaf_try_fill(Object *array, int32_t from, int32_t end, Object *value);

void leaf_copy_fields(Object *copy, const Object *original); // the copy is new
// Likewise, into its first elements, and it runs no barriers.
void leaf_copy_references(Object *copy, const Object *array, int32_t start, int32_t count);

// The arrays have the same length, and `size` bytes of elements that have at most 4 each.
int32_t leaf_bytes_equal(const Object *first, const Object *second, int32_t size);
enum { FEW_BYTES = 64 }; // the most that the next takes; a back end with masks compares them without a call
int32_t leaf_few_bytes_equal(const Object *first, const Object *second, int32_t size);

// These take the arguments of the methods that they stand for.
void leaf_set_current_thread(Object *java_thread);
int32_t leaf_refers_to(const Object *reference, const Object *object);
int32_t leaf_mismatch_of_bytes(const Object *first, int32_t first_index, const Object *second, int32_t second_index,
                               int32_t count);
int32_t leaf_index_of_byte(const Object *array, int32_t byte, int32_t from, int32_t end);
int32_t leaf_last_index_of_byte(const Object *array, int32_t byte, int32_t last);
int32_t leaf_index_of_bytes(const Object *array, int32_t count, const Object *wanted, int32_t wanted_count,
                            int32_t from);
int32_t leaf_index_of_char(const Object *array, int32_t wanted, int32_t from, int32_t end);
int32_t leaf_index_of_chars(const Object *array, int32_t count, const Object *wanted, int32_t wanted_count,
                            int32_t from);
int32_t leaf_index_of_bytes_in_chars(const Object *array, int32_t count, const Object *wanted, int32_t wanted_count,
                                     int32_t from);
int32_t leaf_compare_chars(const Object *first, const Object *second, int32_t first_count, int32_t second_count);
int32_t leaf_compare_bytes_to_chars(const Object *bytes, const Object *chars, int32_t byte_count, int32_t char_count);
void leaf_inflate(const Object *source, int32_t source_index, Object *target, int32_t target_index, int32_t count);
int32_t leaf_compress(const Object *source, int32_t source_index, Object *target, int32_t target_index, int32_t count);
int32_t leaf_encode_ascii(const Object *source, int32_t source_index, Object *target, int32_t target_index,
                          int32_t count);
int32_t leaf_count_positives(const Object *array, int32_t from, int32_t count);
int32_t leaf_hash_code(const Object *array, int32_t from, int32_t count, int32_t initial, int32_t kind);
int32_t leaf_crc32_of_byte(int32_t sum, int32_t byte); // these two need cpu_features.aes
int32_t leaf_crc32(int32_t sum, const Object *array, int32_t from, int32_t count);
int32_t leaf_crc32c(int32_t sum, const Object *array, int32_t from, int32_t end);

// Likewise, on memory that is outside the heap if its base is null. A bus error is left to the thread's next poll.
int32_t leaf_mismatch(const Object *first, int64_t first_offset, const Object *second, int64_t second_offset,
                      int32_t count, int32_t shift);
void leaf_copy_memory(const Object *source, int64_t source_offset, Object *target, int64_t target_offset, int64_t size);
void leaf_set_memory(Object *target, int64_t offset, int64_t size, int32_t byte);

float leaf_float_remainder(float dividend, float divisor);
double leaf_double_remainder(double dividend, double divisor);
double leaf_power(double base, double exponent);
#define X(NAME, name, function) double leaf_##name(double operand);
ELEMENTARY_FUNCTIONS(X)
#undef X
