// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Atomic file replacement: a temporary file is written, and then renamed to its final name. Readers
 * see the old file or the new one, never a partial one.
 *
 * A named temporary file requires the caller to hold a lock that excludes other writers. An
 * anonymous one (O_TMPFILE) does not, and leaves nothing behind if the run is killed. These
 * functions set errno on failure.
 */
#pragma once

#include "libbase/safe_path.h"

/* Creates the private file `temp_name` in `directory`, replacing one that a killed run left. */
int atomic_file_create_named(int directory, const char *temp_name);

/* Renames it to `name`. On failure the temporary file is removed. */
MUST_CHECK bool atomic_file_publish_named(int directory, const char *temp_name, const char *name);

/*
 * Creates an anonymous file with the owner and mode of the file at `target`, if there is one.
 * Returns -1 if the file system has no O_TMPFILE, or if replacing the file would change more than
 * its content: for anything but a writable regular file with a single name and no ACL.
 */
int atomic_file_create_anonymous(const struct safe_path *target);

/* Links `fd` as `target`. Fails if `fd` already has a name, or `target` is not a regular file. */
MUST_CHECK bool atomic_file_publish_anonymous(int fd, const struct safe_path *target);
