// A profile lives in its class's metaspace. Its lists only grow at the head, or lose a node under the hierarchy lock,
// so readers take no lock.
#include "code/profile.h"

#include "classfile/bytecodes.h"
#include "code/stubs.h"
#include "model/metaspace.h"

typedef struct Trap {
    struct Trap *next;
    uint16_t bci;
    TrapReason reason;
    uint32_t count;
} Trap;

enum { TRAP_LIST_SHIFT = 9 };

static unsigned trap_list_count(const Method *method) { return (method->code_length >> TRAP_LIST_SHIFT) + 1u; }

static bool has_type_profile(Opcode opcode) {
    return opcode == OP_INVOKEVIRTUAL || opcode == OP_INVOKEINTERFACE || opcode == OP_CHECKCAST ||
           opcode == OP_INSTANCEOF || opcode == OP_AASTORE;
}

static unsigned site_words(const uint8_t *code, unsigned bci) {
    Opcode opcode = code[bci];
    if (has_type_profile(opcode)) return sizeof(TypeProfile) / sizeof(uint32_t);
    switch (opcode) {
    case OP_TABLESWITCH:
    case OP_LOOKUPSWITCH: return 1 + switch_at(code, bci).count;
    default:
        return opcode_has(opcode, OPCODE_BRANCHES) && !opcode_has(opcode, OPCODE_STOPS)
                   ? sizeof(BranchProfile) / sizeof(uint32_t)
                   : 0;
    }
}

// Counts the sites and returns the words of their data. `sites` may be null.
static uint32_t lay_out_sites(const Method *method, ProfileSite *sites, uint32_t *count) {
    uint32_t words = 0;
    *count = 0;
    for (unsigned bci = 0; bci < method->code_length; bci += bytecode_length(method->code, bci)) {
        unsigned size = site_words(method->code, bci);
        if (!size) continue;
        if (sites) sites[*count] = (ProfileSite){(uint16_t)bci, has_type_profile(method->code[bci]), words};
        ++*count;
        words += size;
    }
    return words;
}

Profile *profile_of(Method *method) {
    Profile *existing = method->profile;
    if (existing) return existing;
    uint32_t count, words = lay_out_sites(method, NULL, &count);
    Profile *profile =
        metaspace_allocate(method->holder->realm, sizeof(Profile) + trap_list_count(method) * sizeof(Trap *) +
                                                      words * sizeof(uint32_t) + count * sizeof(ProfileSite));
    profile->traps = (Trap * _Atomic *)(profile + 1);
    profile->data = (uint32_t *)(profile->traps + trap_list_count(method));
    ProfileSite *sites = (ProfileSite *)(profile->data + words);
    lay_out_sites(method, sites, &profile->site_count);
    profile->sites = sites;
    profile->word_count = words;
    return atomic_compare_exchange_strong(&method->profile, &existing, profile) ? profile : existing;
}

// Racing threads can leave a countdown above what was last added to its count.
static uint64_t counted(uint64_t at_zero, int32_t countdown) {
    int64_t count = (int64_t)at_zero - countdown;
    return count < 0 ? 0 : (uint64_t)count;
}

uint64_t profile_calls(const Profile *profile) { return counted(profile->calls, profile->call_countdown); }
uint64_t profile_loop_trips(const Profile *profile) { return counted(profile->loop_trips, profile->loop_countdown); }
uint64_t profile_weight(const Profile *profile) {
    return CALL_WEIGHT * profile_calls(profile) + profile_loop_trips(profile);
}

void profile_restart_countdowns(Profile *profile, int32_t calls, int32_t loop_trips) {
    profile->calls = profile_calls(profile) + (uint64_t)calls;
    profile->call_countdown = calls;
    profile->loop_trips = profile_loop_trips(profile) + (uint64_t)loop_trips;
    profile->loop_countdown = loop_trips;
}

static uint32_t *site_data(const Profile *profile, unsigned bci) {
    if (!profile) return NULL;
    uint32_t low = 0, high = profile->site_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (profile->sites[middle].bci < bci)
            low = middle + 1;
        else
            high = middle;
    }
    CHECK(low < profile->site_count && profile->sites[low].bci == bci);
    return profile->data + profile->sites[low].offset;
}

BranchProfile *profile_branch(const Profile *profile, unsigned bci) { return (BranchProfile *)site_data(profile, bci); }
TypeProfile *profile_types(const Profile *profile, unsigned bci) { return (TypeProfile *)site_data(profile, bci); }
uint32_t *profile_switch(const Profile *profile, unsigned bci) { return site_data(profile, bci); }

static void forget_dead_types(TypeProfile *types) {
    TypeProfile kept = {.others = types->others, .nulls = types->nulls};
    for (unsigned row = 0, count = 0; row < PROFILED_TYPES; row++)
        if (types->rows[row].class_index && class_from_index(types->rows[row].class_index)->realm->is_reached)
            kept.rows[count++] = types->rows[row];
    if (memcmp(types, &kept, sizeof kept) != 0) *types = kept;
}

void profile_forget_dead_classes(const Method *method) {
    const Profile *profile = method->profile;
    for (uint32_t index = 0; profile && index < profile->site_count; index++)
        if (profile->sites[index].has_types)
            forget_dead_types((TypeProfile *)(profile->data + profile->sites[index].offset));
}

static Trap *find_trap(const Profile *profile, unsigned bci, TrapReason reason) {
    Trap *trap = profile ? profile->traps[bci >> TRAP_LIST_SHIFT] : NULL;
    while (trap && (trap->bci != bci || trap->reason != reason)) trap = trap->next;
    return trap;
}

void profile_record_trap(Method *method, unsigned bci, TrapReason reason) {
    Profile *profile = profile_of(method);
    Trap *trap = find_trap(profile, bci, reason);
    if (trap) {
        trap->count += trap->count < INT32_MAX;
        return;
    }
    trap = metaspace_allocate(method->holder->realm, sizeof *trap);
    Trap *_Atomic *list = &profile->traps[bci >> TRAP_LIST_SHIFT];
    *trap = (Trap){*list, (uint16_t)bci, reason, 1};
    while (!atomic_compare_exchange_weak(list, &trap->next, trap)) continue;
}

unsigned profile_trap_count(const Method *method, unsigned bci, TrapReason reason) {
    const Trap *trap = find_trap(method->profile, bci, reason);
    return trap ? trap->count : 0;
}

void profile_for_each_trap(const Profile *profile, void (*visit)(unsigned bci, TrapReason reason, void *context),
                           void *context) {
    for (Trap *_Atomic *list = profile->traps; (void *)list != profile->data; list++)
        for (const Trap *trap = *list; trap; trap = trap->next) visit(trap->bci, trap->reason, context);
}

const char *trap_reason_name(TrapReason reason) {
    static const char NAMES[][20] = {
#define X(name, text) text,
        TRAP_REASONS(X)
#undef X
    };
    return NAMES[reason];
}

static void choose_entry(Method *method, const Profile *profile) {
    const Code *best = profile->optimized ? profile->optimized : profile->baseline;
    method->entry = method->flags & METHOD_SUPERSEDED           ? stubs.forward_to_successor
                    : best && !(method->flags & METHOD_WATCHED) ? best->start
                                                                : stubs.interpreter_entry;
}

void profile_set_successor(Method *method, Method *successor) {
    profile_of(method)->successor = to_low(successor);
    method->flags |= METHOD_SUPERSEDED;
    choose_entry(method, method->profile);
}

void profile_set_watched(Method *method, bool is_watched) {
    method->flags = is_watched ? method->flags | METHOD_WATCHED : method->flags & ~METHOD_WATCHED;
    if (method->entry) choose_entry(method, profile_of(method));
}

void profile_attach_code(Code *code) {
    Profile *profile = profile_of(code->method);
    if (code->entry_bci != NORMAL_ENTRY) {
        LoopCode *node = metaspace_allocate(code->method->holder->realm, sizeof *node);
        *node = (LoopCode){code, profile->loop_codes};
        profile->loop_codes = node;
        return;
    }
    if (code->kind == CODE_BASELINE)
        profile->baseline = code;
    else
        profile->optimized = code;
    choose_entry(code->method, profile);
}

void profile_detach_code(Code *code) {
    Profile *profile = code->method->profile;
    if (code->kind == CODE_BASELINE) {
        profile->baseline = NULL;
        code->method->warmth = 0;
        choose_entry(code->method, profile);
        return;
    }
    if (code->entry_bci == NORMAL_ENTRY) {
        if (profile->optimized != code) return; // it has been replaced
        profile->optimized = NULL;
        choose_entry(code->method, profile);
    }
    for (LoopCode *_Atomic *link = &profile->loop_codes; *link; link = &(*link)->next) {
        if ((*link)->code != code) continue;
        *link = (*link)->next;
        break;
    }
    profile->invalidations++;
    profile->weight_when_detached = profile_weight(profile);
    profile_restart_countdowns(profile, 0, 0);
}

Code *profile_loop_code(const Profile *profile, unsigned bci) {
    for (const LoopCode *node = profile->loop_codes; node; node = node->next)
        if (node->code->entry_bci == (int32_t)bci) return node->code;
    return NULL;
}
