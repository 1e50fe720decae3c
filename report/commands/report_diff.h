// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin report { A } { B }`: chooses the view of a comparison, builds it and writes it. */
#pragma once

#include "report/commands/report_options.h"

/* Each side has its own parse of the command line. They differ only in their selections. */
MUST_CHECK struct error *report_diff_run(const struct report_options *before,
					 const struct report_options *after);
