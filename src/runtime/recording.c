#include "runtime/recording.h"

const RecorderHooks *_Atomic observing;
const RecorderHooks *_Atomic recorder_in_use;
const RecorderHooks *_Atomic recording;
