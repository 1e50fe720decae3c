// SPDX-License-Identifier: GPL-3.0-or-later
/* Turns the options of `hotbin report`, and what the recording asked for, into a view. */
#pragma once

#include "report/commands/report_options.h"
#include "report/data/dataset.h"

struct view report_view_choose(const struct report_options *options, const struct dataset *data);
