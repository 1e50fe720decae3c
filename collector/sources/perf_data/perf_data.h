// SPDX-License-Identifier: GPL-3.0-or-later
/* Reads perf.data, in its file or pipe form, into an importer. */
#pragma once

#include "collector/sources/import/importer.h"
#include "collector/sources/import/input.h"

/* Whether an input that starts with these bytes is a perf.data of any kind. */
bool perf_data_matches(struct cursor start);

/* Damage after the first record is no failure: it is noted, and what came before is kept. */
MUST_CHECK struct error *perf_data_import(struct input *input, struct importer *importer);
