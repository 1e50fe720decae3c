// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The names of functions for a terminal: escaped, shortened, and still distinct. Functions that
 * would look the same get a mark, which is the first of these that tells them apart:
 *
 *	sum<...>(...) {double}   the first word in which their full names differ
 *	init {libfoo.so}         the image
 *	demo::sum @8a40          the low 32 bits of the address, as --show-address gives it
 *	demo::sum #3fa91c        for inlined code, a hash of the mangled name and its line
 *
 * Add every function that will be shown, call short_names_mark(), and then print them.
 */
#pragma once

#include "report/names/names.h"

/* Functions are told apart only within a scope, such as the image where that is shown. */
struct scoped_function {
	function_id function;
	uint32_t scope;
};

/* Set `names`, and zero the rest. */
struct short_names {
	const struct names *names;
	TABLE(struct scoped_function, struct short_name) functions;
	struct string_pool texts;
};

void short_names_deinit(struct short_names *short_names);

MUST_CHECK struct error *short_names_add(struct short_names *short_names,
					 struct scoped_function function);

/* `room` is the fewest columns that a name will be given. */
MUST_CHECK struct error *short_names_mark(struct short_names *short_names, size_t room);

/* Appends at most `room` columns. That includes the mark, and a note if the function is inlined. */
void short_names_put(const struct short_names *short_names, struct scoped_function function,
		     size_t room, struct buffer *out);
