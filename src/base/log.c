// The syntax is that of the java(1) manual: -Xlog:[selections][:[output][:[decorators][:output-options]]].
// One lock covers the outputs. Its holder waits for no other thread, so it may be taken in any state.
#include "base/log.h"

#include "base/flags.h"
#include "base/log_file.h"
#include "base/vector.h"
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// X(NAME, name, abbreviation), in the order in which they are printed
#define DECORATORS(X)                            \
    X(TIME, "time", "t")                         \
    X(UTC_TIME, "utctime", "utc")                \
    X(UPTIME, "uptime", "u")                     \
    X(TIME_MILLISECONDS, "timemillis", "tm")     \
    X(UPTIME_MILLISECONDS, "uptimemillis", "um") \
    X(TIME_NANOSECONDS, "timenanos", "tn")       \
    X(UPTIME_NANOSECONDS, "uptimenanos", "un")   \
    X(HOST_NAME, "hostname", "hn")               \
    X(PROCESS, "pid", "p")                       \
    X(THREAD, "tid", "ti")                       \
    X(LEVEL, "level", "l")                       \
    X(TAGS, "tags", "tg")

typedef enum Decorator {
#define X(name, text, abbreviation) DECORATOR_##name,
    DECORATORS(X)
#undef X
        DECORATOR_COUNT
} Decorator;
enum { DEFAULT_DECORATORS = 1 << DECORATOR_UPTIME | 1 << DECORATOR_LEVEL | 1 << DECORATOR_TAGS };

static const char level_names[][8] = {"off", "error", "warning", "info", "debug", "trace"};
static const char decorator_spellings[][24] = {
#define X(name, text, abbreviation) text "," abbreviation,
    DECORATORS(X)
#undef X
};
static const char topic_tags[][24] = {
#define X(name, tags) tags,
    LOG_TOPICS(X)
#undef X
};

// The tags that a command line written for HotSpot may name. Those of no topic select nothing.
static const char accepted_tags[] =
    "add,age,alloc,annotation,aot,arguments,array,attach,barrier,blocks,bot,breakpoint,bytecode,cause,cds,census,"
    "class,classhisto,cleanup,codecache,compaction,compilation,condy,constantpool,constraints,container,"
    "continuations,coops,cpu,cset,data,datacreation,dcmd,decoder,defaultmethods,deoptimization,dependencies,"
    "director,dump,dynamic,ergo,event,exceptions,exit,fastlock,finalizer,fingerprint,free,freelist,gc,handshake,"
    "hashtables,heap,heapdump,humongous,ihop,iklass,indy,init,inlinecache,inlining,install,interpreter,itables,jfr,"
    "jit,jmethod,jni,jvmci,jvmti,lambda,library,link,liveness,load,loader,logging,malloc,map,mark,marking,"
    "membername,memops,metadata,metaspace,methodcomparator,methodhandles,methodtrace,mirror,mmu,module,"
    "monitorinflation,monitormismatch,monitortable,native,nestmates,nmethod,nmt,normalize,numa,objecttagging,"
    "obsolete,oldobject,oom,oopmap,oops,oopstorage,os,owner,page,pagesize,parser,patch,path,perf,periodic,phases,"
    "plab,placeholders,preempt,preorder,preview,promotion,ptrqueue,purge,record,redefine,ref,refine,region,reloc,"
    "remset,resolve,safepoint,sampling,scavenge,sealed,setting,smr,stackbarrier,stackmap,stacktrace,stackwalk,start,"
    "startup,startuptime,state,stats,streaming,stringdedup,stringtable,stubs,subclass,survivor,suspend,sweep,"
    "symboltable,system,table,task,thread,throttle,timer,tlab,tracking,training,trimnative,unload,unmap,unshareable,"
    "update,valuebasedclasses,verification,verify,vmmutex,vmoperation,vmthread,vtables,vtablestubs,";

typedef struct Output {
    char *name;
    LogFile file;
    unsigned decorators;
    LogLevel levels[LOG_TOPIC_COUNT];
    uint8_t widths[DECORATOR_COUNT]; // a column is as wide as its widest entry so far
} Output;

LogLevel log_levels[LOG_TOPIC_COUNT];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(Output) outputs; // standard output, standard error, and then the files
enum { STANDARD_OUTPUTS = 2 };
static int64_t start_time;

int64_t log_start_time(void) { return start_time; }

static int64_t nanoseconds(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

int64_t log_start_wall_time(void) { return nanoseconds(CLOCK_REALTIME) - nanoseconds(CLOCK_MONOTONIC) + start_time; }

static void append_decoration(Text *line, Decorator decorator, const char *tags, LogLevel level) {
    int64_t now = nanoseconds(CLOCK_MONOTONIC), wall_milliseconds = nanoseconds(CLOCK_REALTIME) / 1000000;
    switch (decorator) {
    case DECORATOR_TIME:
    case DECORATOR_UTC_TIME: {
        struct tm fields;
        (decorator == DECORATOR_TIME ? localtime_r : gmtime_r)(&(time_t){wall_milliseconds / 1000}, &fields);
        text_append_time(line, "%Y-%m-%dT%H:%M:%S", &fields);
        text_format(line, ".%03d", (int)(wall_milliseconds % 1000));
        text_append_time(line, "%z", &fields);
        break;
    }
    case DECORATOR_UPTIME:
        text_format(line, "%" PRId64 ".%03ds", (now - start_time) / 1000000000,
                    (int)((now - start_time) / 1000000 % 1000));
        break;
    case DECORATOR_TIME_MILLISECONDS: text_format(line, "%" PRId64 "ms", wall_milliseconds); break;
    case DECORATOR_UPTIME_MILLISECONDS: text_format(line, "%" PRId64 "ms", (now - start_time) / 1000000); break;
    case DECORATOR_TIME_NANOSECONDS: text_format(line, "%" PRId64 "ns", now); break;
    case DECORATOR_UPTIME_NANOSECONDS: text_format(line, "%" PRId64 "ns", now - start_time); break;
    case DECORATOR_HOST_NAME: {
        char name[HOST_NAME_MAX + 1] = "";
        gethostname(name, sizeof name - 1);
        text_append(line, name);
        break;
    }
    case DECORATOR_PROCESS: text_format(line, "%d", getpid()); break;
    case DECORATOR_THREAD: text_format(line, "%d", gettid()); break;
    case DECORATOR_LEVEL: text_append(line, level_names[level]); break;
    case DECORATOR_TAGS: text_append(line, tags); break;
    case DECORATOR_COUNT: UNREACHABLE();
    }
}

static void write_line(Output *output, const char *tags, LogLevel level, const Text *message) {
    SCOPED_TEXT(line);
    for (Decorator decorator = 0; decorator < DECORATOR_COUNT; decorator++) {
        if (!(output->decorators >> decorator & 1)) continue;
        text_append_char(&line, '[');
        size_t start = line.length;
        append_decoration(&line, decorator, tags, level);
        int padding = output->widths[decorator] - (int)(line.length - start);
        if (padding < 0) output->widths[decorator] = (uint8_t)(line.length - start);
        text_format(&line, "%*s]", MAXIMUM(padding, 0), "");
    }
    text_format(&line, "%s%s\n", line.length ? " " : "", text_string(message));
    log_file_write(&output->file, &line);
}

void log_write(LogTopic topic, LogLevel level, const char *format, ...) {
    SCOPED_TEXT(message);
    TEXT_FORMAT_ARGUMENTS(&message, format);
    pthread_mutex_lock(&lock);
    VECTOR_FOR_EACH (output, &outputs) {
        if (output->levels[topic] >= level) write_line(output, topic_tags[topic], level, &message);
    }
    pthread_mutex_unlock(&lock);
}

void log_warning(const char *format, ...) {
    if (!flags.PrintWarnings) return;
    SCOPED_TEXT(line);
    text_append(&line, "Bromo VM warning: ");
    TEXT_FORMAT_ARGUMENTS(&line, format);
    text_append_char(&line, '\n');
    text_write(&line, STDERR_FILENO);
}

void log_print(const char *format, ...) {
    SCOPED_TEXT(text);
    TEXT_FORMAT_ARGUMENTS(&text, format);
    text_write(&text, STDOUT_FILENO);
}

// The levels are read without the lock, so none may dip on the way.
static void update_levels(void) {
    for (LogTopic topic = 0; topic < LOG_TOPIC_COUNT; topic++) {
        LogLevel most = LOG_OFF;
        VECTOR_FOR_EACH (output, &outputs) most = MAXIMUM(most, output->levels[topic]);
        __atomic_store_n(&log_levels[topic], most, __ATOMIC_RELAXED);
    }
}

static Output *add_output(const char *name, LogFile file) {
    VECTOR_PUSH(
        &outputs,
        (Output){.name = memory_duplicate_string(MEMORY_OTHER, name), .file = file, .decorators = DEFAULT_DECORATORS});
    return &VECTOR_LAST(&outputs);
}

void log_initialize(void) {
    start_time = nanoseconds(CLOCK_MONOTONIC);
    if (!outputs.count) {
        add_output("stdout", (LogFile){.descriptor = STDOUT_FILENO});
        add_output("stderr", (LogFile){.descriptor = STDERR_FILENO});
    }
    log_disable();
    VECTOR_FOR_EACH (output, &outputs) output->decorators = DEFAULT_DECORATORS;
    memset(outputs.items[0].levels, LOG_WARNING, LOG_TOPIC_COUNT);
    update_levels();
}

// "#N" is the output with that number. Options count only where a file is first named.
static Output *find_output(const char *name, char *options, Text *complaint) {
    uint64_t number;
    if (*name == '#') {
        if (parse_size(name + 1, &number) && number < outputs.count) return &outputs.items[number];
        return text_refuse(complaint, "Invalid output index '%s'.", name), NULL;
    }
    if (!*name) return &outputs.items[0];
    if (strncmp(name, "file=", 5) == 0) name += 5;
    VECTOR_FOR_EACH (output, &outputs) {
        if (strcmp(output->name, name) == 0) return output;
    }
    LogFile file;
    return log_file_open(&file, name, options, complaint) ? add_output(name, file) : NULL;
}

// What a request asks of its output.
typedef struct Choice {
    bool is_selected[LOG_TOPIC_COUNT];
    LogLevel levels[LOG_TOPIC_COUNT];
    unsigned decorators;
} Choice;

static bool select_topics(Choice *choice, char *selection, Text *complaint) {
    char *tags = strsep(&selection, "=");
    LogLevel level = selection ? LOG_OFF : LOG_INFO;
    while (selection && strcasecmp(selection, level_names[level]) != 0)
        if (++level == COUNT_OF(level_names))
            return text_refuse(complaint, "Invalid level '%s' in log selection.", selection);

    bool is_all = strcasecmp(tags, "all") == 0, is_wild = *tags && tags[strlen(tags) - 1] == '*';
    if (is_wild) tags[strlen(tags) - 1] = '\0';
    size_t tag_count = 0, matches[LOG_TOPIC_COUNT] = {0};
    for (const char *first = tags, *tag; !is_all && (tag = strsep(&tags, "+")); tag_count++) {
        for (const char *earlier = first; earlier < tag; earlier += strlen(earlier) + 1)
            if (strcmp(earlier, tag) == 0)
                return text_refuse(complaint, "Log selection contains duplicates of tag %s.", tag);
        bool is_known = *tag && list_contains(accepted_tags, tag);
        for (LogTopic topic = 0; topic < LOG_TOPIC_COUNT; topic++) {
            if (!list_contains(topic_tags[topic], tag)) continue;
            matches[topic]++;
            is_known = true;
        }
        if (!is_known) return text_refuse(complaint, "Invalid tag '%s' in log selection.", tag);
    }
    for (LogTopic topic = 0; topic < LOG_TOPIC_COUNT; topic++) {
        size_t topic_tag_count = 1;
        for (const char *letter = topic_tags[topic]; *letter; letter++) topic_tag_count += *letter == ',';
        if (matches[topic] == tag_count && (is_all || is_wild || tag_count == topic_tag_count))
            choice->is_selected[topic] = true, choice->levels[topic] = level;
    }
    return true;
}

static bool choose_decorators(Choice *choice, char *list, Text *complaint) {
    if (!*list || strcmp(list, "none") == 0) return true;
    for (const char *name; (name = strsep(&list, ","));) {
        Decorator decorator = 0;
        while (!list_contains(decorator_spellings[decorator], name))
            if (++decorator == DECORATOR_COUNT) return text_refuse(complaint, "Invalid decorator '%s'.", name);
        choice->decorators |= 1u << decorator;
    }
    return true;
}

static char *copy_into(Text *copy, const char *string) {
    text_truncate(copy, 0);
    text_append_bytes(copy, string, strlen(string) + 1);
    return copy->bytes;
}

bool log_apply(LogRequest request, Text *complaint) {
    SCOPED_TEXT(copy);
    Choice choice = {0};
    char *selections = copy_into(&copy, *request.selections ? request.selections : "all");
    for (char *selection; (selection = strsep(&selections, ","));)
        if (!select_topics(&choice, selection, complaint)) return false;
    if (!choose_decorators(&choice, copy_into(&copy, request.decorators), complaint)) return false;

    pthread_mutex_lock(&lock);
    Output *output = find_output(request.output, copy_into(&copy, request.options), complaint);
    if (output) {
        for (LogTopic topic = 0; topic < LOG_TOPIC_COUNT; topic++)
            if (choice.is_selected[topic]) output->levels[topic] = choice.levels[topic];
        if (*request.decorators) output->decorators = choice.decorators;
        update_levels();
    }
    pthread_mutex_unlock(&lock);
    return output != NULL;
}

void log_disable(void) {
    pthread_mutex_lock(&lock);
    while (outputs.count > STANDARD_OUTPUTS) {
        Output output = VECTOR_POP(&outputs);
        log_file_close(&output.file);
        memory_free(MEMORY_OTHER, output.name);
    }
    VECTOR_FOR_EACH (output, &outputs) memset(output->levels, LOG_OFF, sizeof output->levels);
    update_levels();
    pthread_mutex_unlock(&lock);
}

static void describe_decorators(Text *text, unsigned decorators) {
    if (!decorators) text_append(text, " none");
    char separator = ' ';
    for (Decorator each = 0; each < DECORATOR_COUNT; each++) {
        if (!(decorators >> each & 1)) continue;
        text_format(text, "%c%.*s", separator, (int)strcspn(decorator_spellings[each], ","), decorator_spellings[each]);
        separator = ',';
    }
    text_append_char(text, '\n');
}

static void describe_topic(Text *text, char separator, LogTopic topic) {
    text_format(text, "%c%s", separator, topic_tags[topic]);
    text_replace(text, text->length - strlen(topic_tags[topic]), ',', '+');
}

static void describe_output(Text *text, const Output *output) {
    LogLevel least = LOG_TRACE;
    for (LogTopic topic = 0; topic < LOG_TOPIC_COUNT; topic++) least = MINIMUM(least, output->levels[topic]);
    text_format(text, " #%td: %s%s all=%s", output - outputs.items, output->file.path ? "file=" : "", output->name,
                level_names[least]);
    for (LogTopic topic = 0; topic < LOG_TOPIC_COUNT; topic++) {
        if (output->levels[topic] == least) continue;
        describe_topic(text, ',', topic);
        text_format(text, "=%s", level_names[output->levels[topic]]);
    }
    describe_decorators(text, output->decorators);
}

void log_describe(Text *text) {
    text_append(text, "Available log levels:");
    for (size_t level = 0; level < COUNT_OF(level_names); level++) text_format(text, " %s", level_names[level]);
    text_append(text, "\nAvailable log decorators:");
    describe_decorators(text, ~0u);
    text_append(text, "Available tag sets:");
    for (LogTopic topic = 0; topic < LOG_TOPIC_COUNT; topic++) describe_topic(text, ' ', topic);
    text_append(text, "\nLog output configuration:\n");
    pthread_mutex_lock(&lock);
    VECTOR_FOR_EACH (output, &outputs) describe_output(text, output);
    pthread_mutex_unlock(&lock);
}

// Takes the text up to the next colon that is not in quotes, and drops the quotes.
static char *next_part(char **rest) {
    char *part = *rest, *end = part;
    for (bool quoted = false; **rest && (quoted || **rest != ':'); ++*rest) {
        if (**rest == '"')
            quoted = !quoted;
        else
            *end++ = **rest;
    }
    *rest += **rest == ':';
    *end = '\0';
    return part;
}

static bool has_open_quote(const char *text) {
    bool is_open = false;
    for (; *text; text++) is_open ^= *text == '"';
    return is_open;
}

bool log_configure(const char *specification) {
    if (list_contains("async,async:drop,async:stall", specification)) return true;
    if (strcmp(specification, "disable") == 0) return log_disable(), true;
    SCOPED_TEXT(copy);
    SCOPED_TEXT(complaint);
    char *rest = copy_into(&copy, specification);
    const char *selections = next_part(&rest), *output = next_part(&rest), *decorators = next_part(&rest);
    if (has_open_quote(specification))
        text_format(&complaint, "Missing terminating quote in -Xlog option '%s'", specification);
    else if (log_apply((LogRequest){selections, output, decorators, next_part(&rest)}, &complaint))
        return true;
    pthread_mutex_lock(&lock);
    write_line(&outputs.items[0], "logging", LOG_ERROR, &complaint);
    pthread_mutex_unlock(&lock);
    return false;
}
