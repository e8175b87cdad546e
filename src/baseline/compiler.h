// The baseline compiler: one pass of the templates over a method.
#pragma once

#include "code/profile.h"

// The code is placed but not yet in use. With a profile it counts into that. Null if the method has subroutines or the
// cache is full.
Code *baseline_compile(Method *method, Profile *profile);
