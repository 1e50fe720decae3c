// SPDX-License-Identifier: GPL-3.0-or-later
/* Puts files into a new archive, or only lists them. Only `oparchive` replaces anything. */
#pragma once

#include "libbase/string_pool.h"
#include "report/debug/sandbox.h"

/*
 * Initialize it with STORE_LISTING. It only prints each file's path until store_open() is called,
 * and copies files from then on.
 */
struct store {
	struct sandbox_output output; /* its path is NULL while only listing */
	struct string_pool names;     /* of the files added so far */
	uint64_t bytes;
	bool is_oparchive;
};

#define STORE_LISTING ((struct store){ .output.directory = -1 })

/*
 * Creates the directory, or takes one that is empty. For OProfile, it may also hold an archive.
 * Enter the sandbox first, if at all.
 */
MUST_CHECK struct error *store_open(struct store *store, const char *path, bool is_oparchive);
void store_deinit(struct store *store);

/* Copies the file `fd` to `name`, with its modification time. Skips a name already added. */
MUST_CHECK struct error *store_add(struct store *store, int fd, const char *name);

/* Call it after the last file. Until then, an archive that is being replaced keeps its parts. */
MUST_CHECK struct error *store_finish(struct store *store);

/* Opens the session at `path`, with root's rules for links, in order to add it. */
MUST_CHECK struct error *store_open_session(struct store *store, const char *path, int *fd);

/* Lets a sandboxed `archive` read sessions and write the archive `path`, which may be NULL. */
struct sandbox_policy store_sandbox_policy(const char *path, bool with_sources, bool is_oparchive);
