// Threads of the VM that allocate, lock, hash, intern and keep root slots while each collector runs. There is no Java
// here: the objects are of one class, made by hand. A collector is chosen once, so each has a process of its own.
// folders: base os store classfile model heap code runtime
#include "crowd.h"

#include "base/flags.h"
#include "heap/barrier.h"
#include "heap/heap.h"
#include "heap/weak_table.h"
#include "model/loader.h"
#include "model/metaspace.h"
#include "model/well_known.h"
#include "runtime/handles.h"
#include "runtime/monitor.h"
#include "runtime/safepoint.h"
#include "runtime/unloading.h"
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LEFT = 8, RIGHT = 16, VALUE = 24, NODE_SIZE = 256, TREE_DEPTH = 6, KEPT_TREES = 24, ROUNDS = 240 };

static Class *node_class;
static Handle counter, latest; // root slots that all threads use
static RootSet weak_roots = {.name = "test", .weak = true};

static Object *new_node(Thread *thread, uint64_t value) {
    safepoint_poll(thread);
    Object *node = heap_allocate(&thread->mutator, NODE_SIZE);
    CHECK(node);
    atomic_store_explicit(&node->header, node_class->prototype_header, memory_order_relaxed);
    FIELD(uint64_t, node, VALUE) = value;
    return node;
}

// The leaves lead to one shared node, which collectors' workers race to copy and to mark.
static Object *new_tree(Thread *thread, unsigned depth) {
    HANDLE_SCOPE(thread);
    Handle node = handle_new(thread, new_node(thread, depth));
    for (size_t side = LEFT; depth && side <= RIGHT; side += RIGHT - LEFT) {
        Object *child = new_tree(thread, depth - 1);
        reference_store(*node, side, child);
    }
    if (!depth) reference_store(*node, LEFT, handle_get(counter));
    return *node;
}

static void check_tree(const Object *node, unsigned depth) {
    CHECK(object_class(node) == node_class && FIELD(uint64_t, node, VALUE) == depth);
    if (!depth) return CHECK(reference_load(node, LEFT) == handle_get(counter));
    check_tree(reference_load(node, LEFT), depth - 1);
    check_tree(reference_load(node, RIGHT), depth - 1);
}

// Now and then it waits, which inflates the lock; a collection deflates it again.
static void count_under_lock(Thread *thread, unsigned round, int32_t hash) {
    monitor_enter(thread, handle_get(counter));
    if (round % 64 == 0) monitor_wait(thread, handle_get(counter), 1);
    FIELD(uint64_t, handle_get(counter), VALUE)++;
    monitor_notify(thread, handle_get(counter), true);
    CHECK(monitor_exit(thread, handle_get(counter)) && identity_hash(thread, handle_get(counter)) == hash);
}

// Nodes by their values, of which every two share a usual hash.
static bool has_value(const Object *node, const void *value) {
    return FIELD(uint64_t, node, VALUE) == *(const uint64_t *)value;
}
static uint32_t whole_hash(const void *value) { return (uint32_t)*(const uint64_t *)value + (1u << 20); }
static void sweep_table(size_t cleared);
static WeakTable table = {
    .roots = {.name = "table", .weak = true, .sweep = sweep_table}, .matches = has_value, .whole_hash = whole_hash};
static void sweep_table(UNUSED size_t cleared) { weak_table_sweep(&table); }

static Object *node_for(Thread *thread, uint64_t value) {
    Object *node = weak_table_try_find(&table, (uint32_t)value / 2, &value);
    if (!node) node = weak_table_find_or_add(&table, (uint32_t)value / 2, &value, new_node(thread, value));
    CHECK(object_class(node) == node_class && has_value(node, &value));
    return node;
}

// All threads ask for the same values. A node that one holds stays the only one, while the others die and come again.
static void use_table(Thread *thread, unsigned round, Handle held) {
    enum { VALUES = 3000, VALUES_A_ROUND = 50, ROUNDS_HELD = 30 };
    for (unsigned i = 0; i < VALUES_A_ROUND; i++) node_for(thread, (round * VALUES_A_ROUND + i) % VALUES);
    if (round % ROUNDS_HELD == 0) root_store(held, node_for(thread, round));
    Object *again = node_for(thread, round - round % ROUNDS_HELD);
    CHECK(again == handle_get(held));
}

// One sweep empties the table, the next shrinks it, and the third frees what a reader may have been in.
static void check_table_shrinks(Thread *thread) {
    enum { FIRST = 1 << 16, BURST = 8000, SWEEPS = 3 };
    static Handle held[BURST];
    for (unsigned i = 0; i < BURST; i++) held[i] = root_allocate(&vm_roots, node_for(thread, FIRST + i));
    size_t full = memory_allocated(MEMORY_SYMBOLS);
    for (unsigned i = 0; i < BURST; i++) root_free(held[i]);
    for (unsigned sweep = 0; sweep < SWEEPS; sweep++) {
        node_for(thread, FIRST);
        heap_collect_explicitly();
    }
    CHECK(memory_allocated(MEMORY_SYMBOLS) + BURST * sizeof(uint64_t) < full);
}

static void mutate(unsigned member) {
    Thread *thread = thread_attach();
    int32_t hash = identity_hash(thread, handle_get(counter));
    Handle kept[KEPT_TREES] = {0}, weak = root_allocate(&weak_roots, NULL), held = root_allocate(&vm_roots, NULL);
    for (unsigned round = 0; round < ROUNDS; round++) {
        Handle *slot = &kept[round % KEPT_TREES];
        if (*slot) check_tree(handle_get(*slot), TREE_DEPTH), root_free(*slot);
        *slot = root_allocate(&vm_roots, new_tree(thread, TREE_DEPTH));
        CHECK(root_set_of(*slot) == &vm_roots && root_set_has_room(&vm_roots));

        Object *other = root_compare_and_exchange(latest, NULL, handle_get(*slot));
        if (other) check_tree(other, TREE_DEPTH), root_compare_and_exchange(latest, other, NULL);
        Object *survivor = root_load_weak(weak);
        if (survivor) check_tree(survivor, TREE_DEPTH);
        if (round % 40 == 0) root_store(weak, handle_get(*slot));

        use_table(thread, round, held);
        count_under_lock(thread, round, hash);
        if (round == ROUNDS / CROWD * member + KEPT_TREES) heap_collect_explicitly();
    }
    thread_detach(thread);
}

static Class *new_class(Shape shape, uint32_t instance_size) {
    Class *class = metaspace_allocate_class(boot_loader->realm, 0);
    class->prototype_header = (uint64_t)class_index(class) << HEADER_CLASS_SHIFT | HEADER_UNLOCKED;
    class->shape = shape;
    class->instance_size = instance_size;
    return class;
}

// Collectors fill gaps with objects of the last two.
static void make_classes(void) {
    static const uint32_t references[] = {LEFT, RIGHT};
    node_class = new_class(SHAPE_INSTANCE, NODE_SIZE);
    node_class->reference_offsets = references;
    node_class->reference_count = COUNT_OF(references);
    known_classes[KNOWN_OBJECT] = new_class(SHAPE_INSTANCE, WORD_SIZE);
    known_array_classes[KIND_INT] = new_class(SHAPE_PRIMITIVE_ARRAY, 0);
    known_array_classes[KIND_INT]->element_kind = KIND_INT;
}

static void set_flag(const char *name, const char *value) {
    CHECK(flag_set(flag_find(name, strlen(name)), value) == FLAG_ACCEPTED);
}

static void run_collector(const char *collector) {
    static const char *const settings[][2] = {{"MaxHeapSize", "48m"},
                                              {"MaxNewSize", "4m"},
                                              {"MaxTenuringThreshold", "1"},
                                              {"ParallelGCThreads", "3"},
                                              {"ConcGCThreads", "2"},
                                              {"UseDynamicNumberOfGCThreads", "false"},
                                              {"InitiatingHeapOccupancyPercent", "0"}};
    for (size_t i = 0; i < COUNT_OF(settings); i++) set_flag(settings[i][0], settings[i][1]);
    set_flag(collector, "true");
    CHECK(!heap_initialize());
    metaspace_initialize();
    safepoint_initialize();
    unloading_initialize();
    make_classes();
    Thread *thread = thread_attach();
    counter = root_allocate(&vm_roots, new_node(thread, 0));
    latest = root_allocate(&vm_roots, NULL);
    thread_enter_safe(thread);
    run_crowd(mutate);
    thread_leave_safe(thread);
    CHECK(FIELD(uint64_t, handle_get(counter), VALUE) == (uint64_t)CROWD * ROUNDS);
    CHECK(heap_collection_count() > CROWD);
    check_table_shrinks(thread);
}

static void objects_survive(void **collector) {
    pid_t child = fork();
    if (!child) {
        signal(SIGSEGV, SIG_DFL); // cmocka's handler would go on with the next test
        run_collector(*collector);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

// Races that are part of the design. Their loads and stores stay plain, as the collectors' inner loops share them.
__attribute__((visibility("default"))) const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void) {
    return "race:region_occupy\n"          // a concurrent collector takes a free region and a new one alike
           "race:^count_dirty_cards$\n"    // an estimate
           "race:^old_moved$\n"            // another
           "race:^touch_next_region$\n"    // it adds 0, to fault a page in
           "race:^cards_take_dirty_run$\n" // a card is cleaned before its slots are read
           "race:^needs_healing$\n"        // start bits are cleared once every slot is healed, so either answer will do
           "race:copy_object\n";           // a copy that loses the race for the header is dropped
}

int main(void) {
#define UNDER(collector) {.name = (collector), .test_func = objects_survive, .initial_state = (collector)}
    const struct CMUnitTest tests[] = {UNDER("UseSerialGC"), UNDER("UseParallelGC"), UNDER("UseG1GC"), UNDER("UseZGC")};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
