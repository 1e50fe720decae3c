// SPDX-License-Identifier: GPL-3.0-or-later
/* What a pipeline has written so far. */
#pragma once

#include "libsession/profile.h"

/* Totals of everything that has been written, over all files. */
struct pipeline_totals {
	struct profile_totals counts;
	uint64_t stats[STAT_KINDS];
	uint64_t interpreted;		 /* samples that have an interpreter's frames */
	const char *interpreted_pattern; /* a glob for the names of those frames */
	uint64_t started;		 /* of the first file, in nanoseconds since 1970 */
	uint64_t bytes;
	uint32_t files;
	uint32_t cached_images;
	struct string_pool notes;

	/*
	 * A sentence for each image whose parser failed. A session has these as the images' causes.
	 */
	struct string_pool parser_failures;
};
