// The x86-64 code of a VECTOR_LOOP node.
#pragma once

#include "opt/lir.h"
#include "opt/site_builder.h"
#include "opt/vector_loop.h"
#include "x64/assembler.h"

enum { VECTOR_LOOP_ALIGNMENT = 32 };

typedef struct VectorOperands {
    Register by_step[MOST_VECTOR_STEPS]; // what an access indexes, or what is broadcast, which may be floating
    Register counter;                    // starts at the first value, and is changed
    Register end;
    Register scratch[2];
    Register result;
    SiteBuilder *sites; // for raw loads, which a bus error skips; null in a draft
} VectorOperands;

// Steps that agree in their inputs share a register for them.
static inline const VectorStep *first_with_same_input(const VectorLoop *loop, const VectorStep *step) {
    const VectorStep *same = loop->steps;
    while (same->input != step->input || same->index_input != step->index_input || same->is_raw != step->is_raw) same++;
    return same;
}

RegisterSet vector_loop_clobbers(const VectorLoop *loop);
void emit_vector_loop(Assembler *assembler, const VectorLoop *loop, const VectorOperands *operands);
