// SPDX-License-Identifier: GPL-3.0-or-later
/* A temporary directory for JIT engines. Others may write there, so no link is followed. */
#pragma once

#include <limits.h>

#include "libbase/error.h"

struct tmpdir {
	int parent;
	int fd; /* -1 if there is no directory */
	char name[sizeof("hotbin-jit-0123456789abcdef")];
};

#define TMPDIR_NONE ((struct tmpdir){ .parent = -1, .fd = -1 })

/* Makes it inside `parent`, under an unguessable name. `tmpdir` starts as TMPDIR_NONE. */
MUST_CHECK struct error *tmpdir_create(struct tmpdir *tmpdir, int parent, mode_t mode);

/* Removes it with all that it holds. May be called more than once. */
void tmpdir_remove(struct tmpdir *tmpdir);

/* Closes the descriptors, and leaves the directory in place. */
void tmpdir_close(struct tmpdir *tmpdir);

/* Whether every user may read an absolute path, judging by its modes. */
bool path_is_public(const char *path);

/* Whether the path lacks the characters that some engine's options cannot carry: , = " */
bool path_fits_options(const char *path);

/* Whether the command can be given the path. Root's command may become another user. */
bool path_suits_command(const char *path);
