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
    // The owner guards these two.
    WaiterQueue waiting;
    WaiterQueue notified; // each release wakes one, so none wakes only to find the monitor held by its notifier
    // Virtual threads cannot sleep on the mutex. A release schedules the first of them, unless one is on its way.
    Mutex entering_lock;
    WaiterQueue entering;
    struct Blockage *successor;
    uint64_t previous_owner; // for a recording
} Monitor;

// The monitor that was last looked up for each identity hash, modulo the size. It is read without a lock.
enum { MONITOR_CACHE_SIZE = 16384 };
extern Monitor *_Atomic monitor_cache[MONITOR_CACHE_SIZE];
