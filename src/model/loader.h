// Class loaders, their packages and their modules, as the VM sees them. All live in metaspace. Any thread may call
// these functions; none loads, throws or reaches a safepoint, and those that only read take no lock.
#pragma once

#include "model/metaspace.h"
#include "model/name_table.h"

typedef struct Module Module;

typedef enum __attribute__((packed)) LoaderRole {
    LOADER_BOOT,
    LOADER_PLATFORM,
    LOADER_APPLICATION,
    LOADER_CUSTOM
} LoaderRole;

// It grows at the head while it is read, and loses the modules that are unloaded.
typedef struct ModuleList {
    const Module *module;
    struct ModuleList *next;
} ModuleList;
void module_list_add(ModuleList *_Atomic *list, const Module *module);

struct Loader {
    Handle object; // a root slot; a null handle for the boot loader
    Module *unnamed_module;
    Loader *parent;          // null for the boot loader
    const char *description; // as messages name it
    LoaderRole role;
    Realm *realm;
    Module *modules;   // the named ones
    NameTable classes; // those of which it is an initiating loader; no arrays
    NameTable packages;
    NameTable constraints;
};

struct Module {
    const Symbol *name;    // dotted; null if unnamed
    const Symbol *version; // may be null
    const char *location;  // may be null
    Loader *loader;
    Handle object; // a root slot
    ModuleList *_Atomic reads;
    Module *next; // of its loader
    _Atomic bool reads_unnamed;
    _Atomic bool is_transformed; // by an agent, whose classes it then reads
    bool is_open;                // it exports everything
};

// A run-time package: two classes are in the same one exactly when their `package` pointers are equal.
struct Package {
    const Symbol *name; // internal form; empty for the unnamed package
    Module *module;
    const char *_Atomic source; // of the boot loader's first class in it
    ModuleList *_Atomic exports;
    _Atomic LowPointer shortcuts; // see runtime/shortcuts.h
    _Atomic bool exported_to_all;
    _Atomic bool exported_to_unnamed;
};

extern Loader *boot_loader;
extern Module *java_base; // it has no object until the class library defines it

Loader *loader_create(LoaderRole role, Loader *parent, const char *description);
// For unloading, with the world stopped: a live loader drops what it knows of the realms that are not reached, and then
// a dead one frees what it has outside metaspace.
void loader_forget_dead(Loader *loader);
void loader_free_parts(Loader *loader);

// The class of that name for which `loader` is a recorded initiating loader, or null. For an array name, the array
// class if it has been made.
Class *loader_find_class(const Loader *loader, const Symbol *name);

// Makes `loader` an initiating loader of `class`, and gives null. If its constraints or its table demand another class
// of that name, gives that one instead.
Class *loader_record_class(Loader *loader, Class *class);
// What loader_record_class would refuse any new class of that name for.
Class *loader_demanded_class(const Loader *loader, const Symbol *name);

// Demands that both loaders mean one class by `name` (JVMS 5.3.4). False if they already differ.
bool loaders_constrain(Loader *first, Loader *second, const Symbol *name);

Utf8 package_name_of(Utf8 class_name);
Package *loader_find_package(const Loader *loader, Utf8 name); // null if it has none
// The package of that name in the module's loader. A new one belongs to `module`, and the name must live as long as the
// loader.
Package *module_claim_package(Module *module, const Symbol *name);

Module *module_create(Loader *loader, const Symbol *name); // callers that give a name exclude each other
static inline Module *class_module(const Class *class) { return class->package->module; }
bool module_reads(const Module *from, const Module *to);
bool package_is_exported(const Package *package, const Module *to);
