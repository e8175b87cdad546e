// One run of the optimiser. Its thread is safe throughout, except inside the functions of opt/vm.h.
#pragma once

#include "base/hash_table.h"
#include "code/assumption.h"
#include "opt/graph.h"
#include "opt/lessons.h"

// A result of valueOf.
typedef struct Box {
    Node *object;
    const Field *field;
    Node *value;
    struct Box *relative; // from here on, the scratch of the pass `boxes`
    uint32_t mark;
    bool is_kept;
} Box;

typedef struct Compilation {
    Thread *thread;
    Arena arena;
    Graph graph;
    const char *refusal; // why the attempt is abandoned
    Text *trace;         // null unless the method is being printed

    VECTOR(Assumption) assumptions; // every answer that the VM gave
    VECTOR(Node *) objects;         // the OBJECT nodes, each with a root slot
    HashTable breakable;            // the indices, plus one, of the assumptions that are recorded only once
    HashTable objects_by_address;   // as they were at `stop_count`
    uint64_t stop_count;
    HashTable mirrors;        // those among the objects, by Class
    HashTable known_classes;  // those with an ASSUME_CLASS
    HashTable declared_types; // from a Field or a Method to the Type of its value
    HashTable block_maps;     // by Method
    HashTable field_aliases;

    HashTable recalled; // the methods whose stored profiles have been asked for

    // See Derivation.
    bool withholds_private_values;
    bool met_private_value;

    HashTable boxes;          // by object
    VECTOR(CallRecord) calls; // in the order of parsing
    bool has_enum_values;
    bool has_opened_loop;
    unsigned lock_count; // of LOCK nodes that were parsed
    unsigned threadings; // the times that a block was parsed for one arm
    Lessons *lessons;
    unsigned inlined_bytes;
    float allocation_frequency; // of the hottest allocation so far
} Compilation;

typedef enum Outcome {
    OUTCOME_INSTALLED,
    OUTCOME_RETRY, // the world changed meanwhile, or there was no room
    OUTCOME_REFUSED,
} Outcome;

// The thread is running at the call and at the return.
Outcome compile_method(Thread *thread, Method *method, int32_t entry_bci, bool is_revisit);
void print_pass_times(void);
