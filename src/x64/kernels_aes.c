// AES and GHASH with the processor's instructions for them, whose time does not depend on the data.
#include "x64/kernels_common.h"

enum { MAXIMUM_ROUNDS = 14, PARALLEL_BLOCKS = 8 };

static inline BASELINE __m128i round_key(AesKey key, size_t round) {
    return swap_in_words(load(key.words + 4 * round));
}

AES void kernel_aes_encrypt(AesKey key, const uint8_t *input, uint8_t *output) {
    __m128i block = load(input) ^ round_key(key, 0);
    for (size_t round = 1; round < key.rounds; round++) block = _mm_aesenc_si128(block, round_key(key, round));
    store(output, _mm_aesenclast_si128(block, round_key(key, key.rounds)));
}

AES void kernel_aes_decrypt(AesKey key, const uint8_t *input, uint8_t *output) {
    __m128i block = load(input) ^ round_key(key, 1);
    for (size_t round = 2; round <= key.rounds; round++) block = _mm_aesdec_si128(block, round_key(key, round));
    store(output, _mm_aesdeclast_si128(block, round_key(key, 0)));
}

static inline BASELINE __m128i counter_block(Wide count) {
    return swap_bytes(_mm_set_epi64x((long long)(count >> 64), (long long)count));
}

// The wide kernels do whole groups of blocks, and leave the rest to the narrow ones.
enum { WIDE_BLOCKS = 4, WIDE_SIZE = 64, WIDE_VECTORS = 8, GROUP_BLOCKS = WIDE_BLOCKS * WIDE_VECTORS };

// In the order of their use.
static inline BASELINE void order_keys(AesKey key, bool decrypts, __m128i keys[MAXIMUM_ROUNDS + 1]) {
    for (size_t round = 0; round < key.rounds; round++) keys[round] = round_key(key, round + decrypts);
    keys[key.rounds] = round_key(key, decrypts ? 0 : key.rounds);
}

TEMPLATE AES void crypt_blocks(const __m128i *keys, size_t rounds, bool decrypts, __m128i *blocks, size_t count) {
    UNROLLED for (size_t i = 0; i < count; i++) blocks[i] ^= keys[0];
    for (size_t round = 1; round < rounds; round++) {
        UNROLLED for (size_t i = 0; i < count; i++) blocks[i] =
            decrypts ? _mm_aesdec_si128(blocks[i], keys[round]) : _mm_aesenc_si128(blocks[i], keys[round]);
    }
    UNROLLED for (size_t i = 0; i < count; i++) blocks[i] =
        decrypts ? _mm_aesdeclast_si128(blocks[i], keys[rounds]) : _mm_aesenclast_si128(blocks[i], keys[rounds]);
}

TEMPLATE WIDE_AES void crypt_group(const __m128i *keys, size_t rounds, bool decrypts, __m512i group[WIDE_VECTORS]) {
    UNROLLED for (size_t i = 0; i < WIDE_VECTORS; i++) group[i] ^= _mm512_broadcast_i32x4(keys[0]);
    for (size_t round = 1; round < rounds; round++) {
        __m512i key = _mm512_broadcast_i32x4(keys[round]);
        UNROLLED for (size_t i = 0; i < WIDE_VECTORS; i++) group[i] =
            decrypts ? _mm512_aesdec_epi128(group[i], key) : _mm512_aesenc_epi128(group[i], key);
    }
    __m512i key = _mm512_broadcast_i32x4(keys[rounds]);
    UNROLLED for (size_t i = 0; i < WIDE_VECTORS; i++) group[i] =
        decrypts ? _mm512_aesdeclast_epi128(group[i], key) : _mm512_aesenclast_epi128(group[i], key);
}

static inline WIDE_AES __m512i swap_in_blocks(__m512i value) {
    return _mm512_shuffle_epi8(value, _mm512_broadcast_i32x4(REVERSED_BYTES));
}

// The low half of the count does not carry.
static WIDE_AES void count_groups(const __m128i *keys, size_t rounds, __m128i count, const uint8_t *input,
                                  uint8_t *output, size_t groups) {
    __m512i counts = _mm512_add_epi64(_mm512_broadcast_i32x4(count), _mm512_setr_epi64(0, 0, 1, 0, 2, 0, 3, 0));
    while (groups--) {
        __m512i group[WIDE_VECTORS];
        UNROLLED for (size_t i = 0; i < WIDE_VECTORS; i++) {
            group[i] = swap_in_blocks(counts);
            counts = _mm512_add_epi64(counts, _mm512_maskz_set1_epi64(0x55, WIDE_BLOCKS));
        }
        crypt_group(keys, rounds, false, group);
        UNROLLED for (size_t i = 0; i < WIDE_VECTORS; i++, input += WIDE_SIZE, output += WIDE_SIZE)
            _mm512_storeu_si512(output, group[i] ^ _mm512_loadu_si512(input));
    }
}

AES void kernel_aes_counter(AesKey key, uint8_t *counter, const uint8_t *input, uint8_t *output, size_t blocks) {
    __m128i keys[MAXIMUM_ROUNDS + 1], start = swap_bytes(load(counter));
    order_keys(key, false, keys);
    Wide count;
    memcpy(&count, &start, sizeof count);
    store(counter, counter_block(count + blocks));
    size_t done = cpu_features.wide_aes && (uint64_t)count <= UINT64_MAX - blocks ? blocks & -(size_t)GROUP_BLOCKS : 0;
    if (done) count_groups(keys, key.rounds, start, input, output, done / GROUP_BLOCKS);
    for (; done < blocks; done += PARALLEL_BLOCKS) {
        __m128i stream[PARALLEL_BLOCKS];
        UNROLLED for (size_t lane = 0; lane < PARALLEL_BLOCKS; lane++) stream[lane] =
            counter_block(count + done + lane);
        crypt_blocks(keys, key.rounds, false, stream, PARALLEL_BLOCKS);
        UNROLLED for (size_t lane = 0; lane < PARALLEL_BLOCKS; lane++) {
            size_t offset = (done + lane) * AES_BLOCK_SIZE;
            if (done + lane < blocks) store(output + offset, stream[lane] ^ load(input + offset));
        }
    }
}

// Blocks that do not wait for each other. With a `chain`, each result is combined with the input before it. A group is
// read before it is written, so the output may be the input.
TEMPLATE WIDE_AES void map_groups(const __m128i *keys, size_t rounds, bool decrypts, __m128i *chain,
                                  const uint8_t *input, uint8_t *output, size_t groups) {
    __m512i before = chain ? _mm512_broadcast_i32x4(*chain) : _mm512_setzero_si512();
    for (; groups--; input += WIDE_VECTORS * (size_t)WIDE_SIZE) {
        __m512i read[WIDE_VECTORS], group[WIDE_VECTORS];
        UNROLLED for (size_t i = 0; i < WIDE_VECTORS; i++) group[i] = read[i] =
            _mm512_loadu_si512(input + i * WIDE_SIZE);
        crypt_group(keys, rounds, decrypts, group);
        UNROLLED for (size_t i = 0; i < WIDE_VECTORS; before = read[i++], output += WIDE_SIZE) {
            if (chain) group[i] ^= _mm512_alignr_epi64(read[i], before, 6);
            _mm512_storeu_si512(output, group[i]);
        }
    }
    if (chain) *chain = _mm512_extracti32x4_epi32(before, 3);
}

static WIDE_AES void map_wide(const __m128i *keys, size_t rounds, bool decrypts, __m128i *chain, const uint8_t *input,
                              uint8_t *output, size_t groups) {
    if (decrypts)
        map_groups(keys, rounds, true, chain, input, output, groups);
    else
        map_groups(keys, rounds, false, NULL, input, output, groups);
}

TEMPLATE AES void map_narrow(const __m128i *keys, size_t rounds, bool decrypts, __m128i *chain, const uint8_t *input,
                             uint8_t *output, size_t count) {
    __m128i blocks[PARALLEL_BLOCKS];
    UNROLLED for (size_t i = 0; i < count; i++) blocks[i] = load(input + i * AES_BLOCK_SIZE);
    crypt_blocks(keys, rounds, decrypts, blocks, count);
    UNROLLED for (size_t i = 0; i < count; i++) {
        if (!chain) break;
        blocks[i] ^= *chain;
        *chain = load(input + i * AES_BLOCK_SIZE);
    }
    UNROLLED for (size_t i = 0; i < count; i++) store(output + i * AES_BLOCK_SIZE, blocks[i]);
}

TEMPLATE AES void map_blocks(AesKey key, bool decrypts, __m128i *chain, const uint8_t *input, uint8_t *output,
                             size_t blocks) {
    __m128i keys[MAXIMUM_ROUNDS + 1];
    order_keys(key, decrypts, keys);
    size_t done = cpu_features.wide_aes ? blocks & -(size_t)GROUP_BLOCKS : 0;
    if (done) map_wide(keys, key.rounds, decrypts, chain, input, output, done / GROUP_BLOCKS);
    for (; blocks - done >= PARALLEL_BLOCKS; done += PARALLEL_BLOCKS)
        map_narrow(keys, key.rounds, decrypts, chain, input + done * AES_BLOCK_SIZE, output + done * AES_BLOCK_SIZE,
                   PARALLEL_BLOCKS);
    for (; done < blocks; done++)
        map_narrow(keys, key.rounds, decrypts, chain, input + done * AES_BLOCK_SIZE, output + done * AES_BLOCK_SIZE, 1);
}

AES void kernel_aes_encrypt_blocks(AesKey key, uint8_t *chain, const uint8_t *input, uint8_t *output, size_t blocks) {
    if (!chain) return map_blocks(key, false, NULL, input, output, blocks);
    __m128i keys[MAXIMUM_ROUNDS + 1], block = load(chain);
    order_keys(key, false, keys);
    for (; blocks--; input += AES_BLOCK_SIZE, output += AES_BLOCK_SIZE) {
        block ^= load(input);
        crypt_blocks(keys, key.rounds, false, &block, 1);
        store(output, block);
    }
    store(chain, block);
}

AES void kernel_aes_decrypt_blocks(AesKey key, uint8_t *chain, const uint8_t *input, uint8_t *output, size_t blocks) {
    if (!chain) return map_blocks(key, true, NULL, input, output, blocks);
    __m128i before = load(chain);
    map_blocks(key, true, &before, input, output, blocks);
    store(chain, before);
}

// GHASH on reversed bytes is POLYVAL with its key times x (RFC 8452, appendix A), whose reduction is Montgomery's.
#define POLYNOMIAL _mm_set_epi64x((long long)UINT64_C(0xc200000000000000), 1)

typedef struct Product {
    __m128i low, middle, high;
} Product;

static inline AES Product add_product(Product sum, __m128i a, __m128i b) {
    return (Product){sum.low ^ _mm_clmulepi64_si128(a, b, 0x00),
                     sum.middle ^ _mm_clmulepi64_si128(a, b, 0x01) ^ _mm_clmulepi64_si128(a, b, 0x10),
                     sum.high ^ _mm_clmulepi64_si128(a, b, 0x11)};
}

static inline AES __m128i reduce(Product product) {
    __m128i middle = product.middle ^ swap_halves(product.low) ^ _mm_clmulepi64_si128(product.low, POLYNOMIAL, 0x10);
    return product.high ^ swap_halves(middle) ^ _mm_clmulepi64_si128(middle, POLYNOMIAL, 0x10);
}

static inline AES __m128i multiply(__m128i a, __m128i b) { return reduce(add_product((Product){0}, a, b)); }

typedef struct WideProduct {
    __m512i low, middle, high;
} WideProduct;

static inline WIDE_AES WideProduct add_products(WideProduct sum, __m512i a, __m512i b) {
    return (WideProduct){sum.low ^ _mm512_clmulepi64_epi128(a, b, 0x00),
                         sum.middle ^ _mm512_clmulepi64_epi128(a, b, 0x01) ^ _mm512_clmulepi64_epi128(a, b, 0x10),
                         sum.high ^ _mm512_clmulepi64_epi128(a, b, 0x11)};
}

static inline WIDE_AES __m512i reduce_each(WideProduct product) {
    __m512i polynomial = _mm512_broadcast_i32x4(POLYNOMIAL);
    __m512i middle = product.middle ^ _mm512_shuffle_epi32(product.low, _MM_PERM_BADC) ^
                     _mm512_clmulepi64_epi128(product.low, polynomial, 0x10);
    return product.high ^ _mm512_shuffle_epi32(middle, _MM_PERM_BADC) ^
           _mm512_clmulepi64_epi128(middle, polynomial, 0x10);
}

static WIDE_AES __m128i hash_groups(__m128i sum, __m128i key, const uint8_t *bytes, size_t groups) {
    __m128i square = multiply(key, key),
            lowest[WIDE_BLOCKS] = {multiply(square, square), multiply(square, key), square, key};
    __m512i powers[WIDE_VECTORS] = {_mm512_loadu_si512(lowest)}; // the first block of each has the highest
    UNROLLED for (size_t i = 1; i < WIDE_VECTORS; i++) {
        __m512i factor = _mm512_broadcast_i32x4(_mm512_castsi512_si128(powers[(i - 1) / 2]));
        powers[i] = reduce_each(add_products((WideProduct){0}, powers[i / 2], factor));
    }
    for (; groups--; bytes += WIDE_VECTORS * (size_t)WIDE_SIZE) {
        WideProduct product = {0};
        UNROLLED for (size_t i = 1; i < WIDE_VECTORS; i++) product = add_products(
            product, swap_in_blocks(_mm512_loadu_si512(bytes + i * WIDE_SIZE)), powers[WIDE_VECTORS - 1 - i]);
        __m512i first = swap_in_blocks(_mm512_loadu_si512(bytes)) ^ _mm512_zextsi128_si512(sum);
        sum = xor_of_quarters(reduce_each(add_products(product, first, powers[WIDE_VECTORS - 1])));
    }
    return sum;
}

AES void kernel_ghash(uint64_t state[2], const uint64_t key[2], const uint8_t *bytes, size_t blocks) {
    __m128i sum = swap_halves(load(state)), powers[PARALLEL_BLOCKS];
    powers[0] = _mm_set_epi64x((long long)(key[0] << 1 | key[1] >> 63), (long long)(key[1] << 1)) ^
                (POLYNOMIAL & _mm_set1_epi64x((int64_t)key[0] >> 63));
    if (cpu_features.wide_aes && blocks >= GROUP_BLOCKS) {
        sum = hash_groups(sum, powers[0], bytes, blocks / GROUP_BLOCKS);
        bytes += (blocks - blocks % GROUP_BLOCKS) * AES_BLOCK_SIZE;
        blocks %= GROUP_BLOCKS;
    }
    if (blocks >= 2 * PARALLEL_BLOCKS) {
        for (size_t power = 1; power < PARALLEL_BLOCKS; power++)
            powers[power] = multiply(powers[power / 2], powers[(power - 1) / 2]);
        for (; blocks >= PARALLEL_BLOCKS; blocks -= PARALLEL_BLOCKS, bytes += PARALLEL_BLOCKS * AES_BLOCK_SIZE) {
            Product product = {0};
            UNROLLED for (size_t lane = 1; lane < PARALLEL_BLOCKS; lane++) product = add_product(
                product, swap_bytes(load(bytes + lane * AES_BLOCK_SIZE)), powers[PARALLEL_BLOCKS - 1 - lane]);
            sum = reduce(add_product(product, sum ^ swap_bytes(load(bytes)), powers[PARALLEL_BLOCKS - 1]));
        }
    }
    for (; blocks; blocks--, bytes += AES_BLOCK_SIZE) sum = multiply(sum ^ swap_bytes(load(bytes)), powers[0]);
    store(state, swap_halves(sum));
}
