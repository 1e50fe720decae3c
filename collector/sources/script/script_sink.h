// SPDX-License-Identifier: GPL-3.0-or-later
/* Feeds the samples and records of `perf script` to an importer, one at a time. */
#pragma once

#include "collector/sources/script/script_frames.h"

struct thread_owner {
	uint32_t tid;
	uint32_t pid;
};

/* Set `frames.importer`, which must have been started, and zero the rest. */
struct script_sink {
	struct script_frames frames;
	TABLE(uint32_t, struct thread_owner) owners; /* the usual layout prints no pid */

	bool is_open; /* a sample's frames are being gathered */
	struct record sample;
	struct script_location place;
	VECTOR(frame_id) stack;
	struct script_frame last_inlined; /* without its strings; `place` has its name */
	bool last_was_kernel;
};

void script_sink_deinit(struct script_sink *sink);

/* Ends the sample before, and begins one. If it has a frame of its own, that is added too. */
MUST_CHECK struct error *script_sink_begin(struct script_sink *sink,
					   const struct script_sample *sample);

/* Adds a frame of the open sample's call chain. */
MUST_CHECK struct error *script_sink_add_frame(struct script_sink *sink,
					       const struct script_frame *frame);

/* Does nothing unless a sample is open. */
MUST_CHECK struct error *script_sink_end(struct script_sink *sink);

/* Takes what follows "PERF_RECORD_", which it may change. Irrelevant kinds are understood. */
MUST_CHECK struct error *script_sink_record(struct script_sink *sink, char *text, uint64_t time,
					    bool *is_understood);
