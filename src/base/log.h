// -Xlog, in HotSpot's line shape: [0.012s][info][gc] text. Any thread may log or configure at any time.
#pragma once

#include "base/text.h"

// X(NAME, its tags as -Xlog names them)
#define LOG_TOPICS(X)                   \
    X(GC, "gc")                         \
    X(GC_INIT, "gc,init")               \
    X(GC_START, "gc,start")             \
    X(GC_HEAP, "gc,heap")               \
    X(GC_METASPACE, "gc,metaspace")     \
    X(GC_CPU, "gc,cpu")                 \
    X(GC_TASK, "gc,task")               \
    X(GC_PHASES, "gc,phases")           \
    X(GC_MARKING, "gc,marking")         \
    X(GC_SIZING, "gc,ergo")             \
    X(BUDGET, "budget")                 \
    X(CLASS_LOAD, "class,load")         \
    X(CLASS_UNLOAD, "class,unload")     \
    X(CLASS_INIT, "class,init")         \
    X(MODULE_LOAD, "module,load")       \
    X(JNI_RESOLVE, "jni,resolve")       \
    X(EXCEPTIONS, "exceptions")         \
    X(SAFEPOINT, "safepoint")           \
    X(JIT, "jit,compilation")           \
    X(DEOPTIMIZATION, "deoptimization") \
    X(CODE_CACHE, "codecache")          \
    X(REDEFINE, "redefine,class")       \
    X(CACHE, "cache")                   \
    X(JFR, "jfr")                       \
    X(JFR_COMMAND, "jfr,dcmd")          \
    X(JFR_EVENT, "jfr,event")           \
    X(JFR_METADATA, "jfr,metadata")     \
    X(JFR_SETTING, "jfr,setting")       \
    X(JFR_STARTUP, "jfr,startup")       \
    X(JFR_SYSTEM, "jfr,system")         \
    X(OS_THREAD, "os,thread")           \
    X(STARTUP, "startuptime")

typedef enum LogTopic {
#define X(name, tags) LOG_##name,
    LOG_TOPICS(X)
#undef X
        LOG_TOPIC_COUNT
} LogTopic;

typedef enum __attribute__((packed)) LogLevel {
    LOG_OFF,
    LOG_ERROR,
    LOG_WARNING,
    LOG_INFO,
    LOG_DEBUG,
    LOG_TRACE
} LogLevel;

extern LogLevel log_levels[LOG_TOPIC_COUNT]; // the most that any output wants
static inline bool log_enabled(LogTopic topic, LogLevel level) { return UNLIKELY(log_levels[topic] >= level); }
void log_write(LogTopic topic, LogLevel level, const char *format, ...) PRINTF_LIKE(3, 4);

// LOG(CLASS_LOAD, INFO, "%s source: %s", ...) writes one line. The arguments are evaluated only if it is wanted.
#define LOG(topic, level, ...) \
    (log_enabled(LOG_##topic, LOG_##level) ? log_write(LOG_##topic, LOG_##level, __VA_ARGS__) : (void)0)

void log_initialize(void);         // starts the uptime clock; warnings and errors go to standard output
int64_t log_start_time(void);      // on the monotonic clock
int64_t log_start_wall_time(void); // the same moment by the wall clock as it is now
// Applies what follows "-Xlog:". If it is malformed, logs why and returns false.
bool log_configure(const char *specification);

// The four parts of such an option. Each may be empty.
typedef struct LogRequest {
    const char *selections, *output, *decorators, *options;
} LogRequest;
bool log_apply(LogRequest request, Text *complaint); // if it is malformed, changes nothing and appends why
void log_disable(void);                              // turns every topic off, and closes the files
void log_describe(Text *text);                       // what can be chosen, and what each output has

void log_expand_path(Text *path, const char *pattern); // appends it, with the process for %p and the time for %t

// "Bromo VM warning: ..." on standard error, unless -XX:-PrintWarnings.
void log_warning(const char *format, ...) PRINTF_LIKE(1, 2);
// To standard output in one write, unbuffered, so that it keeps its place among the program's own output.
void log_print(const char *format, ...) PRINTF_LIKE(1, 2);
