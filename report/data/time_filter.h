// SPDX-License-Identifier: GPL-3.0-or-later
/* Filters and sorts the samples by their timestamps. */
#pragma once

#include "report/data/dataset.h"

/*
 * Cuts the counts and the trace down to the selected time. Afterwards, unless the selection keeps
 * times, no key has a link, and a count's `second` is the id of its interval, or 0 if there are
 * none. Fails if there are samples and none is left. It may add a string to the profile, so call it
 * before names_init().
 */
MUST_CHECK struct error *time_filter_apply(struct dataset *data);

/* Leaves in a loaded dataset's trace only the selected items, ordered by their first samples. */
MUST_CHECK struct error *time_filter_sort_trace(struct dataset *data);

/* The same without the ordering. */
MUST_CHECK struct error *time_filter_keep_selected(struct dataset *data);
