// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds the Ada library units of a file. GNAT names Pkg.Proc "pkg__proc", which is a valid name in
 * C too, and one program often has both languages. So a name counts as Ada's only if it starts with
 * one of these units.
 */
#pragma once

#include <gelf.h>

#include "libbase/buffer.h"
#include "libbase/string_pool.h"

/* All zeroes is the initial state. */
struct ada_units {
	struct string_pool roots; /* only top-level units, such as "ada" for Ada.Text_IO */
	bool uses_gnat;		  /* the file defines or needs a symbol of GNAT's runtime */
};

void ada_units_deinit(struct ada_units *units);

/* Call it for every symbol, defined or not. */
MUST_CHECK struct error *ada_units_note(struct ada_units *units, const GElf_Sym *symbol,
					const char *name);

/* Appends each unit and a space, and then a NUL. Appends nothing if the file has no Ada. */
MUST_CHECK struct error *ada_units_list(const struct ada_units *units, struct buffer *list);
