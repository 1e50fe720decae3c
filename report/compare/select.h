// SPDX-License-Identifier: GPL-3.0-or-later
/* Loads the two sides of a pair, and chooses samples on them that can be compared. */
#pragma once

#include "report/compare/pair.h"

/* Fills each side's `data`, `event` and `mismatch`, and matches their files. */
MUST_CHECK struct error *sides_select(struct pair *pair, const struct selection *before,
				      const struct selection *after);
