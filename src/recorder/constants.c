#include "recorder/constants.h"

#include "model/loader.h"
#include "model/names.h"
#include "model/versions.h"
#include "recorder/encoding.h"
#include "runtime/backtrace.h"
#include "runtime/java_thread.h"
#include "runtime/known_fields.h"
#include "runtime/strings.h"

// X(name, its type). The order of a constant's fields is that of the file format, which does not change.
#define POOLS(X)                           \
    X(class, "java.lang.Class")            \
    X(string, "java.lang.String")          \
    X(thread, "java.lang.Thread")          \
    X(loader, "jdk.types.ClassLoader")     \
    X(frame_type, "jdk.types.FrameType")   \
    X(method, "jdk.types.Method")          \
    X(module, "jdk.types.Module")          \
    X(package, "jdk.types.Package")        \
    X(stack_trace, "jdk.types.StackTrace") \
    X(symbol, "jdk.types.Symbol")          \
    X(thread_group, "jdk.types.ThreadGroup")

static struct {
#define X(name, type) RecordedType *name;
    POOLS(X)
#undef X
} pools;

#define VM_THREAD_KEYS (UINT64_C(1) << 48) // above any identifier of a Java thread

// Of something in metaspace.
typedef struct Identity {
    uint64_t key;
    uint64_t epoch; // the last in which it was encoded
    const Realm *realm;
} Identity;

// A constant that is known by its contents.
typedef struct Contents {
    const RecordedType *type;
    const void *bytes;
    size_t size;
    uint64_t key;
} Contents;

static HashTable identities = {.category = MEMORY_RUNTIME};
static uint64_t next_key = FIRST_FREE_TYPE_ID, epoch = 1;
// These last for an epoch.
static HashTable known_contents = {.category = MEMORY_RUNTIME}, known_threads = {.category = MEMORY_RUNTIME};
static Arena contents_arena = {.category = MEMORY_RUNTIME};

bool constants_initialize(void) {
    bool has_all = true;
#define X(name, type) has_all &= (pools.name = recorded_type_named(type)) != NULL;
    POOLS(X)
#undef X
    return has_all;
}

// The constants that it refers to come first, as they may be of the same pool.
static Text *begin_constant(RecordedType *type, uint64_t key) {
    type->pool_count++;
    put_number(&type->pool, key);
    return &type->pool;
}

// A boolean is a byte, which is also how the numbers 0 and 1 are written.
static void add_numbers(RecordedType *type, uint64_t key, const uint64_t *numbers, size_t count) {
    Text *pool = begin_constant(type, key);
    for (size_t index = 0; index < count; index++) put_number(pool, numbers[index]);
}
#define ADD_NUMBERS(type, key, ...) \
    add_numbers(type, key, (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

static Identity *identity_of(const void *subject, const Realm *realm) {
    Identity **slot = (Identity **)hash_table_slot(&identities, subject);
    if (!*slot) {
        *slot = memory_allocate(MEMORY_RUNTIME, sizeof **slot);
        **slot = (Identity){.key = next_key++, .realm = realm};
    }
    return *slot;
}

// Gives the key. True if the caller is to encode the constant.
static bool claim_identity(const void *subject, const Realm *realm, uint64_t *key) {
    Identity *identity = identity_of(subject, realm);
    bool is_new = identity->epoch != epoch;
    identity->epoch = epoch;
    *key = identity->key;
    return is_new;
}

static bool have_same_contents(const void *item, const void *key) {
    const Contents *first = item, *second = key;
    return first->type == second->type && first->size == second->size &&
           memcmp(first->bytes, second->bytes, first->size) == 0;
}

static bool claim_contents(const RecordedType *type, const void *bytes, size_t size, uint64_t *key) {
    Contents wanted = {type, bytes, size, 0};
    uint32_t hash = hash_bytes(bytes, size);
    Contents *found = hash_table_find(&known_contents, hash, have_same_contents, &wanted);
    if (!found) {
        wanted.bytes = arena_duplicate(&contents_arena, bytes, size);
        wanted.key = next_key++;
        hash_table_insert(&known_contents, hash, arena_duplicate(&contents_arena, &wanted, sizeof wanted));
    }
    *key = found ? found->key : wanted.key;
    return !found;
}

uint64_t text_constant(RecordedType *type, const char *text) {
    uint64_t key = 0;
    if (text && claim_contents(type, text, strlen(text) + 1, &key)) put_string(begin_constant(type, key), text);
    return key;
}

static uint64_t symbol_constant(const Symbol *symbol) { return symbol ? text_constant(pools.symbol, symbol->text) : 0; }

void string_constant_add(uint64_t key, const Object *string) {
    put_java_string(begin_constant(pools.string, key), string);
}

uint64_t loader_constant(const Loader *loader) {
    uint64_t key = 0;
    if (!loader || !claim_identity(loader, loader->realm, &key)) return key;
    const Object *object = handle_get(loader->object); // it is gone if the loader is being unloaded
    char *name = object ? string_to_c(known_load(object, OFFSET_CLASS_LOADER_NAME)) : NULL;
    ADD_NUMBERS(pools.loader, key, object ? class_constant(object_class(object)) : 0,
                text_constant(pools.symbol, loader == boot_loader ? "bootstrap" : name));
    string_free_c(name);
    return key;
}

uint64_t module_constant(const Module *module) {
    uint64_t key = 0;
    if (module && claim_identity(module, module->loader->realm, &key))
        ADD_NUMBERS(pools.module, key, symbol_constant(module->name), symbol_constant(module->version),
                    text_constant(pools.symbol, module->location), loader_constant(module->loader));
    return key;
}

static uint64_t package_constant(const Package *package) {
    uint64_t key = 0;
    if (!package || !package->name->length) return key;
    const Module *module = package->module;
    if (claim_identity(package, module->loader->realm, &key))
        ADD_NUMBERS(pools.package, key, symbol_constant(package->name), module_constant(module),
                    !module->name || module->is_open || package->exported_to_all);
    return key;
}

// Those of a member class are in its row of InnerClasses.
static uint16_t modifiers_of(const Class *class) {
    InnerClass row;
    for (InnerClassCursor rows = class_file_inner_classes(class->file); inner_class_next(&rows, &row);)
        if (utf8_same(constant_text(class->file, row.inner), symbol_utf8(class->name))) return row.access;
    return class->access & ~ACC_SUPER;
}

uint64_t class_constant(const Class *class) {
    uint64_t key = 0;
    if (!class || !claim_identity(class, class->realm, &key)) return key;
    bool is_hidden = class->flags & CLASS_HIDDEN;
    uint64_t name = text_constant(pools.symbol, is_hidden ? class_external_name(class) : class->name->text);
    ADD_NUMBERS(pools.class, key, loader_constant(class->loader), name, package_constant(class->package),
                modifiers_of(class), is_hidden);
    return key;
}

uint64_t class_key(const Class *class) { return identity_of(class, class->realm)->key; }

uint64_t primitive_constant(Kind kind) {
    static char subjects[KIND_COUNT];
    uint64_t key;
    if (claim_identity(&subjects[kind], boot_loader->realm, &key))
        ADD_NUMBERS(pools.class, key, loader_constant(boot_loader), text_constant(pools.symbol, kind_name(kind)), 0,
                    ACC_PUBLIC | ACC_FINAL | ACC_ABSTRACT, false);
    return key;
}

uint64_t method_constant(const Method *method) {
    uint64_t key = 0;
    if (method && claim_identity(method_origin(method), method->holder->realm, &key))
        ADD_NUMBERS(pools.method, key, class_constant(class_origin(method->holder)), symbol_constant(method->name),
                    symbol_constant(method->descriptor), method->access, (method->flags & METHOD_HIDDEN) != 0);
    return key;
}

uint64_t stack_constant(const RecordedStack *stack) {
    static const char type_names[FRAME_TYPE_COUNT][16] = {"Interpreted", "JIT compiled", "Inlined", "Native"};
    uint64_t key = 0;
    size_t size = sizeof stack->is_truncated + stack->count * sizeof *stack->frames;
    if (!stack->count || !claim_contents(pools.stack_trace, &stack->is_truncated, size, &key)) return key;
    ADD_NUMBERS(pools.stack_trace, key, stack->is_truncated, stack->count);
    Text *pool = &pools.stack_trace->pool;
    for (const RecordedFrame *frame = stack->frames; frame < stack->frames + stack->count; frame++) {
        const Method *method = from_low(frame->method);
        int line = method_line_number(method, frame->bci);
        put_number(pool, method_constant(method));
        put_number(pool, (uint32_t)MAXIMUM(line, -1));
        put_number(pool, frame->bci);
        put_number(pool, text_constant(pools.frame_type, type_names[frame->type]));
    }
    return key;
}

static uint64_t named_group_constant(uint64_t parent, const char *name) {
    SCOPED_TEXT(fields);
    put_number(&fields, parent);
    put_string(&fields, name);
    uint64_t key;
    if (claim_contents(pools.thread_group, fields.bytes, fields.length, &key))
        text_append_bytes(begin_constant(pools.thread_group, key), fields.bytes, fields.length);
    return key;
}

// Groups may nest deeper than the stack allows, so the far ancestors are left out.
static uint64_t group_constant(const Object *group, unsigned ancestors_wanted) {
    if (!group) return 0;
    const Object *parent = ancestors_wanted ? known_load(group, OFFSET_THREAD_GROUP_PARENT) : NULL;
    char *name = string_to_c(known_load(group, OFFSET_THREAD_GROUP_NAME));
    uint64_t key = named_group_constant(group_constant(parent, ancestors_wanted - 1), name);
    string_free_c(name);
    return key;
}

static bool claim_thread(uint64_t key) {
    void **is_known = hash_table_slot(&known_threads, (const void *)key);
    bool is_new = !*is_known;
    *is_known = &known_threads;
    return is_new;
}

uint64_t java_thread_key(const Object *java_thread) {
    return java_thread ? KNOWN_FIELD(uint64_t, java_thread, OFFSET_THREAD_TID) : 0;
}

uint64_t java_thread_constant(const Object *java_thread) {
    enum { MOST_ANCESTORS = 64 };
    uint64_t key = java_thread_key(java_thread);
    const Object *name = key ? known_load(java_thread, OFFSET_THREAD_NAME) : NULL; // null while it is being made
    if (!name) return 0;
    if (!claim_thread(key)) return key;
    const Object *holder = known_load(java_thread, OFFSET_THREAD_HOLDER);
    const Thread *running = java_thread_vm_thread(java_thread);
    uint64_t group = holder ? group_constant(known_load(holder, OFFSET_THREAD_HOLDER_GROUP), MOST_ANCESTORS)
                            : named_group_constant(0, "VirtualThreads");
    Text *pool = begin_constant(pools.thread, key);
    put_java_string(pool, holder ? name : NULL);
    put_number(pool, running ? (uint64_t)running->os_id : 0);
    put_java_string(pool, name);
    put_number(pool, key);
    put_number(pool, group);
    put_number(pool, !holder);
    return key;
}

uint64_t thread_constant(const Thread *thread) {
    if (thread->current_thread) return java_thread_constant(thread->current_thread);
    uint64_t key = VM_THREAD_KEYS + (uint64_t)thread->os_id;
    if (!claim_thread(key)) return key;
    Text *pool = begin_constant(pools.thread, key);
    put_string(pool, thread->name);
    put_number(pool, (uint64_t)thread->os_id);
    put_string(pool, NULL);
    put_fixed(pool, 0, 3); // no identifier, no group, and not virtual
    return key;
}

size_t constants_size(void) {
    size_t size = 0;
    FOR_EACH_RECORDED_TYPE(type) size += type->pool.length;
    return size;
}

uint32_t constants_take_pools(Text *text) {
    uint32_t count = 0;
    FOR_EACH_RECORDED_TYPE(type) {
        if (!type->pool_count) continue;
        put_number(text, type->id);
        put_number(text, type->pool_count);
        text_append_bytes(text, type->pool.bytes, type->pool.length);
        text_free(&type->pool);
        type->pool_count = 0;
        count++;
    }
    return count;
}

static void forget_contents(void) {
    hash_table_free(&known_contents);
    arena_free(&contents_arena);
    contents_arena = (Arena){.category = MEMORY_RUNTIME};
}

void constants_begin_epoch(void) {
    epoch++;
    forget_contents();
    hash_table_free(&known_threads);
}

static bool free_if_dead(void *identity, UNUSED void *context) {
    if (((Identity *)identity)->realm->is_reached) return false;
    memory_free(MEMORY_RUNTIME, identity);
    return true;
}

// Stack traces are known by the addresses of their methods, which may now be used again.
void constants_forget_dead(void) {
    hash_table_remove_if(&identities, free_if_dead, NULL);
    forget_contents();
}
