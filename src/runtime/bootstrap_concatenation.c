// StringConcatFactory. Sites whose arguments have the same kinds share one class, which calls the class library's own
// helpers to size and fill the result. A site's text is an instance of that class, passed as the appendix.
#include "base/hash_table.h"
#include "base/symbol.h"
#include "os/sync.h"
#include "runtime/allocation.h"
#include "runtime/bootstraps.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/java_call.h"
#include "runtime/loading.h"
#include "runtime/reflection.h"

#define HELPER "java/lang/StringConcatHelper"
#define BASE HELPER "$StringConcatBase" // holds the pieces of text, with their length and their coder
#define STRING "Ljava/lang/String;"

enum { TAG_ARGUMENT = 1, TAG_CONSTANT = 2, MOST_SLOTS = 200 };

static HashTable invokers = {.category = MEMORY_RUNTIME}; // by descriptor
static Mutex invokers_lock;

// The text before each argument and after the last, as a String[]. Null if the recipe does not fit the site.
static Object *split_recipe(StandardSite *site, Utf8 recipe) {
    Thread *thread = site->thread;
    Handle pieces = handle_new(thread, new_known_array(thread, KNOWN_STRING, (int32_t)site->signature.count + 1));
    SCOPED_TEXT(piece);
    unsigned filled = 0, next_constant = 1;
    for (size_t at = 0; at <= recipe.length && !has_exception(thread); at++) {
        if (at == recipe.length || recipe.bytes[at] == TAG_ARGUMENT) {
            if (filled > site->signature.count) return NULL;
            Object *string = reflect_utf8(thread, (Utf8){text_string(&piece), piece.length});
            array_store(*pieces, filled++, string);
            text_truncate(&piece, 0);
        } else if (recipe.bytes[at] == TAG_CONSTANT) {
            unsigned index = site_argument(site, next_constant++, CONSTANT_STRING);
            if (!index) return NULL;
            Utf8 text = constant_text(site->caller->file, index);
            text_append_bytes(&piece, text.bytes, text.length);
        } else {
            text_append_char(&piece, recipe.bytes[at]);
        }
    }
    bool fits = filled == site->signature.count + 1 && next_constant == site->arguments.count;
    return fits && !has_exception(thread) ? *pieces : NULL;
}

// The helpers take no byte or short, and any reference as an Object.
static const char *erased_descriptor(StandardSite *site, Kind kind) {
    if (kind == KIND_REFERENCE) return "Ljava/lang/Object;";
    return site_descriptor(site, (Type){kind == KIND_BYTE || kind == KIND_SHORT ? KIND_INT : kind, NULL});
}

// These are first turned into strings, which take their place among the locals.
static bool becomes_string(Kind kind) { return kind == KIND_REFERENCE || kind == KIND_FLOAT || kind == KIND_DOUBLE; }

static void write_part(ClassWriter *writer, Kind kind, unsigned local) {
    write_load(writer, becomes_string(kind) ? KIND_REFERENCE : kind, local);
}

// Calls the overload for a part, whose type goes between `before` and `after` in the descriptor.
static void write_helper_call(StandardSite *site, const char *name, const char *before, Kind kind, const char *after) {
    const char *type = becomes_string(kind) ? STRING : erased_descriptor(site, kind);
    write_call(&site->writer, OP_INVOKESTATIC, HELPER, name, arena_format(&site->arena, "%s%s%s", before, type, after));
}

static void write_base_field(StandardSite *site, const char *name, const char *descriptor) {
    write_load(&site->writer, KIND_REFERENCE, site->signature.slots);
    write_field_access(&site->writer, OP_GETFIELD, BASE, name, descriptor);
}

static void write_piece(StandardSite *site, unsigned index) {
    write_base_field(site, "constants", "[" STRING);
    write_integer(&site->writer, (int)index);
    write_instruction(&site->writer, OP_AALOAD);
}

#define FOR_EACH_PART(kind, local, site)                                                     \
    for (unsigned part = 0, local UNUSED = 0, kind;                                          \
         part < (site)->signature.count && (kind = (site)->signature.parameters[part].kind); \
         local += kind_slots(kind), part++)

// The result is measured, and then filled from its end.
static bool define_invoker(StandardSite *site, const char *descriptor) {
    ClassWriter *writer = &site->writer;
    const Signature *parts = &site->signature;
    unsigned coder = parts->slots + 1, position = coder + 1, buffer = position + 1;
    class_writer_begin(writer, "java/lang/String$$StringConcat", BASE);

    write_base_field(site, "coder", "B");
    FOR_EACH_PART(kind, local, site) {
        if (becomes_string(kind)) {
            write_load(writer, kind, local);
            write_call(writer, OP_INVOKESTATIC, HELPER, "stringOf",
                       arena_format(&site->arena, "(%s)" STRING, erased_descriptor(site, kind)));
            write_instruction(writer, OP_DUP);
            write_store(writer, KIND_REFERENCE, local);
            write_call(writer, OP_INVOKEVIRTUAL, "java/lang/String", "coder", "()B");
            write_instruction(writer, OP_IOR);
        } else if (kind == KIND_CHAR) {
            write_load(writer, kind, local);
            write_helper_call(site, "stringCoder", "(", kind, ")B");
            write_instruction(writer, OP_IOR);
        }
    }
    write_store(writer, KIND_INT, coder);

    write_piece(site, parts->count);
    write_base_field(site, "length", "I");
    FOR_EACH_PART(kind, local, site) {
        write_part(writer, kind, local);
        write_helper_call(site, "stringSize", "(I", kind, ")I");
    }
    write_piece(site, parts->count);
    write_call(writer, OP_INVOKEVIRTUAL, "java/lang/String", "length", "()I");
    write_instruction(writer, OP_ISUB);
    write_instruction(writer, OP_DUP);
    write_store(writer, KIND_INT, position);
    write_load(writer, KIND_INT, coder);
    write_call(writer, OP_INVOKESTATIC, HELPER, "newArrayWithSuffix", "(" STRING "IB)[B");
    write_store(writer, KIND_REFERENCE, buffer);

    write_load(writer, KIND_INT, position);
    for (unsigned index = parts->count, local = parts->slots; index-- > 0;) {
        Kind kind = parts->parameters[index].kind;
        write_load(writer, KIND_INT, coder);
        write_load(writer, KIND_REFERENCE, buffer);
        write_part(writer, kind, local -= kind_slots(kind));
        write_piece(site, index);
        write_helper_call(site, "prepend", "(IB[B", kind, STRING ")I");
    }
    write_instruction(writer, OP_POP);

    write_type_instruction(writer, OP_NEW, "java/lang/String");
    write_instruction(writer, OP_DUP);
    write_load(writer, KIND_REFERENCE, buffer);
    write_load(writer, KIND_INT, coder);
    write_call(writer, OP_INVOKESPECIAL, "java/lang/String", "<init>", "([BB)V");
    write_return(writer, KIND_REFERENCE);
    return site_define_invoker(site, known_classes[KNOWN_STRING], descriptor, 7, buffer + 1);
}

// Racing threads may each define a class.
static bool find_invoker(StandardSite *site) {
    SCOPED_TEXT(text);
    text_append_char(&text, '(');
    FOR_EACH_PART(kind, local, site) text_append(&text, erased_descriptor(site, kind));
    text_append(&text, "L" BASE ";)" STRING);
    const Symbol *descriptor = symbol_intern(text.bytes, text.length);

    mutex_lock(&invokers_lock);
    site->invoker = hash_table_get(&invokers, descriptor);
    mutex_unlock(&invokers_lock);
    if (site->invoker) return true;
    if (!define_invoker(site, descriptor->text)) return false;
    mutex_lock(&invokers_lock);
    hash_table_put(&invokers, descriptor, site->invoker);
    mutex_unlock(&invokers_lock);
    return true;
}

bool link_concatenation(StandardSite *site) {
    Thread *thread = site->thread;
    const Signature *parts = &site->signature;
    unsigned index = site_argument(site, 0, CONSTANT_STRING);
    if (!index || parts->result.class != known_classes[KNOWN_STRING] || parts->slots > MOST_SLOTS) return false;
    Utf8 recipe = constant_text(site->caller->file, index);
    Handle pieces = handle_new(thread, split_recipe(site, recipe));
    if (!*pieces) return false;

    // A helper does `a + b` alone, and copies nothing if either is empty.
    if (parts->count == 2 && recipe.length == 2 && parts->parameters[0].class && parts->parameters[1].class)
        return (site->invoker = known_method(thread, CALL_STRING_CONCAT_HELPER_SIMPLE_CONCAT)) != NULL;

    Method *constructor = known_method(thread, CALL_STRING_CONCAT_BASE_NEW);
    if (!constructor || !find_invoker(site)) return false;
    Handle text = handle_new(thread, new_instance(thread, site->invoker->holder));
    if (*text) JAVA_CALL(thread, constructor, value_object(*text), value_object(*pieces));
    site->appendix = *text;
    return !has_exception(thread);
}
