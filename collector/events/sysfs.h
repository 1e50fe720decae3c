// SPDX-License-Identifier: GPL-3.0-or-later
/* Reads the directories and one-line files of sysfs and tracefs. */
#pragma once

#include "libbase/file.h"

enum {
	SYSFS_LINE_BYTES = 512
};

/* The entries of a directory, sorted by name. All zeroes is empty. */
struct sysfs_names {
	struct dirent **items;
	size_t count;
};

void sysfs_names_deinit(struct sysfs_names *names);

#define AUTO_SYSFS_NAMES CLEANUP(sysfs_names_deinit)

/* Lists `name` in `directory`. A directory that cannot be listed has no entries. */
MUST_CHECK struct error *sysfs_list(const char *directory, const char *name,
				    struct sysfs_names *names);

/* Returns the entry's own spelling of `wanted`, which may be in any letter case, or NULL. */
const char *sysfs_names_find(const struct sysfs_names *names, const char *wanted);

/* Returns false if the path would be too long. */
MUST_CHECK bool sysfs_join(char path[PATH_MAX], const char *directory, const char *name);

/* Reads the first line of the file in `directory` whose name is given by `format`. */
MUST_CHECK PRINTF_LIKE(3, 4) bool sysfs_read(char line[SYSFS_LINE_BYTES], const char *directory,
					     const char *format, ...);

MUST_CHECK bool sysfs_read_number(const char *directory, const char *name, uint64_t *value);
