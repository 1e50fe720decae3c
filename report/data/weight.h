// SPDX-License-Identifier: GPL-3.0-or-later
/* Weights are compared by their period, or by their samples where no period was recorded. */
#pragma once

#include "libsession/profile.h"

static inline double weight_percent(struct weight part, struct weight total)
{
	if (total.period)
		return 100.0 * (double)part.period / (double)total.period;
	return total.samples ? 100.0 * (double)part.samples / (double)total.samples : 0;
}

static inline int weight_compare(struct weight a, struct weight b)
{
	return a.period != b.period ? COMPARE(a.period, b.period) : COMPARE(a.samples, b.samples);
}
