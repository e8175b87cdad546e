// What the templates are written against. One template serves both lower tiers: for the interpreter it is emitted once
// and reads its operands as it runs; for baseline code it is emitted for each instruction, with its operands known.
//
// Both model the top of the operand stack, so that a value can stay a constant, a local or a register until it is
// needed. The interpreter writes the model out after every instruction, and baseline code at the end of a block or
// before a call. Locals are always in the frame.
//
// RAX, RBX, RCX, RDX and R10 never hold a stack value, and a template may use them freely. Operations on the model
// change only R10 among them, and never the flags. They may emit code, so a template uses none between a branch of its
// own and its label.
#pragma once

#include "base/vector.h"
#include "classfile/flow.h"
#include "code/profile.h"
#include "x64/machine_stubs.h"
#include "x64/sequences.h"

// The interpreter's own registers. C preserves them; calls to the runtime or to Java save them in the frame.
#define TOP_REGISTER R13      // the first free slot
#define BYTECODE_REGISTER R14 // the current instruction
#define LINKS_REGISTER RBP    // Class.links

#define AT_FRAME(member) AT_MEMBER(RSP, LowerFrame, member)

// A value that an instruction can read.
typedef struct Source {
    bool is_immediate;
    union {
        Immediate immediate;
        Operand operand;
    };
} Source;

static inline Source from_operand(Operand operand) { return (Source){.operand = operand}; }
static inline Source from_register(Register number) { return from_operand(in_register(number)); }
static inline Source from_immediate(Immediate value) { return (Source){.is_immediate = true, .immediate = value}; }

// One slot of the operand stack.
typedef struct StackEntry {
    enum __attribute__((packed)) { IN_SLOT, IN_REGISTER, IS_LOCAL, IS_CONSTANT } place;
    Register number;
    uint16_t local;
    int64_t constant; // the slot's bits
} StackEntry;

// A call to the runtime, out of line.
typedef struct SlowPath {
    struct SlowPath *next;
    Label entry;
    Label resume; // unbound if the call throws
    RuntimeCall call;
    unsigned argument_count;
    Source arguments[2];
    unsigned bci;
    unsigned depth;
} SlowPath;

typedef struct Generator {
    Assembler *assembler;
    Arena *arena;
    Opcode opcode;
    bool wide;
    bool finished; // the template has gone on to the next instruction by itself

    StackEntry *stack;
    unsigned depth;
    unsigned cached;   // a bit for each register that the stack holds
    unsigned reserved; // and for each that the current template holds
    SlowPath *slow_paths;

    // The interpreter only.
    unsigned top_depth; // the depth at which TOP_REGISTER points
    Label dispatch_table;
    Label backward_branch;

    // Baseline code only; `method` is null for the interpreter.
    Method *method;
    Profile *profile;
    const Flow *flow;
    unsigned bci;
    Label *block_labels;
    VECTOR(LowerSite) sites;
} Generator;

static inline bool compiling(const Generator *generator) { return generator->method != NULL; }

// The operand stack. A value of two slots is in the first. A popped register is the template's to change.
void stack_reset(Generator *generator, unsigned depth); // every slot is in the frame
void stack_flush(Generator *generator);                 // makes it so
Register take_register(Generator *generator);
Register pop_register(Generator *generator, Kind kind);
Source pop_source(Generator *generator, Kind kind); // the interpreter's is good until the next flush
void pop_into(Generator *generator, Kind kind, Register scratch);
void peek_into(Generator *generator, unsigned slots_from_top, Register scratch); // 1 is the top
void pop_into_local(Generator *generator, Kind kind, Operand local, unsigned index);
void pop_arguments(Generator *generator, unsigned slots); // baseline code only; flushes the rest
void push_register(Generator *generator, Kind kind, Register number);
void push_constant(Generator *generator, Kind kind, int64_t bits);
void push_local(Generator *generator, Kind kind, unsigned index);
void stack_shuffle(Generator *generator, const char *popped, const char *pushed); // as in the bytecode table
void stack_forget_local(Generator *generator, unsigned index);                    // before that local changes
static inline Operand at_local(unsigned index) {
    return operand_plus(AT_FRAME(slots), (int32_t)(index * sizeof(Value)));
}
Operand at_stack_slot(const Generator *generator, unsigned depth);

void load_source(Assembler *assembler, Register target, Source source);
void apply_source(Assembler *assembler, Arithmetic operation, Width width, Register target, Source source);

// Leaving the frame. The stack is flushed, unless the call throws. Only RAX survives a call.
void before_call(Generator *generator); // changes R10
void after_call(Generator *generator);
void call_runtime(Generator *generator, RuntimeCall call); // with its arguments in place
void throw_from_runtime(Generator *generator, RuntimeCall call);
void check_null_by_next_access(Generator *generator);
SlowPath *slow_path(Generator *generator, RuntimeCall call, unsigned argument_count, const Source *arguments);
#define SLOW_PATH(generator, call, ...) \
    slow_path(generator, call, sizeof((Source[]){__VA_ARGS__}) / sizeof(Source), (Source[]){__VA_ARGS__})
void emit_slow_paths(Generator *generator);

// The interpreter's registers, from the frame and into it.
void interpreter_restore(Assembler *assembler);
void interpreter_dispatch(Generator *generator, unsigned advance);
// Goes on to the next instruction. A template that has several endings calls it for each.
void finish_instruction(Generator *generator);

// Emits `body` for a kind that baseline code knows. The interpreter has it in ECX, and gets a copy for each kind from
// `first` to `last`.
typedef void KindTemplate(Generator *generator, Kind kind, const void *context);
void for_kind(Generator *generator, Kind known, Kind first, Kind last, KindTemplate *body, const void *context);

// The link of the instruction. If it is ready now, that is what comes back. Otherwise its bits are 0, the stack is
// flushed, and the code leaves the link in RAX and its target in RBX.
Link load_link(Generator *generator, unsigned uses);
Link ready_link(const Generator *generator, unsigned uses); // emits nothing
void load_link_kind(Generator *generator);                  // from RAX to ECX

void count_type(Generator *generator, unsigned slots_from_top); // in the instruction's TypeProfile; changes RAX and RBX
void count_event(Generator *generator, const uint32_t *counter);
// Counts a call or a loop trip, and lets the runtime change tier. The stack is flushed.
void count_toward_next_tier(Generator *generator, bool in_loop);
void check_loop(Generator *generator); // polls and counts
