// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Makes the stacks of two sides comparable. If only one side had callers or inlined frames, every
 * stack would differ though the program did not, so they are dropped from both sides, with a note.
 */
#pragma once

#include "report/compare/profile_diff.h"

/* Call it once the files are matched, and before any stack is named. */
MUST_CHECK struct error *detail_equalize(struct profile_diff *diff);
