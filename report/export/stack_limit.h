// SPDX-License-Identifier: GPL-3.0-or-later
/* Merges counts until few enough are left for a profile store. No sample is dropped. */
#pragma once

#include "report/data/dataset.h"

typedef VECTOR(struct profile_count) count_list;

/*
 * Fills `counts` with at most `limit` counts that add up to the selected ones, for each event and
 * state. Those that differ only in their process, thread or CPU are merged, so a count's task
 * stands only for its name and cgroup. Then the lightest stacks are merged into their callers'.
 * What is too light even at the outermost frame loses its task, and at last its node.
 */
MUST_CHECK struct error *stack_limit_apply(const struct dataset *data, uint64_t limit,
					   count_list *counts);
