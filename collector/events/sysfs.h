// SPDX-License-Identifier: GPL-3.0-or-later
/* Reads the directories and one-line files of sysfs and tracefs. */
#pragma once

#include "libbase/file.h"

enum {
	SYSFS_LINE_BYTES = 512
};

typedef VECTOR(char *) sysfs_names;

void sysfs_names_deinit(sysfs_names *names);

/* Adds the entries of `directory`, sorted by name. One that cannot be listed has none. */
MUST_CHECK struct error *sysfs_list(const char *directory, sysfs_names *names);

/* Returns false if the path would be too long. */
MUST_CHECK bool sysfs_join(char path[PATH_MAX], const char *directory, const char *name);

/* Reads the first line of the file in `directory` whose name is given by `format`. */
MUST_CHECK PRINTF_LIKE(3, 4) bool sysfs_read(char line[SYSFS_LINE_BYTES], const char *directory,
					     const char *format, ...);

MUST_CHECK bool sysfs_read_number(const char *directory, const char *name, uint64_t *value);
