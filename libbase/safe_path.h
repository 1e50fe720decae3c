// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Protects root from symbolic link attacks when it writes files, or reads sessions, in directories
 * that other users may control. Root follows another user's symbolic link only to a file that the
 * same user owns, so that user gains nothing by it. Each step works on a descriptor, so nothing can
 * be swapped after it was checked.
 */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "libbase/privileges.h"

struct safe_path {
	int directory; /* O_PATH: holds `name` */
	char name[NAME_MAX + 1];
	int handle; /* O_PATH: where `name` leads, or -1 if there is no such name yet */
	struct stat status;
};

#define SAFE_PATH_NONE ((struct safe_path){ .directory = -1, .handle = -1 })

void safe_path_deinit(struct safe_path *resolved);

#define AUTO_SAFE_PATH CLEANUP(safe_path_deinit)

/* `resolved` starts as SAFE_PATH_NONE. The error has an `errnum` unless a link was refused. */
MUST_CHECK struct error *safe_path_resolve(struct safe_path *resolved, const char *path);

/* The user who ran sudo, or else the effective user. */
struct credentials invoking_user(void);

/* Whether we are root, and the file is neither root's nor the invoking user's. */
bool is_other_users(const struct stat *status);

/* Gives a new file to the invoking user. Succeeds on a file system that has no owners. */
MUST_CHECK bool chown_to_invoker(int fd);

/* Opens or creates a file for writing. Root refuses a file that another user may have planted. */
MUST_CHECK struct error *safe_path_open_file(const char *path, int *fd);

/* Empties such a file, if it is a regular one. */
MUST_CHECK struct error *safe_path_truncate_file(const char *path, int fd);

/* Opens or creates the file, and empties it. */
MUST_CHECK struct error *safe_path_create_file(const char *path, int *fd);

/*
 * The rest write a tree of files below an output directory. What they create goes to the invoking
 * user. Those that return a descriptor return -1 and set errno on failure.
 */

/* Opens the directory that the user named. If its last component is missing, creates it. */
MUST_CHECK struct error *safe_path_open_directory(const char *path, mode_t mode, int *fd);

/* Whether `path` is relative, and has only components that stay below a directory. */
bool safe_path_is_beneath(const char *path);

/*
 * Opens the directory that holds the last component of `path` below `top`, and creates missing
 * directories with `mode`. `path` may be untrusted: no link is followed, and it must satisfy
 * safe_path_is_beneath().
 */
int safe_path_open_parent(int top, const char *path, mode_t mode);

/* Creates `name` in `directory` for writing. Fails if the name exists. */
int safe_path_create_new(int directory, const char *name);
