// SPDX-License-Identifier: GPL-3.0-or-later
/* The conventional places of a binary's debug file. Nothing here parses a file. */
#pragma once

#include "libbase/error.h"
#include "libimage/elf/types.h"

struct debug_paths {
	const char *binary; /* its path; may be NULL */
	const struct build_id *build_id;
	const char *link_name; /* NULL without a debug link */

	/* Called for each path, the likeliest first. A `root` of NULL is our own. */
	struct error *(*visit)(void *context, const char *root, const char *path);
	void *context;
};

/* The paths in `tree`, a directory that is laid out like /usr/lib/debug. */
MUST_CHECK struct error *debug_paths_visit_tree(const struct debug_paths *paths, const char *root,
						const char *tree);

/* The paths in /usr/lib/debug and beside the binary. */
MUST_CHECK struct error *debug_paths_visit_root(const struct debug_paths *paths, const char *root);

/* Sets *fd to -1 unless there is a regular file. Fails only if descriptors have run out. */
MUST_CHECK struct error *debug_path_open(const char *root, const char *path, int *fd);
