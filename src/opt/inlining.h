// What the passes after the parser ask of the inlining policy.
#pragma once

#include "opt/compilation.h"

bool may_be_worth_inlining(const Method *callee, float frequency);

// If hot calls found the graph full, ranks the whole tree of calls by benefit, and leaves lessons that give the room to
// the best. Gives how many calls that would save for each entry into the method.
float share_out_room(Compilation *compilation);
