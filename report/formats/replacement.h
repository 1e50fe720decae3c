// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A file that takes another's place in one step, once it is whole. Until then it has no name, so
 * a run that fails or is killed leaves nothing behind.
 */
#pragma once

#include "libbase/safe_path.h"

/*
 * Opens for writing a nameless file with the owner and mode of what is at `place`, if anything is.
 * Returns -1 where the file system has no such files, or where more than the content would change:
 * for anything but a writable regular file with a single name and no access list.
 */
int replacement_open(const struct safe_path *place);

/* Gives it the name of `place`. Sets errno on failure. */
MUST_CHECK bool replacement_commit(int fd, const struct safe_path *place);
