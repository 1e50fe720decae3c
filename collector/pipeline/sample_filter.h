// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * --filter: keeps only the samples in one image or function. It tests the symbolized leaf frame
 * rather than an address range, so it works wherever and whenever the image is mapped.
 */
#pragma once

#include "libbase/buffer.h"
#include "libsession/profile.h"

struct filter_result {
	struct filter_location {
		image_id image;
		symbol_id symbol;
	} location;
	bool matches;
};

struct sample_filter {
	char *image;	       /* a glob; for the base name unless it has a slash */
	char *symbol;	       /* a glob, or NULL */
	struct buffer mangled; /* how `symbol` would appear in a C++ or Rust name */
	bool saw_image;
	TABLE(struct filter_location, struct filter_result) results;
};

/* Takes "IMAGE[:SYMBOL]". The filter needs sample_filter_deinit() after a failure too. */
MUST_CHECK struct error *sample_filter_init(struct sample_filter *filter, const char *text);
void sample_filter_deinit(struct sample_filter *filter);

MUST_CHECK struct error *sample_filter_matches(struct sample_filter *filter,
					       const struct profile *profile, frame_id frame,
					       bool *matches);

/* Clears the cached results, which are keyed by ids. Call it when the profile is replaced. */
void sample_filter_reset(struct sample_filter *filter);
