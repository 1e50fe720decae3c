// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/*
 * How long a thread has spent in each state, and how many samples that time is worth. The BPF
 * programs and the pipeline both keep these, and must agree on which wait earns a sample.
 */
#pragma once

#include <stdint.h>

#include "libsession/run_state.h"

/* In nanoseconds. */
struct thread_times {
	uint64_t totals[RUN_STATES]; /* up to `since` */
	uint64_t since;		     /* when the thread entered its state */
	uint32_t state;		     /* enum run_state; STATE_NONE once the thread has ended */
	uint32_t seed;		     /* random; it also tells apart two threads with one id */
};

static inline uint64_t thread_times_birth(const struct thread_times *times)
{
	return times->since - times->totals[STATE_RUNNING] - times->totals[STATE_PREEMPTED] -
	       times->totals[STATE_BLOCKED];
}

/*
 * The total that a state must exceed to earn sample number `index`. Each interval earns one sample,
 * at a random point. A fixed point would miss all threads that live for less than that, and could
 * fall in the same wait each time a loop comes round.
 */
static inline uint64_t sample_threshold(uint64_t index, uint64_t interval, uint32_t seed)
{
	/* The finalizer of SplitMix64. */
	uint64_t bits = (index + ((uint64_t)seed << 32)) * UINT64_C(0x9e3779b97f4a7c15);
	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);

	/* An interval is at most a second, so the product fits. */
	return index * interval + ((bits >> 32) * interval >> 32);
}

/* It differs from total / interval by less than one, and is right on average. */
static inline uint64_t samples_earned(uint64_t total, uint64_t interval, uint32_t seed)
{
	uint64_t whole = total / interval;
	return whole + (total > sample_threshold(whole, interval, seed));
}
