// Every JNI method has the same builtin, call_jni. What differs is its JniBinding, which is made once and lives as long
// as the class. One that is called often gets an entry which does the same work in generated code.
#include "runtime/natives.h"

#include "base/flags.h"
#include "base/hash_table.h"
#include "base/log.h"
#include "base/symbol.h"
#include "base/text.h"
#include "base/utf8.h"
#include "base/vector.h"
#include "classfile/descriptor.h"
#include "model/members.h"
#include "model/metaspace.h"
#include "model/names.h"
#include "runtime/agent_hooks.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/java_call.h"
#include "runtime/loading.h"
#include "runtime/safepoint.h"
#include "runtime/strings.h"

#include <dlfcn.h>

enum { IMPLICIT_ARGUMENTS = 2 }; // the JNIEnv, and the receiver or the class

typedef struct KnownTable {
    const BuiltinTable *table;
    uint32_t name_hash;
} KnownTable;

static VECTOR(KnownTable) builtin_tables = {.category = MEMORY_RUNTIME};
static void *boot_library;

void natives_add_builtins(const BuiltinTable *tables, size_t count) {
    for (const BuiltinTable *table = tables; table < tables + count; table++)
        VECTOR_PUSH(&builtin_tables, (KnownTable){table, hash_bytes(table->class_name, strlen(table->class_name))});
}

void natives_set_boot_library(void *library) { boot_library = library; }

Method *builtin_method(const Value *arguments) {
    return from_low(((const LowerFrame *)((const char *)arguments - offsetof(LowerFrame, slots)))->method);
}

static JniBinding *binding_of(Method *method) {
    void *known = __atomic_load_n(&method->native_binding, __ATOMIC_ACQUIRE);
    if (known) return known;
    JniBinding *binding =
        metaspace_allocate(method->holder->realm, sizeof *binding + method->argument_slots * sizeof(NativeArgument));
    unsigned general = IMPLICIT_ARGUMENTS, floating = PLACE_FLOATING, slot = !(method->access & ACC_STATIC);
    DescriptorType type;
    for (const char *cursor = method->descriptor->text; descriptor_next_parameter(&cursor, &type);) {
        unsigned *next = kind_is_floating(type.kind) ? &floating : &general;
        bool fits = *next < (kind_is_floating(type.kind) ? PLACE_STACK : PLACE_FLOATING);
        unsigned place = fits ? (*next)++ : PLACE_STACK + (unsigned)binding->stack_count++;
        binding->arguments[binding->count++] =
            (NativeArgument){(uint16_t)place, (uint8_t)slot, type.kind == KIND_REFERENCE};
        slot += kind_slots(type.kind);
    }
    binding->is_simple = floating == PLACE_FLOATING && !binding->stack_count && !kind_is_floating(type.kind);
    bool won = __atomic_compare_exchange_n(&method->native_binding, &known, binding, false, __ATOMIC_ACQ_REL,
                                           __ATOMIC_ACQUIRE);
    return won ? binding : known;
}

void natives_bind_function(Method *method, void *function) {
    if (function) TELL_AGENTS(binding_native, thread_current(), method, &function);
    if (function)
        LOG(JNI_RESOLVE, DEBUG, "Binding native method %s.%s", class_external_name(method->holder), method->name->text);
    binding_of(method)->function = function;
}

// The escapes of the JNI specification. False for a name that would be mistaken for one.
static bool append_mangled(Text *text, const char *name, size_t length) {
    bool after_separator = true;
    for (const uint8_t *cursor = (const uint8_t *)name, *end = cursor + length; cursor < end;) {
        uint16_t unit = utf8_next(&cursor, end);
        if (after_separator && unit >= '0' && unit <= '3') return false;
        after_separator = unit == '/';
        if ((unsigned)(unit | 0x20) - 'a' < 26 || (unsigned)unit - '0' < 10)
            text_append_char(text, (char)unit);
        else if (unit == '/' || unit == '_' || unit == ';' || unit == '[')
            text_append(text, unit == '/' ? "_" : unit == '_' ? "_1" : unit == ';' ? "_2" : "_3");
        else
            text_format(text, "_0%04x", unit);
    }
    return true;
}

static void *find_function(Thread *thread, const Method *method, const char *name) {
    const Loader *loader = method->holder->loader;
    void *function = loader == boot_loader ? dlsym(boot_library, name) : NULL;
    if (function) return function;
    HANDLE_SCOPE(thread);
    Method *find_native = known_method(thread, CALL_CLASS_LOADER_FIND_NATIVE);
    if (!find_native) return NULL;
    Handle entry_name = handle_new(thread, string_from_c(thread, name));
    Object *java_name = *entry_name ? string_from_symbol(thread, method->name) : NULL;
    if (!java_name) return NULL;
    Value address =
        JAVA_CALL(thread, find_native, value_object(handle_get(loader->object)),
                  value_object(class_mirror(method->holder)), value_object(*entry_name), value_object(java_name));
    if (has_exception(thread)) return NULL;
    return address.bits || !AGENTS_LISTEN(find_native) ? (void *)address.bits : agent_hooks.find_native(name);
}

// By its short name, and then by its long one.
static void *find_by_name(Thread *thread, const Method *method, const char *method_name) {
    SCOPED_TEXT(name);
    void *function = NULL;
    text_append(&name, "Java_");
    bool has_name = append_mangled(&name, method->holder->name->text, method->holder->name->length);
    text_append(&name, "_");
    if (has_name && append_mangled(&name, method_name, strlen(method_name))) {
        function = find_function(thread, method, name.bytes);
        const char *parameters = method->descriptor->text + 1;
        size_t length = (size_t)(descriptor_result(method->descriptor->text).text.bytes - 1 - parameters);
        text_append(&name, "__");
        if (!function && !has_exception(thread) && append_mangled(&name, parameters, length))
            function = find_function(thread, method, name.bytes);
    }
    return function;
}

// An agent that wraps a native method renames it with a prefix.
static const char *without_prefixes(const char *name, const char *const *prefixes) {
    if (!prefixes || !*prefixes) return name;
    name = without_prefixes(name, prefixes + 1);
    return strncmp(name, *prefixes, strlen(*prefixes)) == 0 ? name + strlen(*prefixes) : name;
}

Method *natives_find_wrapped(Method *method) {
    SCOPED_TEXT(name);
    const char *const *prefix = agent_hooks.native_prefixes;
    for (; prefix && *prefix && !(method->access & ACC_NATIVE); prefix++) {
        text_truncate(&name, 0);
        text_format(&name, "%s%s", *prefix, method->name->text);
        const Symbol *symbol = symbol_find_string(name.bytes);
        Method *wrapped = symbol ? class_declared_method(method->holder, symbol, method->descriptor) : NULL;
        if (wrapped) method = wrapped;
    }
    return method;
}

static __attribute__((noinline)) void *bind_by_name(Thread *thread, Method *method) {
    const char *name = method->name->text, *original = without_prefixes(name, agent_hooks.native_prefixes);
    void *function = find_by_name(thread, method, name);
    if (!function && !has_exception(thread) && original != name) function = find_by_name(thread, method, original);
    if (function)
        natives_bind_function(method, function);
    else if (!has_exception(thread))
        throw_new(thread, UNSATISFIED_LINK_ERROR, "'%s'", method_external_name(method));
    return function ? binding_of(method)->function : NULL;
}

struct LocalFrame {
    HandleScope scope;
    struct LocalFrame *outer;
};

void local_frame_push(Thread *thread) {
    struct LocalFrame *frame = memory_allocate(MEMORY_JNI, sizeof *frame);
    *frame = (struct LocalFrame){handle_scope_open(thread), thread->native.local_frames};
    thread->native.local_frames = frame;
}

void local_frame_pop(Thread *thread) {
    struct LocalFrame *frame = thread->native.local_frames;
    if (!frame) return;
    handle_scope_close(&frame->scope);
    thread->native.local_frames = frame->outer;
    memory_free(MEMORY_JNI, frame);
}

void local_frames_pop_all(Thread *thread) {
    while (thread->native.local_frames) local_frame_pop(thread);
}

// A lost update only moves the decision. A debugger traces the calls that go through builtin_entry.
bool native_call_is_due_an_entry(_Atomic uint8_t *calls) {
    uint8_t count = (uint8_t)(atomic_load_explicit(calls, memory_order_relaxed) + 1);
    atomic_store_explicit(calls, count, memory_order_relaxed);
    return UNLIKELY(!count || !flags.UseInterpreter) && !flags.Debuggable;
}

static Value call_jni(Thread *thread, Value *slots) {
    Method *method = builtin_method(slots);
    JniBinding *binding = __atomic_load_n(&method->native_binding, __ATOMIC_ACQUIRE);
    void *function = LIKELY(binding) ? atomic_load_explicit(&binding->function, memory_order_relaxed) : NULL;
    if (UNLIKELY(!function)) {
        if (!(function = bind_by_name(thread, method))) return value_void();
        binding = method->native_binding;
    }
    if (method->entry == stubs.builtin_entry && !(method->access & ACC_SYNCHRONIZED) &&
        native_call_is_due_an_entry(&binding->calls)) {
        const void *entry = stubs.make_jni_entry(method, binding);
        if (entry) method->entry = entry;
    }

    HANDLE_SCOPE(thread);
    uint64_t words[PLACE_STACK + MAXIMUM_ARGUMENT_SLOTS];
    memset(words, 0, NATIVE_GENERAL_ARGUMENTS * sizeof *words);
    words[0] = (uintptr_t)thread_environment(thread);
    // The class gets a handle of its own, because native code may delete it.
    words[1] = (uintptr_t)(method->access & ACC_STATIC ? handle_new(thread, class_mirror(method->holder))
                                                       : &slots[0].as_object);
    for (const NativeArgument *argument = binding->arguments; argument < binding->arguments + binding->count;
         argument++) {
        Value *slot = &slots[argument->slot];
        words[argument->place] = argument->is_reference && slot->bits ? (uintptr_t)slot : slot->bits;
    }
    struct LocalFrame *outer_frames = thread->native.local_frames;
    thread->native.local_frames = NULL;

    uint64_t bits;
    thread_enter_safe(thread);
    if (LIKELY(binding->is_simple)) {
        _Static_assert(NATIVE_GENERAL_ARGUMENTS == 6, "the call passes every general register");
        typedef uint64_t Simple(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
        bits = ((Simple *)function)(words[0], words[1], words[2], words[3], words[4], words[5]);
    } else {
        NativeResult result =
            stubs.call_native(function, words, words + PLACE_FLOATING, words + PLACE_STACK, binding->stack_count);
        bits = kind_is_floating(method->result_kind) ? value_double(result.floating).bits : result.general;
    }
    thread_leave_safe(thread);

    Value result = has_exception(thread) ? value_void() : value_from_native(method->result_kind, bits);
    local_frames_pop_all(thread);
    thread->native.local_frames = outer_frames;
    return result;
}

static void install(Method *method, Builtin *builtin) {
    method->builtin = builtin;
    method->flags |= METHOD_BUILTIN;
}

static void install_table(Class *class, const BuiltinTable *table) {
    for (const BuiltinRow *row = table->rows; row < table->rows + table->row_count; row++) {
        const Symbol *name = symbol_find_string(row->name);
        for (Method *method = class->methods; name && method < class->methods + class->method_count; method++)
            if (method->name == name && (!row->descriptor || symbol_equals(method->descriptor, row->descriptor)))
                install(method, row->function);
    }
}

void natives_link_class(Class *class) {
    for (Method *method = class->methods; method < class->methods + class->method_count; method++)
        if (method->access & ACC_NATIVE) install(method, call_jni);
    if (class->loader != boot_loader) return;
    VECTOR_FOR_EACH (known, &builtin_tables)
        if (known->name_hash == class->name->hash && symbol_equals(class->name, known->table->class_name))
            install_table(class, known->table);
}
