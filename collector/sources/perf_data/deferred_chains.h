// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Joins deferred user callchains to their samples. With `perf record --call-graph fp,defer`, a
 * sample's callchain ends in a cookie, and the user part follows in a record of its own when the
 * thread leaves the kernel. That may be on another CPU, so either can come first in the file.
 */
#pragma once

#include "collector/pipeline/record.h"
#include "libbase/buffer.h"

/* PERF_RECORD_CALLCHAIN_DEFERRED, which older headers lack. */
#define DEFERRED_CHAIN_RECORD 22

struct held_sample {
	uint32_t tid;
	uint32_t event;
	uint64_t time;
	uint64_t period;
	struct buffer bytes; /* the whole record */
	size_t chain_offset;
	size_t chain_bytes;
};

/* A thread left the kernel, or exited. */
struct deferred_chain {
	uint32_t tid;
	bool is_exit;
	uint64_t time;
	uint64_t cookie;
	struct buffer addresses;
};

/* All zeroes is empty. */
struct deferred_chains {
	VECTOR(struct held_sample) samples;
	VECTOR(struct deferred_chain) chains;
	uint64_t unjoined; /* samples that were released without their user callchain */
};

void deferred_chains_deinit(struct deferred_chains *deferred);

bool sample_awaits_chain(const struct sample *sample);

/* These two copy what they need of `bytes`, from which `record` was decoded. */
MUST_CHECK struct error *deferred_chains_hold(struct deferred_chains *deferred,
					      const struct record *record, struct cursor bytes);
MUST_CHECK struct error *deferred_chains_add(struct deferred_chains *deferred,
					     const struct record *record, struct cursor bytes,
					     uint64_t *malformed);
MUST_CHECK struct error *deferred_chains_add_exit(struct deferred_chains *deferred,
						  const struct record *record);

/* `bytes` is the sample's record with an ordinary callchain. It is valid only during the call. */
typedef struct error *joined_sample_handler(void *context, const struct held_sample *sample,
					    struct cursor bytes);

/*
 * Hands on each sample whose chain has come or can no longer come, given that every record up to
 * `flush_time` has been read. Lowers `flush_time` to before the samples that still wait.
 */
MUST_CHECK struct error *deferred_chains_release(struct deferred_chains *deferred,
						 uint64_t *flush_time,
						 joined_sample_handler *handle, void *context);
