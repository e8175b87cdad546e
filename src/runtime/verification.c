// Class files from version 50 on are type-checked. Older ones, and those of version 50 that fail for any reason but a
// malformed StackMapTable, go to the JDK's libverify, which infers types and calls back through jdk/jvm_verifier.c.
#include "runtime/verification.h"

#include "base/symbol.h"
#include "base/text.h"
#include "classfile/bytecodes.h"
#include "classfile/verifier.h"
#include "model/members.h"
#include "model/names.h"
#include "model/versions.h"
#include "os/library.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/loading.h"
#include "runtime/safepoint.h"

#include <dlfcn.h>

_Thread_local const Class *class_being_inferred;

typedef struct Host {
    VerifierHost interface;
    Thread *thread;
    Class *class;
} Host;

static Class *load(const Host *host, Utf8 name) {
    if (utf8_same(name, host->interface.class_name)) return class_origin(host->class);
    return class_load(host->thread, host->class->loader, realm_symbol(host->class->realm, name));
}

static ClassRelation relate(VerifierHost *interface, Utf8 source_name, Utf8 target_name) {
    const Host *host = (const Host *)interface;
    const Class *target = load(host, target_name);
    if (!target) return RELATION_FAILED;
    if (class_is_interface(target)) return RELATION_TARGET_IS_INTERFACE;
    if (source_name.bytes[0] == '[') return RELATION_UNRELATED;
    const Class *source = load(host, source_name);
    return !source ? RELATION_FAILED : class_is_subtype(source, target) ? RELATION_SUBCLASS : RELATION_UNRELATED;
}

static bool is_protected_elsewhere(VerifierHost *interface, const MemberReference *member) {
    const Class *class = ((const Host *)interface)->class, *named = class->super;
    while (named && !utf8_same(symbol_utf8(named->name), member->class_name)) named = named->super;
    if (!named) return false;
    const Symbol *name = symbol_find(member->name.bytes, member->name.length);
    const Symbol *descriptor = symbol_find(member->descriptor.bytes, member->descriptor.length);
    if (!name || !descriptor) return false;
    if (descriptor->text[0] == '(') {
        const Method *method = class_lookup_method(named, name, descriptor);
        return method && method->access & ACC_PROTECTED && method->holder->package != class->package;
    }
    const Field *field = class_lookup_field(named, name, descriptor);
    return field && field->access & ACC_PROTECTED && field->holder->package != class->package;
}

static void describe_rejection(Text *text, const Class *class, Verdict verdict, const Rejection *rejection) {
    const Method *method = &class->methods[rejection->method_index];
    text_append(text, rejection->message);
    if (verdict == VERDICT_VERIFY_ERROR)
        text_format(text, "\nException Details:\n  Location:\n    %s.%s%s @%u: %s\n", class->name->text,
                    method->name->text, method->descriptor->text, rejection->bci,
                    opcode_name(method->code[rejection->bci]));
    else if (verdict == VERDICT_FORMAT_ERROR)
        text_format(text, " in method '%s'", method_external_name(method));
}

typedef uint8_t InferringVerifier(void *environment, Handle class, char *message, int32_t size, int32_t major_version);

static InferringVerifier *inferring_verifier(void) {
    static InferringVerifier *_Atomic function;
    if (function) return function;
    void *library = os_library_open(loading_options.java_home, "lib/libverify.so");
    function = library ? (InferringVerifier *)dlsym(library, "VerifyClassForMajorVersion") : NULL;
    return function;
}

// `earlier` is null, or the reason why type checking failed, which is then the message of any refusal.
static bool verify_by_inference(Thread *thread, Class *class, const char *earlier) {
    enum { REJECTED, ACCEPTED, OUT_OF_MEMORY, MALFORMED };
    InferringVerifier *verify = inferring_verifier();
    if (!verify) {
        throw_new(thread, VERIFY_ERROR, "Could not link verifier");
        return false;
    }
    HANDLE_SCOPE(thread);
    Handle mirror = handle_new(thread, class_mirror(class));
    char message[1024] = "";
    const Class *outer = class_being_inferred;
    class_being_inferred = class;
    thread_enter_safe(thread);
    unsigned result = verify(thread_environment(thread), mirror, message, sizeof message, class->file->major_version);
    thread_leave_safe(thread);
    class_being_inferred = outer;
    if (result != ACCEPTED && !has_exception(thread))
        throw_new(thread,
                  result == REJECTED    ? VERIFY_ERROR
                  : result == MALFORMED ? CLASS_FORMAT_ERROR
                                        : OUT_OF_MEMORY_ERROR,
                  "%s", earlier ? earlier : message);
    return !has_exception(thread);
}

bool class_verify(Thread *thread, Class *class) {
    if (class->file->trusted) return true;
    unsigned version = class->file->major_version;
    if (version < VERSION_JAVA_6) return verify_by_inference(thread, class, NULL);
    Host host = {{symbol_utf8(class->name), relate, is_protected_elsewhere}, thread, class};
    Rejection rejection;
    Verdict verdict = verify_class_file(class->file, &host.interface, &rejection);
    if (verdict == VERDICT_ACCEPTED || verdict == VERDICT_HOST_FAILED) return verdict == VERDICT_ACCEPTED;
    SCOPED_TEXT(reason);
    describe_rejection(&reason, class, verdict, &rejection);
    if (version == VERSION_JAVA_6 && verdict != VERDICT_MALFORMED_TABLE)
        return verify_by_inference(thread, class, reason.bytes);
    throw_new(thread, verdict == VERDICT_VERIFY_ERROR ? VERIFY_ERROR : CLASS_FORMAT_ERROR, "%s", reason.bytes);
    return false;
}
