// SPDX-License-Identifier: GPL-3.0-or-later
/* How large the rings and the copies of stacks should be. All sizes are in bytes. */
#pragma once

#include "collector/sources/rings/sampler.h"

/* The size to try first for each CPU's ring of samples, and the size below which to give up. */
size_t sizing_sample_ring(const struct sampler_options *options, size_t cpu_count);
size_t sizing_min_ring(const struct sampler_options *options);

/* These suit the size that the ring of samples got. */
size_t sizing_wake_bytes(size_t sample_ring);
size_t sizing_sideband_ring(size_t sample_ring);
size_t sizing_stack_copy(const struct sampler_options *options, size_t sample_ring);

/* The most room that one sample can need, with the PERF_RECORD_LOST that may precede it. */
size_t sizing_max_sample(size_t stack_bytes, uint32_t max_callchain);
