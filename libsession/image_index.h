// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Defines the images that a reader finds, so that one file is one image even if the runs come from
 * versions of hotbin that stored different facts about it.
 */
#pragma once

#include "libsession/profile.h"

struct indexed_image {
	struct profile_image key; /* without the facts that an older version leaves out */
	image_id id;
};

/* Starts as all zeroes, and serves one profile. */
struct image_index {
	TABLE(struct profile_image, struct indexed_image) entries;
	image_id last_indexed;
};

void image_index_deinit(struct image_index *index);

/* Finds or adds `image` in the profile. An image that was there gains the facts that it lacked. */
MUST_CHECK struct error *image_index_define(struct image_index *index, struct profile *profile,
					    struct profile_image image, image_id *id);
