// SPDX-License-Identifier: GPL-3.0-or-later
/* The name columns of `opreport -l`, which come and go with the data. */
#pragma once

#include "report/commands/report_options.h"
#include "report/data/dataset.h"

/* Whether the options ask for such a list, under OProfile's name and in one of its views. */
bool oprofile_columns_apply(const struct report_options *options);

/* `sides` are the one dataset of a report, or the two of a comparison. */
struct key_list oprofile_columns_choose(const struct report_options *options,
					const struct dataset *const *sides, size_t count);
