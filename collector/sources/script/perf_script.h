// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The source for the text of `perf script`, in any of its layouts. A line that is not understood is
 * skipped, and noted with its number.
 */
#pragma once

#include "collector/sources/source.h"

extern const struct source_type perf_script_source;
