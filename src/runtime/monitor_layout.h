// What monitor.c shares with the stubs that lock and unlock a monitor which has no rivals.
#pragma once

#include "os/sync.h"
#include "runtime/thread.h"

typedef struct WaiterQueue {
    struct Waiter *_Atomic first;
    struct Waiter *last;
} WaiterQueue;

typedef struct Monitor {
    Object *object;
    Mutex mutex;            // locked exactly while the object is
    _Atomic uint32_t users; // threads that are blocked on it or waiting
    _Atomic uint64_t owner; // a Thread.lock_owner; 0 if it is free or on a lock stack
    uint64_t recursions;    // beyond the first
    _Atomic bool is_quiet;  // the stub unlocks it without a fence, so a rival must run one for it before sleeping
    // The owner guards these three.
    uint32_t fenced_exits; // by the stub, which sees no rival
    WaiterQueue waiting;
    WaiterQueue notified; // each release wakes one, so none wakes only to find the monitor held by its notifier
    // Virtual threads cannot sleep on the mutex. A release schedules the first of them, unless one is on its way.
    Mutex entering_lock;
    WaiterQueue entering;
    struct Blockage *successor;
    uint64_t previous_owner; // for a recording
} Monitor;

// So many fences in one thread cost more than the one in all threads that ends the quiet.
enum { EXITS_BEFORE_QUIET = 4096 };

// The monitor that was last looked up for each identity hash, modulo the size. It is read without a lock.
enum { MONITOR_CACHE_SIZE = 16384 };
extern Monitor *_Atomic monitor_cache[MONITOR_CACHE_SIZE];
