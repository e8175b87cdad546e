// The inner loops of checksums, digests, ciphers and big numbers, on plain memory. None checks a range. Those that need
// more than the baseline processor name the member of cpu_features that must be set.
#pragma once

#include "base/common.h"

// Each takes and gives what the library's class holds between calls.
typedef uint32_t Checksum(uint32_t sum, const uint8_t *bytes, size_t size);
Checksum kernel_crc32; // aes
Checksum kernel_crc32c;
Checksum kernel_adler32; // avx2

size_t kernel_mismatch(const uint8_t *first, const uint8_t *second, size_t size); // at least 16; the size if none

typedef struct Letters {
    const uint8_t *start;
    size_t count;
    unsigned shift; // 1 for chars, and 0 for bytes
} Letters;
ptrdiff_t kernel_find(const Letters *text, const Letters *pattern); // which is not empty; -1 if it is not there

// Whole groups of 3 bytes and of 4 characters. Decoding stops at a group with any other character, and counts the rest.
void kernel_base64_encode(const uint8_t *bytes, size_t groups, uint8_t *text, bool for_urls);
size_t kernel_base64_decode(const uint8_t *text, size_t groups, uint8_t *bytes, bool for_urls);

// The size is that of whole blocks. The state and the round constants are words, as the standards give them.
void kernel_md5(uint32_t state[4], const uint8_t *bytes, size_t size);
void kernel_sha1(uint32_t state[5], const uint8_t *bytes, size_t size);                                 // sha
void kernel_sha256(uint32_t state[8], const uint8_t *bytes, size_t size, const uint32_t constants[64]); // sha
void kernel_sha512(uint64_t state[8], const uint8_t *bytes, size_t size, const uint64_t constants[80]);
enum { KECCAK_LANES = 25 };
void kernel_sha3(uint64_t state[KECCAK_LANES], const uint8_t *bytes, size_t size, size_t block_size,
                 const uint64_t constants[24]);
void kernel_keccak(uint64_t state[KECCAK_LANES], const uint64_t constants[24]);

// Gives the size of the key stream that it made: some whole blocks, from the one that the state counts.
enum { CHACHA_STREAM_SIZE = 1024 };
size_t kernel_chacha20(const uint32_t state[16], uint8_t stream[CHACHA_STREAM_SIZE]);
// The numbers are in signed limbs of 26 bits, lowest first.
enum { POLY1305_BLOCK_SIZE = 16 };
void kernel_poly1305(int64_t state[5], const int64_t key[5], const uint8_t *bytes, size_t blocks);

// All need aes. Round keys are big-endian words. Those for decryption are the equivalent inverse cipher's, with the
// last round's first.
enum { AES_BLOCK_SIZE = 16 };
typedef struct AesKey {
    const uint32_t *words;
    unsigned rounds;
} AesKey;
void kernel_aes_encrypt(AesKey key, const uint8_t *input, uint8_t *output);
void kernel_aes_decrypt(AesKey key, const uint8_t *input, uint8_t *output);
// With a `chain`, which they advance, the blocks are chained as in CBC. Without, each stands alone.
void kernel_aes_encrypt_blocks(AesKey key, uint8_t *chain, const uint8_t *input, uint8_t *output, size_t blocks);
void kernel_aes_decrypt_blocks(AesKey key, uint8_t *chain, const uint8_t *input, uint8_t *output, size_t blocks);
// Advances the big-endian counter.
void kernel_aes_counter(AesKey key, uint8_t *counter, const uint8_t *input, uint8_t *output, size_t blocks);
// The state and the key have their high halves first.
void kernel_ghash(uint64_t state[2], const uint64_t key[2], const uint8_t *bytes, size_t blocks);

// Numbers are 64-bit limbs, lowest first. A result overlaps no operand.
void kernel_multiply(uint64_t *product, const uint64_t *a, size_t a_count, const uint64_t *b, size_t b_count);
void kernel_square(uint64_t *product, const uint64_t *a, size_t count);
// The product divided by 2^(64 count), modulo an odd number. `inverse` is -1/modulus modulo 2^64.
enum { MOST_MONTGOMERY_LIMBS = 256 };
void kernel_montgomery(uint64_t *result, const uint64_t *a, const uint64_t *b, const uint64_t *modulus, size_t count,
                       uint64_t inverse);

// Between floats and binary16, as optimised code converts them. The library's code treats the payload of a NaN
// otherwise.
float kernel_from_half(int16_t half);
int16_t kernel_to_half(float value);
