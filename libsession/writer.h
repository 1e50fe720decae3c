// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Writes one run to a session file, piece by piece, as its profile grows. The file is a valid
 * profile after every flush, so a killed writer loses only unflushed data.
 */
#pragma once

#include "libsession/chunk.h"
#include "libsession/schema.h"

struct session_writer {
	int fd; /* not owned */
	uint64_t bytes_written;
	bool needs_file_header;
	enum chunk_type next_type;
	uint32_t written[BLOCK_KINDS]; /* definitions that the file already has */
	uint64_t highest[BLOCK_KINDS][MAX_COLUMNS];
	ZSTD_CCtx *compressor;
	struct chunk_payload payload;
	struct buffer column;
};

/* `fd` is positioned at the end of an empty file or of a session. Nothing is written yet. */
MUST_CHECK struct error *session_writer_init(struct session_writer *writer, int fd);
void session_writer_deinit(struct session_writer *writer);

/*
 * Writes the definitions that are new, and moves the counts, the trace and the statistics out of
 * the profile into the file. After a failure the writer can only be deinitialized.
 */
MUST_CHECK struct error *session_writer_flush(struct session_writer *writer,
					      struct profile *profile);

/* Declares that the next flush writes a new profile, whose ids restart from 1. */
void session_writer_restart(struct session_writer *writer);

/* Flushes, and marks the run as complete. */
MUST_CHECK struct error *session_writer_finish(struct session_writer *writer,
					       struct profile *profile);
