// SPDX-License-Identifier: GPL-3.0-or-later
/* Loads the two sides of a diff, and chooses samples on them that can be compared. */
#pragma once

#include "report/compare/profile_diff.h"

/* Fills each side's `data`, `event` and `mismatch`, and matches their files. */
MUST_CHECK struct error *sides_select(struct profile_diff *diff, const struct selection *before,
				      const struct selection *after);
