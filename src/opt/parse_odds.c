// The profile of shared code mixes all its callers. A caller that branches on the result knows better how often each
// result comes, and that says which ways through the callee were taken: their odds are scaled to agree with it.
#include "opt/parser.h"

#define MOST_WEIGHT 20.0f // the caller may be shared code too
enum { MOST_BLOCKS = 48, LEAST_RUNS = 40 };

// The blocks from the arms' dominator to the arms. Each comes after its predecessors.
typedef struct Ways {
    Block *start;
    Block *blocks[MOST_BLOCKS];
    float weights[MOST_BLOCKS];
    unsigned count, visits;
} Ways;

static float *weight_of(Ways *ways, const Block *block) {
    for (unsigned i = 0; i < ways->count; i++)
        if (ways->blocks[i] == block) return &ways->weights[i];
    return NULL;
}

// False if there are too many, as there are round a loop.
static bool add_ways_to(Ways *ways, Block *block) {
    if (weight_of(ways, block)) return true;
    if (++ways->visits > MOST_BLOCKS) return false;
    if (block != ways->start)
        FOR_EACH_IN(predecessor, block->predecessors) if (!add_ways_to(ways, predecessor)) return false;
    ways->weights[ways->count] = 1;
    ways->blocks[ways->count++] = block;
    return true;
}

static float weight_or_one(Ways *ways, const Block *block) {
    const float *weight = block == ways->start ? NULL : weight_of(ways, block);
    return weight ? *weight : 1;
}

static void spread_weights(Ways *ways) {
    for (unsigned i = ways->count; i--;) {
        BlockList next = ways->blocks[i]->successors;
        if (next.count == 1) ways->weights[i] = weight_or_one(ways, next.items[0]);
        if (next.count <= 1) continue;
        float sum = 0;
        FOR_EACH_IN(successor, next) sum += successor->probability * weight_or_one(ways, successor);
        FOR_EACH_IN(successor, next) successor->probability *= weight_or_one(ways, successor) / sum;
        ways->weights[i] = sum;
    }
}

void correct_odds(const Parser *parser, const Arm *arms) {
    Ways ways = {.start = arms->block};
    float expected[SOMETIMES + 1] = {0};
    for (const Arm *arm = arms; arm; arm = arm->next) {
        ways.start = common_dominator(ways.start, arm->block);
        expected[arm->jumps] += arm->block->frequency;
    }
    if (!expected[ALWAYS] || !expected[NEVER] || expected[SOMETIMES]) return;
    BranchProfile counts = vm_branch_profile(parser->method, parser->region->block->last);
    float runs = (float)counts.taken + (float)counts.not_taken, total = expected[ALWAYS] + expected[NEVER];
    if (runs < LEAST_RUNS) return;
    for (const Arm *arm = arms; arm; arm = arm->next)
        if (!add_ways_to(&ways, arm->block)) return;
    for (const Arm *arm = arms; arm; arm = arm->next) {
        float seen = (float)(arm->jumps == ALWAYS ? counts.taken : counts.not_taken) / runs * total;
        float weight = MINIMUM(MAXIMUM(seen / expected[arm->jumps], 1 / MOST_WEIGHT), MOST_WEIGHT);
        *weight_of(&ways, arm->block) = weight;
        arm->block->frequency *= weight;
    }
    spread_weights(&ways);
}
