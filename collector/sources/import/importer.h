// SPDX-License-Identifier: GPL-3.0-or-later
/* The code and state that all file sources share. Such a source needs no other state. */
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

/* Replaces *text by a copy that lives as long as the importer, as the metadata's strings must. */
MUST_CHECK struct error *importer_keep(struct importer *importer, const char **text);

MUST_CHECK struct error *importer_start(struct importer *importer);

/* Adds a warning, which is shown now and with every report. Call importer_start() first. */
MUST_CHECK PRINTF_LIKE(2, 3) struct error *importer_note(struct importer *importer,
							 const char *format, ...);

/*
 * Consumes a format error that ended the reading, and keeps the earlier records as an incomplete
 * session. I/O and memory errors, and errors before importer_start(), are returned instead.
 */
MUST_CHECK struct error *importer_keep_partial(struct importer *importer, struct error *err);
