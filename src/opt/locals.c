#include "opt/locals.h"

_Static_assert(1 << 2 * BUNDLE_BITS == 64, "the two lowest levels cover one word of LiveLocals");

Node *bundle_part(const Node *bundle, unsigned index) {
    if (!bundle || !(bundle->bundle.parts >> index & 1)) return NULL;
    return bundle->inputs[__builtin_popcount(bundle->bundle.parts & ((1u << index) - 1))];
}

Node *bundle_of_parts(Graph *graph, unsigned shift, Node *const *parts) {
    Node *inputs[BUNDLE_PARTS];
    unsigned count = 0, mask = 0;
    uint64_t locals = 0;
    for (unsigned i = 0; i < BUNDLE_PARTS; i++) {
        if (!parts[i]) continue;
        inputs[count++] = parts[i];
        mask |= 1u << i;
        if (shift <= BUNDLE_BITS) locals |= (shift ? parts[i]->bundle.locals : 1) << (i << shift);
    }
    if (!count) return NULL;
    Node *bundle = node_new(graph, IR_LOCALS, KIND_VOID, count, inputs);
    bundle->bundle.locals = locals;
    bundle->bundle.parts = (uint8_t)mask;
    bundle->bundle.shift = (uint8_t)shift;
    return bundle;
}

Node *bundle_get(const Node *bundle, unsigned local) {
    if (!bundle) return NULL;
    Node *part = bundle_part(bundle, (local >> bundle->bundle.shift) % BUNDLE_PARTS);
    return bundle->bundle.shift ? bundle_get(part, local) : part;
}

static Node *with_value(Graph *graph, Node *bundle, unsigned shift, unsigned local, Node *value) {
    Node *parts[BUNDLE_PARTS], **part = &parts[(local >> shift) % BUNDLE_PARTS];
    for (unsigned i = 0; i < BUNDLE_PARTS; i++) parts[i] = bundle_part(bundle, i);
    Node *changed = shift ? with_value(graph, *part, shift - BUNDLE_BITS, local, value) : value;
    if (changed == *part) return bundle;
    *part = changed;
    return bundle_of_parts(graph, shift, parts);
}

Node *bundle_with(Graph *graph, Node *bundle, unsigned max_locals, unsigned local, Node *value) {
    unsigned shift = 0;
    while ((unsigned)BUNDLE_PARTS << shift < max_locals) shift += BUNDLE_BITS;
    return with_value(graph, bundle, shift, local, value);
}

static Node *without_dead(Graph *graph, Node *bundle, unsigned first, LiveLocals live) {
    if (!bundle) return NULL;
    unsigned shift = bundle->bundle.shift;
    if (shift <= BUNDLE_BITS && !(bundle->bundle.locals & ~(live.words[first / 64] >> first % 64))) return bundle;
    Node *parts[BUNDLE_PARTS] = {0}, **input = bundle->inputs;
    bool changed = false;
    for (unsigned left = bundle->bundle.parts; left; left &= left - 1, input++) {
        unsigned i = (unsigned)__builtin_ctz(left), local = first + (i << shift);
        parts[i] = shift ? without_dead(graph, *input, local, live) : local_is_live(live, local) ? *input : NULL;
        changed |= parts[i] != *input;
    }
    return changed ? bundle_of_parts(graph, shift, parts) : bundle;
}

Node *bundle_of_live(Graph *graph, Node *bundle, LiveLocals live) { return without_dead(graph, bundle, 0, live); }
