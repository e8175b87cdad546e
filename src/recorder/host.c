// The periodic events that tell of the machine and the process, mostly from /proc.
#include "recorder/periodic.h"

#include <link.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

// What follows the colon in the first line of a file of /proc that starts with the key, or null.
static const char *find_value(const char *text, const char *key) {
    for (const char *line = text; line; line = strchr(line, '\n'), line += line != NULL) {
        if (strncmp(line, key, strlen(key)) != 0) continue;
        const char *value = line + strlen(key) + strspn(line + strlen(key), " \t");
        if (*value == ':') return value + 1 + strspn(value + 1, " \t");
    }
    return NULL;
}

static int64_t find_number(const Text *file, const char *key, int64_t unit) {
    const char *value = find_value(text_string(file), key);
    return value ? strtoll(value, NULL, 10) * unit : MISSING_NUMBER;
}

static void append_line(Text *text, const char *line) {
    if (line) text_append_bytes(text, line, strcspn(line, "\n"));
}

static void emit_system(Occasion occasion) {
    struct utsname names;
    if (uname(&names) != 0) return;
    SCOPED_TEXT(text);
    text_append_file(&text, "/etc/os-release");
    text_format(&text, "uname: %s %s %s %s\nlibc: ", names.sysname, names.release, names.version, names.machine);
    char library[64] = "";
    confstr(_CS_GNU_LIBC_VERSION, library, sizeof library);
    text_append(&text, library);
    EMIT(OSInformation, occasion, text.bytes);
}

static void emit_processors(EventName name, Occasion occasion) {
    SCOPED_TEXT(file);
    SCOPED_TEXT(model);
    SCOPED_TEXT(features);
    text_append_file(&file, "/proc/cpuinfo");
    append_line(&model, find_value(text_string(&file), "model name"));
    append_line(&features, find_value(text_string(&file), "flags"));
    if (name == EVENT_VirtualizationInformation)
        return EMIT(VirtualizationInformation, occasion,
                    strstr(text_string(&features), "hypervisor") ? "Hypervisor" : "No virtualization detected");
    int64_t threads = get_nprocs(), siblings = find_number(&file, "siblings", 1);
    int64_t cores = find_number(&file, "cpu cores", 1);
    int64_t sockets = siblings > 0 && cores > 0 ? MAXIMUM(threads / siblings, 1) : MISSING_NUMBER;
    EMIT(CPUInformation, occasion, model.bytes, features.bytes, sockets, sockets > 0 ? sockets * cores : MISSING_NUMBER,
         threads);
}

static void emit_environment(Occasion occasion) {
    for (char **entry = environ; entry && *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals) continue;
        SCOPED_TEXT(key);
        text_append_bytes(&key, *entry, (size_t)(equals - *entry));
        EMIT(InitialEnvironmentVariable, occasion, text_string(&key), equals + 1);
    }
}

static int emit_library(struct dl_phdr_info *library, UNUSED size_t size, void *occasion) {
    uintptr_t top = 0;
    for (const ElfW(Phdr) *segment = library->dlpi_phdr; segment < library->dlpi_phdr + library->dlpi_phnum; segment++)
        if (segment->p_type == PT_LOAD) top = MAXIMUM(top, segment->p_vaddr + segment->p_memsz);
    if (*library->dlpi_name)
        EMIT(NativeLibrary, *(Occasion *)occasion, library->dlpi_name, (int64_t)library->dlpi_addr,
             (int64_t)(library->dlpi_addr + top));
    return 0;
}

// In seconds.
typedef struct ProcessorTimes {
    double user, system, machine_busy, machine_total;
} ProcessorTimes;

static double seconds_of(struct timeval time) { return (double)time.tv_sec + (double)time.tv_usec / 1e6; }

static ProcessorTimes processor_times(void) {
    enum { IDLE = 3, WAITING_FOR_INPUT, COLUMNS = 8 }; // of the first line of /proc/stat; guests are counted twice
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    ProcessorTimes times = {.user = seconds_of(usage.ru_utime), .system = seconds_of(usage.ru_stime)};
    SCOPED_TEXT(file);
    if (!text_append_file(&file, "/proc/stat") || file.length < strlen("cpu")) return times;
    char *cursor = file.bytes + strlen("cpu");
    for (unsigned column = 0; column < COLUMNS; column++) {
        double seconds = (double)strtoull(cursor, &cursor, 10) / (double)sysconf(_SC_CLK_TCK);
        times.machine_total += seconds;
        if (column != IDLE && column != WAITING_FOR_INPUT) times.machine_busy += seconds;
    }
    return times;
}

static double share(double part, double whole) { return MINIMUM(part / whole, 1); }

static void emit_load(Occasion occasion) {
    static ProcessorTimes before; // the class library asks for one event at a time
    ProcessorTimes now = processor_times();
    double total = now.machine_total - before.machine_total;
    if (total <= 0) return;
    double user = now.user - before.user, system = now.system - before.system;
    if (before.machine_total > 0)
        EMIT(CPULoad, occasion, share(user, total), share(system, total),
             share(MAXIMUM(now.machine_busy - before.machine_busy, user + system), total));
    before = now;
}

static void emit_memory(EventName name, Occasion occasion) {
    SCOPED_TEXT(file);
    if (!text_append_file(&file, name == EVENT_ResidentSetSize ? "/proc/self/status" : "/proc/meminfo")) return;
#define BYTES(key) find_number(&file, key, KILOBYTE)
    if (name == EVENT_ResidentSetSize)
        EMIT(ResidentSetSize, occasion, BYTES("VmRSS"), BYTES("VmHWM"));
    else if (name == EVENT_SwapSpace)
        EMIT(SwapSpace, occasion, BYTES("SwapTotal"), BYTES("SwapFree"));
    else if (BYTES("MemAvailable") != MISSING_NUMBER)
        EMIT(PhysicalMemory, occasion, BYTES("MemTotal"), BYTES("MemTotal") - BYTES("MemAvailable"));
#undef BYTES
}

bool host_emit(EventName name, Occasion occasion) {
    switch (name) {
    case EVENT_OSInformation: emit_system(occasion); break;
    case EVENT_CPUInformation:
    case EVENT_VirtualizationInformation: emit_processors(name, occasion); break;
    case EVENT_InitialEnvironmentVariable: emit_environment(occasion); break;
    case EVENT_NativeLibrary: dl_iterate_phdr(emit_library, &occasion); break;
    case EVENT_CPULoad: emit_load(occasion); break;
    case EVENT_PhysicalMemory:
    case EVENT_SwapSpace:
    case EVENT_ResidentSetSize: emit_memory(name, occasion); break;
    default: return false;
    }
    return true;
}
