// Builtins for the library's checksums, digests, ciphers and big numbers, which so run at full speed in every tier.
// Each replaces a private method whose callers have checked its ranges. A long one lets safepoints in between pieces.
#include "jdk/builtins.h"

#include "base/memory.h"
#include "base/symbol.h"
#include "heap/barrier.h"
#include "model/members.h"
#include "runtime/java_call.h"
#include "runtime/safepoint.h"
#include "x64/cpu.h"
#include "x64/kernels.h"
#include "x64/kernels_lattice.h"

#include <string.h>

enum { PIECE_SIZE = 1 << 16 }; // some tens of microseconds in the slowest kernel

static uint8_t *bytes_at(Value array, int32_t index) {
    return (uint8_t *)array_data(array.as_object, KIND_BYTE) + index;
}
static uint32_t *ints_of(const Object *array) { return array_data(array, KIND_INT); }

// A field of the class of the running builtin, or of a class above it.
#define OFFSET(class, name, descriptor)                                                                      \
    ({                                                                                                       \
        static _Atomic uint32_t known_offset;                                                                \
        uint32_t offset = atomic_load_explicit(&known_offset, memory_order_relaxed);                         \
        if (UNLIKELY(!offset)) known_offset = offset = find_offset(class, SYMBOL(name), SYMBOL(descriptor)); \
        offset;                                                                                              \
    })
#define OWN_OFFSET(name, descriptor) OFFSET(builtin_method(arguments)->holder, name, descriptor)
#define OWN_REFERENCE(name, descriptor) reference_load(arguments[0].as_object, OWN_OFFSET(name, descriptor))

static uint32_t find_offset(const Class *class, const Symbol *name, const Symbol *descriptor) {
    const Field *field = class_lookup_field(class, name, descriptor);
    if (!field) FATAL("%s has no field %s", class->name->text, name->text);
    return field->offset;
}

// Checksums and Base64.

// The arguments are the sum so far, an array or an address, the start, and then the end or the length.
static Value checksum(Thread *thread, Checksum *kernel, const Value *arguments, Kind source, bool takes_end) {
    uint32_t sum = (uint32_t)arguments[0].as_int;
    const Value *range = arguments + 1 + kind_slots(source);
    int32_t start = range[0].as_int, end = range[1].as_int + (takes_end ? 0 : start);
    for (int32_t size; start < end; start += size, safepoint_poll(thread)) {
        size = MINIMUM(end - start, PIECE_SIZE);
        sum = kernel(sum,
                     source == KIND_LONG ? (const uint8_t *)arguments[1].bits + start : bytes_at(arguments[1], start),
                     (size_t)size);
    }
    return value_int((int32_t)sum);
}

#define CHECKSUM_BUILTINS(name, takes_end)                                                          \
    BUILTIN(name##_of_array, checksum(thread, kernel_##name, arguments, KIND_REFERENCE, takes_end)) \
    BUILTIN(name##_of_mapping, checksum(thread, kernel_##name, arguments, KIND_LONG, takes_end))    \
    BUILTIN(name##_of_address, surviving_faults(thread, arguments, name##_of_mapping))
CHECKSUM_BUILTINS(crc32, false)
CHECKSUM_BUILTINS(crc32c, true)
CHECKSUM_BUILTINS(adler32, false)

static Value checksum_of_byte(Checksum *kernel, const Value *arguments) {
    uint8_t byte = (uint8_t)arguments[1].as_int;
    return value_int((int32_t)kernel((uint32_t)arguments[0].as_int, &byte, 1));
}
BUILTIN(crc32_of_byte, checksum_of_byte(kernel_crc32, arguments))
BUILTIN(adler32_of_byte, checksum_of_byte(kernel_adler32, arguments))

// Both take the source, its start and end, the target, its start, and whether the alphabet is that for URLs.
static Value base64_encode(Thread *thread, Value *arguments) {
    int32_t start = arguments[2].as_int, groups = (arguments[3].as_int - start) / 3;
    for (int32_t done = 0; done < groups; done += PIECE_SIZE, safepoint_poll(thread))
        kernel_base64_encode(bytes_at(arguments[1], start + 3 * done), (size_t)MINIMUM(groups - done, PIECE_SIZE),
                             bytes_at(arguments[4], arguments[5].as_int + 4 * done), arguments[6].as_int);
    return value_void();
}

static Value base64_decode(UNUSED Thread *thread, Value *arguments) {
    int32_t start = arguments[2].as_int, room = array_length(arguments[4].as_object) - arguments[5].as_int;
    int32_t groups = MINIMUM(MINIMUM(arguments[3].as_int - start, PIECE_SIZE) / 4, room / 3);
    return value_int(3 * (int32_t)kernel_base64_decode(bytes_at(arguments[1], start), (size_t)MAXIMUM(groups, 0),
                                                       bytes_at(arguments[4], arguments[5].as_int),
                                                       arguments[6].as_int));
}

// Digests.

static Object *static_array(const Class *class, uint32_t offset) {
    return reference_load(handle_get(class->mirror), offset);
}

// Each takes an object of the class `holder`, and some whole blocks.
typedef void Compressor(const Class *holder, const Object *digest, const uint8_t *bytes, size_t size);
#define STATE(descriptor, kind) array_data(reference_load(digest, OFFSET(holder, "state", descriptor)), kind)
#define CONSTANTS(name, descriptor, kind) array_data(static_array(holder, OFFSET(holder, name, descriptor)), kind)

static int32_t block_size_of(const Object *digest) {
    return FIELD(int32_t, digest, OFFSET(object_class(digest), "blockSize", "I"));
}

static void compress_md5(const Class *holder, const Object *digest, const uint8_t *bytes, size_t size) {
    kernel_md5(STATE("[I", KIND_INT), bytes, size);
}

static void compress_sha1(const Class *holder, const Object *digest, const uint8_t *bytes, size_t size) {
    kernel_sha1(STATE("[I", KIND_INT), bytes, size);
}

static void compress_sha256(const Class *holder, const Object *digest, const uint8_t *bytes, size_t size) {
    kernel_sha256(STATE("[I", KIND_INT), bytes, size, CONSTANTS("ROUND_CONSTS", "[I", KIND_INT));
}

static void compress_sha512(const Class *holder, const Object *digest, const uint8_t *bytes, size_t size) {
    kernel_sha512(STATE("[J", KIND_LONG), bytes, size, CONSTANTS("ROUND_CONSTS", "[J", KIND_LONG));
}

static void compress_sha3(const Class *holder, const Object *digest, const uint8_t *bytes, size_t size) {
    kernel_sha3(STATE("[J", KIND_LONG), bytes, size, (size_t)block_size_of(digest),
                CONSTANTS("RC_CONSTANTS", "[J", KIND_LONG));
}

#define BLOCK_BUILTIN(name)                                                                                     \
    static Value name##_block(UNUSED Thread *thread, Value *arguments) {                                        \
        const Object *digest = arguments[0].as_object;                                                          \
        compress_##name(builtin_method(arguments)->holder, digest, bytes_at(arguments[1], arguments[2].as_int), \
                        (size_t)block_size_of(digest));                                                         \
        return value_void();                                                                                    \
    }
BLOCK_BUILTIN(md5)
BLOCK_BUILTIN(sha1)
BLOCK_BUILTIN(sha256)
BLOCK_BUILTIN(sha512)
BLOCK_BUILTIN(sha3)

// Finds which class above the digest's has a kernel, if any has.
static Compressor *find_compressor(const Class **holder) {
    for (const Class *class = *holder; class; class = class->super) {
        *holder = class;
        if (class->name == SYMBOL("sun/security/provider/SHA2")) return cpu_features.sha ? compress_sha256 : NULL;
        if (class->name == SYMBOL("sun/security/provider/SHA")) return cpu_features.sha ? compress_sha1 : NULL;
        if (class->name == SYMBOL("sun/security/provider/MD5")) return compress_md5;
        if (class->name == SYMBOL("sun/security/provider/SHA5")) return compress_sha512;
        if (class->name == SYMBOL("sun/security/provider/SHA3")) return compress_sha3;
    }
    return NULL;
}

// It takes the bytes, their start, and the last place where a block may start. It gives the end.
static Value digest_blocks(Thread *thread, Value *arguments) {
    const Class *class = object_class(arguments[0].as_object), *holder = class;
    Compressor *compress = find_compressor(&holder);
    Method *method = compress ? NULL : class_lookup_method(class, SYMBOL("implCompress"), SYMBOL("([BI)V"));
    int32_t start = arguments[2].as_int, block_size = block_size_of(arguments[0].as_object);
    for (int32_t size; start <= arguments[3].as_int && !has_exception(thread); start += size, safepoint_poll(thread)) {
        size = block_size +
               (compress ? MINIMUM(arguments[3].as_int - start, PIECE_SIZE / 2) / block_size * block_size : 0);
        if (compress)
            compress(holder, arguments[0].as_object, bytes_at(arguments[1], start), (size_t)size);
        else
            JAVA_CALL(thread, method, arguments[0], arguments[1], value_int(start));
    }
    return value_int(start);
}

// The samplers of the lattice schemes call this one themselves.
static Value keccak(Thread *thread, Value *arguments) {
    const Class *holder = builtin_method(arguments)->holder;
    if (!builtin_check_not_null(thread, arguments[0].as_object)) return value_void();
    if (array_length(arguments[0].as_object) < KECCAK_LANES)
        throw_new(thread, ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, NULL);
    else
        kernel_keccak(array_data(arguments[0].as_object, KIND_LONG), CONSTANTS("RC_CONSTANTS", "[J", KIND_LONG));
    return value_void();
}

// Ciphers.

static Value chacha20_stream(UNUSED Thread *thread, Value *arguments) {
    return value_int((int32_t)kernel_chacha20(ints_of(arguments[0].as_object), bytes_at(arguments[1], 0)));
}

// It takes the data, their start and length, the state and the key.
static Value poly1305_blocks(Thread *thread, Value *arguments) {
    for (int32_t done = 0, size; done < arguments[3].as_int; done += size, safepoint_poll(thread)) {
        size = MINIMUM(arguments[3].as_int - done, PIECE_SIZE);
        kernel_poly1305(array_data(arguments[4].as_object, KIND_LONG), array_data(arguments[5].as_object, KIND_LONG),
                        bytes_at(arguments[1], arguments[2].as_int + done), (size_t)size / POLY1305_BLOCK_SIZE);
    }
    return value_void();
}

static AesKey aes_key_of(const Object *cipher) {
    const Object *words = reference_load(cipher, OFFSET(object_class(cipher), "K", "[I"));
    return (AesKey){ints_of(words), (unsigned)array_length(words) / 4 - 1};
}

static Value aes_encrypt(UNUSED Thread *thread, Value *arguments) {
    kernel_aes_encrypt(aes_key_of(arguments[0].as_object), bytes_at(arguments[1], arguments[2].as_int),
                       bytes_at(arguments[3], arguments[4].as_int));
    return value_void();
}

static Value aes_decrypt(UNUSED Thread *thread, Value *arguments) {
    kernel_aes_decrypt(aes_key_of(arguments[0].as_object), bytes_at(arguments[1], arguments[2].as_int),
                       bytes_at(arguments[3], arguments[4].as_int));
    return value_void();
}

#define EMBEDDED_CIPHER OWN_REFERENCE("embeddedCipher", "Lcom/sun/crypto/provider/SymmetricCipher;")
#define COUNTER value_object(OWN_REFERENCE("counter", "[B"))
#define KEY_STREAM value_object(OWN_REFERENCE("encryptedCounter", "[B"))

static bool is_aes(const Object *cipher) {
    return object_class(cipher)->name == SYMBOL("com/sun/crypto/provider/AESCrypt");
}

// For any cipher, through its own method.
static void crypt_block(Thread *thread, Object *cipher, bool decrypts, Value input, int32_t start, Value output,
                        int32_t output_start) {
    const Symbol *name = decrypts ? SYMBOL("decryptBlock") : SYMBOL("encryptBlock");
    Method *method = class_lookup_method(object_class(cipher), name, SYMBOL("([BI[BI)V"));
    JAVA_CALL(thread, method, value_object(cipher), input, value_int(start), output, value_int(output_start));
}

#define CHAIN value_object(OWN_REFERENCE("r", "[B"))
#define SCRATCH value_object(OWN_REFERENCE("k", "[B"))

static void chain_block(Thread *thread, Value *arguments, bool decrypts, int32_t start, int32_t output_start) {
    int32_t size = array_length(CHAIN.as_object);
    if (decrypts) crypt_block(thread, EMBEDDED_CIPHER, true, arguments[1], start, SCRATCH, 0);
    uint8_t *chain = bytes_at(CHAIN, 0), *scratch = bytes_at(SCRATCH, 0),
            *output = bytes_at(arguments[4], output_start);
    const uint8_t *input = bytes_at(arguments[1], start);
    for (int32_t i = 0; i < size && !has_exception(thread); i++) {
        uint8_t byte = input[i];
        *(decrypts ? output + i : scratch + i) = chain[i] ^ (decrypts ? scratch[i] : byte);
        chain[i] = byte;
    }
    if (decrypts) return;
    crypt_block(thread, EMBEDDED_CIPHER, false, SCRATCH, 0, arguments[4], output_start);
    memcpy(bytes_at(CHAIN, 0), bytes_at(arguments[4], output_start), (size_t)size);
}

// ECB and CBC. It takes the input, its start, the length, the output and its start.
static Value crypt_blocks(Thread *thread, Value *arguments, bool decrypts, bool is_chained) {
    int32_t length = arguments[3].as_int,
            block_size = FIELD(int32_t, arguments[0].as_object, OWN_OFFSET("blockSize", "I"));
    for (int32_t done = 0, size; length - done >= block_size && !has_exception(thread);
         done += size, safepoint_poll(thread)) {
        int32_t start = arguments[2].as_int + done, output_start = arguments[5].as_int + done;
        Object *cipher = EMBEDDED_CIPHER;
        size = is_aes(cipher) ? MINIMUM(length - done, PIECE_SIZE) : block_size;
        if (is_aes(cipher))
            (decrypts ? kernel_aes_decrypt_blocks : kernel_aes_encrypt_blocks)(
                aes_key_of(cipher), is_chained ? bytes_at(CHAIN, 0) : NULL, bytes_at(arguments[1], start),
                bytes_at(arguments[4], output_start), (size_t)size / AES_BLOCK_SIZE);
        else if (is_chained)
            chain_block(thread, arguments, decrypts, start, output_start);
        else
            crypt_block(thread, cipher, decrypts, arguments[1], start, arguments[4], output_start);
    }
    return value_int(length);
}
BUILTIN(code_book_encrypt, crypt_blocks(thread, arguments, false, false))
BUILTIN(code_book_decrypt, crypt_blocks(thread, arguments, true, false))
BUILTIN(chained_encrypt, crypt_blocks(thread, arguments, false, true))
BUILTIN(chained_decrypt, crypt_blocks(thread, arguments, true, true))

static void refill_key_stream(Thread *thread, Value *arguments) {
    crypt_block(thread, EMBEDDED_CIPHER, false, COUNTER, 0, KEY_STREAM, 0);
    Value counter = COUNTER;
    for (int32_t index = array_length(counter.as_object); index-- && ++*bytes_at(counter, index) == 0;) continue;
}

// It takes the input, its start, the length, the output and its start.
static Value counter_mode_crypt(Thread *thread, Value *arguments) {
    int32_t length = arguments[3].as_int, block_size = array_length(COUNTER.as_object);
    for (int32_t done = 0; done < length && !has_exception(thread); safepoint_poll(thread)) {
        int32_t *used = &FIELD(int32_t, arguments[0].as_object, OWN_OFFSET("used", "I"));
        const uint8_t *input = bytes_at(arguments[1], arguments[2].as_int + done);
        uint8_t *output = bytes_at(arguments[4], arguments[5].as_int + done);
        if (*used < block_size) {
            const uint8_t *stream = bytes_at(KEY_STREAM, 0);
            for (; *used < block_size && done < length; done++) *output++ = *input++ ^ stream[(*used)++];
        } else if (is_aes(EMBEDDED_CIPHER) && length - done >= AES_BLOCK_SIZE) {
            int32_t blocks = MINIMUM(length - done, PIECE_SIZE) / AES_BLOCK_SIZE;
            kernel_aes_counter(aes_key_of(EMBEDDED_CIPHER), bytes_at(COUNTER, 0), input, output, (size_t)blocks);
            done += blocks * AES_BLOCK_SIZE;
        } else {
            *used = 0;
            refill_key_stream(thread, arguments);
        }
    }
    return value_int(length);
}

// It takes the data, their start, the number of blocks, the state and the key.
static Value ghash_process(Thread *thread, Value *arguments) {
    for (int32_t done = 0, blocks; done < arguments[2].as_int; done += blocks, safepoint_poll(thread)) {
        blocks = MINIMUM(arguments[2].as_int - done, PIECE_SIZE / AES_BLOCK_SIZE);
        kernel_ghash(array_data(arguments[3].as_object, KIND_LONG), array_data(arguments[4].as_object, KIND_LONG),
                     bytes_at(arguments[0], arguments[1].as_int + done * AES_BLOCK_SIZE), (size_t)blocks);
    }
    return value_void();
}

// BigInteger, whose magnitudes are ints with the highest first.

enum { STACK_LIMBS = 1024 };

static size_t limbs_for(int32_t int_count) { return ((size_t)int_count + 1) / 2; }

static uint64_t *read_limbs(uint64_t *limbs, Value array, int32_t count) {
    const uint32_t *ints = ints_of(array.as_object);
    uint64_t *next = limbs;
    for (; count >= 2; count -= 2) *next++ = (uint64_t)ints[count - 2] << 32 | ints[count - 1];
    if (count) *next = ints[0];
    return limbs;
}

static Value write_limbs(Value array, int32_t count, const uint64_t *limbs) {
    uint32_t *ints = ints_of(array.as_object);
    for (; count >= 2; count -= 2, limbs++) {
        ints[count - 2] = (uint32_t)(*limbs >> 32);
        ints[count - 1] = (uint32_t)*limbs;
    }
    if (count) ints[0] = (uint32_t)*limbs;
    return array;
}

static void multiply_limbs(uint64_t *product, const uint64_t *a, size_t a_count, const uint64_t *b, size_t b_count) {
    if (a == b)
        kernel_square(product, a, a_count);
    else
        kernel_multiply(product, a, a_count, b, b_count);
}

static Value multiply(Thread *thread, Value a, int32_t a_count, Value b, int32_t b_count, const Value *result) {
    size_t size = limbs_for(a_count) + limbs_for(b_count);
    uint64_t nearby[STACK_LIMBS];
    uint64_t *product =
        2 * size <= STACK_LIMBS ? nearby : memory_try_allocate(MEMORY_RUNTIME, 2 * size * sizeof *product);
    if (!product) {
        throw_out_of_memory(thread, "No native memory for a product");
        return value_void();
    }
    uint64_t *first = read_limbs(product + size, a, a_count);
    uint64_t *second =
        a.bits == b.bits && a_count == b_count ? first : read_limbs(first + limbs_for(a_count), b, b_count);
    if (product == nearby) {
        multiply_limbs(product, first, limbs_for(a_count), second, limbs_for(b_count));
    } else {
        SAFE_REGION(thread);
        multiply_limbs(product, first, limbs_for(a_count), second, limbs_for(b_count));
    }
    write_limbs(*result, a_count + b_count, product);
    if (product != nearby) memory_free(MEMORY_RUNTIME, product);
    return *result;
}

// `rest` is the modulus, its even length, the inverse and the result.
static Value montgomery(Value a, Value b, const Value *rest) {
    int32_t count = rest[1].as_int;
    size_t size = limbs_for(count);
    uint64_t first[MOST_MONTGOMERY_LIMBS], second[MOST_MONTGOMERY_LIMBS], modulus[MOST_MONTGOMERY_LIMBS],
        result[MOST_MONTGOMERY_LIMBS];
    CHECK(size <= MOST_MONTGOMERY_LIMBS);
    kernel_montgomery(result, read_limbs(first, a, count), a.bits == b.bits ? first : read_limbs(second, b, count),
                      read_limbs(modulus, rest[0], count), size, rest[2].bits);
    return write_limbs(rest[4], count, result);
}

BUILTIN(big_multiply,
        multiply(thread, arguments[0], arguments[1].as_int, arguments[2], arguments[3].as_int, &arguments[4]))
BUILTIN(big_square,
        multiply(thread, arguments[0], arguments[1].as_int, arguments[0], arguments[1].as_int, &arguments[2]))
BUILTIN(big_montgomery_multiply, montgomery(arguments[0], arguments[1], arguments + 2))
BUILTIN(big_montgomery_square, montgomery(arguments[0], arguments[0], arguments + 1))

// The lattice schemes. The callers only assert the lengths of their polynomials, which are the first arguments.

static bool are_polynomials(Thread *thread, const Value *arguments, unsigned count) {
    for (unsigned index = 0; index < count && !has_exception(thread); index++)
        if (builtin_check_not_null(thread, arguments[index].as_object) &&
            array_length(arguments[index].as_object) < POLYNOMIAL_SIZE)
            throw_new(thread, ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, NULL);
    return !has_exception(thread);
}

#define POLYNOMIAL(index, kind) array_data(arguments[index].as_object, kind)
#define LATTICE_BUILTIN(name, count, ...)                                          \
    static Value name(Thread *thread, Value *arguments) {                          \
        if (are_polynomials(thread, arguments, count)) kernel_##name(__VA_ARGS__); \
        return value_int(1);                                                       \
    }
LATTICE_BUILTIN(kem_transform, 1, POLYNOMIAL(0, KIND_SHORT))
LATTICE_BUILTIN(kem_invert, 1, POLYNOMIAL(0, KIND_SHORT))
LATTICE_BUILTIN(dsa_transform, 1, POLYNOMIAL(0, KIND_INT))
LATTICE_BUILTIN(dsa_invert, 1, POLYNOMIAL(0, KIND_INT))
LATTICE_BUILTIN(dsa_multiply, 3, POLYNOMIAL(0, KIND_INT), POLYNOMIAL(1, KIND_INT), POLYNOMIAL(2, KIND_INT))
LATTICE_BUILTIN(dsa_scale, 1, POLYNOMIAL(0, KIND_INT), arguments[1].as_int)

static const BuiltinRow kem_rows[] = {
    {"implKyberNtt", "([S[S)I", kem_transform},
    {"implKyberInverseNtt", "([S[S)I", kem_invert},
};
static const BuiltinRow dsa_rows[] = {
    {"implDilithiumAlmostNtt", "([I[I)I", dsa_transform},
    {"implDilithiumAlmostInverseNtt", "([I[I)I", dsa_invert},
    {"implDilithiumNttMult", "([I[I[I)I", dsa_multiply},
    {"implDilithiumMontMulByConstant", "([II)I", dsa_scale},
};
static const BuiltinRow crc32_rows[] = {
    {"update", "(II)I", crc32_of_byte},
    {"updateBytes0", "(I[BII)I", crc32_of_array},
    {"updateByteBuffer0", "(IJII)I", crc32_of_address},
};
static const BuiltinRow crc32c_rows[] = {
    {"updateBytes", "(I[BII)I", crc32c_of_array},
    {"updateDirectByteBuffer", "(IJII)I", crc32c_of_address},
};
static const BuiltinRow adler32_rows[] = {
    {"update", "(II)I", adler32_of_byte},
    {"updateBytes", "(I[BII)I", adler32_of_array},
    {"updateByteBuffer", "(IJII)I", adler32_of_address},
};
static const BuiltinRow encoder_rows[] = {{"encodeBlock", "([BII[BIZ)V", base64_encode}};
static const BuiltinRow decoder_rows[] = {{"decodeBlock", "([BII[BIZZ)I", base64_decode}};
BUILTIN(from_half, value_float(kernel_from_half((int16_t)arguments[0].as_int)))
BUILTIN(to_half, value_int(kernel_to_half(arguments[0].as_float)))

static const BuiltinRow half_rows[] = {{"float16ToFloat", "(S)F", from_half}, {"floatToFloat16", "(F)S", to_half}};
static const BuiltinRow digest_rows[] = {{"implCompressMultiBlock0", "([BII)I", digest_blocks}};
static const BuiltinRow md5_rows[] = {{"implCompress0", "([BI)V", md5_block}};
static const BuiltinRow sha1_rows[] = {{"implCompress0", "([BI)V", sha1_block}};
static const BuiltinRow sha256_rows[] = {{"implCompress0", "([BI)V", sha256_block}};
static const BuiltinRow sha512_rows[] = {{"implCompress0", "([BI)V", sha512_block}};
static const BuiltinRow sha3_rows[] = {{"implCompress0", "([BI)V", sha3_block}, {"keccak", "([J)V", keccak}};
static const BuiltinRow chacha20_rows[] = {{"implChaCha20Block", "([I[B)I", chacha20_stream}};
static const BuiltinRow poly1305_rows[] = {{"processMultipleBlocks", "([BII[J[J)V", poly1305_blocks}};
static const BuiltinRow code_book_rows[] = {
    {"implECBEncrypt", "([BII[BI)I", code_book_encrypt},
    {"implECBDecrypt", "([BII[BI)I", code_book_decrypt},
};
static const BuiltinRow chained_rows[] = {
    {"implEncrypt", "([BII[BI)I", chained_encrypt},
    {"implDecrypt", "([BII[BI)I", chained_decrypt},
};
static const BuiltinRow aes_rows[] = {
    {"implEncryptBlock", "([BI[BI)V", aes_encrypt},
    {"implDecryptBlock", "([BI[BI)V", aes_decrypt},
};
static const BuiltinRow counter_mode_rows[] = {{"implCrypt", "([BII[BI)I", counter_mode_crypt}};
static const BuiltinRow ghash_rows[] = {{"processBlocks", "([BII[J[J)V", ghash_process}};
static const BuiltinRow big_integer_rows[] = {
    {"implMultiplyToLen", "([II[II[I)[I", big_multiply},
    {"implSquareToLen", "([II[II)[I", big_square},
    {"implMontgomeryMultiply", "([I[I[IIJ[I)[I", big_montgomery_multiply},
    {"implMontgomerySquare", "([I[IIJ[I)[I", big_montgomery_square},
};

void kernel_add_builtins(void) {
    static const BuiltinTable always[] = {
        BUILTIN_TABLE("java/util/zip/CRC32C", crc32c_rows),
        BUILTIN_TABLE("java/util/Base64$Encoder", encoder_rows),
        BUILTIN_TABLE("java/util/Base64$Decoder", decoder_rows),
        BUILTIN_TABLE("java/math/BigInteger", big_integer_rows),
        BUILTIN_TABLE("sun/security/provider/DigestBase", digest_rows),
        BUILTIN_TABLE("sun/security/provider/MD5", md5_rows),
        BUILTIN_TABLE("sun/security/provider/SHA5", sha512_rows),
        BUILTIN_TABLE("sun/security/provider/SHA3", sha3_rows),
        BUILTIN_TABLE("com/sun/crypto/provider/ChaCha20Cipher", chacha20_rows),
        BUILTIN_TABLE("com/sun/crypto/provider/Poly1305", poly1305_rows),
    };
    static const BuiltinTable with_sha[] = {
        BUILTIN_TABLE("sun/security/provider/SHA", sha1_rows),
        BUILTIN_TABLE("sun/security/provider/SHA2", sha256_rows),
    };
    static const BuiltinTable with_aes[] = {
        BUILTIN_TABLE("java/util/zip/CRC32", crc32_rows),
        BUILTIN_TABLE("com/sun/crypto/provider/AESCrypt", aes_rows),
        BUILTIN_TABLE("com/sun/crypto/provider/CounterMode", counter_mode_rows),
        BUILTIN_TABLE("com/sun/crypto/provider/GHASH", ghash_rows),
        BUILTIN_TABLE("com/sun/crypto/provider/ElectronicCodeBook", code_book_rows),
        BUILTIN_TABLE("com/sun/crypto/provider/CipherBlockChaining", chained_rows),
    };
    static const BuiltinTable with_avx2[] = {
        BUILTIN_TABLE("java/util/zip/Adler32", adler32_rows),
        BUILTIN_TABLE("com/sun/crypto/provider/ML_KEM", kem_rows),
        BUILTIN_TABLE("sun/security/provider/ML_DSA", dsa_rows),
    };
    static const BuiltinTable with_f16c = BUILTIN_TABLE("java/lang/Float", half_rows);
    natives_add_builtins(always, COUNT_OF(always));
    if (cpu_features.avx2) natives_add_builtins(with_avx2, COUNT_OF(with_avx2));
    if (cpu_features.f16c) natives_add_builtins(&with_f16c, 1);
    if (cpu_features.sha) natives_add_builtins(with_sha, COUNT_OF(with_sha));
    if (cpu_features.aes) natives_add_builtins(with_aes, COUNT_OF(with_aes));
}
