// Work on doubles that is the same on the integers that they were converted from.
#pragma once

#include "opt/emitter.h"

bool fold_double_test(Emitter *emitter, Test *test); // whether it has become a test of integers; it emits nothing

// These give a simpler value, or null. An operand may be of any kind.
Node *fold_double_to_integer(Emitter *emitter, Kind kind, Node *value);
Node *fold_double_remainder(Emitter *emitter, Node *dividend, Node *divisor);
