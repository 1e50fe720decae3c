// SPDX-License-Identifier: GPL-3.0-or-later
/* Two sides' stacks, for differential flame graphs. */
#pragma once

#include "report/compare/pair.h"
#include "report/formats/output.h"

/* Folded stacks with two counts, which flamegraph.pl draws as a differential graph. */
MUST_CHECK struct error *compare_export_folded(struct pair *pair, struct output *output);
MUST_CHECK struct error *compare_export_html(struct pair *pair, bool omits_source,
					     struct output *output);
