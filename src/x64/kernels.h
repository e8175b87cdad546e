// The inner loops of checksums, digests, ciphers and big numbers, on plain memory. None checks a range. Those that need
// more than the baseline processor name the member of cpu_features that must be set.
#pragma once

#include "base/common.h"

// Both take and give the register as it is between bytes: the complement of the checksum.
uint32_t kernel_crc32(uint32_t crc, const uint8_t *bytes, size_t size); // aes
uint32_t kernel_crc32c(uint32_t crc, const uint8_t *bytes, size_t size);

// Whole groups of 3 bytes and of 4 characters. Decoding stops at a group with any other character, and counts the rest.
void kernel_base64_encode(const uint8_t *bytes, size_t groups, uint8_t *text, bool for_urls);
size_t kernel_base64_decode(const uint8_t *text, size_t groups, uint8_t *bytes, bool for_urls);

// One block of 64 bytes.
void kernel_sha1(uint32_t state[5], const uint8_t *block);                                 // sha
void kernel_sha256(uint32_t state[8], const uint8_t *block, const uint32_t constants[64]); // sha

// All need aes. Round keys are big-endian words. Those for decryption are the equivalent inverse cipher's, with the
// last round's first.
enum { AES_BLOCK_SIZE = 16 };
typedef struct AesKey {
    const uint32_t *words;
    unsigned rounds;
} AesKey;
void kernel_aes_encrypt(AesKey key, const uint8_t *input, uint8_t *output);
void kernel_aes_decrypt(AesKey key, const uint8_t *input, uint8_t *output);
// Advances the big-endian counter.
void kernel_aes_counter(AesKey key, uint8_t *counter, const uint8_t *input, uint8_t *output, size_t blocks);
// The state and the key have their high halves first.
void kernel_ghash(uint64_t state[2], const uint64_t key[2], const uint8_t *bytes, size_t blocks);

// Numbers are 64-bit limbs, lowest first. A result overlaps no operand.
void kernel_multiply(uint64_t *product, const uint64_t *a, size_t a_count, const uint64_t *b, size_t b_count);
void kernel_square(uint64_t *product, const uint64_t *a, size_t count);
// Divides `product`, of twice `count` limbs, by 2^(64 count) modulo an odd number. `inverse` is -1/modulus modulo 2^64.
void kernel_montgomery_reduce(uint64_t *result, const uint64_t *product, const uint64_t *modulus, size_t count,
                              uint64_t inverse);
