// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Paths that the user names, where other users may have laid traps for root. Root follows another
 * user's symbolic link only to something of that same user's, who thus gains nothing by it. All
 * that follows works on descriptors, so nothing can be swapped after it was checked.
 */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "libbase/error.h"

struct safe_path {
	int directory; /* O_PATH: holds `name` */
	char name[NAME_MAX + 1];
	int handle; /* O_PATH: where `name` leads, or -1 if there is no such name yet */
	struct stat status;
};

#define SAFE_PATH_NONE ((struct safe_path){ .directory = -1, .handle = -1 })

void safe_path_deinit(struct safe_path *place);

#define AUTO_SAFE_PATH CLEANUP(safe_path_deinit)

/* `place` starts as SAFE_PATH_NONE. The error has an `errnum` unless a link was refused. */
MUST_CHECK struct error *safe_path_resolve(struct safe_path *place, const char *path);

/* Whom we work for: the user who called sudo, or else ourselves. */
struct owner {
	uid_t user;
	gid_t group;
};

struct owner invoking_user(void);

/* Whether we are root, and the file is neither root's nor the owner's. */
bool is_other_users(const struct stat *status);

/* Gives the owner a file that we have just made. A file system without owners is no obstacle. */
MUST_CHECK bool chown_to_invoker(int fd);

/* Opens or creates a file, for writing. Root refuses what others may have put there. */
MUST_CHECK struct error *safe_path_open_file(const char *path, int *fd);

/* Drops the content of such a file, if it is one that has any. */
MUST_CHECK struct error *safe_path_truncate_file(const char *path, int fd);

/* Does both. */
MUST_CHECK struct error *safe_path_create_file(const char *path, int *fd);
