// The two inner steps of Arrays.sort on ints, longs, floats and doubles, by the vector routines in the JDK's
// libsimdsort. Where that library is missing, or has no routine for this processor, the step runs the Java code that it
// is given.
#include "jdk/builtins.h"

#include "base/flags.h"
#include "base/symbol.h"
#include "jdk/arguments.h"
#include "model/members.h"
#include "os/library.h"
#include "runtime/allocation.h"
#include "runtime/java_call.h"
#include "x64/cpu.h"

#include <dlfcn.h>
#include <pthread.h>

// Both methods take the element class, the array, an offset, and the range. The library numbers kinds as Kind does.
enum { ARRAY = 1, LOW = 4, HIGH, AFTER_RANGE };
enum { LONGEST_WITH_SHORT_PAUSES = 1 << 18 };

static void (*vector_sort)(void *elements, int kind, int32_t low, int32_t high);
static void (*vector_partition)(void *elements, int kind, int32_t low, int32_t high, int32_t bounds[2],
                                int32_t first_pivot, int32_t second_pivot);

static void load_library(void) {
    void *library = os_library_open(vm_arguments.boot_library_path, "libsimdsort.so");
    if (!library) return;
    vector_sort = dlsym(library, cpu_features.avx512 ? "avx512_sort" : "avx2_sort");
    vector_partition = dlsym(library, cpu_features.avx512 ? "avx512_partition" : "avx2_partition");
}

// KIND_NONE if the array must be left to Java.
static Kind vector_kind(const Value *arguments) {
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    // The routines cannot poll. That costs most where pauses are meant to be short.
    if (flags.UseZGC && arguments[HIGH].as_int - arguments[LOW].as_int > LONGEST_WITH_SHORT_PAUSES) return KIND_NONE;
    pthread_once(&loaded, load_library);
    Kind kind = object_class(arguments[ARRAY].as_object)->element_kind;
    return vector_sort && vector_partition && (cpu_features.avx512 || kind_slots(kind) == 1) ? kind : KIND_NONE;
}

static Value sort(Thread *thread, Value *arguments) {
    Kind kind = vector_kind(arguments);
    if (kind) {
        vector_sort(array_data(arguments[ARRAY].as_object, kind), kind, arguments[LOW].as_int, arguments[HIGH].as_int);
        return value_void();
    }
    Value operation = arguments[AFTER_RANGE];
    Method *method =
        class_lookup_method(object_class(operation.as_object), SYMBOL("sort"), SYMBOL("(Ljava/lang/Object;II)V"));
    return JAVA_CALL(thread, method, operation, arguments[ARRAY], arguments[LOW], arguments[HIGH]);
}

static Value partition(Thread *thread, Value *arguments) {
    const Value *pivots = arguments + AFTER_RANGE;
    Kind kind = vector_kind(arguments);
    if (kind) {
        Object *bounds = new_primitive_array(thread, KIND_INT, 2);
        if (bounds)
            vector_partition(array_data(arguments[ARRAY].as_object, kind), kind, arguments[LOW].as_int,
                             arguments[HIGH].as_int, array_data(bounds, KIND_INT), pivots[0].as_int, pivots[1].as_int);
        return value_object(bounds);
    }
    Value operation = pivots[2];
    Method *method = class_lookup_method(object_class(operation.as_object), SYMBOL("partition"),
                                         SYMBOL("(Ljava/lang/Object;IIII)[I"));
    return JAVA_CALL(thread, method, operation, arguments[ARRAY], arguments[LOW], arguments[HIGH], pivots[0],
                     pivots[1]);
}

void sorting_add_builtins(void) {
    static const BuiltinRow rows[] = {
        {"sort", "(Ljava/lang/Class;Ljava/lang/Object;JIILjava/util/DualPivotQuicksort$SortOperation;)V", sort},
        {"partition", "(Ljava/lang/Class;Ljava/lang/Object;JIIIILjava/util/DualPivotQuicksort$PartitionOperation;)[I",
         partition},
    };
    static const BuiltinTable table = BUILTIN_TABLE("java/util/DualPivotQuicksort", rows);
    if (cpu_features.avx2) natives_add_builtins(&table, 1);
}
