// SPDX-License-Identifier: GPL-3.0-or-later
/* What `hotbin report` does when its operands have braces. */
#pragma once

#include "report/commands/report_options.h"

/* The two are one command line, parsed for each side. */
MUST_CHECK struct error *report_comparison_run(const struct report_options *before,
					       const struct report_options *after);
