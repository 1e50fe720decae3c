// SPDX-License-Identifier: GPL-3.0-or-later
/* What the sources that read a file share. It is the whole state of such a source. */
#pragma once

#include "collector/sources/import/binaries.h"
#include "collector/sources/import/input.h"
#include "collector/sources/source.h"

struct importer {
	struct source source;
	struct input *input;
	struct binaries *binaries;
	int session_fd;
	struct recorded_kernel kernel;
	struct string_pool texts;

	/* The source fills these in, and then calls importer_start(), which makes the pipeline. */
	struct run_metadata metadata;
	const struct cpu *cpu;
	bool has_other_clock; /* as in struct pipeline_options */
};

/* The hooks of struct source_type. Finishing fails if there were no samples. */
MUST_CHECK struct error *importer_open(struct source *source, const struct source_request *request);
MUST_CHECK struct error *importer_finish(struct source *source);
void importer_close(struct source *source);

/* Replaces *text by a copy that lasts as long as the importer, as the setting's strings must. */
MUST_CHECK struct error *importer_keep(struct importer *importer, const char **text);

MUST_CHECK struct error *importer_start(struct importer *importer);

/* After importer_start(): adds a remark, which is shown now and with every report. */
MUST_CHECK PRINTF_LIKE(2, 3) struct error *importer_note(struct importer *importer,
							 const char *format, ...);

/* Takes the error that ended the reading, and keeps what came before as an incomplete session. */
MUST_CHECK struct error *importer_break_off(struct importer *importer, struct error *err);
