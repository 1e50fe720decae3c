// SPDX-License-Identifier: GPL-3.0-or-later
/* Feeds the samples and records of `perf script` to an importer, one at a time. */
#pragma once

#include "collector/sources/script/script_frames.h"

struct thread_owner {
	uint32_t tid;
	uint32_t pid;
};

struct script_sink {
	struct script_frames frames;
	TABLE(uint32_t, struct thread_owner) owners; /* the usual layout prints no pid */

	bool is_open; /* a sample's frames are being gathered */
	struct record sample;
	struct script_location location;
	VECTOR(frame_id) stack;
	struct script_frame last_inlined; /* without its strings; `location` has its name */
	bool last_was_kernel;
};

/* The arguments are those of script_frames_init(). */
void script_sink_init(struct script_sink *sink, struct importer *importer, bool text_has_symbols);
void script_sink_deinit(struct script_sink *sink);

/* Ends the previous sample and begins a new one. A frame on the sample's own line is added too. */
MUST_CHECK struct error *script_sink_begin(struct script_sink *sink,
					   const struct script_sample *sample);

/* Adds a frame of the open sample's call chain. */
MUST_CHECK struct error *script_sink_add_frame(struct script_sink *sink,
					       const struct script_frame *frame);

/* Does nothing unless a sample is open. */
MUST_CHECK struct error *script_sink_end(struct script_sink *sink);

/*
 * Takes the text after "PERF_RECORD_", and may modify it. Record types that do not matter here
 * count as understood.
 */
MUST_CHECK struct error *script_sink_record(struct script_sink *sink, char *text, uint64_t time,
					    bool *is_understood);
