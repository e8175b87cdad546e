#include "jdk/properties.h"

#include "base/flags.h"
#include "jdk/arguments.h"
#include <dlfcn.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static Property *find_property(const char *name) {
    VECTOR_FOR_EACH (property, &vm_arguments.properties) {
        if (strcmp(property->name, name) == 0) return property;
    }
    return NULL;
}

const char *arguments_property(const char *name) {
    const Property *property = find_property(name);
    return property ? property->value : NULL;
}

void property_set(const char *name, const char *value) {
    Property *property = find_property(name);
    if (property)
        property->value = value;
    else
        VECTOR_PUSH(&vm_arguments.properties, (Property){name, value});
}

// This library is HOME/lib/server/libjvm.so.
static const char *find_java_home(void) {
    Dl_info library;
    char path[PATH_MAX];
    if (!dladdr(&vm_arguments, &library) || !realpath(library.dli_fname, path))
        arguments_exit_during_initialization("Could not find the path of libjvm.so");
    for (int level = 0; level < 3 && strrchr(path, '/'); level++) *strrchr(path, '/') = '\0';
    return arena_format(&vm_arguments.arena, "%s", path);
}

void properties_set_defaults(void) {
    const char *home = find_java_home(), *search_path = getenv("LD_LIBRARY_PATH");
    vm_arguments.boot_library_path = arena_format(&vm_arguments.arena, "%s/lib", home);
    property_set("java.home", home);
    property_set("sun.boot.library.path", vm_arguments.boot_library_path);
    property_set("java.library.path",
                 arena_format(&vm_arguments.arena, "%s%s/usr/java/packages/lib:/usr/lib64:/lib64:/lib:/usr/lib",
                              search_path ? search_path : "", search_path ? ":" : ""));
    property_set("java.class.path", "");
}

static const char *execution_mode(void) {
    if (!flags.UseCompiler || flags.TieredStopAtLevel == 0) return "interpreted mode";
    return flags.UseInterpreter ? "mixed mode" : "compiled mode";
}

void properties_finish(void) {
    vm_arguments.java_home = arguments_property("java.home");
    property_set("java.vm.specification.name", "Java Virtual Machine Specification");
    property_set("java.vm.specification.vendor", "Oracle Corporation");
    property_set("java.vm.specification.version", "25");
    property_set("java.vm.name", "Bromo 64-Bit Server VM for OpenJDK"); // libraries look for these words
    property_set("java.vm.vendor", "Bromo");
    property_set("java.vm.version", "25+bromo");
    property_set("java.vm.info", execution_mode());
    property_set("jdk.debug", "release");
    if (flags.UseCompiler) property_set("sun.management.compiler", "Bromo 64-Bit Tiered Compilers");
    if (vm_arguments.boot_class_path_append)
        property_set("jdk.boot.class.path.append", vm_arguments.boot_class_path_append);
    if (FLAG_IS_GIVEN(MaxDirectMemorySize))
        property_set("sun.nio.MaxDirectMemorySize",
                     arena_format(&vm_arguments.arena, "%zu", flags.MaxDirectMemorySize));
    if (FLAG_IS_GIVEN(AutoBoxCacheMax))
        property_set("java.lang.Integer.IntegerCache.high",
                     arena_format(&vm_arguments.arena, "%" PRId64, flags.AutoBoxCacheMax));
}
