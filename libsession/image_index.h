// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Deduplicates the images that a reader finds. One file becomes one image, even if its runs were
 * recorded by versions of hotbin that store different fields.
 */
#pragma once

#include "libsession/profile.h"

struct indexed_image {
	struct profile_image key; /* with the fields that older versions omit set to 0 */
	image_id id;
};

/* Starts as all zeroes, and serves one profile. */
struct image_index {
	TABLE(struct profile_image, struct indexed_image) entries;
	image_id last_indexed;
};

void image_index_deinit(struct image_index *index);

/* Files that share a build id are distinct if their symbols are. A hash of 0 is not known. */
static inline bool symbols_hashes_match(uint32_t a, uint32_t b)
{
	return !a || !b || a == b;
}

/* Finds or adds `image` in the profile. An existing image gains the fields that it lacked. */
MUST_CHECK struct error *image_index_define(struct image_index *index, struct profile *profile,
					    struct profile_image image, image_id *id);
