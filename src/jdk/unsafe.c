// jdk.internal.misc.Unsafe. Java has checked the arguments as far as they are ever checked.
//
// Slot 0 is the receiver. An access then has a base in slot 1, an offset in slot 2 and its operands from slot 4. With a
// null base the offset is an address, which may lie in a mapped file that has been cut short.
#include "base/flags.h"
#include "base/memory.h"
#include "base/symbol.h"
#include "heap/copy.h"
#include "jdk/builtins.h"
#include "model/intrinsics.h"
#include "os/mapping.h"
#include "runtime/access_faults.h"
#include "runtime/allocation.h"
#include "runtime/budget.h"
#include "runtime/frame.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/out_of_memory.h"
#include "runtime/park.h"
#include "runtime/reflection.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

#include <malloc.h>
#include <stdlib.h>

enum { BASE = 1, OFFSET = 2, OPERAND = 4, BYTES_BETWEEN_POLLS = MEGABYTE };

// From a base and, in the slot after it, an offset.
static void *address_at(const Value *base) { return (void *)(base[0].bits + base[1].bits); }

Value surviving_faults(Thread *thread, Value *arguments, Builtin *body) {
    ON_ACCESS_FAULT(thread, throw_access_fault(thread); return value_void());
    return body(thread, arguments);
}

// Defines the builtin `name`, whose body follows and sees `at`, a pointer to `type`.
#define ACCESS(name, type)                                                                           \
    static inline Value name##_at(type *at, const Value *operands);                                  \
    BUILTIN(name##_unguarded, name##_at(address_at(&arguments[BASE]), &arguments[OPERAND]))          \
    BUILTIN(name, arguments[BASE].as_object ? name##_unguarded(thread, arguments)                    \
                                            : surviving_faults(thread, arguments, name##_unguarded)) \
    static inline Value name##_at(type *at, UNUSED const Value *operands)

// Every load acquires and every store releases, which costs nothing beside the call. An address may be unaligned.
#define LOAD(name, type, to_value)                           \
    ACCESS(name, type) {                                     \
        type loaded = __atomic_load_n(at, __ATOMIC_SEQ_CST); \
        return to_value;                                     \
    }
#define STORE(name, type, order, operand)             \
    ACCESS(name, type) {                              \
        __atomic_store_n(at, (type)(operand), order); \
        return value_void();                          \
    }
#define ACCESSORS(T, type, to_value, operand)       \
    LOAD(get_##T, type, to_value)                   \
    STORE(put_##T, type, __ATOMIC_RELEASE, operand) \
    STORE(put_volatile_##T, type, __ATOMIC_SEQ_CST, operand)

ACCESSORS(BOOLEAN, uint8_t, value_int(loaded != 0), operands[0].as_int & 1)
ACCESSORS(BYTE, int8_t, value_int(loaded), operands[0].as_int)
ACCESSORS(SHORT, int16_t, value_int(loaded), operands[0].as_int)
ACCESSORS(CHAR, uint16_t, value_int(loaded), operands[0].as_int)
ACCESSORS(INT, int32_t, value_int(loaded), operands[0].as_int)
ACCESSORS(LONG, int64_t, value_long(loaded), operands[0].as_long)

// A floating-point value travels as its bits.
#define get_FLOAT get_INT
#define put_FLOAT put_INT
#define put_volatile_FLOAT put_volatile_INT
#define get_DOUBLE get_LONG
#define put_DOUBLE put_LONG
#define put_volatile_DOUBLE put_volatile_LONG

#define ATOMICS(T, type, member, to_value, slots)                                                                     \
    ACCESS(compare_and_exchange_##T, type) {                                                                          \
        type seen = operands[0].member;                                                                               \
        __atomic_compare_exchange_n(at, &seen, operands[slots].member, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);    \
        return to_value(seen);                                                                                        \
    }                                                                                                                 \
    ACCESS(compare_and_set_##T, type) {                                                                               \
        return value_int(compare_and_exchange_##T##_at(at, operands).member == operands[0].member);                   \
    }                                                                                                                 \
    ACCESS(get_and_set_##T, type) { return to_value(__atomic_exchange_n(at, operands[0].member, __ATOMIC_SEQ_CST)); } \
    ACCESS(get_and_add_##T, type) { return to_value(__atomic_fetch_add(at, operands[0].member, __ATOMIC_SEQ_CST)); }

ATOMICS(INT, int32_t, as_int, value_int, 1)
ATOMICS(LONG, int64_t, as_long, value_long, 2)

BUILTIN(get_REFERENCE, value_object(reference_load_weak(arguments[BASE].as_object, arguments[OFFSET].bits)))

static Value put_REFERENCE(UNUSED Thread *thread, Value *arguments) {
    reference_store(arguments[BASE].as_object, arguments[OFFSET].bits, arguments[OPERAND].as_object);
    return value_void();
}

static Value put_volatile_REFERENCE(UNUSED Thread *thread, Value *arguments) {
    reference_store_volatile(arguments[BASE].as_object, arguments[OFFSET].bits, arguments[OPERAND].as_object);
    return value_void();
}

static Object *exchange_if(const Value *arguments, Object *expected, Object *value) {
    return reference_compare_and_exchange(arguments[BASE].as_object, arguments[OFFSET].bits, expected, value);
}

BUILTIN(compare_and_exchange_REFERENCE,
        value_object(exchange_if(arguments, arguments[OPERAND].as_object, arguments[OPERAND + 1].as_object)))
BUILTIN(compare_and_set_REFERENCE,
        value_int(compare_and_exchange_REFERENCE(thread, arguments).as_object == arguments[OPERAND].as_object))

static Value get_and_set_REFERENCE(Thread *thread, Value *arguments) {
    Object *expected, *seen = get_REFERENCE(thread, arguments).as_object;
    do {
        expected = seen;
        seen = exchange_if(arguments, expected, arguments[OPERAND].as_object);
    } while (seen != expected);
    return value_object(seen);
}

static Value full_fence(UNUSED Thread *thread, UNUSED Value *arguments) {
    atomic_thread_fence(memory_order_seq_cst);
    return value_void();
}

static Value light_fence(UNUSED Thread *thread, UNUSED Value *arguments) {
    atomic_thread_fence(memory_order_acq_rel);
    return value_void();
}

// Memory.

typedef enum MemoryUse { FOR_BUFFER, FOR_SEGMENT, FOR_ANYTHING } MemoryUse;

static MemoryUse use_by_caller(Thread *thread) {
    Activation caller = activation_first(thread);
    while (caller.method && caller.method->holder->name == SYMBOL("jdk/internal/misc/Unsafe")) activation_next(&caller);
    const Symbol *name = caller.method ? caller.method->holder->name : NULL;
    if (name == SYMBOL("java/nio/DirectByteBuffer")) return FOR_BUFFER;
    return name == SYMBOL("jdk/internal/foreign/SegmentFactories") ? FOR_SEGMENT : FOR_ANYTHING;
}

// In the words that the class library has for each caller.
static void refuse_memory(Thread *thread, size_t size) {
    SCOPED_TEXT(message);
    size_t allocated = memory_allocated(MEMORY_UNSAFE);
    if (use_by_caller(thread) == FOR_BUFFER)
        text_format(&message, "Cannot reserve %zu bytes of direct buffer memory (allocated: %zu, limit: %zu)", size,
                    allocated, allocated);
    else
        text_format(&message, "Unable to allocate %zu bytes", size);
    out_of_memory_note(thread, message.bytes);
    throw_new(thread, OUT_OF_MEMORY_ERROR, "%s", message.bytes);
}

// Under -XX:MaxProcessMemory a block is made resident at once, since touching it later cannot be refused. A control
// group counts only touched pages. Buffers and segments are filled at once, but any other large block may stay nearly
// empty, so only its beginning must fit, and the rest is measured like a native library's memory.
static Value resize_memory(Thread *thread, void *block, size_t size) {
    enum { BEGINNING = 4 * MEGABYTE };
    size_t growth = budget_is_in_force() ? size - MINIMUM(size, malloc_usable_size(block)) : 0;
    bool is_sparse = growth > BEGINNING && !flags.MaxProcessMemory && use_by_caller(thread) == FOR_ANYTHING &&
                     !budget_has_room(growth);
    bool is_admitted = budget_admit(thread, is_sparse ? BEGINNING : growth);
    uint8_t *resized = is_admitted ? memory_try_reallocate(MEMORY_UNSAFE, block, size) : NULL;
    if (!resized) {
        refuse_memory(thread, size);
    } else if (is_sparse) {
        budget_measure_afresh();
    } else if (flags.MaxProcessMemory && size >= 4 * OS_PAGE_SIZE) {
        uintptr_t first_page = align_up((uintptr_t)resized, OS_PAGE_SIZE);
        os_populate((void *)first_page, align_down((uintptr_t)resized + size, OS_PAGE_SIZE) - first_page);
    }
    return value_long((intptr_t)resized);
}

BUILTIN(allocate_memory, resize_memory(thread, NULL, arguments[1].bits))
BUILTIN(reallocate_memory, resize_memory(thread, (void *)arguments[1].bits, arguments[3].bits))

static Value free_memory(UNUSED Thread *thread, Value *arguments) {
    memory_free(MEMORY_UNSAFE, (void *)arguments[1].bits);
    return value_void();
}

// (base, offset, size, byte)
static Value set_memory_unguarded(Thread *thread, Value *arguments) {
    size_t size = arguments[4].bits;
    for (size_t done = 0; done < size; done += BYTES_BETWEEN_POLLS) {
        if (done) safepoint_poll(thread);
        memset((char *)address_at(&arguments[BASE]) + done, arguments[6].as_int,
               MINIMUM(size - done, BYTES_BETWEEN_POLLS));
    }
    return value_void();
}

// (source base, source offset, target base, target offset, size). An element size of 1 swaps nothing.
static Value copy_in_pieces(Thread *thread, Value *arguments, size_t element_size) {
    const Value *source = &arguments[1], *target = &arguments[4];
    size_t size = arguments[7].bits;
    bool backward = (uintptr_t)address_at(target) - (uintptr_t)address_at(source) < size;
    for (size_t left = size; left;) {
        size_t piece = MINIMUM(left, BYTES_BETWEEN_POLLS), position = backward ? left - piece : size - left;
        uint8_t *to = (uint8_t *)address_at(target) + position, *from = (uint8_t *)address_at(source) + position;
        if (element_size == 1)
            copy_elements(to, from, piece);
        else
            copy_swapping_bytes(to, from, piece, element_size);
        left -= piece;
        if (left) safepoint_poll(thread);
    }
    return value_void();
}

BUILTIN(copy_memory_unguarded, copy_in_pieces(thread, arguments, 1))
BUILTIN(copy_swap_memory_unguarded, copy_in_pieces(thread, arguments, arguments[9].bits))
BUILTIN(set_memory, surviving_faults(thread, arguments, set_memory_unguarded))
BUILTIN(copy_memory, surviving_faults(thread, arguments, copy_memory_unguarded))
BUILTIN(copy_swap_memory, surviving_faults(thread, arguments, copy_swap_memory_unguarded))

// Layout.

static const Field *reflected_field(Thread *thread, const Object *reflected, bool is_static) {
    const Field *field = field_from_reflected(reflected);
    if (!!(field->access & ACC_STATIC) == is_static) return field;
    throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, NULL);
    return NULL;
}

static Value offset_of(const Field *field) { return value_long(field ? field->offset : 0); }

BUILTIN(object_field_offset, offset_of(reflected_field(thread, arguments[1].as_object, false)))
BUILTIN(static_field_offset, offset_of(reflected_field(thread, arguments[1].as_object, true)))

static Value static_field_base(Thread *thread, Value *arguments) {
    const Field *field = reflected_field(thread, arguments[1].as_object, true);
    return value_object(field ? class_mirror(field->holder) : NULL);
}

static Value field_offset_by_name(Thread *thread, Value *arguments) {
    const Class *class = class_from_mirror(arguments[1].as_object);
    SCOPED_SYMBOL_OWNER(owner);
    const Symbol *name = string_to_symbol(&owner, arguments[2].as_object);
    for (unsigned index = 0; class && class->file && index < class->file->field_count; index++)
        if (class->fields[index].name == name) return offset_of(&class->fields[index]);
    throw_new(thread, INTERNAL_ERROR, NULL);
    return value_void();
}

static Kind array_element_kind(Thread *thread, const Object *mirror) {
    const Class *class = class_from_mirror(mirror);
    if (class && class_is_array(class)) return class->element_kind;
    throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "not an array class");
    return KIND_NONE;
}

BUILTIN(array_base_offset, value_int((int32_t)array_base(array_element_kind(thread, arguments[1].as_object))))
BUILTIN(array_index_scale,
        value_int(1 << object_model.element_shift[array_element_kind(thread, arguments[1].as_object)]))

// Classes.

static Value allocate_instance(Thread *thread, Value *arguments) {
    if (!builtin_check_not_null(thread, arguments[1].as_object)) return value_void();
    return value_object(new_instance_checked(thread, class_from_mirror(arguments[1].as_object)));
}

// Null for a primitive type or an array, which need no initialisation.
static Class *initializable_class(const Object *mirror) {
    Class *class = class_from_mirror(mirror);
    return class && !class_is_array(class) ? class : NULL;
}

static Value should_be_initialized(UNUSED Thread *thread, Value *arguments) {
    const Class *class = initializable_class(arguments[1].as_object);
    return value_int(class && !class_is_initialized(class));
}

static Value ensure_class_initialized(Thread *thread, Value *arguments) {
    Class *class = initializable_class(arguments[1].as_object);
    if (class) class_initialize(thread, class);
    return value_void();
}

// (name, bytes, offset, length, loader, protection domain)
static Value define_class(Thread *thread, Value *arguments) {
    const Object *name = arguments[1].as_object, *array = arguments[2].as_object;
    int64_t start = arguments[3].as_int, length = arguments[4].as_int;
    if (start < 0 || start + length > array_length(array)) {
        throw_new(thread, ARRAY_INDEX_OUT_OF_BOUNDS_EXCEPTION, NULL);
        return value_void();
    }
    uint8_t *bytes = memory_duplicate(MEMORY_RUNTIME, (uint8_t *)array_data(array, KIND_BYTE) + start, (size_t)length);
    SCOPED_SYMBOL_OWNER(owner);
    Class *class = class_define(thread, &(Definition){.loader = loader_of(arguments[5].as_object),
                                                      .name = name ? string_to_internal_name(&owner, name) : NULL,
                                                      .bytes = bytes,
                                                      .length = (size_t)length,
                                                      .protection_domain = &arguments[6].as_object});
    memory_free(MEMORY_RUNTIME, bytes);
    return value_object(class ? class_mirror(class) : NULL);
}

static Value throw_exception(Thread *thread, Value *arguments) {
    if (builtin_check_not_null(thread, arguments[1].as_object)) throw_object(thread, arguments[1].as_object);
    return value_void();
}

// Threads and the machine.

static Value park(Thread *thread, Value *arguments) {
    thread_park(thread, arguments[1].as_int, arguments[2].as_long);
    return value_void();
}

static Value unpark(UNUSED Thread *thread, Value *arguments) {
    if (arguments[1].as_object) thread_unpark(arguments[1].as_object);
    return value_void();
}

BUILTIN(get_load_average, value_int(getloadavg(array_data(arguments[1].as_object, KIND_DOUBLE), arguments[2].as_int)))
BUILTIN(get_uncompressed_object, value_object(*(Handle)arguments[1].bits))

// The methods that the optimiser knows, some of which have bytecode that would do the same more slowly.
#define ROW(name, rest, function) {name, "(Ljava/lang/Object;J" rest, function},
#define ACCESS_ROWS(unused, T, name, d)        \
    ROW("get" name, ")" d, get_##T)            \
    ROW("get" name "Volatile", ")" d, get_##T) \
    ROW("put" name, d ")V", put_##T)           \
    ROW("put" name "Release", d ")V", put_##T) \
    ROW("put" name "Opaque", d ")V", put_##T)  \
    ROW("put" name "Volatile", d ")V", put_volatile_##T)
#define UNALIGNED_ROWS(unused, T, name, d)      \
    ROW("get" name "Unaligned", ")" d, get_##T) \
    ROW("put" name "Unaligned", d ")V", put_##T)
#define ATOMIC_ROWS(unused, T, name, d)                                 \
    ROW("compareAndSet" name, d d ")Z", compare_and_set_##T)            \
    ROW("compareAndExchange" name, d d ")" d, compare_and_exchange_##T) \
    ROW("getAndSet" name, d ")" d, get_and_set_##T)

// clang-format off
static const BuiltinRow rows[] = {
    UNSAFE_TYPES(ACCESS_ROWS, )
    UNSAFE_UNALIGNED_TYPES(UNALIGNED_ROWS, )
    UNSAFE_ATOMIC_TYPES(ATOMIC_ROWS, )
    ROW("getAndAddInt", "I)I", get_and_add_INT)
    ROW("getAndAddLong", "J)J", get_and_add_LONG)
    {"fullFence", NULL, full_fence},
    {"loadFence", NULL, light_fence},
    {"storeFence", NULL, light_fence},
    {"storeStoreFence", NULL, light_fence},
    {"registerNatives", NULL, builtin_do_nothing},
    {"allocateMemory0", NULL, allocate_memory},
    {"reallocateMemory0", NULL, reallocate_memory},
    {"freeMemory0", NULL, free_memory},
    {"setMemory0", NULL, set_memory},
    {"copyMemory0", NULL, copy_memory},
    {"copySwapMemory0", NULL, copy_swap_memory},
    {"objectFieldOffset0", NULL, object_field_offset},
    {"objectFieldOffset1", NULL, field_offset_by_name},
    {"staticFieldOffset0", NULL, static_field_offset},
    {"staticFieldBase0", NULL, static_field_base},
    {"arrayBaseOffset0", NULL, array_base_offset},
    {"arrayIndexScale0", NULL, array_index_scale},
    {"allocateInstance", NULL, allocate_instance},
    {"shouldBeInitialized0", NULL, should_be_initialized},
    {"ensureClassInitialized0", NULL, ensure_class_initialized},
    {"defineClass0", NULL, define_class},
    {"throwException", NULL, throw_exception},
    {"park", NULL, park},
    {"unpark", NULL, unpark},
    {"getLoadAverage0", NULL, get_load_average},
    {"getUncompressedObject", NULL, get_uncompressed_object},
};
// clang-format on

void unsafe_add_builtins(void) {
    static const BuiltinTable table = BUILTIN_TABLE("jdk/internal/misc/Unsafe", rows);
    natives_add_builtins(&table, 1);
}
