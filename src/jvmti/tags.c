// Tags. Each environment has a table of them by identity hash, so an object that has no hash yet has no tag, and a
// collection need not rehash anything. A tag holds its object by a weak root.
#include "heap/heap.h"
#include "heap/root_set.h"
#include "jvmti/environment.h"
#include "runtime/monitor.h"

typedef struct Tag {
    Handle object;
    jlong value;
} Tag;

static void sweep(size_t cleared);

static Mutex lock; // of every table; its holder reaches no safepoint
static RootSet tagged = {.name = "tags of agents", .weak = true, .sweep = sweep};

static bool free_tag(Tag *tag) {
    root_free(tag->object);
    memory_free(MEMORY_JNI, tag);
    return true;
}

static bool free_if_dead(void *item, void *environment) {
    Tag *tag = item;
    if (root_peek_weak(tag->object)) return false;
    defer_object_free(environment, tag->value);
    return free_tag(tag);
}

static void sweep(UNUSED size_t cleared) {
    mutex_lock(&lock);
    FOR_EACH_ENVIRONMENT (each) hash_table_remove_if(&each->tags, free_if_dead, each);
    mutex_unlock(&lock);
}

static bool free_any(void *tag, UNUSED void *context) { return free_tag(tag); }

void tags_clear(Environment *environment) {
    mutex_lock(&lock);
    hash_table_remove_if(&environment->tags, free_any, NULL);
    mutex_unlock(&lock);
}

static bool is_tag_of(const void *tag, const void *object) {
    return root_peek_weak(((const Tag *)tag)->object) == object;
}

jlong tag_get(Environment *environment, const Object *object) {
    if (!existing_identity_hash(object)) return 0;
    mutex_lock(&lock);
    const Tag *tag = hash_table_find(&environment->tags, existing_identity_hash(object), is_tag_of, object);
    jlong value = tag ? tag->value : 0;
    mutex_unlock(&lock);
    return value;
}

bool tag_set(Thread *thread, Environment *environment, Object *object, jlong value) {
    uint32_t hash = (uint32_t)identity_hash(thread, object);
    mutex_lock(&lock);
    Tag *tag = hash_table_find(&environment->tags, hash, is_tag_of, object);
    bool has_room = tag || !value || root_set_has_room(&tagged);
    if (tag && value) {
        tag->value = value;
    } else if (tag) {
        hash_table_delete(&environment->tags, hash, tag);
        free_tag(tag);
    } else if (value && has_room) {
        hash_table_insert(&environment->tags, hash,
                          memory_duplicate(MEMORY_JNI, &(Tag){root_allocate(&tagged, object), value}, sizeof(Tag)));
    }
    mutex_unlock(&lock);
    return has_room;
}

FUNCTION(GetTag, jobject object, jlong *tag) {
    ENTER(STARTED);
    REQUIRE(can_tag_objects);
    FAIL_IF(!object_of(object), INVALID_OBJECT);
    NOT_NULL(tag);
    *tag = tag_get(environment, object_of(object));
    return DONE;
}

FUNCTION(SetTag, jobject object, jlong tag) {
    ENTER(STARTED);
    REQUIRE(can_tag_objects);
    FAIL_IF(!object_of(object), INVALID_OBJECT);
    FAIL_IF(!tag_set(thread, environment, object_of(object), tag), OUT_OF_MEMORY);
    return DONE;
}

FUNCTION(GetObjectsWithTags, jint tag_count, const jlong *tags, jint *count, jobject **objects, jlong **their_tags) {
    ENTER(LIVE);
    REQUIRE(can_tag_objects);
    NOT_NULL(tags && count);
    FAIL_IF(tag_count < 0, ILLEGAL_ARGUMENT);
    for (jint index = 0; index < tag_count; index++) FAIL_IF(!tags[index], ILLEGAL_ARGUMENT);
    HashTable wanted = {.category = MEMORY_JNI};
    for (jint index = 0; index < tag_count; index++) hash_table_put(&wanted, (void *)tags[index], &wanted);
    References found = {.category = MEMORY_JNI};
    VECTOR(jlong) values = {.category = MEMORY_JNI};
    mutex_lock(&lock);
    HASH_TABLE_FOR_EACH (entry, &environment->tags) {
        const Tag *tag = entry->value;
        Object *object = hash_table_get(&wanted, (void *)tag->value) ? root_load_weak(tag->object) : NULL;
        if (object && objects) VECTOR_PUSH(&found, local(thread, object));
        if (object) VECTOR_PUSH(&values, tag->value);
    }
    mutex_unlock(&lock);
    if (objects) give_references(&found, count, objects);
    *count = (jint)values.count;
    if (their_tags) *their_tags = agent_duplicate(values.items, values.count * sizeof(jlong));
    VECTOR_FREE(&values);
    hash_table_free(&wanted);
    return DONE;
}

FUNCTION(ForceGarbageCollection) {
    ENTER(LIVE);
    heap_collect_for_tool();
    return DONE;
}

void tag_functions_add(jvmtiInterface_1 *table) {
    // clang-format off
    ADD_FUNCTION(GetTag) ADD_FUNCTION(SetTag) ADD_FUNCTION(GetObjectsWithTags) ADD_FUNCTION(ForceGarbageCollection)
    // clang-format on
}
