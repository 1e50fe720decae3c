// SPDX-License-Identifier: GPL-3.0-or-later
/* Turns the records of the BPF programs into those of the pipeline. */
#pragma once

#include "collector/sources/bpf/kernel/abi.h"
#include "collector/sources/perf/decode.h"

/* In the order in which the pipeline needs them. They point into the bytes that were decoded. */
struct decoded_records {
	size_t count;
	struct record items[3]; /* the thread's times, and a sample for each state of a wait */
};

/* `decoder` knows the ids of the events. `bytes` is aligned to 8. Fails if it is malformed. */
MUST_CHECK bool capture_decode(const struct decoder *decoder, struct cursor bytes,
			       struct decoded_records *records);

/* `time` is on the collector's clock, and the thread's times on the host's. */
struct record capture_times_record(const struct decoder *decoder,
				   const struct capture_thread *thread, uint64_t time);
