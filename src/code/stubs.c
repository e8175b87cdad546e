#include "code/stubs.h"

Stubs stubs;
