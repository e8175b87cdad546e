// What the options -ea and -da say to the class library.
#include "heap/barrier.h"
#include "jdk/arguments.h"
#include "jdk/jni_support.h"
#include "runtime/allocation.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/loading.h"
#include "runtime/strings.h"

JNIEXPORT jboolean JNICALL JVM_DesiredAssertionStatus(JNIEnv *env, UNUSED jclass unused, jclass mirror) {
    JNI_ENTER(env);
    const Class *class = jni_class(mirror);
    return class && !class_is_array(class) &&
           arguments_assertions_enabled(class->name->text, class->loader == boot_loader);
}

static bool store_assertion_rules(Thread *thread, Handle directives, bool of_packages, KnownField names_field,
                                  KnownField enabled_field) {
    int32_t count = 0;
    VECTOR_FOR_EACH (rule, &vm_arguments.assertion_rules) count += rule->is_package == of_packages;
    Handle names = handle_new(thread, new_array_of(thread, known_classes[KNOWN_STRING], count));
    Handle enabled = handle_new(thread, *names ? new_primitive_array(thread, KIND_BOOLEAN, count) : NULL);
    if (!*enabled) return false;
    size_t index = 0;
    VECTOR_FOR_EACH (rule, &vm_arguments.assertion_rules) {
        if (rule->is_package != of_packages) continue;
        Object *name = string_from_c(thread, rule->name);
        if (!name) return false;
        array_store(*names, index, name);
        ((bool *)array_data(*enabled, KIND_BOOLEAN))[index++] = rule->enabled;
    }
    reference_store(*directives, known_offsets[names_field], *names);
    reference_store(*directives, known_offsets[enabled_field], *enabled);
    return true;
}

JNIEXPORT jobject JNICALL JVM_AssertionStatusDirectives(JNIEnv *env, UNUSED jclass unused) {
    JNI_ENTER(env);
    Class *class = known_class_initialized(thread, KNOWN_ASSERTION_STATUS_DIRECTIVES);
    jobject directives = class ? jni_local(thread, new_instance(thread, class)) : NULL;
    if (!directives) return NULL;
    KNOWN_FIELD(bool, jni_object(directives), OFFSET_ASSERTION_STATUS_DIRECTIVES_DEFAULT) =
        vm_arguments.user_assertions;
    bool is_complete =
        store_assertion_rules(thread, jni_handle(directives), false, OFFSET_ASSERTION_STATUS_DIRECTIVES_CLASSES,
                              OFFSET_ASSERTION_STATUS_DIRECTIVES_CLASS_ENABLED) &&
        store_assertion_rules(thread, jni_handle(directives), true, OFFSET_ASSERTION_STATUS_DIRECTIVES_PACKAGES,
                              OFFSET_ASSERTION_STATUS_DIRECTIVES_PACKAGE_ENABLED);
    return is_complete ? directives : NULL;
}
