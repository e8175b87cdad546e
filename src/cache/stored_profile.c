// A record is a header, the classes that its types name, its traps, and then the words of Profile.data. In those a
// class index is a position in the record's classes, plus one.
#include "cache/stored_profile.h"

#include "base/vector.h"
#include "baseline/tiering.h"
#include "heap/barrier.h"
#include "model/hierarchy.h"
#include "model/identity.h"
#include "model/well_known.h"
#include "store/store.h"

#include <string.h>

typedef struct StoredProfile {
    uint32_t weight;
    uint32_t class_count;
    uint32_t trap_count;
    uint32_t word_count;
} StoredProfile;

typedef struct StoredType {
    uint64_t identity; // of the element class, or 0 for a primitive one
    uint32_t dimensions;
    uint32_t element_kind;
} StoredType;

typedef struct StoredTrap {
    uint16_t bci;
    uint16_t reason;
} StoredTrap;

typedef struct ProfileRecord {
    const StoredProfile *header; // null if there is none
    const StoredType *types;
    const StoredTrap *traps;
    const uint32_t *words;
} ProfileRecord;

static Digest application_key;

void stored_profiles_initialize(Digest application) { application_key = application; }

static Digest key_of(const Method *method) { return digest_join(application_key, method_identity(method)); }

static ProfileRecord find(const Method *method) {
    ProfileRecord record = {(const StoredProfile *)store_find(RECORD_PROFILE, key_of(method)).bytes, NULL, NULL, NULL};
    if (!record.header) return record;
    record.types = (const StoredType *)(record.header + 1);
    record.traps = (const StoredTrap *)(record.types + record.header->class_count);
    record.words = (const uint32_t *)(record.traps + record.header->trap_count);
    return record;
}

// A method that has an eighth of the optimiser's weight in every run gets there in the end.
static uint64_t decayed_weight(ProfileRecord record) {
    return record.header ? record.header->weight - record.header->weight / 8 : 0;
}

// What happened once stays known.
static uint32_t decayed_count(uint32_t count) { return count - count / 2; }

uint64_t stored_profile_weight(const Method *method) { return decayed_weight(find(method)); }

static const Class *loaded_class(StoredType type) {
    const Class *class = type.identity ? identity_find(type.identity) : known_array_classes[type.element_kind];
    for (uint32_t made = type.identity ? 0 : 1; class && made < type.dimensions; made++) class = class->array_class;
    return class;
}

static void add_type(TypeProfile *types, uint32_t class, uint32_t count, bool is_first_time) {
    for (int row = 0; row < PROFILED_TYPES; row++) {
        if (types->rows[row].class_index && types->rows[row].class_index != class) continue;
        if (is_first_time || !types->rows[row].class_index) types->rows[row].count += count;
        types->rows[row].class_index = class;
        return;
    }
    if (is_first_time) types->others += count;
}

// False if a class is still missing.
static bool add_types(TypeProfile *live, const TypeProfile *stored, const StoredType *types, bool is_first_time) {
    bool complete = true;
    for (int row = 0; row < PROFILED_TYPES && stored->rows[row].class_index; row++) {
        const Class *class = loaded_class(types[stored->rows[row].class_index - 1]);
        if (class && class->mirror) barrier_keep_alive(*class->mirror); // profiles may have been cleaned already
        if (class) add_type(live, class_index(class), decayed_count(stored->rows[row].count), is_first_time);
        complete &= class != NULL;
    }
    if (is_first_time) {
        live->others += decayed_count(stored->others);
        live->nulls += decayed_count(stored->nulls);
    }
    return complete;
}

static uint32_t site_end(const Profile *profile, uint32_t index) {
    return index + 1 < profile->site_count ? profile->sites[index + 1].offset : profile->word_count;
}

static void recall_sites(Profile *profile, ProfileRecord record) {
    bool is_first_time = profile->recall == NOT_RECALLED, complete = true;
    for (uint32_t index = 0; index < profile->site_count; index++) {
        ProfileSite site = profile->sites[index];
        if (site.has_types)
            complete &= add_types((TypeProfile *)(profile->data + site.offset),
                                  (const TypeProfile *)(record.words + site.offset), record.types, is_first_time);
        else if (is_first_time)
            for (uint32_t word = site.offset; word < site_end(profile, index); word++)
                profile->data[word] += decayed_count(record.words[word]);
    }
    profile->recall = complete ? RECALLED : RECALLED_IN_PART;
}

void stored_profile_recall(Method *method) {
    Profile *profile = method->profile;
    if (method->flags & (METHOD_BUILTIN | METHOD_VM_MADE) || (profile && profile->recall >= RECALLED)) return;
    ProfileRecord record = find(method);
    if (!record.header) {
        if (profile) profile->recall = NOTHING_TO_RECALL;
        return;
    }
    profile = profile_of(method);
    hierarchy_lock();
    if (profile->recall == NOT_RECALLED) {
        store_count(RECORD_PROFILE, true);
        for (const StoredTrap *trap = record.traps; trap < record.traps + record.header->trap_count; trap++)
            profile_record_trap(method, trap->bci, (TrapReason)trap->reason);
    }
    if (profile->recall < RECALLED) recall_sites(profile, record);
    hierarchy_unlock();
}

typedef struct Draft {
    Arena arena;
    VECTOR(StoredType) types;
    VECTOR(StoredTrap) traps;
    uint32_t *words;
} Draft;

static uint32_t type_number(Draft *draft, const Class *class) {
    StoredType type = {0};
    for (; class && class_is_array(class); class = class->component) {
        type.dimensions++;
        type.element_kind = class->element_kind;
    }
    if (class) type.identity = class_identity(class).low;
    uint32_t index = 0;
    while (index < draft->types.count && memcmp(&draft->types.items[index], &type, sizeof type) != 0) index++;
    if (index == draft->types.count) VECTOR_PUSH(&draft->types, type);
    return index + 1;
}

// Whether a site is linked or a class initialised is a matter of one run.
static void draft_trap(unsigned bci, TrapReason reason, void *context) {
    if (reason != TRAP_UNRESOLVED && reason != TRAP_UNINITIALIZED)
        VECTOR_PUSH(&((Draft *)context)->traps, ((StoredTrap){(uint16_t)bci, reason}));
}

static void draft_profile(Draft *draft, const Profile *profile) {
    draft->words = arena_duplicate(&draft->arena, profile->data, profile->word_count * sizeof(uint32_t));
    for (const ProfileSite *site = profile->sites; site < profile->sites + profile->site_count; site++) {
        if (!site->has_types) continue;
        TypeProfile *types = (TypeProfile *)(draft->words + site->offset);
        for (int row = 0; row < PROFILED_TYPES && types->rows[row].class_index; row++)
            types->rows[row].class_index = type_number(draft, class_from_index(types->rows[row].class_index));
    }
    profile_for_each_trap(profile, draft_trap, draft);
}

// Counts change in every run, which alone is no reason to write.
static bool says_something_new(const Draft *draft, StoredProfile header, ProfileRecord old) {
    if (!old.header || header.trap_count > old.header->trap_count ||
        header.weight > old.header->weight + old.header->weight / 16)
        return true;
    for (uint32_t word = 0; word < header.word_count; word++)
        if (draft->words[word] && !old.words[word]) return true;
    return false;
}

void stored_profile_save(Method *method) {
    Profile *profile = method->profile;
    stored_profile_recall(method);
    ProfileRecord old = find(method);
    Draft draft = {.arena = {.category = MEMORY_WARM_CACHE}};
    draft.types.arena = draft.traps.arena = &draft.arena;
    draft_profile(&draft, profile);
    uint64_t weight = MINIMUM(profile->earlier_weight + profile_weight(profile), 2 * tiering_policy.optimizing_weight);
    StoredProfile header = {(uint32_t)MINIMUM(weight, UINT32_MAX), draft.types.count, draft.traps.count,
                            profile->word_count};
    if (says_something_new(&draft, header, old)) {
        SCOPED_TEXT(bytes);
        text_append_bytes(&bytes, &header, sizeof header);
        text_append_bytes(&bytes, draft.types.items, draft.types.count * sizeof(StoredType));
        text_append_bytes(&bytes, draft.traps.items, draft.traps.count * sizeof(StoredTrap));
        text_append_bytes(&bytes, draft.words, header.word_count * sizeof(uint32_t));
        store_put(RECORD_PROFILE, key_of(method), bytes.bytes, bytes.length);
    }
    arena_free(&draft.arena);
}
