// SPDX-License-Identifier: GPL-3.0-or-later
/* Finds which images and applications of one side stand for which of the other. */
#pragma once

#include "report/compare/profile_diff.h"

/* Fills pair->files, and each side's `files`. */
MUST_CHECK struct error *files_match(struct profile_diff *diff);
