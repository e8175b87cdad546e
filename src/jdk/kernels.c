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

enum { PIECE_SIZE = 1 << 20 };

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

typedef uint32_t Checksum(uint32_t crc, const uint8_t *bytes, size_t size);

static uint32_t checksum_of_array(Thread *thread, Checksum *checksum, uint32_t crc, const Value *array, int32_t start,
                                  int32_t end) {
    for (int32_t size; start < end; start += size, safepoint_poll(thread)) {
        size = MINIMUM(end - start, PIECE_SIZE);
        crc = checksum(crc, bytes_at(*array, start), (size_t)size);
    }
    return crc;
}

static Value crc32_of_byte(UNUSED Thread *thread, Value *arguments) {
    uint8_t byte = (uint8_t)arguments[1].as_int;
    return value_int((int32_t)~kernel_crc32(~(uint32_t)arguments[0].as_int, &byte, 1));
}

static Value crc32_of_array(Thread *thread, Value *arguments) {
    int32_t start = arguments[2].as_int, end = start + arguments[3].as_int;
    return value_int(
        (int32_t)~checksum_of_array(thread, kernel_crc32, ~(uint32_t)arguments[0].as_int, &arguments[1], start, end));
}

static Value crc32c_of_array(Thread *thread, Value *arguments) {
    return value_int((int32_t)checksum_of_array(thread, kernel_crc32c, (uint32_t)arguments[0].as_int, &arguments[1],
                                                arguments[2].as_int, arguments[3].as_int));
}

// Both take the source, its start and end, the target, its start, and whether the alphabet is that for URLs.
static Value base64_encode(UNUSED Thread *thread, Value *arguments) {
    int32_t start = arguments[2].as_int;
    kernel_base64_encode(bytes_at(arguments[1], start), (size_t)MAXIMUM(arguments[3].as_int - start, 0) / 3,
                         bytes_at(arguments[4], arguments[5].as_int), arguments[6].as_int);
    return value_void();
}

static Value base64_decode(UNUSED Thread *thread, Value *arguments) {
    int32_t start = arguments[2].as_int, room = array_length(arguments[4].as_object) - arguments[5].as_int;
    int32_t groups = MINIMUM(MINIMUM(arguments[3].as_int - start, PIECE_SIZE) / 4, room / 3);
    return value_int(3 * (int32_t)kernel_base64_decode(bytes_at(arguments[1], start), (size_t)MAXIMUM(groups, 0),
                                                       bytes_at(arguments[4], arguments[5].as_int),
                                                       arguments[6].as_int));
}

// Digests and ciphers.

static Value sha1_compress(UNUSED Thread *thread, Value *arguments) {
    kernel_sha1(ints_of(OWN_REFERENCE("state", "[I")), bytes_at(arguments[1], arguments[2].as_int));
    return value_void();
}

static Value sha256_compress(UNUSED Thread *thread, Value *arguments) {
    const Object *statics = handle_get(builtin_method(arguments)->holder->mirror);
    kernel_sha256(ints_of(OWN_REFERENCE("state", "[I")), bytes_at(arguments[1], arguments[2].as_int),
                  ints_of(reference_load(statics, OWN_OFFSET("ROUND_CONSTS", "[I"))));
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

// For any cipher, through its own method.
static void refill_key_stream(Thread *thread, Value *arguments) {
    Object *cipher = EMBEDDED_CIPHER;
    Method *encrypt = class_lookup_method(object_class(cipher), SYMBOL("encryptBlock"), SYMBOL("([BI[BI)V"));
    JAVA_CALL(thread, encrypt, value_object(cipher), COUNTER, value_int(0), KEY_STREAM, value_int(0));
    Value counter = COUNTER;
    for (int32_t index = array_length(counter.as_object); index-- && ++*bytes_at(counter, index) == 0;) continue;
}

// It takes the input, its start, the length, the output and its start.
static Value counter_mode_crypt(Thread *thread, Value *arguments) {
    int32_t length = arguments[3].as_int, block_size = array_length(COUNTER.as_object);
    bool is_aes = object_class(EMBEDDED_CIPHER)->name == SYMBOL("com/sun/crypto/provider/AESCrypt");
    for (int32_t done = 0; done < length && !has_exception(thread); safepoint_poll(thread)) {
        int32_t *used = &FIELD(int32_t, arguments[0].as_object, OWN_OFFSET("used", "I"));
        const uint8_t *input = bytes_at(arguments[1], arguments[2].as_int + done);
        uint8_t *output = bytes_at(arguments[4], arguments[5].as_int + done);
        if (*used < block_size) {
            const uint8_t *stream = bytes_at(KEY_STREAM, 0);
            for (; *used < block_size && done < length; done++) *output++ = *input++ ^ stream[(*used)++];
        } else if (is_aes && length - done >= AES_BLOCK_SIZE) {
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

enum { STACK_LIMBS = 1024 }; // four numbers of the greatest length that comes to a Montgomery method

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

static void multiply_limbs(uint64_t *product, uint64_t *scratch, Value a, int32_t a_count, Value b, int32_t b_count) {
    read_limbs(scratch, a, a_count);
    if (a.bits == b.bits && a_count == b_count)
        kernel_square(product, scratch, limbs_for(a_count));
    else
        kernel_multiply(product, scratch, limbs_for(a_count), read_limbs(scratch + limbs_for(a_count), b, b_count),
                        limbs_for(b_count));
}

static Value multiply(Thread *thread, Value a, int32_t a_count, Value b, int32_t b_count, Value result) {
    size_t size = limbs_for(a_count) + limbs_for(b_count);
    uint64_t nearby[STACK_LIMBS];
    uint64_t *product =
        2 * size <= STACK_LIMBS ? nearby : memory_try_allocate(MEMORY_RUNTIME, 2 * size * sizeof *product);
    if (!product) {
        throw_out_of_memory(thread, "No native memory for a product");
        return value_void();
    }
    multiply_limbs(product, product + size, a, a_count, b, b_count);
    write_limbs(result, a_count + b_count, product);
    if (product != nearby) memory_free(MEMORY_RUNTIME, product);
    return result;
}

// `rest` is the modulus, its even length, the inverse and the result.
static Value montgomery(Value a, Value b, const Value *rest) {
    int32_t count = rest[1].as_int;
    size_t size = limbs_for(count);
    uint64_t product[STACK_LIMBS], *scratch = product + 2 * size;
    CHECK(4 * size <= STACK_LIMBS);
    multiply_limbs(product, scratch, a, count, b, count);
    kernel_montgomery_reduce(scratch, product, read_limbs(scratch + size, rest[0], count), size, rest[2].bits);
    return write_limbs(rest[4], count, scratch);
}

BUILTIN(big_multiply,
        multiply(thread, arguments[0], arguments[1].as_int, arguments[2], arguments[3].as_int, arguments[4]))
BUILTIN(big_square,
        multiply(thread, arguments[0], arguments[1].as_int, arguments[0], arguments[1].as_int, arguments[2]))
BUILTIN(big_montgomery_multiply, montgomery(arguments[0], arguments[1], arguments + 2))
BUILTIN(big_montgomery_square, montgomery(arguments[0], arguments[0], arguments + 1))

static const BuiltinRow crc32_rows[] = {{"update", "(II)I", crc32_of_byte},
                                        {"updateBytes0", "(I[BII)I", crc32_of_array}};
static const BuiltinRow crc32c_rows[] = {{"updateBytes", "(I[BII)I", crc32c_of_array}};
static const BuiltinRow encoder_rows[] = {{"encodeBlock", "([BII[BIZ)V", base64_encode}};
static const BuiltinRow decoder_rows[] = {{"decodeBlock", "([BII[BIZZ)I", base64_decode}};
static const BuiltinRow sha1_rows[] = {{"implCompress0", "([BI)V", sha1_compress}};
static const BuiltinRow sha256_rows[] = {{"implCompress0", "([BI)V", sha256_compress}};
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
    };
    natives_add_builtins(always, COUNT_OF(always));
    if (cpu_features.sha) natives_add_builtins(with_sha, COUNT_OF(with_sha));
    if (cpu_features.aes) natives_add_builtins(with_aes, COUNT_OF(with_aes));
}
