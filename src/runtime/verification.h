// The verification step of linking (JVMS 5.4.1).
#pragma once

#include "model/class.h"

// Verifies the class unless it was trusted when it was defined. It may load classes. On false an exception is pending.
bool class_verify(Thread *thread, Class *class);

// While libverify runs. It asks by mirror, which does not tell the versions of a class apart.
extern _Thread_local const Class *class_being_inferred;
