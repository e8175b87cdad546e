// The pass over the old generation that follows a concurrent marking. It fills dead objects, whose slots and classes
// may be gone, and builds the remembered set of the candidates. A region is done whole between two pauses.
#pragma once

#include "heap/marking.h"

void scrubbing_begin(bool has_candidates);                              // in the pause that finished the marking
bool scrubbing_continue(Gang *gang, unsigned workers, WorkLimit limit); // true when it is done
void scrubbing_finish_filling(unsigned workers);                        // in a pause, when the candidates are given up
