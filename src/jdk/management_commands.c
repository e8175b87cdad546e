// The DiagnosticCommand bean, over the table of diag/commands.h.
#include "diag/commands.h"
#include "heap/barrier.h"
#include "jdk/management.h"
#include "runtime/exceptions.h"
#include "runtime/reflection.h"
#include "runtime/strings.h"

struct CommandReport {
    const char *name, *description, *impact;
    const char *permission[3];
    jint parameter_count;
    jboolean is_enabled;
};

struct ParameterReport {
    const char *name, *description, *type, *initial;
    jboolean is_mandatory, is_option, is_repeated;
    jint position; // -1 for an option
};

jobjectArray management_commands(JNIEnv *env) {
    JNI_ENTER(env);
    int32_t count = 0;
    for (size_t index = 0; command_at(index); index++) count += !command_at(index)->is_local;
    jobjectArray names = jni_local(thread, new_known_array(thread, KNOWN_STRING, count));
    for (size_t index = 0, next = 0; command_at(index) && !has_exception(thread); index++) {
        if (command_at(index)->is_local) continue;
        Object *name = string_from_c(thread, command_at(index)->name);
        array_store(jni_object(names), next++, name);
    }
    return names;
}

static const Command *command_named(Thread *thread, const Object *name) {
    char *text = string_to_c(name);
    const Command *command = text ? command_find(text) : NULL;
    string_free_c(text);
    if (!command) throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "Unknown diagnostic command");
    return command;
}

void management_describe_commands(JNIEnv *env, jobjectArray names, CommandReport *reports) {
    JNI_ENTER(env);
    for (int32_t index = 0; index < array_length(jni_object(names)); index++) {
        const Command *command = command_named(thread, array_load(jni_object(names), (size_t)index));
        if (!command) return;
        reports[index] = (CommandReport){command->name, command->description, command->impact,
                                         .parameter_count = (jint)command_parameter_count(command), .is_enabled = true};
    }
}

void management_describe_parameters(JNIEnv *env, jstring name, ParameterReport *reports, jint capacity) {
    JNI_ENTER(env);
    const Command *command = command_named(thread, jni_object(name));
    jint count = command ? MINIMUM((jint)command_parameter_count(command), capacity) : 0;
    for (jint index = 0, position = 0; index < count; index++) {
        const Parameter *each = &command->parameters[index];
        reports[index] = (ParameterReport){each->name,
                                           each->description,
                                           parameter_type_name(each->type),
                                           each->initial,
                                           .is_mandatory = each->role == MANDATORY_ARGUMENT,
                                           .is_option = each->role == OPTION,
                                           .position = each->role == OPTION ? -1 : position++};
    }
}

jstring management_run_command(JNIEnv *env, jstring line) {
    JNI_ENTER(env);
    SCOPED_TEXT(output);
    char *text = string_to_system(jni_object(line));
    bool is_done = command_run_line(thread, text ? text : "", false, &output);
    string_free_c(text);
    if (is_done) return jni_local(thread, string_from_c(thread, text_string(&output)));
    throw_new(thread, ILLEGAL_ARGUMENT_EXCEPTION, "%.*s", (int)output.length - 1, output.bytes);
    return NULL;
}

// The table of commands never changes, so there is nothing to notify of.
void management_set_command_notifications(UNUSED JNIEnv *env, UNUSED jboolean enabled) {}
