// perf reads a text file of address ranges. gdb reads small ELF images from a list that it finds by two symbol names,
// as the "JIT Compilation Interface" chapter of its manual lays down.
#include "diag/code_names.h"

#include "base/flags.h"
#include "base/hash_table.h"
#include "base/log.h"
#include "code/code.h"
#include "model/names.h"
#include "os/sync.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct GdbEntry {
    struct GdbEntry *next;
    struct GdbEntry *previous;
    const void *image;
    uint64_t image_size;
} GdbEntry;

enum { GDB_REGISTER = 1, GDB_UNREGISTER = 2 };

typedef struct GdbDescriptor {
    uint32_t version;
    uint32_t action;
    GdbEntry *subject;
    GdbEntry *first;
} GdbDescriptor;

// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((used)) GdbDescriptor __jit_debug_descriptor = {.version = 1};
__attribute__((used, noinline)) void __jit_debug_register_code(void) { __asm__ volatile("" ::: "memory"); }
// NOLINTEND(bugprone-reserved-identifier)

enum { TEXT_SECTION = 1, SYMBOL_SECTION, STRING_SECTION, SECTION_COUNT };
static const char SECTION_NAMES[] = "\0.text";

typedef struct GdbImage {
    Elf64_Ehdr header;
    Elf64_Shdr sections[SECTION_COUNT];
    Elf64_Sym symbols[2];
    char strings[]; // SECTION_NAMES, then the code's name
} GdbImage;

static Mutex lock;
static int perf_map = -1;
static HashTable gdb_entries = {.category = MEMORY_CODE}; // by Code

static void tell_gdb(uint32_t action, GdbEntry *entry) {
    __jit_debug_descriptor.action = action;
    __jit_debug_descriptor.subject = entry;
    __jit_debug_register_code();
}

static void add_gdb_entry(const Code *code, const Text *name) {
    size_t strings_size = sizeof SECTION_NAMES + name->length + 1;
    GdbEntry *entry = memory_allocate_zeroed(MEMORY_CODE, sizeof(GdbEntry) + sizeof(GdbImage) + strings_size);
    GdbImage *image = (GdbImage *)(entry + 1);
    image->header = (Elf64_Ehdr){.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                                 .e_type = ET_REL,
                                 .e_machine = EM_X86_64,
                                 .e_version = EV_CURRENT,
                                 .e_shoff = offsetof(GdbImage, sections),
                                 .e_ehsize = sizeof(Elf64_Ehdr),
                                 .e_shentsize = sizeof(Elf64_Shdr),
                                 .e_shnum = SECTION_COUNT,
                                 .e_shstrndx = STRING_SECTION};
    image->sections[TEXT_SECTION] = (Elf64_Shdr){.sh_name = 1,
                                                 .sh_type = SHT_NOBITS,
                                                 .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                                 .sh_addr = (uintptr_t)code->start,
                                                 .sh_size = code->size};
    image->sections[SYMBOL_SECTION] = (Elf64_Shdr){.sh_type = SHT_SYMTAB,
                                                   .sh_offset = offsetof(GdbImage, symbols),
                                                   .sh_size = sizeof image->symbols,
                                                   .sh_link = STRING_SECTION,
                                                   .sh_info = 1, // the first global symbol
                                                   .sh_entsize = sizeof(Elf64_Sym)};
    image->sections[STRING_SECTION] =
        (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_offset = offsetof(GdbImage, strings), .sh_size = strings_size};
    image->symbols[1] = (Elf64_Sym){.st_name = sizeof SECTION_NAMES,
                                    .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                                    .st_shndx = TEXT_SECTION,
                                    .st_size = code->size};
    memcpy(image->strings, SECTION_NAMES, sizeof SECTION_NAMES);
    memcpy(image->strings + sizeof SECTION_NAMES, name->bytes, name->length);

    *entry = (GdbEntry){__jit_debug_descriptor.first, NULL, image, sizeof(GdbImage) + strings_size};
    if (entry->next) entry->next->previous = entry;
    __jit_debug_descriptor.first = entry;
    hash_table_put(&gdb_entries, code, entry);
    tell_gdb(GDB_REGISTER, entry);
}

static void name_code(const Code *code) {
    SCOPED_TEXT(name);
    if (code->kind == CODE_BASELINE || code->kind == CODE_OPTIMIZED)
        text_format(&name, "%s::%s[%s %u]", class_external_name(code->method->holder), code->method->name->text,
                    code->kind == CODE_BASELINE ? "baseline" : "optimized", code->number);
    else
        text_append(&name, code->name);
    mutex_lock(&lock);
    if (perf_map >= 0) dprintf(perf_map, "%x %x %s\n", to_low(code->start), code->size, text_string(&name));
    if (flags.GdbNames) add_gdb_entry(code, &name);
    mutex_unlock(&lock);
}

static void forget_code(const Code *code) {
    mutex_lock(&lock);
    GdbEntry *entry = hash_table_remove(&gdb_entries, code);
    if (entry) {
        *(entry->previous ? &entry->previous->next : &__jit_debug_descriptor.first) = entry->next;
        if (entry->next) entry->next->previous = entry->previous;
        tell_gdb(GDB_UNREGISTER, entry);
        memory_free(MEMORY_CODE, entry);
    }
    mutex_unlock(&lock);
}

void code_names_initialize(void) {
    if (flags.PerfMap) {
        SCOPED_TEXT(path);
        text_format(&path, "/tmp/perf-%d.map", getpid());
        perf_map = open(text_string(&path), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
        if (perf_map < 0) log_warning("Cannot write %s: %m", text_string(&path));
    }
    if (flags.PerfMap || flags.GdbNames) code_observer = (CodeObserver){name_code, forget_code};
}
