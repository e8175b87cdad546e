// Fills the display and the secondaries of a new class. Callers exclude each other. False if the class has so many
// secondary supertypes that no table holds them.
#pragma once

#include "model/class.h"

// From its `super` and `interfaces`.
bool supertypes_of_class(Class *class);
// From its `component`, all of whose proper supertypes have array classes.
bool supertypes_of_array(Class *array);
