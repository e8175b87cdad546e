// The baseline compiler: one pass of the templates over a method.
#pragma once

#include "code/profile.h"

// The code is placed but not yet in use. With a profile it counts into that. Null if there is no room, or if the method
// is unsupported because it has subroutines.
Code *baseline_compile(Method *method, Profile *profile, bool *is_unsupported);
