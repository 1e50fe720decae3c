// SPDX-License-Identifier: GPL-3.0-or-later
/* Pairs the images and applications of one side with those of the other. */
#pragma once

#include "report/compare/profile_diff.h"

/* Fills diff->files, and each side's `files`. */
MUST_CHECK struct error *files_match(struct profile_diff *diff);
