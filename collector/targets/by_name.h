// SPDX-License-Identifier: GPL-3.0-or-later
/* --comm and --user, which choose among the running processes. */
#pragma once

#include "collector/targets/targets.h"

/*
 * Fills `pids` with the processes that match both options. Fails if none does, or if there are
 * other targets. Does nothing if neither option was given.
 */
MUST_CHECK struct error *targets_find_by_name(struct targets *targets, bool has_other_targets);

/* Appends the two options, as they could be typed. */
void targets_put_names(const struct targets *targets, struct buffer *out);
