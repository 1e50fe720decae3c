// SPDX-License-Identifier: GPL-3.0-or-later
/* Opens the files that may be an image's debug file, since its parser can open nothing. */
#pragma once

#include "libimage/block.h"
#include "libimage/image.h"
#include "libimage/protocol.h"

/*
 * Derives the paths from the build id and debug link in `headers`. The best file comes first. Root
 * leaves out a file unless the image's `owner` and the other files' owners may all read it.
 */
MUST_CHECK struct error *debug_candidates_open(struct image_origin origin, uid_t owner,
					       const struct block *headers,
					       struct descriptors *files);
