// SPDX-License-Identifier: GPL-3.0-or-later
/* When the sessions were recorded, and how busy the machine was meanwhile. */
#pragma once

#include "libbase/buffer.h"
#include "libsession/profile.h"

struct recording_summary {
	uint64_t started; /* of the earliest run, in nanoseconds since 1970; 0 if it is not known */
	uint64_t duration;   /* of all runs together */
	double busy_percent; /* of the sampled CPUs, with any work; negative if unknown */
	uint32_t cpu_count;  /* 0 if it is not known, or differs between runs */
};

struct recording_summary recording_summarize(const struct profile *profile);
