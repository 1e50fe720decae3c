// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The profile that a pipeline counts into, and the writer of its session file. The profile is
 * written incrementally, and can be replaced by an empty one after any flush, which bounds memory
 * use.
 */
#pragma once

#include "collector/pipeline/metadata.h"
#include "collector/pipeline/totals.h"
#include "libsession/writer.h"

struct session_stream {
	const struct run_metadata *metadata;
	struct profile profile;
	uint64_t profile_began;
	VECTOR(event_id) event_ids; /* the profile's id for each event of the metadata */
	struct session_writer writer;
	uint64_t earlier_bytes; /* in the files before the present one */
	struct pipeline_totals totals;
};

/* The stream needs session_stream_deinit() after a failure too. */
MUST_CHECK struct error *session_stream_init(struct session_stream *stream,
					     const struct run_metadata *metadata, int fd);
void session_stream_deinit(struct session_stream *stream);

MUST_CHECK struct error *session_stream_define_events(struct session_stream *stream);

/* A note is repeated in each later file. */
MUST_CHECK struct error *session_stream_add_note(struct session_stream *stream, const char *text);

MUST_CHECK struct error *session_stream_flush(struct session_stream *stream);
MUST_CHECK struct error *session_stream_end_file(struct session_stream *stream);

/* These replace the profile, which invalidates all its ids. Flush or end the file first. */
MUST_CHECK struct error *session_stream_restart(struct session_stream *stream);
MUST_CHECK struct error *session_stream_begin_file(struct session_stream *stream, int fd);
