#include "model/names.h"

#include "base/fault_injection.h"
#include "base/memory.h"
#include "base/text.h"
#include "classfile/descriptor.h"
#include "model/loader.h"

#include <fnmatch.h>
#include <pthread.h>

enum { RING_SIZE = 16 };

typedef struct Ring {
    Text texts[RING_SIZE];
    unsigned next;
} Ring;

static pthread_key_t ring_key;

static void free_ring(void *value) {
    Ring *ring = value;
    for (unsigned i = 0; i < RING_SIZE; i++) text_free(&ring->texts[i]);
    memory_free(MEMORY_RUNTIME, ring);
}

static void make_ring_key(void) { CHECK(pthread_key_create(&ring_key, free_ring) == 0); }

static Text *next_text(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_ring_key);
    Ring *ring = pthread_getspecific(ring_key);
    if (!ring) {
        ring = MEMORY_NEW(MEMORY_RUNTIME, Ring);
        if (fault_strikes(FAULT_C_HEAP) || pthread_setspecific(ring_key, ring))
            memory_exhausted(MEMORY_RUNTIME, sizeof(Ring));
    }
    Text *text = &ring->texts[ring->next++ % RING_SIZE];
    text_truncate(text, 0);
    return text;
}

static void append_dotted(Text *text, Utf8 name) {
    size_t start = text->length;
    text_append_bytes(text, name.bytes, name.length);
    text_replace(text, start, '/', '.');
}

// A hidden class's suffix follows a plus sign inside the VM, and a slash outside.
static void reveal_suffix(Text *text, const Class *class) {
    if (class_innermost(class)->flags & CLASS_HIDDEN) *strrchr(text->bytes, '+') = '/';
}

static void append_class(Text *text, const Class *class) {
    append_dotted(text, symbol_utf8(class->name));
    reveal_suffix(text, class);
}

static void append_type(Text *text, const char *descriptor) {
    size_t dimensions = 0;
    while (descriptor[dimensions] == '[') dimensions++;
    DescriptorType element = descriptor_type(descriptor + dimensions);
    if (element.kind == KIND_REFERENCE)
        append_dotted(text, descriptor_class_name(element.text));
    else
        text_append(text, kind_name(element.kind));
    while (dimensions--) text_append(text, "[]");
}

const char *external_name(const Symbol *name) {
    Text *text = next_text();
    append_dotted(text, symbol_utf8(name));
    return text_string(text);
}

const char *class_external_name(const Class *class) {
    Text *text = next_text();
    append_class(text, class);
    return text->bytes;
}

const char *class_type_name(const Class *class) {
    if (!class_is_array(class)) return class_external_name(class);
    Text *text = next_text();
    append_type(text, class->name->text);
    reveal_suffix(text, class);
    return text->bytes;
}

const char *descriptor_type_name(const char *descriptor) {
    Text *text = next_text();
    append_type(text, descriptor);
    return text->bytes;
}

const char *signature_external_name(const Class *class, const Symbol *name, const Symbol *descriptor) {
    Text *text = next_text();
    append_type(text, descriptor_result(descriptor->text).text.bytes);
    text_append_char(text, ' ');
    if (class) {
        append_class(text, class);
        text_append_char(text, '.');
    }
    text_format(text, "%s(", name->text);
    DescriptorType type;
    const char *separator = "";
    for (const char *cursor = descriptor->text; descriptor_next_parameter(&cursor, &type); separator = ", ") {
        text_append(text, separator);
        append_type(text, type.text.bytes);
    }
    text_append_char(text, ')');
    return text->bytes;
}

const char *method_external_name(const Method *method) {
    return signature_external_name(method->holder, method->name, method->descriptor);
}

const char *unqualified_method_name(const Method *method) {
    return signature_external_name(NULL, method->name, method->descriptor);
}

const char *class_sort(const Class *class) {
    return class_is_interface(class) ? "interface" : class->access & ACC_ABSTRACT ? "abstract class" : "class";
}

// The JDK's own modules go without their version.
static bool shows_version(const Module *module) {
    if (!module->version) return false;
    const char *location = module->location;
    if (!location) return true;
    LoaderRole role = module->loader->role;
    if (strncmp(location, "jrt:/java.", 10) == 0) return false;
    return strncmp(location, "jrt:/jdk.", 9) != 0 || (role != LOADER_BOOT && role != LOADER_PLATFORM);
}

static void append_home(Text *text, const Class *class) {
    const Module *module = class_module(class);
    if (module->name)
        text_format(text, "in module %s", module->name->text);
    else
        text_append(text, "in unnamed module");
    if (shows_version(module)) text_format(text, "@%s", module->version->text);
    text_format(text, " of loader %s", class->loader->description);
}

static void append_whereabouts(Text *text, const Class *class) {
    append_class(text, class);
    text_append(text, " is ");
    append_home(text, class);
}

const char *class_whereabouts(const Class *class, bool with_parent) {
    Text *text = next_text();
    append_whereabouts(text, class);
    if (with_parent && class->loader->role == LOADER_CUSTOM)
        text_format(text, ", parent loader %s", class->loader->parent->description);
    return text->bytes;
}

const char *classes_whereabouts(const Class *first, const Class *second) {
    Text *text = next_text();
    if (class_module(first) == class_module(second)) {
        append_class(text, first);
        text_append(text, " and ");
        append_class(text, second);
        text_append(text, " are ");
        append_home(text, first);
    } else {
        append_whereabouts(text, first);
        text_append(text, "; ");
        append_whereabouts(text, second);
    }
    return text->bytes;
}

bool method_matches(const Method *method, const char *pattern) {
    SCOPED_TEXT(name);
    text_format(&name, "%s::%s", class_external_name(method->holder), method->name->text);
    return !fnmatch(pattern, name.bytes, FNM_NOESCAPE);
}

bool class_matches(const Class *class, const char *pattern) {
    return !fnmatch(pattern, class_external_name(class), FNM_NOESCAPE);
}
