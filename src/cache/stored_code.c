// An empty record hides code that has proved wrong for the application, even in the base layer.
#include "cache/stored_code.h"

#include "base/flags.h"
#include "base/symbol.h"
#include "cache/code_record.h"
#include "heap/mutator.h"
#include "model/identity.h"
#include "model/names.h"
#include "runtime/recording.h"
#include "runtime/thread.h"
#include "runtime/watches.h"
#include "store/store.h"
#include "x64/cpu.h"

static Digest configuration;

// Everything besides the build and the recorded facts that shapes generated code or the layout of objects.
void stored_code_initialize(Digest application) {
    uint64_t choices[] = {
        object_model.narrow_references,
        object_model.reference_shift,
        object_alignment(),
        object_model.class_space_base != 0,
        barrier_layout.card_table_bias == (int32_t)barrier_layout.card_table_bias,
        barrier_layout.is_concurrent,
        (uint64_t)flags.StressDeoptimize,
        flags.StressLargeMethods,
        flags.Debuggable,
        flags.OmitStackTraceInFastThrow,
    };
    configuration = digest_add(digest_add(application, choices, sizeof choices), &cpu_features, sizeof cpu_features);
    configuration = digest_add_string(configuration, flags.DisablePasses);
}

static Digest key_of(const Method *method, int32_t entry_bci) {
    return digest_add_word(digest_join(configuration, method_identity(method)), (uint32_t)entry_bci);
}

StoredCode stored_code_install(Thread *thread, Method *method, int32_t entry_bci) {
    if (thread->may_not_ask_loaders) return STORED_CODE_WAITING; // this thread is in the middle of another attempt
    Record record = store_find(RECORD_CODE, key_of(method, entry_bci));
    if (!record.size) return NO_STORED_CODE;
    const char *refusal = code_record_install(thread, record.bytes, method, entry_bci);
    if (refusal) {
        if (!method->was_refused_stored_code) store_count(RECORD_CODE, false);
        method->was_refused_stored_code = true;
        LOG(CACHE, DEBUG, "Did not reuse the code of %s yet: %s", method_external_name(method), refusal);
        return STORED_CODE_WAITING;
    }
    if (method->was_refused_stored_code) store_forget_refusal(RECORD_CODE);
    method->was_refused_stored_code = false;
    if (entry_bci == NORMAL_ENTRY) method->profile->ran_stored_code = true;
    if (((const CodeHeader *)record.bytes)->is_provisional) optimizer_revisit(thread, method);
    OBSERVE(compiled, thread, os_monotonic_nanoseconds(),
            &(FinishedCompilation){method, .is_for_loop = entry_bci != NORMAL_ENTRY, .has_succeeded = true,
                                   .is_stored = true});
    STORE_REUSED(RECORD_CODE, "the code of %s", method_external_name(method));
    return STORED_CODE_INSTALLED;
}

void stored_code_save(const Derivation *derivation) {
    const CompiledMethod *compiled = derivation->compiled;
    SCOPED_TEXT(record);
    const char *refusal = derivation->holds_private_value           ? "it holds a value that the program computed"
                          : watches_have_hindered(compiled->method) ? "it calls a method that is stepped"
                                                                    : code_record_write(&record, derivation);
    if (refusal) {
        LOG(CACHE, DEBUG, "Did not store the code of %s: %s", method_external_name(compiled->method), refusal);
        return;
    }
    store_put(RECORD_CODE, key_of(compiled->method, compiled->entry_bci), record.bytes, record.length);
    if (compiled->entry_bci == NORMAL_ENTRY) profile_of(compiled->method)->ran_stored_code = false;
}

void stored_code_drop_if_outdated(const Method *method) {
    const Profile *profile = method->profile;
    if (profile->ran_stored_code && !profile->optimized) store_put(RECORD_CODE, key_of(method, NORMAL_ENTRY), "", 0);
}
