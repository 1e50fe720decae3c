// SPDX-License-Identifier: GPL-3.0-or-later
/* Holds a dataset's counts against its selection. */
#pragma once

#include "report/data/dataset.h"

/* Fills data->counts. Warns of patterns that match nothing, and fails if nothing is left. */
MUST_CHECK struct error *sieve_counts(struct dataset *data);
