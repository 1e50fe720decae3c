// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Publishing a file: it is written as a temporary file, and then takes its final name in one step.
 * Readers see the old file or the new one, never a part.
 *
 * The temporary file is either named, and then the caller must hold a lock that excludes other
 * writers, or anonymous (O_TMPFILE), and then a run that is killed leaves nothing behind.
 * These functions set errno on failure.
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

/* Gives it the name of `target`. Refuses a file that has a name, or a target that is no file. */
MUST_CHECK bool atomic_file_publish_anonymous(int fd, const struct safe_path *target);
