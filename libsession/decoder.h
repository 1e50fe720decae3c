// SPDX-License-Identifier: GPL-3.0-or-later
/* Decodes the blocks of one file's chunks, in order, into a profile. Only reader.c uses it. */
#pragma once

#include "libsession/chunk.h"
#include "libsession/image_index.h"
#include "libsession/read_options.h"
#include "libsession/schema.h"

struct chunk_decoder {
	struct profile *profile;
	struct session_read_options options;
	bool in_run;
	bool is_first; /* the profile had no frames when the file's ids last restarted */
	VECTOR(uint32_t) ids[BLOCK_KINDS]; /* the profile's id for each of the file's, from 1 on */
	uint64_t highest[BLOCK_KINDS][MAX_COLUMNS];
	struct image_index images;
};

void chunk_decoder_deinit(struct chunk_decoder *decoder);

/* Adds the current chunk of `chunks` to the profile, or skips it if its type is unknown. */
MUST_CHECK struct error *chunk_decoder_read(struct chunk_decoder *decoder,
					    struct chunk_reader *chunks);
