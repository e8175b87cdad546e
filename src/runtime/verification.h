// The verification step of linking (JVMS 5.4.1).
#pragma once

#include "model/class.h"

// Verifies the class if the flags ask for that. It may load classes. On false an exception is pending.
bool class_verify(Thread *thread, Class *class);
