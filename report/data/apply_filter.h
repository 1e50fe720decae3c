// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Filters a dataset's counts by its selection, in two steps. Each warns of patterns that match
 * nothing. If it leaves no sample it fails, and sets data->empty_selection. The steps of
 * frame_filter.h go between the two.
 */
#pragma once

#include "report/data/dataset.h"

/* Fills data->counts with those that match the specifications and --exclude-dependent. */
MUST_CHECK struct error *apply_specification_filter(struct dataset *data);

/* Names the stacks, if they play a part, and narrows data->counts by the lists of symbols. */
MUST_CHECK struct error *apply_symbol_filter(struct dataset *data);
