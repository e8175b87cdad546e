#pragma once

// A function that gives the same results as one of leaves.h, by the best means that this processor has.
const void *fastest_form_of_leaf(const void *leaf);
