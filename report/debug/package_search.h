// SPDX-License-Identifier: GPL-3.0-or-later
/* Finds the files that may be a binary's DWARF package (.dwp). Nothing here parses them. */
#pragma once

#include "libbase/vector.h"
#include "report/debug/search.h"

/* Open descriptors of distinct files, the likeliest first. All zeroes is empty. */
struct package_files {
	VECTOR(int) fds;
};

void package_files_close(struct package_files *files);

struct package_search {
	const struct file_search *places;
	const char *recorded_path;     /* the binary's, under the root of `places` */
	const char *found_path;	       /* where the binary was opened */
	const char *archive_directory; /* the image's, with its last slash; may be NULL */
	int skeleton_fd;	       /* the binary, or its separate debug file */
};

/* Finding none is no failure. */
MUST_CHECK struct error *package_files_find(struct package_files *files,
					    const struct package_search *search);
