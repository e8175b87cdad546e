#include "observatory/aim.h"

#include "base/flags.h"
#include "diag/identity.h"
#include "model/loader.h"
#include "model/names.h"
#include "os/sync.h"

#include <sys/stat.h>

enum { LARGEST_SOURCE = 512 * KILOBYTE };

static bool class_is_of_user(const Class *class) { return !(class->flags & (CLASS_TRUSTED | CLASS_HIDDEN)); }

static bool declares_main(const Class *class) {
    for (unsigned index = 0; index < class->method_count; index++)
        if (symbol_equals(class->methods[index].name, "main")) return true;
    return false;
}

// The launcher's command does not name the main class of a jar or of a source file. That is the first class with a
// main method, and it is loaded before any of the program is linked.
static const Symbol *home_package(const Realm *realm) {
    static const Symbol *_Atomic home;
    static const Class *_Atomic searched; // with all that are older in its realm
    if (home) return home;
    const Symbol *found = NULL;
    const Class *newest = realm->newest_class;
    for (const Class *class = newest; class && class != searched; class = class->next_in_realm)
        if (class_is_of_user(class) && declares_main(class)) found = class->package->name;
    if (found) home = symbol_intern(found->text, found->length);
    searched = newest;
    return home;
}

static bool is_at_home(const Class *class) {
    const Symbol *home = home_package(class->realm), *package = class->package->name;
    if (!home || !symbol_starts_with(package, home->text)) return false;
    return package->length == home->length || package->text[home->length] == '/';
}

static bool has_aimed_package(const Class *class, bool adds) {
    static Mutex lock;
    static HashTable packages;
    const Symbol *name = class->package->name;
    mutex_lock(&lock);
    bool is_known = hash_table_get(&packages, name);
    if (adds && !is_known) hash_table_put(&packages, symbol_intern(name->text, name->length), &packages);
    mutex_unlock(&lock);
    return is_known || adds;
}

// Frameworks put the classes that they generate in the program's packages.
static bool has_source(const Class *class) {
    SCOPED_TEXT(path);
    source_append_path(&path, class);
    return path.length;
}

bool aim_covers(const Method *method) {
    const Class *class = method->holder;
    const char *pattern = flags.ObserveOnly;
    if (method->flags & (METHOD_BUILTIN | METHOD_VM_MADE) || !class_is_of_user(class)) return false;
    if (!pattern) return is_at_home(class) && has_source(class);
    return (strstr(pattern, "::") ? method_matches(method, pattern) : class_matches(class, pattern)) &&
           has_aimed_package(class, true);
}

bool aim_owns(const Class *class) {
    return !(class->flags & CLASS_TRUSTED) && !class_is_array(class) &&
           (is_at_home(class) || has_aimed_package(class, false));
}

// The name comes from the class file, so it must not lead out of its package's folder, or to a file of another kind.
void source_append_path(Text *path, const Class *class) {
    unsigned index = attribute_index(class->file, class_file_attributes(class->file), ATTRIBUTE_SOURCE_FILE);
    if (!index || strchr(class->package->name->text, '.')) return;
    SCOPED_TEXT(name);
    text_format(&name, "%.*s", UTF8_ARGUMENTS(constant_utf8(class->file, index)));
    const char *suffix = strrchr(text_string(&name), '.');
    if (!suffix || strchr(name.bytes, '/') || !list_contains(".java,.kt,.scala,.groovy,.clj", suffix)) return;
    text_format(path, "%s%s%s", class->package->name->text, class->package->name->length ? "/" : "", name.bytes);
}

static bool read_from(const char *folder, size_t folder_length, const char *path, Text *text) {
    SCOPED_TEXT(file);
    text_format(&file, "%.*s/%s", (int)folder_length, folder, path);
    struct stat status;
    return stat(file.bytes, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= LARGEST_SOURCE &&
           text_append_file(text, file.bytes);
}

static bool read_from_any(const char *folders, const char *path, Text *text) {
    for (const char *folder = folders; folder && *folder; folder += strspn(folder, ":")) {
        size_t length = strcspn(folder, ":");
        if (length && read_from(folder, length, path, text)) return true;
        folder += length;
    }
    return false;
}

const char *source_launcher_arguments(void) {
    static const char launcher[] = "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher ";
    const char *command = vm_identity.command;
    return command && strncmp(command, launcher, strlen(launcher)) == 0 ? command + strlen(launcher) : NULL;
}

// A file that the launcher compiles may lie anywhere, whatever its package.
static bool read_beside_launched_file(const char *path, Text *text) {
    const char *file = source_launcher_arguments();
    if (!file) return false;
    const char *suffix = strstr(file, ".java"), *slash = suffix ? memrchr(file, '/', (size_t)(suffix - file)) : NULL;
    const char *folder = slash ? file : ".";
    size_t length = slash ? (size_t)(slash - file) : 1;
    return read_from(folder, length, path, text) || read_from(folder, length, basename(path), text);
}

bool source_read(const char *path, Text *text) {
    return read_from_any(flags.ObserveSources, path, text) || read_beside_launched_file(path, text) ||
           read_from_any(vm_identity.class_path, path, text) ||
           read_from_any(".:src:src/main/java:src/main/kotlin:src/main/scala", path, text);
}
