// The tables and queues that threads read or change without a lock, and the locks themselves.
// folders: base os store classfile model heap
#include "crowd.h"

#include "base/symbol.h"
#include "heap/workers.h"
#include "model/loader.h"
#include "model/metaspace.h"
#include "model/name_table.h"
#include "os/sync.h"
#include <stdio.h>
#include <string.h>

// Symbols. There are enough for the table to be replaced under its readers.

enum { SYMBOL_COUNT = 30000 };
static const Symbol *_Atomic first_symbols[SYMBOL_COUNT];

static void intern_symbols(unsigned member) {
    for (unsigned i = 0; i < SYMBOL_COUNT; i++) {
        unsigned number = member % 2 ? i : SYMBOL_COUNT - 1 - i;
        char text[16];
        size_t length = (size_t)snprintf(text, sizeof text, "s%u", number);
        SCOPED_SYMBOL_OWNER(owner);
        const Symbol *owned = i % 3 ? NULL : symbol_intern_for(&owner, text, length);
        const Symbol *symbol = symbol_intern(text, length), *first = NULL;
        CHECK(symbol_equals(symbol, text) && (!owned || owned == symbol) && symbol_find(text, length) == symbol);
        CHECK(atomic_compare_exchange_strong(&first_symbols[number], &first, symbol) || first == symbol);
    }
}

static void each_text_has_one_symbol(UNUSED void **state) { run_crowd(intern_symbols); }

// A loader's table of classes: one thread adds, and the others must find each item whole.

enum { ITEM_COUNT = 3000 };
typedef struct Item {
    const Symbol *name;
    unsigned number;
} Item;
static NameTable table;

static void add_or_find_names(unsigned member) {
    for (unsigned number = 0; number < ITEM_COUNT; number++) {
        char text[16];
        const Symbol *name = symbol_intern(text, (size_t)snprintf(text, sizeof text, "n%u", number));
        if (member == 0) {
            Item *item = METASPACE_NEW(boot_loader->realm, Item);
            *item = (Item){name, number};
            name_table_add(&table, offsetof(Item, name), boot_loader->realm, item);
        }
        const Item *found;
        for (unsigned spins = 0; !(found = name_table_find(&table, offsetof(Item, name), name)); spins++)
            wait_briefly(spins);
        CHECK(found->number == number);
    }
}

static void names_are_found_while_they_are_added(UNUSED void **state) { run_crowd(add_or_find_names); }

// Realms and lists in metaspace, which grow while they are read.

enum { NODES_EACH = 300 };
static _Atomic LowPointer list;

static unsigned sum_of_list(void) {
    unsigned sum = 0;
    for (const LowList *node = from_low(list); node; node = from_low(node->next))
        sum += *(const unsigned *)from_low(node->item);
    return sum;
}

static void grow_lists(UNUSED unsigned member) {
    for (unsigned i = 0; i < NODES_EACH; i++) {
        Realm *realm = realm_create(boot_loader, true);
        unsigned *one = METASPACE_NEW(realm, unsigned);
        *one = 1;
        low_list_add(&list, boot_loader->realm, one);
        CHECK(sum_of_list() > i && statistics.measure[POOL_METASPACE]().used > 0);
        for (const Realm *each = first_realm; each; each = each->next) CHECK(each->loader == boot_loader);
    }
}

static void lists_lose_nothing(UNUSED void **state) {
    run_crowd(grow_lists);
    assert_int_equal(sum_of_list(), CROWD * NODES_EACH);
}

// Work stealing, over a binary tree whose nodes are numbers. Each node tells its children their depth.

enum { NODE_COUNT = 1 << 16 };
static WorkQueues queues;
static uint8_t depths[NODE_COUNT], visits[NODE_COUNT];

static void walk_tree(unsigned worker, UNUSED void *context) {
    WorkStack stack = {0};
    work_join(&queues);
    do {
        while (stack.top != stack.base) {
            if (work_is_wanted(&queues)) stack = work_offer(&queues, worker, stack);
            uintptr_t node = (uintptr_t)*--stack.top;
            visits[node]++;
            for (uintptr_t child = 2 * node; child < MINIMUM(2 * node + 2, (uintptr_t)NODE_COUNT); child++) {
                depths[child] = depths[node] + 1;
                work_push(&stack, (void *)child);
            }
            if (node % 1024 == 0) wait_briefly(UINT32_MAX);
        }
    } while (work_steal(&queues, worker, &stack));
    work_stack_free(&stack);
}

static void stolen_work_is_done_once(UNUSED void **state) {
    static Gang gang = {.name = "test"};
    for (unsigned round = 1; round <= 4; round++) {
        WorkStack root = {0};
        work_push(&root, (void *)1);
        work_give(&queues, 0, &root);
        work_stack_free(&root);
        gang_run(&gang, CROWD, walk_tree, NULL);
        for (unsigned node = 1; node < NODE_COUNT; node++)
            CHECK(visits[node] == round && depths[node] == 31 - __builtin_clz(node));
        assert_false(work_remains(&queues));
    }
    work_queues_free(&queues);
}

// Mutexes and conditions: the threads take turns.

enum { TURNS_EACH = 300 };
static Mutex turn_lock;
static ConditionVariable turn_passed;
static unsigned turn;

static void take_turns(unsigned member) {
    for (unsigned i = 0; i < TURNS_EACH; i++) {
        mutex_lock(&turn_lock);
        while (turn % CROWD != member) condition_wait(&turn_passed, &turn_lock);
        turn++;
        mutex_unlock(&turn_lock);
        condition_broadcast(&turn_passed);
    }
}

static void no_wake_up_is_lost(UNUSED void **state) {
    run_crowd(take_turns);
    assert_int_equal(turn, CROWD * TURNS_EACH);
}

int main(void) {
    metaspace_initialize();
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_text_has_one_symbol),
                                       cmocka_unit_test(names_are_found_while_they_are_added),
                                       cmocka_unit_test(lists_lose_nothing), cmocka_unit_test(stolen_work_is_done_once),
                                       cmocka_unit_test(no_wake_up_is_lost)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
