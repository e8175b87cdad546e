// The paths from the roots, with objects merged: those of one class that are reached through one field from one node
// are one node. A repetition, as in a list or a tree, folds back into its first turn. The tree has a fixed capacity.
// The world is stopped for as long as it exists.
#pragma once

#include "diag/holders.h"
#include "model/method.h"

typedef uint32_t PathIndex;
enum { NO_PATH = 0 }; // the parent of roots, and where that is counted for which the tree has no room

// How a node is reached from its parent: one of these, or else the offset of a field.
typedef enum Step {
    // Roots.
    STEP_STATIC,  // the subject is a Field
    STEP_LOCAL,   // a Method
    STEP_RUNNING, // a Method, which keeps its class loaded
    STEP_LOADER,  // a Loader that is never unloaded
    STEP_THREAD,
    STEP_JNI,
    STEP_VM,
    // The subject of the others is the Class of the objects.
    STEP_PLAIN, // from a root, from an array, or from a loader to what its classes keep
    STEP_CLASS, // from an object to its class
    STEP_FIELDS,
} Step;

typedef struct PathNode {
    PathIndex parent; // always a lower index
    uint32_t step;
    uint32_t key; // equal for subjects of one name, so that the copies of a class in many loaders are merged
    LowPointer subject;
    PathIndex target; // itself, or the ancestor that it folds into
    uint32_t depth;
    size_t count;
    size_t bytes[HELD_STACKS];
} PathNode;

enum { PATH_CAPACITY = 28000, PATH_SLOTS = 1 << 16 };

typedef struct PathTree {
    PathIndex count;
    uint16_t slots[PATH_SLOTS]; // a hash table of the nodes
    PathNode nodes[PATH_CAPACITY];
    size_t weights[PATH_CAPACITY]; // scratch
    uint16_t links[PATH_CAPACITY]; // scratch
} PathTree;

PathTree *path_tree_create(void);
void path_tree_free(PathTree *tree);

static inline uint32_t path_slot(PathIndex parent, uint32_t step, uint32_t key) {
    return (parent * 0x9e3779b1u + step * 0x85ebca6bu + key) * 0xc2b2ae35u / (UINT32_MAX / PATH_SLOTS + 1);
}

PathIndex path_add(PathTree *tree, uint32_t slot, PathNode node);

// The node to count in. It is `parent` if the tree is full or the path is too long.
static inline PathIndex path_extend(PathTree *tree, PathIndex parent, uint32_t step, uint32_t key,
                                    const void *subject) {
    uint32_t slot = path_slot(parent, step, key);
    for (; tree->slots[slot]; slot = (slot + 1) % PATH_SLOTS) {
        const PathNode *node = &tree->nodes[tree->slots[slot]];
        if (LIKELY(node->parent == parent && node->step == step && node->key == key)) return node->target;
    }
    return path_add(tree, slot, (PathNode){.parent = parent, .step = step, .key = key, .subject = to_low(subject)});
}

// Makes room by merging light nodes into their parents. `for_each_in_use` passes each index that must stay valid to
// `action`, which may change it.
typedef void PathAction(PathTree *tree, PathIndex *index);
void path_tree_prune(PathTree *tree, void (*for_each_in_use)(PathAction *action));

void path_tree_summarize(PathTree *tree, Held held, Holding *holding);

// Keeps the holders sorted. Null if `bytes` is too little for a place; otherwise the caller writes the path.
Text *holding_add(Holding *holding, size_t bytes);
void append_method_name(Text *text, const Method *method);
