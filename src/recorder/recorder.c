#include "recorder/recorder.h"

#include "base/log.h"
#include "model/members.h"
#include "recorder/buffer.h"
#include "recorder/chunk.h"
#include "recorder/constants.h"
#include "recorder/event_classes.h"
#include "recorder/occurrences.h"
#include "recorder/sampler.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/java_call.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/strings.h"

// Filled when it is needed, since a table of addresses would be relocated at every start.
static RecorderHooks hooks;

static Object *read_type_description(Thread *thread) {
    HANDLE_SCOPE(thread);
    Method *find = boot_method(thread, "jdk/internal/loader/BootLoader", "findResourceAsStream",
                               "(Ljava/lang/String;Ljava/lang/String;)Ljava/io/InputStream;");
    Method *read = find ? boot_method(thread, "java/io/InputStream", "readAllBytes", "()[B") : NULL;
    Handle module = handle_new(thread, read ? string_from_c(thread, "jdk.jfr") : NULL);
    Object *name = *module ? string_from_c(thread, TYPE_DESCRIPTION_RESOURCE) : NULL;
    Value stream = name ? JAVA_CALL(thread, find, value_object(*module), value_object(name)) : value_void();
    Value bytes = has_exception(thread) ? value_void() : JAVA_CALL_VIRTUAL(thread, read, stream);
    return has_exception(thread) ? NULL : bytes.as_object;
}

bool recorder_initialize(Thread *thread) {
    const Object *description = read_type_description(thread);
    if (!description) return false;
    const char *fault = TYPE_DESCRIPTION_RESOURCE;
    if (recorded_types_initialize(array_data(description, KIND_BYTE), (size_t)array_length(description)) &&
        constants_initialize())
        fault = events_initialize();
    if (fault) {
        throw_new(thread, INTERNAL_ERROR, "The class library's %s is not as the VM expects", fault);
        return false;
    }
    event_settings[EVENT_DataLoss].is_enabled = true;
    occurrences_fill_hooks(&hooks);
    recorder_in_use = &hooks;
    return true;
}

bool recorder_create(Thread *thread) {
    Class *pool = class_load(thread, boot_loader, SYMBOL("jdk/jfr/internal/StringPool"));
    if (!pool || !class_initialize(thread, pool)) return false;
    buffer_set_string_generation(class_declared_field(pool, SYMBOL("generation"), SYMBOL("S")));
    event_classes_register_eagerly();
    return true;
}

void recorder_begin(Thread *thread) {
    chunk_begin_recording(thread);
    recording = &hooks;
    collection_recorder = occurrences_collected;
    if (!sampler_start()) LOG(JFR, ERROR, "Could not start the sampler's thread, so there will be no samples");
}

void recorder_end(Thread *thread) {
    collection_recorder = NULL;
    recording = NULL;
    chunk_end_recording(thread);
}

// The stock settings enable events that only HotSpot has. Any other has been asked for by name.
static bool is_in_stock_settings(const char *name) {
    static Text settings; // the class library changes settings under one lock
    SCOPED_TEXT(text);
    text_format(&text, "%s/lib/jfr/profile.jfc", loading_options.java_home);
    if (!settings.length) text_append_file(&settings, text.bytes);
    text_truncate(&text, 0);
    text_format(&text, "\"%s\"", name);
    const char *cursor = strstr(text_string(&settings), text.bytes);
    if (cursor) cursor = strstr(cursor, "\"enabled\"");
    if (cursor) cursor = strchr(cursor, '>');
    return !cursor || strncmp(cursor, ">false", strlen(">false")) != 0;
}

void recorder_set_enabled(uint64_t type_id, bool is_enabled) {
    EventName name = event_with_id(type_id);
    if (name != EVENT_COUNT) event_settings[name].is_enabled = is_enabled;
    RecordedType *type = name == EVENT_COUNT && is_enabled ? recorded_type_with_id(type_id) : NULL;
    if (!type || type->was_refused) return;
    type->was_refused = true;
    LogLevel level = is_in_stock_settings(type->name) ? LOG_INFO : LOG_WARNING;
    if (log_enabled(LOG_JFR, level)) log_write(LOG_JFR, level, "This VM does not record %s", type->name);
}
