// SPDX-License-Identifier: GPL-3.0-or-later
/* Loads the two sides of a comparison. */
#pragma once

#include "report/compare/profile_diff.h"

/*
 * Prints each side's warnings. Fails unless both have samples, of one and the same event. A filter
 * that the sides share may leave one of them without any.
 */
MUST_CHECK struct error *profile_diff_load(struct profile_diff *diff,
					   const struct selection *before,
					   const struct selection *after);
