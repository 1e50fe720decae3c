// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Remembers the address of each thread's outermost frame. The kernel's stack dump continues past
 * it, into the environment or the thread's TLS, which is often most of the dump. The pipeline
 * learns these addresses while unwinding, and the drain thread copies no further. An entry is used
 * only while the bytes at its address still have the same hash.
 */
#pragma once

#include <stdatomic.h>

#include "collector/pipeline/record.h"
#include "libstack/state.h"

/* All zeroes is empty. It is safe to use from several threads. */
struct stack_tops {
	_Atomic uint64_t by_thread[256]; /* an address, and a hash of the bytes there */
};

/* `stack_pointer` is that of the thread's outermost frame. */
void stack_tops_learn(struct stack_tops *tops, uint32_t tid, struct stack_copy stack,
		      uint64_t stack_pointer);

/* How many bytes of a live sample's stack dump the unwinder can need. */
size_t stack_tops_needed(const struct stack_tops *tops, const struct record *sample);
