// SPDX-License-Identifier: GPL-3.0-or-later
/* Works out which files a dataset needs to be read on another machine. */
#pragma once

#include "report/archive/store.h"
#include "report/data/dataset.h"

/*
 * Stores the sessions, and the files of every image in a selected sample's stack. A file that is
 * missing or has changed is left out with a warning.
 */
MUST_CHECK struct error *contents_store(const struct dataset *data, bool with_sources,
					struct store *store);
