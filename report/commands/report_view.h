// SPDX-License-Identifier: GPL-3.0-or-later
/* Turns the options of `hotbin report`, and what the recording asked for, into a view. */
#pragma once

#include "report/commands/report_options.h"
#include "report/compare/profile_diff.h"

struct view report_view_choose(const struct report_options *options, const struct dataset *data);

/* The view of a comparison. Fails if an option does not apply to one. */
MUST_CHECK struct error *report_view_choose_diff(const struct report_options *options,
						 struct view *view);

/* Completes that choice, once the sides are loaded. */
MUST_CHECK struct error *report_view_adapt_diff(const struct report_options *options,
						const struct profile_diff *diff, struct view *view);
