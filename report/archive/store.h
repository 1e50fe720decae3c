// SPDX-License-Identifier: GPL-3.0-or-later
/* Puts files into a new archive, or only lists them. Nothing is ever replaced. */
#pragma once

#include "libbase/string_pool.h"

/* Starts as STORE_LISTING, which prints each file's path, and copies once it has been opened. */
struct store {
	const char *path;
	int directory;
	struct string_pool names; /* what it has */
	uint64_t bytes;
};

#define STORE_LISTING ((struct store){ .directory = -1 })

/* Creates the directory, or takes one that is empty. */
MUST_CHECK struct error *store_open(struct store *store, const char *path);
void store_deinit(struct store *store);

/* Copies the file `fd` to `name`, with its modification time. A name that it has is passed over. */
MUST_CHECK struct error *store_add(struct store *store, int fd, const char *name);
