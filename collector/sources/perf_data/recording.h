// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What a perf.data says about itself: its events, its machine and its binaries' build ids. The file
 * form has that in sections, and the pipe form in records. Both are parsed here.
 */
#pragma once

#include "collector/sources/import/importer.h"
#include "collector/sources/import/input.h"
#include "collector/sources/import/text_key.h"
#include "collector/sources/perf/decode.h"
#include "collector/sources/perf/perf_file.h"

struct recorded_event {
	struct perf_event_attr attr;
	VECTOR(uint64_t) ids;
	const char *name; /* NULL until it is known */
};

/* Such an event takes no samples. */
static inline bool recorded_event_is_dummy(const struct recorded_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

struct recorded_build_id {
	text_key path;
	struct build_id id;
	bool is_ambiguous;
};

struct recording {
	struct importer *importer;
	VECTOR(struct recorded_event) events;
	TABLE(text_key, struct recorded_build_id) build_ids;
	struct perf_section data; /* a size of 0 means all the rest */
	bool is_unfinished;	  /* perf never wrote the final header */
	bool lacks_features;	  /* the feature sections could not be read */
};

/* `importer` must outlive the recording. */
void recording_init(struct recording *recording, struct importer *importer);
void recording_deinit(struct recording *recording);

/* Reads the header, and leaves the input at the first record. */
MUST_CHECK struct error *recording_open(struct recording *recording, struct input *input);

/* Takes a record of the pipe form's header. Other kinds are ignored. */
MUST_CHECK struct error *recording_take(struct recording *recording,
					struct perf_event_header header, struct cursor body);

/* Fills in the decoder and the importer's metadata. Call it at the first kernel record. */
MUST_CHECK struct error *recording_finalize_header(struct recording *recording,
						   struct decoder *decoder);

/* Gives a mapping the build id that was listed for its path, unless it has one. */
void recording_fill_build_id(const struct recording *recording, struct mmap_event *map);
