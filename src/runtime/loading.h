// Loading and defining classes (JVMS 5.3). A function that takes a Thread may run Java code and reach a safepoint; if
// it returns null or false, an exception is pending, unless it says otherwise. Names are in internal form.
#pragma once

#include "heap/barrier.h"
#include "model/loader.h"
#include "model/well_known.h"

typedef struct LoadingOptions {
    const char *java_home;
    const char *boot_class_path_append; // paths joined with a colon; may be null
    const char *const *patches;         // each is "module=path:path"
    size_t patch_count;
    bool enable_preview;
    bool finalization_disabled;
} LoadingOptions;
extern LoadingOptions loading_options;

// Opens the JDK's image and makes the first classes, the primitive and array classes and their mirrors. It needs the
// heap, the stubs and an attached running thread, and runs no Java code. On false it has printed why.
bool loading_initialize(Thread *thread, const LoadingOptions *options);

// The Loader of a java.lang.ClassLoader, made on first use; the boot loader for null. No safepoint.
Loader *loader_of(Object *class_loader);

// A class or an array class; NoClassDefFoundError if there is none.
Class *class_load(Thread *thread, Loader *loader, const Symbol *name);
// The same, but where the boot loader finds nothing it gives null with no exception, and the ClassNotFoundException of
// another loader stays as it is.
Class *class_try_load(Thread *thread, Loader *loader, const Symbol *name);
// The mirror of the type whose field descriptor, or V, starts at *descriptor, which is moved past it.
Object *mirror_load(Thread *thread, Loader *loader, const char **descriptor);

Class *class_array_of(Thread *thread, Class *component);
// From the mirror of any type but void.
Class *class_array_of_mirror(Thread *thread, Object *component);

Class *known_class(Thread *thread, KnownClass class);             // loaded
Class *known_class_initialized(Thread *thread, KnownClass class); // and initialised
Method *known_method(Thread *thread, KnownMethod method);         // its class is initialised

typedef struct Definition {
    Loader *loader;
    const Symbol *name;   // null takes the one in the bytes
    const uint8_t *bytes; // they are copied
    size_t length;
    Handle protection_domain;
    const char *source;  // for the log; may be null
    bool was_read_by_vm; // from a file, and so was not generated
    bool is_transformed; // by an agent
    // Hidden classes only.
    bool hidden;
    bool weak;        // it may be unloaded before its loader
    bool trusted;     // the VM's annotations count, whatever the loader
    bool is_vm_made;  // it is neither checked nor verified
    Class *nest_host; // null for a nest of its own
    Handle class_data;
} Definition;

// A hidden class gets a handle in the current scope, since nothing else may keep it loaded.
Class *class_define(Thread *thread, const Definition *definition);

static inline Object *class_mirror(const Class *class) {
    barrier_keep_alive(*class->mirror); // the class may have been found in a list that does not keep it loaded
    return *class->mirror;
}
Object *primitive_mirror(Kind kind); // void included
// KIND_REFERENCE unless it mirrors a primitive type or void.
static inline Kind mirror_kind(const Object *mirror) { return KNOWN_FIELD(Kind, mirror, OFFSET_CLASS_VM_KIND); }
