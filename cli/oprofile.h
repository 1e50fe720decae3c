// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Turns a command line of one of OProfile's tools into hotbin's. Whatever is not a flag of that
 * tool passes through as it is, so hotbin's own options work under these names too.
 */
#pragma once

#include "libbase/string_pool.h"
#include "libbase/vector.h"

/* Starts as all zeroes. */
struct translation {
	VECTOR(const char *) words; /* an argv for hotbin, which ends with NULL */
	struct string_pool texts;
};

void translation_deinit(struct translation *translation);

struct oprofile_tool;

/* Returns NULL if `name` is not the name of an OProfile tool. */
const struct oprofile_tool *oprofile_find(const char *name);

/* The result points into `argv`. */
MUST_CHECK struct error *oprofile_translate(const struct oprofile_tool *tool, char *const *argv,
					    struct translation *translation);
