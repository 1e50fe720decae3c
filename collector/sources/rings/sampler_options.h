// SPDX-License-Identifier: GPL-3.0-or-later
/* What a sampler is asked for, which also decides the sizes of its rings. */
#pragma once

#include "collector/sources/source.h"

struct sampler_options {
	const struct event_list *events; /* must outlive the sampler */
	const cpu_vector *cpus;		 /* where to take samples; likewise */
	enum stack_method stacks;
	size_t stack_bytes;	/* 0 chooses a size to fit the rings */
	bool reports_data_maps; /* perf cannot unwind a raw file's stacks without them */
};
