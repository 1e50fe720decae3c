// SPDX-License-Identifier: GPL-3.0-or-later
/* Reads the text of `perf script`, in any of its usual layouts, into an importer. */
#pragma once

#include "collector/sources/import/importer.h"
#include "collector/sources/import/input.h"

/* A line that is not understood is skipped, and noted with its number. */
MUST_CHECK struct error *perf_script_import(struct input *input, struct importer *importer);
