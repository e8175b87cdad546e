// Optimised code from earlier runs of the application.
#pragma once

#include "baseline/tiering.h"
#include "opt/optimizer.h"
#include "store/digest.h"

void stored_code_initialize(Digest application);

StoredCode stored_code_install(Thread *thread, Method *method, int32_t entry_bci);
void stored_code_save(const Derivation *derivation);
// Drops stored code that was installed in this run, did not last, and has not been replaced.
void stored_code_drop_if_outdated(const Method *method);
