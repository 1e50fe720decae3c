// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Samples that need an image which is still being loaded. Each is kept with a snapshot of its
 * thread and process, so that processing of all other records can continue.
 */
#pragma once

#include "collector/pipeline/record.h"

struct waiting_sample {
	struct record record;
	struct thread thread;  /* its `process` is a clone, which the sample owns */
	struct image *awaited; /* NULL if it only waits behind its process's earlier samples */
	size_t size;
	_Alignas(uint64_t) uint8_t bytes[]; /* what the record's cursors point to */
};

/*
 * The memory taken by the samples of one owner: the JIT state of their process if it has one, and
 * otherwise the image that they wait for.
 */
struct waiting_usage {
	uintptr_t owner;
	size_t bytes;
};

/* All zeroes is empty. */
struct waiting_samples {
	VECTOR(struct waiting_sample *) samples; /* in time order */
	TABLE(uintptr_t, struct waiting_usage) usage_by_owner;
	size_t bytes;
};

void waiting_samples_deinit(struct waiting_samples *waiting);

/*
 * Whether a new sample of the process must wait behind earlier ones. JIT records can only be
 * replayed forwards, so the samples of a process with JIT code must stay in order.
 */
static inline bool waiting_samples_hold_back(const struct waiting_samples *waiting,
					     const struct process *process)
{
	return waiting->samples.count && process->jit &&
	       table_find(&waiting->usage_by_owner, &(uintptr_t){ (uintptr_t)process->jit });
}

/*
 * If the samples of the same owner already take too much memory, this one's stack dump is dropped.
 */
MUST_CHECK struct error *waiting_samples_add(struct waiting_samples *waiting,
					     const struct record *record,
					     const struct thread *thread, struct image *awaited);

/*
 * Whether the samples take so much memory that they should be counted without waiting for symbols.
 */
bool waiting_samples_are_too_many(const struct waiting_samples *waiting);

/* Sets `awaited` to the next image that the sample needs, or to NULL once the sample is counted. */
typedef struct error *waiting_sample_handler(void *context, struct waiting_sample *sample);

/* Gives `handle` the samples whose image has been loaded, or all of them, in time order. */
MUST_CHECK struct error *waiting_samples_retry(struct waiting_samples *waiting, bool takes_all,
					       waiting_sample_handler *handle, void *context);
