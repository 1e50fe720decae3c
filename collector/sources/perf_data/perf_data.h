// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The source for a perf.data, in its file or pipe form. Damage after the first record is no
 * failure: it is noted, and what came before is kept.
 */
#pragma once

#include "collector/sources/source.h"

extern const struct source_type perf_data_source;
