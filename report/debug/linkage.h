// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * gcc's DWARF has no mangled name for a static C++ function, so its inlined copies would be `fib`
 * while its symbol is `fib(int)`. This takes the mangled name from the symbol of its out-of-line
 * copy. The symbol table is read only if a position needs it.
 */
#pragma once

#include "libimage/elf/functions.h"
#include "libsession/profile.h"
#include "report/debug/position.h"

/* For one image. All zeroes is ready for use. */
struct linkage_names {
	bool is_read;
	struct functions functions;
	struct string_pool names;
};

void linkage_names_deinit(struct linkage_names *linkage);

/* Renames the positions from index `first` on. The names last as long as `linkage`. */
MUST_CHECK struct error *linkage_names_apply(struct linkage_names *linkage,
					     const struct profile *profile, image_id image,
					     struct position_list *positions, size_t first);
