// The methods that the VM knows by name. Method.intrinsic holds a method's row.
#pragma once

#include "base/common.h"

// Y(X, NAME, as in a method's name, descriptor)
#define UNSAFE_ATOMIC_TYPES(Y, X) \
    Y(X, INT, "Int", "I")         \
    Y(X, LONG, "Long", "J")       \
    Y(X, REFERENCE, "Reference", "Ljava/lang/Object;")
#define UNSAFE_UNALIGNED_TYPES(Y, X) \
    Y(X, SHORT, "Short", "S")        \
    Y(X, CHAR, "Char", "C")          \
    Y(X, INT, "Int", "I")            \
    Y(X, LONG, "Long", "J")
#define UNSAFE_TYPES(Y, X)        \
    Y(X, BOOLEAN, "Boolean", "Z") \
    Y(X, BYTE, "Byte", "B")       \
    Y(X, SHORT, "Short", "S")     \
    Y(X, CHAR, "Char", "C")       \
    Y(X, FLOAT, "Float", "F")     \
    Y(X, DOUBLE, "Double", "D")   \
    UNSAFE_ATOMIC_TYPES(Y, X)

#define UNSAFE_ROW(X, id, name, rest) X(UNSAFE_##id, "jdk/internal/misc/Unsafe", name, "(Ljava/lang/Object;J" rest)
#define UNSAFE_ACCESS_ROWS(X, T, name, d)                          \
    UNSAFE_ROW(X, GET_##T, "get" name, ")" d)                      \
    UNSAFE_ROW(X, PUT_##T, "put" name, d ")V")                     \
    UNSAFE_ROW(X, GET_VOLATILE_##T, "get" name "Volatile", ")" d)  \
    UNSAFE_ROW(X, PUT_VOLATILE_##T, "put" name "Volatile", d ")V") \
    UNSAFE_ROW(X, PUT_RELEASE_##T, "put" name "Release", d ")V")   \
    UNSAFE_ROW(X, PUT_OPAQUE_##T, "put" name "Opaque", d ")V")
#define UNSAFE_UNALIGNED_ROWS(X, T, name, d)                        \
    UNSAFE_ROW(X, GET_UNALIGNED_##T, "get" name "Unaligned", ")" d) \
    UNSAFE_ROW(X, PUT_UNALIGNED_##T, "put" name "Unaligned", d ")V")
#define UNSAFE_ATOMIC_ROWS(X, T, name, d)                                         \
    UNSAFE_ROW(X, COMPARE_AND_SET_##T, "compareAndSet" name, d d ")Z")            \
    UNSAFE_ROW(X, COMPARE_AND_EXCHANGE_##T, "compareAndExchange" name, d d ")" d) \
    UNSAFE_ROW(X, GET_AND_SET_##T, "getAndSet" name, d ")" d)

#define VECTOR_ROW(X, id, name) X(VECTOR_##id, "jdk/internal/vm/vector/VectorSupport", name, NULL)

// X(NAME, class, method name, descriptor). A null descriptor matches any.
// clang-format off
#define INTRINSICS(X) \
    X(INVOKE_BASIC, "java/lang/invoke/MethodHandle", "invokeBasic", NULL) \
    X(LINK_TO_STATIC, "java/lang/invoke/MethodHandle", "linkToStatic", NULL) \
    X(LINK_TO_SPECIAL, "java/lang/invoke/MethodHandle", "linkToSpecial", NULL) \
    X(LINK_TO_VIRTUAL, "java/lang/invoke/MethodHandle", "linkToVirtual", NULL) \
    X(LINK_TO_INTERFACE, "java/lang/invoke/MethodHandle", "linkToInterface", NULL) \
    X(LINK_TO_NATIVE, "java/lang/invoke/MethodHandle", "linkToNative", NULL) \
    X(IS_COMPILE_CONSTANT, "java/lang/invoke/MethodHandleImpl", "isCompileConstant", "(Ljava/lang/Object;)Z") \
    X(PROFILE_BOOLEAN, "java/lang/invoke/MethodHandleImpl", "profileBoolean", "(Z[I)Z") \
    X(OBJECT_INIT, "java/lang/Object", "<init>", "()V") \
    X(OBJECT_GET_CLASS, "java/lang/Object", "getClass", "()Ljava/lang/Class;") \
    X(OBJECT_HASH_CODE, "java/lang/Object", "hashCode", "()I") \
    X(OBJECT_CLONE, "java/lang/Object", "clone", "()Ljava/lang/Object;") \
    X(SYSTEM_IDENTITY_HASH_CODE, "java/lang/System", "identityHashCode", "(Ljava/lang/Object;)I") \
    X(SYSTEM_NANO_TIME, "java/lang/System", "nanoTime", "()J") \
    X(SYSTEM_CURRENT_TIME_MILLIS, "java/lang/System", "currentTimeMillis", "()J") \
    X(SYSTEM_ARRAYCOPY, "java/lang/System", "arraycopy", "(Ljava/lang/Object;ILjava/lang/Object;II)V") \
    X(ARRAYS_COPY_OF, "java/util/Arrays", "copyOf", "([Ljava/lang/Object;I)[Ljava/lang/Object;") \
    X(ARRAYS_COPY_OF_RANGE, "java/util/Arrays", "copyOfRange", "([Ljava/lang/Object;II)[Ljava/lang/Object;") \
    X(ARRAYS_FILL, "java/util/Arrays", "fill", "([Ljava/lang/Object;Ljava/lang/Object;)V") \
    X(ARRAYS_FILL_RANGE, "java/util/Arrays", "fill", "([Ljava/lang/Object;IILjava/lang/Object;)V") \
    X(THREAD_CURRENT_THREAD, "java/lang/Thread", "currentThread", "()Ljava/lang/Thread;") \
    X(THREAD_CURRENT_CARRIER_THREAD, "java/lang/Thread", "currentCarrierThread", "()Ljava/lang/Thread;") \
    X(THREAD_SET_CURRENT_THREAD, "java/lang/Thread", "setCurrentThread", "(Ljava/lang/Thread;)V") \
    X(THREAD_SCOPED_VALUE_CACHE, "java/lang/Thread", "scopedValueCache", "()[Ljava/lang/Object;") \
    X(VIRTUAL_THREAD_NOTIFY_MOUNT, "java/lang/VirtualThread", "notifyJvmtiMount", "(Z)V") \
    X(VIRTUAL_THREAD_NOTIFY_UNMOUNT, "java/lang/VirtualThread", "notifyJvmtiUnmount", "(Z)V") \
    X(VIRTUAL_THREAD_NOTIFY_SUSPEND, "java/lang/VirtualThread", "notifyJvmtiDisableSuspend", "(Z)V") \
    X(THREAD_ON_SPIN_WAIT, "java/lang/Thread", "onSpinWait", "()V") \
    X(THREAD_ENSURE_MATERIALIZED, "java/lang/Thread", "ensureMaterializedForStackWalk", "(Ljava/lang/Object;)V") \
    X(CLASS_IS_INSTANCE, "java/lang/Class", "isInstance", "(Ljava/lang/Object;)Z") \
    X(CLASS_IS_ASSIGNABLE_FROM, "java/lang/Class", "isAssignableFrom", "(Ljava/lang/Class;)Z") \
    X(CLASS_CAST, "java/lang/Class", "cast", "(Ljava/lang/Object;)Ljava/lang/Object;") \
    X(CLASS_GET_SUPERCLASS, "java/lang/Class", "getSuperclass", "()Ljava/lang/Class;") \
    X(CLASS_IS_HIDDEN, "java/lang/Class", "isHidden", "()Z") \
    X(CLASS_IS_RECORD, "java/lang/Class", "isRecord0", "()Z") \
    X(ARRAY_NEW_ARRAY, "java/lang/reflect/Array", "newArray", "(Ljava/lang/Class;I)Ljava/lang/Object;") \
    X(ARRAY_GET_LENGTH, "java/lang/reflect/Array", "getLength", "(Ljava/lang/Object;)I") \
    X(REFLECTION_GET_CALLER_CLASS, "jdk/internal/reflect/Reflection", "getCallerClass", "()Ljava/lang/Class;") \
    X(REFERENCE_REFERS_TO, "java/lang/ref/Reference", "refersTo0", "(Ljava/lang/Object;)Z") \
    X(PHANTOM_REFERENCE_REFERS_TO, "java/lang/ref/PhantomReference", "refersTo0", "(Ljava/lang/Object;)Z") \
    X(REACHABILITY_FENCE, "java/lang/ref/Reference", "reachabilityFence", "(Ljava/lang/Object;)V") \
    X(FLOAT_TO_RAW_BITS, "java/lang/Float", "floatToRawIntBits", "(F)I") \
    X(FLOAT_FROM_BITS, "java/lang/Float", "intBitsToFloat", "(I)F") \
    X(FLOAT_FROM_HALF, "java/lang/Float", "float16ToFloat", "(S)F") \
    X(FLOAT_TO_HALF, "java/lang/Float", "floatToFloat16", "(F)S") \
    X(DOUBLE_TO_RAW_BITS, "java/lang/Double", "doubleToRawLongBits", "(D)J") \
    X(DOUBLE_FROM_BITS, "java/lang/Double", "longBitsToDouble", "(J)D") \
    X(MATH_SQRT, "java/lang/Math", "sqrt", "(D)D") \
    X(STRICT_MATH_SQRT, "java/lang/StrictMath", "sqrt", "(D)D") \
    X(MATH_FLOOR, "java/lang/Math", "floor", "(D)D") \
    X(MATH_CEIL, "java/lang/Math", "ceil", "(D)D") \
    X(MATH_RINT, "java/lang/Math", "rint", "(D)D") \
    X(MATH_ROUND_FLOAT, "java/lang/Math", "round", "(F)I") \
    X(MATH_ROUND_DOUBLE, "java/lang/Math", "round", "(D)J") \
    X(MATH_SIGNUM_FLOAT, "java/lang/Math", "signum", "(F)F") \
    X(MATH_SIGNUM_DOUBLE, "java/lang/Math", "signum", "(D)D") \
    X(MATH_FMA_FLOAT, "java/lang/Math", "fma", "(FFF)F") \
    X(MATH_FMA_DOUBLE, "java/lang/Math", "fma", "(DDD)D") \
    X(MATH_ABS_INT, "java/lang/Math", "abs", "(I)I") \
    X(MATH_ABS_LONG, "java/lang/Math", "abs", "(J)J") \
    X(MATH_ABS_FLOAT, "java/lang/Math", "abs", "(F)F") \
    X(MATH_ABS_DOUBLE, "java/lang/Math", "abs", "(D)D") \
    X(MATH_MIN_INT, "java/lang/Math", "min", "(II)I") \
    X(MATH_MAX_INT, "java/lang/Math", "max", "(II)I") \
    X(MATH_MIN_LONG, "java/lang/Math", "min", "(JJ)J") \
    X(MATH_MAX_LONG, "java/lang/Math", "max", "(JJ)J") \
    X(MATH_MIN_FLOAT, "java/lang/Math", "min", "(FF)F") \
    X(MATH_MAX_FLOAT, "java/lang/Math", "max", "(FF)F") \
    X(MATH_MIN_DOUBLE, "java/lang/Math", "min", "(DD)D") \
    X(MATH_MAX_DOUBLE, "java/lang/Math", "max", "(DD)D") \
    X(MATH_SIN, "java/lang/Math", "sin", "(D)D") \
    X(MATH_COS, "java/lang/Math", "cos", "(D)D") \
    X(MATH_TAN, "java/lang/Math", "tan", "(D)D") \
    X(MATH_EXP, "java/lang/Math", "exp", "(D)D") \
    X(MATH_LOG, "java/lang/Math", "log", "(D)D") \
    X(MATH_LOG10, "java/lang/Math", "log10", "(D)D") \
    X(MATH_CBRT, "java/lang/Math", "cbrt", "(D)D") \
    X(MATH_TANH, "java/lang/Math", "tanh", "(D)D") \
    X(MATH_POW, "java/lang/Math", "pow", "(DD)D") \
    X(MATH_MULTIPLY_EXACT_LONG, "java/lang/Math", "multiplyExact", "(JJ)J") \
    X(MATH_MULTIPLY_HIGH, "java/lang/Math", "multiplyHigh", "(JJ)J") \
    X(MATH_UNSIGNED_MULTIPLY_HIGH, "java/lang/Math", "unsignedMultiplyHigh", "(JJ)J") \
    X(INTEGER_LEADING_ZEROS, "java/lang/Integer", "numberOfLeadingZeros", "(I)I") \
    X(INTEGER_TRAILING_ZEROS, "java/lang/Integer", "numberOfTrailingZeros", "(I)I") \
    X(INTEGER_BIT_COUNT, "java/lang/Integer", "bitCount", "(I)I") \
    X(INTEGER_REVERSE_BYTES, "java/lang/Integer", "reverseBytes", "(I)I") \
    X(INTEGER_ROTATE_LEFT, "java/lang/Integer", "rotateLeft", "(II)I") \
    X(INTEGER_ROTATE_RIGHT, "java/lang/Integer", "rotateRight", "(II)I") \
    X(LONG_LEADING_ZEROS, "java/lang/Long", "numberOfLeadingZeros", "(J)I") \
    X(LONG_TRAILING_ZEROS, "java/lang/Long", "numberOfTrailingZeros", "(J)I") \
    X(LONG_BIT_COUNT, "java/lang/Long", "bitCount", "(J)I") \
    X(LONG_REVERSE_BYTES, "java/lang/Long", "reverseBytes", "(J)J") \
    X(LONG_ROTATE_LEFT, "java/lang/Long", "rotateLeft", "(JI)J") \
    X(LONG_ROTATE_RIGHT, "java/lang/Long", "rotateRight", "(JI)J") \
    X(INTEGER_COMPRESS, "java/lang/Integer", "compress", "(II)I") \
    X(INTEGER_EXPAND, "java/lang/Integer", "expand", "(II)I") \
    X(LONG_COMPRESS, "java/lang/Long", "compress", "(JJ)J") \
    X(LONG_EXPAND, "java/lang/Long", "expand", "(JJ)J") \
    X(INTEGER_DIVIDE_UNSIGNED, "java/lang/Integer", "divideUnsigned", "(II)I") \
    X(INTEGER_REMAINDER_UNSIGNED, "java/lang/Integer", "remainderUnsigned", "(II)I") \
    X(LONG_DIVIDE_UNSIGNED, "java/lang/Long", "divideUnsigned", "(JJ)J") \
    X(LONG_REMAINDER_UNSIGNED, "java/lang/Long", "remainderUnsigned", "(JJ)J") \
    X(CHECK_INDEX, "jdk/internal/util/Preconditions", "checkIndex", "(IILjava/util/function/BiFunction;)I") \
    X(CHECK_LONG_INDEX, "jdk/internal/util/Preconditions", "checkIndex", "(JJLjava/util/function/BiFunction;)J") \
    X(CHARACTER_VALUE_OF, "java/lang/Character", "valueOf", "(C)Ljava/lang/Character;") \
    X(SHORT_VALUE_OF, "java/lang/Short", "valueOf", "(S)Ljava/lang/Short;") \
    X(INTEGER_VALUE_OF, "java/lang/Integer", "valueOf", "(I)Ljava/lang/Integer;") \
    X(LONG_VALUE_OF, "java/lang/Long", "valueOf", "(J)Ljava/lang/Long;") \
    X(LATIN1_INFLATE_TO_CHARS, "java/lang/StringLatin1", "inflate", "([BI[CII)V") \
    X(LATIN1_INFLATE_TO_BYTES, "java/lang/StringLatin1", "inflate", "([BI[BII)V") \
    X(LATIN1_INDEX_OF, "java/lang/StringLatin1", "indexOf", "([BI[BII)I") \
    X(UTF16_COMPRESS_CHARS, "java/lang/StringUTF16", "compress", "([CI[BII)I") \
    X(UTF16_COMPRESS_BYTES, "java/lang/StringUTF16", "compress", "([BI[BII)I") \
    X(ENCODE_ASCII, "java/lang/StringCoding", "implEncodeAsciiArray", "([CI[BII)I") \
    X(ENCODE_ISO_BYTES, "java/lang/StringCoding", "implEncodeISOArray", "([BI[BII)I") \
    X(ENCODE_ISO_CHARS, "sun/nio/cs/ISO_8859_1$Encoder", "implEncodeISOArray", "([CI[BII)I") \
    X(UTF16_COMPARE, "java/lang/StringUTF16", "compareValues", "([B[BII)I") \
    X(UTF16_INDEX_OF, "java/lang/StringUTF16", "indexOfUnsafe", "([BI[BII)I") \
    X(UTF16_INDEX_OF_LATIN1, "java/lang/StringUTF16", "indexOfLatin1Unsafe", "([BI[BII)I") \
    X(UTF16_INDEX_OF_CHAR, "java/lang/StringUTF16", "indexOfChar", "([BIII)I") \
    X(UTF16_TO_BYTES, "java/lang/StringUTF16", "toBytes", "([CII)[B") \
    X(UTF16_GET_CHARS, "java/lang/StringUTF16", "getChars", "([BII[CI)V") \
    X(UTF16_GET_CHAR, "java/lang/StringUTF16", "getChar", "([BI)C") \
    X(UTF16_PUT_CHAR, "java/lang/StringUTF16", "putChar", "([BII)V") \
    X(LATIN1_EQUALS, "java/lang/StringLatin1", "equals", "([B[B)Z") \
    X(LATIN1_INDEX_OF_CHAR, "java/lang/StringLatin1", "indexOfChar", "([BIII)I") \
    X(LATIN1_LAST_INDEX_OF_CHAR, "java/lang/StringLatin1", "lastIndexOf", "([BII)I") \
    X(COUNT_POSITIVES, "java/lang/StringCoding", "countPositives", "([BII)I") \
    X(LATIN1_COMPARE_TO_UTF16, "java/lang/StringLatin1", "compareToUTF16Values", "([B[BII)I") \
    X(ARRAYS_EQUAL_BYTES, "java/util/Arrays", "equals", "([B[B)Z") \
    X(ARRAYS_EQUAL_CHARS, "java/util/Arrays", "equals", "([C[C)Z") \
    X(ARRAYS_EQUAL_INTS, "java/util/Arrays", "equals", "([I[I)Z") \
    X(MISMATCH_OF_BYTES, "jdk/internal/util/ArraysSupport", "mismatch", "([B[BI)I") \
    X(MISMATCH_OF_BYTE_RANGES, "jdk/internal/util/ArraysSupport", "mismatch", "([BI[BII)I") \
    X(VECTORIZED_MISMATCH, "jdk/internal/util/ArraysSupport", "vectorizedMismatch", "(Ljava/lang/Object;JLjava/lang/Object;JII)I") \
    X(VECTORIZED_HASH_CODE, "jdk/internal/util/ArraysSupport", "vectorizedHashCode", "(Ljava/lang/Object;IIII)I") \
    X(CRC32_OF_BYTE, "java/util/zip/CRC32", "update", "(II)I") \
    X(CRC32_OF_ARRAY, "java/util/zip/CRC32", "updateBytes0", "(I[BII)I") \
    X(CRC32C_OF_ARRAY, "java/util/zip/CRC32C", "updateBytes", "(I[BII)I") \
    VECTOR_ROW(X, FROM_BITS, "fromBitsCoerced") \
    VECTOR_ROW(X, UPPER_RANGE, "indexPartiallyInUpperRange") \
    VECTOR_ROW(X, ADD_INDEX, "indexVector") \
    VECTOR_ROW(X, REDUCTION, "reductionCoerced") \
    VECTOR_ROW(X, EXTRACT, "extract") \
    VECTOR_ROW(X, INSERT, "insert") \
    VECTOR_ROW(X, UNARY, "unaryOp") \
    VECTOR_ROW(X, BINARY, "binaryOp") \
    VECTOR_ROW(X, TERNARY, "ternaryOp") \
    VECTOR_ROW(X, LIBRARY_UNARY, "libraryUnaryOp") \
    VECTOR_ROW(X, LIBRARY_BINARY, "libraryBinaryOp") \
    VECTOR_ROW(X, SHIFT, "broadcastInt") \
    VECTOR_ROW(X, LOAD, "load") \
    VECTOR_ROW(X, MASKED_LOAD, "loadMasked") \
    VECTOR_ROW(X, GATHER, "loadWithMap") \
    VECTOR_ROW(X, STORE, "store") \
    VECTOR_ROW(X, MASKED_STORE, "storeMasked") \
    VECTOR_ROW(X, SCATTER, "storeWithMap") \
    VECTOR_ROW(X, TEST, "test") \
    VECTOR_ROW(X, COMPARE, "compare") \
    VECTOR_ROW(X, REARRANGE, "rearrangeOp") \
    VECTOR_ROW(X, SELECT, "selectFromOp") \
    VECTOR_ROW(X, SELECT_FROM_TWO, "selectFromTwoVectorOp") \
    VECTOR_ROW(X, BLEND, "blend") \
    VECTOR_ROW(X, CONVERT, "convert") \
    VECTOR_ROW(X, COMPRESS, "compressExpandOp") \
    VECTOR_ROW(X, MASK_REDUCTION, "maskReductionCoerced") \
    VECTOR_ROW(X, REBOX, "maybeRebox") \
    X(UNSAFE_ALLOCATE_INSTANCE, "jdk/internal/misc/Unsafe", "allocateInstance", "(Ljava/lang/Class;)Ljava/lang/Object;") \
    X(UNSAFE_FULL_FENCE, "jdk/internal/misc/Unsafe", "fullFence", "()V") \
    X(UNSAFE_LOAD_FENCE, "jdk/internal/misc/Unsafe", "loadFence", "()V") \
    X(UNSAFE_STORE_FENCE, "jdk/internal/misc/Unsafe", "storeFence", "()V") \
    X(UNSAFE_STORE_STORE_FENCE, "jdk/internal/misc/Unsafe", "storeStoreFence", "()V") \
    UNSAFE_ROW(X, COPY_MEMORY, "copyMemory0", "Ljava/lang/Object;JJ)V") \
    UNSAFE_ROW(X, SET_MEMORY, "setMemory0", "JB)V") \
    UNSAFE_ROW(X, GET_AND_ADD_INT, "getAndAddInt", "I)I") \
    UNSAFE_ROW(X, GET_AND_ADD_LONG, "getAndAddLong", "J)J") \
    UNSAFE_TYPES(UNSAFE_ACCESS_ROWS, X) \
    UNSAFE_UNALIGNED_TYPES(UNSAFE_UNALIGNED_ROWS, X) \
    UNSAFE_ATOMIC_TYPES(UNSAFE_ATOMIC_ROWS, X)
// clang-format on

typedef enum Intrinsic {
    INTRINSIC_NONE = 0,
#define X(id, class, name, descriptor) INTRINSIC_##id,
    INTRINSICS(X)
#undef X
        INTRINSIC_COUNT
} Intrinsic;
