// Profiles from earlier runs of the application. They are hints: a wrong one costs a deoptimisation.
#pragma once

#include "code/profile.h"
#include "store/digest.h"

// `application` keeps one program's profiles of shared code from another's.
void stored_profiles_initialize(Digest application);

// The weight that earlier runs have left, after decay.
uint64_t stored_profile_weight(const Method *method);
// Adds the stored counts to the method's profile, once, and the stored types whose classes have been loaded by now. The
// caller is running, and does not hold the hierarchy lock.
void stored_profile_recall(Method *method);
// Stores the profile if it says something new. The same holds for the caller.
void stored_profile_save(Method *method);
