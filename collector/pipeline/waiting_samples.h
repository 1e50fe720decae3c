// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Samples that need an image which is still being loaded. Each is kept with a copy of its thread
 * and process as they were, so that all other records can go on being processed.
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

/* How much memory waits for one image, or behind one process's JIT code. */
struct waiting_share {
	uintptr_t owner;
	size_t bytes;
};

/* All zeroes is empty. */
struct waiting_samples {
	VECTOR(struct waiting_sample *) samples; /* in time order */
	TABLE(uintptr_t, struct waiting_share) shares;
	size_t bytes;
};

void waiting_samples_deinit(struct waiting_samples *waiting);

/* JIT code is replayed forwards only, so no sample of such a process may overtake another. */
static inline bool waiting_samples_hold_back(const struct waiting_samples *waiting,
					     const struct process *process)
{
	return waiting->samples.count && process->jit &&
	       table_find(&waiting->shares, &(uintptr_t){ (uintptr_t)process->jit });
}

/* If many samples wait for the same image already, this one loses its copy of the stack. */
MUST_CHECK struct error *waiting_samples_add(struct waiting_samples *waiting,
					     const struct record *record,
					     const struct thread *thread, struct image *awaited);

/* Whether they take so much memory that they should go without their names. */
bool waiting_samples_are_too_many(const struct waiting_samples *waiting);

/* It sets `awaited` to the next image that the sample needs, or to NULL when it is done with it. */
typedef struct error *waiting_sample_handler(void *context, struct waiting_sample *sample);

/* Gives `handle` the samples whose image has been loaded, or all of them, in time order. */
MUST_CHECK struct error *waiting_samples_retry(struct waiting_samples *waiting, bool takes_all,
					       waiting_sample_handler *handle, void *context);
