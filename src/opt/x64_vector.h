// The x86-64 code of vector nodes, with AVX2 or AVX-512. The allocator does not know the mask registers.
#pragma once

#include "opt/vector.h"
#include "x64/assembler.h"

// How an operation takes its operands.
typedef enum __attribute__((packed)) VectorSyntax {
    SYNTAX_SPECIAL,
    SYNTAX_UNARY,       // the operand may be in memory
    SYNTAX_BINARY,      // the second may be
    SYNTAX_COMMUTATIVE, // either may be
    SYNTAX_UNARY_FIXED, // with an immediate
    SYNTAX_SHIFT_FIXED, // likewise; the opcode goes on in the register field
    SYNTAX_EXTRACT,     // likewise, encoded as a store
} VectorSyntax;
VectorSyntax vector_syntax(VectorOperation operation);
// Whether the instruction is encoded as a store, so that its operand must be in a register.
bool vector_narrows(VectorInstruction instruction);

// With AVX-512, what uses a mask first puts it in a mask register. It may make it there from these operands.
typedef enum MaskSource { MASK_NONE, MASK_IN_VECTOR, MASK_BY_COMPARISON, MASK_IN_BITS } MaskSource;

#define GATHER_CLOBBERS (3u << 30) // XMM14 and XMM15

typedef struct VectorOperands {
    Register result;
    Operand sources[4]; // the node's inputs, an address standing for its two; then those of the mask
    MaskSource mask_source;
    bool is_mask_ready; // the mask register holds it already
} VectorOperands;

// Gives the offset of the last instruction, which is the one that accesses memory.
uint32_t emit_vector_node(Assembler *assembler, const Node *node, const VectorOperands *operands);
// Whether two byte arrays agree in their first `size` elements, which are at most 64. It needs AVX-512.
void emit_bytes_equal(Assembler *assembler, Register result, Register first, Register second, Register size);
// Moves exactly `size` bytes. From 4 up, a load clears the rest of the register.
void emit_exact_move(Assembler *assembler, unsigned size, Operand target, Operand source);
// One of the operands is a register. A size that is less than a block takes one in memory.
void emit_vector_move(Assembler *assembler, unsigned size, Operand target, Operand source);
void vector_pattern_fill(const Node *pattern, uint8_t *bytes); // LARGEST_VECTOR of them

// The mask that the node takes as its last input, or null.
const Node *vector_mask_input(const Node *node);
static inline Lanes vector_node_lanes(const Node *node) {
    return node->operation == IR_VECTOR ? node->vector.lanes : lanes_of(node->access.kind, node->access.lane_count);
}
