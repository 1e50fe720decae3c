// SPDX-License-Identifier: GPL-3.0-or-later
/* Writes a report in the format, and to the place, that the options of `hotbin report` name. */
#pragma once

#include "report/commands/report_options.h"
#include "report/formats/formats.h"

/* Whether the format has a place for warnings. If not, they go to standard error. */
bool report_holds_warnings(const struct report_options *options);

MUST_CHECK struct error *report_write(const struct report_options *options,
				      const struct document *document);
