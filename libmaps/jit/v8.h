// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The file names in V8's line records. Unless a script's name is one flat Latin-1 string, Node 20
 * frees its copy before writing it. The record then has the right number of wrong bytes, with NULs
 * among them. The name of the code, "JS:*f /app/a.js:1:9", still tells its own script.
 */
#pragma once

#include "libbase/cursor.h"

enum {
	V8_SCRIPT_LENGTHS = 256
};

/* Which lengths of name belong to only one script. Starts as zeroes. */
struct v8_scripts {
	uint64_t hashes[V8_SCRIPT_LENGTHS];
};

void v8_scripts_add(struct v8_scripts *scripts, const char *code_name);

/* The code that a line record is about. */
struct v8_code {
	const struct v8_scripts *scripts;
	const char *name;
	uint64_t first_address; /* the bounds of its entries' addresses */
	uint64_t last_address;
};

/*
 * Steps over an entry's file name, and returns it, or NULL if it cannot be known. It may be
 * repaired in place, so `in` must lie in `record`.
 */
const char *v8_read_file_name(struct cursor *in, uint8_t *record, struct v8_code code,
			      bool is_last_entry);
