// SPDX-License-Identifier: GPL-3.0-or-later
/* The places, besides the recorded paths, where the user wants binaries and debug files sought. */
#pragma once

#include "libbase/buffer.h"
#include "libsession/profile.h"
#include "report/debug/sandbox.h"

/* All zeroes adds no place. */
struct file_search {
	const char *archive; /* these two may be NULL */
	const char *root;
	struct sandbox *sandbox;    /* to enter before the first binary is parsed */
	VECTOR(const char *) trees; /* laid out like /usr/lib/debug; ends with NULL */
	struct string_pool files;   /* all that lies in and below the image path */
};

/* Set `archive`, `root` and `sandbox` first. They and `image_path` must outlive the search. */
MUST_CHECK struct error *file_search_init(struct file_search *search,
					  const struct string_pool *image_path);
void file_search_deinit(struct file_search *search);

/* Appends the directory that an archive has for the image's files, relative to the archive. */
void file_search_put_build_dir(struct buffer *path, const struct profile *profile, image_id image);
