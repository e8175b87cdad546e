// Samples of what threads run and allocate, and the thread that takes them.
#pragma once

#include "recorder/events.h"

bool sampler_start(void); // when a recording begins; false if the system refuses the thread
void sampler_set_period(EventName name, int64_t milliseconds);         // 0 is off
void sampler_set_allocation_rate(int64_t count, int64_t milliseconds); // a negative count is no limit

// Hooks; see runtime/recording.h.
void sampler_polled(Thread *thread);
void sampler_allocated(Thread *thread, const Class *class);
void sampler_thread_ending(void);
