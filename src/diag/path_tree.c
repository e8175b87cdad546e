#include "diag/path_tree.h"

#include "model/loader.h"
#include "model/names.h"

#include <string.h>

enum {
    LONGEST_PATH = 48,
    LONGEST_REPETITION = 8,
    LIGHT_SHARE = 2048, // a node with less of all that has been counted may be pruned
    HOLDER_SHARE = 50,  // the least that makes a holder of its own
    SHOWN_TAIL = 7,     // of a longer path, these last nodes are shown, and before them only the program's classes
    SHOWN_NEAR_END = 5, // of those, the first and so many of the last
};

PathTree *path_tree_create(void) {
    PathTree *tree = MEMORY_NEW(MEMORY_OTHER, PathTree);
    tree->count = 1;
    return tree;
}

void path_tree_free(PathTree *tree) { memory_free(MEMORY_OTHER, tree); }

static bool is_root(const PathNode *node) { return node->step < STEP_PLAIN; }

// Fills `path` from `index` up to its root, and gives its length.
static unsigned trace(const PathTree *tree, PathIndex index, const PathNode **path) {
    unsigned length = 0;
    for (; index != NO_PATH; index = tree->nodes[index].parent) path[length++] = &tree->nodes[index];
    return length;
}

// A map within a map is not yet a repetition, so a turn of several steps must have been seen twice.
static PathIndex fold(const PathTree *tree, PathIndex index) {
    const PathNode *path[LONGEST_PATH];
    unsigned length = trace(tree, index, path);
    if (length > 2 && path[0]->key == path[1]->key && path[0]->step >= STEP_FIELDS) return path[0]->parent;
    for (unsigned turn = 1; turn <= LONGEST_REPETITION && 2 * turn < length; turn++) {
        unsigned same = 0;
        while (same < turn && path[same]->key == path[same + turn]->key && path[same]->step == path[same + turn]->step)
            same++;
        if (same == turn) return (PathIndex)(path[turn] - tree->nodes);
    }
    return index;
}

PathIndex path_add(PathTree *tree, uint32_t slot, PathNode node) {
    node.depth = tree->nodes[node.parent].depth + 1;
    if (tree->count == PATH_CAPACITY || node.depth > LONGEST_PATH || (node.parent == NO_PATH && !is_root(&node)))
        return node.parent;
    PathIndex index = tree->count++;
    tree->slots[slot] = (uint16_t)index;
    tree->nodes[index] = node;
    return tree->nodes[index].target = fold(tree, index);
}

// Pruning. `links` first says which nodes stay, and then where.

static void keep(PathTree *tree, PathIndex *index) { tree->links[*index] = true; }
static void renumber(PathTree *tree, PathIndex *index) { *index = tree->links[*index]; }

void path_tree_prune(PathTree *tree, void (*for_each_in_use)(PathAction *action)) {
    size_t total = 0;
    for (PathIndex index = 0; index < tree->count; index++) {
        tree->links[index] = false;
        tree->weights[index] = 0;
        for (Held held = 0; held < HELD_STACKS; held++) tree->weights[index] += tree->nodes[index].bytes[held];
        total += tree->weights[index];
    }
    for_each_in_use(keep);
    for (PathIndex index = tree->count; --index;) {
        const PathNode *node = &tree->nodes[index];
        tree->weights[node->parent] += tree->weights[index];
        if (tree->links[index] || tree->weights[index] > total / LIGHT_SHARE)
            tree->links[index] = tree->links[node->parent] = true;
        else
            for (Held held = 0; held < HELD_STACKS; held++) tree->nodes[node->parent].bytes[held] += node->bytes[held];
    }
    memset(tree->slots, 0, sizeof tree->slots);
    tree->links[NO_PATH] = NO_PATH;
    PathIndex count = 1;
    for (PathIndex index = 1; index < tree->count; index++) {
        if (!tree->links[index]) continue;
        PathNode *node = &tree->nodes[count];
        *node = tree->nodes[index];
        node->parent = tree->links[node->parent];
        uint32_t slot = path_slot(node->parent, node->step, node->key);
        while (tree->slots[slot]) slot = (slot + 1) % PATH_SLOTS;
        node->target = tree->slots[slot] = tree->links[index] = (uint16_t)count++;
    }
    tree->count = count;
    for_each_in_use(renumber);
}

// Writing a path.

// The JDK's classes are known without their packages.
static void append_class_name(Text *text, const Class *class, bool is_brief) {
    const char *name = class_type_name(class), *dot = strrchr(name, '.');
    text_append(text, dot && (is_brief || strncmp(name, "java.", 5) == 0) ? dot + 1 : name);
}

void append_method_name(Text *text, const Method *method) {
    append_class_name(text, method->holder, false);
    text_format(text, ".%s", method->name->text);
}

static void append_root(Text *text, const PathNode *root) {
    const void *subject = from_low(root->subject);
    switch (root->step) {
    case STEP_STATIC:
        text_append(text, "static ");
        append_class_name(text, ((const Field *)subject)->holder, false);
        return text_format(text, ".%s", ((const Field *)subject)->name->text);
    case STEP_LOCAL: text_append(text, "local variable in "); return append_method_name(text, subject);
    case STEP_RUNNING: text_append(text, "running method "); return append_method_name(text, subject);
    case STEP_LOADER: return text_format(text, "class loader %s", ((const Loader *)subject)->description);
    case STEP_THREAD: return text_append(text, "live thread");
    case STEP_JNI: return text_append(text, "JNI global reference");
    default: return text_append(text, "the VM");
    }
}

static void append_step(Text *text, const Class *class, uint32_t step) {
    if (step == STEP_CLASS) text_append(text, ".getClass()");
    for (; step >= STEP_FIELDS && class; class = class->super)
        for (const Field *field = class->fields; field < class->fields + class->field_count; field++)
            if (!(field->access & ACC_STATIC) && field->offset == step - STEP_FIELDS)
                return text_format(text, ".%s", field->name->text);
}

static const Class *class_of(const PathNode *node) { return from_low(node->subject); }

// A bit for each place of a path that is worth showing.
static uint64_t choose_places(const PathNode *const *path, unsigned length) {
    if (length <= SHOWN_TAIL + 2) return UINT64_MAX;
    uint64_t chosen = ((UINT64_C(1) << SHOWN_TAIL) - 1) | UINT64_C(1) << (length - 2);
    for (unsigned place = SHOWN_TAIL, count = 0; place < length - 1 && count < SHOWN_NEAR_END; place++) {
        if (class_is_array(class_of(path[place])) || class_of(path[place])->flags & CLASS_TRUSTED) continue;
        chosen |= UINT64_C(1) << place;
        count++;
    }
    return chosen;
}

// An array on the way is left out, only the two ends have packages, and a count is shown where it changes.
static void append_path(Text *text, const PathTree *tree, PathIndex index) {
    const PathNode *path[LONGEST_PATH];
    unsigned length = trace(tree, index, path);
    append_root(text, path[length - 1]);
    uint64_t chosen = choose_places(path, length);
    size_t count = 1;
    bool has_skipped = false;
    for (unsigned place = length - 1; place--;) {
        const PathNode *node = path[place];
        if (place && class_is_array(class_of(node))) continue;
        if (!(chosen >> place & 1)) {
            has_skipped = true;
            continue;
        }
        text_append(text, has_skipped ? " -> ... -> " : " -> ");
        has_skipped = false;
        if (node->count > 1 && (node->count != count || !place)) text_format(text, "%zu x ", node->count);
        count = node->count;
        append_class_name(text, class_of(node), place != 0);
        if (place) append_step(text, class_of(node), path[place - 1]->step);
    }
}

Text *holding_add(Holding *holding, size_t bytes) {
    unsigned place = 0;
    while (place < holding->count && holding->holders[place].bytes >= bytes) place++;
    if (place == MOST_HOLDERS || !bytes) return NULL;
    if (holding->count == MOST_HOLDERS) text_free(&holding->holders[--holding->count].path);
    Holder *holder = &holding->holders[place];
    memmove(holder + 1, holder, (holding->count++ - place) * sizeof *holder);
    *holder = (Holder){.bytes = bytes};
    return &holder->path;
}

// From the leaves up, a heavy node becomes a holder unless it is a regular part of many parents, as the keys of a map's
// entries are; then it counts for those. A holder's path goes on for as long as one child has most of its weight.
void path_tree_summarize(PathTree *tree, Held held, Holding *holding) {
    size_t *weights = tree->weights;
    uint16_t *heaviest = tree->links;
    for (PathIndex index = 0; index < tree->count; index++) {
        holding->bytes += weights[index] = tree->nodes[index].bytes[held];
        heaviest[index] = NO_PATH;
    }
    for (PathIndex index = tree->count; --index;) {
        const PathNode *node = &tree->nodes[index], *parent = &tree->nodes[node->parent];
        bool is_particular = parent->count <= 1 || node->count <= parent->count / 8;
        if (is_root(node) || (is_particular && weights[index] > holding->bytes / HOLDER_SHARE)) {
            PathIndex end = index;
            while (heaviest[end] && weights[heaviest[end]] > weights[index] / 2) end = heaviest[end];
            Text *path = holding_add(holding, weights[index]);
            if (path) append_path(path, tree, end);
        } else {
            weights[node->parent] += weights[index];
            uint16_t *rival = &heaviest[node->parent];
            if (!*rival || weights[index] > weights[*rival]) *rival = (uint16_t)index;
        }
    }
}
