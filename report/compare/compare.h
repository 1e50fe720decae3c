// SPDX-License-Identifier: GPL-3.0-or-later
/* What `report` and `export` do when their operands have braces. */
#pragma once

#include "report/commands/report_options.h"
#include "report/compare/pair.h"
#include "report/formats/output.h"

/* The two are one command line, parsed for each side. */
MUST_CHECK struct error *compare_report(const struct report_options *before,
					const struct report_options *after);

/* Folded stacks with two counts, which flamegraph.pl draws as a differential graph. */
MUST_CHECK struct error *compare_export_folded(struct pair *pair, struct output *output);
MUST_CHECK struct error *compare_export_html(struct pair *pair, struct output *output);
