// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Where each thread's outermost frame lies. The kernel's copy of a stack goes on through the
 * environment or the thread's own data, which is often most of it. The pipeline learns the tops,
 * and the drain thread copies no further. A top holds only while the bytes at it are still the
 * same.
 */
#pragma once

#include <stdatomic.h>

#include "collector/pipeline/record.h"
#include "libstack/state.h"

/* All zeroes knows none. Threads may share it. */
struct stack_tops {
	_Atomic uint64_t by_thread[256]; /* an address, and a hash of the bytes there */
};

/* `state` is that of the thread's outermost frame. */
void stack_tops_learn(struct stack_tops *tops, uint32_t tid, const struct thread_state *state);

/* How many bytes of a live sample's copy can matter. */
size_t stack_tops_needed(const struct stack_tops *tops, const struct record *sample);
