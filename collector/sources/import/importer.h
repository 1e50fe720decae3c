// SPDX-License-Identifier: GPL-3.0-or-later
/* Where readers of other profilers' files put what they decode: a pipeline, and a session. */
#pragma once

#include "collector/pipeline/pipeline.h"
#include "collector/sources/import/binaries.h"

/* Set `fd`, and zero the rest. It must stay in place. */
struct importer {
	int fd; /* of the session; not owned */
	struct binaries binaries;
	struct recorded_kernel kernel;

	/* The reader fills in these two, and then calls importer_start(). */
	struct run_metadata metadata;
	const struct cpu *cpu;

	struct string_pool texts;
	bool is_started;
	struct pipeline pipeline;
};

void importer_deinit(struct importer *importer);

/* Replaces *text by a copy that lasts as long as the importer, as the setting's strings must. */
MUST_CHECK struct error *importer_keep(struct importer *importer, const char **text);

MUST_CHECK struct error *importer_start(struct importer *importer);

/* As pipeline_advance(), but it also writes the session when enough has gathered. */
MUST_CHECK struct error *importer_advance(struct importer *importer, uint64_t flush_time);

/* After importer_start(): adds a remark, which is shown now and with every report. */
MUST_CHECK PRINTF_LIKE(2, 3) struct error *importer_note(struct importer *importer,
							 const char *format, ...);

/* Takes the error that ended the reading, and keeps what came before as an incomplete session. */
MUST_CHECK struct error *importer_break_off(struct importer *importer, struct error *err);

/* Ends the session. Fails if it has no samples. */
MUST_CHECK struct error *importer_finish(struct importer *importer);
