// SPDX-License-Identifier: GPL-3.0-or-later
/* Opens the paths that sessions store, which may name a member, as in "app.apk!/lib/libfoo.so". */
#pragma once

#include "libbase/buffer.h"

/*
 * Opens `path`, under `root` unless that is NULL. For a member, *fd is a copy of it in memory, and
 * *container is the file that holds it. The caller closes both, even after a failure.
 */
MUST_CHECK struct error *member_path_open(const char *root, const char *path, int *fd,
					  int *container);

/* If `file` has the name of the container in `path`, appends the path of that member in `file`. */
bool member_path_in_copy(struct buffer *out, const char *path, const char *file);
