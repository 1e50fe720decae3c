// SPDX-License-Identifier: GPL-3.0-or-later
/* Chooses the sizes of the ring buffers and of user stack dumps. All sizes are in bytes. */
#pragma once

#include "collector/sources/rings/sampler_options.h"

/* What STACKS_FP copies. */
#define LEAF_STACK_DUMP ((size_t)512)

/* The rate on one busy CPU. */
uint64_t sizing_samples_per_second(const struct event_list *list);

/* The size to try first for each CPU's ring of samples, and the size below which to give up. */
size_t sizing_sample_ring(const struct sampler_options *options, size_t cpu_count);
size_t sizing_min_ring(const struct sampler_options *options);

/* These derive from the size of the sample ring that could actually be mapped. */
size_t sizing_wake_bytes(size_t sample_ring);
size_t sizing_sideband_ring(const struct sampler_options *options, size_t sample_ring);
size_t sizing_stack_dump(const struct sampler_options *options, size_t sample_ring);

/* The most room that one sample can need, with the PERF_RECORD_LOST that may precede it. */
size_t sizing_max_sample(size_t stack_bytes, uint32_t max_callchain);
