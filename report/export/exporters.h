// SPDX-License-Identifier: GPL-3.0-or-later
/* The writers of other tools' formats. The table in commands/export.c lists them. */
#pragma once

#include "report/data/caveats.h"
#include "report/formats/output.h"

struct export_job {
	struct dataset *data;
	const struct caveats *caveats; /* these have been printed on stderr */
	bool omits_source;
};

/* Append a name to a folded stack, and take back the last one with its semicolon. */
void folded_put_frame(struct buffer *line, const char *name);
void folded_drop_frame(struct buffer *line);

MUST_CHECK struct error *export_folded(const struct export_job *job, struct output *output);
MUST_CHECK struct error *export_gprof(const struct export_job *job, struct output *output);
MUST_CHECK struct error *export_llvm(const struct export_job *job, struct output *output);
MUST_CHECK struct error *export_html(const struct export_job *job, struct output *output);
MUST_CHECK struct error *export_pprof(const struct export_job *job, struct output *output);
MUST_CHECK struct error *export_callgrind(const struct export_job *job, struct output *output);
